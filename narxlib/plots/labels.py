"""How terms are named and marked in a figure."""

import re

from ..models import Model
from ..selectors.selection import Selection
from ..terms import Term

UNMARKED_COLOR = "0.7"
"""The grey of whatever is not marked."""

REFERENCE_COLOR = "0.4"
"""The grey of a dotted reference line."""

MAX_LABELLED_TERMS = 8
"""More entries make a legend unreadable."""

_SIMPLE_SYMBOL = re.compile(r"[A-Za-z][0-9]*")


def label(term: Term | str) -> str:
    """Return a term as matplotlib's math text if its signals are simple symbols, else as text."""
    if isinstance(term, Term) and all(_SIMPLE_SYMBOL.fullmatch(name) for name in term.cluster):
        return f"${term.latex()}$"
    text = str(term).replace("$", r"\$")
    # A legend hides a label that starts with an underscore.
    return f" {text}" if text.startswith("_") else text


def find_marked_columns(run: Selection, truth: Model | None) -> list[int]:
    """Return the candidates that are terms of ``truth``, or without it the selected ones."""
    if truth is None:
        return list(run.indices.tolist())
    return [run.candidates.index(term) for term in truth.terms if term in run.candidates]
