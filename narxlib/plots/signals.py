"""Draw signals against time, at a cost that does not grow with their length."""

from collections.abc import Iterable

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._utils.types import FloatArray, IntArray
from ..data import Dataset
from .labels import REFERENCE_COLOR
from .sample_axis import SampleAxis

MAX_BIN_COUNT = 1500
"""A longer signal is reduced to this many bins, which exceeds a panel's width in pixels."""

_GAP_STRIP_HEIGHT = 0.04  # as a fraction of the panel


def create_panels(count: int, height: float, axis: SampleAxis) -> tuple[Figure, list[Axes]]:
    """Return a figure of ``height`` inches, and its ``count`` panels over one sample axis."""
    figure = plt.figure(figsize=(6.4, height), layout="constrained")
    axes = list(figure.subplots(count, sharex=True, squeeze=False)[:, 0])
    axes[-1].set_xlabel(axis.title)
    return figure, axes


def compute_bin_starts(length: int) -> IntArray:
    """Return the first index of each of at most `MAX_BIN_COUNT` equal bins."""
    return np.arange(0, length, length // MAX_BIN_COUNT + 1)


def draw_signal(
    ax: Axes,
    axis: SampleAxis,
    values: FloatArray,
    start: int = 0,
    *,
    color: str,
    label: str | None = None,
    linewidth: float = 0.9,
    zorder: float | None = None,
) -> None:
    """Draw ``values`` from sample ``start``, by each bin's extremes, which keeps every spike."""
    bin_starts = compute_bin_starts(len(values))
    minima = np.fmin.reduceat(values, bin_starts)
    maxima = np.fmax.reduceat(values, bin_starts)
    # A bin between two gaps has no line segment, so it needs a marker.
    is_gap = np.pad(np.isnan(minima), 1, constant_values=True)
    is_isolated = is_gap[:-2] & ~is_gap[1:-1] & is_gap[2:]
    ax.plot(
        axis.to_coordinates(start + bin_starts.repeat(2)),
        np.column_stack([minima, maxima]).ravel(),
        marker="." if is_isolated.any() else "",
        markevery=is_isolated.repeat(2),
        color=color,
        label=label,
        linewidth=linewidth,
        zorder=zorder,
    )
    ax.ticklabel_format(axis="y", useOffset=False)
    axis.format_ticks(ax)


def mark_discontinuities(axes: Iterable[Axes], axis: SampleAxis, dataset: Dataset) -> None:
    """Draw a grey strip under each gap, and a dotted line between recordings."""
    separators = [recording.stop for recording in dataset.recording_slices[:-1]]
    is_gap = ~dataset.find_complete_rows(0)
    is_gap[separators] = False
    bin_starts = compute_bin_starts(len(is_gap))
    edges = axis.to_coordinates(np.append(bin_starts, len(is_gap)) - 0.5)
    has_gap = np.logical_or.reduceat(is_gap, bin_starts)
    strips = list(zip(edges[:-1][has_gap], np.diff(edges)[has_gap], strict=True))
    for ax in axes:
        transform = ax.get_xaxis_transform()
        ax.broken_barh(
            strips, (0, _GAP_STRIP_HEIGHT), transform=transform, color="0.6", linewidth=0.8
        )
        if separators:
            ax.vlines(separators, 0, 1, transform=transform, color=REFERENCE_COLOR, linestyle=":")
