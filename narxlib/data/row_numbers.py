"""Checks of signals whose index is unnamed integers, which may not describe time at all."""

from collections.abc import Sequence

import numpy as np
lazy import pandas as pd

from .._utils.scaling import compute_binary_scales
from .._utils.types import FloatArray
from .columns import Column
from .recording import Recording, check_equal_lengths, stack_columns
lazy from .time_index import get_time_kind

_TESTED_LAG_COUNT = 4
_MAX_TESTED_SAMPLES = 5000
_MIN_ROWS_PER_REGRESSOR = 5
# Reversing or shuffling the rows of a dynamic plant raises the one-step error by a large factor,
# while for unrelated signals the two orders differ by a few percent.
_MIN_ERROR_RATIO = 1.25


def check_row_numbers(
    columns: Sequence[Column], recordings: Sequence[Recording], location: str
) -> None:
    """Raise if aligning ``columns`` on their row numbers, as ``recordings``, is likely wrong."""
    indexes = [column.times for column in columns if column.times is not None]
    if not indexes or any(
        not isinstance(index, pd.Index) or get_time_kind(index) != "row numbers"
        for index in indexes
    ):
        return
    if all(index.equals(pd.RangeIndex(len(index))) for index in indexes):
        # Every new Series counts from zero, so these do not show which rows a shorter one lacks.
        check_equal_lengths(columns, location)
        return
    index = indexes[0]
    if len(recordings) > 1 or index.is_monotonic_increasing or not all(map(index.equals, indexes)):
        return
    given_error = _compute_one_step_error(stack_columns(columns, location).values)
    if _MIN_ERROR_RATIO * given_error < _compute_one_step_error(recordings[0].values):
        raise ValueError(
            f"the integer index of {columns[0].name}{location} is not sorted, but the rows appear "
            "to be in time order as given: call reset_index(drop=True), or pass arrays"
        )


def _compute_one_step_error(values: FloatArray) -> float:
    """Regress the first signal on the recent past and its squares; NaN for too few rows."""
    values = values[:, :_MAX_TESTED_SAMPLES]
    values = values / compute_binary_scales(np.nan_to_num(values))[:, None]
    length = values.shape[1] - _TESTED_LAG_COUNT
    past = np.vstack(
        [values[:, start : start + max(length, 0)] for start in range(_TESTED_LAG_COUNT)]
    )
    # No present input is a regressor: with it, a linear plant fits as well backwards in time.
    target = values[0, _TESTED_LAG_COUNT:]
    rows = np.vstack([np.ones_like(target), past, past**2, target]).T
    rows = rows[~np.isnan(rows).any(axis=1)]
    if len(rows) < _MIN_ROWS_PER_REGRESSOR * rows.shape[1]:
        return np.nan
    coefficients, *_ = np.linalg.lstsq(rows[:, :-1], rows[:, -1])
    residuals = rows[:, -1] - rows[:, :-1] @ coefficients
    return float(np.mean(residuals**2)) + np.finfo(float).eps  # exact fits are equal
