"""Plots of the selectors that evolve a population: RaMSS, C-RaMSS and the genetic algorithm."""

from itertools import combinations, cycle

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from .._utils.types import FloatArray
from ..models import Model
from ..selectors.genetic import GeneticSelection
from ..selectors.ramss import RaMSSSelection
from ..selectors.selection import Selection
from .labels import MAX_LABELLED_TERMS, REFERENCE_COLOR, UNMARKED_COLOR, find_marked_columns, label

_LINE_STYLES = ("-", "--", "-.", ":")
_UNIT_LIMITS = (-0.03, 1.03)  # the margin keeps lines at 0 and 1 off the frame
_MAX_CORRELATED_TERMS = 5  # their ten pairs use all of the colour cycle


def rips(run: RaMSSSelection, truth: Model | None = None, ax: Axes | None = None) -> Axes:
    """Plot every term's inclusion probability, by iteration."""
    ax = ax or plt.figure().add_subplot()
    _draw_term_histories(ax, run, run.rips, truth)
    ax.set(xlabel="iteration", ylabel="RIP")
    return ax


def mean_sizes(run: RaMSSSelection, truth: Model | None = None, ax: Axes | None = None) -> Axes:
    """Plot the average model size, by iteration."""
    ax = ax or plt.figure().add_subplot()
    ax.plot(np.arange(1, run.iterations + 1), run.mean_sizes)
    if truth is not None:
        ax.axhline(len(truth.terms), color=REFERENCE_COLOR, linestyle=":", label="true size")
        ax.legend(loc="lower right")
    ax.set(xlabel="iteration", ylabel="mean size", ylim=(0, None))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return ax


def correlations(run: RaMSSSelection, truth: Model | None = None, ax: Axes | None = None) -> Axes:
    """Plot the correlation of each pair among the first five marked terms, by iteration."""
    ax = ax or plt.figure().add_subplot()
    marked = find_marked_columns(run, truth)[:_MAX_CORRELATED_TERMS]
    labels = [label(run.candidates[j]) for j in marked]
    matrices = run.correlations(marked)
    for (a, b), style in zip(combinations(range(len(marked)), 2), cycle(_LINE_STYLES)):
        ax.plot(matrices[:, a, b], style, label=f"{labels[a]} with {labels[b]}")
    ax.set(xlabel="iteration", ylabel="correlation", ylim=_UNIT_LIMITS)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    if len(marked) > 1:
        ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.22), ncols=2, fontsize="small")
    return ax


def ramss_run(run: RaMSSSelection, truth: Model | None = None) -> Figure:
    """Plot the RIPs above the mean size."""
    figure, top, bottom = _create_stacked_axes()
    rips(run, truth, top)
    top.set(xlabel="")
    mean_sizes(run, truth, bottom)
    return figure


def genetic_run(run: GeneticSelection, truth: Model | None = None) -> Figure:
    """Plot each term's frequency in the population, above the best and the median cost."""
    figure, top, bottom = _create_stacked_axes()
    _draw_term_histories(top, run, run.frequencies, truth)
    top.set(ylabel="fraction of models")
    bottom.plot(run.best_costs, label="best")
    bottom.plot(run.median_costs, "--", label="median")
    bottom.set(xlabel="generation", ylabel="cost")
    bottom.legend()
    return figure


def _create_stacked_axes() -> tuple[Figure, Axes, Axes]:
    figure, (top, bottom) = plt.subplots(
        2, sharex=True, figsize=(6.4, 5), height_ratios=[2, 1], layout="constrained"
    )
    return figure, top, bottom


def _draw_term_histories(
    ax: Axes, run: Selection, fractions: FloatArray, truth: Model | None
) -> None:
    """Draw one line a term. ``fractions`` has one row an iteration, and one column a term."""
    marked = find_marked_columns(run, truth)[:MAX_LABELLED_TERMS]
    others = np.delete(fractions, marked, axis=1)
    other_count = others.shape[1]
    # One line with NaN separators renders far faster than hundreds of lines.
    x = np.tile(np.append(np.arange(len(fractions)), np.nan), other_count)
    y = np.vstack([others, np.full(other_count, np.nan)]).T.ravel()
    ax.plot(x, y, color=UNMARKED_COLOR, linewidth=0.8, label="others")
    for j, style in zip(marked, cycle(_LINE_STYLES)):
        ax.plot(fractions[:, j], style, label=label(run.candidates[j]))
    ax.set_ylim(_UNIT_LIMITS)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, fontsize="small")
