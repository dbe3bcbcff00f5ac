"""Report the progress of long computations. ``TQDM_DISABLE=1`` disables it."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from time import monotonic
from typing import TextIO

lazy from tqdm import tqdm

_DISPLAY_DELAY_SECONDS = 2.0  # shorter computations print nothing

type _ProgressBar = tqdm  # a dataclass evaluates its annotations, but not an alias in them


@dataclass
class _Progress:
    start_time: float
    stage: str = "choosing terms"
    step_count: int = 0
    bar: _ProgressBar | None = None


_current_progress: ContextVar[_Progress | None] = ContextVar("progress", default=None)


def get_progress_stream() -> TextIO:
    """Return standard error, or standard output in a Jupyter kernel.

    JupyterLab shows standard error in a red box, which remains after a bar is erased.
    """
    is_kernel = type(sys.stderr).__module__.startswith("ipykernel")
    return sys.stdout if is_kernel else sys.stderr


@contextmanager
def report_progress(enabled: bool) -> Iterator[None]:
    """Display the steps counted inside this block, after `_DISPLAY_DELAY_SECONDS`."""
    progress = _Progress(monotonic())
    token = _current_progress.set(progress if enabled else None)
    try:
        yield
    finally:
        _current_progress.reset(token)
        if progress.bar is not None:
            progress.bar.close()


def advance_progress(stage: str | None = None) -> None:
    """Count one step, and change the displayed ``stage`` if it is given."""
    progress = _current_progress.get()
    if progress is None:
        return
    progress.step_count += 1
    progress.stage = stage or progress.stage
    if progress.bar is None and monotonic() > progress.start_time + _DISPLAY_DELAY_SECONDS:
        progress.bar = tqdm(
            desc=progress.stage,
            initial=progress.step_count,
            bar_format="narxlib: {desc}, step {n} [{elapsed}]",
            file=get_progress_stream(),
            leave=False,
            miniters=1,
            mininterval=0.5,
        )
    if progress.bar is not None:
        progress.bar.set_description_str(progress.stage, refresh=False)
        progress.bar.update(progress.step_count - progress.bar.n)


@cache
def announce_compilation() -> None:
    """Explain, once in a process, the delay of the first call after an installation."""
    if not os.environ.get("TQDM_DISABLE"):
        message = "narxlib: compiling for this machine; this takes some seconds, once"
        print(message, file=get_progress_stream())
