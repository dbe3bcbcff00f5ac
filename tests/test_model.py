"""`Model`: simulation and prediction against literal loops, construction, and formatting."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import narxlib as nx
from narxlib import Model, Term

pytestmark = pytest.mark.filterwarnings("error")

FIRST_ORDER = Model({"y(k-1)": 0.5, "u(k-1)": 1.0})
SQUARING = Model({"y(k-1)^2": 1.0})

FACTORS = st.sampled_from([("y", 1), ("y", 3), ("a", 0), ("a", 2), ("b", 0), ("b", 1)])
TERMS = st.lists(FACTORS, max_size=3).map(lambda factors: Term(tuple(factors)))
MODELS = st.builds(
    Model,
    st.dictionaries(TERMS, st.sampled_from([-0.25, 0.1, 0.2]), max_size=4),
    inputs=st.just(["a", "b"]),
    offsets=st.sampled_from([{}, {"y": 100.0, "b": -7.0}]),
)


def generate_signals(model, length, seed=0):
    rng = np.random.default_rng(seed)
    return {name: rng.uniform(-1, 1, length) + model.offsets.get(name, 0) for name in "yab"}


def simulate_literally(model, signals, start, stop):
    """Return the output, with samples ``start`` to ``stop`` computed from the equation."""
    deviations = {name: values - model.offsets.get(name, 0) for name, values in signals.items()}
    for k in range(start, stop):
        deviations["y"][k] = sum(
            coefficient * math.prod(deviations[name][k - lag] for name, lag in term.factors)
            for term, coefficient in zip(model.terms, model.coefficients, strict=True)
        )
    return deviations["y"] + model.offsets.get("y", 0)


def predict_literally(model, signals, horizon, k):
    start = k - horizon + 1
    first = start - model.max_lag
    if first < 0:
        return np.nan
    # A missing value that some step reads makes that step NaN.
    if np.isnan(simulate_literally(model, signals, start, k + 1)[start : k + 1]).any():
        return np.nan
    return simulate_literally(model, signals, start, k + 1)[k]


@given(MODELS, st.integers(0, 3), st.integers(0, 12))
def test_simulate_continues_initial_outputs(model, extra_length, step_count):
    initial_length = model.max_lag + extra_length
    length = initial_length + step_count
    signals = generate_signals(model, length)
    initial = signals["y"][:initial_length]
    outputs = model.simulate(signals, initial=initial)
    assert_allclose(outputs, simulate_literally(model, signals, initial_length, length), atol=1e-12)
    assert_array_equal(outputs[:initial_length], initial)


@given(MODELS, st.integers(0, 12))
def test_simulate_defaults_to_zero_initial_state(model, length):
    signals = generate_signals(model, length)
    padded = {
        name: np.r_[np.full(3, model.offsets.get(name, 0)), values]
        for name, values in signals.items()
    }
    expected = simulate_literally(model, padded, 3, length + 3)[3:]
    assert_allclose(model.simulate(signals), expected, atol=1e-12)


@settings(max_examples=200)
@given(
    MODELS,
    st.integers(1, 6),
    st.lists(st.integers(0, 16), min_size=1, max_size=3),
    st.lists(st.tuples(st.sampled_from("yab"), st.integers(0, 15)), max_size=3),
)
def test_predict_matches_literal_loop(model, horizon, lengths, gaps):
    recordings = [generate_signals(model, length, seed) for seed, length in enumerate(lengths)]
    for name, k in gaps:
        recordings[0][name][k : k + 1] = np.nan
    predictions = model.predict(recordings, [signals["y"] for signals in recordings], horizon)
    for signals, length, actual in zip(recordings, lengths, predictions, strict=True):
        expected = [predict_literally(model, signals, horizon, k) for k in range(length)]
        assert actual.shape == (length,)
        assert_allclose(actual, expected, atol=1e-12)


def test_predict_is_nan_when_horizon_or_lag_exceeds_length():
    assert np.isnan(FIRST_ORDER.predict([1, 2, 3], [1, 2, 3], horizon=10**30)).all()
    assert np.isnan(Model({"y(k-1000)": 1}).predict(None, [1, 2, 3])).all()


def test_simulate_starts_each_recording_from_its_initial_outputs():
    runs = FIRST_ORDER.simulate([[0, 0, 0], [1, 1]], initial=[[8], [-8]])
    assert [run.tolist() for run in runs] == [[8, 4, 2], [-8, -3]]
    runs = SQUARING.simulate(initial=[[2], [0, 3]], steps=2)
    assert [run.tolist() for run in runs] == [[2, 4, 16], [0, 3, 9, 81]]


def test_inputs_match_by_name_or_by_position():
    model = Model({"u10(k)": 10, "u2(k)": 1})
    assert model.inputs == ("u2", "u10")
    assert_array_equal(model.simulate(pd.DataFrame({"u10": [1], "t": ["x"], "u2": [2]})), [12])
    assert_array_equal(model.simulate(np.array([[1, 2]])), [21])
    with pytest.raises(ValueError, match=r"must hold \['u2', 'u10'\]"):
        model.simulate({"u10": [1], "other": [2]})


def test_simulate_allows_unused_gap():
    assert_array_equal(FIRST_ORDER.simulate([np.nan, 1, 1], initial=[np.nan, 2]), [np.nan, 2, 2])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "either u or"),
        ({"u": [1], "steps": 1}, "either u or"),
        ({"steps": 3}, "u must hold u; got None"),
        ({"u": [1, 2], "initial": []}, "initial has 0 samples"),
        ({"u": [1, 2], "initial": [1, 2, 3]}, "initial has 3 samples"),
        ({"u": [1, 2, np.nan, 4]}, "u is NaN at position 2"),
        ({"u": [1, 2, 3], "initial": [1, np.nan]}, "initial is NaN at position 1"),
        ({"u": [[1, 2], [1, 2]], "initial": [1]}, "2 recordings but initial has 1"),
        ({"u": np.ones((3, 2))}, "2 unnamed column"),
    ],
)
def test_simulate_rejects_invalid_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        FIRST_ORDER.simulate(**arguments)


def test_divergence_error_holds_completed_outputs_and_pickles():
    with pytest.raises(nx.DivergenceError, match="diverged at sample 10") as caught:
        SQUARING.simulate(initial=[2], steps=50)
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.step == 10
    assert error.outputs.tolist() == [2.0**2**k for k in range(10)]


def test_diverging_prediction_names_recording():
    with pytest.raises(nx.DivergenceError, match="sample 12 in recording 2"):
        SQUARING.predict(None, [np.ones(20), np.full(20, 2)], horizon=12)


def test_predict_stops_at_end_of_recording():
    predictions = SQUARING.predict(None, [[1, 1e200], [2, 3]])
    assert_array_equal(predictions, [[np.nan, 1], [np.nan, 4]])


@pytest.mark.parametrize(
    ("equation", "keywords", "message"),
    [
        ({"y(k)": 1}, {}, "lag of y"),
        ({"u(k)*y(k-1)": 1, "y(k-1)*u(k)": 2}, {}, "a term twice"),
        ({"y(k-1)": np.nan}, {}, r"coefficient of y\(k-1\)"),
        ({"v(k)": 1}, {"inputs": ["u"]}, "uses 'v'"),
        ({"1": 1}, {"inputs": ["y"]}, "different names"),
        ({"1": 1}, {"inputs": ["u(k)*v"]}, "rename the signal"),
        ({"1": 1}, {"offsets": {"v": 1}}, "offsets"),
        ({"1": 1}, {"standard_errors": [1, 2]}, "standard_errors"),
    ],
)
def test_invalid_equation_raises(equation, keywords, message):
    with pytest.raises(ValueError, match=message):
        Model(equation, **keywords)


@pytest.mark.parametrize(
    "text", ["y(k-1)u(k-1)", "y(k-1)^2 u(k-1)", "y(k-1)+u(k-1)", "2*u(k-1)", "-y(k-1)", "u^2(k-1)"]
)
def test_mistyped_term_is_not_inferred_as_input(text):
    with pytest.raises(ValueError, match="inputs="):
        Model({text: 1.0})


def test_declared_input_name_may_contain_operator():
    assert_array_equal(Model({"2*u(k)": 3}, inputs=["2*u"]).simulate([1, 2]), [3, 6])


def test_equation_formats_as_text_and_latex():
    model = Model(
        {"1": -2, "u(k)^2*y(k-1)": 1.23456789e-7, "y(k-2)": -0.5}, offsets={"y": 101325.5}
    )
    assert str(model) == (
        "y(k) = -2 + 1.23457e-07*y(k-1)*u(k)^2 - 0.5*y(k-2)\nmeasuring y from 101325.5"
    )
    assert r"-2 + 1.235\times 10^{-7}\,y(k-1)\,u(k)^{2} - 0.5\,y(k-2)" in model.latex()
    assert r"\text{ from }101325.5" in model._repr_latex_()
    assert str(Model({})) == "y(k) = 0"


def test_long_equation_wraps_between_terms():
    lags = range(1, 40)
    text = str(Model({f"u(k-{lag})": lag for lag in lags}))
    right_side = " + ".join(f"{lag}*u(k-{lag})" for lag in lags)
    assert max(map(len, text.splitlines())) <= 88
    assert text.replace("\n    ", " ") == f"y(k) = {right_side}"
