"""What NumPy's functions take as operands, masks and axes."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from numpy.typing import ArrayLike

from .._manipulation import integers
from .._smelta import Array, Device, _default_float, _operand, _resolve_axis, broadcast_to

Values: TypeAlias = Array | ArrayLike | Sequence[Any]
Axes: TypeAlias = int | Sequence[int] | None

default_float = _default_float


def scalar_if_bare(x: Array) -> Array:
    """A result, which is a scalar if it has no axes."""
    return x if x.ndim else x[()]


def device_of(*values: object) -> Device | None:
    for value in values:
        if isinstance(value, Array):
            return value.device
    return None


def mask_of(name: str, where: object, like: Array) -> Array:
    """NumPy's `where` argument, in the shape of `like`."""
    mask = _operand(where, like.device)
    if mask.dtype.kind != "b":
        raise TypeError(f"{name}: where must have bools, not {mask.dtype}")
    return broadcast_to(mask, like.shape)


def resolve_axes(name: str, axis: Axes, rank: int) -> tuple[int, ...]:
    """The axes that an argument names, counted from 0. `None` names them all."""
    if axis is None:
        return tuple(range(rank))
    axes = tuple([_resolve_axis(name, one, rank) for one in integers(axis)])
    if len(set(axes)) != len(axes):
        raise ValueError(f"{name}: the axes {axis} name one twice")
    return axes


def or_flattened(name: str, x: Array, axis: int | None) -> tuple[Array, int]:
    """The array and the axis for a function that flattens the array when `axis` is `None`."""
    return (x if x.ndim == 1 else x.reshape(-1), 0) if axis is None else (x, _resolve_axis(name, axis, x.ndim))


def along(axis: int, index: Any) -> tuple[Any, ...]:
    """The key that indexes one axis, which is counted from 0."""
    return (*(slice(None),) * axis, index)


def spread(vector: Array, axis: int, rank: int) -> Array:
    """A view of a vector that broadcasts along one axis of an array, which is counted from 0."""
    return vector.reshape((1,) * axis + (vector.size,) + (1,) * (rank - 1 - axis))
