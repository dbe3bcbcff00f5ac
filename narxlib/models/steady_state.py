"""A model under constant inputs: its equilibria, and its linearisation about one."""

import math
from collections.abc import Iterator

import numpy as np
lazy from scipy.signal import StateSpace

from .._utils.checks import check_limit, check_real
from .._utils.types import FloatArray
from ..data import Signals
from ..data.tables import read_levels, read_operating_point
from ..simulation import Simulator
from ..terms import EquationSystem, Term
from ..terms.evaluation import accumulate_derivatives, evaluate_terms, locate_factors

_TRANSIENT_LENGTH = 5000  # samples of the run that shows which equilibrium attracts the zero state
_STABILITY_MARGIN = 1e-10  # a pole this near the unit circle is on it, up to rounding
_MAX_NEWTON_STEPS = 60
_RESIDUAL_TOLERANCE = 1e-14  # relative to the sum of the terms' magnitudes
_REAL_ROOT_TOLERANCE = 1e-4  # rounding splits a repeated real root into a complex pair
_MAX_STATES = 5000


def compute_static_curve(system: EquationSystem, u: Signals) -> FloatArray | float:
    """Return the steady outputs of `Model.static_curve`."""
    levels, is_single = read_levels(u, "u", system.inputs)
    solver = _EquilibriumSolver(system)
    curve = np.array([solver.find_attractor(level) for level in levels - solver.input_offsets])
    curve = curve.reshape(len(levels), len(system.outputs)) + solver.output_offsets
    if len(system.outputs) == 1:
        curve = curve[:, 0]
    return curve[0] if is_single else curve


def linearise_system(
    system: EquationSystem, u: Signals, y: Signals, dt: float | None
) -> StateSpace:
    """Return the state-space system of `Model.linearise`."""
    dt = (system.sample_time or 1.0) if dt is None else check_real("dt", dt, 0)
    solver = _EquilibriumSolver(system)
    level = read_operating_point(u, "u", system.inputs) - solver.input_offsets
    if y is None:
        equilibrium = solver.find_attractor(level)
        if np.isnan(equilibrium).any():
            raise ValueError(f"no equilibrium is stable at u={u!r}: select an unstable one with y=")
    else:
        guess = read_operating_point(y, "y", system.outputs) - solver.output_offsets
        equilibria = solver.find_equilibria(level, guess)
        if not equilibria:
            raise ValueError(f"the model has no equilibrium at u={u!r}: try another level")
        equilibrium = min(equilibria, key=lambda point: math.dist(point, guess))

    # The observer form: each block of the state is what the past adds to one future output.
    feedback, feedforward = solver.compute_derivatives(level, equilibrium)
    A = _build_companion_matrix(feedback)
    B = np.vstack(list(feedforward[1:] + feedback[1:] @ feedforward[0]))
    C = np.eye(len(equilibrium), len(A))
    return StateSpace(A, B, C, feedforward[0], dt=dt)


