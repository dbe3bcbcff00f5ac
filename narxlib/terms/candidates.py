"""The candidate set: every term that a selector may choose."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, combinations_with_replacement, islice
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from .._utils.checks import check_integer
from .._utils.types import BoolArray, IntArray
from .parser import MAX_DEGREE
from .term import MAX_LAG, Term, Variable, read_terms

MAX_CANDIDATES = 1_000_000

type Lags = int | Iterable[int]
"""A number ``n`` means lags 1 to ``n``; an iterable gives the lags exactly."""


@dataclass(frozen=True, eq=False)
class Candidates(Sequence[Term]):
    """A sequence of terms, held as a table so that large sets stay cheap.

    Row ``j`` of ``table`` lists term ``j``'s factors as indices into ``variables``, counted from
    one. Zero stands for the factor 1, and pads the terms of lower degree on the left.

    >>> candidates = Candidates.polynomial(["y", "u"], y_lags=1, u_lags=1, degree=2)
    >>> [str(term) for term in candidates]
    ['1', 'y(k-1)', 'u(k-1)', 'y(k-1)^2', 'y(k-1)*u(k-1)', 'u(k-1)^2']
    """

    signals: tuple[str, ...]
    variables: tuple[Variable, ...]
    table: IntArray

    def __post_init__(self) -> None:
        # The kernels check no bounds, and a caller may have given the fields directly.
        table = self.table
        signals = set(self.signals)
        if (
            any(name not in signals or lag < 0 for name, lag in self.variables)
            or not (table.ndim == 2 and table.shape[1])
            or not 0 <= table.min(initial=0) <= table.max(initial=0) <= len(self.variables)
        ):
            raise ValueError("these candidates are malformed: create them with Candidates.listed")

    @classmethod
    def polynomial(
        cls, signals: Sequence[str], y_lags: Lags, u_lags: Lags | Mapping[str, Lags], degree: int
    ) -> Candidates:
        """Return all monomials up to ``degree``, by degree and then lexicographically.

        The first of ``signals`` is the output.
        """
        lags = read_lags(signals[:1], "y_lags", y_lags) | read_lags(signals[1:], "u_lags", u_lags)
        variables = [(name, lag) for name in signals for lag in lags[name]]
        return cls.products(signals, variables, degree)

    @classmethod
    def products(
        cls, signals: Sequence[str], variables: Sequence[Variable], degree: int
    ) -> Candidates:
        """Return all monomials of ``variables`` up to ``degree``."""
        check_integer("degree", degree, 1, MAX_DEGREE)
        count = math.comb(len(variables) + degree, degree)
        if count > MAX_CANDIDATES:
            raise ValueError(
                f"{len(variables)} lagged signals at degree {degree} make {count:,} candidates, "
                f"and the limit is {MAX_CANDIDATES:,}: lower the degree or the lags"
            )
        return _create_monomials(tuple(signals), tuple(variables), degree)

    @classmethod
    def listed(cls, signals: Sequence[str], terms: Iterable[str | Term]) -> Candidates:
        """Return exactly these terms, in this order."""
        return cls(tuple(signals), (), np.zeros((0, 1), dtype=np.int64)).including(terms)

    def including(self, terms: Iterable[str | Term]) -> Candidates:
        """Return the set with those of ``terms`` that it lacks added at its end."""
        added = list(dict.fromkeys(read_terms(terms, self.signals)))
        if not added:
            return self
        numbers = _number_variables(factor for term in added for factor in term.factors)
        width = max(1, *(term.degree for term in added))
        table = np.array([_encode_term(term, numbers, width) for term in added], dtype=np.int64)
        return self.joined(Candidates(self.signals, tuple(numbers), table), ordered=False)

    def excluding(self, terms: Iterable[str | Term]) -> Candidates:
        """Return the set without ``terms``."""
        excluded = read_terms(terms, self.signals)
        if not excluded:
            return self
        return self.among(np.flatnonzero(~self.marks(Candidates.listed(self.signals, excluded))))

    def joined(self, other: Candidates, ordered: bool = True) -> Candidates:
        """Return the union: by degree if ``ordered``, and otherwise with the new terms last."""
        both = self._concatenate_with(other)
        _, first_indices = np.unique(_compute_sort_keys(both.table), return_index=True)
        return both.among(first_indices if ordered else np.sort(first_indices))

    def among(self, indices: IntArray | slice) -> Candidates:
        """Return the terms at ``indices``."""
        return Candidates(self.signals, self.variables, self.table[indices])

    def marks(self, other: Candidates) -> BoolArray:
        """Return a mask, of shape ``(len(self),)``, of the terms that ``other`` has too."""
        keys = _compute_sort_keys(self._concatenate_with(other).table)
        return np.isin(keys[: len(self)], keys[len(self) :])

    def in_use(self) -> list[Variable]:
        """Return the variables that are factors of some term."""
        numbers = sorted(set(self.table.ravel().tolist()))
        return [self.variables[number - 1] for number in numbers if number]

    @cached_property
    def degrees(self) -> IntArray:
        """Each term's degree."""
        return np.asarray(np.count_nonzero(self.table, axis=1))

    @cached_property
    def max_lag(self) -> int:
        """The number of past samples that a row of the regression needs."""
        return max((lag for _, lag in self.variables), default=0)

    def positions(self, n_samples: int) -> IntArray:
        """Return the table as offsets into a flat array of one row a signal and a row of ones."""
        rows = {name: row for row, name in enumerate(self.signals)}
        offsets = [rows[name] * n_samples - lag for name, lag in self.variables]
        return np.array([len(rows) * n_samples, *offsets], dtype=np.int64)[self.table]

    def index(self, value: Any, start: int = 0, stop: int | None = None) -> int:
        """Return the index of a term, or of its text, among those from ``start`` to ``stop``."""
        term = Term.parse(value, self.signals)
        width = self.table.shape[1]
        numbers = _number_variables(self.variables)
        if term.degree <= width and set(term.factors) <= numbers.keys():
            is_match = (self.table[start:stop] == _encode_term(term, numbers, width)).all(axis=1)
            if is_match.any():
                return range(len(self))[start:stop][int(is_match.argmax())]
        raise ValueError(f"{term} is not among the candidates")

    def _concatenate_with(self, other: Candidates) -> Candidates:
        numbers = _number_variables([*self.variables, *other.variables])
        renumbering = np.array([0, *(numbers[variable] for variable in other.variables)])
        other_table = np.sort(renumbering[other.table], axis=1)
        width = max(self.table.shape[1], other_table.shape[1])
        table = np.zeros((len(self) + len(other), width), np.int64)
        table[: len(self), -self.table.shape[1] :] = self.table
        table[len(self) :, -other_table.shape[1] :] = other_table
        return Candidates(self.signals, tuple(numbers), table)

    def __contains__(self, value: object) -> bool:
        try:
            self.index(value)
        except ValueError:
            return False
        return True

    def __len__(self) -> int:
        return len(self.table)

    @overload
    def __getitem__(self, index: int) -> Term: ...
    @overload
    def __getitem__(self, index: slice) -> Candidates: ...
    def __getitem__(self, index: int | slice) -> Term | Candidates:
        if isinstance(index, slice):
            return self.among(index)
        numbers = self.table[index].tolist()
        factors = tuple(self.variables[number - 1] for number in numbers if number)
        return Term.parse(Term(factors), self.signals)

    def __repr__(self) -> str:
        return f"<{len(self):,} candidate terms in {', '.join(self.signals)}>"


