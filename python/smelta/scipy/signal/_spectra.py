"""Spectra of a signal's segments."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from ... import abs as absolute
from ... import angle, arange, unwrap, zeros
from ..._smelta import Array, _HostOnly, _istft, _operand, _operands, _stft, _welch
from . import windows
from ._arguments import count, option, signal_beside
from ._filters import ENDS, IS_LINEAR

_IS_DENSITY = {"density": True, "spectrum": False}
_IS_PSD = {"psd": True, "spectrum": False}
_IS_MEDIAN = {"mean": False, "median": True}


class _Segmenting(NamedTuple):
    window: Array
    hop: int
    points: int
    rate: float
    is_density: bool
    is_two_sided: bool
    is_linear: bool | None = None
    border: tuple[str, float] | None = None
    is_padded: bool = False


def _window_for(x: Array, length: int | None, window: Any, nperseg: int | None) -> Array:
    """A window that is named is cut to the signal's length, if that is given."""
    if isinstance(window, str | tuple):
        nperseg = 256 if nperseg is None else count("nperseg", int(nperseg), 1)
        if length is not None and nperseg > length:
            warnings.warn(f"nperseg = {nperseg} is greater than the signal's length, so it is {length}", stacklevel=3)
            nperseg = length
        return windows.get_window(window, nperseg, device=x.device)
    array = _operand(window, x.device)
    if array.dtype.kind == "c":
        raise _HostOnly("a complex window is SciPy's")
    if array.ndim != 1 or nperseg not in (None, array.size) or length is not None and array.size > length:
        raise ValueError(f"the window must be 1-D, of length nperseg and no longer than the signal, not {array.shape}")
    return array


