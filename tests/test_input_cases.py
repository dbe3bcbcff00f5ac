"""Difficult inputs at the default settings, through the library, the estimator and the command.

The requirements on every selector are in test_selectors.py and test_properties.py.
"""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from interfaces import CommandInterface, EstimatorInterface, LibraryInterface
from numpy.testing import assert_allclose, assert_array_equal
from support import generate_first_order, get_coefficients, get_term_texts

import narxlib as nx
from narxlib.sklearn import NARXRegressor

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

EQUATION = {"y(k-1)": 0.5, "u(k-1)": 1.0}
PLANT = nx.Model(EQUATION)
U, Y = generate_first_order(noise=0.05)
EXACT_Y = PLANT.simulate(U)
TWO_INPUTS = {"u1": U, "u2": U[::-1].copy()}
TWO_INPUT_EQUATION = {"u1(k-1)": 1, "u2(k-3)": 1}
RECORDINGS = [
    generate_first_order(100, seed=0, start=10),
    generate_first_order(100, seed=1, start=-10),
]


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=[LibraryInterface, EstimatorInterface, CommandInterface])
def interface(request):
    return request.param()


def replace_sample(signal, index, value):
    signal = signal.copy()
    signal[index] = value
    return signal


class FitCase(NamedTuple):
    u: object
    y: object
    equation: dict = EQUATION
    settings: dict | None = None
    notice_pattern: str = "^$"


def create_noise_free_case(u, equation=EQUATION, **fields):
    return FitCase(u, nx.Model(equation).simulate(u), equation, **fields)


ALIASING_PATTERN = r"u\(k-1\)\^2 (from|and) "
CONSTANT_INPUT = {"u": U, "idle": np.full(300, 3.0)}
FIT_CASES = {
    "large y, small u": FitCase(U / 1e6, EXACT_Y * 1e6, {"y(k-1)": 0.5, "u(k-1)": 1e12}),
    "small y, small u": FitCase(U / 1e6, EXACT_Y / 1e6),
    "constant output": FitCase(U, np.full(300, 7.5), {"1": 7.5}, notice_pattern=""),
    "input of -1 and 1": create_noise_free_case(np.sign(U), notice_pattern=ALIASING_PATTERN),
    "input of 0 and 1": create_noise_free_case(1 * (U > 0), notice_pattern=ALIASING_PATTERN),
    "zero input": FitCase({"u": U, "idle": 0 * U}, EXACT_Y, notice_pattern="idle is constant"),
    "constant input": FitCase(CONSTANT_INPUT, EXACT_Y, notice_pattern="idle is constant"),
    "constant input, constant term excluded": FitCase(
        CONSTANT_INPUT, EXACT_Y, settings={"exclude": ["1"]}, notice_pattern="idle is constant"
    ),
    "identical inputs": FitCase(
        {"u": U, "twin": U}, EXACT_Y, notice_pattern=r"twin\(k.*(from|and) u\(k"
    ),
    "two recordings": FitCase(*zip(*RECORDINGS, strict=True)),
    "two recordings, reversed": FitCase(*zip(*RECORDINGS[::-1], strict=True)),
    "dead time": create_noise_free_case(U, {"y(k-1)": 0.5, "u(k-20)": 1}),
    "feedthrough": create_noise_free_case(U, {"y(k-1)": 0.5, "u(k)^2": 2}),
    "two inputs": create_noise_free_case(TWO_INPUTS, TWO_INPUT_EQUATION, settings={"u_lags": 3}),
    "included term": FitCase(
        U, EXACT_Y, {**EQUATION, "u(k-3)^2": 0}, settings={"include": ["u(k-3)^2"]}
    ),
    "special characters": FitCase(
        {"<b>débit $x_$": U},
        {"=1+1 [m]": EXACT_Y},
        {"=1+1 [m](k-1)": 0.5, "<b>débit $x_$(k-1)": 1},
    ),
    **{
        f"noise-free {name}": FitCase(
            *system.replace(noise=nx.systems.Gaussian(0)).generate(500),
            get_coefficients(system.model),
        )
        for name, system in nx.systems.THESIS.items()
    },
}


