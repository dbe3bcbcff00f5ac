"""Small data sets and brute-force results that several test files share."""

import math
from itertools import combinations

import numpy as np

from narxlib.data import read_regression
from narxlib.matrices import Matrix
from narxlib.regression import Problem


def get_term_texts(result):
    """Return the terms of a model or a selection, as a set of strings."""
    return {str(term) for term in result.terms}


def get_coefficients(model):
    """Return each coefficient by the text of its term."""
    return dict(zip(map(str, model.terms), model.coefficients, strict=True))


def create_matrix_problem(X, target, forced=()):
    return Problem(Matrix(*read_regression(X, target)), forced)


def compute_lstsq_error(X, target, subset):
    """Return the fraction of the target's sum of squares that ``subset`` leaves unexplained."""
    columns = X[:, list(subset)]
    residuals = target - columns @ np.linalg.lstsq(columns, target, rcond=None)[0]
    return residuals @ residuals / (target @ target)


def list_subsets(column_count):
    columns = range(column_count)
    return [subset for size in range(column_count + 1) for subset in combinations(columns, size)]


def evaluate_textbook_criterion(name, error, size, n, m):
    """Return a criterion for ``n`` rows and ``m`` columns, up to a monotonic transformation."""
    return {
        "fpe": error * (n + size) / (n - size),
        "aic": n * math.log(error) + 2 * size,
        "mdl": n * math.log(error) + size * math.log(n),
        "compact": n * math.log(error) + size * max(math.log(n) + 2 * math.log(m), 0.02 * n),
        "mse": error,
    }[name]


def generate_first_order(n=300, noise=0.0, seed=0, start=0.0):
    """Simulate y(k) = 0.5 y(k-1) + u(k-1) + e(k), with u uniform on (-1, 1)."""
    rng = np.random.default_rng([seed, 7])
    u = rng.uniform(-1, 1, n)
    e = noise * rng.standard_normal(n)
    y = np.full(n, float(start))
    for k in range(1, n):
        y[k] = 0.5 * y[k - 1] + u[k - 1] + e[k]
    return u, y


def generate_ambiguous_regression():
    """Return ten correlated columns and 40 noisy rows, for which many structures are plausible."""
    rng = np.random.default_rng(1)
    X = rng.standard_normal((40, 10)) + rng.standard_normal((40, 1))
    target = X[:, [0, 3, 4, 7]] @ [0.9, -0.5, 0.4, 0.35] + rng.standard_normal(40)
    return X * 10.0 ** np.arange(-4, 6), 30 * target
