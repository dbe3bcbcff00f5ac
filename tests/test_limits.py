"""Size limits, degenerate data, and the checks that protect the kernels."""

import tracemalloc
from dataclasses import FrozenInstanceError

import numpy as np
import pytest
from support import generate_first_order, get_coefficients

import narxlib as nx
from narxlib.simulation import Simulator
from narxlib.simulation.filters import whiten_series
from narxlib.terms import Equation, EquationSystem

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::narxlib.Notice")

EQUATION = {"y(k-1)": 0.5, "u(k-1)": 1.0}
U, Y = generate_first_order(noise=0.05)
LONG_SIGNAL = np.tile(U, 100)
ONES = np.ones(300)
MANY_CANDIDATES = {"y_lags": 10, "u_lags": 10, "degree": 3}


def create_inputs(count):
    return {f"u{index}": U for index in range(count)}


def list_input_terms(count):
    return [f"u(k-{lag})" for lag in range(count)]


def fit_model(u=U, y=Y, **settings):
    return nx.identify(u, y, **settings)


LIMIT_CASES = [
    (lambda: fit_model(create_inputs(201)), "201 inputs or outputs.* 200"),
    (lambda: fit_model(y=np.ones((300, 201))), "201 columns.* 200"),
    (lambda: fit_model(u_lags=100_001), "100,000"),
    (
        lambda: fit_model(create_inputs(200), u_lags=100_000),
        "20,000,000 lagged signals.* 1,000,000",
    ),
    (lambda: fit_model(create_inputs(200), degree=3), "candidates.* 1,000,000"),
    (lambda: fit_model(y_lags=30, u_lags=30, degree=6), "90,858,768 candidates.* 1,000,000"),
    (lambda: fit_model(degree=21), "1 to 20"),
    (lambda: fit_model(noise_lags=101), "0 to 100"),
    (
        lambda: fit_model(LONG_SIGNAL, LONG_SIGNAL, terms=list_input_terms(10_001)),
        "10,001 terms.* 10,000",
    ),
    (lambda: fit_model(include=list_input_terms(301)), "301 terms.* 300"),
    (
        lambda: fit_model(LONG_SIGNAL, LONG_SIGNAL, y_lags=[4000], focus="simulation"),
        "120,000,000.* 100,000,000",
    ),
    (lambda: fit_model(**MANY_CANDIDATES, selector=nx.RaMSS(population=100_000)), "population"),
    (lambda: fit_model(**MANY_CANDIDATES, selector=nx.Genetic(population=100_000)), "population"),
    (lambda: nx.RJMCMC(steps=10**7, chains=3), "chains|steps"),
    (lambda: nx.Model(dict.fromkeys(list_input_terms(10_001), 1)), "10,000"),
    (lambda: nx.Model({}).simulate(steps=10**8 + 1), "100,000,000"),
    (lambda: nx.Model({}, noise_variance=1).forecast(None, [1], steps=10**6 + 1), "1,000,000"),
    (lambda: nx.Model({"y(k-5001)": 0.5}).linearise(), "5,001 states.* 5,000"),
    (lambda: nx.Model({}, choices={"": "x" * 10**7}).save("unwritten.json"), "10,000,000"),
]


@pytest.mark.parametrize(("call", "message"), LIMIT_CASES)
def test_exceeded_limit_raises_before_allocation(call, message):
    with pytest.raises(ValueError, match=message):
        call()  # also imports and compiles, which the measurement must exclude
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=message):
            call()
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < 50e6


def test_oversized_model_file_is_not_parsed(tmp_path):
    path = tmp_path / "model.json"
    path.write_bytes(b" " * 10_000_001)
    with pytest.raises(ValueError, match="over 10,000,000 bytes"):
        nx.Model.load(path)


def test_true_input_is_found_among_200_and_refitted_to_free_run():
    noise_signals = np.random.default_rng(0).normal(size=(199, 300))
    inputs = {f"u{index}": signal for index, signal in enumerate(noise_signals)}
    model = fit_model({**inputs, "u": U}, focus="simulation")
    assert get_coefficients(model) == pytest.approx(EQUATION, abs=0.02)
    assert model.noise.on_output


