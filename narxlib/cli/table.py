"""The columns of a file, by name and as numbers."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from .._utils.notices import TableNotice, issue_notice
from .._utils.text import format_first_items
from .._utils.types import FloatArray
from . import file_formats
from .cells import (
    OTHER_MARK,
    SAMPLE_SIZE,
    Cells,
    CellType,
    classify_cell,
    convert_numbers,
    find_decimal_marks,
    list_unambiguous_marks,
    normalise_name,
)
from .layout import extract_samples

# The words for 0 and 1. With these, a file in which only one state occurs has the same coding.
_STATE_PAIRS = [
    ("off", "on"),
    ("closed", "open"),
    ("no", "yes"),
    ("low", "high"),
    ("stopped", "running"),
]


class Table:
    """The samples of a file. Columns are indexed from 0.

    Args:
        path: A file of any supported format.
        requested_names: Column names that the caller expects, which tell the header from a title.
        decimal_mark: "." or ",". By default, the one that the numbers show.
        sheet: A workbook's sheet. By default, the longest visible one.

    Attributes:
        names: The name of each column.
        rows: The number of each sample's row in the file, from 1.
        cells: The text, with shape ``(len(rows), len(names))``.
    """

    def __init__(
        self,
        path: Path,
        requested_names: Sequence[str] = (),
        decimal_mark: str | None = None,
        sheet: str | None = None,
    ) -> None:
        self.path = path
        self._decimal_mark = decimal_mark
        self._separator = None
        if path.suffix.lower() in file_formats.ARRAY_SUFFIXES:
            samples = file_formats.read_arrays(path)
        else:
            if path.suffix.lower() in file_formats.WORKBOOK_SUFFIXES:
                grid = file_formats.read_workbook(path, sheet)
            else:
                grid, self._separator = file_formats.read_text(path, decimal_mark)
            samples = extract_samples(grid, path, self._separator, requested_names)
        self.names = [
            " ".join(str(label).split()) or f"column{number}"
            for number, label in enumerate(samples.columns, start=1)
        ]
        self.rows = samples.index.to_numpy()
        self.cells: Cells = samples.to_numpy()
        self._numbers: dict[int, FloatArray] = {}

    def find_column(self, name: str) -> int | None:
        """Return the column with this name, in any letter case, or None."""
        keys = self.names
        key = name
        if name not in self.names:
            keys = list(map(normalise_name, self.names))
            key = normalise_name(name)
        if keys.count(key) > 1:
            raise ValueError(
                f"{self.path} has {keys.count(key)} columns called {name!r}: rename one"
            )
        return keys.index(key) if key in keys else None

    def get_column(self, name: str) -> int:
        """Return the column with this name, or else with this number, counted from 1."""
        column = self.find_column(name)
        if column is not None:
            return column
        if name.isdecimal() and 1 <= int(name) <= len(self.names):
            return int(name) - 1
        listed_names = ", ".join(map(repr, self.names))
        raise ValueError(f"{self.path} has no column {name!r}; it has {listed_names}")

    def describe_cell(self, index: int, column: int) -> str:
        """Return the location and the text of a cell, for an error message."""
        location = f"{self.path}, row {self.rows[index]}, column {self.names[column]!r}"
        return f"{location}: {self.cells[index, column][:40]!r}"

    def count_cell_types(self, column: int) -> Counter[CellType]:
        """Count the types in a sample of a column's non-empty cells."""
        cells = self.cells[:, column]
        cells = cells[cells != ""]
        stride = (len(cells) // SAMPLE_SIZE) | 1  # odd, so that it samples alternating cells
        return Counter(map(classify_cell, cells[::stride]))

    def parse_numbers(self, column: int) -> FloatArray:
        """Return a column's numbers, with NaN for a gap and inf for any other cell."""
        if column not in self._numbers:
            mark = self.detect_decimal_mark(column)
            self._numbers[column] = convert_numbers(self.cells[:, column], mark)
        return self._numbers[column]

    def find_states(self, column: int) -> tuple[str, str] | None:
        """Return the words for 0 and 1, in lower case, if a column is two-state text."""
        types = self.count_cell_types(column)
        if types[CellType.NUMBER] or not types[CellType.WORD]:
            return None
        counts: Counter[str] = Counter()
        for cell, count in Counter(self.cells[:, column]).items():
            if classify_cell(cell) is not CellType.GAP:
                counts[_normalise_state(cell)] += count
        for zero, one in _STATE_PAIRS:
            if 2 * (counts[zero] + counts[one]) > counts.total():
                return zero, one
        return (min(counts), max(counts)) if len(counts) == 2 else None

    def read_signal(self, column: int) -> FloatArray:
        """Return a column's values, with states as 0 and 1, and NaN for gaps and status words."""
        cells = self.cells[:, column]
        location = f"{self.path}, column {self.names[column]!r}"
        values = self.parse_numbers(column).copy()
        states = self.find_states(column)
        if states:
            for cell in pd.unique(cells[np.isinf(values)]):
                if _normalise_state(cell) in states:
                    values[cells == cell] = states.index(_normalise_state(cell))
            issue_notice(TableNotice, f"{location}: {states[0]!r} is 0 and {states[1]!r} is 1")
        indices = np.flatnonzero(np.isinf(values))
        words = Counter(cells[indices])
        for word in words:
            if classify_cell(word) is not CellType.WORD or not np.isfinite(values).any():
                raise ValueError(
                    f"{self.describe_cell(int((cells == word).argmax()), column)} is not a finite "
                    "number; correct it, or write NaN for a missing sample"
                )
        if words:
            counts = [f"{count} {word[:40]!r}" for word, count in words.most_common()]
            issue_notice(
                TableNotice,
                f"{location}: status words are taken as gaps ({format_first_items(counts, 5)}), "
                f"the first in row {self.rows[indices[0]]}",
            )
        values[indices] = np.nan
        return values

    def detect_decimal_mark(self, column: int) -> str:
        """Return the mark that the column's numbers show, or else that the other columns' do."""
        if self._decimal_mark:
            return self._decimal_mark
        cells = self.cells[:, column]
        marked = list(islice((cell for cell in cells if "." in cell or "," in cell), SAMPLE_SIZE))
        column_marks = list_unambiguous_marks(marked)
        if column_marks:
            mark = max(".,", key=column_marks.count)
            if any("." in cell and "," in cell for cell in marked):
                return mark
            # Among 0.5 and 2.25, a single 1,234 is as likely a typing error as a thousand.
            ambiguous_marks = OTHER_MARK[mark]
        else:
            table_marks = set(list_unambiguous_marks(self.cells[:SAMPLE_SIZE].flat))
            if len(table_marks) == 1:
                return table_marks.pop()
            mark = "."
            ambiguous_marks = ",." if self._separator == ";" else ","
        for ambiguous_mark in ambiguous_marks:
            for index, cell in enumerate(cells):
                if ambiguous_mark in cell and len(find_decimal_marks(cell)) == 2:
                    raise ValueError(
                        f"{self.describe_cell(index, column)} is ambiguous, as its mark may be "
                        "decimal or group thousands; add --decimal , or --decimal ."
                    )
        return mark


def _normalise_state(cell: str) -> str:
    return normalise_name(cell).rstrip(".")
