"""The scikit-learn estimators."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import generate_first_order, get_coefficients, get_term_texts

import narxlib as nx
from narxlib.sklearn import NARXRegressor, TermSelector

FIRST_ORDER_COEFFICIENTS = {"y(k-1)": 0.5, "u(k-1)": 1.0}
ROW_ORDER_CHECKS = {
    "check_methods_sample_order_invariance": "a prediction depends on the rows before it",
    "check_methods_subset_invariance": "a batch of rows lacks the rows before it",
}


def create_regressor(**settings):
    return NARXRegressor(**{"y_lags": 2, "u_lags": 2, "degree": 1, **settings})


def generate_samples(n=300, **settings):
    """Return first-order data with the input as a matrix of one column."""
    u, y = generate_first_order(n, **settings)
    return u[:, None], y


def get_expected_failures(estimator):
    return ROW_ORDER_CHECKS if isinstance(estimator, NARXRegressor) else {}


@pytest.mark.filterwarnings("ignore:No features were selected", "ignore::narxlib.Notice")
@parametrize_with_checks(
    [
        TermSelector(),
        create_regressor(y_lags=1, u_lags=[0], noise_lags=0, focus="prediction"),
    ],
    expected_failed_checks=get_expected_failures,
)
def test_sklearn_estimator_checks(estimator, check):
    if check.func.__name__ in get_expected_failures(estimator):
        # The checks' rows are independent, so only a forced term makes the model dynamic.
        estimator = clone(estimator).set_params(include="y(k-1)")
    check(estimator)


def test_term_selector_keeps_feature_names():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 20))).add_prefix("f")
    selector = TermSelector().fit(frame, frame["f3"] - frame["f11"] + 5)
    assert list(selector.get_feature_names_out()) == ["f3", "f11"]


def test_default_regressor_identifies_system_and_pickles():
    u, y = nx.systems.S3.generate(500, seed=0)
    regressor = NARXRegressor().fit(u[:, None], y)
    assert get_term_texts(regressor.model_) == get_term_texts(nx.systems.S3.model)
    restored = pickle.loads(pickle.dumps(regressor))
    assert_array_equal(restored.predict(u[:, None]), regressor.predict(u[:, None]))


def test_fit_forwards_parameters_and_resets_state():
    settings = {"selector": nx.FROE(n_terms=3), "include": ["u(k-2)"], "exclude": ["y(k-1)"]}
    X, y = generate_samples(noise=0.1)
    expected = nx.identify(X, y, **create_regressor(**settings).get_params())
    assert "u(k-2)" in get_term_texts(expected)
    assert "y(k-1)" not in get_term_texts(expected)
    other = pd.DataFrame({"u": y, "v": y[::-1]})
    regressor = clone(create_regressor(**settings)).fit(other, X[:, 0]).fit(X, y)
    assert get_coefficients(regressor.model_) == get_coefficients(expected)
    assert not hasattr(regressor, "feature_names_in_")


@pytest.mark.parametrize(
    ("scoring", "min_score"), [(None, 0.999), ("neg_mean_squared_error", -0.05)]
)
def test_grid_search_over_pipeline_finds_lags(scoring, min_score):
    u, noise = np.random.default_rng(0).normal(size=(2, 600))
    y = 101325 + nx.Model({"y(k-2)": -0.6, "u(k-3)": 1}).simulate(u) + 0.01 * noise
    pipeline = make_pipeline(StandardScaler(), create_regressor(noise_lags=0))
    grid = {"narxregressor__y_lags": [[1], [2], [3]], "narxregressor__u_lags": [[1], [3], [5]]}
    search = GridSearchCV(pipeline, grid, cv=TimeSeriesSplit(3), scoring=scoring)
    search.fit(300 + u[:, None], y)
    assert search.best_params_ == {"narxregressor__y_lags": [2], "narxregressor__u_lags": [3]}
    assert search.score(300 + u[:, None], y) > min_score


def test_score_uses_only_initial_outputs():
    u = np.random.default_rng(0).normal(size=(400, 1))
    y = nx.Model({"y(k-1)": 0.999, "u(k-1)": 1}).simulate(u, [500])
    regressor = create_regressor().fit(u[:300], y[:300])
    assert regressor.score(u[300:], y[300:]) == pytest.approx(1)
    assert_allclose(regressor.predict(u[300:], initial=y[300:301]), y[300:])

    # A score that used later outputs would follow this step.
    stepped = y[300:] + 10 * (np.arange(100) >= 50)
    expected = 1 - 50 * 10**2 / (99 * stepped[1:].var())
    assert regressor.score(u[300:], stepped) == pytest.approx(expected)
    assert regressor.score(u[300:], stepped, np.arange(100) < 50) == pytest.approx(1)


def test_predict_starts_from_operating_point():
    X, y = generate_samples()
    regressor = create_regressor().fit(X + 3, y + 5)
    initial_error = 0.5 * y.mean() + X.mean() - y[0]
    assert_allclose(regressor.predict(X + 3), y + 5 + initial_error * 0.5 ** np.arange(300))


@pytest.mark.filterwarnings("ignore:.*(non-finite|invalid value)", "ignore::narxlib.Notice")
def test_grid_search_rejects_diverging_model():
    y = np.r_[0.99**2.0 ** np.arange(10), np.linspace(2, 3, 30)]
    X = np.zeros((40, 1))
    regressor = create_regressor(y_lags=1, u_lags=0, focus="prediction")
    search = GridSearchCV(regressor, {"degree": [2, 1]}, cv=[np.split(np.arange(40), [10])])
    search.fit(X, y)
    assert search.cv_results_["mean_test_score"][0] == -np.inf
    assert search.best_params_ == {"degree": 1}
    regressor.set_params(degree=2).fit(None, y[:10])
    with pytest.raises(nx.DivergenceError):
        regressor.predict(None, [2], steps=30)


def test_nan_row_separates_recordings():
    first_X, first_y = generate_samples(start=10)
    second_X, second_y = generate_samples(seed=1, start=-10)
    X = np.vstack([first_X, [np.nan], second_X])
    y = np.r_[first_y, np.nan, second_y]
    regressor = create_regressor().fit(X, y)
    assert get_coefficients(regressor.model_) == pytest.approx(FIRST_ORDER_COEFFICIENTS, abs=1e-12)
    assert regressor.score(X, y) == pytest.approx(1)
    separate_runs = [regressor.predict(first_X), [np.nan], regressor.predict(second_X)]
    assert_array_equal(regressor.predict(X), np.concatenate(separate_runs))
    with pytest.raises(ValueError, match="u is NaN at position 300"):
        regressor.predict(X, initial=y[:2])
    with pytest.raises(ValueError, match="u is NaN at position 300"):
        create_regressor().fit(second_X, second_y).predict(X)


def test_score_of_finite_divergence_is_minus_infinity():
    X, y = generate_samples(20)
    regressor = create_regressor().fit(X, nx.Model({"y(k-1)": 1.1, "u(k-1)": 1}).simulate(X))
    X, y = generate_samples()
    assert np.isfinite(regressor.predict(X)).all()
    assert regressor.score(X, y) == -np.inf


def test_score_with_too_few_samples_raises():
    X, y = generate_samples()
    with pytest.raises(ValueError, match="1 are left to score"):
        create_regressor().fit(X, y).score(X[:2], y[:2])


def test_coupled_outputs_use_column_names():
    u, y = generate_first_order()
    X = pd.DataFrame({"débit <b>": u})
    outputs = pd.DataFrame({"=top": y, "$low": np.r_[0, 0, y[:-2] ** 2]})
    regressor = create_regressor(degree=2).fit(X, outputs)
    assert get_term_texts(regressor.model_.equations["=top"]) == {"=top(k-1)", "débit <b>(k-1)"}
    assert_allclose(regressor.predict(X, outputs[:2]), outputs, atol=1e-9)
    assert regressor.predict(X).shape == (300, 2)
    assert regressor.score(X, outputs.to_numpy().tolist()) == pytest.approx(1)


def test_regressor_without_input():
    y = [1, 2, 3, 5, 8, 13, 21, 34, 55, 89]
    regressor = create_regressor().fit(None, y)
    assert_allclose(regressor.predict(None, y, steps=3)[10:], [144, 233, 377])
    assert regressor.predict(None, steps=3).shape == (3,)
    assert regressor.score(None, y) == pytest.approx(1)
