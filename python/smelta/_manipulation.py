"""Rearrangements that are composed of the native ones."""

import operator
from collections.abc import Iterable, Sequence
from typing import Any

from numpy.typing import ArrayLike

from ._smelta import (
    Array,
    _operand,
    _operands,
    _resolve_axis,
    _roll,
    _sliding_windows,
    _tile,
    broadcast_shapes,
    broadcast_to,
    reshape,
)

__all__ = ["broadcast_arrays", "roll", "sliding_window_view", "tile"]


def integers(values: Any) -> list[int]:
    """One integer or several, as a list."""
    if type(values) is int:
        return [values]
    is_several = type(values) is tuple or isinstance(values, Iterable) and getattr(values, "shape", None) != ()
    return list(map(operator.index, values if is_several else [values]))


def broadcast_arrays(*args: Array | ArrayLike, subok: bool = False) -> tuple[Array, ...]:
    """The arrays, all in the shape to which they broadcast. Those that had another shape become read-only views."""
    arrays = _operands(*args)
    shape = broadcast_shapes(*(x.shape for x in arrays))
    return tuple(x[...] if x.shape == shape else broadcast_to(x, shape) for x in arrays)


def roll(a: Array | ArrayLike, shift: int | Sequence[int], axis: int | Sequence[int] | None = None) -> Array:
    """Shifts the elements along some axes, or along the flattened array. Those that leave one end enter the other."""
    x = _operand(a)
    if axis is None:
        return reshape(_roll(x.flatten(), sum(integers(shift)) % max(x.size, 1), 0), x.shape, copy=True)
    shifts, axes = integers(shift), [_resolve_axis("roll", one, x.ndim) for one in integers(axis)]
    if len(shifts) == 1:
        shifts *= len(axes)
    elif len(axes) == 1:
        axes *= len(shifts)
    if len(shifts) != len(axes):
        raise ValueError(f"roll: {len(shifts)} shifts don't match {len(axes)} axes")
    result = x.copy()
    for distance, along in zip(shifts, axes, strict=True):
        result = _roll(result, distance % max(x.shape[along], 1), along)
    return result


def sliding_window_view(
    x: Array | ArrayLike,
    window_shape: int | Sequence[int],
    axis: int | Sequence[int] | None = None,
    *,
    subok: bool = False,
    writeable: bool = False,
) -> Array:
    """A read-only view of every window of `window_shape` over some axes, or over all.

    Those axes then count the windows' places, and new axes at the end run through a window. No element is stored twice.

    >>> sm.sliding_window_view(sm.arange(4), 3).tolist()
    [[0, 1, 2], [1, 2, 3]]
    """
    if writeable:
        raise ValueError("sliding_window_view: windows overlap, so they can't be writeable; write to the array itself")
    return _sliding_windows(_operand(x), window_shape, axis)


def tile(A: Array | ArrayLike, reps: int | Sequence[int]) -> Array:
    """Repeats the whole array along each axis. The shorter of its shape and `reps` gains leading ones."""
    return _tile(_operand(A), integers(reps))
