"""Check the arguments of `Model`, and convert them to a system of one equation."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .._utils.checks import check_integer, check_real
from ..data import MAX_SIGNALS, Offsets
from ..terms import WHITE_NOISE, Equation, EquationSystem, Noise, Term
from ..terms.parser import check_signal_names
from ..terms.term import read_terms

MAX_TERMS = 10_000

_OPERATOR = re.compile(r"^[-+]|[*^]|\(\s*k\s*[-+)]")  # in a name, it indicates a mistyped term


def build_system(
    equation: Mapping[Any, float],
    output: str,
    inputs: Sequence[str] | None,
    offsets: Offsets | None,
    noise: Noise | None,
    sample_time: float | None,
) -> EquationSystem:
    """Return the system that these arguments of `Model` describe."""
    if not isinstance(equation, Mapping):
        raise ValueError(f"equation must be a dict such as {{'y(k-1)': 0.5}}; got {equation!r}")
    check_integer("the number of terms", len(equation), 0, MAX_TERMS)
    if inputs is None:
        inputs = _infer_inputs(equation, output)
    inputs = (inputs,) if isinstance(inputs, str) else tuple(inputs)
    check_integer("the number of inputs", len(inputs), 0, 2 * MAX_SIGNALS)
    signals = (output, *inputs)
    check_signal_names(signals)

    terms = tuple(read_terms(equation, signals))
    if len(set(terms)) < len(terms):
        raise ValueError(f"the equation has a term twice: {[str(term) for term in terms]}")
    coefficients = tuple(
        check_real(f"the coefficient of {term}", value) for term, value in equation.items()
    )
    offsets = {
        name: check_real(f"the offset of {name}", value) for name, value in (offsets or {}).items()
    }
    if not set(offsets) <= set(signals):
        raise ValueError(f"offsets must be of {list(signals)}; got {list(offsets)}")
    if not isinstance(noise, Noise | None):
        raise ValueError(f"noise must be a Noise; got {noise!r}")
    equations = (Equation(output, terms, coefficients, noise or WHITE_NOISE),)
    if sample_time is not None:
        sample_time = check_real("sample_time", sample_time, 0)
    return EquationSystem(equations, inputs, offsets, sample_time)


def _infer_inputs(terms: Iterable[str | Term], output: str) -> list[str]:
    """Return the names in ``terms`` other than ``output``, sorted with u2 before u10."""
    names = {name for term in terms for name in Term.parse(term).cluster} - {output}
    inputs = sorted(names, key=lambda name: (re.sub(r"\d", "0", name), name))
    for name in inputs:
        if _OPERATOR.search(name):
            raise ValueError(
                f"the equation would have an input called {name!r}: write each term like "
                "'y(k-1)*u(k-2)^2' or, if that is the name, list it in inputs="
            )
    return inputs
