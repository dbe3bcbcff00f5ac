"""Choose the candidates: start with short lags, and add lags and powers that the data require."""

from collections.abc import Iterable

import numpy as np

from .._utils.checks import create_rng
from .._utils.types import BoolArray, FloatArray
from ..data import Dataset
from ..estimation.spikes import estimate_robust_deviation, find_spikes
from ..matrices import TermMatrix
from ..matrices.term_matrix import find_equation_rows
from ..regression import EXACT_ERROR, Problem
from ..selectors.description_length import MAX_SHORT_MODEL_SIZE
from ..selectors.search import SubsetSearch
from ..terms import Candidates, Term, Variable
from ..terms.search_space import (
    DEFAULT_DEGREE,
    MAX_AUTOMATIC_DEGREE,
    SearchSpace,
    create_bounded_candidates,
    get_max_degree,
    get_max_screened_lag,
    get_max_short_lag,
)

INITIAL_MAX_LAG = 4
"""Lags up to this are always candidates, as in the thesis."""

# These bound the cost of screening, and of the search that follows it.
_MAX_INITIAL_CANDIDATES = 5000
_MAX_ADDED_CANDIDATES = 1500
_MAX_CANDIDATES_PER_SAMPLE = 10
_MAX_SCREENED_SAMPLES = 20_000
_MAX_PARTNER_COUNT = 6  # selected variables that each screened variable is multiplied with
_MAX_EXPANSIONS = 4
_MIN_ROW_COUNT = 5 * INITIAL_MAX_LAG
_MIN_SCREENED_ROWS = 3  # fewer have no significance threshold
_LAG_NEIGHBOURHOOD = 2  # a new lag brings this many neighbours on each side
# The fraction of the error that a screened term must remove: more if it is a long lag of a signal
# that already acts at a shorter one.
_MIN_GAIN = 0.05
_MIN_LONG_LAG_GAIN = 0.2
_WINSORISING_DEVIATIONS = 4.0
# In data with gaps, every variable costs rows. Optional ones may cost any beyond the first number,
# which is enough to select among the initial candidates, and otherwise up to this fraction.
_SUFFICIENT_ROW_COUNT = 200
_MAX_LOST_ROW_FRACTION = 0.5


def choose_candidates(dataset: Dataset, space: SearchSpace, seed: int) -> Candidates:
    """Return the candidates for the first signal of ``dataset``."""
    variables = _list_initial_variables(dataset, space)
    max_count = min(_MAX_CANDIDATES_PER_SAMPLE * dataset.sample_count, _MAX_INITIAL_CANDIDATES)
    degree = space.degree or get_max_degree(len(variables), DEFAULT_DEGREE, max_count)
    candidates = space.apply_term_constraints(Candidates.products(dataset.names, variables, degree))
    if space.degree and set(space.lags) >= set(dataset.names):
        return candidates
    dataset = dataset.take_head(_MAX_SCREENED_SAMPLES)
    rng = create_rng(seed)
    for _ in range(_MAX_EXPANSIONS):
        expanded = _expand_candidates(dataset, space, candidates, rng)
        if expanded is None:
            break
        candidates = space.apply_term_constraints(expanded)
    return candidates


def get_min_row_count(available_count: int) -> float:
    """Return how many of the available rows must remain when optional variables are added."""
    return min(_SUFFICIENT_ROW_COUNT, (1 - _MAX_LOST_ROW_FRACTION) * available_count)


def _count_rows(dataset: Dataset, variables: Iterable[Variable]) -> int:
    return int(np.count_nonzero(find_equation_rows(dataset, variables, 0)))


def _list_initial_variables(dataset: Dataset, space: SearchSpace) -> list[Variable]:
    """Return the lags up to `INITIAL_MAX_LAG`, or fewer if the data are short or have many gaps."""

    def list_variables(max_lag: int) -> list[Variable]:
        lags = range(max_lag + 1)
        return [variable for name in dataset.names for variable in space.list_variables(name, lags)]

    max_lag = min(space.get_screened_lag(dataset), INITIAL_MAX_LAG)
    while max_lag > 1 and _count_rows(dataset, list_variables(max_lag)) < get_min_row_count(
        _count_rows(dataset, list_variables(1))
    ):
        max_lag -= 1
    return list_variables(max(max_lag, 1))


