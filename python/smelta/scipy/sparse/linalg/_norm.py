"""Norms of sparse matrices."""

import operator
from typing import Any

from .... import _smelta
from ...._smelta import Array, _Sparse
from .. import csr_array
from ._operands import is_sparse


def norm(x: Any, ord: float | str | None = None, axis: int | tuple[int, ...] | None = None) -> Array:
    """A norm of a sparse matrix: Frobenius's, or that of `ord` ±1, 2 or ±inf.

    With one `axis`, any norm of each line.
    """
    if not is_sparse(x):
        raise TypeError("norm: the input isn't sparse; use smelta.linalg.norm")
    x, ndim = x if isinstance(x, _Sparse) else csr_array(x), len(x.shape)
    axes = tuple(range(ndim)) if axis is None else axis if isinstance(axis, tuple) else (operator.index(axis),)
    if not all(-ndim <= each < ndim for each in axes) or not 0 < len(axes) == len({each % ndim for each in axes}):
        raise ValueError(f"norm: the axis {axis!r} doesn't suit the shape {x.shape}")
    if ord in (None, "fro", "f") and len(axes) == ndim:
        return _smelta._sparse_norm(x if ndim == 2 else x.reshape(1, -1), "fro")
    if len(axes) == 2:
        return _smelta._sparse_norm(x.T if axes[0] % 2 else x, ord if isinstance(ord, str) else f"{ord:g}")
    if isinstance(ord, str):
        raise ValueError(f"norm: {ord!r} isn't a norm of vectors")
    order = 2 if ord is None else ord
    if ndim == 1:
        return _smelta._sparse_line_norms(x.reshape(1, -1), order, False)[0]
    return _smelta._sparse_line_norms(x, order, axes[0] % 2 == 0)
