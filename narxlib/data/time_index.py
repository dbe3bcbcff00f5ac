"""Convert pandas indexes and time columns to numbers, and numbers back to labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from .._utils.types import FloatArray
from .time_grid import MAX_JITTER
from .timestamps import is_timestamp, parse_timestamps, unwrap_clock_times

_HOUR = 3600.0
_DAY = 24 * _HOUR
_MONTH = 365.2425 / 12 * _DAY
_MONTH_TOLERANCE = 0.1  # February is 8% shorter than the mean month
# The days on which a month's first or last business day can fall.
_MONTH_START_DAYS = range(1, 5)
_MONTH_END_DAYS = range(25, 32)
_SIGNIFICANT_DIGITS = 9  # of a sample time, so that steps of 0.1 give exactly 0.1
_TYPED_INDEXES = (pd.DatetimeIndex, pd.PeriodIndex, pd.TimedeltaIndex)

type TimeKind = Literal["dates", "dates with a time zone", "durations", "numbers", "row numbers"]


def to_time_index(index: pd.Index) -> pd.Index | None:
    """Return an index or a time column as a typed index, or None if its labels are not times."""
    if isinstance(index, pd.MultiIndex):
        levels = [index.get_level_values(number) for number in range(index.nlevels)][::-1]
        date_levels = [level for level in levels if isinstance(level, pd.DatetimeIndex)]
        candidates = map(to_time_index, [levels[0], *date_levels])
        return next((level for level in candidates if level is not None), None)
    if not len(index):
        return None
    if isinstance(index, pd.CategoricalIndex):
        index = pd.Index(index.to_numpy(), name=index.name)
    if isinstance(index, pd.IntervalIndex):
        index = index.left
    if index.dtype.kind == "O":
        index = index.infer_objects()
    if index.dtype.kind in "iu":  # a difference of narrow or unsigned integers can overflow
        is_native = index.dtype == np.int64
        return index if is_native else index.astype("Int64" if index.hasnans else "int64")
    if index.dtype.kind == "f":
        is_infinite = np.isinf(index.to_numpy(np.float64, na_value=np.nan))
        return index.where(~is_infinite) if is_infinite.any() else index
    if isinstance(index, _TYPED_INDEXES):
        return index
    if index.dtype.kind in "mM":  # backed by Arrow
        return pd.DatetimeIndex(index) if index.dtype.kind == "M" else pd.TimedeltaIndex(index)
    labels = index.dropna()
    if labels.inferred_type in ("date", "datetime"):
        return pd.to_datetime(index, utc=getattr(labels[0], "tzinfo", None) is not None)
    if labels.inferred_type in ("string", "time"):
        return _parse_text_index(index.astype("str"))
    return None


def get_time_kind(index: pd.Index) -> TimeKind:
    """Return which other indexes ``index`` can be compared with."""
    if isinstance(index, pd.DatetimeIndex | pd.PeriodIndex):
        return "dates" if getattr(index, "tz", None) is None else "dates with a time zone"
    if isinstance(index, pd.TimedeltaIndex):
        return "durations"
    return "row numbers" if index.dtype.kind in "iu" and index.name is None else "numbers"


def get_month_anchor(index: pd.Index) -> Literal["start", "end"] | None:
    """Return where in their months the labels lie, if ``index`` has at most one a month."""
    dates = _to_timestamps(index)
    if not isinstance(dates, pd.DatetimeIndex):
        return None
    dates = dates[:12].dropna()
    if len(dates) < 2 or not (12 * dates.year + dates.month).is_unique:
        return None
    if dates.day.isin(_MONTH_START_DAYS).all():
        return "start"
    return "end" if dates.day.isin(_MONTH_END_DAYS).all() else None


def undo_summer_time_ends(index: pd.Index, times: FloatArray) -> FloatArray:
    """Return the seconds to add to ``times``, for local dates in which an hour is repeated.

    That hour is on a Sunday night in the autumn of either hemisphere, in rows that are in order.
    """
    shifts = np.zeros(len(times))
    if not isinstance(index, pd.DatetimeIndex) or index.tz is not None or len(index) < 3:
        return shifts
    order = slice(None) if times[0] < times[-1] else slice(None, None, -1)
    repeats = np.flatnonzero(times[order][1:] <= times[order][:-1])
    if not len(repeats):
        return shifts
    steps = np.diff(times[order])
    usual_step = np.nanmedian(steps)
    dates = index[order][repeats + 1]
    is_clock_change = abs(steps[repeats] + _HOUR - usual_step) <= MAX_JITTER * usual_step
    is_clock_change &= (dates.day_of_week == 6) & (dates.hour < 4) & dates.month.isin([4, 10, 11])
    if is_clock_change.all():
        shifts[repeats + 1] = _HOUR
    return np.cumsum(shifts)[order]


@dataclass(frozen=True)
class TimeScale:
    """A map from labels to numbers: seconds from ``origin``, or the values of a numeric index.

    Attributes:
        template: An empty index of the caller's type, name and time zone.
        origin: The label that maps to zero, which keeps nanoseconds within a float's precision.
        business_day: The calendar, if each business day follows the previous one by one day.
    """

    template: pd.Index
    origin: Any
    business_day: pd.offsets.BusinessDay | None = None

    @classmethod
    def from_indexes(cls, indexes: Sequence[pd.Index]) -> TimeScale:
        """Return a scale for ``indexes``, which are of one kind."""
        labelled = [_to_timestamps(index).dropna() for index in indexes]
        labelled = [index for index in labelled if len(index)]
        origin = labelled[0][0] if labelled else None
        return cls(indexes[0][:0], origin, _find_business_day(labelled))

    def to_numbers(self, index: pd.Index) -> FloatArray:
        """Return each label's number, or NaN for a missing label."""
        if self.origin is None:
            return np.full(len(index), np.nan)
        index = _to_timestamps(index)
        if index.dtype.kind not in "mM":
            return np.asarray((index - self.origin).to_numpy(np.float64, na_value=np.nan))
        if self.business_day is None:
            return np.asarray((index - self.origin).to_numpy() / np.timedelta64(1, "s"))
        numbers = np.full(len(index), np.nan)
        days = _to_calendar_days(index.dropna())
        calendar = _get_calendar(self.business_day)
        numbers[index.notna()] = _DAY * np.busday_count(
            self.origin.date(), days, busdaycal=calendar
        )
        return numbers

    def to_labels(self, numbers: FloatArray) -> pd.Index:
        """The inverse of `to_numbers`."""
        if self.business_day is not None:
            start = np.datetime64(self.origin.date())
            counts = np.rint(numbers / _DAY).astype(int)
            calendar = _get_calendar(self.business_day)
            days = np.busday_offset(start, counts, busdaycal=calendar) - start
            labels = (self.origin.tz_localize(None) + pd.to_timedelta(days)).tz_localize(
                self.origin.tz
            )
        elif isinstance(self.origin, pd.Timestamp | pd.Timedelta):
            labels = self.origin + pd.to_timedelta(numbers, unit="s").round("us")
        else:
            labels = pd.Index(self.origin + numbers)
        return self.restore_type(labels)

    def restore_type(self, labels: pd.Index) -> pd.Index:
        """Give ``labels`` the type and the name of the caller's index."""
        if isinstance(self.template, pd.PeriodIndex):
            labels = labels.to_period(self.template.freq)
        elif self.template.dtype.kind in "iu":
            labels = pd.Index(np.rint(labels).astype(np.int64))
        elif getattr(self.template, "tz", None) is not None:
            labels = labels.tz_convert(self.template.tz)
        return labels.rename(self.template.name)

    def format_time(self, number: float) -> str:
        """Return a time as the caller's index would print it."""
        return str(self.to_labels(np.array([number]))[0])

    def to_sample_time(self, step: float | None) -> float | None:
        """Return the sample time of a grid. Consecutive row numbers have none."""
        if step is None or (step == 1 and get_time_kind(self.template) == "row numbers"):
            return None
        if isinstance(self.origin, pd.Timestamp) and step % _DAY:
            # The mean of calendar steps depends on which of them the data include.
            step = _count_months(step) * _MONTH or _count_days(step) * _DAY or step
        return float(f"{step:.{_SIGNIFICANT_DIGITS}g}")

    def extend_labels(self, labels: pd.Index, step: float, count: int) -> pd.Index:
        """Return the ``count`` labels that follow ``labels``, on a grid of spacing ``step``."""
        if isinstance(labels, pd.PeriodIndex) and len(labels) == 1:
            return pd.period_range(labels[0] + 1, periods=count, name=labels.name)
        timestamps = _to_timestamps(labels)
        if isinstance(timestamps, pd.DatetimeIndex):
            frequency = self._find_calendar_frequency(timestamps, step)
            if frequency is not None:
                return self.restore_type(
                    pd.date_range(timestamps[-1], periods=count + 1, freq=frequency)[1:]
                )
        return self.to_labels(self.to_numbers(labels[-1:]) + step * np.arange(1, count + 1))

    def _find_calendar_frequency(self, timestamps: pd.DatetimeIndex, step: float) -> Any:
        if self.business_day is not None:
            return self.business_day
        stated = self.template.freq if isinstance(self.template, pd.DatetimeIndex) else None
        if stated is not None and stated.n > 0:
            return stated
        months = _count_months(step)
        recent = timestamps[-12:]
        if months and recent.day.nunique() == 1:
            return pd.DateOffset(months=months)
        for anchor in (pd.offsets.MonthEnd, pd.offsets.BMonthEnd, pd.offsets.BMonthBegin):
            if months and all(map(anchor().is_on_offset, recent)):
                return anchor(months)
        days = _count_days(step)
        return pd.offsets.Day(days) if days else None  # keeps the clock time across summer time


