"""Differences, quantiles and histograms."""

import operator
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ._creation import asarray
from ._manipulation import require_arrays
from ._smelta import Array, _diff, _histogram, _quantile

__all__ = ["diff", "histogram", "quantile"]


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
    first, last = (
        end if end is None or isinstance(end, Array) else asarray(end, device=x.device) for end in (prepend, append)
    )
    return _diff(x, n, axis, first, last)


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
