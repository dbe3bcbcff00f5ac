"""Best-subset search: descend by the best addition, removal or exchange, from many starts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
lazy from matplotlib.figure import Figure

from .._utils.checks import check_integer, check_real
from .._utils.types import FloatArray
from ..models import Model
from ..regression import Problem
from .description_length import DescriptionLength
from .selection import Selection
lazy from .. import plots

type Subset = tuple[int, ...]

MIN_COST_DECREASE = 1e-6
"""A smaller difference between two costs is rounding."""

_PERTURBATION_SIZE = 3  # random terms in a restart
_MAX_LINEAR_START_SIZE = 40  # a descent from more linear terms is slower than the restarts
_RUNNER_UP_COUNT = 5
# The neighbours that enter the probabilities: a cost higher by 30 has a weight of 3e-7.
_MAX_NEIGHBOUR_COST_INCREASE = 30
_MAX_NEIGHBOUR_COUNT = 200


@dataclass(frozen=True, eq=False, repr=False)
class SearchSelection(Selection):
    """A run of `SubsetSearch`.

    Its probabilities are relative to the models that the search compared: the local minima and
    the best one's neighbours, each weighted by ``exp(-cost / 2)``.

    Attributes:
        cost: The selected model's cost.
        probability: Its probability.
        runners_up: The next best models, each as its columns and its probability.
        term_probabilities: Each candidate's probability of being in the model.
        explored: How many models had all their neighbours scored.
    """

    cost: float
    probability: float
    runners_up: Sequence[tuple[Subset, float]]
    term_probabilities: FloatArray
    explored: int

    def statistics(self) -> dict[str, Any]:
        """Return the selected model's ``probability``, and the number of models ``explored``."""
        return {"probability": self.probability, "explored": self.explored}

    def plot(self, truth: Model | None = None) -> Figure:
        """Return a figure of the most probable terms, marking those of a ``truth`` model."""
        figure = plots.term_probabilities(self, truth).get_figure(root=True)
        assert figure is not None  # the axes were just created
        return figure


@dataclass(frozen=True, kw_only=True)
class SubsetSearch:
    """Find the subset of least cost, of any size from none up. This is the default selector.

    The cost of ``n`` terms is ``(N - n) log(error) + n log(N)``, plus twice the length of a code
    for the model. The code names the lagged signals in use, short lags most cheaply, and then the
    terms among their products. So a term made of signals already in use costs less than one that
    brings in another.

    Args:
        caution: The weight of the code length. More gives smaller models.
        restarts: The search ends when this many restarts in a row find nothing better. Each
            starts from a random half of the best model and three random terms.
        max_terms: The largest model.
    """

    caution: float = 0.8
    restarts: int = 15
    max_terms: int = 100

    # Its cost is comparable between noise models, so `identify` searches among those too.
    compares_noise_models: ClassVar[bool] = True

    def __post_init__(self) -> None:
        check_real("caution", self.caution, 0, brackets="[)")
        check_integer("restarts", self.restarts, 0)
        check_integer("max_terms", self.max_terms, 1, 1000)

    def select(self, problem: Problem, rng: np.random.Generator) -> SearchSelection:
        """Run the search on ``problem``."""
        return LocalSearch(self, problem).find_best_subset(rng)


