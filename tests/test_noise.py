"""Noise models: predictions against literal loops, and fits against SciPy and known systems."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, signal
from support import get_term_texts

import narxlib as nx
from narxlib.systems import ADDENDUM_2, S2, S3, Echoed, Gaussian

pytestmark = pytest.mark.filterwarnings("error")

EQUATION = {"y(k-1)": 0.5, "y(k-2)*u(k-1)": 0.3, "u(k-1)": 1.0}
NOISE_MODELS = [
    nx.Noise(ar=(0.7, -0.2)),
    nx.Noise(ma=(0.6, 0.2, -0.1)),
    nx.Noise(ar=(0.5,), ma=(0.4,)),
    nx.Noise(on_output=True),
    nx.Noise(ar=(0.5,), ma=(0.4,), on_output=True),
]
MOVING_AVERAGE_SYSTEM = S2.replace(noise=Echoed(0.004, 0.6))
OUTPUT_ERROR_SYSTEM = S2.replace(noise=Gaussian(0)).measured(Gaussian(0.01))
S2_TERMS = get_term_texts(S2.model)
LENGTH = 40


def simulate_literally(noise, u, e):
    """Return the measured output of `EQUATION` under the innovations ``e``."""
    v = signal.lfilter([1, *noise.ma], [1, *np.negative(noise.ar)], e)
    y = np.zeros(len(u))
    for k in range(2, len(u)):
        y[k] = 0.5 * y[k - 1] + 0.3 * y[k - 2] * u[k - 1] + u[k - 1]
        if not noise.on_output:
            y[k] += v[k]
    return y + v if noise.on_output else y


def generate_signals(noise):
    u, e = np.random.default_rng(0).uniform(-1, 1, (2, LENGTH))
    e[:2] = 0
    return u, e, simulate_literally(noise, u, e)


def get_noise_structure(noise):
    return len(noise.ar), len(noise.ma), noise.on_output


@pytest.mark.parametrize("horizon", [1, 2, 5])
@pytest.mark.parametrize("noise", NOISE_MODELS, ids=str)
def test_predict_sets_future_innovations_to_zero(noise, horizon):
    u, e, y = generate_signals(noise)
    expected = np.full(LENGTH, np.nan)
    for k in range(horizon + 1, LENGTH):
        past_innovations = np.where(np.arange(LENGTH) <= k - horizon, e, 0.0)
        expected[k] = simulate_literally(noise, u, past_innovations)[k]
    assert_allclose(nx.Model(EQUATION, noise=noise).predict(u, y, horizon), expected, atol=1e-12)


@pytest.mark.parametrize("noise", NOISE_MODELS, ids=str)
def test_predict_restarts_noise_model_in_each_recording(noise):
    u, _, y = generate_signals(noise)
    model = nx.Model(EQUATION, noise=noise, offsets={"y": 0.3})
    first, second = model.predict([u[:25], u[25:]], [y[:25], y[25:]], horizon=2)
    assert_array_equal(first, model.predict(u[:25], y[:25], horizon=2))
    assert_array_equal(second, model.predict(u[25:], y[25:], horizon=2))


@pytest.mark.parametrize("noise", NOISE_MODELS, ids=str)
def test_noise_and_spikes_are_saved(noise, tmp_path):
    nx.Model(EQUATION, noise=noise, spikes=[3]).save(tmp_path / "model.json")
    loaded = nx.Model.load(tmp_path / "model.json")
    assert loaded.noise == noise
    assert loaded.spikes == (3,)


def test_printed_noise_names_differ_from_signal_names():
    model = nx.Model({"v(k-1)": 2}, noise=nx.Noise(ar=(0.5,), ma=(-0.4,), on_output=True))
    assert str(model).splitlines() == [
        "y(k) = 2*v(k-1)",
        "measured y(k) = y(k) + v'(k)",
        "v'(k) = 0.5*v'(k-1) + e(k) - 0.4*e(k-1)",
    ]
    assert r"e(k) - 0.4\,e(k-1)" in model.latex()


@pytest.mark.parametrize(
    ("system", "ma_order", "on_output"),
    [(MOVING_AVERAGE_SYSTEM, 1, False), (OUTPUT_ERROR_SYSTEM, 0, True)],
    ids=["moving average", "output error"],
)
def test_prediction_error_fit_matches_scipy(system, ma_order, on_output):
    u, y = system.generate(500, seed=1)
    model = nx.identify(u, y, y_lags=2, u_lags=2)
    assert get_term_texts(model) == S2_TERMS

    def compute_residuals(parameters):
        equation = dict(zip(model.terms, parameters[:4], strict=True))
        noise = nx.Noise(ma=parameters[4:], on_output=on_output)
        return (y - nx.Model(equation, noise=noise).predict(u, y))[2:]

    start = np.r_[S2.model.coefficients, np.zeros(ma_order)]
    optimum = optimize.least_squares(compute_residuals, start)
    variance = 2 * optimum.cost / (498 - len(start))
    standard_errors = np.sqrt(variance * np.linalg.inv(optimum.jac.T @ optimum.jac).diagonal())
    parameters = [*model.coefficients, *model.noise.ma]
    assert_allclose(parameters, optimum.x, atol=0.05 * standard_errors.min())
    assert_allclose(model.standard_errors, standard_errors[:4], rtol=0.01)
    assert model.noise_variance == pytest.approx(variance, rel=1e-3)


@pytest.mark.parametrize(
    ("system", "noise_structure"),
    [
        (S2, (0, 0, False)),
        (ADDENDUM_2, (1, 0, False)),
        (MOVING_AVERAGE_SYSTEM, (0, 1, False)),
        (OUTPUT_ERROR_SYSTEM, (0, 0, True)),
    ],
    ids=["white", "autoregressive", "moving average", "output error"],
)
def test_default_recovers_terms_and_noise_structure(system, noise_structure):
    models = [nx.identify(*system.generate(500, seed)) for seed in range(10)]
    results = [(get_term_texts(model), get_noise_structure(model.noise)) for model in models]
    assert results.count((get_term_texts(system.model), noise_structure)) >= 9


def test_noise_search_respects_units_gaps_and_included_terms():
    u, y = MOVING_AVERAGE_SYSTEM.generate(600)
    u[197:201] = np.nan  # as long as the largest lag, so that it equals a split
    y[197:201] = np.nan
    with_gap = nx.identify(u, y, include="u(k-4)")
    split = nx.identify(
        [1e5 * u[201:], 1e5 * u[:197]], [1e-7 * y[201:], 1e-7 * y[:197]], include="u(k-4)"
    )
    assert get_term_texts(with_gap) == get_term_texts(split) == {*S2_TERMS, "u(k-4)"}
    assert with_gap.noise.ma
    assert split.noise.ma == pytest.approx(with_gap.noise.ma, abs=1e-3)


def test_spikes_are_reported_and_data_not_modified():
    u, y = S2.generate(500)
    y[[40, 41, 260, 499]] += [4, -4, 3, 5]
    original = y.copy()
    with pytest.warns(nx.SpikeNotice, match="40, 41, 260, 499"):
        model = nx.identify([u[:250], u[250:]], [y[:250], y[250:]])
    assert get_term_texts(model) == S2_TERMS
    assert model.spikes == (40, 41, 260, 499)
    assert_array_equal(y, original)


def test_residual_peaks_from_low_degree_are_not_spikes():
    for seed in range(5):
        assert nx.identify(*S3.generate(1000, seed), degree=2).spikes == ()


@pytest.mark.parametrize(
    "selector",
    [nx.CRaMSS(), nx.RaMSS(), nx.FROE(prune=True), nx.IFROLS()],
    ids=lambda selector: type(selector).__name__,
)
def test_extended_least_squares_selects_moving_average(selector):
    u, y = MOVING_AVERAGE_SYSTEM.generate(1000)
    model = nx.identify(u, y, selector=selector, noise_lags=2)
    assert get_term_texts(model) == S2_TERMS
    assert model.noise.ma == pytest.approx([0.6], abs=0.08)
    assert "e(k-1)" in get_term_texts(model.selection)
    assert not nx.identify(u, y, selector=selector).noise


def test_given_terms_fit_all_noise_lags():
    u, y = MOVING_AVERAGE_SYSTEM.generate(2000)
    model = nx.identify(u, y, terms=S2.model.terms, noise_lags=2)
    assert model.noise.ma == pytest.approx([0.6, 0.0], abs=0.07)
