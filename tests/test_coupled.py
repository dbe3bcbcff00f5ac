"""`CoupledModel`: joint simulation against a literal loop, and identification."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import get_coefficients, get_term_texts

import narxlib as nx

pytestmark = pytest.mark.filterwarnings("error")

EQUATION_A = {"a(k-1)": 0.5, "b(k-2)": 0.3, "u(k)": 1.0}
EQUATION_B = {"a(k-1)*b(k-1)": -0.2, "a(k-1)": 0.4, "u(k-1)^2": 0.6}
PLANT = nx.CoupledModel([nx.Model(EQUATION_A, output="a"), nx.Model(EQUATION_B, output="b")])


def simulate_literally(u, y, start, noise_deviation=0.0):
    """Return `PLANT`'s outputs, which are those of ``y`` before sample ``start``."""
    a, b = y.T.copy()
    e = noise_deviation * np.random.default_rng(1).standard_normal((len(u), 2))
    for k in range(start, len(u)):
        a[k] = 0.5 * a[k - 1] + 0.3 * b[k - 2] + u[k] + e[k, 0]
        b[k] = -0.2 * a[k - 1] * b[k - 1] + 0.4 * a[k - 1] + 0.6 * u[k - 1] ** 2 + e[k, 1]
    return np.column_stack([a, b])


def generate_non_polynomial_data(seed):
    rng = np.random.default_rng(seed)
    u = rng.uniform(-1, 1, 40).repeat(15)
    y = np.zeros((600, 2))
    for k in range(1, 600):
        a, b = y[k - 1]
        flow = np.tanh(a - b)
        y[k, 0] = a + 0.2 * (u[k - 1] - flow - 0.3 * a)
        y[k, 1] = b + 0.15 * (flow - b)
    return u, y + 0.01 * rng.standard_normal(y.shape)


U = np.random.default_rng(0).uniform(-1, 1, 400)
Y = simulate_literally(U, np.ones((400, 2)), 2, noise_deviation=0.03)
Y_FRAME = pd.DataFrame(Y, columns=["a", "b"])


def test_simulate_matches_literal_loop():
    initial = Y_FRAME[["b", "a"]][:5]
    assert_allclose(PLANT.simulate(U, initial), simulate_literally(U, Y, 5), atol=1e-12)


def test_predict_matches_literal_loop():
    expected = [simulate_literally(U[: k + 1], Y[: k + 1], k - 2)[k] for k in range(4, 30)]
    assert_allclose(PLANT.predict(U, Y, horizon=3)[4:30], expected, atol=1e-12)


def test_identified_model_saves_validates_and_forecasts(tmp_path):
    nx.identify(U, Y_FRAME).save(tmp_path / "model.json")
    model = nx.Model.load(tmp_path / "model.json")
    assert get_coefficients(model.equations["a"]) == pytest.approx(EQUATION_A, abs=0.02)
    assert get_coefficients(model.equations["b"]) == pytest.approx(EQUATION_B, abs=0.02)
    assert nx.validate(model, U, Y_FRAME).passed
    forecast = model.forecast(U, Y_FRAME[:300])
    assert_array_equal(forecast.mean, model.simulate(U, Y_FRAME[:300])[300:])
    assert np.mean((forecast.lower < Y[300:]) & (Y[300:] < forecast.upper)) > 0.88


def test_settings_apply_by_output():
    model = nx.identify(U, Y_FRAME, y_lags={"a": 1, "b": 2}, include={"b": ["1"]}, exclude="u(k)")
    assert "1" in get_term_texts(model.equations["b"])
    for part in model.equations.values():
        assert "u(k)" not in get_term_texts(part)


def test_settings_keyed_by_input_raise():
    with pytest.raises(ValueError, match=r"include must be outputs, \['a', 'b'\]; got \['u'\]"):
        nx.identify(U, Y_FRAME, include={"u": ["1"]})


def test_non_polynomial_plant_is_fitted_to_joint_free_run():
    model = nx.identify(*generate_non_polynomial_data(0), focus="simulation")
    u, y = generate_non_polynomial_data(1)
    assert model.outputs == ("y1", "y2")
    assert (np.std(model.simulate(u, y[:12]) - y, axis=0) < 0.03).all()


def test_single_equation_attribute_raises():
    assert isinstance(PLANT, nx.Model)
    with pytest.raises(AttributeError, match=r"equations\[output\]\.terms"):
        _ = PLANT.terms


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (nx.Model({"a(k)": 1}, output="b"), "lag of a"),
        (nx.Model({"u(k)": 1}, output="a"), "different names"),
        (nx.Model({"u(k)": 1}, output="b", offsets={"u": 2}), "same offset"),
    ],
)
def test_incompatible_equations_raise(other, message):
    with pytest.raises(ValueError, match=message):
        nx.CoupledModel([nx.Model(EQUATION_A, output="a"), other])
