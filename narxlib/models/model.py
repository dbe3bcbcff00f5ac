"""A polynomial NARX model: print it, predict and simulate with it, save and load it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
lazy import pandas as pd
lazy from matplotlib.figure import Figure
lazy from scipy.signal import StateSpace

from .._utils.checks import check_integer, check_real, create_rng
from .._utils.types import FloatArray
from ..data import Offsets, Signals, describe_recording, is_recording_list, read_dataset
from ..data.recording import restore_rows
from ..data.simulation_inputs import read_forecast_input, read_simulation_inputs
from ..prediction import Forecast, compute_forecast, predict_outputs
from ..simulation import simulate_recording
from ..simulation.divergence import arrange_outputs, check_divergence
from ..terms import Noise
from .attributes import ModelAttributes
from .code_generation import generate_source
from .construction import build_system
from .fit_report import FitReport
from .formatting import format_latex, format_text
from .serialization import read_model_file, write_model_file
from .steady_state import compute_static_curve, linearise_system
lazy from ..plots.models import plot_contributions, plot_fit
lazy from .coupled import CoupledModel
lazy from .tables import tabulate_contributions, tabulate_terms


class Model(ModelAttributes):
    """The equation ``y(k) = sum of coefficient * term``.

    The arguments are also read-only attributes, with ``equation`` as ``terms`` and
    ``coefficients``. Outputs have shape ``(length,)``, or in a `CoupledModel`
    ``(length, len(outputs))``.

    >>> model = Model({"y(k-1)": 0.5, "u(k-1)": 1.0})
    >>> print(model)
    y(k) = 0.5*y(k-1) + 1*u(k-1)
    >>> model.simulate([1, 1, 1, 1], initial=[0])
    array([0.  , 1.  , 1.5 , 1.75])

    Args:
        equation: Each term, as text, with its coefficient.
        output: The output's name.
        inputs: The inputs' names, in the order of the columns that the model will be given.
            By default, the other names in the terms, sorted.
        offsets: An operating point by signal name. The equation then relates the signals'
            deviations from it, while every method takes and gives the signals themselves.
        noise: The noise model, which `predict` uses. By default, white noise in the equation.
        sample_time: The time between samples: in seconds for dates and durations, and otherwise
            in the units of the index. Data with times must have it.
        standard_errors: One for each coefficient.
        noise_variance: The variance of the one-step errors.
        rows_used: The number of rows in the regression.
        rows_dropped: The number of samples that it lost to gaps or a lack of history.
        spikes: The rows of ``y`` that the fit excluded as outliers or as invalid, in the order
            given, counted through all recordings.
        invalid_samples: By signal, the rows with logger codes, gross outliers or frozen values.
        choices: What `identify` tried and chose, by topic.
        selection: The trace of the selector's run. It is not saved.
    """

    def __init__(
        self,
        equation: Mapping[Any, float],
        *,
        output: str = "y",
        inputs: Sequence[str] | None = None,
        offsets: Offsets | None = None,
        noise: Noise | None = None,
        sample_time: float | None = None,
        standard_errors: Iterable[float] | None = None,
        noise_variance: float | None = None,
        rows_used: int = 0,
        rows_dropped: int = 0,
        spikes: Iterable[int] = (),
        invalid_samples: Mapping[str, Iterable[int]] | None = None,
        choices: Mapping[str, str] | None = None,
        selection: Any = None,
    ) -> None:
        self.system = build_system(equation, output, inputs, offsets, noise, sample_time)
        report = FitReport(
            standard_errors=None if standard_errors is None else tuple(standard_errors),
            noise_variance=noise_variance,
            rows_used=rows_used,
            rows_dropped=rows_dropped,
            spikes=tuple(spikes),
            invalid_samples={name: tuple(rows) for name, rows in (invalid_samples or {}).items()},
            choices=dict(choices or {}),
            selection=selection,
        )
        if report.standard_errors is not None and len(report.standard_errors) != len(equation):
            raise ValueError(
                f"standard_errors must have one value for each of the {len(equation)} terms; "
                f"got {len(report.standard_errors)}"
            )
        self.fit_reports = (report,)

    @property
    def equations(self) -> dict[str, Model]:
        """The model of each output, by its name."""
        return {self.output: self}

    @property
    def max_lag(self) -> int:
        """The number of past samples that the model needs."""
        return self.system.max_lag

    def simulate(
        self, u: Signals = None, initial: Signals = None, *, steps: int | None = None
    ) -> FloatArray | list[FloatArray]:
        """Run the model freely, on its own past outputs.

        Args:
            u: The inputs, from the start of the recording.
            initial: The measured start of the output, of at least `max_lag` samples. It comes
                back unchanged, so a forecast is the same call. Left out, every signal is zero,
                or at its offset, before the first sample.
            steps: In place of ``u``, for a model with no input: how many samples to add.

        Returns:
            One output for each row of ``u``, in its order; for a list of recordings, a list.

        Raises:
            DivergenceError: The output overflowed.
        """
        runs = []
        for items in read_simulation_inputs(u, initial, steps, self.system):
            results = [simulate_recording(self.system, item) for item in items]
            if u is None:
                outputs = np.hstack(results)
            else:
                outputs = restore_rows([item.recording.placements[-1] for item in items], results)
            runs.append(arrange_outputs(outputs))
        return runs if is_recording_list(u) or is_recording_list(initial) else runs[0]

    def predict(self, u: Signals, y: Signals, horizon: int = 1) -> FloatArray | list[FloatArray]:
        """Predict each output from the inputs and the outputs up to ``horizon`` samples earlier.

        >>> Model({"y(k-1)": 2.0}).predict(None, [1, 3, 5, 7], horizon=2)
        array([nan, nan,  4., 12.])

        Returns:
            One prediction for each row of ``y``, in its order, NaN where it needs a missing sample;
            for a list of recordings, a list.
        """
        horizon = check_integer("horizon", horizon, 1)
        dataset = read_dataset(u, y, self)
        recordings = dataset.recording_slices
        outputs = np.full(dataset.output_values.shape, np.nan)
        for index, recording in enumerate(recordings):
            values = dataset.values[:, recording]
            predictions, divergence_index = predict_outputs(self.system, values, horizon)
            location = describe_recording(index, len(recordings))
            check_divergence(predictions, divergence_index, location)
            outputs[:, recording] = predictions
        runs = [
            arrange_outputs(source.restore_rows(outputs, self.outputs[0]))
            for source in dataset.sources
        ]
        return runs if is_recording_list(y) else runs[0]

    def forecast(
        self,
        u: Signals,
        y: Signals,
        *,
        steps: int | None = None,
        level: float = 0.95,
        seed: int = 0,
    ) -> Forecast:
        """Continue one recording past its end, with a band that holds ``level`` of the outcomes.

        The band comes from runs with Gaussian noise, drawn independently for each output. It takes
        the equation as exact, so it is too narrow wherever the inputs leave their tested range.

        >>> model = Model({"y(k-1)": 0.5, "u(k-1)": 1.0}, noise_variance=0.01)
        >>> forecast = model.forecast([1, 1, 0, 0], [0, 1])
        >>> print(forecast.mean, forecast.upper.round(1))
        [1.5  0.75] [1.7 1. ]

        Args:
            u: The inputs to the end of the forecast: from the start of ``y`` or, if both have
                times, from any time.
            y: The measured outputs.
            steps: In place of ``u``, for a model with no input: how many samples to forecast.
            level: The band's probability.
            seed: Seeds the noise.

        Returns:
            A `Forecast` of the samples of ``u`` that follow ``y``, or of ``steps`` samples.
        """
        level = check_real("level", level, 0, 1)
        rng = create_rng(seed)
        variances = []
        for report in self.fit_reports:
            if report.noise_variance is None:
                raise ValueError(
                    "a band needs the model's noise_variance: give it, or use simulate"
                )
            variances.append(report.noise_variance)
        item = read_forecast_input(u, y, steps, self.system)
        return compute_forecast(self.system, item, variances, level, rng)

    def static_curve(self, u: Signals = None) -> FloatArray | float:
        """Solve for the steady output under each constant input.

        Of several stable equilibria, this is the one that a run from zero (or from the offsets)
        converges to. A slow plant is as exact as a fast one.

        >>> Model({"y(k-1)": 0.5, "y(k-1)*u(k-1)": 0.25, "u(k-1)": 1.0}).static_curve([0, 1, 3])
        array([ 0.,  4., nan])

        Args:
            u: A level or a sequence of them; for several inputs, a row of levels, an array of
                such rows, a DataFrame or a dict. ``None`` for a model with no input.

        Returns:
            One output a level, NaN where no equilibrium is stable. For a single level, the first
            axis is dropped.
        """
        return compute_static_curve(self.system, u)

    def linearise(
        self, u: Signals = None, y: Signals = None, dt: float | None = None
    ) -> StateSpace:
        """Linearise the model about an equilibrium.

        >>> system = Model({"y(k-1)": 0.5, "u(k-1)^2": 1.0}).linearise(u=3)
        >>> system.A, system.B
        (array([[0.5]]), array([[6.]]))

        Args:
            u: The level of each input.
            y: Selects the equilibrium nearest to these outputs, stable or not. By default, that
                of `static_curve`.
            dt: The sampling interval. By default ``sample_time``, or else 1.

        Returns:
            A discrete `scipy.signal.StateSpace` for small deviations from that point.
        """
        return linearise_system(self.system, u, y, dt)

    def export(self, language: str = "python", name: str = "narx") -> str:
        """Return ``"python"`` or ``"c"`` source code that simulates the model with no library.

        The function ``name`` runs over a recording, and reports a run that diverges. In a control
        loop, ``name_step`` computes one sample; calling ``name_measure`` after it makes the next
        step start from measured outputs. The noise model is left out.

        >>> namespace = {}
        >>> exec(Model({"y(k-1)": 0.5, "u(k-1)": 1.0}).export(), namespace)
        >>> namespace["narx"]([1, 1, 1, 1], initial=[0])
        [0.0, 1.0, 1.5, 1.75]
        """
        return generate_source(self.system, language, name)

    def to_frame(self) -> pd.DataFrame:
        """Return one row a term, with its coefficient and standard error; if coupled, its output.

        >>> Model({"y(k-1)": 0.5, "u(k-1)": 1.0}, standard_errors=[0.01, 0.02]).to_frame()
             term  coefficient  standard_error
        0  y(k-1)          0.5            0.01
        1  u(k-1)          1.0            0.02
        """
        return tabulate_terms(self.system, self.fit_reports)

    def contributions(self, u: Signals, y: Signals) -> pd.DataFrame | list[pd.DataFrame]:
        """Evaluate each term, times its coefficient, on measured signals.

        >>> Model({"y(k-1)": 0.5, "u(k-1)^2": 1.0}).contributions([1, 2, 3], [4, 3, 5])
           y(k-1)  u(k-1)^2
        0     NaN       NaN
        1     2.0       1.0
        2     1.5       4.0

        Returns:
            One row a sample, with the index of ``y`` if it has one, and one column a term; for
            several recordings, a list. With the output's offset, a row adds up to the one-step
            prediction without the noise model. Incomplete rows are NaN. A coupled model's columns
            are ``(output, term)``.
        """
        return tabulate_contributions(self.system, u, y)

    def plot(self, u: Signals, y: Signals) -> Figure:
        """Return a figure of the measured output, the free run and the one-step prediction."""
        return plot_fit(self, u, y)

    def plot_contributions(self, u: Signals, y: Signals) -> Figure:
        """Return a figure of the `contributions`."""
        return plot_contributions(self, u, y)

    def summary(self) -> str:
        """Return the equations, and what `identify` tried and chose."""
        lines = [str(self)]
        for output, report in zip(self.outputs, self.fit_reports, strict=True):
            lines.append("")
            if len(self.outputs) > 1 and report.choices:
                lines.append(f"for {output}:")
            lines += [f"{topic}: {text}" for topic, text in report.choices.items()]
        return "\n".join(lines).rstrip()

    def latex(self) -> str:
        """Return the equations as TeX, without delimiters."""
        return format_latex(self.system)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON. An existing file is replaced whole or not at all."""
        parts = self.equations.values()
        write_model_file(path, [(part.system, part.fit_reports[0]) for part in parts])

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Model:
        """Return the model that `save` wrote. Loading runs no code from the file."""
        equations = read_model_file(path)
        try:
            parts = [Model(noise=Noise(**fields.pop("noise")), **fields) for fields in equations]
            return parts[0] if len(parts) == 1 else CoupledModel(parts)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{path} is a damaged model file: {error}") from None

    def __str__(self) -> str:
        return format_text(self.system)

    def __repr__(self) -> str:
        return f"<Model {self}>"

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {self.latex()}$"
