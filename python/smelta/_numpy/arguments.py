"""What NumPy's functions take as operands, parameters and axes."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from .._creation import asarray
from .._dtypes import result_type
from .._manipulation import integers
from .._smelta import Array, Device, _default_float, _operand, _operands, _resolve_axis, broadcast_to
from .._smelta import where as native_where

Number: TypeAlias = complex | np.number[Any] | np.bool
Operand: TypeAlias = Array | Number
Values: TypeAlias = Operand | Sequence[Any]
Axes: TypeAlias = int | Sequence[int] | None

default_float = _default_float
_NUMBERS = (int, float, complex, np.number, np.bool)


def is_number(value: object) -> bool:
    """Whether it is one number on the host."""
    is_single = isinstance(value, _NUMBERS) and not isinstance(value, Array)
    return is_single or (isinstance(value, np.ndarray) and value.ndim == 0)


def is_host_data(value: object) -> bool:
    return isinstance(value, np.ndarray | list | tuple | range)


def operand(name: str, value: object, device: Device | None = None) -> Array:
    """An array as it is, a number as a scalar, and data on the host as a copy on `device` or the default one."""
    return _operand(value, device)


def scalar_if_bare(x: Array) -> Array:
    """A result, which is a scalar if it has no axes."""
    return x if x.ndim else x[()]


def where(condition: Operand, x1: Operand, x2: Operand) -> Array:
    """`where` within an element-wise formula. The public one gives an array even with no axes, as NumPy's does."""
    return scalar_if_bare(native_where(condition, x1, x2))


def in_order(x: Array, order: object) -> Array:
    """The array as NumPy's `order` would lay it out, which decides what later reshapes are views."""
    if order not in ("C", "F") or x.ndim == 0:
        return x
    return x.ravel().reshape(x.shape) if order == "C" else x.T.ravel().reshape(x.shape[::-1]).T


def device_of(*values: object) -> Device | None:
    for value in values:
        if isinstance(value, Array):
            return value.device
    return None


def operands(name: str, *values: object) -> list[Array]:
    """Each `operand`, on the device of the arrays among them."""
    return _operands(*values)


def promoted(name: str, *values: Any) -> list[Array]:
    """The operands in the type in which they combine, with Python's numbers weak."""
    arrays = operands(name, *values)
    if all(type(value) is Array and value.dtype == arrays[0].dtype for value in values):
        return arrays
    typed = [
        value if type(value) in (bool, int, float, complex) else x for value, x in zip(values, arrays, strict=True)
    ]
    dtype = result_type(*(typed if any(isinstance(value, Array) for value in typed) else arrays))
    return [
        asarray(value if is_number(value) else x, dtype, device=x.device)
        for value, x in zip(values, arrays, strict=True)
    ]


parameter, parameters = operand, operands


def mask_of(name: str, where: object, like: Array) -> Array:
    """NumPy's `where` argument, in the shape of `like`."""
    mask = parameter(name, where, like.device)
    if mask.dtype.kind != "b":
        raise TypeError(f"{name}: where must have bools, not {mask.dtype}")
    return broadcast_to(mask, like.shape)


def inexact(x: Array) -> Array:
    """The array, in the default float if it has bools or integers."""
    return x if x.dtype.kind in "fc" else x.astype(default_float(x))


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
