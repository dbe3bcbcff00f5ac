"""A model's equations as plain text and as TeX."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..terms import EquationSystem, Term
from ..terms.parser import create_unique_name
from ..terms.term import create_linear_term, format_latex_name

_TEXT_WIDTH = 88
_TEXT_INDENT = "    "
_LATEX_WIDTH = 90  # characters of TeX, which are about 60 on the page

type _Summand = tuple[float | None, Term]
"""A coefficient and its term. None is a structural coefficient of 1, which is not displayed."""


class _DisplayedEquation(NamedTuple):
    qualifier: str  # a word before the left side
    signal: str
    summands: Sequence[_Summand]


def format_text(system: EquationSystem) -> str:
    """Return the equations, with coefficients to six significant digits."""
    rows = []
    for qualifier, signal, summands in _list_displayed_equations(system):
        parts = []
        for coefficient, term in summands:
            factors = [] if coefficient is None else [f"{abs(coefficient):.6g}"]
            if term.degree:
                factors.append(str(term))
            parts.append((_get_sign(coefficient), "*".join(factors)))
        lines = _wrap_sum(parts, _TEXT_WIDTH - len(_TEXT_INDENT), len(signal) + 2)
        rows.append(f"{qualifier}{signal}(k) = " + f"\n{_TEXT_INDENT}".join(lines))
    if system.offsets:
        origins = (f"{name} from {offset:.15g}" for name, offset in system.offsets.items())
        rows.append("measuring " + ", ".join(origins))
    return "\n".join(rows)


def format_latex(system: EquationSystem) -> str:
    """Return the equations, with coefficients to four significant digits."""
    rows = []
    for qualifier, signal, summands in _list_displayed_equations(system):
        parts = []
        for coefficient, term in summands:
            factors = [] if coefficient is None else [_format_latex_number(abs(coefficient), 4)]
            if term.degree:
                factors.append(term.latex())
            parts.append((_get_sign(coefficient), r"\,".join(factors)))
        prefix = rf"\text{{{qualifier}}}" if qualifier else ""
        right_side = r" \\ &".join(_wrap_sum(parts, _LATEX_WIDTH, 0))
        rows.append(prefix + format_latex_name(signal) + "(k) = {}&" + right_side)
    for name, offset in system.offsets.items():
        value = _format_latex_number(offset, 15)
        rows.append(rf"&\text{{measuring }}{format_latex_name(name)}\text{{ from }}{value}")
    return r"\begin{aligned}" + r" \\ ".join(rows) + r"\end{aligned}"


def _list_displayed_equations(system: EquationSystem) -> Iterator[_DisplayedEquation]:
    """Yield each equation, then those of its noise. White noise in the equation is not shown."""
    for number, equation in enumerate(system.equations, 1):
        suffix = str(number) if len(system.equations) > 1 else ""
        v = create_unique_name(f"v{suffix}", system.signal_names)
        e = create_unique_name(f"e{suffix}", system.signal_names)
        output = equation.output
        noise = equation.noise
        process = list(zip(equation.coefficients, equation.terms, strict=True))
        disturbance = _list_lagged_terms(v if noise.is_coloured else e, [None], 0)
        if noise.on_output:
            yield _DisplayedEquation("", output, process)
            measurement = [*_list_lagged_terms(output, [None], 0), *disturbance]
            yield _DisplayedEquation("measured ", output, measurement)
        else:
            yield _DisplayedEquation("", output, [*process, *disturbance] if noise else process)
        if noise.is_coloured:
            autoregression = _list_lagged_terms(v, noise.ar, 1)
            moving_average = _list_lagged_terms(e, [None, *noise.ma], 0)
            yield _DisplayedEquation("", v, [*autoregression, *moving_average])


def _list_lagged_terms(
    name: str, coefficients: Sequence[float | None], first_lag: int
) -> list[_Summand]:
    return [
        (coefficient, create_linear_term(name, lag))
        for lag, coefficient in enumerate(coefficients, first_lag)
    ]


def _get_sign(coefficient: float | None) -> str:
    return "-" if coefficient is not None and coefficient < 0 else "+"


def _wrap_sum(parts: Sequence[tuple[str, str]], width: int, first_indent: int) -> list[str]:
    """Join parts, each a sign and a text, into lines of a sum that are shorter than ``width``."""
    if not parts:
        return ["0"]
    first_sign, first_text = parts[0]
    lines = [first_sign.removeprefix("+") + first_text]
    for sign, text in parts[1:]:
        summand = f"{sign} {text}"
        indent = first_indent if len(lines) == 1 else 0
        if indent + len(lines[-1]) + len(summand) < width:
            lines[-1] += " " + summand
        else:
            lines.append(summand)
    return lines


def _format_latex_number(value: float, digit_count: int) -> str:
    mantissa, _, exponent = f"{value:.{digit_count}g}".partition("e")
    return rf"{mantissa}\times 10^{{{int(exponent)}}}" if exponent else mantissa
