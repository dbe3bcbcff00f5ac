"""Run "Your own data" on generated tables, by its parameters alone."""

from pathlib import Path

import numpy as np
import pandas as pd
import papermill
import pytest

import narxlib as nx

CHAPTER = Path(__file__).parents[2] / "notebooks" / "6_1_your_own_data.ipynb"
TANK = nx.Model({"y(k-1)": 0.6, "u(k-1)": 1.0, "y(k-1)*u(k-1)": -0.2})

pytestmark = pytest.mark.timeout(900)


def generate_tank_table(row_count):
    rng = np.random.default_rng(0)
    pump = rng.uniform(0, 1, row_count)
    level = TANK.simulate(pump) + rng.normal(0, 0.002, row_count)
    return pd.DataFrame({"pump": pump, "level": level})


def run_chapter(table, tmp_path, **parameters):
    """Run the chapter on `table`, in its directory, and return the text of all outputs."""
    data_directory = tmp_path / "data"
    data_directory.mkdir()
    table.to_csv(data_directory / "table.csv", index=False)
    defaults = {
        "path": "table.csv",
        "input_columns": ["pump"],
        "output_columns": ["level"],
        "export_directory": str(tmp_path / "export"),
    }
    notebook = papermill.execute_notebook(
        CHAPTER,
        tmp_path / "output.ipynb",
        defaults | parameters,
        cwd=data_directory,
        progress_bar=False,
        request_save_on_cell_execute=False,
    )
    assert [path.name for path in data_directory.iterdir()] == ["table.csv"]
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    text = "\n".join(
        output.get("text") or output.get("data", {}).get("text/plain", "") for output in outputs
    )
    assert "loaded, the same run: True" in text
    assert "exported, the same run: True" in text
    return text


def test_single_output_keeps_exported_files(tmp_path):
    text = run_chapter(generate_tank_table(200), tmp_path, split=0.75, export_name="tank")
    assert "150 rows for training, 50 for testing, 0 missing values" in text
    exported = sorted(path.name for path in (tmp_path / "export").iterdir())
    assert exported == ["tank.c", "tank.json", "tank.py"]
    model = nx.Model.load(tmp_path / "export" / "tank.json")
    assert model.inputs == ("pump",)
    assert model.static_curve(0.5) == pytest.approx(TANK.static_curve(0.5), rel=0.01)


def test_coupled_outputs_with_odd_names_and_gaps(tmp_path, monkeypatch):
    table = generate_tank_table(200)
    table["outflow"] = 0.5 * table["level"].shift(fill_value=0) + 0.1 * table["pump"]
    table["comment"] = "ok"
    table.loc[[20, 145], "level"] = np.nan
    table.loc[170, "pump"] = np.inf
    table.columns = [" $pump_1$ * 2 ", "_level (m³)", "<b>outflow(k)", "comment"]
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    text = run_chapter(
        table,
        tmp_path,
        input_columns=[table.columns[0]],
        output_columns=list(table.columns[1:3]),
        export_directory="",
    )
    assert "3 missing values" in text
    (model_path,) = tmp_path.glob("narxlib-*/plant.json")
    assert nx.Model.load(model_path).outputs == ("_level (m³)", "<b>outflow(k)")


def test_short_time_series(tmp_path):
    text = run_chapter(generate_tank_table(30)[["level"]], tmp_path, input_columns=[], split=28)
    assert "no validation:" in text
    assert "the model has no input to scale" in text


def test_diverging_model_without_equilibrium(tmp_path):
    """Only feedback bounds ``level(k) = level(k-1)^2 + pump(k-1)``; a free run has none."""
    rng = np.random.default_rng(0)
    level = rng.uniform(1, 3, 200)
    pump = np.roll(level, -1) - level**2
    pump[140:] += 3
    text = run_chapter(pd.DataFrame({"pump": pump, "level": level}), tmp_path)
    assert "diverges" in text
    assert "no forecast:" in text
    assert "no stable equilibrium at the mean inputs" in text


def test_unknown_column_raises(tmp_path):
    with pytest.raises(papermill.PapermillExecutionError, match=r"among \['pump', 'level'\]"):
        run_chapter(generate_tank_table(30), tmp_path, output_columns=["depth"])
