"""Read each supported file format into a grid of text cells, indexed by row number."""

import bz2
import csv
import gzip
import io
import lzma
import statistics
import zipfile
from collections.abc import Callable, Mapping
from datetime import timedelta
from itertools import islice
from pathlib import Path
lazy from compression import zstd

import chardet
import numpy as np
import pandas as pd
from python_calamine import CalamineError, SheetVisibleEnum
lazy from scipy.io import matlab

from .._utils.notices import TableNotice, issue_notice
from .cells import SAMPLE_SIZE, find_decimal_marks, normalise_name

WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xls", ".ods"}
ARRAY_SUFFIXES = {".mat", ".npz", ".parquet"}

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_DECOMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.decompress,
    ".bz2": bz2.decompress,
    ".xz": lzma.decompress,
    ".zst": lambda content: zstd.decompress(content),
    ".zip": lambda content: _extract_only_member(content),
}


def read_text(path: Path, decimal_mark: str | None) -> tuple[pd.DataFrame, str]:
    """Return the cells of a delimited text file, which may be compressed, and their separator."""
    content = path.read_bytes()
    try:
        content = _DECOMPRESSORS.get(path.suffix.lower(), bytes)(content)
    except Exception as error:  # each decompressor has its own exception classes
        raise ValueError(f"{path} cannot be decompressed: {error}") from None
    detected = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content) + 1)
    text = content.decode(detected["encoding"] or "ascii", errors="replace")
    if "\0" in text:
        row = text.count("\n", 0, text.index("\0")) + 1
        raise ValueError(f"{path}, row {row} is damaged or is not text: save it as CSV or xlsx")
    stream = io.StringIO(text, newline=None)
    # NumPy and MATLAB write the header as a comment.
    head = [_uncomment_header(line) for line in islice(stream, 2 * SAMPLE_SIZE)]
    separator = _detect_separator(head, decimal_mark)
    width = max((len(line.split(separator.strip(" ") or None)) for line in head), default=1)
    try:
        grid = pd.read_csv(
            io.BytesIO(("".join(head) + stream.read()).encode()),
            sep=r"\s+" if separator == " " else separator,
            names=range(width + 1),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        raise ValueError(f"{path} is not a table: {str(error).split('error: ')[-1]}") from None
    return grid.set_axis(grid.index + 1), separator


def read_workbook(path: Path, sheet: str | None) -> pd.DataFrame:
    """Return the cells of the named ``sheet``, or else of the longest visible one."""
    try:
        with pd.ExcelFile(path, engine="calamine") as workbook:
            if sheet is None:
                metadata = workbook.book.sheets_metadata
                hidden = {
                    item.name for item in metadata if item.visible != SheetVisibleEnum.Visible
                }
                names = [name for name in workbook.sheet_names if name not in hidden]
            else:
                key = normalise_name(sheet)
                names = [name for name in workbook.sheet_names if normalise_name(name) == key]
            if not names:
                raise ValueError(f"{path} has no sheet {sheet!r}; it has {workbook.sheet_names}")
            grids = pd.read_excel(workbook, names, header=None, dtype=object, na_filter=False)
    except CalamineError as error:
        raise ValueError(f"{path} cannot be read as a workbook: {error}") from None
    longest = max(names, key=lambda name: len(grids[name]))
    if sum(not grid.empty for grid in grids.values()) > 1:
        message = f"{path} has several sheets, and {longest!r} is read: --sheet chooses another"
        issue_notice(TableNotice, message)
    grid = grids[longest].map(_format_cell).astype(object)
    return grid.set_axis(grid.index + 1)


def read_arrays(path: Path) -> pd.DataFrame:
    """Return the cells of a MATLAB, NumPy or Parquet file, with the variables' names as labels."""
    try:
        match path.suffix.lower():
            case ".mat":
                frame = pd.DataFrame(_split_arrays(matlab.loadmat(path, simplify_cells=True)))
            case ".npz":
                with np.load(path) as archive:
                    frame = pd.DataFrame(_split_arrays(archive))
            case _:
                frame = pd.read_parquet(path, engine="pyarrow")
                frame = frame.reset_index(drop=isinstance(frame.index, pd.RangeIndex))
    except ImportError:
        raise ValueError(f"{path} needs pyarrow: install narxlib[parquet]") from None
    except NotImplementedError:
        raise ValueError(f"{path} is a version 7.3 MAT-file: save it with the option -v7") from None
    except Exception as error:  # a damaged file raises many different classes
        raise ValueError(f"{path} cannot be read as a {path.suffix} file: {error}") from None
    if frame.empty:
        raise ValueError(f"{path} has no column of numbers")
    return frame.astype(str).fillna("").astype(object).set_axis(frame.index + 1)


def _detect_separator(lines: list[str], decimal_mark: str | None) -> str:
    # Complete data rows have more digits than most titles, headers and notes.
    digit_counts = {line: sum(map(str.isdigit, line)) for line in lines if line.strip()}
    min_digit_count = max(statistics.median(digit_counts.values() or [0]), 1)
    sample = [line for line in lines if digit_counts.get(line, 0) >= min_digit_count]
    sample = [" ".join(filter(None, line.split(" "))).strip(" \n") for line in reversed(sample)]
    fields = sample[0].split() if sample else []
    is_spaced = len(fields) > 1 and all(
        find_decimal_marks(field) and not field.endswith(",") for field in fields
    )
    has_decimal_commas = is_spaced or (decimal_mark == "," and '"' not in "".join(sample))
    sniffer = csv.Sniffer()
    sniffer.preferred = list("\t;| " if has_decimal_commas else "\t;|, ")
    try:
        return sniffer.sniff("\n".join(sample), "".join(sniffer.preferred)).delimiter
    except csv.Error:  # one column, or rows that omit their last cells
        return "\t" if has_decimal_commas else ","


def _uncomment_header(line: str) -> str:
    text = line[1:].lstrip(" ")
    return text if line.startswith(("# ", "% ")) and not text[:1].isdigit() else line


def _extract_only_member(content: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
        if len(names) != 1:
            raise ValueError(f"it must hold one file; got {names}")
        return archive.read(names[0])


def _format_cell(value: object) -> str:
    return str(pd.Timedelta(value) if isinstance(value, timedelta) else value).strip()


def _split_arrays(variables: Mapping[str, object], prefix: str = "") -> dict[str, pd.Series]:
    """Return each vector, each column of a matrix, and those in each field of a structure."""
    columns: dict[str, pd.Series] = {}
    for name, value in variables.items():
        if isinstance(value, np.ndarray) and value.dtype.names:
            value = {field: value[field] for field in value.dtype.names}
        if isinstance(value, Mapping):
            columns |= _split_arrays(value, f"{prefix}{name}.")
        elif isinstance(value, np.ndarray) and value.dtype != object:
            array = value.squeeze()
            if array.ndim == 1:
                columns[prefix + name] = pd.Series(array)
            elif array.ndim == 2:
                vectors = array.T if len(array) >= array.shape[1] else array
                for number, vector in enumerate(vectors, start=1):
                    columns[f"{prefix}{name}{number}"] = pd.Series(vector)
    return columns
