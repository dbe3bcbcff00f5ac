"""Feature selection: sparse matrices and the intercept."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import narxlib as nx
from narxlib.sklearn import TermSelector

SELECTORS = [None, nx.FROE(), nx.IFROLS(), nx.CRaMSS(), nx.Genetic(), nx.RJMCMC(steps=6000)]
TRUE_COLUMNS = [3, 11, 17]


def generate_sparse_regression(row_count, column_count, density):
    rng = np.random.default_rng(0)
    X = sparse.random_array((row_count, column_count), density=density, format="csr", rng=rng)
    target = X[:, TRUE_COLUMNS] @ [2.0, -1.5, 1.0] + 0.02 * rng.standard_normal(row_count)
    return X, target


@pytest.mark.filterwarnings("ignore::narxlib.Notice")
@pytest.mark.parametrize("selector", SELECTORS, ids=lambda selector: type(selector).__name__)
@pytest.mark.parametrize(("offset", "intercept"), [(0, False), (50, True)])
def test_every_matrix_format_gives_true_columns(selector, offset, intercept):
    X, target = generate_sparse_regression(400, 30, density=0.2)
    for matrix in (X, X.tocsc(), sparse.coo_matrix(X), X.toarray()):
        run = nx.select(matrix, target + offset, selector=selector, intercept=intercept)
        assert_array_equal(run.indices, TRUE_COLUMNS)


def test_intercept_error_matches_lstsq_with_gaps_and_constant_columns():
    X, target = generate_sparse_regression(100, 30, density=0.3)
    dense = X.toarray()
    dense[:, 0] = 0.1
    dense[:, 1] = 0.0
    dense[5, 8] = np.nan
    is_complete = np.arange(100) != 5
    columns = np.column_stack([np.ones(99), dense[is_complete][:, TRUE_COLUMNS]])
    (squared_error,) = np.linalg.lstsq(columns, target[is_complete], rcond=None)[1]
    expected = squared_error / 99 / target[is_complete].var()
    for matrix in (dense, sparse.csr_array(dense)):
        run = nx.select(matrix, target, selector=nx.FROE(n_terms=3), intercept=True)
        assert run.error == pytest.approx(expected)


def test_sparse_matrix_is_not_densified():
    X, target = generate_sparse_regression(50_000, 5_000, density=0.001)
    nx.select(X[:2000, :30], target[:2000])  # loads the kernels before the measurement
    tracemalloc.start()
    try:
        selected = TermSelector().fit(X, target).get_support(indices=True)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert_array_equal(selected, TRUE_COLUMNS)
    dense_bytes = 8 * 50_000 * 5_000
    assert peak_bytes < dense_bytes / 20


def test_infinite_entry_error_names_row():
    X, target = generate_sparse_regression(100, 30, density=0.3)
    X.data[X.indptr[7]] = np.inf
    with pytest.raises(ValueError, match="X is infinite in row 7"):
        nx.select(X, target)
