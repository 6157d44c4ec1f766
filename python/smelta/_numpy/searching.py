"""Finding, choosing and assigning elements, and sets."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from .. import _smelta as native
from .._creation import asarray, upload_index
from .._manipulation import integers
from .._smelta import Array, Device, _HostOnly, _operand, _operands
from .arguments import Values, device_of, mask_of, or_flattened, spread
from .out import store_whole

__all__ = [
    "argpartition", "argwhere", "choose", "compress", "copyto", "digitize", "extract", "flatnonzero", "intersect1d",
    "ix_", "lexsort", "mask_indices", "partition", "put", "ravel_multi_index", "setdiff1d",
    "setxor1d", "sort_complex", "union1d", "unravel_index",
]  # fmt: skip

_Indices = Array | ArrayLike


def as_index(indices: object, device: Device | None) -> Array:
    return indices if isinstance(indices, Array) else upload_index(indices, Device(device))


def _positions(name: str, indices: object, device: Device | None) -> Array:
    positions = as_index(indices, device)
    if positions.dtype.kind not in "biu":
        raise TypeError(f"{name}: indices must be integers, not {positions.dtype}")
    return positions.astype(np.int64, copy=False)


def within(name: str, indices: object, length: int, mode: str, device: Device | None) -> Array:
    """Indices that are wrapped or clipped to a length, or with the mode "raise", left as they are."""
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f"{name}: the mode must be 'raise', 'wrap' or 'clip', not {mode!r}")
    positions = _positions(name, indices, device)
    return positions % length if mode == "wrap" else positions.clip(0, length - 1) if mode == "clip" else positions


def _target(name: str, x: object) -> Array:
    """The array that a function writes to."""
    if isinstance(x, np.ndarray):
        raise _HostOnly(f"{name}: an array on the host is changed there")
    if not isinstance(x, Array):
        raise TypeError(f"{name}: what is written to must be an array, not {type(x).__name__}")
    return x


def _values_for(x: Array, values: object) -> Array:
    if isinstance(values, Array):
        return values if values.dtype is x.dtype else values.astype(x.dtype)
    return asarray(values, x.dtype, device=x.device)


def _is_column_major(name: str, order: str | None) -> bool:
    if order not in ("C", "F", "c", "f", None):
        raise ValueError(f"{name}: the order must be 'C' or 'F', not {order!r}")
    return order in ("F", "f")


def flatnonzero(a: Values) -> Array:
    """The positions in the flattened array of the elements that aren't zero."""
    x = _operand(a)
    return (x if x.ndim == 1 else x.reshape(-1)).nonzero()[0]


def argwhere(a: Values) -> Array:
    """A row with the indices of each element that isn't zero.

    >>> sm.argwhere(sm.eye(2)).tolist()
    [[0, 0], [1, 1]]
    """
    x = _operand(a)
    return native.stack(x.nonzero(), 1) if x.ndim else flatnonzero(x)[:, None][:, :0]


def mask_indices(n: int, mask_func: Callable[[Array, Any], Values], k: Any = 0) -> tuple[Array, ...]:
    """The indices of what a function such as `triu` keeps of a square matrix, given `k` as its second argument."""
    return _operand(mask_func(native.ones((n, n), int), k)).nonzero()


def unravel_index(indices: _Indices, shape: int | Sequence[int], order: str = "C") -> tuple[Array, ...]:
    """For each axis of a shape, the indices of some positions in the flattened array. It waits to check their range."""
    if order != "C" and _is_column_major("unravel_index", order):
        return unravel_index(indices, integers(shape)[::-1])[::-1]
    return native._unravel_index(_operand(indices), shape)


def ravel_multi_index(
    multi_index: Any, dims: int | Sequence[int], mode: str | Sequence[str] = "raise", order: str = "C"
) -> Array:
    """The inverse of `unravel_index`. An index out of range is an error, unless its axis's mode is "wrap" or "clip"."""
    name, indices = "ravel_multi_index", _operands(*multi_index)
    if mode != "raise" and len(indices) == len(lengths := integers(dims)):
        if len(modes := [mode] * len(lengths) if isinstance(mode, str) else mode) != len(lengths):
            raise ValueError(f"{name}: there are {len(modes)} modes for {len(lengths)} axes")
        indices = [within(name, *each, None) for each in zip(indices, lengths, modes, strict=True)]
    if not indices and not integers(dims):
        return native.zeros((), int)[()]
    if order != "C" and _is_column_major(name, order):
        indices, dims = indices[::-1], integers(dims)[::-1]
    return native._ravel_multi_index(indices, dims)


def ix_(*args: _Indices) -> tuple[Array, ...]:
    """Indices that pick every combination of some positions, or of masks, along each axis."""
    lines = _operands(*args)
    for axis, (line, given) in enumerate(zip(lines, args, strict=True)):
        if line.ndim != 1:
            raise ValueError(f"ix_: the indices must be vectors, not of shape {line.shape}")
        if not (line.size or hasattr(given, "dtype")):
            line = line.astype(int)
        lines[axis] = spread(flatnonzero(line) if line.dtype.kind == "b" else line, axis, len(lines))
    return tuple(lines)


def compress(condition: _Indices, a: Values, axis: int | None = None, out: Array | None = None) -> Array:
    """The slices along an axis, or the elements of the flattened array, at which a vector isn't zero."""
    mask, x = _operands(condition, a)
    x, axis = or_flattened("compress", x, axis)
    if mask.ndim != 1:
        raise ValueError(f"compress: the condition must be a vector, not of shape {mask.shape}")
    kept = x[mask] if mask.shape == x.shape and mask.dtype.kind == "b" else native.take(x, mask.nonzero()[0], axis)
    return kept if out is None else store_whole("compress", kept, out)


