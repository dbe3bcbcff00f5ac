"""What a model is made of: terms, candidate sets, noise models and equations."""

from .candidates import Candidates, Lags
from .equation import Equation, EquationSystem
from .noise import WHITE_NOISE, Noise
from .term import Term, Variable

__all__ = [
    "WHITE_NOISE",
    "Candidates",
    "Equation",
    "EquationSystem",
    "Lags",
    "Noise",
    "Term",
    "Variable",
]
