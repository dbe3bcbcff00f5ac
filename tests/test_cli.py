"""The command, from a table to a model, a report and a simulation."""

import base64
import contextlib
import io
import re
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import get_coefficients

import narxlib as nx
from narxlib.cli import fitting, main
from narxlib.cli.html_report import render_report

SMALL_SEARCH = ["--y-lags", "2", "--u-lags", "2", "--degree", "1"]
FIT = ["fit", "a.csv", "--output", "y", *SMALL_SEARCH]
FIRST_ORDER = {"y(k-1)": 0.5, "u(k-1)": 1.0}


def generate_table(row_count=120, start=0.0, noise=0.0, seed=0):
    rng = np.random.default_rng(seed)
    u = rng.uniform(-1, 1, row_count)
    y = [start]
    for k in range(1, row_count):
        y.append(0.5 * y[-1] + u[k - 1] + noise * rng.normal())
    return pd.DataFrame({"time": np.arange(row_count) / 4, "u": u, "y": y})


def write_csv(frame, name="a.csv"):
    frame.to_csv(name, index=False)


def parse_csv(text):
    return pd.read_csv(io.StringIO(text))


def run_command(*arguments, status=0):
    """Return the standard output, and the lines of the standard error."""
    with (
        contextlib.redirect_stdout(io.StringIO()) as stdout,
        contextlib.redirect_stderr(io.StringIO()) as stderr,
    ):
        actual_status = main(arguments)
    assert actual_status == status, stderr.getvalue()
    lines = stderr.getvalue().splitlines()
    return stdout.getvalue(), [line for line in lines if line and not line.startswith("narxlib:")]


@pytest.fixture(autouse=True)
def use_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_main_writes_to_stringio():
    assert nx.__version__ in run_command("--version")[0]


def test_main_writes_utf8_to_ascii_stream():
    nx.Model({"é(k-1)": 1.0}, output="é").save("model.json")
    Path("a.csv").write_text("é\n1\n2\n", "utf-8")
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO(), "latin-1")) as stdout:
        assert main(["simulate", "model.json", "a.csv"]) == 0
    assert stdout.buffer.getvalue().decode("utf-8").split() == ["é", "1", "1"]


def test_fit_matches_columns_of_several_files_by_name():
    write_csv(generate_table(start=10))
    generate_table(start=-10, seed=1).rename(columns=str.upper).iloc[:, ::-1].to_excel("b.xlsx")
    output, _ = run_command(*FIT, "b.xlsx", "--save", "model.json")
    assert get_coefficients(nx.Model.load("model.json")) == pytest.approx(FIRST_ORDER, abs=1e-12)
    assert "inputs: u\nleft out: time (time or index)\nsample time: 0.25 (in" in output
    assert "rows 92 to 121 of a.csv, 92 to 121 of b.xlsx" in " ".join(output.split())


def test_fit_uses_all_rows_and_scores_a_holdout_fit():
    table = generate_table()
    table.loc[90:, "y"] += 0.05 * np.random.default_rng(1).normal(size=30)
    write_csv(table)
    output, _ = run_command(*FIT, "--selector", "froe", "--save", "model.json")
    assert nx.Model.load("model.json").rows_used == 118

    # The first three quarters have no noise, so the holdout fit is the true model.
    u = table.u.to_numpy()
    y = table.y.to_numpy()
    residuals = [
        y[90:] - 0.5 * y[89:-1] - u[89:-1],
        np.diff(y[89:]),
        y[90:] - generate_table().y[90:],
        y[90:] - y[90:].mean(),
    ]
    expected = [np.sqrt(np.mean(values**2)) for values in residuals]
    scores = re.search(
        r"one-step RMSE: (.*) \(repeating the last value: (.*)\)\n"
        r"free-run RMSE: (.*) \(giving the mean: (.*)\)",
        output,
    )
    assert list(map(float, scores.groups())) == pytest.approx(expected, rel=5e-3)


