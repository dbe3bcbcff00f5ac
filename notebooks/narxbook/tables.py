"""Format and display tables of means with their confidence intervals."""

import pandas as pd
from IPython.display import display

import narxlib as nx
from narxbook.results import load_thesis_values
from narxbook.statistics import PROTOCOL_LABELS, STATISTICS, compute_mean, compute_paired_mean

SYSTEM_NAMES = list(nx.systems.THESIS)

_DEFAULT_STATISTICS = ("exact", "iterations", "seconds", "max_size", "final_size", "explored")
_SMALL_TAG = '<small style="font-size: 0.75em; opacity: 0.8">'


def format_system_name(name):
    """Return a name such as ``"S2"`` as TeX."""
    return f"$S_{name[1]}$"


def format_estimate(value, half_width, decimals, signed=False):
    """Return `value` and the half-width of its interval, as an entry for `show_table`."""
    sign = "+" if signed else ""
    text = f"{value:{sign}z.{decimals}f}".replace("-", "−")
    return f"{text} <small>±{half_width:.{decimals}f}</small>"


def _format_percentage(value, low, high):
    """Return a percentage with both limits of its interval, which is asymmetric."""
    decimals = int(1e-9 < min(value, 100 - value) < 1)  # 299 of 300 must not round to 100
    return f"{value:.{decimals}f} <small>({max(low, 0):.0f}–{min(high, 100):.0f})</small>"


def format_intervals(summary, statistic="exact", signed=False):
    """Return a result of `compute_mean` or `compute_paired_mean` as a column for `show_table`."""
    _, scale, decimals = STATISTICS[statistic]
    intervals = scale * summary[["mean", "low", "high"]].to_numpy()
    if statistic != "exact":
        texts = [
            format_estimate(mean, high - mean, decimals, signed) for mean, _, high in intervals
        ]
    elif signed:
        texts = [format_estimate(mean, high - mean, 1, signed) for mean, _, high in intervals]
    else:
        texts = [_format_percentage(*interval) for interval in intervals]
    return pd.Series(texts, summary.index)


def format_values(values, statistics):
    """Return values without intervals, such as the thesis's, as a row for `tabulate_means`."""
    row = {}
    for statistic in statistics:
        label, scale, decimals = STATISTICS[statistic]
        digits = ".3g" if statistic == "exact" else f".{decimals}f"
        row[label] = f"{scale * values[statistic]:{digits}}" if statistic in values else ""
    return pd.Series(row)


def tabulate_means(rows, by, statistics):
    """Return a table of means for `show_table`, one column per statistic."""
    columns = {
        STATISTICS[statistic].label: format_intervals(compute_mean(rows, by, statistic), statistic)
        for statistic in statistics
    }
    return pd.DataFrame(columns)


def tabulate_paired_means(rows, by, column, first, second, statistics=_DEFAULT_STATISTICS):
    """Return a table of mean paired differences for `show_table`, one column per statistic."""
    columns = {}
    for statistic in statistics:
        summary = compute_paired_mean(rows, by, column, first, second, statistic)
        columns[STATISTICS[statistic].label] = format_intervals(summary, statistic, signed=True)
    return pd.DataFrame(columns).rename(index=PROTOCOL_LABELS)


def unstack_in_order(table):
    """Turn the last index level into columns, without sorting rows or columns."""
    index = table.index.droplevel(-1).unique()
    return table.unstack().reindex(index=index, columns=table.index.unique(-1))


def show_table(table):
    """Display `table`, with system names typeset and intervals in small type."""
    names = {name: format_system_name(name) for name in SYSTEM_NAMES}
    table = table.fillna("").rename(index=names, columns=names)
    with pd.option_context("display.max_colwidth", None):
        html = table.to_html(escape=False, index_names=False).replace("<small>", _SMALL_TAG)
        plain = table.replace("</?small>", "", regex=True).to_string(index_names=False)
    display({"text/html": f"<div>{html}</div>", "text/plain": plain}, raw=True)


def show_thesis_comparison(table_number, rows, by):
    """Display a table of the thesis, each row followed by the means of `rows` for each protocol."""
    statistics = [*_DEFAULT_STATISTICS, "J"]
    means = tabulate_means(rows, [by, "protocol"], statistics)
    table = {}
    for key, thesis_row in load_thesis_values(table_number).set_index(by).iterrows():
        table[key, "thesis"] = format_values(thesis_row, statistics)
        for protocol, label in PROTOCOL_LABELS.items():
            table[key, label] = means.loc[key, protocol]
    show_table(pd.DataFrame(table).T)