@pytest.mark.parametrize("case", FIT_CASES.values(), ids=FIT_CASES)
def test_fit_recovers_equation(interface, case):
    model = interface.fit(case.u, case.y, **case.settings or {})
    assert get_coefficients(model) == pytest.approx(case.equation, rel=1e-12, abs=1e-12)
    assert re.search(case.notice_pattern, interface.notice_text)


# The inputs, the output, the settings, and the message. Sample 7 is row 9 of a table file.
ERROR_CASES = {
    "infinite input": (replace_sample(U, 7, np.inf), Y, {}, "u is inf.* position 7|row 9.*'u'"),
    "infinite output": (U, replace_sample(Y, 7, -np.inf), {}, "y is inf.* position 7|row 9.*'y'"),
    "too few rows": (U[:6], Y[:6], {"y_lags": 4}, "6 samples give 2 complete rows, and at least 3"),
    "too many candidates": (U, Y, {"y_lags": 30, "u_lags": 30, "degree": 6}, "90,858,768.*1,000,0"),
    "setting out of range": (U, Y, {"degree": 0}, "degree must be an integer from 1 to 20; got 0"),
    "invalid term": (U, Y, {"include": ["y[k-1]"]}, r"'y\[k-1\]' is not a term: examples"),
    "overflowing variance": (U, Y * 1e160, {}, "rescale the signals"),
    "largest floats": (U, np.tanh(Y) * 1.7e308, {}, "rescale the signals"),
}


@pytest.mark.parametrize(("u", "y", "settings", "message"), ERROR_CASES.values(), ids=ERROR_CASES)
def test_fit_error_names_cause(interface, u, y, settings, message):
    with pytest.raises(ValueError, match=message):
        interface.fit(u, y, **settings)


@pytest.mark.parametrize("interface_class", [LibraryInterface, EstimatorInterface])
def test_unequal_lengths_raise(interface_class):
    with pytest.raises(ValueError, match="300 samples but y has 299"):
        interface_class().fit(U, Y[1:])


@pytest.mark.parametrize("interface_class", [LibraryInterface, EstimatorInterface])
def test_fit_accepts_lags_by_input(interface_class):
    case = FIT_CASES["two inputs"]
    model = interface_class().fit(case.u, case.y, u_lags={"u1": 1, "u2": [3]})
    assert get_coefficients(model) == pytest.approx(case.equation)


def test_printed_equation_with_offsets_reproduces_predictions(interface):
    u = U + 300
    y = Y + 101_325
    model = interface.fit(u, y)
    coefficients = get_coefficients(model)
    coefficients.pop("1", None)
    assert coefficients == pytest.approx(EQUATION, abs=0.02)

    text = getattr(interface, "stdout", str(model))
    right_side, offset_text = re.search(r"y\(k\) = (.*)\nmeasuring (.*)", text).groups()
    offsets = {name: float(value) for name, value in re.findall(r"(\w) from ([\d.]+)", offset_text)}
    namespace = {
        "y": lambda k: y[k] - offsets["y"],
        "u": lambda k: u[k] - offsets["u"],
        "k": np.arange(1, len(y)),
    }
    evaluated = eval(right_side, namespace) + offsets["y"]
    assert_allclose(evaluated, model.predict(u, y)[1:], rtol=0, atol=1e-4)


def convert_to_pandas(array):
    container_class = pd.Series if array.ndim == 1 else pd.DataFrame
    return container_class(array, index=1000 + np.arange(len(array)))


CONVERTERS = {
    "int16": lambda array: array.astype(np.int16),
    "float32": lambda array: array.astype(np.float32),
    "big-endian": lambda array: array.astype(">f8"),
    "list": lambda array: array.tolist(),
    "pandas": convert_to_pandas,
    "read-only": lambda array: np.frombuffer(array.tobytes()).reshape(array.shape),
    "strided": lambda array: np.repeat(array, 2, axis=0)[::2],
}