def _count_months(step: float) -> int:
    """Return the whole number of calendar months that ``step`` seconds are, or else 0."""
    months = round(step / _MONTH)
    return months if abs(step / _MONTH - months) < _MONTH_TOLERANCE else 0


def _count_days(step: float) -> int:
    """Return the whole number of calendar days that ``step`` seconds are, or else 0."""
    days = round(step / _DAY)
    return days if abs(step - days * _DAY) <= _HOUR else 0


def _to_timestamps(index: pd.Index) -> pd.Index:
    return index.to_timestamp() if isinstance(index, pd.PeriodIndex) else index


def _to_calendar_days(index: pd.DatetimeIndex) -> Any:
    return index.tz_localize(None).to_numpy().astype("datetime64[D]")


def _get_calendar(business_day: pd.offsets.BusinessDay) -> np.busdaycalendar:
    return business_day.calendar or np.busdaycalendar()


def _find_business_day(indexes: Sequence[pd.Index]) -> pd.offsets.BusinessDay | None:
    """Return the calendar of labels that are daily, span days off, and never fall on one.

    Holidays, and a weekend other than Saturday and Sunday, are known only from an index's ``freq``.
    """
    if not indexes or not all(isinstance(index, pd.DatetimeIndex) for index in indexes):
        return None
    custom = [index.freq for index in indexes if type(index.freq) is pd.offsets.CustomBusinessDay]
    business_day = custom[0].base if custom else pd.offsets.BusinessDay()
    calendar = _get_calendar(business_day)
    for index in indexes:
        first_days = _to_calendar_days(index[:10])  # rejects most data without reading all of it
        if len(np.unique(first_days)) < len(first_days):
            return None
        if not np.is_busday(first_days, busdaycal=calendar).all():
            return None
    if any(index.normalize().nunique() < index.nunique() for index in indexes):
        return None
    days = np.unique(np.concatenate([_to_calendar_days(index) for index in indexes]))
    if len(days) < 2 or not np.is_busday(days, busdaycal=calendar).all():
        return None
    business_steps = np.busday_count(days[:-1], days[1:], busdaycal=calendar)
    spans_days_off = (np.diff(days).astype(int) > business_steps).any()
    return business_day if business_steps.min() == 1 and spans_days_off else None


def _parse_text_index(index: pd.Index) -> pd.Index | None:
    text = pd.Series(index, dtype=object).fillna("")
    if not is_timestamp(text.iloc[0]) and not guess_datetime_format(text.iloc[0]):
        return None
    times = parse_timestamps(text)
    if (times.isna() & (text != "")).any():
        return None
    return pd.Index(unwrap_clock_times(times) if times.dtype.kind == "m" else times)
