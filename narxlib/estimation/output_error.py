"""Fit given terms to the free run, and describe its residuals by an autoregression."""

import numpy as np

from .._utils.types import BoolArray, FloatArray, IntArray
from ..data import find_complete_windows
from ..matrices import TermMatrix
from ..regression import Estimate
from ..simulation.filters import whiten_series
from ..terms import Noise
from .fit import OUTPUT_ERROR, Fit
from .levenberg_marquardt import refine_fit

_MAX_START_ERROR = 0.5  # a start that leaves more of the sum of squares is probably unstable
_START_SCALES = (0.9, 0.0)  # shrunk one-step coefficients are more stable, and zeros always are
_MAX_AR_ORDER = 6
_MIN_ROWS_PER_AR_COEFFICIENT = 5
_NOISE_FREE_VARIANCE = 1e-24


def fit_output_error(matrix: TermMatrix, indices: IntArray, tolerance: float = 0.0) -> Fit:
    """Minimise the free-run error, starting from the one-step coefficients or from smaller ones."""
    columns = matrix.evaluate_columns(indices, 0, len(matrix.rows))
    one_step, *_ = np.linalg.lstsq(columns @ columns.T, columns @ matrix.target, rcond=1e-14)
    starts = [Fit.from_coefficients(matrix, indices, one_step, OUTPUT_ERROR)]
    if starts[0] is None or starts[0].error > _MAX_START_ERROR:
        for scale in _START_SCALES:
            starts.append(Fit.from_coefficients(matrix, indices, one_step * scale, OUTPUT_ERROR))
    start = min(filter(None, starts), key=lambda fit: fit.loss_value)
    return refine_fit(start, tolerance=tolerance)


def estimate_output_noise(fit: Fit) -> tuple[Estimate, Noise]:
    """Return the estimate of a free-run fit, and an autoregression of its residuals.

    The residuals are far from white, so predictions, bands and standard errors all need it.
    """
    matrix = fit.matrix
    ar, variance = _fit_autoregression(fit.residuals, matrix.rows)
    jacobian = fit.compute_sensitivities(fit.indices)
    norms = np.linalg.norm(jacobian, axis=1, keepdims=True) + 1e-300
    jacobian /= norms
    influence = np.linalg.pinv(jacobian @ jacobian.T, 1e-15, hermitian=True) @ jacobian / norms
    # An innovation affects the coefficients through all later residuals: filter in reverse time.
    reversed_rows = matrix.rows[::-1].copy()
    innovation_influence = whiten_series(Noise(ma=tuple(-ar)), influence[:, ::-1], reversed_rows)
    scales = matrix.get_coefficient_scales(fit.indices)
    estimate = Estimate(
        coefficients=fit.coefficients * scales,
        standard_errors=np.sqrt(variance) * np.linalg.norm(innovation_influence, axis=1) * scales,
        noise_variance=variance * matrix.target_scale**2,
    )
    return estimate, Noise(ar=tuple(ar), on_output=True)


def _fit_autoregression(series: FloatArray, rows: BoolArray) -> tuple[FloatArray, float]:
    """Return the stable autoregression of least description length, and its innovation variance."""
    window_ends = np.flatnonzero(find_complete_windows(rows, _MAX_AR_ORDER + 1))
    count = len(window_ends)
    best_ar = np.empty(0)
    best_variance = float(series @ series / rows.sum())
    if count < _MIN_ROWS_PER_AR_COEFFICIENT * _MAX_AR_ORDER or best_variance < _NOISE_FREE_VARIANCE:
        return best_ar, best_variance
    lagged = series[window_ends - np.arange(_MAX_AR_ORDER + 1)[:, None]]
    moments = lagged @ lagged.T / count
    if not moments[0, 0]:
        return best_ar, best_variance
    moments += 1e-13 * moments[0, 0] * np.eye(len(moments))
    best_length = count * np.log(moments[0, 0] + 1e-300)
    for order in range(1, _MAX_AR_ORDER + 1):
        past = slice(1, order + 1)
        ar = np.linalg.solve(moments[past, past], moments[0, past])
        variance = max(moments[0, 0] - ar @ moments[0, past], 1e-300)
        description_length = count * np.log(variance) + order * np.log(count)
        if description_length < best_length and Noise(ma=tuple(-ar)).is_invertible:
            best_length = description_length
            best_ar = ar
            best_variance = variance
    return best_ar, best_variance
