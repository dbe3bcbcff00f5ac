"""Convert tables whose rows are not samples in time: regressions, and constant levels."""

from collections.abc import Mapping, Sequence

import numpy as np
lazy from scipy.sparse import csr_array

from .._utils.types import FloatArray
from .columns import Signals, is_recording_list, read_columns


def read_table(
    data: Signals, parameter: str, expected_names: Sequence[str] | None = None
) -> tuple[tuple[str, ...], FloatArray]:
    """Return the columns' names, and an array with one row a column. Any index is ignored."""
    (columns,) = read_columns(data, parameter, expected_names)
    lengths = sorted({len(column.values) for column in columns})
    if len(lengths) > 1:
        raise ValueError(f"the columns of {parameter} differ in length: {lengths}")
    signals = [column for column in columns if column.name]
    values = np.array([column.values for column in signals])
    shape = (len(signals), lengths[0] if lengths else 0)
    return tuple(column.name for column in signals), values.reshape(shape)


def read_regression(
    X: Signals, target: Signals
) -> tuple[tuple[str, ...], FloatArray | csr_array, FloatArray]:
    """Check a regression that is given as a matrix, and drop its rows with NaN.

    Returns:
        The columns' names; the transpose of ``X``, sparse if ``X`` is; and the target.
    """
    if hasattr(X, "tocsr"):
        if X.ndim != 2 or X.dtype.kind == "c":
            raise ValueError(
                f"a sparse X must be real, with two dimensions; got {X.dtype} of shape {X.shape}"
            )
        columns = csr_array(X.T, dtype=np.float64, copy=True)
        names = tuple(f"x{j + 1}" for j in range(X.shape[1]))
        if np.isinf(columns.data).any():
            row = columns.indices[np.isinf(columns.data)].min()
            raise ValueError(f"X is infinite in row {row}: mark a missing value with NaN")
        incomplete_rows = columns.indices[np.isnan(columns.data)]
    else:
        names, columns = read_table(np.asarray(X) if is_recording_list(X) else X, "x")
        incomplete_rows = np.isnan(columns).any(axis=0)
    target = np.asarray(target) if is_recording_list(target) else target
    _, targets = read_table(target, "target")
    if targets.shape != (1, columns.shape[1]):
        raise ValueError(
            f"X has {columns.shape[1]} rows, so target must be one column of that length; "
            f"got {len(targets)} of length {targets.shape[1]}"
        )
    is_complete = np.isfinite(targets[0])
    is_complete[incomplete_rows] = False
    if not is_complete.all():
        columns = columns[:, is_complete]
    return names, columns, targets[0, is_complete]


def read_levels(data: Signals, parameter: str, names: Sequence[str]) -> tuple[FloatArray, bool]:
    """Convert constant levels of the signals ``names``.

    Returns:
        An array of shape ``(point_count, len(names))``, and whether ``data`` was a single point.
    """
    if data is None and not names:
        return np.empty((1, 0)), True
    if len(names) > 1 and np.ndim(data) == 1 and hasattr(data, "to_dict"):
        data = data.to_dict()  # a row of a DataFrame, or its means
    if isinstance(data, Mapping):
        is_single = not any(np.ndim(column) for column in data.values())
        columns = np.broadcast_arrays(*map(np.atleast_1d, data.values()))
        data = dict(zip(data, columns, strict=True))
    else:
        is_single = np.ndim(data) == 0 or (np.ndim(data) == 1 and len(names) > 1)
        if data is not None and (is_single or is_recording_list(data)):
            data = np.atleast_2d(data)
    levels = read_table(data, parameter, names)[1].T
    if np.isnan(levels).any():
        raise ValueError(f"{parameter} is NaN at position {np.argwhere(np.isnan(levels))[0, 0]}")
    return levels, is_single


def read_operating_point(data: Signals, parameter: str, names: Sequence[str]) -> FloatArray:
    """Convert exactly one level of each of the signals ``names``."""
    levels, _ = read_levels(data, parameter, names)
    if len(levels) != 1:
        raise ValueError(
            f"{parameter} must be one level for each of {list(names)}; got {len(levels)}"
        )
    return levels[0]
