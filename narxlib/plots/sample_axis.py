"""The horizontal axis of a signal: its times if it has any, and otherwise the sample index."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from numpy.typing import ArrayLike, NDArray

from ..data import Dataset
from ..data.time_index import get_time_kind
from .labels import label

_MAX_TICK_COUNT = 6  # more labels would overlap


class SampleAxis:
    """Maps sample indices to the coordinates of ``times``, which has one label a sample."""

    def __init__(self, times: pd.Index | None) -> None:
        self._origin = None
        self._coordinates = None
        self.title = "sample"
        if times is None or len(times) < 2:
            return
        name = label(str(times.name)) if times.name is not None else None
        if isinstance(times, pd.PeriodIndex):
            times = times.to_timestamp()
        if isinstance(times, pd.DatetimeIndex):
            self._origin = times[0].tz_localize(None).to_datetime64()
            self._coordinates = (times.tz_localize(None) - self._origin).total_seconds().to_numpy()
            self.title = name or "time"
        elif isinstance(times, pd.TimedeltaIndex):
            self._coordinates = times.total_seconds().to_numpy()
            self.title = f"{name or 'time'} (s)"
        else:
            self._coordinates = times.to_numpy(np.float64)
            self.title = name or ("sample" if get_time_kind(times) == "row numbers" else "time")

    @classmethod
    def from_dataset(cls, dataset: Dataset) -> SampleAxis:
        """Use the times of a single recording. Several are concatenated, so they have none."""
        time_axis = dataset.sources[0].recordings[0].time_axis
        return cls(None if time_axis is None or dataset.separators else time_axis.labels)

    def to_coordinates(self, indices: ArrayLike) -> NDArray[Any]:
        """Return the x values of sample ``indices``, which may lie between samples."""
        if self._coordinates is None:
            return np.asarray(indices)
        values = self._coordinates
        # One more step at each end, for the edges of the first and the last sample.
        padded = np.r_[2 * values[0] - values[1], values, 2 * values[-1] - values[-2]]
        coordinates = np.interp(np.asarray(indices), np.arange(-1, len(values) + 1), padded)
        if self._origin is None:
            return coordinates
        return np.asarray(self._origin + np.rint(1e6 * coordinates).astype("timedelta64[us]"))

    def format_ticks(self, ax: Axes) -> None:
        """Give ``ax`` a few ticks with short labels."""
        if self._origin is not None:
            locator = AutoDateLocator(minticks=3, maxticks=_MAX_TICK_COUNT + 2)
            ax.xaxis.set_major_locator(locator)
            ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))
        else:
            ax.locator_params("x", integer=self.title == "sample", nbins=_MAX_TICK_COUNT - 1)
            ax.ticklabel_format(axis="x", useOffset=False)
