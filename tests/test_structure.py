"""Limits on the repository's layout, file lengths and function names."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE_DIRECTORY = ROOT / "narxlib"
SOURCE_DIRECTORIES = ["book", "narxlib", "notebooks", "tests"]

MAX_TOP_LEVEL_MODULES = 8
MAX_SINGLE_WORD_FRACTION = 0.3
MAX_LINE_COUNT = 400


def list_function_names(path):
    """Return the names of all functions and methods, but for those that Python dictates."""
    nodes = ast.walk(ast.parse(path.read_text("utf-8")))
    names = [node.name for node in nodes if isinstance(node, ast.FunctionDef)]
    return [name for name in names if not (name.startswith("__") and name.endswith("__"))]


def test_top_level_module_count():
    modules = sorted(path.name for path in PACKAGE_DIRECTORY.glob("*.py"))
    assert 0 < len(modules) <= MAX_TOP_LEVEL_MODULES, modules


def test_single_word_function_name_fraction():
    names = [name for path in PACKAGE_DIRECTORY.rglob("*.py") for name in list_function_names(path)]
    single_words = sorted(name for name in names if "_" not in name.strip("_"))
    assert len(single_words) / len(names) <= MAX_SINGLE_WORD_FRACTION, single_words


def test_python_file_line_counts():
    paths = list(ROOT.glob("*.py"))
    for directory in SOURCE_DIRECTORIES:
        paths += (ROOT / directory).rglob("*.py")
    assert Path(__file__) in paths
    line_counts = {path: len(path.read_text("utf-8").splitlines()) for path in paths}
    assert {path: count for path, count in line_counts.items() if count > MAX_LINE_COUNT} == {}
