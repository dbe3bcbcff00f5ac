"""The worker process of the peer benchmarks, run here with the current interpreter."""

import importlib
import os
import pkgutil
import sys
from contextlib import closing
from pathlib import Path

import nbformat
import pytest
from experiment_runner import EXPERIMENT_DIRECTORY


@pytest.fixture
def peer_process(monkeypatch):
    monkeypatch.syspath_prepend(EXPERIMENT_DIRECTORY)
    module = importlib.import_module("peer_process")
    monkeypatch.setattr(module, "PEER_PYTHON", Path(sys.executable))
    return module


def write_notebook(directory, tagged_source):
    cells = [
        nbformat.v4.new_code_cell(tagged_source, metadata={"tags": ["peer-process"]}),
        nbformat.v4.new_code_cell("raise AssertionError('an untagged cell was executed')"),
    ]
    path = directory / "benchmark.ipynb"
    nbformat.write(nbformat.v4.new_notebook(cells=cells), path)
    return path


def test_call_runs_in_worker_with_tagged_cells_as_main(peer_process, tmp_path):
    with closing(peer_process.PeerProcess(write_notebook(tmp_path, "value = 7"))) as worker:
        assert worker.call(os.getppid) == os.getpid()
        assert worker.call(pkgutil.resolve_name, "__main__:value") == 7


def test_call_reports_exception_and_worker_continues(peer_process, tmp_path):
    with closing(peer_process.PeerProcess(write_notebook(tmp_path, ""))) as worker:
        with pytest.raises(RuntimeError, match="ZeroDivisionError"):
            worker.call(divmod, 1, 0)
        assert worker.call(divmod, 7, 2) == (3, 1)


def test_call_reports_worker_exit_status(peer_process, tmp_path):
    worker = peer_process.PeerProcess(write_notebook(tmp_path, ""))
    with closing(worker), pytest.raises(RuntimeError, match="exited with status 3"):
        worker.call(sys.exit, 3)


def test_failing_tagged_cell_raises(peer_process, tmp_path):
    with pytest.raises(RuntimeError, match="No module named 'missing_peer'"):
        peer_process.PeerProcess(write_notebook(tmp_path, "import missing_peer"))


def test_missing_environment_names_make_target(peer_process, tmp_path, monkeypatch):
    monkeypatch.setattr(peer_process, "PEER_PYTHON", tmp_path / "python")
    with pytest.raises(FileNotFoundError, match="make peer-test"):
        peer_process.PeerProcess(write_notebook(tmp_path, ""))
