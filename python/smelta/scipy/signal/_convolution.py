"""Convolution and correlation."""

import numbers
from typing import Any

import numpy as np

from ..._smelta import (
    Array,
    _convolve_2d,
    _convolve_nd,
    _correlation_lags,
    _fftconvolve,
    _HostOnly,
    _operands,
    _prefers_transforms,
)
from ._arguments import count, option

_BOUNDARIES = {
    "fill": "constant", "pad": "constant", "wrap": "wrap", "circular": "wrap", "symm": "symmetric",
    "symmetric": "symmetric",
}  # fmt: skip


def convolve(in1: Any, in2: Any, mode: str = "full", method: str = "auto") -> Array:
    """The convolution of two arrays with as many axes, by sums or by transforms, whichever costs less.

    >>> sm.scipy.signal.convolve([1, 2, 3], [1, 1], "same").tolist()
    [1, 3, 5]
    """
    a, b = _operands(in1, in2)
    return _convolve_nd(a, b, mode, method, False)


def correlate(in1: Any, in2: Any, mode: str = "full", method: str = "auto") -> Array:
    """The same as `convolve`, with `in2` reversed and conjugated."""
    a, b = _operands(in1, in2)
    return _convolve_nd(a, b, mode, method, True)


def choose_conv_method(in1: Any, in2: Any, mode: str = "full", measure: bool = False) -> Any:
    """The method that `convolve` would take on the operands' device. Nothing is timed, so `measure` adds no times."""
    a, b = _operands(in1, in2)
    method = "fft" if _prefers_transforms(a, b, mode) else "direct"
    return (method, {}) if measure else method


def correlation_lags(in1_len: int, in2_len: int, mode: str = "full") -> Array:
    """How far the second operand of `correlate` is shifted at each place of the result."""
    return _correlation_lags(count("in1_len", in1_len), count("in2_len", in2_len), mode)


def fftconvolve(in1: Any, in2: Any, mode: str = "full", axes: Any = None) -> Array:
    """The convolution along some axes by Fourier transforms. A long signal with a short filter goes in blocks."""
    a, b = _operands(in1, in2)
    if axes is not None:
        axes = np.atleast_1d(axes)
        if axes.ndim > 1 or axes.size and axes.dtype.kind not in "iu":
            raise ValueError("axes must be a scalar or iterable of integers")
        axes = axes.tolist()
    return _fftconvolve(a, b, mode, axes)


def oaconvolve(in1: Any, in2: Any, mode: str = "full", axes: Any = None) -> Array:
    """The same as `fftconvolve`, which uses blocks wherever they cost less."""
    return fftconvolve(in1, in2, mode, axes)


def convolve2d(in1: Any, in2: Any, mode: str = "full", boundary: str = "fill", fillvalue: Any = 0) -> Array:
    """The convolution of two matrices by sums. The first goes on past its edges as `boundary` says."""
    a, b = _operands(in1, in2)
    return _convolve_2d(a, b, mode, _beyond(boundary, fillvalue), False)


def correlate2d(in1: Any, in2: Any, mode: str = "full", boundary: str = "fill", fillvalue: Any = 0) -> Array:
    """The same as `convolve2d`, with `in2` reversed and conjugated."""
    a, b = _operands(in1, in2)
    return _convolve_2d(a, b, mode, _beyond(boundary, fillvalue), True)


def _beyond(boundary: str, fillvalue: Any) -> tuple[str, float]:
    if np.size(fillvalue) != 1:
        raise ValueError("`fillvalue` must be scalar or an array with one element")
    value = np.asarray(fillvalue).item()
    if not isinstance(value, numbers.Real) or isinstance(value, int) and float(value) != value:
        raise _HostOnly(f"the fill value {value!r} isn't a float")
    return option("boundary", boundary, _BOUNDARIES), float(value)
