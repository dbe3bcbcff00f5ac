"""A model's tables, and what its plots draw."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import generate_first_order

import narxlib as nx

pytestmark = pytest.mark.filterwarnings("error")

FIRST_ORDER = nx.Model({"y(k-1)": 0.5, "u(k-1)": 1.0}, noise_variance=0.01)
COUPLED = nx.CoupledModel(
    [
        nx.Model({"a(k-1)": 0.5, "u(k)": 1}, output="a", noise_variance=0.01),
        nx.Model({"a(k-2)*b(k-1)": 0.2, "u(k)": 2}, output="b", noise_variance=0.01),
    ]
)


@pytest.fixture(autouse=True)
def close_figures():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def get_legend_texts(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def get_drawn_values(line):
    """Return one value a sample. A line holds each bin's minimum and its maximum."""
    return line.get_ydata()[::2]


def test_to_frame_lists_terms_and_coefficients():
    model = nx.identify(*generate_first_order(noise=0.1), terms=["y(k-1)", "u(k-1)"])
    assert model.to_frame().to_dict("list") == {
        "term": ["y(k-1)", "u(k-1)"],
        "coefficient": list(model.coefficients),
        "standard_error": list(model.standard_errors),
    }
    table = COUPLED.to_frame()
    assert list(table["output"]) == ["a", "a", "b", "b"]
    assert list(table["coefficient"]) == [0.5, 1, 0.2, 2]
    assert table["standard_error"].isna().all()
    assert nx.Model({}).to_frame().shape == (0, 3)


def test_contributions_keep_index_and_are_nan_where_gap_is_read():
    model = nx.Model({"1": 3, "y(k-2)*u(k)": 2}, offsets={"y": 100})
    y = pd.Series([101, 102, 103, np.nan, 105, 106, 107], pd.date_range("2020", periods=7))
    first, second = model.contributions([np.arange(7), [1, 1, 4]], [y, [99, 0, 0]])
    assert first.index.equals(y.index)
    assert first.dropna().to_dict("list") == {"1": [3, 3, 3], "y(k-2)*u(k)": [4, 24, 60]}
    assert_array_equal(second, [[np.nan, np.nan], [np.nan, np.nan], [3, -8]])


def test_coupled_contributions_sum_to_predictions():
    rng = np.random.default_rng(0)
    u = rng.normal(size=50)
    y = rng.normal(size=(50, 2))
    table = COUPLED.contributions(u, y)
    sums = np.transpose([table[output].sum(axis=1) for output in "ab"])
    assert_allclose(sums[2:], COUPLED.predict(u, y)[2:])


def test_fit_plot_draws_free_run_prediction_and_errors():
    u, y = generate_first_order(noise=0.1)
    top, bottom = FIRST_ORDER.plot(u, y).axes
    run = FIRST_ORDER.simulate(u, y[:1])[1:]
    prediction = 0.5 * y[:-1] + u[:-1]
    assert_allclose([get_drawn_values(line)[1:] for line in top.lines], [y[1:], run, prediction])
    assert_allclose(
        [get_drawn_values(line)[1:] for line in bottom.lines], y[1:] - [run, prediction]
    )
    errors = y[1:] - [run, prediction, y[:-1]]
    run_rmse, prediction_rmse, baseline_rmse = np.sqrt(np.mean(errors**2, axis=1))
    assert get_legend_texts(top) == [
        "measured",
        f"free run: RMSE {run_rmse:.3g}",
        f"one step ahead: RMSE {prediction_rmse:.3g} "
        f"(repeating the last value: {baseline_rmse:.3g})",
    ]


def test_fit_plot_legend_matches_validate_with_gaps():
    u, y = generate_first_order(noise=0.1)
    y[100] = np.nan
    u[200] = np.nan
    report = nx.validate(FIRST_ORDER, u, y)
    assert get_legend_texts(FIRST_ORDER.plot(u, y).axes[0])[1:] == [
        f"free run: RMSE {report.free_run_rmse:.3g}",
        f"one step ahead: RMSE {report.one_step_rmse:.3g} "
        f"(repeating the last value: {report.baseline_rmse:.3g})",
    ]


def test_fit_plot_legend_matches_validate_for_finite_divergence():
    u, y = generate_first_order(noise=0.1)
    unstable = nx.Model({"y(k-1)": 1.1, "u(k-1)": 1})
    run = unstable.simulate(u, y[:1])
    assert np.isfinite(run).all()
    assert nx.validate(unstable, u, y).free_run_rmse == np.inf

    top, _ = unstable.plot(u, y).axes
    assert get_legend_texts(top)[1] == "free run: diverges"
    assert_allclose(get_drawn_values(top.lines[1])[1:10], run[1:10])


