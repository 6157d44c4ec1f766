"""Linear algebra on the last two axes of arrays. Any axes before those are a batch.

>>> import smelta as sm
>>> a = sm.asarray([[2.0, 1.0], [1.0, 3.0]])
>>> sm.linalg.solve(a, sm.asarray([3.0, 4.0])).tolist()
[1.0, 1.0]

It has the Array API's extension, and `lu`, `lstsq`, `solve_triangular`, `norm`, `cond`, `multi_dot`, `tensorinv` and
`tensorsolve` as in SciPy and NumPy.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise
from numbers import Real
from types import EllipsisType
from typing import Any, Literal, NamedTuple, overload

import numpy as np
from numpy.typing import DTypeLike

from . import _smelta
from ._dtypes import finfo, result_type
from ._numpy.arguments import Values, default_float, scalar_if_bare
from ._numpy.out import store_whole
from ._smelta import Array, _HostOnly, _operand, _operands, matmul, matrix_transpose, vecdot

__all__ = [
    "LinAlgError", "cholesky", "cond", "cross", "det", "diagonal", "eig", "eigh", "eigvals", "eigvalsh", "inv", "lstsq",
    "lu", "matmul", "matrix_norm", "matrix_power", "matrix_rank", "matrix_transpose", "multi_dot", "norm", "outer",
    "pinv", "qr", "slogdet", "solve", "solve_triangular", "svd", "svdvals", "tensordot", "tensorinv",
    "tensorsolve", "trace", "vecdot", "vector_norm",
]  # fmt: skip


class LinAlgError(np.linalg.LinAlgError):
    """A matrix isn't square, or is singular, not positive definite or not finite. The message says which, and where."""


class EigResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class LstsqResult(NamedTuple):
    solution: Array
    residuals: Array
    rank: Array
    singular_values: Array


class LUResult(NamedTuple):
    P: Array
    L: Array
    U: Array


class QRResult(NamedTuple):
    Q: Array
    R: Array


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


def solve(a: Values, b: Values) -> Array:
    """The `x` with `a @ x == b`. `b` is one vector if it has one axis, and otherwise a batch of matrices."""
    return _smelta._solve(a, b)[0]


def tensorsolve(a: Values, b: Values, axes: Sequence[int] | None = None) -> Array:
    """The `x` with `tensordot(a, x, x.ndim) == b`, once `axes` have moved to the end of `a`."""
    a, b = _operands(a, b)
    if axes is not None:
        a = _smelta.moveaxis(a, axes, range(-len(axes), 0))
    shape = a.shape[b.ndim :]
    if a.size != math.prod(shape) ** 2:
        raise LinAlgError(f"tensorsolve: the shape {a.shape} isn't square once it is split after {b.ndim} axes")
    return solve(a.reshape((math.prod(shape),) * 2), b.reshape(-1)).reshape(shape)


def tensordot(x1: Values, x2: Values, /, axes: Any = 2) -> Array:
    """`smelta.tensordot`."""
    return _smelta.tensordot(x1, x2, axes)


def tensorinv(a: Values, ind: int = 2) -> Array:
    """The inverse for `tensordot`, of the matrix whose rows are the first `ind` axes. Those become the last."""
    x = _operand(a)
    if ind <= 0:
        raise ValueError(f"tensorinv: ind is {ind}, and must be positive")
    rows, columns = x.shape[:ind], x.shape[ind:]
    return inv(x.reshape(math.prod(rows), math.prod(columns))).reshape(columns + rows)


def solve_triangular(a: Values, b: Values, *, lower: bool = False, unit_diagonal: bool = False) -> Array:
    """As `solve`, for one triangle of `a`. With `unit_diagonal`, its diagonal counts as ones."""
    return _smelta._solve_triangular(a, b, bool(lower), bool(unit_diagonal))[0]


def inv(a: Values) -> Array:
    """The inverse."""
    return _smelta._inv(a)[0]


def lu(a: Values, *, p_indices: bool = False) -> LUResult:
    """LU with partial pivoting: `a == P @ L @ U`. With `p_indices`, `P` is row numbers, and `a == (L @ U)[P]`."""
    order, lower, upper = _smelta._lu(a)
    if p_indices:
        return LUResult(_smelta.argsort(order), lower, upper)
    rows = _smelta.arange(order.shape[-1], device=order.device)
    return LUResult((rows[:, None] == order[..., None, :]).astype(_smelta.real(lower).dtype), lower, upper)


