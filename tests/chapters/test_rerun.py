"""Run each chapter through papermill from the repository root, then move its sliders."""

from pathlib import Path

import nbformat
import papermill
import pytest
from narxbook.parameters import PARAMETERS_DIRECTORY, load_parameters
from nbformat.v4 import new_code_cell, new_notebook

ROOT = Path(__file__).parents[2]
CHAPTERS = sorted((ROOT / "notebooks").glob("*.ipynb"))
SLIDER_CHAPTERS = [path for path in CHAPTERS if "explore(" in path.read_text("utf-8")]
SWEEP_CASES = [
    pytest.param(
        ROOT / "notebooks" / f"{file.stem}.ipynb", name, value, id=f"{file.stem}-{name}={value}"
    )
    for file in sorted(PARAMETERS_DIRECTORY.glob("*.yaml"))
    for name, values in load_parameters(file.stem).items()
    for value in values.get("sweep", [])
]

pytestmark = pytest.mark.timeout(900)


def run_chapter(path, parameters, slider_check, tmp_path):
    """Execute a chapter, then the function `slider_check` of slider_checks.py in its kernel.

    ``{tmp_path}`` in a string parameter stands for the test's temporary directory.
    """
    notebook = nbformat.read(path, as_version=4)
    checks = f"__import__('runpy').run_path({str(Path(__file__).with_name('slider_checks.py'))!r})"
    notebook.cells.append(new_code_cell(f"{checks}[{slider_check!r}]()"))
    nbformat.write(notebook, tmp_path / "input.ipynb")
    parameters = {
        name: value.replace("{tmp_path}", str(tmp_path)) if isinstance(value, str) else value
        for name, value in parameters.items()
    }
    return papermill.execute_notebook(
        tmp_path / "input.ipynb",
        tmp_path / "output.ipynb",
        parameters,
        kernel_name="python3",
        language="python",
        cwd=ROOT,
        progress_bar=False,
        request_save_on_cell_execute=False,
    )


def has_rerun_note(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    texts = [output.get("data", {}).get("text/markdown", "") for output in outputs]
    return any("describe the default parameters" in text for text in texts)


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
def test_all_parameters_changed(path, tmp_path):
    parameters = {name: values["changed"] for name, values in load_parameters(path.stem).items()}
    assert set(parameters) == set(papermill.inspect_notebook(path))
    assert has_rerun_note(run_chapter(path, parameters, "move_to_limits", tmp_path))


@pytest.mark.parametrize("path", SLIDER_CHAPTERS, ids=lambda path: path.stem)
def test_sliders_change_image(path, tmp_path):
    assert not has_rerun_note(run_chapter(path, {}, "check_images_change", tmp_path))


@pytest.mark.parametrize(("path", "name", "value"), SWEEP_CASES)
def test_sweep(path, name, value, tmp_path):
    check = "move_to_every_value" if name == "system" else "move_to_limits"
    assert has_rerun_note(run_chapter(path, {name: value}, check, tmp_path))


@pytest.mark.parametrize(
    ("slider_check", "message"),
    [
        ("check_images_change", "slider 'unused' does not change the image"),
        ("move_to_limits", "ZeroDivisionError"),
        ("move_to_every_value", "ZeroDivisionError"),
    ],
)
def test_slider_check_detects_fault(slider_check, message, tmp_path):
    source = """
import matplotlib.pyplot as plt
from narxlib.widgets import explore
explore(lambda unused, x: plt.plot([0, 1 / x])[0].axes, "A line.", unused=[1, 2], x=[1, 0])
"""
    path = tmp_path / "faulty.ipynb"
    nbformat.write(new_notebook(cells=[new_code_cell(source)]), path)
    with pytest.raises(papermill.PapermillExecutionError, match=message):
        run_chapter(path, {}, slider_check, tmp_path)
