"""Find spikes, which are isolated outliers, in the measured output."""

import numpy as np

from .._utils.types import BoolArray, FloatArray, IntArray
from ..matrices import TermMatrix
from ..simulation import simulate_segments

# In standard deviations of the noise. A model that was fitted to the spikes understates them.
_SPIKE_THRESHOLD = 5.0
_SUSPECT_THRESHOLD = 4.5
_BASE_GAUSSIAN_MAXIMUM = 3.6  # sqrt(2 log N) at about 650 rows; the thresholds rise beyond that
_MAX_SPIKE_FRACTION = 0.1  # if more samples than this are outliers, they are the signal
_MIN_RELATIVE_SIZE = 0.1  # of the output's deviation: a smaller residual is never a spike
_PROPAGATION_THRESHOLD = 0.1  # of the squared threshold
_MAD_TO_DEVIATION = 1.4826  # for Gaussian values


def find_spikes(
    matrix: TermMatrix, indices: IntArray, coefficients: FloatArray, is_clean_fit: bool
) -> BoolArray:
    """Mark the isolated outputs that are far from their one-step prediction.

    The samples after a spike have large residuals too, since they are predicted from it. They are
    not marked if they fit once the spike is replaced by its prediction.

    Args:
        matrix: The data.
        indices: The model's columns.
        coefficients: Its coefficients.
        is_clean_fit: Whether it was fitted without the spikes. If not, the result is provisional.
    """
    rows = matrix.rows
    spikes = np.zeros(len(rows), dtype=bool)
    residuals = matrix.compute_residuals(indices, coefficients)
    deviations = _SPIKE_THRESHOLD if is_clean_fit else _SUSPECT_THRESHOLD
    deviations += max(np.sqrt(2 * np.log(matrix.row_count)) - _BASE_GAUSSIAN_MAXIMUM, 0)
    threshold = deviations * estimate_robust_deviation(residuals[rows])
    if np.abs(residuals).max() <= threshold:
        return spikes
    output_deviation = estimate_robust_deviation(matrix.target[rows])
    threshold = max(threshold, _MIN_RELATIVE_SIZE * output_deviation, 1e-9)

    repaired = matrix.replace_signals(matrix.signals.copy())
    output = repaired.output_signal
    program = matrix.create_program(indices, coefficients)
    for k in np.flatnonzero(np.abs(residuals) > threshold).tolist():
        measured = output[k]
        simulate_segments(repaired.signals, program, np.array([[k, k + 1]], dtype=np.int64))
        spikes[k] = abs(measured - output[k]) > threshold
        if not spikes[k]:
            output[k] = measured
    spike_count = spikes.sum()
    adjacent_count = (spikes[1:] & spikes[:-1]).sum()

    # Outliers that come in runs, or that propagate to later outputs, are the plant's own response.
    if is_clean_fit:
        increases = repaired.compute_residuals(indices, coefficients) ** 2 - residuals**2
        propagated_count = sum(
            increases[k + 1 : k + 1 + matrix.names.max_lag].sum()
            > _PROPAGATION_THRESHOLD * threshold**2
            for k in np.flatnonzero(spikes)
        )
        are_isolated = 2 * adjacent_count < spike_count and 2 * propagated_count <= spike_count
    else:
        are_isolated = 3 * adjacent_count < spike_count
    if are_isolated and spike_count <= _MAX_SPIKE_FRACTION * matrix.row_count:
        return spikes
    return np.zeros_like(spikes)


def estimate_robust_deviation(values: FloatArray) -> float:
    """Estimate a standard deviation from the median absolute deviation, which ignores spikes."""
    return _MAD_TO_DEVIATION * float(np.median(np.abs(values - np.median(values))))
