"""SubsetSearch against exhaustive enumeration of a literal transcription of its cost."""

import math
import tracemalloc

import literal
import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import compute_lstsq_error, get_term_texts, list_subsets

import narxlib as nx

pytestmark = pytest.mark.filterwarnings("error")


def compute_literal_cost(terms, error, row_count, variable_count, degree, caution):
    variables = {factor for term in terms for factor in term.factors}
    v = len(variables)
    k = len(terms)
    variable_choices = max(math.comb(variable_count, i) for i in range(v + 1))
    code_length = math.log(variable_choices / math.factorial(k))
    code_length += sum(math.log(lag) for _, lag in variables)
    for term in terms:
        term_choices = v + 1 if term.degree <= 1 else math.comb(v + term.degree - 1, term.degree)
        code_length += math.log(degree * term_choices)
    return (row_count - k) * math.log(error) + k * math.log(row_count) + 2 * caution * code_length


@pytest.mark.parametrize("seed", range(4))
def test_selection_runner_up_and_probabilities_match_enumeration(seed):
    u, y = nx.systems.S6.generate(120, seed)
    space = {"y_lags": 2, "u_lags": 1, "degree": 2}
    run = nx.identify(u, y, **space, selector=nx.SubsetSearch(caution=0.7), noise_lags=0).selection

    X, target = literal.build_regressors(u, y, **space)
    costs = {}
    for subset in list_subsets(10):
        terms = [run.candidates[j] for j in subset]
        error = compute_lstsq_error(X, target, subset)
        costs[subset] = compute_literal_cost(
            terms, error, row_count=len(X), variable_count=3, degree=2, caution=0.7
        )
    best, second, *_ = sorted(costs, key=costs.get)
    runner_up, _ = run.runners_up[0]
    assert tuple(run.indices) == best
    assert runner_up == second
    assert run.cost == pytest.approx(costs[best])

    weights = np.exp([(costs[best] - cost) / 2 for cost in costs.values()])
    masks = np.array([[j in subset for j in range(10)] for subset in costs])
    assert_allclose(run.term_probabilities, weights @ masks / weights.sum(), atol=0.1)


@pytest.mark.parametrize("name", nx.systems.THESIS)
def test_noiseless_data_give_true_terms(name):
    system = nx.systems.THESIS[name].replace(noise=nx.systems.Gaussian(0))
    for seed in range(10):
        model = nx.identify(*system.generate(500, seed), seed=seed)
        assert get_term_texts(model) == get_term_texts(system.model)
        assert model.noise == nx.Noise()


def test_long_lags_allocate_no_full_gram_matrix():
    truth = nx.Model({"y(k-1)": 0.4, "u(k-37)": 1.0, "y(k-12)*u(k-55)": 0.5})
    system = nx.systems.System(truth, nx.systems.Uniform(-1, 1), nx.systems.Gaussian(0.01))
    u, y = system.generate(2000)
    nx.identify(u, y, degree=1)  # loads the kernels before the measurement
    tracemalloc.start()
    try:
        model = nx.identify(u, y, y_lags=60, u_lags=60, degree=2)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert get_term_texts(model) == get_term_texts(truth)
    gram_bytes = 8 * math.comb(122, 2) ** 2
    assert peak_bytes < gram_bytes / 4
