"""The simulator, the definition of divergence, and filters for noise and sensitivities."""

from .divergence import DivergenceError
from .simulator import Program, Simulator, simulate_dataset, simulate_recording, simulate_segments

__all__ = [
    "DivergenceError",
    "Program",
    "Simulator",
    "simulate_dataset",
    "simulate_recording",
    "simulate_segments",
]
