"""A design matrix that is given as a dense array."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._utils.scaling import compute_binary_scales, compute_max_magnitudes
from .._utils.types import FloatArray, IntArray
from .protocol import ColumnStructure, DesignMatrix

CONSTANT_TOLERANCE = 1e-13
"""A scaled column that centring reduces below this was constant, up to rounding."""


class Matrix(DesignMatrix):
    """Columns that are held in memory.

    Args:
        names: What each column is.
        columns: Shape ``(len(names), len(target))``: one row a column.
        target: Shape ``(row_count,)``.
        centre: Whether to subtract every mean, which is equivalent to fitting an intercept.
        structure: By default, each column is a variable of its own.
    """

    def __init__(
        self,
        names: Sequence[Any],
        columns: Any,
        target: FloatArray,
        centre: bool = False,
        structure: ColumnStructure | None = None,
    ) -> None:
        self.names = names
        self.structure = structure or ColumnStructure.from_column_count(columns.shape[0])
        self.row_count = len(target)
        self.target_scale = float(compute_binary_scales(target))
        self.target = target / self.target_scale
        self.offsets = {}
        self.residual_signal = None
        if centre:
            _subtract_means(self.target)
        self._store_columns(columns, centre)

    def evaluate_columns(self, indices: IntArray, start: int, stop: int) -> FloatArray:
        return self._columns[indices, start:stop]

    def compute_squared_norms(self) -> FloatArray:
        return np.einsum("ij,ij->i", self._columns, self._columns)

    def compute_inner_products(self, vector: FloatArray) -> FloatArray:
        return self._columns @ vector

    def compute_gram_rows(self, indices: IntArray) -> FloatArray:
        return self._columns[indices] @ self._columns.T

    def compute_simulation_error(self, indices: IntArray, coefficients: FloatArray) -> float:
        raise ValueError(
            "this selector simulates its models, which a plain matrix does not allow: "
            "call identify with signals"
        )

    def _store_columns(self, columns: Any, centre: bool) -> None:
        self.column_scales = compute_binary_scales(columns)
        self._columns: Any = columns / self.column_scales[:, None]
        if centre:
            _subtract_means(self._columns)


def _subtract_means(values: FloatArray) -> None:
    """Centre scaled ``values`` along their last axis, in place."""
    values -= values.mean(axis=-1, keepdims=True)
    values[compute_max_magnitudes(values) <= CONSTANT_TOLERANCE] = 0.0
