"""Direct solves, which run on the host."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from ...._smelta import Array, _Lu, zeros
from ....linalg import LinAlgError
from .._arguments import is_array_class
from .._base import Base
from ._operands import device_for, is_sparse, sparse_on, vector


class MatrixRankWarning(UserWarning):
    """`spsolve` was given a singular matrix."""


class SuperLU:
    """The factors that `splu` gives. It has SciPy's name, but they are faer's, which doesn't show `L` and `U`."""

    def __init__(self, A: Any) -> None:
        matrix = sparse_on(A, device_for(A))
        self.shape: tuple[int, int] = matrix.shape
        try:
            self._factors = _Lu(matrix)
        except LinAlgError as error:
            raise RuntimeError(str(error)) from None

    def solve(self, rhs: Any, trans: str = "N") -> Array:
        """Solves for a vector, or for each column of a matrix.

        `trans` is "T" for the transpose, or "H" for the adjoint.
        """
        return self._factors.solve(rhs, trans)


def splu(
    A: Any,
    permc_spec: str | None = None,
    diag_pivot_thresh: float | None = None,
    relax: int | None = None,
    panel_size: int | None = None,
    options: dict[str, Any] | None = None,
) -> SuperLU:
    """Factors a square matrix on the host, with faer. A singular one raises `RuntimeError`.

    For a matrix on a GPU, this and each solve copy their operands, and count in `stats().offloads`. The ordering is
    always COLAMD and the pivoting partial, so the other arguments have no effect.
    """
    return SuperLU(A)


def factorized(A: Any) -> Callable[[Any], Array]:
    """The `solve` of `splu(A)`, which runs on the host."""
    return splu(A).solve


def spsolve(A: Any, b: Any, permc_spec: str | None = None, use_umfpack: bool = True) -> Any:
    """Solves `A @ x = b` by `splu`, on the host. A sparse `b` of several columns gives a sparse `x`.

    As in SciPy, a singular matrix gives `MatrixRankWarning` and a result of NaN.
    """
    device = device_for(A, b)
    matrix, sides = sparse_on(A, device), vector(b.toarray() if is_sparse(b) else b, device)
    if sides.ndim > 2 or sides.shape[0] != matrix.shape[0]:
        raise ValueError(f"spsolve: the matrix has the shape {matrix.shape}, and b {sides.shape}")
    try:
        x = _Lu(matrix).solve(sides, "N")
    except LinAlgError as error:
        warnings.warn(str(error), MatrixRankWarning, stacklevel=2)
        x = (sides + zeros((), dtype=matrix.dtype, device=device)) * np.nan
    if not (is_sparse(b) and x.ndim == 2):
        return x
    is_array = is_array_class(A) if is_sparse(A) else is_array_class(b)
    return Base._classes["csr" if getattr(A, "format", None) == "csr" else "csc", is_array](x)
