"""The ``narxlib`` command, and the table files that it reads."""

from .commands import main

__all__ = ["main"]
