"""FROE, SEMP and iFROLS against searches by brute force."""

from functools import partial
from itertools import combinations
from typing import NamedTuple

import literal
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import (
    compute_lstsq_error,
    evaluate_textbook_criterion,
    generate_first_order,
    get_term_texts,
)

import narxlib as nx

pytestmark = pytest.mark.filterwarnings("error")


class GreedyPath(NamedTuple):
    X: np.ndarray
    target: np.ndarray
    path: list
    errors: np.ndarray


def search_greedily(compute_error, column_count, step_count, prune):
    """Return the empty model, and the model after each step of forward selection."""
    models = [[]]
    for _ in range(step_count):
        previous = models[-1]
        additions = [[*previous, j] for j in range(column_count) if j not in previous]
        model = min(additions, key=compute_error)
        if not compute_error(model) < compute_error(previous):
            break
        while prune:
            pruned = min(([i for i in model if i != j] for j in model), key=compute_error)
            if pruned == previous or not compute_error(pruned) < compute_error(previous):
                break
            model = pruned
        models.append(model)
    return models


def list_path_models(run):
    models = [[]]
    for added, removed in zip(run.path, run.pruned, strict=True):
        models.append([j for j in [*models[-1], added] if j not in removed])
    return models


def compute_simulation_error(recordings, subset):
    """Fit some of the monomials of lags 2 and degree 2, and simulate each recording."""
    regressions = [literal.build_regressors(u, y, 2, 2, 2) for u, y in recordings]
    X = np.concatenate([X for X, _ in regressions])
    target = np.concatenate([target for _, target in regressions])
    theta = np.zeros(15)
    theta[subset] = np.linalg.lstsq(X[:, subset], target, rcond=None)[0]
    quadratic_form = np.zeros((5, 5))
    quadratic_form[np.triu_indices(5)] = theta
    squared_error = 0.0
    for u, y in recordings:
        run = y.copy()
        for k in range(2, len(y)):
            lagged = np.array([1, run[k - 1], run[k - 2], u[k - 1], u[k - 2]])
            run[k] = lagged @ quadratic_form @ lagged
            if abs(run[k]) > 1e100:
                return np.inf
        squared_error += np.sum((run - y) ** 2)
    return squared_error / (target @ target)


@pytest.fixture(scope="module")
def collinear_regression():
    """A matrix and a target on which forward selection first adds spurious terms."""
    return literal.build_regressors(*nx.systems.ADDENDUM_2.generate(300, seed=0), 2, 2, 3)


@pytest.fixture(scope="module")
def decaying():
    """A regression whose coefficients decay below the noise, so that the criteria disagree."""
    rng = np.random.default_rng(3)
    X = rng.standard_normal((80, 30))
    target = X @ 0.8 ** np.arange(30) + 0.6 * rng.standard_normal(80)
    path, ratios = literal.run_froe(X, target, 30)
    return GreedyPath(X, target, path, errors=1 - np.cumsum([0, *ratios]))


def test_froe_matches_literal():
    u, y = nx.systems.S5.generate(400, seed=0)
    path, ratios = literal.run_froe(*literal.build_regressors(u, y, 4, 3, 3), 10)
    run = nx.identify(u, y, y_lags=4, u_lags=3, degree=3, selector=nx.FROE(n_terms=10)).selection
    assert_array_equal(run.path, path)
    assert_array_equal(run.indices, sorted(path))
    assert_allclose(run.ratios, ratios, rtol=1e-7)
    assert_allclose(run.errors, 1 - np.cumsum([0, *ratios]), rtol=1e-7)


def test_froe_pruning_matches_brute_force(collinear_regression):
    run = nx.select(*collinear_regression, selector=nx.FROE(n_terms=9, prune=True))
    compute_error = partial(compute_lstsq_error, *collinear_regression)
    models = search_greedily(compute_error, 35, len(run.path), prune=True)
    assert any(run.pruned)
    assert list_path_models(run) == models
    assert_allclose(run.errors, [compute_error(model) for model in models], rtol=1e-7)
    assert_array_equal(run.sizes, [len(model) for model in models])
    assert_array_equal(run.indices, sorted(models[-1]))
    assert len(run.indices) == 9


