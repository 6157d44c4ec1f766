"""The design of filters. It is small work for the host, and gives NumPy's arrays."""

from typing import Any

import numpy as np

from ..._smelta import _butter, _firwin, _lfilter_zi, _savgol_coeffs
from . import windows
from ._arguments import coefficients, count, designed, option

_BANDS = {
    name: band
    for band, names in [
        ("lowpass", "l low lp"), ("highpass", "h high hp"), ("bandpass", "band bp pass"), ("bandstop", "bands bs stop")
    ]
    for name in [band, *names.split()]
}  # fmt: skip
_PASSES_ZERO = {True: True, False: False, "lowpass": True, "bandstop": True, "highpass": False, "bandpass": False}


def butter(N: int, Wn: Any, btype: str = "low", analog: bool = False, output: str = "ba", fs: Any = None) -> Any:
    """Butterworth's filter of order `N`, whose gain is 1/√2 at `Wn`. Unless the order is low, use `output="sos"`.

    >>> sm.scipy.signal.butter(1, 0.5, output="sos").round(6).tolist()[0][:2]
    [0.5, 0.5]
    """
    if analog and fs is not None:
        raise ValueError("fs cannot be specified for an analog filter")
    band, output = option("btype", btype.lower(), _BANDS), output.lower()
    arrays = list(map(designed, _butter(count("the order", N), band, _fractions(Wn, fs), bool(analog), output)))
    if output == "zpk":
        zeros, poles, gain = arrays
        return zeros if band.startswith("band") else zeros.real, poles, gain[0]
    return arrays[0] if output == "sos" else tuple(arrays)


def firwin(
    numtaps: int,
    cutoff: Any,
    *,
    width: float | None = None,
    window: Any = "hamming",
    pass_zero: bool | str = True,
    scale: bool = True,
    fs: Any = None,
) -> np.ndarray[Any, Any]:
    """A filter of linear phase by the window method. Bands that are passed and stopped alternate at the cutoffs."""
    cutoffs, passes_zero = _fractions(cutoff, fs), option("pass_zero", pass_zero, _PASSES_ZERO)
    if isinstance(pass_zero, str) and pass_zero.startswith("band") != (len(cutoffs) > 1):
        needed = "at least two elements" if pass_zero.startswith("band") else "one element"
        raise ValueError(f"cutoff must have {needed} if pass_zero is {pass_zero!r}")
    taper = windows.get_window(window if width is None else "boxcar", numtaps, False, device="cpu")
    width = None if width is None else _fractions(width, fs)[0]
    return designed(_firwin(taper, width, cutoffs, passes_zero, bool(scale)))


def lfilter_zi(b: Any, a: Any) -> np.ndarray[Any, Any]:
    """The `zi` at which `lfilter` rests while its input is 1."""
    return designed(_lfilter_zi(coefficients(b), coefficients(a)))


def sosfilt_zi(sos: Any) -> np.ndarray[Any, Any]:
    """The `zi` at which `sosfilt` rests while its input is 1."""
    return designed(_lfilter_zi(coefficients(sos), None))


def savgol_coeffs(
    window_length: int,
    polyorder: int,
    deriv: int = 0,
    delta: float = 1.0,
    pos: float | None = None,
    use: str = "conv",
    *,
    xp: Any = None,
    device: Any = None,
) -> np.ndarray[Any, Any]:
    """The taps of Savitzky and Golay's filter, in the order for a convolution or for a dot product."""
    step = option("use", use, {"conv": -1, "dot": 1})
    return designed(_savgol_coeffs(savgol(window_length, polyorder, deriv, delta), pos)[::step])


def savgol(window_length: int, polyorder: int, deriv: int, delta: float) -> tuple[int, int, int, float]:
    """The arguments that name such a filter."""
    return count("window_length", window_length), count("polyorder", polyorder), count("deriv", deriv), delta


def _fractions(frequencies: Any, fs: Any) -> list[float]:
    """Of the Nyquist frequency."""
    if np.ndim(fs) or np.ndim(frequencies) > 1:
        raise ValueError("fs must be a single scalar, and frequencies at most one-dimensional")
    return list(np.atleast_1d(np.asarray(frequencies, np.float64)) / (1.0 if fs is None else float(fs) / 2))
