"""Changing a signal's rate."""

import operator
from typing import Any

import numpy as np

from ... import arange
from ..._smelta import Array, _decimate, _HostOnly, _operand, _resample_periodic, _resample_poly, _upfirdn
from ...fft import fftshift
from . import windows
from ._arguments import coefficients, count, option, signal_beside
from ._window_names import named_window


def upfirdn(
    h: Any, x: Any, up: int = 1, down: int = 1, axis: int = -1, mode: str = "constant", cval: float = 0
) -> Array:
    """Puts `up - 1` zeros after each sample, convolves with `h`, and keeps every `down`th result."""
    factors = count("up", int(up), 1), count("down", int(down), 1)
    return _upfirdn(_operand(h, "cpu"), signal_beside(x, h), *factors, axis, (mode.lower(), cval))


def resample_poly(
    x: Any,
    up: int,
    down: int,
    axis: int = 0,
    window: Any = ("kaiser", 5.0),
    padtype: str = "constant",
    cval: float | None = None,
) -> Array:
    """Resamples to `up / down` times the rate, with a low pass that is designed with `window`, or is that array."""
    if cval is not None and padtype != "constant":
        raise ValueError(f"cval has no effect when padtype is {padtype!r}")

    def scipys_window(length: int) -> Array:
        return windows.get_window(window, length, False, device="cpu")

    taps: object
    if isinstance(window, list | np.ndarray | Array):
        taps = coefficients(window)
    else:
        shape, is_symmetric = named_window(window, True)
        taps = shape if shape and is_symmetric else scipys_window
    factors = count("up", up, 1), count("down", down, 1)
    return _resample_poly(signal_beside(x, window), *factors, axis, taps, (padtype, cval or 0.0))


def decimate(
    x: Any, q: int, n: int | None = None, ftype: Any = "iir", axis: int = -1, zero_phase: bool = True
) -> Array:
    """Keeps every `q`th sample, after a filter of order `n` that stops what would alias."""
    if not isinstance(ftype, str):
        raise _HostOnly("a system such as a dlti is SciPy's")
    q, is_fir = count("q", operator.index(q), 1), option("ftype", ftype, {"iir": False, "fir": True})
    order = (20 * q if is_fir else 8) if n is None else count("n", operator.index(n))
    return _decimate(_operand(x), q, order, is_fir, axis, bool(zero_phase))


def resample(x: Any, num: int, t: Any = None, axis: int = 0, window: Any = None, domain: str = "time") -> Any:
    """Resamples a periodic signal to `num` samples by its spectrum. Given times `t`, it returns the new ones too."""
    is_spectrum, x = option("domain", domain, {"time": False, "freq": True}), signal_beside(x, window)
    axis = axis if x.ndim > 1 else 0
    length, num = x.shape[np.lib.array_utils.normalize_axis_index(axis, x.ndim)], count("num", num, 1)
    if callable(window):
        window = window(np.fft.fftfreq(length))
    elif window is not None and not hasattr(window, "shape"):
        window = fftshift(windows.get_window(window, length, device=x.device))
    y = _resample_periodic(x, num, axis, None if window is None else coefficients(window), is_spectrum)
    if t is None:
        return y
    t = _operand(t, x.device)
    return y, t[0] + (t[1] - t[0]) * (length / num) * arange(num, device=t.device)
