"""Collect the notices of each run separately, when runs overlap in the threads of one process."""

import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

from .._utils.notices import Notice

_current_notices: ContextVar[list[Notice] | None] = ContextVar("notices", default=None)


class _SharedHook:
    """A reference-counted `warnings.showwarning`, which is global to the process."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holder_count = 0
        self._restore_stack = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._holder_count:
                self._restore_stack.callback(setattr, warnings, "showwarning", warnings.showwarning)
                self._show_original = warnings.showwarning
                warnings.showwarning = self._route_warning
                if not sys.flags.context_aware_warnings:
                    self._restore_stack.enter_context(_enable_all_notices())
            self._holder_count += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._holder_count -= 1
            if not self._holder_count:
                self._restore_stack.close()

    def _route_warning(self, message: Warning | str, *args: Any, **kwargs: Any) -> None:
        notices = _current_notices.get()
        if notices is not None and isinstance(message, Notice):
            notices.append(message)
        else:
            self._show_original(message, *args, **kwargs)


def _enable_all_notices() -> AbstractContextManager[None]:
    return warnings.catch_warnings(action="always", category=Notice)


_shared_hook = _SharedHook()


@contextmanager
def collect_notices() -> Iterator[list[Notice]]:
    """Yield a list that receives the notices issued by this thread, instead of displaying them."""
    notices: list[Notice] = []
    with ExitStack() as stack:
        stack.enter_context(_current_notices.set(notices))
        stack.enter_context(_shared_hook)
        if sys.flags.context_aware_warnings:  # then each thread has its own warning filters
            stack.enter_context(_enable_all_notices())
        yield notices
