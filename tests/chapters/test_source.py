"""Static checks of each chapter's source: parameters, Markdown, links, numbering, folded code."""

import ast
import functools
import re
import symtable
from itertools import pairwise
from pathlib import Path

import nbformat
import papermill
import pytest
from _ext.chapter_markdown import CAPTION, LABEL_FRAGMENT, SOLUTION_HEADING
from narxbook.parameters import load_parameters
from refresh import FOLDING_TAGS, fold_cells
from write_contents import CONTENTS_PATH, format_contents

ROOT = Path(__file__).parents[2]
CHAPTERS = sorted((ROOT / "notebooks").glob("*.ipynb"))

MYST = re.compile(r"\{[\w:-]+\}`|^\s*(?:```|:::)+\{.*|^\([\w-]+\)=|^\$\$ *\(.*", re.MULTILINE)
LINK = re.compile(r"\[([^]]*)\]\(([^)\s]+)\)")
MATH_OR_CODE = re.compile(r"```.*?```|\$\$.*?\$\$|\$[^$]*\$", re.DOTALL)
EQUATION_TAG = re.compile(r"\\tag\{(\d+)\}")

# The pages that link to chapters' labels, or that JupyterLab's start page leads to first.
# The API reference is generated, so it renders only on the site.
MANUAL_PATHS = sorted(set(ROOT.glob("book/*.md")) - {ROOT / "book" / "api.md"})
PAGES = [
    CONTENTS_PATH,
    *MANUAL_PATHS,
]

# The number of items of each kind in the sources, by chapter.
SOURCE_ITEM_COUNTS = {
    "thesis-figure-2": 7,
    "thesis-figure-3": 1,
    "thesis-figure-4": 9,
    "thesis-figure-a": 3,
    "thesis-table-2": 1,
    "thesis-table-4": 24,
    "thesis-example": 7,
    "thesis-theorem": 4,
    "thesis-algorithm-3": 2,
    "thesis-algorithm-a": 3,
    "addendum-example": 2,
    "addendum-table": 4,
    "addendum-figure": 1,
}

each_chapter = pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
each_chapter_and_page = pytest.mark.parametrize(
    "path", CHAPTERS + PAGES, ids=lambda path: path.stem
)


@functools.cache
def read_cells(path):
    return nbformat.read(path, as_version=4).cells


def get_tags(cell):
    return set(cell.metadata.get("tags", []))


def get_code_cells(path):
    return [cell for cell in read_cells(path) if cell.cell_type == "code"]


def get_markdown(path):
    """Return a page's text, or a chapter's Markdown cells and outputs, as one string."""
    if path.suffix == ".md":
        return path.read_text("utf-8")
    texts = [cell.source for cell in read_cells(path) if cell.cell_type == "markdown"]
    for cell in get_code_cells(path):
        texts += [output.get("data", {}).get("text/markdown", "") for output in cell.outputs]
    return "\n\n".join(texts)


def get_numbers(path, label):
    """Return the numbers of the equations in the cell `label`, and of its figure."""
    numbers = []
    for cell, next_cell in pairwise(read_cells(path)):
        if cell.id == label:
            numbers += EQUATION_TAG.findall(cell.source) + CAPTION.findall(next_cell.source)
    return numbers


def find_link_error(path, text, url):
    file_name, _, fragment = url.partition("#")
    target = path.parent / file_name if file_name else path
    if not target.is_file():
        return "no such file"
    if not fragment:
        return None
    if target.name == "bibliography.md":
        bibliography = (ROOT / "book" / "references.bib").read_text("utf-8")
        return None if f"{{{fragment}," in bibliography else "no such citation key"
    if target == path and target.suffix == ".md":
        headings = re.findall(r"^#+ (.*)", get_markdown(target), re.MULTILINE)
        return None if fragment.replace("-", " ") in headings else "no such heading"
    if target.suffix != ".ipynb":
        return "link to the whole page: heading anchors differ between the site and JupyterLab"
    if fragment not in {LABEL_FRAGMENT + cell.id for cell in read_cells(target)}:
        return "no such cell id"
    number = re.fullmatch(r"(?:[Ff]igure |(?:[Ee]quation )?\()(\d+)\)?", text)
    if path.name == "map.md":  # its numbers are those of the sources
        return None
    if number and target != path:
        return "numbers restart in each chapter: name the figure or equation in words"
    if number and number[1] not in get_numbers(target, fragment.removeprefix(LABEL_FRAGMENT)):
        return "the target has another number"
    return None


def find_global_reads(table):
    """Yield the global names that the scope `table` and its nested scopes read."""
    for symbol in table.get_symbols():
        if symbol.is_global() and symbol.is_referenced():
            yield symbol.get_name()
    for child in table.get_children():
        yield from find_global_reads(child)


