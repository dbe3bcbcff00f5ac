"""The software and hardware of the current process."""

import hashlib
import os
import platform
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

lazy from llvmlite.binding import get_host_cpu_name

LIBRARY_DIRECTORY = Path(__file__).parents[1]


@cache
def get_software_versions() -> dict[str, str]:
    """Return the versions that all results depend on, and a hash of narxlib's ``source``."""
    source_hash = hashlib.sha256()
    for path in sorted(LIBRARY_DIRECTORY.rglob("*.py")):
        source_hash.update(path.read_text(encoding="utf-8").encode())
    return {
        "python": platform.python_version(),
        **{name: version(name) for name in ["narxlib", "numpy", "scipy", "numba"]},
        "source": source_hash.hexdigest()[:16],
    }


def list_distributions() -> list[str]:
    """Return the name and version of every installed package, which a user's code may call."""
    return sorted({path.stem for entry in sys.path for path in Path(entry).glob("*.dist-info")})


def describe_hardware() -> dict[str, object]:
    """Return the properties of the machine that timings depend on."""
    return {
        "system": f"{platform.system()} {platform.machine()}",
        "processor": get_host_cpu_name(),
        "cores": os.cpu_count(),
    }
