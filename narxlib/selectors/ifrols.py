"""The iterative forward regression of Billings's addendum."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
lazy from matplotlib.figure import Figure

from .._utils.checks import check_integer, check_limit, check_real
from ..models import Model
from ..regression import Problem
from .criteria import evaluate_criterion
from .forward import FROE, ForwardSelection, report_unmet_settings, search_forward
lazy from .. import plots

_MAX_PATH_COUNT = 10_000  # every path is stored, and their number grows combinatorially with p


@dataclass(frozen=True, eq=False, repr=False)
class IFROLSSelection(ForwardSelection):
    """A run of `IFROLS`. The inherited attributes are those of the best search.

    Attributes:
        first: The initial search (step 1).
        paths: One search for each combination of ``p`` terms of ``first``, which lead its ``path``.
    """

    first: ForwardSelection
    paths: Sequence[ForwardSelection]

    def plot(self, truth: Model | None = None) -> Figure:
        """Return a figure of each path's sum of ERRs, marking those that end in ``truth``."""
        return plots.ifrols_paths(self, truth)


@dataclass(frozen=True, kw_only=True)
class IFROLS(FROE):
    """iFROLS: search forward, then again from every ``p`` of the terms found, and keep the best.

    The settings of `FROE` apply to every search. The best model is the one with the highest sum
    of ERRs under ``n_terms``, the smallest under ``tolerance``, and otherwise the one with the
    lowest criterion.

    Args:
        p: The number of terms that each restart begins with.
        amendment: What is subtracted from ``tolerance`` for the restarts (Δρ).
        first_terms: The size of the first search (M₀). By default twice ``n_terms``, because
            spurious terms can displace every true one; without ``n_terms``, the size that the
            other settings select.
    """

    p: int = 1
    amendment: float = 0.0
    first_terms: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_integer("p", self.p, 1, self.n_terms or math.inf)
        if self.first_terms is not None:
            check_integer("first_terms", self.first_terms, self.p)
        if self.tolerance is not None:
            check_real("amendment", self.amendment, self.tolerance - 1, self.tolerance)
        elif self.amendment != 0:
            raise ValueError(f"amendment must be 0 without a tolerance; got {self.amendment!r}")

    def select(self, problem: Problem, rng: np.random.Generator) -> IFROLSSelection:
        """Run the seven steps on ``problem``. They draw no random numbers."""
        first_size = self.first_terms or (self.n_terms and 2 * self.n_terms)
        first_settings = FROE(n_terms=first_size, prune=self.prune) if first_size else self
        first = search_forward(first_settings, problem)

        amended = self
        if self.tolerance is not None:
            amended = replace(self, tolerance=self.tolerance - self.amendment, amendment=0.0)
        starts = self._list_starts(problem, first)
        paths = [search_forward(amended, problem, first=start) for start in starts]

        best_indices = min(paths, key=lambda run: amended._compute_rank(problem, run)).indices
        # Of several paths to that model, take the first: their errors differ only by rounding.
        best = next(run for run in paths if np.array_equal(run.indices, best_indices))
        report_unmet_settings(amended, problem, best)
        return IFROLSSelection(**vars(best), first=first, paths=paths)

    def _list_starts(self, problem: Problem, first: ForwardSelection) -> list[tuple[int, ...]]:
        """Return every combination of ``p`` of the columns that ``first`` selected freely."""
        added = dict.fromkeys(first.path.tolist())
        columns = [j for j in added if j in first.indices and j not in problem.forced]
        p = min(self.p, len(columns))
        if self.n_terms:
            p = min(p, max(self.n_terms - len(problem.forced), 0))
        description = f"combinations of p={p} of {len(columns)} terms"
        check_limit(_MAX_PATH_COUNT, math.comb(len(columns), p), description, "lower p")
        return list(combinations(columns, p))

    def _compute_rank(self, problem: Problem, run: ForwardSelection) -> tuple[float, ...]:
        """Return a sort key, which is lowest for the best search."""
        size = len(run.indices)
        if self.tolerance:
            return max(run.error, self.tolerance), size, run.error
        if self.n_terms:
            return run.error, size
        name = "compact" if self.criterion is None or self.criterion == "elbow" else self.criterion
        return (float(evaluate_criterion(name, problem, run.error, size)),)
