"""Keep a mostly empty input from removing rows, unless its few samples show an effect."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from .._utils.checks import create_rng
from .._utils.notices import MissingInputNotice, issue_notice
from .._utils.types import FloatArray
from ..data import Dataset
from ..matrices import TermMatrix
from ..regression import Problem
from ..selectors.search import SubsetSearch
from ..terms.search_space import SearchSpace, get_max_screened_lag
from .configuration import Configuration
from .screening import INITIAL_MAX_LAG, choose_candidates, get_min_row_count

_MIN_REMAINING_FRACTION = 0.5  # an input that would leave fewer of the rows is sparse
_MIN_TESTED_ROWS = 10
_MAX_PARTNER_COUNT = 6  # selected variables with which an input's interaction is tested


def restrict_sparse_inputs(
    dataset: Dataset, configuration: Configuration
) -> tuple[Dataset, Configuration]:
    """Limit each sparse input to the lags at which it has an effect.

    An input with no such lag is replaced by zeros, so that its gaps cost no rows.
    """
    sparse_names = _find_sparse_inputs(dataset, configuration)
    if not sparse_names:
        return dataset, configuration
    without = _restrict_lags(configuration, {name: [] for name in sparse_names})
    evidence: dict[str, dict[int, float]] = {name: {} for name in sparse_names}
    for output, space in without.spaces.items():
        others = [name for name in dataset.names if name != output]
        signals = dataset.apply_offsets(configuration.offsets).select_signals([output, *others])
        residuals, partners = _fit_baseline(signals, space, configuration.seed)
        for name in sparse_names:
            all_lags = range(get_max_screened_lag(dataset) + 1)
            lags = configuration.spaces[output].lags.get(name, all_lags)
            signal = dataset.values[dataset.names.index(name)]
            for lag, value in _test_lags(signal, lags, residuals, partners).items():
                evidence[name][lag] = max(value, evidence[name].get(lag, 0.0))

    values = dataset.values.copy()
    chosen_lags = {name: _choose_lags(dataset, name, evidence[name]) for name in sparse_names}
    for name, lags in chosen_lags.items():
        signal = values[dataset.names.index(name)]
        known_count = np.count_nonzero(~np.isnan(signal))
        outcome = f"so only its lags {lags} are candidates" if lags else "which show no effect"
        issue_notice(
            MissingInputNotice,
            f"the input {name} has only {known_count:,} of {dataset.sample_count:,} samples, "
            + (outcome if known_count else "so it has no effect in the model"),
        )
        if not lags:
            signal[:] = 0.0
            signal[list(dataset.separators)] = np.nan
    return replace(dataset, values=values), _restrict_lags(configuration, chosen_lags)


def _find_sparse_inputs(dataset: Dataset, configuration: Configuration) -> list[str]:
    gap_counts = dataset.gap_counts[dataset.output_count :]
    if configuration.terms is not None or not any(gap_counts):
        return []
    if min(gap_counts) == dataset.sample_count:
        return []  # with no input at all, the fit raises an error
    spaces = list(configuration.spaces.values())
    included = {name for space in spaces for term in space.included for name in term.cluster}
    initial_lags = range(INITIAL_MAX_LAG + 1)
    outputs = [(name, lag) for name in dataset.output_names for lag in initial_lags]
    row_count = dataset.find_regression_rows(outputs, 0).sum()
    sparse_names = []
    for name, gap_count in zip(dataset.input_names, gap_counts, strict=True):
        if gap_count and name not in included:
            variables = [*outputs, *spaces[0].list_variables(name, initial_lags)]
            if (
                dataset.find_regression_rows(variables, 0).sum()
                < _MIN_REMAINING_FRACTION * row_count
            ):
                sparse_names.append(name)
    return sparse_names


def _restrict_lags(configuration: Configuration, lags: Mapping[str, list[int]]) -> Configuration:
    spaces = {
        output: replace(space, lags={**space.lags, **lags})
        for output, space in configuration.spaces.items()
    }
    return replace(configuration, spaces=spaces)


def _fit_baseline(
    dataset: Dataset, space: SearchSpace, seed: int
) -> tuple[FloatArray, list[FloatArray]]:
    """Return the residuals of a model without the sparse inputs, and its lagged signals."""
    candidates = choose_candidates(dataset, space, seed)
    matrix = TermMatrix(dataset, candidates)
    if not len(candidates) or matrix.row_count < _MIN_TESTED_ROWS:
        return dataset.values[0], []
    problem = Problem(matrix, map(candidates.index, space.included), quiet=True)
    indices = SubsetSearch(restarts=1).select(problem, create_rng(seed)).indices
    residuals = matrix.compute_residuals(indices, problem.coefficients(indices.tolist()))
    partners = [
        _delay_signal(dataset.values[dataset.names.index(name)], lag)
        for name, lag in candidates.among(indices).in_use()[:_MAX_PARTNER_COUNT]
    ]
    return np.where(matrix.rows, residuals, np.nan), partners


def _test_lags(
    signal: FloatArray, lags: Sequence[int], residuals: FloatArray, partners: Sequence[FloatArray]
) -> dict[int, float]:
    """Return the log likelihood ratio of each lag that passes the extended BIC.

    The input is tested alone, squared, and times each partner, on the rows where it is known.
    """
    evidence = {}
    for lag in lags:
        delayed = _delay_signal(signal, lag)
        rows = ~np.isnan(delayed + residuals)
        row_count = int(rows.sum())
        if row_count < _MIN_TESTED_ROWS:
            continue
        x = _standardise_values(delayed[rows])
        probes = [x, x * x, *(x * _standardise_values(partner[rows]) for partner in partners)]
        target = _standardise_values(residuals[rows])
        correlation = max(abs(np.mean(_standardise_values(probe) * target)) for probe in probes)
        log_ratio = -row_count * np.log(max(1 - correlation**2, 1e-30))
        if log_ratio > np.log(100 * row_count * (len(lags) * len(probes)) ** 2):
            evidence[lag] = float(log_ratio)
    return evidence


def _choose_lags(dataset: Dataset, name: str, evidence: Mapping[int, float]) -> list[int]:
    """Take the lags with the most evidence, as far as they leave enough rows together."""
    variables = [(output, 0) for output in dataset.output_names]
    lags: list[int] = []
    min_row_count = 0.0
    for lag in sorted(evidence, key=evidence.__getitem__, reverse=True)[: INITIAL_MAX_LAG + 1]:
        row_count = int(dataset.find_regression_rows([*variables, (name, lag)], 0).sum())
        if row_count >= min_row_count:
            min_row_count = min_row_count or get_min_row_count(row_count)
            variables.append((name, lag))
            lags.append(lag)
    return sorted(lags)


def _delay_signal(signal: FloatArray, lag: int) -> FloatArray:
    return np.concatenate([np.full(lag, np.nan), signal])[: len(signal)]


def _standardise_values(values: FloatArray) -> FloatArray:
    deviations = values - values.mean()
    deviations /= np.abs(deviations).max() or 1.0  # prevents overflow
    return deviations / (deviations.std() or 1.0)
