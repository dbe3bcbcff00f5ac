"""The code and the commands on the manual's pages run, and print what the pages show."""

import re
import shlex
from itertools import pairwise
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pandas as pd
import pytest

import narxlib as nx
from narxlib.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [
    "README.md",
    *(f"book/{page.name}" for page in sorted(ROOT.glob("book/*.md"))),
    "notebooks/6_1_your_own_data.ipynb",
]


def read_code_blocks(page, language):
    """Return the fenced blocks of a page, or of a chapter's prose."""
    text = (ROOT / page).read_text("utf-8")
    if page.endswith(".ipynb"):
        text = "\n".join(cell.source for cell in nbformat.reads(text, as_version=4).cells)
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def read_commands(page):
    """Return the arguments of each call of the command."""
    lines = "".join(read_code_blocks(page, "(?:console|sh)")).replace("\\\n", "")
    return re.findall(r"^(?:\$ )?narxlib (.*)", lines, re.MULTILINE)


@pytest.fixture
def example_tables(tmp_path, monkeypatch):
    """Change to a directory with small versions of the tables that the pages name."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    u, other, noise = rng.uniform(size=(3, 200))
    y = nx.Model({"y(k-1)": 0.5, "u(k-1)": 1.0}).simulate(u) + 0.01 * noise
    tank = pd.DataFrame({"time": np.arange(200), "pump": u, "level": y})
    tank.to_csv("tank.csv", index=False)
    tank.assign(level=tank.level[:20]).to_csv("tomorrow.csv", index=False)
    pd.DataFrame({"tmean": other, "Prec": u, "Q": y}).to_csv("fulda_climate.csv", index=False)


@pytest.mark.filterwarnings("error")
@pytest.mark.usefixtures("example_tables")
@pytest.mark.parametrize("page", [page for page in PAGES if read_code_blocks(page, "python")])
def test_page_code_prints_shown_output(page, capsys):
    exec("\n".join(read_code_blocks(page, "python")), {})
    plt.close("all")
    printed = capsys.readouterr().out
    assert printed
    for expected in read_code_blocks(page, "text"):
        assert expected in printed


@pytest.mark.usefixtures("example_tables")
@pytest.mark.parametrize("page", [page for page in PAGES if read_commands(page)])
def test_page_commands_write_named_files(page, capsys):
    for command in read_commands(page):
        arguments = shlex.split(command.partition(" > ")[0], comments=True)
        status = main(arguments)
        out, err = capsys.readouterr()
        assert status == 0, err
        assert out
        for option, value in pairwise(arguments):
            if option in ("--save", "--report", "--export"):
                assert Path(value).stat().st_size
