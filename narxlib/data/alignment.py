"""Align the columns of one recording on their times: sorted, on one grid, with gaps as NaN."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from .._utils.checks import check_limit
from .._utils.notices import SamplingNotice, issue_notice
from .._utils.types import FloatArray, IntArray
from .columns import Column
from .recording import Placement, Recording, stack_columns
from .time_grid import MAX_JITTER, Grid, fit_grid, fit_row_number_grid, locate_on_grid
from .time_index import (
    TimeScale,
    get_month_anchor,
    get_time_kind,
    to_time_index,
    undo_summer_time_ends,
)

_MIN_RESTART_LENGTH = 5  # rows of a run, on average; shuffled rows rise for two on average
# An outage is shortened to this many samples, which exceeds every lag, so that a year without
# data takes little memory.
_MAX_GAP_LENGTH = 100_001
_MAX_GRID_VALUES = 500_000_000


@dataclass
class _Group:
    """The columns, by their position in the recording, that share one ``index``."""

    index: pd.Index
    positions: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class _Run:
    """Some ``rows`` of a group, in rising order of their ``times``. Equal times may remain."""

    group: _Group
    rows: IntArray
    times: FloatArray


@dataclass(frozen=True, eq=False)
class TimeAxis:
    """The times of a grid. Each of ``runs`` is an index, some of its rows, and their samples."""

    scale: TimeScale
    step: float | None
    length: int
    runs: Sequence[tuple[pd.Index, IntArray | slice, IntArray | slice]]

    @cached_property
    def labels(self) -> pd.Index:
        """The label of each sample: the caller's own, or in a gap an interpolated one."""
        known = pd.concat(
            pd.Series(index[rows], np.arange(self.length)[indices])
            for index, rows, indices in self.runs
        )
        known = known[~known.index.duplicated()].sort_index()
        labels = pd.Index(known.array, name=self.scale.template.name)
        if len(labels) == self.length:
            return labels
        numbers = np.interp(np.arange(self.length), known.index, self.scale.to_numbers(labels))
        interpolated = pd.Series(self.scale.to_labels(numbers))
        return pd.Index(known.combine_first(interpolated).array, name=labels.name)

    def get_labels(self, start: int, stop: int) -> pd.Index:
        """Return the labels of samples ``start`` to ``stop``, which may lie beyond the grid."""
        if stop <= self.length:
            return self.labels[start:stop]
        extension = self.scale.extend_labels(self.labels, self.step or 1.0, stop - self.length)
        return self.labels.append(extension)[start:stop]


def align_columns(columns: Sequence[Column], location: str) -> list[Recording] | None:
    """Return the recordings that the columns' times describe, or None if no column has times.

    A column with no times is paired, row by row, with the others.
    """
    groups = _group_columns(columns, location)
    if not groups:
        return None
    scale = TimeScale.from_indexes([group.index for group in groups])
    if len(groups) == 1 and (recording := _read_regular(columns, groups[0].index, scale)):
        return [recording]

    times = [scale.to_numbers(group.index) for group in groups]
    if len(groups) == 1:
        times = [times[0] + undo_summer_time_ends(groups[0].index, times[0])]
    try:
        runs = list(map(_sort_rows, groups, times, strict=True))
        recordings = [_merge_runs(columns, runs, scale, location)]
    except ValueError:
        restarts = [_find_restarts(group_times) for group_times in times]
        if not restarts[0] or len({len(rows) for rows in restarts}) > 1:
            raise
        return [
            _merge_runs(
                columns, list(map(_sort_rows, groups, times, rows, strict=True)), scale, location
            )
            for rows in zip(*restarts, strict=True)
        ]
    for group in groups:
        index = group.index
        is_unsorted = not index.is_monotonic_increasing and index.is_unique
        if is_unsorted and get_time_kind(index) == "row numbers":
            issue_notice(
                SamplingNotice,
                f"the rows of {columns[group.positions[0]].name}{location} were sorted by their "
                "integer index; if they were already in time order, remove that index",
            )
    return recordings


def _group_columns(columns: Sequence[Column], location: str) -> list[_Group]:
    groups: list[_Group] = []
    indexes: dict[int, pd.Index | None] = {}
    for column in columns:
        if column.times is not None and id(column.times) not in indexes:
            indexes[id(column.times)] = to_time_index(column.times)
            is_time_column = column.times is not column.labels and len(column.times)
            if is_time_column and indexes[id(column.times)] is None:
                raise ValueError(
                    f"the time column {column.times.name}{location} has values that are not "
                    "times: convert it with pandas.to_datetime"
                )
    own_indexes = [indexes.get(id(column.times)) for column in columns]
    has_real_times = any(
        index is not None and get_time_kind(index) != "row numbers" for index in own_indexes
    )
    untimed = []
    for position, index in enumerate(own_indexes):
        if index is None or (has_real_times and _is_default_index(index)):
            untimed.append(position)
            continue
        group = next((group for group in groups if group.index.equals(index)), None)
        if group is None:
            group = _Group(index)
            groups.append(group)
        group.positions.append(position)

    if len(groups) > 1:
        _check_comparable(
            {columns[group.positions[0]].name: group.index for group in groups}, location
        )
    for position in untimed if groups else []:
        _find_partner(columns[position], columns, groups, location).positions.append(position)
    return groups


