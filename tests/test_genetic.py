"""The genetic algorithm against its literal version and exhaustive search."""

import literal
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import (
    compute_lstsq_error,
    evaluate_textbook_criterion,
    generate_ambiguous_regression,
    list_subsets,
)

import narxlib as nx
from narxlib.selectors.genetic import crossed

pytestmark = pytest.mark.filterwarnings("error")

X, TARGET = generate_ambiguous_regression()


@pytest.fixture(scope="module")
def subset_errors():
    return {subset: compute_lstsq_error(X, TARGET, subset) for subset in list_subsets(10)}


def parse_bits(text):
    return np.array(list(text)) == "1"


def test_crossover_thesis_example_3():
    first, second = crossed(parse_bits("1010001001"), parse_bits("1110101011"), cut=5)
    # The thesis prints the first parent instead of the first child.
    assert_array_equal(first, parse_bits("1010001011"))
    assert_array_equal(second, parse_bits("1110101001"))


def test_generations_match_literal():
    u, y = nx.systems.S2.generate(300, seed=0)
    settings = {
        "population": 41,
        "generations": 12,
        "tournament_size": 3,
        "crossover": 0.7,
        "elite": 2,
    }
    rng = np.random.default_rng(5)
    history = literal.run_genetic(*literal.build_regressors(u, y, 2, 2, 3), rng, **settings)
    models, costs = zip(*history, strict=True)
    selector = nx.Genetic(patience=None, **settings)
    run = nx.identify(u, y, y_lags=2, u_lags=2, degree=3, selector=selector, seed=5).selection
    assert_allclose(run.frequencies, np.mean(models, axis=1))
    assert_allclose(run.mean_sizes, np.sum(models, axis=2).mean(axis=1))
    assert_allclose(run.best_costs, np.min(costs, axis=1))
    assert_allclose(run.median_costs, np.median(costs, axis=1))


@pytest.mark.parametrize(
    ("selector", "message"),
    [
        (nx.Genetic(population=10_000), "population times the 2500 candidates"),
        (nx.Genetic(population=4, mutation=0.5), r"has \d+ terms, and the limit is 1000"),
    ],
    ids=["population", "model"],
)
def test_size_limit_raises(selector, message):
    wide_matrix = np.random.default_rng(0).standard_normal((20, 2500))
    with pytest.raises(ValueError, match=message):
        nx.select(wide_matrix, wide_matrix[:, 0], selector=selector)


@pytest.mark.parametrize("parents", ["tournament", "roulette"])
@pytest.mark.parametrize("name", ["compact", "mdl", "aic", "fpe", "mse"])
def test_selection_is_exhaustive_optimum(subset_errors, parents, name):
    def compute_cost(subset):
        return evaluate_textbook_criterion(name, subset_errors[subset], len(subset), *X.shape)

    expected = min(subset_errors, key=compute_cost)
    # So small a population is unlikely to start with the optimum of the 1024 subsets.
    selector = nx.Genetic(population=30, parents=parents, criterion=name)
    for seed in range(3):
        run = nx.select(X, TARGET, selector=selector, seed=seed)
        assert_array_equal(run.indices, expected)
        assert run.converged
        assert (np.diff(run.best_costs) < 1e-12).all()


@pytest.mark.parametrize("parents", ["tournament", "roulette"])
def test_parent_selection_alone_lowers_median_cost(parents):
    selector = nx.Genetic(
        parents=parents, crossover=0, mutation=0, elite=0, patience=None, generations=40
    )
    run = nx.select(X, TARGET, selector=selector)
    assert len(run.best_costs) == 40
    assert run.best_costs.min() == pytest.approx(run.best_costs[0])
    excess_costs = run.median_costs - run.best_costs[0]
    assert excess_costs[-1] < excess_costs[0] / 4


def test_mutation_probability_one_flips_every_bit():
    selector = nx.Genetic(
        population=2000, mutation=1, elite=0, tournament_size=1, patience=None, generations=2
    )
    run = nx.select(X[:10], TARGET[:10], selector=selector)
    assert run.frequencies[0].max() < 0.4
    assert_allclose(run.frequencies[1], 1 - run.frequencies[0], atol=0.05)


def test_generation_limit_warns():
    with pytest.warns(nx.ConvergenceNotice, match="did not converge within generations=3"):
        run = nx.select(X, TARGET, selector=nx.Genetic(generations=3))
    assert not run.converged
