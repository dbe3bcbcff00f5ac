"""The library's progress bar in a Jupyter kernel."""

from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

SOURCE = """
from narxlib._utils import progress
progress._DISPLAY_DELAY_SECONDS = -1
with progress.report_progress(True):
    progress.advance_progress("testing")
"""


def test_progress_bar_avoids_stderr_in_kernel(monkeypatch):
    monkeypatch.delenv("TQDM_DISABLE")
    notebook = new_notebook(cells=[new_code_cell(SOURCE)])
    outputs = NotebookClient(notebook, kernel_name="python3").execute().cells[0].outputs
    assert "narxlib: testing" in "".join(output.text for output in outputs)
    assert {output.name for output in outputs} == {"stdout"}
