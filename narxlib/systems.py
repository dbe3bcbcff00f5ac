"""The test systems of the thesis (chapter 4) and of the iFROLS addendum.

>>> u, y = S2.generate(500, seed=0)
>>> print(S2.model)
y(k) = -0.5*y(k-2) + 0.7*y(k-1)*u(k-1) + 0.6*u(k-2)^2 - 0.7*y(k-2)*u(k-2)^2

A variant is one call: ``S2.replace(input=Slow(poles=(0.8, 0.75)))``.
"""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ._utils.checks import check_integer, check_real
from ._utils.types import FloatArray
from .models import Model
from .simulation import DivergenceError
from .terms.parser import create_unique_name

type Source = Callable[[np.random.Generator, int], FloatArray]
"""Draws a signal of a given length."""

type SimulatorFunction = Callable[[FloatArray, FloatArray], ArrayLike]
"""Maps the input and the noise to the output, all of the same length."""

_WARM_UP_LENGTH = 200  # discarded, so that the data do not start from the zero initial state
_TAIL_LENGTH = 30  # simulated and discarded, so that the data cannot end during a divergence
_MAX_DRAW_COUNT = 100  # S5 diverges on 62% of draws of 5,000 samples
_SPIKE_DEVIATIONS = 10  # a spike's size, in standard deviations of the output

# These keep the data's random streams apart from that of a selector with the same seed.
_SIGNAL_STREAM = 1
_SENSOR_STREAM = 2


@dataclass(frozen=True)
class Uniform:
    """White noise, uniform from ``low`` to ``high``: the thesis's WUN."""

    low: float
    high: float

    def __call__(self, rng: np.random.Generator, n: int) -> FloatArray:
        return rng.uniform(self.low, self.high, n)


@dataclass(frozen=True)
class Gaussian:
    """White Gaussian noise of zero mean and this ``variance``: the thesis's WGN."""

    variance: float

    def __post_init__(self) -> None:
        check_real("variance", self.variance, 0, brackets="[)")

    def __call__(self, rng: np.random.Generator, n: int) -> FloatArray:
        return rng.normal(0.0, np.sqrt(self.variance), n)


@dataclass(frozen=True)
class Slow:
    """Gaussian noise with two real ``poles`` and the standard deviation ``std`` (section 4.3.2)."""

    poles: tuple[float, float]
    std: float = 0.45

    def __post_init__(self) -> None:
        if len(self.poles) != 2:
            raise ValueError(f"poles must have 2 values; got {self.poles!r}")
        for pole in self.poles:
            check_real("each pole", pole, -1, 1)
        check_real("std", self.std, 0, brackets="[)")

    def __call__(self, rng: np.random.Generator, n: int) -> FloatArray:
        p, q = self.poles
        gain = self.std * np.sqrt((1 - p * p) * (1 - q * q) * (1 - p * q) / (1 + p * q))
        shaping_filter = Model({"y(k-1)": p + q, "y(k-2)": -p * q, "u(k)": gain})
        return np.asarray(shaping_filter.simulate(rng.standard_normal(n)))


@dataclass(frozen=True)
class Echoed:
    """The moving average ``e(k) + echo * e(k-1)`` of white Gaussian noise of this ``variance``."""

    variance: float
    echo: float

    def __call__(self, rng: np.random.Generator, n: int) -> FloatArray:
        white_noise = Gaussian(self.variance)(rng, n + 1)
        return white_noise[1:] + self.echo * white_noise[:-1]


