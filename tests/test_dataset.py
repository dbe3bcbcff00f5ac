"""`Dataset`, and the conversion of the caller's data."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from narxlib.data import find_complete_windows, find_segments, read_dataset, read_regression

pytestmark = pytest.mark.filterwarnings("error")

A = [1, 2, 3]
B = [4, 5, 6]
C = [7, 8, 9]
NAN = np.nan


@pytest.mark.parametrize(
    ("u", "y", "names", "inputs"),
    [
        (None, C, ("y",), []),
        (tuple(A), np.array([C]).T, ("y", "u"), [A]),
        (np.array([A, B]).T, C, ("y", "u1", "u2"), [A, B]),
        (pd.DataFrame(np.array([A, B]).T), pd.Series(C), ("y", "u1", "u2"), [A, B]),
        (pd.DataFrame({"b": B, " a ": A}), pd.Series(C, name="z"), ("z", "b", "a"), [B, A]),
        ({"a": A}, pd.DataFrame({"z": C}), ("z", "a"), [A]),
    ],
)
def test_read_dataset_names_signals(u, y, names, inputs):
    dataset = read_dataset(u, y)
    assert dataset.names == names
    assert_array_equal(dataset.values, [C, *inputs])


@pytest.mark.parametrize(
    "y",
    [
        [1, None, 3],
        np.ma.array(A, mask=[0, 1, 0]),
        pd.Series([1, pd.NA, 3], dtype="Int64"),
        pd.Series([1, pd.NA, 3]),
    ],
    ids=["None", "masked", "nullable", "object"],
)
def test_read_dataset_converts_missing_values_to_nan(y):
    assert_array_equal(read_dataset(None, y).values, [[1, NAN, 3]])


def test_read_dataset_concatenates_recordings_by_name():
    dataset = read_dataset([{"a": A, "b": B}, {"b": [0], "a": [-1]}], [C, [10]])
    assert_array_equal(dataset.values, [[*C, NAN, 10], [*A, NAN, -1], [*B, NAN, 0]])
    assert dataset.sample_count == 4
    assert_array_equal(dataset.find_complete_rows(1), [False, True, True, False, False])


@pytest.mark.parametrize(
    ("u", "y", "message"),
    [
        (A, [1, 2], "u has 3 samples but y has 2"),
        ([A, A], [C, [1]], "u has 3 samples but y has 1 in recording 2"),
        ([A, A], C, "u has 2 recordings but y has 1"),
        ([1, np.inf, 3], C, "u is infinite at position 1"),
        (None, [C, [0, -np.inf]], "y is infinite at position 1 in recording 2"),
        (A, None, "y must hold the output; got None"),
        (A, np.ones((3, 0)), "y must have at least one column"),
        (np.ones((1, 300)), C, "300 columns, and the limit is 200"),
        (np.ones((3, 1, 1)), C, "one or two dimensions"),
        (5, C, "one or two dimensions"),
        (["a", "b", "c"], C, "u must hold numbers"),
        ([10**400, 1, 2], C, "u must hold numbers"),
        ([1j, 2, 3], C, "complex"),
        ({"t": pd.date_range("2020", periods=3)}, C, "t must hold real numbers.* times"),
        ({"y": A}, C, "different names"),
        (pd.DataFrame(np.ones((3, 2)), columns=["a", "a"]), C, "different names"),
        ({"a": A, "b": [1]}, C, "b has 1 samples but y has 3"),
        ([{"a": A}, {"b": A}], [C, C], r"u in recording 2 must hold \['a'\]"),
    ],
)
def test_read_dataset_rejects_invalid_signals(u, y, message):
    with pytest.raises(ValueError, match=message):
        read_dataset(u, y)


@pytest.mark.parametrize(
    ("row_count", "expected"),
    [(2, [[1, 2]]), (4, [A, [NAN, 5]]), (6, [A, [NAN, 5, 6], [7]]), (99, [A, [NAN, 5, 6], C])],
)
def test_take_head_drops_later_recordings(row_count, expected):
    head = read_dataset(None, [A, [NAN, 5, 6], C]).take_head(row_count)
    recordings = [head.values[0, columns].tolist() for columns in head.recording_slices]
    np.testing.assert_equal(recordings, expected)
    assert head.sample_count == sum(map(len, expected))


def test_row_and_column_indices_convert_both_ways():
    dataset = read_dataset(None, [A, [], B, C])
    columns = dataset.to_column_indices("y", range(9))
    assert_array_equal(dataset.values[0, columns], [*A, *B, *C])
    assert_array_equal(dataset.to_row_indices("y", columns.tolist()), range(9))


@given(st.lists(st.booleans(), max_size=12), st.integers(0, 14))
def test_find_complete_windows_matches_literal_loop(mask, length):
    expected = [k + 1 >= length and all(mask[k + 1 - length : k + 1]) for k in range(len(mask))]
    assert find_complete_windows(np.array(mask, dtype=bool), length).tolist() == expected


def test_find_segments_returns_starts_and_stops():
    mask = np.array([1, 1, 0, 0, 1, 0, 1], dtype=bool)
    assert find_segments(mask).tolist() == [[0, 2], [4, 5], [6, 7]]


def test_read_regression_drops_incomplete_rows():
    names, columns, target = read_regression([[1, 2], [NAN, 4], [5, 6], [7, 8]], [1, 2, 3, NAN])
    assert names == ("x1", "x2")
    assert columns.tolist() == [[1, 5], [2, 6]]
    assert target.tolist() == [1, 3]


def test_read_regression_rejects_unequal_lengths():
    with pytest.raises(ValueError, match="X has 3 rows"):
        read_regression(np.ones((3, 2)), [1, 2])
