"""Plots of selection runs and validations.

A ``truth`` is a `Model` whose terms are known to be right; by default the selected terms are
marked instead. A function that takes ``ax`` draws there and returns it; the others return a Figure.
"""

from .labels import label
from .populations import correlations, genetic_run, mean_sizes, ramss_run, rips
from .residuals import validation
from .selections import committee, forward_path, ifrols_paths, posterior, term_probabilities

__all__ = [
    "committee",
    "correlations",
    "forward_path",
    "genetic_run",
    "ifrols_paths",
    "label",
    "mean_sizes",
    "posterior",
    "ramss_run",
    "rips",
    "term_probabilities",
    "validation",
]
