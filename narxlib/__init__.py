"""Structure selection for polynomial NARX models."""

# Every import is lazy, so that `import narxlib` loads neither NumPy nor an optional dependency.
lazy from . import bernoulli as bernoulli
lazy from . import plots as plots
lazy from . import sklearn as sklearn
lazy from . import study as study
lazy from . import systems
lazy from . import widgets as widgets
lazy from ._utils.notices import (
    AliasingNotice,
    ConstantInputNotice,
    ConvergenceNotice,
    DivergenceNotice,
    ExplodingOutputNotice,
    InvalidSampleNotice,
    MissingInputNotice,
    Notice,
    SamplingNotice,
    SpikeNotice,
    TableNotice,
)
lazy from .identification import identify, select
lazy from .models import CoupledModel, Model
lazy from .selectors.forward import FROE
lazy from .selectors.genetic import Genetic
lazy from .selectors.ifrols import IFROLS
lazy from .selectors.ramss import CRaMSS, RaMSS
lazy from .selectors.rjmcmc import RJMCMC
lazy from .selectors.search import SubsetSearch
lazy from .selectors.selection import Selection
lazy from .selectors.semp import SEMP
lazy from .simulation import DivergenceError
lazy from .terms import Candidates, Noise, Term
lazy from .validation import validate

__version__ = "0.1.0"

__all__ = [
    "FROE",
    "IFROLS",
    "RJMCMC",
    "SEMP",
    "AliasingNotice",
    "CRaMSS",
    "Candidates",
    "ConstantInputNotice",
    "ConvergenceNotice",
    "CoupledModel",
    "DivergenceError",
    "DivergenceNotice",
    "ExplodingOutputNotice",
    "Genetic",
    "InvalidSampleNotice",
    "MissingInputNotice",
    "Model",
    "Noise",
    "Notice",
    "RaMSS",
    "SamplingNotice",
    "Selection",
    "SpikeNotice",
    "SubsetSearch",
    "TableNotice",
    "Term",
    "identify",
    "select",
    "systems",
    "validate",
]
