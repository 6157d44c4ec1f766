"""What can be asked of an array's shape and memory, and NumPy's further views of it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _smelta as native
from .._smelta import Array, _HostOnly, _operand
from .arguments import Values, resolve_axes

__all__ = [
    "fliplr",
    "flipud",
    "isfortran",
    "may_share_memory",
    "ndim",
    "require",
    "rot90",
    "shape",
    "shares_memory",
    "size",
]


def shape(a: Any) -> tuple[int, ...]:
    """The length of each axis."""
    return a.shape if isinstance(a, Array) else np.shape(a)


def ndim(a: Any) -> int:
    """The number of axes."""
    return a.ndim if isinstance(a, Array) else np.ndim(a)


def size(a: Any, axis: int | Sequence[int] | None = None) -> int:
    """The number of elements, or of those along some axes."""
    if axis is None and isinstance(a, Array):
        return a.size
    lengths = shape(a)
    return int(np.prod([lengths[one] for one in resolve_axes("size", axis, len(lengths))]))


def isfortran(a: Any) -> bool:
    """Whether it lies in column-major order, and not also in row-major order."""
    return bool(a.flags.f_contiguous and not a.flags.c_contiguous)


def shares_memory(a: object, b: object, /, max_work: int | None = None) -> bool:
    """Whether a write to one could show in the other."""
    if not (isinstance(a, Array) and isinstance(b, Array)):
        raise _HostOnly("shares_memory: only NumPy knows its own memory")
    return native._may_share_elements(a, b)


def may_share_memory(a: object, b: object, /, max_work: int | None = None) -> bool:
    """As `shares_memory`. A read-only NumPy array may be a snapshot, which scikit-learn then knows to copy."""
    for own, host in ((a, b), (b, a)):
        if isinstance(own, Array) and isinstance(host, np.ndarray):
            return not host.flags.writeable
    return shares_memory(a, b)


def require(a: Any, dtype: Any = None, requirements: Any = None) -> Array:
    """The array, or a copy, in the order "C" or "F", writable with "W", and no view with "O"."""
    letters = {word[0].upper() for word in requirements or ()}
    if not letters <= set("ACEFOW") or letters >= {"C", "F"}:
        raise ValueError(f"require: {requirements} can't all be met; the letters are A, C, E, F, O and W")
    order: Any = "C" if "C" in letters else "F" if "F" in letters else "K"
    x = native.asarray(a, dtype, order)
    is_lacking = "W" in letters and not x.flags.writeable or "O" in letters and x.base is not None
    return x.copy(order) if is_lacking else x


def flipud(m: Values) -> Array:
    """A view with the rows in reverse."""
    return native.flip(m, 0)


def fliplr(m: Values) -> Array:
    """A view with the columns in reverse."""
    return native.flip(m, 1)


def rot90(m: Values, k: int = 1, axes: Sequence[int] = (0, 1)) -> Array:
    """A view that is turned `k` right angles, from the first of two axes towards the second."""
    x = _operand(m)
    if len(plane := resolve_axes("rot90", axes, x.ndim)) != 2:
        raise ValueError(f"rot90: there must be two axes, not {len(plane)}")
    turned = x[...]
    for _ in range(k % 4):
        turned = native.flip(turned, plane[1]).swapaxes(*plane)
    return turned
