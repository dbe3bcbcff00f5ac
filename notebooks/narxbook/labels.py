"""Links to labelled cells, for Markdown that a chapter generates."""

import functools
from pathlib import Path


def get_table_label(number):
    """Return the label of a table of the thesis, such as ``"4.2"``."""
    return f"thesis-table-{number.replace('.', '-')}"


@functools.cache
def find_label_url(label):
    """Return the relative URL of the chapter cell whose id is `label`."""
    for path in Path(__file__).parents[1].glob("*.ipynb"):
        if f'"id": "{label}"' in path.read_text(encoding="utf-8"):
            return f"{path.name}#cell-id={label}"
    raise ValueError(f"label must be the id of a cell in a chapter; got {label!r}")
