"""Limit BLAS to one thread during a fit.

The matrices are small, so BLAS's threads gain nothing. On a busy machine they wait for one another,
and a fit takes tens of times longer. One thread also rounds the same on any number of cores.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, which the controller must find)
from threadpoolctl import LibController, OpenBLASController, ThreadpoolController


class _ThreadLimit:
    """A reference-counted limit of one thread: the last release restores the original counts."""

    def __init__(self, libraries: Sequence[LibController]) -> None:
        self._libraries = libraries
        self._lock = threading.Lock()
        self._holder_count = 0
        self._original_counts: list[int] = []

    def acquire_limit(self) -> None:
        with self._lock:
            if not self._holder_count:
                self._original_counts = [library.get_num_threads() for library in self._libraries]
                for library, count in zip(self._libraries, self._original_counts, strict=True):
                    if count != 1:
                        _set_thread_count(library, 1)
            self._holder_count += 1

    def release_limit(self) -> None:
        with self._lock:
            self._holder_count -= 1
            if self._holder_count:
                return
            for library, count in zip(self._libraries, self._original_counts, strict=True):
                # If the count is no longer 1, the caller has set another limit since.
                if count != 1 and library.get_num_threads() == 1:
                    _set_thread_count(library, count)


def _set_thread_count(library: LibController, count: int) -> None:
    # threadpoolctl gives OpenBLAS to the first Python thread that sets a limit, and ignores all
    # others. Fits start and end in any thread, so take that ownership and give it up again.
    OpenBLASController.clear_controlling_thread(force=True)
    library.set_num_threads(count)
    OpenBLASController.clear_controlling_thread()


def _is_thread_local(library: LibController) -> bool:
    """Whether a limit on ``library`` applies only to the Python thread that sets it."""
    if library.internal_api == "openblas":
        return bool(library.threading_layer == "openmp")
    return bool(library.internal_api == "mkl")


_libraries = ThreadpoolController().select(user_api="blas").lib_controllers
_thread_local_libraries = [library for library in _libraries if _is_thread_local(library)]
_process_limit = _ThreadLimit([library for library in _libraries if not _is_thread_local(library)])


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Run the block with one BLAS thread. Blocks may overlap in several Python threads."""
    limits = [_process_limit, _ThreadLimit(_thread_local_libraries)]
    for limit in limits:
        limit.acquire_limit()
    try:
        yield
    finally:
        for limit in limits:
            limit.release_limit()
