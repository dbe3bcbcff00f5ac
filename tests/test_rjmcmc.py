"""RJMCMC against the exactly enumerated posterior."""

import math
import warnings
from typing import NamedTuple

import literal
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from support import (
    compute_lstsq_error,
    create_matrix_problem,
    generate_ambiguous_regression,
    generate_first_order,
    get_term_texts,
    list_subsets,
)

import narxlib as nx
from narxlib.selectors.posterior import Posterior

pytestmark = pytest.mark.filterwarnings("error")

X, TARGET = generate_ambiguous_regression()
N, M = X.shape
G = np.exp(np.linspace(-4, 25, 300))  # quadrature nodes, evenly spaced in log g
BAND_LEVEL = 0.8
NOISE_DEVIATION = 0.1


class Comparison(NamedTuple):
    run: Posterior
    structures: list
    joint_probabilities: np.ndarray  # one row a structure, and one column a value of g


def enumerate_posterior(prior_size, forced):
    """Return every structure, and its joint posterior probability with each value of g."""
    structures = [subset for subset in list_subsets(M) if set(forced) <= set(subset)]
    g_prior = stats.invgamma.pdf(G, 0.5, scale=N / 2) * G
    weights = []
    for structure in structures:
        k = len(structure) - len(forced)
        structure_prior = prior_size**k / math.factorial(k) / math.comb(M - len(forced), k)
        # The target is Gaussian with covariance σ²(I + gP), where P projects on the columns.
        quadratic_form = 1 - G / (1 + G) * (1 - compute_lstsq_error(X, TARGET, structure))
        likelihood = (1 + G) ** (-len(structure) / 2) * quadratic_form ** (-N / 2)
        weights.append(structure_prior * g_prior * likelihood)
    return structures, np.array(weights) / np.sum(weights)


def create_masks(structures):
    return np.array([np.isin(range(M), structure) for structure in structures])


def assert_band_is_calibrated(run, u, y):
    """Check the coverage, and that the width is that of the innovations alone."""
    lower, upper = run.predictive_band(u, y, BAND_LEVEL)
    expected_width = 2 * NOISE_DEVIATION * stats.norm.ppf((1 + BAND_LEVEL) / 2)
    assert lower.shape == upper.shape == y.shape
    assert np.isnan(lower[0])
    assert np.mean((lower < y) & (y < upper)) == pytest.approx(BAND_LEVEL, abs=0.04)
    assert np.nanmean(upper - lower) == pytest.approx(expected_width, rel=0.06)


@pytest.fixture(scope="module", params=[(3.5, []), (4.5, [5])], ids=["free", "forced"])
def comparison(request):
    prior_size, forced = request.param
    selector = nx.RJMCMC(steps=60_000, prior_size=prior_size, draws=20_000)
    run = selector.select(create_matrix_problem(X, TARGET, forced), np.random.default_rng(0))
    structures, joint_probabilities = enumerate_posterior(prior_size, forced)
    return Comparison(run, structures, joint_probabilities)


def test_term_probabilities_match_enumeration(comparison):
    run, structures, joint_probabilities = comparison
    expected = joint_probabilities.sum(axis=1) @ create_masks(structures)
    assert ((expected > 0.1) & (expected < 0.9)).sum() >= 3

    # The Monte Carlo error, by the method of batch means.
    batch_count = 40
    samples = create_masks(run.structures)[run.states[:, run.burn_in :]]
    batch_means = samples.reshape(batch_count, -1, M).mean(axis=1)
    standard_errors = batch_means.std(axis=0, ddof=1) / np.sqrt(batch_count)
    assert standard_errors.max() < 0.015
    # A term that no chain ever drops has a measured error of 0.
    assert (np.abs(run.term_probabilities - expected) <= 4.5 * standard_errors + 1e-5).all()
    assert_allclose(run.term_probabilities, batch_means.mean(axis=0))


def test_size_and_structure_probabilities_match_enumeration(comparison):
    run, structures, joint_probabilities = comparison
    probabilities = joint_probabilities.sum(axis=1)
    assert probabilities.max() < 0.5
    by_size = np.bincount([len(structure) for structure in structures], probabilities)
    assert_allclose(run.size_probabilities, by_size[: len(run.size_probabilities)], atol=0.02)
    by_structure = dict(zip(structures, probabilities, strict=True))
    expected = [by_structure[structure] for structure in run.structures]
    assert_allclose(run.probabilities, expected, atol=0.02)
    assert by_structure[tuple(run.indices)] > probabilities.max() - 0.02
    assert run.r_hat < 1.02


