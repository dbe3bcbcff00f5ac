"""Forward selection by simulation error, with pruning (section 2.4)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._utils.types import FloatArray
from ..regression import EXACT_ERROR, Problem
from .forward import FROE, ForwardSelection, report_unmet_settings, search_forward

_MAX_USEFUL_ERROR = 1e6  # subtracting from a larger error would round away the differences


@dataclass(frozen=True, kw_only=True)
class SEMP(FROE):
    """Simulation error minimisation with pruning.

    Each step fits every candidate model by least squares, runs it freely, and adds the term with
    the highest simulation error reduction ratio (SRR, eq. 2.17). A candidate that diverges is
    never added. The settings are those of `FROE`. Pruning and ``tolerance`` use the simulation
    error, and a ``criterion`` the one-step errors of the models on the path. Pruning is on,
    and the path is shorter, since each step simulates every candidate.
    """

    prune: bool = True
    max_terms: int = 20

    def select(self, problem: Problem, rng: np.random.Generator) -> ForwardSelection:
        """Run the search on ``problem``, which must come from `identify`."""
        selection = search_forward(self, problem, SimulationErrors(problem))
        return report_unmet_settings(self, problem, selection)


class SimulationErrors:
    """Free-run errors of least-squares models, with the same methods as `Problem`."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem

    def error(self, subset: Sequence[int]) -> float:
        """Return a free run's error, relative to the output's energy; inf if it diverges."""
        indices = np.array(subset, dtype=np.int64)
        coefficients = self._problem.coefficients(subset)
        error = self._problem.columns.compute_simulation_error(indices, coefficients)
        return max(error, EXACT_ERROR)

    def additions(self, subset: Sequence[int]) -> tuple[float, FloatArray]:
        """Return a subset's error, and each other column's SRR."""
        error = self.error(subset)
        _, ratios = self._problem.additions(subset)
        errors = np.full(self._problem.n_columns, np.inf)
        for j in np.flatnonzero(ratios >= 0).tolist():
            errors[j] = self.error([*subset, j])
        # The forced terms alone may diverge, and then any finite error is a gain.
        reference = error if error < _MAX_USEFUL_ERROR else 2 * errors.min(initial=1e300)
        return error, reference - errors

    def removals(self, subset: Sequence[int]) -> FloatArray:
        """Return the error of ``subset`` without each of its columns in turn."""
        return np.array([self.error([i for i in subset if i != j]) for j in subset])
