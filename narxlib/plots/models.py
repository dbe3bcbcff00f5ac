"""Plots of a model on a data set. Each function returns a Figure.

Several recordings are concatenated and separated by dotted lines. A grey strip marks each gap.
"""

from collections.abc import Sequence
from textwrap import fill

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._utils.types import BoolArray, FloatArray
from ..data import Dataset, Signals, read_dataset
from ..models import Model
from ..models.tables import iter_contributions
from ..prediction import Forecast
from ..simulation import simulate_dataset
from ..terms import Equation, EquationSystem
from ..validation.scores import compute_rms, predict_one_step, simulate_for_scoring
from .labels import label
from .sample_axis import SampleAxis
from .signals import (
    MAX_BIN_COUNT,
    compute_bin_starts,
    create_panels,
    draw_signal,
    mark_discontinuities,
)

_MEASURED_COLOR = "0.25"
_PREDICTION_COLOR = "C0"
_FREE_RUN_COLOR = "C1"
_AXIS_LABEL_WIDTH = 24  # characters that fit beside a panel
_TITLE_WIDTH = 80  # characters that fit above one
_CLOSE_UP_LENGTH = 200  # few enough samples to tell apart
_MAX_TERM_PANELS = 7  # for each output; more do not fit on a page
# A diverging signal would flatten the others, so an axis extends at most this many ranges.
_MAX_FIT_MARGIN = 2
_MAX_FORECAST_MARGIN = 10
_CLIPPING_MARGINS = 9  # far outside the panel, but small enough that autoscaling cannot overflow
# The past that precedes a forecast. With more, the forecast would be too narrow to read.
_PAST_TO_HORIZON_RATIO = 3
_MIN_PAST_LENGTH = 50