class _EquilibriumSolver:
    """The equations on constant signals. ``u`` and ``y`` are deviations from the offsets."""

    def __init__(self, system: EquationSystem) -> None:
        self._system = system
        output_count = len(system.outputs)
        self.output_offsets = system.offset_column[:output_count, 0]
        self.input_offsets = system.offset_column[output_count:, 0]

        # A buffer of one sample, so each position is a signal's index and lags have no effect.
        terms = system.all_terms
        static_terms = [Term(tuple((name, 0) for name in term.cluster)) for term in terms]
        self._positions = locate_factors(static_terms, system.signal_names, row_length=1)
        self._coefficients = system.all_coefficients
        term_counts = [len(equation.terms) for equation in system.equations]
        self._equation_indices = np.arange(output_count).repeat(term_counts)
        self._lags = np.zeros_like(self._positions)
        for row, term in zip(self._lags, terms, strict=True):
            row[len(row) - term.degree :] = [lag for _, lag in term.factors]

    def find_attractor(self, u: FloatArray) -> FloatArray:
        """Return the stable equilibrium that a run from the zero state converges to, or NaN."""
        end = self._simulate_transient(u)
        equilibria = self.find_equilibria(u, end)

        # A slow run may still be far from its attractor, but it crosses no other equilibrium.
        def rank_equilibrium(y: FloatArray) -> tuple[int, float]:
            others = [other for other in equilibria if not np.allclose(other, y, atol=0)]
            crossed_count = sum(bool((other - end) @ (y - other) > 0) for other in others)
            return crossed_count, math.dist(y, end)

        for y in sorted(equilibria, key=rank_equilibrium):
            if self._is_stable(u, y):
                return y
        return np.full(len(end), np.nan)

    def find_equilibria(self, u: FloatArray, guess: FloatArray) -> list[FloatArray]:
        """Return every equilibrium of one output; of several, those found from ``guess``."""
        with np.errstate(all="ignore"):
            solutions = [self._solve_by_newton(u, start) for start in self._iter_starts(u, guess)]
        return [y for y in solutions if y is not None]

    def compute_derivatives(
        self, u: FloatArray, y: FloatArray, by_lag: bool = True
    ) -> tuple[FloatArray, FloatArray]:
        """Differentiate the equations with respect to the outputs, and to the inputs.

        Both results are indexed by lag, equation and signal. Unless ``by_lag``, all lags are
        summed into lag 0.
        """
        signal_count = len(y) + len(u)
        lag_count = max(self._system.max_lag, 1) + 1 if by_lag else 1
        lags = self._lags if by_lag else 0
        rows = (lags * len(y) + self._equation_indices[:, None]) * signal_count + self._positions
        rows[self._positions == signal_count] = -1  # the padding factor 1
        derivatives = np.zeros((lag_count * len(y) * signal_count, 1))
        signals = np.concatenate([y, u, [1.0]])
        accumulate_derivatives(signals, self._positions, self._coefficients, rows, 0, derivatives)
        derivatives_by_lag = derivatives.reshape(lag_count, len(y), signal_count)
        return derivatives_by_lag[:, :, : len(y)], derivatives_by_lag[:, :, len(y) :]

    def _evaluate_summands(self, u: FloatArray, y: FloatArray) -> FloatArray:
        """Return each term times its coefficient."""
        values = np.empty((len(self._positions), 1))
        evaluate_terms(np.concatenate([y, u, [1.0]]), self._positions, np.ones(1), 0, 0, values)
        return self._coefficients * values[:, 0]

    def _is_stable(self, u: FloatArray, y: FloatArray) -> bool:
        feedback, _ = self.compute_derivatives(u, y)
        order = np.flatnonzero(feedback.any(axis=(1, 2))).max(initial=1)
        poles = np.linalg.eigvals(_build_companion_matrix(feedback[: order + 1]))
        return bool(abs(poles).max() < 1 - _STABILITY_MARGIN)

    def _simulate_transient(self, u: FloatArray) -> FloatArray:
        """Return the last outputs of a run from the zero state, or zeros if it diverges."""
        length = _TRANSIENT_LENGTH + self._system.max_lag
        inputs = np.broadcast_to(u[:, None], (len(u), length))
        simulator = Simulator(self._system, self._system.inputs, inputs)
        if simulator.run_from(0) < length:
            return np.zeros(len(self.output_offsets))
        return simulator.outputs[:, -1].copy()

    def _iter_starts(self, u: FloatArray, guess: FloatArray) -> Iterator[FloatArray]:
        """Yield ``guess``, then each root of each equation in its own output, the others fixed."""
        yield guess
        for index, is_own_output in enumerate(np.eye(len(guess), dtype=bool)):
            summands = self._evaluate_summands(u, np.where(is_own_output, 1.0, guess))
            powers = np.count_nonzero(self._positions == index, axis=1)
            is_own_term = self._equation_indices == index
            polynomial = np.bincount(powers[is_own_term], summands[is_own_term], minlength=2)
            polynomial = polynomial.astype(float)
            polynomial[1] -= 1
            if np.isfinite(polynomial).all():
                for root in np.roots(polynomial[::-1]):
                    if abs(root.imag) <= _REAL_ROOT_TOLERANCE * abs(root):
                        yield np.where(is_own_output, root.real, guess)

    def _solve_by_newton(self, u: FloatArray, y: FloatArray) -> FloatArray | None:
        for _ in range(_MAX_NEWTON_STEPS):
            summands = self._evaluate_summands(u, y)
            residuals = np.bincount(self._equation_indices, summands, len(y)) - y
            magnitudes = np.bincount(self._equation_indices, abs(summands), len(y))
            if not np.isfinite(magnitudes).all():
                return None
            # The second term is for an output at zero, which has no magnitude of its own.
            tolerances = _RESIDUAL_TOLERANCE * (magnitudes + _RESIDUAL_TOLERANCE * magnitudes.max())
            if (abs(residuals) <= tolerances).all():
                return y
            feedback, _ = self.compute_derivatives(u, y, by_lag=False)
            try:
                y = y - np.linalg.solve(feedback[0] - np.eye(len(y)), residuals)
            except np.linalg.LinAlgError:
                return None
        return None


def _build_companion_matrix(feedback: FloatArray) -> FloatArray:
    """Return the state matrix of a recursion whose coefficients are ``feedback[lag]``."""
    output_count = feedback.shape[1]
    state_count = (len(feedback) - 1) * output_count
    check_limit(_MAX_STATES, state_count, "states", "lower the lags")
    matrix = np.eye(state_count, k=output_count)
    matrix[:, :output_count] = feedback[1:].reshape(state_count, output_count)
    return matrix
