"""The conditional linear family, its bounds, the cosines and Higham's algorithm."""

from itertools import product

import literal
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from narxlib import bernoulli

pytestmark = pytest.mark.filterwarnings("error")


def find_conditional_mean(means, R, prefix):
    """Bisect for the uniform number at which the variable after the bits ``prefix`` changes."""
    i = len(prefix)
    uniforms = np.zeros((1, len(means)))
    uniforms[0, :i] = np.where(prefix, -np.inf, np.inf)
    low = 0.0
    high = 1.0
    for _ in range(42):
        middle = (low + high) / 2
        uniforms[0, i] = middle
        if bernoulli.clf_sample(means, R, uniforms)[0, i]:
            low = middle
        else:
            high = middle
    return low


def compute_cosines(vectors):
    unit_vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return unit_vectors @ unit_vectors.T


def create_correlations(kind, rng):
    vectors = rng.standard_normal((8, 4 if kind == "low rank" else 16))
    vectors[:4, :4] += 4 * np.eye(4)  # keeps the nonzero eigenvalues far above rounding
    R = compute_cosines(vectors)
    if kind in ("indefinite", "both", "unsolvable"):
        R[:3, :3] = [[1, 0.9, 0.9], [0.9, 1, -0.9], [0.9, -0.9, 1]]
    if kind in ("repeated", "both", "unsolvable"):
        order = [0, 1, 2, 1, 4, 0, 6, 7]
        R = R[np.ix_(order, order)]
    if kind == "unsolvable":  # two identical variables that correlate differently with a third
        R[3, 6] += 0.3
        R[6, 3] = R[3, 6]
    return R


@pytest.mark.parametrize(
    ("means", "R"),
    [
        (
            [0.3, 0.5, 0.6, 0.45],
            [
                [1, 0.2, -0.15, 0.1],
                [0.2, 1, 0.1, -0.2],
                [-0.15, 0.1, 1, 0.15],
                [0.1, -0.2, 0.15, 1],
            ],
        ),
        (
            [0.3, 0.3, 0.7, 0.5],
            [[1, 1, -1, 0.25], [1, 1, -1, 0.25], [-1, -1, 1, -0.25], [0.25, 0.25, -0.25, 1]],
        ),
    ],
    ids=["definite", "singular"],
)
def test_clf_sample_distribution_has_requested_moments(means, R):
    probabilities = {(): 1.0}
    for _ in means:
        extended = {}
        for prefix, probability in probabilities.items():
            conditional_mean = find_conditional_mean(means, R, prefix)
            extended[*prefix, 0] = probability * (1 - conditional_mean)
            extended[*prefix, 1] = probability * conditional_mean
        probabilities = extended
    outcomes = np.array(list(probabilities))
    weights = np.array(list(probabilities.values()))
    V = np.cov(outcomes.T, aweights=weights, ddof=0)
    assert_allclose(weights @ outcomes, means, atol=1e-9)
    assert_allclose(V, bernoulli.covariance(means, R), atol=1e-9)
    assert_allclose(V / np.sqrt(np.outer(V.diagonal(), V.diagonal())), R, atol=1e-9)


@pytest.mark.parametrize(
    ("kind", "is_singular", "is_indefinite"),
    [
        ("definite", False, False),
        ("repeated", True, False),
        ("low rank", True, False),
        ("indefinite", False, True),
        ("both", True, True),
        ("unsolvable", True, True),
    ],
)
def test_clf_coefficients_and_sample_match_pseudoinverse(kind, is_singular, is_indefinite):
    rng = np.random.default_rng(0)
    for _ in range(20):
        R = create_correlations(kind, rng)
        means = rng.uniform(0.01, 0.99, 8)
        eigenvalues = np.linalg.eigvalsh(R[:-1, :-1])
        assert (np.abs(eigenvalues).min() < 1e-12) == is_singular
        assert (eigenvalues[0] < -1e-3) == is_indefinite

        b = literal.compute_clf_coefficients(means, R)
        assert_allclose(bernoulli.clf_coefficients(means, R), b, atol=1e-7 * np.abs(b).max())
        uniforms = rng.random((50, 9))
        sample = bernoulli.clf_sample(means, R, uniforms[:, :8])
        is_nonempty = sample.any(axis=1)  # the oracle adds a term to an empty draw
        assert is_nonempty.any()
        expected = literal.draw_models(means, b, uniforms)
        assert_array_equal(sample[is_nonempty], expected[is_nonempty])


def test_clf_coefficients_of_random_low_rank_matrices_match_pseudoinverse():
    rng = np.random.default_rng(0)
    for _ in range(500):
        R = compute_cosines(rng.standard_normal((8, 4)))
        means = rng.uniform(0.01, 0.99, 8)
        b = literal.compute_clf_coefficients(means, R)
        assert_allclose(bernoulli.clf_coefficients(means, R), b, atol=1e-5 * np.abs(b).max())


def test_among_matches_full_matrix():
    rng = np.random.default_rng(0)
    means = rng.uniform(0.3, 0.7, 6)
    uniforms = rng.random((200, 6))
    J = rng.random(200)
    among = np.array([1, 2, 4])
    block = np.ix_(among, among)
    R = np.eye(6)
    R[block] = 0.5 + np.eye(3) / 2

    sample = bernoulli.clf_sample(means, R[block], uniforms, among)
    assert_array_equal(sample, bernoulli.clf_sample(means, R, uniforms))
    assert (sample != (uniforms < means)).any()
    cosines = bernoulli.cosine_similarity(sample, J, among)
    assert_allclose(cosines, bernoulli.cosine_similarity(sample, J)[block])
    with pytest.raises(IndexError):
        bernoulli.cosine_similarity(sample, J, among + 2)


