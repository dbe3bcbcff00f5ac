"""Minimise the loss of a fit over its coefficients and its noise model together."""

import numpy as np
from scipy.linalg import lapack

from .._utils.types import FloatArray
from ..terms import Noise
from .fit import Fit, NormalEquations

_MIN_LIKELIHOOD_GAIN = 0.01  # a decrease of row_count * log(error) that is statistically negligible
_INITIAL_DAMPING = 1e-9
_MIN_DAMPING = 1e-13
_DAMPING_INCREASE = 20
_DAMPING_DECREASE = 10
_MAX_DAMPING_ATTEMPTS = 8  # in one step
_MAX_STEP_SIZE = 1e100  # a larger step comes from a singular Hessian


@np.errstate(all="ignore")  # the sensitivities of a marginally stable model overflow
def refine_fit(fit: Fit, max_steps: int = 50, tolerance: float = 0.0) -> Fit:
    """Return the nearest local minimum of the loss, by Levenberg and Marquardt's method.

    It stops when the loss's relative decrease is below ``max(tolerance, 0.01 / row_count)``.
    """
    damping = _INITIAL_DAMPING
    tolerance = max(tolerance, _MIN_LIKELIHOOD_GAIN / fit.matrix.row_count)
    for _ in range(max_steps):
        equations = fit.compute_normal_equations()
        if not len(equations.descent):
            break
        for _ in range(_MAX_DAMPING_ATTEMPTS):
            candidate = _try_step(fit, equations, damping)
            if candidate is not None and candidate.loss_value < fit.loss_value:
                break
            damping *= _DAMPING_INCREASE
        else:
            break
        relative_decrease = 1 - candidate.loss_value / fit.loss_value
        fit = candidate
        damping = max(damping / _DAMPING_DECREASE, _MIN_DAMPING)
        if relative_decrease < tolerance:
            break
    return fit


def _try_step(fit: Fit, equations: NormalEquations, damping: float) -> Fit | None:
    hessian = equations.hessian
    damped = hessian + np.diag(damping * hessian.diagonal() + 1e-300)
    _, step, failed = lapack.dposv(damped, equations.descent)
    if failed or not np.abs(step).max() < _MAX_STEP_SIZE:
        return None
    term_count = len(fit.indices)
    coefficients = fit.coefficients + step[:term_count]
    noise = _add_to_noise(fit.noise, step[term_count:])
    return Fit.from_coefficients(fit.matrix, fit.indices, coefficients, noise, fit.loss)


def _add_to_noise(noise: Noise, step: FloatArray) -> Noise:
    if not noise.is_coloured:
        return noise
    coefficients = tuple(np.add([*noise.ar, *noise.ma], step).tolist())
    ar_order = len(noise.ar)
    return Noise(coefficients[:ar_order], coefficients[ar_order:], noise.on_output)
