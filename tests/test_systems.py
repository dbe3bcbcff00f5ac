"""The test systems against their published equations."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

import narxlib as nx
from narxlib.systems import ADDENDUM_2, S2, S5, THESIS, Gaussian, Slow, System, Uniform

pytestmark = pytest.mark.filterwarnings("error")


def evaluate_s2(y1, y2, u1, u2):
    return 0.7 * y1 * u1 - 0.5 * y2 - 0.7 * y2 * u2**2 + 0.6 * u2**2


# The equation, the input's variance and the noise's, with the thesis's misprints corrected.
PUBLISHED = {
    "S1": (lambda y1, y2, u1, u2: -1.7 * y1 - 0.8 * y2 + u1 + 0.8 * u2, 4 / 3, 0.01),
    "S2": (evaluate_s2, 1 / 3, 0.004),
    "S3": (lambda y1, y2, u1, u2: 0.8 * y1 + 0.4 * (u1 + u1**2 + u1**3), 0.3, 0.01),
    "S4": (lambda y1, y2, u1, u2: 0.5 * y1 + 0.8 * u2 + u1**2 - 0.05 * y2**2 + 0.5, 0.3, 0.01),
    "S5": (lambda y1, y2, u1, u2: 0.2 * y1**3 + evaluate_s2(y1, y2, u1, u2), 1 / 3, 0.01),
    "S6": (lambda y1, y2, u1, u2: 0.75 * y2 + 0.25 * u1 - 0.2 * y2 * u1, 0.25, 0.02),
}


@pytest.mark.parametrize("name", PUBLISHED)
def test_generate_follows_published_equation(name):
    equation, input_variance, noise_variance = PUBLISHED[name]
    u, y = THESIS[name].generate(5000, seed=0)
    expected = equation(y[1:-1], y[:-2], u[1:-1], u[:-2])
    assert_allclose(THESIS[name].model.predict(u, y)[2:], expected, atol=1e-12)
    assert np.mean(u**2) == pytest.approx(input_variance, rel=0.08)
    assert np.mean((y[2:] - expected) ** 2) == pytest.approx(noise_variance, rel=0.08)


def test_addendum_2_has_published_filters():
    u, y = ADDENDUM_2.generate(20_000, seed=0)
    w = u[1:-1] + 0.5 * u[:-2] + 0.25 * u[1:-1] * u[:-2] - 0.3 * u[1:-1] ** 3
    for signal, poles, variance in [(u, [1, -1.6, 0.64], 0.25**2), (y[2:] - w, [1, -0.8], 0.02)]:
        white = lfilter(poles, 1, signal)[2:]
        assert np.mean(white**2) == pytest.approx(variance, rel=0.04)
        assert abs(np.corrcoef(white[1:], white[:-1])[0, 1]) < 0.03


def test_slow_input_has_requested_standard_deviation():
    u, _ = S2.replace(input=Slow((0.9, 0.75), std=0.2)).generate(100_000)
    assert u.std() == pytest.approx(0.2, rel=0.04)


def test_generate_depends_only_on_seed():
    assert_array_equal(S2.generate(50, seed=3), S2.generate(50, seed=3))
    assert not np.isin(S2.generate(50, seed=3), S2.generate(50, seed=4)).any()


def test_draw_repeats_and_counts_divergence():
    draws = [S5.draw(2000, seed) for seed in range(30)]
    assert any(redraws for *_, redraws in draws)
    assert max(np.abs(y).max() for _, y, _ in draws) < 10


def test_generate_with_persistent_divergence_raises():
    with pytest.raises(ValueError, match="diverged on 100 consecutive draws"):
        S2.replace(model=nx.Model({"y(k-1)^2": 1, "1": 2})).generate(50)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Gaussian(-1), "variance"),
        (lambda: Slow((0.5, 1.0)), "each pole"),
        (lambda: Slow((0.5,)), "poles must have 2"),
        (lambda: S2.replace(model=lambda u, noise: u[1:]).generate(10), r"shape \(240,\); got"),
        (lambda: S2.replace(model=lambda u, noise: u + np.nan).generate(10), "diverged"),
        (lambda: S2.generate(0), "n must"),
        (lambda: S2.generate(seed=-1), "seed"),
    ],
)
def test_invalid_parameter_raises(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_model_with_noise_model_raises():
    with pytest.raises(ValueError, match="no noise model"):
        nx.systems.S1.replace(model=nx.Model({"u(k)": 1}, noise=nx.Noise(ar=(0.9,))))


def test_model_of_wrong_type_raises():
    with pytest.raises(TypeError, match="Model or a function"):
        S2.replace(model={"u(k)": 1})


@pytest.mark.parametrize(("output", "input_name"), [("e", "u"), ("y", "e"), ("u", "e")])
def test_signal_names_do_not_change_data(output, input_name):
    renamed = nx.Model({f"{output}(k-1)": 0.5, f"{input_name}(k-1)": 1}, output=output)
    expected = S2.replace(model=nx.Model({"y(k-1)": 0.5, "u(k-1)": 1})).generate(50)
    assert_allclose(S2.replace(model=renamed).generate(50), expected, rtol=1e-12)


def test_simulator_function_matches_equivalent_model():
    def simulate_s2(u, noise):
        y = np.zeros(len(u))
        for k in range(2, len(u)):
            y[k] = evaluate_s2(y[k - 1], y[k - 2], u[k - 1], u[k - 2]) + noise[k]
        return y

    wrapped = S2.replace(model=simulate_s2)
    assert_allclose(wrapped.generate(100, seed=1), S2.generate(100, seed=1), atol=1e-12)


def test_simulator_function_takes_several_inputs():
    system = System(
        lambda u, noise: u[:, 0] * u[:, 1] + noise, lambda rng, n: rng.random((n, 2)), Gaussian(0)
    )
    u, y = system.generate(30)
    assert_array_equal(y, u.prod(axis=1))


def test_simulator_function_cannot_overwrite_input():
    system = System(lambda u, noise: np.multiply(u, 2, out=u), Uniform(-1, 1), Gaussian(0))
    u, y = system.generate(30)
    assert_array_equal(y, 2 * u)
