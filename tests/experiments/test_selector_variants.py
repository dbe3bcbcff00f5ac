"""The selectors that only the sensitivity studies use, against literal computations."""

import numpy as np
import pytest
from experiment_runner import EXPERIMENT_DIRECTORY
from narxbook import build_regression
from narxbook.readings import CALIBRATED, READINGS
from scipy import stats

import narxlib as nx

CANDIDATES = {"y_lags": 4, "u_lags": 4, "degree": 3}


class ProblemRecorder:
    def select(self, problem, rng):
        self.problem = problem
        return nx.Selection(np.arange(1), problem.names)


def find_significant_terms(terms, u, y, confidence):
    """Return the terms that pass a t-test with the variance of the free-run residual."""
    regressors, target = build_regression(terms, u, y, max_lag=4)
    coefficients = np.linalg.lstsq(regressors, target)[0]
    model = nx.Model(dict(zip(terms, coefficients, strict=True)), inputs=["u"])
    try:
        residuals = (y - model.simulate(u, initial=y[:4]))[4:]
    except nx.DivergenceError:
        return set()
    degrees_of_freedom = len(target) - len(terms)
    variance = residuals @ residuals / degrees_of_freedom
    standard_errors = np.sqrt(variance * np.diag(np.linalg.inv(regressors.T @ regressors)))
    critical_value = stats.t.ppf((1 + confidence) / 2, degrees_of_freedom)
    passed = np.abs(coefficients) > critical_value * standard_errors
    return {terms[index] for index in np.flatnonzero(passed)}


@pytest.mark.parametrize("name", ["S1", "S4"])
def test_free_run_t_test_matches_literal_version(name, monkeypatch):
    monkeypatch.syspath_prepend(EXPERIMENT_DIRECTORY)
    from free_run_variance import FreeRunProblem

    u, y = nx.systems.THESIS[name].generate(500, seed=0)
    recorder = ProblemRecorder()
    nx.identify(u, y, **CANDIDATES, selector=recorder)
    problem = recorder.problem
    subsets = np.random.default_rng(0).random((60, problem.n_columns)) < 0.03
    subsets[:, 1] = True
    kept, _ = FreeRunProblem(problem).t_test(subsets, 0.997)
    assert (kept != problem.t_test(subsets, 0.997)[0]).any()
    for subset, kept_subset in zip(subsets, kept, strict=True):
        terms = [problem.names[index] for index in np.flatnonzero(subset)]
        kept_terms = {problem.names[index] for index in np.flatnonzero(kept_subset)}
        assert kept_terms == find_significant_terms(terms, u, y, 0.997)


def test_read_off_rules_change_only_selected_terms():
    size_changes = []
    for seed in range(12):
        u, y = nx.systems.S4.generate(500, seed)
        calibrated, lax, retested = (
            nx.identify(u, y, **CANDIDATES, selector=reading.create_selector("C-RaMSS")).selection
            for reading in (CALIBRATED, READINGS["RIP over 0.1"], READINGS["final t-test"])
        )
        np.testing.assert_array_equal(retested.rips, calibrated.rips)
        np.testing.assert_array_equal(lax.indices, np.flatnonzero(calibrated.rips[-1] > 0.1))
        assert set(retested.terms) <= set(calibrated.terms)
        size_changes.append(len(retested.terms) - len(calibrated.terms))
    assert min(size_changes) < 0
