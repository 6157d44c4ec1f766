"""Interpolation, derivatives, integrals and polynomials."""

import math
import operator
from typing import Any

from .. import _smelta as native
from .. import linalg
from .._dtypes import finfo, result_type
from .._smelta import Array, concat, zeros_like
from .._statistics import diff
from .arguments import (
    Axes,
    Operand,
    Values,
    along,
    inexact,
    is_number,
    operand,
    parameter,
    parameters,
    resolve_axes,
    spread,
    where,
)
from .matrices import vander

__all__ = ["gradient", "interp", "polyfit", "polyval", "trapezoid", "unwrap"]


def interp(
    x: Values,
    /,
    xp: Values,
    fp: Values,
    left: Operand | None = None,
    right: Operand | None = None,
    period: float | None = None,
) -> Array:
    """The values at `x` of the straight lines through the points `xp`, which ascend, and `fp`.

    Outside them it is `left` or `right`, by default the end's value. With a `period`, `x` and `xp` wrap around.

    >>> sm.interp(sm.asarray([0.5, 3.0]), [0, 1], [10, 20]).tolist()
    [15.0, 20.0]
    """
    x, xp, fp = parameters("interp", x, xp, fp)
    below = None if left is None else operand("interp", left, x.device)
    above = None if right is None else operand("interp", right, x.device)
    return native._interp(x, xp, fp, below, above, period)


def gradient(f: Array, /, *spacings: Values, axis: Axes = None, edge_order: int = 1) -> Any:
    """The derivative along each axis by central differences, as a tuple if there are several.

    A spacing is a number or a vector of coordinates, for each axis, or one number for all. At the ends the differences
    are one-sided, and of the order 1 or 2.
    """
    f = inexact(operand("gradient", f))
    axes = resolve_axes("gradient", axis, f.ndim)
    if len(spacings) <= 1 and all(is_number(one) or getattr(one, "ndim", 1) == 0 for one in spacings):
        spacings = (spacings or (1.0,)) * len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"gradient: there are {len(spacings)} spacings for {len(axes)} axes")
    if edge_order not in (1, 2):
        raise ValueError(f"gradient: edge_order must be 1 or 2, not {edge_order}")
    slopes = [_derivative(f, one, spacing, edge_order) for one, spacing in zip(axes, spacings, strict=True)]
    return slopes[0] if len(slopes) == 1 else tuple(slopes)


def _derivative(f: Array, axis: int, spacing: Any, edge_order: int) -> Array:
    length = f.shape[axis]
    if length <= edge_order:
        raise ValueError(f"gradient: axis {axis} needs at least {edge_order + 1} elements, and has {length}")

    def part(x: Array, start: int | None, stop: int | None) -> Array:
        return x[along(axis, slice(start, stop))]

    steps = spacing if type(spacing) in (int, float) else parameter("gradient", spacing, f.device)
    if getattr(steps, "ndim", 0) == 0:
        steps = steps if type(spacing) in (int, float) else inexact(steps)
        heads = tails = (steps, steps)
        middle = (part(f, 2, None) - part(f, None, -2)) / (2.0 * steps)
    elif steps.shape == (length,):
        # Integers are subtracted first, since time stamps have more digits than a float.
        steps = spread(inexact(diff(steps.astype(int) if steps.dtype.kind in "iu" else steps)), axis, f.ndim)
        heads, tails = (part(steps, 0, 1), part(steps, 1, 2)), (part(steps, -1, None), part(steps, -2, -1))
        left, centre, right = part(f, None, -2), part(f, 1, -1), part(f, 2, None)
        behind, ahead = part(steps, None, -1), part(steps, 1, None)
        # With even steps the centre has no weight, so a NaN there must not count.
        uneven = _parabola_slope(centre, (left, -behind), (right, ahead))
        middle = where((steps == heads[0]).all(), (right - left) / (2.0 * ahead), uneven)
    else:
        raise ValueError(f"gradient: coordinates of shape {steps.shape} don't match axis {axis}, of length {length}")

    def at_end(backwards: bool, near: Any, far: Any) -> Array:
        g, sign = native.flip(f, axis) if backwards else f, -1.0 if backwards else 1.0
        if edge_order == 1:
            return native.divide(part(g, 1, 2) - part(g, 0, 1), sign * near)
        return _parabola_slope(part(g, 0, 1), (part(g, 1, 2), sign * near), (part(g, 2, 3), sign * (near + far)))

    return concat([at_end(False, *heads), middle, at_end(True, *tails)], axis).astype(f.dtype)


