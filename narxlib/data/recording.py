"""One recording on a regular grid, and where the caller's rows lie on it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._utils.types import FloatArray, IntArray
from .columns import Column
from .time_grid import is_same_rate
lazy from .alignment import align_columns

if TYPE_CHECKING:
    from .alignment import TimeAxis

type OptionalTimeAxis = TimeAxis | None  # a NamedTuple evaluates its annotations, but no alias


class Placement(NamedTuple):
    """Where one column lies on a grid.

    Attributes:
        row_count: The number of rows that the caller gave.
        rows: Those of them that belong to this recording, in time order.
        indices: The grid index of each. Both are slices if the rows are the grid's samples.
    """

    row_count: int
    rows: IntArray | slice
    indices: IntArray | slice

    @property
    def is_identity(self) -> bool:
        """Whether row ``i`` is sample ``i``."""
        return isinstance(self.indices, slice)


class Recording(NamedTuple):
    """Signals on a regular grid.

    Attributes:
        values: One row a signal. NaN is a gap.
        placements: One for each signal.
        sample_time: In seconds for dates and durations, and otherwise in the index's units.
        time_axis: The samples' labels, if the signals had times.
    """

    values: FloatArray
    placements: Sequence[Placement]
    sample_time: float | None = None
    time_axis: OptionalTimeAxis = None


def restore_rows(placements: Sequence[Placement], results: Sequence[FloatArray]) -> FloatArray:
    """Rearrange results on the grids of a column's recordings to the caller's rows of that column.

    Time is the last axis. A row that has no time gets NaN.
    """
    if placements[0].is_identity:
        return results[0]
    restored = np.full((*results[0].shape[:-1], placements[0].row_count), np.nan)
    for placement, result in zip(placements, results, strict=True):
        restored[..., placement.rows] = result[..., placement.indices]
    return restored


def build_recordings(columns: Sequence[Column], location: str) -> list[Recording]:
    """Align ``columns`` on their times if they have any, and otherwise by position.

    There are several recordings if the times restart.
    """
    recordings = None
    if any(column.times is not None for column in columns):
        recordings = align_columns(columns, location)
    return recordings or [stack_columns(columns, location)]


def stack_columns(columns: Sequence[Column], location: str) -> Recording:
    """Pair ``columns`` by position."""
    check_equal_lengths(columns, location)
    values = np.array([column.values for column in columns])
    placement = Placement(values.shape[1], slice(None), slice(0, values.shape[1]))
    return Recording(values, [placement] * len(columns))


def check_equal_lengths(columns: Sequence[Column], location: str) -> None:
    """Raise unless all ``columns`` have the same number of rows."""
    first = columns[0]
    for column in columns[1:]:
        if len(column.values) != len(first.values):
            raise ValueError(
                f"{column.name or 'u'} has {len(column.values)} samples but {first.name} has "
                f"{len(first.values)}{location}: the lengths must be equal"
            )


def find_sample_time(
    recordings: Sequence[Recording], expected: float | None, source: str
) -> float | None:
    """Return the ``expected`` sample time, or else that of the longest recording that has one.

    Raises:
        ValueError: A recording's differs. ``source`` says where the expected one comes from.
    """
    timed = [recording for recording in recordings if recording.sample_time is not None]
    if expected is None and timed:
        expected = max(timed, key=lambda recording: recording.values.shape[1]).sample_time
        source = "another recording's"
    for recording in timed:
        assert recording.sample_time is not None and expected is not None
        if not is_same_rate(recording.sample_time, expected, recording.values.shape[1] - 1):
            raise ValueError(
                f"the data's sample time is {recording.sample_time:.9g}, but {source} is "
                f"{expected:.9g} (in seconds, for dates): resample the data to one rate"
            )
    return expected
