"""Signals with an index or a time column are aligned, sorted and gapped by their times."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import generate_first_order, get_coefficients

import narxlib as nx
from narxlib.sklearn import NARXRegressor

pytestmark = pytest.mark.filterwarnings("error")

ROW_COUNT = 300
U, Y = generate_first_order(ROW_COUNT)
TRUE_COEFFICIENTS = {"y(k-1)": 0.5, "u(k-1)": 1.0}
SETTINGS = {"y_lags": 2, "u_lags": 2, "degree": 1}
DAY = 86_400
MONTH = 365.2425 / 12 * DAY


def create_dates(freq, start="2026-03-02", **options):
    return pd.date_range(start, periods=ROW_COUNT, freq=freq, **options)


JITTER = pd.to_timedelta(np.random.default_rng(0).uniform(-0.1, 0.1, ROW_COUNT), unit="s")
INDEXES = {
    "hours": (create_dates("h"), 3600),
    "hours across summer time": (create_dates("h", "2026-10-20", tz="Europe/Rome"), 3600),
    "days across summer time": (create_dates("D", tz="America/New_York"), DAY),
    "microseconds": (create_dates("10us"), 1e-5),
    "business days": (create_dates("B"), DAY),
    "weeks": (create_dates("W"), 7 * DAY),
    "30 days": (create_dates("30D"), 30 * DAY),
    "month starts": (create_dates("MS"), MONTH),
    "month ends": (create_dates("ME"), MONTH),
    "business month ends": (create_dates("BME"), MONTH),
    "mid-month": (create_dates(pd.DateOffset(months=1), "2000-01-15"), MONTH),
    "quarters": (create_dates("QS"), 3 * MONTH),
    "years": (create_dates("YS", "1700"), 12 * MONTH),
    "monthly periods": (pd.period_range("2000-01", periods=ROW_COUNT, freq="M"), MONTH),
    "hourly periods": (pd.period_range("2000-01-01", periods=ROW_COUNT, freq="h"), 3600),
    "durations": (pd.to_timedelta(np.arange(ROW_COUNT) * 20, unit="ms"), 0.02),
    "floats": (pd.Index(5 + 0.1 * np.arange(ROW_COUNT)), 0.1),
    "epoch seconds": (pd.Index(1_700_000_000 + 60 * np.arange(ROW_COUNT), name="time"), 60),
    "row numbers": (pd.RangeIndex(ROW_COUNT), None),
    "date objects": (pd.Index(create_dates("D").date), DAY),
    "ISO text": (create_dates("h").astype(str), 3600),
    "month-name text": (create_dates("D").strftime("%d-%b-%Y"), DAY),
    "compact text": (create_dates("D").strftime("%Y%m%d"), DAY),
    "day-first text": (create_dates("D").strftime("%d/%m/%Y"), DAY),
    "jitter": (create_dates("s") + JITTER, 1),
}
TABLE = pd.DataFrame({"u": U, "y": Y}, create_dates("h"))
MODEL = nx.Model(TRUE_COEFFICIENTS, noise_variance=0.01)


def create_table(index):
    return pd.DataFrame({"u": U, "y": Y}, index)


def fit_library(u, y):
    return nx.identify(u, y, **SETTINGS)


def fit_estimator(u, y):
    return NARXRegressor(**SETTINGS).fit(pd.DataFrame(u), y).model_


def assert_exact(model):
    assert get_coefficients(model) == pytest.approx(TRUE_COEFFICIENTS, abs=1e-12)


@pytest.fixture(params=[fit_library, fit_estimator])
def fit(request):
    return request.param


@pytest.mark.parametrize("kind", INDEXES)
@pytest.mark.parametrize("defect", ["none", "offset", "descending", "shuffled", "holes"])
def test_fit_is_exact_and_stores_sample_time(fit, kind, defect):
    index, sample_time = INDEXES[kind]
    table = create_table(index)
    rows = {
        "descending": np.arange(ROW_COUNT)[::-1],
        "shuffled": np.random.default_rng(0).permutation(ROW_COUNT),
        "holes": np.flatnonzero(np.random.default_rng(0).random(ROW_COUNT) > 0.2),
    }
    table = table.iloc[rows.get(defect, slice(None))]
    if defect == "offset":
        model = fit(table.u.iloc[3:], table.y.iloc[:-3])
    elif kind == "row numbers" and defect in ("descending", "shuffled"):
        with pytest.warns(nx.SamplingNotice, match="sorted by their integer index"):
            model = fit(table.u, table.y)
    else:
        model = fit(table.u, table.y)
    assert_exact(model)
    if sample_time is not None:
        sample_time = pytest.approx(sample_time, rel=0.02 if kind == "jitter" else 1e-8)
    assert model.sample_time == sample_time


@pytest.mark.parametrize("missing_fraction", [0.5, 0.7])
def test_default_fit_with_most_rows_absent(missing_fraction):
    u, y = generate_first_order(2000, noise=0.02)
    table = pd.DataFrame({"u": u, "y": y}, pd.date_range("2026", periods=2000, freq="min"))
    table = table.sample(frac=1 - missing_fraction, random_state=0)
    model = nx.identify(table.u, table.y)
    assert get_coefficients(model) == pytest.approx(TRUE_COEFFICIENTS, abs=0.02)
    assert model.sample_time == 60


def test_signals_in_different_time_zones(fit):
    table = create_table(create_dates("h", tz="UTC"))
    assert_exact(fit(table.u.tz_convert("Asia/Tokyo").iloc[2:], table.y))


@pytest.mark.parametrize("freq", ["15min", "h"])
@pytest.mark.parametrize("order", [1, -1])
def test_local_times_across_the_end_of_summer_time(fit, freq, order):
    index = create_dates(freq, "2026-10-24", tz="Europe/Rome").tz_localize(None)
    table = create_table(index).iloc[::order]
    model = fit(table.u, table.y)
    assert_exact(model)
    assert model.rows_used == ROW_COUNT - 2


def test_signals_with_independent_jitter(fit):
    y = pd.Series(Y, create_dates("s") + JITTER, name="y")
    assert_exact(fit(pd.Series(U, create_dates("s") - JITTER, name="u").iloc[4:], y))


def test_time_column_orders_its_table_and_the_output_with_its_labels(fit):
    table = TABLE.rename_axis("time").reset_index().sample(frac=0.9, random_state=0)
    model = fit(table[["time", "u"]], table.y)
    assert_exact(model)
    assert model.inputs == ("u",)


def test_time_column_for_each_signal():
    other = np.random.default_rng(1).normal(size=ROW_COUNT)
    times = TABLE.index
    inputs = pd.DataFrame({"t1": times[:-5], "w": other[:-5], "t2": times[5:], "u": U[5:]})
    assert_exact(fit_library(inputs, pd.DataFrame({"y": Y, "t3": times})))


def test_array_is_paired_with_the_rows_of_an_indexed_signal(fit):
    table = TABLE.sample(frac=0.9, random_state=0)
    assert_exact(fit(table.u, table.y.to_numpy()))


def test_labels_that_are_not_times_pair_by_position(fit):
    table = create_table([f"row {number}" for number in range(ROW_COUNT)])
    assert_exact(fit(table.u, table.y))


def test_long_outage_takes_little_memory():
    index = create_dates("ms").append(create_dates("ms", "2030-01-01"))
    table = pd.DataFrame({"u": np.tile(U, 2), "y": np.tile(Y, 2)}, index)
    assert_exact(fit_library(table.u, table.y))


@pytest.mark.parametrize("kind", ["row numbers", "floats", "durations", "jitter"])
@pytest.mark.parametrize("with_keys", [False, True])
def test_restarting_index_is_several_recordings(fit, kind, with_keys):
    runs = [generate_first_order(ROW_COUNT, start=start) for start in (3, -3)]  # one input for both
    index = INDEXES[kind][0]
    tables = [pd.DataFrame({"u": u, "y": y}, index) for u, y in runs]
    table = pd.concat([tables[0], tables[1].iloc[:100]], keys=["a", "b"] if with_keys else None)
    model = fit(table.u, table.y)
    assert_exact(model)
    assert model.rows_used == ROW_COUNT + 100 - 2 * 2
    assert np.flatnonzero(np.isnan(model.predict(table.u, table.y))).tolist() == [0, ROW_COUNT]
    initial = pd.concat([part.y.iloc[:8] for part in tables])
    np.testing.assert_allclose(model.simulate(table.u, initial), table.y, atol=1e-9)


def test_duplicates_that_agree_count_once(fit):
    table = pd.concat([TABLE.iloc[:200], TABLE.iloc[150:]])
    assert fit(table.u, table.y).rows_used == ROW_COUNT - 2


RANDOM_TIMES = np.random.default_rng(0).exponential(size=ROW_COUNT).cumsum()
UNEVEN_TIMES = np.random.default_rng(0).uniform(0.5, 1.5, ROW_COUNT).cumsum()
HOURS = np.arange(float(ROW_COUNT))


@pytest.mark.parametrize(
    ("u_index", "y_index", "message"),
    [
        (create_dates("h"), create_dates("h", "2027"), "do not overlap.*2026-03-02.*2027-01-01"),
        (np.r_[HOURS[:100], HOURS[99:-1]], None, "duplicate times with different values.* 99"),
        (
            create_dates("h").insert(30, "2026-03-03 05:00")[:-1],
            None,
            "duplicate.*2026-03-03 05:00",
        ),
        (RANDOM_TIMES, None, "no regular grid"),
        (UNEVEN_TIMES, None, "no regular grid"),
        (np.r_[HOURS[:100], 99.5, HOURS[100:-1]], None, "no regular grid: 99.5"),
        (np.r_[HOURS[:200], 199 + 1.4 * HOURS[1:101]], None, "no regular grid"),
        (HOURS, HOURS + 0.5, "different grids"),
        (HOURS, 1.3 * HOURS, "different grids"),
        (create_dates("h"), create_dates("h", tz="UTC"), "time zone"),
        (create_dates("h"), HOURS, "by numbers.*by dates"),
    ],
)
def test_unusable_times_raise(fit, u_index, y_index, message):
    y = pd.Series(Y, u_index if y_index is None else y_index)
    with pytest.raises(ValueError, match=message):
        fit(pd.Series(U, u_index, name="u"), y)


def test_recordings_at_different_rates_raise():
    slow = create_table(create_dates("5h"))
    with pytest.raises(ValueError, match=r"(3600.*18000)|(18000.*3600)"):
        fit_library([TABLE.u, slow.u], [TABLE.y, slow.y])


def test_sample_time_argument_must_match_the_index():
    assert nx.identify(U, Y, sample_time=0.25, **SETTINGS).sample_time == 0.25
    with pytest.raises(ValueError, match=r"3600.*sample_time= is 60"):
        nx.identify(TABLE.u, TABLE.y, sample_time=60, **SETTINGS)


@pytest.mark.parametrize(
    "call",
    [
        lambda model, table: model.simulate(table.u),
        lambda model, table: model.predict(table.u, table.y),
        lambda model, table: model.forecast(table.u, table.y.iloc[:100]),
        lambda model, table: nx.validate(model, table.u, table.y),
    ],
)
def test_model_run_at_another_rate_raises(call):
    model = nx.Model(TRUE_COEFFICIENTS, noise_variance=1, sample_time=3600)
    call(model, TABLE)
    with pytest.raises(ValueError, match=r"7200.*model's is 3600"):
        call(model, create_table(create_dates("2h")))


def test_sample_time_is_saved_and_sets_linearisation_interval(tmp_path):
    fit_library(TABLE.u, TABLE.y).save(tmp_path / "model.json")
    model = nx.Model.load(tmp_path / "model.json")
    assert model.linearise(0).dt == 3600
    assert model.linearise(0, dt=1).dt == 1
    assert MODEL.linearise(0).dt == 1


def test_results_follow_the_order_of_the_given_rows():
    table = TABLE.sample(frac=1, random_state=0)
    np.testing.assert_allclose(MODEL.simulate(table.u, TABLE.y.iloc[:3]), table.y, atol=1e-12)
    expected = table.y.where(table.index > TABLE.index[0])
    np.testing.assert_allclose(MODEL.predict(table.u, table.y), expected, atol=1e-12)
    sums = MODEL.contributions(table.u, table.y).sum(axis=1, skipna=False)
    pd.testing.assert_series_equal(sums, expected, check_names=False)
    regressor = NARXRegressor(**SETTINGS).fit(table[["u"]], table.y)
    in_order = pd.Series(regressor.predict(TABLE[["u"]]), TABLE.index)
    np.testing.assert_array_equal(regressor.predict(table[["u"]]), in_order[table.index])
    assert regressor.score(table[["u"]], table.y) == pytest.approx(1)


def test_simulation_starts_at_the_date_of_initial():
    run = MODEL.simulate(TABLE.u, TABLE.y.iloc[100:102])
    assert np.isnan(run[:100]).all()
    np.testing.assert_allclose(run[100:], Y[100:], atol=1e-12)


def test_simulation_across_absent_input_row_raises():
    with pytest.raises(ValueError, match=r"u is missing at 2026-03-04 02:00"):
        MODEL.simulate(TABLE.u.drop(TABLE.index[50]))


@pytest.mark.parametrize("kind", [kind for kind in INDEXES if "text" not in kind])
def test_forecast_finds_and_labels_the_future_rows(kind):
    table = create_table(INDEXES[kind][0])
    expected_index = table.index[250:] if kind != "date objects" else create_dates("D")[250:]
    for u in (table.u, table.u.iloc[249:]):
        frame = MODEL.forecast(u, table.y.iloc[100:250]).to_frame()
        assert list(frame) == ["mean", "lower", "upper"]
        assert frame.index.equals(expected_index)
        np.testing.assert_allclose(frame["mean"], Y[250:], atol=1e-12)


@pytest.mark.parametrize("kind", [kind for kind in INDEXES if kind not in ("jitter", "floats")])
def test_forecast_by_steps_continues_the_index(kind):
    index = INDEXES[kind][0]
    model = nx.Model({"y(k-1)": 0.5}, noise_variance=1)
    frame = model.forecast(None, pd.Series(Y[:250], index[:250]), steps=50).to_frame()
    if index.inferred_type in ("string", "date"):
        index = create_dates("h" if kind == "ISO text" else "D")
    assert frame.index.equals(index[250:])


def test_forecast_with_only_future_inputs():
    direct = nx.Model({"y(k-1)": 0.5, "u(k)": 1.0}, noise_variance=1)
    y = pd.Series(direct.simulate(U), TABLE.index)
    np.testing.assert_allclose(direct.forecast(TABLE.u[250:], y[:250]).mean, y[250:])
    with pytest.warns(nx.MissingInputNotice, match="depends on u from 2026-03-12 09:00"):
        mean = MODEL.forecast(TABLE.u[250:], TABLE.y[:250]).mean
    assert mean[0] == pytest.approx(0.5 * Y[249] + U[250])
    np.testing.assert_allclose(mean[40:], Y[290:], atol=1e-9)


def test_forecast_starts_after_the_last_measured_output():
    forecast = MODEL.forecast(TABLE.u, TABLE.y.where(np.arange(ROW_COUNT) < 280))
    assert forecast.to_frame().index.equals(TABLE.index[280:])


def test_forecast_frame_of_arrays_and_several_outputs():
    first = nx.Model({"a(k-1)": 0.5}, output="a", noise_variance=1)
    second = nx.Model({"a(k-1)": 2.0}, output="b", noise_variance=1)
    frame = nx.CoupledModel([first, second]).forecast(None, np.ones((3, 2)), steps=2).to_frame()
    assert frame.index.tolist() == [3, 4]
    assert frame["b", "mean"].tolist() == [2, 1]
    assert (frame["a", "lower"] < frame["a", "mean"]).all()


@pytest.mark.parametrize("labels", [[101, 102], [0, 1], ["w", 7]])
def test_integer_column_labels_are_names(labels):
    inputs = pd.DataFrame(np.c_[U, np.random.default_rng(1).normal(size=ROW_COUNT)], columns=labels)
    model = fit_library(inputs, Y)
    assert model.inputs == (("u1", "u2") if labels == [0, 1] else tuple(map(str, labels)))
    np.testing.assert_array_equal(model.simulate(inputs[labels[::-1]]), model.simulate(inputs))


def test_two_tables_numbered_from_zero_get_default_names():
    assert_exact(fit_library(pd.DataFrame(U), pd.DataFrame(Y)))


NOISY = pd.DataFrame(
    dict(zip("uy", generate_first_order(120, 0.1), strict=True)), TABLE.index[:120]
)


def summarise_results(table):
    """Return what the fit, the validation and the prediction give, by date."""
    model = nx.identify(table.u, table.y, focus="prediction")
    predictions = pd.Series(model.predict(table.u, table.y), table.index)[table.y.notna()]
    report = nx.validate(model, table.u, table.y)
    return (
        model.summary(),
        model.coefficients.tolist(),
        (model.rows_used, model.rows_dropped, model.sample_time),
        (report.one_step_rmse, report.free_run_rmse, report.passed),
        predictions.dropna().sort_index().to_dict(),
    )


@settings(max_examples=15)
@given(st.permutations(range(120)))
def test_shuffling_dated_rows_changes_nothing(order):
    assert summarise_results(NOISY.iloc[order]) == summarise_results(NOISY)


@settings(max_examples=15)
@given(st.sets(st.integers(1, 118), max_size=20))
def test_deleting_dated_rows_equals_making_them_nan(rows):
    blanked = NOISY.copy()
    blanked.iloc[sorted(rows)] = np.nan
    assert summarise_results(blanked.dropna()) == summarise_results(blanked)


@pytest.mark.parametrize(
    ("kind", "expected_limits"),
    [
        ("hours", np.array(["2026-03-02T00", "2026-03-14T11"], "datetime64[us]")),
        ("days across summer time", np.array(["2026-03-02", "2026-12-26"], "datetime64[us]")),
        ("monthly periods", np.array(["2000-01", "2024-12"], "datetime64[us]")),
        ("durations", [0, 5.98]),
        ("epoch seconds", [1_700_000_000, 1_700_017_940]),
    ],
)
def test_plots_are_against_time(kind, expected_limits):
    table = create_table(INDEXES[kind][0])
    holed = table.drop(table.index[100:110])[::-1]
    figures = [
        MODEL.plot(holed.u, holed.y),
        MODEL.plot_contributions(holed.u, holed.y),
        MODEL.forecast(table.u, table.y.iloc[:200]).plot(),
    ]
    for figure in figures:
        figure.canvas.draw()
        x = np.concatenate([line.get_xdata() for line in figure.axes[0].lines])
        np.testing.assert_array_equal([x.min(), x.max()], expected_limits)
        plt.close(figure)