@pytest.mark.parametrize("name", ["fpe", "aic", "mdl", "compact"])
def test_criterion_selects_minimum_on_path(decaying, name):
    X, target, path, errors = decaying
    costs = [evaluate_textbook_criterion(name, errors[k], k, *X.shape) for k in range(31)]
    size = np.argmin(costs)
    assert 0 < size < 30
    run = nx.select(X, target, selector=nx.FROE(criterion=name))
    assert_array_equal(run.indices, sorted(path[:size]))


@pytest.mark.parametrize("name", ["fpe", "aic", "mdl", "compact", "elbow"])
def test_criterion_passes_local_minimum(name):
    # Columns 1 and 2 are useless alone, and together explain nearly all that column 0 leaves.
    a, b, c, e = np.linalg.qr(np.random.default_rng(0).standard_normal((100, 4))).Q.T
    X = np.column_stack([a, b, b + 0.01 * c])
    run = nx.select(X, 3 * a + c + 0.01 * e, selector=nx.FROE(criterion=name))
    assert run.errors[2] > 0.999 * run.errors[1]
    assert_array_equal(run.indices, [0, 1, 2])


def test_elbow_is_last_step_that_removes_five_percent(decaying):
    X, target, path, errors = decaying
    size = max(k for k in range(1, 31) if errors[k] < 0.95 * errors[k - 1])
    run = nx.select(X, target, selector=nx.FROE(criterion="elbow"))
    assert_array_equal(run.indices, sorted(path[:size]))


@pytest.mark.parametrize("tolerance", [0.9, 0.3, 0.15])
def test_tolerance_stops_at_first_model_below_it(decaying, tolerance):
    X, target, path, errors = decaying
    run = nx.select(X, target, selector=nx.FROE(tolerance=tolerance))
    assert_array_equal(run.path, path[: np.argmax(errors < tolerance)])


@pytest.mark.parametrize(
    ("selector", "message"),
    [
        (nx.FROE(n_terms=31), "n_terms=31 was not reached: only 30 terms"),
        (nx.FROE(tolerance=1e-6), "tolerance=1e-06 was not reached"),
        (nx.FROE(max_terms=2), "max_terms=2"),
    ],
)
def test_unmet_setting_warns(decaying, selector, message):
    with pytest.warns(nx.ConvergenceNotice, match=message):
        nx.select(decaying.X, decaying.target, selector=selector)


def test_conflicting_settings_raise():
    with pytest.raises(ValueError, match=r"at most one of .* n_terms=3, tolerance=0\.1"):
        nx.FROE(n_terms=3, tolerance=0.1)
    with pytest.raises(ValueError, match=r"amendment must be 0 without a tolerance; got 0\.1"):
        nx.IFROLS(amendment=0.1)


def test_more_included_terms_than_n_terms_raises():
    with pytest.raises(ValueError, match=r"n_terms must be at least .* included terms, 2; got 1"):
        nx.identify(*generate_first_order(), selector=nx.FROE(n_terms=1), include=["1", "u(k-2)"])


@pytest.mark.parametrize(("prune", "seeds"), [(False, (0, 1)), (True, (2, 3))])
def test_semp_matches_brute_force_with_diverging_candidates(prune, seeds):
    recordings = [nx.systems.S3.generate(60, seed) for seed in seeds]
    cached_errors = {}

    def compute_error(subset):
        key = frozenset(subset)
        if key not in cached_errors:
            cached_errors[key] = compute_simulation_error(recordings, subset)
        return cached_errors[key]

    u, y = zip(*recordings, strict=True)
    selector = nx.SEMP(n_terms=5, prune=prune)
    run = nx.identify(u, y, y_lags=2, u_lags=2, degree=2, selector=selector).selection
    models = search_greedily(compute_error, 15, len(run.path), prune)
    assert np.inf in cached_errors.values()
    assert any(run.pruned) == prune
    assert list_path_models(run) == models
    assert_allclose(run.errors, [compute_error(model) for model in models], rtol=1e-7)
    gains = [
        compute_error(model) - compute_error([*model, added])
        for model, added in zip(models[:-1], run.path, strict=True)
    ]
    assert_allclose(run.ratios, gains, atol=1e-8)


