"""Find segments, which are runs of consecutive samples, in boolean masks."""

from collections.abc import Sequence

import numpy as np

from .._utils.types import BoolArray, IntArray


def find_segments(mask: BoolArray) -> IntArray:
    """Return the start and stop of each run of True values, with shape ``(segment_count, 2)``."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges.reshape(-1, 2)


def find_recording_windows(length: int, separators: Sequence[int], window_length: int) -> BoolArray:
    """Mark each of ``length`` samples at which a window within one recording ends."""
    mask = np.ones(length, dtype=bool)
    mask[: window_length - 1] = False
    for separator in separators:
        mask[separator : separator + window_length] = False
    return mask


def find_complete_windows(mask: BoolArray, window_length: int) -> BoolArray:
    """Mark each index at which a window of ``window_length`` True values ends."""
    window_ends = np.zeros(len(mask), dtype=bool)
    if not window_length or mask.all():
        window_ends[max(window_length - 1, 0) :] = True
    elif window_length <= len(mask):
        false_counts = np.concatenate([[0], np.cumsum(~mask)])
        is_complete = false_counts[window_length:] == false_counts[:-window_length]
        window_ends[window_length - 1 :] = is_complete
    return window_ends
