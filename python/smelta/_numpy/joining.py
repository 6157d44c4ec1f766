"""Joining and splitting arrays, and adding or removing slices."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .. import _smelta as native
from .._creation import upload_index
from .._manipulation import integers
from .._smelta import Array, _operand, _operands, atleast_1d, atleast_2d, atleast_3d, concat
from .arguments import Axes, Values, device_of, resolve_axes
from .out import store_whole

__all__ = [
    "append", "array_split", "block", "column_stack", "concatenate", "delete", "dsplit", "dstack", "hsplit", "hstack",
    "insert", "resize", "rollaxis", "row_stack", "split", "trim_zeros", "vsplit", "vstack",
]  # fmt: skip

_Cuts = int | Sequence[int] | Array
_Places = int | slice | Array | ArrayLike


def cast_all(name: str, arrays: Iterable[Array], dtype: DTypeLike | None, casting: Any = "same_kind") -> list[Array]:
    """The arrays in a type, by default their common one, if NumPy's rule `casting` allows that."""
    arrays = list(arrays)
    if not arrays or (dtype is None and casting == "same_kind"):
        return arrays
    dtype = native.result_type(*arrays) if dtype is None else dtype
    for x in arrays:
        if not np.can_cast(x.dtype, dtype, casting):
            raise TypeError(f"{name}: {x.dtype} can't become {np.dtype(dtype)} under the rule {casting!r}")
    is_real = np.dtype(dtype).kind not in "bc"
    return [(x.real if is_real else x).astype(dtype, copy=False) for x in arrays]


def concatenate(
    arrays: Iterable[Values],
    /,
    axis: int | None = 0,
    out: Array | None = None,
    *,
    dtype: DTypeLike | None = None,
    casting: Any = "same_kind",
) -> Array:
    """As `concat`, in a type that may be chosen.

    >>> sm.concatenate([[0], sm.arange(1, 3)]).tolist()
    [0, 1, 2]
    """
    if out is None and dtype is None and casting == "same_kind":
        return concat(arrays, axis)
    if out is not None and dtype is not None:
        raise TypeError("concatenate: give only one of out and dtype")
    joined = concat(cast_all("concatenate", _operands(*arrays), getattr(out, "dtype", dtype), casting), axis)
    return joined if out is None else store_whole("concatenate", joined, out)


def hstack(tup: Iterable[Values], *, dtype: DTypeLike | None = None, casting: Any = "same_kind") -> Array:
    """Joins vectors end to end, and other arrays along their second axis."""
    pieces = [x if x.ndim else atleast_1d(x) for x in _operands(*tup)]
    return concat(cast_all("hstack", pieces, dtype, casting), 0 if pieces and pieces[0].ndim == 1 else 1)


def vstack(tup: Iterable[Values], *, dtype: DTypeLike | None = None, casting: Any = "same_kind") -> Array:
    """Joins arrays along their first axis, with each vector as a row."""
    return concat(cast_all("vstack", map(atleast_2d, _operands(*tup)), dtype, casting))


row_stack = vstack


def dstack(tup: Iterable[Values]) -> Array:
    """Joins arrays along their third axis, after `atleast_3d`."""
    return concat(map(atleast_3d, _operands(*tup)), 2)


def column_stack(tup: Iterable[Values]) -> Array:
    """Joins arrays along their second axis, with each vector as a column."""
    return concat([x.reshape(x.size, 1) if x.ndim < 2 else x for x in _operands(*tup)], 1)


def block(arrays: Any) -> Array:
    """Assembles nested lists of arrays. The innermost are joined along the last axis, and so on outwards."""

    def leaves(item: Any, depth: int) -> list[tuple[Any, int]]:
        if isinstance(item, tuple):
            raise TypeError("block: only lists arrange the blocks, and a tuple can't be one")
        if isinstance(item, list) and not item:
            raise ValueError("block: a list can't be empty")
        return (
            [leaf for part in item for leaf in leaves(part, depth + 1)] if isinstance(item, list) else [(item, depth)]
        )

    pieces, depths = zip(*leaves(arrays, 0), strict=True)
    if len(set(depths)) > 1:
        raise ValueError("block: the lists must all be nested to one depth")
    device, rank = device_of(*pieces), max(depths[0], *(getattr(piece, "ndim", 0) for piece in pieces))

    def joined(item: Any, axis: int) -> Array:
        if isinstance(item, list):
            return concat([joined(part, axis + 1) for part in item], axis)
        x = _operand(item, device)
        return x.reshape((1,) * (rank - x.ndim) + x.shape, copy=True)

    return joined(arrays, -depths[0])


def _with_axes(name: str, values: Values, least: int) -> Array:
    x = _operand(values)
    if x.ndim < least:
        raise ValueError(f"{name}: the array needs at least {least} axes, and has the shape {x.shape}")
    return x


