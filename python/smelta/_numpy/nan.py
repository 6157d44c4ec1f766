"""Reductions that skip NaN. Where nothing else is left they give NumPy's result, without its warning."""

import math
from collections.abc import Callable

from numpy.typing import ArrayLike, DTypeLike

from .. import _smelta as native
from .._creation import asarray
from .._dtypes import result_type
from .._smelta import Array, isnan
from .._statistics import quantile
from .arguments import Axes, default_float, inexact, operand, resolve_axes, scalar_if_bare, where
from .statistics import as_fractions

__all__ = [
    "nanargmax", "nanargmin", "nancumprod", "nancumsum", "nanmax", "nanmean", "nanmedian", "nanmin", "nanpercentile",
    "nanprod", "nanquantile", "nanstd", "nansum", "nanvar",
]  # fmt: skip

# Hyndman and Fan's alpha and beta, for the methods that interpolate.
_PLOTTING_POSITIONS = {
    "interpolated_inverted_cdf": (0, 1),
    "hazen": (1 / 2, 1 / 2),
    "weibull": (0, 0),
    "median_unbiased": (1 / 3, 1 / 3),
    "normal_unbiased": (3 / 8, 3 / 8),
}


def _filled(name: str, x: Array, value: float) -> Array:
    x = operand(name, x)
    return where(isnan(x), value, x) if x.dtype.kind in "fc" else x


def nansum(x: Array, /, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False) -> Array:
    """`sum`, with NaN as 0.

    >>> sm.nansum(sm.asarray([1.0, sm.nan, 2.0])).item()
    3.0
    """
    return _filled("nansum", x, 0).sum(axis, dtype, keepdims=keepdims)


def nanprod(x: Array, /, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False) -> Array:
    """`prod`, with NaN as 1."""
    return _filled("nanprod", x, 1).prod(axis, dtype, keepdims=keepdims)


