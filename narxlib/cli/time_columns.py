"""Find the columns that hold time, and combine them into the time of each signal."""

import re
from collections.abc import Collection, Sequence
from enum import IntEnum

import numpy as np
import pandas as pd

from .._utils.types import FloatArray
from ..data.timestamps import parse_timestamps, unwrap_clock_times
from .cells import CellType, classify_cell, normalise_name
from .table import Table

_TIME_NAME = re.compile(r"(?i)(date|time|date.?time|time.?stamp) ?([(\[].*|_.{1,3})?")
_POSSIBLE_TIME_NAME = re.compile(r"(?i:time|^(secs?|seconds|ms|elapsed|epoch)\b)|^t(_m?s)?\b")
_POSSIBLE_INDEX_NAME = re.compile(r"(?i:^(sample|step)\b)|^[kn]\b")
_INPUT_NAME = re.compile(r"(?i)set.?point|ramp|input|(^|[\W_])(u\d*|sp|ref|reference)($|[\W_])")
_CALENDAR_NAMES = ["year", "month", "day", "hour", "minute", "second"]
_EPOCH_RANGE = (6e8, 4e9)  # Unix time in seconds, from 1989 to 2096
_MAX_IRREGULAR_FRACTION = 0.1  # of the steps, which allows for restarts and missing rows


class TimeType(IntEnum):
    """What a column says about time. Where a table has several types, the highest is used."""

    INDEX = 1
    NUMBER = 2
    CALENDAR_PART = 3
    TIMESTAMP = 4


def find_time_columns(table: Table, signal_columns: Collection[int]) -> dict[int, TimeType]:
    """Return the type of each time or index column that is not among ``signal_columns``."""
    time_types = {}
    for column in range(len(table.names)):
        time_type = None if column in signal_columns else _classify_column(table, column)
        if time_type:
            time_types[column] = time_type
    return time_types


def read_times(table: Table, time_types: dict[int, TimeType]) -> dict[int, pd.Index]:
    """Return the time of each row, by the column that holds it; several if signals differ in it.

    Each is a DatetimeIndex, a TimedeltaIndex or a numeric index, with a missing value for a
    blank.
    """
    times = {column: _read_column(table, column, kind) for column, kind in time_types.items()}
    parts = {}
    for column in [column for column in times if time_types[column] is TimeType.CALENDAR_PART]:
        parts[normalise_name(table.names[column])] = times.pop(column)
        last_part_column = column
    dates = [column for column, time in times.items() if _is_date_only(time)]
    clocks = [column for column, time in times.items() if time.dtype.kind == "m"]
    if parts and dates:
        for column in dates:
            times[column] += _sum_time_parts(parts, ["hour", "minute", "second"])
    elif parts and (combined := _combine_parts(parts)) is not None:
        times[last_part_column] = combined
        if combined.dtype.kind == "M":
            dates = [last_part_column] if _is_date_only(combined) else []
    for column, clock in zip(dates, clocks, strict=False):
        times[column] = times[column].ffill() + times.pop(clock)  # a date may be written once

    # A column that rarely changes, such as the date of a run, does not give the time of a row.
    distinct_counts = {column: time.nunique() for column, time in times.items()}
    max_count = max(distinct_counts.values(), default=0)
    columns = [
        column
        for column in sorted(times)
        if distinct_counts[column] > max(min(max_count, times[column].count()) / 2, 1)
    ]
    best_type = max((time_types[column] for column in columns), default=None)
    return {
        column: _create_index(times[column], table.names[column], time_types[column])
        for column in columns
        if time_types[column] is best_type
    }


def choose_time_column(table: Table, column: int, time_columns: Sequence[int]) -> int:
    """Return the nearest time column before a signal; or after it, if the times follow values."""
    if len(time_columns) > 1:
        starts_with_time = _classify_column(table, 0)
        ends_with_time = _classify_column(table, len(table.names) - 1)
        if ends_with_time and not starts_with_time:
            return min(
                (other for other in time_columns if other > column), default=time_columns[-1]
            )
    return max((other for other in time_columns if other < column), default=time_columns[0])


