"""Rearrange and subsample data. Every array has one row a signal, and NaN after each segment."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from .._utils.types import FloatArray
from .dataset import Dataset
from .segments import find_complete_windows, find_segments

# An excerpt is drawn in blocks: enough of them to vary, and none so long that it dominates.
_MIN_BLOCK_COUNT = 8
_MAX_BLOCK_LENGTH = 1000


def concatenate_segments(segments: Iterable[FloatArray]) -> FloatArray:
    """Concatenate ``segments``, with a column of NaN after each."""
    return np.hstack([part for values in segments for part in (values, values[:, :1] * np.nan)])


def concatenate_sorted_segments(dataset: Dataset) -> FloatArray:
    """Concatenate the complete segments, in an order independent of that of the recordings."""
    segments = [dataset.values[:, start:stop] for start, stop in dataset.find_segments().tolist()]
    segments.sort(key=lambda values: (values.shape[1], *values[:, :2].ravel()))
    return concatenate_segments(segments)


def sample_excerpt(
    values: FloatArray,
    history: int,
    row_count: int,
    segment_length: float,
    rng: np.random.Generator,
) -> FloatArray:
    """Draw random blocks of about ``row_count`` complete rows in total.

    The blocks are cut into segments of about ``segment_length`` rows, each of which is preceded
    by its ``history`` samples.
    """
    rows = np.flatnonzero(find_complete_windows(np.isfinite(values).all(axis=0), history + 1))
    block_count = min(max(_MIN_BLOCK_COUNT, len(rows) // _MAX_BLOCK_LENGTH), len(rows))
    blocks = np.array_split(rows, block_count)
    drawn_count = max(round(block_count * row_count / len(rows)), 1)
    is_drawn = np.zeros(values.shape[1], dtype=bool)
    for index in rng.permutation(block_count)[:drawn_count]:
        is_drawn[blocks[index]] = True
    segments = []
    for start, stop in find_segments(is_drawn).tolist():
        segment_count = max(round((stop - start) / segment_length), 1)
        edges = np.linspace(start, stop, segment_count + 1).astype(int)
        segments += [values[:, first - history : last] for first, last in pairwise(edges)]
    return concatenate_segments(segments)
