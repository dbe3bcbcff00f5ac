"""The command gives the same model and simulation for each layout of one table."""

import io
import re
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from interfaces import CommandInterface
from numpy.testing import assert_allclose
from support import generate_first_order

import narxlib as nx

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

U, Y = generate_first_order(40)
HEADER = ["time", "débit", "y"]
ROWS = [[f"{k / 10}", str(U[k]), str(Y[k])] for k in range(40)]
PADDED_ROWS = [[cell.rjust(9) for cell in row] for row in ROWS]


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def format_table(rows=ROWS, header=HEADER, separator=",", line_end="\n"):
    return "".join(separator.join(row) + line_end for row in [header, *rows])


def assert_command_reads_table(path):
    command = CommandInterface()
    stdout = command.run_command("fit", path, "--output", "y", "--save", "model.json")
    assert "inputs: débit\n" in stdout
    assert nx.Model.load("model.json").coefficients == pytest.approx([0.5, 1], abs=1e-12)
    simulated = pd.read_csv(io.StringIO(command.run_command("simulate", "model.json", path)))
    assert_allclose(simulated, np.c_[np.arange(40) / 10, Y], atol=1e-12)


LAYOUTS = {
    "plain": format_table(),
    "different letter case": format_table(header=["TIME", "débit", "Y"]),
    "semicolons": format_table(separator=";"),
    "tabs": format_table(separator="\t"),
    "vertical bars": format_table(separator="|"),
    "comma and space": format_table(separator=", "),
    "aligned": format_table(PADDED_ROWS, separator=" "),
    "padded tabs": format_table(PADDED_ROWS, separator="\t"),
    "decimal commas": format_table(separator=";").replace(".", ","),
    "tabs and decimal commas": format_table(separator="\t").replace(".", ","),
    "spaces and decimal commas": format_table(separator=" ").replace(".", ","),
    "quoted decimal commas": re.sub(r"[^,\n]+", r'"\g<0>"', format_table()).replace(".", ","),
    "CR": format_table(line_end="\r"),
    "CRLF": format_table(line_end="\r\n"),
    "trailing separator": format_table(line_end=",\n"),
    "double spaced": format_table(line_end="\n\n"),
    "rows of empty cells": format_table([*ROWS[:9], ["", "", ""], *ROWS[9:], ["", "", ""]]),
    "title": "Tank test, run 3; 12.5 V\n\n" + format_table(),
    "title of three words": "Second tank test\n" + format_table(separator=" "),
    "metadata": "Operator,Ann\nRate,10\nStart,2024-01-05\n" + format_table(),
    "units": format_table([["s", "l/s", "m"], *ROWS]),
    "commented header": "# " + format_table(separator=" "),
    "unnamed index": format_table(header=["", "débit", "y"]),
    "typographic minus": format_table().replace("-", "−"),
    "BOM": format_table().encode("utf-8-sig"),
    "UTF-16": format_table(separator="\t", line_end="\r\n").encode("utf-16"),
    "Windows-1252": format_table(separator=";").replace(".", ",").encode("cp1252"),
}


@pytest.mark.parametrize("content", LAYOUTS.values(), ids=LAYOUTS)
def test_text_layout_is_read(content):
    Path("log.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    assert_command_reads_table("log.csv")


@pytest.mark.parametrize("title_rows", [[], [["Tank test", 3], []]], ids=["no title", "title"])
def test_workbook_is_read(title_rows):
    rows = [list(map(float, row)) for row in ROWS]
    workbook = openpyxl.Workbook()
    for row in [*title_rows, HEADER, *rows[:9], [], *rows[9:]]:
        workbook.active.append(row)
    workbook.save("log.xlsx")
    assert_command_reads_table("log.xlsx")


def test_time_jump_is_gap():
    Path("log.csv").write_text(format_table(ROWS[:20] + ROWS[23:]), "utf-8")
    command = CommandInterface()
    command.run_command("fit", "log.csv", "--output", "y", "--save", "model.json")
    assert "sample time: 0.1 " in command.stdout
    assert nx.Model.load("model.json").coefficients == pytest.approx([0.5, 1], abs=1e-12)