def cholesky(a: Values, /, *, upper: bool = False) -> Array:
    """The lower triangular `L` with `a == L @ conj(L).mT`, or else that second factor. Only that triangle is read."""
    return _smelta._cholesky(_operand(a).mT)[0].mT if upper else _smelta._cholesky(a)[0]


@overload
def qr(a: Values, mode: Literal["reduced", "complete"] = "reduced") -> QRResult: ...
@overload
def qr(a: Values, mode: Literal["r"]) -> Array: ...
def qr(a: Values, mode: str = "reduced") -> QRResult | Array:
    """Orthonormal columns `Q` and an upper triangular `R`. The mode "complete" makes `Q` square; "r" gives `R`."""
    if mode == "raw":
        raise _HostOnly("qr: the mode 'raw' gives LAPACK's own reflectors")
    if mode not in ("reduced", "complete", "r"):
        raise ValueError(f"qr: mode is {mode!r}, and must be 'reduced', 'complete' or 'r'")
    return _smelta._triangular_factor(a)[0] if mode == "r" else QRResult(*_smelta._qr(a, mode == "complete"))


def det(a: Values) -> Array:
    """The determinant."""
    return _smelta._det(a)[0]


def slogdet(a: Values) -> SlogdetResult:
    """The determinant's sign, and the logarithm of its magnitude."""
    return SlogdetResult(*_smelta._slogdet(a))


def eigh(a: Values, UPLO: Literal["L", "U"] = "L") -> EigResult:
    """The rising eigenvalues of a Hermitian matrix, and its eigenvectors as columns. `UPLO` is the triangle to read."""
    return EigResult(*_smelta._eigh(_as_lower("eigh", a, UPLO)))


def eigvalsh(a: Values, UPLO: Literal["L", "U"] = "L") -> Array:
    """The eigenvalues of `eigh` alone."""
    return _smelta._eigvalsh(_as_lower("eigvalsh", a, UPLO))[0]


def eig(a: Values) -> EigResult:
    """The complex eigenvalues of any square matrix, and its eigenvectors as columns. It always runs on the host."""
    return EigResult(*_smelta._eig(a))


def eigvals(a: Values) -> Array:
    """The eigenvalues of `eig` alone."""
    return _smelta._eigvals(a)[0]


@overload
def svd(
    a: Values, full_matrices: bool = True, compute_uv: Literal[True] = True, hermitian: bool = False
) -> SVDResult: ...
@overload
def svd(a: Values, full_matrices: bool = True, *, compute_uv: Literal[False], hermitian: bool = False) -> Array: ...
def svd(a: Values, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False) -> SVDResult | Array:
    """The singular value decomposition, with the largest value first. With `full_matrices`, `U` and `Vh` are square.

    Without `compute_uv`, it is `svdvals`. With `hermitian`, only the lower triangle is read.
    """
    x = _whole(a, hermitian)
    return SVDResult(*_smelta._svd(x, bool(full_matrices))) if compute_uv else svdvals(x)


def svdvals(x: Values, /) -> Array:
    """The singular values of `svd` alone."""
    return _smelta._svdvals(x)[0]


def matrix_rank(A: Values, tol: Values | None = None, hermitian: bool = False, *, rtol: Values | None = None) -> Array:
    """How many singular values are above `tol`, or else `rtol` times the largest, by default max(M, N) epsilons.

    A vector has the rank 1, unless it is all zeros.
    """
    if tol is not None and rtol is not None:
        raise ValueError("matrix_rank: give only one of tol and rtol")
    if (x := _operand(A)).ndim < 2:
        return x.any().astype(int)
    x = _whole(x, hermitian)
    if (least := _tolerance(tol, x)) is not None:
        return (svdvals(x) > least[..., None]).sum(-1)
    return _smelta._with_tolerance("matrix_rank", x, None, _tolerance(rtol, x))[0]


