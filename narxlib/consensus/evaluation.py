"""Run every member on measured and synthetic inputs, and form their consensus on the latter."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .._utils.types import BoolArray, FloatArray
from ..data.excerpts import concatenate_segments
from ..estimation import OUTPUT_ERROR, Fit, Loss
from ..validation.scores import estimate_correlation_time
from .ensemble import Ensemble, Member
from .stepwise import refine_coarsely
from .synthetic_inputs import MILD_INPUT_COUNT, exceeds_range

_CLIPPING_RANGE_FACTOR = 20  # errors are clipped at this many output ranges, and count as unstable
_SIZE_PENALTY = 5.0  # of a term, in independent residuals
_MAX_LOG_PENALTY = 200  # prevents overflow
_GOOD_SCORE_FACTOR = 3.0  # a member within this factor of the best score is a good one
_WEIGHT_EXPONENT = 1.2  # a member's weight is its score to minus this power
_RESAMPLE_SIZE = 60  # members drawn by weight, whose interquartile mean is the consensus
_CONSENSUS_SAMPLE_WEIGHT = 1000  # the measured samples that a unanimous consensus is worth
_MAX_CONSENSUS_RANGE_FACTOR = 2  # a consensus further from the mean says nothing of the plant
_CONSENSUS_FINALIST_COUNT = 8


class EnsembleEvaluation:
    """The runs of ``members`` on ``measured`` excerpts and ``synthetic`` inputs.

    The first of ``measured`` has the longest segments.

    Attributes:
        mean_square_errors: Each member's, on the measured data.
        weights: Each member's weight in the consensus.
        finalists: The members to refit, most of them both good and near the consensus.
    """

    def __init__(
        self,
        ensemble: Ensemble,
        members: Sequence[Member],
        measured: Sequence[FloatArray],
        synthetic: Sequence[FloatArray],
    ) -> None:
        self._ensemble = ensemble
        output = ensemble.segments[0]
        # Errors and responses are in this unit. A response is relative to its input's baseline.
        self._unit = _CLIPPING_RANGE_FACTOR * np.ptp(output[np.isfinite(output)])
        self._baselines = np.array([values[0, ensemble.max_lag :] for values in synthetic])
        errors, scores, responses = self._simulate_members(members, measured, synthetic)
        self.mean_square_errors = errors * self._unit**2

        is_stable = np.abs(responses).max(axis=2, initial=0) < 1
        stable_inputs, is_stable_member = _select_stable_inputs(is_stable, scores)
        responses = responses[:, stable_inputs]
        weights = (scores.min() / scores) ** _WEIGHT_EXPONENT
        quantiles = (np.arange(_RESAMPLE_SIZE) + 0.5) / _RESAMPLE_SIZE
        resampled = np.searchsorted(weights.cumsum(), quantiles * weights.sum())
        self.weights = np.bincount(resampled, minlength=len(members)) / _RESAMPLE_SIZE

        quarter = _RESAMPLE_SIZE // 4
        interquartile = np.sort(responses[resampled], axis=0)[quarter:-quarter].astype(float)
        consensus = interquartile.mean(axis=0)
        best_error = errors[scores.argmin()]
        agreement = best_error / (best_error + 2 * interquartile.var(axis=0))
        confidence = (
            agreement * _CONSENSUS_SAMPLE_WEIGHT / ensemble.sample_count / self._baselines.size
        )
        consensus_outputs = self._baselines[stable_inputs] + self._unit * consensus
        max_distance = _MAX_CONSENSUS_RANGE_FACTOR * self._unit / _CLIPPING_RANGE_FACTOR
        confidence[np.abs(consensus_outputs - np.nanmean(output)) > max_distance] = 0

        self._consensus_weights = np.pad(confidence, [(0, 0), (ensemble.max_lag, 1)]).ravel()
        self._consensus_segments = []
        for index, outputs in zip(stable_inputs, consensus_outputs, strict=True):
            segment = concatenate_segments([synthetic[index]])
            segment[0, ensemble.max_lag : -1] = outputs
            self._consensus_segments.append(segment)

        distances = [np.vdot((response - consensus) ** 2, confidence) for response in responses]
        # The consensus can be wrong too, so the best by score and by error are also finalists.
        rankings = [(scores + distances, _CONSENSUS_FINALIST_COUNT), (scores, 1), (errors, 2)]
        indices = [
            index
            for key, count in rankings
            for index in np.lexsort([key, ~is_stable_member])[:count]
        ]
        self.finalists = [members[index] for index in dict.fromkeys(indices)]

    def refit_member(self, member: Member, measured: Sequence[FloatArray]) -> Fit | None:
        """Fit ``member`` to the ``measured`` excerpts and, by its confidence, to the consensus."""
        values = np.hstack([*measured, *self._consensus_segments])
        matrix = self._ensemble.create_matrix(values, member.offsets)
        measured_rows = matrix.rows[: len(matrix.rows) - len(self._consensus_weights)]
        weights = np.concatenate([measured_rows / measured_rows.sum(), self._consensus_weights])
        loss = Loss(weights=np.sqrt(weights * matrix.row_count))
        coefficients = member.scale_coefficients(matrix)
        fit = Fit.from_coefficients(matrix, member.indices, coefficients, OUTPUT_ERROR, loss)
        return None if fit is None else refine_coarsely(fit)

    def _simulate_members(
        self,
        members: Sequence[Member],
        measured: Sequence[FloatArray],
        synthetic: Sequence[FloatArray],
    ) -> tuple[FloatArray, FloatArray, NDArray[np.float32]]:
        """Return each member's error, its penalised error, and its response to each input."""
        ensemble = self._ensemble
        values = np.hstack([*measured, concatenate_segments(synthetic)])
        measured_length = sum(excerpt.shape[1] for excerpt in measured)
        operating_points = {id(member.offsets): member.offsets for member in members}
        matrices = {
            key: ensemble.create_matrix(values, offsets)
            for key, offsets in operating_points.items()
        }
        errors = np.empty(len(members))
        scores = np.empty(len(members))
        responses = np.empty((len(members), *self._baselines.shape), dtype=np.float32)
        for index, member in enumerate(members):
            matrix = matrices[id(member.offsets)]
            simulated = matrix.simulate_model(member.indices, member.scale_coefficients(matrix))
            bound = self._unit / matrix.target_scale
            deviations = simulated.output_signal - matrix.output_signal
            deviations = deviations.clip(-bound, bound) / (bound or 1.0)
            residuals = deviations[:measured_length][matrix.rows[:measured_length]]
            errors[index] = np.mean(residuals**2) + 1e-30
            by_input = deviations[measured_length:].reshape(len(synthetic), -1)
            responses[index] = by_input[:, ensemble.max_lag : -1]

            correlation_time = estimate_correlation_time(deviations[: measured[0].shape[1]])
            penalty = _SIZE_PENALTY * len(member.indices) * correlation_time / ensemble.sample_count
            penalty += member.penalty
            mild_responses = responses[index, :MILD_INPUT_COUNT].astype(float)
            mild_outputs = self._baselines[:MILD_INPUT_COUNT] + self._unit * mild_responses
            if exceeds_range(mild_outputs, ensemble.segments[0]):
                penalty += 1
            scores[index] = errors[index] * np.exp(min(penalty, _MAX_LOG_PENALTY))
        return errors, scores, responses


def _select_stable_inputs(is_stable: BoolArray, scores: FloatArray) -> tuple[list[int], BoolArray]:
    """Return the inputs under which some good member is stable, and the members stable under all.

    If no good member is stable under an input, the plant itself may not be.
    """
    stable_inputs = []
    is_stable_member = np.ones(len(scores), dtype=bool)
    for index, is_stable_here in enumerate(is_stable.T):
        remaining = is_stable_member & is_stable_here
        if scores[remaining].min(initial=np.inf) < _GOOD_SCORE_FACTOR * scores.min():
            stable_inputs.append(index)
            is_stable_member = remaining
    return stable_inputs, is_stable_member
