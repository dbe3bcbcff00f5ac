"""The warning classes, one for each cause."""

import contextlib
import os
import warnings
from pathlib import Path

# `identify` and `select` are decorated with a context manager, which adds a frame in contextlib.
_LIBRARY_PREFIXES = (
    f"{Path(__file__).parents[1]}{os.sep}",
    contextlib.contextmanager.__code__.co_filename.removesuffix(".py"),
)


class Notice(UserWarning):
    """Something about the data or the run that limits what the result can mean."""


class AliasingNotice(Notice):
    """Some candidates are multiples of one another on these data."""


class ConstantInputNotice(Notice):
    """An input is constant, so its effect cannot be identified."""


class ConvergenceNotice(Notice):
    """A selector stopped at a limit, missed its target, or has chains that disagree."""


class DivergenceNotice(Notice):
    """The model diverges in a free run on the data that it was fitted to."""


class ExplodingOutputNotice(Notice):
    """An output grows without bound, so its last samples dominate the fit."""


class InvalidSampleNotice(Notice):
    """Logger codes, gross outliers or the values of a frozen sensor were treated as gaps."""


class MissingInputNotice(Notice):
    """An input has too few samples to use fully, or lacks the past that a forecast needs."""


class SamplingNotice(Notice):
    """The order of the rows in time is ambiguous."""


class SpikeNotice(Notice):
    """Isolated outliers of an output were treated as gaps."""


class TableNotice(Notice):
    """Rows or sheets of a table file were skipped, or its outputs are missing."""


def issue_notice(category: type[Notice], message: str) -> None:
    """Issue a warning that points at the caller's line, outside the library."""
    warnings.warn(message, category, skip_file_prefixes=_LIBRARY_PREFIXES)
