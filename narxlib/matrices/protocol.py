"""What a regression requires of its design matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from .._utils.chunks import iter_chunks
from .._utils.types import FloatArray, IntArray
from ..data import Offsets
from ..terms import Candidates

BLOCK_VALUE_COUNT = 1 << 17
"""The number of values in a block of many columns: 1 MB, which stays in the processor's cache."""

_MIN_GRAM_BLOCK_LENGTH = 512  # shorter matrix products are inefficient
_MIN_TERM_GAIN = 0.02


@dataclass(frozen=True, eq=False)
class ColumnStructure:
    """How the columns are built from variables, which the selectors' penalties depend on.

    Attributes:
        factor_table: One row a column, as in `Candidates.table`.
        variable_lags: The lag of each variable.
        min_relative_gain: The fraction of the error that a column must remove, however
            significant it is.
    """

    factor_table: IntArray
    variable_lags: Sequence[int]
    min_relative_gain: float

    @classmethod
    def from_candidates(cls, candidates: Candidates) -> ColumnStructure:
        """A polynomial only approximates a plant, so on long data most terms are significant."""
        return cls(candidates.table, [lag for _, lag in candidates.variables], _MIN_TERM_GAIN)

    @classmethod
    def from_column_count(cls, column_count: int) -> ColumnStructure:
        """Each column of a plain matrix is a variable, and need only be significant."""
        return cls(np.arange(1, column_count + 1)[:, None], [0] * column_count, 0.0)


class DesignMatrix(Protocol):
    """Columns and a target, each divided by a power of two near its size.

    Attributes:
        names: What each column is.
        structure: How the columns are built from variables.
        row_count: The number of rows. Any further samples of the columns and target are zero.
        target: The scaled target.
        target_scale: What the target was divided by.
        column_scales: What each column was divided by.
        offsets: The operating point from which the signals in the columns are measured.
        residual_signal: The signal, if any, that holds the residuals of an earlier fit.
    """

    names: Sequence[Any]
    structure: ColumnStructure
    row_count: int
    target: FloatArray
    target_scale: float
    column_scales: FloatArray
    offsets: Offsets
    residual_signal: str | None

    def evaluate_columns(self, indices: IntArray, start: int, stop: int) -> FloatArray:
        """Return samples ``start`` to ``stop`` of the columns at ``indices``, one row a column."""
        ...

    def compute_squared_norms(self) -> FloatArray:
        """Return each column's sum of squares."""
        ...

    def compute_inner_products(self, vector: FloatArray) -> FloatArray:
        """Return each column's inner product with ``vector``."""
        ...

    def compute_gram_rows(self, indices: IntArray) -> FloatArray:
        """Return the inner products of the columns at ``indices`` with all columns."""
        ...

    def compute_simulation_error(self, indices: IntArray, coefficients: FloatArray) -> float:
        """Return a free run's sum of squared errors over the target's; inf if it diverges."""
        ...

    def compute_gram_block(self, indices: IntArray) -> FloatArray:
        """Return the inner products of the columns at ``indices`` with one another."""
        gram = np.zeros((len(indices), len(indices)))
        block_length = max(BLOCK_VALUE_COUNT // (len(indices) + 1), _MIN_GRAM_BLOCK_LENGTH)
        for start, stop in iter_chunks(0, len(self.target), block_length):
            block = self.evaluate_columns(indices, start, stop)
            gram += block @ block.T
        return gram

    def compute_residuals(self, indices: IntArray, coefficients: FloatArray) -> FloatArray:
        """Return the target minus the columns at ``indices``, each times its coefficient."""
        residuals = self.target.copy()
        for start, stop in iter_chunks(0, len(residuals), BLOCK_VALUE_COUNT // (len(indices) + 1)):
            residuals[start:stop] -= coefficients @ self.evaluate_columns(indices, start, stop)
        return residuals

    def get_coefficient_scales(self, indices: IntArray) -> FloatArray:
        """Return the factors that convert the scaled columns' coefficients to the data's units."""
        return self.target_scale / self.column_scales[indices]
