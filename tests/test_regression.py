"""Design matrices, the least-squares problem and the final fit, against dense linear algebra."""

import math
import tracemalloc
import warnings

import literal
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from support import (
    compute_lstsq_error,
    create_matrix_problem,
    generate_ambiguous_regression,
    generate_first_order,
)

import narxlib as nx
from narxlib.data import read_dataset, read_regression
from narxlib.matrices import Matrix, SparseMatrix, TermMatrix
from narxlib.regression import Problem, fit_least_squares

pytestmark = pytest.mark.filterwarnings("error")

COLUMN_COUNT = 35  # the monomials of lags 2 and degree 3
TRUE_COLUMNS = [2, 7, 14, 24]  # S2's terms among them
CASES = {
    "dense": {"length": 200},
    "short": {"length": 60},
    "gaps": {"length": 1500, "u_gaps": [0, 511, 514, 1499], "y_gaps": [5, 513, 1024]},
    "low noise": {"length": 300, "noise_variance": 1e-16},
    "long, low noise": {"length": 17_000, "noise_variance": 1e-12, "u_gaps": [16_384]},
}


def create_s2_regression(length, noise_variance=0.004, u_gaps=(), y_gaps=()):
    """Return S2's TermMatrix, and the dense matrix and target of its complete rows."""
    system = nx.systems.S2.replace(noise=nx.systems.Gaussian(noise_variance))
    u, y = system.generate(length, seed=1)
    u *= 3
    y /= 5
    u[list(u_gaps)] = np.nan
    y[list(y_gaps)] = np.nan
    X, target = literal.build_regressors(u, y, 2, 2, 3)
    is_complete = np.isfinite(X.sum(axis=1) + target)
    matrix = TermMatrix(read_dataset(u, y), nx.Candidates.polynomial(["y", "u"], 2, 2, 3))
    return matrix, X[is_complete], target[is_complete]


def identify_with_peak_memory(u, y, **settings):
    """Return the model, and the peak number of bytes allocated."""
    tracemalloc.start()
    try:
        model = nx.identify(u, y, **settings)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    return model, peak_bytes


@pytest.fixture(scope="module", params=CASES)
def regression(request):
    matrix, X, target = create_s2_regression(**CASES[request.param])
    if request.param == "dense":
        matrix = Matrix(*read_regression(X, target))
    return matrix, X, target


def test_gram_rows_are_column_cosines(regression):
    matrix, X, _ = regression
    problem = Problem(matrix)
    normalised = X / np.linalg.norm(X, axis=0)
    assert problem.n_rows == len(X)
    for rows in ([5, 0, 5], range(COLUMN_COUNT)[::-1]):
        assert_allclose(problem.gram_rows(rows), normalised[:, rows].T @ normalised, atol=1e-12)


@pytest.mark.parametrize("degree", [1, 2, 5])
def test_gram_rows_of_shuffled_terms(degree):
    u, y = nx.systems.S2.generate(1700, seed=1)
    X, _ = literal.build_regressors(u, y, 2, 3, degree)
    indices = np.random.default_rng(0).permutation(X.shape[1])[:-1]
    candidates = nx.Candidates.polynomial(["y", "u"], 2, 3, degree).among(indices)
    matrix = TermMatrix(read_dataset(u, y), candidates)
    scaled = X[:, indices] / matrix.column_scales
    gram = matrix.compute_gram_rows(np.arange(len(indices)))
    assert_allclose(gram, scaled.T @ scaled, rtol=1e-9, atol=1e-11)


def test_subset_errors_match_lstsq(regression):
    matrix, X, target = regression
    densities = np.linspace(0, 0.5, 12)[:, None]
    masks = np.random.default_rng(0).random((12, COLUMN_COUNT)) < densities
    masks[1::2, TRUE_COLUMNS] = True
    expected = [compute_lstsq_error(X, target, np.flatnonzero(mask)) for mask in masks]
    assert_allclose(Problem(matrix).errors(masks), expected, rtol=1e-5)


@pytest.mark.parametrize("subset", [[], [24, 0, 2], [9, *TRUE_COLUMNS]])
def test_additions_and_removals_match_lstsq(regression, subset):
    matrix, X, target = regression
    problem = Problem(matrix)
    expected_error = compute_lstsq_error(X, target, subset)
    expected_ratios = [
        -1 if j in subset else expected_error - compute_lstsq_error(X, target, [*subset, j])
        for j in range(COLUMN_COUNT)
    ]
    error, ratios = problem.additions(subset)
    assert_allclose([error, problem.error(subset)], expected_error, rtol=1e-5)
    assert_allclose(ratios, expected_ratios, rtol=0, atol=1e-5 * expected_error)
    removal_errors = [compute_lstsq_error(X, target, [i for i in subset if i != j]) for j in subset]
    assert_allclose(problem.removals(subset), removal_errors, rtol=1e-5)


