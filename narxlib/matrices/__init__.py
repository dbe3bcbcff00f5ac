"""Design matrices: one protocol, for dense columns, sparse columns, and terms on a dataset."""

from .dense import Matrix
from .protocol import ColumnStructure, DesignMatrix
from .sparse import SparseMatrix
from .term_matrix import TermMatrix

__all__ = ["ColumnStructure", "DesignMatrix", "Matrix", "SparseMatrix", "TermMatrix"]
