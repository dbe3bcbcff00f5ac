"""Recursive filters that restart at each segment: for noise models and for sensitivities."""

import numpy as np

from .._utils.jit import compile_vector_kernel
from .._utils.types import BoolArray, FloatArray
from ..terms import Noise


def whiten_series(noise: Noise, series: FloatArray, rows: BoolArray) -> FloatArray:
    """Apply the filter that turns the disturbance ``v`` of ``noise`` into its innovation ``e``.

    Args:
        noise: The noise model.
        series: Shape ``(length,)`` or ``(series_count, length)``; zero outside ``rows``.
        rows: Shape ``(length,)``. The filter restarts at each of its segments.
    """
    if not noise.is_coloured:
        return series
    filtered = np.array(series, dtype=np.float64, ndmin=2, order="C")
    if filtered.ndim != 2 or np.shape(rows) != filtered.shape[1:]:
        raise ValueError(
            f"rows must mark each sample of series; got shapes {np.shape(rows)} and "
            f"{np.shape(series)}"
        )
    feedforward = np.negative(noise.ar, dtype=float)
    feedback = np.negative(noise.ma, dtype=float).reshape(-1, 1)
    apply_recursive_filter(filtered, feedforward, feedback, rows)
    return filtered.reshape(np.shape(series))


@compile_vector_kernel
def apply_recursive_filter(
    series: FloatArray, feedforward: FloatArray, feedback: FloatArray, rows: BoolArray
) -> None:
    """Filter each row of ``series`` in place, from a zero state in each segment of ``rows``.

    Args:
        series: Shape ``(series_count, length)``.
        feedforward: The weight of each past input, from lag 1.
        feedback: The weight of each past result, from lag 1: shape ``(order, 1)``, or
            ``(order, length)`` for a time-varying filter.
        rows: Shape ``(length,)``.
    """
    length = len(rows)
    history = np.zeros(length, np.int64)  # how many samples of its segment precede each sample
    for k in range(1, length):
        history[k] = history[k - 1] + 1 if rows[k] and rows[k - 1] else 0

    if len(feedforward):
        original = np.empty(length)
        for j in range(len(series)):
            signal = series[j]
            for k in range(length):
                original[k] = signal[k]
            for i in range(len(feedforward)):
                shifted = signal[i + 1 :]
                shifted_history = history[i + 1 :]
                for k in range(len(shifted)):
                    shifted[k] += feedforward[i] * original[k] if shifted_history[k] > i else 0.0

    if not len(feedback):
        return
    # Four series at a time hide the latency of the recursion. The last may be repeated.
    last = len(series) - 1
    for j in range(0, len(series), 4):
        series_0 = series[j]
        series_1 = series[min(j + 1, last)]
        series_2 = series[min(j + 2, last)]
        series_3 = series[min(j + 3, last)]
        for k in range(length):
            sum_0 = series_0[k]
            sum_1 = series_1[k]
            sum_2 = series_2[k]
            sum_3 = series_3[k]
            column = np.uint64(min(k, feedback.shape[1] - 1))
            lag = min(len(feedback), history[k])
            while lag > 0:
                weight = feedback[np.uint64(lag - 1), column]
                past = np.uint64(k - lag)
                sum_0 += weight * series_0[past]
                sum_1 += weight * series_1[past]
                sum_2 += weight * series_2[past]
                sum_3 += weight * series_3[past]
                lag -= 1
            series_0[k] = sum_0
            series_1[k] = sum_1
            series_2[k] = sum_2
            series_3[k] = sum_3
