"""Select and fit one equation by its one-step error, under each assumption about the noise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._utils.types import BoolArray, IntArray
from ..estimation import Fit, refine_fit
from ..estimation.output_error import estimate_output_noise
from ..estimation.spikes import find_spikes
from ..matrices import TermMatrix
from ..matrices.term_matrix import find_equation_rows
from ..regression import Estimate, Problem, fit_least_squares
from ..selectors.forward import FROE, search_forward
from ..selectors.search import SubsetSearch
from ..selectors.selection import Selection, Selector
from ..terms import WHITE_NOISE, Noise, Term
from ..terms.parser import create_unique_name
from ..terms.term import create_linear_term
from .noise_search import search_noise_models

_MAX_PASSES = 5
_MAX_NOISE_SEARCH_ROWS = 10_000  # the noise search stores its filtered columns

# The residuals of an over-parametrised model are near the white noise itself.
_INITIAL_SELECTOR = FROE(criterion="aic", max_terms=30)


@dataclass(frozen=True, eq=False)
class FittedEquation:
    """The columns of ``matrix`` at ``indices``, fitted. ``spikes`` are columns of its dataset."""

    matrix: TermMatrix
    indices: IntArray
    estimate: Estimate
    selection: Selection | None
    noise: Noise = WHITE_NOISE
    spikes: Sequence[int] = ()

    @classmethod
    def from_prediction_fit(cls, fit: Fit, selection: Selection | None) -> FittedEquation:
        """Summarise a fit of the one-step error."""
        return cls(fit.matrix, fit.indices, fit.compute_estimate(), selection, fit.noise)

    @classmethod
    def from_free_run_fit(cls, fit: Fit, selection: Selection | None) -> FittedEquation:
        """Summarise a fit of the free run, with an autoregression for its residuals."""
        estimate, noise = estimate_output_noise(fit)
        return cls(fit.matrix, fit.indices, estimate, selection, noise)

    @cached_property
    def selected_terms(self) -> list[Term]:
        """The candidates at ``indices``."""
        return [self.matrix.names[j] for j in self.indices.tolist()]


def fit_with_white_noise(
    matrix: TermMatrix, forced: Sequence[int], selector: Selector | None, rng: np.random.Generator
) -> FittedEquation:
    """Apply least squares to the columns that ``selector`` chooses, or to all if it is None."""
    selection = selector.select(Problem(matrix, forced), rng) if selector else None
    indices = selection.indices if selection else np.arange(len(matrix.names))
    return FittedEquation(matrix, indices, fit_least_squares(matrix, indices), selection)


def fit_with_moving_average(
    matrix: TermMatrix,
    forced: Sequence[int],
    selector: Selector | None,
    rng: np.random.Generator,
    noise_lags: int,
) -> FittedEquation:
    """Apply extended least squares: offer the lagged residuals as candidates, refit, and repeat."""
    dataset = matrix.dataset
    candidates = matrix.names
    if selector is None:
        fit = _fit_moving_average(matrix, np.arange(len(candidates)), noise_lags)
        return FittedEquation.from_prediction_fit(fit, None)

    problem = Problem(matrix, forced)
    initial = search_forward(_INITIAL_SELECTOR, problem)
    fit = _fit_moving_average(matrix, initial.indices, noise_lags)

    residual_signal = create_unique_name("e", dataset.names)
    signals = (*dataset.names, residual_signal)
    noise_terms = [create_linear_term(residual_signal, lag) for lag in range(1, noise_lags + 1)]
    extended_candidates = replace(candidates, signals=signals).including(noise_terms)
    visited = []
    for _ in range(_MAX_PASSES):
        values = np.vstack([dataset.values, fit.residuals * matrix.target_scale])
        extended_dataset = replace(dataset, names=signals, values=values)
        extended_matrix = TermMatrix(extended_dataset, extended_candidates, residual_signal)
        selection = selector.select(Problem(extended_matrix, forced, quiet=True), rng)
        process_indices = selection.indices[selection.indices < len(candidates)]
        order = max(int(selection.indices.max(initial=0)) + 1 - len(candidates), 0)
        fit = _fit_moving_average(matrix, process_indices, order)
        if selection.indices.tolist() in visited:
            break
        visited.append(selection.indices.tolist())
    return FittedEquation.from_prediction_fit(fit, selection)


def fit_with_unknown_noise(
    measured: TermMatrix, forced: Sequence[int], selector: SubsetSearch, rng: np.random.Generator
) -> FittedEquation:
    """Search under white noise, treat spikes as gaps, and then try other kinds of noise."""
    matrix = measured
    spikes = np.zeros(len(measured.rows), dtype=bool)
    for attempt in range(_MAX_PASSES):
        problem = Problem(matrix, forced, quiet=attempt > 0)
        selection = selector.select(problem, rng)
        indices = selection.indices
        estimate = fit_least_squares(matrix, indices)
        coefficients = estimate.coefficients / measured.get_coefficient_scales(indices)
        new_spikes = find_spikes(measured, indices, coefficients, is_clean_fit=attempt > 0)
        if attempt == _MAX_PASSES - 1 or np.array_equal(new_spikes, spikes):
            break
        remaining = _remove_spikes(measured, new_spikes)
        if 2 * remaining.row_count < measured.row_count:
            break
        matrix = remaining
        spikes = new_spikes
    result = FittedEquation(matrix, indices, estimate, selection)

    searched = matrix
    if matrix.row_count > _MAX_NOISE_SEARCH_ROWS:
        stop = np.flatnonzero(matrix.rows)[_MAX_NOISE_SEARCH_ROWS]
        searched = TermMatrix(matrix.dataset.take_columns(stop), matrix.names)
        problem = Problem(searched, forced, quiet=True)
        selection = selector.select(problem, rng)
    hypothesis = search_noise_models(selector, searched, problem, selection, rng)
    if hypothesis is not None:
        fit = hypothesis.fit if searched is matrix else _transfer_fit(hypothesis.fit, matrix)
        if fit is not None:
            result = FittedEquation.from_prediction_fit(fit, hypothesis.selection)
    return replace(result, spikes=np.flatnonzero(spikes).tolist())


def refit_on_available_rows(fitted: FittedEquation) -> FittedEquation:
    """Fit the coefficients again, with the rows that only unselected candidates had excluded."""
    candidates = fitted.matrix.names
    dataset = fitted.matrix.dataset
    variables = candidates.among(fitted.indices).in_use()
    rows = find_equation_rows(dataset, variables, candidates.max_lag)
    if np.count_nonzero(rows) == fitted.matrix.row_count:
        return fitted
    matrix = TermMatrix(dataset, candidates, rows=rows)
    if not fitted.noise:
        return replace(fitted, matrix=matrix, estimate=fit_least_squares(matrix, fitted.indices))
    coefficients = fitted.estimate.coefficients / matrix.get_coefficient_scales(fitted.indices)
    start = Fit.from_coefficients(matrix, fitted.indices, coefficients, fitted.noise)
    if start is None:
        return fitted
    fit = refine_fit(start)
    return replace(fitted, matrix=matrix, estimate=fit.compute_estimate(), noise=fit.noise)


def _transfer_fit(fit: Fit, matrix: TermMatrix) -> Fit | None:
    """Refit the same model on another ``matrix`` of the same candidates."""
    old_scales = fit.matrix.get_coefficient_scales(fit.indices)
    coefficients = fit.coefficients * (old_scales / matrix.get_coefficient_scales(fit.indices))
    start = Fit.from_coefficients(matrix, fit.indices, coefficients, fit.noise)
    return None if start is None else refine_fit(start)


def _remove_spikes(matrix: TermMatrix, spikes: BoolArray) -> TermMatrix:
    values = matrix.dataset.values.copy()
    if spikes.any():
        # Outputs with no complete history cannot be tested for spikes, so they are removed too.
        values[0, spikes | ~matrix.rows] = np.nan
    return TermMatrix(replace(matrix.dataset, values=values), matrix.names)


def _fit_moving_average(matrix: TermMatrix, indices: IntArray, order: int) -> Fit:
    estimate = fit_least_squares(matrix, indices)
    coefficients = estimate.coefficients / matrix.get_coefficient_scales(indices)
    fit = Fit.from_coefficients(matrix, indices, coefficients, Noise(ma=(0.0,) * order))
    assert fit is not None  # a least-squares fit does not diverge, and a zero filter is stable
    return refine_fit(fit)
