"""Weighted inner products of monomials, computed without storing their columns.

A candidate is its *head* (all factors but the last) times its *tail* (the last factor).
Neighbouring candidates mostly share their head, and there are few distinct tails. So the inner
product of a term ``a`` with a candidate is that of the head with ``a`` times the tail, and both of
those are computed once for many candidates.
"""

from typing import NamedTuple

import numpy as np

from .._utils.chunks import MAX_CHUNK_OPERATIONS, iter_chunks
from .._utils.jit import compile_vector_kernel, inline_kernel
from .._utils.types import FloatArray, IntArray
from ..terms import Candidates
from ..terms.evaluation import evaluate_term
from .protocol import BLOCK_VALUE_COUNT

_MAX_BLOCK_LENGTH = 768  # samples at a time, so that the rows in use stay in the fastest cache
_MAX_PRODUCT_ROWS = 200  # left terms times tails in one call, for the same reason
_HEADS_PER_GROUP = 4  # with two products, eight sums from six loads: the multipliers stay busy
_CACHE_LINE_VALUES = 8


class FactoredTerms(NamedTuple):
    """Candidates, split into heads and tails.

    Attributes:
        positions: One row a candidate, padded to at least three factors.
        tail_positions: The position of each distinct tail.
        tail_indices: Each candidate's index into ``tail_positions``.
    """

    positions: IntArray
    tail_positions: IntArray
    tail_indices: IntArray


def factor_terms(candidates: Candidates, positions: IntArray, ones_position: int) -> FactoredTerms:
    """Split ``candidates``, which have these ``positions``, for `compute_moments`."""
    if positions.shape[1] < 3:
        padding = np.full((len(positions), 3 - positions.shape[1]), ones_position)
        positions = np.hstack([padding, positions])
    tail_indices = candidates.table[:, -1].copy()
    tail_positions = np.full(len(candidates.variables) + 1, ones_position)
    tail_positions[tail_indices] = positions[:, -1]
    return FactoredTerms(positions, tail_positions, tail_indices)


