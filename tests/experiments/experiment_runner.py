"""Run the notebooks in notebooks/experiments through papermill."""

import json
import subprocess
from pathlib import Path

import papermill

NOTEBOOK_DIRECTORY = Path(__file__).parents[2] / "notebooks"
EXPERIMENT_DIRECTORY = NOTEBOOK_DIRECTORY / "experiments"
RESULTS_DIRECTORY = NOTEBOOK_DIRECTORY / "results"
EXPERIMENT_NAMES = sorted(path.stem for path in EXPERIMENT_DIRECTORY.glob("*.ipynb"))


def run_experiment(name, output_directory, **parameters):
    """Execute the notebook ``name``, which writes its table to ``output_directory``."""
    parameters["results"] = str(output_directory)
    command = ["papermill", f"{name}.ipynb", "-", "--no-progress-bar"]
    command += ["--parameters_yaml", json.dumps(parameters)]
    process = subprocess.run(command, cwd=EXPERIMENT_DIRECTORY, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr[-3000:]


def inspect_parameters(name):
    """Return papermill's description of each parameter of the notebook ``name``."""
    return papermill.inspect_notebook(str(EXPERIMENT_DIRECTORY / f"{name}.ipynb"))


def get_default_run_count(name):
    """Return the default of the parameter ``runs``."""
    return int(inspect_parameters(name)["runs"]["default"])
