"""Logger codes, gross outliers and frozen sensors become gaps; valid extremes do not."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from support import generate_first_order, get_coefficients

import narxlib as nx
from narxlib.data import read_dataset
from narxlib.sklearn import NARXRegressor

pytestmark = pytest.mark.filterwarnings("error")

U, Y = generate_first_order(600, noise=0.02)
TRUE_COEFFICIENTS = {"y(k-1)": 0.5, "u(k-1)": 1.0}


def fit_library(u, y, **settings):
    return nx.identify(u, y, **settings)


def fit_estimator(u, y, **settings):
    return NARXRegressor(**settings).fit(np.reshape(u, (len(u), -1)), y).model_


@pytest.fixture(params=[fit_library, fit_estimator])
def fit(request):
    return request.param


def filter_first_order(u, pole=0.8):
    return lfilter([0, 1 - pole], [1, -pole], u)


@pytest.mark.parametrize("names", ["u", "y", "uy"])
@pytest.mark.parametrize("value", [-9999, 32767, -999, 1e30, 250.0])
@pytest.mark.parametrize("rows", [[0], [599], [50, 300, 301], list(range(200, 230))])
def test_extreme_values_are_listed_and_fitted_as_gaps(fit, names, value, rows):
    signals = {"u": U.copy(), "y": Y.copy()}
    for name in names:
        signals[name][rows] = value
    with pytest.warns(nx.InvalidSampleNotice, match=f"at {rows[0]}"):
        model = fit(signals["u"], signals["y"])
    assert model.invalid_samples == dict.fromkeys(names, tuple(rows))
    assert get_coefficients(model) == pytest.approx(TRUE_COEFFICIENTS, abs=0.01)
    assert model.spikes == (tuple(rows) if "y" in names else ())
    assert all((signals[name][rows] == value).all() for name in names)


def test_code_in_most_rows_is_found():
    y = np.where(np.arange(600) < 400, -9999, Y)
    with pytest.warns(nx.InvalidSampleNotice, match="logger codes"):
        assert nx.identify(U, y, selector=nx.FROE()).invalid_samples == {"y": tuple(range(400))}


def test_negative_code_in_wide_positive_signal_is_found():
    y = 5000 + 2000 * Y
    y[7] = -999
    with pytest.warns(nx.InvalidSampleNotice):
        assert read_dataset(U, y).invalid_columns == {"y": [7]}


def test_code_in_two_level_input_is_found():
    u = (U > 0).astype(float)
    u[7] = -9999
    with pytest.warns(nx.InvalidSampleNotice):
        assert read_dataset(u, Y).invalid_columns == {"u": [7]}


@pytest.mark.parametrize("names", ["u", "y", "uy"])
@pytest.mark.parametrize("decimals", [2, 12])
def test_frozen_sensor_is_listed_and_fitted_as_gap(fit, names, decimals):
    signals = {"u": U.round(decimals), "y": Y.round(decimals)}
    for name in names:
        signals[name][300:380] = signals[name][299]
    with pytest.warns(nx.InvalidSampleNotice, match="frozen"):
        model = fit(signals["u"], signals["y"])
    assert model.invalid_samples == dict.fromkeys(names, tuple(range(300, 380)))
    assert get_coefficients(model) == pytest.approx(TRUE_COEFFICIENTS, abs=0.01)


def find_invalid_columns(u, y):
    with pytest.warns(nx.InvalidSampleNotice):
        return read_dataset(u, y).invalid_columns


@pytest.mark.parametrize("code", [-9999.9, -999.99, 999.9, 1e30, 9.96921e36, -3.4028235e38])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_frequent_code_is_found_at_either_precision(code, dtype):
    y = np.where(np.arange(600) < 200, code, Y).astype(dtype)
    assert find_invalid_columns(U, y) == {"y": list(range(200))}


@pytest.mark.parametrize("outlier", [-1e6, 300, 6000, 1e5])
def test_frequent_codes_and_an_outlier_are_all_found(outlier):
    y = np.r_[np.full(190, -9999), np.full(10, 32767), outlier, Y[201:]]
    assert find_invalid_columns(U, y) == {"y": list(range(201))}


@pytest.mark.parametrize("u", [[1, 1, -9999, 1], [-9999] * 4])
def test_code_in_constant_input_raises(u):
    with pytest.raises(ValueError, match="u is -9999, a logger code"):
        nx.Model(TRUE_COEFFICIENTS).simulate(u)


def test_unrelated_outliers_in_input_and_output_are_all_found():
    u = U.copy()
    y = Y.copy()
    u[[50, 200, 350]] = 500
    y[[90, 210, 420]] = 300
    assert find_invalid_columns(u, y) == {"u": [50, 200, 350], "y": [90, 210, 420]}


def test_outlier_beside_responses_to_pulses_is_found():
    u = 1.0 * (np.arange(600) % 100 == 50)
    y = np.roll(u, 1) + 0.01 * U
    y[170] = 500
    assert find_invalid_columns(u, y) == {"y": [170]}


@pytest.mark.parametrize("gap", [298, 330])
def test_frozen_sensor_with_a_gap_is_found(gap):
    y = Y.copy()
    y[300:380] = y[299]
    y[gap] = np.nan
    assert find_invalid_columns(U, y) == {"y": [row for row in range(300, 380) if row != gap]}


@pytest.mark.parametrize("u", [np.repeat(U[:6], 100), np.cos(np.pi * (np.arange(600) - 225) / 200)])
def test_frozen_noisy_sensor_under_a_quiet_input_is_found(u):
    y = filter_first_order(u) + 0.05 * U
    y[215:245] = y[214]
    assert find_invalid_columns(u, y) == {"y": list(range(215, 245))}


def test_short_recording_at_another_level_is_untouched():
    assert not read_dataset([U, U[:50]], [Y, 100 + Y[:50]]).invalid_columns


def test_converged_output_with_no_input_is_untouched():
    settling = lfilter([1], [1, 0.6], np.ones(100))
    assert not read_dataset(None, np.r_[settling, Y]).invalid_columns


def generate_valid_signals(kind, rng, length=2000):
    white = rng.normal(size=length)
    noise = 0.01 * rng.normal(size=length)
    steps = np.repeat(rng.uniform(-1, 1, length // 100), 100)
    pulses = 50.0 * (np.arange(length) % 400 == 100)
    inputs = {
        "two-level": 32767.0 * (white > 0),
        "rare second level": 9999.0 * (white > 2.5),
        "noisy rare second level": 10.0 * (steps > 0.7) + noise,
        "Student's t": rng.standard_t(2, length),
        "log-normal": np.exp(2 * white),
        "rain": np.where(white > 1, rng.exponential(size=length) ** 2, 0),
        "pulses with sensor noise": pulses + noise,
        "steps": steps,
        "smoothed steps": np.convolve(steps, np.ones(4) / 4, "same"),
        "saturated pulses": np.minimum(pulses * np.linspace(400, 800, length) + white, 32767),
        "late step": 1.0 * (np.arange(length) > 0.9 * length),
        "early step": 1.0 * (np.arange(length) > 0.1 * length),
        "ramps": np.interp(np.arange(length), [0, 400, 700, 1300, 2000], [0, 1, 1, 2.3, -1]),
        "held input": np.where(np.arange(length) // 200 == 4, white[799], white),
    }
    if kind in inputs:
        return inputs[kind], filter_first_order(inputs[kind]) + noise
    slow = filter_first_order(steps + 0.05 * white, 0.95)
    idle = np.where(np.arange(length) % 200 < 30, np.arange(length) // 200 / 10, white)
    return {
        "saturated": (steps + white, np.clip(slow + noise, -0.3, 0.3)),
        "saturated converter": (white, np.clip(np.rint(6e4 * slow + 300 * white), -32768, 32767)),
        "dead zone": (white, np.sign(slow) * np.maximum(abs(slow) - 0.3, 0)),
        "quantised": (steps + 0.05 * white, slow.round(1)),
        "finely quantised": (steps, filter_first_order(steps, 0.95).round(3)),
        "noise-free steady state": (steps, filter_first_order(steps, 0.3)),
        "idle periods": (idle + noise / 100, filter_first_order(idle, 0.2).round(4) + 3),
        "delayed pulses without noise": (pulses, np.roll(pulses, 7) + noise),
        "switch": (white, np.roll(white > 1.5, 2) + noise),
        "static pulses": (pulses + noise, 2 * pulses + noise[::-1]),
    }[kind]


@pytest.mark.parametrize(
    "kind",
    [
        *("two-level", "rare second level", "noisy rare second level", "held input"),
        *("Student's t", "log-normal", "rain", "pulses with sensor noise", "static pulses"),
        *("saturated", "saturated converter", "dead zone", "quantised", "finely quantised"),
        *("noise-free steady state", "steps", "smoothed steps", "idle periods"),
        *("late step", "early step", "ramps", "delayed pulses without noise", "switch"),
        "saturated pulses",
    ],
)
def test_valid_signals_are_untouched(kind):
    for seed in range(30):
        u, y = generate_valid_signals(kind, np.random.default_rng(seed))
        np.testing.assert_array_equal(read_dataset(u, y).values, [y, u])


def test_invalid_rows_refer_to_the_given_order_and_are_saved(tmp_path):
    table = pd.DataFrame({"u": U, "y": Y}, pd.date_range("2026", periods=600, freq="D"))[::-1]
    table.iloc[5, 1] = -9999
    with pytest.warns(nx.InvalidSampleNotice, match=str(table.index[5])):
        nx.identify(table.u, table.y).save(tmp_path / "model.json")
    assert nx.Model.load(tmp_path / "model.json").invalid_samples == {"y": (5,)}


def test_validation_and_prediction_treat_a_code_as_a_gap():
    model = nx.Model(TRUE_COEFFICIENTS)
    coded = np.where(np.arange(600) == 100, -9999, Y)
    gapped = np.where(np.arange(600) == 100, np.nan, Y)
    with pytest.warns(nx.InvalidSampleNotice):
        assert repr(nx.validate(model, U, coded)) == repr(nx.validate(model, U, gapped))
    with pytest.warns(nx.InvalidSampleNotice):
        np.testing.assert_array_equal(model.predict(U, coded), model.predict(U, gapped))


def test_simulation_with_a_code_in_its_input_raises():
    u = np.where(np.arange(600) == 100, -9999, U)
    with pytest.raises(ValueError, match="u is -9999, a logger code, at position 100"):
        nx.Model(TRUE_COEFFICIENTS).simulate(u)


def test_forecast_from_a_code_does_not_use_it():
    model = nx.Model(TRUE_COEFFICIENTS, noise_variance=1)
    y = pd.Series(np.r_[Y[:499], -9999])
    with pytest.warns(nx.InvalidSampleNotice):
        frame = model.forecast(pd.Series(U), y).to_frame()
    np.testing.assert_allclose(frame["mean"], Y[frame.index], atol=0.1)


def test_forecast_notice_gives_the_date_and_omits_inputs():
    table = pd.DataFrame({"u": U, "y": Y}, pd.date_range("2026", periods=600, freq="D"))
    table.iloc[31] = -9999
    with pytest.warns(nx.InvalidSampleNotice, match="y has .* at 2026-02-01"):
        nx.Model(TRUE_COEFFICIENTS, noise_variance=1).forecast(table.u, table.y[:500])
