"""What the plot of each selector's run draws and marks."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import same_color
from numpy.testing import assert_array_equal
from support import generate_first_order

import narxlib as nx
from narxlib.consensus import ConsensusSelection

pytestmark = pytest.mark.filterwarnings("error", "ignore::narxlib.Notice")

SPACE = {"y_lags": 2, "u_lags": 2, "degree": 2}
U, Y = generate_first_order(noise=0.1)
# It lacks the selected term u(k-1), and has a term that is not a candidate.
OTHER_TRUTH = nx.Model({"y(k-1)": 0.5, "u(k-9)": 0.01})


@pytest.fixture(autouse=True)
def close_figures():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def render_text(figure):
    """Render a figure, which is when matplotlib parses its text, and return that text."""
    figure.draw_without_rendering()
    return " ".join(text.get_text() for text in figure.findobj(plt.Text))


def get_lines_by_label(ax):
    return {line.get_label(): line for line in ax.lines}


def get_marked_labels(figure):
    """Return the labels of the terms that the first panel marks."""
    figure.draw_without_rendering()
    ax = figure.axes[0]
    tick_labels = [text.get_text() for text in ax.get_yticklabels()]
    if ax.patches:  # one bar a term
        bars = zip(tick_labels, ax.patches, strict=True)
        return {text for text, bar in bars if same_color(bar.get_facecolor(), "C0")}
    if ax.get_ylabel() == "step":  # one marker a step
        (circles,) = (line for line in ax.lines if line.get_marker() == "o")
        return {tick_labels[step].removeprefix("+ ") for step in circles.get_ydata()}
    return set(get_lines_by_label(ax)) - {"others"}  # one line a marked term


@pytest.mark.parametrize("level", [0, 2.5])
def test_plot_of_constant_output_renders(selector, level):
    run = nx.identify(U, np.full(len(U), level), selector=selector, **SPACE).selection
    figure = run.plot()
    x_label = figure.axes[-1].get_xlabel()
    assert x_label
    assert x_label in render_text(figure)


def test_plot_escapes_signal_names(selector):
    model = nx.identify({"_débit $ [m^3] $\\x": U}, {"<b>": Y}, selector=selector, **SPACE)
    text = render_text(model.selection.plot())
    if isinstance(selector, nx.IFROLS):  # its plot names no terms
        assert "selected model" in text
    else:
        assert "<b>(k-1)" in text
        assert r"_débit \$ [m^3] \$\x(k-1)" in text


def test_plot_marks_truth_instead_of_selection(selector):
    run = nx.identify(U, Y, selector=selector, **SPACE).selection
    if isinstance(selector, nx.IFROLS):  # its plot marks paths
        assert_array_equal(
            get_lines_by_label(run.plot().axes[0])["selected model"].get_xdata(), [1, 2]
        )
        lines = get_lines_by_label(run.plot(OTHER_TRUTH).axes[0])
        assert len(lines["true model"].get_xdata()) == 0
        assert_array_equal(lines["another model"].get_xdata(), [1, 2])
    else:
        assert get_marked_labels(run.plot()) == {"$y(k-1)$", "$u(k-1)$"}
        assert get_marked_labels(run.plot(OTHER_TRUTH)) == {"$y(k-1)$"}


def test_ifrols_plot_marks_paths_that_end_in_truth():
    system = nx.systems.S2
    selector = nx.IFROLS(n_terms=4)
    model = nx.identify(*system.generate(500), y_lags=4, u_lags=4, degree=3, selector=selector)
    true_terms = set(system.model.terms)
    paths = model.selection.paths
    expected = [number for number, path in enumerate(paths, 1) if set(path.terms) == true_terms]
    assert 0 < len(expected) < len(paths)
    lines = get_lines_by_label(model.selection.plot(system.model).axes[0])
    assert_array_equal(lines["true model"].get_xdata(), expected)


def test_consensus_plot_marks_true_size():
    run = nx.identify(U, Y, focus="simulation", **SPACE).selection
    assert isinstance(run, ConsensusSelection)
    assert "true size" not in render_text(run.plot())

    true_size = len(run.indices) + 3
    truth = nx.Model({f"u(k-{lag})": 1 for lag in range(1, true_size + 1)})
    figure = run.plot(truth)
    lines = get_lines_by_label(figure.axes[0])
    assert_array_equal(lines["true size"].get_xdata(), [true_size, true_size])
    assert_array_equal(lines["final model"].get_xydata(), [[len(run.indices), run.error]])
    assert "true size" in render_text(figure)