def test_exchanges_match_lstsq():
    X, target = generate_ambiguous_regression()
    subset = [7, 0, 4]
    errors, ratios = create_matrix_problem(X, target).exchanges(subset)
    for removed in range(len(subset) + 1):
        remaining = subset[:removed] + subset[removed + 1 :]
        assert errors[removed] == pytest.approx(compute_lstsq_error(X, target, remaining))
        for added in set(range(10)) - set(subset):
            expected = compute_lstsq_error(X, target, [*remaining, added])
            assert errors[removed] - ratios[removed, added] == pytest.approx(expected)


@pytest.mark.parametrize("confidence", [0.5, 0.997])
@pytest.mark.parametrize(("length", "noise_variance"), [(25, 0.004), (400, 0.004), (400, 1e-10)])
def test_t_test_keeps_significant_and_forced_columns(confidence, length, noise_variance):
    matrix, X, target = create_s2_regression(length, noise_variance)
    masks = np.random.default_rng(0).random((60, COLUMN_COUNT)) < 0.15
    masks[::2, TRUE_COLUMNS] = True
    masks[:, 0] = True
    pruned_masks, errors = Problem(matrix, forced=[0]).t_test(masks, confidence)
    for mask, pruned, error in zip(masks, pruned_masks, errors, strict=True):
        inverse = np.linalg.pinv(X[:, mask])
        theta = inverse @ target
        degrees_of_freedom = len(X) - mask.sum()
        variance = np.sum((target - X[:, mask] @ theta) ** 2) / degrees_of_freedom
        t = theta / np.sqrt(variance * (inverse**2).sum(axis=1))
        expected = mask.copy()
        expected[mask] = 2 * stats.t.sf(np.abs(t), degrees_of_freedom) < 1 - confidence
        expected[0] = True
        assert_array_equal(pruned, expected)
        assert_allclose(error, compute_lstsq_error(X, target, np.flatnonzero(pruned)), rtol=1e-5)


@pytest.mark.parametrize("kind", ["terms", "dense", "sparse"])
def test_t_test_with_gram_blocks_matches_literal(kind):
    u, y = nx.systems.S2.generate(300, seed=1)
    X, target = literal.build_regressors(u, y, 13, 13, 3)  # too many columns for a full Gram matrix
    if kind == "terms":
        matrix = TermMatrix(read_dataset(u, y), nx.Candidates.polynomial(["y", "u"], 13, 13, 3))
    elif kind == "dense":
        matrix = Matrix(*read_regression(X, target))
    else:
        matrix = SparseMatrix(*read_regression(sparse.csr_array(X), target))
    masks = np.random.default_rng(0).random((70, X.shape[1])) < 0.0015
    masks[::2, [2, 14]] = True
    masks[1] = False
    problem = Problem(matrix)
    pruned_masks, errors = problem.t_test(masks, 0.9)
    expected = [literal.apply_t_test(X, target, mask, 0.9) for mask in masks]
    assert_array_equal(pruned_masks, [mask for mask, _ in expected])
    assert_allclose(errors * problem.mean_square, [error for _, error in expected], rtol=1e-8)


def test_results_do_not_depend_on_chunk_size(monkeypatch):
    def compute_results():
        matrix, _, _ = create_s2_regression(150, u_gaps=[70])
        problem = Problem(matrix)
        subset = [9, *TRUE_COLUMNS]
        masks = np.random.default_rng(0).random((9, COLUMN_COUNT)) < 0.2
        simulated = matrix.simulate_model(np.array(subset), problem.coefficients(subset))
        R = np.full((4, 4), 0.3) + 0.7 * np.eye(4)
        uniforms = np.linspace(0, 1, 20).reshape(5, 4)
        sample = nx.bernoulli.clf_sample([0.2, 0.5, 0.4, 0.6], R, uniforms)
        return [*problem.exchanges(subset), *problem.t_test(masks, 0.9), simulated.signals, sample]

    expected_results = compute_results()
    for module in ("bernoulli", "matrices.moments", "regression.problem"):
        monkeypatch.setattr(f"narxlib.{module}.MAX_CHUNK_OPERATIONS", 1)
    monkeypatch.setattr("narxlib.regression.gram._MAX_ROW_OPERATIONS", 1)
    monkeypatch.setattr("narxlib.simulation.simulator._MAX_CALL_OPERATIONS", 1)
    for actual, expected in zip(compute_results(), expected_results, strict=True):
        assert_allclose(actual, expected, rtol=1e-7, atol=1e-12)


def test_coefficients_and_standard_errors_match_pseudoinverse(regression):
    matrix, X, target = regression
    subset = np.array([*TRUE_COLUMNS, 0, 33])
    inverse = np.linalg.pinv(X[:, subset])
    variance = compute_lstsq_error(X, target, subset) * (target @ target) / (len(X) - len(subset))
    fit = fit_least_squares(matrix, subset)
    assert_allclose(fit.coefficients, inverse @ target, atol=1e-12)
    assert_allclose(fit.standard_errors, np.sqrt(variance * (inverse**2).sum(axis=1)), rtol=1e-5)
    assert_allclose(fit.noise_variance, variance, rtol=1e-5)
    from_gram = Problem(matrix).coefficients(subset) * matrix.get_coefficient_scales(subset)
    assert_allclose(from_gram, inverse @ target, atol=1e-10)


