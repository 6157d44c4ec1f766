"""Solvers for sparse matrices and linear operators, with SciPy's signatures.

A solver runs on the device of its operands, and what is on the host goes there. Any dense or sparse matrix or
`LinearOperator` serves as an operand, whether Smelta's, NumPy's or SciPy's.

>>> from smelta.scipy.sparse.linalg import cg
>>> x, info = cg(sm.asarray([[2.0, 1.0], [1.0, 3.0]]), [3.0, 4.0])
>>> x.round(6).tolist(), info
([1.0, 1.0], 0)
"""

from ._direct import MatrixRankWarning, SuperLU, factorized, splu, spsolve
from ._eigen import ArpackError, ArpackNoConvergence, eigsh, svds
from ._iterative import bicgstab, cg, gmres, minres
from ._least_squares import lsmr, lsqr
from ._norm import norm
from ._operands import aslinearoperator
from ._operator import LinearOperator
from ._preconditioners import amg, block_jacobi, chebyshev, ic0, ilu0, jacobi
from ._triangular import spsolve_triangular

__all__ = [
    "ArpackError",
    "ArpackNoConvergence",
    "LinearOperator",
    "MatrixRankWarning",
    "SuperLU",
    "amg",
    "aslinearoperator",
    "bicgstab",
    "block_jacobi",
    "cg",
    "chebyshev",
    "eigsh",
    "factorized",
    "gmres",
    "ic0",
    "ilu0",
    "jacobi",
    "lsmr",
    "lsqr",
    "minres",
    "norm",
    "splu",
    "spsolve",
    "spsolve_triangular",
    "svds",
]
