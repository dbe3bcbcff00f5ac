"""RaMSS and C-RaMSS (section 2.7 and algorithm 3.2): one loop, and two ways to draw models."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy from matplotlib.figure import Figure

from .. import bernoulli
from .._utils.checks import check_integer, check_real
from .._utils.notices import ConvergenceNotice, issue_notice
from .._utils.types import BoolArray, FloatArray, IntArray
from ..models import Model
from ..regression import Problem
from ..regression.kernels import count_memberships
from .criteria import evaluate_criterion
from .selection import MAX_RANDOM_DRAWS, MAX_SAMPLED_CANDIDATES, Selection
lazy from .. import plots

_MIN_CORRELATION = 1e-13  # a correlation that has decayed below this is rounding
_MIN_USEFUL_PERFORMANCE = 1e-6  # if every J is smaller, the RIPs barely move
# Without a gain, J comes from the criterion, and these apply.
_CRITERION_GAIN = 0.3  # the rate at which J falls as the criterion rises
_MIN_COST_DECREASE = 1e-9  # a smaller difference between two criteria is rounding
_MAX_STALLED_ITERATIONS = 60  # the RIPs can keep moving long after the best model was drawn


@dataclass(frozen=True, eq=False, repr=False)
class BlockCorrelations:
    """A correlation matrix that is the identity, except among a few terms.

    Attributes:
        indices: Those terms, in rising order.
        block: Their correlations, with shape ``(len(indices), len(indices))``.
    """

    indices: IntArray
    block: FloatArray

    @classmethod
    def create_identity(cls) -> BlockCorrelations:
        """Return the matrix of independent terms."""
        return cls(np.empty(0, dtype=np.int64), np.empty((0, 0)))

    def extract_submatrix(self, indices: IntArray) -> FloatArray:
        """Return the dense matrix of the distinct terms at ``indices``."""
        size = len(self.indices)
        # Terms outside the block read an extra row and column of zeros.
        padded = np.zeros((size + 1, size + 1))
        padded[:size, :size] = self.block
        positions = np.searchsorted(self.indices, indices)
        positions[np.append(self.indices, -1)[positions] != indices] = size
        matrix = padded.take(positions, axis=0).take(positions, axis=1)
        np.fill_diagonal(matrix, 1.0)
        return matrix

    def compute_update(
        self, models: BoolArray, J: FloatArray, rips: FloatArray, learning_factor: float
    ) -> BlockCorrelations:
        """Return the next matrix (lines 61 to 68): average, project, and clip to eq. 3.7."""
        # The new block has the terms that share a model with another, or are still correlated.
        _, sizes = count_memberships(models)
        _, correlated_counts = count_memberships(np.abs(self.block) > _MIN_CORRELATION)
        is_in_block = np.asarray(models[sizes > 1].any(axis=0))
        is_in_block[self.indices[correlated_counts > 1]] = True
        indices = is_in_block.nonzero()[0]

        cosines = bernoulli.cosine_similarity(models, J, indices)
        R = learning_factor * self.extract_submatrix(indices) + (1 - learning_factor) * cosines
        R = bernoulli.nearest_correlation(R)
        lower, upper = bernoulli.correlation_bounds(rips[indices])
        return BlockCorrelations(indices, np.minimum(np.maximum(R, lower), upper))


@dataclass(frozen=True, eq=False, repr=False)
class RaMSSSelection(Selection):
    """A run of `RaMSS` or `CRaMSS`. Sizes and models are those after the t-test.

    Attributes:
        rips: The regressor inclusion probabilities, with shape
            ``(iterations + 1, len(candidates))``: row 0 at the start, row ``i`` after iteration
            ``i``.
        mean_sizes: The average model size (AMS) of each iteration's population.
        mean_performances: Each population's mean J.
        best_performances: Each population's highest J.
        explored: The number of distinct models visited up to each iteration.
        converged: False if ``max_iterations`` ended the run.
    """

    rips: FloatArray
    mean_sizes: FloatArray
    mean_performances: FloatArray
    best_performances: FloatArray
    explored: IntArray
    converged: bool
    _correlations: Sequence[BlockCorrelations]

    @property
    def iterations(self) -> int:
        """The number of populations drawn."""
        return len(self.mean_sizes)

    def correlations(self, indices: Sequence[int] | None = None) -> FloatArray:
        """Return the history of the correlations among some columns.

        Args:
            indices: The columns; by default the selected ones.

        Returns:
            One matrix for each row of `rips`: shape ``(iterations + 1, len(indices),
            len(indices))``. For `RaMSS` every matrix is the identity.
        """
        columns = np.arange(len(self.candidates))[self.indices if indices is None else [*indices]]
        distinct, inverse = np.unique(columns, return_inverse=True)
        pairs = np.ix_(inverse, inverse)
        return np.array([R.extract_submatrix(distinct)[pairs] for R in self._correlations])

    def statistics(self) -> dict[str, Any]:
        """Return the statistics of the thesis's section 4.2, by column name."""
        return {
            "iterations": self.iterations,
            "converged": self.converged,
            "max_size": float(self.mean_sizes.max()),
            "final_size": float(self.mean_sizes[-1]),
            "explored": int(self.explored[-1]),
            "J": float(self.mean_performances[-1]),
        }

    def plot(self, truth: Model | None = None) -> Figure:
        """Return a figure of the RIPs and the mean size, marking the terms of a ``truth`` model."""
        return plots.ramss_run(self, truth)


