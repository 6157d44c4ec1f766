"""Counts, differences and quantiles."""

import operator
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from . import _dtypes
from ._creation import asarray
from ._manipulation import require_arrays
from ._smelta import Array, _histogram, _quantile, _resolve_axis, astype, broadcast_to, concat, not_equal, subtract

__all__ = ["count_nonzero", "diff", "histogram", "quantile"]


def count_nonzero(x: Array, /, axis: int | Sequence[int] | None = None, *, keepdims: bool = False) -> Array:
    """The number of elements along some axes that aren't zero."""
    return astype(x, _dtypes.bool).sum(axis, keepdims=keepdims)


def diff(
    x: Array,
    /,
    n: int = 1,
    axis: int = -1,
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
        return x

    def edge(value: Array | complex) -> Array:
        array = value if isinstance(value, Array) else asarray(value, device=x.device)
        return array if array.ndim else broadcast_to(array, (*x.shape[:axis], 1, *x.shape[axis + 1 :]))

    result = concat([edge(piece) for piece in (prepend, x, append) if piece is not None], axis=axis)
    difference = not_equal if result.dtype == _dtypes.bool else subtract
    before = (slice(None),) * axis
    for _ in range(min(n, result.shape[axis])):
        result = difference(result[(*before, slice(1, None))], result[(*before, slice(-1))])
    return result


def _parameter(value: Array | ArrayLike) -> Array | float:
    """A number, or an array that is only read on the host, where it keeps all its digits."""
    if isinstance(value, Array) or (isinstance(value, int | float) and not isinstance(value, np.generic)):
        return value
    return asarray(value, device="cpu")


def quantile(
    x: Array,
    /,
    q: Array | ArrayLike,
    axis: int | Sequence[int] | None = None,
    *,
    method: str = "linear",
    keepdims: bool = False,
) -> Array:
    """The quantiles `q`, from 0 to 1, along some axes, by any of NumPy's methods. They are NaN if an element is.

    The axes of `q` come first in the result.

    >>> sm.quantile(sm.arange(5.0), [0.25, 0.5]).tolist()
    [1.0, 2.0]
    """
    return _quantile(x, _parameter(q), axis, method, keepdims)


def histogram(
    x: Array,
    /,
    bins: Array | ArrayLike = 10,
    range: Sequence[Array | float] | None = None,
    density: bool | None = None,
    weights: Array | None = None,
) -> tuple[Array, Array]:
    """How many elements fall in each bin, or the sum of their weights, and the bins' edges.

    `bins` has the edges, or is a number of even bins, which span `range` or else the elements. A bin holds its lower
    edge, and the last holds both. With `density`, the result is scaled so that its integral is 1.

    >>> sm.histogram(sm.asarray([0.1, 0.2, 0.9]), 2, (0, 1))[0].tolist()
    [2, 1]
    """
    if isinstance(bins, str):
        raise ValueError(f"histogram: there is no estimator {bins!r}; give the number of bins, or their edges")
    given = _parameter(bins)
    edges = given if isinstance(given, Array) and given.ndim else operator.index(given)  # type: ignore[arg-type]
    bounds = None if range is None else [_parameter(bound) for bound in range]
    return _histogram(x, edges, bounds, bool(density), weights)
