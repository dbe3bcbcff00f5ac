"""The command on tables that are unsorted, have missing rows, or hold invalid samples."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import get_coefficients
from test_cli import FIRST_ORDER, FIT, generate_table, parse_csv, run_command, write_csv

import narxlib as nx

HOURS = pd.date_range("2024-05-30", periods=120, freq="h")
SHUFFLED = np.random.default_rng(0).permutation(120)
ORDERS = {"newest first": np.arange(120)[::-1], "shuffled": SHUFFLED}


@pytest.fixture(autouse=True)
def use_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def generate_dated_table(**settings):
    return generate_table(**settings).assign(time=HOURS)


def fit_table(table, *options):
    """Check that the fit is exact, and return the model, the standard output and the notices."""
    write_csv(table)
    output, notices = run_command(*FIT, "--save", "model.json", *options)
    model = nx.Model.load("model.json")
    assert get_coefficients(model) == pytest.approx(FIRST_ORDER, abs=1e-9)
    return model, " ".join(output.split()), notices


def simulate_table(table, *options, equation=FIRST_ORDER, **settings):
    nx.Model(equation, **settings).save("model.json")
    write_csv(table)
    return parse_csv(run_command("simulate", "model.json", "a.csv", *options)[0])


@pytest.mark.parametrize("order", ORDERS.values(), ids=ORDERS)
def test_fit_holds_out_latest_quarter(order):
    table = generate_dated_table()
    table.loc[90:, "y"] += 0.05 * np.random.default_rng(1).normal(size=30)
    scores = []
    for rows in (np.arange(120), order):
        write_csv(table.iloc[rows])
        scores.append(re.findall(r".*RMSE.*", run_command(*FIT)[0]))
    assert len(scores[0]) == 2
    assert scores[1] == scores[0]


def test_fit_of_newest_first_table_names_holdout_rows_and_sample_time():
    model, output, _ = fit_table(generate_dated_table()[::-1])
    assert "without rows 2 to 31 of a.csv" in output
    assert "sample time: 3600 s" in output
    assert model.sample_time == 3600


def test_fit_treats_absent_rows_as_gaps():
    _, output, _ = fit_table(generate_dated_table().iloc[np.sort(SHUFFLED[:100])])
    assert "without rows 77 to 101 of a.csv" in output


@pytest.mark.parametrize("names", [["time", "u", "time", "y"], ["u", "time", "y", "time"]])
def test_each_signal_has_its_own_time_column(names):
    table = generate_dated_table()
    u_part = table[names[:2]][5:].reset_index(drop=True)
    combined = pd.concat([u_part, table[names[2:]][:-8]], axis=1)
    fit_table(combined)
    result = simulate_table(combined)
    assert result.time.tolist() == HOURS[5:].astype(str).tolist()
    np.testing.assert_allclose(result.y, table.y[5:], atol=1e-12)


def test_shorter_signal_keeps_its_own_time_column():
    table = generate_dated_table()
    outputs = table[["time", "y"]][70:].reset_index(drop=True)
    fit_table(pd.concat([table[["time", "u"]], outputs], axis=1))


@pytest.mark.parametrize("time_name", ["time", "index"])
def test_joined_runs_with_repeated_header_are_recordings(time_name):
    runs = [generate_table(start=10), generate_table(start=-10, seed=1)]
    runs = [run.assign(time=range(120)).rename(columns={"time": time_name}) for run in runs]
    Path("a.csv").write_text("".join(run.to_csv(index=False) for run in runs))
    output, _ = run_command(*FIT, "--save", "model.json")
    assert get_coefficients(nx.Model.load("model.json")) == pytest.approx(FIRST_ORDER)
    assert "rows 92 to 121 of a.csv, 213 to 242 of a.csv" in " ".join(output.split())
    result = parse_csv(run_command("simulate", "model.json", "a.csv")[0])
    np.testing.assert_allclose(result.y, [*runs[0].y, np.nan, *runs[1].y], atol=1e-9)


def test_row_numbers_give_no_sample_time_but_option_does():
    table = generate_table().assign(time=range(120)).rename(columns={"time": "k"})
    model, output, _ = fit_table(table)
    assert model.sample_time is None
    assert "sample time: not known" in output
    assert fit_table(table, "--sample-time", "0.1")[0].sample_time == 0.1


def test_ignore_time_takes_rows_as_consecutive():
    table = generate_table().assign(time=HOURS.floor("D"))
    write_csv(table)
    _, (message,) = run_command(*FIT, status=1)
    assert message.endswith("add --ignore-time")
    _, output, _ = fit_table(table, "--ignore-time")
    assert "inputs: u left out: time" in output
    np.testing.assert_allclose(simulate_table(table, "--ignore-time").y, table.y, atol=1e-12)


def test_row_without_time_warns():
    table = generate_dated_table()
    table.loc[[10, 50], "time"] = pd.NaT
    _, _, notices = fit_table(table)
    assert notices == ["notice: a.csv: rows with no 'time' are left out: 2, from row 12"]


def test_date_may_be_written_once_for_each_day():
    table = generate_table().assign(time=HOURS.strftime("%H:%M"))
    table.insert(0, "date", HOURS.strftime("%d/%m/%Y").where(HOURS.hour == 0))
    model, _, notices = fit_table(table)
    assert model.rows_used == 118
    assert not notices


def test_invalid_sample_notice_gives_file_rows():
    write_csv(generate_dated_table(seed=1), "b.csv")
    table = generate_dated_table()[::-1].reset_index(drop=True)
    table.loc[[10, 11, 12, 50], "u"] = -9999
    _, _, (notice,) = fit_table(table, "b.csv")
    assert notice.startswith("notice: u has logger codes")
    assert notice.endswith("gaps: 4, in rows 12 to 14 of a.csv, 52 of a.csv")


@pytest.mark.parametrize(
    ("time", "options", "cause"),
    [
        (
            np.random.default_rng(0).exponential(size=120).cumsum(),
            [],
            r"a.csv \(time: 'time'.*grid",
        ),
        (np.arange(120) // 2, [], r"a.csv \(time: 'time'\) has duplicate times"),
        (np.arange(120), ["b.csv"], "b.csv: .* is 0.25, but that of a.csv is 1 "),
        (np.arange(120), ["--sample-time", "2"], "a.csv: .* is 1, but --sample-time is 2 "),
    ],
    ids=["uneven", "duplicates", "two rates", "stated rate"],
)
def test_fit_error_names_file_and_cause(time, options, cause):
    write_csv(generate_table().assign(time=time))
    write_csv(generate_table(100), "b.csv")
    _, (message,) = run_command(*FIT, *options, status=1)
    assert re.search(cause, message)


@pytest.mark.parametrize("order", ORDERS.values(), ids=ORDERS)
def test_simulate_runs_in_time_order_and_keeps_row_order(order):
    result = simulate_table(generate_dated_table(start=10, noise=1).iloc[order])
    assert result.time.tolist() == HOURS[order].astype(str).tolist()
    np.testing.assert_allclose(result.y, generate_table(start=10).y[order], atol=1e-12)


def test_simulate_forecasts_newest_first_table_with_absent_past_rows():
    expected = generate_dated_table().drop([20, 21, 70])[::-1]
    table = expected.assign(y=expected.y.where(expected.index < 110))
    result = simulate_table(table, noise_variance=0.01)
    np.testing.assert_allclose(result.y, expected.y, atol=1e-12)
    np.testing.assert_array_equal(result["y lower"].notna(), expected.index >= 110)


def test_simulate_without_input_counts_absent_rows_as_steps():
    table = pd.DataFrame({"time": [6, 5, 2, 1, 0], "y": [np.nan, np.nan, 4, 2, 1]})
    result = simulate_table(table, "--steps", "1", equation={"y(k-1)": 2.0})
    assert result.y.tolist() == [64, 32, 4, 2, 1, 128]


@pytest.mark.parametrize(
    ("modify_table", "cause"),
    [
        (lambda table: table.drop(20), "the missing row after row 21: u is blank"),
        (lambda table: table.assign(u=table.u.mask(table.index == 20, -9999)), "row 22: u is"),
        (lambda table: table[::2], "sample time is 7200, but the model's is 3600"),
    ],
    ids=["absent row", "logger code", "another rate"],
)
def test_simulate_error_names_cause(modify_table, cause):
    nx.Model(FIRST_ORDER, sample_time=3600).save("model.json")
    write_csv(modify_table(generate_dated_table()))
    _, (message,) = run_command("simulate", "model.json", "a.csv", status=1)
    assert cause in message
