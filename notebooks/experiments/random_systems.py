"""Random stable sparse systems, as test cases on which no default was tuned."""

import numpy as np

import narxlib as nx
from narxlib import systems

LAG = 3
NOISE_KINDS = ["white", "white", "autoregressive", "moving average", "on the output", "spikes"]
INPUT_SOURCES = [systems.Uniform(-1, 1), systems.Gaussian(0.25), systems.Slow((0.5, 0.0), 0.5)]

# A system is rejected if its output is nearly constant, or large enough to suggest instability.
_MIN_OUTPUT_STD = 0.05
_MAX_OUTPUT_MAGNITUDE = 50


def draw_system(seed, sample_count):
    """Return a system with 1 to 3 inputs and 3 to 8 terms, and the name of its noise kind.

    Degrees, lags and signals are uniformly distributed. The standard deviation of the noise is
    2 to 30% of the output's. Stability is checked on ``10 * sample_count`` samples.
    """
    rng = np.random.default_rng([seed, 3])
    input_count = rng.integers(1, 4)
    term_count = rng.integers(3, 9)
    input_source = INPUT_SOURCES[rng.integers(len(INPUT_SOURCES))]
    noise_ratio = np.exp(rng.uniform(np.log(0.02), np.log(0.3)))
    noise_kind = NOISE_KINDS[seed % len(NOISE_KINDS)]
    inputs = ["u"] if input_count == 1 else [f"u{index + 1}" for index in range(input_count)]
    while True:
        model = nx.Model(_draw_equation(rng, ["y", *inputs], term_count), inputs=inputs)
        noise_free = systems.System(model, input_source, systems.Gaussian(0))
        output_std = _measure_output_std(noise_free, sample_count)
        if output_std is None:
            continue
        system = _add_noise(noise_free, noise_kind, noise_ratio * output_std, rng)
        if _measure_output_std(system, sample_count) is not None:
            return system, noise_kind


def _draw_equation(rng, signals, term_count):
    equation = {}
    while len(equation) < term_count:
        degree = rng.integers(1, 4)
        factors = [f"{rng.choice(signals)}(k-{rng.integers(1, LAG + 1)})" for _ in range(degree)]
        term = nx.Term.parse("*".join(factors))
        max_magnitude = 0.6 if "y" in term.cluster else 1.0
        equation[term] = rng.choice([-1, 1]) * rng.uniform(0.2, max_magnitude)
    return equation


def _measure_output_std(system, sample_count):
    """Return the output's standard deviation, or None if it diverges or is nearly constant."""
    try:
        _, y, redraw_count = system.draw(10 * sample_count)
    except ValueError:
        return None
    if redraw_count or y.std() <= _MIN_OUTPUT_STD or np.abs(y).max() >= _MAX_OUTPUT_MAGNITUDE:
        return None
    return y.std()


def _add_noise(system, noise_kind, noise_std, rng):
    white_noise = systems.Gaussian(noise_std**2)
    coefficient = rng.uniform(0.4, 0.9)  # of the autoregressive or the moving-average filter
    return {
        "white": system.replace(noise=white_noise),
        "autoregressive": system.replace(noise=systems.Slow((coefficient, 0.0), noise_std)),
        "moving average": system.replace(noise=systems.Echoed(noise_std**2, coefficient)),
        "on the output": system.measured(white_noise),
        "spikes": system.replace(noise=white_noise).measured(spikes=0.02),
    }[noise_kind]
