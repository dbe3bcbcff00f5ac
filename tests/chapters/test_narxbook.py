"""The command `python -m narxbook`, and the site's repository buttons."""

from types import SimpleNamespace

import nbformat
import pytest
from _ext.download_archive import add_repository_buttons
from click.testing import CliRunner
from narxbook.__main__ import parse_parameters, run_chapter
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from refresh import METADATA


@pytest.fixture
def chapter(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cells = [
        new_markdown_cell("[next](other.ipynb#cell-id=label) [here](#cell-id=label)"),
        new_code_cell('count: int = 1\ncolumn: str = "y"', metadata={"tags": ["parameters"]}),
        new_code_cell('print("quotient", 12 // count)'),
    ]
    nbformat.write(new_notebook(cells=cells, metadata=METADATA), "chapter.ipynb")
    return "chapter.ipynb"


@pytest.mark.parametrize(
    ("assignment", "expected"),
    [
        ("count=3", {"count": 3}),
        ("count=None", {"count": None}),
        ("count=[1, 2]", {"count": [1, 2]}),
        ("column=2020", {"column": "2020"}),
        ("column=data/a=b.csv", {"column": "data/a=b.csv"}),
        ("column=", {"column": ""}),
    ],
)
def test_parse_parameters_converts_value(chapter, assignment, expected):
    assert parse_parameters([assignment], chapter) == expected


def test_run_chapter_writes_notebook_and_html(chapter, tmp_path):
    assert CliRunner().invoke(run_chapter, [chapter, "count=3"]).exit_code == 0
    output_directory = tmp_path / "_build" / "chapters"
    assert "quotient 4" in (output_directory / "chapter.html").read_text("utf-8")
    links = nbformat.read(output_directory / chapter, as_version=4).cells[0].source
    assert links == "[next](../../other.ipynb#cell-id=label) [here](#cell-id=label)"


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("cuont=3", "one of count, column; got 'cuont=3'"),
        ("count", "must be NAME=VALUE"),
        ("--output-directory=.", "must not contain the chapter"),
        ("count=0", "ZeroDivisionError"),
    ],
)
def test_run_chapter_invalid_argument_fails(chapter, argument, message):
    result = CliRunner().invoke(run_chapter, [chapter, argument])
    assert result.exit_code != 0
    assert message in result.output


@pytest.mark.parametrize("url", ["", "https://github.com/example/narxlib"])
def test_repository_buttons_need_url(monkeypatch, url):
    monkeypatch.setenv("REPOSITORY_URL", url)
    config = SimpleNamespace(html_theme_options={})
    add_repository_buttons(None, config)
    assert config.html_theme_options.get("repository_url", "") == url
    assert ("launch_buttons" in config.html_theme_options) == bool(url)
