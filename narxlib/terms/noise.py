"""The noise model of an equation."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from .._utils.checks import check_choice, check_integer, check_real

MAX_NOISE_ORDER = 100


@dataclass(frozen=True)
class Noise:
    """The disturbance ``v(k) = Σ ar[i] v(k-1-i) + e(k) + Σ ma[i] e(k-1-i)``, with ``e`` white.

    Args:
        ar: The autoregressive coefficients, from lag 1.
        ma: The moving-average coefficients, from lag 1.
        on_output: False if ``v`` is added in the equation, so that it drives the system. True if
            it is added only to the measurement of the output.
    """

    ar: tuple[float, ...] = ()
    ma: tuple[float, ...] = ()
    on_output: bool = False

    def __post_init__(self) -> None:
        for name in ("ar", "ma"):
            values = getattr(self, name)
            if not isinstance(values, Iterable):
                raise ValueError(f"{name} must be a sequence of coefficients; got {values!r}")
            coefficients = tuple(check_real(f"each of {name}", value) for value in values)
            check_integer(f"the length of {name}", len(coefficients), 0, MAX_NOISE_ORDER)
            object.__setattr__(self, name, coefficients)
        check_choice("on_output", self.on_output, [False, True])
        object.__setattr__(self, "on_output", bool(self.on_output))

    def __bool__(self) -> bool:
        """False for white noise in the equation, which is what least squares assumes."""
        return self.is_coloured or self.on_output

    @property
    def is_coloured(self) -> bool:
        """Whether ``v`` differs from ``e``."""
        return bool(self.ar or self.ma)

    @property
    def is_invertible(self) -> bool:
        """Whether ``e`` can be recovered from ``v``: the moving average has a stable inverse."""
        return not self.ma or bool(np.abs(np.roots([1, *self.ma])).max(initial=0) < 1)


WHITE_NOISE = Noise()
