"""NumPy's products, diagonals and special matrices."""

import operator

from numpy.typing import DTypeLike

from .. import _smelta as native
from .._arguments import array
from .._dtypes import result_type
from .._smelta import Array, Device, asarray, diagonal
from .arguments import Values, operand, operands, parameter, parameters

__all__ = [
    "cross", "diag", "diag_indices", "diagflat", "fill_diagonal", "identity", "kron", "matvec", "trace", "tri",
    "tril_indices", "triu_indices", "vander", "vecmat",
]  # fmt: skip


def matvec(x1: Array, x2: Array, /) -> Array:
    """The product of each matrix in the last two axes of `x1` with a vector in the last axis of `x2`."""
    matrices, vectors = operands("matvec", x1, x2)
    rank = vectors.ndim
    if matrices.ndim < 2 or rank < 1:
        raise ValueError(f"matvec: the shapes {matrices.shape} and {vectors.shape} aren't of matrices and vectors")
    return matrices @ vectors if rank == 1 else native.squeeze(matrices @ vectors[..., None], -1)


def vecmat(x1: Array, x2: Array, /) -> Array:
    """The product of each conjugated vector in the last axis of `x1` with a matrix in the last two axes of `x2`."""
    vectors, matrices = operands("vecmat", x1, x2)
    vectors = vectors.conj() if vectors.dtype.kind == "c" else vectors
    return vectors @ matrices if vectors.ndim == 1 and matrices.ndim >= 2 else matvec(matrices.mT, vectors)


def kron(a: Values, b: Values, /) -> Array:
    """The Kronecker product: a block for each element of `a`, which is that element times `b`."""
    a, b = parameters("kron", a, b)
    rank = max(a.ndim, b.ndim)
    pairs = list(zip((1,) * (rank - a.ndim) + a.shape, (1,) * (rank - b.ndim) + b.shape, strict=True))
    blocks = a.reshape([n for own, _ in pairs for n in (own, 1)]) * b.reshape([n for _, own in pairs for n in (1, own)])
    return blocks.reshape([outer * within for outer, within in pairs], copy=True)


def cross(a: Values, b: Values, /, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None) -> Array:
    """The cross products of the vectors of length 3 along an axis of each array. `axis` stands for all three axes."""
    a, b = parameters("cross", a, b)
    if axis is not None:
        axisa = axisb = axisc = axis
    products = native._cross(native.moveaxis(a, axisa, -1), native.moveaxis(b, axisb, -1), -1)[0]
    return native.moveaxis(products, -1, axisc)


def trace(x: Array, /, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DTypeLike | None = None) -> Array:
    """The sum along that diagonal."""
    return diagonal(operand("trace", x), offset, axis1, axis2).sum(-1, dtype)


def diag(v: Values, /, k: int = 0) -> Array:
    """A matrix's diagonal, or the matrix with a vector as its diagonal. `k` counts those above the main one.

    >>> sm.diag(sm.asarray([1, 2])).tolist()
    [[1, 0], [0, 2]]
    """
    v = parameter("diag", v, None)
    if v.ndim not in (1, 2):
        raise ValueError(f"diag: the array must be a vector or a matrix, not of shape {v.shape}")
    if v.ndim == 2:
        return diagonal(v, k)
    if k := operator.index(k):
        margin = native.zeros(abs(k), v.dtype, device=v.device)
        v = native.concat([margin, v] if k > 0 else [v, margin])
    return native.where(native.eye(v.size, k=k, dtype=bool, device=v.device), v, False)


def diagflat(v: Values, /, k: int = 0) -> Array:
    """`diag` of the flattened array."""
    return diag(parameter("diagflat", v, None).reshape(-1), k)


def fill_diagonal(x: Array, /, val: Values) -> None:
    """Assigns, in place, to the elements whose indices are all equal. Too few values are repeated."""
    x = array(x)
    if x.ndim < 2 or (x.ndim > 2 and len(set(x.shape)) > 1):
        raise ValueError(f"fill_diagonal: the array must be a matrix, or have axes of one length, not {x.shape}")
    while x.ndim > 1:
        x = native._diagonal(x, 0, True)
    if type(val) in (bool, int, float):
        x[...] = val
        return
    values = asarray(parameter("fill_diagonal", val, x.device), x.dtype).reshape(-1)
    if values.size:
        x[...] = values if values.size in (1, x.size) else values[native.arange(x.size, device=x.device) % values.size]


def identity(n: int, dtype: DTypeLike | None = None, *, device: Device | str | None = None) -> Array:
    """The identity matrix."""
    return native.eye(n, dtype=dtype, device=device)


def tri(
    N: int, M: int | None = None, k: int = 0, dtype: DTypeLike | None = None, *, device: Device | str | None = None
) -> Array:
    """A matrix of `N` rows and `M` columns, with ones up to the diagonal `k` and zeros above it."""
    return native.tril(native.ones((N, N if M is None else M), dtype, device=device), k)


def diag_indices(n: int, ndim: int = 2, *, device: Device | str | None = None) -> tuple[Array, ...]:
    """The indices of the main diagonal, for each axis."""
    return (native.arange(n, device=device),) * ndim


def tril_indices(n: int, k: int = 0, m: int | None = None, *, device: Device | str | None = None) -> tuple[Array, ...]:
    """The rows and the columns of the elements up to the diagonal `k`, in a matrix of `n` by `m`."""
    return tri(n, m, k, bool, device=device).nonzero()


def triu_indices(n: int, k: int = 0, m: int | None = None, *, device: Device | str | None = None) -> tuple[Array, ...]:
    """The rows and the columns of the elements from the diagonal `k` on, in a matrix of `n` by `m`."""
    return (~tri(n, m, operator.index(k) - 1, bool, device=device)).nonzero()


def vander(x: Array, /, N: int | None = None, increasing: bool = False) -> Array:
    """A matrix whose `N` columns are the powers of a vector, down to 0 or up from it."""
    x = operand("vander", x)
    if x.ndim != 1:
        raise ValueError(f"vander: the array must be a vector, not of shape {x.shape}")
    column, count = x[:, None].astype(result_type(x, int), copy=False), x.size if N is None else operator.index(N)
    if count < 0:
        raise ValueError(f"vander: the number of columns is {count}, and can't be negative")
    factors = native.where(native.arange(count, device=x.device) == 0, 1, column)
    if x.dtype.kind == "c":
        # The ones stay out of the product, since 1 times a complex infinity is NaN.
        powers = native.concat([factors[:, :1], factors[:, 1:].cumprod(1)], 1)
    else:
        powers = factors.cumprod(1)
    return powers if increasing else powers[:, ::-1]
