"""Predict outputs from measured data.

With the innovation ``e`` and the disturbance ``v`` as signals of their own, a model and its noise
are one system of equations. A prediction is a run of that system from its measured past, with the
future innovations at zero. In this module, ``deviations`` has one row for each of the system's
signals, measured from its offsets.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._utils.types import BoolArray, FloatArray
from ..data import find_complete_windows, find_segments
from ..data.segments import find_recording_windows
from ..simulation import Simulator
from ..simulation.filters import whiten_series
from ..terms import Equation, EquationSystem
from ..terms.term import create_linear_term


def predict_outputs(
    system: EquationSystem, values: FloatArray, horizon: int, separators: Sequence[int] = ()
) -> tuple[FloatArray, int]:
    """Predict each output from the outputs up to ``horizon`` samples earlier.

    ``separators`` are the columns of ``values`` between recordings.

    Returns:
        One row an output, NaN where the history is incomplete; and the divergence index.
    """
    deviations = values - system.offset_column
    length = deviations.shape[1]
    horizon = min(horizon, length + 1)
    if any(equation.noise for equation in system.equations):
        simulator, divergence_index = estimate_noise_state(system, deviations, separators)
        names = [get_auxiliary_name(output, "measured") for output in system.outputs]
    else:
        simulator = Simulator(system, system.signal_names, deviations)
        divergence_index = length
        names = list(system.outputs)
    mask = _find_predictable_samples(system, np.isfinite(deviations), horizon, separators)
    divergence_index = min(divergence_index, simulator.predict_ahead(horizon, mask))
    predictions = np.array([simulator[name] for name in names])
    predictions += system.offset_column[: len(names)]
    return predictions, divergence_index


def get_auxiliary_name(output: str, role: str) -> str:
    """Name a noise signal of ``output``. No user's signal has a name that starts with a space."""
    return f" {role} {output}"


def estimate_noise_state(
    system: EquationSystem, deviations: FloatArray, separators: Sequence[int] = ()
) -> tuple[Simulator, int]:
    """Load the system with its noise equations, and the ``e`` and ``v`` that the data imply.

    Returns:
        The simulator, and the index at which that estimation diverged.
    """
    states, divergence_index = _estimate_states(system, deviations, separators)
    one_step = Simulator(system, system.signal_names, states)
    mask = _find_predictable_samples(system, np.isfinite(states), 1, separators)
    divergence_index = min(divergence_index, one_step.predict_ahead(1, mask))

    simulator = Simulator(_add_noise_equations(system), system.signal_names, states)
    for equation, measured in zip(system.equations, deviations, strict=False):
        residuals = measured - one_step[equation.output]
        rows = np.isfinite(residuals)
        disturbance = simulator[get_auxiliary_name(equation.output, "v")]
        disturbance[rows] = residuals[rows]
        innovation = simulator[get_auxiliary_name(equation.output, "e")]
        innovation[:] = whiten_series(equation.noise, disturbance, rows)
    return simulator, divergence_index


def _add_noise_equations(system: EquationSystem) -> EquationSystem:
    """Return equations for ``e``, ``v``, the output and its measurement, driven by new inputs."""
    equations = []
    for equation in system.equations:
        noise = equation.noise
        output = equation.output
        e = get_auxiliary_name(output, "e")
        v = get_auxiliary_name(output, "v")
        process = dict(zip(equation.terms, equation.coefficients, strict=True))
        measurement = {create_linear_term(output, 0): 1.0}
        disturbed = measurement if noise.on_output else process
        disturbed[create_linear_term(v, 0)] = 1.0
        right_sides = {
            e: {create_linear_term(get_auxiliary_name(output, "shock"), 0): 1.0},
            v: {
                **{create_linear_term(v, lag): value for lag, value in enumerate(noise.ar, 1)},
                **{create_linear_term(e, lag): value for lag, value in enumerate([1, *noise.ma])},
            },
            output: process,
            get_auxiliary_name(output, "measured"): measurement,
        }
        for name, right_side in right_sides.items():
            equations.append(Equation(name, tuple(right_side), tuple(right_side.values())))
    shocks = [get_auxiliary_name(output, "shock") for output in system.outputs]
    return replace(system, equations=tuple(equations), inputs=(*system.inputs, *shocks))


def _estimate_states(
    system: EquationSystem, deviations: FloatArray, separators: Sequence[int]
) -> tuple[FloatArray, int]:
    """Return the signals as the equations use them, and the divergence index.

    An output whose noise is only in its measurement is replaced by its free run. That starts at
    the first measured window, and continues for as long as the other signals are known.
    """
    equations = tuple(equation for equation in system.equations if equation.noise.on_output)
    if not equations:
        return deviations, deviations.shape[1]
    names = system.signal_names
    free_outputs = [equation.output for equation in equations]
    inputs = tuple(name for name in names if name not in free_outputs)
    simulator = Simulator(replace(system, equations=equations, inputs=inputs), names, deviations)

    is_known = np.isfinite(deviations)
    can_start = _find_predictable_samples(system, is_known, 1, separators)
    last_stop = np.flatnonzero(can_start).max(initial=-1) + 1
    for name in free_outputs:  # a long run reads every sample up to the output's largest lag
        windows = find_complete_windows(is_known[names.index(name)], system.get_signal_lag(name))
        can_start[1:] &= windows[:-1]
    is_known[[names.index(name) for name in free_outputs]] = True
    can_continue = _find_predictable_samples(system, is_known, 1, separators)
    segments = [
        (start + can_start[start:stop].argmax(), min(stop, last_stop))
        for start, stop in find_segments(can_continue).tolist()
        if can_start[start:stop].any()
    ]
    divergence_index = simulator.run_segments(np.array(segments, dtype=np.int64).reshape(-1, 2))
    return np.array([simulator[name] for name in names]), divergence_index


def _find_predictable_samples(
    system: EquationSystem, is_known: BoolArray, horizon: int, separators: Sequence[int]
) -> BoolArray:
    """Mark the samples for which a run of ``horizon`` samples reads no missing value."""
    mask = find_recording_windows(is_known.shape[1], separators, system.max_lag + horizon)
    for name, lag in system.used_variables:
        signal_is_known = is_known[system.signal_names.index(name)]
        if signal_is_known.all():
            continue
        # The run reads an input at every step, and an output only until its own take over.
        is_output = name in system.outputs
        windows = find_complete_windows(
            signal_is_known, min(lag, horizon) if is_output else horizon
        )
        delay = max(lag, horizon) if is_output else lag
        mask[delay:] &= windows[: max(len(mask) - delay, 0)]
    return mask
