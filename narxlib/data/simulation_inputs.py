"""Convert the arguments of a simulation or a forecast: inputs, and the outputs that start it."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np
lazy import pandas as pd

from .._utils.checks import check_integer
from .._utils.notices import MissingInputNotice, issue_notice
from .columns import Column, Signals, describe_recording, read_columns, share_time_column
from .conversion import ExpectedSignals, read_input_columns
from .dataset import Dataset, Source
from .invalid_samples import find_logger_codes, mask_invalid_samples
from .recording import Recording, build_recordings, find_sample_time
lazy from .time_index import get_time_kind, to_time_index

MAX_STEPS = 100_000_000


class SimulatedSystem(ExpectedSignals, Protocol):
    """What a simulation needs to know of a model."""

    @property
    def max_lag(self) -> int: ...
    @property
    def used_variables(self) -> Collection[tuple[str, int]]: ...
    def get_signal_lag(self, name: str) -> int: ...


class SimulationInput(NamedTuple):
    """One recording to simulate.

    Attributes:
        recording: Its ``values`` have one row a signal, the outputs first.
        initial_length: The number of samples before the first one to compute.
        location: The recording, for error messages.
    """

    recording: Recording
    initial_length: int
    location: str


def read_simulation_inputs(
    u: Signals, initial: Signals, steps: int | None, system: SimulatedSystem
) -> list[list[SimulationInput]]:
    """Check the arguments of `Model.simulate`.

    Returns:
        For each item of ``u``, its recordings. With ``u``, their last placement is an input's.
    """
    items = _read_items(u, initial, steps, system, "initial")
    for item in (item for recordings in items for item in recordings):
        _check_history(item, system, "initial", is_required=initial is not None)
        if initial is not None and u is not None and not item.recording.placements[-1].is_identity:
            _fill_past_inputs(item, system)
        check_inputs(item, system)
    return items


def read_forecast_input(
    u: Signals, y: Signals, steps: int | None, system: SimulatedSystem
) -> SimulationInput:
    """Check the arguments of `Model.forecast`."""
    items = [item for items in _read_items(u, y, steps, system, "y") for item in items]
    if len(items) > 1:
        raise ValueError(f"a forecast needs one recording; got {len(items)}")
    item = items[0]
    values = item.recording.values
    output_count = len(system.outputs)
    _mask_past_outputs(item, system)
    if item.recording.time_axis is not None:  # with times, a NaN is the same as an absent row
        measured = np.flatnonzero(~np.isnan(values[:output_count]).all(axis=0))
        start = int(measured.max(initial=-1)) + 1
        values = values if steps is None else values[:, : start + steps]
        time_axis = item.recording.time_axis
        is_single_sample = time_axis.step is None
        if is_single_sample and get_time_kind(time_axis.scale.template) != "row numbers":
            time_axis = replace(time_axis, step=system.sample_time)
        recording = item.recording._replace(values=values, time_axis=time_axis)
        item = SimulationInput(recording, start, item.location)
    if steps is not None:
        check_integer("steps", steps, 1, MAX_STEPS)
    elif item.initial_length == values.shape[1]:
        length = values.shape[1]
        if item.recording.time_axis is None:
            raise ValueError(f"u must be longer than y; got len(u)={length}, len(y)={length}")
        raise ValueError(f"u must end later than y; y ends at {_format_sample(item, length - 1)}")
    _check_history(item, system, "y", is_required=True)
    _fill_past_inputs(item, system)
    check_inputs(item, system)
    return item


def _mask_past_outputs(item: SimulationInput, system: SimulatedSystem) -> None:
    """Turn invalid outputs into gaps. The inputs only show which outputs are valid."""
    recording = item.recording
    names = (*system.outputs, *system.inputs)
    past = Dataset(
        names=names,
        values=recording.values[:, : item.initial_length],
        output_count=len(system.outputs),
        sources=(Source(names, [recording], [0]),) if recording.sample_time else (),
    )
    mask_invalid_samples(past, masks_inputs=False)


def _read_items(
    u: Signals, initial: Signals, steps: int | None, system: SimulatedSystem, parameter: str
) -> list[list[SimulationInput]]:
    if (u is None) == (steps is None):
        raise ValueError("give either u or, for a model with no input, steps")
    if steps is not None:
        check_integer("steps", steps, 0, MAX_STEPS)
    starts = [] if initial is None else read_columns(initial, parameter, system.outputs)
    inputs = read_input_columns(u, system.inputs, len(starts) or 1)
    if starts and len(starts) != len(inputs):
        raise ValueError(f"u has {len(inputs)} recordings but {parameter} has {len(starts)}")
    items = []
    for index, input_columns in enumerate(inputs):
        location = describe_recording(index, len(inputs))
        start_columns = starts[index] if starts else []
        joined = _join_signals(start_columns, input_columns, steps, system, parameter, location)
        find_sample_time([item.recording for item in joined], system.sample_time, "the model's")
        items.append(joined)
    return items


def _join_signals(
    starts: Sequence[Column],
    inputs: Sequence[Column],
    steps: int | None,
    system: SimulatedSystem,
    parameter: str,
    location: str,
) -> list[SimulationInput]:
    """Place the initial outputs and the inputs on one grid: by their times, or from its start."""
    output_count = len(system.outputs)
    signal_count = output_count + len(system.inputs)
    columns = share_time_column([*starts, *inputs])
    inputs = columns[len(starts) :]
    starts = columns[: len(starts)]
    input_recordings = build_recordings(inputs, location) if inputs else []
    is_ragged = len({len(start.values) for start in starts}) > 1
    if inputs and (
        is_ragged
        or any(_needs_alignment(start, inputs[0], input_recordings[0]) for start in starts)
    ):
        items = []
        for recording in build_recordings(columns, location):
            indices = np.arange(recording.values.shape[1])
            start_indices = indices[recording.placements[0].indices]
            if start_indices[0] > indices[recording.placements[-1].indices][-1]:
                raise ValueError(f"{parameter}{location} starts after the last time of u")
            initial_length = int(start_indices[-1]) + 1
            recording = recording._replace(values=recording.values[:signal_count])
            items.append(SimulationInput(recording, initial_length, location))
        return items

    start_recordings = build_recordings(starts, location) if starts else []
    if start_recordings and input_recordings and len(start_recordings) != len(input_recordings):
        raise ValueError(
            f"the index of u has {len(input_recordings)} runs but {parameter} has "
            f"{len(start_recordings)}{location}: give both an index, or give lists of recordings"
        )
    items = []
    for index in range(max(len(start_recordings), len(input_recordings), 1)):
        start = start_recordings[index] if starts else Recording(np.empty((output_count, 0)), [])
        initial_length = start.values.shape[1]
        if inputs:
            source = input_recordings[index]
            length = source.values.shape[1]
            if starts and not start.placements[0].is_identity:
                raise ValueError(
                    f"{parameter}{location} is unsorted or has missing rows, so it cannot be "
                    "paired with u by position: give u an index too"
                )
        else:
            source = start
            length = initial_length + (steps or 0)
        if initial_length > length:
            raise ValueError(
                f"{parameter} has {initial_length} samples{location}; it may have at most the "
                f"input's length, {length}"
            )
        values = np.empty((signal_count, length))
        start_values = start.values
        if inputs and initial_length and not source.placements[0].is_identity:
            # The outputs belong to the first rows of u, which may have absent times between them.
            indices = np.unique(np.asarray(source.placements[0].indices))[:initial_length]
            initial_length = int(indices[-1]) + 1
            start_values = np.full((output_count, initial_length), np.nan)
            start_values[:, indices] = start.values[:, : len(indices)]
        values[:output_count, :initial_length] = start_values
        values[:output_count, initial_length:] = np.nan
        if system.inputs:
            values[output_count:] = source.values
        recording = Recording(
            values=values,
            placements=source.placements,
            sample_time=source.sample_time or start.sample_time,
            time_axis=source.time_axis or start.time_axis,
        )
        items.append(SimulationInput(recording, initial_length, location))
    return items


def _needs_alignment(start: Column, input_column: Column, inputs: Recording) -> bool:
    """Whether the initial outputs may lie elsewhere than at the first samples of the ``inputs``."""
    is_regular = inputs.placements[0].is_identity
    if start.times is None or input_column.times is None:
        has_times = start.times is not None or not is_regular
        return has_times and len(start.values) == len(input_column.values)
    is_same_length = len(start.values) == len(input_column.values)
    start_index = to_time_index(start.times)
    input_index = to_time_index(input_column.times)
    if start_index is None or input_index is None:
        return is_same_length
    if _counts_rows(start_index) != _counts_rows(input_index):
        has_time_column = input_column.times is not input_column.labels
        if has_time_column and input_column.labels is not None and not is_same_length:
            raise ValueError(
                f"{start.name} has no times, and some of its row labels are not among those of "
                f"u: give it the time column {input_column.times.name} too, or pass an array"
            )
        return is_same_length
    return not (is_regular and start.times.equals(input_column.times[: len(start.values)]))


def _counts_rows(index: pd.Index) -> bool:
    return get_time_kind(index) == "row numbers"


def _check_history(
    item: SimulationInput, system: SimulatedSystem, parameter: str, is_required: bool
) -> None:
    if is_required and item.initial_length < system.max_lag:
        raise ValueError(
            f"{parameter} has {item.initial_length} samples{item.location}; it needs at least the "
            f"model's largest lag, {system.max_lag}"
        )
    for row, output in enumerate(system.outputs):
        lag = system.get_signal_lag(output)
        _check_samples(item, row, parameter, item.initial_length - lag, item.initial_length)


def check_inputs(item: SimulationInput, system: SimulatedSystem) -> None:
    """Raise at the first gap in an input that the simulation reads."""
    length = item.recording.values.shape[1]
    for row, name in enumerate(system.inputs, len(system.outputs)):
        lags = [lag for used_name, lag in system.used_variables if used_name == name]
        if lags and item.initial_length < length:
            _check_samples(item, row, name, item.initial_length - max(lags), length)


def _check_samples(item: SimulationInput, row: int, name: str, start: int, stop: int) -> None:
    signal = item.recording.values[row]
    start = max(start, 0)
    is_invalid = np.isnan(signal[start:stop])
    codes = find_logger_codes(signal)
    if codes is not None:
        is_invalid |= codes[start:stop]
    if not is_invalid.any():
        return
    index = start + int(is_invalid.argmax())
    fault = "NaN" if np.isnan(signal[index]) else f"{signal[index]:g}, a logger code,"
    position = f"position {index}"
    if not item.recording.placements[-1].is_identity:
        fault = "missing" if np.isnan(signal[index]) else fault
        position = _format_sample(item, index)
    raise ValueError(
        f"{name} is {fault} at {position}{item.location}: a simulation cannot cross a gap, so "
        "fill it or split the recording there"
    )


def _fill_past_inputs(item: SimulationInput, system: SimulatedSystem) -> None:
    """If an input starts only after the outputs end, extend its first value into the past."""
    start = item.initial_length
    for row, name in enumerate(system.inputs, len(system.outputs)):
        signal = item.recording.values[row]
        max_lag = system.get_signal_lag(name)
        is_late = max_lag and start < len(signal) and np.isnan(signal[:start]).all()
        if is_late and not np.isnan(signal[start]):
            signal[start - max_lag : start] = signal[start]
            issue_notice(
                MissingInputNotice,
                f"the result depends on {name} from {_format_sample(item, start - max_lag)} on, "
                f"but {name} starts at {_format_sample(item, start)}; its first value is assumed "
                "before that, and no band includes the error of this assumption",
            )


def _format_sample(item: SimulationInput, index: int) -> str:
    time_axis = item.recording.time_axis
    if time_axis is None:
        return f"position {index}"
    return str(time_axis.get_labels(index, index + 1)[0])
