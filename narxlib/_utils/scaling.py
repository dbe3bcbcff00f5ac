"""Exact scaling by powers of two, which prevents overflow in sums of squares."""

import numpy as np

from .types import FloatArray


def compute_max_magnitudes(values: FloatArray) -> FloatArray:
    """Return the largest absolute value along the last axis, without a temporary array."""
    return np.maximum(values.max(axis=-1, initial=0.0), -values.min(axis=-1, initial=0.0))


def compute_binary_scales(values: FloatArray) -> FloatArray:
    """Return a power of two near the largest absolute value along the last axis."""
    _, exponents = np.frexp(compute_max_magnitudes(values))
    return np.ldexp(1.0, exponents - 1)