def plot_fit(model: Model, u: Signals, y: Signals) -> Figure:
    """Plot each measured output with the free run and the one-step prediction, above their errors.

    The scores in the legend are those of `validate`. The free run restarts after each gap. Data
    too long to show their detail also get a close-up of their middle.
    """
    dataset = _read_plotted_dataset(model, u, y)
    axis = SampleAxis.from_dataset(dataset)
    rows = model.system.find_scored_rows(dataset)
    predictions = predict_one_step(model.system, dataset)
    scored_runs = simulate_for_scoring(model.system, dataset)
    # A diverged run is scored as inf throughout, but is drawn as far as it is finite.
    runs = simulate_dataset(model.system, dataset) if np.isinf(scored_runs).any() else scored_runs

    output_count = len(model.outputs)
    heights = [2.0, 1.1, 1.3] if len(rows) > MAX_BIN_COUNT else [2.0, 1.1]
    figure = plt.figure(figsize=(6.4, (1.5 + sum(heights)) * output_count), layout="constrained")
    axes = figure.subplots(len(heights) * output_count, height_ratios=heights * output_count)
    close_up_start = int(np.flatnonzero(rows)[rows.sum() // 2])
    for index, output_axes in enumerate(axes.reshape(output_count, -1)):
        measured = dataset.values[index]
        run_label = f"free run: {_format_rmse(measured - scored_runs[index], rows)}"
        is_overflow = np.isinf(runs[index])
        if is_overflow.any():
            overflow_index = int(is_overflow.argmax())
            run_label += f" at sample {overflow_index}"
            (x,) = axis.to_coordinates([overflow_index])
            output_axes[0].axvline(x, color=_FREE_RUN_COLOR, linestyle="--")
        baseline_rmse = compute_rms(np.diff(measured, prepend=np.nan)[rows])
        prediction_label = (
            f"one step ahead: {_format_rmse(measured - predictions[index], rows)} "
            f"(repeating the last value: {baseline_rmse:.3g})"
        )
        _draw_output_fit(
            output_axes,
            axis,
            measured,
            run=runs[index],
            run_label=run_label,
            prediction=predictions[index],
            prediction_label=prediction_label,
            close_up_start=close_up_start,
        )
        output_axes[0].set_ylabel(label(fill(model.outputs[index], _AXIS_LABEL_WIDTH)))
        mark_discontinuities(output_axes[:2], axis, dataset)
    axes[-1].set_xlabel(axis.title)
    return figure


def plot_contributions(model: Model, u: Signals, y: Signals) -> Figure:
    """Plot what each term adds to its output, the largest first and on one scale.

    Of more than seven terms, the smallest are drawn as one sum.
    """
    dataset = _read_plotted_dataset(model, u, y)
    panels = [
        (output_index, name, values)
        for output_index, equation in enumerate(model.system.equations)
        for name, values in _list_largest_contributions(model.system, equation, dataset)
    ]
    axis = SampleAxis.from_dataset(dataset)
    figure, axes = create_panels(len(panels), 0.6 + len(panels), axis)
    first_axes: dict[int, Axes] = {}
    for ax, (output_index, name, values) in zip(axes, panels, strict=True):
        if output_index in first_axes:
            ax.sharey(first_axes[output_index])
        else:
            first_axes[output_index] = ax
        draw_signal(ax, axis, values, color=f"C{output_index}")
        title = f"{name}, RMS {compute_rms(values):.3g}"
        if len(model.outputs) > 1:
            title = f"to {label(model.outputs[output_index])}: {title}"
        title = fill(title, _TITLE_WIDTH, break_long_words=False, break_on_hyphens=False)
        ax.set_title(title, loc="right", fontsize="small")
    figure.supylabel("contribution", fontsize="medium")
    mark_discontinuities(axes, axis, dataset)
    return figure


def plot_forecast(result: Forecast) -> Figure:
    """Plot each output's forecast and its band, after the most recent measurements."""
    output_count = len(result.outputs)
    length = len(result.past) + len(result.mean)
    axis = SampleAxis(None if result.time_axis is None else result.time_axis.get_labels(0, length))
    figure, axes = create_panels(output_count, 0.9 + 2.5 * output_count, axis)
    for index, ax in enumerate(axes):
        _draw_output_forecast(ax, axis, result, index)
    axes[0].legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False)
    return figure


def _read_plotted_dataset(model: Model, u: Signals, y: Signals) -> Dataset:
    dataset = read_dataset(u, y, model)
    if not model.system.find_scored_rows(dataset).any():
        raise ValueError(
            f"u and y must have {model.max_lag + 1} consecutive samples with no gap, "
            f"to plot a model with max_lag={model.max_lag}"
        )
    return dataset


def _format_rmse(errors: FloatArray, rows: BoolArray) -> str:
    rmse = compute_rms(errors[rows])
    return f"RMSE {rmse:.3g}" if rmse < np.inf else "diverges"


def _draw_output_fit(
    axes: Sequence[Axes],
    axis: SampleAxis,
    measured: FloatArray,
    *,
    run: FloatArray,
    run_label: str,
    prediction: FloatArray,
    prediction_label: str,
    close_up_start: int,
) -> None:
    """Fill one output's ``axes``: the signals, their errors, and optionally a close-up."""
    signal_ax, error_ax, *close_up_axes = axes
    low = np.nanmin(measured)
    high = np.nanmax(measured)
    margin = _MAX_FIT_MARGIN * (high - low) or abs(high) or 1.0

    def clip_signal(values: FloatArray) -> FloatArray:
        finite = np.where(np.isinf(values), np.nan, values)
        return finite.clip(low - _CLIPPING_MARGINS * margin, high + _CLIPPING_MARGINS * margin)

    run = clip_signal(run)
    prediction = clip_signal(prediction)

    def draw_window(ax: Axes, start: int, length: int) -> None:
        window = slice(start, start + length)
        draw_signal(
            ax,
            axis,
            measured[window],
            start,
            color=_MEASURED_COLOR,
            label="measured",
            linewidth=1.8,
        )
        draw_signal(ax, axis, run[window], start, color=_FREE_RUN_COLOR, label=run_label, zorder=3)
        draw_signal(
            ax, axis, prediction[window], start, color=_PREDICTION_COLOR, label=prediction_label
        )
        ax.set_ylim(*np.clip(ax.get_ylim(), low - margin, high + margin))

    draw_window(signal_ax, 0, len(measured))
    signal_ax.legend(loc="lower right", bbox_to_anchor=(1, 1), fontsize="small", frameon=False)
    signal_ax.tick_params(labelbottom=False)
    for ax in close_up_axes:
        draw_window(ax, close_up_start, _CLOSE_UP_LENGTH)
        ax.set_ylabel("close-up")

    error_ax.sharex(signal_ax)
    draw_signal(error_ax, axis, measured - run, color=_FREE_RUN_COLOR)
    draw_signal(error_ax, axis, measured - prediction, color=_PREDICTION_COLOR)
    error_ax.set(ylabel="error", ylim=np.clip(error_ax.get_ylim(), -margin, margin))


def _list_largest_contributions(
    system: EquationSystem, equation: Equation, dataset: Dataset
) -> list[tuple[str, FloatArray]]:
    """Return the name and the values of each panel of one equation, by falling RMS."""
    term_count = len(equation.terms)
    remainder = np.zeros(dataset.values.shape[1])
    if not term_count:
        return [("no terms", remainder)]
    # The terms are evaluated twice, so that only those that are drawn stay in memory.
    rms = np.array([compute_rms(row) for row in iter_contributions(system, equation, dataset)])
    drawn_count = term_count if term_count <= _MAX_TERM_PANELS else _MAX_TERM_PANELS - 1
    largest = np.argsort(-rms, kind="stable")[:drawn_count].tolist()
    contributions = {}
    for j, values in enumerate(iter_contributions(system, equation, dataset)):
        if j in largest:
            contributions[j] = values
        else:
            remainder += values
    panels = [(label(equation.terms[j]), contributions[j]) for j in largest]
    if drawn_count < term_count:
        panels.append((f"the other {term_count - drawn_count} terms", remainder))
    return panels


def _draw_output_forecast(ax: Axes, axis: SampleAxis, result: Forecast, index: int) -> None:
    def get_column(values: FloatArray) -> FloatArray:
        return np.reshape(values, (-1, len(result.outputs)))[:, index]

    mean = get_column(result.mean)
    lower = get_column(result.lower)
    upper = get_column(result.upper)
    start = len(result.past)
    past = get_column(result.past)[-max(_PAST_TO_HORIZON_RATIO * len(mean), _MIN_PAST_LENGTH) :]
    draw_signal(ax, axis, past, start - len(past), color=_MEASURED_COLOR, label="measured")
    draw_signal(ax, axis, mean, start, color=_PREDICTION_COLOR, label="forecast", linewidth=1.6)

    visible = np.r_[past, mean, lower[0], upper[0]]
    low = np.nanmin(visible)
    high = np.nanmax(visible)
    min_limit = low - _MAX_FORECAST_MARGIN * (high - low)
    max_limit = high + _MAX_FORECAST_MARGIN * (high - low)
    bin_starts = compute_bin_starts(len(mean))
    ax.stairs(
        np.fmax.reduceat(upper.clip(min_limit, max_limit), bin_starts),
        # Each sample's band is one sample wide, so that a forecast of one step has a band too.
        edges=axis.to_coordinates(start + np.append(bin_starts, len(mean)) - 0.5),
        baseline=np.fmin.reduceat(lower.clip(min_limit, max_limit), bin_starts),
        fill=True,
        color=_PREDICTION_COLOR,
        alpha=0.25,
        label=f"{100 * result.level:g}% band",
    )
    ax.use_sticky_edges = False
    if low < high:
        ax.set_ylim(*np.clip(ax.get_ylim(), min_limit, max_limit))
    ax.set_ylabel(label(fill(result.outputs[index], _AXIS_LABEL_WIDTH)))