def _parabola_slope(value: Array, first: tuple[Array, Any], second: tuple[Array, Any]) -> Array:
    """The slope at a point of the parabola through it and two others, each given as a value and a signed distance."""
    (f1, d1), (f2, d2) = first, second
    slope: Array = value * (-(d1 + d2) / (d1 * d2)) + f1 * (d2 / (d1 * (d2 - d1))) + f2 * (d1 / (d2 * (d1 - d2)))
    return slope


def trapezoid(y: Array, /, x: Values | None = None, dx: Operand = 1.0, axis: int = -1) -> Array:
    """The integral along an axis by the trapezoidal rule, over the coordinates `x`, or else points `dx` apart."""
    y = operand("trapezoid", y)
    axis = native._resolve_axis("trapezoid", axis, y.ndim)
    if x is not None:
        x = parameter("trapezoid", x, y.device)
        dx = spread(diff(x), axis, y.ndim) if x.ndim == 1 else diff(x, axis=axis - y.ndim)
    return (dx * (y[along(axis, slice(1, None))] + y[along(axis, slice(-1))]) / 2.0).sum(axis - y.ndim)


def unwrap(p: Array, /, discont: float | None = None, axis: int = -1, *, period: float = math.tau) -> Array:
    """Adds whole periods along an axis, so that no jump is greater than `discont` or half a period."""
    p = operand("unwrap", p)
    axis, jumps = native._resolve_axis("unwrap", axis, p.ndim), diff(p, axis=axis)
    is_whole = result_type(jumps, period).kind in "iu"
    half = period // 2 if is_whole else period / 2
    wrapped = (jumps + half) % period - half
    if not is_whole or period % 2 == 0:
        wrapped = where((wrapped == -half) & (jumps > 0), half, wrapped)
    corrections = where(abs(jumps) < (period / 2 if discont is None else discont), 0, wrapped - jumps)
    result = p.astype(corrections.dtype)
    result[along(axis, slice(1, None))] += corrections.cumsum(axis)
    return result


def polyval(p: Values, x: Values, /) -> Array:
    """The value at `x` of the polynomial with the coefficients `p`, the highest power's first."""
    p, x = parameters("polyval", p, x)
    result = zeros_like(x)
    for coefficient in p:
        result = result * x + coefficient
    return result


def polyfit(x: Values, y: Values, /, deg: int, rcond: float | None = None, *, w: Values | None = None) -> Array:
    """The coefficients of the polynomial that fits `y`, or each of its columns, by least squares.

    `w` multiplies each point's error. `rcond` is as in `linalg.lstsq`.
    """
    x, y = map(inexact, parameters("polyfit", x, y))
    if (deg := operator.index(deg)) < 0:
        raise ValueError(f"polyfit: the degree is {deg}, and can't be negative")
    if x.ndim != 1 or x.size == 0 or y.ndim not in (1, 2) or len(y) != len(x):
        raise TypeError(f"polyfit: x must be a vector with an element for each row of y, not {x.shape} and {y.shape}")
    powers = vander(x, deg + 1)
    if w is not None:
        weights = parameter("polyfit", w, x.device)
        if weights.shape != x.shape:
            raise TypeError(f"polyfit: weights of shape {weights.shape} don't match {x.size} points")
        powers, y = powers * weights[:, None], y * spread(weights, 0, y.ndim)
    # Columns of one length make a better conditioned problem.
    scales = linalg.vector_norm(powers, axis=0)
    fit = linalg.lstsq(powers / scales, y, x.size * finfo(x).eps if rcond is None else rcond)
    return fit.solution / spread(scales, 0, y.ndim)