@dataclass(frozen=True, kw_only=True)
class RaMSS:
    """Randomized model structure selection, with the terms drawn independently (section 2.7).

    Each iteration draws a population of models, drops from each what a t-test finds redundant,
    and moves every term's inclusion probability (RIP) towards the better models.

    With a ``gain``, this is the thesis's algorithm, and the terms whose RIP ends above one half
    are selected. Without one, J comes from the ``"compact"`` criterion, which has no units and
    penalises size. The visited model with the lowest criterion is then selected, and the run also
    ends when 60 consecutive iterations have not lowered it.

    Args:
        population: The number of models drawn in an iteration (NP).
        gain: K in the thesis's performance ``J = exp(-K * MSPE)``, which depends on the
            output's units; the thesis uses 1.
        confidence: The level of the two-sided t-test (α).
        min_rip: The RIPs' lower bound (μ_min). By default half of their initial value, which is
            one over the number of candidates.
        max_rip: Their upper bound (μ_max).
        tolerance: The run stops once some RIP is over one half and none moves by more than this.
        max_iterations: The run stops here at the latest, with a notice.
    """

    population: int = 200
    gain: float | None = None
    confidence: float = 0.997
    min_rip: float | None = None
    max_rip: float = 0.999
    tolerance: float = 0.003
    max_iterations: int = 500

    def __post_init__(self) -> None:
        check_integer("population", self.population, 2, 100_000)
        if self.gain is not None:
            check_real("gain", self.gain, 0)
        check_real("confidence", self.confidence, 0, 1)
        if self.min_rip is not None:
            check_real("min_rip", self.min_rip, 0, 0.5)
        check_real("max_rip", self.max_rip, 0.5, 1)
        check_real("tolerance", self.tolerance, 0, 1, "[)")
        check_integer("max_iterations", self.max_iterations, 1)

    def select(self, problem: Problem, rng: np.random.Generator) -> RaMSSSelection:
        """Run the algorithm on ``problem``."""
        name = type(self).__name__
        m = problem.n_columns
        check_integer(f"the number of candidates for {name}", m, 1, MAX_SAMPLED_CANDIDATES)
        check_integer(
            f"population times the {m} candidates", self.population * m, 1, MAX_RANDOM_DRAWS
        )

        initial_rip = 1 / max(m, 3)  # below one half, however few the candidates
        min_rips = np.full(m, self.min_rip or initial_rip / 2)
        min_rips[problem.forced] = self.max_rip
        is_free = min_rips < 0.5

        mu = np.maximum(initial_rip, min_rips)
        R = BlockCorrelations.create_identity()
        history = _History(mu, R)
        best_model = np.zeros(m, dtype=bool)
        best_cost = np.inf
        stalled_count = 0
        for _ in range(self.max_iterations):
            models = draw_population(mu, R, self.population, rng)
            models[:, problem.forced] = True
            models, errors = problem.t_test(models, self.confidence)
            _, sizes = count_memberships(models)

            if self.gain is not None:
                J = np.exp(-self.gain * problem.mean_square * errors)
            else:
                costs = evaluate_criterion("compact", problem, errors, sizes)
                min_cost = costs.min()
                J = np.exp(-_CRITERION_GAIN * (costs - min_cost))
                stalled_count += 1
                if min_cost < best_cost - _MIN_COST_DECREASE:
                    best_model = models[costs.argmin()]
                    best_cost = min_cost
                    stalled_count = 0

            mean_J = J.sum() / len(J)
            best_J = J.max()
            step_size = 1 / (10 * (best_J - mean_J) + 0.1)  # eq. 2.25
            previous_mu = mu
            mu = (mu + step_size * update_factors(models, J)).clip(min_rips, self.max_rip)
            R = self._update_correlations(R, models, J, mu)
            history.append_iteration(models, sizes, mean_J, best_J, mu, R)

            has_free_term = mu[is_free].max(initial=0) > 0.5
            is_stationary = has_free_term and np.abs(mu - previous_mu).max() < self.tolerance
            converged = bool(is_stationary or stalled_count >= _MAX_STALLED_ITERATIONS)
            if converged:
                break
        else:
            self._report_no_convergence(best_J)

        return RaMSSSelection(
            indices=problem.independent(best_model if self.gain is None else mu > 0.5),
            candidates=problem.names,
            rips=np.array(history.rips),
            mean_sizes=np.array(history.mean_sizes),
            mean_performances=np.array(history.mean_performances),
            best_performances=np.array(history.best_performances),
            explored=np.array(history.explored),
            converged=converged,
            _correlations=history.correlations,
        )

    def _update_correlations(
        self, R: BlockCorrelations, models: BoolArray, J: FloatArray, rips: FloatArray
    ) -> BlockCorrelations:
        """Return the next iteration's correlations. In RaMSS they remain the identity."""
        return R

    def _report_no_convergence(self, best_performance: float) -> None:
        name = type(self).__name__
        message = f"{name} did not converge within max_iterations={self.max_iterations}"
        if not best_performance > _MIN_USEFUL_PERFORMANCE:
            message += f": with gain={self.gain}, J is near 0 in these units, so lower the gain"
        issue_notice(ConvergenceNotice, message)


