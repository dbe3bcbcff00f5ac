"""Choose the columns that are signals, and pair each with its time."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._utils.notices import TableNotice, issue_notice
from .._utils.types import IntArray
from ..data.columns import read_columns
from ..data.recording import Recording, build_recordings
from .cells import CellType
from .table import Table
from .time_columns import choose_time_column, find_time_columns, read_times

type SignalsByName = dict[str, pd.Series]


class FileSignals(NamedTuple):
    """The signals of one file.

    Attributes:
        file_name: For messages.
        rows: The row number of each sample.
        signals: In the order of the rows, and indexed by their times.
        recordings: The same on a regular grid; several if the time restarts.
    """

    file_name: str
    rows: IntArray
    signals: SignalsByName
    recordings: list[Recording]


class ColumnRoles(NamedTuple):
    """The names of the outputs and inputs, and of each excluded column with the reason."""

    outputs: list[str]
    inputs: list[str]
    excluded: list[str]


def assign_column_roles(
    tables: Sequence[Table], outputs: Sequence[str], inputs: Sequence[str] | None
) -> ColumnRoles:
    """Resolve names in the first table. With ``inputs=None``, all other signals are inputs."""
    first = tables[0]
    names = [first.names[first.get_column(name)] for name in [*outputs, *(inputs or [])]]
    if len(set(names)) < len(names):
        raise ValueError(f"{max(names, key=names.count)!r} is given twice: give each column once")
    roles = ColumnRoles(names[: len(outputs)], names[len(outputs) :], [])
    if inputs is not None:
        return roles
    input_columns = set()
    reasons = {}
    for table in tables:
        output_columns = set(map(table.get_column, names))
        time_columns = find_time_columns(table, output_columns)
        for column, name in enumerate(table.names):
            if column in output_columns:
                continue
            reason = "time or index" if column in time_columns else _find_exclusion(table, column)
            if reason is None:
                input_columns.add(first.get_column(name))
            elif table is first:
                reasons[column] = f"{name} ({reason})"
    roles.inputs.extend(first.names[column] for column in sorted(input_columns))
    roles.excluded.extend(text for column, text in reasons.items() if column not in input_columns)
    return roles


def read_signals(table: Table, names: Sequence[str], ignore_time: bool = False) -> FileSignals:
    """Read the columns ``names`` for a fit. With ``ignore_time``, rows are consecutive samples."""
    columns = {name: table.get_column(name) for name in names}
    times = {} if ignore_time else read_times(table, find_time_columns(table, columns.values()))
    for name, column in columns.items():
        if np.isnan(table.parse_numbers(column)).all():
            raise ValueError(f"{table.path}, column {name!r} has no number")
    rows_before_blank = table.rows[:-1][np.diff(table.rows) > 1]
    if len(rows_before_blank) and not times:
        issue_notice(
            TableNotice,
            f"{table.path}, row {rows_before_blank[0] + 1}: blank rows are skipped; "
            "write NaN to mark a gap",
        )
    return index_signals(table, columns, times)


def index_signals(
    table: Table, columns: Mapping[str, int], times: Mapping[int, pd.Index]
) -> FileSignals:
    """Read ``columns``, and index each by its own of the ``times`` that `read_times` returns."""
    signals = {}
    time_names = {}
    for name, column in columns.items():
        values = table.read_signal(column)
        if not times:
            signals[name] = pd.Series(values)
            continue
        time_column = choose_time_column(table, column, list(times))
        time_names[time_column] = repr(table.names[time_column])
        signals[name] = pd.Series(values, times[time_column])
        untimed_rows = table.rows[times[time_column].isna() & ~np.isnan(values)]
        if len(untimed_rows):
            issue_notice(
                TableNotice,
                f"{table.path}: rows with no {time_names[time_column]} are left out: "
                f"{len(untimed_rows):,}, from row {untimed_rows[0]}",
            )
    location = f" in {table.path} (time: {', '.join(time_names.values())})"
    (signal_columns,) = read_columns(signals, "y")
    try:
        recordings = build_recordings(signal_columns, location)
    except ValueError as error:
        raise ValueError(f"{error}; if the rows are consecutive, add --ignore-time") from None
    return FileSignals(table.path.name, table.rows, signals, recordings)


def split_signals(
    recordings: Sequence[SignalsByName], inputs: Sequence[str], outputs: Sequence[str]
) -> tuple[list[SignalsByName] | None, list[SignalsByName]]:
    """Return the arguments ``u`` and ``y`` of the library's functions."""
    u = [{name: signals[name] for name in inputs} for signals in recordings]
    y = [{name: signals[name] for name in outputs} for signals in recordings]
    return (u if inputs else None), y


def _find_exclusion(table: Table, column: int) -> str | None:
    """Return why a column is not an input by default, or None if it is one."""
    types = table.count_cell_types(column)
    numeric_count = types[CellType.NUMBER] + types[CellType.MALFORMED]
    is_text = 2 * numeric_count < types[CellType.WORD]
    if is_text and not table.find_states(column):
        return "text"
    is_gap = table.cells[:, column] == "" if is_text else np.isnan(table.parse_numbers(column))
    return "mostly empty" if is_gap.mean() > 0.5 else None
