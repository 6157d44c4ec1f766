"""Filters that keep a signal's rate."""

import warnings
from typing import Any

import numpy as np

from ..._smelta import Array, _detrend, _filtfilt, _hilbert, _HostOnly, _lfilter, _medfilt, _operand, _savgol_filter
from ._arguments import coefficients, count, option, signal_beside
from ._design import savgol

IS_LINEAR = {"linear": True, "l": True, "constant": False, "c": False}
ENDS = {"odd": "antireflect", "even": "reflect", "constant": "edge", None: None}
_SAVGOL_MODES = {"mirror": "reflect", "constant": "constant", "nearest": "edge", "wrap": "wrap", "interp": None}


def lfilter(b: Any, a: Any, x: Any, axis: int = -1, zi: Any = None) -> Any:
    """Filters along an axis by the transfer function `b / a`. Given the delays `zi`, it returns the last ones too."""
    return _filter(coefficients(b), coefficients(a), signal_beside(x, zi, b, a), axis, zi)


def sosfilt(sos: Any, x: Any, axis: int = -1, zi: Any = None) -> Any:
    """Filters along an axis by sections of order 2. Given the delays `zi`, it returns the last ones too."""
    return _filter(coefficients(sos), None, signal_beside(x, zi, sos), axis, zi)


def _filter(b: Array, a: Array | None, x: Array, axis: int, zi: Any) -> Any:
    filtered = _lfilter(b, a, x, axis, None if zi is None else _operand(zi, "cpu"))
    return filtered[0] if zi is None else filtered


def filtfilt(
    b: Any,
    a: Any,
    x: Any,
    axis: int = -1,
    padtype: str | None = "odd",
    padlen: int | None = None,
    method: str = "pad",
    irlen: int | None = None,
) -> Array:
    """`lfilter` forwards and then backwards, which leaves no delay. The method "gust" is SciPy's."""
    if option("method", method, {"pad": False, "gust": True}):
        raise _HostOnly("Gustafsson's method is SciPy's")
    return _filtfilt(coefficients(b), coefficients(a), signal_beside(x, b, a), axis, *_padding(padtype, padlen))


def sosfiltfilt(sos: Any, x: Any, axis: int = -1, padtype: str | None = "odd", padlen: int | None = None) -> Array:
    """`sosfilt` forwards and then backwards, which leaves no delay."""
    return _filtfilt(coefficients(sos), None, signal_beside(x, sos), axis, *_padding(padtype, padlen))


def _padding(padtype: str | None, padlen: int | None) -> tuple[tuple[str, float], int | None]:
    mode = option("padtype", padtype, ENDS)
    return (mode or "edge", 0.0), 0 if mode is None else None if padlen is None else count("padlen", padlen)


def medfilt(volume: Any, kernel_size: Any = None) -> Array:
    """The median of a box of odd sizes around each element, with zeros past the edges."""
    x = _operand(volume)
    x = x if x.ndim else x.reshape(1)
    sizes = _sizes(kernel_size, x.ndim)
    if any(size > length for size, length in zip(sizes, x.shape, strict=False)):
        warnings.warn("kernel_size exceeds volume extent: the volume will be zero-padded.", stacklevel=2)
    return _medfilt(x, sizes)


def medfilt2d(input: Any, kernel_size: Any = 3) -> Array:
    """`medfilt` for a matrix."""
    x = _operand(input)
    if x.ndim != 2:
        raise ValueError(f"medfilt2d: the input must have 2 axes, not {x.ndim}")
    return _medfilt(x, _sizes(kernel_size, 2))


def _sizes(given: Any, ndim: int) -> list[int]:
    sizes = np.asarray(3 if given is None else given)
    return [count("kernel_size", size) for size in (sizes.tolist() if sizes.ndim else [sizes.item()] * ndim)]


def savgol_filter(
    x: Any,
    window_length: int,
    polyorder: int,
    deriv: int = 0,
    delta: float = 1.0,
    axis: int = -1,
    mode: str = "interp",
    cval: float = 0.0,
) -> Array:
    """The value, or a derivative, of the polynomial that best fits the window around each sample."""
    beyond = option("mode", mode, _SAVGOL_MODES)
    fit = savgol(window_length, polyorder, deriv, delta)
    return _savgol_filter(_operand(x), axis, fit, None if beyond is None else (beyond, cval))


def detrend(data: Any, axis: int = -1, type: str = "linear", bp: Any = 0, overwrite_data: bool = False) -> Array:
    """The data less its mean along an axis, or less a straight line for each piece between the breakpoints `bp`."""
    is_linear = option("the trend's type", type, IS_LINEAR)
    breaks = [count("a breakpoint", place) for place in np.ravel(bp).tolist()] if is_linear else []
    return _detrend(_operand(data), axis, is_linear, breaks)


def hilbert(x: Any, N: int | None = None, axis: int = -1) -> Array:
    """The analytic signal along an axis, whose imaginary part is the Hilbert transform."""
    return _hilbert(_operand(x), None if N is None else count("N", N, 1), axis)
