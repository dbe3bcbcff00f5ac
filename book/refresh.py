"""Execute chapters in place and store their outputs: python book/refresh.py NOTEBOOK..."""

import os
import sys
from pathlib import Path

import nbformat
from _ext.chapter_markdown import SOLUTION_HEADING
from narxbook.saving import remove_widget_views
from nbclient import NotebookClient

METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}
FOLDING_TAGS = {"hide-input", "remove-input", "remove-cell"}


def fold_cells(notebook: nbformat.NotebookNode) -> None:
    """Make JupyterLab fold the code and the solutions that the site folds, and nothing else."""
    for cell in notebook.cells:
        cell.metadata.pop("jupyter", None)
        cell.metadata.pop("jp-MarkdownHeadingCollapsed", None)
        if FOLDING_TAGS.intersection(cell.metadata.get("tags", [])):
            cell.metadata["jupyter"] = {"source_hidden": True}
        if cell.cell_type == "markdown" and SOLUTION_HEADING.fullmatch(cell.source):
            cell.metadata["jp-MarkdownHeadingCollapsed"] = True


def refresh_chapter(path: Path) -> None:
    """Execute the notebook at `path`, and overwrite it with the result."""
    notebook = nbformat.read(path, as_version=4)
    client = NotebookClient(
        notebook, kernel_name="python3", record_timing=False, coalesce_streams=True
    )
    client.execute(cwd=path.parent)
    notebook.metadata = nbformat.from_dict(METADATA)
    for cell in notebook.cells:
        cell.metadata.pop("execution", None)
    remove_widget_views(notebook)
    fold_cells(notebook)
    nbformat.write(notebook, path)


if __name__ == "__main__":
    os.environ["TQDM_DISABLE"] = "1"  # progress output depends on the machine's speed
    for name in sys.argv[1:]:
        print(name, flush=True)
        refresh_chapter(Path(name))