@dataclass(frozen=True)
class System[Plant: Model | SimulatorFunction = Any]:
    """A plant, with the sources of its input and its noise.

    A simulator function gives a plant outside the model class:

    >>> saturation = System(lambda u, noise: np.tanh(3 * u) + noise, Uniform(-1, 1), Gaussian(0.01))
    >>> u, y = saturation.generate(100)
    >>> y.shape
    (100,)

    Args:
        model: The true `Model`, with one output and no noise model; or a function
            ``simulate(u, noise)`` that returns the output, with the shape of ``noise``. An output
            that is not finite counts as divergence.
        input: Draws each input of a `Model`. For a function, it may return several as columns.
        noise: Draws the noise, which a `Model` adds to its equation.
    """

    model: Plant
    input: Source
    noise: Source

    def __post_init__(self) -> None:
        if not isinstance(self.model, Model):
            if not callable(self.model):
                raise TypeError(f"model must be a Model or a function; got {self.model!r}")
        elif len(self.model.outputs) > 1:
            raise ValueError(f"model must have one output; got {self.model.outputs}")
        elif self.model.noise:
            raise ValueError(
                f"model must have no noise model (use System.noise); got {self.model.noise}"
            )

    def replace(self, **changes: Any) -> Self:
        """Return the system with another ``model``, ``input`` or ``noise``."""
        return dataclasses.replace(self, **changes)

    def measured(self, error: Source | None = None, spikes: float = 0.0) -> System[Plant]:
        """Return the system with a sensor on its output.

        Args:
            error: Draws the measurement noise.
            spikes: The fraction of outputs that are wrong by ten standard deviations, up or down.
        """
        check_real("spikes", spikes, 0, 1, "[]")
        return _Measured(self.model, self.input, self.noise, error, spikes)

    def generate(self, n: int = 500, seed: int = 0) -> tuple[FloatArray, FloatArray]:
        """Simulate ``n`` samples. A draw that diverges is repeated.

        Returns:
            The input, of shape ``(n,)`` or ``(n, input_count)``, and the output, of shape ``(n,)``.
        """
        return self.draw(n, seed)[:2]

    def draw(self, n: int = 500, seed: int = 0) -> tuple[FloatArray, FloatArray, int]:
        """Return the input and output of `generate`, and the number of draws that diverged."""
        length = _WARM_UP_LENGTH + check_integer("n", n, 1) + _TAIL_LENGTH
        rng = np.random.default_rng([check_integer("seed", seed, 0), _SIGNAL_STREAM])
        simulate: SimulatorFunction
        if isinstance(self.model, Model):
            simulate = _create_simulator_function(self.model)
            input_count = max(len(self.model.inputs), 1)
        else:
            simulate = self.model
            input_count = 1
        for redraw_count in range(_MAX_DRAW_COUNT):
            inputs = [self.input(rng, length) for _ in range(input_count)]
            u = np.column_stack(inputs) if input_count > 1 else np.asarray(inputs[0], np.float64)
            try:
                # The function gets a copy, because it may overwrite its input.
                y = np.array(simulate(u.copy(), self.noise(rng, length)), np.float64)
            except DivergenceError, OverflowError:
                continue
            if y.shape != (length,):
                raise ValueError(f"model must return an output of shape {(length,)}; got {y.shape}")
            if np.isfinite(y).all():
                kept = slice(_WARM_UP_LENGTH, -_TAIL_LENGTH)
                return u[kept], y[kept], redraw_count
        raise ValueError(
            f"the system diverged on {_MAX_DRAW_COUNT} consecutive draws of n={n} samples: "
            "reduce n, the input or the noise"
        )


def _create_simulator_function(model: Model) -> SimulatorFunction:
    """Return a function that simulates ``model`` with the noise added to its equation."""
    input_names = model.inputs or (create_unique_name("u", model.outputs),)
    noise_name = create_unique_name("e", [model.output, *input_names])
    equation = dict(zip(model.terms, model.coefficients, strict=True))
    noisy_model = Model(
        {**equation, f"{noise_name}(k)": 1.0},
        output=model.output,
        inputs=[*input_names, noise_name],
        offsets=model.offsets,
    )
    return lambda u, noise: noisy_model.simulate(np.column_stack([u, noise]))


@dataclass(frozen=True)
class _Measured(System):
    error: Source | None
    spikes: float

    def draw(self, n: int = 500, seed: int = 0) -> tuple[FloatArray, FloatArray, int]:
        u, y, redraw_count = super().draw(n, seed)
        rng = np.random.default_rng([seed, _SENSOR_STREAM])
        spike_indices = rng.choice(n, round(self.spikes * n), replace=False)
        y[spike_indices] += _SPIKE_DEVIATIONS * y.std() * rng.choice([-1, 1], len(spike_indices))
        if self.error:
            y += self.error(rng, n)
        return u, y, redraw_count


_S2_TERMS = {"y(k-2)": -0.5, "y(k-1)*u(k-1)": 0.7, "u(k-2)^2": 0.6, "y(k-2)*u(k-2)^2": -0.7}

S1 = System(
    Model({"y(k-1)": -1.7, "y(k-2)": -0.8, "u(k-1)": 1.0, "u(k-2)": 0.8}),
    Uniform(-2, 2),
    Gaussian(0.01),
)
S2 = System(Model(_S2_TERMS), Uniform(-1, 1), Gaussian(0.004))
S3 = System(
    Model({"y(k-1)": 0.8, "u(k-1)": 0.4, "u(k-1)^2": 0.4, "u(k-1)^3": 0.4}),
    Gaussian(0.3),
    Gaussian(0.01),
)
S4 = System(
    Model({"1": 0.5, "y(k-1)": 0.5, "u(k-2)": 0.8, "y(k-2)^2": -0.05, "u(k-1)^2": 1.0}),
    Gaussian(0.3),
    Gaussian(0.01),
)
S5 = System(Model({**_S2_TERMS, "y(k-1)^3": 0.2}), Uniform(-1, 1), Gaussian(0.01))
S6 = System(
    Model({"y(k-2)": 0.75, "u(k-1)": 0.25, "y(k-2)*u(k-1)": -0.2}), Gaussian(0.25), Gaussian(0.02)
)

THESIS = {"S1": S1, "S2": S2, "S3": S3, "S4": S4, "S5": S5, "S6": S6}

ADDENDUM_1 = S5
ADDENDUM_2 = System(
    Model({"u(k-1)": 1.0, "u(k-2)": 0.5, "u(k-1)*u(k-2)": 0.25, "u(k-1)^3": -0.3}),
    # The addendum's filters, 0.25 / (1 - 0.8/z)^2 and 1 / (1 - 0.8/z), by their output's standard
    # deviation.
    Slow((0.8, 0.8), std=0.25 * np.sqrt(1.64 / 0.36**3)),
    Slow((0.8, 0.0), std=np.sqrt(0.02 / 0.36)),
)
