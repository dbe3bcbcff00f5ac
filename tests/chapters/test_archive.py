"""Follow book/running.md in a new environment, outside the checkout."""

import os
import re
import subprocess
import sys
from pathlib import Path

import nbformat
from _ext.download_archive import ARCHIVE_NAME, write_archive

ROOT = Path(__file__).parents[2]


def get_text_outputs(path):
    cells = nbformat.read(path, as_version=4).cells
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    return [
        output.data["text/plain"] for output in outputs if "text/html" in output.get("data", {})
    ]


def test_documented_commands_run_from_archive(tmp_path):
    write_archive(ROOT, tmp_path)
    page = (ROOT / "book" / "running.md").read_text("utf-8")
    blocks = re.findall(r"```sh\n(.*?)```", page, re.DOTALL)
    # JupyterLab runs until it is stopped; tests/browser covers it.
    script = "".join(block for block in blocks if not block.startswith("jupyter lab"))
    script += "jupyter server extension list 2>&1 | grep 'narxbook.saving.*OK'\n"
    environment = {
        name: value
        for name, value in os.environ.items()
        if name not in ("PYTHONPATH", "VIRTUAL_ENV", "JUPYTER_PREFER_ENV_PATH")
    }
    # Offer the base interpreter, and none of this environment's programs.
    directories = [entry for entry in os.get_exec_path() if not entry.startswith(sys.prefix)]
    environment["PATH"] = os.pathsep.join([str(Path(sys.base_prefix, "bin")), *directories])
    subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment, check=True)

    book_directory = tmp_path / ARCHIVE_NAME
    html = (book_directory / "_build" / "chapters" / "3_3_cramss.html").read_text("utf-8")
    assert "describe the default parameters" in html
    expected = get_text_outputs(ROOT / "notebooks" / "4_2_tuning.ipynb")
    assert expected
    assert get_text_outputs(book_directory / "tuning.ipynb") == expected