def _classify_column(table: Table, column: int) -> TimeType | None:
    name = table.names[column]
    types = table.count_cell_types(column)
    other_count = types.total() - types[CellType.GAP] - types[CellType.TIME]
    if types[CellType.TIME] > other_count:
        return TimeType.TIMESTAMP
    is_numeric = 2 * types[CellType.NUMBER] > other_count
    if _TIME_NAME.fullmatch(name) and other_count:
        is_compact_date = re.fullmatch(r"(19|20)\d{6}", table.cells[0, column].strip())
        is_timestamp = not is_numeric or (is_compact_date and "date" in name.lower())
        return TimeType.TIMESTAMP if is_timestamp else TimeType.NUMBER
    if not is_numeric:
        return None
    if normalise_name(name) in _CALENDAR_NAMES:
        return TimeType.CALENDAR_PART
    if normalise_name(name) == "index":
        return TimeType.INDEX
    try:
        values = table.parse_numbers(column)
    except ValueError:  # an ambiguous decimal mark, which matters only if the column is used
        return None
    return _classify_numbers(values[np.isfinite(values)], name, is_first=column == 0)


def _classify_numbers(values: FloatArray, name: str, is_first: bool) -> TimeType | None:
    steps = np.diff(values)
    if len(steps) < 2:
        return None
    backward_fraction, forward_fraction = sorted([np.mean(steps < 0), np.mean(steps > 0)])
    if forward_fraction <= _MAX_IRREGULAR_FRACTION:
        return None
    if backward_fraction > _MAX_IRREGULAR_FRACTION * forward_fraction:
        return None
    low, high = _EPOCH_RANGE
    is_epoch = any(low * unit < values.min() < high * unit for unit in (1, 1e3, 1e6, 1e9))
    if is_epoch or _POSSIBLE_TIME_NAME.search(name):
        return TimeType.NUMBER
    if _POSSIBLE_INDEX_NAME.search(name):
        return TimeType.INDEX
    is_even = np.mean(np.isclose(steps, np.median(steps), rtol=0.01, atol=0))
    is_ramp = np.median(steps) != 0 and is_even >= 1 - _MAX_IRREGULAR_FRACTION
    is_row_number = values.min() in (0, 1) and (np.abs(steps) == 1).all()
    is_index = is_row_number or (is_first and (is_ramp or forward_fraction == 1))
    return TimeType.INDEX if is_index and not _INPUT_NAME.search(name) else None


def _read_column(table: Table, column: int, time_type: TimeType) -> pd.Series:
    cells = table.cells[:, column]
    if time_type is TimeType.TIMESTAMP:
        times = parse_timestamps(pd.Series([cell.strip() for cell in cells], dtype=object))
    else:
        times = pd.Series(table.parse_numbers(column)).replace([np.inf, -np.inf], np.nan)
    for index in np.flatnonzero(times.isna() & (cells != "")).tolist():
        is_repeated_header = cells[index].strip() == table.names[column]
        if not is_repeated_header and classify_cell(cells[index]) is not CellType.GAP:
            raise ValueError(f"{table.describe_cell(index, column)} is not a time")
    return times


def _is_date_only(times: pd.Series) -> bool:
    return times.dtype.kind == "M" and times.equals(times.dt.normalize())


def _sum_time_parts(parts: dict[str, pd.Series], names: list[str]) -> pd.Series | pd.Timedelta:
    durations = [pd.to_timedelta(parts[name], unit=name) for name in names if name in parts]
    return sum(durations, pd.Timedelta(0))


def _combine_parts(parts: dict[str, pd.Series]) -> pd.Series | None:
    """Return the time that columns such as year, month and hour give together."""
    if len(parts) == 1 and "hour" not in parts:
        (values,) = parts.values()
        return values if "year" in parts or values.dropna().is_unique else None
    durations = _sum_time_parts(parts, _CALENDAR_NAMES[2:])
    if "year" not in parts and "month" not in parts:
        return durations
    month = parts.get("month", 1)
    has_leap_day = np.any((month == 2) & (parts.get("day", 1) == 29))
    year = parts.get("year", 2000 if has_leap_day else 2001)
    months = pd.to_datetime(pd.DataFrame({"year": year, "month": month, "day": 1}), errors="coerce")
    return months + durations - pd.Timedelta(days=1 if "day" in parts else 0)


def _create_index(times: pd.Series, name: str, time_type: TimeType) -> pd.Index:
    if time_type is TimeType.INDEX and (times.dropna() % 1 == 0).all():
        return pd.Index(times, dtype="Int64")  # unnamed, so that it gives no sample time
    return pd.Index(unwrap_clock_times(times) if times.dtype.kind == "m" else times, name=name)
