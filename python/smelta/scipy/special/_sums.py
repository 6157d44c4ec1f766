"""Functions of sums of exponentials."""

import operator
from typing import Any

import numpy as np

from ..._smelta import Array, _HostOnly, _logsumexp, _operands, _softmax


def _real(name: str, *operands: Any) -> list[Array]:
    arrays = _operands(*operands)
    if any(array.dtype.kind == "c" for array in arrays):
        raise _HostOnly(f"{name}: only SciPy takes complex numbers")
    return arrays


def _axes(axis: Any, ndim: int) -> list[int]:
    return (
        list(range(ndim))
        if axis is None
        else [operator.index(each) for each in (axis if np.iterable(axis) else [axis])]
    )


def logsumexp(a: Any, axis: Any = None, b: Any = None, keepdims: bool = False, return_sign: bool = False) -> Any:
    """`log(sum(b * exp(a)))`, without overflow. A negative sum gives NaN, unless its sign is returned too."""
    x, *others = _real("logsumexp", *([a] if b is None else [a, b]))
    x, weights = x.reshape(1) if x.ndim == 0 else x, others[0] if others else None
    if weights is not None and type(b) in (int, float) and x.dtype.kind == "f":
        weights = weights.astype(x.dtype)
    logarithm, sign = _logsumexp(x, weights, _axes(axis, max(array.ndim for array in [x, *others])), bool(keepdims))
    if return_sign:
        return logarithm, sign
    return logarithm if weights is None else np.where(sign < 0, np.nan, logarithm)[()]


def _normalised(name: str, values: Any, axis: Any) -> Array:
    (x,) = _real(name, values)
    if x.dtype.kind in "iu" and x.dtype.itemsize < 4:
        x = x.astype(np.promote_types(x.dtype, np.float16))
    return _softmax(x, _axes(axis, x.ndim), name == "log_softmax")


def softmax(x: Any, axis: Any = None) -> Array:
    """The exponentials, scaled to add up to 1 along some axes or all."""
    return _normalised("softmax", x, axis)


def log_softmax(x: Any, axis: Any = None) -> Array:
    """The logarithm of `softmax`, which doesn't underflow."""
    return _normalised("log_softmax", x, axis)
