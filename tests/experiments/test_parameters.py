"""papermill detects every parameter of every experiment."""

import ast

import nbformat
import pytest
from experiment_runner import EXPERIMENT_DIRECTORY, EXPERIMENT_NAMES, inspect_parameters


@pytest.mark.parametrize("name", EXPERIMENT_NAMES)
def test_papermill_reads_every_parameter_and_default(name):
    cells = nbformat.read(EXPERIMENT_DIRECTORY / f"{name}.ipynb", as_version=4).cells
    (source,) = [cell.source for cell in cells if "parameters" in cell.metadata.get("tags", [])]
    namespace = {}
    exec(source, {}, namespace)
    # Type annotations add dunder names.
    expected = {key: value for key, value in namespace.items() if not key.startswith("__")}
    parameters = inspect_parameters(name).values()
    detected = {entry["name"]: ast.literal_eval(entry["default"]) for entry in parameters}
    assert detected == expected
