"""Find a sensor that repeats its last value while the plant moves on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._utils.types import BoolArray, FloatArray
from .dataset import Dataset
from .segments import find_segments

_MIN_FROZEN_LENGTH = 10
# In a signal where more of the levels last over one sample, repeats are normal: it is a sequence of
# steps, or coarsely quantised.
_MAX_REPEAT_PROBABILITY = 0.5
_MIN_STEP_SEQUENCE_RUNS = 3  # as many long runs that fill half of a signal are its set points
_FALSE_ALARM_PROBABILITY = 1e-9  # of a run this long among independent repeats
_MIN_JUMP_QUANTA = 3.5  # a slow signal enters and leaves a level by one quantum
_MIN_ACTIVITY_RATIO = 0.5  # of a signal's usual change from sample to sample
_ENTRY_LENGTH = 10  # changes before a run, which show how the signal reached it
_MIN_NOISY_REVERSALS = 2  # of direction among those; white noise has six, and a ramp at most one
_MAX_SMOOTH_REVERSAL_RATE = 0.1  # a sample, in an input of steps or slow waves
_SETTLED_TOLERANCE = 1e-12  # relative: a run that is entered by less is a converged state


class _Run(NamedTuple):
    """The samples that hold one value, and how the signal enters and leaves them."""

    start: int
    stop: int
    is_noisy_before: bool
    ends_with_jump: bool


def find_frozen_samples(dataset: Dataset) -> list[BoolArray | None]:
    """Mark, for each signal, the repeats in runs that the other signals do not explain."""
    values = dataset.values
    output_count = dataset.output_count
    runs = [_find_suspect_runs(signal, dataset.separators) for signal in values]
    masks: list[BoolArray | None] = [None] * len(values)
    for row, own_runs in enumerate(runs):
        if not own_runs:
            continue
        is_output = row < output_count
        others = slice(output_count, None) if is_output else slice(output_count)
        other_spans = {(run.start, run.stop) for other_runs in runs[others] for run in other_runs}
        mask = np.zeros(values.shape[1], dtype=bool)
        for run in own_runs:
            if (run.start, run.stop) in other_spans:
                is_frozen = True  # the logger repeats every channel
            elif is_output:
                is_frozen = _is_output_frozen(run, values[others], len(own_runs))
            else:
                is_frozen = _is_input_frozen(run, values[others])
            mask[run.start + 1 : run.stop] = is_frozen
        masks[row] = mask & ~np.isnan(values[row])
    return masks


def _is_output_frozen(run: _Run, inputs: FloatArray, run_count: int) -> bool:
    """Whether the inputs go on changing, or noise stops that they cannot have caused."""
    middle = (run.start + run.stop) // 2  # a later change may still be within the dead time
    if not len(inputs) or any(_is_active(signal, run.start, middle) for signal in inputs):
        return True
    if not run.is_noisy_before or run_count >= _MIN_STEP_SEQUENCE_RUNS:
        return False
    max_count = _MAX_SMOOTH_REVERSAL_RATE * inputs.shape[1]
    return all(_count_reversals(signal) <= max_count for signal in inputs)


def _is_input_frozen(run: _Run, outputs: FloatArray) -> bool:
    """Whether an input that is no ramp to a set point is constant, and an output is not."""
    middle = (run.start + run.stop) // 2  # until then, the outputs may be settling
    is_active = any(_is_active(signal, middle, run.stop) for signal in outputs)
    return is_active and (run.is_noisy_before or run.ends_with_jump)


def _find_suspect_runs(samples: FloatArray, separators: Sequence[int]) -> list[_Run]:
    """Return each improbably long run of one value. A run continues across gaps."""
    is_repeat = samples[1:] == samples[:-1]
    if np.count_nonzero(is_repeat) < _MIN_FROZEN_LENGTH - 1:
        return []
    is_gap = np.isnan(samples)
    signal = samples
    if is_gap.any():
        signal = samples[~is_gap]
        is_repeat = signal[1:] == signal[:-1]
    repeat_count = np.count_nonzero(is_repeat)
    runs = find_segments(is_repeat) + np.array([0, 1])
    level_count = len(signal) - repeat_count
    repeat_probability = len(runs) / level_count
    if repeat_probability > _MAX_REPEAT_PROBABILITY or level_count < 2 * _MIN_FROZEN_LENGTH:
        return []
    improbable_length = np.log(_FALSE_ALARM_PROBABILITY / level_count) / np.log(repeat_probability)
    runs = runs[np.diff(runs)[:, 0] >= max(improbable_length, _MIN_FROZEN_LENGTH)]
    if not len(runs) or (len(runs) >= _MIN_STEP_SEQUENCE_RUNS and repeat_count > level_count):
        return []

    columns = np.flatnonzero(~is_gap)
    levels, counts = np.unique(signal, return_counts=True)
    quantum = np.diff(levels).min()
    long_run_levels = signal[runs[:, 0]]
    suspects = []
    for start, stop in runs.tolist():
        level = signal[start]
        # A saturation limit, a dead zone or a rest position is extreme, zero, or reached again.
        if level in (levels[0], levels[-1], 0) or np.count_nonzero(long_run_levels == level) > 1:
            continue
        first, last = np.searchsorted(separators, columns[[start - 1, stop - 1]])
        if start == 0 or first != last:
            continue  # a recording that starts in equilibrium
        if counts[np.searchsorted(levels, level)] > 2 * (stop - start):
            continue
        entry = signal[max(start - _ENTRY_LENGTH, 0) : start + 1]
        changes = np.abs(np.diff(entry))
        exit_change = abs(signal[min(stop, len(signal) - 1)] - level)
        min_jump = _MIN_JUMP_QUANTA * quantum
        if changes[-1] <= _SETTLED_TOLERANCE * abs(level):
            continue
        if max(changes[-1], exit_change) <= min_jump:
            continue
        is_oscillating = _count_reversals(entry) >= _MIN_NOISY_REVERSALS
        suspects.append(
            _Run(
                start=int(columns[start]),
                stop=int(columns[stop - 1]) + 1,
                is_noisy_before=is_oscillating and bool(np.median(changes[-3:]) > min_jump),
                ends_with_jump=bool(exit_change > _MIN_JUMP_QUANTA * changes.max()),
            )
        )
    return suspects


def _count_reversals(signal: FloatArray) -> int:
    """Count the samples at which ``signal`` changes direction."""
    directions = np.sign(np.diff(signal))
    return int(np.count_nonzero(directions[1:] * directions[:-1] < 0))


def _is_active(signal: FloatArray, start: int, stop: int) -> bool:
    """Whether ``signal`` changes about as much from ``start`` to ``stop`` as at other times."""
    changes = np.abs(np.diff(signal))
    inside = changes[start : stop - 1]
    inside = inside[~np.isnan(inside)]
    return len(inside) > 0 and bool(inside.mean() > _MIN_ACTIVITY_RATIO * np.nanmean(changes))
