"""The read-only attributes of a model, which are views of its equations and fit reports."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._utils.types import FloatArray
from ..data import Offsets
from ..terms import Equation, EquationSystem, Noise, Term
from .fit_report import FitReport


class ModelAttributes:
    """`Model` describes these. Those of a single equation raise if there are several.

    Attributes:
        system: The equations, inputs and offsets.
        fit_reports: One for each equation.
    """

    system: EquationSystem
    fit_reports: tuple[FitReport, ...]

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.system.outputs

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.system.inputs

    @property
    def offsets(self) -> Offsets:
        return self.system.offsets

    @property
    def sample_time(self) -> float | None:
        return self.system.sample_time

    @property
    def invalid_samples(self) -> dict[str, tuple[int, ...]]:
        reports = self.fit_reports
        return {name: rows for report in reports for name, rows in report.invalid_samples.items()}

    @property
    def output(self) -> str:
        return self._get_equation("output").output

    @property
    def terms(self) -> tuple[Term, ...]:
        return self._get_equation("terms").terms

    @property
    def coefficients(self) -> FloatArray:
        return _create_read_only_array(self._get_equation("coefficients").coefficients)

    @property
    def noise(self) -> Noise:
        return self._get_equation("noise").noise

    @property
    def standard_errors(self) -> FloatArray | None:
        values = self._get_report("standard_errors").standard_errors
        return None if values is None else _create_read_only_array(values)

    @property
    def noise_variance(self) -> float | None:
        return self._get_report("noise_variance").noise_variance

    @property
    def rows_used(self) -> int:
        return self._get_report("rows_used").rows_used

    @property
    def rows_dropped(self) -> int:
        return self._get_report("rows_dropped").rows_dropped

    @property
    def spikes(self) -> tuple[int, ...]:
        return self._get_report("spikes").spikes

    @property
    def choices(self) -> dict[str, str]:
        return self._get_report("choices").choices

    @property
    def selection(self) -> Any:
        return self._get_report("selection").selection

    def _get_equation(self, attribute: str) -> Equation:
        self._check_single_output(attribute)
        return self.system.equations[0]

    def _get_report(self, attribute: str) -> FitReport:
        self._check_single_output(attribute)
        return self.fit_reports[0]

    def _check_single_output(self, attribute: str) -> None:
        if len(self.outputs) > 1:
            raise AttributeError(
                f"a model of several outputs has no {attribute}: use equations[output].{attribute}"
            )


def _create_read_only_array(values: Sequence[float]) -> FloatArray:
    """Return an array that raises on assignment, which would not change the model."""
    array = np.array(values, dtype=np.float64)
    array.flags.writeable = False
    return array