def _parts(name: str, values: Values, cuts: _Cuts, axis: int) -> list[Array]:
    x = _operand(values)
    axis = native._resolve_axis(name, axis, x.ndim)
    length, before = x.shape[axis], (slice(None),) * axis
    if type(cuts) is not int and np.ndim(cuts):
        ends = [*integers(cuts), length]
    else:
        count = int(cuts)  # type: ignore[arg-type]
        if count <= 0:
            raise ValueError(f"{name}: the number of parts is {count}, and must be positive")
        least, longer = divmod(length, count)
        if longer and name == "split":
            raise ValueError(f"split: {count} parts don't divide a length of {length}; use array_split")
        ends = [*accumulate([least + 1] * longer + [least] * (count - longer))]
    return [x[(*before, slice(start, stop))] for start, stop in pairwise([0, *ends])]


def array_split(ary: Values, indices_or_sections: _Cuts, axis: int = 0) -> list[Array]:
    """Views of the parts between some positions along an axis, or of a number of parts that are as even as can be."""
    return _parts("array_split", ary, indices_or_sections, axis)


def split(ary: Values, indices_or_sections: _Cuts, axis: int = 0) -> list[Array]:
    """As `array_split`, but a number of parts must divide the axis evenly.

    >>> [part.tolist() for part in sm.split(sm.arange(4), 2)]
    [[0, 1], [2, 3]]
    """
    return _parts("split", ary, indices_or_sections, axis)


def hsplit(ary: Values, indices_or_sections: _Cuts) -> list[Array]:
    """`split` along the second axis, or along a vector."""
    x = _with_axes("hsplit", ary, 1)
    return _parts("split", x, indices_or_sections, 0 if x.ndim == 1 else 1)


def vsplit(ary: Values, indices_or_sections: _Cuts) -> list[Array]:
    """`split` along the first of two or more axes."""
    return _parts("split", _with_axes("vsplit", ary, 2), indices_or_sections, 0)


def dsplit(ary: Values, indices_or_sections: _Cuts) -> list[Array]:
    """`split` along the third axis."""
    return _parts("split", _with_axes("dsplit", ary, 3), indices_or_sections, 2)


def append(arr: Values, values: Values, axis: int | None = None) -> Array:
    """A copy with `values` joined to the end of an axis, or of the flattened array."""
    return concat((arr, values), axis)


def resize(a: Values, new_shape: int | Sequence[int]) -> Array:
    """A copy with the elements repeated or cut short to fill a shape."""
    return native._resize(a, new_shape)


def rollaxis(a: Values, axis: int, start: int = 0) -> Array:
    """A view in which an axis has moved to just before the one that was at `start`."""
    x = _operand(a)
    axis = native._resolve_axis("rollaxis", axis, x.ndim)
    start = start if start == x.ndim else native._resolve_axis("rollaxis", start, x.ndim)
    return native.moveaxis(x, axis, start - (axis < start))


def trim_zeros(filt: Values, trim: str = "fb", axis: Axes = None) -> Any:
    """A view without the slices of zeros at the front ("f") and back ("b") of some axes, or all. A list stays a list.

    It waits for the device.
    """
    x, ends = _operand(filt), str(trim).lower()
    if ends not in ("f", "b", "fb", "bf"):
        raise ValueError(f"trim_zeros: trim must be 'f', 'b' or 'fb', not {trim!r}")
    kept: list[Any] = [slice(None)] * x.ndim
    is_set = x.astype(bool)
    for own in resolve_axes("trim_zeros", axis, x.ndim):
        line = is_set if x.ndim == 1 else is_set.any(tuple(other for other in range(x.ndim) if other != own))
        if line.any():
            first, last = (int(side.argmax()) if end in ends else 0 for side, end in ((line, "f"), (line[::-1], "b")))
            kept[own] = slice(first, line.size - last)
        else:
            kept[own] = slice(0)
    return filt[kept[0]] if isinstance(filt, list | tuple) and x.ndim == 1 else x[(*kept, ...)]


def _places(obj: _Places, like: Array) -> int | Array:
    return obj if type(obj) is int or isinstance(obj, Array) else upload_index(obj, like.device)


def delete(arr: Values, obj: _Places, axis: int | None = None) -> Array:
    """A copy without the slices at some positions along an axis, or without some elements of the flattened array."""
    if type(obj) is int or isinstance(obj, slice):
        return native._delete(arr, obj, axis)
    x = _operand(arr, device_of(obj))
    is_integer = isinstance(obj, np.integer)
    return native._delete(x, int(obj) if is_integer else _places(obj, x), axis)  # type: ignore[arg-type]


def insert(arr: Values, obj: _Places, values: Values, axis: int | None = None) -> Array:
    """A copy with `values` before some positions along an axis, or in the flattened array. It keeps the type."""
    x = arr if isinstance(arr, Array) else _operand(arr, device_of(obj, values))
    if isinstance(obj, slice):
        length = x.size if axis is None else x.shape[native._resolve_axis("insert", axis, x.ndim)]
        obj = native.arange(*obj.indices(length), device=x.device)
    return native._insert(x, _places(obj, x), values, axis)
