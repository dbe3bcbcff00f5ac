"""A study's checkpoint loses no finished run, and never returns another configuration's."""

import functools
import importlib
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import narxlib as nx
from narxlib import study, systems
from narxlib.study import Cell, runner

# Each defines `draw_noise`, whose result depends on VALUE in a different way.
NOISE_SOURCES = {
    "constant": "def draw_noise(rng, n): return VALUE * rng.random(n)",
    "keyword default": "def draw_noise(rng, n, *, scale=VALUE): return scale * rng.random(n)",
    "global in generator expression": (
        "scale = VALUE\ndef draw_noise(rng, n): return sum(scale * rng.random(n) for _ in range(2))"
    ),
    "closure": "draw_noise = (lambda scale: lambda rng, n: scale * rng.random(n))(VALUE)",
    "cached helper": (
        "@functools.cache\ndef get_scale(): return VALUE\n"
        "def draw_noise(rng, n): return get_scale() * rng.random(n)"
    ),
    "special method": (
        "class Scale:\n    def __float__(self): return VALUE\n"
        "def draw_noise(rng, n): return float(Scale()) * rng.random(n)"
    ),
}


@pytest.fixture
def count_computed_runs(tmp_path):
    """A function that runs one cell twice against a shared checkpoint."""

    def count_runs(system=systems.S2, selector=None, seed=0, **options):
        cell = Cell(system, selector or nx.FROE(n_terms=1), **options)
        checkpoint = tmp_path / "runs.sqlite"
        rows = study.run(
            [cell], runs=2, seed=seed, workers=1, checkpoint=checkpoint, progress=False
        )
        return rows.attrs["runs_computed"]

    return count_runs


@pytest.fixture
def import_source(tmp_path, monkeypatch):
    """A function that writes source code to the module ``user_noise``, and imports it anew."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def import_module(source):
        (tmp_path / "user_noise.py").write_text(f"import functools\n{source}\n")
        sys.modules.pop("user_noise", None)
        importlib.invalidate_caches()
        return importlib.import_module("user_noise")

    yield import_module
    sys.modules.pop("user_noise", None)


def count_stored_runs(checkpoint):
    with closing(sqlite3.connect(checkpoint, timeout=60)) as connection:
        try:
            return connection.execute("SELECT count(*) FROM runs").fetchone()[0]
        except sqlite3.OperationalError:  # the study has not created its table yet
            return 0


def test_killed_study_resumes(tmp_path):
    checkpoint = tmp_path / "runs.sqlite"
    script = (
        "import sys; import narxlib as nx; from narxlib import study;"
        "cell = study.Cell(nx.systems.S2, nx.FROE(n_terms=4));"
        "study.run([cell], runs=100_000, workers=1, checkpoint=sys.argv[1], progress=False)"
    )
    process = subprocess.Popen([sys.executable, "-c", script, checkpoint])
    try:
        while process.poll() is None and count_stored_runs(checkpoint) < 100:
            time.sleep(0.01)
    finally:
        process.kill()
        process.wait()
    stored_count = count_stored_runs(checkpoint)
    assert 100 <= stored_count < 100_000

    cells = [Cell(systems.S2, nx.FROE(n_terms=4))]
    run_study = functools.partial(study.run, cells, runs=stored_count + 50, workers=1)
    resumed = run_study(checkpoint=checkpoint)
    assert resumed.attrs["runs_computed"] == 50
    pd.testing.assert_frame_equal(
        resumed.drop(columns="seconds"), run_study().drop(columns="seconds"), check_exact=True
    )


def test_script_selector_is_reused_by_new_process(tmp_path):
    script = """
import sys, dataclasses, numba, numpy as np, narxlib as nx
@numba.njit
def list_indices(count): return np.arange(count)
@dataclasses.dataclass(frozen=True)
class FirstColumns:
    count: int
    def select(self, problem, rng):
        return nx.Selection(list_indices.py_func(self.count), problem.names)
cells = [nx.study.Cell(nx.systems.S2, FirstColumns(2))]
print(nx.study.run(cells, runs=2, workers=1, checkpoint=sys.argv[1]).attrs["runs_computed"])
"""
    command = [sys.executable, "-c", script, tmp_path / "runs.sqlite"]
    assert [int(subprocess.check_output(command)) for _ in range(2)] == [2, 0]


def test_changed_setting_is_recomputed(count_computed_runs):
    assert count_computed_runs() == 2
    assert count_computed_runs(labels={"name": "another"}) == 0
    assert count_computed_runs(seed=1) == 2
    assert count_computed_runs(n_samples=400) == 2
    assert count_computed_runs(records=1) == 2
    assert count_computed_runs(settings={"y_lags": 2, "u_lags": 2, "degree": 3}) == 2
    assert count_computed_runs(selector=nx.FROE(n_terms=2)) == 2
    assert count_computed_runs(systems.S2.replace(model=nx.Model({"y(k-2)": -0.5}))) == 2


@pytest.mark.parametrize("function", ["get_software_versions", "list_distributions"])
def test_changed_software_is_recomputed(function, count_computed_runs, monkeypatch):
    count_computed_runs()
    monkeypatch.setattr(runner, function, dict)
    assert count_computed_runs() == 2


@pytest.mark.parametrize("in_module", [False, True], ids=["notebook", "module"])
@pytest.mark.parametrize("case", NOISE_SOURCES)
def test_changed_user_code_is_recomputed(case, in_module, count_computed_runs, import_source):
    def count_runs_with(value):
        source = NOISE_SOURCES[case].replace("VALUE", value)
        namespace = {"__name__": "__main__", "functools": functools}
        if in_module:
            namespace = vars(import_source(source))
        else:
            exec(source, namespace)
        return count_computed_runs(systems.S2.replace(noise=namespace["draw_noise"]))

    assert [count_runs_with(value) for value in ["0.1", "0.1", "0.2"]] == [2, 0, 2]


def test_user_module_imported_in_function_is_recomputed(count_computed_runs, import_source):
    def draw_noise(rng, n):
        import user_noise

        return user_noise.scale * rng.random(n)

    for scale in [0.1, 0.2]:
        import_source(f"scale = {scale}")
        assert count_computed_runs(systems.S2.replace(noise=draw_noise)) == 2


def test_unpicklable_cell_is_recomputed(count_computed_runs):
    lock = threading.Lock()

    def draw_noise(rng, n):
        with lock:
            return np.zeros(n)

    system = systems.S2.replace(noise=draw_noise)
    assert [count_computed_runs(system) for _ in range(2)] == [2, 2]
