"""What every selector takes and returns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from .._utils.types import IntArray
from ..regression import Problem

MAX_SAMPLED_CANDIDATES = 10_000
"""Candidates for a selector that samples models, which tries only a few of them at each step."""

MAX_RANDOM_DRAWS = 20_000_000
"""Random numbers held at once: a population times its candidates, or chains times their steps."""


@dataclass(frozen=True, eq=False, repr=False)
class Selection:
    """The columns that a selector chose. Each selector's subclass adds the trace of its run.

    Attributes:
        indices: The chosen columns, in rising order.
        candidates: What every column is: a `Term`, or the name of a matrix's column.
    """

    indices: IntArray
    candidates: Sequence[Any]

    @property
    def terms(self) -> list[Any]:
        """The chosen candidates."""
        return [self.candidates[j] for j in self.indices]

    def statistics(self) -> dict[str, Any]:
        """Return what a study stores of the run, as numbers and text by column name."""
        return {}

    def _format_columns(self, indices: Iterable[int]) -> str:
        return " + ".join(str(self.candidates[j]) for j in indices)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {', '.join(map(str, self.terms)) or 'nothing'}>"


class Selector(Protocol):
    """Settings with one method. Anything that has the method can be passed as ``selector``."""

    def select(self, problem: Problem, rng: np.random.Generator) -> Selection:
        """Return a choice of the columns of ``problem``, which includes the forced ones."""
        ...
