"""The form in which all other packages receive data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._utils.types import BoolArray, FloatArray, IntArray
from .recording import Placement, Recording, restore_rows
from .segments import find_complete_windows, find_recording_windows, find_segments

type Offsets = Mapping[str, float]
"""An operating point: the value from which each named signal is measured."""


class Source(NamedTuple):
    """One item of the caller's data: a recording, or several if its index restarts.

    Attributes:
        names: Its signals.
        recordings: Its recordings.
        starts: The dataset's column at which each of them starts.
    """

    names: Sequence[str]
    recordings: Sequence[Recording]
    starts: Sequence[int]

    def find_columns(self, name: str) -> IntArray:
        """Return the dataset's column for each of the caller's rows; -1 if it has no time."""
        placements = self._get_placements(name)
        columns = np.full(placements[0].row_count, -1)
        for placement, recording in zip(placements, self._list_slices(), strict=True):
            columns[placement.rows] = np.arange(recording.start, recording.stop)[placement.indices]
        return columns

    def restore_rows(self, values: FloatArray, name: str) -> FloatArray:
        """Rearrange the last axis of ``values`` from dataset columns to the rows of ``name``."""
        results = [values[..., recording] for recording in self._list_slices()]
        return restore_rows(self._get_placements(name), results)

    def _get_placements(self, name: str) -> list[Placement]:
        return [recording.placements[self.names.index(name)] for recording in self.recordings]

    def _list_slices(self) -> list[slice]:
        return [
            slice(start, start + recording.values.shape[1])
            for recording, start in zip(self.recordings, self.starts, strict=True)
        ]


@dataclass(frozen=True, eq=False)
class Dataset:
    """Named outputs and inputs, over one or more recordings.

    Attributes:
        names: The signals' names, the outputs first.
        values: Shape ``(len(names), length)``. NaN is a gap. Recordings are concatenated with
            one column of NaN between them.
        output_count: How many of the signals are outputs.
        separators: The indices of the columns between recordings. No row spans one.
        offsets: What has been subtracted from the signals.
        sample_time: The time between samples, if it is known.
        sources: Where the caller's rows lie. A derived dataset may have none.
        invalid_columns: By signal, the samples that were invalid, and are now gaps.
    """

    names: tuple[str, ...]
    values: FloatArray
    output_count: int = 1
    separators: tuple[int, ...] = ()
    offsets: Offsets = field(default_factory=dict)
    sample_time: float | None = None
    sources: tuple[Source, ...] = ()
    invalid_columns: Mapping[str, Sequence[int]] = field(default_factory=dict)

    @property
    def output_names(self) -> tuple[str, ...]:
        """The names of the outputs."""
        return self.names[: self.output_count]

    @property
    def input_names(self) -> tuple[str, ...]:
        """The names of the inputs."""
        return self.names[self.output_count :]

    @property
    def output_values(self) -> FloatArray:
        """The rows of ``values`` that are outputs."""
        return self.values[: self.output_count]

    @property
    def sample_count(self) -> int:
        """The number of samples in all recordings, gaps included."""
        return self.values.shape[1] - len(self.separators)

    @property
    def recording_slices(self) -> list[slice]:
        """The columns of ``values`` that each recording occupies."""
        starts = [0, *(separator + 1 for separator in self.separators)]
        stops = [*self.separators, self.values.shape[1]]
        return [slice(start, stop) for start, stop in zip(starts, stops, strict=True)]

    def find_complete_rows(self, history: int = 0) -> BoolArray:
        """Mark each sample that has no gap in it or in the ``history`` samples before it."""
        return find_complete_windows(np.isfinite(self.values).all(axis=0), history + 1)

    def count_complete_rows(self, history: int = 0) -> int:
        """Count the samples that `find_complete_rows` marks."""
        return int(np.count_nonzero(self.find_complete_rows(history)))

    def find_segments(self, history: int = 0) -> IntArray:
        """Return the start and stop of each run of complete rows."""
        return find_segments(self.find_complete_rows(history))

    def find_regression_rows(self, variables: Iterable[tuple[str, int]], history: int) -> BoolArray:
        """Mark the samples at which each of ``variables``, a name and a lag, is known.

        The first ``history`` samples of each recording are never marked.
        """
        rows = find_recording_windows(self.values.shape[1], self.separators, history + 1)
        if self.has_gaps:
            is_known = ~np.isnan(self.values)
            for name, lag in variables:
                row = self.names.index(name)
                if self.gap_counts[row] and lag < len(rows):
                    rows[lag:] &= is_known[row, : len(rows) - lag]
        return rows

    @cached_property
    def gap_counts(self) -> list[int]:
        """The number of missing samples of each signal."""
        nan_counts = [int(np.count_nonzero(np.isnan(signal))) for signal in self.values]
        return [max(count - len(self.separators), 0) for count in nan_counts]

    @property
    def has_gaps(self) -> bool:
        """Whether any sample is missing."""
        return any(self.gap_counts)

    def to_column_indices(self, name: str, row_indices: Sequence[int]) -> IntArray:
        """Convert rows of the caller's signal ``name``, counted through all items, to columns."""
        if not row_indices:
            return np.empty(0, dtype=np.int64)
        return self.find_columns(name)[list(row_indices)]

    def to_row_indices(self, name: str, column_indices: Sequence[int]) -> list[int]:
        """The inverse of `to_column_indices`, in rising order."""
        if not column_indices:
            return []
        return np.flatnonzero(np.isin(self.find_columns(name), column_indices)).tolist()

    def describe_columns(self, name: str, column_indices: Sequence[int]) -> list[str]:
        """Return the times of some columns for a message, or else the caller's row positions."""
        recordings = [recording for source in self.sources for recording in source.recordings]
        if not recordings:
            return [str(column) for column in column_indices]
        if any(
            recording.time_axis is None or not recording.sample_time for recording in recordings
        ):
            return [str(row) for row in self.to_row_indices(name, column_indices)]
        labels = []
        for column in column_indices:
            number = int(np.searchsorted(self.separators, column))
            time_axis = recordings[number].time_axis
            assert time_axis is not None
            labels.append(str(time_axis.labels[column - self.recording_slices[number].start]))
        return labels

    def find_columns(self, name: str) -> IntArray:
        """Return the column of each of the caller's rows of ``name``; -1 if it has no time."""
        return np.concatenate([source.find_columns(name) for source in self.sources])

    def take_columns(self, stop: int) -> Dataset:
        """Return the first ``stop`` columns of ``values``."""
        separators = tuple(separator for separator in self.separators if separator < stop)
        return replace(self, values=self.values[:, :stop], separators=separators, sources=())

    def take_head(self, measured_count: int) -> Dataset:
        """Return the longest prefix that has at most this many samples of the first output."""
        cumulative_counts = np.cumsum(~np.isnan(self.values[0]))
        return self.take_columns(int(np.searchsorted(cumulative_counts, measured_count, "right")))

    def replace_segments(self, values: FloatArray) -> Dataset:
        """Return the same signals with other ``values``, in which NaN ends each recording."""
        separators = tuple(np.flatnonzero(np.isnan(values[0])).tolist())
        return replace(self, values=values, separators=separators, sources=())

    def fill_gaps(self) -> Dataset:
        """Return the signals with each gap holding the last known value, or else the first."""
        if not self.has_gaps:
            return self
        is_known = ~np.isnan(self.values)
        first_known = is_known.argmax(axis=1, keepdims=True)
        columns = np.where(is_known, np.arange(self.values.shape[1]), first_known)
        columns = np.maximum.accumulate(columns, axis=1)
        return replace(self, values=np.take_along_axis(self.values, columns, axis=1))

    def select_signals(self, names: Sequence[str]) -> Dataset:
        """Return the signals ``names``, of which the first becomes the only output."""
        if tuple(names) == self.names:
            return self if self.output_count == 1 else replace(self, output_count=1)
        return replace(
            self,
            names=tuple(names),
            values=self.values[[self.names.index(name) for name in names]],
            output_count=1,
            offsets={name: offset for name, offset in self.offsets.items() if name in names},
        )

    def apply_offsets(self, offsets: Offsets) -> Dataset:
        """Return the same signals as deviations from ``offsets``."""
        if offsets == self.offsets:
            return self
        shifts = [[self.offsets.get(name, 0.0) - offsets.get(name, 0.0)] for name in self.names]
        return replace(self, values=self.values + shifts, offsets=offsets)

    def compute_means(self, min_deviations: float = 0.0, rounded: bool = True) -> dict[str, float]:
        """Return the mean of each varying signal, if it is far enough from zero.

        Args:
            min_deviations: The distance from zero to exceed, in standard deviations.
            rounded: Whether to round each mean at the third digit of the standard deviation.
        """
        means = {}
        for name, signal in zip(self.names, self.values, strict=True):
            low = np.fmin.reduce(signal, initial=np.inf)
            high = np.fmax.reduce(signal, initial=-np.inf)
            if not low < high or (min_deviations >= 1 and low <= 0 <= high):
                continue
            scale = max(-low, high)  # prevents overflow in the sum of squares
            scaled = signal[~np.isnan(signal)] / scale
            mean = float(scaled.mean() * scale)
            deviation = scaled.std() * scale
            if deviation and abs(mean) > min_deviations * deviation:
                decimals = 2 - int(np.floor(np.log10(deviation)))
                means[name] = round(mean, decimals) if rounded else mean
        return means