@pytest.mark.parametrize("convert", CONVERTERS.values(), ids=CONVERTERS)
def test_container_matches_float64_and_is_not_modified(convert):
    u, y = np.round(2000 * np.array(nx.systems.S2.generate(300)))
    converted_u = convert(u.copy())
    converted_y = convert(y.copy())
    X = convert(u[:, None].copy())
    expected = nx.identify(u, y)
    model = nx.identify(converted_u, converted_y)
    for actual in (model, NARXRegressor().fit(X, converted_y).model_):
        assert get_coefficients(actual) == pytest.approx(get_coefficients(expected), rel=1e-12)
    assert_allclose(model.predict(converted_u, converted_y, 3), expected.predict(u, y, 3))
    assert_allclose(model.simulate(converted_u), expected.simulate(u))
    assert_array_equal([converted_u, converted_y, np.ravel(X)], [u, y, u])


def test_white_noise_gives_at_most_constant_term(interface):
    datasets = np.random.default_rng(1).standard_normal((20, 2, 300))
    assert sum(get_term_texts(interface.fit(u, y)) <= {"1"} for u, y in datasets) >= 18


def test_constant_model_prints_saves_and_simulates(interface):
    interface.fit(U, np.full(300, 7.5)).save("constant.json")
    assert str(nx.Model.load("constant.json")) == "y(k) = 7.5"
    assert_allclose(interface.simulate(U, [7.5]), 7.5)


def test_rows_that_span_gap_are_dropped(interface):
    u, y = generate_first_order()
    u[100:], y[100:] = generate_first_order(200, seed=1, start=9)
    y[99] = np.nan
    u[200:210] = np.nan
    model = interface.fit(u, y)
    assert get_coefficients(model) == pytest.approx(EQUATION, abs=1e-12)
    assert model.rows_dropped == 4 + 2 + 10  # the start, and the rows that read each gap
    assert model.rows_used == 284


def test_simulate_starts_from_given_outputs(interface):
    interface.fit(*RECORDINGS[0])
    for u, y in RECORDINGS:
        assert_allclose(interface.simulate(u, y[:1]), y, atol=1e-10)


def test_simulate_across_gap_raises(interface):
    interface.fit(*RECORDINGS[0])
    with pytest.raises(ValueError, match=r"u is NaN at position 7|row 9\b.*\bu\b"):
        interface.simulate(replace_sample(U, 7, np.nan), Y[:1])


def test_more_candidates_than_rows_gives_small_model(interface):
    for seed in range(10):
        model = interface.fit(*generate_first_order(64, 0.1, seed), y_lags=4, u_lags=4, degree=3)
        assert set(EQUATION) <= get_term_texts(model)
        assert len(model.terms) <= 4


def test_dead_time_beyond_given_lags_fails_validation(interface):
    y = np.roll(U, 20) + 0.1 * np.random.default_rng(0).standard_normal(300)
    report = nx.validate(interface.fit(U, y, u_lags=4), U, y)
    assert not report.passed
    assert "e correlates with u at lag 20" in str(report)
    if isinstance(interface, CommandInterface):
        assert "e correlates with u at lag 20" in interface.stdout


def test_spikes_are_reported_and_true_terms_recovered(interface):
    success_count = 0
    for seed in range(20):
        u, y = generate_first_order(500, 0.05, seed)
        rng = np.random.default_rng(seed)
        spikes = 5 + rng.choice(495, 10, replace=False)
        y[spikes] += 10 * y.std() * rng.choice([-1, 1], 10)
        model = interface.fit(u, y)
        is_reported = "y has spikes" in interface.notice_text and set(model.spikes) == set(spikes)
        success_count += is_reported and get_term_texts(model) == set(EQUATION)
    assert success_count >= 18