def pinv(
    a: Values, rcond: Values | None = None, hermitian: bool = False, *, rtol: Values | None | EllipsisType = ...
) -> Array:
    """The pseudo-inverse, from the singular values above `rcond` times the largest, by default 1e-15 as in NumPy.

    `rtol` is the standard's name for it. If that is given as `None`, it is the default of `matrix_rank`.
    """
    if rcond is not None and rtol is not ... and rtol is not None:
        raise ValueError("pinv: rcond and rtol mean the same, so give only one")
    x = _whole(a, hermitian)
    if rcond is None and rtol is not ...:
        rcond = max(x.shape[-2:], default=1) * finfo(result_type(x, 0.0)).eps if rtol is None else rtol
    return _smelta._with_tolerance("pinv", x, None, _tolerance(rcond, x))[0]


def cond(x: Values, p: float | Literal["fro", "nuc"] | None = None) -> Array:
    """The condition number in a norm of `matrix_norm`, by default 2. That of a singular matrix is infinite."""
    x = _operand(x)
    if 0 in x.shape[-2:]:
        raise LinAlgError("cond: an empty matrix has no condition number")
    if p in (None, 2, -2):
        values = svdvals(x)
        ratio = values[..., -1] / values[..., 0] if p == -2 else values[..., 0] / values[..., -1]
    else:
        ratio = matrix_norm(x, ord=p) * _norm_of_inverse(x, p)
    is_undefined = _smelta.isnan(ratio) & ~_smelta.isnan(x).any((-2, -1))
    return scalar_if_bare(_smelta.where(is_undefined, np.inf, ratio))


def _norm_of_inverse(x: Array, p: float | Literal["fro", "nuc"] | None) -> Array:
    """NaN where there is no inverse."""
    try:
        return matrix_norm(inv(x), ord=p)
    except LinAlgError:
        is_singular = slogdet(x).sign == 0
    invertible = _smelta.where(
        is_singular[..., None, None], _smelta.eye(x.shape[-1], dtype=x.dtype, device=x.device), x
    )
    return _smelta.where(is_singular, np.nan, matrix_norm(inv(invertible), ord=p))


def multi_dot(arrays: Sequence[Values], *, out: Array | None = None) -> Array:
    """The product of some matrices, taken in a cheap order. The first and the last may be vectors."""
    factors = _operands(*arrays)
    product = _chain(*[x.shape for x in factors])(factors)
    return product if out is None else store_whole("multi_dot", product, out)


# On small arrays, the checks take longer than the products.
@lru_cache(256)
def _chain(*shapes: tuple[int, ...]) -> Callable[[list[Array]], Array]:
    if len(shapes) < 2:
        raise ValueError(f"multi_dot: there must be at least two arrays, not {len(shapes)}")
    terms = [[nth, nth + 1] for nth in range(len(shapes))]
    ends = [0, len(shapes)]
    for side in (0, -1):
        if len(shapes[side]) == 1:
            del terms[side][side], ends[side]
    if any(len(shape) != len(term) for shape, term in zip(shapes, terms, strict=True)):
        raise LinAlgError("multi_dot: the arrays must be matrices, though the first and the last may be vectors")
    if any(left[-1] != right[0] for left, right in pairwise(shapes)):
        raise ValueError(f"multi_dot: the shapes {', '.join(map(str, shapes))} don't match in turn")
    template: list[object] = [*(item for term in terms for item in (None, tuple(term))), tuple(ends)]

    def multiply(factors: list[Array]) -> Array:
        arguments = template.copy()
        arguments[:-1:2] = factors
        return _smelta.einsum(*arguments)

    return multiply


def lstsq(a: Values, b: Values, rcond: Values | None = None) -> LstsqResult:
    """The shortest `x` that brings `a @ x` closest to `b`, the squared distances, the rank and the singular values.

    Singular values up to `rcond` times the largest count as zero. By default that is max(M, N) epsilons of float64,
    whatever the type. As in NumPy, one matrix has no distances unless it is tall and of full rank.
    """
    a, b = _operands(a, b)
    # LAPACK takes what isn't a fraction for the rounding error of the widest float.
    if isinstance(rcond, Real) and not 0 < float(rcond) < 1:
        rcond = finfo(default_float(a)).eps / 2
    fit = LstsqResult(*_smelta._with_tolerance("lstsq", a, b, _tolerance(rcond, a)))
    if fit.residuals.ndim == 1 and (a.shape[0] <= a.shape[1] or int(fit.rank) < a.shape[1]):
        return fit._replace(residuals=fit.residuals[:0])
    return fit


