"""Coefficients and their standard errors for given columns, by QR decomposition."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from .._utils.chunks import iter_chunks
from .._utils.types import FloatArray, IntArray
from ..matrices import DesignMatrix

_BLOCK_VALUE_COUNT = 1 << 15  # a block and its factor stay in the processor's cache
_MIN_BLOCK_LENGTH = 32
_LAPACK_BLOCK_SIZE = 16
_RANK_TOLERANCE = 1e-14  # the fraction of a column's norm that must lie outside earlier columns


@dataclass(frozen=True)
class Estimate:
    """A least-squares fit, in the data's units."""

    coefficients: FloatArray
    standard_errors: FloatArray
    noise_variance: float


def fit_least_squares(matrix: DesignMatrix, indices: IntArray) -> Estimate:
    """Fit the columns at ``indices``, reading the samples one block at a time."""
    size = len(indices)
    if matrix.row_count <= size:
        raise ValueError(
            f"{size} terms need at least {size + 1} rows, and the data give {matrix.row_count}"
        )

    # The triangular factor of [columns, target] is a sufficient statistic of the samples so far.
    R = np.zeros((size + 1, size + 1), order="F")
    block_length = max(_BLOCK_VALUE_COUNT // (size + 1), _MIN_BLOCK_LENGTH)
    for start, stop in iter_chunks(0, len(matrix.target), block_length):
        columns = matrix.evaluate_columns(indices, start, stop)
        block = np.vstack([columns, matrix.target[start:stop]])
        R, *_ = lapack.dtpqrt(
            0, min(size + 1, _LAPACK_BLOCK_SIZE), R, block.T, overwrite_a=True, overwrite_b=True
        )

    squared_norms = (R[:, :size] ** 2).sum(axis=0)
    is_dependent = R.diagonal()[:size] ** 2 <= _RANK_TOLERANCE**2 * squared_norms
    if is_dependent.any():
        raise ValueError(
            f"on these data {matrix.names[indices[is_dependent.argmax()]]} is zero or a "
            "combination of the other terms, so its coefficient is undetermined: leave it out"
        )
    inverse = lapack.dtrtri(R[:size, :size])[0] if size else R[:0, :0]
    noise_deviation = abs(R[size, size]) / np.sqrt(matrix.row_count - size)
    with np.errstate(all="ignore"):
        scales = matrix.get_coefficient_scales(indices)
        noise_variance = float((noise_deviation * matrix.target_scale) ** 2)
    if not (np.isfinite(scales).all() and scales.all() and noise_variance < 1e308):
        raise ValueError("the model overflows in these units: rescale the signals nearer to 1")
    return Estimate(
        coefficients=inverse @ R[:size, size] * scales,
        standard_errors=noise_deviation * np.sqrt((inverse**2).sum(axis=1)) * scales,
        noise_variance=noise_variance,
    )
