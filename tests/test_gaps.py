"""A gap costs only the rows that need the missing sample."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from support import get_coefficients

import narxlib as nx
from narxlib.sklearn import NARXRegressor

pytestmark = pytest.mark.filterwarnings("error")


def generate_delayed(delay, length=2000):
    rng = np.random.default_rng(delay)
    u = rng.uniform(-1, 1, length)
    y = lfilter([0] * delay + [0.5], [1, -0.8], u) + lfilter(
        [1], [1, -0.8], rng.normal(0, 0.02, length)
    )
    return pd.DataFrame({"u": u, "y": y}, pd.date_range("2026", periods=length, freq="min"))


def blank_at_random(values, fraction, seed=0):
    return values.mask(np.random.default_rng(seed).random(len(values)) < fraction)


def fit_library(table):
    return nx.identify(table.drop(columns="y"), table.y)


def fit_estimator(table):
    return NARXRegressor().fit(table.drop(columns="y"), table.y).model_


@pytest.fixture(params=[fit_library, fit_estimator])
def fit(request):
    return request.param


@pytest.mark.parametrize("names", ["y", "u", "uy"])
@pytest.mark.parametrize(("delay", "fraction"), [(60, 0.02), (25, 0.1), (7, 0.3)])
def test_dead_time_is_found_among_scattered_gaps(fit, names, delay, fraction):
    table = generate_delayed(delay)
    for name in names:
        table[name] = blank_at_random(table[name], fraction)
    with pytest.warns() if names == "u" and fraction > 0.2 else np.errstate():
        model = fit(table)
    expected = {"y(k-1)": 0.8, f"u(k-{delay})": 0.5}
    assert get_coefficients(model) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("name", "lost_count"), [("y", 2), ("u", 1)])
def test_one_gap_costs_one_row_for_each_use(name, lost_count):
    table = generate_delayed(20)
    complete = fit_library(table)
    table.loc[table.index[1000], name] = np.nan
    model = fit_library(table)
    assert model.rows_used == complete.rows_used - lost_count
    assert np.isnan(model.predict(table.u, table.y)).sum() == 20 + 1


def test_coefficients_are_least_squares_on_the_available_rows():
    table = generate_delayed(3)
    table["y"] = blank_at_random(table.y, 0.1)
    model = nx.identify(table.u, table.y, y_lags=4, u_lags=4, degree=1, selector=nx.FROE(n_terms=2))
    rows = pd.concat([table.y.shift(1), table.u.shift(3), table.y], axis=1)[4:].dropna().to_numpy()
    np.testing.assert_allclose(model.coefficients, np.linalg.lstsq(rows[:, :2], rows[:, 2])[0])
    assert model.rows_used == len(rows)


def test_no_row_spans_two_recordings():
    first = generate_delayed(20, 300)
    second = 3 * first[::-1].set_axis(first.index)
    terms = ["y(k-1)", "u(k-20)"]
    assert nx.identify([first.u, second.u], [first.y, second.y], terms=terms).rows_used == 2 * 280
    joined = np.vstack([first, [np.nan, np.nan], second])
    regressor = NARXRegressor(y_lags=[1], u_lags=[20], degree=1).fit(joined[:, :1], joined[:, 1])
    assert regressor.model_.rows_used == 2 * 280


@pytest.mark.parametrize("fraction", [0.5, 0.95, 1.0])
def test_unused_sparse_input_costs_no_row(fit, fraction):
    table = generate_delayed(1)
    complete = fit(table)
    other = pd.Series(np.random.default_rng(9).normal(size=len(table)), table.index)
    table["other"] = blank_at_random(other, fraction)
    with pytest.warns(nx.MissingInputNotice, match="other.*no effect"):
        model = fit(table)
    assert get_coefficients(model) == pytest.approx(get_coefficients(complete))
    assert model.rows_used == complete.rows_used
    inputs = table[["u", "other"]]
    np.testing.assert_allclose(model.simulate(inputs), complete.simulate(table.u))
    np.testing.assert_allclose(model.predict(inputs, table.y), complete.predict(table.u, table.y))
    report = nx.validate(model, inputs, table.y)
    assert report.free_run_rmse == pytest.approx(
        nx.validate(complete, table.u, table.y).free_run_rmse
    )


@pytest.mark.parametrize("term", ["w(k-2)", "w(k-9)^2", "u(k-1)*w(k-1)"])
def test_sparse_input_with_an_effect_is_kept(fit, term):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(-1, 1, (2000, 2)), columns=["u", "w"])
    plant = nx.Model({"y(k-1)": 0.5, "u(k-1)": 1.0, term: 0.7})
    table["y"] = plant.simulate(table)
    table["w"] = blank_at_random(table.w, 0.8)
    with pytest.warns(nx.MissingInputNotice, match="w.*only its lags"):
        model = fit(table)
    assert get_coefficients(model) == pytest.approx(get_coefficients(plant))


def test_validation_names_a_missing_lag_among_scattered_gaps():
    table = generate_delayed(20).sample(frac=0.85, random_state=0)
    report = nx.validate(nx.Model({"y(k-1)": 0.8}, inputs=["u"]), table.u, table.y)
    assert "e correlates with u at lag 20" in repr(report)


@pytest.mark.parametrize("fraction", [0.01, 0.15])
def test_free_run_fit_among_scattered_gaps(fraction):
    rng = np.random.default_rng(0)
    u = np.repeat(rng.uniform(-2, 2, 100), 6)
    clean = np.tanh(lfilter([0, 0, 0.3], [1, -0.7], u))
    y = blank_at_random(pd.Series(clean + rng.normal(0, 0.02, 600)), fraction)
    model = nx.identify(u, y, focus="simulation")
    assert np.std(model.simulate(u)[20:] - clean[20:]) < 0.1


def test_output_sampled_slower_than_input_is_validated():
    u = np.random.default_rng(0).uniform(-1, 1, 300)
    model = nx.Model({"y(k-3)": 0.5, "u(k-1)": 1.0})
    y = np.where(np.arange(300) % 3, np.nan, model.simulate(u))
    np.testing.assert_allclose(model.predict(u, y)[3::3], y[3::3])
    assert nx.validate(model, u, y).one_step_rmse < 1e-12


def test_contributions_keep_the_index_of_a_dict_of_series():
    table = generate_delayed(1, 30)
    frame = nx.Model({"u(k-1)": 1.0}).contributions({"u": table.u}, {"y": table.y})
    assert frame.index.equals(table.index)
