"""What the array's methods of these names call, with the array first."""

import builtins
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._creation import asarray
from .._smelta import Array, diagonal, full, trace
from . import searching
from .arguments import Operand, operand, scalar_if_bare
from .elementwise import round
from .searching import argpartition

__all__ = [
    "__round__",
    "argpartition",
    "compare_with_object",
    "compress",
    "diagonal",
    "fill",
    "partition",
    "put",
    "round",
    "trace",
]


def __round__(x: Array, ndigits: int | None = None, /) -> Any:
    if x.ndim:
        raise TypeError(f"round: only an array with no axes becomes a number; use smelta.round for the shape {x.shape}")
    if ndigits is not None and x.dtype.kind == "f" and abs(operator.index(ndigits)) <= np.finfo(x.dtype).precision:
        # NumPy rounds a scaled number, where Python rounds the exact one. Its shortest text has no stray digits.
        with np.errstate(over="ignore"):
            rounded = np.round(np.asarray(x), ndigits)
        if np.isfinite(rounded):
            return float(str(rounded))
    # Python would compute 10 ** -ndigits in full, though every number is zero by then.
    return builtins.round(x.item(), None if ndigits is None else max(ndigits, -400))


def compare_with_object(x: Array, other: Any, method: str) -> Any:
    """`==` or `!=`, element by element as in NumPy, with something that isn't an operand of arithmetic."""
    if hasattr(other, "__array_ufunc__") or hasattr(other, "__array_priority__"):
        # Another library's object is asked first.
        answer = getattr(other, method)(x)
        if answer is not NotImplemented or getattr(other, "__array_ufunc__", True) is None:
            return answer
    if other is None or isinstance(other, str):
        return scalar_if_bare(full(x.shape, method == "__ne__", device=x.device))
    host = np.asarray(other)
    if host.dtype.kind in "biufc":
        return getattr(x, method)(host)
    return scalar_if_bare(asarray(getattr(np.asarray(x), method)(host), device=x.device))


def compress(x: Array, /, condition: Array | ArrayLike, axis: int | None = None) -> Array:
    return searching.compress(condition, x, axis)


def fill(x: Array, value: Operand, /) -> None:
    if operand("fill", value, x.device).ndim:
        raise ValueError("fill: the value must be one number; assign an array with x[...] = value")
    x[...] = value


def partition(x: Array, /, kth: int | Sequence[int], axis: int = -1) -> None:
    x[...] = searching.partition(x, kth, axis)


def put(x: Array, /, indices: Array | ArrayLike, values: Array | ArrayLike, mode: str = "raise") -> None:
    searching.put(x, indices, values, mode)
