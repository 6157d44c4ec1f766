"""The largest and the distinct elements, as named tuples."""

from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from ._smelta import Array, _top_k, _unique

__all__ = ["top_k", "unique", "unique_all", "unique_counts", "unique_inverse", "unique_values"]


class TopKResult(NamedTuple):
    values: Array
    indices: Array


class UniqueAllResult(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    values: Array
    inverse_indices: Array


def top_k(x: Array | ArrayLike, /, k: int, axis: int = -1) -> TopKResult:
    """The `k` largest elements along an axis, largest first, and their positions.

    NaN counts as the largest value, and of ties the earlier comes first.

    >>> sm.top_k(sm.asarray([3, 9, 1, 7]), 2).indices.tolist()
    [1, 3]
    """
    return TopKResult(*_top_k(x, k, axis))


def unique_values(x: Array | ArrayLike) -> Array:
    """The distinct elements, as an ascending vector. Each NaN is distinct, and -0 ties with +0."""
    return _unique(x, None, False, (False, False, False))[0]


def unique_counts(x: Array | ArrayLike) -> UniqueCountsResult:
    """The `unique_values`, and how often each occurs."""
    return UniqueCountsResult(*_unique(x, None, False, (False, False, True)))


def unique_inverse(x: Array | ArrayLike) -> UniqueInverseResult:
    """The `unique_values`, and for each element of `x` its position among them."""
    return UniqueInverseResult(*_unique(x, None, False, (False, True, False)))


def unique_all(x: Array | ArrayLike) -> UniqueAllResult:
    """The `unique_values`, where each first occurs in the flattened array, their inverse, and their counts."""
    return UniqueAllResult(*_unique(x, None, False, (True, True, True)))


def unique(
    ar: Array | ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """The distinct elements, or the distinct slices along an axis, in ascending order.

    If more is asked for, it follows in a tuple, as in `unique_all`. With `equal_nan`, NaNs count as one element.
    """
    found = _unique(ar, axis, equal_nan, (bool(return_index), bool(return_inverse), bool(return_counts)))
    return tuple(found) if len(found) > 1 else found[0]
