"""Load the stored results of the experiments, and the values printed in the thesis."""

import functools
from pathlib import Path

import pandas as pd

from narxbook.statistics import STATISTICS
from narxlib import study

RESULTS_DIRECTORY = Path(__file__).parents[1] / "results"

# The studies behind the rerun of the thesis's chapter 4.
STUDY_DESCRIPTIONS = {
    "overview": "Table 4.2",
    "learning_factor": "Tables 4.3 and 4.4",
    "population": "Tables 4.5 to 4.8",
    "comparison": "Tables 4.9 to 4.15",
    "slow_inputs": "Tables 4.16 and 4.17",
    "froe_paths": "Tables 4.18 to 4.23",
    "rjmcmc": "Table 4.24",
    "records": "Variation between data sets",
    "t_margins": "The t-statistics of each data set",
    "selectors": "Every selector on the same data",
    "misprints": "The misprints, as printed",
    "calibration": "Pilot runs for the unstated settings",
    "sensitivity": "Other readings: RaMSS against C-RaMSS",
    "sensitivity_tuning": "Other readings: tuning",
    "sensitivity_slow": "Other readings: slow inputs",
    "sensitivity_scale": "Other scales of the slow input",
    "conjecture": "Free-run variance",
    "conjecture_slow": "Free-run variance, slow inputs",
    "evaluations": "Accuracy against model evaluations",
}


def load_results(name, results_directory=""):
    """Return the table of the experiment `name`, one row per run.

    An empty `results_directory` means the results that are stored with the chapters.
    """
    directory = Path(results_directory or RESULTS_DIRECTORY)
    for suffix in (".csv.gz", ".csv"):
        path = directory / f"{name}{suffix}"
        if path.exists():
            return study.load(path)
    raise FileNotFoundError(
        f"results_directory must contain {name}.csv.gz or {name}.csv; got {str(directory)!r}"
    )


def load_thesis_text(*table_numbers):
    """Return the entries of these tables of the thesis as text, one column per statistic."""
    entries = _read_thesis_entries()
    entries = entries[entries.table.isin(table_numbers)].dropna(axis=1, how="all").fillna("")
    keys = [column for column in entries if column not in ("statistic", "value")]
    groups = entries.groupby([*keys, "statistic"], sort=False).value
    return groups.first().unstack(sort=False).rename_axis(columns=None).reset_index()


def load_thesis_values(*table_numbers):
    """Return `load_thesis_text` as numbers, in the units of a study's rows."""
    table = load_thesis_text(*table_numbers)
    numeric = table.columns.intersection([*STATISTICS, "saving", "population", "learning_factor"])
    table[numeric] = table[numeric].apply(pd.to_numeric)
    return table.assign(exact=table.exact / 100) if "exact" in table else table


def parse_poles(text):
    """Return the poles in a label such as ``"0.8/0.75"``."""
    return tuple(map(float, text.split("/")))


@functools.cache
def _read_thesis_entries():
    return pd.read_csv(RESULTS_DIRECTORY / "thesis.csv", dtype=str)
