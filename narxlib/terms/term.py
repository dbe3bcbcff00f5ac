"""A term of a polynomial NARX model."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .._utils.checks import check_integer
from .parser import parse_factors

MAX_LAG = 100_000

type Variable = tuple[str, int]
"""A lagged signal: its name and its lag."""

_SYMBOL = re.compile(r"(?P<letter>[A-Za-z])(?P<subscript>[0-9]*)")
_LATEX_ESCAPES = {
    **{character: "\\" + character for character in "_$%#&{} "},
    **{"\\": r"\backslash ", "^": r"\wedge ", "~": r"\sim ", "<": r"\lt ", ">": r"\gt "},
    **dict.fromkeys("\n\r\t", "\\ "),
}


@dataclass(frozen=True, eq=False, repr=False)
class Term:
    """A product of lagged signals. ``factors`` holds ``(name, lag)``, repeated for a power.

    Terms are equal when they have the same factors, in any order.

    >>> term = Term.parse("u(k-2)^2 * y(k-2)")
    >>> print(term, term.degree, term.max_lag)
    y(k-2)*u(k-2)^2 3 2
    """

    factors: tuple[Variable, ...] = ()

    @classmethod
    def parse(cls, text: str | Term, signals: Sequence[str] = ("y",)) -> Term:
        """Return the term with its factors in the order of ``signals``, then of rising lag."""
        factors = text.factors if isinstance(text, Term) else parse_factors(text)
        if len(factors) < 2:
            return cls(factors)
        ranks = {name: rank for rank, name in enumerate(signals)}
        ordered = sorted(factors, key=lambda factor: (ranks.get(factor[0], len(ranks)), factor))
        return cls(tuple(ordered))

    @property
    def degree(self) -> int:
        """The number of factors, powers counted in full."""
        return len(self.factors)

    @property
    def max_lag(self) -> int:
        """The largest lag of any factor."""
        return max((lag for _, lag in self.factors), default=0)

    @property
    def cluster(self) -> tuple[str, ...]:
        """The signals multiplied, lags aside: the terms of one cluster have one static effect."""
        return tuple(name for name, _ in self.factors)

    def latex(self) -> str:
        """Return the term as TeX, without delimiters."""
        parts = []
        for name, lag, power in self._count_powers():
            exponent = f"^{{{power}}}" if power > 1 else ""
            parts.append(format_latex_name(name) + _format_lag(lag) + exponent)
        return r"\,".join(parts) or "1"

    def _count_powers(self) -> list[tuple[str, int, int]]:
        return [(*factor, self.factors.count(factor)) for factor in dict.fromkeys(self.factors)]

    def __str__(self) -> str:
        parts = []
        for name, lag, power in self._count_powers():
            exponent = f"^{power}" if power > 1 else ""
            parts.append(name + _format_lag(lag) + exponent)
        return "*".join(parts) or "1"

    def __repr__(self) -> str:
        return f"Term.parse({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and sorted(self.factors) == sorted(other.factors)

    def __hash__(self) -> int:
        return hash(tuple(sorted(self.factors)))


def create_linear_term(name: str, lag: int) -> Term:
    """Return the term ``name(k-lag)``."""
    return Term(((name, lag),))


def read_terms(
    texts: str | Term | Iterable[str | Term], signals: Sequence[str], output_count: int = 1
) -> list[Term]:
    """Parse and check terms in ``signals``, the first ``output_count`` of which need a lag."""
    if isinstance(texts, str) or not isinstance(texts, Iterable):
        texts = [texts]
    terms = [Term.parse(text, signals) for text in texts]
    for term in terms:
        for name, lag in term.factors:
            if name not in signals:
                raise ValueError(f"the term {term} uses {name!r}; the signals are {list(signals)}")
            min_lag = 1 if name in signals[:output_count] else 0
            check_integer(f"a lag of {name}", lag, min_lag, MAX_LAG)
    return terms


def format_latex_name(name: str) -> str:
    """Typeset a signal's name: as a symbol if it is a letter and digits, else as upright text."""
    symbol = _SYMBOL.fullmatch(name)
    if symbol is None:
        escaped = "".join(_LATEX_ESCAPES.get(character, character) for character in name)
        return rf"\mathrm{{{escaped}}}"
    if symbol["subscript"]:
        return f"{symbol['letter']}_{{{symbol['subscript']}}}"
    return name


def _format_lag(lag: int) -> str:
    return f"(k-{lag})" if lag else "(k)"
