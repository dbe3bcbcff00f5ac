"""What a fit tried and chose, as the text of `Model.choices`."""

from collections.abc import Collection
from functools import lru_cache
from itertools import groupby

from ..terms import Noise, Variable
from .equation_fitting import FittedEquation


def describe_choices(
    fitted: FittedEquation, method: str, screened_lag: int, searched_noise: bool
) -> dict[str, str]:
    """Return one sentence for each topic.

    Args:
        fitted: The equation.
        method: How its terms were chosen.
        screened_lag: The largest lag that was screened, or 0.
        searched_noise: Whether other noise models were tried.
    """
    candidates = fitted.matrix.names
    terms = fitted.selected_terms
    variables = frozenset(factor for term in terms for factor in term.factors)
    used_lags = _format_lags(variables, candidates.signals) or "none"
    tried_lags = _format_lags(candidates.variables, candidates.signals)
    if screened_lag:
        tried_lags += f"; screened up to lag {screened_lag}"
    degree = max((term.degree for term in terms), default=0)
    offsets = [f"{name} = {offset:.15g}" for name, offset in fitted.matrix.offsets.items()]
    noise = _describe_noise(fitted.noise)
    if searched_noise:
        noise += " (tried white, coloured, on the output, and spikes)"
    return {
        "terms": f"{len(terms)} of {len(candidates):,} candidates, {method}",
        "lags": f"{used_lags} (tried {tried_lags})",
        "degree": f"{degree} (tried up to {candidates.degrees.max(initial=0)})",
        "operating point": ", ".join(offsets) or "zero",
        "noise": noise,
    }


def _describe_noise(noise: Noise) -> str:
    orders = {"autoregressive": len(noise.ar), "moving average": len(noise.ma)}
    parts = [f"{kind} of order {order}" for kind, order in orders.items() if order]
    location = "on the output" if noise.on_output else "in the equation"
    return f"{' and '.join(parts) or 'white'}, {location}"


@lru_cache(maxsize=16)
def _format_lags(variables: Collection[Variable], signals: tuple[str, ...]) -> str:
    """Return text such as "y 1, 2; u 0 to 4"."""
    parts = []
    for signal in signals:
        lags = sorted(lag for name, lag in variables if name == signal)
        ranges = []
        # Consecutive lags have the same difference from their index.
        for _, group in groupby(enumerate(lags), lambda pair: pair[1] - pair[0]):
            run = [str(lag) for _, lag in group]
            ranges.append(f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(run))
        if ranges:
            parts.append(f"{signal} {', '.join(ranges)}")
    return "; ".join(parts)
