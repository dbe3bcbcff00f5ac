"""Correlated Bernoulli variables: the conditional linear family, and its correlation matrix."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import eigh, lapack, lstsq

from ._utils.chunks import MAX_CHUNK_OPERATIONS, iter_chunks
from ._utils.jit import compile_vector_kernel
from ._utils.types import BoolArray, FloatArray, IntArray

# Below each of these, a value is rounding.
_PIVOT_TOLERANCE = 1e-12  # a pivot, relative to the variances that it is the difference of
_CORRELATION_TOLERANCE = 1e-9  # a correlation with a variable whose pivot is zero
_EIGENVALUE_TOLERANCE = 1e-12  # the magnitude of a negative eigenvalue

_SMALLEST_FLOAT = 5e-324  # the least positive divisor


def covariance(means: ArrayLike, correlations: ArrayLike) -> FloatArray:
    """Compute the covariance matrix of Bernoulli variables (eq. 3.1).

    Args:
        means: Each variable's probability of being 1, with shape ``(m,)``.
        correlations: Their correlation matrix, with shape ``(m, m)``.

    Returns:
        The covariances, with shape ``(m, m)``.
    """
    mu = np.asarray(means, dtype=np.float64)
    deviations = np.sqrt(mu * (1 - mu))
    return np.asarray(correlations, dtype=np.float64) * deviations * deviations[:, None]


def correlation_bounds(means: ArrayLike) -> tuple[FloatArray, FloatArray]:
    """Compute the range of correlations that each pair of means allows (eq. 3.7).

    >>> lower, upper = correlation_bounds([0.5, 0.1])
    >>> print(lower[0, 1].round(3), upper[0, 1].round(3))
    -0.333 0.333

    Args:
        means: Probabilities strictly between 0 and 1, with shape ``(m,)``.

    Returns:
        The lower and the upper bounds, each with shape ``(m, m)``.
    """
    mu = np.asarray(means, dtype=np.float64)
    is_valid = (mu > 0) & (mu < 1)
    if not is_valid.all():
        raise ValueError(f"means must lie strictly between 0 and 1; got {mu[~is_valid][0]}")
    psi = np.sqrt(mu / (1 - mu))
    return _compute_bounds(psi.ravel())


def clf_coefficients(means: ArrayLike, correlations: ArrayLike) -> FloatArray:
    """Compute the coefficients ``b_i = pinv(G_i) s_i`` of the conditional means (eq. 3.4).

    One factorisation gives them all, unless the matrix is both singular and indefinite.

    Args:
        means: Each variable's probability of being 1, with shape ``(m,)``.
        correlations: Their correlation matrix, with shape ``(m, m)``.

    Returns:
        A strictly lower triangular matrix of shape ``(m, m)``, whose row ``i`` starts with ``b_i``.
    """
    m = np.size(means)
    V = covariance(means, _check_square_matrix("correlations", correlations, m))
    coefficients = np.zeros((m, m))
    pivots = np.ones(m)
    solved_count = 0
    for start, stop in iter_chunks(0, m, MAX_CHUNK_OPERATIONS // (V.size + 1)):
        solved_count = _regress_on_predecessors(V, coefficients, pivots, start, stop)
        if solved_count < stop:
            break

    zero_pivots = (pivots == 0).nonzero()[0]
    if len(zero_pivots):
        # Each zero pivot gives a null vector, to which the pseudoinverse's solution is orthogonal.
        null_basis = np.linalg.qr((np.eye(m)[zero_pivots] - coefficients[zero_pivots]).T).Q
        is_earlier = zero_pivots < np.arange(m)[:, None]
        coefficients -= np.tril((coefficients @ null_basis * is_earlier) @ null_basis.T, -1)

    for i in range(solved_count, m):
        coefficients[i, :i] = lstsq(
            V[:i, :i], V[i, :i], cond=_PIVOT_TOLERANCE, check_finite=False, lapack_driver="gelsy"
        )[0]
    return coefficients


def clf_sample(
    means: ArrayLike, correlations: ArrayLike, uniforms: ArrayLike, among: IntArray | None = None
) -> BoolArray:
    """Draw from the conditional linear family (eq. 3.5), once for each row of ``uniforms``.

    >>> clf_sample([0.5, 0.5], [[1, 1], [1, 1]], [[0.2, 0.9], [0.7, 0.1]])
    array([[ True,  True],
           [False, False]])

    Args:
        means: Each variable's probability of being 1, with shape ``(m,)``.
        correlations: The correlation matrix of the variables in ``among``.
        uniforms: Uniform random numbers, with shape ``(draw_count, m)``. A variable is 1 where its
            number is below its conditional mean.
        among: The indices of the correlated variables; by default all. The others are independent.

    Returns:
        The draws, with the shape of ``uniforms``.
    """
    mu = np.ascontiguousarray(means, dtype=np.float64)
    uniforms = np.ascontiguousarray(uniforms, dtype=np.float64)
    if mu.ndim != 1 or not ((mu >= 0) & (mu <= 1)).all():
        raise ValueError(f"means must be a vector of probabilities; got {mu}")
    if uniforms.ndim != 2 or uniforms.shape[1] != len(mu):
        raise ValueError(
            f"uniforms must have one column for each of the {len(mu)} means; "
            f"got shape {uniforms.shape}"
        )
    correlated = _check_indices(among, len(mu))
    coefficients = clf_coefficients(mu[correlated], correlations)
    intercepts = mu[correlated] - coefficients @ mu[correlated]
    slopes = coefficients.T.copy()
    sample = np.empty(uniforms.shape, dtype=bool)
    chunk_size = MAX_CHUNK_OPERATIONS // (slopes.size + len(mu) + 1)
    for start, stop in iter_chunks(0, len(uniforms), chunk_size):
        _fill_sample(mu, correlated, intercepts, slopes, uniforms[start:stop], sample[start:stop])
    return sample


def cosine_similarity(
    models: ArrayLike, performances: ArrayLike, among: IntArray | None = None
) -> FloatArray:
    """Compute the cosines between terms, as vectors of their models' performances (eq. 3.9).

    >>> cosine_similarity([[0, 1, 1], [1, 1, 0], [1, 0, 1]], [1, 0.2, 1])[0].round(4)
    array([1.    , 0.0385, 0.6934])

    Args:
        models: A mask of shape ``(model_count, term_count)``.
        performances: Each model's non-negative performance J, with shape ``(model_count,)``.
        among: The indices of the terms to compare; by default all.

    Returns:
        A symmetric matrix with a unit diagonal, and a row for each term in ``among``. A term that
        is in no model has cosine 0 with every other.
    """
    models = np.ascontiguousarray(models, dtype=bool)
    J = np.ascontiguousarray(performances, dtype=np.float64)
    if models.ndim != 2 or J.shape != models.shape[:1]:
        raise ValueError(
            "models must be a matrix with one row for each of the performances; "
            f"got shapes {models.shape} and {J.shape}"
        )
    if (J < 0).any():
        raise ValueError(f"performances must be non-negative; got {np.nanmin(J)}")
    return _compute_cosines(models, J, _check_indices(among, models.shape[1]))


def nearest_correlation(
    matrix: ArrayLike, tolerance: float = 1e-10, max_iterations: int = 10_000
) -> FloatArray:
    """Project a matrix onto the correlation matrices, by Higham's algorithm (algorithm 3.1).

    >>> nearest_correlation([[1, 1, 0], [1, 1, 1], [0, 1, 1]])[0].round(4)
    array([1.    , 0.7607, 0.1573])

    Args:
        matrix: A symmetric matrix, with shape ``(m, m)``.
        tolerance: The iteration ends when the semidefinite iterate's diagonal is this close to 1.
        max_iterations: If it has not ended after this many, ValueError is raised.

    Returns:
        The nearest correlation matrix in the Frobenius norm, with shape ``(m, m)``.
    """
    A = _check_square_matrix("matrix", matrix, len(np.atleast_1d(matrix)))
    Y = (A + A.T) / 2
    np.fill_diagonal(Y, 1.0)
    if _is_semidefinite(Y):
        return Y
    correction = np.zeros_like(Y)
    for _ in range(max_iterations):
        R = Y - correction
        try:
            values, vectors = eigh(R, driver="evd", check_finite=False)
        except np.linalg.LinAlgError:  # divide and conquer can fail on clustered eigenvalues
            values, vectors = eigh(R, driver="ev", check_finite=False)
        negative_root = vectors[:, values < 0] * np.sqrt(-values[values < 0])
        correction = negative_root @ negative_root.T
        Y = R + correction
        diagonal = Y.diagonal().copy()
        if np.abs(diagonal - 1).max() < tolerance:
            # Scaling, unlike the projection, keeps the last iterate semidefinite.
            Y /= np.sqrt(diagonal * diagonal[:, None])
            return Y
        np.fill_diagonal(Y, 1.0)
    raise ValueError(
        f"the projection did not converge to tolerance={tolerance} "
        f"within max_iterations={max_iterations}"
    )


def _check_indices(indices: IntArray | None, count: int) -> IntArray:
    """Return non-negative indices, or raise IndexError: the kernels check no bounds."""
    all_indices = np.arange(count)
    return all_indices if indices is None else all_indices[indices]


def _check_square_matrix(name: str, value: ArrayLike, size: int) -> FloatArray:
    matrix = np.asarray(value, dtype=np.float64)
    if matrix.shape != (size, size):
        raise ValueError(f"{name} must have shape {(size, size)}; got {matrix.shape}")
    if not np.isfinite(matrix).all():
        raise ValueError(f"{name} must be finite; got {matrix[~np.isfinite(matrix)][0]}")
    return matrix


def _is_semidefinite(matrix: FloatArray) -> bool:
    """Test a symmetric matrix with a unit diagonal, by a shifted Cholesky factorisation."""
    if not len(matrix):
        return True
    shifted = matrix.copy()
    np.fill_diagonal(shifted, 1 + _EIGENVALUE_TOLERANCE)
    _, status = lapack.dpotrf(shifted.T, lower=True, clean=False, overwrite_a=True)
    return bool(status == 0)


# In the kernels, an index that is known to be non-negative needs no test for wrap-around.


@compile_vector_kernel
def _compute_bounds(psi: FloatArray) -> tuple[FloatArray, FloatArray]:
    m = len(psi)
    lower = np.empty((m, m))
    upper = np.empty((m, m))
    for i in range(m):
        for j in range(m):
            lower[i, j] = -min(psi[i] * psi[j], 1 / (psi[i] * psi[j]))
            upper[i, j] = min(psi[i], psi[j]) / max(psi[i], psi[j])
    return lower, upper


@compile_vector_kernel
def _regress_on_predecessors(
    V: FloatArray, coefficients: FloatArray, pivots: FloatArray, start: int, stop: int
) -> int:
    """Fill rows ``start`` to ``stop`` of ``coefficients`` and ``pivots``, by indefinite LDLᵀ.

    Returns:
        The index of the first row that has no exact solution, or else ``stop``.
    """
    for i in range(max(start, 0), stop):
        pivot = V[i, i]
        for j in range(i):
            partial_covariance = V[i, j]
            for c in range(j):
                partial_covariance -= coefficients[j, c] * V[i, c]
            if pivots[j] == 0.0:
                if partial_covariance**2 > _CORRELATION_TOLERANCE**2 * V[i, i] * V[j, j]:
                    return i
            elif partial_covariance != 0.0:
                slope = partial_covariance / pivots[j]
                pivot -= slope * partial_covariance
                coefficients[i, j] = slope
                for c in range(j):
                    coefficients[i, c] -= slope * coefficients[j, c]
        scale = V[i, i]
        for c in range(i):
            scale += coefficients[i, c] ** 2 * V[c, c]
        pivots[i] = pivot if abs(pivot) > _PIVOT_TOLERANCE * scale else 0.0
    return stop


@compile_vector_kernel
def _compute_cosines(models: BoolArray, J: FloatArray, terms: IntArray) -> FloatArray:
    m = len(terms)
    # Each term's vector is divided by its largest entry, since J squared can underflow.
    scales = np.full(models.shape[1], _SMALLEST_FLOAT)
    for p in range(len(models)):
        for j in range(len(scales)):
            scales[j] = max(scales[j], J[p] * models[p, j])

    products = np.zeros((m, m))
    members = np.empty(m, np.uint64)
    entries = np.empty(m)
    for p in range(len(models)):
        member_count = 0
        for i in range(m):
            # The next term overwrites one that is absent, which avoids an unpredictable branch.
            members[np.uint64(member_count)] = i
            member_count += models[p, np.uint64(terms[i])]
        for a in range(member_count):
            entries[a] = J[p] / scales[terms[members[a]]]
        for a in range(member_count):
            for b in range(member_count):
                products[members[a], members[b]] += entries[a] * entries[b]

    inverse_norms = np.empty(m)
    for i in range(m):
        inverse_norms[i] = 1.0 / np.sqrt(max(products[i, i], 1.0))
    for i in range(m):
        for j in range(m):
            products[i, j] *= inverse_norms[i] * inverse_norms[j]
        products[i, i] = 1.0
    return products


@compile_vector_kernel
def _fill_sample(
    means: FloatArray,
    correlated: IntArray,
    intercepts: FloatArray,
    slopes: FloatArray,
    uniforms: FloatArray,
    sample: BoolArray,
) -> None:
    """Draw each row of ``sample``.

    The conditional means of the ``correlated`` variables start at ``intercepts``. Each of those
    variables that is drawn as 1 adds its row of ``slopes``.
    """
    conditional_means = np.empty(len(correlated))
    for p in range(len(uniforms)):
        for j in range(len(means)):
            sample[p, j] = uniforms[p, j] < means[j]
        for i in range(len(correlated)):
            conditional_means[i] = intercepts[i]
        for i in range(len(correlated)):
            column = np.uint64(correlated[i])
            is_one = uniforms[p, column] < conditional_means[i]
            sample[p, column] = is_one
            if is_one:
                for c in range(len(correlated)):
                    conditional_means[c] += slopes[i, c]
