"""The least-squares problem that selectors query: Gram rows, subset errors and t-tests.

Columns and target have unit norm here, so an *error* is the fraction of the target's sum of
squares that a subset leaves unexplained: one minus the sum of its error reduction ratios (ERRs).
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
lazy from scipy.special import stdtrit

from .._utils.chunks import MAX_CHUNK_OPERATIONS, iter_chunks
from .._utils.notices import AliasingNotice, issue_notice
from .._utils.text import format_first_items
from .._utils.types import BoolArray, FloatArray, IntArray
from ..matrices import DesignMatrix
from . import kernels
from .aliasing import find_aliases
from .gram import GramCache

EXACT_ERROR = 1e-26
"""An error this small is rounding: the fit is exact."""

_REFINEMENT_THRESHOLD = 1e-8  # below this error, the Gram matrix leaves too few digits
_MAX_FULL_GRAM_COLUMNS = 3000  # with more, the whole Gram matrix would take over 72 MB,
_BLOCK_BATCH_SIZE = 32  # so each batch of this many models gets only the block that it uses
_MAX_DRAWN_SIZE = 1000  # terms in a model of a population

type _Ratios = Literal["none", "additions", "exchanges"]


class _SubsetFit(NamedTuple):
    error: float
    weights: FloatArray
    variances: FloatArray  # the diagonal of the inverse Gram block; 0 for a dependent column
    ratios: FloatArray


class Problem:
    """A target, the candidate ``columns`` that may explain it, and those that are ``forced`` in.

    A column that is zero, or a multiple of an earlier one, counts as zero: nothing selects it.
    A notice names such multiples, unless the problem is ``quiet``.

    Attributes:
        columns: The design matrix.
        names: What each column is.
        n_rows: The number of rows.
        n_columns: The number of columns.
        forced: The indices of the columns that every model must have.
        usable: The mask of the columns that do not count as zero.
        mean_square: The target's mean square, in the data's units.
    """

    def __init__(
        self, columns: DesignMatrix, forced: Iterable[int] = (), *, quiet: bool = False
    ) -> None:
        self.columns = columns
        self.names = columns.names
        self.n_rows = columns.row_count
        self.n_columns = len(columns.column_scales)
        self._all_indices = np.arange(self.n_columns)
        self.forced: list[int] = self._check_indices(dict.fromkeys(forced)).tolist()

        self._target_norm = float(np.linalg.norm(columns.target))
        norm = self._target_norm * columns.target_scale
        self.mean_square = norm * norm / max(self.n_rows, 1)  # ** would raise on overflow

        squares = columns.compute_squared_norms()
        self._inverse_norms = (squares > 0) / np.sqrt(np.maximum(squares, 1e-300))
        correlations = self._correlate_columns(columns.target / (self._target_norm or 1.0))
        alias_pairs = find_aliases(columns, self._inverse_norms, correlations, self.forced)
        for alias, _ in alias_pairs:
            self._inverse_norms[alias] = 0.0
            correlations[alias] = 0.0
        if alias_pairs and not quiet:
            self._report_aliases(alias_pairs)
        self.usable = self._inverse_norms > 0
        self._target: kernels.Target = (correlations, float(self._target_norm > 0))
        self._gram = GramCache(columns, self._inverse_norms)

    @property
    def max_size(self) -> int:
        """The largest subset worth trying, which leaves half of the rows as degrees of freedom."""
        return max(min(self.n_columns, self.n_rows // 2), len(self.forced))

    def gram_rows(self, indices: Sequence[int]) -> FloatArray:
        """Return the columns' inner products with all columns: ``(len(indices), n_columns)``."""
        checked = self._check_indices(indices)
        entries, row_indices, _, _ = self._gram.load_rows(np.unique(checked))
        return entries[row_indices[checked]]

    def additions(self, subset: Sequence[int]) -> tuple[float, FloatArray]:
        """Score each addition to a subset.

        Returns:
            The subset's error, and each column's ERR, with shape ``(n_columns,)``: how much it
            would lower that error. The ERR is -1 for a column that depends on the subset.
        """
        fit = self._fit_subset(subset, "additions")
        return fit.error, fit.ratios[0]

    def exchanges(self, subset: Sequence[int]) -> tuple[FloatArray, FloatArray]:
        """Compute `additions` for the subset without each column in turn, and then for all of it.

        Returns:
            Errors of shape ``(len(subset) + 1,)``, and ERRs with a row for each of those.
        """
        fit = self._fit_subset(subset, "exchanges")
        return kernels.compute_removal_errors(fit.error, fit.weights, fit.variances), fit.ratios

    def removals(self, subset: Sequence[int]) -> FloatArray:
        """Return the error of an independent subset without each of its columns in turn."""
        fit = self._fit_subset(subset)
        return kernels.compute_removal_errors(fit.error, fit.weights, fit.variances)[:-1]

    def error(self, subset: Sequence[int]) -> float:
        """Return the error of one subset."""
        return self._fit_subset(subset).error

    def independent(self, marked: BoolArray) -> IntArray:
        """Return the forced columns, and those ``marked`` that do not depend on earlier ones."""
        subset = list(dict.fromkeys([*self.forced, *np.flatnonzero(marked).tolist()]))
        is_kept = self._fit_subset(subset).variances > 0
        is_kept[: len(self.forced)] = True
        return np.sort(np.array(subset, dtype=np.int64)[is_kept])

    def covariance_root(self, subset: Sequence[int]) -> FloatArray:
        """Return a square matrix ``C`` such that ``C Cᵀ`` is the covariance of `coefficients`,
        under noise whose variance is the target's sum of squares."""
        indices = list(subset)
        root = np.linalg.cholesky(self.gram_rows(subset)[:, indices])
        return np.linalg.inv(root).T * self._inverse_norms[indices, None] * self._target_norm

    def coefficients(self, subset: Sequence[int]) -> FloatArray:
        """Return a subset's coefficients, for the columns and target as ``columns`` scales them."""
        weights = self._fit_subset(subset).weights
        return weights * self._inverse_norms[list(subset)] * self._target_norm

    def errors(self, subsets: BoolArray) -> FloatArray:
        """Return the error of each row of ``subsets``, a mask of shape ``(count, n_columns)``."""
        _, errors = self.t_test(subsets, confidence=0.0)
        return errors

    def t_test(self, subsets: BoolArray, confidence: float) -> tuple[BoolArray, FloatArray]:
        """Drop from each subset the columns that a two-sided t-test finds redundant.

        Args:
            subsets: A mask of shape ``(count, n_columns)``, with one row a model.
            confidence: The test's confidence level; 0 drops nothing.

        Returns:
            The pruned subsets, in the same shape, and the error of each.
        """
        pruned = np.array(subsets, dtype=bool, order="C")
        if pruned.ndim != 2 or pruned.shape[1] != self.n_columns:
            raise ValueError(
                f"subsets must have {self.n_columns} columns; got shape {pruned.shape}"
            )
        counts, sizes = kernels.count_memberships(pruned)
        max_size = int(sizes.max(initial=0))
        if max_size > _MAX_DRAWN_SIZE:
            raise ValueError(
                f"a drawn model has {max_size} terms, and the limit is {_MAX_DRAWN_SIZE}"
            )
        limits = _compute_t_limits(self.n_rows, max_size, confidence)
        # Forced and frequent columns come first, so that consecutive fits share most of a factor.
        counts[self.forced] += len(pruned) + 1
        order = (-counts).argsort(kind="stable")[: np.count_nonzero(counts)]

        uses_blocks = self.n_columns > _MAX_FULL_GRAM_COLUMNS
        batch_size = MAX_CHUNK_OPERATIONS // (max_size**3 + len(order) + 100)
        if uses_blocks:
            batch_size = min(batch_size, _BLOCK_BATCH_SIZE)
        errors = np.empty(len(pruned))
        for start, stop in iter_chunks(0, len(pruned), batch_size):
            batch = pruned[start:stop]
            if uses_blocks:
                gram = self._gram.compute_block(batch.any(axis=0))
            else:
                gram = self._gram.full_matrix
            errors[start:stop] = kernels.prune_subsets(
                gram, self._target, limits, order, len(self.forced), batch
            )

        refined_errors: dict[bytes, float] = {}
        for index in (errors < _REFINEMENT_THRESHOLD).nonzero()[0]:
            key = pruned[index].tobytes()
            if key not in refined_errors:
                refined_errors[key] = self.error(np.flatnonzero(pruned[index]).tolist())
            errors[index] = refined_errors[key]
        return pruned, errors

    def _check_indices(self, indices: Iterable[int]) -> IntArray:
        """Return non-negative indices, or raise IndexError: the kernels check no bounds."""
        return self._all_indices[list(indices)]

    def _correlate_columns(self, vector: FloatArray) -> FloatArray:
        return self.columns.compute_inner_products(vector) * self._inverse_norms

    def _fit_subset(self, subset: Sequence[int], ratios: _Ratios = "none") -> _SubsetFit:
        indices = self._check_indices(subset)
        fit = self._solve_normal_equations(indices, self._target, ratios)
        if not fit.error < _REFINEMENT_THRESHOLD:
            return fit
        # Iterative refinement: fitting the residuals restores the digits that cancelled.
        coefficients = fit.weights * self._inverse_norms[indices] * self._target_norm
        residuals = self.columns.compute_residuals(indices, coefficients)
        residuals /= self._target_norm or 1.0
        target = (self._correlate_columns(residuals), float(residuals @ residuals))
        correction = self._solve_normal_equations(indices, target, ratios)
        return correction._replace(
            error=max(correction.error, EXACT_ERROR), weights=fit.weights + correction.weights
        )

    def _solve_normal_equations(
        self, indices: IntArray, target: kernels.Target, ratios: _Ratios
    ) -> _SubsetFit:
        correlations, error = target
        size = len(indices)
        # The last column's entries are in the other columns' rows, so only ERRs need its own row.
        gram = self._gram.load_rows(indices[:-1] if ratios == "none" else indices)
        work = np.empty((size + 3, size))
        chunk_size = MAX_CHUNK_OPERATIONS // (size * size + 20)
        for start, stop in iter_chunks(0, size, chunk_size):
            error = kernels.solve_subset(gram, target, indices, stop, work, start, True)
        row_count = size + 1 if ratios == "exchanges" else 1
        values = np.zeros((row_count, 0 if ratios == "none" else self.n_columns))
        for start, stop in iter_chunks(0, values.shape[1], chunk_size):
            kernels.compute_reduction_ratios(gram, correlations, indices, work, start, stop, values)
        return _SubsetFit(error, work[kernels.WEIGHTS_ROW], work[kernels.VARIANCES_ROW], values)

    def _report_aliases(self, pairs: Sequence[tuple[int, int]]) -> None:
        shown_count = 3
        examples = [f"{self.names[a]} from {self.names[b]}" for a, b in pairs[: shown_count + 1]]
        issue_notice(
            AliasingNotice,
            f"these data cannot tell {len(pairs)} of the candidates from simpler ones "
            f"({format_first_items(examples, shown_count)}), so only the simpler can be selected",
        )


@lru_cache(maxsize=1000)
def _compute_t_limits(row_count: int, max_size: int, confidence: float) -> FloatArray:
    """Return the critical t² over its degrees of freedom, for each size up to ``max_size``."""
    if not confidence:
        return np.zeros(max_size + 1)
    degrees_of_freedom = row_count - np.arange(min(max_size + 1, row_count))
    critical_values = stdtrit(degrees_of_freedom, (1 + confidence) / 2)
    limits = np.full(max_size + 1, np.inf)
    limits[: len(degrees_of_freedom)] = critical_values**2 / degrees_of_freedom
    return limits
