"""Monte Carlo studies: how often a selector finds a known system, and at what cost.

>>> from narxlib import FROE, systems
>>> cells = [Cell(systems.S3, FROE(n_terms=n), {"size": n}) for n in (3, 4)]
>>> rows = run(cells, runs=20, workers=1, progress=False)
>>> summarise(rows, "size").round(2)
      exact   low  high  runs
size
3       0.0  0.00  0.16    20
4       1.0  0.84  1.00    20

Runs go through joblib, so ``with joblib.parallel_config(backend="dask"):`` moves them to a cluster.
"""

from importlib.util import find_spec

if find_spec("joblib") is None:
    raise ImportError("narxlib.study requires joblib: install narxlib's extra 'study'")

from .cell import Cell
from .runner import run
from .storage import load, save
from .summary import summarise

__all__ = ["Cell", "load", "run", "save", "summarise"]
