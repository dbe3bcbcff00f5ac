"""Estimate an input's dead time from second-order linear output-error models."""

import numpy as np

from .._utils.types import FloatArray
from ..data import Dataset
from ..data.excerpts import sample_excerpt
from ..estimation import Fit
from ..estimation.output_error import fit_output_error
from ..matrices import TermMatrix
from ..terms import Candidates
from ..terms.search_space import get_max_screened_lag
from ..validation.scores import estimate_correlation_time

_MIN_SCREENED_LAG = 8  # shorter delays lie within the candidates' own lags
_ROW_COUNT = 3000
_FIT_TOLERANCE = 1e-4
_SHORT_DELAY_COUNT = 4  # the delays, from 0, that count as no dead time
_COARSE_GRID_SIZE = 18
# A dead time must lower the log error by the first, and that times the independent rows must
# exceed the second.
_MIN_LOG_GAIN = 0.3
_MIN_EVIDENCE = 20


def estimate_dead_time(
    dataset: Dataset, segments: FloatArray, name: str, rng: np.random.Generator
) -> int:
    """Return the lag from which the input ``name`` acts, or 0 unless a delay is clearly better.

    ``segments`` is the result of `concatenate_sorted_segments` for ``dataset``.
    """
    max_lag = get_max_screened_lag(dataset.replace_segments(segments))
    if max_lag < _MIN_SCREENED_LAG:
        return 0
    fixed = [(dataset.names[0], 2), *((other, 1) for other in dataset.names if other != name)]
    delayed = [(name, lag) for lag in range(max_lag + 1)]
    candidates = Candidates.products(dataset.names, [*fixed, *delayed], 1)
    fixed_count = len(fixed) + 1  # with the constant
    values = sample_excerpt(segments, max_lag, _ROW_COUNT, dataset.count_complete_rows(), rng)
    excerpt = dataset.replace_segments(values).apply_offsets(dataset.compute_means(rounded=False))
    matrix = TermMatrix(excerpt, candidates)
    fits: dict[int, Fit] = {}

    def find_best_delay(new_delays: FloatArray) -> int:
        """Fit ``new_delays``, and return the best of all delays so far."""
        for delay in set(new_delays.astype(int).tolist()) - set(fits):
            indices = np.array([*range(fixed_count), fixed_count + delay, fixed_count + delay + 1])
            fits[delay] = fit_output_error(matrix, indices, _FIT_TOLERANCE)
        return min(sorted(fits), key=lambda delay: fits[delay].error)

    undelayed = fits[find_best_delay(np.arange(_SHORT_DELAY_COUNT, dtype=float))]
    coarse = find_best_delay(np.geomspace(_SHORT_DELAY_COUNT, max_lag - 1, _COARSE_GRID_SIZE))
    delay = find_best_delay(np.arange(0.85 * coarse, min(1.15 * coarse + 1, max_lag)))
    log_gain = np.log((undelayed.error + 1e-30) / (fits[delay].error + 1e-30))
    correlation_time = estimate_correlation_time(fits[delay].residuals[matrix.rows])
    evidence = log_gain * matrix.row_count / correlation_time
    return delay - 1 if log_gain > _MIN_LOG_GAIN and evidence > _MIN_EVIDENCE else 0
