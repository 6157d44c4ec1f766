"""Tells `dask.array` and Dask's local schedulers about Smelta's arrays, by being imported."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from dask.array import dispatch
from dask.array.chunk_types import register_chunk_type
from numpy.typing import DTypeLike, NDArray

from .. import _smelta as native
from .._numpy.arguments import Axes, default_float, device_of, resolve_axes
from .._smelta import Array, asarray, einsum, empty
from .tasks import finishing, mark_whole
from .wrapping import wraps_in

register_chunk_type(Array)
# Of mixed chunks, the highest picks the function. This lies between NumPy's and Dask's own.
Array.__array_priority__ = 1.0  # type: ignore[attr-defined]


def _concatenate(pieces: Iterable[Any], axis: int = 0) -> Array:
    """Dask makes some pieces itself, with NumPy."""
    pieces = list(pieces)
    device = device_of(*pieces)
    arrays = [piece if isinstance(piece, Array) else asarray(piece, device=device) for piece in pieces]
    joined = native.concat(arrays, axis)
    return mark_whole(joined) if all(x.size < joined.size for x in arrays) else joined


def _count(x: Array, axis: Axes = None, keepdims: bool = False, dtype: DTypeLike | None = None) -> Array:
    """The number of elements behind each result of a reduction."""
    axes = resolve_axes("numel", axis, x.ndim)
    shape = [1 if nth in axes else length for nth, length in enumerate(x.shape) if keepdims or nth not in axes]
    count = np.prod([x.shape[nth] for nth in axes], dtype=int).item()
    return native.full(shape, count, default_float(x) if dtype is None else dtype, device=x.device)


def _divide(x1: Any, x2: Any, dtype: DTypeLike | None = None) -> Array:
    quotient = native.divide(x1, x2)
    return quotient if dtype is None else quotient.astype(dtype, copy=False)


def _einsum(*operands: Any, dtype: DTypeLike | None = None, **_: object) -> Array:
    return einsum(*(x.astype(dtype) if dtype is not None and isinstance(x, Array) else x for x in operands))


def _percentile(x: Array, q: Iterable[float], method: Any = "linear") -> tuple[NDArray[Any] | None, int]:
    """Dask merges the chunks' few percentiles with NumPy."""
    if x.dtype.kind == "b":
        method = "nearest"
    return np.asarray(np.percentile(x, list(q), method=method)) if len(x) else None, len(x)


def _to_numpy(x: Array) -> NDArray[Any]:
    return np.array(x)


dispatch.concatenate_lookup.register(Array, _concatenate)
dispatch.divide_lookup.register(Array, _divide)
dispatch.einsum_lookup.register(Array, _einsum)
dispatch.empty_lookup.register(Array, empty)
dispatch.numel_lookup.register(Array, _count)
dispatch.percentile_lookup.register(Array, _percentile)
dispatch.tensordot_lookup.register(Array, native.tensordot)
dispatch.to_numpy_dispatch.register(Array, _to_numpy)


@wraps_in("dask.array", "percentile")
def _merge_on_host(
    own: Any, a: Any, q: Any, method: str = "linear", internal_method: str = "default", **kwargs: Any
) -> Any:
    """Told of Smelta's chunks, Dask would put `q` on their device, and join it to arrays on the default one."""
    if isinstance(getattr(a, "_meta", None), Array) and a.ndim == 1:
        a = type(a)(a.dask, a.name, a.chunks, meta=np.empty(0, a.dtype))
    return own(a, q, method, internal_method, **kwargs)


# A callback would run on the scheduler's one thread, and only for one `compute` at a time.
@wraps_in("dask.local", "execute_task")
def _execute_and_finish(
    own: Any, key: Any, task_info: Any, dumps: Any, loads: Any, get_id: Any, pack_exception: Any
) -> Any:
    def load(info: object) -> tuple[object, object]:
        task, inputs = loads(info)
        return finishing(task), inputs

    return own(key, task_info, dumps, load, get_id, pack_exception)


@wraps_in("dask.array.slicing", "setitem")
def _assign(own: Any, x: Any, v: Any, indices: list[Any]) -> Any:
    """Lazy indices hold the chunk's length for the positions in other chunks. Dask drops those only from NumPy's."""
    if isinstance(x, Array):
        indices = [
            index[index < length] if isinstance(index, Array) and index.dtype.kind != "b" else index
            for index, length in zip(indices, x.shape, strict=True)
        ]
    return own(x, v, indices)


@wraps_in("dask.array.chunk", "argtopk_preprocess")
def _pair_with_positions(own: Any, a: Any, idx: Any) -> Any:
    """Dask numbers the positions with NumPy."""
    return own(a, asarray(idx, device=a.device) if isinstance(a, Array) else idx)


@wraps_in("dask.array.reductions", "_custom_nanquantile")
def _nanquantile(
    own: Any,
    a: Any,
    q: Any,
    axis: Any = None,
    method: Any = "linear",
    keepdims: bool = False,
    weights: Any = None,
    **kwargs: Any,
) -> Any:
    """Dask's short cut for the last axis mixes in NumPy's arrays."""
    if isinstance(a, Array) and weights is None:
        return np.nanquantile(a, q, axis=axis, method=method, keepdims=keepdims, **kwargs)
    return own(a, q, axis, method, keepdims, weights, **kwargs)