def _check_comparable(indexes: Mapping[str, pd.Index], location: str) -> None:
    """Raise unless equal labels in ``indexes``, by signal name, mean the same sample."""
    kinds = {get_time_kind(index).removeprefix("row "): name for name, index in indexes.items()}
    if len(kinds) > 1:
        raise ValueError(
            f"the signals{location} cannot be aligned, since they are indexed differently: "
            + " and ".join(f"{name} by {kind}" for kind, name in kinds.items())
        )
    anchors = {get_month_anchor(index): name for name, index in indexes.items()}
    if "start" in anchors and "end" in anchors:  # the nearest dates would be a month apart
        raise ValueError(
            f"{anchors['start']}{location} is dated at the start of each month, and "
            f"{anchors['end']} at the end: convert both with to_period('M')"
        )


def _is_default_index(index: pd.Index) -> bool:
    return get_time_kind(index) == "row numbers" and index.equals(pd.RangeIndex(len(index)))


def _find_partner(
    column: Column, columns: Sequence[Column], groups: Sequence[_Group], location: str
) -> _Group:
    """Return the group with whose rows a column that has no times is paired."""
    partners = [group for group in groups if len(group.index) == len(column.values)]
    if len(partners) == 1:
        return partners[0]
    if partners:
        raise ValueError(
            f"{column.name}{location} has no time index, and the other signals' indexes differ: "
            "give every signal an index, or pass arrays"
        )
    indexed = columns[groups[0].positions[0]]
    raise ValueError(
        f"{column.name} has {len(column.values)} samples but {indexed.name} has "
        f"{len(indexed.values)}{location}: the lengths must be equal, or both need an index"
    )


def _read_regular(columns: Sequence[Column], index: pd.Index, scale: TimeScale) -> Recording | None:
    """Return the columns as they are if their ``index`` rises in equal steps, the usual case."""
    if len(index) < 2 or index.hasnans or isinstance(index, pd.PeriodIndex) or scale.business_day:
        return None
    if not isinstance(index, pd.RangeIndex) or index.step < 0:
        steps = np.diff(index.asi8 if index.dtype.kind in "mM" else index.to_numpy(np.float64))
        shortest = steps.min()
        if shortest <= 0 or steps.max() > shortest * (1 + 1e-6):  # floats differ by rounding
            return None
    step = float(np.diff(scale.to_numbers(index[[0, -1]]))[0]) / (len(index) - 1)
    recording = stack_columns(columns, "")
    return recording._replace(
        sample_time=scale.to_sample_time(step),
        time_axis=TimeAxis(scale, step, len(index), [(index, slice(None), slice(None))]),
    )


def _sort_rows(group: _Group, times: FloatArray, rows: IntArray | None = None) -> _Run:
    """Sort ``rows``, or all rows if it is None. A row with no time is a gap."""
    selected = times if rows is None else times[rows]
    order = np.argsort(selected, kind="stable")  # NaN sorts last
    order = order[: np.count_nonzero(~np.isnan(selected))]
    return _Run(group, order if rows is None else rows[order], selected[order])


def _find_restarts(times: FloatArray) -> list[IntArray]:
    """Return the rows of each run, if the times restart and cover the same range again."""
    rows = np.flatnonzero(~np.isnan(times))
    steps = np.diff(times[rows])
    direction = np.sign(np.sign(steps).sum())
    starts = np.flatnonzero(steps * direction < 0) + 1
    if not len(starts) or len(rows) < _MIN_RESTART_LENGTH * (len(starts) + 1):
        return []
    runs = np.split(rows, starts)
    for earlier, later in pairwise(runs):
        jump = abs(times[later[0]] - times[earlier[-1]])
        if 2 * jump <= min(np.ptp(times[earlier]), np.ptp(times[later])):
            return []  # a small step back, such as the end of summer time
    return runs


