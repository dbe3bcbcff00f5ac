"""`simulate_segments` against a literal loop."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from narxlib import Term
from narxlib.simulation import Program, simulate_segments, simulator
from narxlib.terms.evaluation import locate_factors

pytestmark = pytest.mark.filterwarnings("error")

LENGTH = 80
SIGNAL_NAMES = ["a", "b", "u"]
# The second equation uses the first one's output at the same sample.
EQUATIONS = [
    {"1": 0.1, "a(k-1)^2": 0.5, "b(k-2)*u(k)": -0.3},
    {"a(k)": 0.4, "a(k-1)*b(k-1)*u(k-3)": 0.2},
]
SEGMENTS = {
    "none": [],
    "one": [(3, 80)],
    "separate, and one empty": [(3, 30), (35, 35), (40, 41), (50, 80)],
    "overlapping, in reverse": [(60, 80), (45, 70), (3, 50)],
}


def create_program():
    terms = [Term.parse(text) for equation in EQUATIONS for text in equation]
    return Program(
        positions=locate_factors(terms, SIGNAL_NAMES, LENGTH),
        coefficients=np.array([value for equation in EQUATIONS for value in equation.values()]),
        layout=np.array([[0, 3, 0], [3, 5, LENGTH]]),
    )


def generate_buffer():
    buffer = np.random.default_rng(0).uniform(-1, 1, (len(SIGNAL_NAMES) + 1, LENGTH))
    buffer[-1] = 1.0
    return buffer


@np.errstate(all="ignore")
def simulate_literally(buffer, start, stop):
    """Simulate one segment in place. Return its divergence index, or else ``stop``."""
    signals = dict(zip(SIGNAL_NAMES, buffer[:-1], strict=True))
    for k in range(start, stop):
        for row, equation in enumerate(EQUATIONS):
            buffer[row, k] = sum(
                value * math.prod(signals[name][k - lag] for name, lag in Term.parse(text).factors)
                for text, value in equation.items()
            )
        if not np.isfinite(buffer[:2, k]).all():
            buffer[:2, k:stop] = np.inf
            return k
    return stop


def assert_matches_literal_loop(buffer, segments):
    """Return the divergence indices, after comparing them and all of ``buffer``."""
    expected = buffer.copy()
    expected_indices = [simulate_literally(expected, start, stop) for start, stop in segments]
    segment_array = np.array(segments, dtype=np.int64).reshape(-1, 2)
    indices = simulate_segments(buffer.ravel(), create_program(), segment_array)
    assert_array_equal(indices, expected_indices)
    assert_allclose(buffer, expected, rtol=1e-12)
    return indices


@pytest.fixture(autouse=True, params=[1, 100, 10**6], ids=["1 sample", "6 samples", "unchunked"])
def set_chunk_size(request, monkeypatch):
    monkeypatch.setattr(simulator, "_MAX_CALL_OPERATIONS", request.param)


@pytest.mark.parametrize("segments", SEGMENTS.values(), ids=SEGMENTS)
def test_stable_segments_match_literal_loop(segments):
    indices = assert_matches_literal_loop(generate_buffer(), segments)
    assert indices.tolist() == [stop for _, stop in segments]


def test_overflow_ends_only_its_segment():
    buffer = generate_buffer()
    buffer[0, 2] = 50.0
    first_index, second_index = assert_matches_literal_loop(buffer, [(3, 30), (40, 80)])
    assert 3 < first_index < 30
    assert second_index == 80


@pytest.mark.parametrize("k", [10, 11, 12, 13, 14, 15, 29])
def test_nan_input_diverges_at_its_sample(k):
    buffer = generate_buffer()
    buffer[2, k] = np.nan
    assert assert_matches_literal_loop(buffer, [(10, 30), (40, 80)]).tolist() == [k, 80]


def test_divergence_of_later_equation_invalidates_all_outputs():
    buffer = generate_buffer()
    buffer[2, 7] = np.nan  # only the second equation reads it, at sample 10
    assert assert_matches_literal_loop(buffer, [(10, 30)]).tolist() == [10]
    assert np.isinf(buffer[:2, 10:30]).all()