def test_drawn_coefficient_and_variance_moments_match_enumeration(comparison):
    run, structures, joint_probabilities = comparison
    shrinkage = G / (1 + G)
    means = np.zeros(M)
    mean_squares = np.zeros(M)
    mean_variance = 0.0
    for structure, weights in zip(structures, joint_probabilities, strict=True):
        columns = list(structure)
        inverse = np.linalg.pinv(X[:, columns])
        theta = inverse @ TARGET
        variances = (TARGET @ TARGET - shrinkage * (TARGET @ X[:, columns] @ theta)) / (N - 2)
        mean_variance += weights @ variances
        means[columns] += weights @ shrinkage * theta
        mean_squares[columns] += weights @ shrinkage**2 * theta**2
        mean_squares[columns] += weights @ (shrinkage * variances) * (inverse**2).sum(axis=1)
    deviations = np.sqrt(mean_squares - means**2)
    assert_array_equal(run.drawn_columns, range(M))
    assert_allclose((run.drawn_coefficients.mean(axis=0) - means) / deviations, 0, atol=0.08)
    assert_allclose(run.drawn_coefficients.std(axis=0), deviations, rtol=0.1)
    assert_allclose(run.drawn_variances.mean(), mean_variance, rtol=0.015)


def test_steps_match_literal():
    settings = {"steps": 3000, "chains": 2, "prior_size": 3.5}
    expected = literal.run_rjmcmc(X, TARGET, np.random.default_rng(4), **settings)
    with warnings.catch_warnings(action="ignore", category=nx.ConvergenceNotice):
        run = nx.select(X, TARGET, selector=nx.RJMCMC(**settings), seed=4)
    assert len(set(expected)) > 50
    assert [run.structures[state] for state in run.states.ravel()] == expected


@pytest.mark.parametrize("offset", [0, 5000])
def test_predictive_band_coverage_with_white_noise(offset):
    u, y = generate_first_order(2000, NOISE_DEVIATION)
    test_u, test_y = generate_first_order(2500, NOISE_DEVIATION, seed=1)
    selector = nx.RJMCMC(steps=3000, draws=400)
    model = nx.identify(u, y + offset, y_lags=2, u_lags=2, degree=1, selector=selector)
    assert_band_is_calibrated(model.selection, test_u, test_y + offset)


@pytest.mark.parametrize("offset", [0, 5000])
def test_predictive_band_coverage_with_noise_lags(offset):
    # A band that ignored the moving average would be too wide by a factor of √(1 + 0.8²).
    system = nx.systems.System(
        nx.Model({"y(k-1)": 0.5, "u(k-1)": 1}),
        nx.systems.Uniform(-1, 1),
        nx.systems.Echoed(NOISE_DEVIATION**2, 0.8),
    )
    u, y = system.generate(2000, seed=1)
    test_u, test_y = system.generate(2500, seed=11)
    selector = nx.RJMCMC(steps=3000, draws=400)
    model = nx.identify(
        u, y + offset, y_lags=1, u_lags=1, degree=1, noise_lags=1, selector=selector
    )
    assert "e(k-1)" in get_term_texts(model.selection)
    assert_band_is_calibrated(model.selection, test_u, test_y + offset)

    test_y[100] = np.nan
    lower, _ = model.selection.predictive_band(test_u, test_y + offset)
    assert_array_equal(np.flatnonzero(np.isnan(lower)), [0, 101])


def test_predictive_band_of_plain_matrix_raises():
    run = nx.select(X, TARGET, selector=nx.RJMCMC(steps=5000))
    with pytest.raises(ValueError, match="needs a run of identify"):
        run.predictive_band(X, TARGET)


def test_short_chains_warn():
    with pytest.warns(nx.ConvergenceNotice, match="chains disagree .* steps=100"):
        nx.identify(*nx.systems.S2.generate(500), selector=nx.RJMCMC(steps=100))


@pytest.mark.parametrize("seed", range(10))
def test_noiseless_data_with_one_exact_model_converge_to_it(seed):
    u, y = generate_first_order(seed=seed)
    model = nx.identify(u, y, y_lags=1, u_lags=2, degree=2, selector=nx.RJMCMC(), seed=seed)
    assert get_term_texts(model) == {"y(k-1)", "u(k-1)"}
    assert model.selection.r_hat < 1.1


@pytest.mark.parametrize("seed", range(3))
def test_noiseless_data_with_two_exact_models_warn(seed):
    # Substituting the equation into itself gives a second exact model. No move leaves either.
    u, y = generate_first_order(seed=seed)
    with pytest.warns(nx.ConvergenceNotice, match="chains disagree"):
        model = nx.identify(u, y, y_lags=2, u_lags=2, degree=2, selector=nx.RJMCMC(), seed=seed)
    chain_models = set(model.selection.statistics()["chain_terms"].split("; "))
    assert chain_models == {"y(k-1) + u(k-1)", "y(k-2) + u(k-1) + u(k-2)"}
