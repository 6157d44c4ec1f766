"""The ufuncs' `reduceat`. Those that the back ends can't reduce by are formulas of those that they can."""

import math
from collections.abc import Callable
from functools import partial

from .. import _smelta as native
from .._smelta import Array, _reduceat
from .arguments import inexact

_Function = Callable[[Array, Array, int], Array]


def _parity(x: Array, indices: Array, axis: int) -> Array:
    return _reduceat("sum", x.astype(bool), indices, axis) % 2 == 1


def _skipping_nan(name: str, identity: float, x: Array, indices: Array, axis: int) -> Array:
    if x.dtype.kind != "f":
        return _reduceat(name, x, indices, axis)
    is_nan = native.isnan(x)
    extremes = _reduceat(name, native.where(is_nan, identity, x), indices, axis)
    return native.where(_reduceat("all", is_nan, indices, axis), math.nan, extremes)


def _log_sum(x: Array, indices: Array, axis: int) -> Array:
    """Each segment is scaled by its own peak. They may overlap, so they are first laid end to end."""
    counts = _reduceat("sum", native.ones(x.shape[axis], bool, device=x.device), indices, 0)
    starts = counts.cumsum() - counts
    offsets = (indices.astype(int) - starts).repeat(counts)
    terms = inexact(x).take(offsets + native.arange(offsets.size, device=x.device), axis)
    peaks = _reduceat("max", terms, starts, axis)
    shifts = native.where(native.isfinite(peaks), peaks, 0)
    return native.log(_reduceat("sum", native.exp(terms - shifts.repeat(counts, axis)), starts, axis)) + shifts


REDUCEAT: dict[str, _Function] = {
    "add": partial(_reduceat, "sum"),
    "multiply": partial(_reduceat, "prod"),
    "maximum": partial(_reduceat, "max"),
    "minimum": partial(_reduceat, "min"),
    "logical_or": partial(_reduceat, "any"),
    "logical_and": partial(_reduceat, "all"),
    "logical_xor": _parity,
    "fmax": partial(_skipping_nan, "max", -math.inf),
    "fmin": partial(_skipping_nan, "min", math.inf),
    "logaddexp": _log_sum,
}
