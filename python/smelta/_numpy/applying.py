"""NumPy's functions that call a function of the user's, on arrays that stay on their device."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

from numpy.typing import DTypeLike

from .. import _smelta as native
from .._manipulation import integers
from .._smelta import Array, _operand
from .arguments import Values, device_of
from .creation import indices

__all__ = ["apply_along_axis", "apply_over_axes", "fromfunction"]


def fromfunction(
    function: Callable[..., Any],
    shape: Sequence[int],
    *,
    dtype: DTypeLike = float,
    like: Array | None = None,
    **kwargs: Any,
) -> Any:
    """Calls a function once, with an array of `shape` for each axis that holds the index along it.

    >>> sm.fromfunction(lambda i, j: 10 * i + j, (2, 2), dtype=int).tolist()
    [[0, 1], [10, 11]]
    """
    device = device_of(like)
    if dtype is float:
        dtype = native._default_float(native.zeros((), bool, device=device))
    lines = indices(shape, dtype, sparse=True, device=device)
    return function(*(native.broadcast_to(line, shape).copy() for line in lines), **kwargs)


def apply_along_axis(func1d: Callable[..., Values], axis: int, arr: Values, *args: Any, **kwargs: Any) -> Array:
    """Calls a function on each line along an axis. The axes of its results take that one's place, in the first's type.

    A function of whole arrays, with an `axis`, is much faster.
    """
    x = _operand(arr)
    axis = native._resolve_axis("apply_along_axis", axis, x.ndim)
    lines, device = native.moveaxis(x, axis, -1), x.device
    outer = lines.shape[:-1]
    if 0 in outer:
        raise ValueError(f"apply_along_axis: an array of shape {x.shape} has no line to learn the results' shape from")
    first, *others = (
        _operand(func1d(lines[index], *args, **kwargs), device).copy()
        for index in itertools.product(*map(range, outer))
    )
    shape, dtype = first.shape, first.dtype
    others = [each if each.shape == shape else native.broadcast_to(each, shape) for each in others]
    results = native.stack([first, *others]).astype(dtype, copy=False).reshape(outer + shape)
    return (
        native.moveaxis(results, range(len(outer), results.ndim), range(axis, axis + len(shape))) if shape else results
    )


def apply_over_axes(func: Callable[[Array, int], Values], a: Values, axes: int | Sequence[int]) -> Array:
    """Calls `func(a, axis)` for each axis in turn, on the last result. A dropped axis comes back with length 1."""
    x = _operand(a)
    for axis in integers(axes):
        axis = native._resolve_axis("apply_over_axes", axis, x.ndim)
        result = _operand(func(x, axis), x.device)
        if result.ndim not in (x.ndim, x.ndim - 1):
            raise ValueError(f"apply_over_axes: the function gave {result.ndim} axes for an array with {x.ndim}")
        x = result if result.ndim == x.ndim else native.expand_dims(result, axis)
    return x