def _merge_runs(
    columns: Sequence[Column], runs: Sequence[_Run], scale: TimeScale, location: str
) -> Recording:
    """Place one run of each group on the finest of their grids."""
    names = [columns[run.group.positions[0]].name for run in runs]
    for name, run in zip(names, runs, strict=True):
        if not len(run.times):
            raise ValueError(f"{name}{location} has no sample with a valid time")
    distinct_times = [_drop_repeats(run.times) for run in runs]
    fit = fit_row_number_grid if get_time_kind(scale.template) == "row numbers" else fit_grid
    grids = []
    for name, times in zip(names, distinct_times, strict=True):
        try:
            grids.append(fit(times, scale.format_time))
        except ValueError as error:
            raise ValueError(f"{name}{location}: {error}") from None
    finest = min(range(len(runs)), key=lambda number: _rank_grid(grids[number]))
    reference = distinct_times[finest]
    grid = grids[finest]
    if grid.step is None:
        reference = np.unique(np.concatenate(distinct_times))
        grid = fit(reference, scale.format_time)

    indices = []
    for name, run in zip(names, runs, strict=True):
        if run.times is reference:
            indices.append(grid.indices)
            continue
        if len(runs) == 1 or grid.step is None:
            indices.append(grid.indices[np.searchsorted(reference, run.times)])
            continue
        fractions = locate_on_grid(run.times, reference, grid)
        inside = fractions[(run.times >= reference[0]) & (run.times <= reference[-1])]
        deviation = np.quantile(abs(inside - np.rint(inside)), 0.9) if len(inside) else 0.0
        if deviation > MAX_JITTER:
            raise ValueError(
                f"{name} and {names[finest]}{location} are sampled on different grids, "
                f"{deviation:.2g} of a step apart: resample one of them"
            )
        indices.append(_round_indices(run.times, fractions, grid.step))
    indices = _shorten_outages(indices)

    length = max(int(run_indices[-1]) for run_indices in indices) + 1
    check_limit(
        _MAX_GRID_VALUES, length * len(columns), "values on the time grid", "split the recording"
    )
    values = np.full((len(columns), length), np.nan)
    placements = {}
    for run, run_indices in zip(runs, indices, strict=True):
        for position in run.group.positions:
            _place_samples(columns[position], run, run_indices, values[position], location)
            placements[position] = Placement(len(run.group.index), run.rows, run_indices)
    if len(runs) == 1 and _is_identity(runs[0], indices[0]):
        placements = dict.fromkeys(placements, Placement(length, slice(None), slice(0, length)))
    labelled = [
        (run.group.index, run.rows, run_indices)
        for run, run_indices in zip(runs, indices, strict=True)
    ]
    return Recording(
        values=values,
        placements=[placements[position] for position in range(len(columns))],
        sample_time=scale.to_sample_time(grid.step),
        time_axis=TimeAxis(scale, grid.step, length, labelled),
    )


def _is_identity(run: _Run, indices: IntArray) -> bool:
    """Whether the rows of the run's index are already the samples of the grid."""
    if not len(run.group.index) == len(indices) == indices[-1] + 1:
        return False
    return np.array_equal(run.rows, indices)


def _drop_repeats(times: FloatArray) -> FloatArray:
    is_repeat = times[1:] == times[:-1]
    return np.delete(times, np.flatnonzero(is_repeat)) if is_repeat.any() else times


def _rank_grid(grid: Grid) -> tuple[float, int]:
    """Prefer a finer grid and, among grids of about one step, a longer one."""
    return (np.inf if grid.step is None else round(2 * np.log2(grid.step))), -len(grid.indices)


def _round_indices(times: FloatArray, fractions: FloatArray, step: float) -> IntArray:
    """Round grid indices, unless drift beyond the reference would repeat or skip one."""
    rounded = np.rint(fractions).astype(np.int64)
    counted = np.concatenate([[0], np.cumsum(np.rint(np.diff(times) / step))]).astype(np.int64)
    anchor = int(abs(fractions - rounded).argmin())
    if (np.diff(rounded) == 0).sum() > (np.diff(times) == 0).sum():
        return np.asarray(counted - counted[anchor] + rounded[anchor])
    return rounded


def _shorten_outages(indices: Sequence[IntArray]) -> list[IntArray]:
    """Count the grid indices from zero, with no gap longer than `_MAX_GAP_LENGTH`."""
    first = min(run_indices[0] for run_indices in indices)
    length = max(run_indices[-1] for run_indices in indices) - first
    if length - max(map(len, indices)) <= _MAX_GAP_LENGTH:
        return [run_indices - first for run_indices in indices]
    occupied = np.sort(np.concatenate(indices), kind="stable")
    steps = np.minimum(np.diff(occupied, prepend=first), _MAX_GAP_LENGTH + 1)
    shortened = np.cumsum(steps)
    return [shortened[np.searchsorted(occupied, run_indices)] for run_indices in indices]


def _place_samples(
    column: Column, run: _Run, indices: IntArray, out: FloatArray, location: str
) -> None:
    """Write a run's samples to the grid. Rows with equal times must agree, or be NaN."""
    samples = column.values[run.rows]
    if not (indices[1:] == indices[:-1]).any():
        out[indices] = samples
        return
    is_known = ~np.isnan(samples)
    out[indices[is_known]] = samples[is_known]
    conflicts = np.flatnonzero(is_known & (out[indices] != samples))
    if len(conflicts):
        first = conflicts[0]
        raise ValueError(
            f"{column.name}{location} has duplicate times with different values: "
            f"{samples[first]:g} and {out[indices[first]]:g} at "
            f"{run.group.index[run.rows[first]]}; remove the duplicates, or give the time zone if "
            "the clocks were set back"
        )
