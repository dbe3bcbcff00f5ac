"""A genetic algorithm over binary strings (section 2.6)."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
lazy from matplotlib.figure import Figure

from .._utils.checks import check_choice, check_integer, check_real
from .._utils.notices import ConvergenceNotice, issue_notice
from .._utils.types import BoolArray, FloatArray, IntArray
from ..models import Model
from ..regression import Problem
from ..regression.kernels import count_memberships
from .criteria import Criterion, evaluate_criterion
from .selection import MAX_RANDOM_DRAWS, MAX_SAMPLED_CANDIDATES, Selection
lazy from .. import plots

_INITIAL_MEAN_SIZE = 5  # terms in a model of the first generation; NARX models are sparse
_OVERSIZE_COST = 1e3  # above the criterion of any model within `Problem.max_size`
_MIN_COST_DECREASE = 1e-12  # a smaller difference between two costs is rounding
_ROULETTE_PRESSURE = 2  # the log ratio of the best model's probability to the median model's
_MIN_COST_SPREAD = 1e-9  # avoids a division by zero when most models have the lowest cost


@dataclass(frozen=True, eq=False, repr=False)
class GeneticSelection(Selection):
    """A run of `Genetic`, with one entry a generation. A cost is the criterion's value.

    Attributes:
        best_costs: The lowest cost in each generation.
        median_costs: Its median cost.
        mean_sizes: Its mean number of terms.
        frequencies: The fraction of its models that have each column, with shape
            ``(len(best_costs), len(candidates))``.
        converged: False if ``generations`` ended the run.
    """

    best_costs: FloatArray
    median_costs: FloatArray
    mean_sizes: FloatArray
    frequencies: FloatArray
    converged: bool

    def plot(self, truth: Model | None = None) -> Figure:
        """Return a figure of the frequencies and costs, marking the terms of a ``truth`` model."""
        return plots.genetic_run(self, truth)


@dataclass(frozen=True, kw_only=True)
class Genetic:
    """Evolve a population of models by selection, crossover and mutation; select the fittest.

    Args:
        population: The number of models in a generation.
        generations: The run stops here at the latest.
        patience: It stops early after this many generations with no lower cost. ``None``
            disables early stopping.
        parents: Each is the best of a ``"tournament"`` among random models, or is drawn by
            ``"roulette"``, with a probability that falls exponentially with its cost.
        tournament_size: The number of models in a tournament.
        crossover: The probability that two parents swap their bits after a random cut.
        mutation: The probability that each bit flips. By default, one bit a model on average.
        elite: The number of fittest models that are copied to the next generation.
        criterion: The fitness: ``"compact"``, ``"mdl"``, ``"aic"``, ``"fpe"``, or the thesis's
            plain ``"mse"``, which always favours more terms.
    """

    population: int = 200
    generations: int = 1000
    patience: int | None = 50
    parents: Literal["tournament", "roulette"] = "tournament"
    tournament_size: int = 3
    crossover: float = 0.8
    mutation: float | None = None
    elite: int = 2
    criterion: Criterion = "compact"

    def __post_init__(self) -> None:
        check_integer("population", self.population, 2, 100_000)
        check_integer("generations", self.generations, 1)
        if self.patience is not None:
            check_integer("patience", self.patience, 1)
        check_choice("parents", self.parents, ["tournament", "roulette"])
        check_integer("tournament_size", self.tournament_size, 1, 100)
        check_real("crossover", self.crossover, 0, 1, "[]")
        if self.mutation is not None:
            check_real("mutation", self.mutation, 0, 1, "[]")
        check_integer("elite", self.elite, 0, self.population - 1)
        check_choice("criterion", self.criterion, get_args(Criterion))

    def select(self, problem: Problem, rng: np.random.Generator) -> GeneticSelection:
        """Run the algorithm on ``problem``."""
        m = problem.n_columns
        check_integer("the number of candidates for Genetic", m, 1, MAX_SAMPLED_CANDIDATES)
        check_integer(
            f"population times the {m} candidates", self.population * m, 1, MAX_RANDOM_DRAWS
        )
        initial_size = min(_INITIAL_MEAN_SIZE, problem.max_size / 2)
        models = rng.random((self.population, m)) < initial_size / m
        best_model = np.zeros(m, dtype=bool)
        best_cost = np.inf
        stalled_count = 0
        best_costs = []
        median_costs = []
        mean_sizes = []
        frequencies = []
        for _ in range(self.generations):
            models[:, problem.forced] = True
            counts, sizes = count_memberships(models)
            costs = evaluate_criterion(self.criterion, problem, problem.errors(models), sizes)
            costs[sizes > problem.max_size] = _OVERSIZE_COST
            ranking = costs.argsort(kind="stable")
            min_cost = costs[ranking[0]]

            best_costs.append(min_cost)
            median_costs.append(costs[ranking[self.population // 2]])
            mean_sizes.append(sizes.sum() / self.population)
            frequencies.append(counts / self.population)

            stalled_count += 1
            if min_cost < min(best_cost - _MIN_COST_DECREASE, _OVERSIZE_COST):
                best_model = models[ranking[0]]
                best_cost = min_cost
                stalled_count = 0
            if stalled_count == self.patience:
                break
            elite = models[ranking[: self.elite]]
            models = np.concatenate([elite, self._create_children(models, costs, rng)])

        converged = stalled_count == self.patience
        if self.patience and not converged:
            issue_notice(
                ConvergenceNotice,
                f"Genetic did not converge within generations={self.generations}",
            )
        return GeneticSelection(
            indices=problem.independent(best_model),
            candidates=problem.names,
            best_costs=np.array(best_costs),
            median_costs=np.array(median_costs),
            mean_sizes=np.array(mean_sizes),
            frequencies=np.array(frequencies),
            converged=converged,
        )

    def _create_children(
        self, models: BoolArray, costs: FloatArray, rng: np.random.Generator
    ) -> BoolArray:
        """Return the next generation without its elite: select parents, cross, and mutate."""
        m = models.shape[1]
        child_count = self.population - self.elite
        pair_count = (child_count + 1) // 2
        parents = models.take(self._select_parents(costs, 2 * pair_count, rng), axis=0)

        is_crossed = rng.random(pair_count) < self.crossover
        cuts = np.where(is_crossed, rng.integers(1, max(m, 2), pair_count), m)
        siblings = crossed(parents[:pair_count], parents[pair_count:], cuts)
        children = np.concatenate(siblings)[:child_count]

        mutation_rate = 1 / max(m, 2) if self.mutation is None else self.mutation
        flip_count = rng.binomial(children.size, mutation_rate)
        children.ravel()[rng.choice(children.size, flip_count, replace=False)] ^= True
        return children

    def _select_parents(self, costs: FloatArray, count: int, rng: np.random.Generator) -> IntArray:
        """Return the indices of ``count`` models, drawn with replacement."""
        if self.parents == "tournament":
            entrants = rng.integers(len(costs), size=(count, self.tournament_size))
            return entrants[np.arange(count), costs[entrants].argmin(axis=1)]
        # Scaled to the generation's own spread, or late generations would be drawn almost evenly.
        excess = costs - costs.min()
        fitness = np.exp(-_ROULETTE_PRESSURE * excess / (np.median(excess) + _MIN_COST_SPREAD))
        return rng.choice(len(costs), count, p=fitness / fitness.sum())


def crossed(
    first: BoolArray, second: BoolArray, cut: int | IntArray
) -> tuple[BoolArray, BoolArray]:
    """Apply one-point crossover: the strings keep their first ``cut`` bits and swap the rest.

    Args:
        first: One parent, with shape ``(m,)``; or one of each pair, with shape ``(pair_count, m)``.
        second: The other parent, in the same shape.
        cut: One index, or one for each pair.

    Returns:
        The two children, each in the shape of a parent.
    """
    is_tail = np.arange(first.shape[-1], dtype=np.int32) >= np.asarray(cut, np.int32)[..., None]
    flips = (first ^ second) & is_tail
    return first ^ flips, second ^ flips
