"""`Model.forecast`: its mean, and the coverage of its band."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal
from support import generate_first_order

import narxlib as nx
from narxlib.systems import S2

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("horizon", [1, 2, 10])
def test_band_has_nominal_coverage(horizon):
    model = nx.identify(*S2.generate(500))
    u, y = S2.generate(4000, seed=1)
    is_covered = []
    for stop in range(20, 3980, 26):
        forecast = model.forecast(u[stop - 5 : stop + horizon], y[stop - 5 : stop], seed=stop)
        is_covered.append(forecast.lower[-1] <= y[stop + horizon - 1] <= forecast.upper[-1])
    assert 0.9 <= np.mean(is_covered) <= 0.985


@pytest.mark.parametrize("on_output", [False, True])
def test_linear_forecast_matches_analytic_mean_and_deviation(on_output):
    model = nx.Model(
        {"y(k-1)": 0.5, "u(k-1)": 1},
        noise=nx.Noise(ar=(0.6,), ma=(0.3,), on_output=on_output),
        noise_variance=4.0,
        offsets={"y": 9},
    )
    u, y = generate_first_order(30, noise=0.3)
    forecast = model.forecast(u, y[:25])
    predictions = [model.predict(u, y, horizon)[24 + horizon] for horizon in range(1, 6)]
    assert_allclose(forecast.mean, predictions)

    denominator = np.convolve([1, -0.6], [1] if on_output else [1, -0.5])
    impulse_response = signal.lfilter([1, 0.3], denominator, signal.unit_impulse(5))
    deviations = 2 * np.sqrt(np.cumsum(impulse_response**2))
    assert_allclose(forecast.upper - forecast.lower, 2 * 1.96 * deviations, rtol=0.07)


def test_band_is_infinite_when_many_runs_diverge():
    forecast = nx.Model({"y(k-1)^2": 1}, noise_variance=1).forecast(None, [0.0], steps=40)
    assert forecast.mean[-1] == 0
    assert forecast.upper[-1] == np.inf
