"""The candidates of the ensemble search, and the pools of them from which members are grown."""

from collections.abc import Mapping, Sequence
from functools import reduce

import numpy as np

from .._utils.types import BoolArray, IntArray
from ..data import Dataset
from ..terms import Candidates, Term, Variable
from ..terms.search_space import (
    DEFAULT_DEGREE,
    MAX_AUTOMATIC_DEGREE,
    SearchSpace,
    create_bounded_candidates,
    get_max_degree,
    get_max_short_lag,
)

# Each is the order in the output, and the inputs' lags after their dead time.
_LAG_STRUCTURES: list[tuple[int, Sequence[int]]] = [
    (1, range(3)),
    (2, range(3)),
    (3, range(5)),
    (5, range(6)),
    (3, [0, 1, 2, 3, 5, 7, 10]),
]
_HIGH_DEGREE_STRUCTURE = _LAG_STRUCTURES[1]
_WIDEST_STRUCTURE = (8, range(11))
# Every step of a search ranks a whole pool, so these bound its cost.
_MAX_POOL_SIZE = 700
_MAX_WIDE_POOL_SIZE = 2000


class CandidatePools:
    """Subsets of one candidate set, each as indices into it.

    Attributes:
        candidates: Every term that a member, or the final model, may have.
        forced: The terms that every model must have.
        member_pools: One pool for each lag structure and degree.
        wide_pool: The largest pool, for the final model on long data.
        hint_pool: The products of the variables in ``hint_terms``.
    """

    def __init__(
        self,
        dataset: Dataset,
        space: SearchSpace,
        dead_times: Mapping[str, int],
        hint_terms: Sequence[Term],
    ) -> None:
        names = dataset.names
        max_short_lag = get_max_short_lag(dataset)

        def list_variables(order: int, lags: Sequence[int], truncate: bool) -> list[Variable]:
            output_lags = range(min(order, max_short_lag) + 1)
            variables = space.list_variables(names[0], output_lags, truncate)
            for name, dead_time in dead_times.items():
                window = [dead_time + lag for lag in lags if lag <= max_short_lag]
                variables += space.list_variables(name, window, truncate)
            return variables

        degree = space.degree or DEFAULT_DEGREE
        max_size = min(_MAX_POOL_SIZE, dataset.count_complete_rows())
        member_sets = []
        for order, lags in _LAG_STRUCTURES:
            variables = list_variables(order, lags, truncate=True)
            for pool_degree in range(1, get_max_degree(len(variables), degree, max_size) + 1):
                member_sets.append(Candidates.products(names, variables, pool_degree))
        high_degree_set = create_bounded_candidates(
            names,
            list_variables(*_HIGH_DEGREE_STRUCTURE, truncate=True),
            space.degree or MAX_AUTOMATIC_DEGREE,
            max_size,
        )
        if high_degree_set.degrees.max() > degree:
            member_sets.append(high_degree_set)
        wide_variables = list_variables(*_WIDEST_STRUCTURE, truncate=False)
        wide_set = create_bounded_candidates(names, wide_variables, degree, _MAX_WIDE_POOL_SIZE)
        wide_set = wide_set.joined(high_degree_set)
        hint = Candidates.listed(names, hint_terms)
        hint_degree = int(hint.degrees.max(initial=1))
        hint_set = create_bounded_candidates(names, hint.in_use(), hint_degree, _MAX_POOL_SIZE)
        hint_set = hint_set.joined(hint)

        union = reduce(Candidates.joined, [*member_sets, hint_set], wide_set)
        self.candidates = space.apply_term_constraints(union)
        self.forced = [self.candidates.index(term) for term in space.included]
        self._is_identifiable = _find_identifiable_powers(dataset, self.candidates)
        self.member_pools = [self._find_pool(terms) for terms in member_sets]
        self.wide_pool = self._find_pool(wide_set)
        self.hint_pool = self._find_pool(hint_set)

    def _find_pool(self, terms: Candidates) -> IntArray:
        return np.flatnonzero(self.candidates.marks(terms) & self._is_identifiable)


def _find_identifiable_powers(dataset: Dataset, candidates: Candidates) -> BoolArray:
    """Unmark n-th powers of a signal with n levels: its lower powers span the same space."""
    complete_values = dataset.values[:, dataset.find_complete_rows()]
    level_counts = {
        name: len(np.unique(signal))
        for name, signal in zip(dataset.names, complete_values, strict=True)
    }
    limits = np.array([np.inf, *(level_counts[name] for name, _ in candidates.variables)])
    powers = (candidates.table[:, :, None] == candidates.table[:, None, :]).sum(axis=2)
    return np.asarray((powers < limits[candidates.table]).all(axis=1))
