"""The reductions with all of NumPy's options, for its functions and for its ufuncs' `reduce`."""

import math
from collections.abc import Callable

from numpy.typing import DTypeLike

from .. import _smelta as native
from .._creation import asarray
from .._smelta import Array
from .arguments import Axes, Operand, inexact, mask_of, operand, resolve_axes, scalar_if_bare

_Function = Callable[..., Array]


def _fold(name: str, fold: _Function, combine: _Function, identity: float | None) -> _Function:
    """A reduction. `combine` joins its result with `initial`, and `identity` stands in for what `where` leaves out."""

    def reduce(
        x: Array,
        /,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        keepdims: bool = False,
        initial: Operand | None = None,
        where: object = True,
    ) -> Array:
        x = operand(name, x)
        x = x if dtype is None else x.astype(dtype)
        if where is not True:
            if identity is None and initial is None:
                raise ValueError(f"{name}: it has no identity, so where needs an initial value")
            idle = asarray(initial if identity is None else identity, x.dtype, device=x.device)
            x = native.where(mask_of(name, where, x), x, idle)
        if identity is None and initial is not None and x.size == 0:
            shape = x.sum(axis, keepdims=bool(keepdims)).shape
            return scalar_if_bare(native.full(shape, initial, x.dtype, device=x.device))
        result = fold(x, axis, keepdims=bool(keepdims))
        result = result if dtype is None else result.astype(dtype)
        return result if initial is None else combine(result, asarray(initial, result.dtype, device=x.device))

    return reduce


def _parity(x: Array, axis: Axes, keepdims: bool) -> Array:
    return x.astype(bool).sum(axis, keepdims=keepdims) % 2 == 1


def _log_sum(x: Array, axis: Axes, keepdims: bool) -> Array:
    x = inexact(x)
    if x.size == 0:
        return native.log(x.sum(axis, keepdims=keepdims))
    peak = x.max(axis, keepdims=True)
    shift = native.where(native.isfinite(peak), peak, 0)
    total = native.log(native.exp(x - shift).sum(axis, keepdims=True)) + shift
    return total if keepdims else scalar_if_bare(total.squeeze(resolve_axes("logaddexp", axis, x.ndim)))


def _mean(
    x: Array, /, axis: Axes = None, dtype: DTypeLike | None = None, keepdims: bool = False, where: object = True
) -> Array:
    x = operand("mean", x)
    if where is True:
        return x.mean(axis, dtype, keepdims=bool(keepdims))
    return native._masked_mean(x, mask_of("mean", where, x), axis, dtype, bool(keepdims))


def _spread(name: str) -> _Function:
    def reduce(
        x: Array,
        /,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        ddof: float = 0,
        keepdims: bool = False,
        where: object = True,
        correction: float = 0,
    ) -> Array:
        x = operand(name, x)
        if where is True:
            method: _Function = getattr(x, name)
            return method(axis, dtype, ddof=ddof, keepdims=bool(keepdims), correction=correction)
        variance = native._masked_variance(x, mask_of(name, where, x), axis, dtype, ddof + correction, bool(keepdims))
        return native.sqrt(variance) if name == "std" else variance

    return reduce


FOLDS: dict[str, _Function] = {
    "sum": _fold("sum", native.sum, native.add, 0),
    "prod": _fold("prod", native.prod, native.multiply, 1),
    "max": _fold("max", native.max, native.maximum, None),
    "min": _fold("min", native.min, native.minimum, None),
    "any": _fold("any", native.any, native.logical_or, 0),
    "all": _fold("all", native.all, native.logical_and, 1),
    "mean": _mean,
    "var": _spread("var"),
    "std": _spread("std"),
}

REDUCE: dict[str, _Function] = {
    "add": FOLDS["sum"],
    "multiply": FOLDS["prod"],
    "maximum": FOLDS["max"],
    "minimum": FOLDS["min"],
    "fmax": _fold("fmax", native.nanmax, native.fmax, None),
    "fmin": _fold("fmin", native.nanmin, native.fmin, None),
    "logaddexp": _fold("logaddexp", _log_sum, native.logaddexp, -math.inf),
    "logical_or": FOLDS["any"],
    "logical_and": FOLDS["all"],
    "logical_xor": _fold("logical_xor", _parity, native.logical_xor, 0),
}
