"""The contract of every exported selector."""

import dataclasses
import pickle

import literal
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import generate_first_order, get_coefficients, get_term_texts

import narxlib as nx

pytestmark = pytest.mark.filterwarnings("error", "ignore::narxlib.Notice")

SPACE = {"y_lags": 2, "u_lags": 2, "degree": 2}
TRUE_TERMS = {"y(k-1)", "u(k-1)"}
U, Y = generate_first_order(noise=0.1)


def test_same_seed_repeats_run_after_reuse_and_pickling(selector):
    first = nx.identify(U, Y, selector=selector, seed=5, **SPACE)
    assert get_term_texts(first) == get_term_texts(first.selection) == TRUE_TERMS
    nx.identify(*nx.systems.S1.generate(200), selector=selector, include="1", **SPACE)
    for reused in (selector, pickle.loads(pickle.dumps(selector))):
        second = nx.identify(U, Y, selector=reused, seed=5, **SPACE)
        assert get_coefficients(second) == get_coefficients(first)
        for name, value in vars(first.selection).items():
            if isinstance(value, np.ndarray):
                assert_array_equal(getattr(second.selection, name), value)


def test_include_forces_spurious_terms(selector):
    spurious_terms = {"y(k-2)*u(k-2)", "u(k-5)^3"}
    model = nx.identify(U, Y, selector=selector, include=spurious_terms, **SPACE)
    assert get_term_texts(model) == TRUE_TERMS | spurious_terms


def test_exclude_removes_true_terms(selector):
    model = nx.identify(U, Y + 1, selector=selector, exclude=["u(k-1)", "1"], **SPACE)
    assert model.terms
    assert not get_term_texts(model) & {"u(k-1)", "1"}


def test_noiseless_data_give_exact_model(selector):
    plant = nx.Model({"y(k-2)": 0.5, "u(k-1)": 1, "u(k-2)^2": -0.3})
    model = nx.identify(U, plant.simulate(U), selector=selector, **SPACE)
    assert get_coefficients(model) == pytest.approx(get_coefficients(plant), abs=1e-12)


@pytest.mark.parametrize(("level", "expected"), [(0, {}), (2.5, {"1": 2.5})])
def test_constant_output_gives_constant_model(selector, level, expected):
    model = nx.identify(U, np.full(len(U), level), selector=selector, **SPACE)
    assert get_coefficients(model) == pytest.approx(expected)


@pytest.mark.parametrize(("term", "expected"), [("u(k-1)", {"u(k-1)"}), ("u(k-20)", set())])
def test_single_candidate_is_selected_only_if_significant(selector, term, expected):
    assert get_term_texts(nx.identify(U, Y, selector=selector, terms=[term])) == expected


def test_all_candidates_included(selector):
    model = nx.identify(U, Y, selector=selector, terms=TRUE_TERMS, include=TRUE_TERMS)
    assert get_term_texts(model) == TRUE_TERMS


def test_dependent_included_terms_raise(selector):
    with pytest.raises(ValueError, match=r"u\(k-1\)\^2 is zero or a combination"):
        nx.identify(np.sign(U), Y, selector=selector, include=["1", "u(k-1)^2"], **SPACE)


@pytest.mark.parametrize("length", [5, 6, 9])
def test_fewer_rows_than_candidates(selector, length):
    model = nx.identify(U[:length], Y[:length], selector=selector, **SPACE)
    assert len(model.terms) < model.rows_used == length - 2


def test_plain_matrix_is_supported_except_by_semp(selector):
    X, target = literal.build_regressors(U, Y, **SPACE)
    if isinstance(selector, nx.SEMP):
        with pytest.raises(ValueError, match="call identify with signals"):
            nx.select(X, target, selector=selector)
    else:
        run = nx.select(X, target, selector=selector)
        assert_array_equal(run.indices, [1, 3])
        assert run.terms == ["x2", "x4"]


@pytest.mark.parametrize("value", [-7, "many", np.nan, np.inf])
def test_invalid_setting_error_names_parameter_and_value(selector, value):
    for field in dataclasses.fields(selector):
        with pytest.raises(ValueError, match=f"^{field.name} must .*; got {value!r}$"):
            dataclasses.replace(selector, **{field.name: value})
