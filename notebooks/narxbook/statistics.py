"""Means and paired differences of a study's rows, with 95% confidence intervals."""

from typing import NamedTuple

from narxlib import study


class Statistic(NamedTuple):
    """How the book presents one column of a study."""

    label: str
    scale: int  # multiplies the stored value
    decimals: int


STATISTICS = {
    "exact": Statistic("exact (%)", 100, 0),
    "iterations": Statistic("iterations", 1, 1),
    "seconds": Statistic("time (ms)", 1000, 0),
    "max_size": Statistic("peak size", 1, 2),
    "final_size": Statistic("final size", 1, 2),
    "explored": Statistic("models", 1, 0),
    "J": Statistic("final $J$", 1, 4),
    "n_terms": Statistic("terms", 1, 2),
}
# The column for each label, without the dollar signs that a slider cannot typeset.
STATISTIC_COLUMNS = {value.label.replace("$", ""): column for column, value in STATISTICS.items()}
PROTOCOL_LABELS = {"one record": "one", "fresh records": "fresh"}


def compute_mean(rows, by, statistic="exact"):
    """Return each group's ``mean``, and its 95% confidence interval from ``low`` to ``high``."""
    return study.summarise(rows, by, statistic).rename(columns={statistic: "mean"})


def compute_paired_differences(rows, by, column, first, second, statistic="exact"):
    """Return `statistic` of each run whose `column` is `first`, minus that of its `second` run.

    The two runs of a pair agree in the columns `by`, ``record`` and ``seed``.
    """
    indexed = rows.set_index([*by, "record", "seed"])
    first_values = indexed[indexed[column] == first][statistic].astype(float)
    second_values = indexed[indexed[column] == second][statistic].astype(float)
    return (first_values - second_values.reindex(first_values.index)).dropna().reset_index()


def compute_paired_mean(rows, by, column, first, second, statistic="exact"):
    """Return `compute_mean` of `compute_paired_differences` in each group."""
    differences = compute_paired_differences(rows, by, column, first, second, statistic)
    return compute_mean(differences, by, statistic)
