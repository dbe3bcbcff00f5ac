"""Checks of parameters. Each error gives the parameter, the constraint and the value."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import cast

import numpy as np

_MAX_MAGNITUDE = 1e308  # also rejects an int that is too large to convert to a float


def check_integer(name: str, value: object, low: int, high: float = math.inf) -> int:
    """Return ``value`` as an int, if it is an integer from ``low`` to ``high``."""
    if isinstance(value, (int, Integral)) and not isinstance(value, bool):
        integer = int(value)
        if low <= integer <= high:
            return integer
    constraint = f"of at least {low}" if high == math.inf else f"from {low} to {high:,}"
    raise ValueError(f"{name} must be an integer {constraint}; got {value!r}")


def check_real(
    name: str, value: object, low: float = -math.inf, high: float = math.inf, brackets: str = "()"
) -> float:
    """Return ``value`` as a float, if it lies in the interval with these ``brackets``."""
    is_real = isinstance(value, (float, Real)) and not isinstance(value, bool)
    if is_real and -_MAX_MAGNITUDE < cast(float, value) < _MAX_MAGNITUDE:
        number = float(cast(float, value))
        on_low_end = number == low and brackets[0] == "["
        on_high_end = number == high and brackets[1] == "]"
        if low < number < high or on_low_end or on_high_end:
            return number
    interval = f"{brackets[0]}{low:g}, {high:g}{brackets[1]}"
    raise ValueError(f"{name} must be a finite number in {interval}; got {value!r}")


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Raise if ``value`` is not among ``choices``."""
    if value not in list(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}")


def check_limit(limit: int, count: int, description: str, remedy: str) -> None:
    """Raise if the ``count`` of the items that ``description`` names exceeds ``limit``."""
    if count > limit:
        raise ValueError(f"there are {count:,} {description}, and the limit is {limit:,}: {remedy}")


def create_rng(seed: object) -> np.random.Generator:
    """Check ``seed``, and return a random generator that starts from it."""
    return np.random.default_rng(check_integer("seed", seed, 0))
