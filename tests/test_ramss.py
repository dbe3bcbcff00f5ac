"""RaMSS and C-RaMSS against the transcription of algorithm 3.2, and on the thesis's systems."""

import literal
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import create_matrix_problem, generate_first_order

import narxlib as nx
from narxlib.selectors.ramss import BlockCorrelations, draw_population, update_factors

pytestmark = pytest.mark.filterwarnings("error")

THESIS_SETTINGS = {
    "population": 200,
    "gain": 1,
    "confidence": 0.997,
    "min_rip": 0.003,
    "max_rip": 0.999,
    "tolerance": 0.003,
}


def compare_with_literal(system, lags, seed, learning_factor, **overrides):
    """Assert that every iteration equals the literal version's, and return the literal run."""
    u, y = system.generate(300, seed)
    X, target = literal.build_regressors(u, y, lags, lags, 3)
    settings = {**THESIS_SETTINGS, "max_iterations": 200, **overrides}
    rng = np.random.default_rng(seed)
    expected = literal.run_cramss(X, target, rng, learning_factor=learning_factor, **settings)

    if learning_factor is None:
        selector = nx.RaMSS(**settings)
    else:
        selector = nx.CRaMSS(learning_factor=learning_factor, **settings)
    model = nx.identify(u, y, y_lags=lags, u_lags=lags, degree=3, selector=selector, seed=seed)
    run = model.selection

    assert run.iterations == len(expected.populations) >= 5
    assert_allclose(run.rips, expected.rips, rtol=0, atol=1e-8)
    assert_allclose(run.correlations(range(X.shape[1])), expected.correlations, rtol=0, atol=1e-7)
    assert_array_equal(run.indices, expected.selected)
    assert_allclose(run.mean_sizes, expected.populations.sum(axis=2).mean(axis=1))
    assert_allclose(run.mean_performances, expected.performances.mean(axis=1))
    assert_allclose(run.best_performances, expected.performances.max(axis=1))

    # The run does not store the populations, so they are drawn again from its state.
    rng = np.random.default_rng(seed)
    problem = create_matrix_problem(X, target)
    visited = set()
    for i in range(run.iterations):
        drawn = draw_population(run.rips[i], run._correlations[i], settings["population"], rng)
        assert_array_equal(drawn, expected.drawn[i])
        pruned, _ = problem.t_test(drawn, settings["confidence"])
        assert_array_equal(pruned, expected.populations[i])
        visited |= {mask.tobytes() for mask in expected.populations[i]}
        assert run.explored[i] == len(visited)
    return expected


def test_cramss_matches_literal_at_thesis_size():
    run = compare_with_literal(nx.systems.S2, lags=4, seed=0, learning_factor=0.1)
    assert np.abs(run.correlations[-1] - np.eye(165)).max() > 0.9


def test_cramss_matches_literal_on_singular_and_indefinite_matrices():
    runs = [
        compare_with_literal(nx.systems.S3, lags=2, seed=seed, learning_factor=0, population=40)
        for seed in range(4)
    ]
    # The last matrix of a run is never drawn from, and the last row of one is never inverted.
    inverted = np.concatenate([run.correlations[:-1, :-1, :-1] for run in runs])
    eigenvalues = np.linalg.eigvalsh(inverted)
    is_singular = np.abs(eigenvalues).min(axis=1) < 1e-12
    is_indefinite = eigenvalues[:, 0] < -1e-3
    assert (is_singular & ~is_indefinite).any()
    assert (is_singular & is_indefinite).any()


def test_cramss_matches_literal_with_other_settings():
    run = compare_with_literal(
        nx.systems.S4,
        lags=2,
        seed=1,
        learning_factor=0.3,
        population=60,
        gain=4,
        confidence=0.9,
        min_rip=0.02,
        max_rip=0.95,
        tolerance=0.02,
    )
    assert run.rips.max() == 0.95


def test_ramss_matches_literal():
    compare_with_literal(nx.systems.S2, lags=2, seed=2, learning_factor=None, population=60)


def test_correlation_update_projects_indefinite_matrix():
    rng = np.random.default_rng(0)
    models = rng.random((8, 7)) < 0.25
    J = rng.random(8)
    rips = rng.uniform(0.45, 0.55, 7)
    block = np.array([[1, 0.9, 0.9], [0.9, 1, 0], [0.9, 0, 1]])
    correlations = BlockCorrelations(np.array([0, 2, 5]), block)
    R = correlations.extract_submatrix(np.arange(7))
    assert np.linalg.eigvalsh(0.9 * R + 0.1 * nx.bernoulli.cosine_similarity(models, J))[0] < -0.05

    updated = correlations.compute_update(models, J, rips, learning_factor=0.9)
    expected = literal.update_correlations(R, models, J, rips, learning_factor=0.9)
    assert_allclose(updated.extract_submatrix(np.arange(7)), expected, atol=1e-8)


def test_update_factors_thesis_example_4():
    rows = ["10010", "01001", "10000", "10001", "00001"]
    models = np.array([[bit == "1" for bit in row] for row in rows])
    J = np.array([0.974, 0.977, 0.986, 0.999, 0.983])
    # Table 2.1 prints 0.009 and 0.003 for the first term, which its own J does not give.
    assert_allclose(update_factors(models, J), [0.006, -0.009, -0.984, -0.012, 0.006], atol=5.1e-4)
    without_best = [0, 1, 2, 4]
    factors = update_factors(models[without_best], J[without_best])
    assert_allclose(factors, [0, -0.004, -0.98, -0.008, 0], atol=5.1e-4)


@pytest.mark.parametrize("name", ["S1", "S2", "S3"])
def test_cramss_recovers_thesis_system_in_fewer_iterations_than_ramss(name):
    system = nx.systems.THESIS[name]
    cramss = nx.CRaMSS(learning_factor=0.1, **THESIS_SETTINGS)
    ramss = nx.RaMSS(**THESIS_SETTINGS)
    exact_count = 0
    saved_iterations = 0
    for seed in range(100):
        u, y = system.generate(500, seed)
        options = {"y_lags": 4, "u_lags": 4, "degree": 3, "seed": seed}
        correlated = nx.identify(u, y, selector=cramss, **options).selection
        independent = nx.identify(u, y, selector=ramss, **options).selection
        exact_count += set(correlated.terms) == set(system.model.terms)
        saved_iterations += independent.iterations - correlated.iterations
    assert exact_count >= 85
    assert saved_iterations > 0


def test_max_iterations_warns():
    u, y = generate_first_order(noise=0.1)
    message = "CRaMSS did not converge within max_iterations=2$"
    with pytest.warns(nx.ConvergenceNotice, match=message):
        run = nx.identify(u, y, selector=nx.CRaMSS(max_iterations=2)).selection
    assert run.iterations == 2
    assert not run.converged


def test_gain_too_high_for_units_warns():
    u, y = generate_first_order(noise=0.1)
    with pytest.warns(nx.ConvergenceNotice, match="gain=1, .* lower the gain"):
        nx.identify(u, 1e6 * y, selector=nx.CRaMSS(gain=1, max_iterations=5))


def test_included_term_does_not_satisfy_stopping_rule():
    u, y = nx.systems.S2.generate(500)
    selector = nx.CRaMSS(gain=1, max_iterations=30)
    with pytest.warns(nx.ConvergenceNotice, match="did not converge"):
        run = nx.identify(u, 0.03 * y, selector=selector, include="1").selection
    # Some iteration was stationary, so only the lack of a free term continued the run.
    assert np.abs(np.diff(run.rips, axis=0)).max(axis=1).min() < selector.tolerance
