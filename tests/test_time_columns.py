"""Each way to write time in a file gives the right index."""

from datetime import timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest

from narxlib.cli.table import Table
from narxlib.cli.time_columns import find_time_columns, read_times

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

Y = np.random.default_rng(0).normal(0, 3, 40).round(2)
DAYS = pd.date_range("2024-05-01", periods=40)
MONTHS = pd.date_range("2024-01-01", periods=40, freq="MS")
HOURS = pd.date_range("2024-02-01 20:00", periods=40, freq="h")
HALF_SECONDS = pd.date_range("2024-02-01 23:59:50", periods=40, freq="500ms")
AUTUMN = pd.date_range("2024-10-26 12:00", periods=40, freq="h", tz="Europe/Rome")
SPRING = pd.date_range("2024-03-09 12:00", periods=40, freq="h", tz="America/New_York")
EPOCH = 1_700_000_000 + 60 * np.arange(40)


def split_times(times, *names):
    return {name: getattr(times, name) for name in names}


# The columns before the signal, and the times whose steps they must give.
CASES = {
    "count": ({"Zeit": range(1, 41)}, np.arange(40)),
    "ISO": ({"Zeit": DAYS}, DAYS),
    "day first": ({"Zeit": DAYS.strftime("%d/%m/%Y")}, DAYS),
    "month first": ({"Zeit": DAYS.strftime("%m/%d/%Y")}, DAYS),
    "two-digit year": ({"Zeit": DAYS.strftime("%d.%m.%y")}, DAYS),
    "ambiguous day first": ({"Zeit": HOURS.strftime("%d/%m/%Y %H:%M")}, HOURS),
    "ambiguous months": ({"Zeit": MONTHS.strftime("%d.%m.%Y")}, MONTHS),
    "May to Jun": ({"Zeit": DAYS.strftime("%d-%b-%Y")}, DAYS),
    "May to June": ({"Zeit": DAYS.strftime("%d %B %Y")}, DAYS),
    "month names": ({"date": MONTHS.strftime("%b %Y")}, MONTHS),
    "compact date": ({"date": DAYS.strftime("%Y%m%d")}, DAYS),
    "midnight omitted": ({"t": HOURS.strftime("%m/%d/%Y %H:%M").str.removesuffix(" 00:00")}, HOURS),
    "offsets": ({"Zeit": AUTUMN}, AUTUMN),
    "CEST to CET": ({"Zeit": AUTUMN.strftime("%d.%m.%Y %H:%M %Z")}, AUTUMN),
    "EST to EDT": ({"Zeit": SPRING.strftime("%Y-%m-%d %H:%M:%S %Z")}, SPRING),
    "clock": ({"Zeit": HALF_SECONDS.strftime("%H:%M:%S,%f")}, HALF_SECONDS),
    "hours and minutes": ({"Zeit": HOURS.strftime("%H:%M")}, HOURS),
    "12-hour clock": ({"Zeit": HOURS.strftime("%I:%M:%S %p")}, HOURS),
    "minutes and seconds": ({"Zeit": HALF_SECONDS.strftime("%M:%S.%f").str[:7]}, HALF_SECONDS),
    "over 24 hours": ({"Zeit": [f"{hour}:00:00" for hour in range(40)]}, HOURS),
    "date and clock": ({"a": HOURS.strftime("%d/%m/%Y"), "b": HOURS.strftime("%H:%M")}, HOURS),
    "date and hour": ({"date": HOURS.date, "hour": HOURS.hour}, HOURS),
    "timestamp and hour": ({"date": HOURS, "hour": HOURS.hour}, HOURS),
    "calendar parts": (split_times(HOURS, "year", "month", "day", "hour"), HOURS),
    "parts and clock": (split_times(HOURS, "year", "month", "day", "time"), HOURS),
    "year and month": (split_times(MONTHS, "month", "year"), MONTHS),
    "month and day": (split_times(DAYS, "month", "day"), DAYS),
    "hour": (split_times(HOURS, "hour"), HOURS),
    "constant date and seconds": (
        {"date": "2024-01-01", "t": np.arange(40) / 2},
        np.arange(40) / 2,
    ),
    "row number and date": ({"": range(40), "Zeit": DAYS}, DAYS),
}


def read_file_times(path):
    table = Table(path, ["y"])
    return list(read_times(table, find_time_columns(table, [table.get_column("y")])).values())


def compute_steps(times):
    steps = pd.Series(times).diff().iloc[1:]
    return steps.dt.total_seconds() if steps.dtype.kind == "m" else steps


@pytest.mark.parametrize("direction", [1, -1], ids=["oldest first", "newest first"])
@pytest.mark.parametrize(("columns", "expected"), CASES.values(), ids=CASES)
def test_time_format(tmp_path, columns, expected, direction):
    rows = np.delete(np.arange(40), [20, 21])[::direction]
    pd.DataFrame(columns | {"y": Y}).iloc[rows].to_csv(tmp_path / "log.csv", index=False)
    (times,) = read_file_times(tmp_path / "log.csv")
    np.testing.assert_array_equal(compute_steps(times), compute_steps(expected[rows]))


@pytest.mark.parametrize("unit", [1, 1000])
def test_last_column_of_unix_time(tmp_path, unit):
    pd.DataFrame({"y": Y, "logged": unit * EPOCH[::-1]}).to_csv(tmp_path / "log.csv", index=False)
    (times,) = read_file_times(tmp_path / "log.csv")
    assert times.name == "logged"
    np.testing.assert_array_equal(times, unit * EPOCH[::-1])


def test_workbook_duration_column(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["run", "y"])
    for hour, y in enumerate(Y):
        workbook.active.append([timedelta(hours=hour), y])
    assert workbook.active["A30"].number_format == "[hh]:mm:ss"
    workbook.save(tmp_path / "log.xlsx")
    (times,) = read_file_times(tmp_path / "log.xlsx")
    np.testing.assert_array_equal(times, pd.to_timedelta(range(40), unit="h"))


def test_restarting_clock_is_not_unwrapped(tmp_path):
    clock = [f"0:{minute:02}:00" for minute in range(20)]
    pd.DataFrame({"time": clock * 2, "y": Y}).to_csv(tmp_path / "log.csv", index=False)
    (times,) = read_file_times(tmp_path / "log.csv")
    np.testing.assert_array_equal(times[:20], times[20:])
