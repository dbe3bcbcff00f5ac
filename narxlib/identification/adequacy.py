"""Test whether a model that was fitted one step ahead may be the plant's true structure."""

import numpy as np

from .._utils.notices import DivergenceNotice, issue_notice
from .._utils.types import FloatArray
from ..data import Dataset
from ..models import Model
from ..selectors.description_length import MAX_SHORT_MODEL_SIZE
from ..simulation import simulate_dataset
from ..validation.correlation_tests import run_correlation_tests
from ..validation.scores import compute_rms, estimate_correlation_time, predict_one_step

_EXACT_RELATIVE_RMS = 1e-7  # of the output's standard deviation
# Strict, since a false alarm costs an ensemble search.
_TEST_CONFIDENCE = 0.999
_MAX_TESTED_LAG = 10
_MAX_SMALL_MODEL_SIZE = 5
_MAX_WHITE_CORRELATION_TIME = 2  # a free-run fit cannot reduce errors that decay this fast
# The tolerated ratio of free-run to one-step error: higher for a structure that is probable,
# or at least small.
_PROBABLE_STRUCTURE_THRESHOLD = 0.7
_PROBABLE_MODEL_ERROR_RATIO = 8
_SMALL_MODEL_ERROR_RATIO = 2
_OTHER_MODEL_ERROR_RATIO = 1.25
# Before it diverges, a true model stays within this many one-step errors, for over this long.
_TRACKING_ERROR_RATIO = 5
_MIN_TRACKED_SAMPLES = 10


def find_inadequacy(model: Model, dataset: Dataset) -> str | None:
    """Return why ``model`` is only an approximation, as a predicate; or None if it may be exact."""
    outputs = dataset.output_values
    residuals = outputs - predict_one_step(model.system, dataset)
    if np.isinf(residuals).any():
        return "diverges"
    if all(
        compute_rms(e) <= _EXACT_RELATIVE_RMS * compute_rms(y - np.nanmean(y))
        for e, y in zip(residuals, outputs, strict=True)
    ):
        return None
    if max(len(equation.terms) for equation in model.system.equations) > MAX_SHORT_MODEL_SIZE:
        return f"needs over {MAX_SHORT_MODEL_SIZE} terms"
    max_lag = min(_MAX_TESTED_LAG, int(np.isfinite(residuals[0]).sum()) // 4)
    if max_lag:
        tests = run_correlation_tests(dataset, residuals, max_lag, _TEST_CONFIDENCE)
        if not all(test.passed for test in tests):
            return "fails the residual tests"
    used_signals = {name for term in model.system.all_terms for name in term.cluster}
    if used_signals.isdisjoint(model.inputs):
        return None  # no input drives a free run

    free_run_residuals = outputs - simulate_dataset(model.system, dataset)
    for index, part in enumerate(model.equations.values()):
        inadequacy = _assess_free_run(part, residuals[index], free_run_residuals[index])
        if inadequacy:
            return inadequacy
    return None


def estimate_finite_correlation_time(residuals: FloatArray) -> float:
    """Return the correlation time of the finite ``residuals``, however large they are."""
    finite = residuals[np.isfinite(residuals)]
    return estimate_correlation_time(finite / (np.abs(finite).max(initial=0) or 1.0))


def _assess_free_run(part: Model, one_step: FloatArray, free_run: FloatArray) -> str | None:
    """Compare one equation's ``free_run`` residuals with its ``one_step`` residuals."""
    is_small = len(part.terms) <= _MAX_SMALL_MODEL_SIZE
    probability = part.selection.probability
    one_step_rms = compute_rms(one_step)
    error_ratio = compute_rms(free_run) / (one_step_rms or np.inf)
    if error_ratio == np.inf:
        tracked = free_run[np.abs(free_run) < _TRACKING_ERROR_RATIO * one_step_rms]
        may_be_exact = (
            is_small
            and probability > 0.5
            and len(tracked) > _MIN_TRACKED_SAMPLES
            and estimate_finite_correlation_time(tracked) <= _MAX_WHITE_CORRELATION_TIME
        )
        if not may_be_exact:
            return "diverges"
        issue_notice(
            DivergenceNotice,
            f"the terms of {part.output} explain the data, but diverge in a free run on them, as "
            'the plant itself might: focus="simulation" selects others that do not',
        )
        return None

    if probability > _PROBABLE_STRUCTURE_THRESHOLD:
        max_ratio: float = _PROBABLE_MODEL_ERROR_RATIO
    else:
        max_ratio = _SMALL_MODEL_ERROR_RATIO if is_small else _OTHER_MODEL_ERROR_RATIO
    if (
        error_ratio > max_ratio
        and estimate_finite_correlation_time(free_run) > _MAX_WHITE_CORRELATION_TIME
    ):
        return "drifts in a free run"
    return None
