"""The cost that `SubsetSearch` minimises, for a subset and all of its neighbours at once."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from .._utils.jit import compile_kernel
from .._utils.types import FloatArray, IntArray
from ..regression import EXACT_ERROR, Problem

MAX_SHORT_MODEL_SIZE = 12
"""A larger model is taken to approximate the plant, and not to be its true structure. Each further
term must also remove the design matrix's ``min_relative_gain`` of the error."""


class DescriptionLength:
    """Costs of the subsets of ``problem`` that have at most ``max_size`` columns."""

    def __init__(self, problem: Problem, caution: float, max_size: int) -> None:
        structure = problem.columns.structure
        self._row_count = problem.n_rows
        self._forced_count = len(problem.forced)
        self._factor_table = np.array(structure.factor_table)  # writable, so one compiled variant
        self._penalties = _compute_penalties(
            row_count=problem.n_rows,
            variable_count=len(structure.variable_lags),
            degree=self._factor_table.shape[1],
            max_size=max_size,
            caution=caution,
            min_relative_gain=structure.min_relative_gain,
        )
        # Entry 0 is for the padding factor 1.
        self._lag_penalties = np.log(np.maximum([0, *structure.variable_lags], 1)) * (2 * caution)

    def compute_cost(self, subset: Sequence[int], error: float) -> float:
        """Return the cost of a subset that has this error."""
        errors = np.full(len(subset) + 1, max(error, EXACT_ERROR))
        return float(self.compute_move_costs(subset, errors, np.empty((len(errors), 0)))[-1, -1])

    def compute_move_costs(
        self, subset: Sequence[int], errors: FloatArray, ratios: FloatArray
    ) -> FloatArray:
        """Return the cost of each neighbour, from the results of `Problem.exchanges`.

        Entry ``[a, j]`` is for removing ``subset[a]`` and adding column ``j``. The last row removes
        nothing, and the last column adds nothing.
        """
        return _compute_move_costs(
            np.array(subset, dtype=np.int64),
            self._forced_count,
            errors,
            ratios,
            self._row_count,
            self._factor_table,
            *self._penalties,
            self._lag_penalties,
        )


def _compute_log_binomial(n: ArrayLike, k: ArrayLike) -> FloatArray:
    return gammaln(np.add(n, 1)) - gammaln(np.add(k, 1)) - gammaln(np.subtract(n, k) + 1)


@lru_cache(maxsize=16)
def _compute_penalties(
    row_count: int,
    variable_count: int,
    degree: int,
    max_size: int,
    caution: float,
    min_relative_gain: float,
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the penalty by size; by variables used; and of a term, by those and its degree."""
    sizes = np.arange(max_size + 2)
    size_penalties = sizes * np.log(row_count) - 2 * caution * gammaln(sizes + 1)
    long_model_penalty = max(min_relative_gain * row_count - 2 * np.log(row_count), 0)
    size_penalties += np.maximum(sizes - MAX_SHORT_MODEL_SIZE, 0) * long_model_penalty
    size_penalties[-1] = np.inf

    used_counts = np.arange(min(variable_count, (max_size + 1) * degree) + 1)
    # Without the running maximum, using nearly all variables would be cheaper than using half.
    variable_lengths = np.maximum.accumulate(_compute_log_binomial(variable_count, used_counts))

    degrees = np.arange(degree + 1)
    term_lengths = _compute_log_binomial(np.maximum(used_counts[:, None], 1) + degrees - 1, degrees)
    term_lengths[:, :2] = np.log(used_counts[:, None] + 1)  # the constant counts as a linear term
    term_penalties = 2 * caution * (term_lengths + np.log(degree))
    return size_penalties, 2 * caution * variable_lengths, term_penalties


@compile_kernel
def _compute_move_costs(
    subset: IntArray,
    forced_count: int,
    errors: FloatArray,
    ratios: FloatArray,
    row_count: int,
    factor_table: IntArray,
    size_penalties: FloatArray,
    variable_penalties: FloatArray,
    term_penalties: FloatArray,
    lag_penalties: FloatArray,
) -> FloatArray:
    column_count = ratios.shape[1]
    width = factor_table.shape[1]
    costs = np.full((len(subset) + 1, column_count + 1), np.inf)
    for removed in range(forced_count, len(subset) + 1):
        is_used = np.zeros(len(lag_penalties), np.bool_)
        is_used[0] = True
        used_count = 0
        lag_penalty = 0.0
        for a in range(len(subset)):
            for variable in factor_table[subset[a]]:
                if a != removed and not is_used[variable]:
                    is_used[variable] = True
                    used_count += 1
                    lag_penalty += lag_penalties[variable]

        # The penalty of the remaining terms, by how many new variables the added term has.
        remaining_penalties = np.zeros(width + 1)
        for new_count in range(min(width + 1, len(variable_penalties) - used_count)):
            penalty = variable_penalties[used_count + new_count] + lag_penalty
            for a in range(len(subset)):
                if a != removed:
                    member_degree = np.count_nonzero(factor_table[subset[a]])
                    penalty += term_penalties[used_count + new_count, member_degree]
            remaining_penalties[new_count] = penalty

        size = len(subset) - 1 if removed < len(subset) else len(subset)
        error = errors[removed]
        misfit = (row_count - size) * np.log(error)
        costs[removed, column_count] = misfit + size_penalties[size] + remaining_penalties[0]
        for j in range(column_count):
            if not ratios[removed, j] >= 0:
                continue
            new_count = 0
            degree = 0
            previous = 0
            penalty = size_penalties[size + 1]
            for factor in range(width):
                variable = factor_table[j, factor]
                degree += variable > 0
                if variable != previous and not is_used[variable]:
                    new_count += 1
                    penalty += lag_penalties[variable]
                previous = variable
            penalty += (
                remaining_penalties[new_count] + term_penalties[used_count + new_count, degree]
            )
            new_error = max(error - ratios[removed, j], 1e-15 * error, EXACT_ERROR)
            costs[removed, j] = (row_count - size - 1) * np.log(new_error) + penalty
    return costs
