"""Runs NumPy's ufuncs on Smelta's arrays."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

import smelta

from .. import _smelta as native
from .._arguments import array
from .._creation import asarray
from .._smelta import Array
from .arguments import device_of, in_order, operand, operands
from .out import accumulator, missing, store, store_whole
from .folds import REDUCE
from .searching import within
from .segments import REDUCEAT

_Function = Callable[..., Any]

_FUNCTIONS: dict[np.ufunc, _Function] = {
    ufunc: vars(smelta)[name].__wrapped__
    for name, ufunc in vars(np).items()
    if isinstance(ufunc, np.ufunc) and name in vars(smelta)
}

# By name, since SciPy is optional and slow to import.
_SCIPY_SPECIAL = {"erf": native.erf, "erfc": native.erfc, "expit": native.sigmoid, "gammaln": native.lgamma}

_ACCUMULATE: dict[str, _Function] = {
    "add": native.cumulative_sum,
    "multiply": native.cumulative_prod,
    "maximum": native.cumulative_max,
    "minimum": native.cumulative_min,
    "logical_or": lambda x, axis: native.cumulative_max(x.astype(bool), axis=axis),
    "logical_and": lambda x, axis: native.cumulative_min(x.astype(bool), axis=axis),
}


def __array_ufunc__(_: Array, ufunc: np.ufunc, method: str, /, *inputs: Any, **options: Any) -> Any:
    try:
        # This is also the way of `numpy.float32(2) * x`, so it is kept short.
        if method == "__call__" and not options:
            return (_FUNCTIONS.get(ufunc) or _from_scipy(ufunc))(*inputs)
        return apply(ufunc, method, *inputs, **options)
    except TypeError:
        if any(map(_has_own_ufuncs, (*inputs, *options.get("out", ())))):
            return NotImplemented
        raise


def apply(ufunc: np.ufunc, method: str, /, *inputs: Any, **options: Any) -> Any:
    if method in ("reduce", "accumulate", "reduceat") and options.get("out"):
        options["dtype"] = accumulator(inputs[0], options.get("dtype"), options["out"][0])
    return _METHODS[method](ufunc.__name__, _FUNCTIONS.get(ufunc) or _from_scipy(ufunc), *inputs, **options)


def _has_own_ufuncs(value: object) -> bool:
    """Whether it is of another library, such as pandas, which NumPy should ask next."""
    return hasattr(value, "__array_ufunc__") and not isinstance(value, Array | np.ndarray)


def _from_scipy(ufunc: np.ufunc) -> _Function:
    name = ufunc.__name__
    if name in _SCIPY_SPECIAL and "scipy.special" in sys.modules and getattr(np, name, None) is not ufunc:
        return _SCIPY_SPECIAL[name]
    raise missing(f"numpy.{name}" if getattr(np, name, None) is ufunc else f"the ufunc {name}")


def _call(
    name: str,
    function: _Function,
    *inputs: Any,
    out: tuple[object, ...] = (),
    where: object = True,
    dtype: DTypeLike | None = None,
    casting: Any = "same_kind",
    order: object = None,
    subok: object = None,
    **options: Any,
) -> Any:
    if unknown := options.keys() - ({"axis"} if name == "vecdot" else set()):
        raise missing(f"numpy.{name} with {', '.join(sorted(unknown))}")
    device = device_of(*inputs, *out, where)
    if device_of(*inputs) is None:
        inputs = (operand(name, inputs[0], device), *inputs[1:])
    results = function(*inputs, **options)
    # For a comparison or a test, `dtype` names only the result's type.
    if dtype is not None and not (np.dtype(dtype) == np.bool and getattr(results, "dtype", None) == np.bool):
        results = function(*(_cast(name, x, np.dtype(dtype), casting, device) for x in inputs), **options)
        if any(result.dtype != dtype for result in (results if isinstance(results, tuple) else [results])):
            raise TypeError(f"{name}: it can't give a result of {np.dtype(dtype)}")
    results = [in_order(result, order) for result in (results if isinstance(results, tuple) else [results])]
    for nth, target in enumerate(out):
        if target is not None:
            results[nth] = store(name, results[nth], target, where, casting)
    return results[0] if len(results) == 1 else tuple(results)


def _cast(name: str, value: Any, dtype: np.dtype[Any], casting: Any, device: native.Device | None) -> Array:
    own = np.result_type(dtype, value) if type(value) in (int, float, complex) else operand(name, value, device).dtype
    if not np.can_cast(own, dtype, casting):
        raise TypeError(f"{name}: an operand of {own} can't become {dtype} under the rule {casting!r}")
    return asarray(value, dtype, device=None if isinstance(value, Array) else device)


def _outer(name: str, function: _Function, x1: Any, x2: Any, **options: Any) -> Any:
    first, second = operands(name, x1, x2)
    return _call(name, function, first.reshape(first.shape + (1,) * second.ndim), second, **options)


def _reduce(name: str, _: _Function, x: Any, axis: Any = 0, out: tuple[object, ...] = (), **options: Any) -> Array:
    if name not in REDUCE:
        raise missing(f"numpy.{name}.reduce")
    x = operand(name, x)
    given = {key: value for key, value in options.items() if value is not vars(np)["_NoValue"]}
    result = REDUCE[name](x, None if x.ndim == 0 and axis == 0 else axis, **given)
    return store_whole(name, result, *out) if out else result


def _accumulate(
    name: str, _: _Function, x: Any, axis: int = 0, dtype: DTypeLike | None = None, out: tuple[object, ...] = ()
) -> Array:
    if name not in _ACCUMULATE:
        raise missing(f"numpy.{name}.accumulate")
    x = operand(name, x)
    result: Array = _ACCUMULATE[name](x if dtype is None else x.astype(dtype), axis=axis)
    result = result if dtype is None else result.astype(dtype)
    return store_whole(name, result, *out) if out else result


def _reduceat(
    name: str,
    _: _Function,
    x: Any,
    indices: Any,
    axis: int = 0,
    dtype: DTypeLike | None = None,
    out: tuple[object, ...] = (),
) -> Array:
    if name not in REDUCEAT:
        raise missing(f"numpy.{name}.reduceat")
    x = operand(name, x)
    axis = native._resolve_axis(name, axis, x.ndim)
    starts = within(name, indices, x.shape[axis], "raise", x.device)
    result = REDUCEAT[name](x if dtype is None else x.astype(dtype), starts, axis)
    result = result if dtype is None else result.astype(dtype)
    return store_whole(name, result, *out) if out else result


def _at(name: str, _: _Function, x: Any, key: Any, values: Any = None) -> None:
    if name not in ("add", "subtract", "maximum", "minimum"):
        raise missing(f"numpy.{name}.at")
    native._apply_at(name, array(x), key, asarray(values, device=device_of(values, x)))


_METHODS: dict[str, _Function] = {
    "__call__": _call,
    "outer": _outer,
    "reduce": _reduce,
    "accumulate": _accumulate,
    "reduceat": _reduceat,
    "at": _at,
}