class LocalSearch:
    """Steepest descent among the subsets of one problem. Forced columns lead each subset."""

    def __init__(self, settings: SubsetSearch, problem: Problem) -> None:
        self._restart_count = settings.restarts
        self._problem = problem
        self._max_size = max(min(settings.max_terms, problem.max_size), len(problem.forced))
        self.costs = DescriptionLength(problem, settings.caution, self._max_size)
        self._visited: dict[Subset, tuple[float, Subset]] = {}

    def find_best_subset(
        self, rng: np.random.Generator, starts: Iterable[Iterable[int]] = ()
    ) -> SearchSelection:
        """Descend from ``starts``, from no terms, from the linear terms, and from restarts."""
        degrees = np.count_nonzero(self._problem.columns.structure.factor_table, axis=1)
        linear = np.flatnonzero(degrees <= 1).tolist()
        starts = [*starts, ()]
        if len(linear) <= min(self._max_size, _MAX_LINEAR_START_SIZE):
            starts.append(linear)
        minima = dict(map(self._descend_from, starts))
        best = min(minima, key=minima.__getitem__)
        failure_count = 0
        while failure_count < self._restart_count:
            draws = rng.random(len(best) + _PERTURBATION_SIZE).tolist()
            kept = [j for j, draw in zip(best, draws, strict=False) if draw < 0.5]
            added = [int(draw * self._problem.n_columns) for draw in draws[-_PERTURBATION_SIZE:]]
            minimum, cost = self._descend_from(kept + added)
            minima[minimum] = cost
            if cost < minima[best] - MIN_COST_DECREASE:
                best = minimum
                failure_count = 0
            else:
                failure_count += 1
        return self._build_selection(best, minima)

    def _descend_from(self, start: Iterable[int]) -> tuple[Subset, float]:
        forced = self._problem.forced
        free = sorted(set(start) - set(forced))[: self._max_size - len(forced)]
        subset = (*forced, *free)
        cost, neighbour = self._visit_subset(subset)
        while neighbour != subset:
            # The predicted cost of a move is checked, since near an exact fit it is only rounding.
            neighbour_cost, next_neighbour = self._visit_subset(neighbour)
            if not neighbour_cost < cost:
                break
            subset = neighbour
            cost = neighbour_cost
            neighbour = next_neighbour
        return subset, cost

    def _visit_subset(self, subset: Subset) -> tuple[float, Subset]:
        """Return a subset's cost, and its best neighbour."""
        if subset not in self._visited:
            costs = self.costs.compute_move_costs(subset, *self._problem.exchanges(subset))
            neighbour = self._apply_move(subset, int(costs.argmin()))
            self._visited[subset] = (float(costs[-1, -1]), neighbour)
        return self._visited[subset]

    def _apply_move(self, subset: Subset, move: int) -> Subset:
        """Return the neighbour at the flat index ``move`` of the move costs."""
        removed, added = divmod(move, self._problem.n_columns + 1)
        members = [*subset[:removed], *subset[removed + 1 :]]
        if added < self._problem.n_columns:
            members.append(added)
        forced_count = len(self._problem.forced)
        return (*members[:forced_count], *sorted(members[forced_count:]))

    def _build_selection(self, best: Subset, minima: dict[Subset, float]) -> SearchSelection:
        best_cost = minima[best]
        move_costs = self.costs.compute_move_costs(best, *self._problem.exchanges(best)).ravel()
        moves = np.flatnonzero(move_costs < best_cost + _MAX_NEIGHBOUR_COST_INCREASE)
        moves = moves[np.argsort(move_costs[moves])[:_MAX_NEIGHBOUR_COUNT]]
        costs = {
            self._apply_move(best, move): max(move_costs[move], best_cost)
            for move in moves.tolist()
        }
        costs |= minima
        ranked = sorted(costs, key=lambda subset: (subset != best, costs[subset]))
        probabilities = np.exp([(best_cost - costs[subset]) / 2 for subset in ranked])
        probabilities /= probabilities.sum()

        members = np.array([j for subset in ranked for j in subset], dtype=np.int64)
        weights = probabilities.repeat([len(subset) for subset in ranked])
        term_probabilities = np.bincount(members, weights, self._problem.n_columns)
        runners_up = [
            (tuple(sorted(ranked[rank])), float(probabilities[rank]))
            for rank in range(1, min(1 + _RUNNER_UP_COUNT, len(ranked)))
        ]
        return SearchSelection(
            indices=np.array(sorted(best), dtype=np.int64),
            candidates=self._problem.names,
            cost=best_cost,
            probability=float(probabilities[0]),
            runners_up=runners_up,
            term_probabilities=np.minimum(term_probabilities, 1.0),
            explored=len(self._visited),
        )
