"""A run diverges at the first sample at which an output is not a finite number.

`simulate_segments` returns that index, and its callers decide whether to raise.
"""

from .._utils.types import FloatArray


class DivergenceError(ValueError):
    """A run left the range of floating-point numbers at sample ``step``, after ``outputs``."""

    def __init__(self, step: int, outputs: FloatArray, location: str = "") -> None:
        super().__init__(step, outputs, location)
        self.step = step
        self.outputs = outputs
        self._location = location

    def __repr__(self) -> str:
        return f"DivergenceError({str(self)!r})"

    def __str__(self) -> str:
        return (
            f"the model diverged at sample {self.step}{self._location}: it is unstable from this "
            "start under this input; try fewer terms or a lower degree"
        )


def arrange_outputs(outputs: FloatArray) -> FloatArray:
    """Convert one row an output to the public shape: ``(length,)`` or ``(length, outputs)``."""
    return outputs[0] if len(outputs) == 1 else outputs.T


def check_divergence(outputs: FloatArray, divergence_index: int, location: str = "") -> None:
    """Raise `DivergenceError` if the index lies within ``outputs``, which has one row an output."""
    if divergence_index < outputs.shape[1]:
        completed = arrange_outputs(outputs[:, :divergence_index])
        raise DivergenceError(divergence_index, completed, location)
