"""Forward selection (section 2.4): add the best term, optionally prune, and repeat."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np
lazy from matplotlib.figure import Figure

from .._utils.checks import check_choice, check_integer, check_real
from .._utils.notices import ConvergenceNotice, issue_notice
from .._utils.types import FloatArray, IntArray
from ..models import Model
from ..regression import EXACT_ERROR, Problem
from .criteria import evaluate_criterion
from .selection import Selection
lazy from .. import plots

_MIN_ELBOW_GAIN = 0.05  # the curve is flat where a step removes a smaller fraction of the error
_PRUNING_TOLERANCE = 1e-9  # a smaller relative decrease of the error is rounding


class SubsetScorer(Protocol):
    """The errors that a forward search minimises. `Problem` gives those of one-step prediction."""

    def error(self, subset: Sequence[int]) -> float:
        """Return the error of one subset."""
        ...

    def additions(self, subset: Sequence[int]) -> tuple[float, FloatArray]:
        """Return a subset's error, and how much each column would lower it."""
        ...

    def removals(self, subset: Sequence[int]) -> FloatArray:
        """Return the error of a subset without each of its columns in turn."""
        ...


@dataclass(frozen=True, eq=False, repr=False)
class ForwardSelection(Selection):
    """A forward search. Under a criterion, its path continues past the selected model.

    Attributes:
        path: The column added at each step, forced ones first.
        ratios: Each added column's reduction ratio: its ERR, or for `SEMP` its SRR.
        pruned: The columns removed at each step.
        errors: The unexplained fraction of the output's sum of squares, with shape
            ``(len(path) + 1,)``: entry 0 for the empty model, entry ``i`` after step ``i``.
        sizes: The number of terms, for the same models.
        steps: The number of steps that lead to the selected model.
    """

    path: IntArray
    ratios: FloatArray
    pruned: Sequence[tuple[int, ...]]
    errors: FloatArray
    sizes: IntArray
    steps: int

    @property
    def error(self) -> float:
        """The fraction that the selected model leaves unexplained: one minus its sum of ratios."""
        return float(self.errors[self.steps])

    def statistics(self) -> dict[str, Any]:
        """Return the ``path``: the terms in the order of their addition, joined by " + "."""
        return {"path": self._format_columns(self.path[: self.steps])}

    def plot(self, truth: Model | None = None) -> Figure:
        """Return a figure of the error after each step, marking the terms of a ``truth`` model."""
        return plots.forward_path(self, truth)


@dataclass(frozen=True, kw_only=True)
class FROE:
    """The forward-regression orthogonal estimator, also known as FROLS.

    Each step adds the candidate with the highest error reduction ratio (ERR, eq. 2.16). Give at
    most one of ``n_terms``, ``tolerance`` and ``criterion``.

    Args:
        n_terms: Stop at this many terms.
        tolerance: Stop once one minus the sum of the ERRs is below this (ρ).
        criterion: Select the model on the path with the lowest ``"fpe"``, ``"aic"``, ``"mdl"`` or,
            by default, ``"compact"``; or select the ``"elbow"``, the last step that removes at
            least 5% of the error before it.
        prune: After each step, remove terms while the error stays below its value before the step.
        max_terms: The largest model on the path, if ``n_terms`` is not given.
    """

    n_terms: int | None = None
    tolerance: float | None = None
    criterion: Literal["compact", "fpe", "aic", "mdl", "elbow"] | None = None
    prune: bool = False
    max_terms: int = 100

    def __post_init__(self) -> None:
        if [self.n_terms, self.tolerance, self.criterion].count(None) < 2:
            raise ValueError(
                f"give at most one of n_terms, tolerance and criterion; got n_terms="
                f"{self.n_terms!r}, tolerance={self.tolerance!r}, criterion={self.criterion!r}"
            )
        if self.n_terms is not None:
            check_integer("n_terms", self.n_terms, 1)
        if self.tolerance is not None:
            check_real("tolerance", self.tolerance, 0, 1)
        check_choice("criterion", self.criterion, [None, "compact", "fpe", "aic", "mdl", "elbow"])
        check_choice("prune", self.prune, [False, True])
        check_integer("max_terms", self.max_terms, 1)

    def select(self, problem: Problem, rng: np.random.Generator) -> ForwardSelection:
        """Run the search on ``problem``. It draws no random numbers."""
        return report_unmet_settings(self, problem, search_forward(self, problem))


