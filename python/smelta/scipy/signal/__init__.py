"""Convolution, filtering, resampling and spectra on any device, with SciPy's signatures and results.

>>> from smelta.scipy import signal
>>> signal.lfilter([1], [1, -0.5], sm.asarray([8.0, 0.0, 0.0])).tolist()
[8.0, 4.0, 2.0]

Functions that design filters give NumPy's arrays. The rest of `scipy.signal` runs in SciPy, if that is installed.
"""

from ..._numpy.borrowed import from_scipy as _from_scipy
from . import windows
from ._convolution import (
    choose_conv_method,
    convolve,
    convolve2d,
    correlate,
    correlate2d,
    correlation_lags,
    fftconvolve,
    oaconvolve,
)
from ._design import butter, firwin, lfilter_zi, savgol_coeffs, sosfilt_zi
from ._filters import detrend, filtfilt, hilbert, lfilter, medfilt, medfilt2d, savgol_filter, sosfilt, sosfiltfilt
from ._resampling import decimate, resample, resample_poly, upfirdn
from ._spectra import csd, istft, periodogram, spectrogram, stft, welch
from .windows import get_window

__all__ = [
    "butter", "choose_conv_method", "convolve", "convolve2d", "correlate", "correlate2d", "correlation_lags", "csd",
    "decimate", "detrend", "fftconvolve", "filtfilt", "firwin", "get_window", "hilbert", "istft", "lfilter",
    "lfilter_zi", "medfilt", "medfilt2d", "oaconvolve", "periodogram", "resample", "resample_poly", "savgol_coeffs",
    "savgol_filter", "sosfilt", "sosfilt_zi", "sosfiltfilt", "spectrogram", "stft", "upfirdn", "welch", "windows",
]  # fmt: skip

__getattr__, __dir__ = _from_scipy(globals())
