"""Reversible-jump Markov chain Monte Carlo over model structures (section 2.5)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from .._utils.checks import check_integer, check_real
from .._utils.jit import compile_kernel
from .._utils.notices import ConvergenceNotice, issue_notice
from .._utils.progress import advance_progress
from .._utils.types import FloatArray, IntArray
from ..regression import EXACT_ERROR, Problem
from .posterior import Posterior, Structure, summarise_chains
from .selection import MAX_RANDOM_DRAWS, MAX_SAMPLED_CANDIDATES

_MAX_JUMP_PROBABILITY = 0.4  # of a birth, and of a death, so a fifth of the moves or more update g
_MAX_LOG_G_STEP = 3.0  # the posterior of log g is a few units wide
_MAX_R_HAT = 1.1  # the conventional limit for chains that agree
_MIN_ERROR_RATIO = 1e-14  # if a birth leaves less of the error, the remainder is rounding
# Chains revisit structures, so neighbourhoods are cached, within about 64 MB.
_MAX_CACHED_STRUCTURES = 2000
_MAX_CACHED_ERRORS = 4_000_000

type _Neighbourhood = tuple[float, IntArray, FloatArray]


@dataclass(frozen=True, kw_only=True)
class RJMCMC:
    """Sample the posterior over models by birth, death and update moves; select the most visited.

    The priors have no units. The size is Poisson, truncated at half of the rows, and
    structures of one size are equally likely. The coefficients are Gaussian with covariance
    ``g σ² (XᵀX)⁻¹``, where ``g`` is inverse-gamma(1/2, N/2) and ``σ²`` has density ``1/σ²``.
    Births and deaths integrate the coefficients and ``σ²`` out; an update moves ``g``.

    Args:
        steps: The number of moves proposed in each chain, the burn-in included.
        burn_in: The number discarded at the start of each chain. By default a third of them.
        chains: The number of independent chains, which are pooled. A notice reports disagreement.
        prior_size: The Poisson prior's mean number of terms, excluding forced ones.
        draws: The number of sets of coefficients to draw, at evenly spaced steps.
    """

    steps: int = 60_000
    burn_in: int | None = None
    chains: int = 4
    prior_size: float = 2.0
    draws: int = 1000

    def __post_init__(self) -> None:
        check_integer("steps", self.steps, 10, 10_000_000)
        if self.burn_in is not None:
            check_integer("burn_in", self.burn_in, 0, self.steps - 4)
        check_integer("chains", self.chains, 1, 100)
        check_integer("chains times steps", self.chains * self.steps, 1, MAX_RANDOM_DRAWS)
        check_real("prior_size", self.prior_size, 0)
        check_integer("draws", self.draws, 1, 100_000)

    def select(self, problem: Problem, rng: np.random.Generator) -> Posterior:
        """Run the chains on ``problem``."""
        check_integer(
            "the number of candidates for RJMCMC", problem.n_columns, 1, MAX_SAMPLED_CANDIDATES
        )
        cache_size = min(_MAX_CACHED_STRUCTURES, _MAX_CACHED_ERRORS // problem.n_columns)
        get_neighbourhood = lru_cache(cache_size)(partial(_compute_neighbourhood, problem))
        visited: dict[Structure, int] = {}
        states = np.empty((self.chains, self.steps), dtype=np.int64)
        log_g = np.empty((self.chains, self.steps))
        for chain in range(self.chains):
            states[chain], log_g[chain] = self._run_chain(problem, get_neighbourhood, visited, rng)

        burn_in = self.steps // 3 if self.burn_in is None else self.burn_in
        structures = [(*problem.forced, *free) for free in visited]
        posterior = summarise_chains(problem, structures, states, log_g, burn_in, self.draws, rng)
        if posterior.r_hat > _MAX_R_HAT:
            issue_notice(
                ConvergenceNotice,
                f"the RJMCMC chains disagree (r_hat={posterior.r_hat:.2f}, above {_MAX_R_HAT}), "
                f"so the probabilities are unreliable: use more than steps={self.steps}",
            )
        return posterior

    def _run_chain(
        self,
        problem: Problem,
        get_neighbourhood: Callable[[Structure], _Neighbourhood],
        visited: dict[Structure, int],
        rng: np.random.Generator,
    ) -> tuple[IntArray, FloatArray]:
        """Run one chain from the forced columns, and number its new structures in ``visited``.

        Returns:
            The structure's number, and log g, after each step.
        """
        forced_count = len(problem.forced)
        max_free_count = problem.max_size - forced_count
        uniforms = rng.random((self.steps, 3))
        states = np.empty(self.steps, dtype=np.int64)
        log_g = np.empty(self.steps + 1)
        log_g[0] = np.log(problem.n_rows)
        free: Structure = ()
        entry_step = 0
        next_step = 0
        while True:
            advance_progress()
            k = len(free)
            # Green's move probabilities cancel the prior, leaving a ratio of likelihoods.
            birth_probability = 0.0
            if k < max_free_count:
                birth_probability = _MAX_JUMP_PROBABILITY * min(1.0, self.prior_size / (k + 1))
            death_probability = _MAX_JUMP_PROBABILITY * min(1.0, k / self.prior_size)
            error, absent, move_errors = get_neighbourhood(free)
            jump_step, move = _advance_until_jump(
                error,
                move_errors,
                k,
                forced_count,
                problem.n_rows,
                birth_probability,
                death_probability,
                uniforms,
                next_step,
                log_g,
            )
            states[entry_step:jump_step] = visited.setdefault(free, len(visited))
            if jump_step == self.steps:
                return states, log_g[1:]
            if move < k:
                free = free[:move] + free[move + 1 :]
            else:
                free = tuple(sorted([*free, int(absent[move - k])]))
            entry_step = jump_step
            next_step = jump_step + 1


def _compute_neighbourhood(problem: Problem, free: Structure) -> _Neighbourhood:
    """Score every move from the model of the forced and the ``free`` columns.

    Returns:
        The model's error; the columns that it lacks; and the errors after the death of each free
        column, followed by those after the birth of each absent one.
    """
    model = [*problem.forced, *free]
    errors, ratios = problem.exchanges(model)
    error = float(errors[-1])
    death_errors = errors[len(problem.forced) : -1]

    is_absent = np.ones(problem.n_columns, dtype=bool)
    is_absent[model] = False
    gains = ratios[-1][is_absent]
    birth_errors = np.maximum(error - gains, max(error * _MIN_ERROR_RATIO, EXACT_ERROR))
    birth_errors[gains < 0] = np.inf  # a dependent column is never accepted
    return error, is_absent.nonzero()[0], np.concatenate([death_errors, birth_errors])


@compile_kernel
def _compute_log_likelihood(error: float, size: int, n: int, g: float) -> float:
    """Return the log marginal likelihood of ``size`` terms on ``n`` rows, up to a constant."""
    return 0.5 * ((n - size) * np.log1p(g) - n * np.log1p(g * error))


@compile_kernel
def _advance_until_jump(
    error: float,
    move_errors: FloatArray,
    free_count: int,
    forced_count: int,
    n: int,
    birth_probability: float,
    death_probability: float,
    uniforms: FloatArray,
    first_step: int,
    log_g: FloatArray,
) -> tuple[int, int]:
    """Propose moves from ``first_step`` until a birth or a death is accepted, filling ``log_g``.

    Returns:
        That step, or ``len(uniforms)`` if there is none; and the move's index in ``move_errors``.
    """
    size = free_count + forced_count
    g = np.exp(log_g[first_step])
    current = _compute_log_likelihood(error, size, n, g)
    for step in range(first_step, len(uniforms)):
        type_draw = uniforms[step, 0]
        proposal_draw = uniforms[step, 1]
        log_threshold = np.log(uniforms[step, 2])
        log_g[step + 1] = log_g[step]
        if type_draw < birth_probability + death_probability:
            if type_draw < birth_probability:
                move = free_count + int(proposal_draw * (len(move_errors) - free_count))
                new_size = size + 1
            else:
                move = int(proposal_draw * free_count)
                new_size = size - 1
            proposed = _compute_log_likelihood(move_errors[move], new_size, n, g)
            if log_threshold < proposed - current:
                return step, move
        else:
            log_g_step = _MAX_LOG_G_STEP * (2 * proposal_draw - 1)
            new_g = g * np.exp(log_g_step)
            proposed = _compute_log_likelihood(error, size, n, new_g)
            log_prior_ratio = -0.5 * (log_g_step + n / new_g - n / g)
            if log_threshold < proposed - current + log_prior_ratio:
                g = new_g
                current = proposed
                log_g[step + 1] += log_g_step
    return len(uniforms), 0
