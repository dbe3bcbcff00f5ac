"""A design matrix whose columns are candidate terms on a dataset, evaluated on demand."""

from collections.abc import Iterable
from copy import copy
from functools import cached_property

import numpy as np

from .._utils.scaling import compute_binary_scales
from .._utils.types import BoolArray, FloatArray, IntArray
from ..data import Dataset, find_segments
from ..simulation import Program, simulate_segments
from ..terms import Candidates, Variable
from ..terms.evaluation import accumulate_derivatives, evaluate_terms
from .moments import FactoredTerms, compute_moments, factor_terms
from .protocol import ColumnStructure, DesignMatrix


def find_equation_rows(dataset: Dataset, variables: Iterable[Variable], history: int) -> BoolArray:
    """Mark the samples at which the dataset's first signal, and all ``variables``, are known."""
    return dataset.find_regression_rows([(dataset.names[0], 0), *variables], history)


class TermMatrix(DesignMatrix):
    """The candidates as columns, and the dataset's first signal as the target.

    Every column runs over all samples, and is zero outside ``rows``.

    Attributes:
        dataset: The data.
        rows: The mask of the samples in use: by default, those where no variable is missing.
        signals: The scaled signals, as the buffer of `narxlib.terms.evaluation`.
        target_energy: The scaled target's sum of squares, or 1 if that is zero.
    """

    names: Candidates

    def __init__(
        self,
        dataset: Dataset,
        candidates: Candidates,
        residual_signal: str | None = None,
        rows: BoolArray | None = None,
    ) -> None:
        if len(candidates.signals) != len(dataset.names):
            raise ValueError(
                f"the candidates are in {candidates.signals}, but the dataset has {dataset.names}"
            )
        self.dataset = dataset
        self.names = candidates
        self.structure = ColumnStructure.from_candidates(candidates)
        self.offsets = dataset.offsets
        self.residual_signal = residual_signal
        if rows is None:
            rows = find_equation_rows(dataset, candidates.variables, candidates.max_lag)
        self.rows = rows
        self.row_count = int(np.count_nonzero(self.rows))

        buffer = np.ones((len(dataset.names) + 1, len(self.rows)))
        buffer[:-1] = dataset.values
        buffer[np.isnan(buffer)] = 0.0
        signal_scales = compute_binary_scales(buffer)
        buffer /= signal_scales[:, None]
        self.signals = buffer.ravel()
        self._positions = candidates.positions(len(self.rows))
        self._ones_position = self.signals.size - len(self.rows)

        variable_scales = [
            signal_scales[dataset.names.index(name)] for name, _ in candidates.variables
        ]
        with np.errstate(over="ignore"):
            self.column_scales = np.array([1.0, *variable_scales])[candidates.table].prod(axis=1)
        self.target_scale = float(signal_scales[0])
        self._row_weights = self.rows.astype(np.float64)
        self.target = buffer[0] * self._row_weights
        self.target_energy = float(self.target @ self.target) or 1.0

    @property
    def output_signal(self) -> FloatArray:
        """A view of the scaled output in ``signals``, from which its lagged terms are computed."""
        return self.signals[: len(self.rows)]

    def evaluate_columns(self, indices: IntArray, start: int, stop: int) -> FloatArray:
        block = np.zeros((len(indices), min(stop, len(self.rows)) - start))
        positions = self._get_positions(indices)
        evaluate_terms(self.signals, positions, self._row_weights, self.names.max_lag, start, block)
        return block

    def compute_squared_norms(self) -> FloatArray:
        return self._compute_weighted_sums(self.signals**2, self._row_weights)

    def compute_inner_products(self, vector: FloatArray) -> FloatArray:
        return self._compute_weighted_sums(self.signals, vector * self._row_weights)

    def compute_gram_rows(self, indices: IntArray) -> FloatArray:
        return compute_moments(
            self.signals,
            self._positions[indices],
            self._factored_terms,
            self._row_weights,
            self.names.max_lag,
        )

    def compute_simulation_error(self, indices: IntArray, coefficients: FloatArray) -> float:
        simulated = self._simulate_signals(indices, coefficients)
        residuals = self.output_signal - simulated[: len(self.rows)]
        # Unlike @, vdot does not warn of overflow.
        return float(np.vdot(residuals, residuals)) / self.target_energy

    def replace_signals(self, signals: FloatArray) -> TermMatrix:
        """Return the same columns and target on another ``signals`` buffer."""
        duplicate = copy(self)
        duplicate.signals = signals
        return duplicate

    def create_program(self, indices: IntArray, coefficients: FloatArray) -> Program:
        """Return the equation with the columns at ``indices``, for simulation on ``signals``."""
        if np.shape(coefficients) != (len(indices),):
            raise ValueError(
                f"coefficients must have shape ({len(indices)},); got {np.shape(coefficients)}"
            )
        layout = np.array([[0, len(indices), 0]], dtype=np.int64)
        return Program(self._get_positions(indices), coefficients, layout)

    def simulate_model(self, indices: IntArray, coefficients: FloatArray) -> TermMatrix:
        """Return the columns on a model's free run, which restarts after each gap."""
        return self.replace_signals(self._simulate_signals(indices, coefficients))

    def compute_output_derivatives(self, indices: IntArray, coefficients: FloatArray) -> FloatArray:
        """Differentiate a model's equation with respect to its past outputs.

        Returns:
            An array whose entry ``[lag - 1, k]`` is the derivative with respect to ``y(k - lag)``.
        """
        positions = self._get_positions(indices)
        # The output is the buffer's first row, so only its lagged factors have negative positions.
        lag_rows = -positions - 1
        derivatives = np.zeros((-positions.min(initial=0), len(self.rows)))
        accumulate_derivatives(
            self.signals, positions, coefficients, lag_rows, self.names.max_lag, derivatives
        )
        return derivatives

    def _simulate_signals(self, indices: IntArray, coefficients: FloatArray) -> FloatArray:
        signals = self.signals.copy()
        simulate_segments(signals, self.create_program(indices, coefficients), self._row_segments)
        return signals

    def _get_positions(self, indices: IntArray) -> IntArray:
        """Return the positions of the columns at ``indices``, without their common padding."""
        degree = self.names.degrees[indices].max(initial=1)
        return self._positions[indices, -degree:].copy()

    def _compute_weighted_sums(self, signals: FloatArray, weights: FloatArray) -> FloatArray:
        constant = np.full((1, 1), self._ones_position)
        history = self.names.max_lag
        return compute_moments(signals, constant, self._factored_terms, weights, history)[0]

    @cached_property
    def _row_segments(self) -> IntArray:
        # In reverse order, each run starts from measured outputs, and not from those of another.
        return find_segments(self.rows)[::-1].copy()

    @cached_property
    def _factored_terms(self) -> FactoredTerms:
        return factor_terms(self.names, self._positions, self._ones_position)
