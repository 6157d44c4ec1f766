"""Approximate inverses, each of which is set up and applied on its matrix's device. Pass one to a solver as `M`."""

import operator
from typing import Any

from ...._smelta import _precondition
from ._operands import count, device_for, sparse_on, vector
from ._operator import LinearOperator


def _build(name: str, A: Any, number: int | None = None, near_null: Any = None) -> LinearOperator:
    device = device_for(A, near_null)
    near_null = None if near_null is None else vector(near_null, device)
    inverse: LinearOperator = _precondition(name, sparse_on(A, device), number, near_null)
    return inverse


def jacobi(A: Any) -> LinearOperator:
    """Division by the diagonal, which suits a matrix whose rows differ much in scale."""
    return _build("jacobi", A)


def block_jacobi(A: Any, block_size: int) -> LinearOperator:
    """The inverses of the dense blocks of `block_size` rows along the diagonal. The last block may be smaller."""
    return _build("block_jacobi", A, count("block_size", operator.index(block_size)))


def chebyshev(A: Any, steps: int = 4) -> LinearOperator:
    """So many steps of Chebyshev's iteration on a positive definite matrix, which take one product fewer."""
    return _build("chebyshev", A, count("steps", operator.index(steps)))


def ilu0(A: Any, solve_sweeps: int | None = None) -> LinearOperator:
    """The incomplete LU factorisation that keeps the matrix's pattern. A zero pivot raises `LinAlgError`.

    `solve_sweeps` is how many of Jacobi's steps replace each triangular solve, or 0 for exact solves. The steps are
    weaker, but far quicker on a GPU. The default is 2 there, and 0 on other devices.
    """
    return _build("ilu0", A, count("solve_sweeps", solve_sweeps))


def ic0(A: Any, solve_sweeps: int | None = None) -> LinearOperator:
    """The incomplete Cholesky factorisation that keeps the pattern of a positive definite matrix.

    It reads the lower triangle, and enlarges the diagonal if a pivot isn't positive. `solve_sweeps` is as for `ilu0`.
    """
    return _build("ic0", A, count("solve_sweeps", solve_sweeps))


def amg(A: Any, B: Any = None) -> LinearOperator:
    """One cycle of algebraic multigrid by smoothed aggregation, for a positive definite matrix such as a diffusion's.

    `B` is one vector that the matrix all but annihilates. The default is all ones.

    >>> from smelta.scipy.sparse import diags_array, linalg
    >>> A = diags_array([-1.0, 2.5, -1.0], offsets=[-1, 0, 1], shape=(1000, 1000))
    >>> linalg.cg(A, sm.ones(1000), maxiter=10, M=linalg.amg(A))[1]
    0
    """
    return _build("amg", A, near_null=B)