def test_fit_plot_breaks_lines_at_gaps_and_between_recordings():
    u, y = generate_first_order(30)
    second_u, second_y = generate_first_order(20, start=10)
    y[10] = np.nan
    measured, run, _ = FIRST_ORDER.plot([u, second_u], [y, second_y]).axes[0].lines
    assert_array_equal(np.flatnonzero(np.isnan(get_drawn_values(measured))), [10, 30])
    assert_array_equal(np.flatnonzero(np.isnan(get_drawn_values(run))), [0, 10, 11, 30, 31])
    assert_allclose(get_drawn_values(run)[32:], second_y[1:])


@pytest.mark.parametrize("noise", [None, nx.Noise(on_output=True)])
def test_fit_plot_reports_overflow_and_limits_axis(noise):
    y = np.linspace(2, 3, 50)
    figure = nx.Model({"y(k-1)^2": 1}, noise=noise).plot(None, y)
    figure.draw_without_rendering()
    assert "free run: diverges at sample 10" in get_legend_texts(figure.axes[0])
    assert np.ptp(figure.axes[0].get_ylim()) <= 5


def test_fit_plot_decimation_keeps_spike():
    u = np.random.default_rng(0).uniform(-1, 1, 200_000)
    y = FIRST_ORDER.simulate(u)
    y[123_457] = 5
    top, _, close_up = FIRST_ORDER.plot(u, y).axes
    assert_array_equal(get_drawn_values(close_up.lines[0]), y[100_000:100_200])
    samples, values = top.lines[0].get_data()
    assert len(values) <= 3000
    assert values.max() == 5
    assert samples[values.argmax()] == pytest.approx(123_457, abs=200)


def test_contributions_plot_sums_smallest_terms():
    model = nx.Model({f"u(k-{lag})": lag for lag in range(1, 81)})
    axes = model.plot_contributions(np.ones(100), np.ones(100)).axes
    assert [get_drawn_values(ax.lines[0])[-1] for ax in axes] == [
        80,
        79,
        78,
        77,
        76,
        75,
        74 * 75 / 2,
    ]
    assert axes[-1].get_title("right").startswith("the other 74 terms")


@pytest.mark.parametrize("steps", [1, 20])
def test_forecast_plot_draws_mean_and_band(steps):
    u, y = generate_first_order(noise=0.1)
    forecast = FIRST_ORDER.forecast(u, y[:-steps], level=0.8)
    (ax,) = forecast.plot().axes
    assert_array_equal(ax.lines[1].get_xdata()[::2], np.arange(300 - steps, 300))
    assert_allclose(get_drawn_values(ax.lines[1]), forecast.mean)
    upper, _, lower = ax.patches[0].get_data()
    assert_allclose([lower, upper], [forecast.lower, forecast.upper])
    assert get_legend_texts(ax)[-1] == "80% band"


def test_forecast_plot_clips_diverging_band():
    forecast = nx.Model({"y(k-1)^2": 1}, noise_variance=0.09).forecast(None, [0.1], steps=40)
    (ax,) = forecast.plot().axes
    assert forecast.upper[-1] == np.inf
    assert ax.patches[0].get_data().values[-1] == ax.get_ylim()[1] < 20


def test_coupled_plots_have_panels_for_each_output():
    u, _ = generate_first_order()
    y = COUPLED.simulate(u)
    fit = COUPLED.plot(u, y)
    forecast = COUPLED.forecast(u, y[:250]).plot()
    assert [ax.get_ylabel() for ax in fit.axes] == ["a", "error", "b", "error"]
    assert_allclose(get_drawn_values(fit.axes[2].lines[1])[2:], y[2:, 1])
    assert_allclose(get_drawn_values(forecast.axes[1].lines[0])[-50:], y[200:250, 1])
    titles = [ax.get_title("right")[:4] for ax in COUPLED.plot_contributions(u, y).axes]
    assert titles == ["to a", "to a", "to b", "to b"]


@pytest.mark.parametrize("terms", [{}, {"$a_^$(k-1)": 1}], ids=["empty", "one term"])
def test_plots_escape_invalid_tex_in_names(terms):
    model = nx.Model(terms, output="_$b^^$", inputs=["$a_^$"], noise_variance=1)
    u = np.ones(60)
    y = np.ones(60)
    fit = model.plot(u, y)
    forecast = model.forecast(u, y[:50]).plot()
    contributions = model.plot_contributions(u, y)
    for figure in (fit, forecast, contributions):
        figure.draw_without_rendering()
    assert fit.axes[0].get_ylabel() == forecast.axes[0].get_ylabel() == r" _\$b^^\$"
    expected_title = r"\$a_^\$(k-1)" if terms else "no terms"
    assert contributions.axes[0].get_title("right").startswith(expected_title)


def test_fit_plot_without_complete_rows_raises():
    with pytest.raises(ValueError, match=r"2 consecutive samples .* max_lag=1"):
        FIRST_ORDER.plot([1, 2, 3], [1, np.nan, 3])
