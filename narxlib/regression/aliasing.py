"""Find columns that are multiples of one another."""

from collections.abc import Sequence

import numpy as np

from .._utils.types import FloatArray
from ..matrices import DesignMatrix
from .kernels import DEPENDENCE_TOLERANCE

_PROBE_TOLERANCE = 1e-10  # above the rounding of an inner product, far below a chance agreement


def find_aliases(
    matrix: DesignMatrix,
    inverse_norms: FloatArray,
    correlations: FloatArray,
    forced: Sequence[int],
) -> list[tuple[int, int]]:
    """Pair each redundant column with the one to keep: the forced one, or else the first.

    Args:
        matrix: The columns.
        inverse_norms: One over each column's norm, or 0 for a zero column.
        correlations: Each normalised column's inner product with the normalised target.
        forced: The columns that every model has.
    """
    magnitudes = np.sort(np.abs(correlations[inverse_norms > 0]))
    if not (np.diff(magnitudes) < DEPENDENCE_TOLERANCE).any():
        return []
    # Multiples correlate equally with any vector; other columns do so only by chance.
    probes = np.random.default_rng(0).standard_normal((2, len(matrix.target)))
    first = np.abs(matrix.compute_inner_products(probes[0]) * inverse_norms)
    second = np.abs(matrix.compute_inner_products(probes[1]) * inverse_norms)
    order = np.flatnonzero(inverse_norms)
    order = order[np.argsort(first[order])]
    starts_group = np.diff(first[order]) > _PROBE_TOLERANCE
    starts_group |= np.abs(np.diff(second[order])) > _PROBE_TOLERANCE
    pairs = []
    for group in np.split(order, np.flatnonzero(starts_group) + 1):
        kept, *aliases = sorted(group.tolist(), key=lambda j: (j not in forced, j))
        pairs += [(alias, kept) for alias in aliases]
    return sorted(pairs)
