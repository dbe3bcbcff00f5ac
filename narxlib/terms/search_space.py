"""The lags, degree and terms that the search for one equation may use."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..data import Dataset
from .candidates import Candidates
from .term import Term, Variable

DEFAULT_DEGREE = 3
MAX_AUTOMATIC_DEGREE = 5

_MAX_SCREENED_LAG = 100
_MAX_SCREENED_VARIABLES = 2000  # of all signals together, which bounds the cost of screening
_MIN_REMAINING_ROW_FRACTION = 0.75  # a longer lag would discard too much of the data
_MAX_SHORT_LAG = 10
_SAMPLES_PER_SHORT_LAG = 30


@dataclass(frozen=True)
class SearchSpace:
    """What the caller has specified for one equation.

    Attributes:
        outputs: The signals that cannot appear at lag 0.
        lags: The lags of the signals for which they were given.
        degree: The maximum degree, if it was given.
        included: Terms that the equation must have.
        excluded: Terms that it must not have.
    """

    outputs: Sequence[str]
    lags: Mapping[str, Sequence[int]]
    degree: int | None
    included: Sequence[Term]
    excluded: Sequence[Term]

    def list_variables(
        self, name: str, default_lags: Iterable[int], truncate: bool = False
    ) -> list[Variable]:
        """Return a signal at its given lags, or else at ``default_lags``.

        With ``truncate``, no more given lags are used than there are default ones.
        """
        min_lag = 1 if name in self.outputs else 0
        defaults = [lag for lag in default_lags if lag >= min_lag]
        lags = self.lags.get(name, defaults)
        if truncate:
            lags = lags[: len(defaults)]
        return [(name, lag) for lag in lags]

    def get_screened_lag(self, dataset: Dataset) -> int:
        """Return the largest lag that is screened, or 0 if all signals' lags were given."""
        return 0 if self.lags.keys() >= set(dataset.names) else get_max_screened_lag(dataset)

    def apply_term_constraints(self, candidates: Candidates) -> Candidates:
        """Add the included terms to ``candidates``, and remove the excluded ones."""
        return candidates.including(self.included).excluding(self.excluded)


def get_max_screened_lag(dataset: Dataset) -> int:
    """Return the largest lag, within the screening limits, that leaves enough of each recording."""
    lengths = np.array([recording.stop - recording.start for recording in dataset.recording_slices])
    max_lag = min(_MAX_SCREENED_LAG, _MAX_SCREENED_VARIABLES // len(dataset.names))
    lags = np.arange(1, max_lag + 1)
    row_counts = np.maximum(lengths - lags[:, None], 0).sum(axis=1)
    return int(np.count_nonzero(row_counts > _MIN_REMAINING_ROW_FRACTION * lengths.sum()))


def get_max_short_lag(dataset: Dataset) -> int:
    """Return the largest lag that data of this length may use without strong evidence."""
    return min(
        max(dataset.sample_count // _SAMPLES_PER_SHORT_LAG, 2),
        max(get_max_screened_lag(dataset), 1),
        _MAX_SHORT_LAG,
    )


def get_max_degree(variable_count: int, degree: int, max_count: int) -> int:
    """Return the highest degree, from 1 to ``degree``, with at most ``max_count`` monomials."""
    while degree > 1 and math.comb(variable_count + degree, degree) > max_count:
        degree -= 1
    return degree


def create_bounded_candidates(
    signals: Sequence[str], variables: Sequence[Variable], degree: int, max_count: int
) -> Candidates:
    """Return the monomials of ``variables`` up to the degree that `get_max_degree` allows."""
    degree = get_max_degree(len(variables), degree, max_count)
    return Candidates.products(signals, variables, degree)
