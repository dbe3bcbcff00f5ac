"""The text form of a term, and the signal names that it can represent."""

import re
from collections.abc import Sequence

from .._utils.checks import check_integer

MAX_DEGREE = 20

# What follows a signal's name: the lag, an optional power, and then "*" or the end of the text.
_FACTOR_SUFFIX = re.compile(
    r"\(\s*k\s*(?:-\s*(?P<lag>\d{1,9})\s*)?\)\s*"
    r"(?:(?:\^|\*\*)\s*(?P<power>\d{1,9})\s*)?"
    r"(?P<operator>\*|\Z)"
)


def parse_factors(text: object) -> tuple[tuple[str, int], ...]:
    """Return the name and lag of each factor in ``text``, repeated for a power."""
    syntax_error = ValueError(
        f"{text!r} is not a term: examples are '1', 'u(k)', 'y(k-2)' and 'y(k-1)*u(k-2)^2'"
    )
    if not isinstance(text, str):
        raise syntax_error
    if text.strip() == "1":
        return ()
    factors: list[tuple[str, int]] = []
    name_start = 0
    expects_factor = True
    for match in _FACTOR_SUFFIX.finditer(text):
        name = text[name_start : match.start()].strip()
        power = int(match["power"] or 1)
        if not name or not power:
            raise syntax_error
        check_integer(f"the degree of {text!r}", len(factors) + power, 1, MAX_DEGREE)
        factors += [(name, int(match["lag"] or 0))] * power
        name_start = match.end()
        expects_factor = bool(match["operator"])
    if expects_factor:
        raise syntax_error
    return tuple(factors)


def check_signal_names(names: Sequence[str]) -> None:
    """Raise unless the names are distinct, and survive formatting and parsing a term."""
    for name in names:
        if not isinstance(name, str) or not name or name != name.strip():
            raise ValueError(f"a signal's name must be text with no outer spaces; got {name!r}")
        if name.startswith("*") or _FACTOR_SUFFIX.search(name + "?"):
            raise ValueError(f"the name {name!r} parses as part of a term: rename the signal")
    if len(set(names)) < len(names):
        raise ValueError(f"the signals must have different names; got {list(names)}")


def create_unique_name(base_name: str, existing_names: Sequence[str]) -> str:
    """Append primes to ``base_name`` until it differs from all ``existing_names``."""
    name = base_name
    while name in existing_names:
        name += "'"
    return name
