"""Find gross outliers: values that an empty interval separates from all the others."""

import math

import numpy as np

from .._utils.jit import compile_kernel
from .._utils.types import BoolArray, FloatArray, IntArray
from .segments import find_segments

MIN_SAMPLE_COUNT = 20
"""Fewer samples do not show a signal's range."""

_SUBSAMPLE_SIZE = 500  # for the median and the bulk's radius
_BULK_QUANTILE = 0.8  # of the distances from the median, so up to a fifth may be outliers
# A gross outlier is this many times further from the median than any other value, times the tail
# weight: how far those others reach beyond the bulk. That is about 25 standard deviations for 1,000
# Gaussian samples. It marks a valid sample in 1 of 500 Cauchy signals of that length.
_MIN_OUTLIER_RATIO = 3
_RESPONSE_LENGTH = 100  # samples within which an output responds to an input, as in screening
_MIN_RESPONSE_RATIO = 1.5  # of the largest deviation at other times
_MAX_RARE_FRACTION = 1 - _BULK_QUANTILE  # of an input's samples that leave its usual level
_COINCIDENCE_PROBABILITY = 1e-5  # at one lag, so 1 in 1,000 over all of them
_MAX_EVENT_COUNT = 200  # bounds the cost of a test for a response


def find_gross_outliers(values: FloatArray, output_count: int) -> list[BoolArray | None]:
    """Mark each signal's outliers, except large inputs and outputs that explain each other."""
    separated = [find_separated_values(signal) for signal in values]
    masks = list(separated)
    for row in range(output_count, len(values)):
        for output_row in range(output_count):
            if separated[row] is None and separated[output_row] is None:
                continue
            with np.errstate(over="ignore", invalid="ignore"):
                response = _find_response(
                    values[row], separated[row], values[output_row], separated[output_row]
                )
            if response is not None:
                masks[row] = None
                outliers = masks[output_row]
                masks[output_row] = None if outliers is None else outliers & ~response
    return masks


def _find_response(
    u: FloatArray, pulses: BoolArray | None, y: FloatArray, outliers: BoolArray | None
) -> BoolArray | None:
    """Mark the ``outliers`` of ``y`` that ``u`` explains. Return None if it shows no effect."""
    u_deviations = _compute_deviations(u)
    y_deviations = _compute_deviations(y)
    if outliers is None:
        outliers = np.zeros(len(y), dtype=bool)
    runs = find_segments(outliers)
    starts = runs[:, 0]
    if pulses is None and 0 < np.mean(u_deviations > 0) <= _MAX_RARE_FRACTION:
        pulses = u_deviations > 0  # steps or pulses without noise

    if pulses is not None:
        windows = np.zeros(len(y), dtype=bool)
        for start, stop in find_segments(pulses).tolist():
            windows[start : stop + _RESPONSE_LENGTH] = True
        y_deviations[pulses & (y == u)] = 0  # a failed logger writes one value to every channel
        onsets = find_segments(pulses)[:, 0]
        peak = _find_common_peak(y_deviations, onsets)
        changes = np.abs(np.diff(y_deviations, prepend=y_deviations[0]))
        is_quiet = ~(windows | outliers | np.isnan(y))
        if np.count_nonzero(is_quiet) >= MIN_SAMPLE_COUNT:
            threshold = _MIN_RESPONSE_RATIO * float(y_deviations[is_quiet].max())
        else:
            known = y_deviations[~np.isnan(y)]
            threshold = (
                _MIN_OUTLIER_RATIO**2 * float(np.quantile(known, 0.25)) if len(known) else 0.0
            )
        if peak <= threshold and not _is_large_after(changes, onsets):
            return None
        # A larger pulse has a larger response, possibly through a nonlinear gain.
        peak *= (u_deviations[pulses].max() / np.median(u_deviations[pulses])) ** 2
        runs = runs[windows[starts]]
    elif _follows_extremes(u, starts):
        peak = float(np.median(y_deviations[starts]))
    else:
        return None

    response = np.zeros(len(y), dtype=bool)
    for start, stop in runs.tolist():
        response[start:stop] = y_deviations[start] <= _MIN_OUTLIER_RATIO * peak
    return response


def _follows_extremes(u: FloatArray, events: IntArray) -> bool:
    """Whether ``events`` follow high values of ``u``, or low ones, as a switch's output does."""
    reversed_events = len(u) - 1 - events
    heights = [u - np.fmin.reduce(u), np.fmax.reduce(u) - u]
    return any(_is_large_after(np.fmax(height[::-1], 0), reversed_events) for height in heights)


def _compute_deviations(signal: FloatArray) -> FloatArray:
    """Return each sample's distance from the median, or zero for a gap."""
    known = signal[~np.isnan(signal)]
    median = np.quantile(known, 0.5, method="lower") if len(known) else 0.0
    return np.asarray(np.fmax(np.abs(signal - median), 0))


def _find_common_peak(magnitudes: FloatArray, events: IntArray) -> float:
    """Return the largest value that ``magnitudes`` reach at one lag after most ``events``."""
    padded = np.concatenate([magnitudes, np.zeros(_RESPONSE_LENGTH)])
    table = padded[events[:_MAX_EVENT_COUNT, None] + np.arange(_RESPONSE_LENGTH + 1)]
    return float(np.quantile(table, 0.5, axis=0, method="lower").max())


def _is_large_after(magnitudes: FloatArray, events: IntArray) -> bool:
    """Whether the common peak of ``magnitudes`` after ``events`` is too large for chance."""
    count = min(len(events), _MAX_EVENT_COUNT)
    majority = count // 2 + 1
    tail = (_COINCIDENCE_PROBABILITY / math.comb(count, majority)) ** (1 / majority)
    threshold = np.quantile(magnitudes, 1 - tail, method="higher")
    return bool(_find_common_peak(magnitudes, events) > threshold)


def find_separated_values(signal: FloatArray) -> BoolArray | None:
    """Mark the values far beyond all others, or return None if there are none."""
    subsample = np.sort(signal[:: len(signal) // _SUBSAMPLE_SIZE | 1])
    subsample = subsample[: subsample.searchsorted(np.nan)]
    if len(subsample) < MIN_SAMPLE_COUNT:
        return None
    median = subsample[len(subsample) // 2]
    max_distance = _find_max_valid_distance(np.ascontiguousarray(signal), subsample)
    if max_distance == np.inf:
        return None
    with np.errstate(over="ignore"):
        return np.asarray(np.abs(signal - median) > max_distance)


@compile_kernel
def _find_max_valid_distance(signal: FloatArray, subsample: FloatArray) -> float:
    """Return the distance from the sorted ``subsample``'s median beyond which values are outliers.

    It is inf if there are none.
    """
    median = subsample[len(subsample) // 2]
    # Values at the median, such as days without rain, say nothing of the spread.
    distinct_count = 0
    for value in subsample:
        distinct_count += value != median
    if not distinct_count:
        return np.inf
    low = 0
    high = len(subsample) - 1
    for _ in range(distinct_count - 1 - int(_BULK_QUANTILE * (distinct_count - 1))):
        if median - subsample[low] > subsample[high] - median:
            low += 1
        else:
            high -= 1
    radius = max(median - subsample[low], subsample[high] - median)

    reach = radius
    while True:
        limit = _MIN_OUTLIER_RATIO * reach * (reach / radius)
        outside_count = 0
        for value in signal:
            outside_count += abs(value - median) > limit
        if not outside_count:
            return np.inf
        previous_reach = reach
        for value in signal:
            distance = abs(value - median)
            if reach < distance <= limit:
                reach = distance
        if reach == previous_reach:
            return limit
