"""Every pandas representation of time aligns signals, however few rows they have."""

import pickle

import numpy as np
import pandas as pd
import pytest
from support import generate_first_order, get_coefficients

import narxlib as nx
from narxlib.sklearn import NARXRegressor

pytestmark = pytest.mark.filterwarnings("error")

ROW_COUNT = 300
U, Y = generate_first_order(ROW_COUNT)
TRUE_COEFFICIENTS = {"y(k-1)": 0.5, "u(k-1)": 1.0}
SETTINGS = {"y_lags": 2, "u_lags": 2, "degree": 1}
MODEL = nx.Model(TRUE_COEFFICIENTS, noise_variance=0.01)
MINUTES = pd.date_range("2026-03-02", periods=ROW_COUNT, freq="min")
SECONDS = 60 * np.arange(ROW_COUNT)
TABLE = pd.DataFrame({"u": U, "y": Y}, MINUTES)
SHUFFLED_ROWS = np.random.default_rng(0).permutation(ROW_COUNT)[:270]

TIME_COLUMNS = {
    "Arrow timestamps": MINUTES.astype("timestamp[us][pyarrow]"),
    "Arrow time zone": MINUTES.tz_localize("UTC").astype("timestamp[us, tz=UTC][pyarrow]"),
    "Arrow durations": (MINUTES - MINUTES[0]).astype("duration[us][pyarrow]"),
    "resolution of seconds": MINUTES.as_unit("s"),
    "timestamp objects": MINUTES.astype(object),
    "duration objects": (MINUTES - MINUTES[0]).astype(object),
    "time objects": pd.Index(MINUTES.time),
    "text": MINUTES.astype(str),
    "categories": pd.CategoricalIndex(MINUTES),
}
INDEXES = TIME_COLUMNS | {
    "integer objects": pd.Index(SECONDS, dtype=object, name="time"),
    "nullable integers": pd.Index(SECONDS, dtype="Int64", name="time"),
    "unsigned integers": pd.Index(SECONDS, dtype=np.uint16, name="time"),
    "intervals": pd.interval_range(MINUTES[0], periods=ROW_COUNT, freq="min"),
    "dates in the first level": pd.MultiIndex.from_product([MINUTES, ["site"]]),
}


def assert_exact_fit(u, y, sample_time=60):
    model = nx.identify(u, y, **SETTINGS)
    assert get_coefficients(model) == pytest.approx(TRUE_COEFFICIENTS, abs=1e-12)
    assert model.sample_time == sample_time


@pytest.mark.parametrize("kind", INDEXES)
def test_index_type_aligns_fit_and_forecast(kind):
    table = TABLE.set_axis(INDEXES[kind])
    assert_exact_fit(table.u, table.y)
    assert_exact_fit(table.u.iloc[SHUFFLED_ROWS], table.y.iloc[SHUFFLED_ROWS])
    frame = MODEL.forecast(table.u.iloc[249:], table.y.iloc[:250]).to_frame()
    np.testing.assert_allclose(frame["mean"], Y[250:], atol=1e-12)


@pytest.mark.parametrize("kind", TIME_COLUMNS)
@pytest.mark.parametrize("container", [dict, pd.DataFrame])
def test_time_column_type_orders_rows(kind, container):
    inputs = container({"time": TIME_COLUMNS[kind][SHUFFLED_ROWS], "u": U[SHUFFLED_ROWS]})
    assert_exact_fit(inputs, Y[SHUFFLED_ROWS])


def test_time_column_with_other_text_raises():
    inputs = pd.DataFrame({"time": [*MINUTES[:-1].astype(str), "total"], "u": U})
    with pytest.raises(ValueError, match="time column time has values that are not times"):
        nx.identify(inputs, Y)


def test_narrow_integer_index_does_not_overflow():
    table = TABLE.set_axis((200 * np.arange(ROW_COUNT) - 30_000).astype(np.int16))
    assert_exact_fit(table.u, table.y, sample_time=200)


@pytest.mark.parametrize("calendar", [{"holidays": ["2026-12-25"]}, {"weekmask": "1111001"}])
def test_custom_business_days_have_no_gaps(calendar):
    days = pd.date_range("2026-01-05", periods=ROW_COUNT, freq=pd.offsets.CDay(**calendar))
    table = TABLE.set_axis(days)
    np.testing.assert_allclose(MODEL.simulate(table.u), Y, atol=1e-12)
    model = nx.Model({"y(k-1)": 0.5}, noise_variance=1)
    forecast = model.forecast(None, table.y.iloc[:200], steps=100)
    assert pickle.loads(pickle.dumps(forecast)).to_frame().index.equals(days[200:])


def test_small_steps_of_row_numbers_are_absent_rows():
    rows = [0, 2, 5, 7, 10]
    assert np.isnan(MODEL.predict(pd.Series(U)[rows], pd.Series(Y)[rows])).all()


def test_output_finds_its_times_by_row_label():
    table = TABLE.iloc[SHUFFLED_ROWS].rename_axis("time").reset_index()
    assert_exact_fit(table[["time", "u"]].sort_values("time"), table.y)
    assert_exact_fit(table[["time", "u"]], table.y.iloc[20:])
    newest_first = TABLE[::-1].rename_axis("time").reset_index()
    forecast = MODEL.forecast(newest_first[["time", "u"]], newest_first.y.iloc[50:])
    np.testing.assert_allclose(forecast.mean, Y[250:], atol=1e-12)


