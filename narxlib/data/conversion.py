"""Convert the arguments ``u`` and ``y`` to a `Dataset`."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from .._utils.checks import check_real
from .columns import Column, Signals, describe_recording, read_columns, share_time_column
from .dataset import Dataset, Source
from .invalid_samples import mask_invalid_samples
from .recording import Recording, build_recordings, find_sample_time
from .row_numbers import check_row_numbers


class ExpectedSignals(Protocol):
    """What a model expects of its data."""

    @property
    def outputs(self) -> tuple[str, ...]: ...
    @property
    def inputs(self) -> tuple[str, ...]: ...
    @property
    def sample_time(self) -> float | None: ...


def read_dataset(
    u: Signals,
    y: Signals,
    expected: ExpectedSignals | None = None,
    sample_time: float | None = None,
) -> Dataset:
    """Check and align inputs ``u`` and outputs ``y``, and turn their invalid samples into gaps.

    Args:
        u: The inputs.
        y: The outputs.
        expected: A model, whose signals are selected and whose sample time the data must have.
        sample_time: Without a model, the sample time that the caller states.
    """
    y_items = read_columns(y, "y", expected.outputs if expected else None)
    output_count = len(y_items[0])
    if not output_count:
        raise ValueError("y must have at least one column; got 0")
    u_items = read_input_columns(u, expected.inputs if expected else None, len(y_items))
    if len(u_items) != len(y_items):
        raise ValueError(f"u has {len(u_items)} recordings but y has {len(y_items)}")
    names = _list_names(y_items[0], [column for column in u_items[0] if column.name])

    recordings: list[Recording] = []
    sources = []
    start = 0
    for index, (u_columns, y_columns) in enumerate(zip(u_items, y_items, strict=True)):
        location = describe_recording(index, len(y_items))
        columns = share_time_column([*y_columns, *u_columns])[: len(names)]
        own_recordings = build_recordings(columns, location)
        check_row_numbers(columns, own_recordings, location)
        starts = []
        for recording in own_recordings:
            _check_overlap(recording, names, location)
            starts.append(start)
            start += recording.values.shape[1] + 1
        sources.append(Source(names, own_recordings, starts))
        recordings += own_recordings

    if expected:
        sample_time = find_sample_time(recordings, expected.sample_time, "the model's")
    else:
        if sample_time is not None:
            sample_time = check_real("sample_time", sample_time, 0)
        sample_time = find_sample_time(recordings, sample_time, "sample_time=")
    values = recordings[0].values
    if len(recordings) > 1:
        separator = np.full((len(names), 1), np.nan)
        parts = [part for recording in recordings for part in (recording.values, separator)]
        values = np.hstack(parts[:-1])
    starts = [start for source in sources for start in source.starts]
    dataset = Dataset(
        names=names,
        values=values,
        output_count=output_count,
        separators=tuple(start - 1 for start in starts[1:]),
        sample_time=sample_time,
        sources=tuple(sources),
    )
    return mask_invalid_samples(dataset)


def read_input_columns(
    u: Signals, expected_names: Sequence[str] | None, recording_count: int
) -> list[list[Column]]:
    """Like `read_columns`, but ``None`` stands for ``recording_count`` recordings of no input."""
    if u is None and not expected_names:
        return [[] for _ in range(recording_count)]
    return read_columns(u, "u", expected_names)


def _list_names(outputs: Sequence[Column], inputs: Sequence[Column]) -> tuple[str, ...]:
    names = [column.name for column in [*outputs, *inputs]]
    if len(set(names)) < len(names):
        raise ValueError(f"the signals must have different names; got {names}")
    return tuple(names)


def _check_overlap(recording: Recording, names: Sequence[str], location: str) -> None:
    """Raise if some signal's times lie wholly before or after the first output's."""
    if recording.time_axis is None or recording.placements[0].is_identity:
        return
    spans = [np.asarray(placement.indices)[[0, -1]] for placement in recording.placements]
    for name, span in zip(names[1:], spans[1:], strict=True):
        if span[0] > spans[0][1] or span[1] < spans[0][0]:
            labels = recording.time_axis.labels
            raise ValueError(
                f"the indexes of {name} and {names[0]}{location} do not overlap: "
                f"{labels[span[0]]} to {labels[span[1]]}, and {labels[spans[0][0]]} to "
                f"{labels[spans[0][1]]}; pass arrays to pair the rows by position"
            )
