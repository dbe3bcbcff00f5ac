"""Synthetic inputs, derived from the measured ones, under which models are tested for stability."""

import numpy as np

from .._utils.types import FloatArray

MILD_INPUT_COUNT = 4
"""The first this many synthetic inputs stay near the measured amplitude."""

_INPUT_LENGTH = 1000
_MAX_DISCRETE_LEVELS = 3  # a signal with so few levels is a switch, and is never rescaled
_AVERAGING_BLOCK_COUNT = 40  # the extreme means of this many blocks are the levels of the steps


def generate_synthetic_inputs(
    values: FloatArray, output_count: int, rng: np.random.Generator
) -> list[FloatArray]:
    """Return the inputs reversed, shuffled, amplified, slowed, mirrored and held constant.

    ``values`` and each result have one row a signal. The outputs only start each run.
    """
    values = values[:, np.isfinite(values[0])]
    means = values.mean(axis=1, keepdims=True)
    is_fixed = [
        [row < output_count or len(np.unique(signal)) <= _MAX_DISCRETE_LEVELS]
        for row, signal in enumerate(values)
    ]
    lower_bounds = np.where(values.min(axis=1, keepdims=True) < 0, -np.inf, 0.0)
    # Use the window around the output's extreme, where a polynomial is most likely to diverge.
    extreme_index = int(np.abs(values[0] - values[0].mean()).argmax())
    start = max(min(extreme_index - _INPUT_LENGTH // 2, values.shape[1] - _INPUT_LENGTH), 0)
    values = values[:, start : start + _INPUT_LENGTH]
    length = values.shape[1]

    def shuffle_blocks(block_count: int) -> FloatArray:
        blocks = np.array_split(values, block_count, axis=1)
        return np.hstack([blocks[index] for index in rng.permutation(block_count)])

    def scale_inputs(signals: FloatArray, gain: float) -> FloatArray:
        scaled = np.maximum(means + gain * (signals - means), lower_bounds)
        return np.where(is_fixed, signals, scaled)

    shifted = [
        np.roll(signal, row * length // (3 * len(values)))
        for row, signal in enumerate(shuffle_blocks(5))
    ]
    slowed = values.repeat(2, axis=1)
    blocks = np.array_split(values, min(_AVERAGING_BLOCK_COUNT, length), axis=1)
    block_means = np.array([block.mean(axis=1) for block in blocks])
    levels = np.array([block_means.max(axis=0), block_means.min(axis=0)] * 2).T
    steps = levels[:, np.arange(length) * 4 // length]
    steps[:output_count] = values[:output_count]
    return [
        values[:, ::-1],
        shuffle_blocks(8),
        np.array(shifted),
        scale_inputs(shuffle_blocks(6), 1.15),
        scale_inputs(values, 1.35),
        slowed[:, :length],
        slowed[:, length:],
        scale_inputs(values, -1),
        scale_inputs(values, 0.6),
        steps,
        scale_inputs(shuffle_blocks(4), 1.8),
    ]


def exceeds_range(outputs: FloatArray, measured: FloatArray) -> bool:
    """Whether ``outputs`` leave the range of the ``measured`` ones by more than its width."""
    low = np.nanmin(measured)
    high = np.nanmax(measured)
    return bool(((outputs < 2 * low - high) | (outputs > 2 * high - low)).any())