def test_semp_matches_literal():
    u, y = nx.systems.S3.generate(100, seed=2)
    run = nx.identify(u, y, y_lags=2, u_lags=2, degree=3, selector=nx.SEMP(n_terms=5)).selection
    model, error = literal.run_semp(u, y, 2, 2, 3, n_terms=5)
    assert any(run.pruned)
    assert_array_equal(run.indices, sorted(model))
    assert run.error == pytest.approx(error)


def test_semp_recovers_from_diverging_included_term():
    logistic = nx.Model({"y(k-1)": 2.8, "y(k-1)^2": -2.8})
    y = logistic.simulate(initial=[0.9], steps=40)
    model = nx.identify(None, y, y_lags=1, degree=2, selector=nx.SEMP(), include="y(k-1)^2")
    assert model.selection.errors[1] == np.inf
    assert get_term_texts(model) == get_term_texts(logistic)


def test_ifrols_matches_literal():
    u, y = nx.systems.S3.generate(100, seed=2)
    run = nx.identify(u, y, y_lags=2, u_lags=2, degree=3, selector=nx.IFROLS(n_terms=4)).selection
    path, _ = literal.run_ifrols(
        *literal.build_regressors(u, y, 2, 2, 3), n_terms=4, p=1, first_terms=8
    )
    assert_array_equal(run.indices, sorted(path))


@pytest.mark.parametrize("p", [1, 2])
def test_ifrols_restarts_from_every_combination(collinear_regression, p):
    X, target = collinear_regression
    run = nx.select(X, target, selector=nx.IFROLS(n_terms=4, p=p, first_terms=6))
    first_path, _ = literal.run_froe(X, target, 6)
    restarts = [literal.run_froe(X, target, 4, start) for start in combinations(first_path, p)]
    paths, ratios = zip(*restarts, strict=True)
    assert_array_equal(run.first.path, first_path)
    assert_array_equal([restart.path for restart in run.paths], paths)
    assert_allclose([restart.ratios for restart in run.paths], ratios, atol=1e-9)
    assert_array_equal(run.indices, sorted(paths[np.sum(ratios, axis=1).argmax()]))


def test_ifrols_reports_first_of_equivalent_paths():
    selector = nx.IFROLS(n_terms=4)
    for seed in range(5):
        u, y = nx.systems.S1.generate(500, seed)
        run = nx.identify(u, y, y_lags=4, u_lags=4, degree=3, selector=selector).selection
        paths = [restart.path for restart in run.paths if set(restart.path) == set(run.indices)]
        assert len(paths) > 1
        assert_array_equal(run.path, paths[0])


def test_ifrols_selects_smallest_model_within_amended_tolerance(collinear_regression):
    X, target = collinear_regression
    run = nx.select(X, target, selector=nx.IFROLS(tolerance=0.03, amendment=0.015))
    assert run.first.errors[-1] < 0.03 < run.first.errors[-2]
    ranked_models = []
    for start, restart in zip(run.first.path, run.paths, strict=True):
        path, ratios = literal.run_froe(X, target, 12, [start])
        errors = 1 - np.cumsum([0, *ratios])
        size = np.argmax(errors < 0.015)
        assert_array_equal(restart.path, path[:size])
        ranked_models.append((size, errors[size], sorted(path[:size])))
    assert len({size for size, _, _ in ranked_models}) > 1
    _, _, expected = min(ranked_models)
    assert_array_equal(run.indices, expected)


def test_ifrols_too_many_paths_raises(decaying):
    with pytest.raises(ValueError, match=r"p=8 of 30 terms, .* lower p"):
        nx.select(decaying.X, decaying.target, selector=nx.IFROLS(n_terms=15, p=8))


@pytest.mark.parametrize(
    ("name", "p", "min_exact_count"), [("ADDENDUM_1", 1, 95), ("ADDENDUM_2", 2, 80)]
)
def test_ifrols_recovers_addendum_system(name, p, min_exact_count):
    system = getattr(nx.systems, name)
    selector = nx.IFROLS(n_terms=len(system.model.terms), p=p)
    exact_count = 0
    for seed in range(100):
        u, y = system.generate(1000, seed)
        model = nx.identify(u, y, y_lags=4, u_lags=3, degree=3, selector=selector)
        exact_count += get_term_texts(model) == get_term_texts(system.model)
    assert exact_count >= min_exact_count