def matrix_power(a: Values, n: int) -> Array:
    """A whole power of each matrix. A negative one is a power of the inverse, and the first is `a` itself."""
    x = _operand(a)
    power = _smelta._matrix_power(x, n)[0]
    return x if n == 1 else power


def diagonal(x: Values, /, *, offset: int = 0) -> Array:
    """A read-only view of each matrix's diagonal, or of the one `offset` above it."""
    return _smelta._diagonal(_operand(x), offset, False)


def trace(x: Values, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> Array:
    """The sum of that diagonal."""
    return _smelta.sum(diagonal(x, offset=offset), axis=-1, dtype=dtype)


def cross(x1: Values, x2: Values, /, *, axis: int = -1) -> Array:
    """The cross products of the vectors of length 3 along an axis of each array. Other axes broadcast."""
    return _smelta._cross(x1, x2, axis)[0]


def outer(x1: Values, x2: Values, /) -> Array:
    """The matrix of the products of each element of one vector with each of another."""
    x1, x2 = _operands(x1, x2)
    if (x1.ndim, x2.ndim) != (1, 1):
        raise ValueError(f"outer: both operands must be vectors, and the shapes are {x1.shape} and {x2.shape}")
    return _smelta.outer(x1, x2)


def vector_norm(
    x: Values, /, *, axis: int | tuple[int, ...] | None = None, keepdims: bool = False, ord: float = 2
) -> Array:
    """The `ord`-norm over some axes, or all. 0 counts what isn't zero, and `inf` and `-inf` give extreme magnitudes."""
    x = _operand(x)
    axes = range(x.ndim) if axis is None else axis if isinstance(axis, tuple) else (axis,)
    return _smelta._vector_norm(x, ord, list(axes), bool(keepdims))[0]


def matrix_norm(x: Values, /, *, keepdims: bool = False, ord: float | Literal["fro", "nuc"] | None = "fro") -> Array:
    """A norm of each matrix: "fro", "nuc", or the greatest column sum (1), row sum (`inf`) or singular value (2).

    The negative of such a number gives the least.
    """
    norms = _smelta._matrix_norm(_operand(x), "fro" if ord is None else ord if isinstance(ord, str) else f"{ord:.17g}")
    return norms[..., None, None] if keepdims else norms


def norm(x: Values, ord: Any = None, axis: int | tuple[int, ...] | None = None, keepdims: bool = False) -> Array:
    """NumPy's `norm`: `matrix_norm` over two axes if there is an `ord`, and otherwise `vector_norm`."""
    x = _operand(x)
    axes = tuple(range(x.ndim)) if axis is None else axis if isinstance(axis, tuple) else (axis,)
    if ord is None or (len(axes) == 1 and not isinstance(ord, str)):
        return vector_norm(x, axis=axes, keepdims=keepdims, ord=2 if ord is None else ord)
    if len(axes) != 2:
        raise ValueError(f"norm: there is no norm {ord!r} over {len(axes)} axes")
    norms = matrix_norm(_smelta.moveaxis(x, axes, (-2, -1)), keepdims=keepdims, ord=ord)
    return _smelta.moveaxis(norms, (-2, -1), axes) if keepdims else norms


def _as_lower(name: str, a: Values, triangle: str) -> Array:
    if triangle not in ("L", "U", "l", "u"):
        raise ValueError(f"{name}: UPLO is {triangle!r}, and must be 'L' or 'U'")
    return _smelta.conj(_operand(a).mT) if triangle in "Uu" else _operand(a)


def _whole(a: Values, is_hermitian: bool) -> Array:
    """The matrices, or the Hermitian ones that their lower triangles stand for."""
    x = _operand(a)
    if not is_hermitian:
        return x
    if x.ndim < 2 or x.shape[-1] != x.shape[-2]:
        raise LinAlgError(f"a Hermitian matrix must be square, and the shape is {x.shape}")
    below = _smelta.tril(x, -1)
    return below + _smelta.conj(below).mT + _smelta.triu(_smelta.tril(x.real))


def _tolerance(rtol: Values | None, x: Array) -> Array | None:
    return None if rtol is None else _operand(rtol, x.device)


def __dir__() -> list[str]:
    return __all__
