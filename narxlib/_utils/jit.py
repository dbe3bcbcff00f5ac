"""Decorators that compile kernels with numba, and the disk cache of the compiled code."""

import inspect
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numba.extending import is_jitted

from .progress import announce_compilation


def compile_kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile ``function`` on first use, keeping the order of its floating-point operations."""
    return _create_dispatcher(function)


def compile_vector_kernel[F: Callable[..., Any]](function: F) -> F:
    """Like `compile_kernel`, but sums may be reordered, which allows vector instructions."""
    return _create_dispatcher(function, fastmath={"reassoc", "contract"})


def inline_kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile ``function`` into each kernel that calls it."""
    return cast(F, numba.njit(function, inline="always"))


def _create_dispatcher[F: Callable[..., Any]](function: F, **options: Any) -> F:
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return np.errstate(all="ignore")(function)  # compiled code does not warn of overflow
    dispatcher: Any = numba.njit(function, nogil=True, error_model="numpy", **options)
    with suppress(RuntimeError):  # no directory is writable, so each process compiles
        dispatcher._cache = _KernelCache(function)
    return cast(F, dispatcher)


class _KernelCache(FunctionCache):
    """numba's cache, in which a corrupt or unwritable file is a cache miss."""

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(signature, target_context)
        except Exception:  # unpickling a corrupt file can raise any exception
            self._clear_index()
            return None

    def save_overload(self, signature: Any, compile_result: Any) -> None:
        try:
            super().save_overload(signature, compile_result)
        except Exception:
            # The index is written first, and could now point to an outdated data file.
            self._clear_index()

    def _clear_index(self) -> None:
        with suppress(OSError):
            self.flush()

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        """Add what numba's key omits: bounds checking, this file's compiler options, and the
        files of the kernels that the function's module imports."""
        kernels = filter(is_jitted, list(self._py_func.__globals__.values()))
        paths = {__file__, *(inspect.getfile(kernel.py_func) for kernel in kernels)}
        modification_times = tuple(os.path.getmtime(path) for path in sorted(paths))
        numba_key = super()._index_key(signature, codegen)
        return *numba_key, os.environ.get("NUMBA_BOUNDSCHECK"), modification_times


class _CompilationListener(event.Listener):
    def on_start(self, compilation: event.Event) -> None:
        if str(compilation.data["dispatcher"].py_func.__module__).startswith("narxlib."):
            announce_compilation()

    def on_end(self, compilation: event.Event) -> None:
        pass


event.register("numba:compile", _CompilationListener())
