"""Split arrays, lists, Series, DataFrames and dicts into named float64 columns."""

import datetime
import re
from collections.abc import Mapping, Sequence
from itertools import islice
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
lazy import pandas as pd

from .._utils.types import FloatArray
lazy from .time_index import get_time_kind
lazy from .timestamps import is_timestamp

MAX_SIGNALS = 200
_INSPECTED_CELL_COUNT = 10  # of a column of objects, whose first times may be missing

type Signals = Any
"""An array, list, Series, DataFrame or dict of columns; or a list of those, one a recording."""


class Column(NamedTuple):
    """One signal in one recording, in the order of the caller's rows.

    Attributes:
        name: The signal's name.
        values: Its samples.
        labels: The pandas index that it came with, if any.
        times: The time column of its table as an index, if there is one, and otherwise ``labels``.
    """

    name: str
    values: FloatArray
    labels: Any = None
    times: Any = None


def read_columns(
    data: Signals, parameter: str, expected_names: Sequence[str] | None = None
) -> list[list[Column]]:
    """Convert one argument, and return the columns of each of its recordings.

    Args:
        data: The argument's value.
        parameter: Its name, for error messages and for unnamed columns.
        expected_names: The columns to return. By default, those of the first recording.
    """
    if data is None:
        raise ValueError(
            f"{parameter} must hold {', '.join(expected_names or ['the output'])}; got None"
        )
    recordings = data if is_recording_list(data) else [data]
    converted = []
    for index, recording in enumerate(recordings):
        location = describe_recording(index, len(recordings))
        keys, sources, time_columns = _split_columns(recording, parameter, location)
        names = _name_columns(keys, len(sources), parameter, location)
        if expected_names is None:
            expected_names = names
        indices = _match_names(keys, names, expected_names, parameter + location)
        columns = []
        for name, j in zip(expected_names, indices, strict=True):
            labels = sources[j].index if hasattr(sources[j], "iloc") else None
            times = labels if time_columns[j] is None else time_columns[j]
            columns.append(Column(name, _convert_column(sources[j], name, location), labels, times))
        if not columns and sources:
            # A model with no input still takes its length, and its times, from the table.
            labels = sources[0].index if hasattr(sources[0], "iloc") else None
            times = labels if time_columns[0] is None else time_columns[0]
            columns.append(Column("", np.zeros(len(sources[0])), labels, times))
        converted.append(columns)
    return converted


def share_time_column(columns: Sequence[Column]) -> list[Column]:
    """Give the only time column's times to each column that has row labels of the same table."""
    timed = {id(column.times): column for column in columns if column.times is not column.labels}
    if len(timed) != 1:
        return list(columns)
    (table,) = timed.values()
    if table.labels is None or get_time_kind(table.labels) != "row numbers":
        return list(columns)

    def add_times(column: Column) -> Column:
        if column.labels is None or column.times is not column.labels:
            return column
        if column.labels.equals(table.labels):
            return column._replace(times=table.times)
        if not table.labels.is_unique or get_time_kind(column.labels) != "row numbers":
            return column
        rows = table.labels.get_indexer(column.labels)
        return column if (rows < 0).any() else column._replace(times=table.times[rows])

    return list(map(add_times, columns))


def _create_default_names(parameter: str, count: int) -> list[str]:
    """Return the names of unnamed columns: ``u``, or ``u1``, ``u2`` and so on."""
    if count == 1:
        return [parameter]
    return [f"{parameter}{number}" for number in range(1, count + 1)]


def is_recording_list(data: Signals) -> bool:
    """Whether ``data`` is a list of recordings, and not one recording."""
    if not isinstance(data, list | tuple) or not data:
        return False
    return isinstance(data[0], list | tuple | Mapping) or np.ndim(data[0]) > 0


def describe_recording(index: int, recording_count: int) -> str:
    """Return the location for an error message, which is empty if there is one recording."""
    return f" in recording {index + 1}" if recording_count > 1 else ""


