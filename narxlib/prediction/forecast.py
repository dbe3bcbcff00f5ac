"""Continue a recording past its end, with a band from Monte Carlo runs."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
lazy import pandas as pd
lazy from matplotlib.figure import Figure

from .._utils.checks import check_limit
from .._utils.types import FloatArray
from ..data.recording import OptionalTimeAxis
from ..data.simulation_inputs import SimulationInput
from ..simulation.divergence import arrange_outputs, check_divergence
from ..terms import EquationSystem
from .predictor import estimate_noise_state, get_auxiliary_name
lazy from ..plots.models import plot_forecast

MAX_FORECAST_VALUES = 1_000_000

# The number of runs falls, within these limits, so that they hold about this many values.
_MAX_RUN_COUNT = 2000
_MIN_RUN_COUNT = 100
_RUN_VALUE_BUDGET = 20_000_000


@dataclass(frozen=True, eq=False)
class Forecast:
    """The outputs that follow a recording, as arrays with the shape of those of `simulate`.

    Attributes:
        outputs: Their names.
        past: The measured outputs.
        mean: The new samples, with the future noise at zero.
        lower: The band's lower limit; infinite once too many runs have diverged.
        upper: Its upper limit.
        level: The fraction of runs that the band holds at each sample.
        time_axis: The times of ``past`` and of the new samples, if the data had any.
    """

    outputs: tuple[str, ...]
    past: FloatArray
    mean: FloatArray
    lower: FloatArray
    upper: FloatArray
    level: float
    time_axis: OptionalTimeAxis = field(default=None, repr=False)

    def to_frame(self) -> pd.DataFrame:
        """Return one row a new sample, with the columns ``mean``, ``lower`` and ``upper``.

        The index continues that of the data, or else counts samples. For several outputs, the
        columns are ``(output, statistic)``.
        """
        start = len(self.past)
        stop = start + len(self.mean)
        if self.time_axis is None:
            index = pd.RangeIndex(start, stop)
        else:
            index = self.time_axis.get_labels(start, stop)
        statistics = ["mean", "lower", "upper"]
        values = np.stack([self.mean, self.lower, self.upper], axis=-1).reshape(len(index), -1)
        if len(self.outputs) == 1:
            return pd.DataFrame(values, index, statistics)
        return pd.DataFrame(values, index, pd.MultiIndex.from_product([self.outputs, statistics]))

    def plot(self) -> Figure:
        """Return a figure of the end of the recording, and the forecast with its band."""
        return plot_forecast(self)


def compute_forecast(
    system: EquationSystem,
    item: SimulationInput,
    noise_variances: Sequence[float],
    level: float,
    rng: np.random.Generator,
) -> Forecast:
    """Simulate the samples after the measured outputs: once without noise, and many times with."""
    recording = item.recording
    start = item.initial_length
    output_count = len(system.equations)
    step_count = recording.values.shape[1] - start
    value_count = output_count * step_count
    check_limit(
        MAX_FORECAST_VALUES, value_count, "values to forecast", "simulate them, without a band"
    )
    deviations = recording.values - system.offset_column
    simulator, divergence_index = estimate_noise_state(system, deviations)
    shocks = [simulator[get_auxiliary_name(name, "shock")][start:] for name in system.outputs]
    measured = [simulator[get_auxiliary_name(name, "measured")][start:] for name in system.outputs]
    output_offsets = system.offset_column[:output_count]

    def simulate_once(noise_deviations: FloatArray) -> int:
        for shock, deviation in zip(shocks, noise_deviations, strict=True):
            shock[:] = rng.normal(0, deviation, step_count)
        return simulator.run_from(start)

    run_count = int(np.clip(_RUN_VALUE_BUDGET // value_count, _MIN_RUN_COUNT, _MAX_RUN_COUNT))
    runs = np.empty((1 + run_count, output_count, step_count))
    divergence_index = min(divergence_index, simulate_once(np.zeros(output_count)))
    runs[0] = measured
    outputs = np.hstack([recording.values[:output_count, :start], runs[0] + output_offsets])
    check_divergence(outputs, divergence_index)
    noise_deviations = np.sqrt(noise_variances)
    for run in runs[1:]:
        simulate_once(noise_deviations)
        run[:] = measured
    runs += output_offsets

    # A diverged run is +inf. It counts against both limits.
    tail = (1 - level) / 2
    upper = np.quantile(runs, 1 - tail, axis=0, method="nearest")
    runs[np.isinf(runs)] = -np.inf
    lower = np.quantile(runs, tail, axis=0, method="nearest", overwrite_input=True)
    return Forecast(
        outputs=system.outputs,
        past=arrange_outputs(outputs[:, :start]),
        mean=arrange_outputs(outputs[:, start:]),
        lower=arrange_outputs(lower),
        upper=arrange_outputs(upper),
        level=level,
        time_axis=recording.time_axis,
    )
