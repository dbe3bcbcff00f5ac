"""Compatibility with release 0.1.0, which wrote the files in data/release_0_1_0."""

import inspect
import json
import pkgutil
import re
import shlex
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import generate_first_order

import narxlib as nx
from narxlib import study
from narxlib.cli import main

pytestmark = pytest.mark.filterwarnings("error")

DATA_DIRECTORY = Path(__file__).parent / "data" / "release_0_1_0"


def read_json(path):
    return json.loads((DATA_DIRECTORY / path).read_text("utf-8"))


def read_code_blocks(page, language):
    text = (DATA_DIRECTORY / f"{page}_blocks.txt").read_text("utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def load_model(name):
    return nx.Model.load(DATA_DIRECTORY / "models" / f"{name}.json")


def list_instance_attributes(cls):
    """Return the names that the class annotates, or assigns on ``self``."""
    return {
        name
        for base in cls.__mro__
        for name in [*inspect.get_annotations(base), *vars(base).get("__static_attributes__", ())]
    }


MODEL_OUTPUTS = read_json("model_outputs.json")
API_PARAMETERS = read_json("api.json")


@pytest.mark.parametrize("name", MODEL_OUTPUTS)
def test_model_file_gives_released_outputs(name):
    model = load_model(name)
    expected = MODEL_OUTPUTS[name]
    u = expected["u"]
    forecast = model.forecast(u, expected["measured_y"])
    outputs = {
        "simulate": model.simulate(u),
        "simulate_from_measured": model.simulate(u, expected["measured_y"]),
        "predict_1": model.predict(u, expected["y"]),
        "predict_3": model.predict(u, expected["y"], horizon=3),
        "forecast": [forecast.mean, forecast.lower, forecast.upper],
    }
    for key, actual in outputs.items():
        assert_allclose(actual, expected[key], rtol=1e-13, atol=1e-13, err_msg=key, strict=True)


@pytest.mark.parametrize("name", MODEL_OUTPUTS)
def test_model_file_gives_released_text(name):
    model = load_model(name)
    expected = MODEL_OUTPUTS[name]
    assert str(model) == expected["text"]
    assert model.summary() == expected["summary"]
    assert model.latex() == expected["latex"]


@pytest.mark.parametrize("name", MODEL_OUTPUTS)
def test_model_file_is_saved_unchanged(name, tmp_path):
    load_model(name).save(tmp_path / "model.json")
    assert read_json(tmp_path / "model.json") == read_json(f"models/{name}.json")


def test_study_table_gives_released_rows_and_summary():
    expected = read_json("study_outputs.json")
    table = study.load(DATA_DIRECTORY / "study.csv")
    assert table.to_dict("list") == expected["columns"]
    assert table.attrs == expected["attrs"]
    summary = study.summarise(table, "size")
    pd.testing.assert_frame_equal(summary.reset_index(drop=True), pd.DataFrame(expected["summary"]))


def test_study_rerun_matches_released_table():
    cells = [study.Cell(nx.systems.S3, nx.FROE(n_terms=size), {"size": size}) for size in (3, 4)]
    actual = study.run(cells, runs=4, workers=1, progress=False)
    expected = study.load(DATA_DIRECTORY / "study.csv").drop(columns="seconds")
    pd.testing.assert_frame_equal(actual[expected.columns], expected)


@pytest.mark.parametrize("page", ["readme", "guide"])
def test_released_python_blocks_print_documented_output(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(read_code_blocks(page, "python")), {})
    plt.close("all")
    stdout = capsys.readouterr().out
    output_blocks = read_code_blocks(page, "text")
    assert output_blocks
    for block in output_blocks:
        assert block in stdout


def test_released_readme_command_writes_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    u, y = generate_first_order(noise=0.05)
    pd.DataFrame({"pump": u, "level": y}).to_csv("tank.csv", index=False)
    (command,) = re.findall(r"^narxlib (.*)", "".join(read_code_blocks("readme", "sh")), re.M)
    assert main(shlex.split(command)) == 0
    assert "pump(k-1)" in Path("tank.html").read_text("utf-8")


@pytest.mark.parametrize("path", API_PARAMETERS)
def test_released_path_resolves_with_its_parameters(path):
    """In ``api.json``, "*" marks a keyword-only parameter."""
    owner_path, _, name = path.rpartition(".")
    owner = pkgutil.resolve_name(owner_path)
    if inspect.isclass(owner) and not hasattr(owner, name):
        assert name in list_instance_attributes(owner)
        return
    value = getattr(owner, name)
    released = API_PARAMETERS[path]
    if not released:
        return
    signature = inspect.signature(value)
    positional = [parameter for parameter in released if not parameter.startswith("*")]
    keywords = [parameter.removeprefix("*") for parameter in released]
    signature.bind(**dict.fromkeys(keywords))
    assert list(signature.bind_partial(*positional).arguments) == positional


def test_released_style_name_resolves():
    with plt.style.context("default"):
        default_parameters = dict(plt.rcParams)
        plt.style.use("narxlib.narxlib")
        assert dict(plt.rcParams) != default_parameters


@pytest.mark.parametrize(
    ("language", "pattern"),
    [
        ("python", r"def plant\(u, initial"),
        ("python", r"def plant_rest\("),
        ("python", r"def plant_step\("),
        ("python", r"def plant_measure\("),
        ("c", r"long plant\(.*\*u, .*\*y, long n, long known\)"),
        ("c", r"\} plant_recent;"),
        ("c", r"int plant_step\("),
        ("c", r"void plant_measure\("),
    ],
)
def test_generated_code_defines_released_name(language, pattern):
    assert re.search(pattern, load_model("white_noise").export(language, "plant"))