def test_clf_sample_constant_variables_do_not_affect_others():
    uniforms = np.random.default_rng(0).random((100, 3))
    sample = bernoulli.clf_sample([0, 1, 0.4], np.full((3, 3), 0.5) + np.eye(3) / 2, uniforms)
    assert_array_equal(sample, uniforms < [0, 1, 0.4])


@given(st.lists(st.floats(0.001, 0.999), min_size=2, max_size=5))
def test_correlation_bounds_match_joint_probability_bounds(means):
    lower, upper = bernoulli.correlation_bounds(means)
    for (i, p), (j, q) in product(enumerate(means), repeat=2):
        joint = np.array([max(0, p + q - 1), min(p, q)])  # eq. 3.6
        expected = (joint - p * q) / np.sqrt(p * (1 - p) * q * (1 - q))
        assert_allclose([lower[i, j], upper[i, j]], expected, atol=1e-9)


@pytest.mark.parametrize(
    ("J", "expected"),
    [
        ([1, 1, 1], [0.5, 0.5, 0.5]),
        ([1, 0.2, 1], [0.0385, 0.6934, 0.6934]),
        ([1, 0.2, 0.2], [0.1387, 0.1387, 0.9615]),
        ([1e-200, 2e-201, 2e-201], [0.1387, 0.1387, 0.9615]),
    ],
)
def test_cosine_similarity_thesis_example_5(J, expected):
    cosines = bernoulli.cosine_similarity([[0, 1, 1], [1, 1, 0], [1, 0, 1]], J)
    assert_allclose(cosines[np.triu_indices(3, 1)], expected, atol=5e-5)


def test_cosine_similarity_thesis_example_6():
    texts = [
        "die dagger",
        "romeo juliet",
        "juliet happy dagger",
        "romeo die dagger",
        "live free die hampshire",
        "hampshire",
    ]
    words = sorted({word for text in texts for word in text.split()})
    counts = [[text.split().count(word) for text in texts] for word in words]
    cosines = bernoulli.cosine_similarity(counts, np.ones(len(words)))
    assert_allclose(cosines[0, 1:], [0, 0.4082, 0.8165, 0.3536, 0], atol=5e-5)


def test_cosine_similarity_of_unused_term_is_zero():
    assert_array_equal(bernoulli.cosine_similarity([[1, 0], [1, 0]], [0.5, 0.9]), np.eye(2))


@pytest.mark.parametrize(
    "project_matrix", [bernoulli.nearest_correlation, literal.compute_nearest_correlation]
)
@pytest.mark.parametrize(
    ("matrix", "expected_upper_triangle"),
    [
        (1 - np.eye(3, k=2) - np.eye(3, k=-2), [0.76068985, 0.15729811, 0.76068985]),
        (
            2 * np.eye(4) - np.eye(4, k=1) - np.eye(4, k=-1),
            [-0.8084125, 0.1915875, 0.10677505, -0.65623269, 0.1915875, -0.8084125],
        ),
    ],
)
def test_nearest_correlation_higham_examples(project_matrix, matrix, expected_upper_triangle):
    upper_triangle = project_matrix(matrix)[np.triu_indices(len(matrix), 1)]
    assert_allclose(upper_triangle, expected_upper_triangle, rtol=0, atol=1e-7)


@pytest.mark.parametrize("size", [2, 5, 12])
def test_nearest_correlation_satisfies_optimality_conditions(size):
    A = np.random.default_rng(size).uniform(0, 1.5, (size, size))
    A += A.T
    X = bernoulli.nearest_correlation(A)
    assert_allclose(X.diagonal(), 1)
    assert np.linalg.eigvalsh(X)[0] > -1e-12
    # Up to a diagonal, X - A must be semidefinite and orthogonal to X.
    multiplier = X - A - np.diag(((X - A) @ X).diagonal())
    assert_allclose(multiplier @ X, 0, atol=1e-7)
    assert np.linalg.eigvalsh(multiplier)[0] > -1e-7


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (bernoulli.clf_sample, ([0.5, 1.5], np.eye(2), [[0, 0]]), r"probabilities; got .*1\.5"),
        (bernoulli.clf_sample, ([0.5, 0.5], np.eye(2), [[0, 0, 0]]), r"uniforms .* \(1, 3\)"),
        (bernoulli.clf_sample, ([0.5, 0.5], np.eye(2), [0, 0]), r"uniforms .* \(2,\)"),
        (bernoulli.clf_sample, ([0.5, 0.5], np.eye(3), [[0, 0]]), r"correlations .* \(3, 3\)"),
        (bernoulli.clf_coefficients, ([0.5, 0.5], np.ones((2, 1))), r"\(2, 2\); got \(2, 1\)"),
        (bernoulli.correlation_bounds, ([0.0, 0.5],), "between 0 and 1; got 0.0"),
        (bernoulli.cosine_similarity, (np.eye(2), [1, 1, 1]), r"models .* \(2, 2\) and \(3,\)"),
        (bernoulli.cosine_similarity, (np.eye(2), [1, -2]), "performances .* got -2"),
        (bernoulli.nearest_correlation, ([[1, np.nan], [np.nan, 1]],), "finite; got nan"),
        (bernoulli.nearest_correlation, ([[1, 3], [3, 1]], 1e-10, 2), "max_iterations=2"),
    ],
)
def test_invalid_argument_raises(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(*arguments)
