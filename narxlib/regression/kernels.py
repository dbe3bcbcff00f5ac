"""Compiled least squares on entries of a Gram matrix, by the inverse Cholesky factor.

A fit of ``n`` columns uses a ``work`` array of at least ``(n + 3, n)``. Its lower triangle holds
the factor, with a zero row for each dependent column. Its last three rows hold the target's
orthogonal coordinates, the weights, and their variance factors (the diagonal of the inverse Gram
block). Unsigned indices avoid numba's test for a negative index.
"""

import numpy as np

from .._utils.jit import compile_vector_kernel
from .._utils.types import BoolArray, FloatArray, IntArray

DEPENDENCE_TOLERANCE = 1e-12
"""A unit column with less energy than this outside a subset is dependent on that subset."""

COORDINATES_ROW = -3
WEIGHTS_ROW = -2
VARIANCES_ROW = -1

_GRAM_RESOLUTION = 1e-14  # the smallest error that the Gram matrix can resolve

type GramEntries = tuple[FloatArray, IntArray, IntArray, BoolArray]
"""Stored entries; each column's row in them; its index in a row; and the diagonal, 1 or 0."""

type Target = tuple[FloatArray, float]
"""The target's inner product with each column, and with itself."""


@compile_vector_kernel
def compute_removal_errors(error: float, weights: FloatArray, variances: FloatArray) -> FloatArray:
    """Return the error without each column in turn, and last the ``error`` with all of them."""
    errors = np.full(len(weights) + 1, error)
    for a in range(len(weights)):
        errors[a] += weights[a] ** 2 / max(variances[a], 1.0)
    return errors


@compile_vector_kernel
def count_memberships(subsets: BoolArray) -> tuple[IntArray, IntArray]:
    """Return how many subsets have each column, and how many columns each subset has."""
    counts = np.zeros(subsets.shape[1], np.int64)
    sizes = np.zeros(len(subsets), np.int64)
    for p in range(len(subsets)):
        size = 0
        for j in range(subsets.shape[1]):
            counts[j] += subsets[p, j]
            size += subsets[p, j]
        sizes[p] = size
    return counts, sizes


@compile_vector_kernel
def solve_subset(
    gram: GramEntries,
    target: Target,
    subset: IntArray,
    size: int,
    work: FloatArray,
    factored_count: int,
    with_weights: bool,
) -> float:
    """Fit ``subset[:size]``, and return the error.

    The first ``factored_count`` rows of the factor must already be in ``work``. The weights and
    their variance factors are computed only ``with_weights``.
    """
    entries, row_indices, column_indices, diagonal = gram
    correlations, error = target
    coordinates = work[COORDINATES_ROW]
    weights = work[WEIGHTS_ROW]  # scratch space for Gram entries until the factor is complete
    variances = work[VARIANCES_ROW]
    for a in range(np.uint64(factored_count), np.uint64(size)):
        j = np.uint64(subset[a])
        column_index = np.uint64(column_indices[j])
        pivot = 1.0 * diagonal[j]
        projection = correlations[j]
        for b in range(a):
            weights[b] = entries[np.uint64(row_indices[np.uint64(subset[b])]), column_index]
            work[a, b] = 0.0
            loading = 0.0
            for c in range(b + np.uint64(1)):
                loading += work[b, c] * weights[c]
            for c in range(b + np.uint64(1)):
                work[a, c] -= loading * work[b, c]
            pivot -= loading * loading
            projection -= loading * coordinates[b]
        scale = 1.0 / np.sqrt(pivot) if pivot > DEPENDENCE_TOLERANCE else 0.0
        for b in range(a):
            work[a, b] *= scale
        work[a, a] = scale
        coordinates[a] = projection * scale
    for b in range(np.uint64(size)):
        error -= coordinates[b] * coordinates[b]
        if with_weights:
            weight = 0.0
            variance = 0.0
            for a in range(b, np.uint64(size)):
                weight += work[a, b] * coordinates[a]
                variance += work[a, b] * work[a, b]
            weights[b] = weight
            variances[b] = variance
    return error


