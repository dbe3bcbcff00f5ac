"""Add and remove terms by the error of a free run, with every model fitted to that error.

Simulating each candidate model would be far too slow. The run's sensitivities give a linear
problem instead, which ranks all candidates at once; only the best few are then fitted.
"""

from collections.abc import Sequence
from operator import attrgetter

import numpy as np

from .._utils.chunks import iter_chunks
from .._utils.types import FloatArray, IntArray
from ..estimation import Fit, refine_fit

# Within a search, a fit needs only to be good enough to compare.
_SEARCH_TOLERANCE = 2e-3
_SEARCH_STEPS = 15
_TRIAL_STEPS = 3
_TRIAL_COUNT = 2  # the best-ranked additions that are fitted
_MAX_STALLED_STEPS = 3
# A pool larger than this is ranked only at intervals, and its shortlist serves in between.
_MAX_ALWAYS_RANKED = 1000
_SHORTLIST_SIZE = 200
_RANKING_INTERVAL = 5
# Sensitivities are computed in blocks that stay in the processor's cache.
_BLOCK_VALUE_COUNT = 100_000
_MIN_BLOCK_COLUMNS = 32
# A removal must beat the best model of its size by a margin that prevents cycles. If there is no
# such model, it may increase the loss a little.
_REMOVAL_MARGIN = 0.99
_REMOVAL_ALLOWANCE = 1.02

_get_loss_value = attrgetter("loss_value")


def refine_coarsely(fit: Fit) -> Fit:
    """Refine ``fit`` as far as a comparison between models needs."""
    return refine_fit(fit, _SEARCH_STEPS, _SEARCH_TOLERANCE)


@np.errstate(all="ignore")
def search_stepwise(
    fit: Fit, pool: IntArray, forced: Sequence[int], max_size: int, min_gain: float
) -> list[Fit]:
    """Add columns from ``pool`` to ``fit``, and remove any but the ``forced``.

    The search ends once additions remove less than the fraction ``min_gain`` of the loss.

    Returns:
        The best model visited of each size.
    """
    best_by_size = {len(fit.indices): fit}
    stalled_count = 0
    shortlist = pool
    for step in range(2 * max_size):
        fit = _remove_terms(fit, forced, best_by_size)
        if len(fit.indices) >= max_size or stalled_count >= _MAX_STALLED_STEPS:
            break
        ranks_whole_pool = (
            len(pool) <= _MAX_ALWAYS_RANKED
            or stalled_count == _MAX_STALLED_STEPS - 1
            or step % _RANKING_INTERVAL == 0
        )
        ranked = pool if ranks_whole_pool else shortlist
        gains = _estimate_gains(fit, ranked)
        shortlist = ranked[np.argsort(-gains)[:_SHORTLIST_SIZE]]
        trials = []
        for j in shortlist[: min(_TRIAL_COUNT, np.count_nonzero(gains))]:
            larger = fit.replace_terms(np.append(fit.indices, j), np.append(fit.coefficients, 0.0))
            if larger is not None:
                trials.append(refine_fit(larger, _TRIAL_STEPS, _SEARCH_TOLERANCE))
        if not trials:
            break
        previous_loss = fit.loss_value
        fit = refine_coarsely(min(trials, key=_get_loss_value))
        stalled_count = stalled_count + 1 if fit.loss_value > previous_loss * (1 - min_gain) else 0
        size = len(fit.indices)
        best_by_size[size] = min(best_by_size.get(size, fit), fit, key=_get_loss_value)
    return list(best_by_size.values())


def _compute_inverse_root(hessian: FloatArray) -> FloatArray:
    """Return ``W`` such that ``WᵀW`` is the inverse of ``hessian``, or NaN if there is none."""
    try:
        damped = hessian + np.diag(1e-11 * hessian.diagonal() + 1e-300)
        return np.linalg.inv(np.linalg.cholesky(damped))
    except np.linalg.LinAlgError:
        return hessian * np.nan


def _estimate_gains(fit: Fit, pool: IntArray) -> FloatArray:
    """Return how much each column of ``pool`` would lower the linearised sum of squares."""
    jacobian, hessian, descent = fit.compute_normal_equations()
    root = _compute_inverse_root(hessian)
    gains = np.empty(len(pool))
    block_size = max(_BLOCK_VALUE_COUNT // len(fit.residuals), _MIN_BLOCK_COLUMNS)
    for start, stop in iter_chunks(0, len(pool), block_size):
        indices = pool[start:stop]
        columns = fit.compute_sensitivities(indices)
        loadings = root @ (jacobian @ columns.T)
        energies = np.einsum("ij,ij->i", columns, columns)
        orthogonal_energies = np.maximum(energies - (loadings**2).sum(axis=0), 0) + 1e-7 * energies
        projections = columns @ fit.residuals - root @ descent @ loadings
        gains[start:stop] = projections**2 / (orthogonal_energies + fit.compute_ridge(indices))
    return np.nan_to_num(gains, posinf=0.0) * ~np.isin(pool, fit.indices)


def _remove_terms(fit: Fit, forced: Sequence[int], best_by_size: dict[int, Fit]) -> Fit:
    """Remove terms for as long as that improves on ``best_by_size``, which is updated."""
    while len(fit.indices) > max(len(forced), 1):
        size = len(fit.indices) - 1
        if size in best_by_size:
            threshold = _REMOVAL_MARGIN * best_by_size[size].loss_value
        else:
            threshold = _REMOVAL_ALLOWANCE * fit.loss_value
        root = _compute_inverse_root(fit.compute_normal_equations().hessian)
        inverse = root.T @ root
        coefficients = fit.coefficients
        increases = coefficients**2 / inverse.diagonal() / (fit.error * fit.matrix.target_energy)
        increases[[j in forced for j in fit.indices.tolist()]] = np.inf
        index = increases.argmin()
        if not fit.loss_value * (1 + increases[index]) < threshold:
            break
        adjusted = coefficients - inverse[index] * coefficients[index] / inverse[index, index]
        smaller = fit.replace_terms(np.delete(fit.indices, index), np.delete(adjusted, index))
        if smaller is None:
            break
        smaller = refine_coarsely(smaller)
        if smaller.loss_value >= threshold:
            break
        fit = smaller
        best_by_size[size] = fit
    return fit
