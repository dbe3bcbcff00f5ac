"""The plot of a validation's correlation tests."""

from textwrap import fill

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

from ..validation import Validation
from .labels import label

_MAX_PANEL_COUNT = 12  # six rows fill a page
_TITLE_WIDTH = 28  # characters that fit above a panel


def validation(report: Validation) -> Figure:
    """Plot each correlation test by lag, with its band. Crosses mark the lags outside the band.

    Of more than twelve tests, those with the largest excess over their bands are drawn.
    """
    if not report.tests:
        raise ValueError("report has no tests to plot, because the model's predictions diverge")
    lagged_tests = [test for test in report.tests if test.past != "1"]
    worst_tests = sorted(lagged_tests, key=lambda test: -test.excess.max())[:_MAX_PANEL_COUNT]
    tests = [test for test in lagged_tests if test in worst_tests]

    row_count = (len(tests) + 1) // 2
    figure_size = (6.4, 0.3 + 1.6 * row_count)
    figure, axes = plt.subplots(row_count, 2, figsize=figure_size, layout="constrained")
    for ax, test in zip(axes.flat, tests, strict=False):
        is_outside = np.abs(test.values) > test.band
        ax.fill_between(test.lags, -test.band, test.band, color="0.88", linewidth=0)
        ax.plot(test.lags, test.values, ".-", linewidth=1)
        ax.plot(test.lags[is_outside], test.values[is_outside], "X", markersize=8)
        title = fill(f"{test.present} with {test.past}", _TITLE_WIDTH)
        ax.set(title=label(title), xlabel="lag")
    for ax in axes.flat[len(tests) :]:
        ax.remove()
    if len(tests) < len(lagged_tests):
        figure.suptitle(f"the worst {len(tests)} of {len(lagged_tests)} tests", fontsize="medium")
    figure.supylabel("correlation", fontsize="medium")
    return figure
