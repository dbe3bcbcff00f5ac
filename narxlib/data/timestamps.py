"""Convert the text of dates, clock times and durations."""

import re
import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

_DURATION_PATTERN = re.compile(r"(-?\d+ days )?[-+]?\d+:\d\d")
_DATE_PATTERN = re.compile(r"\d{4}-\d\d|\d+[-/. ](\d+|[A-Za-z]{3,9})[-/. ]\d+|\w+ \d+, \d{4}")
_ZONE_PATTERN = re.compile(r" (?!UTC)[A-Z]{3,4}$")
_SUMMER_ZONE_PATTERN = re.compile(r" (?:[A-Z]+DT|[CEW]EST|BST|MESZ)$")
# A clock that wraps goes back by more than this fraction of its period, less one step. A run that
# restarts usually goes back by less.
_MIN_WRAP_FRACTION = 0.9


def is_timestamp(text: str) -> bool:
    """Whether ``text`` starts like a date, a clock time or a duration."""
    return bool(_DURATION_PATTERN.match(text) or _DATE_PATTERN.match(text))


def parse_timestamps(text: pd.Series) -> pd.Series:
    """Return datetimes, or timedeltas for clock times and durations; NaT for any other text."""
    example = next((cell for cell in text if any(map(str.isdigit, cell))), "")
    if _DURATION_PATTERN.match(example):
        return _parse_durations(text, example)
    if not _ZONE_PATTERN.search(example):
        return _parse_dates(text, example)
    # An abbreviation does not identify a zone, but the steps depend only on summer time.
    local_text = text.str.replace(_ZONE_PATTERN, "", regex=True)
    dates = _parse_dates(local_text, _ZONE_PATTERN.sub("", example))
    return dates.mask(text.str.contains(_SUMMER_ZONE_PATTERN), dates - pd.Timedelta(hours=1))


def unwrap_clock_times(times: pd.Series) -> pd.Series:
    """Continue times that wrap at the end of an hour or a day, in either direction."""
    # Minutes and seconds with no fraction are read as hours and minutes, and so wrap at 60 hours.
    periods = pd.to_timedelta([1, 24, 60], unit="h")
    periods = periods[periods > times.max()]
    steps = times.ffill().diff()
    if periods.empty or steps.isna().all():
        return times
    direction = -1 if (steps < pd.Timedelta(0)).mean() > 0.5 else 1
    is_wrap = direction * steps < steps.abs().median() - _MIN_WRAP_FRACTION * periods[0]
    return times + direction * periods[0] * is_wrap.cumsum()


def _parse_durations(text: pd.Series, example: str) -> pd.Series:
    if example.upper().endswith(("AM", "PM")):
        times = pd.to_datetime(text, format="mixed", errors="coerce")
        return times - times.dt.normalize()
    text = text.str.replace(",", ".")
    if example.count(":") == 1:
        has_fraction = text.str.contains(".", regex=False).any()
        completed = "00:" + text if has_fraction else text + ":00"
        text = text.mask(text.str.count(":") == 1, completed)
    return pd.to_timedelta(text.where(text.str.contains(":")), errors="coerce")


def _parse_dates(text: pd.Series, example: str) -> pd.Series:
    readings = {}
    is_year_first = example[:4].isdigit()
    for day_first in [False] if is_year_first else [False, True]:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            date_format = guess_datetime_format(example, dayfirst=day_first) or "mixed"
        # "May" is guessed to be a full name, but abbreviations are more common.
        date_format = date_format.replace("%B", "%b") if "May" in example else date_format
        date_format = "ISO8601" if date_format.startswith("%Y-%m") else date_format
        readings[day_first] = _convert_dates(text, date_format, day_first)
    day_first = min(readings, key=lambda key: _measure_irregularity(readings[key]))
    dates = readings[day_first]
    # Some cells have another format: a spreadsheet omits the time at midnight, for example.
    others = text[dates.isna()]
    dates = dates.fillna(_convert_dates(others[others.str.contains(r"\d")], "mixed", day_first))
    has_zone = getattr(pd.to_datetime(example, format="mixed", errors="coerce"), "tz", None)
    return dates if has_zone else dates.dt.tz_localize(None)


def _convert_dates(text: pd.Series, date_format: str, day_first: bool) -> pd.Series:
    dates = pd.to_datetime(text, format=date_format, dayfirst=day_first, utc=True, errors="coerce")
    return dates.dt.as_unit("us")


def _measure_irregularity(dates: pd.Series) -> tuple[int, float]:
    """Of 01/02 as January and as February, the correct reading has the more even steps."""
    steps = dates.dropna().diff().dt.total_seconds().dropna()
    return dates.isna().sum(), np.ptp(steps) if len(steps) else 0.0