@dataclass(frozen=True, kw_only=True)
class CRaMSS(RaMSS):
    """RaMSS with the terms drawn together, from the conditional linear family (algorithm 3.2).

    It takes the settings of `RaMSS`, and one more.

    Args:
        learning_factor: The weight of the old correlation matrix in each update (ν).
    """

    learning_factor: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        check_real("learning_factor", self.learning_factor, 0, 1, "[]")

    def _update_correlations(
        self, R: BlockCorrelations, models: BoolArray, J: FloatArray, rips: FloatArray
    ) -> BlockCorrelations:
        return R.compute_update(models, J, rips, self.learning_factor)


def update_factors(models: BoolArray, J: FloatArray) -> FloatArray:
    """Compute the direction in which each RIP moves (eq. 2.26).

    Args:
        models: A mask of shape ``(model_count, term_count)``.
        J: Each model's performance, with shape ``(model_count,)``.

    Returns:
        For each term, the mean J of the models with it minus that of the models without it. The
        mean of no models is 0.
    """
    counts, _ = count_memberships(np.ascontiguousarray(models, dtype=bool))
    sums_with = J @ models
    sums_without = np.where(counts < len(J), J.sum() - sums_with, 0.0)
    return sums_with / np.maximum(counts, 1) - sums_without / np.maximum(len(J) - counts, 1)


def draw_population(
    rips: FloatArray, R: BlockCorrelations, size: int, rng: np.random.Generator
) -> BoolArray:
    """Return ``size`` non-empty models (lines 7 to 35), as a mask with one row a model."""
    # A model's last uniform number chooses a term if the model is empty. It is passed as a
    # variable of mean 0, which avoids a copy of the other numbers.
    uniforms = rng.random((size, len(rips) + 1))
    models = bernoulli.clf_sample(np.append(rips, 0), R.block, uniforms, R.indices)[:, :-1].copy()
    _, sizes = count_memberships(models)
    empty = (sizes == 0).nonzero()[0]
    models[empty, (uniforms[empty, -1] * len(rips)).astype(int)] = True
    return models


class _History:
    """The attributes of `RaMSSSelection` that gain one entry an iteration."""

    def __init__(self, rips: FloatArray, R: BlockCorrelations) -> None:
        self.rips = [rips]
        self.correlations = [R]
        self.mean_sizes: list[float] = []
        self.mean_performances: list[float] = []
        self.best_performances: list[float] = []
        self.explored: list[int] = []
        self._visited_models: set[bytes] = set()

    def append_iteration(
        self,
        models: BoolArray,
        sizes: IntArray,
        mean_J: float,
        best_J: float,
        rips: FloatArray,
        R: BlockCorrelations,
    ) -> None:
        self.rips.append(rips)
        self.correlations.append(R)
        self.mean_sizes.append(sizes.sum() / len(sizes))
        self.mean_performances.append(mean_J)
        self.best_performances.append(best_J)
        packed = np.packbits(models, axis=1)
        # A void view converts each row to one hashable bytes object.
        self._visited_models.update(packed.view(f"V{packed.shape[1]}").ravel().tolist())
        self.explored.append(len(self._visited_models))
