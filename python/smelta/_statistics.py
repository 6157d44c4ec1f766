"""Counts and differences."""

import operator
from collections.abc import Sequence

from . import _dtypes
from ._creation import asarray
from ._manipulation import require_arrays
from ._smelta import Array, _resolve_axis, astype, broadcast_to, concat, not_equal, subtract

__all__ = ["count_nonzero", "diff"]


def count_nonzero(x: Array, /, *, axis: int | Sequence[int] | None = None, keepdims: bool = False) -> Array:
    """The number of elements along some axes that aren't zero."""
    return astype(x, _dtypes.bool).sum(axis, keepdims=keepdims)


def diff(
    x: Array,
    /,
    *,
    axis: int = -1,
    n: int = 1,
    prepend: Array | complex | None = None,
    append: Array | complex | None = None,
) -> Array:
    """The differences of neighbours along an axis, taken `n` times, after joining on `prepend` and `append`.

    For bools, a difference is whether the two differ.
    """
    require_arrays("diff", x)
    axis = _resolve_axis("diff", axis, x.ndim)
    if operator.index(n) < 0:
        raise ValueError(f"diff: n is {n}, and can't be negative")
    if n == 0:
        return x.copy()

    def edge(value: Array | complex) -> Array:
        array = value if isinstance(value, Array) else asarray(value, device=x.device)
        return array if array.ndim else broadcast_to(array, (*x.shape[:axis], 1, *x.shape[axis + 1 :]))

    result = concat([edge(piece) for piece in (prepend, x, append) if piece is not None], axis=axis)
    difference = not_equal if result.dtype == _dtypes.bool else subtract
    before = (slice(None),) * axis
    for _ in range(min(n, result.shape[axis])):
        result = difference(result[(*before, slice(1, None))], result[(*before, slice(-1))])
    return result