@compile_vector_kernel
def compute_reduction_ratios(
    gram: GramEntries,
    correlations: FloatArray,
    subset: IntArray,
    work: FloatArray,
    start: int,
    stop: int,
    ratios: FloatArray,
) -> None:
    """Compute the ERRs of columns ``start`` to ``stop``, from the ``work`` of `solve_subset`.

    The last row of ``ratios`` is for additions to ``subset``. Each earlier row ``a``, if there
    are any, is for additions to the subset without its column ``a``. All must start as zeros.
    """
    entries, row_indices, _, _ = gram
    size = len(subset)
    count = stop - start
    removal_count = len(ratios) - 1
    own_correlations = correlations[start:]
    scratch = np.zeros((3, count))
    explained_correlations = scratch[0]
    explained_energies = scratch[1]
    loadings = scratch[2]
    for a in range(size):
        for b in range(a + 1):
            row = entries[row_indices[subset[b]], start:]
            factor = work[a, b]
            for j in range(count):
                loadings[j] += factor * row[j]
        if removal_count:  # accumulate each column's regression weights on the subset
            for b in range(a + 1):
                row = ratios[b, start:]
                factor = work[a, b]
                for j in range(count):
                    row[j] += factor * loadings[j]
        for j in range(count):
            explained_correlations[j] += loadings[j] * work[size, a]
            explained_energies[j] += loadings[j] * loadings[j]
            loadings[j] = 0.0
    for a in range(removal_count + 1):
        row = ratios[a, start:]
        weight = work[size + 1, a] if a < removal_count else 0.0
        precision = 1.0 / max(work[size + 2, a], 1.0) if a < removal_count else 0.0
        for j in range(count):
            partial = own_correlations[j] - explained_correlations[j] + row[j] * weight * precision
            energy = 1.0 - explained_energies[j] + row[j] * row[j] * precision
            is_nonzero = (partial != 0.0) | (own_correlations[j] != 0.0)
            is_usable = (energy > DEPENDENCE_TOLERANCE) & is_nonzero
            row[j] = partial * partial / energy if is_usable else -1.0
        for b in range(size):
            ratios[a, subset[b]] = -1.0


@compile_vector_kernel
def prune_subsets(
    gram: GramEntries,
    target: Target,
    limits: FloatArray,
    order: IntArray,
    forced_count: int,
    subsets: BoolArray,
) -> FloatArray:
    """Clear in ``subsets`` each column that fails its t-test, and return the remaining errors.

    A column fails if its t² over the degrees of freedom is at most ``limits[size]``. Columns are
    factored in ``order``, which starts with the forced ones.
    """
    errors = np.empty(len(subsets))
    members = np.empty(len(limits), np.int64)
    # One factor for the models as drawn, and one for the pruned models. Each fit reuses the rows
    # that it shares with the previous one.
    works = np.empty((2, len(limits) + 3, len(limits)))
    factored_members = np.full((2, len(limits)), -1)
    for p in range(len(subsets)):
        subset = subsets[p]
        size = np.int64(0)
        for j in order:
            members[np.uint64(size)] = j
            size += subset[np.uint64(j)]
        present_forced_count = 0
        for j in order[:forced_count]:
            present_forced_count += subset[j]
        for stage in range(2):
            work = works[stage]
            previous = factored_members[stage]
            shared_count = np.int64(0)
            while shared_count < size and members[shared_count] == previous[shared_count]:
                shared_count += 1
            is_tested = stage == 0 and limits[size] > 0.0
            errors[p] = solve_subset(
                gram, target, members, int(size), work, int(shared_count), is_tested
            )
            for a in range(size):
                previous[a] = members[a]
            previous[size] = -1
            if not is_tested:
                break
            resolution = _GRAM_RESOLUTION
            for a in range(size):
                resolution += _GRAM_RESOLUTION * work[WEIGHTS_ROW, a] ** 2
            threshold = limits[size] * max(errors[p], resolution)
            drawn_size = size
            size = np.int64(0)
            for a in range(drawn_size):
                j = members[a]
                members[size] = j
                is_significant = work[WEIGHTS_ROW, a] ** 2 > threshold * work[VARIANCES_ROW, a]
                subset[j] = (a < present_forced_count) | is_significant
                size += subset[j]
            if size == drawn_size:
                break
    return errors
