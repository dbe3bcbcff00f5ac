"""Property-based tests: invariances of a fit, round trips, and arbitrary input."""

import contextlib
import json

import numpy as np
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from support import get_coefficients

import narxlib as nx
from narxlib import bernoulli

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::narxlib.Notice")

FEW_EXAMPLES = settings(max_examples=5)

SEEDS = st.integers(0, 1000)
SCALES = st.builds(
    lambda exponent, sign: sign * 10**exponent, st.floats(-40, 40), st.sampled_from([-1, 1])
)
NUMBERS = st.floats(-1e300, 1e300)
SIGNAL_NAMES = st.text("yu é(k-1)[]<b>_$=*/^\"'\\", min_size=1, max_size=6)
TOKENS = ["y", "u", "(k", "(k-1)", "(k)", ")", "-", "*", "^", "**", "0", "2", "9" * 9, "٣", " "]
TEXTS = st.text() | st.lists(st.sampled_from(TOKENS), max_size=8).map("".join)
JSON_KEYS = TEXTS | st.sampled_from(["ar", "ma", "on_output"])
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.just(10**400) | st.floats() | TEXTS,
    lambda items: st.lists(items, max_size=3) | st.dictionaries(JSON_KEYS, items, max_size=3),
    max_leaves=5,
)
SQUARE_MATRICES = st.integers(1, 8).flatmap(
    lambda size: arrays(float, (size, size), elements=st.floats(-2, 2))
)


@st.composite
def draw_model(draw):
    signals = draw(st.lists(SIGNAL_NAMES, min_size=1, max_size=3, unique=True))
    output, *inputs = signals
    try:
        nx.Model({}, output=output, inputs=inputs)
    except ValueError:
        assume(False)
    factors = st.tuples(st.sampled_from(signals), st.integers(1, 3))
    terms = st.lists(factors, max_size=3).map(tuple).map(nx.Term)
    noise_coefficients = st.lists(NUMBERS, max_size=2)
    return nx.Model(
        draw(st.dictionaries(terms, NUMBERS)),
        output=output,
        inputs=inputs,
        offsets=draw(st.dictionaries(st.sampled_from(signals), NUMBERS)),
        noise=draw(st.builds(nx.Noise, noise_coefficients, noise_coefficients, st.booleans())),
        noise_variance=draw(st.none() | st.floats(0, 1e300)),
    )


@pytest.fixture(scope="module")
def model_path(tmp_path_factory):
    return tmp_path_factory.mktemp("models") / "model.json"


def generate_recording(seed):
    return nx.systems.S4.generate(200, seed=seed)


def fit_model(u, y, selector):
    return nx.identify(u, y, selector=selector, y_lags=2, u_lags=2, degree=2)


def fit_recordings(seeds, selector):
    u, y = zip(*map(generate_recording, seeds), strict=True)
    return fit_model(u, y, selector)


@FEW_EXAMPLES
@given(SEEDS, SCALES, SCALES)
@example(0, 1e-6, 1e6)
@example(0, 1e-6, 1e-6)
def test_fit_is_invariant_to_scale(selector, seed, u_scale, y_scale):
    u, y = generate_recording(seed)
    expected = fit_model(u, y, selector)
    scaled = fit_model(u * u_scale, y * y_scale, selector)
    assert scaled.terms == expected.terms
    predictions = scaled.predict(u * u_scale, y * y_scale) / y_scale
    assert_allclose(predictions, expected.predict(u, y), atol=1e-7)


@FEW_EXAMPLES
@given(st.lists(SEEDS, min_size=2, max_size=3, unique=True), st.data())
def test_fit_is_invariant_to_recording_order(selector, seeds, data):
    permuted_seeds = data.draw(st.permutations(seeds).filter(lambda other: other != seeds))
    expected = get_coefficients(fit_recordings(seeds, selector))
    actual = get_coefficients(fit_recordings(permuted_seeds, selector))
    assert actual == pytest.approx(expected, rel=1e-7)


@FEW_EXAMPLES
@given(SEEDS, st.integers(1, 190), st.integers(1, 5), st.sampled_from([0, 1]))
def test_gap_costs_only_rows_that_read_it(selector, seed, start, length, signal_index):
    signals = np.array(generate_recording(seed))
    signals[signal_index, start : start + length] = np.nan
    model = fit_model(*signals, selector)
    by_name = dict(zip("uy", signals, strict=True))
    k = np.arange(model.selection.candidates.max_lag, signals.shape[1])
    columns = [
        np.prod([np.ones(len(k)), *(by_name[name][k - lag] for name, lag in term.factors)], axis=0)
        for term in model.terms
    ]
    rows = np.column_stack([*columns, by_name["y"][k]])
    rows = rows[~np.isnan(rows).any(axis=1)]
    assert model.rows_used == len(rows)
    assert_allclose(model.coefficients, np.linalg.lstsq(rows[:, :-1], rows[:, -1])[0], rtol=1e-7)


@FEW_EXAMPLES
@given(
    SEEDS, st.floats(0.1, 0.8), st.floats(0.1, 2), st.sampled_from(["u(k-2)^2", "y(k-2)*u(k-1)"])
)
def test_fit_reproduces_noise_free_output(selector, seed, pole, gain, term):
    u = np.random.default_rng(seed).uniform(-1, 1, 200)
    y = nx.Model({"y(k-1)": pole, "u(k-1)": gain, term: 0.15}).simulate(u)
    assert_allclose(fit_model(u, y, selector).simulate(u, y[:2]), y, atol=1e-9)


@given(draw_model())
def test_term_text_and_model_file_round_trip(model_path, model):
    assert [nx.Term.parse(str(term)) for term in model.terms] == list(model.terms)
    model.save(model_path)
    loaded = nx.Model.load(model_path)
    assert loaded.system == model.system
    assert loaded.fit_reports == model.fit_reports


@given(SQUARE_MATRICES)
def test_nearest_correlation_is_valid_and_idempotent(matrix):
    projected = bernoulli.nearest_correlation(matrix)
    assert_allclose(projected, projected.T, atol=1e-14)
    assert_allclose(projected.diagonal(), 1)
    assert np.linalg.eigvalsh(projected)[0] > -1e-11
    assert_allclose(bernoulli.nearest_correlation(projected), projected, atol=1e-9)


@settings(max_examples=300)
@given(TEXTS)
def test_arbitrary_text_parses_or_raises_value_error(text):
    try:
        term = nx.Term.parse(text)
    except ValueError as error:
        assert repr(text) in str(error)
    else:
        assert term.degree <= 20
        assert term.degree or text.strip() == "1"


@settings(max_examples=300)
@given(st.data())
def test_arbitrary_json_loads_and_runs_or_raises_value_error(model_path, data):
    nx.Model({"y(k-1)": 0.5, "u(k-1)": 1}).save(model_path)
    document = json.loads(model_path.read_text())
    field = data.draw(st.sampled_from([*document, "equations", None]))
    value = data.draw(JSON_VALUES)
    model_path.write_text(json.dumps(document | {field: value} if field else value))
    try:
        model = nx.Model.load(model_path)
    except ValueError as error:
        assert model_path.name in str(error)
        return
    signals = dict.fromkeys([*model.outputs, *model.inputs], np.ones(9))
    with contextlib.suppress(nx.DivergenceError):
        assert_array_equal(np.isfinite(model.simulate(signals)), np.full(9, True), strict=True)
        assert len(model.predict(signals, signals, horizon=2)) == 9