def test_random_walk_has_low_one_step_error_only(interface):
    u = np.random.default_rng(0).standard_normal(1000)
    y = np.random.default_rng(1).standard_normal(1000).cumsum()
    model = interface.fit(u, y)
    report = getattr(interface, "stdout", str(nx.validate(model, u, y)))
    pattern = r"one-step RMSE: (.*) \(repeating the last value: (.*)\)\n.*free-run RMSE: (\S+)"
    one_step, baseline, free_run = map(float, re.search(pattern, report).groups())
    assert one_step == pytest.approx(baseline, rel=0.05)
    assert free_run > 3 * one_step


def test_diverging_simulation_raises(interface):
    model = interface.fit(None, 0.99**2.0 ** np.arange(10), y_lags=1, degree=2)
    assert get_coefficients(model) == pytest.approx({"y(k-1)^2": 1})
    error_class = ValueError if isinstance(interface, CommandInterface) else nx.DivergenceError
    with pytest.raises(error_class, match="diverge"):
        interface.simulate(None, [2.0], steps=30)


EXPLODING_OUTPUTS = {
    "slow": nx.Model({"y(k-1)": 1.05, "u(k-1)": 1}).simulate(U),
    "oscillating": nx.Model({"y(k-1)": -1.5, "u(k-1)": 1}).simulate(U),
    "sudden": np.r_[Y[:-6], 2.0**2 ** np.arange(6)],
}


@pytest.mark.parametrize("y", EXPLODING_OUTPUTS.values(), ids=EXPLODING_OUTPUTS)
def test_exploding_output_warns(interface, y):
    interface.fit(U, y)
    assert "y explodes" in interface.notice_text


def test_series_without_input_is_extrapolated(interface):
    fibonacci = [1, 2, 3, 5, 8, 13, 21, 34, 55, 89]
    interface.fit(None, fibonacci, y_lags=2, degree=1)
    assert_allclose(interface.simulate(None, fibonacci, steps=3)[-3:], [144, 233, 377])


def test_coupled_outputs_are_fitted_and_simulated_jointly(interface):
    a, b = np.zeros((2, 300))
    for k in range(2, 300):
        a[k] = 0.5 * a[k - 1] + 0.2 * b[k - 1] + U[k - 1]
        b[k] = 0.3 * b[k - 1] - 0.4 * a[k - 2]
    parts = interface.fit(U[1:], {"a": a[1:], "b": b[1:]}).equations
    expected_a = {"a(k-1)": 0.5, "b(k-1)": 0.2, "u(k-1)": 1}
    assert get_coefficients(parts["a"]) == pytest.approx(expected_a)
    assert get_coefficients(parts["b"]) == pytest.approx({"a(k-2)": -0.4, "b(k-1)": 0.3})
    if isinstance(interface, CommandInterface):
        assert "free-run RMSE of a" in interface.stdout
        assert "free-run RMSE of b" in interface.stdout
    assert_allclose(interface.simulate(U, {"a": a[:2], "b": b[:2]}), np.c_[a, b], atol=1e-9)


def test_exclude_applies_to_one_fit_only(interface):
    model = interface.fit(U, Y + 1, exclude=["u(k-1)", "1"])
    assert model.terms
    assert get_term_texts(model).isdisjoint({"u(k-1)", "1"})
    expected = get_coefficients(nx.identify(U, Y))
    assert get_coefficients(interface.fit(U, Y)) == pytest.approx(expected, rel=1e-12)


def test_command_model_simulates_identically_in_new_process():
    model = CommandInterface().fit(U, Y)
    script = (
        f"import narxlib as nx; print(nx.Model.load('model.json').simulate({U.tolist()}).tolist())"
    )
    stdout = subprocess.check_output([sys.executable, "-c", script])
    assert json.loads(stdout) == model.simulate(U).tolist()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("\n}", "", "truncated"), ("narxlib", "other", "not a narxlib"), (": 1,", ": 2,", "upgrade")],
)
def test_command_rejects_invalid_model_file(old, new, message):
    path = Path("model.json")
    PLANT.save(path)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(ValueError, match=message):
        CommandInterface().run_command("simulate", "model.json", "model.json")