def search_forward(
    settings: FROE, problem: Problem, scorer: SubsetScorer | None = None, first: Sequence[int] = ()
) -> ForwardSelection:
    """Grow a model one column at a time.

    Args:
        settings: When to stop, and whether to prune.
        problem: The candidate columns and the target.
        scorer: The errors to minimise. By default, the one-step errors of ``problem``.
        first: The columns to add after the forced ones, whatever their reduction ratios.

    Returns:
        The whole path, and the model on it that ``settings`` select.
    """
    objective: SubsetScorer = scorer or problem
    initial = [*problem.forced, *first]
    max_size = settings.n_terms or min(settings.max_terms, problem.max_size)
    tolerance = settings.tolerance or EXACT_ERROR

    model: list[int] = []
    models = [model.copy()]
    path: list[int] = []
    ratios = []
    pruned = []
    errors = []
    while True:
        is_free_step = len(path) >= len(initial)
        if is_free_step and len(model) >= max_size:
            errors.append(objective.error(model))
            break
        error, gains = objective.additions(model)
        errors.append(error)
        added = int(gains.argmax()) if is_free_step else initial[len(path)]
        if is_free_step and (error <= tolerance or gains[added] <= 0):
            break
        model.append(added)
        path.append(added)
        ratios.append(gains[added])
        if settings.prune and is_free_step:
            pruned.append(_prune_model(model, error, len(problem.forced), objective))
        else:
            pruned.append(())
        models.append(model.copy())

    sizes = np.array([len(subset) for subset in models])
    # The criteria assume white residuals, which only one-step residuals can be.
    one_step_errors = [problem.error(subset) for subset in models] if scorer else errors
    step_count = _choose_step_count(
        settings, problem, np.array(one_step_errors), sizes, len(initial)
    )
    return ForwardSelection(
        indices=np.array(sorted(models[step_count]), dtype=np.int64),
        candidates=problem.names,
        path=np.array(path, dtype=np.int64),
        ratios=np.array(ratios),
        pruned=pruned,
        errors=np.array(errors),
        sizes=sizes,
        steps=step_count,
    )


def report_unmet_settings(
    settings: FROE, problem: Problem, run: ForwardSelection
) -> ForwardSelection:
    """Return ``run``, with a notice if it missed its target or stopped at ``max_terms``."""
    size = len(run.indices)
    if settings.n_terms and len(problem.forced) > settings.n_terms:
        raise ValueError(
            f"n_terms must be at least the number of included terms, {len(problem.forced)}; "
            f"got {settings.n_terms}"
        )
    if settings.n_terms and size < settings.n_terms:
        issue_notice(
            ConvergenceNotice,
            f"n_terms={settings.n_terms} was not reached: only {size} terms lower the error",
        )
    elif settings.tolerance and run.error > settings.tolerance:
        issue_notice(
            ConvergenceNotice,
            f"tolerance={settings.tolerance:g} was not reached: "
            f"{size} terms leave {run.error:.3g} unexplained",
        )
    elif not settings.n_terms and size == settings.max_terms < problem.max_size:
        issue_notice(
            ConvergenceNotice,
            f"the search ended at max_terms={size}; a larger model may score better",
        )
    return run


def _prune_model(
    model: list[int], previous_error: float, forced_count: int, scorer: SubsetScorer
) -> tuple[int, ...]:
    """Remove columns from ``model`` while its error stays below ``previous_error``; return them."""
    removed = []
    # The forced columns lead the list, and removing the last would only undo the step.
    while len(model) > forced_count + 1:
        errors = scorer.removals(model)[forced_count:-1]
        if not errors.min() < previous_error * (1 - _PRUNING_TOLERANCE):
            break
        removed.append(model.pop(forced_count + int(errors.argmin())))
    return tuple(removed)


def _choose_step_count(
    settings: FROE, problem: Problem, errors: FloatArray, sizes: IntArray, min_step_count: int
) -> int:
    """Return how many steps of the path to keep."""
    if settings.n_terms or settings.tolerance:
        return len(errors) - 1
    if settings.criterion == "elbow":
        steep_steps = np.flatnonzero(errors[1:] <= (1 - _MIN_ELBOW_GAIN) * errors[:-1]) + 1
        return int(steep_steps.max(initial=min_step_count))
    costs = evaluate_criterion(settings.criterion or "compact", problem, errors, sizes)
    return min_step_count + int(costs[min_step_count:].argmin())
