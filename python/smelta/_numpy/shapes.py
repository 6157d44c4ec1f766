"""NumPy's further views of an array."""

from collections.abc import Sequence
from typing import Literal

from .. import _smelta as native
from .._smelta import Array
from .arguments import Operand, operand, resolve_axes

__all__ = ["fliplr", "flipud", "ndim", "ravel", "rot90", "shape", "size", "swapaxes", "transpose"]


def shape(x: Operand, /) -> tuple[int, ...]:
    """The length of each axis."""
    return operand("shape", x).shape


def ndim(x: Operand, /) -> int:
    """The number of axes."""
    return operand("ndim", x).ndim


def size(x: Operand, /, axis: int | None = None) -> int:
    """The number of elements, or the length of one axis."""
    x = operand("size", x)
    return x.size if axis is None else x.shape[native._resolve_axis("size", axis, x.ndim)]


def transpose(x: Operand, /, axes: Sequence[int] | None = None) -> Array:
    """A view with the axes in the order given, or else reversed."""
    return operand("transpose", x).transpose(axes)


def swapaxes(x: Array, /, axis1: int, axis2: int) -> Array:
    """A view with two axes swapped."""
    return operand("swapaxes", x).swapaxes(axis1, axis2)


def ravel(x: Operand, /, order: Literal["C", "F"] = "C") -> Array:
    """The elements along one axis, in row-major or column-major order: a view if they are consecutive, else a copy."""
    if order not in ("C", "F"):
        raise ValueError(f"ravel: the order must be 'C' or 'F', not {order!r}")
    x = operand("ravel", x)
    return (x if order == "C" else x.T).ravel()


def flipud(x: Array, /) -> Array:
    """A view with the rows in reverse."""
    return native.flip(operand("flipud", x), 0)


def fliplr(x: Array, /) -> Array:
    """A view with the columns in reverse."""
    return native.flip(operand("fliplr", x), 1)


def rot90(x: Array, /, k: int = 1, axes: Sequence[int] = (0, 1)) -> Array:
    """A view that is turned `k` right angles, from the first of two axes towards the second."""
    x = operand("rot90", x)
    if len(plane := resolve_axes("rot90", axes, x.ndim)) != 2:
        raise ValueError(f"rot90: there must be two axes, not {len(plane)}")
    turned = x[...]
    for _ in range(k % 4):
        turned = native.flip(turned, plane[1]).swapaxes(*plane)
    return turned
