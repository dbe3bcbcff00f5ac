"""Equations, and the system of them that defines a model's dynamics."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._utils.types import BoolArray, FloatArray
from ..data import Dataset, Offsets
from .noise import WHITE_NOISE, Noise
from .term import Term, Variable


@dataclass(frozen=True)
class Equation:
    """``output(k) = Σ coefficients[j] * terms[j]``, with its noise model."""

    output: str
    terms: tuple[Term, ...]
    coefficients: tuple[float, ...]
    noise: Noise = WHITE_NOISE

    def __post_init__(self) -> None:
        if len(self.coefficients) != len(self.terms):
            raise ValueError(
                f"coefficients must have one value for each of the {len(self.terms)} terms; "
                f"got {len(self.coefficients)}"
            )


@dataclass(frozen=True)
class EquationSystem:
    """Equations that are evaluated in order at each sample.

    Attributes:
        equations: One for each output.
        inputs: The names of the signals that no equation computes.
        offsets: The equations relate the signals' deviations from this operating point.
        sample_time: The time between samples, if it is known.
    """

    equations: tuple[Equation, ...]
    inputs: tuple[str, ...]
    offsets: Offsets
    sample_time: float | None = None

    @cached_property
    def outputs(self) -> tuple[str, ...]:
        """The names of the signals that the equations compute."""
        return tuple(equation.output for equation in self.equations)

    @property
    def signal_names(self) -> tuple[str, ...]:
        """The outputs, and then the inputs."""
        return (*self.outputs, *self.inputs)

    @cached_property
    def all_terms(self) -> tuple[Term, ...]:
        """The terms of all equations, in order."""
        return tuple(term for equation in self.equations for term in equation.terms)

    @property
    def all_coefficients(self) -> FloatArray:
        """The coefficient of each of `all_terms`."""
        values = (value for equation in self.equations for value in equation.coefficients)
        return np.fromiter(values, np.float64)

    @cached_property
    def used_variables(self) -> frozenset[Variable]:
        """The lagged signals in any term."""
        return frozenset(factor for term in self.all_terms for factor in term.factors)

    @cached_property
    def max_lag(self) -> int:
        """The largest lag in any term."""
        return max((lag for _, lag in self.used_variables), default=0)

    def get_signal_lag(self, name: str) -> int:
        """Return the largest lag of one signal, or 0 if no term has it."""
        return max((lag for used, lag in self.used_variables if used == name), default=0)

    def find_scored_rows(self, dataset: Dataset) -> BoolArray:
        """Mark the samples whose outputs are measured, as is every value that the terms read."""
        outputs = [(name, 0) for name in self.outputs]
        return dataset.find_regression_rows({*outputs, *self.used_variables}, self.max_lag)

    @property
    def offset_column(self) -> FloatArray:
        """The offset of each of `signal_names`, with shape ``(signal_count, 1)``."""
        return np.array([[self.offsets.get(name, 0.0)] for name in self.signal_names])
