"""What a ufunc does with its options, and its methods. What raises `_HostOnly` here is left to NumPy's."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .. import _smelta as native
from .._creation import asarray
from .._smelta import Array, Device, _HostOnly, _operand, _operands
from .arguments import Axes, along, device_of, resolve_axes, scalar_if_bare
from .out import accumulator, store, store_whole

_Function = Callable[..., Any]

_TESTS = {name for name, each in vars(np).items() if isinstance(each, np.ufunc) and "f->?" in " ".join(each.types)}
# The devices have reductions by these.
_FOLDS = {
    "add", "fmax", "fmin", "logaddexp", "logical_and", "logical_or", "logical_xor", "maximum", "minimum", "multiply",
}  # fmt: skip
# The order of their operands doesn't matter, so they fold as a tree.
_ASSOCIATIVE = {
    "bitwise_and", "bitwise_or", "bitwise_xor", "fmax", "fmin", "gcd", "hypot", "lcm", "logaddexp", "logaddexp2",
    "logical_xor",
}  # fmt: skip


def call(
    name: str,
    function: _Function,
    *inputs: Any,
    out: tuple[object, ...] = (),
    where: object = True,
    casting: Any = "same_kind",
    order: Any = None,
    dtype: DTypeLike | None = None,
    subok: object = None,
    **options: Any,
) -> Any:
    if name == "vecdot" and options.keys() <= {"axis"} or not any(options.values()):
        options = options if name == "vecdot" and "axis" in options else {}
    else:
        raise _HostOnly(f"{name}: only NumPy takes {', '.join(options)}")
    device = device_of(*inputs, *out, where)
    with Device(device):
        # For a comparison or a test, `dtype` names only the result's type.
        if dtype is None or np.dtype(dtype) == np.bool and name in _TESTS:
            results = function(*inputs, **options)
        else:
            cast = [_cast(name, x, native._dtype(dtype), casting) for x in inputs[: 1 if name == "ldexp" else None]]
            results = function(*cast, *inputs[len(cast) :], **options)
            if any(result.dtype != dtype for result in (results if isinstance(results, tuple) else [results])):
                raise _HostOnly(f"{name}: no device computes a result of {np.dtype(dtype)} from that type")
    results = [
        result if order is None or not result.ndim else asarray(result, order=order)
        for result in (results if isinstance(results, tuple) else [results])
    ]
    for nth, target in enumerate(out):
        if target is Ellipsis:
            results[nth] = asarray(results[nth])
        elif target is not None:
            results[nth] = store(name, results[nth], target, where, casting)
    return results[0] if len(results) == 1 else tuple(results)


def _cast(name: str, value: Any, dtype: np.dtype[Any], casting: Any) -> Array:
    own = np.result_type(dtype, value) if type(value) in (int, float, complex) else _operand(value).dtype
    if not np.can_cast(own, dtype, casting):
        raise TypeError(f"{name}: an operand of {own} can't become {dtype} under the rule {casting!r}")
    return asarray(value, dtype)


def outer(ufunc: _Function, A: Any, B: Any, **options: Any) -> Any:
    first, second = _operands(A, B)
    return ufunc(first.reshape(first.shape + (1,) * second.ndim), second, **options)


def _by_halves(ufunc: Any, x: Array, axis: Axes, keepdims: bool) -> Array:
    axes = resolve_axes(ufunc.__name__, axis, x.ndim)
    for one in axes:
        while (half := x.shape[one] // 2) > 0:
            pairs = ufunc(x[along(one, slice(half))], x[along(one, slice(half, 2 * half))])
            x = native.concat([pairs, x[along(one, slice(2 * half, None))]], one) if x.shape[one] % 2 else pairs
    return x.copy() if keepdims else scalar_if_bare(x.squeeze(axes).copy())


def reduce(
    ufunc: Any, array: Any, axis: Any, dtype: DTypeLike | None, out: Any, keepdims: bool, initial: Any, where: Any
) -> Any:
    name, x = ufunc.__name__, _operand(array)
    if name in _FOLDS:
        return native._reduce(name, x, axis, dtype, out, keepdims, initial, where)
    if name not in _ASSOCIATIVE or x.size == 0 or x.ndim == 0 or where is not True:
        raise _HostOnly(f"{name}.reduce goes in order")
    x = x if dtype is None else x.astype(dtype)
    result = _by_halves(ufunc, x, axis, keepdims)
    # An element alone is still combined with the identity, which takes the sign from a divisor.
    result = result if ufunc.identity is None else ufunc(result, _operand(ufunc.identity, x.device).astype(x.dtype))
    result = result if dtype is None else result.astype(dtype)
    result = result if initial is None else ufunc(result, asarray(initial, result.dtype, device=x.device))
    return result if out is None else store_whole(name, result, out)


_SCANS: dict[str, _Function] = {
    "add": native.cumulative_sum,
    "multiply": native.cumulative_prod,
    "maximum": native.cumulative_max,
    "minimum": native.cumulative_min,
    "logical_or": lambda x, axis: native.cumulative_max(x.astype(bool), axis=axis),
    "logical_and": lambda x, axis: native.cumulative_min(x.astype(bool), axis=axis),
}


def _by_doubling(ufunc: Any, x: Array, axis: int) -> Array:
    x, distance = x.astype(ufunc(x, x).dtype), 1
    while distance < x.shape[axis]:
        later = ufunc(x[along(axis, slice(-distance))], x[along(axis, slice(distance, None))])
        x, distance = native.concat([x[along(axis, slice(distance))], later], axis), 2 * distance
    return x


def accumulate(ufunc: Any, array: Any, axis: int, dtype: DTypeLike | None, out: Any) -> Any:
    name, x = ufunc.__name__, _operand(array)
    if (name not in _SCANS and name not in _ASSOCIATIVE) or x.ndim == 0:
        raise _HostOnly(f"{name}.accumulate goes in order")
    dtype, axis = accumulator(x, dtype, out), native._resolve_axis(name, axis, x.ndim)
    x = x if dtype is None else x.astype(dtype)
    result = _SCANS[name](x, axis=axis) if name in _SCANS else _by_doubling(ufunc, x, axis)
    result = result if dtype is None else result.astype(dtype)
    return result if out is None else store_whole(name, result, out)


def reduceat(ufunc: Any, array: Any, indices: Any, axis: int, dtype: DTypeLike | None, out: Any) -> Any:
    name, (x, starts) = ufunc.__name__, _operands(array, indices)
    if starts.size and starts.dtype.kind not in "biu":
        raise TypeError(f"{name}: indices must be integers, not {starts.dtype}")
    dtype, axis = accumulator(x, dtype, out), native._resolve_axis(name, axis, x.ndim)
    result = native._reduceat(name, x if dtype is None else x.astype(dtype), starts.astype(np.int64, copy=False), axis)
    result = result if dtype is None else result.astype(dtype)
    return result if out is None else store_whole(name, result, out)


def at(ufunc: Any, a: Any, indices: Any, b: Any) -> None:
    if not isinstance(a, Array) or b is None:
        raise _HostOnly(f"{ufunc.__name__}.at: the device needs an array of its own, and values")
    native._apply_at(ufunc.__wrapped__.__name__, a, indices, _operand(b, a.device))
