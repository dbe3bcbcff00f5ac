"""Choose among the strategies' models, and record why.

A one-step model that is the plant's true structure is kept. If it is only an approximation, a
model that is fitted to the free run usually simulates better.
"""

from dataclasses import replace

import numpy as np

from .._utils.checks import check_limit, create_rng
from ..consensus.synthetic_inputs import MILD_INPUT_COUNT, exceeds_range, generate_synthetic_inputs
from ..data import Dataset
from ..data.excerpts import concatenate_segments, concatenate_sorted_segments
from ..models import Model
from ..simulation import simulate_dataset
from ..validation.scores import compute_rms
from .adequacy import estimate_finite_correlation_time, find_inadequacy
from .configuration import MAX_DERIVATIVE_COUNT, Configuration
from .screening import INITIAL_MAX_LAG
from .strategies import EnsembleStrategy, PredictionErrorStrategy

_MIN_ENSEMBLE_ROWS = 60  # fewer complete rows cannot be split into excerpts for the members
_MAX_ENSEMBLE_SIGNALS = 50  # an ensemble search among 200 would take many minutes
_MIN_ROWS_PER_VARIABLE = 10  # with fewer, terms fit one step ahead by chance
_COMPARISON_BLOCK_COUNT = 16
# Log ratios of mean square errors. Against an unreliable one-step model, the ensemble's may be
# worse by the first. Otherwise it must be better by the second, plus a part of its chance gain.
_MAX_LOG_LOSS = 1
_MIN_LOG_GAIN = 0.25
_CHANCE_GAIN_WEIGHT = 0.4


def choose_model(dataset: Dataset, configuration: Configuration) -> Model:
    """Run the strategies that apply, and return the best model, with the reason in its choices."""
    model, reason = _run_strategies(dataset, configuration)
    for report in model.fit_reports:
        report.choices["focus"] = reason
    return model


def _run_strategies(dataset: Dataset, configuration: Configuration) -> tuple[Model, str]:
    focus = configuration.focus
    allows_ensemble = (
        configuration.terms is None
        and configuration.selector is None
        and dataset.count_complete_rows(configuration.max_lag) >= _MIN_ENSEMBLE_ROWS
        and configuration.derivative_count <= MAX_DERIVATIVE_COUNT
        and len(dataset.names) <= _MAX_ENSEMBLE_SIGNALS
    )
    if focus == "simulation":
        check_limit(
            MAX_DERIVATIVE_COUNT,
            configuration.derivative_count,
            "samples times lags of the output",
            "lower its lags",
        )
        strategy = PredictionErrorStrategy(refit_free_run=not allows_ensemble)
        model = strategy.fit_model(dataset, configuration)
        if allows_ensemble:
            hint = model if _fits_in_segments(model, dataset) else None
            model = EnsembleStrategy(hint).fit_model(dataset, configuration)
        return model, "simulation, as asked"

    one_step = PredictionErrorStrategy().fit_model(dataset, configuration)
    if focus == "prediction":
        return one_step, "prediction, as asked"
    if not allows_ensemble or configuration.noise_lags is not None or not dataset.input_names:
        return one_step, "prediction"
    if not _fits_in_segments(one_step, dataset):
        return one_step, "prediction, since the gaps leave no segment for a free run"
    cleaned = _mask_spikes(dataset, one_step)
    inadequacy = find_inadequacy(one_step, cleaned)
    if inadequacy is None:
        return one_step, "prediction, since the one-step model explains the record"

    variable_count = (INITIAL_MAX_LAG + 1) * len(dataset.names)
    has_few_rows = dataset.count_complete_rows() < _MIN_ROWS_PER_VARIABLE * variable_count
    hint = None if has_few_rows else one_step
    ensemble = EnsembleStrategy(hint).fit_model(dataset, configuration)
    log_gain, chance_gain = _compare_free_runs(one_step, ensemble, dataset)
    reason = f"simulation, since the one-step model {inadequacy}"
    if log_gain > -_MAX_LOG_LOSS and _is_unstable(one_step, dataset, cleaned, configuration.seed):
        return ensemble, f"{reason}, and is unstable"
    min_gain = -_MAX_LOG_LOSS if has_few_rows else _MIN_LOG_GAIN + _CHANCE_GAIN_WEIGHT * chance_gain
    if log_gain > min_gain:
        return ensemble, reason
    return one_step, "prediction, since fitting the free run gains no more than chance would"


def _fits_in_segments(model: Model, dataset: Dataset) -> bool:
    """Whether enough rows have no gap over the model's largest lag, as an ensemble requires."""
    return dataset.count_complete_rows(model.max_lag) >= _MIN_ENSEMBLE_ROWS / 2


def _mask_spikes(dataset: Dataset, model: Model) -> Dataset:
    values = dataset.values.copy()
    for signal, output, report in zip(values, model.outputs, model.fit_reports, strict=False):
        signal[dataset.to_column_indices(output, report.spikes)] = np.nan
    return replace(dataset, values=values)


def _is_unstable(model: Model, dataset: Dataset, cleaned: Dataset, seed: int) -> bool:
    """Whether ``model`` leaves the range of the ``cleaned`` outputs under mild synthetic inputs."""
    segments = concatenate_sorted_segments(dataset)
    synthetic = generate_synthetic_inputs(segments, dataset.output_count, create_rng(seed))
    mild = dataset.replace_segments(concatenate_segments(synthetic[:MILD_INPUT_COUNT]))
    simulated = simulate_dataset(model.system, mild)
    return any(map(exceeds_range, simulated, cleaned.output_values, strict=True))


def _compare_free_runs(baseline: Model, candidate: Model, dataset: Dataset) -> tuple[float, float]:
    """Return how much better ``candidate`` runs, and how much its terms could gain by chance.

    Both are log ratios of mean square errors. The first is a mean over blocks of the data.
    """
    baseline_residuals = dataset.output_values - simulate_dataset(baseline.system, dataset)
    candidate_residuals = dataset.output_values - simulate_dataset(candidate.system, dataset)
    log_gains = []
    chance_gains = []
    for before, after, equation in zip(
        baseline_residuals, candidate_residuals, candidate.system.equations, strict=True
    ):
        rows = np.flatnonzero(~(np.isnan(before) | np.isnan(after)))
        for block in np.array_split(rows, min(_COMPARISON_BLOCK_COUNT, len(rows))):
            errors = np.clip([compute_rms(before[block]), compute_rms(after[block])], 1e-300, 1e300)
            log_gains.append(2 * (np.log(errors[0]) - np.log(errors[1])))
        correlation_time = estimate_finite_correlation_time(before[rows])
        chance_gains.append(len(equation.terms) * correlation_time / len(rows))
    return float(np.mean(log_gains)), float(np.mean(chance_gains))
