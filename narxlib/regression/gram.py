"""The Gram matrix of the normalised columns, computed only as far as it is used."""

from functools import cached_property

import numpy as np

from .._utils.chunks import MAX_CHUNK_OPERATIONS, iter_chunks
from .._utils.types import BoolArray, FloatArray, IntArray
from ..matrices import DesignMatrix
from .kernels import GramEntries

_INITIAL_ROW_CAPACITY = 16
_MAX_ROW_OPERATIONS = 20 * MAX_CHUNK_OPERATIONS  # matrix products run this much faster


class GramCache:
    """Rows and blocks of the Gram matrix of ``matrix``'s columns times ``inverse_norms``."""

    def __init__(self, matrix: DesignMatrix, inverse_norms: FloatArray) -> None:
        column_count = len(inverse_norms)
        self._matrix = matrix
        self._inverse_norms = inverse_norms
        self._diagonal = inverse_norms > 0
        self._column_indices = np.arange(column_count)
        self._rows = np.empty((min(column_count, _INITIAL_ROW_CAPACITY), column_count))
        self._row_indices = np.full(column_count, -1)
        self._row_count = 0

    def load_rows(self, indices: IntArray) -> GramEntries:
        """Return entries that include the whole rows of the distinct columns ``indices``."""
        missing = indices[self._row_indices[indices] < 0]
        if len(missing):
            self._append_rows(missing)
        return self._rows, self._row_indices, self._column_indices, self._diagonal

    def compute_block(self, mask: BoolArray) -> GramEntries:
        """Return the entries among the columns in ``mask`` alone."""
        indices = np.flatnonzero(mask)
        block_indices = np.cumsum(mask, dtype=np.int64) - 1
        block = self._matrix.compute_gram_block(indices)
        block *= self._inverse_norms[indices]
        block *= self._inverse_norms[indices, None]
        return block, block_indices, block_indices, self._diagonal

    @cached_property
    def full_matrix(self) -> GramEntries:
        """All entries."""
        return self.compute_block(np.ones(len(self._diagonal), dtype=bool))

    def _append_rows(self, indices: IntArray) -> None:
        column_count = len(self._diagonal)
        first = self._row_count
        last = first + len(indices)
        if last > len(self._rows):
            enlarged = np.empty((max(last, min(2 * last, column_count)), column_count))
            enlarged[:first] = self._rows[:first]
            self._rows = enlarged
        chunk_size = _MAX_ROW_OPERATIONS // (self._matrix.row_count * column_count + 1)
        for start, stop in iter_chunks(first, last, chunk_size):
            chunk = indices[start - first : stop - first]
            self._rows[start:stop] = self._matrix.compute_gram_rows(chunk) * self._inverse_norms
            self._rows[start:stop] *= self._inverse_norms[chunk][:, None]
            self._row_indices[chunk] = np.arange(start, stop)
            self._row_count = stop
