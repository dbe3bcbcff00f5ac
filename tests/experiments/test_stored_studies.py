"""Each Monte Carlo study, at a small size, reproduces the first runs of its stored table."""

import numpy as np
import pandas as pd
import pytest
from experiment_runner import (
    EXPERIMENT_NAMES,
    RESULTS_DIRECTORY,
    get_default_run_count,
    run_experiment,
)

from narxlib import study

BENCHMARK_NAMES = {"speed", "peers", "features", "measured", "silverbox", "nist"}
STUDY_NAMES = [name for name in EXPERIMENT_NAMES if name not in BENCHMARK_NAMES]
# These have up to 280 cells that vary the settings of other studies, so one run of each suffices.
SWEEP_PREFIXES = ("sensitivity", "calibration", "conjecture", "evaluations")


def get_sampled_rows(stored, run_count):
    return stored[stored.run < run_count].reset_index(drop=True)


def find_matching_rows(stored, fresh):
    """Mask the rows of ``fresh`` that equal ``stored``: floats to 1e-4, timings excluded."""
    stored = get_sampled_rows(stored, fresh.run.nunique())
    assert list(stored) == list(fresh)
    matches = pd.Series(True, fresh.index)
    for column in fresh.columns.drop("seconds"):
        if pd.api.types.is_float_dtype(stored[column]):
            matches &= np.isclose(stored[column], fresh[column], rtol=1e-4, equal_nan=True)
        else:
            matches &= stored[column].fillna("").astype(str) == fresh[column].fillna("").astype(str)
    return matches


def assert_reproduced(stored, fresh):
    """Allow a tenth of the rows (or one) to differ, but never several that are all of a cell's.

    A rounding difference can change one random draw, and with it the remainder of that run.
    """
    matches = find_matching_rows(stored, fresh)
    message = f"run `make record`:\n{fresh[~matches]}"
    assert (~matches).sum() <= max(len(matches) // 10, 1), message
    if fresh.run.nunique() > 1:
        assert matches.groupby(fresh.cell).any().all(), message


@pytest.mark.parametrize("name", STUDY_NAMES)
def test_study_reproduces_stored_table(name, tmp_path):
    run_count = 1 if name.startswith(SWEEP_PREFIXES) else 2
    run_experiment(name, tmp_path, runs=run_count, workers=1)
    fresh = study.load(tmp_path / f"{name}.csv.gz")
    stored = study.load(RESULTS_DIRECTORY / f"{name}.csv.gz")
    assert set(stored.groupby("cell").size()) == {get_default_run_count(name)}
    assert stored.attrs["cells"] == fresh.attrs["cells"]
    assert_reproduced(stored, fresh)


def test_assert_reproduced_detects_one_stale_cell():
    stored = study.load(RESULTS_DIRECTORY / "learning_factor.csv.gz")
    fresh = get_sampled_rows(stored, 2)
    assert_reproduced(stored, fresh)
    fresh.loc[fresh.cell == 3, "J"] *= 1.001
    with pytest.raises(AssertionError, match="make record"):
        assert_reproduced(stored, fresh)


def test_stored_tables_total_under_ten_megabytes():
    paths = RESULTS_DIRECTORY.glob("[!.]*")
    assert sum(path.stat().st_size for path in paths) < 10_000_000