def read_lags(
    signals: Sequence[str], parameter: str, lags: Lags | Mapping[str, Lags] | None
) -> dict[str, list[int]]:
    """Return the lags that ``y_lags`` or ``u_lags`` gives each signal; none if it is None."""
    min_lag = 1 if parameter == "y_lags" else 0
    if lags is None:
        return {}
    if not isinstance(lags, Mapping):
        return dict.fromkeys(signals, _expand_lags(parameter, lags, min_lag))
    if set(lags) != set(signals):
        raise ValueError(f"{parameter} must give lags for each of {[*signals]}; got {[*lags]}")
    return {name: _expand_lags(parameter, lags[name], min_lag) for name in signals}


def _expand_lags(parameter: str, lags: Lags, min_lag: int) -> list[int]:
    if not isinstance(lags, Iterable):
        return list(range(1, check_integer(parameter, lags, 0, MAX_LAG) + 1))
    first_lags = islice(lags, MAX_LAG + 2)  # enough to reject a huge range without iterating it
    name = f"each lag in {parameter}"
    return sorted({check_integer(name, lag, min_lag, MAX_LAG) for lag in first_lags})


def _compute_sort_keys(table: IntArray) -> NDArray[Any]:
    """Return one integer for each row, which sorts as the rows do."""
    base = int(table.max(initial=0)) + 1
    width = table.shape[1]
    dtype = np.int64 if base**width < 2**63 else object
    digit_values = np.array([base**power for power in reversed(range(width))], dtype=dtype)
    return table.astype(dtype) @ digit_values


def _number_variables(variables: Iterable[Variable]) -> dict[Variable, int]:
    return {variable: number for number, variable in enumerate(dict.fromkeys(variables), 1)}


def _encode_term(term: Term, numbers: Mapping[Variable, int], width: int) -> list[int]:
    return [0] * (width - term.degree) + sorted(numbers[factor] for factor in term.factors)


@lru_cache(maxsize=4)
def _create_monomials(
    signals: tuple[str, ...], variables: tuple[Variable, ...], degree: int
) -> Candidates:
    rows = combinations_with_replacement(range(len(variables) + 1), degree)
    table = np.fromiter(chain.from_iterable(rows), dtype=np.int64).reshape(-1, degree)
    table.flags.writeable = False
    return Candidates(signals, variables, table)
