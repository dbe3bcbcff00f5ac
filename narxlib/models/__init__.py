"""Models as users hold them: they simulate, predict, print, save and export."""

from .coupled import CoupledModel
from .model import Model

__all__ = ["CoupledModel", "Model"]
