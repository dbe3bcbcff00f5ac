"""The steps of ``narxlib simulate``."""

import csv
import io
import math
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from pathlib import Path

import numpy as np
import pandas as pd

from .._utils.notices import TableNotice, issue_notice
from ..data import find_complete_windows
from ..data.invalid_samples import find_logger_codes
from ..data.recording import Recording, find_sample_time
from ..models import Model
from ..simulation import DivergenceError
from .cells import CellType, classify_cell, normalise_number
from .console import print_notices
from .recordings import FileSignals, index_signals
from .table import Table
from .time_columns import TimeType, choose_time_column, find_time_columns, read_times


def simulate_file(
    model_path: Path,
    path: Path,
    *,
    outputs: Sequence[str],
    inputs: Sequence[str],
    steps: int,
    decimal_mark: str | None,
    sheet: str | None,
    ignore_time: bool,
) -> str:
    """Return the CSV text of a saved model's run on a table, with ``steps`` rows appended.

    ``outputs`` and ``inputs`` are the signals' columns, if they do not have the model's names.
    """
    model = Model.load(model_path)
    used_inputs = _list_used_inputs(model)
    if steps and used_inputs:
        raise ValueError("--steps is for a model with no input: add rows with a blank output")
    with print_notices():
        requested_names = [*(outputs or model.outputs), *(inputs or model.inputs)]
        table = Table(path, requested_names, decimal_mark, sheet)
        columns = _match_columns(table, model, outputs, inputs)
        time_types = find_time_columns(table, columns.values())
        times = {} if ignore_time else read_times(table, time_types)
        # The result has the rows, and so the time, of the first of these signals.
        names = [name for name in [*used_inputs, *model.outputs] if name in columns]
        if not names:
            raise ValueError(
                f"{path} must have the column {model.outputs[0]!r}, since the model reads no "
                f"input; got {table.names}"
            )
        file = index_signals(table, {name: columns[name] for name in names}, times)
        find_sample_time(file.recordings, model.sample_time, "the model's")
        if len(times) > 1:
            own_column = choose_time_column(table, columns[names[0]], list(times))
            time_types = {own_column: time_types[own_column]}
        results = []
        for recording in file.recordings:
            step_count = steps if recording is file.recordings[-1] else 0
            signals, rows = _arrange_samples(model, file, recording, step_count)
            computed = _compute_outputs(model, signals, path)
            results.append(computed.iloc[rows.to_numpy()].set_axis(rows.index))
        rows = np.append(table.rows, table.rows[-1] + 1 + np.arange(steps))
        return _format_csv(table, time_types, pd.concat(results).reindex(rows))


def _list_used_inputs(model: Model) -> list[str]:
    used_names = {name for name, _ in model.system.used_variables}
    return [name for name in model.inputs if name in used_names]


def _match_columns(
    table: Table, model: Model, outputs: Sequence[str], inputs: Sequence[str]
) -> dict[str, int]:
    """Return the column of each signal that the table has. Only a used input is required."""
    columns: dict[str, int] = {}
    for names, given in [(model.outputs, outputs), (model.inputs, inputs)]:
        if given and len(given) != len(names):
            raise ValueError(f"give one column for each of {list(names)}, not {list(given)}")
        columns |= zip(names, map(table.get_column, given), strict=False)
    required_names = _list_used_inputs(model)
    for name in [*model.inputs, *model.outputs]:
        if name in columns:
            continue
        column = table.get_column(name) if name in required_names else table.find_column(name)
        if column is not None and column not in columns.values():
            columns[name] = column
    return columns


def _arrange_samples(
    model: Model, file: FileSignals, recording: Recording, step_count: int
) -> tuple[pd.DataFrame, pd.Series]:
    """Return a recording's samples in time order, with ``step_count`` blank ones appended.

    Returns:
        All of the model's signals, indexed by row number, with NaN as the number of a sample that
        the file omits; and for each row number, the index of its sample.
    """
    placement = recording.placements[0]
    indices = np.arange(recording.values.shape[1])[placement.indices]
    values = recording.values[:, indices[0] : indices[-1] + 1]
    signals = pd.DataFrame(values.T, columns=list(file.signals))
    for name in file.signals:
        is_code = find_logger_codes(signals[name].to_numpy())
        if is_code is not None:
            signals.loc[is_code, name] = np.nan
    steps = 1 + np.arange(step_count)
    indices = np.append(indices, indices[-1] + steps) - indices[0]
    rows = np.append(file.rows[placement.rows], file.rows[-1] + steps)
    row_numbers = np.full(indices[-1] + 1, np.nan)
    row_numbers[indices] = rows
    signals = signals.reindex(range(len(row_numbers)), columns=[*model.outputs, *model.inputs])
    signals[[name for name in model.inputs if name not in file.signals]] = 0.0
    return signals.set_axis(row_numbers), pd.Series(indices, rows)


