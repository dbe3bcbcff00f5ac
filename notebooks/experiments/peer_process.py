"""Call the functions of a benchmark notebook in the peers' Python 3.14 environment.

narxlib requires Python 3.15, for which fastcan, abess and SysIdentPy's NumPy have no wheels. So
a worker process runs this file with the interpreter of `.venv-peers`, and executes the notebook's
cells that are tagged "peer-process" as its `__main__` module. The notebook executes those cells
too, so a function that they define can be pickled by name in either direction.

Those cells cannot use narxlib, the notebook's parameters or syntax that is new in Python 3.15.
They list the peers in `__lazy_modules__`, which makes the imports lazy on 3.15 only.
"""

import json
import multiprocessing
import os
import subprocess
import sys
import traceback
from multiprocessing.connection import Connection
from pathlib import Path
from types import ModuleType

PEER_PYTHON = Path(__file__).resolve().parents[2] / ".venv-peers" / "bin" / "python"
CELL_TAG = "peer-process"


class PeerProcess:
    """A single-threaded worker process that has executed the tagged cells of ``notebook_path``.

    It reads the notebook from disk, so save any edits first.
    """

    def __init__(self, notebook_path):
        if not PEER_PYTHON.exists():
            raise FileNotFoundError(f"{PEER_PYTHON} does not exist; `make peer-test` creates it")
        self._connection, worker_connection = multiprocessing.Pipe()
        descriptor = worker_connection.fileno()
        # The kernel's MPLBACKEND names a package that the peers' environment does not have.
        overrides = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MPLBACKEND": "agg"}
        self.environment = os.environ | overrides
        with worker_connection:
            self._process = subprocess.Popen(
                [PEER_PYTHON, __file__, notebook_path, str(descriptor)],
                pass_fds=[descriptor],
                env=self.environment,
            )
        self._receive_result()  # wait for the imports, so that they overlap no measurement

    def call(self, function, *args):
        """Return ``function(*args)``, evaluated in the worker. All values must be picklable."""
        self._connection.send((function, args))
        return self._receive_result()

    def close(self):
        """Stop the worker and wait for it to exit."""
        self._connection.close()
        self._process.wait()

    def _receive_result(self):
        try:
            result, error_text = self._connection.recv()
        except EOFError:
            raise RuntimeError(f"peer process exited with status {self._process.wait()}") from None
        if error_text:
            raise RuntimeError(f"peer process raised an exception:\n{error_text}")
        return result


def execute_tagged_cells(notebook_path):
    """Replace ``__main__`` with a module that holds the definitions of the tagged cells."""
    module = ModuleType("__main__")
    sys.modules["__main__"] = module
    for cell in json.loads(Path(notebook_path).read_text("utf-8"))["cells"]:
        if CELL_TAG in cell["metadata"].get("tags", []):
            code = compile("".join(cell["source"]), f"<{notebook_path}, {cell['id']}>", "exec")
            exec(code, vars(module))


def serve_requests(notebook_path, connection):
    """Reply to each request with ``(result, error_text)``, until the connection is closed."""
    try:
        execute_tagged_cells(notebook_path)
    except Exception:
        connection.send((None, traceback.format_exc()))
        return
    connection.send((None, None))
    while True:
        try:
            function, args = connection.recv()
            connection.send((function(*args), None))
        except EOFError:
            return
        except Exception:
            connection.send((None, traceback.format_exc()))


if __name__ == "__main__":
    serve_requests(sys.argv[1], Connection(int(sys.argv[2])))
