"""Plot means with their confidence intervals."""

import numpy as np
lazy import matplotlib.pyplot as plt

from narxbook.results import load_thesis_values, parse_poles
from narxbook.statistics import PROTOCOL_LABELS, STATISTICS, compute_mean
from narxbook.tables import SYSTEM_NAMES, format_system_name


def plot_intervals(ax, x, summary, statistic, style="o", **options):
    """Plot a result of `compute_mean` against `x`, with error bars."""
    label, scale, _ = STATISTICS[statistic]
    mean, low, high = scale * summary[["mean", "low", "high"]].to_numpy().T
    ax.errorbar(x, mean, [mean - low, high - mean], fmt=style, capsize=2, **options)
    ax.set_ylabel(label)


def plot_thesis_comparison(ax, thesis_values, rows, by, statistic, signed=False):
    """Plot `statistic` against `by`: the thesis's values, and the means under each protocol."""
    thesis_values = thesis_values.set_index(by)
    keys = thesis_values.index
    x = np.arange(len(keys))
    if statistic in thesis_values:
        values = STATISTICS[statistic].scale * thesis_values[statistic]
        ax.plot(x - 0.15, values, "kD", label="thesis")
    means = compute_mean(rows, ["protocol", by], statistic)
    for offset, protocol, style in zip([0, 0.15], PROTOCOL_LABELS, "os", strict=True):
        if protocol in means.index:
            summary = means.loc[protocol].loc[keys]
            plot_intervals(ax, x + offset, summary, statistic, style, label=protocol)
    ax.set_xticks(x, [format_system_name(key) if key in SYSTEM_NAMES else key for key in keys])
    ax.set_xlabel(by.replace("_", " "))
    if signed:
        ax.axhline(0, color="0.3", linewidth=1)
    elif statistic == "exact":
        ax.set_ylim(-3, 103)
    elif statistic == "seconds":
        ax.set_yscale("log")


def compute_cutoff_frequency(poles):
    """Return the frequency, in cycles per sample, at which the poles halve the power gain."""
    frequencies = np.geomspace(1e-3, 0.5, 2000)
    delay = np.exp(-2j * np.pi * frequencies)
    power = np.prod([np.abs((1 - pole) / (1 - pole * delay)) ** 2 for pole in poles], axis=0)
    return frequencies[power > 0.5][-1]


def plot_performance(rows):
    """Return the thesis's figure 4.9, with the mean J of all `rows` of a slow-input study."""
    printed = load_thesis_values("4.16", "4.17").groupby("method", sort=False)
    figure, axes = plt.subplots(1, printed.ngroups, sharey=True)
    for ax, (method, values) in zip(axes, printed, strict=True):
        cutoffs = [compute_cutoff_frequency(parse_poles(text)) for text in values.poles]
        ax.plot(cutoffs, values.J, "kD:", label="thesis")
        protocols = rows[rows.method == method].groupby("protocol", sort=False)
        for (protocol, runs), style in zip(protocols, ["o-", "s-"], strict=False):
            means = compute_mean(runs, "poles", "J").loc[values.poles]
            plot_intervals(ax, cutoffs, means, "J", style, label=protocol)
        ax.set(xscale="log", xlabel="cut-off (cycles per sample)", title=method)
        ax.label_outer()
    return add_figure_legend(figure, ax)


def add_figure_legend(figure, ax):
    """Put the legend of `ax` above the whole figure, and return the figure."""
    figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure
