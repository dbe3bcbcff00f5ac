"""The benchmark on NIST's regressions, and the page that quotes its table."""

import json

import numpy as np
import pandas as pd
import pytest
from experiment_runner import NOTEBOOK_DIRECTORY, RESULTS_DIRECTORY, run_experiment

from narxlib import study


def test_nist_counts_correct_digits_of_synthetic_data(tmp_path):
    data_directory = tmp_path / "nist"
    data_directory.mkdir()
    x = np.arange(21.0)
    curve = pd.DataFrame({"y": 1 + 2 * x + 3 * x**2, "x": x})
    curve.to_csv(data_directory / "curve.csv", index=False)
    plane = pd.DataFrame({"y": 4 + 5 * x + 6 * (x % 3), "x1": x, "x2": x % 3})
    plane.to_csv(data_directory / "plane.csv", index=False)
    certified = {
        "curve": {"degree": 2, "beta": ["1", "2", "3"]},
        "plane": {"degree": None, "beta": ["4", "5.0005", "6"]},
    }
    (data_directory / "certified.json").write_text(json.dumps(certified))

    run_experiment("nist", tmp_path, data=str(tmp_path))
    curve_digits, plane_digits = study.load(tmp_path / "nist.csv").digits
    assert curve_digits > 11
    assert plane_digits == pytest.approx(4, abs=0.01)


def test_awkward_data_page_quotes_stored_digits():
    digits = study.load(RESULTS_DIRECTORY / "nist.csv").digits
    page = (NOTEBOOK_DIRECTORY.parent / "book" / "awkward_data.md").read_text("utf-8")
    assert f"| Correct digits | {' | '.join(f'{value:.1f}' for value in digits)} |" in page
