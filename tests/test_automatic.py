"""`identify` with default settings: on systems in the model class, and on plants outside it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, signal
from support import get_coefficients, get_term_texts

import narxlib as nx
from narxlib.systems import S2, S5, THESIS, Gaussian, Slow, System, Uniform

pytestmark = pytest.mark.filterwarnings("error")

TRANSIENT_LENGTH = 200
INITIAL_LENGTH = 60  # measured samples that start a free run: more than any lag here


def generate_tank_data(length, seed, dead_time=0):
    """Simulate two tanks with square-root outflow, a step input and measurement noise."""
    rng = np.random.default_rng([seed, 11])
    u = rng.uniform(1, 4, length // 25 + 9).repeat(25)[: length + TRANSIENT_LENGTH]
    upper = 4.0
    lower = 4.0
    y = []
    for inflow in np.roll(u, dead_time):
        y.append(lower)
        lower = lower + 0.25 * (upper**0.5 - lower**0.5)
        upper = upper + 0.2 * inflow - 0.25 * upper**0.5
    noise = 0.03 * rng.standard_normal(length)
    return u[TRANSIENT_LENGTH:], np.array(y[TRANSIENT_LENGTH:]) + noise


def compute_free_run_rmse(model, u, y):
    residuals = model.simulate(u, y[:INITIAL_LENGTH]) - y
    return np.sqrt(np.mean(residuals[INITIAL_LENGTH:] ** 2))


@pytest.fixture(scope="module")
def tank_model():
    return nx.identify(*generate_tank_data(800, 0), focus="simulation")


@pytest.mark.parametrize("name", ["S1", "S2", "S3", "S4", "S5"])
def test_default_recovers_thesis_system(name):
    system = THESIS[name]
    models = [nx.identify(*system.generate(500, seed)) for seed in range(10)]
    assert sum(set(model.terms) == set(system.model.terms) for model in models) >= 9


@pytest.mark.parametrize(
    "equation",
    [
        {"y(k-1)": 0.5, "u(k)": 1.0},
        {"y(k-1)": 0.5, "u(k-20)": 1.0},
        {"y(k-1)": 0.5, "u(k-31)*u(k-32)": 1.0, "u(k-30)^2": 0.5},
        {"y(k-1)": 0.3, "y(k-12)": 0.6, "u(k-1)": 1.0},
        {"y(k-1)": 0.5, "u(k-1)": 1.0, "u(k-2)^5": 1.0},
    ],
    ids=["feedthrough", "dead time", "nonlinear dead time", "seasonal lag", "degree five"],
)
def test_screening_finds_lags_and_degree(equation):
    system = System(nx.Model(equation), Uniform(-1, 1), Gaussian(0.002))
    model = nx.identify(*system.generate(500))
    assert get_coefficients(model) == pytest.approx(equation, abs=0.03)


def test_screening_finds_high_power_from_few_large_samples():
    plant = nx.Model({"y(k-1)": 0.5, "u(k-1)": 1, "u(k-2)^4": 0.05})
    system = System(plant, Gaussian(1), Gaussian(0.01))
    models = [nx.identify(*system.generate(200, seed)) for seed in range(10)]
    assert sum(get_term_texts(model) == get_term_texts(plant) for model in models) >= 9


def test_screening_applies_to_explicit_selector():
    u, e = np.random.default_rng(0).uniform(-1, 1, (2, 400))
    model = nx.identify(u, np.roll(u, 20) + e / 10, selector=nx.FROE(n_terms=1))
    assert get_term_texts(model) == {"u(k-20)"}


def test_explicit_subset_search_keeps_max_terms():
    u, y = generate_tank_data(400, 0)
    assert len(nx.identify(u, y, selector=nx.SubsetSearch()).terms) > 3
    assert len(nx.identify(u, y, selector=nx.SubsetSearch(max_terms=3)).terms) <= 3


def test_true_terms_with_diverging_free_run_are_kept_with_notice():
    def is_diverging(dataset):
        model = nx.identify(*dataset, terms=S5.model.terms)
        return nx.validate(model, *dataset).free_run_rmse == np.inf

    u, y = next(filter(is_diverging, (S5.generate(500, seed) for seed in range(500))))
    with pytest.warns(nx.DivergenceNotice, match="diverge in a free run") as notices:
        model = nx.identify(u, y)
    assert set(model.terms) == set(S5.model.terms)
    assert [notice.filename for notice in notices] == [__file__]


def test_ensemble_search_respects_lags_degree_and_term_constraints():
    settings = {"y_lags": 2, "u_lags": [2], "degree": 2, "include": "u(k-7)", "exclude": "1"}
    model = nx.identify(*generate_tank_data(400, 0), **settings, focus="simulation")
    candidates = nx.Candidates.polynomial(["y", "u"], 2, [2], 2)
    allowed = {*map(str, candidates[1:]), "u(k-7)"}
    assert {"u(k-7)"} < get_term_texts(model) <= allowed


def test_ensemble_search_generalises_on_non_polynomial_plant(tank_model):
    training_data = generate_tank_data(800, 0)
    linear = nx.identify(*training_data, y_lags=2, u_lags=2, degree=1, focus="simulation")
    test_data = generate_tank_data(2000, 1)
    rmse = compute_free_run_rmse(tank_model, *test_data)
    assert rmse < 0.12
    assert rmse < compute_free_run_rmse(linear, *test_data) / 1.5


def test_default_focus_is_simulation_when_one_step_model_drifts():
    u, y = generate_tank_data(800, 0)
    y += signal.lfilter([0.004], [1, -0.98], np.random.default_rng(0).standard_normal(800))
    y = np.minimum(y, np.quantile(y, 0.85))  # the tank overflows
    model = nx.identify(u, y)
    one_step = nx.identify(u, y, focus="prediction")
    assert model.choices["focus"].startswith("simulation, since")
    assert compute_free_run_rmse(model, u, y) < compute_free_run_rmse(one_step, u, y)


def test_ensemble_search_tolerates_members_that_diverge_on_synthetic_inputs():
    rng = np.random.default_rng(0)
    u = rng.uniform(-1, 1, 30).repeat(10)
    y = np.tanh(2 * signal.lfilter([0, 0.2], [1, -0.9], u)) + 0.01 * rng.standard_normal(300)
    model = nx.identify(u, y, focus="simulation")
    assert compute_free_run_rmse(model, u, y) < 0.1 * y.std()


def test_ensemble_search_finds_dead_time_under_measurement_noise():
    model = nx.identify(*generate_tank_data(800, 0, dead_time=30), focus="simulation")
    assert 25 <= model.selection.dead_times["u"] <= 35
    assert compute_free_run_rmse(model, *generate_tank_data(1000, 1, dead_time=30)) < 0.15


def test_ensemble_search_is_invariant_to_units_and_recording_order():
    u_first, y_first = generate_tank_data(200, 0)
    u_second, y_second = generate_tank_data(230, 1)
    model = nx.identify([u_first, u_second], [y_first, y_second], focus="simulation")
    scale = 2.0**20
    transformed = nx.identify(
        [u_second / scale, u_first / scale], [y_second * scale, y_first * scale], focus="simulation"
    )
    assert model.terms == transformed.terms


def test_summary_of_ensemble_model_is_saved(tank_model, tmp_path):
    tank_model.save(tmp_path / "model.json")
    assert "focus: simulation" in tank_model.summary()
    assert nx.Model.load(tmp_path / "model.json").summary() == tank_model.summary()


def test_ensemble_selection_has_plot(tank_model):
    assert tank_model.selection.plot().axes


def test_summary_lists_lags_and_candidate_count():
    summary = nx.identify(*S2.generate(500)).summary()
    assert "lags: y 1, 2; u 1, 2 (tried y 1 to 4; u 0 to 4; screened up to lag 100)" in summary
    assert "terms: 4 of 220 candidates" in summary


def test_free_run_fit_of_given_terms_matches_scipy():
    u, y = S2.replace(noise=Gaussian(0)).measured(Gaussian(0.02)).generate(500)
    model = nx.identify(u, y, terms=S2.model.terms, focus="simulation")

    def compute_residuals(coefficients):
        candidate = nx.Model(dict(zip(model.terms, coefficients, strict=True)))
        return (candidate.simulate(u, y[:2]) - y)[2:]

    optimum = optimize.least_squares(compute_residuals, S2.model.coefficients)
    covariance = 2 * optimum.cost / 498 * np.linalg.inv(optimum.jac.T @ optimum.jac)
    standard_errors = np.sqrt(covariance.diagonal())
    assert_allclose(model.coefficients, optimum.x, atol=0.05 * standard_errors.min())
    assert_allclose(model.standard_errors, standard_errors, rtol=0.03)


def test_free_run_standard_errors_account_for_correlated_residuals():
    plant = nx.Model({"y(k-1)": 0.8, "u(k-1)": 1.0})
    system = System(plant, Slow((0.8, 0.0), 1.0), Gaussian(0.04))
    models = [
        nx.identify(*system.generate(400, seed), terms=plant.terms, focus="simulation")
        for seed in range(100)
    ]
    reported = np.mean([model.standard_errors for model in models], axis=0)
    empirical = np.std([model.coefficients for model in models], axis=0)
    assert_allclose(reported, empirical, rtol=0.25)
