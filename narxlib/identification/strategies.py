"""Strategies: each maps a dataset and a configuration to a model, one equation at a time."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, TypeIs

import numpy as np

from .._utils.checks import create_rng
from ..consensus import search_by_consensus
from ..data import Dataset, Offsets
from ..estimation.output_error import fit_output_error
from ..matrices import TermMatrix
from ..models import CoupledModel, Model
from ..regression import fit_least_squares
from ..selectors.search import SubsetSearch
from ..selectors.selection import Selector
from ..simulation import simulate_dataset
from ..terms import Candidates
from .configuration import MAX_DERIVATIVE_COUNT, Configuration
from .equation_fitting import (
    FittedEquation,
    fit_with_moving_average,
    fit_with_unknown_noise,
    fit_with_white_noise,
    refit_on_available_rows,
)
from .screening import choose_candidates
from .summary import describe_choices

MIN_ROW_COUNT = 3
"""The fewest rows from which a selector can fit one term and estimate the noise."""

# A signal whose mean is fewer standard deviations from zero needs the same terms from either.
_MIN_DISTINCT_MEAN_DEVIATIONS = 0.3


class Strategy(Protocol):
    """One way to identify a model."""

    def fit_model(self, dataset: Dataset, configuration: Configuration) -> Model:
        """Return a model of all outputs of ``dataset``."""
        ...


@dataclass(frozen=True)
class PredictionErrorStrategy(Strategy):
    """Select terms by the one-step error. With ``refit_free_run``, fit them to the free run."""

    refit_free_run: bool = False

    def fit_model(self, dataset: Dataset, configuration: Configuration) -> Model:
        deviations = dataset.apply_offsets(configuration.offsets)
        parts = [
            self._fit_output(_select_equation_signals(deviations, output), configuration)
            for output in dataset.output_names
        ]
        return _combine_models(parts)

    def _fit_output(self, dataset: Dataset, configuration: Configuration) -> Model:
        output = dataset.names[0]
        space = configuration.spaces[output]
        selector = configuration.selector
        screened_lag = 0
        if configuration.terms is None:
            candidates = choose_candidates(dataset, space, configuration.seed)
            selector = selector or SubsetSearch()
            screened_lag = space.get_screened_lag(dataset)
        else:
            candidates = Candidates.listed(dataset.names, configuration.terms[output])
            candidates = space.apply_term_constraints(candidates)
        if selector is not None:
            check_candidate_count(len(candidates))
        matrix = TermMatrix(dataset, candidates)
        _check_row_count(matrix, configuration.noise_lags or 0)
        forced = [candidates.index(term) for term in dict.fromkeys(space.included)]
        if forced:
            fit_least_squares(matrix, np.array(forced))  # rejects dependent terms before a search

        rng = create_rng(configuration.seed)
        may_search_noise = (
            configuration.noise_lags is None
            and configuration.derivative_count <= MAX_DERIVATIVE_COUNT
            and not self.refit_free_run
        )
        searched_noise = False
        if may_search_noise and _compares_noise_models(selector):
            fitted = fit_with_unknown_noise(matrix, forced, selector, rng)
            searched_noise = True
        elif configuration.noise_lags:
            fitted = fit_with_moving_average(
                matrix, forced, selector, rng, configuration.noise_lags
            )
        else:
            fitted = fit_with_white_noise(matrix, forced, selector, rng)
        if dataset.has_gaps:
            fitted = refit_on_available_rows(fitted)
        if self.refit_free_run:
            fit = fit_output_error(fitted.matrix, fitted.indices)
            fitted = FittedEquation.from_free_run_fit(fit, fitted.selection)

        method = f"chosen by {type(selector).__name__}" if selector else "all given"
        choices = describe_choices(fitted, method, screened_lag, searched_noise)
        return _build_model(fitted, dataset, choices)


@dataclass(frozen=True)
class EnsembleStrategy(Strategy):
    """Select and fit terms by the error of the free run, helped by a one-step model, ``hint``.

    Each output may use those before it, as their own equations simulate them. So every equation
    is fitted on the signals that it receives in a joint run.
    """

    hint: Model | None = None

    def fit_model(self, dataset: Dataset, configuration: Configuration) -> Model:
        operating_points = _list_operating_points(dataset, configuration)
        hint = self.hint if dataset.output_count == 1 else None
        parts = []
        for index, (output, space) in enumerate(configuration.spaces.items()):
            unavailable = set(dataset.output_names[index + 1 :])
            unavailable -= {name for term in space.included for name in term.cluster}
            signals = _select_equation_signals(dataset, output, unavailable)
            excluded = [term for term in space.excluded if unavailable.isdisjoint(term.cluster)]
            space = replace(space, excluded=excluded)
            rng = create_rng(configuration.seed)
            fit, selection = search_by_consensus(signals, space, operating_points, hint, rng)
            fitted = FittedEquation.from_free_run_fit(fit, selection)
            method = f"chosen by the free runs of {len(selection.sizes)} models"
            choices = describe_choices(
                fitted, method, space.get_screened_lag(signals), searched_noise=False
            )
            part = _build_model(fitted, signals, choices)
            parts.append(part)
            if unavailable:
                (simulated,) = simulate_dataset(part.system, signals)
                values = dataset.values.copy()
                values[index] = np.where(np.isfinite(simulated), simulated, values[index])
                dataset = replace(dataset, values=values)
        return _combine_models(parts)


def check_candidate_count(count: int) -> None:
    """Raise if a selector would have nothing to choose from."""
    if not count:
        raise ValueError("there is no candidate to choose from")


def _compares_noise_models(selector: Selector | None) -> TypeIs[SubsetSearch]:
    return getattr(selector, "compares_noise_models", False)


def _check_row_count(matrix: TermMatrix, noise_lags: int) -> None:
    max_lag = max(matrix.names.max_lag, noise_lags)
    row_count = matrix.row_count
    if noise_lags:
        row_count = int((matrix.rows & matrix.dataset.find_regression_rows([], max_lag)).sum())
    if row_count < MIN_ROW_COUNT + noise_lags:
        raise ValueError(
            f"with lags up to {max_lag}, the {matrix.dataset.sample_count} samples give "
            f"{row_count} complete rows, and at least {MIN_ROW_COUNT + noise_lags} are needed"
            + _describe_gaps(matrix.dataset)
        )


def _describe_gaps(dataset: Dataset) -> str:
    """Return, for an error message, the gaps that remove the most rows, if there are any."""
    if not dataset.has_gaps:
        return ""
    period = np.gcd.reduce(np.diff(np.flatnonzero(~np.isnan(dataset.values[0]))))
    if period > 1:
        return (
            f"; {dataset.names[0]} is known only once in {period} samples, so resample the inputs "
            f"to its rate, or give y_lags that are multiples of {period}"
        )
    row = int(np.argmax(dataset.gap_counts))
    return f"; {dataset.names[row]} is missing in {dataset.gap_counts[row]:,} samples"


def _select_equation_signals(
    dataset: Dataset, output: str, unavailable: Collection[str] = ()
) -> Dataset:
    others = [name for name in dataset.names if name != output and name not in unavailable]
    return dataset.select_signals([output, *others])


def _list_operating_points(dataset: Dataset, configuration: Configuration) -> list[Offsets]:
    """Return the operating points to try: how sparse a polynomial is depends on its origin."""
    if any(space.included or space.excluded for space in configuration.spaces.values()):
        return [configuration.offsets]  # the caller's terms must keep their meaning
    if dataset.output_count > 1:
        return [dataset.compute_means()]
    operating_points: list[Offsets] = [dataset.compute_means(rounded=False)]
    if not configuration.offsets and dataset.compute_means(_MIN_DISTINCT_MEAN_DEVIATIONS):
        operating_points.append({})
    return operating_points


def _build_model(fitted: FittedEquation, dataset: Dataset, choices: dict[str, str]) -> Model:
    matrix = fitted.matrix
    estimate = fitted.estimate
    output = dataset.names[0]
    excluded_columns = [*fitted.spikes, *dataset.invalid_columns.get(output, ())]
    return Model(
        dict(zip(fitted.selected_terms, estimate.coefficients.tolist(), strict=True)),
        output=output,
        inputs=dataset.input_names,
        offsets={name: value for name, value in matrix.offsets.items() if name in dataset.names},
        noise=fitted.noise,
        standard_errors=estimate.standard_errors.tolist(),
        noise_variance=estimate.noise_variance,
        rows_used=matrix.row_count,
        rows_dropped=dataset.sample_count - matrix.row_count,
        spikes=dataset.to_row_indices(output, excluded_columns),
        invalid_samples={
            name: dataset.to_row_indices(name, columns)
            for name, columns in dataset.invalid_columns.items()
        },
        sample_time=dataset.sample_time,
        choices=choices,
        selection=fitted.selection,
    )


def _combine_models(parts: Sequence[Model]) -> Model:
    return parts[0] if len(parts) == 1 else CoupledModel(parts)
