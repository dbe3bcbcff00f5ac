"""Score a fit on held-out rows, and test its residuals."""

import warnings
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from .._utils.notices import DivergenceNotice, Notice, issue_notice
from .._utils.text import format_first_items
from .._utils.types import FloatArray, IntArray
from ..models import Model
from ..validation import validate
from .recordings import FileSignals, SignalsByName, split_signals

_HOLDOUT_FRACTION = 0.25
_MIN_HOLDOUT_ROW_COUNT = 20  # the fewest that `validate` accepts
_MAX_FINDING_COUNT = 3


def score_holdout(
    files: Sequence[FileSignals], fit_model: Callable[[Sequence[SignalsByName]], Model]
) -> list[str]:
    """Fit without the latest outputs of each recording, and return that model's scores on them."""
    splits = []
    row_ranges = []
    holdout_row_count = 0
    for file in files:
        for recording in file.recordings:
            placement = recording.placements[0]
            indices = np.arange(recording.values.shape[1])[placement.indices]
            is_measured = ~np.isnan(recording.values[0, indices])
            count = int(_HOLDOUT_FRACTION * is_measured.sum())
            split = recording.values.shape[1]
            if count:
                split = indices[is_measured][-count]
                rows = file.rows[placement.rows][is_measured][-count:]
                row_ranges.append(f"{_describe_rows(rows)} of {file.file_name}")
            holdout_row_count += count
            splits.append((recording.values, split))
    if holdout_row_count < _MIN_HOLDOUT_ROW_COUNT:
        min_row_count = _MIN_HOLDOUT_ROW_COUNT / _HOLDOUT_FRACTION
        return [f"No score: it takes {min_row_count:.0f} rows to hold some out."]

    def name_signals(values: FloatArray) -> SignalsByName:
        return dict(zip(files[0].signals, map(pd.Series, values), strict=True))

    try:
        with warnings.catch_warnings(action="ignore", category=Notice):
            model = fit_model([name_signals(values[:, :split]) for values, split in splits])
        holdout = [
            name_signals(values[:, max(split - model.max_lag, 0) :]) for values, split in splits
        ]
        validation = validate(model, *split_signals(holdout, model.inputs, model.outputs), lags=1)
    except ValueError as error:
        return [f"No score: without the last quarter of the rows, {error}."]
    return [
        "The model above is fitted on all rows. These scores are of a separate fit, made in the "
        f"same way without rows {format_first_items(row_ranges, 5)}, and tested on those rows.",
        *validation.scores(),
    ]


def list_failed_tests(model: Model, recordings: Sequence[SignalsByName]) -> list[str]:
    """Return the residual tests that fail by the most, and warn if the free run diverges."""
    try:
        validation = validate(model, *split_signals(recordings, model.inputs, model.outputs))
    except ValueError:  # too few rows for the tests
        return []
    if validation.diverges:
        issue_notice(
            DivergenceNotice,
            "the free run diverges on this data: try --focus simulation or a lower --degree",
        )
    failed_tests = [test for test in validation.tests if not test.passed]
    failed_tests.sort(key=lambda test: test.excess.max(), reverse=True)
    findings = [test.finding for test in failed_tests[:_MAX_FINDING_COUNT]]
    return [f"failed test of the one-step error e: {finding}" for finding in findings]


def _describe_rows(rows: IntArray) -> str:
    """Return the range of ``rows`` if they are in order, and otherwise the first few."""
    steps = np.diff(rows)
    if (steps > 0).all() or (steps < 0).all():
        return f"{rows.min()} to {rows.max()}"
    return format_first_items(np.sort(rows).tolist(), 3)
