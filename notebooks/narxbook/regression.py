"""The regression matrix of a list of terms, computed literally."""

import numpy as np


def build_regression(terms, u, y, max_lag):
    """Return the matrix with one column per term, and `y`, without the first `max_lag` samples."""
    signals = {"u": u, "y": y}
    k = np.arange(max_lag, len(y))
    Phi = np.ones((len(k), len(terms)))
    for j, term in enumerate(terms):
        for name, lag in term.factors:
            Phi[:, j] *= signals[name][k - lag]
    return Phi, y[k]
