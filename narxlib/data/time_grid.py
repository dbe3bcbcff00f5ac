"""Place sorted times on a regular grid. The times are plain numbers."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._utils.types import FloatArray, IntArray

# A step may differ from a multiple of the sample time by this fraction of the sample time. That
# covers months (9%), days with a change of clock (4%), and timestamps that jitter by 10%.
MAX_JITTER = 0.25
# The fraction of steps that may differ by more: the tails of Gaussian jitter of 7% exceed the limit
# in 1.2% of steps, and random times in about half.
_MAX_IRREGULAR_FRACTION = 0.02
# With rows missing at random, one sample time is the most frequent step. If it is much rarer than
# another, it comes from stray rows between the samples.
_MIN_UNIT_STEP_RATIO = 0.1
_MAX_RATE_DIFFERENCE = 0.02  # between clocks that are meant to run at the same rate
_CLUSTER_RATIO = 1.6  # includes the jitter of one step, and excludes two steps
_ROUNDING_TOLERANCE = 1e-6  # of a step, for times that are floats
_RATE_WINDOW_LENGTH = 100  # steps over which jitter averages out, and a change of rate does not


class Grid(NamedTuple):
    """The index of each time on a grid of spacing ``step``, which is None for a single time."""

    indices: IntArray
    step: float | None


def fit_grid(times: FloatArray, format_time: Callable[[float], str]) -> Grid:
    """Return the coarsest grid that holds the strictly rising ``times``.

    Raises:
        ValueError: There is no such grid. The message gives a time that does not fit.
    """
    if len(times) < 2:
        return Grid(np.zeros(len(times), dtype=np.int64), None)
    steps = np.diff(times)
    shortest = float(steps.min())
    ratios = steps / shortest
    counts = np.rint(ratios)
    is_exact = np.abs(ratios - counts).max() < _ROUNDING_TOLERANCE
    if is_exact and 2 * np.count_nonzero(counts == 1) > len(counts):  # the usual case
        return _create_grid(counts, float((times[-1] - times[0]) / counts.sum()))

    usual = float(np.quantile(steps, 0.5, method="lower"))
    # The usual step is the sample time unless most rows are missing; then the shortest step is.
    for guess in (usual, shortest):
        step = float(
            np.median(steps[(steps > guess / _CLUSTER_RATIO) & (steps < guess * _CLUSTER_RATIO)])
        )
        counts = np.rint(steps / step)
        step = float(steps[counts == 1].mean())
        counts = np.rint(steps / step)
        if _is_regular(steps / step, counts):
            return _create_grid(counts, step)
    ratios = steps / usual
    deviations = abs(ratios - np.maximum(np.rint(ratios), 1))
    index = int(np.argmax(deviations >= min(MAX_JITTER, deviations.max())))
    raise ValueError(
        f"the sampling is uneven and fits no regular grid: {format_time(times[index + 1])} is "
        f"{ratios[index]:.3g} usual steps after {format_time(times[index])}; resample the signals"
    )


def fit_row_number_grid(numbers: FloatArray, format_time: Callable[[float], str]) -> Grid:
    """Like `fit_grid`, for integers whose small steps are absent rows, and never jitter."""
    steps = np.diff(numbers)
    if not len(steps) or steps.min() > 1 / MAX_JITTER:
        return fit_grid(numbers, format_time)
    step = float(np.gcd.reduce(steps.astype(np.int64)))
    return _create_grid(steps / step, step)


def locate_on_grid(times: FloatArray, reference: FloatArray, grid: Grid) -> FloatArray:
    """Return the fractional index of each of ``times``, on the ``grid`` of the ``reference``."""
    assert grid.step is not None
    inside = np.clip(times, reference[0], reference[-1])
    # From the nearest reference time, so that neither drift nor a gap adds up to an error.
    later = np.searchsorted(reference, inside)
    earlier = np.maximum(later - 1, 0)
    nearest = np.where(reference[later] - inside <= inside - reference[earlier], later, earlier)
    return np.asarray(grid.indices[nearest] + (times - reference[nearest]) / grid.step)


def is_same_rate(first: float, second: float, step_count: int) -> bool:
    """Whether two sample times agree, given the jitter of an estimate from ``step_count`` steps."""
    tolerance = _MAX_RATE_DIFFERENCE + MAX_JITTER / max(step_count, 1)
    return abs(first - second) <= tolerance * max(first, second)


def _create_grid(step_counts: FloatArray, step: float) -> Grid:
    indices = np.zeros(len(step_counts) + 1, dtype=np.int64)
    np.cumsum(step_counts, dtype=np.int64, out=indices[1:])
    return Grid(indices, step)


def _is_regular(ratios: FloatArray, counts: FloatArray) -> bool:
    if counts.min() < 1:
        return False
    unit_count = np.count_nonzero(counts == 1)
    is_irregular = abs(ratios - counts) > MAX_JITTER
    if 2 * unit_count > len(counts):
        is_irregular &= counts <= 2  # after an outage, a logger restarts at any phase
    else:
        _, frequencies = np.unique(counts, return_counts=True)
        if unit_count < _MIN_UNIT_STEP_RATIO * frequencies.max():
            return False
    if np.count_nonzero(is_irregular) > _MAX_IRREGULAR_FRACTION * len(counts):
        return False
    drift = np.cumsum(ratios[counts == 1] - 1)
    window = min(_RATE_WINDOW_LENGTH, len(drift) // 3) + 1
    max_drift = abs(drift[window:] - drift[:-window]).max(initial=0)
    return bool(max_drift <= _MAX_RATE_DIFFERENCE * window + 4 * MAX_JITTER)
