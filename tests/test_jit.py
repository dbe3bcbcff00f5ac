"""The disk cache of compiled kernels, and running without compilation. Each needs a new process."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import narxlib as nx

PACKAGE_DIRECTORY = Path(nx.__file__).parent

# Compiles one small kernel.
SIMULATION_SCRIPT = """
import narxlib as nx
print(nx.Model({"y(k-1)": 0.5, "u(k-1)": 1.0}).simulate([1, 1, 1]).tolist())
"""
EXPECTED_SIMULATION = "[0.0, 1.0, 1.5]"

# numba writes each cache file under a temporary name, which starts with the final one.
FULL_DISK_SCRIPT = """
import errno, os, sys

def fail_cache_writes(event, arguments):
    if event == "open" and "{suffix}.tmp" in str(arguments[0]):
        print("ENOSPC")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

sys.addaudithook(fail_cache_writes)
"""

FITS_SCRIPT = """
import json, warnings
import narxlib as nx

warnings.simplefilter("error", RuntimeWarning)
u, y = nx.systems.S3.generate(100, seed=0)
selectors = [
    nx.SubsetSearch(restarts=1),
    nx.FROE(prune=True),
    nx.SEMP(),
    nx.IFROLS(),
    nx.RJMCMC(steps=200),
    nx.Genetic(population=10, generations=5),
    nx.RaMSS(population=10, max_iterations=5),
    nx.CRaMSS(population=10, max_iterations=5),
]
settings = {"y_lags": 1, "u_lags": 1, "degree": 3}
models = [nx.identify(u, y, **settings, selector=selector) for selector in selectors]
models.append(nx.identify(u, y, terms=["y(k-1)", "u(k-1)"], focus="simulation"))
models.append(nx.identify(u[:40], y[:40]))
results = [model.simulate(u).tolist() + model.predict(u, y, 3)[10:].tolist() for model in models]
try:
    nx.Model({"y(k-1)^2": 1.0}).simulate(initial=[2], steps=20)
except nx.DivergenceError as error:
    results.append([error.step])
print(json.dumps(results))
"""


def run_script(script, working_directory=None, **variables):
    """Return the lines of standard output, with ``variables`` added to the environment."""
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    command = [sys.executable, "-c", script]
    stdout = subprocess.check_output(command, cwd=working_directory, env=environment, text=True)
    return stdout.splitlines()


def run_with_cache(cache_directory, script=SIMULATION_SCRIPT, **variables):
    """Return the last line of standard output, and the cache operations that numba logged."""
    *log, result = run_script(
        script, NUMBA_CACHE_DIR=cache_directory, NUMBA_DEBUG_CACHE=1, **variables
    )
    return result, "\n".join(log)


def copy_package(directory):
    ignore = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(PACKAGE_DIRECTORY, directory / "narxlib", ignore=ignore)


@pytest.mark.parametrize("suffix", [".nbi", ".nbc"], ids=["index", "data"])
def test_emptied_cache_file_is_replaced(tmp_path, suffix):
    run_with_cache(tmp_path)
    (cache_path,) = tmp_path.rglob(f"*{suffix}")
    cache_path.write_bytes(b"")
    result, _ = run_with_cache(tmp_path)
    assert result == EXPECTED_SIMULATION

    result, log = run_with_cache(tmp_path)
    assert result == EXPECTED_SIMULATION
    assert "data loaded" in log
    assert "data saved" not in log


@pytest.mark.parametrize("suffix", [".nbi", ".nbc"], ids=["index", "data"])
def test_full_disk_under_cache_is_ignored(tmp_path, suffix):
    script = FULL_DISK_SCRIPT.format(suffix=suffix) + SIMULATION_SCRIPT
    result, log = run_with_cache(tmp_path, script)
    assert "ENOSPC" in log
    assert result == EXPECTED_SIMULATION


def test_unwritable_cache_directories_are_ignored(tmp_path):
    package_directory = copy_package(tmp_path)
    # A file in place of each cache directory stops even root, who ignores permissions.
    for init_path in list(package_directory.rglob("__init__.py")):
        init_path.with_name("__pycache__").touch()
    variables = dict.fromkeys(
        ["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR", "LOCALAPPDATA"],
        package_directory / "__pycache__" / "cache",
    )
    script = SIMULATION_SCRIPT + "nx.identify; print(nx.__file__)"
    lines = run_script(script, tmp_path, **variables)
    assert lines == [EXPECTED_SIMULATION, str(package_directory / "__init__.py")]
    assert not list(tmp_path.rglob("*.nbi"))


def test_changed_callee_in_other_file_invalidates_cache(tmp_path):
    callee_path = copy_package(tmp_path) / "terms" / "evaluation.py"
    variables = {"NUMBA_CACHE_DIR": tmp_path / "cache"}
    assert run_script(SIMULATION_SCRIPT, tmp_path, **variables) == [EXPECTED_SIMULATION]
    source = callee_path.read_text("utf-8")
    callee_path.write_text(source.replace("return total", "return 2 * total"), "utf-8")
    assert run_script(SIMULATION_SCRIPT, tmp_path, **variables) == ["[0.0, 2.0, 4.0]"]


def test_bounds_checking_has_separate_cache_entry(tmp_path):
    for boundscheck in (0, 1):
        _, log = run_with_cache(tmp_path, NUMBA_BOUNDSCHECK=boundscheck)
        assert "data saved" in log


def test_disabled_jit_matches_compiled_results():
    (compiled,) = map(json.loads, run_script(FITS_SCRIPT))
    (interpreted,) = map(json.loads, run_script(FITS_SCRIPT, NUMBA_DISABLE_JIT=1))
    assert interpreted[-1] == [10]
    for actual, expected in zip(interpreted, compiled, strict=True):
        assert actual == pytest.approx(expected, abs=1e-7)