def nancumsum(x: Array, /, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
    """`cumsum`, with NaN as 0."""
    return _filled("nancumsum", x, 0).cumsum(axis, dtype)


def nancumprod(x: Array, /, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
    """`cumprod`, with NaN as 1."""
    return _filled("nancumprod", x, 1).cumprod(axis, dtype)


def nanmin(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The least element that isn't NaN, or NaN if all are."""
    return native._nanmin(operand("nanmin", x), axis, keepdims)


def nanmax(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The greatest element that isn't NaN, or NaN if all are."""
    return native._nanmax(operand("nanmax", x), axis, keepdims)


def _position(name: str, fold: Callable[..., Array], idle: float, x: Array, axis: int | None, keepdims: bool) -> Array:
    found = fold(_filled(name, x, idle), axis, keepdims=keepdims)
    if found.size and isnan(operand(name, x)).all(axis).any():
        raise ValueError(f"{name}: a slice has only NaNs")
    return found


def nanargmin(x: Array, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """`argmin`, with NaN as infinity. A slice of only NaNs is an error, so it waits for the device."""
    return _position("nanargmin", native.argmin, math.inf, x, axis, keepdims)


def nanargmax(x: Array, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """`argmax`, with NaN as minus infinity. A slice of only NaNs is an error, so it waits for the device."""
    return _position("nanargmax", native.argmax, -math.inf, x, axis, keepdims)


def masked_mean(x: Array, mask: Array, axis: Axes, dtype: DTypeLike | None, keepdims: bool) -> Array:
    """The mean of the elements at which `mask`, which has their shape, is true."""
    x = inexact(x) if dtype is None else x.astype(dtype)
    # A sum or a count would soon overflow float16.
    total = where(mask, x, 0).sum(axis, result_type(x, "float32"), keepdims=keepdims)
    return (total / mask.sum(axis, keepdims=keepdims).astype(total.real.dtype)).astype(x.dtype)


def masked_variance(
    x: Array, mask: Array, axis: Axes, dtype: DTypeLike | None, correction: float, keepdims: bool
) -> Array:
    """As `masked_mean`. It is NaN where the correction leaves no degree of freedom."""
    x = inexact(x) if dtype is None else x.astype(dtype)
    wide = x.astype(result_type(x, "float32"))
    gaps = where(mask, wide - masked_mean(wide, mask, axis, None, True), 0)
    squares = (gaps * gaps.conj()).real.sum(axis, keepdims=keepdims)
    freedom = mask.sum(axis, keepdims=keepdims).astype(squares.dtype) - float(correction)
    return where(freedom > 0, squares / freedom, math.nan).astype(x.real.dtype)


def _present(name: str, x: Array, dtype: DTypeLike | None) -> Array:
    x = operand(name, x)
    if dtype is not None and x.dtype.kind in "fc" and result_type(dtype).kind not in "fc":
        raise TypeError(f"{name}: for an array of {x.dtype}, dtype must be a floating-point type")
    return ~isnan(x)


def nanmean(x: Array, /, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False) -> Array:
    """The mean of the elements that aren't NaN."""
    return masked_mean(operand("nanmean", x), _present("nanmean", x, dtype), axis, dtype, keepdims)


def nanvar(
    x: Array,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
    correction: float = 0,
) -> Array:
    """The variance of the elements that aren't NaN. The divisor is their count less `ddof`, or `correction`."""
    if ddof and correction:
        raise ValueError("nanvar: correction and ddof mean the same, so give only one")
    return masked_variance(operand("nanvar", x), _present("nanvar", x, dtype), axis, dtype, ddof + correction, keepdims)


def nanstd(
    x: Array,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
    correction: float = 0,
) -> Array:
    """The square root of `nanvar`."""
    return native.sqrt(nanvar(operand("nanstd", x), axis, dtype, ddof=ddof, keepdims=keepdims, correction=correction))


def _sorted_rows(name: str, x: Array, axis: Axes, keepdims: bool) -> tuple[Array, Array, list[int]]:
    """A sorted row for each result, with its NaNs last; a column that counts the others; the results' shape."""
    axes = resolve_axes(name, axis, x.ndim)
    shape = [1 if one in axes else length for one, length in enumerate(x.shape) if keepdims or one not in axes]
    rows = native.moveaxis(x, axes, range(-len(axes), 0)).reshape(math.prod(shape), -1)
    return native.sort(rows), (~isnan(rows)).sum(1, keepdims=True), shape


def nanmedian(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The median of the elements that aren't NaN."""
    x = operand("nanmedian", x)
    if x.dtype.kind != "f" or x.size == 0:
        return native.median(x, axis, keepdims=keepdims)
    rows, counts, shape = _sorted_rows("nanmedian", x, axis, keepdims)
    middle = native.take_along_axis(rows, native.concat([(counts - 1) // 2, counts // 2], 1))
    return scalar_if_bare(where(middle[:, 0] == middle[:, 1], middle[:, 0], middle.mean(1)).reshape(shape))


def _quantile_positions(method: str, q: Array, counts: Array) -> Array:
    """Where each quantile lies among the sorted elements, counted from 0."""
    if method in _PLOTTING_POSITIONS:
        alpha, beta = _PLOTTING_POSITIONS[method]
        return counts * q + (alpha + q * (1 - alpha - beta)) - 1
    linear, step = (counts - 1) * q, counts * q - 1
    return {
        "linear": linear,
        "lower": native.floor(linear),
        "higher": native.ceil(linear),
        "nearest": native.round(linear),
        "midpoint": (native.floor(linear) + native.ceil(linear)) / 2,
        "inverted_cdf": native.ceil(step),
        "averaged_inverted_cdf": where(step % 1 == 0, step + 0.5, native.ceil(step)),
        "closest_observation": native.round(counts * q) - 1,
    }[method]


def nanquantile(
    x: Array, /, q: Array | ArrayLike, axis: Axes = None, *, method: str = "linear", keepdims: bool = False
) -> Array:
    """`quantile` of the elements that aren't NaN."""
    x = operand("nanquantile", x)
    if x.size == 0:
        return nanmean(x, axis, keepdims=keepdims)
    if x.dtype.kind != "f":
        return quantile(x, q, axis, method=method, keepdims=keepdims)
    # This checks `q` and the method, and gives the result's type and leading axes.
    model = quantile(native.zeros(1, x.dtype, device=x.device), q, method=method)
    rows, counts, shape = _sorted_rows("nanquantile", x, axis, keepdims)
    fractions = asarray(q, default_float(x), device=x.device).reshape(-1)
    last = native.maximum(counts - 1, 0).astype(fractions.dtype)
    positions = _quantile_positions(method, fractions, counts.astype(fractions.dtype)).clip(0, last)
    below, above = (
        native.take_along_axis(rows, rounded(positions).astype(int)).astype(model.dtype)
        for rounded in (native.floor, native.ceil)
    )
    share = (positions % 1).astype(model.dtype)
    # Starting from the nearer element keeps the result between the two.
    between = where(share < 0.5, below + (above - below) * share, above - (above - below) * (1 - share))
    return scalar_if_bare(where(share == 0, below, between).T.reshape([*model.shape, *shape], copy=True))


def nanpercentile(
    x: Array, /, q: Array | ArrayLike, axis: Axes = None, *, method: str = "linear", keepdims: bool = False
) -> Array:
    """`percentile` of the elements that aren't NaN."""
    fractions = as_fractions("nanpercentile", q)
    return nanquantile(operand("nanpercentile", x), fractions, axis, method=method, keepdims=keepdims)