@pytest.mark.parametrize(("residual_scale", "digits"), [(0, 8), (10, 8), (1_000, 7), (100_000, 5)])
def test_wampler_quintic_accuracy(residual_scale, digits):
    x = np.arange(21.0)
    # A sixth difference is orthogonal to every quintic, so the exact coefficients stay 1.
    sixth_difference = [(-1) ** i * math.comb(6, i) for i in range(7)]
    residuals = np.convolve(np.random.default_rng(0).integers(-9, 10, 15), sixth_difference)
    terms = ["1", *(f"u(k)^{power}" for power in range(1, 6))]
    model = nx.identify(x, np.polyval(np.ones(6), x) + residual_scale * residuals, terms=terms)
    assert_allclose(model.coefficients, 1, rtol=10.0**-digits)


def test_dependent_and_zero_columns_do_not_lower_error():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((50, 5))
    X[:, 2] = X[:, 0] - 2 * X[:, 1]
    X[:, 4] = 0
    target = rng.standard_normal(50)
    problem = create_matrix_problem(X, target)
    assert problem.error(range(5)) == pytest.approx(compute_lstsq_error(X, target, [0, 1, 3]))
    _, ratios = problem.additions([0, 1])
    assert_array_equal(ratios == -1, [True, True, True, False, True])
    assert_array_equal(problem.independent(np.ones(5, dtype=bool)), [0, 1, 3])
    with pytest.raises(ValueError, match="x3 is zero or a combination"):
        fit_least_squares(problem.columns, np.arange(4))


@pytest.mark.parametrize(
    ("forced", "alias", "message"), [([], 2, "x3 from x1"), ([2], 0, "x1 from x3")]
)
def test_aliasing_keeps_forced_or_first_column(forced, alias, message):
    X = np.random.default_rng(0).standard_normal((50, 3))
    X[:, 2] = -3 * X[:, 0]
    with pytest.warns(nx.AliasingNotice, match=message):
        problem = create_matrix_problem(X, X.sum(axis=1), forced)
    _, ratios = problem.additions([])
    assert_array_equal(np.flatnonzero(ratios < 0), [alias])


def test_problem_checks_subset_indices():
    matrix, _, _ = create_s2_regression(60)
    problem = Problem(matrix)
    with pytest.raises(ValueError, match="35 columns"):
        problem.errors(np.ones((2, COLUMN_COUNT + 1), dtype=bool))
    for method in (problem.error, problem.additions, problem.removals, problem.gram_rows):
        with pytest.raises(IndexError):
            method([COLUMN_COUNT])
    assert problem.error([-1, 2]) == problem.error([COLUMN_COUNT - 1, 2])
    with pytest.raises(IndexError):
        Problem(matrix, forced=[COLUMN_COUNT])


def test_term_matrix_checks_coefficients_and_signals():
    matrix, _, _ = create_s2_regression(60)
    with pytest.raises(ValueError, match=r"coefficients must have shape \(2,\); got \(1,\)"):
        matrix.simulate_model(np.array([1, 2]), np.ones(1))
    with pytest.raises(ValueError, match="the candidates are in"):
        TermMatrix(matrix.dataset, nx.Candidates.polynomial(["y", "u", "v"], 1, 1, 1))


def test_lag_longer_than_sample_block():
    u, noise = np.random.default_rng(0).standard_normal((2, 21_000))
    y = 2 * np.roll(u, 20_000) + 1e-6 * noise
    model = nx.identify(u, y, y_lags=1, u_lags=[1, 20_000], degree=2, selector=nx.FROE())
    assert [str(term) for term in model.terms] == ["u(k-20000)"]
    assert model.rows_used == 1000
    assert_allclose(model.coefficients, 2, rtol=1e-6)


@pytest.mark.parametrize("selector", [nx.FROE(n_terms=4), nx.CRaMSS()], ids=["FROE", "CRaMSS"])
def test_long_data_allocate_no_regression_matrix(selector):
    u, y = generate_first_order(50_000, noise=0.1)
    nx.identify(u[:300], y[:300], selector=selector)  # loads the kernels before the measurement
    model, peak_bytes = identify_with_peak_memory(
        u, y, y_lags=4, u_lags=4, degree=3, selector=selector
    )
    matrix_bytes = 8 * len(y) * len(model.selection.candidates)
    assert peak_bytes < 0.2 * matrix_bytes


def test_cramss_with_many_candidates_allocates_no_gram_matrix():
    u, y = nx.systems.S2.generate(300, seed=1)
    settings = {"u_lags": 14, "degree": 3, "selector": nx.CRaMSS(population=50, max_iterations=40)}
    with warnings.catch_warnings(action="ignore", category=nx.Notice):
        nx.identify(u, y, y_lags=1, **settings)  # loads the kernels before the measurement
        model, peak_bytes = identify_with_peak_memory(u, y, y_lags=14, **settings)
    gram_bytes = 8 * len(model.selection.candidates) ** 2
    assert peak_bytes < 0.1 * gram_bytes
