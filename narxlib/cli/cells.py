"""Classify the text of cells, and convert a column of it to numbers."""

import contextlib
import re
import unicodedata
from collections.abc import Iterable
from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

from .._utils.types import FloatArray
from ..data.timestamps import is_timestamp

SAMPLE_SIZE = 200  # how many rows or cells decide the layout and a column's type

_GAP_WORDS = ["", "-", "na", "n/a", "#n/a", "nan", "-nan", "null", "none"]
_WORD_VALUES = dict.fromkeys(_GAP_WORDS, np.nan) | {"true": 1.0, "false": 0.0}

# These are indexed by the decimal mark.
OTHER_MARK = {".": ",", ",": "."}
_GROUP_MARKS = {mark: other + "' ’\xa0\u202f" for mark, other in OTHER_MARK.items()}
_NUMBER_PATTERNS = {
    mark: re.compile(
        rf"[-+−]?(?=[{mark}]?\d)([1-9]\d{{0,2}}([{group_marks}]\d{{3}})+|\d*)([{mark}]\d*)?"
        r"([eE][-+−]?\d+)?"
    )
    for mark, group_marks in _GROUP_MARKS.items()
}
_TRANSLATIONS = {
    mark: str.maketrans(mark + "−", ".-", group_marks) for mark, group_marks in _GROUP_MARKS.items()
}
_MALFORMED_PATTERN = re.compile(r"(?i)\W*(\d|inf(inity)?$|∞)")
_MAX_QUANTITY_WORDS = 3  # as in "1 234,5 V"; longer text is a note or a status

type Cells = NDArray[np.object_]


class CellType(Enum):
    """What a cell holds. ``MALFORMED`` starts like a number but is not one: ``3 V``, ``inf``."""

    NUMBER = auto()
    GAP = auto()
    TIME = auto()
    MALFORMED = auto()
    WORD = auto()


def classify_cell(cell: str) -> CellType:
    """Return the type of one cell."""
    cell = cell.strip()
    if cell.lower() in _GAP_WORDS:
        return CellType.GAP
    if cell.lower() in _WORD_VALUES or find_decimal_marks(cell):
        return CellType.NUMBER
    if is_timestamp(cell):
        return CellType.TIME
    is_malformed = _MALFORMED_PATTERN.match(cell) and len(cell.split()) <= _MAX_QUANTITY_WORDS
    return CellType.MALFORMED if is_malformed else CellType.WORD


def find_decimal_marks(cell: str) -> list[str]:
    """Return each decimal mark with which ``cell`` is a valid number."""
    return [mark for mark, pattern in _NUMBER_PATTERNS.items() if pattern.fullmatch(cell.strip())]


def list_unambiguous_marks(cells: Iterable[str]) -> list[str]:
    """Return the decimal mark of each cell that is a number with only one of the marks."""
    return [marks[0] for marks in map(find_decimal_marks, cells) if len(marks) == 1]


def normalise_number(cell: str, decimal_mark: str) -> str:
    """Rewrite a number with a decimal point and no group marks."""
    return cell.strip().translate(_TRANSLATIONS[decimal_mark])


def convert_numbers(cells: Cells, decimal_mark: str) -> FloatArray:
    """Return the value of each cell: NaN for a gap, and inf for anything but a finite number."""
    cells = np.where(cells == "", "nan", cells)
    text = "\0".join(cells)
    if OTHER_MARK[decimal_mark] not in text and "_" not in text:
        # Most columns convert in one call, which is many times faster than the loop below.
        with contextlib.suppress(ValueError):
            plain_cells = cells if decimal_mark == "." else text.replace(",", ".").split("\0")
            return np.array(plain_cells, dtype=float)
    values = np.empty(len(cells))
    for index, cell in enumerate(map(str.strip, cells)):
        if _NUMBER_PATTERNS[decimal_mark].fullmatch(cell):
            values[index] = float(normalise_number(cell, decimal_mark))
        else:
            values[index] = _WORD_VALUES.get(cell.lower(), np.inf)
    return values


def normalise_name(name: str) -> str:
    """Remove a name's letter case, extra spaces, and the quote that escapes a formula."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).removeprefix("'")