def _segmenting(
    window: Array, noverlap: int | None, nfft: int | None, fs: float, is_density: bool, is_one_sided: bool, detrend: Any
) -> _Segmenting:
    if callable(detrend):
        raise _HostOnly("a function that takes off trends is SciPy's to call")
    hop = max(window.size - (window.size // 2 if noverlap is None else int(noverlap)), 0)
    points = window.size if nfft is None else max(int(nfft), 0)
    is_linear = option("detrend", detrend, IS_LINEAR) if detrend else None
    return _Segmenting(window, hop, points, fs, is_density, not is_one_sided, is_linear)


def _length(x: Array, axis: int) -> int:
    return x.shape[np.lib.array_utils.normalize_axis_index(axis, x.ndim)]


def _nothing(x: Array, results: int) -> Any:
    """What an empty signal gives."""
    return tuple(zeros(x.shape, device=x.device) for _ in range(results))


def welch(
    x: Any,
    fs: float = 1.0,
    window: Any = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    average: str = "mean",
) -> Any:
    """The frequencies, and Welch's estimate of the power at each, which is an average over overlapping segments.

    >>> frequencies, powers = sm.scipy.signal.welch(sm.sin(sm.arange(4096) * sm.pi / 4), fs=8000)
    >>> float(frequencies[powers.argmax()])
    1000.0
    """
    x = signal_beside(x, window)
    if not x.size:
        return _nothing(x, 2)
    taper, is_density = _window_for(x, _length(x, axis), window, nperseg), option("scaling", scaling, _IS_DENSITY)
    segments = _segmenting(taper, noverlap, nfft, fs, is_density, return_onesided, detrend)
    return _welch(x, None, axis, segments, option("average", average, _IS_MEDIAN))


def csd(
    x: Any,
    y: Any,
    fs: float = 1.0,
    window: Any = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    average: str = "mean",
) -> Any:
    """The same as `welch`, for the cross spectrum `conj(X) * Y`."""
    if y is x:
        return welch(x, fs, window, nperseg, noverlap, nfft, detrend, return_onesided, scaling, axis, average)
    x, y = _operands(x, y)
    lengths = _length(x, axis), _length(y, axis)
    if not x.size or not y.size:
        shape = list(np.broadcast_shapes(*(tuple(np.delete(each.shape, axis)) for each in (x, y))))
        shape.insert(axis % (len(shape) + 1), min(lengths))
        return _nothing(zeros(shape, device=x.device), 2)
    taper, is_density = _window_for(x, max(lengths), window, nperseg), option("scaling", scaling, _IS_DENSITY)
    segments = _segmenting(taper, noverlap, nfft, fs, is_density, return_onesided, detrend)
    return _welch(x, y, axis, segments, option("average", average, _IS_MEDIAN))


def periodogram(
    x: Any,
    fs: float = 1.0,
    window: Any = "boxcar",
    nfft: int | None = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
) -> Any:
    """The same as `welch` with one segment, which is the signal cut or padded to `nfft`."""
    x = signal_beside(x, window)
    if not x.size:
        return _nothing(x, 2)
    width = _length(x, axis) if nfft is None else min(_length(x, axis), count("nfft", nfft, 1))
    x, window = x[(slice(None),) * (axis % x.ndim) + (slice(width),)], "boxcar" if window is None else window
    return welch(x, fs, window, width, 0, nfft, detrend, return_onesided, scaling, axis)


def spectrogram(
    x: Any,
    fs: float = 1.0,
    window: Any = ("tukey_periodic", 0.25),
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    mode: str = "psd",
) -> Any:
    """The frequencies, the times of the segments, and the power of each or what `mode` names of its transform."""
    measures = {"psd": None, "complex": None, "magnitude": absolute, "angle": angle, "phase": angle}
    measure, x = option("mode", mode, measures), signal_beside(x, window)
    if not x.size:
        return _nothing(x, 3)
    taper, is_density = _window_for(x, _length(x, axis), window, nperseg), option("scaling", scaling, _IS_DENSITY)
    noverlap = taper.size // 8 if noverlap is None else noverlap
    segments = _segmenting(taper, noverlap, nfft, fs, is_density, return_onesided, detrend)
    frequencies, times, values = _by_segment(x, axis, segments, mode == "psd")
    values = values if measure is None else measure(values)
    return frequencies, times, unwrap(values, axis=axis % x.ndim) if mode == "phase" else values


def stft(
    x: Any,
    fs: float = 1.0,
    window: Any = "hann_periodic",
    nperseg: int = 256,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = False,
    return_onesided: bool = True,
    boundary: str | None = "zeros",
    padded: bool = True,
    axis: int = -1,
    scaling: str = "spectrum",
) -> Any:
    """The frequencies, the times of the segments, and the transform of each."""
    border, x = option("boundary", boundary, {**ENDS, "zeros": "constant"}), signal_beside(x, window)
    if not x.size:
        return _nothing(x, 3)
    taper, is_density = _window_for(x, _length(x, axis), window, nperseg), option("scaling", scaling, _IS_PSD)
    segments = _segmenting(taper, noverlap, nfft, fs, is_density, return_onesided, detrend)
    segments = segments._replace(border=None if border is None else (border, 0.0), is_padded=bool(padded))
    return _by_segment(x, axis, segments, False)


def _by_segment(x: Array, axis: int, segments: _Segmenting, is_power: bool) -> tuple[Array, Array, Array]:
    if x.dtype.kind == "c" and not segments.is_two_sided:
        warnings.warn("Input data is complex, switching to return_onesided=False", stacklevel=3)
    return _stft(x, axis, segments, is_power)


def istft(
    Zxx: Any,
    fs: float = 1.0,
    window: Any = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    input_onesided: bool = True,
    boundary: bool = True,
    time_axis: int = -1,
    freq_axis: int = -2,
    scaling: str = "spectrum",
) -> tuple[Array, Array]:
    """The times, and the signal whose `stft` is nearest to `Zxx`."""
    z = signal_beside(Zxx, window)
    points = 2 * (_length(z, freq_axis) - 1) if input_onesided else _length(z, freq_axis)
    taper = _window_for(z, None, window, points if nperseg is None else nperseg)
    if nfft is None:
        nfft = points + (input_onesided and taper.size == points + 1)
    segments = _segmenting(taper, noverlap, nfft, fs, option("scaling", scaling, _IS_PSD), input_onesided, False)
    x, is_complete = _istft(
        z, (freq_axis, time_axis), segments._replace(border=("constant", 0.0) if boundary else None)
    )
    if not is_complete:
        warnings.warn("NOLA condition failed, STFT may not be invertible.", stacklevel=2)
    # As in SciPy, there is a time for each place along the first axis.
    return arange(x.shape[0], device=x.device) / float(fs), x
