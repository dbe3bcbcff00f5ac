"""Terms, their text, and the candidate set."""

import math
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from narxlib import Candidates, Term
from narxlib.terms.parser import check_signal_names
from narxlib.terms.term import read_terms


def list_term_texts(candidates):
    return [str(term) for term in candidates]


@pytest.mark.parametrize(
    ("text", "canonical"),
    [
        (" 1 ", "1"),
        ("u(k-0)", "u(k)"),
        ("u( k - 2 ) ** 2 * y(k-2)", "y(k-2)*u(k-2)^2"),
        ("y(k-10)*y(k-9)*y(k-10)^1", "y(k-9)*y(k-10)^2"),
        ("flow rate [m^3/s](k-1)*y(k-1)", "y(k-1)*flow rate [m^3/s](k-1)"),
    ],
)
def test_parse_gives_canonical_text(text, canonical):
    assert str(Term.parse(text)) == canonical


@pytest.mark.parametrize(
    "text", ["", "y", "2", "(k-1)", "y(k+1)", "y(t-1)", "y(k-1)*", "y(k-1)^0", "y(k-1)^-1", 1, None]
)
def test_parse_error_gives_examples(text):
    with pytest.raises(ValueError, match=r"is not a term: examples are '1', 'u\(k\)'"):
        Term.parse(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y(k)", "lag of y"),
        ("u(k-100001)", "lag of u"),
        ("v(k-1)", "uses 'v'"),
        ("u(k)^999999999", "degree"),
        (Term((("u", -1),)), "lag of u"),
    ],
)
def test_read_terms_rejects_invalid_term(text, message):
    with pytest.raises(ValueError, match=message):
        read_terms([text], ["y", "u"])


TOKENS = ["a", "é", "1", "2", " ", "*", "^", "(", ")", "(k)", "(k-1)", "k", "-", "$", "\n"]
NAMES = st.lists(st.sampled_from(TOKENS), min_size=1, max_size=4).map("".join)


@given(st.lists(st.tuples(NAMES, st.integers(0, 12)), max_size=3), st.integers(1, 3))
def test_text_round_trips_for_each_valid_name(factors, power):
    def is_valid_name(name):
        try:
            check_signal_names([name])
        except ValueError:
            return False
        return True

    term = Term(tuple(factor for factor in factors * power if is_valid_name(factor[0])))
    assert sorted(Term.parse(str(term)).factors) == sorted(term.factors)


def test_equality_ignores_factor_order_but_not_powers():
    a = ("y", 1)
    b = ("u", 2)
    assert len({Term((a, b)), Term((b, a)), Term((a, b, b))}) == 2
    term = Term((a, b, b))
    assert term.degree == 3
    assert term.max_lag == 2
    assert term.cluster == ("y", "u", "u")


def test_latex_distinguishes_symbols_from_text():
    assert Term.parse("u12(k)^2*y(k-1)").latex() == r"y(k-1)\,u_{12}(k)^{2}"
    assert Term.parse("a_b $%(k-1)").latex() == r"\mathrm{a\_b\ \$\%}(k-1)"


@given(st.integers(0, 2), st.sets(st.integers(0, 9), max_size=2), st.integers(1, 3))
def test_polynomial_lists_each_monomial_once(y_lags, u_lags, degree):
    candidates = Candidates.polynomial(["y", "a", "b"], y_lags, iter(u_lags), degree)
    variables = [("y", lag + 1) for lag in range(y_lags)] + list(product("ab", u_lags))
    expected = {
        Term(factors) for size in range(degree + 1) for factors in product(variables, repeat=size)
    }
    assert len(candidates) == len(expected) == math.comb(len(variables) + degree, degree)
    assert set(candidates) == expected
    assert [candidates.index(str(term)) for term in candidates] == list(range(len(candidates)))


def test_polynomial_order_matches_thesis_figure_4_6():
    candidates = Candidates.polynomial(["y", "u"], 4, 4, 3)
    s4_terms = ["1", "y(k-1)", "u(k-2)", "y(k-2)^2", "u(k-1)^2"]
    assert [candidates.index(term) + 1 for term in s4_terms] == [1, 2, 7, 18, 36]
    assert len(candidates) == 165


def test_index_searches_from_start_to_stop():
    candidates = Candidates.polynomial(["y", "u"], 2, 2, 1)
    assert candidates.index("u(k-1)", 1) == 3
    assert candidates.index("u(k-1)", -2, -1) == 3
    for arguments in [("1", 1), ("u(k-1)", 0, 3)]:
        with pytest.raises(ValueError, match="not among the candidates"):
            candidates.index(*arguments)


def test_polynomial_accepts_lags_by_input():
    candidates = Candidates.polynomial(["y", "a", "b"], [3], {"b": range(2), "a": 1}, 1)
    assert list_term_texts(candidates) == ["1", "y(k-3)", "a(k-1)", "b(k)", "b(k-1)"]


def test_including_and_excluding_return_new_sets():
    base = Candidates.polynomial(["y", "u"], 1, 1, 1)
    changed = base.including(["u(k-1)", "u(k-7)^2*y(k-1)"] * 2).excluding(["1", "y(k-9)"])
    assert list_term_texts(changed) == ["y(k-1)", "u(k-1)", "y(k-1)*u(k-7)^2"]
    assert list_term_texts(changed[1:]) == list_term_texts(changed)[1:]
    assert changed.max_lag == 7
    assert "1" not in changed
    assert "u(k-1)" in changed
    assert list_term_texts(base) == ["1", "y(k-1)", "u(k-1)"]


@pytest.mark.parametrize(
    ("y_lags", "u_lags", "degree", "message"),
    [
        (30, 30, 6, "90,858,768 candidates, and the limit is 1,000,000"),
        (-1, 1, 1, "y_lags"),
        ([0], 1, 1, "y_lags"),
        (2.5, 1, 1, "y_lags"),
        (range(1, 10**15), 1, 1, "y_lags"),
        (1, [-1], 1, "u_lags"),
        (1, {"v": 1}, 1, r"u_lags must give lags for each of \['u'\]"),
        (1, 1, 0, "degree"),
        (1, 1, True, "degree"),
    ],
)
def test_polynomial_rejects_invalid_lags_and_degree(y_lags, u_lags, degree, message):
    with pytest.raises(ValueError, match=message):
        Candidates.polynomial(["y", "u"], y_lags, u_lags, degree)
