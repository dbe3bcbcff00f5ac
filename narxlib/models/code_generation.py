"""A model as Python or C source code with no dependency."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .._utils.checks import check_choice
from ..terms import EquationSystem
from .code_templates import C_TEMPLATE, PYTHON_TEMPLATE
from .identifiers import check_function_name

_COMMENT_MARKERS = {"python": "#", "c": "//"}


class _Statement(NamedTuple):
    code: str
    comment: str = ""


def generate_source(system: EquationSystem, language: str, name: str) -> str:
    """Return source code whose function ``name`` gives the outputs of `Model.simulate`."""
    check_choice("language", language, _COMMENT_MARKERS)
    check_function_name(name, language)
    input_count = len(system.inputs)
    output_count = len(system.outputs)
    symbols = _assign_symbols("y", system.outputs) | _assign_symbols("u", system.inputs)
    declaration = "double *{} = recent->samples[{}]" if language == "c" else "{} = recent[{}]"
    declarations = [
        _Statement(declaration.format(symbol, row)) for row, symbol in enumerate(symbols.values())
    ]
    step_body = [
        *declarations,
        *_generate_reads(system, system.inputs, "inputs", symbols),
        *_generate_equations(system, symbols),
    ]
    if language == "c" and not input_count:
        step_body.insert(len(declarations), _Statement("(void)inputs"))
    measure_body = [
        *declarations[:output_count],
        *_generate_reads(system, system.outputs, "outputs", symbols),
    ]

    # repr escapes any character that could end a comment's line or, at its end, continue it.
    legend = [
        f"{_COMMENT_MARKERS[language]} {symbol}[i] = {signal!r}(k-i)"
        + _format_addend(-system.offsets.get(signal, 0.0))
        for signal, symbol in symbols.items()
    ]
    fields = {
        "name": name,
        "max_lag": system.max_lag,
        "history_length": system.max_lag + 1,
        "input_count": input_count,
        "output_count": output_count,
        "signal_count": len(symbols),
        "legend": "\n".join(legend),
        "step_body": _format_block(step_body, language),
        "measure_body": _format_block(measure_body, language),
    }
    if language == "c":
        input_pointer = f"&u[{input_count} * k]" if input_count else "u"
        return C_TEMPLATE.substitute(fields, input_pointer=input_pointer)
    input_rows = {0: "[()] * (len(initial) + steps)", 1: "[[x] for x in u]"}
    return PYTHON_TEMPLATE.substitute(
        fields,
        first_parameter="u" if input_count else "steps",
        input_rows=input_rows.get(input_count, "list(u)"),
        measured_outputs="initial[k]" if output_count > 1 else "[initial[k]]",
        output_sample="outputs" if output_count > 1 else "outputs[0]",
    )


def _assign_symbols(letter: str, signals: Sequence[str]) -> dict[str, str]:
    """Return each signal's identifier. The user's names appear in comments only."""
    if len(signals) == 1:
        return {signals[0]: letter}
    return {signal: f"{letter}{number}" for number, signal in enumerate(signals, 1)}


def _generate_reads(
    system: EquationSystem, signals: Sequence[str], array: str, symbols: Mapping[str, str]
) -> list[_Statement]:
    """Return statements that read the newest sample of each of ``signals`` from ``array``."""
    statements = []
    for index, signal in enumerate(signals):
        addend = _format_addend(-system.offsets.get(signal, 0.0))
        statements.append(_Statement(f"{symbols[signal]}[0] = {array}[{index}]{addend}"))
    return statements


def _generate_equations(system: EquationSystem, symbols: Mapping[str, str]) -> list[_Statement]:
    """Return statements that compute the outputs."""
    statements = []
    for index, equation in enumerate(system.equations):
        current = f"{symbols[equation.output]}[0]"
        statements.append(_Statement(f"{current} = 0.0"))
        for coefficient, term in zip(equation.coefficients, equation.terms, strict=True):
            # In the simulator's order, so that even a chaotic run has the same rounding.
            factors = "".join(f" * {symbols[name]}[{lag}]" for name, lag in reversed(term.factors))
            sign = "-" if coefficient < 0 else "+"
            code = f"{current} {sign}= {abs(coefficient)!r}{factors}"
            statements.append(_Statement(code, comment=repr(str(term))[1:-1]))
        addend = _format_addend(system.offsets.get(equation.output, 0.0))
        statements.append(_Statement(f"outputs[{index}] = {current}{addend}"))
    return statements


def _format_block(statements: Sequence[_Statement], language: str) -> str:
    lines = []
    for code, comment in statements:
        line = f"{code};" if language == "c" else code
        lines.append(f"{line}  {_COMMENT_MARKERS[language]} {comment}" if comment else line)
    return "\n    ".join(lines)


def _format_addend(value: float) -> str:
    """Return the text that adds ``value`` to an expression, which is empty for zero."""
    if not value:
        return ""
    return f" {'-' if value < 0 else '+'} {abs(value)!r}"
