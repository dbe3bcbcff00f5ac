"""Find the header and the samples in a grid that may also hold titles, units and notes."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from .._utils.notices import TableNotice, issue_notice
from .cells import SAMPLE_SIZE, CellType, classify_cell, normalise_name

_DATA_TYPES = [CellType.NUMBER, CellType.TIME]
_TEXT_TYPES = [CellType.WORD, CellType.MALFORMED]
_TOTAL_LABELS = {"total", "totals", "sum", "mean", "average"}


def extract_samples(
    grid: pd.DataFrame, path: Path, separator: str | None, requested_names: Collection[str]
) -> pd.DataFrame:
    """Return the cells of the samples, with the header's cells as column labels."""
    is_filled = pd.DataFrame(grid.to_numpy() != "", grid.index)
    rows = grid[is_filled.any(axis=1)]
    head = rows.head(SAMPLE_SIZE)
    types = head.map(classify_cell)
    is_data = types.isin(_DATA_TYPES)
    is_text = types.isin(_TEXT_TYPES)
    is_numeric = is_data.sum() > is_text[is_data.any(axis=1)].sum()
    if not is_numeric.any():
        raise ValueError(f"{path} has no column of numbers")
    has_text = is_text.loc[:, is_numeric].any(axis=1)
    data_counts = is_data.loc[:, is_numeric].sum(axis=1)
    numeric_row = (~has_text & (data_counts >= min(2, is_numeric.sum()))).idxmax()

    cell_counts = is_filled.sum(axis=1)
    width = cell_counts[numeric_row]
    is_candidate = has_text & (head.index < numeric_row)
    if separator == " ":
        is_candidate &= cell_counts[head.index] == width
    header_row = _choose_header(head.loc[is_candidate, is_numeric], requested_names)
    if header_row is None:
        header = pd.Series("", grid.columns)
        first_row = numeric_row
    else:
        header = grid.loc[header_row]
        # A row of units may hold numbers, but only in columns that the samples leave empty.
        is_sample = is_data.loc[:, is_numeric & is_filled.loc[numeric_row]].any(axis=1)
        is_sample |= ~has_text & (data_counts > 0)
        first_row = is_sample.loc[header_row + 1 :].idxmax()
    body = _drop_footer(rows.loc[first_row:], path)

    if separator == " " and (cell_counts[body.index] != width).any():
        row = (cell_counts[body.index] != width).idxmax()
        raise ValueError(
            f"{path}, row {row} does not have {width} cells, as row {numeric_row} has: where "
            "spaces separate the cells, write NaN for a missing one"
        )
    is_filled = is_filled.loc[body.index]
    first, last = np.flatnonzero(is_filled.any() | (header != ""))[[0, -1]]
    if header_row is not None and not header[last]:
        hint = " or, if the commas are decimal marks, add --decimal ," if separator == "," else ""
        raise ValueError(
            f"{path}, row {is_filled[last].idxmax()} has more cells than row {header_row} has "
            f"names: name every column{hint}"
        )
    if first == last and body.index[-1] == rows.index[-1]:
        # In a table of one column, a blank last output can only be written as a blank row.
        body = pd.concat([body, grid.loc[body.index[-1] + 1 :]])
    return body.set_axis(header, axis=1).iloc[:, first : last + 1]


def _choose_header(candidates: pd.DataFrame, requested_names: Collection[str]) -> int | None:
    """Return the row with the most requested names, and then with the most distinct names."""
    requested_keys = set(map(normalise_name, requested_names))
    column_count = candidates.shape[1]
    scores = {}
    for row, cells in candidates.iterrows():
        keys = [normalise_name(cell) for cell in cells if cell]
        words = [key for key in keys if classify_cell(key) in _TEXT_TYPES]
        # Numbers are names only if every column has one, as in an oscilloscope's "x-axis,1,2".
        names = set(keys if len(keys) == column_count else words)
        match_count = len(requested_keys & names)
        has_units_below = row + 1 in candidates.index
        is_header = match_count or has_units_below or 2 * len(words) > len(keys)
        if is_header and 2 * len(keys) >= column_count:
            scores[row] = (match_count, len(names), len(words))
    return max(scores, key=scores.__getitem__, default=None)


def _drop_footer(body: pd.DataFrame, path: Path) -> pd.DataFrame:
    while len(body) > 1:
        cells = {column: cell for column, cell in body.iloc[-1].items() if cell}
        # A word that also occurs higher in its column is a state or a status, and not a note.
        notes = [
            normalise_name(cell).rstrip(":")
            for column, cell in cells.items()
            if classify_cell(cell) in _TEXT_TYPES and (body[column] == cell).sum() == 1
        ]
        if len(notes) < len(cells) and _TOTAL_LABELS.isdisjoint(notes):
            break
        issue_notice(TableNotice, f"{path}, row {body.index[-1]} is left out, as a note or a total")
        body = body.iloc[:-1]
    return body
