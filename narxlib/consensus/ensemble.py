"""Many models of one plant, each grown by its free-run error on an excerpt of the data."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._utils.progress import advance_progress
from .._utils.types import FloatArray, IntArray
from ..data import Dataset, Offsets
from ..data.excerpts import concatenate_sorted_segments, sample_excerpt
from ..estimation import OUTPUT_ERROR, Fit, Loss
from ..estimation.output_error import fit_output_error
from ..matrices import TermMatrix
from ..models import Model
from ..terms.search_space import SearchSpace
from ..validation.scores import estimate_correlation_time
from .dead_time import estimate_dead_time
from .pools import CandidatePools
from .stepwise import search_stepwise

MIN_ROWS_PER_TERM = 10
"""Limits the size of every model, against overfitting."""

MIN_MEMBER_GAIN = 0.02
"""The fraction of the loss that a member's next term must remove."""

_PATH_COUNT = 32
_HINT_PATH_COUNT = 4  # of those, the paths that start from the one-step model
# Each path sees its own excerpt, in a few segments, so that the members differ.
_EXCERPT_FRACTION = 0.75
_MAX_EXCERPT_ROWS = 3000
_MIN_SEGMENT_LENGTH = 60
_MAX_MEMBER_SIZE = 30
_SHRINKAGE_WEIGHT = 3.0
_START_TOLERANCE = 1e-4


class Member(NamedTuple):
    """A model, independent of the excerpt that it was fitted on.

    Attributes:
        offsets: Its operating point.
        pool: The candidates that it was grown from.
        indices: Its terms, as indices of candidates.
        coefficients: In the data's units.
        penalty: The shrinkage penalty of those coefficients.
    """

    offsets: Offsets
    pool: IntArray
    indices: IntArray
    coefficients: FloatArray
    penalty: float

    @classmethod
    def from_fit(cls, fit: Fit, pool: IntArray) -> Member:
        """Convert ``fit`` to the data's units, with its terms in the candidates' order."""
        order = np.argsort(fit.indices)
        coefficients = fit.coefficients * fit.matrix.get_coefficient_scales(fit.indices)
        return cls(fit.matrix.offsets, pool, fit.indices[order], coefficients[order], fit.penalty)

    def scale_coefficients(self, matrix: TermMatrix) -> FloatArray:
        """Return the coefficients in the scaling of ``matrix``."""
        return self.coefficients / matrix.get_coefficient_scales(self.indices)


class _PathStart(NamedTuple):
    offsets: Offsets
    pool: IntArray
    indices: list[int]


class Ensemble:
    """The data and the candidates from which members are grown.

    Attributes:
        segments: The dataset's complete segments, concatenated.
        sample_count: Their number of samples.
        dead_times: For each input, the lag from which its candidates start.
        pools: The candidates.
    """

    def __init__(
        self, dataset: Dataset, space: SearchSpace, hint: Model | None, rng: np.random.Generator
    ) -> None:
        self._dataset = dataset
        self._hint = hint
        self._rng = rng
        self.segments = concatenate_sorted_segments(dataset)
        self.sample_count = dataset.count_complete_rows()
        self.dead_times = dict.fromkeys(dataset.input_names, 0)
        for name in dataset.input_names:
            if name not in space.lags and name not in space.outputs:
                self.dead_times[name] = estimate_dead_time(dataset, self.segments, name, rng)
        segmented = dataset.replace_segments(self.segments)
        self.pools = CandidatePools(segmented, space, self.dead_times, hint.terms if hint else ())
        self.max_lag = self.pools.candidates.max_lag

    def create_matrix(self, values: FloatArray, offsets: Offsets) -> TermMatrix:
        """Return the candidates on other ``values`` of the dataset's signals."""
        dataset = self._dataset.replace_segments(values).apply_offsets(offsets)
        return TermMatrix(dataset, self.pools.candidates)

    def grow_members(self, operating_points: Sequence[Offsets]) -> Iterator[Member]:
        """Yield the models on paths that differ in operating point, lags, degree and start."""
        candidates = self.pools.candidates
        starts = [
            _PathStart(offsets, pool, indices)
            for number, offsets in enumerate(operating_points)
            for pool in self.pools.member_pools
            # A linear model is the same at every operating point.
            if number == 0 or candidates.degrees[pool].max(initial=0) > 1
            for indices in self._list_linear_starts(pool)
        ]
        order = np.resize(self._rng.permutation(len(starts)), _PATH_COUNT)
        starts = [starts[index] for index in order]
        if self._hint is not None and self._hint.terms:
            indices = [candidates.index(term) for term in self._hint.terms]
            start = _PathStart(self._hint.offsets, self.pools.hint_pool, indices)
            starts[:_HINT_PATH_COUNT] = [start] * _HINT_PATH_COUNT
            yield Member(start.offsets, start.pool, np.array(indices), self._hint.coefficients, 0.0)
        for number, start in enumerate(starts, 1):
            advance_progress(f"growing model {number} of {_PATH_COUNT} by its free run")
            yield from self._grow_path(start)

    def _list_linear_starts(self, pool: IntArray) -> list[list[int]]:
        """Return all linear terms; and each signal's shortest lag, or lag 0 if it has no other."""
        candidates = self.pools.candidates
        terms = {j: candidates[j] for j in pool[candidates.degrees[pool] <= 1].tolist()}
        by_falling_lag = sorted(terms, key=lambda j: -(terms[j].max_lag or np.inf))
        shortest = {terms[j].cluster: j for j in by_falling_lag}
        return [list(terms), sorted(shortest.values())]

    def _grow_path(self, start: _PathStart) -> Iterator[Member]:
        sample_count = self.sample_count
        row_count = min(int(_EXCERPT_FRACTION * (sample_count - self.max_lag)), _MAX_EXCERPT_ROWS)
        segment_length = max(sample_count / self._rng.integers(2, 7), _MIN_SEGMENT_LENGTH)
        values = sample_excerpt(self.segments, self.max_lag, row_count, segment_length, self._rng)
        matrix = self.create_matrix(values, start.offsets)
        forced = self.pools.forced
        indices = np.array(list(dict.fromkeys(forced + start.indices)), np.int64)
        fit = fit_output_error(matrix, indices, _START_TOLERANCE)

        loss = Loss(shrinkage=self._compute_shrinkage(fit, start.pool))
        fit = (
            Fit.from_coefficients(matrix, fit.indices, fit.coefficients, OUTPUT_ERROR, loss) or fit
        )
        max_size = min(_MAX_MEMBER_SIZE, sample_count // MIN_ROWS_PER_TERM)
        for grown in search_stepwise(fit, start.pool, forced, max_size, MIN_MEMBER_GAIN):
            yield Member.from_fit(grown, start.pool)

    def _compute_shrinkage(self, fit: Fit, pool: IntArray) -> FloatArray:
        """Express the prior that a nonlinear term's effect is smaller than the output's spread."""
        matrix = fit.matrix
        sensitivities = fit.compute_sensitivities(pool)
        energies = np.einsum("ij,ij->i", sensitivities, sensitivities)
        output_energy = matrix.target[matrix.rows].var() * matrix.row_count
        correlation_time = estimate_correlation_time(fit.residuals[matrix.rows])
        weight = _SHRINKAGE_WEIGHT * correlation_time / self.sample_count / (output_energy or 1.0)
        shrinkage = np.zeros(len(matrix.names))
        shrinkage[pool] = weight * energies * (matrix.names.degrees[pool] > 1)
        return np.nan_to_num(shrinkage)
