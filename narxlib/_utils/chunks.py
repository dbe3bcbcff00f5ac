"""Split long computations into chunks, between which Ctrl-C and progress reports take effect."""

from collections.abc import Iterator

from .progress import advance_progress

MAX_CHUNK_OPERATIONS = 200_000_000
"""Multiply-adds in one compiled call, which Ctrl-C cannot interrupt: at most 0.2 seconds."""


def iter_chunks(start: int, stop: int, chunk_size: int) -> Iterator[tuple[int, int]]:
    """Yield the start and stop of each chunk of a range. A ``chunk_size`` of 0 counts as 1."""
    chunk_size = max(chunk_size, 1)
    for chunk_start in range(start, stop, chunk_size):
        advance_progress()
        yield chunk_start, min(chunk_start + chunk_size, stop)
