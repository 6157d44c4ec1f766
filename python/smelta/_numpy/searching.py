"""Finding, choosing and assigning elements, and sets."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _smelta as native
from .._arguments import array
from .._creation import asarray, upload_index
from .._manipulation import integers
from .._smelta import Array, Device, concat
from .._sorting import unique
from .arguments import Operand, Values, device_of, mask_of, operand, or_flattened, parameter, parameters, spread

__all__ = [
    "argpartition", "argwhere", "compress", "copyto", "digitize", "extract", "flatnonzero", "intersect1d", "ix_",
    "lexsort", "partition", "put", "ravel_multi_index", "setdiff1d", "union1d", "unravel_index",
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


def flatnonzero(x: Array, /) -> Array:
    """The positions in the flattened array of the elements that aren't zero."""
    return operand("flatnonzero", x).reshape(-1).nonzero()[0]


def argwhere(x: Array, /) -> Array:
    """A row with the indices of each element that isn't zero.

    >>> sm.argwhere(sm.eye(2)).tolist()
    [[0, 0], [1, 1]]
    """
    x = operand("argwhere", x)
    return native.stack(x.nonzero(), 1) if x.ndim else flatnonzero(x)[:, None][:, :0]


def unravel_index(indices: _Indices, /, shape: int | Sequence[int]) -> tuple[Array, ...]:
    """For each axis of a shape, the indices of some positions in the flattened array. It waits to check their range."""
    return native._unravel_index(as_index(indices, None), shape)


def ravel_multi_index(multi_index: Any, /, dims: int | Sequence[int], mode: str = "raise") -> Array:
    """The inverse of `unravel_index`. An index out of range is an error, unless the mode is "wrap" or "clip"."""
    device = device_of(*multi_index)
    indices = [as_index(each, device) for each in multi_index]
    if mode != "raise" and len(indices) == len(lengths := integers(dims)):
        indices = [within("ravel_multi_index", *pair, mode, device) for pair in zip(indices, lengths, strict=True)]
    if not indices and not integers(dims):
        return native.zeros((), int)[()]
    return native._ravel_multi_index(indices, dims)


def ix_(*vectors: _Indices) -> tuple[Array, ...]:
    """Indices that pick every combination of some positions, or of masks, along each axis."""
    lines = [as_index(vector, device_of(*vectors)) for vector in vectors]
    if any(line.ndim != 1 for line in lines):
        raise ValueError(f"ix_: the indices must be vectors, not of the shapes {[line.shape for line in lines]}")
    return tuple(
        spread(flatnonzero(line) if line.dtype.kind == "b" else line, axis, len(lines))
        for axis, line in enumerate(lines)
    )


def compress(condition: _Indices, x: Array, /, axis: int | None = None) -> Array:
    """The slices along an axis, or the elements of the flattened array, at which a vector isn't zero."""
    x, axis = or_flattened("compress", operand("compress", x), axis)
    mask = as_index(condition, x.device)
    if mask.ndim != 1:
        raise ValueError(f"compress: the condition must be a vector, not of shape {mask.shape}")
    return native.take(x, flatnonzero(mask), axis)


def extract(condition: _Indices, x: Array, /) -> Array:
    """`compress`, with both flattened."""
    return compress(as_index(condition, operand("extract", x).device).reshape(-1), x)


def put(x: Array, /, ind: _Indices, v: Array | ArrayLike, mode: str = "raise") -> None:
    """Assigns, in place, to some positions of the flattened array. Too few values are repeated."""
    x = array(x)
    device = x.device
    values = asarray(v, x.dtype, device=None if isinstance(v, Array) else device)
    native._put(x, within("put", ind, x.size, mode, device), values)


def copyto(dst: Array, src: Values, casting: Any = "same_kind", where: Values = True) -> None:
    """Assigns `src` to `dst` wherever `where` is true, if NumPy's rule `casting` allows the change of type."""
    dst = array(dst)
    is_alike = isinstance(src, Array) and src.dtype is dst.dtype and casting == "same_kind"
    values = src if is_alike else _cast_for(dst, src, casting)
    if where is True:
        dst[...] = values
    else:
        native._assign_where(dst, mask_of("copyto", where, dst), values)


def _cast_for(dst: Array, src: Values, casting: Any) -> Any:
    values = parameter("copyto", src, dst.device)
    dtype = np.result_type(dst.dtype, src) if type(src) in (int, float, complex) else values.dtype
    if not np.can_cast(dtype, dst.dtype, casting):
        raise TypeError(f"copyto: {dtype} can't become {dst.dtype} under the rule {casting!r}")
    return asarray(src, dst.dtype, device=values.device)


def digitize(x: Operand, /, bins: Array | ArrayLike, right: bool = False) -> Array:
    """The bin of each element, between edges that ascend or descend. With `right`, a bin holds its greater edge."""
    x = operand("digitize", x, device_of(bins))
    edges = asarray(bins, device=device_of(bins, x))
    if edges.ndim != 1:
        raise ValueError(f"digitize: the edges must be a vector, not of shape {edges.shape}")
    side: Any = "left" if right else "right"
    if not (edges[1:] < edges[:-1]).any():
        return native.searchsorted(edges, x, side)
    if (edges[1:] > edges[:-1]).any():
        raise ValueError("digitize: the edges must ascend or descend")
    return edges.size - native.searchsorted(edges[::-1], x, side)


def lexsort(keys: Array | Sequence[Array], /, axis: int = -1) -> Array:
    """The positions that sort by the last key, and among its ties by the one before, and so on."""
    arrays = parameters("lexsort", *keys)
    if not arrays:
        raise TypeError("lexsort: there must be at least one key")
    if any(key.shape != arrays[0].shape for key in arrays):
        raise ValueError(f"lexsort: the keys must have one shape, not {[key.shape for key in arrays]}")
    order = native.argsort(arrays[0], axis)
    for key in arrays[1:]:
        order = native.sort_by_key(native.take_along_axis(key, order, axis), order, axis=axis)[1]
    return order


def partition(x: Array, /, kth: int | Sequence[int], axis: int | None = -1) -> Array:
    """A copy with the elements `kth` in their sorted places, and the lesser ones before. A GPU sorts: see `top_k`."""
    x, axis = or_flattened("partition", operand("partition", x), axis)
    return native._partition(x, integers(kth), axis)


def argpartition(x: Array, /, kth: int | Sequence[int], axis: int | None = -1) -> Array:
    """The positions that would partition an axis. A GPU sorts: see `top_k`."""
    x, axis = or_flattened("argpartition", operand("argpartition", x), axis)
    return native._argpartition(x, integers(kth), axis)


def union1d(ar1: Values, ar2: Values, /) -> Array:
    """The distinct elements of both, in ascending order."""
    distinct: Array = unique(concat(parameters("union1d", ar1, ar2), None))
    return distinct


def intersect1d(ar1: Values, ar2: Values, /, assume_unique: bool = False) -> Array:
    """The distinct elements that are in both, in ascending order."""
    pieces = [x if assume_unique else unique(x) for x in parameters("intersect1d", ar1, ar2)]
    both = native.sort(concat(pieces, None))
    return both[:-1][both[1:] == both[:-1]]


def setdiff1d(ar1: Values, ar2: Values, /, assume_unique: bool = False) -> Array:
    """The distinct elements of `ar1` that aren't in `ar2`: in ascending order, or with `assume_unique`, in theirs."""
    first, second = parameters("setdiff1d", ar1, ar2)
    distinct: Array = first.reshape(-1) if assume_unique else unique(first)
    return distinct[native.isin(distinct, second, invert=True)]