def test_array_of_past_outputs_skips_the_absent_rows_of_u():
    table = TABLE.drop(MINUTES[5])
    frame = MODEL.forecast(table.u, table.y.to_numpy()[:200]).to_frame()
    assert frame.index.equals(MINUTES[201:])
    np.testing.assert_allclose(frame["mean"], Y[201:], atol=1e-12)


def test_monthly_outputs_are_paired_with_an_array_of_inputs():
    y = pd.Series(Y[:200], pd.date_range("2000", periods=200, freq="MS"))
    np.testing.assert_allclose(MODEL.forecast(U, y).mean, Y[200:], atol=1e-12)


def test_past_outputs_outside_a_table_with_a_time_column_raise():
    table = TABLE.rename_axis("time").reset_index()
    with pytest.raises(ValueError, match="give it the time column time too"):
        MODEL.forecast(table[["time", "u"]][99:], table.y[:100])


def test_inputs_with_text_labels_are_paired_with_initial_by_position():
    u = pd.Series(U, [f"row {number}" for number in range(ROW_COUNT)])
    np.testing.assert_allclose(MODEL.simulate(u, pd.Series(Y[:2])), Y, atol=1e-12)


@pytest.mark.parametrize("create_index", [pd.date_range, pd.period_range])
def test_month_starts_with_month_ends_raise(create_index):
    frequency = "MS" if create_index is pd.date_range else "M"
    u = pd.Series(U, create_index("2000-01", periods=ROW_COUNT, freq=frequency))
    y = pd.Series(Y, pd.date_range("2000-01", periods=ROW_COUNT, freq="ME"))
    with pytest.raises(ValueError, match="u is dated at the start of each month, and y at the end"):
        nx.identify(u, y)


def test_row_with_infinite_time_is_a_gap():
    table = TABLE.set_axis(np.where(SECONDS == 600, np.inf, SECONDS))
    assert_exact_fit(table.u, table.y)


def test_initial_just_before_the_inputs_starts_the_simulation():
    with pytest.warns(nx.MissingInputNotice, match="first value is assumed"):
        run = MODEL.simulate(TABLE.u[100:], TABLE.y[98:100])
    np.testing.assert_allclose(run[50:], Y[150:], atol=1e-12)


def test_initial_outputs_of_different_lengths_are_aligned():
    model = nx.CoupledModel([MODEL, nx.Model({"y(k-1)": 1.0}, output="z", inputs=["y"])])
    run = model.simulate(TABLE.u, {"y": TABLE.y[:5], "z": TABLE.y.shift()[:8]})
    np.testing.assert_allclose(run[5:], np.c_[Y[5:], Y[4:-1]], atol=1e-12)


def test_initial_after_the_inputs_raises():
    with pytest.raises(ValueError, match="initial starts after the last time of u"):
        MODEL.simulate(TABLE.u[:100], TABLE.y[200:202])


@pytest.mark.parametrize("row_count", [0, 1])
def test_recording_with_no_step_is_accepted(row_count):
    short = TABLE[:row_count]
    assert_exact_fit([TABLE.u, short.u], [TABLE.y, short.y])
    assert len(MODEL.simulate(short.u)) == row_count


def test_forecast_from_one_row_is_dated():
    frame = MODEL.forecast(TABLE.u[99:101], TABLE.y[99:100]).to_frame()
    assert frame["mean"].to_dict() == {MINUTES[100]: pytest.approx(Y[100])}
    model = nx.Model({"y(k-1)": 0.5}, noise_variance=1, sample_time=60)
    y = pd.Series([1.0], [MINUTES[0]])
    assert model.forecast(None, y, steps=2).to_frame().index.equals(MINUTES[1:3])
    periods = MINUTES.to_period("min")
    model = nx.Model({"y(k-1)": 0.5}, noise_variance=1)
    forecast = model.forecast(None, y.set_axis(periods[:1]), steps=2)
    assert forecast.to_frame().index.equals(periods[1:3])


def test_output_slower_than_input_needs_matching_lags():
    with pytest.raises(ValueError, match=r"y is known only once in 3 samples.*multiples of 3"):
        nx.identify(TABLE.u, TABLE.y[::3])
    model = nx.identify(TABLE.u, TABLE.y[::3], y_lags=[3], u_lags=3, degree=1)
    assert get_coefficients(model)["y(k-3)"] == pytest.approx(0.125)


def test_regressor_accepts_a_blank_last_row():
    table = pd.DataFrame({"u": [*U, np.nan], "y": [*Y, np.nan]})
    assert NARXRegressor(**SETTINGS).fit(table[["u"]], table.y).model_.rows_used == ROW_COUNT - 2


@pytest.mark.parametrize("weight_count", [10, ROW_COUNT + 1])
def test_score_with_wrong_number_of_weights_raises(weight_count):
    regressor = NARXRegressor(**SETTINGS).fit(TABLE[["u"]], TABLE.y)
    with pytest.raises(ValueError, match=rf"sample_weight.*\(300,\).*\({weight_count},\)"):
        regressor.score(TABLE[["u"]], TABLE.y, np.ones(weight_count))
