"""The simulator. It runs in place on the buffer that `narxlib.terms.evaluation` describes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._utils.jit import compile_kernel, inline_kernel
from .._utils.progress import advance_progress
from .._utils.types import BoolArray, FloatArray, IntArray
from ..data import Dataset, find_segments
from ..data.simulation_inputs import SimulationInput
from ..terms import EquationSystem
from ..terms.evaluation import evaluate_sum, locate_factors
from .divergence import check_divergence

# Multiplications in one compiled call, which Ctrl-C cannot interrupt. A recursion waits on each
# result, so this is a tenth of `MAX_CHUNK_OPERATIONS`.
_MAX_CALL_OPERATIONS = 20_000_000


class Program(NamedTuple):
    """Equations in the form that the kernel reads.

    Attributes:
        positions: One row a term, for all equations.
        coefficients: One a term.
        layout: One row an equation: its first term, its stop term, and its output's position.
    """

    positions: IntArray
    coefficients: FloatArray
    layout: IntArray


def simulate_segments(signals: FloatArray, program: Program, segments: IntArray) -> IntArray:
    """Compute the outputs over each of ``segments``, a start and a stop, in the given order.

    Each run starts from the samples that precede it in ``signals``.

    Returns:
        For each segment, the index at which it diverged, or its stop if it did not. From that
        index to the stop, all outputs are infinite.
    """
    cursors = segments[:, 0].copy()
    sample_budget = _MAX_CALL_OPERATIONS // (program.positions.size + len(program.layout)) + 1
    segment = 0
    while segment < len(segments):
        advance_progress()
        segment = _advance_segments(signals, *program, segments, cursors, segment, sample_budget)
    return cursors


class Simulator:
    """A signal buffer for ``system``, in deviations from its offsets.

    The signals ``loaded_names`` start as the rows of ``values``, and any others as zero. All are
    zero before sample 0. ``simulator[name]`` is a view of one signal, and ``outputs`` of all those
    that the equations compute.
    """

    def __init__(
        self, system: EquationSystem, loaded_names: Sequence[str], values: FloatArray
    ) -> None:
        names = system.signal_names
        padding = system.max_lag
        row_length = padding + values.shape[1]
        positions = locate_factors(system.all_terms, names, row_length, padding)
        layout = []
        first_term = 0
        for row, equation in enumerate(system.equations):
            stop_term = first_term + len(equation.terms)
            layout.append([first_term, stop_term, row * row_length + padding])
            first_term = stop_term
        self._program = Program(positions, system.all_coefficients, np.array(layout, np.int64))

        buffer = np.zeros((len(names) + 1, row_length))
        buffer[-1] = 1.0
        self._flat_buffer = buffer.ravel()
        self._signals = dict(zip(names, buffer[:-1, padding:], strict=True))
        self.outputs = buffer[: len(system.equations), padding:]
        for name, signal in zip(loaded_names, values, strict=True):
            self._signals[name][:] = signal

    def __getitem__(self, name: str) -> FloatArray:
        return self._signals[name]

    def run_segments(self, segments: IntArray) -> int:
        """Simulate ``segments``; return the lowest divergence index, or else the length."""
        indices = simulate_segments(self._flat_buffer, self._program, segments)
        return int(indices[indices < segments[:, 1]].min(initial=self.outputs.shape[1]))

    def run_from(self, start: int) -> int:
        """Simulate from ``start`` to the end; return the divergence index, or else the length."""
        segments = np.array([[start, self.outputs.shape[1]]], dtype=np.int64)
        return int(simulate_segments(self._flat_buffer, self._program, segments)[0])

    def predict_ahead(self, horizon: int, mask: BoolArray) -> int:
        """Replace each output in ``mask`` by the end of a run of ``horizon`` samples, and the
        others by NaN. Return the first index whose run diverged, or else the length."""
        # In reverse order, no run reads a sample that another has written, or overwrites its end.
        starts = np.flatnonzero(mask[horizon - 1 :])[::-1]
        segments = np.empty((len(starts), 2), dtype=np.int64)
        segments[:, 0] = starts
        stops = np.add(starts, horizon, out=segments[:, 1])
        indices = simulate_segments(self._flat_buffer, self._program, segments)
        self.outputs[:, : horizon - 1] = np.nan
        np.copyto(self.outputs, np.nan, where=~mask)
        return int((stops[indices < stops] - 1).min(initial=len(mask)))


def simulate_recording(system: EquationSystem, item: SimulationInput) -> FloatArray:
    """Run ``system`` freely after the initial outputs, and return one row an output.

    Raises:
        DivergenceError: An output overflowed.
    """
    values = item.recording.values
    start = item.initial_length
    offsets = system.offset_column
    simulator = Simulator(system, system.signal_names, values - offsets)
    divergence_index = simulator.run_from(start)
    outputs = values[: len(system.equations)]
    np.add(simulator.outputs[:, start:], offsets[: len(outputs)], out=outputs[:, start:])
    check_divergence(outputs, divergence_index, item.location)
    return outputs


def simulate_dataset(system: EquationSystem, dataset: Dataset) -> FloatArray:
    """Run ``system`` freely over each segment of ``dataset``, from its first measured outputs.

    Returns:
        One row an output. It is NaN in the gaps and in the initial samples of each segment, and
        infinite from where a run diverges to the end of its segment.
    """
    simulator = Simulator(system, dataset.names, dataset.apply_offsets(system.offsets).values)
    rows = system.find_scored_rows(dataset)
    # In reverse order, each run starts from measured outputs, and not from those of another run.
    simulator.run_segments(find_segments(rows)[::-1].copy())
    outputs = simulator.outputs + system.offset_column[: len(system.equations)]
    return np.where(rows, outputs, np.nan)


@compile_kernel
def _advance_segments(
    signals: FloatArray,
    positions: IntArray,
    coefficients: FloatArray,
    layout: IntArray,
    segments: IntArray,
    cursors: IntArray,
    first_segment: int,
    sample_budget: int,
) -> int:
    """Advance ``cursors`` by at most ``sample_budget`` samples; return the segment to resume."""
    for segment in range(first_segment, len(segments)):
        start = cursors[segment]
        stop = segments[segment, 1]
        pause = min(stop, start + sample_budget)
        end = _run_samples(signals, positions, coefficients, layout, start, pause)
        cursors[segment] = end
        sample_budget -= pause - start
        if end < pause:
            for equation in range(len(layout)):
                for k in range(end, stop):
                    signals[layout[equation, 2] + k] = np.inf
        elif pause < stop:
            return segment
    return len(segments)


@inline_kernel
def _run_samples(
    signals: FloatArray,
    positions: IntArray,
    coefficients: FloatArray,
    layout: IntArray,
    start: int,
    stop: int,
) -> int:
    """Evaluate the equations in order at each sample; return the divergence index or ``stop``."""
    for k in range(start, stop):
        for equation in range(len(layout)):
            first_term = layout[equation, 0]
            stop_term = layout[equation, 1]
            output = evaluate_sum(signals, positions, coefficients, first_term, stop_term, k)
            if not np.isfinite(output):
                return k
            signals[np.uint64(layout[equation, 2] + k)] = output
    return stop