@each_chapter_and_page
def test_markdown_has_no_myst(path):
    assert MYST.findall(get_markdown(path)) == []


@each_chapter_and_page
def test_links_resolve(path):
    links = LINK.findall(MATH_OR_CODE.sub("math", get_markdown(path)))
    errors = [
        f"[{text}]({url}): {error}"
        for text, url in links
        if not url.startswith("https://") and (error := find_link_error(path, text, url))
    ]
    assert not errors, "\n".join(errors)


@pytest.mark.parametrize("pattern", [CAPTION, EQUATION_TAG], ids=["figures", "equations"])
@each_chapter
def test_numbers_are_consecutive(path, pattern):
    numbers = [int(number) for number in pattern.findall(get_markdown(path))]
    assert numbers == list(range(1, len(numbers) + 1))


@each_chapter
def test_figures_have_caption_and_alt_text(path):
    for cell, next_cell in pairwise([*read_cells(path), nbformat.v4.new_markdown_cell()]):
        has_image = any("image/png" in output.get("data", {}) for output in cell.get("outputs", []))
        is_figure = has_image and "explore(" not in cell.source  # explore takes its own caption
        assert is_figure == bool(CAPTION.match(next_cell.source)), cell.source
        if is_figure:
            assert cell.metadata["mystnb"]["image"]["alt"]


@each_chapter
def test_solutions_contain_prose(path):
    cells = read_cells(path)
    for cell, next_cell in pairwise(cells):
        if cell.cell_type == "markdown" and re.search(r"^#+ Solution", cell.source, re.MULTILINE):
            assert SOLUTION_HEADING.fullmatch(cell.source), "the heading needs a cell of its own"
            assert next_cell.cell_type == "markdown", "a solution starts with prose"
    assert not any("hide-cell" in get_tags(cell) for cell in cells)


@each_chapter
def test_folding_metadata_is_current(path):
    notebook = nbformat.read(path, as_version=4)
    fold_cells(notebook)
    assert notebook.cells == read_cells(path), "run `make refresh`"


@each_chapter
def test_visible_code_reads_no_folded_name(path):
    folded_names = set()
    errors = set()
    for cell in get_code_cells(path):
        table = symtable.symtable(cell.source, path.name, "exec")
        assigned = {symbol.get_name() for symbol in table.get_symbols() if symbol.is_local()}
        if get_tags(cell) & FOLDING_TAGS:
            folded_names |= assigned
        else:
            folded_names -= assigned
            errors |= folded_names.intersection(find_global_reads(table))
    assert not errors


@each_chapter
def test_papermill_sees_typed_commented_parameters(path):
    (cell,) = [cell for cell in get_code_cells(path) if "parameters" in get_tags(cell)]
    inspected = papermill.inspect_notebook(path)
    assert len(inspected) == len(ast.parse(cell.source).body)
    for name, parameter in inspected.items():
        assert parameter["inferred_type_name"] != "None", f"{name} has no type"
        assert parameter["help"], f"{name} has no comment"


@each_chapter
def test_parameter_file_matches_cell(path):
    inspected = papermill.inspect_notebook(path)
    parameters = load_parameters(path.stem)
    defaults = {name: ast.literal_eval(entry["default"]) for name, entry in inspected.items()}
    assert {name: values["default"] for name, values in parameters.items()} == defaults
    for name, values in parameters.items():
        assert values["changed"] != values["default"], name


@each_chapter
def test_parameters_are_read(path):
    source = "\n".join(cell.source for cell in get_code_cells(path))
    names = set(find_global_reads(symtable.symtable(source, path.name, "exec")))
    assert set(load_parameters(path.stem)) <= names
    assert f'check_default_parameters("{path.stem}", globals())' in source


def test_contents_are_current():
    assert CONTENTS_PATH.read_text("utf-8") == format_contents(), "run `make refresh NB=`"


def test_map_lists_every_source_item():
    labels = re.findall(rf"#{LABEL_FRAGMENT}([\w-]+)", get_markdown(ROOT / "book" / "map.md"))
    expected = [
        f"{kind}-{index + 1}"
        for kind, count in SOURCE_ITEM_COUNTS.items()
        for index in range(count)
    ]
    assert sorted(labels) == sorted(expected)


def test_bibliography_page_lists_every_reference():
    titles = re.findall(r"title *= \{(.*)\}", (ROOT / "book" / "references.bib").read_text("utf-8"))
    expected = [re.sub("[{}]", "", title) for title in titles]
    assert re.findall(r"\*(.+?)\*", get_markdown(ROOT / "book" / "bibliography.md")) == expected
