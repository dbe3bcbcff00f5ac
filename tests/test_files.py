"""Each format and layout gives the clean table's numbers, or an error that names the cause."""

import bz2
import gzip
import lzma
import sys
import zipfile
from compression import zstd
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.io import savemat

from narxlib import TableNotice
from narxlib.cli.recordings import assign_column_roles, read_signals
from narxlib.cli.table import Table

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

U, Y = np.random.default_rng(0).normal(0, 3, (2, 30)).round(2)
ROWS = [[f"{k / 10}", str(u), str(y)] for k, (u, y) in enumerate(zip(U, Y, strict=True))]
HEADER = ["time", "débit", "y"]
EXPECTED = {"y": list(Y), "débit": list(U)}


def format_rows(rows=ROWS, header=HEADER, separator=","):
    return "".join(separator.join(row) + "\n" for row in [header, *rows] if row is not None)


def replace_cells(column, cells):
    """Return ROWS with a whole column replaced, or with the cells that a dict gives by index."""
    rows = [list(row) for row in ROWS]
    for index, cell in cells.items() if isinstance(cells, dict) else enumerate(cells):
        rows[index][column] = str(cell)
    return rows


def read_file(path, output="y", inputs=None, decimal_mark=None, sheet=None):
    table = Table(Path(path), [output, *(inputs or [])], decimal_mark, sheet)
    roles = assign_column_roles([table], [output], inputs)
    file = read_signals(table, [*roles.outputs, *roles.inputs])
    return pd.DataFrame(file.signals).set_axis(file.rows)


