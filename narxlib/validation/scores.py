"""A model's one-step and free-run outputs on a dataset, and statistics of their residuals."""

import numpy as np

from .._utils.scaling import compute_binary_scales
from .._utils.types import FloatArray
from ..data import Dataset
from ..prediction import predict_outputs
from ..simulation import simulate_dataset
from ..terms import EquationSystem

_MAX_SCORED_RANGE_FACTOR = 100  # an RMSE above this many output ranges gets no finite score
_MAX_AUTOCORRELATION_SAMPLES = 6000  # bounds the cost of a correlation time


def predict_one_step(system: EquationSystem, dataset: Dataset) -> FloatArray:
    """Return one row an output: NaN in incomplete rows, and inf throughout after a divergence."""
    predictions, divergence_index = predict_outputs(system, dataset.values, 1, dataset.separators)
    if divergence_index < predictions.shape[1]:
        predictions[:] = np.inf
    return np.where(system.find_scored_rows(dataset), predictions, np.nan)


def simulate_for_scoring(system: EquationSystem, dataset: Dataset) -> FloatArray:
    """Return `simulate_dataset`, with inf throughout for an output whose error is too large.

    An unstable run may end before it overflows. Its score would then depend only on the length.
    """
    runs = simulate_dataset(system, dataset)
    rows = system.find_scored_rows(dataset)
    for run, measured in zip(runs, dataset.output_values[:, rows], strict=True):
        residuals = measured - run[rows]
        # A constant output has no range, and an error that is there from the start is only a bias.
        scale = max(np.ptp(measured) or abs(measured[0]), abs(residuals[0]))
        if compute_rms(residuals) / _MAX_SCORED_RANGE_FACTOR > scale:
            run[rows] = np.inf
    return runs


def compute_rms(values: FloatArray) -> float:
    """Return the root mean square of the values that are not NaN, without overflow."""
    known = values[~np.isnan(values)]
    if not len(known):
        return np.nan
    if np.isinf(known).any():
        return np.inf
    scale = compute_binary_scales(known)
    known /= scale
    return float(scale * np.sqrt(known @ known / len(known)))


def estimate_correlation_time(residuals: FloatArray) -> float:
    """Return how many of these correlated residuals are worth one independent sample."""
    residuals = residuals[:_MAX_AUTOCORRELATION_SAMPLES]
    padded_length = 1 << (5 * len(residuals) // 4).bit_length()  # no wrap-around in the lags used
    power = np.abs(np.fft.rfft(residuals, padded_length)) ** 2
    covariances = np.fft.irfft(power)[: len(residuals) // 4 + 1]
    first_negative = np.argmax(covariances < 0) or len(covariances)
    correlations = covariances[:first_negative] / (covariances[0] or 1.0)
    return max(2 * float(correlations @ correlations) - 1, 1.0)