def _describe_sample(rows: pd.Index, index: int) -> str:
    if np.isnan(rows[index]):
        return f"the missing row after row {rows[:index].dropna()[-1]:.0f}"
    return f"row {rows[index]:.0f}"


def _compute_outputs(model: Model, signals: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Return a free run from the first measured outputs, or a forecast from the last."""
    rows = signals.index
    signals = signals.reset_index(drop=True)
    outputs = signals[list(model.outputs)].copy()
    first, start = _find_initial_rows(outputs, model.max_lag, path)
    is_forecast = start > 0 and outputs.iloc[-1].isna().any()
    if is_forecast:
        issue_notice(
            TableNotice,
            f"{path} has no output from {_describe_sample(rows, start)} to row {rows[-1]:.0f}, so "
            "those rows are forecast",
        )
    for name in _list_used_inputs(model):
        is_gap = signals[name].iloc[max(start - model.system.get_signal_lag(name), 0) :].isna()
        if is_gap.any():
            raise ValueError(
                f"{path}, {_describe_sample(rows, is_gap.idxmax())}: {name} is blank or invalid, "
                "and a run cannot cross a gap in an input; fill it in, or split the table there"
            )
    u = signals[list(model.inputs)].to_numpy()[first:] if model.inputs else None
    initial = outputs.to_numpy()[first:start] if start > first else None
    steps = None if model.inputs else len(outputs) - start
    has_variance = all(report.noise_variance is not None for report in model.fit_reports)
    try:
        if is_forecast and has_variance:
            forecast = model.forecast(u, initial, steps=steps)
            results = {"": forecast.mean, " lower": forecast.lower, " upper": forecast.upper}
        else:
            results = {"": np.asarray(model.simulate(u, initial, steps=steps))[start - first :]}
    except DivergenceError as error:
        raise ValueError(
            f"{path}, {_describe_sample(rows, first + error.step)}: the model diverges under this "
            "input; fit it again with --focus simulation or a lower --degree"
        ) from None
    for suffix, values in results.items():
        names = [output + suffix for output in model.outputs]
        outputs.loc[outputs.index[start:], names] = values.reshape(-1, len(names))
    return outputs


def _find_initial_rows(outputs: pd.DataFrame, max_lag: int, path: Path) -> tuple[int, int]:
    """Return the start and stop of the measured outputs that the run continues."""
    if outputs.isna().all(axis=None):
        names = ", ".join(outputs.columns)
        issue_notice(TableNotice, f"{path} has no measured {names}, so the run starts from rest")
        return 0, 0
    is_measured = outputs.notna().all(axis=1).to_numpy()
    window_length = max(max_lag, 1)
    stops = np.flatnonzero(find_complete_windows(is_measured, window_length)) + 1
    if not len(stops):
        raise ValueError(f"{path} needs {window_length} consecutive rows of outputs to start from")
    if is_measured[-1]:
        first = int(stops[0]) - window_length
        return first, first + max_lag
    return 0, int(stops[-1])


def _format_csv(table: Table, time_columns: Mapping[int, TimeType], outputs: pd.DataFrame) -> str:
    """Return the time columns as they are written, but with decimal points, and the outputs."""
    header = [table.names[column] for column in time_columns] + list(outputs.columns)
    columns = []
    for column, time_type in time_columns.items():
        cells = [cell.strip() for cell in table.cells[:, column]]
        if time_type is not TimeType.TIMESTAMP:
            decimal_mark = table.detect_decimal_mark(column)
            cells = [normalise_number(cell, decimal_mark) for cell in cells]
        columns.append(list(map(_escape_formula, cells)))
    for name in outputs:
        values = outputs[name].tolist()
        columns.append(["" if math.isnan(value) else f"{value:.15g}" for value in values])
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_escape_formula, header))
    writer.writerows(zip_longest(*columns, fillvalue=""))
    return text.getvalue()


def _escape_formula(cell: str) -> str:
    """Prefix a quote to text that a spreadsheet would evaluate."""
    is_formula = cell.startswith(("=", "+", "-", "@"))
    is_text = is_formula and classify_cell(cell) in (CellType.WORD, CellType.MALFORMED)
    return "'" + cell if is_text else cell
