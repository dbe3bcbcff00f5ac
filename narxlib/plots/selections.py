"""Plots of the models that a selector compared: paths, probabilities and ensembles."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from ..consensus import ConsensusSelection
from ..models import Model
from ..selectors.forward import ForwardSelection
from ..selectors.ifrols import IFROLSSelection
from ..selectors.posterior import Posterior
from ..selectors.search import SearchSelection
from .labels import MAX_LABELLED_TERMS, REFERENCE_COLOR, UNMARKED_COLOR, find_marked_columns, label

_EXTRA_STEP_COUNT = 3  # enough steps past the selected model to show that the error is flat
_EXTRA_TERM_COUNT = 2  # bars beyond the selected model's size, to show the best rejected terms
_TOTAL_MARKER_AREA = 1500  # in points², divided among an ensemble's members by weight
_MIN_LOG_LIMIT = 1e-300  # an exact fit has error 0, which a log axis cannot show


def forward_path(run: ForwardSelection, truth: Model | None = None) -> Figure:
    """Plot the error after each step, up to three steps past the selected model."""
    step_count = min(run.steps + _EXTRA_STEP_COUNT, len(run.path))
    steps = np.arange(step_count)
    errors = run.errors[steps + 1]
    is_marked = np.isin(run.path[steps], find_marked_columns(run, truth))
    marked_label = "selected" if truth is None else "true term"
    unmarked_label = "not selected" if truth is None else "spurious term"

    figure, ax = plt.subplots(figsize=(6.4, 1.5 + 0.28 * step_count), layout="constrained")
    ax.plot(errors, steps, color=UNMARKED_COLOR)
    ax.plot(errors[is_marked], steps[is_marked], "o", markersize=8, label=marked_label)
    ax.plot(errors[~is_marked], steps[~is_marked], "X", markersize=8, label=unmarked_label)
    ax.axhline(run.steps - 0.5, color=REFERENCE_COLOR, linestyle=":", label="end of the model")
    ax.set_yticks(steps, [_format_step(run, step) for step in range(step_count)])
    if not step_count:
        ax.set_xlim(0.1, 1)  # a log axis cannot autoscale without data
    ax.set(xscale="log", xlabel="fraction of the output unexplained", ylabel="step")
    left, right = ax.get_xlim()
    tick_multiples = [1, 2, 5] if np.log10(right / left) < 2 else [1]
    ax.xaxis.set_major_locator(LogLocator(subs=tick_multiples, numticks=6))
    ax.xaxis.set_minor_locator(NullLocator())
    ax.xaxis.set_major_formatter("{x:g}")
    ax.set_ylim(step_count, -1)
    ax.legend(loc="upper left")
    return figure


def ifrols_paths(run: IFROLSSelection, truth: Model | None = None) -> Figure:
    """Plot each path's sum of ERRs, beside that of the first search."""
    numbers = np.arange(1, len(run.paths) + 1)
    percentages = np.array([100 * (1 - path.error) for path in run.paths])
    marked_terms = set(run.terms if truth is None else truth.terms)
    is_marked = np.array([set(path.terms) == marked_terms for path in run.paths])
    marked_label = "selected model" if truth is None else "true model"
    first_label = f"first search, {len(run.first.indices)} terms"

    figure, ax = plt.subplots(layout="constrained")
    ax.plot(numbers[is_marked], percentages[is_marked], "o", label=marked_label)
    ax.plot(numbers[~is_marked], percentages[~is_marked], "X", label="another model")
    ax.axhline(100 * (1 - run.first.error), color=REFERENCE_COLOR, linestyle=":", label=first_label)
    ax.set(xlabel="path", ylabel="sum of ERRs (%)")
    ax.ticklabel_format(useOffset=False)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def term_probabilities(
    run: Posterior | SearchSelection, truth: Model | None = None, ax: Axes | None = None
) -> Axes:
    """Plot the probabilities of the most probable terms. The marked ones are coloured."""
    ax = ax or plt.figure(layout="constrained").add_subplot()
    probabilities = run.term_probabilities
    marked = find_marked_columns(run, truth)
    max_bar_count = max(MAX_LABELLED_TERMS, len(run.indices) + _EXTRA_TERM_COUNT)
    columns = np.argsort(-probabilities, kind="stable")[:max_bar_count]
    colors = ["C0" if j in marked else UNMARKED_COLOR for j in columns]
    ax.barh(range(len(columns)), probabilities[columns], color=colors)
    ax.set_yticks(range(len(columns)), [label(run.candidates[j]) for j in columns])
    ax.set(xlabel="probability of the term", xlim=(0, 1), ylim=(len(columns) - 0.4, -0.6))
    return ax


def posterior(run: Posterior, truth: Model | None = None) -> Figure:
    """Plot the most probable terms, beside the probability of each size."""
    figure, (left, right) = plt.subplots(1, 2, width_ratios=[3, 2], layout="constrained")
    term_probabilities(run, truth, left)
    right.bar(range(len(run.size_probabilities)), run.size_probabilities)
    right.set(xlabel="number of terms", ylabel="probability", ylim=(0, 1))
    right.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def committee(run: ConsensusSelection, truth: Model | None = None) -> Figure:
    """Plot each ensemble member's free-run error by its size. A marker's area is its weight."""
    figure, ax = plt.subplots(layout="constrained")
    is_weighted = run.votes > 0
    ax.plot(
        run.sizes[~is_weighted],
        run.errors[~is_weighted],
        ".",
        color=UNMARKED_COLOR,
        label="zero weight",
    )
    areas = _TOTAL_MARKER_AREA * run.votes[is_weighted]
    ax.scatter(run.sizes[is_weighted], run.errors[is_weighted], areas, label="weight (area)")
    ax.plot(len(run.indices), run.error, "*", color="C1", markersize=14, label="final model")
    if truth is not None:
        ax.axvline(len(truth.terms), color=REFERENCE_COLOR, linestyle=":", label="true size")
    ax.set(xlabel="number of terms", ylabel="free-run RMSE", yscale="log")
    # The upper limit follows the median, since the worst members' errors can be far larger.
    min_error = max(min(run.errors.min(), run.error), _MIN_LOG_LIMIT)
    ax.set_ylim(min_error / 1.3, 3 * max(np.median(run.errors), min_error))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def _format_step(run: ForwardSelection, step: int) -> str:
    """Return the term that a step adds, followed by those that it prunes."""
    addition = f"+ {label(run.candidates[run.path[step]])}"
    removals = [f"− {label(run.candidates[j])}" for j in run.pruned[step]]
    return "  ".join([addition, *removals])