@pytest.mark.parametrize("quadratic_coefficient", [0, 1])
def test_fit_reports_diverging_free_run(quadratic_coefficient):
    # Feedback stabilises an unstable plant, whose model amplifies the noise in open loop.
    rng = np.random.default_rng(0)
    u = []
    y = [0.0]
    for _ in range(200):
        drift = 1.5 * y[-1] + quadratic_coefficient * y[-1] ** 2
        u.append(rng.uniform(-1, 1) - drift)
        y.append(drift + u[-1] + 0.01 * rng.normal())
    write_csv(pd.DataFrame({"u": u, "y": y[:-1]}))
    output, notices = run_command(*FIT, "--degree", "2", "--selector", "FROE")
    assert "free-run RMSE: diverges" in output
    assert "free run diverges" in notices[-1]


def test_short_series_has_no_score_and_is_continued():
    series = "y\n1\n2\n3\n5\n8\n13\n21\n34\n55\n89\n"
    Path("a.csv").write_text(series)
    options = ["--y-lags", "2", "--degree", "1", "--save", "model.json"]
    output, _ = run_command("fit", "a.csv", "--output", "1", *options)
    assert "No score" in output
    assert "RMSE" not in output
    output, _ = run_command("simulate", "model.json", "a.csv", "--steps", "3")
    assert parse_csv(output).y[9:].tolist() == pytest.approx([89, 144, 233, 377])
    Path("a.csv").write_text(series + "\n\n")
    output, _ = run_command("simulate", "model.json", "a.csv")
    assert parse_csv(output).y[10:].tolist() == pytest.approx([144, 233])


def test_fit_applies_options_and_exports_code():
    write_csv(generate_table(noise=0.01))
    options = ["--u-lags", "0-1,7", "--include", "u(k-7)", "--exclude", "y(k-1)", "--seed", "3"]
    run_command(*FIT, *options, "--focus", "prediction", "--save", "m.json", "--export", "m.c")
    model = nx.Model.load("m.json")
    assert {"u(k-7)", "y(k-2)"} <= set(get_coefficients(model))
    assert "y(k-1)" not in get_coefficients(model)
    assert Path("m.c").read_text("utf-8") == model.export("c")
    run_command("fit", "a.csv", "--output", "y", "--no-input", "--degree", "1", "--save", "m.json")
    assert nx.Model.load("m.json").inputs == ()


def test_fit_prints_each_notice_once():
    write_csv(generate_table().assign(offset=1.0))
    _, notices = run_command(*FIT)
    assert all(line.startswith("notice: ") for line in notices)
    assert sum("offset is constant" in line for line in notices) == 1


def test_spike_notice_gives_row_and_file():
    write_csv(generate_table(noise=0.01))
    table = generate_table(noise=0.01, seed=1)
    table.loc[40, "y"] += 5
    write_csv(table, "b.csv")
    _, notices = run_command(*FIT, "b.csv")
    assert notices == ["notice: y has spikes, which the fit left out, in rows 42 of b.csv"]


def test_simulate_starts_from_first_measured_outputs():
    nx.Model(FIRST_ORDER, inputs=["u", "unused"]).save("model.json")
    write_csv(generate_table(start=10, noise=1))
    result = parse_csv(run_command("simulate", "model.json", "a.csv")[0])
    np.testing.assert_allclose(result, generate_table(start=10)[["time", "y"]], atol=1e-12)

    table = generate_table()
    table.loc[:4, "y"] = np.nan
    write_csv(table)
    result = parse_csv(run_command("simulate", "model.json", "a.csv")[0])
    np.testing.assert_allclose(result.y, table.y, atol=1e-12)


def test_simulate_without_output_column_starts_from_zero():
    nx.Model(FIRST_ORDER).save("model.json")
    write_csv(pd.DataFrame({"valve": generate_table().u}))
    output, notices = run_command("simulate", "model.json", "a.csv", "--input", "valve")
    np.testing.assert_allclose(parse_csv(output), generate_table()[["y"]], atol=1e-12)
    assert "from rest" in notices[0]


@pytest.mark.parametrize("variance", [None, 0.01])
def test_simulate_forecasts_blank_last_outputs(variance):
    nx.Model(FIRST_ORDER, noise_variance=variance).save("model.json")
    Path("a.csv").write_text("u,y\n,3\n1,\n2,8\n1,\n0,\n")
    output, notices = run_command("simulate", "model.json", "a.csv")
    result = parse_csv(output)
    np.testing.assert_array_equal(result.y, [3, np.nan, 8, 6, 4])
    assert "from row 5 to row 6" in notices[0]
    assert len(result.columns) == (3 if variance else 1)
    if variance:
        band = result.loc[3, ["y lower", "y upper"]].tolist()
        assert band == pytest.approx([6 - 0.196, 6 + 0.196], abs=0.03)


