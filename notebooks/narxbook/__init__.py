"""Helper functions that the chapters share. They are not part of the narxlib library.

The imports are lazy, so that Jupyter Server loads `narxbook.saving` without NumPy or narxlib.
"""

lazy from narxbook.data import MAX_S5_SAMPLES, generate_data
lazy from narxbook.figures import (
    add_figure_legend,
    plot_intervals,
    plot_performance,
    plot_thesis_comparison,
)
lazy from narxbook.labels import find_label_url, get_table_label
lazy from narxbook.parameters import check_default_parameters
lazy from narxbook.regression import build_regression
lazy from narxbook.results import (
    STUDY_DESCRIPTIONS,
    load_results,
    load_thesis_text,
    load_thesis_values,
    parse_poles,
)
lazy from narxbook.scoreboard import Scoreboard
lazy from narxbook.statistics import (
    PROTOCOL_LABELS,
    STATISTIC_COLUMNS,
    STATISTICS,
    compute_mean,
    compute_paired_differences,
    compute_paired_mean,
)
lazy from narxbook.structures import (
    compute_true_cluster_shares,
    find_structure_errors,
    flag_true_cluster_terms,
    parse_terms,
    split_chains,
)
lazy from narxbook.tables import (
    SYSTEM_NAMES,
    format_estimate,
    format_intervals,
    format_system_name,
    format_values,
    show_table,
    show_thesis_comparison,
    tabulate_means,
    tabulate_paired_means,
    unstack_in_order,
)

__all__ = [
    "MAX_S5_SAMPLES",
    "PROTOCOL_LABELS",
    "STATISTICS",
    "STATISTIC_COLUMNS",
    "STUDY_DESCRIPTIONS",
    "SYSTEM_NAMES",
    "Scoreboard",
    "add_figure_legend",
    "build_regression",
    "check_default_parameters",
    "compute_mean",
    "compute_paired_differences",
    "compute_paired_mean",
    "compute_true_cluster_shares",
    "find_label_url",
    "find_structure_errors",
    "flag_true_cluster_terms",
    "format_estimate",
    "format_intervals",
    "format_system_name",
    "format_values",
    "generate_data",
    "get_table_label",
    "load_results",
    "load_thesis_text",
    "load_thesis_values",
    "parse_poles",
    "parse_terms",
    "plot_intervals",
    "plot_performance",
    "plot_thesis_comparison",
    "show_table",
    "show_thesis_comparison",
    "split_chains",
    "tabulate_means",
    "tabulate_paired_means",
    "unstack_in_order",
]
