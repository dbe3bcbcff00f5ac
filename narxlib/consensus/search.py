"""Terms for a plant that no short polynomial describes, chosen by the error of a free run.

Many models fit such data about equally well, and the one that fits best is seldom the one that
runs best under new inputs. So an ensemble is simulated under synthetic inputs, and one model is
fitted both to the data and to the ensemble's consensus.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
lazy from matplotlib.figure import Figure

from .._utils.progress import advance_progress
from .._utils.types import FloatArray, IntArray
from ..data import Dataset, Offsets
from ..data.excerpts import sample_excerpt
from ..estimation import OUTPUT_ERROR, Fit
from ..models import Model
from ..selectors.selection import Selection
from ..terms.search_space import SearchSpace
from ..validation.scores import estimate_correlation_time
from .ensemble import MIN_MEMBER_GAIN, MIN_ROWS_PER_TERM, Ensemble, Member
from .evaluation import EnsembleEvaluation
from .stepwise import search_stepwise
from .synthetic_inputs import generate_synthetic_inputs
lazy from .. import plots

# These bound the cost on long data.
_MAX_EVALUATION_ROWS = 12_000
_MAX_FINAL_ROWS = 100_000
_MIN_LONG_SAMPLE_COUNT = 5000  # longer data can support the widest pool of candidates
_MAX_FINAL_SIZE = 60
_GROWN_FINALIST_COUNT = 3
_FINAL_GAIN_LIMITS = (0.003, 0.06)  # of the fraction of the loss that a term must remove


@dataclass(frozen=True, eq=False, repr=False)
class ConsensusSelection(Selection):
    """A search by free-run error, with one entry for each member of its ensemble.

    Attributes:
        sizes: The number of terms.
        errors: The free-run RMSE on the data.
        votes: The weight in the consensus.
        error: The selected model's RMSE.
        dead_times: For each input, the lag from which the candidates start.
    """

    sizes: IntArray
    errors: FloatArray
    votes: FloatArray
    error: float
    dead_times: dict[str, int]

    def plot(self, truth: Model | None = None) -> Figure:
        """Return a figure of the members' errors by size, marking the size of a ``truth`` model."""
        return plots.committee(self, truth)


def search_by_consensus(
    dataset: Dataset,
    space: SearchSpace,
    operating_points: Sequence[Offsets],
    hint: Model | None,
    rng: np.random.Generator,
) -> tuple[Fit, ConsensusSelection]:
    """Choose among ``operating_points`` and the terms of ``space``, and fit the free run.

    A ``hint`` joins the ensemble, and starts some of its paths.
    """
    ensemble = Ensemble(dataset, space, hint, rng)
    members = list(ensemble.grow_members(operating_points))
    advance_progress("simulating the ensemble under synthetic inputs")
    measured = _sample_measured_excerpts(ensemble, _MAX_EVALUATION_ROWS, rng)
    synthetic = generate_synthetic_inputs(ensemble.segments, 1, rng)
    evaluation = EnsembleEvaluation(ensemble, members, measured, synthetic)
    advance_progress("growing the final model")
    best = _grow_final_model(ensemble, evaluation, measured)

    # The search used exact means, so that units could not matter. The model states rounded ones.
    rounded_means = dataset.compute_means() if len(space.outputs) == 1 else {}
    offsets = {name: rounded_means.get(name, offset) for name, offset in best.offsets.items()}
    final_excerpts = measured
    if ensemble.sample_count > _MAX_EVALUATION_ROWS:
        final_excerpts = _sample_measured_excerpts(ensemble, _MAX_FINAL_ROWS, rng)
    final_fit = evaluation.refit_member(best._replace(offsets=offsets), final_excerpts)
    if final_fit is not None:
        best = Member.from_fit(final_fit, best.pool)
        measured = final_excerpts

    matrix = ensemble.create_matrix(measured[0], best.offsets)
    fit = Fit.from_coefficients(matrix, best.indices, best.scale_coefficients(matrix), OUTPUT_ERROR)
    assert fit is not None  # these segments were among those just fitted
    selection = ConsensusSelection(
        indices=best.indices,
        candidates=ensemble.pools.candidates,
        sizes=np.array([len(member.indices) for member in members]),
        errors=np.sqrt(evaluation.mean_square_errors),
        votes=evaluation.weights,
        error=fit.compute_rmse(),
        dead_times=ensemble.dead_times,
    )
    return fit, selection


def _grow_final_model(
    ensemble: Ensemble, evaluation: EnsembleEvaluation, measured: Sequence[FloatArray]
) -> Member:
    """Refit the finalists to the data and the consensus, and grow the best of them further."""
    sample_count = ensemble.sample_count
    starts = []
    for member in evaluation.finalists:
        fit = evaluation.refit_member(member, measured)
        if fit is not None:
            starts.append((fit, member.pool))
    starts.sort(key=lambda start: _compute_criterion(start[0], MIN_MEMBER_GAIN))
    best_fit, best_pool = starts[0]

    # With fewer independent residuals, a term must remove more of the loss.
    correlation_time = estimate_correlation_time(best_fit.residuals[: measured[0].shape[1]])
    min_gain = float(np.clip(max(3 * correlation_time, 10) / sample_count, *_FINAL_GAIN_LIMITS))
    if sample_count > _MIN_LONG_SAMPLE_COUNT:
        starts = [(best_fit, np.union1d(best_pool, ensemble.pools.wide_pool))]
    max_size = min(_MAX_FINAL_SIZE, sample_count // MIN_ROWS_PER_TERM)
    grown = (
        (fit, pool)
        for start, pool in starts[:_GROWN_FINALIST_COUNT]
        for fit in search_stepwise(start, pool, ensemble.pools.forced, max_size, min_gain)
    )
    return Member.from_fit(*min(grown, key=lambda pair: _compute_criterion(pair[0], min_gain)))


def _compute_criterion(fit: Fit, term_penalty: float) -> float:
    return 2 * float(np.log(fit.compute_rmse() + 1e-300)) + term_penalty * len(fit.indices)


def _sample_measured_excerpts(
    ensemble: Ensemble, row_count: int, rng: np.random.Generator
) -> list[FloatArray]:
    """Return the data in whole segments, and again in short ones that test many initial states."""
    sample_count = ensemble.sample_count
    segment_lengths = [max(sample_count / 7, 30)]
    if sample_count <= _MIN_LONG_SAMPLE_COUNT:
        segment_lengths += [max(sample_count / 13, 22), max(sample_count / 25, 15)]
    short_excerpts = [
        sample_excerpt(ensemble.segments, ensemble.max_lag, _MAX_EVALUATION_ROWS, length, rng)
        for length in segment_lengths
    ]
    whole = sample_excerpt(ensemble.segments, ensemble.max_lag, row_count, sample_count, rng)
    return [whole, *short_excerpts]
