"""Criteria that weigh a model's error against its size. Lower is better, and none has units."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from .._utils.types import FloatArray
from ..regression import Problem

Criterion = Literal["compact", "fpe", "aic", "mdl", "mse"]


def evaluate_criterion(
    name: Criterion, problem: Problem, errors: ArrayLike, sizes: ArrayLike
) -> FloatArray:
    """Return the criterion, on the scale of log error, for models of these errors and sizes.

    ``"compact"`` is the extended BIC, which accounts for the number of candidates. Its penalty is
    at least the design matrix's ``min_relative_gain``.
    """
    n = problem.n_rows
    errors = np.asarray(errors)
    sizes = np.asarray(sizes)
    if name == "fpe":
        return np.log(errors * (n + sizes) / np.maximum(n - sizes, 1e-9))
    min_penalty = problem.columns.structure.min_relative_gain
    penalties = {
        "mse": 0.0,
        "aic": 2 / n,
        "mdl": np.log(n) / n,
        "compact": max(np.log(n * problem.n_columns**2) / n, min_penalty),
    }
    return np.log(errors) + penalties[name] * sizes