@pytest.mark.parametrize("name", ["y", "u"])
def test_lag_of_20000_is_fitted(name):
    u, noise = np.random.default_rng(0).standard_normal((2, 60_000))
    plant = nx.Model({"u(k-1)": 1, f"{name}(k-20000)": 0.5})
    lags = {"y_lags": 1, "u_lags": 1, f"{name}_lags": [1, 20_000]}
    model = fit_model(u, plant.simulate(u + 0.01 * noise), degree=1, **lags)
    assert get_coefficients(model) == pytest.approx(get_coefficients(plant), abs=0.01)


@pytest.mark.parametrize("name", ["terms", "coefficients", "inputs", "output", "offsets", "noise"])
def test_model_attribute_assignment_raises(name):
    model = nx.Model(EQUATION)
    value = getattr(model, name)
    with pytest.raises(AttributeError, match=name):
        setattr(model, name, value)


def test_coefficient_item_assignment_raises():
    with pytest.raises(ValueError, match="read-only"):
        nx.Model(EQUATION).coefficients[0] = 2.0


def test_equation_field_assignment_raises():
    (equation,) = nx.Model(EQUATION).system.equations
    with pytest.raises(FrozenInstanceError):
        equation.coefficients = (1.0,)


def test_equation_with_missing_coefficient_raises():
    with pytest.raises(ValueError, match="each of the 2 terms; got 1"):
        Equation("y", nx.Model(EQUATION).terms, (1.0,))


@pytest.mark.parametrize(
    ("factor", "message"),
    [(("u", -(10**6)), "a lag"), (("u", 1.5), "a lag"), (("unknown", 1), "uses 'unknown'")],
)
def test_simulator_rejects_factor_outside_buffer(factor, message):
    equation = Equation("y", (nx.Term((factor,)),), (1.0,))
    with pytest.raises(ValueError, match=message):
        Simulator(EquationSystem((equation,), ("u",), {}), ["u"], U[None])


@pytest.mark.parametrize(
    ("variable", "table"),
    [
        (("u", -500), [[1]]),
        (("z", 1), [[1]]),
        (("u", 1), [[2]]),
        (("u", 1), [[-1]]),
        (("u", 1), [[]]),
    ],
)
def test_malformed_candidates_raise(variable, table):
    with pytest.raises(ValueError, match="malformed"):
        nx.Candidates(("y", "u"), (variable,), np.array(table, dtype=int))


def test_whiten_series_rejects_mask_of_other_length():
    with pytest.raises(ValueError, match="each sample"):
        whiten_series(nx.Noise(ar=[0.5]), np.ones(3), np.ones(300, dtype=bool))


DEGENERATE_CASES = {
    "no input": (None, Y, {}),
    "constant input": (ONES, Y, {}),
    "constant signals": (ONES, ONES, {}),
    "zero output": (U, 0 * ONES, {}),
    "five samples": (U[:5], Y[:5], {}),
    "recordings of two samples": (list(U.reshape(-1, 2)), list(Y.reshape(-1, 2)), {}),
    "empty recording": ([U, U[:0], U[:1]], [Y, Y[:0], Y[:1]], {}),
    "no output lags": (U, Y, {"y_lags": 0}),
    "no lags": (U, Y, {"y_lags": 0, "u_lags": 0}),
    "lag near the length": (U, Y, {"u_lags": [290]}),
    "no terms": (U, Y, {"terms": []}),
}


@pytest.mark.parametrize(("u", "y", "settings"), DEGENERATE_CASES.values(), ids=DEGENERATE_CASES)
def test_free_run_fit_of_degenerate_data_is_bounded(u, y, settings):
    model = fit_model(u, y, focus="simulation", **settings)
    assert np.isfinite(model.coefficients).all()
    assert model.noise_variance <= 2 * np.mean(np.hstack(y) ** 2) + 1e-20


@pytest.mark.parametrize("focus", [None, "simulation"])
@pytest.mark.parametrize(
    ("u", "y", "settings"),
    [
        (U, Y * np.nan, {}),
        (U * np.nan, Y, {}),
        (list(U[:, None]), list(Y[:, None]), {}),
        (U, Y, {"y_lags": [1000]}),
    ],
)
def test_data_without_complete_row_raises(u, y, settings, focus):
    with pytest.raises(ValueError, match="give 0 complete rows"):
        fit_model(u, y, focus=focus, **settings)


def test_noise_lags_reduce_complete_row_count():
    with pytest.raises(ValueError, match="lags up to 60, the 50 samples give 0 complete rows"):
        fit_model(U[:50], Y[:50], noise_lags=60)
