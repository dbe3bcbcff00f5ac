"""A design matrix that is given as a SciPy sparse array."""

from typing import Any

import numpy as np

from .._utils.scaling import compute_binary_scales
from .._utils.types import FloatArray, IntArray
from .dense import CONSTANT_TOLERANCE, Matrix


class SparseMatrix(Matrix):
    """Like `Matrix`, but the means are stored separately, so that centring keeps it sparse."""

    def evaluate_columns(self, indices: IntArray, start: int, stop: int) -> FloatArray:
        values = self._columns[indices][:, start:stop].toarray()
        return np.asarray(values - self._means[indices, None])

    def compute_squared_norms(self) -> FloatArray:
        squares = self._columns.power(2).sum(axis=1)
        centred_squares = squares - self.row_count * self._means**2
        return np.where(centred_squares > CONSTANT_TOLERANCE * squares, centred_squares, 0.0)

    def compute_inner_products(self, vector: FloatArray) -> FloatArray:
        return super().compute_inner_products(vector) - self._means * vector.sum()

    def compute_gram_rows(self, indices: IntArray) -> FloatArray:
        products = (self._columns[indices] @ self._rows).toarray()
        return np.asarray(products - self.row_count * np.outer(self._means[indices], self._means))

    def compute_gram_block(self, indices: IntArray) -> FloatArray:
        return self.compute_gram_rows(indices).take(indices, axis=1)

    def _store_columns(self, columns: Any, centre: bool) -> None:
        magnitudes = abs(columns).max(axis=1).toarray().reshape(-1, 1)
        self.column_scales = compute_binary_scales(magnitudes)
        self._columns = columns.multiply(1 / self.column_scales[:, None]).tocsr()
        self._rows = self._columns.T.tocsr()
        self._means = np.zeros(columns.shape[0])
        if centre:
            self._means = self._columns.sum(axis=1) / self.row_count
