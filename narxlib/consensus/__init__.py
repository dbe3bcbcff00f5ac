"""The ensemble search, which selects terms by the error of a free run."""

from .search import ConsensusSelection, search_by_consensus

__all__ = ["ConsensusSelection", "search_by_consensus"]
