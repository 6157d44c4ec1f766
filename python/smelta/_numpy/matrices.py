"""Products of stacked matrices and vectors."""

from .. import _smelta as native
from .._smelta import Array, _operands


def matvec(x1: Array, x2: Array, /) -> Array:
    """The product of each matrix in the last two axes of `x1` with a vector in the last axis of `x2`."""
    matrices, vectors = _operands(x1, x2)
    rank = vectors.ndim
    if matrices.ndim < 2 or rank < 1:
        raise ValueError(f"matvec: the shapes {matrices.shape} and {vectors.shape} aren't of matrices and vectors")
    return matrices @ vectors if rank == 1 else native.squeeze(matrices @ vectors[..., None], -1)


def vecmat(x1: Array, x2: Array, /) -> Array:
    """The product of each conjugated vector in the last axis of `x1` with a matrix in the last two axes of `x2`."""
    vectors, matrices = _operands(x1, x2)
    vectors = vectors.conj() if vectors.dtype.kind == "c" else vectors
    return vectors @ matrices if vectors.ndim == 1 and matrices.ndim >= 2 else matvec(matrices.mT, vectors)