def read_content(content, *args, **kwargs):
    Path("log.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return read_file("log.csv", *args, **kwargs)


@pytest.fixture(autouse=True)
def use_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("separator", [",", ";", "\t", "  "])
def test_table_without_header_keeps_first_row(separator):
    signals = read_content(format_rows(header=None, separator=separator), "3")
    assert signals.to_dict("list") == {"column3": list(Y), "column2": list(U)}


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_rows_may_omit_last_cells(separator):
    rows = [row[:2] if index % 3 == 1 else row for index, row in enumerate(ROWS)]
    signals = read_content(format_rows(rows, separator=separator))
    np.testing.assert_array_equal(signals.y, np.where(np.arange(30) % 3 == 1, np.nan, Y))


@pytest.mark.parametrize(
    ("header", "output", "expected_input"),
    [
        ("Source,CH1,CH2\nSecond,Volt,Volt\n", "CH2", "CH1"),
        ("Source,CH1,CH2\nSecond,Volt,Volt\n", "3", "CH1"),
        ("x-axis,1,2\nsecond,Volt,Volt\n", "2", "1"),
        ("x-axis,1,2\nsecond,Volt,Volt\n", "3", "1"),
        ("X,CH1,CH2,Start,Increment,\nSequence,Volt,Volt,-6e-3,2e-6\n", "CH2", "CH1"),
        ("time,101,102\n", "102", "101"),
    ],
)
def test_oscilloscope_header(header, output, expected_input):
    signals = read_content(header + format_rows(header=None), output)
    assert signals.columns[1] == expected_input
    np.testing.assert_array_equal(signals, np.c_[Y, U])


def test_windows_1252_byte_after_200_kilobytes():
    rows = "1.5,2.5,comment of some length\n" * 10_000 + "1.5,2.5,20 °C\n"
    Path("log.csv").write_bytes(("u,y,note\n" + rows).encode("cp1252"))
    assert Table(Path("log.csv")).cells[-1, 2] == "20 °C"


@pytest.mark.parametrize(
    ("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma), ("zst", zstd)]
)
def test_compressed_text(suffix, module):
    path = Path(f"log.csv.{suffix}")
    path.write_bytes(module.compress(format_rows(separator=";").encode("cp1252")))
    assert read_file(path).to_dict("list") == EXPECTED


def test_zip_archive_must_hold_one_file():
    with zipfile.ZipFile("log.zip", "w") as archive:
        archive.writestr("log.csv", format_rows())
    assert read_file("log.zip").to_dict("list") == EXPECTED
    with zipfile.ZipFile("log.zip", "a") as archive:
        archive.writestr("other.csv", format_rows())
    with pytest.raises(ValueError, match=r"must hold one file; got .*other\.csv"):
        read_file("log.zip")


@pytest.mark.parametrize("path", ["log.mat", "log.npz"])
def test_array_file_has_one_column_for_each_vector(path):
    variables = {"t": np.arange(30) / 10, "y": Y[:, None], "u": np.c_[U, U**2].T, "Ts": 0.1}
    if path.endswith(".mat"):
        savemat(path, variables | {"note": "text"})
    else:
        np.savez(path, **variables, note="text")
    assert read_file(path).to_dict("list") == {"y": list(Y), "u1": list(U), "u2": list(U**2)}


def test_matlab_structure_and_vectors_of_different_lengths():
    savemat("log.mat", {"run": {"u": U, "y": Y}, "longer": np.ones(40)})
    signals = read_file("log.mat", "run.y", ["run.u"])
    assert signals.dropna().to_dict("list") == {"run.y": list(Y), "run.u": list(U)}


def test_npz_file_is_not_unpickled():
    np.savez("log.npz", y=np.array([1, "a", None], dtype=object))
    with pytest.raises(ValueError, match=r"log\.npz cannot be read.*pickle"):
        read_file("log.npz")


def test_parquet_file_keeps_index_and_gaps(monkeypatch):
    u = np.where(np.arange(30) == 3, np.nan, U)
    index = pd.date_range("2024-01-01", periods=30, freq="h", tz="Europe/Rome", name="when")
    pd.DataFrame({"u": u, "y": Y}, index).to_parquet("log.parquet")
    assert Table(Path("log.parquet")).names == ["when", "u", "y"]
    np.testing.assert_array_equal(read_file("log.parquet"), np.c_[Y, u])
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ValueError, match=r"install narxlib\[parquet\]"):
        read_file("log.parquet")


@pytest.mark.parametrize("suffix", ["xlsx", "mat", "npz", "parquet", "gz", "zip", "zst"])
def test_damaged_binary_file_raises(suffix):
    Path(f"log.{suffix}").write_text(format_rows(), "utf-8")
    with pytest.raises(ValueError, match=f"log.{suffix} cannot be"):
        read_file(f"log.{suffix}")


def create_workbook():
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes"])
    for name, row_count in [("Short", 10), ("Long", 30)]:
        sheet = workbook.create_sheet(name)
        for row in [["A title"], [], [None, "when", "u", "y"]]:
            sheet.append(row)
        for k in range(row_count):
            sheet.append([None, datetime(2024, 1, 1, 20) + timedelta(hours=k), U[k], Y[k]])
    return workbook


def test_workbook_reads_longest_or_named_sheet():
    create_workbook().save("log.xlsx")
    with pytest.warns(TableNotice, match="'Long' is read"):
        signals = read_file("log.xlsx")
    assert signals.to_dict("list") == {"y": list(Y), "u": list(U)}
    assert signals.index[0] == 4
    assert read_file("log.xlsx", "3", sheet="short").y.tolist() == list(Y[:10])
    with pytest.raises(ValueError, match="no sheet 'x'"):
        read_file("log.xlsx", sheet="x")


def test_hidden_sheet_is_read_only_if_named():
    workbook = create_workbook()
    workbook["Long"].sheet_state = "hidden"
    workbook.save("log.xlsx")
    with pytest.warns(TableNotice, match="'Short' is read"):
        assert len(read_file("log.xlsx")) == 10
    assert len(read_file("log.xlsx", sheet="Long")) == 30


@pytest.mark.parametrize("gap", ["", " ", "NA", "NaN", "#N/A", "null"])
def test_missing_cell_is_gap(gap):
    signals = read_content(format_rows(replace_cells(1, {0: gap, 7: gap})))
    np.testing.assert_array_equal(signals["débit"], np.where(np.isin(range(30), [0, 7]), np.nan, U))


@pytest.mark.parametrize("word", ["Bad", "I/O Timeout", "#DIV/0!", "OPEN", "***"])
def test_status_words_are_counted_gaps(word):
    rows = replace_cells(1, {0: word, 7: "Shutdown", 29: word})
    with pytest.warns(TableNotice) as notices:
        signals = read_content(format_rows(rows))
    assert f"(2 {word!r}, 1 'Shutdown'), the first in row 2" in str(notices[0].message)
    expected = np.where(np.isin(range(30), [0, 7, 29]), np.nan, U)
    np.testing.assert_array_equal(signals["débit"], expected)


@pytest.mark.parametrize("cell", ["inf", "-Infinity", "1e999", "1_0", "1.2.3", "(5)", "<0.5"])
@pytest.mark.parametrize("index", [0, 7, 29])
def test_malformed_number_raises_if_column_is_used(cell, index):
    content = "A title\n" + format_rows(replace_cells(1, {index: cell}))
    with pytest.raises(ValueError, match=rf"row {index + 3}, column 'débit': .* not a finite"):
        read_content(content)
    assert read_content(content, inputs=[]).y.tolist() == list(Y)


@pytest.mark.parametrize(
    ("zero", "one"), [("CLOSED", "OPEN"), ("Stopped", "Running"), ("auto", "manual")]
)
def test_two_state_text_is_input(zero, one):
    with pytest.warns(TableNotice, match=f"'{zero.lower()}' is 0 and '{one.lower()}' is 1"):
        signals = read_content(format_rows(replace_cells(1, np.where(U > 0, one, zero))))
    np.testing.assert_array_equal(signals["débit"], U > 0)


def test_single_known_state_keeps_its_coding_beside_status_word():
    with pytest.warns(TableNotice) as notices:
        signals = read_content("u,y\nON,1\nOn.,2\nBad,5\nON,3\nON,\nON,\n")
    np.testing.assert_array_equal(signals.u, [1, 1, np.nan, 1, 1, 1])
    assert len(notices) == 2  # the coding and the status word, but no footer


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no column of numbers"),
        (format_rows(replace_cells(1, {4: "1\x005"})), "row 6 is damaged"),
        ("u,y\n", "no column of numbers"),
        (bytes(range(256)) * 9, "not text"),
        (format_rows(header=["time", "u", "level"]), "no column 'y'; it has 'time', 'u', 'level'"),
        (format_rows(header=["time", "y", "y"]), "2 columns called 'y'"),
        (format_rows(replace_cells(2, [""] * 30)), "'y' has no number"),
        (format_rows(replace_cells(2, ["Bad"] * 30)), "row 2, column 'y': 'Bad'"),
        (format_rows(replace_cells(1, [f"{u} V" for u in U])), "row 2, column 'débit'"),
        (format_rows(replace_cells(1, {4: "1,234"})), "row 6 has more cells than row 1"),
        (format_rows(replace_cells(1, {4: '"1,234"'})), "row 6, .* ambiguous"),
        (format_rows(replace_cells(1, {4: ""}), separator=" "), "row 6 does not have 3 cells"),
        (format_rows(replace_cells(0, {4: "noon"})), "row 6, column 'time': 'noon' is not a time"),
        (format_rows(replace_cells(1, {4: '"1'})), "not a table"),
        ("y\n1,5\n2,25\n3,5\n", "--decimal ,"),
    ],
    ids=lambda value: value[:20],
)
def test_unreadable_table_raises(content, cause):
    with pytest.raises(ValueError, match=cause):
        read_content(content)


