"""`identify` and `select`: configuration, screening, strategies, and the choice among them."""

from .configuration import Focus, Terms
from .interface import identify, select

__all__ = ["Focus", "Terms", "identify", "select"]