def _expand_candidates(
    dataset: Dataset, space: SearchSpace, candidates: Candidates, rng: np.random.Generator
) -> Candidates | None:
    """Add the best significant term outside ``candidates``, and its neighbours, if there is one."""
    matrix = TermMatrix(dataset, candidates)
    if matrix.row_count < _MIN_ROW_COUNT or not len(candidates):
        return None
    problem = Problem(matrix, map(candidates.index, space.included), quiet=True)
    indices = SubsetSearch(restarts=1).select(problem, rng).indices
    selected = candidates.among(indices)
    coefficients = problem.coefficients(indices.tolist())
    residuals = matrix.compute_residuals(indices, coefficients)
    spikes = find_spikes(matrix, indices, coefficients, is_clean_fit=False)
    bound = _WINSORISING_DEVIATIONS * estimate_robust_deviation(residuals[matrix.rows])

    screened = selected.joined(_list_screened_terms(dataset, space, selected), ordered=False)
    screened = screened.excluding(space.excluded)
    # Requiring every screened lag would leave no row, so gaps in those are filled.
    rows = find_equation_rows(dataset, selected.in_use(), screened.max_lag)
    screened_matrix = TermMatrix(dataset.fill_gaps(), screened, rows=rows)
    if screened_matrix.row_count < _MIN_SCREENED_ROWS:
        return None
    if bound:
        _winsorise_output(screened_matrix, residuals, bound, spikes)
    term = _find_significant_term(screened_matrix, selected, candidates)
    if term is None:
        return None

    variables = {*selected.in_use(), *term.factors}
    max_short_lag = get_max_short_lag(dataset)
    for name, lag in set(term.factors) - set(candidates.variables):
        max_lag = max_short_lag if lag <= max_short_lag else get_max_screened_lag(dataset)
        lags = range(lag - _LAG_NEIGHBOURHOOD, min(lag + _LAG_NEIGHBOURHOOD, max_lag) + 1)
        variables.update(space.list_variables(name, lags))
    required_count = _count_rows(dataset, [*candidates.variables, *term.factors])
    if required_count < _MIN_ROW_COUNT:
        return None
    if _count_rows(dataset, [*candidates.variables, *variables]) < get_min_row_count(
        required_count
    ):
        variables = {*selected.in_use(), *term.factors}
    degree = space.degree or max(term.degree, DEFAULT_DEGREE)
    added = create_bounded_candidates(
        dataset.names, sorted(variables), degree, _MAX_ADDED_CANDIDATES
    )
    return candidates.joined(added.including([term]))


def _winsorise_output(
    matrix: TermMatrix, residuals: FloatArray, bound: float, spikes: BoolArray
) -> None:
    """Limit the residuals to ``bound``: among so many terms, some would explain any outlier."""
    excess = residuals - np.clip(residuals, -bound, bound)
    matrix.target -= excess * matrix.rows
    matrix.output_signal[:] -= excess * spikes


def _find_significant_term(
    matrix: TermMatrix, selected: Candidates, candidates: Candidates
) -> Term | None:
    """Return the best new column of ``matrix``, whose first columns are the ``selected`` terms."""
    screened = matrix.names
    problem = Problem(matrix, quiet=True)
    error, gains = problem.additions(range(len(selected)))
    # Beside a long model, which only approximates the plant, a long lag fits a chance pattern.
    long_lag_gain = _MIN_LONG_LAG_GAIN if len(selected) <= MAX_SHORT_MODEL_SIZE else np.inf
    active_signals = {name for name, _ in selected.in_use()}
    max_short_lag = get_max_short_lag(matrix.dataset)
    variable_gains = [
        long_lag_gain if lag > max_short_lag and name in active_signals else _MIN_GAIN
        for name, lag in screened.variables
    ]
    min_gains = np.array([_MIN_GAIN, *variable_gains])[screened.table].max(axis=1)
    # The extended BIC, with prior odds of 1 to 10.
    bic_gain = -np.expm1(-np.log(100 * problem.n_rows * len(screened) ** 2) / problem.n_rows)
    gains[screened.marks(candidates) | (gains < error * np.maximum(min_gains, bic_gain))] = 0.0
    if error <= EXACT_ERROR or not gains.any():
        return None
    return screened[int(gains.argmax())]


def _list_screened_terms(dataset: Dataset, space: SearchSpace, selected: Candidates) -> Candidates:
    """Return each lagged signal alone, squared, cubed, and times its neighbour or a selected
    variable; and the higher products of the selected variables."""
    lags = range(get_max_screened_lag(dataset) + 1)
    selected_variables = selected.in_use()
    variables = [
        variable for name in dataset.names for variable in space.list_variables(name, lags)
    ]
    variables += [variable for variable in selected_variables if variable not in variables]

    # As in `Candidates.table`, variables are numbered from 1, and 0 is the factor 1.
    numbers = np.arange(1, len(variables) + 1)
    zeros = np.zeros_like(numbers)
    partners = [zeros, numbers, np.maximum(numbers - 1, 1)]
    for variable in selected_variables[:_MAX_PARTNER_COUNT]:
        partners.append(np.full_like(numbers, variables.index(variable) + 1))
    products = [np.column_stack([zeros, partner, numbers]) for partner in partners]
    cubes = np.column_stack([numbers, numbers, numbers])
    table = np.sort(np.vstack([*products, cubes]), axis=1)
    table = table[np.count_nonzero(table, axis=1) <= (space.degree or DEFAULT_DEGREE)]
    higher_products = create_bounded_candidates(
        dataset.names,
        selected_variables,
        space.degree or MAX_AUTOMATIC_DEGREE,
        _MAX_ADDED_CANDIDATES,
    )
    return Candidates(dataset.names, tuple(variables), table).joined(higher_products)