def test_ambiguous_decimal_mark_needs_other_numbers_or_option():
    content = "u;y\n7;1,234\n2;987\n5;2,500\n"
    with pytest.raises(ValueError, match=r"row 2, column 'y': '1,234' is ambiguous.*--decimal"):
        read_content(content)
    thousands = [1234, 987, 2500]
    decimals = [1.234, 987, 2.5]
    assert read_content(content, decimal_mark=".").y.tolist() == thousands
    assert read_content(content, decimal_mark=",").y.tolist() == decimals
    assert read_content(content.replace("7;", "7.5;")).y.tolist() == thousands
    assert read_content(content.replace("7;", "7,5;")).y.tolist() == decimals
    assert read_content("u;y\n7;1.234,5\n2;987\n5;2.500\n").y.tolist() == [1234.5, 987, 2500]
    assert read_content("y\n1,5\n2,25\n", decimal_mark=",").y.tolist() == [1.5, 2.25]


def test_default_inputs_exclude_time_text_and_mostly_empty_columns():
    k = np.arange(30)
    days = pd.date_range("2024-01-20", periods=30)
    excluded = {
        "date": days.strftime("%Y%m%d"),
        "year": 2024,
        "month": days.month,
        "t": k / 2,
        "scan": k + 1,
        "Ts": [4] + [None] * 29,
        "note": "ok",
        "comment": [f"{count} valves were checked" for count in k],
    }
    inputs = {"T": np.sqrt(k), "dead time": U, "saw": k % 15, "step": k > 9, "heater": 3 * k}
    content = pd.DataFrame(excluded | {"y": Y} | inputs).to_csv()
    assert list(read_content(content)) == ["y", *inputs]
    assert read_content(content, inputs=["SCAN"]).scan.tolist() == list(k + 1)


def test_ramped_setpoint_in_first_column_is_input():
    content = pd.DataFrame({"setpoint": np.arange(30), "y": Y}).to_csv(index=False)
    assert list(read_content(content)) == ["y", "setpoint"]


@pytest.mark.parametrize("footer", [["End of log"], ["Total", "3", "4"]])
def test_footer_is_dropped_with_notice(footer):
    with pytest.warns(TableNotice, match="row 32 is left out"):
        assert read_content(format_rows([*ROWS, footer])).y.tolist() == list(Y)


def test_blank_row_without_time_column_warns():
    with pytest.warns(TableNotice, match="row 4: blank rows are skipped"):
        assert read_content("y\n1\n5\n\n2\n\n").y.dropna().tolist() == [1, 5, 2]
