"""A conjecture about the thesis's code: the t-test uses the variance of the free-run residual."""

import functools
from dataclasses import dataclass

import numba
import numpy as np
from scipy import stats

import narxlib as nx

_RIDGE = 1e-12  # keeps a Gram block invertible when a burst of the output dominates its columns


@dataclass(frozen=True)
class FreeRunVariance:
    """Run ``selector`` with the t-test's noise variance taken from each model's free run.

    This contradicts line 39 of algorithm 3.2, which uses the one-step residual.
    """

    selector: nx.RaMSS

    def select(self, problem, rng):
        return self.selector.select(FreeRunProblem(problem), rng)


class FreeRunProblem:
    """A problem with one input ``u`` and one output ``y``, whose t-test uses free-run residuals."""

    def __init__(self, problem):
        self.problem = problem
        terms = list(problem.names)
        self.max_lag = max(lag for term in terms for _, lag in term.factors)
        regressors, target = get_regression(problem)
        self.gram = regressors @ regressors.T
        self.gram[np.diag_indices_from(self.gram)] *= 1 + _RIDGE
        self.moments = regressors @ target

        # Rows of y, u and ones, end to end. The linear regressors hold the initial samples.
        length = self.max_lag + len(target)
        signals = np.ones((3, length))
        for index, term in enumerate(terms):
            if len(term.factors) == 1:
                ((name, lag),) = term.factors
                signals["yu".index(name), self.max_lag - lag : length - lag] = regressors[index]
        signals[0, self.max_lag :] = target
        self.signals = signals.ravel()

        # Factor f of term j at sample k is signals[offsets[j, f] + k].
        self.offsets = np.full((len(terms), max(term.degree for term in terms)), 2 * length)
        for index, term in enumerate(terms):
            for position, (name, lag) in enumerate(term.factors):
                self.offsets[index, position] = "yu".index(name) * length - lag
        self.test_results = {}

    def __getattr__(self, name):
        return getattr(self.problem, name)

    def t_test(self, subsets, confidence):
        """Return each row of ``subsets`` without its insignificant terms, and the new errors."""
        kept = np.array([self.test_subset(subset, confidence) for subset in subsets])
        return kept, self.problem.errors(kept)

    def test_subset(self, subset, confidence):
        key = (subset.tobytes(), confidence)
        if key not in self.test_results:
            degrees_of_freedom = self.problem.n_rows - np.count_nonzero(subset)
            self.test_results[key] = find_significant_terms(
                subset,
                self.gram,
                self.moments,
                self.signals,
                self.offsets,
                self.max_lag,
                compute_critical_value(degrees_of_freedom, confidence),
            )
        return self.test_results[key]


@functools.cache
def compute_critical_value(degrees_of_freedom, confidence):
    return stats.t.ppf((1 + confidence) / 2, degrees_of_freedom)


def get_regression(problem):
    """Return the regressors, of shape (n_columns, n_rows), and the target, as they are scaled."""
    columns = problem.columns
    stop = len(columns.target)
    start = stop - problem.n_rows
    return columns.evaluate_columns(np.arange(problem.n_columns), start, stop), columns.target[
        start:
    ]


@numba.njit(cache=True)
def find_significant_terms(subset, gram, moments, signals, offsets, max_lag, critical_value):
    """Apply lines 37 to 45 to one model. A model whose free run diverges keeps no term."""
    indices = np.flatnonzero(subset)
    inverse = np.linalg.inv(gram[indices][:, indices])
    coefficients = inverse @ moments[indices]

    length = len(signals) // 3
    simulated = signals.copy()
    squared_error = 0.0
    for k in range(max_lag, length):
        output = 0.0
        for position, index in enumerate(indices):
            product = coefficients[position]
            for factor in range(offsets.shape[1]):
                product *= simulated[np.uint64(offsets[index, factor] + k)]
            output += product
        simulated[k] = output
        squared_error += (signals[k] - output) ** 2

    variance = squared_error / (length - max_lag - len(indices))
    significant = np.zeros_like(subset)
    thresholds = critical_value**2 * variance * np.diag(inverse)
    significant[indices] = coefficients**2 > thresholds
    return significant