class ParsedPage(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags = []
        self.text = ""
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_report_of_short_recording_has_choices_and_no_tests():
    model = nx.Model(FIRST_ORDER, choices={"lags": "tried <4, chose 1"})
    table = generate_table(10)
    page = render_report(model, table.u, table.y, {}, [], [])
    assert "<dt>lags</dt><dd>tried &lt;4, chose 1</dd>" in page
    assert "No tests: " in page


def test_column_names_are_escaped_in_report_and_csv():
    names = {"time": "@time", "u": "<b>débit $x_$", "y": "=1+1 [m]"}
    write_csv(generate_table(noise=0.1).rename(columns=names))
    options = [*SMALL_SEARCH, "--save", "model.json", "--report", "page.html"]
    run_command("fit", "a.csv", "--output", "3", *options)
    page = ParsedPage("page.html")
    assert "b" not in dict(page.tags)
    assert "table" in dict(page.tags)
    assert str(nx.Model.load("model.json")) in page.text
    assert "free-run RMSE" in page.text
    links = [values[key] for _, values in page.tags for key in ("src", "href") if key in values]
    assert len(links) == 3
    assert all(link.startswith("data:image/svg+xml") for link in links)
    output, _ = run_command("simulate", "model.json", "a.csv")
    assert output.startswith("'@time,'=1+1 [m]\n0.0,")


def test_report_keeps_chinese_names_as_text_without_notices():
    write_csv(generate_table(noise=0.1).rename(columns={"u": "流量", "y": "液位"}))
    _, notices = run_command(
        "fit", "a.csv", "--output", "液位", *SMALL_SEARCH, "--report", "p.html"
    )
    assert not notices
    source = next(values["src"] for tag, values in ParsedPage("p.html").tags if tag == "img")
    assert ">液位</text>" in base64.b64decode(source.partition(",")[2]).decode()


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["fit", "a.csv"], 2, "--output"),
        (["fit", "missing.csv", "--output", "y"], 2, "missing.csv"),
        ([*FIT, "--y-lags", "many"], 2, "write lags as"),
        ([*FIT, "--export", "m.txt"], 2, ".c or .py"),
        ([*FIT, "--input", "u", "--no-input"], 2, "either"),
        ([*FIT, "--input", "3"], 1, "'y' is given twice"),
        ([*FIT, "--save", "./a.csv"], 1, "holds the data"),
        ([*FIT, "--save", "m", "--report", "m"], 1, "twice"),
        ([*FIT, "--save", "m", "--report", "missing/page.html"], 1, "directory"),
        (["simulate", "a.csv", "a.csv"], 1, "not JSON"),
        (["simulate", "m", "gap.csv"], 1, "row 3: u is blank"),
        (["simulate", "m", "a.csv", "--steps", "3"], 1, "no input"),
        (["simulate", "m", "a.csv", "--input", "u", "--input", "1"], 1, "one column for each"),
        (["simulate", "square", "gap.csv"], 1, "row 12: the model diverges"),
    ],
)
def test_error_is_one_line_and_changes_no_file(arguments, status, cause):
    write_csv(generate_table())
    Path("gap.csv").write_text("u,y\n1,2\n,2\n" + "1,2\n" * 20)
    nx.Model(FIRST_ORDER).save("m")
    nx.Model({"y(k-1)^2": 1}).save("square")
    contents = {path: path.read_bytes() for path in Path().iterdir()}
    _, (line,) = run_command(*arguments, status=status)
    assert line.startswith("error: ")
    assert cause in line
    assert contents == {path: path.read_bytes() for path in Path().iterdir()}


def test_keyboard_interrupt_exits_without_message(monkeypatch):
    def raise_interrupt(*args, **kwargs):
        raise KeyboardInterrupt

    write_csv(generate_table())
    monkeypatch.setattr(fitting, "identify", raise_interrupt)
    _, messages = run_command(*FIT, "--save", "model.json", status=130)
    assert not messages
    assert not Path("model.json").exists()


def test_help_does_not_import_numpy():
    code = "import sys, narxlib.cli as c; c.main(['fit', '-h']); print('numpy' in sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "--output" in output
    assert output.endswith("False\n")