def _split_columns(
    recording: Signals, parameter: str, location: str
) -> tuple[list[Any] | None, list[Any], list[Any]]:
    """Return the signals' keys (None for an array), their columns, and each one's time column.

    A time column applies to the columns after it. The first also applies to those before it.
    """
    if isinstance(recording, Mapping) or hasattr(recording, "columns"):
        items = list(recording.items())
    elif getattr(recording, "name", None) is not None or hasattr(recording, "iloc"):
        items = [(recording.name, recording)]
    else:
        array = np.asanyarray(recording)
        if array.ndim not in (1, 2):
            raise ValueError(
                f"{parameter}{location} must have one or two dimensions; got {array.ndim}"
            )
        if array.ndim == 2 and array.shape[1] > MAX_SIGNALS and parameter != "x":
            raise ValueError(
                f"{parameter}{location} has {array.shape[1]:,} columns, and the limit is "
                f"{MAX_SIGNALS}: the shape must be (samples, signals)"
            )
        columns = [array] if array.ndim == 1 else list(array.T)
        return None, columns, [None] * len(columns)

    if any(np.ndim(column) != 1 for _, column in items):
        raise ValueError(f"each column of {parameter}{location} must be one sequence of numbers")
    may_have_times = len(items) > 1 and parameter != "x"
    indexes = [
        pd.Index(column, name=key) if may_have_times and _is_time(column) else None
        for key, column in items
    ]
    time_column = next((index for index in indexes if index is not None), None)
    keys = []
    columns = []
    time_columns = []
    for (key, column), index in zip(items, indexes, strict=True):
        if index is not None:
            time_column = index
        else:
            keys.append(key)
            columns.append(column)
            time_columns.append(time_column)
    return keys, columns, time_columns


def _is_time(column: Any) -> bool:
    dtype = getattr(column, "dtype", None)
    kind = getattr(dtype, "kind", "O")
    if kind in "mM" or hasattr(dtype, "freq"):  # or a period
        return True
    return kind in "OU" and any(
        isinstance(cell, datetime.date | datetime.time | datetime.timedelta)
        or (isinstance(cell, str) and is_timestamp(cell))
        for cell in islice(column, _INSPECTED_CELL_COUNT)
    )


def _are_names(keys: Sequence[Any] | None) -> bool:
    """Whether the caller chose the keys. Those of a DataFrame made from an array count from 0."""
    if keys is None or list(keys) == list(range(len(keys))):
        return False
    return all(isinstance(key, str | Integral) and str(key).strip() for key in keys)


def _name_columns(
    keys: Sequence[Any] | None, count: int, parameter: str, location: str
) -> list[str]:
    if keys is None or not _are_names(keys):
        return _create_default_names(parameter, count)
    names = [str(key).strip() for key in keys]
    if len(set(names)) < len(names):
        raise ValueError(
            f"the columns of {parameter}{location} must have different names; got {names}"
        )
    return names


def _match_names(
    keys: Sequence[Any] | None, given: Sequence[str], expected: Sequence[str], parameter: str
) -> Sequence[int]:
    """Find each expected column: by name where both sides have names, otherwise by position."""
    if not expected or list(given) == list(expected):
        return range(len(expected))
    is_named = _are_names(keys)
    labels = [str(key).strip() for key in keys or []]
    if set(expected) <= set(labels):
        return [labels.index(name) for name in expected]
    if keys is not None and set(keys) == set(range(len(expected))):
        return [keys.index(number) for number in range(len(expected))]  # even if reordered
    expects_default_names = all(re.fullmatch(r"[uy]\d*", name) for name in expected)
    is_positional = not is_named or (expects_default_names and set(given).isdisjoint(expected))
    if is_positional and len(given) == len(expected):
        return range(len(expected))
    actual = list(given) if is_named else f"{len(given)} unnamed column(s)"
    raise ValueError(f"{parameter} must hold {list(expected)}; got {actual}")


def _convert_column(column: Any, name: str, location: str) -> FloatArray:
    kind = getattr(getattr(column, "dtype", None), "kind", None) or np.asarray(column).dtype.kind
    if kind in "cmM":
        raise ValueError(f"{name}{location} must hold real numbers; got complex numbers or times")
    try:
        if isinstance(column, np.ma.MaskedArray):
            column = np.ma.filled(column.astype(np.float64), np.nan)
        elif hasattr(column, "isna"):  # NumPy cannot convert pandas.NA
            column = np.where(column.isna(), np.nan, column)
        values = np.asarray(column, dtype=np.float64)
    except (OverflowError, TypeError, ValueError) as error:
        raise ValueError(f"{name}{location} must hold numbers: {error}") from None
    is_infinite = np.isinf(values)
    if is_infinite.any():
        raise ValueError(
            f"{name} is infinite at position {is_infinite.argmax()}{location}: "
            "mark a missing sample with NaN"
        )
    return values
