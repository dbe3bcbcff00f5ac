"""An equation with a noise model, evaluated on data: its residuals, loss and sensitivities.

With the noise on the output, the residuals are those of a free run.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._utils.types import FloatArray, IntArray
from ..matrices import Matrix, TermMatrix
from ..regression import Estimate, fit_least_squares
from ..simulation.filters import apply_recursive_filter, whiten_series
from ..terms import Noise

OUTPUT_ERROR = Noise(on_output=True)
"""The noise model under which a fit minimises the error of the free run."""

# Above these values, a loss is useless as the start of a search, and its derivatives overflow.
_MAX_ERROR = 1e12
_MAX_PENALTY = 100


@dataclass(frozen=True, eq=False)
class Loss:
    """What a fit minimises: ``error * exp(Σ shrinkage[j] θ[j]²)``, over its columns ``j``.

    ``weights`` multiply the residuals. Without either, the loss is the plain error.
    """

    weights: FloatArray | None = None
    shrinkage: FloatArray | None = None

    def get_shrinkage(self, indices: IntArray) -> FloatArray:
        """Return the shrinkage of the columns at ``indices``."""
        return np.zeros(len(indices)) if self.shrinkage is None else self.shrinkage[indices]


_PLAIN_LOSS = Loss()


class NormalEquations(NamedTuple):
    """The Gauss-Newton approximation of a loss: ``hessian @ step = descent`` minimises it."""

    jacobian: FloatArray  # one row a coefficient, those of the noise model last
    hessian: FloatArray
    descent: FloatArray  # minus the gradient


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit:
    """An equation on the columns at ``indices`` of ``matrix``. All is in the matrix's scaling.

    Attributes:
        regressors: The columns as the equation uses them: on the measured output, or on the
            simulated one if the noise is on the output.
        disturbance: The noise model's ``v``.
        residuals: Its ``e``, weighted.
        error: Their sum of squares, over that of the target.
        penalty: The exponent that the shrinkage adds to the loss.
    """

    matrix: TermMatrix
    indices: IntArray
    coefficients: FloatArray
    noise: Noise
    loss: Loss
    regressors: TermMatrix
    disturbance: FloatArray
    residuals: FloatArray
    error: float
    penalty: float

    @classmethod
    def from_coefficients(
        cls,
        matrix: TermMatrix,
        indices: IntArray,
        coefficients: FloatArray,
        noise: Noise,
        loss: Loss = _PLAIN_LOSS,
    ) -> Fit | None:
        """Evaluate a model. Return None if it diverges, or if its noise filter is unstable."""
        if noise.on_output:
            regressors = matrix.simulate_model(indices, coefficients)
            disturbance = matrix.output_signal - regressors.output_signal
        else:
            regressors = matrix
            disturbance = matrix.compute_residuals(indices, coefficients)
        if not (noise.is_invertible and np.isfinite(disturbance).all()):
            return None
        residuals = whiten_series(noise, disturbance, matrix.rows)
        if loss.weights is not None:
            residuals = residuals * loss.weights
        # Unlike @, vdot does not warn of overflow.
        error = float(np.vdot(residuals, residuals)) / matrix.target_energy
        penalty = float(np.vdot(loss.get_shrinkage(indices) * coefficients, coefficients))
        if not (error < _MAX_ERROR and penalty < _MAX_PENALTY):
            return None
        return cls(
            matrix=matrix,
            indices=indices,
            coefficients=coefficients,
            noise=noise,
            loss=loss,
            regressors=regressors,
            disturbance=disturbance,
            residuals=residuals,
            error=error,
            penalty=penalty,
        )

    @property
    def loss_value(self) -> float:
        """The value of the loss."""
        return self.error * math.exp(self.penalty)

    def compute_rmse(self) -> float:
        """Return the root mean square of the residuals, in the data's units."""
        matrix = self.matrix
        return math.sqrt(self.error * matrix.target_energy / matrix.row_count) * matrix.target_scale

    def replace_terms(self, indices: IntArray, coefficients: FloatArray) -> Fit | None:
        """Evaluate other terms under the same noise model and loss."""
        return Fit.from_coefficients(self.matrix, indices, coefficients, self.noise, self.loss)

    def replace_noise(self, noise: Noise) -> Fit | None:
        """Evaluate the same terms under another noise model."""
        return Fit.from_coefficients(self.matrix, self.indices, self.coefficients, noise, self.loss)

    def compute_sensitivities(self, indices: IntArray) -> FloatArray:
        """Differentiate the prediction by the coefficient of each column at ``indices``.

        Returns:
            An array of shape ``(len(indices), len(residuals))``.
        """
        block = self.regressors.evaluate_columns(indices, 0, len(self.residuals))
        if self.noise.on_output:
            # A term changes the output directly, and then through the past outputs.
            apply_recursive_filter(block, np.empty(0), self._output_derivatives, self.matrix.rows)
        block = whiten_series(self.noise, block, self.matrix.rows)
        if self.loss.weights is not None:
            block *= self.loss.weights
        return block

    def compute_noise_sensitivities(self) -> FloatArray:
        """Differentiate the prediction by the noise model's ``ar``, and then by its ``ma``."""
        rows = self.matrix.rows
        sources = [(self.disturbance, lag) for lag in range(1, len(self.noise.ar) + 1)]
        sources += [(self.residuals, lag) for lag in range(1, len(self.noise.ma) + 1)]
        lagged = np.zeros((len(sources), len(rows)))
        for row, (series, lag) in zip(lagged, sources, strict=True):
            row[lag:] = series[:-lag] * rows[lag:]
        return whiten_series(Noise(ma=self.noise.ma), lagged, rows)

    def compute_ridge(self, indices: IntArray) -> FloatArray:
        """Return what the shrinkage adds to the Hessian's diagonal for the columns ``indices``."""
        return self.loss.get_shrinkage(indices) * (self.error * self.matrix.target_energy)

    def compute_normal_equations(self) -> NormalEquations:
        """Approximate the loss, as a sum of squares, about the current coefficients."""
        jacobian = self.compute_sensitivities(self.indices)
        if self.noise.is_coloured:
            jacobian = np.vstack([jacobian, self.compute_noise_sensitivities()])
        hessian = jacobian @ jacobian.T
        descent = jacobian @ self.residuals
        ridge = self.compute_ridge(self.indices)
        diagonal = hessian.ravel()[:: len(hessian) + 1]
        diagonal[: len(ridge)] += ridge
        descent[: len(ridge)] -= ridge * self.coefficients
        return NormalEquations(jacobian, hessian, descent)

    def compute_estimate(self) -> Estimate:
        """Return the coefficients and their standard errors, in the data's units."""
        matrix = self.matrix
        jacobian = self.compute_normal_equations().jacobian
        term_count = len(self.indices)
        names = [matrix.names[j] for j in self.indices.tolist()]
        noise_names = ["a noise term"] * (len(jacobian) - term_count)
        linearised = Matrix(
            [*names, *noise_names], jacobian[:, matrix.rows], self.residuals[matrix.rows]
        )
        local = fit_least_squares(linearised, np.arange(len(jacobian)))
        scales = matrix.get_coefficient_scales(self.indices)
        return Estimate(
            coefficients=self.coefficients * scales,
            standard_errors=local.standard_errors[:term_count] * scales,
            noise_variance=local.noise_variance * matrix.target_scale**2,
        )

    @cached_property
    def _output_derivatives(self) -> FloatArray:
        return self.regressors.compute_output_derivatives(self.indices, self.coefficients)
