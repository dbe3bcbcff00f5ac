"""Choose terms and noise model together, when the noise may not be white in the equation.

Lagged outputs can imitate coloured noise so well that the residuals look white. So each kind of
noise gets its own search, on the columns as its predictor filters them, and the least cost wins.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from .._utils.types import IntArray
from ..estimation import OUTPUT_ERROR, Fit, refine_fit
from ..matrices import ColumnStructure, Matrix, TermMatrix
from ..regression import Problem
from ..selectors.search import MIN_COST_DECREASE, LocalSearch, SearchSelection, SubsetSearch
from ..terms import WHITE_NOISE, Noise

_ARMA_ORDERS = [(0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2)]
_INITIAL_POLE = 0.8  # the first guess at noise that the terms have absorbed
_MAX_ROUNDS = 5
_FIRST_ROUND_RESTARTS = 2  # few, since that round's noise model is a guess
_OUTPUT_NOISE_PENALTY = 4.0  # the cost of noise that enters on the output
# Filtered columns are stored, so their number is limited.
_MAX_POOL_VALUES = 4_000_000
_MIN_POOL_SIZE = 100
_MAX_FREE_RUN_ERROR_RATIO = 1.25
_NOISE_FREE_ERROR = 1e-16
_MIN_ROWS_PER_PARAMETER = 5
_SPARE_PARAMETER_COUNT = 4  # beyond the white-noise model's, for the noise model and new terms
_BOX_PIERCE_LIMIT = 7.8  # chi-squared with 3 degrees of freedom, at 5%


@dataclass(frozen=True, eq=False)
class NoiseHypothesis:
    """A fit under some noise model, its cost, and the search that chose its terms."""

    cost: float
    fit: Fit
    selection: SearchSelection


def search_noise_models(
    settings: SubsetSearch,
    matrix: TermMatrix,
    problem: Problem,
    white: SearchSelection,
    rng: np.random.Generator,
) -> NoiseHypothesis | None:
    """Return the best model with other noise, if it costs less than the ``white`` one."""
    coefficients = problem.coefficients(white.indices.tolist())
    white_fit = Fit.from_coefficients(matrix, white.indices, coefficients, WHITE_NOISE)
    min_rows = _MIN_ROWS_PER_PARAMETER * (len(white.indices) + _SPARE_PARAMETER_COUNT)
    if white_fit is None or white_fit.error < _NOISE_FREE_ERROR or matrix.row_count < min_rows:
        return None
    search = _NoiseSearch(settings, problem, white, rng)
    hypotheses = [
        search.alternate_until_converged(start)
        for start in _iter_starts(white_fit, search)
        if start is not None
    ]
    # If no candidate set contains the plant, a noise model can predict well by absorbing the
    # dynamics. The remaining terms then have a worse free run, which true terms would not.
    accepted = [
        hypothesis
        for hypothesis in hypotheses
        if hypothesis is not None
        and hypothesis.cost < white.cost - MIN_COST_DECREASE
        and _compute_free_run_error(hypothesis.fit)
        <= _MAX_FREE_RUN_ERROR_RATIO * _compute_free_run_error(white_fit)
    ]
    return min(accepted, key=lambda hypothesis: hypothesis.cost, default=None)


def _compute_free_run_error(fit: Fit) -> float:
    free_run = fit.replace_noise(OUTPUT_ERROR)
    return np.inf if free_run is None else free_run.error


def _iter_starts(white_fit: Fit, search: _NoiseSearch) -> Iterator[Fit | None]:
    """Yield a start for each kind of noise whose symptoms the white-noise model shows."""
    matrix = white_fit.matrix
    e = white_fit.residuals
    terms = [matrix.names[j] for j in white_fit.indices.tolist()]
    autocorrelations = np.array([e[lag:] @ e[:-lag] for lag in (1, 2, 3)]) / (e @ e)
    is_coloured = matrix.row_count * autocorrelations @ autocorrelations > _BOX_PIERCE_LIMIT
    # Absorbing a pole of the noise adds a delayed copy of each term.
    patterns = [[(name, lag - term.max_lag) for name, lag in term.factors] for term in terms]
    has_delayed_copy = any(first == second for first, second in combinations(patterns, 2))

    if is_coloured:
        yield search.choose_orders(white_fit)
    if not any(matrix.names.signals[0] in term.cluster for term in terms):
        return
    if is_coloured or has_delayed_copy:
        no_terms = white_fit.indices[:0]
        yield Fit.from_coefficients(matrix, no_terms, np.empty(0), Noise(ar=(_INITIAL_POLE,)))
    # Under noise on the output, even the biased white-noise model runs freely about as well as it
    # predicts, unless its response is slow; and then the residuals are coloured.
    free_run = white_fit.replace_noise(OUTPUT_ERROR)
    max_error_ratio = 3 if has_delayed_copy else 1.1
    if free_run is not None and (is_coloured or free_run.error < max_error_ratio * white_fit.error):
        free_run = refine_fit(free_run)
        if free_run.error < 1.2 * white_fit.error:
            yield free_run


class _NoiseSearch:
    """Searches under a noise model, each on the problem linearised about a fit."""

    def __init__(
        self,
        settings: SubsetSearch,
        problem: Problem,
        white: SearchSelection,
        rng: np.random.Generator,
    ) -> None:
        self._settings = settings
        self._problem = problem
        self._white_cost = white.cost
        self._rng = rng
        self._costs = LocalSearch(settings, problem).costs
        self._pool = _select_pool(problem, white.indices)

    def compute_cost(self, fit: Fit) -> float:
        """Return the terms' cost, plus about that of a linear term for each noise coefficient."""
        code_length = 2 * self._settings.caution * np.log(len(_ARMA_ORDERS))
        coefficient_penalty = np.log(self._problem.n_rows) + code_length
        cost = self._costs.compute_cost(fit.indices.tolist(), fit.error)
        cost += (len(fit.noise.ar) + len(fit.noise.ma)) * coefficient_penalty
        if fit.noise.on_output:
            cost += _OUTPUT_NOISE_PENALTY
        return float(cost)

    def choose_orders(self, fit: Fit) -> Fit:
        """Return the fit with the ARMA orders of least cost. The noise enters where it did."""
        fits = [fit]
        for ar_order, ma_order in _ARMA_ORDERS:
            ar = (*fit.noise.ar, 0.0, 0.0)[:ar_order]
            ma = (*fit.noise.ma, 0.0, 0.0)[:ma_order]
            start = fit.replace_noise(replace(fit.noise, ar=ar, ma=ma))
            if start is not None:
                fits.append(refine_fit(start))
        return min(fits, key=self.compute_cost)

    def alternate_until_converged(self, fit: Fit) -> NoiseHypothesis | None:
        """Alternate between terms and noise model, until the terms or the cost stop changing."""
        best = None
        for _ in range(_MAX_ROUNDS):
            restarts = _FIRST_ROUND_RESTARTS if best is None else self._settings.restarts
            selection, new_fit = self._search_terms(fit, restarts)
            if new_fit is None or (best is None and self.compute_cost(new_fit) > self._white_cost):
                break
            if best is not None and np.array_equal(new_fit.indices, fit.indices):
                return NoiseHypothesis(self.compute_cost(new_fit), new_fit, selection)
            fit = self.choose_orders(new_fit)
            cost = self.compute_cost(fit)
            if best is not None and not cost < best.cost:
                break
            best = NoiseHypothesis(cost, fit, selection)
        return best

    def _search_terms(self, fit: Fit, restarts: int) -> tuple[SearchSelection, Fit | None]:
        pool = self._pool
        current = np.searchsorted(pool, fit.indices)
        values = fit.compute_sensitivities(pool)
        target = fit.residuals + fit.coefficients @ values[current]
        values = np.vstack([values, target])
        if len(fit.indices) and fit.noise.is_coloured:
            # The noise coefficients can change with the terms, so project out their directions.
            basis = np.linalg.qr(fit.compute_noise_sensitivities().T).Q
            values -= values @ basis @ basis.T
        values = np.nan_to_num(values[:, fit.matrix.rows], posinf=0.0, neginf=0.0)
        candidates = fit.matrix.names.among(pool)
        structure = ColumnStructure.from_candidates(candidates)
        linearised = Matrix(candidates, values[:-1], values[-1], structure=structure)
        forced = np.searchsorted(pool, self._problem.forced).tolist()
        problem = Problem(linearised, forced, quiet=True)
        search = LocalSearch(replace(self._settings, restarts=restarts), problem)
        selection = search.find_best_subset(self._rng, [current.tolist()])

        indices = selection.indices
        scales = linearised.get_coefficient_scales(indices)
        new_fit = fit.replace_terms(pool[indices], problem.coefficients(indices.tolist()) * scales)
        return selection, None if new_fit is None else refine_fit(new_fit)


def _select_pool(problem: Problem, selected: IntArray) -> IntArray:
    """Return the ``selected`` columns, and the most promising others up to the memory limit."""
    size = max(_MAX_POOL_VALUES // problem.n_rows, _MIN_POOL_SIZE, 2 * len(selected))
    pool = np.arange(problem.n_columns)
    if size < problem.n_columns:
        errors, ratios = problem.exchanges(selected.tolist())
        relative_gains = (ratios / errors[:, None]).max(axis=0)
        relative_gains[selected] = np.inf
        pool = np.sort(np.argsort(-relative_gains)[:size])
    return pool[problem.usable[pool]]
