"""Hash everything that a run depends on: a missed checkpoint is safe, and a false hit is not.

cloudpickle serialises the user's functions and classes by value, with their defaults, closures
and globals. This module removes the parts of that stream which differ between processes.
"""

import dis
import functools
import hashlib
import io
import re
import site
import sys
import sysconfig
import threading
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path
from pickle import PicklingError
from types import CodeType
from typing import Any

import cloudpickle
from numba.extending import is_jitted

from ..terms import EquationSystem
from .environment import LIBRARY_DIRECTORY

# Code in these directories is identified by name and package version; all other code by value.
_INSTALLED_DIRECTORIES = [
    str(LIBRARY_DIRECTORY),
    sysconfig.get_path("stdlib"),
    site.getusersitepackages(),
    *site.getsitepackages(),
]
_CLASS_TRACKING_ID = re.compile("[0-9a-f]{32}")  # cloudpickle gives each class a random UUID
_CACHED_FUNCTION_TYPE = type(functools.cache(len))
_registry_lock = threading.Lock()


def compute_fingerprint(value: object) -> str:
    """Return a hash of ``value`` and of the user's code in it; a random one if that fails."""
    stream = io.BytesIO()
    try:
        with _pickle_user_modules_by_value():
            _FingerprintPickler(stream).dump(value)
    except Exception:  # pickling calls arbitrary `__reduce__` methods
        return uuid.uuid4().hex
    return hashlib.sha256(stream.getvalue()).hexdigest()


class _FingerprintPickler(cloudpickle.Pickler):
    """Writes a stream for hashing, which cannot be unpickled."""

    def persistent_id(self, value: object) -> int | None:
        """Write each string in full: pickle's back references depend on string interning."""
        if type(value) is str:
            return int.from_bytes(b"s" + value.encode(errors="surrogatepass"))
        return None

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, EquationSystem):  # its cached properties change on first use
            return str, (repr(value),)
        if isinstance(value, CodeType):
            _check_local_imports(value)
            # A notebook cell's file name contains the kernel's process id.
            code = value.replace(co_filename="", co_firstlineno=1, co_linetable=b"")
            return self.dispatch_table[CodeType](code)
        if isinstance(value, _CACHED_FUNCTION_TYPE):  # pickle would write only its name
            return str, (), value.__wrapped__
        if is_jitted(value):  # numba would write a random UUID
            return str, (), (value.py_func, value.targetoptions)
        reduction = super().reducer_override(value)
        if isinstance(value, type) and isinstance(reduction, tuple):
            constructor, arguments, *remainder = reduction
            arguments = tuple(item for item in arguments if not _is_tracking_id(item))
            return constructor, arguments, *remainder
        return reduction


def _is_tracking_id(value: object) -> bool:
    return isinstance(value, str) and bool(_CLASS_TRACKING_ID.fullmatch(value))


@functools.cache
def _is_user_file(path: str | None) -> bool:
    return path is not None and not any(map(Path(path).is_relative_to, _INSTALLED_DIRECTORIES))


def _check_local_imports(code: CodeType) -> None:
    """Raise if ``code`` imports a module of the user's, which pickling would not reach."""
    for instruction in dis.get_instructions(code):
        if instruction.opname != "IMPORT_NAME":
            continue
        package = instruction.argval.partition(".")[0]
        if package in sys.stdlib_module_names:
            continue
        spec = find_spec(package)
        if spec is None or spec.origin is None or _is_user_file(spec.origin):
            raise PicklingError(f"{code.co_name} imports {instruction.argval} in its body")


@contextmanager
def _pickle_user_modules_by_value() -> Iterator[None]:
    with _registry_lock, ExitStack() as stack:
        registered = cloudpickle.list_registry_pickle_by_value()
        for name, module in sys.modules.copy().items():
            attributes = getattr(module, "__dict__", {})
            is_new = attributes.get("__name__") == name and name not in registered
            if is_new and _is_user_file(attributes.get("__file__")):
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        yield
