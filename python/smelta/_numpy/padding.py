"""Padding an array's edges."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _smelta as native
from .._smelta import Array, concat
from .arguments import along, operand
from .creation import linspace

__all__ = ["pad"]

_STATISTICS: dict[str, Callable[..., Array]] = {
    "maximum": native.max,
    "mean": native.mean,
    "median": native.median,
    "minimum": native.min,
}
# With their default options, these compute nothing.
_COPYING = ("constant", "edge", "empty", "reflect", "symmetric", "wrap")
# Each mode's option, and its default.
_OPTIONS: dict[str, dict[str, Any]] = {
    "constant": {"constant_values": 0},
    "edge": {},
    "empty": {},
    "linear_ramp": {"end_values": 0},
    "reflect": {"reflect_type": "even"},
    "symmetric": {"reflect_type": "even"},
    "wrap": {},
    **{name: {"stat_length": None} for name in _STATISTICS},
}


def pad(x: Array, /, pad_width: Any, mode: str = "constant", **options: Any) -> Array:
    """A copy with more elements at the ends of each axis.

    `pad_width` is one width, a pair for before and after, a pair for each axis, or a dict of those by axis. The modes
    are NumPy's, and their options take one value or pairs too: "constant" (`constant_values`), "edge", "wrap", "empty",
    "reflect" and "symmetric" (`reflect_type`), "linear_ramp" (`end_values`), and "maximum", "mean", "median" and
    "minimum" (`stat_length`).

    >>> sm.pad(sm.asarray([1, 2, 3]), (1, 2), "reflect").tolist()
    [2, 1, 2, 3, 2, 1]
    """
    x = operand("pad", x)
    if not isinstance(mode, str) or mode not in _OPTIONS:
        raise ValueError(f"pad: the mode {mode!r} isn't one of {', '.join(_OPTIONS)}")
    if not options and mode in _COPYING:
        return native._pad(x, _widths(pad_width, x.ndim), mode)
    if unknown := options.keys() - _OPTIONS[mode].keys():
        raise ValueError(f"pad: the mode {mode!r} takes no {', '.join(sorted(unknown))}")
    setting = next(iter((_OPTIONS[mode] | options).values()), 0)
    widths = _widths(pad_width, x.ndim)
    if mode == "constant":
        return native._pad_constant(x, widths, _constants(x, setting))
    if mode in _COPYING and setting != "odd":
        return native._pad(x, widths, mode)
    # The other modes compute new values.
    result, settings = x.copy(), _pairs(setting, x.ndim)
    for axis, (before, after) in enumerate(widths):
        if not (before or after):
            continue
        if x.shape[axis] == 0:
            raise ValueError(f"pad: axis {axis} is empty, so only a constant can extend it")
        if mode in ("reflect", "symmetric"):
            result = _mirrored_oddly(result, axis, before, after, mode == "symmetric")
        else:
            first, last = (_border(result, axis, end, widths[axis][end], mode, settings[axis][end]) for end in (0, 1))
            result = concat([first, result, last], axis)
    return result


def _is_single(values: Any) -> bool:
    return type(values) in (int, float) or isinstance(values, Array) and values.ndim == 0


def _pairs(values: Any, rank: int) -> list[list[Any]]:
    """For each axis, the value for before and the one for after."""
    if _is_single(values):
        return [[values, values]] * rank
    try:
        pairs: list[list[Any]] = np.broadcast_to(np.asarray(values), (rank, 2)).tolist()
    except ValueError:
        raise ValueError(f"pad: {values!r} isn't one value, a pair, or a pair for each of {rank} axes") from None
    return pairs


def _widths(pad_width: Any, rank: int) -> list[list[int]]:
    if type(pad_width) is int and 0 <= pad_width <= sys.maxsize:
        return [[pad_width, pad_width]] * rank
    if isinstance(pad_width, dict):
        by_axis = {native._resolve_axis("pad", axis, rank): _pairs(pair, 1)[0] for axis, pair in pad_width.items()}
        pad_width = [by_axis.get(axis, [0, 0]) for axis in range(rank)]
    widths = np.asarray(pad_width)
    if widths.dtype.kind not in "iu":
        raise TypeError(f"pad: the widths must be integers, not {widths.dtype}")
    if (widths < 0).any():
        raise ValueError(f"pad: the widths {widths.tolist()} can't be negative")
    return _pairs(widths, rank)


def _constants(x: Array, values: Any) -> list[list[Array]]:
    def constant(value: Any) -> Array:
        if isinstance(value, Array):
            return value
        # NumPy converts the value as `astype` does, so -1 suits an unsigned array.
        converted: Any = np.asarray(value).astype(x.dtype)
        return native.full((), converted, x.dtype, device=x.device)

    if _is_single(values):
        return _pairs(constant(values), x.ndim)
    return [[constant(value) for value in pair] for pair in _pairs(values, x.ndim)]


def _border(x: Array, axis: int, end: int, width: int, mode: str, setting: Any) -> Array:
    """What goes before an axis, if `end` is 0, or after it."""
    length, shape = x.shape[axis], (*x.shape[:axis], width, *x.shape[axis + 1 :])

    def outermost(count: int) -> Array:
        return x[along(axis, slice(max(length - count, 0), None) if end else slice(count))]

    if width == 0:
        return outermost(0)
    if mode == "linear_ramp":
        ramp = linspace(setting, native.squeeze(outermost(1), axis), width, False, dtype=x.dtype, axis=axis)
        return native.flip(ramp, axis) if end else ramp
    if setting is not None and setting < 0:
        raise ValueError(f"pad: stat_length is {setting}, and can't be negative")
    value = _STATISTICS[mode](x if setting is None else outermost(round(setting)), axis, keepdims=True)
    return native.broadcast_to((native.round(value) if x.dtype.kind in "iu" else value).astype(x.dtype), shape)


def _mirrored_oddly(x: Array, axis: int, before: int, after: int, repeats_edge: bool) -> Array:
    """Reflects through the point at each end, and again at the new ends until the widths are used up."""
    if x.shape[axis] == 1:
        return pad(x, {axis: (before, after)}, "edge")
    skipped = 0 if repeats_edge else 1
    period = x.shape[axis] - skipped
    while before or after:
        # Only whole periods are reflected, or the pattern would break where the two ends have grown unequally.
        reach = (x.shape[axis] - skipped) // period * period
        head, tail = min(before, reach), min(after, reach)
        backwards = native.flip(x, axis)
        first = native.flip(x[along(axis, slice(skipped, skipped + head))], axis)
        last = backwards[along(axis, slice(skipped, skipped + tail))]
        first, last = 2 * x[along(axis, slice(1))] - first, 2 * backwards[along(axis, slice(1))] - last
        x, before, after = concat([first.astype(x.dtype), x, last.astype(x.dtype)], axis), before - head, after - tail
    return x
