"""Triangular systems."""

from typing import Any

from ...._smelta import Array, _operand, _solve_sparse_triangle
from ._operands import device_for, sparse_on


def spsolve_triangular(
    A: Any,
    b: Any,
    lower: bool = True,
    overwrite_A: bool = False,
    overwrite_b: bool = False,
    unit_diagonal: bool = False,
) -> Array:
    """Solves a triangular system on its device, for a vector or for each column of a matrix.

    Entries on the other side of the diagonal aren't read, and nothing is overwritten. A zero on the diagonal raises
    `LinAlgError`.
    """
    device = device_for(A, b)
    return _solve_sparse_triangle(sparse_on(A, device), _operand(b, device), bool(lower), bool(unit_diagonal))
