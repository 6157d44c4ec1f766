"""Joining and splitting arrays, and adding or removing slices."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .. import _smelta as native
from .._creation import asarray, upload_index
from .._manipulation import integers
from .._smelta import Array, atleast_1d, atleast_2d, atleast_3d, concat
from .arguments import Values, along, device_of, operand, or_flattened, parameter, parameters

__all__ = [
    "append", "array_split", "block", "column_stack", "concatenate", "delete", "dsplit", "dstack", "hsplit", "hstack",
    "insert", "split", "trim_zeros", "vsplit", "vstack",
]  # fmt: skip

_Cuts = int | Sequence[int] | Array
_Places = int | slice | Array | ArrayLike


def cast_all(name: str, arrays: Iterable[Array], dtype: DTypeLike | None) -> list[Array]:
    """The arrays in a type that may have less precision, but not be of a lower kind."""
    arrays = list(arrays)
    if dtype is None:
        return arrays
    for x in arrays:
        if not np.can_cast(x.dtype, dtype, "same_kind"):
            raise TypeError(f"{name}: {x.dtype} can't become {np.dtype(dtype)} without astype")
    return [x.astype(dtype, copy=False) for x in arrays]


def concatenate(arrays: Iterable[Values], /, axis: int | None = 0, *, dtype: DTypeLike | None = None) -> Array:
    """As `concat`, though an item may also be a list of numbers.

    >>> sm.concatenate([[0], sm.arange(1, 3)]).tolist()
    [0, 1, 2]
    """
    return concat(cast_all("concatenate", parameters("concatenate", *arrays), dtype), axis)


def hstack(arrays: Iterable[Values], /, *, dtype: DTypeLike | None = None) -> Array:
    """Joins vectors end to end, and other arrays along their second axis."""
    pieces = [atleast_1d(x) for x in parameters("hstack", *arrays)]
    return concat(cast_all("hstack", pieces, dtype), 0 if pieces and pieces[0].ndim == 1 else 1)


def vstack(arrays: Iterable[Values], /, *, dtype: DTypeLike | None = None) -> Array:
    """Joins arrays along their first axis, with each vector as a row."""
    return concat(cast_all("vstack", map(atleast_2d, parameters("vstack", *arrays)), dtype))


def dstack(arrays: Iterable[Values], /) -> Array:
    """Joins arrays along their third axis, after `atleast_3d`."""
    return concat(map(atleast_3d, parameters("dstack", *arrays)), 2)


def column_stack(arrays: Iterable[Values], /) -> Array:
    """Joins arrays along their second axis, with each vector as a column."""
    return concat([x.reshape(x.size, 1) if x.ndim < 2 else x for x in parameters("column_stack", *arrays)], 1)


def block(arrays: Any, /) -> Array:
    """Assembles nested lists of arrays. The innermost are joined along the last axis, and so on outwards."""

    def leaves(item: Any, depth: int) -> list[tuple[Any, int]]:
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
        x = operand("block", item, device)
        return x.reshape((1,) * (rank - x.ndim) + x.shape, copy=True)

    return joined(arrays, -depths[0])


def _parts(name: str, x: Array, cuts: _Cuts, axis: int) -> list[Array]:
    x = operand(name, x)
    axis = native._resolve_axis(name, axis, x.ndim)
    length, before = x.shape[axis], (slice(None),) * axis
    if type(cuts) is not int and np.ndim(cuts):
        ends = [*integers(cuts), length]
    else:
        [count] = integers(cuts)
        if count <= 0:
            raise ValueError(f"{name}: the number of parts is {count}, and must be positive")
        least, longer = divmod(length, count)
        if longer and name == "split":
            raise ValueError(f"split: {count} parts don't divide a length of {length}; use array_split")
        ends = [*accumulate([least + 1] * longer + [least] * (count - longer))]
    return [x[(*before, slice(start, stop))] for start, stop in pairwise([0, *ends])]


def array_split(x: Array, /, indices_or_sections: _Cuts, axis: int = 0) -> list[Array]:
    """Views of the parts between some positions along an axis, or of a number of parts that are as even as can be."""
    return _parts("array_split", x, indices_or_sections, axis)


def split(x: Array, /, indices_or_sections: _Cuts, axis: int = 0) -> list[Array]:
    """As `array_split`, but a number of parts must divide the axis evenly.

    >>> [part.tolist() for part in sm.split(sm.arange(4), 2)]
    [[0, 1], [2, 3]]
    """
    return _parts("split", x, indices_or_sections, axis)


def hsplit(x: Array, /, indices_or_sections: _Cuts) -> list[Array]:
    """`split` along the second axis, or along a vector."""
    return _parts("split", x, indices_or_sections, 0 if operand("hsplit", x).ndim == 1 else 1)


def vsplit(x: Array, /, indices_or_sections: _Cuts) -> list[Array]:
    """`split` along the first of two or more axes."""
    if operand("vsplit", x).ndim < 2:
        raise ValueError(f"vsplit: the array needs at least 2 axes, and has the shape {np.shape(x)}")
    return _parts("split", x, indices_or_sections, 0)


def dsplit(x: Array, /, indices_or_sections: _Cuts) -> list[Array]:
    """`split` along the third axis."""
    return _parts("split", x, indices_or_sections, 2)


def append(x: Values, /, values: Values, axis: int | None = None) -> Array:
    """A copy with `values` joined to the end of an axis, or of the flattened array."""
    return concat(parameters("append", x, values), axis)


def trim_zeros(x: Array, /, trim: str = "fb") -> Array:
    """A view without the slices of zeros at the front ("f") and back ("b") of each axis. It waits for the device."""
    x, ends = operand("trim_zeros", x), str(trim).lower()
    if ends not in ("f", "b", "fb", "bf"):
        raise ValueError(f"trim_zeros: trim must be 'f', 'b' or 'fb', not {trim!r}")
    kept = [
        slice(int(found.min()) if "f" in ends else 0, int(found.max()) + 1 if "b" in ends else None)
        if found.size
        else slice(0)
        for found in (x.nonzero() if x.ndim else ())
    ]
    return x[(*kept, ...)]


def _places(obj: _Places, length: int, like: Array) -> Array:
    if isinstance(obj, slice):
        return native.arange(*obj.indices(length), device=like.device)
    return obj if isinstance(obj, Array) else upload_index(obj, like.device)


def delete(x: Array, /, obj: _Places, axis: int | None = None) -> Array:
    """A copy without the slices at some positions along an axis, or without some elements of the flattened array."""
    x, axis = or_flattened("delete", operand("delete", x), axis)
    length = x.shape[axis]
    if type(obj) is int and -length <= obj < length:
        return concat([x[along(axis, slice(obj))], x[along(axis, slice(obj % length + 1, None))]], axis)
    is_kept = native.ones(length, bool, device=x.device)
    places = _places(obj, length, x)
    if places.dtype.kind == "b" and places.shape != (length,):
        raise ValueError(f"delete: a mask must be a vector of length {length}, not of shape {places.shape}")
    is_kept[places] = False
    return x[along(axis, is_kept)]


def insert(x: Array, /, obj: _Places, values: Values, axis: int | None = None) -> Array:
    """A copy with `values` before some positions along an axis, or in the flattened array. It keeps the type of `x`."""
    x, axis = or_flattened("insert", operand("insert", x), axis)
    length, new = x.shape[axis], asarray(parameter("insert", values, x.device), x.dtype)
    if type(obj) is int and -length <= obj <= length:
        return _inserted_at(x, obj, new, axis, is_bare=True)
    places = _places(obj, length, x)
    if places.dtype.kind == "b":
        if places.ndim != 1:
            raise ValueError(f"insert: a mask must be a vector, not of shape {places.shape}")
        places = places.nonzero()[0]
    if places.ndim > 1:
        raise ValueError(f"insert: the positions must be a number or a vector, not of shape {places.shape}")
    if ((places < -length) | (places > length)).any():
        raise IndexError(f"insert: a position is out of range for axis {axis}, of length {length}")
    places = native.where(places < 0, places.astype(int) + length, places.astype(int))
    if places.size == 1:
        return _inserted_at(x, int(places), new, axis, is_bare=places.ndim == 0)
    new = native.broadcast_to(new, (*x.shape[:axis], places.size, *x.shape[axis + 1 :]))
    # The sort is stable, so new slices come before the old one at their position, and keep their order.
    order = native.argsort(concat([places, native.arange(length, device=x.device)]))
    return native.take(concat([new, x], axis), order, axis)


def _inserted_at(x: Array, place: int, new: Array, axis: int, is_bare: bool) -> Array:
    """As in NumPy, with a bare position the first axis of the values counts the new slices."""
    new = new.reshape((1,) * (x.ndim - new.ndim) + new.shape)
    new = native.moveaxis(new, 0, axis) if is_bare and axis else new
    new = native.broadcast_to(new, (*x.shape[:axis], new.shape[axis], *x.shape[axis + 1 :]))
    return concat([x[along(axis, slice(place))], new, x[along(axis, slice(place, None))]], axis)