def compute_moments(
    signals: FloatArray, left: IntArray, right: FactoredTerms, weights: FloatArray, history: int
) -> FloatArray:
    """Sum ``weights`` times each ``left`` term times each ``right`` term, from ``history`` on.

    Returns:
        An array of shape ``(len(left), len(right.positions))``.
    """
    moments = np.zeros((len(left), len(right.positions)))
    for first, last in iter_chunks(0, len(left), _MAX_PRODUCT_ROWS // len(right.tail_positions)):
        operations_per_sample = (last - first) * right.positions.size + 20
        chunk_length = _HEADS_PER_GROUP * MAX_CHUNK_OPERATIONS // operations_per_sample
        for start, stop in iter_chunks(history, len(weights), chunk_length):
            _accumulate_moments(
                signals, left[first:last], *right, weights, start, stop, moments[first:last]
            )
    return moments


@inline_kernel
def _find_head_starts(positions: IntArray) -> IntArray:
    """Return the first candidate of each run that shares a head, and then the candidate count."""
    head_starts = np.zeros(len(positions) + 1, np.int64)
    head_count = 0
    for j in range(len(positions)):
        is_new_head = j == 0
        for factor in range(positions.shape[1] - 1):
            is_new_head |= positions[j, factor] != positions[j - 1, factor]
        head_count += is_new_head
        head_starts[head_count] = j + 1
    return head_starts[: head_count + 1]


@inline_kernel
def _allocate_aligned(height: int, width: int) -> FloatArray:
    """Return zeros whose rows start on a cache line: those load half as fast again."""
    memory = np.zeros(height * width + _CACHE_LINE_VALUES)
    start = -np.int64(memory.ctypes.data) // 8 % _CACHE_LINE_VALUES
    return memory[start : start + height * width].reshape((height, width))


@inline_kernel
def _multiply_heads(
    work: FloatArray, row_a: np.uint64, row_b: np.uint64, length: int, sums: FloatArray
) -> None:
    """Store in ``sums`` the inner products of the first four rows of ``work`` with two others."""
    a_0 = a_1 = a_2 = a_3 = b_0 = b_1 = b_2 = b_3 = 0.0
    for t in range(length):
        a = work[row_a, t]
        b = work[row_b, t]
        a_0 += work[0, t] * a
        a_1 += work[1, t] * a
        a_2 += work[2, t] * a
        a_3 += work[3, t] * a
        b_0 += work[0, t] * b
        b_1 += work[1, t] * b
        b_2 += work[2, t] * b
        b_3 += work[3, t] * b
    sums[0, row_a] = a_0
    sums[1, row_a] = a_1
    sums[2, row_a] = a_2
    sums[3, row_a] = a_3
    sums[0, row_b] = b_0
    sums[1, row_b] = b_1
    sums[2, row_b] = b_2
    sums[3, row_b] = b_3


@compile_vector_kernel
def _accumulate_moments(
    signals: FloatArray,
    left: IntArray,
    positions: IntArray,
    tail_positions: IntArray,
    tail_indices: IntArray,
    weights: FloatArray,
    start: int,
    stop: int,
    out: FloatArray,
) -> None:
    """Add the moments over samples ``start`` to ``stop`` to ``out``.

    For one block of samples, ``work`` holds a group of heads, and then the product of each tail
    with each weighted left term.
    """
    head_starts = _find_head_starts(positions)
    head_count = len(head_starts) - 1
    left_count = len(left)
    height = _HEADS_PER_GROUP + left_count * len(tail_positions)
    width = min(_MAX_BLOCK_LENGTH, BLOCK_VALUE_COUNT // height, stop - start)
    width = (width // _CACHE_LINE_VALUES + 1) * _CACHE_LINE_VALUES
    work = _allocate_aligned(height, width)
    sums = np.zeros((_HEADS_PER_GROUP, height))
    needed_rows = np.zeros(height, np.int64)
    is_tail_listed = np.zeros(height, np.int64)

    for first in range(start, stop, width):
        length = min(width, stop - first)
        for i in range(left_count):
            evaluate_term(signals, left[i], weights[first:], first, work[0, :length])
            for tail in range(len(tail_positions)):
                product = work[_HEADS_PER_GROUP + tail * left_count + i, :length]
                evaluate_term(signals, tail_positions[tail : tail + 1], work[0], first, product)

        for group_start in range(0, head_count, _HEADS_PER_GROUP):
            group_stop = min(group_start + _HEADS_PER_GROUP, head_count)
            for head in range(group_start, group_stop):
                j = head_starts[head]
                first_factor = signals[positions[j, 0] + first :]
                head_values = work[head - group_start, :length]
                evaluate_term(signals, positions[j, 1:-1], first_factor, first, head_values)

            needed_count = 0
            for j in range(head_starts[group_start], head_starts[group_stop]):
                tail = tail_indices[j]
                if not is_tail_listed[tail]:
                    is_tail_listed[tail] = 1
                    for i in range(left_count):
                        needed_rows[needed_count] = _HEADS_PER_GROUP + tail * left_count + i
                        needed_count += 1
            # With an odd count, the last pair includes a row left from an earlier group.
            for pair in range(0, needed_count, 2):
                row_a = np.uint64(needed_rows[pair])
                row_b = np.uint64(needed_rows[pair + 1])
                _multiply_heads(work, row_a, row_b, length, sums)

            for head in range(group_start, group_stop):
                for j in range(head_starts[head], head_starts[head + 1]):
                    tail = tail_indices[j]
                    is_tail_listed[tail] = 0
                    first_row = _HEADS_PER_GROUP + tail * left_count
                    for i in range(left_count):
                        out[i, j] += sums[head - group_start, first_row + i]