def extract(condition: Values, arr: Values) -> Array:
    """`compress`, with both flattened."""
    mask, x = _operands(condition, arr)
    return compress(mask.reshape(-1), x)


def choose(a: _Indices, choices: Any, out: Array | None = None, mode: str = "raise") -> Array:
    """At each position, the choice that `a` names there. All broadcast. The modes are those of `put`.

    >>> sm.choose([1, 0, 1], [[1, 2, 3], -1]).tolist()
    [-1, 2, -1]
    """
    options = list(_operand(choices, device_of(a)) if isinstance(choices, np.ndarray) else choices)
    names = _operand(a, device_of(*options))
    if mode != "raise":
        names = within("choose", names, len(options), mode, None)
    chosen = native._choose(names, options)
    return chosen if out is None else store_whole("choose", chosen, out)


def put(a: Array, ind: _Indices, v: Array | ArrayLike, mode: str = "raise") -> None:
    """Assigns, in place, to some positions of the flattened array. Too few values are repeated."""
    x = _target("put", a)
    native._put(x, within("put", ind, x.size, mode, x.device), _values_for(x, v))


def copyto(dst: Array, src: Values, casting: Any = "same_kind", where: Values = True) -> None:
    """Assigns `src` to `dst` wherever `where` is true, if NumPy's rule `casting` allows the change of type."""
    dst = _target("copyto", dst)
    is_alike = isinstance(src, Array) and src.dtype is dst.dtype and casting == "same_kind"
    values = src if is_alike else _cast_for(dst, src, casting)
    if where is True:
        dst[...] = values
    else:
        native._assign_where(dst, mask_of("copyto", where, dst), values)


def _cast_for(dst: Array, src: Values, casting: Any) -> Any:
    values = _operand(src, dst.device)
    dtype = np.result_type(dst.dtype, src) if type(src) in (int, float, complex) else values.dtype
    if not np.can_cast(dtype, dst.dtype, casting):
        raise TypeError(f"copyto: {dtype} can't become {dst.dtype} under the rule {casting!r}")
    return asarray(src, dst.dtype, device=values.device)


def digitize(x: Values, bins: Values, right: bool = False) -> Array:
    """The bin of each element, between edges that ascend or descend. With `right`, a bin holds its greater edge."""
    return native._digitize(x, bins, bool(right))


def lexsort(keys: Values | Sequence[Values], axis: int = -1) -> Array:
    """The positions that sort by the last key, and among its ties by the one before, and so on."""
    return native._lexsort(keys, axis)


def sort_complex(a: Values) -> Array:
    """The elements as complex numbers, sorted along the last axis by their real and then their imaginary parts."""
    x = native.sort(_operand(a))
    if x.dtype.kind == "c":
        return x
    is_narrow = x.dtype.kind in "iu" and x.dtype.itemsize <= 2
    return x.astype(np.complex64 if is_narrow else np.promote_types(native._default_float(x), np.complex64))


def _to_partition(name: str, a: Values, axis: int | None, kind: str, order: object) -> tuple[Array, int]:
    if kind != "introselect":
        raise ValueError(f"{name}: the kind must be 'introselect', not {kind!r}")
    x = _operand(a)
    if order is not None:
        raise ValueError(f"{name}: the array has no fields, so order must be None")
    return (x.reshape(-1), 0) if axis is None else (x, axis)


def partition(
    a: Values, kth: int | Sequence[int], axis: int | None = -1, kind: str = "introselect", order: None = None
) -> Array:
    """A copy with the elements `kth` in their sorted places, and the lesser ones before. A GPU sorts: see `top_k`."""
    x, axis = _to_partition("partition", a, axis, kind, order)
    return native._partition(x, integers(kth), axis)


def argpartition(
    a: Values, kth: int | Sequence[int], axis: int | None = -1, kind: str = "introselect", order: None = None
) -> Array:
    """The positions that would partition an axis. A GPU sorts: see `top_k`."""
    x, axis = _to_partition("argpartition", a, axis, kind, order)
    return native._argpartition(x, integers(kth), axis)


def union1d(ar1: Values, ar2: Values) -> Array:
    """The distinct elements of both, in ascending order."""
    return native._of_sets("union1d", ar1, ar2, False)


@overload
def intersect1d(
    ar1: Values, ar2: Values, assume_unique: bool = False, return_indices: Literal[False] = False
) -> Array: ...
@overload
def intersect1d(
    ar1: Values, ar2: Values, assume_unique: bool = False, *, return_indices: Literal[True]
) -> tuple[Array, Array, Array]: ...
def intersect1d(
    ar1: Values, ar2: Values, assume_unique: bool = False, return_indices: bool = False
) -> Array | tuple[Array, Array, Array]:
    """The distinct elements that are in both, in ascending order, and if asked, where each first occurs in either."""
    if return_indices:
        return native._intersection_with_indices(ar1, ar2, bool(assume_unique))
    return native._of_sets("intersect1d", ar1, ar2, bool(assume_unique))


def setdiff1d(ar1: Values, ar2: Values, assume_unique: bool = False) -> Array:
    """The distinct elements of `ar1` that aren't in `ar2`: in ascending order, or with `assume_unique`, in theirs."""
    return native._of_sets("setdiff1d", ar1, ar2, bool(assume_unique))


def setxor1d(ar1: Values, ar2: Values, assume_unique: bool = False) -> Array:
    """The distinct elements that are in just one of the two, in ascending order."""
    return native._of_sets("setxor1d", ar1, ar2, bool(assume_unique))
