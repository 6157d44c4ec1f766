"""Tapers for signals, with SciPy's signatures and results.

Each has `M` points of the device's default float, and is symmetric unless `sym` is false, when it is one period.
The argument `xp` is ignored.

>>> sm.scipy.signal.windows.bartlett(4, sym=False).tolist()
[0.0, 0.5, 1.0, 0.5]
"""

from typing import Any as _Any

from ... import _smelta
from ..._numpy.borrowed import from_scipy as _from_scipy
from ..._smelta import Array as _Array
from . import _arguments, _window_names

__all__ = [
    "barthann", "bartlett", "blackman", "blackmanharris", "bohman", "boxcar", "cosine", "exponential", "flattop",
    "gaussian", "general_cosine", "general_gaussian", "general_hamming", "get_window", "hamming", "hann", "kaiser",
    "lanczos", "nuttall", "parzen", "triang", "tukey",
]  # fmt: skip


def get_window(window: _Any, Nx: int, fftbins: bool = True, *, xp: _Any = None, device: _Any = None) -> _Array:
    """The window for a name, a tuple of a name and parameters, or Kaiser's `beta`. By default it is periodic."""
    shape, is_symmetric = _window_names.named_window(window, not fftbins)
    if shape is None:
        raise _smelta._HostOnly(f"the window {window!r} is SciPy's")
    return _window(*shape, _arguments.count("Nx", Nx, 1), is_symmetric, device)


def _window(name: str, parameters: _Any, M: int, sym: bool, device: _Any) -> _Array:
    if name == "exponential" and sym and parameters and parameters[0] is not None:
        raise ValueError("a symmetric window's center must be None")
    return _smelta._window((name, list(parameters)), _arguments.count("the window's length", M), bool(sym), device)


def barthann(M: int, sym: bool = True, *, xp: _Any = None, device: _Any = None) -> _Array:
    """A mixture of Bartlett's window and Hann's."""
    return _window("barthann", [], M, sym, device)


def bartlett(M: int, sym: bool = True, *, xp: _Any = None, device: _Any = None) -> _Array:
    """A triangle with zeros at its ends."""
    return _window("bartlett", [], M, sym, device)


def blackman(M: int, sym: bool = True, *, xp: _Any = None, device: _Any = None) -> _Array:
    """Blackman's sum of three cosines."""
    return _window("blackman", [], M, sym, device)


def blackmanharris(M: int, sym: bool = True, *, xp: _Any = None, device: _Any = None) -> _Array:
    """A sum of four cosines, whose side lobes are under -92 dB."""
    return _window("blackmanharris", [], M, sym, device)


def bohman(M: int, sym: bool = True, *, xp: _Any = None, device: _Any = None) -> _Array:
    """Half a period of a cosine, convolved with itself."""
    return _window("bohman", [], M, sym, device)


def boxcar(M: int, sym: bool = True, *, xp: _Any = None, device: _Any = None) -> _Array:
    """Ones."""
    return _window("boxcar", [], M, sym, device)


def cosine(M: int, sym: bool = True, *, xp: _Any = None, device: _Any = None) -> _Array:
    """Half a period of a cosine."""
    return _window("cosine", [], M, sym, device)


def exponential(
    M: int, center: float | None = None, tau: float = 1.0, sym: bool = True, *, xp: _Any = None, device: _Any = None
) -> _Array:
    """A decay on each side of `center`, by a factor of e in `tau` samples."""
    return _window("exponential", [center, tau], M, sym, device)


def flattop(M: int, sym: bool = True, *, xp: _Any = None, device: _Any = None) -> _Array:
    """A sum of five cosines, which gives a tone's amplitude wherever it falls between frequencies."""
    return _window("flattop", [], M, sym, device)


def gaussian(M: int, std: float, sym: bool = True, *, xp: _Any = None, device: _Any = None) -> _Array:
    """A Gaussian with a deviation of `std` samples."""
    return _window("gaussian", [std], M, sym, device)


def general_cosine(M: int, a: _Any, sym: bool = True, *, xp: _Any = None, device: _Any = None) -> _Array:
    """Cosines of 0, 1, 2, ... periods about the middle, with the weights `a`."""
    return _window("general_cosine", a, M, sym, device)


def general_gaussian(M: int, p: float, sig: float, sym: bool = True, *, xp: _Any = None, device: _Any = None) -> _Array:
    """`exp(-abs(n / sig) ** (2 * p) / 2)`, at `n` samples from the middle."""
    return _window("general_gaussian", [p, sig], M, sym, device)


def general_hamming(M: int, alpha: float, sym: bool = True, *, xp: _Any = None, device: _Any = None) -> _Array:
    """A raised cosine with the mean `alpha`."""
    return _window("general_hamming", [alpha], M, sym, device)


def hamming(M: int, sym: bool = True, *, xp: _Any = None, device: _Any = None) -> _Array:
    """A raised cosine with 0.08 at its ends."""
    return _window("hamming", [], M, sym, device)


def hann(M: int, sym: bool = True, *, xp: _Any = None, device: _Any = None) -> _Array:
    """A raised cosine with zeros at its ends."""
    return _window("hann", [], M, sym, device)


def kaiser(M: int, beta: float, sym: bool = True, *, xp: _Any = None, device: _Any = None) -> _Array:
    """Kaiser's window, which is narrower for a greater `beta`."""
    return _window("kaiser", [beta], M, sym, device)


def lanczos(M: int, *, sym: bool = True, xp: _Any = None, device: _Any = None) -> _Array:
    """The main lobe of a sinc."""
    return _window("lanczos", [], M, sym, device)


def nuttall(M: int, sym: bool = True, *, xp: _Any = None, device: _Any = None) -> _Array:
    """Nuttall's sum of four cosines."""
    return _window("nuttall", [], M, sym, device)


def parzen(M: int, sym: bool = True, *, xp: _Any = None, device: _Any = None) -> _Array:
    """A cubic B-spline."""
    return _window("parzen", [], M, sym, device)


def triang(M: int, sym: bool = True, *, xp: _Any = None, device: _Any = None) -> _Array:
    """A triangle with no zeros at its ends."""
    return _window("triang", [], M, sym, device)


def tukey(M: int, alpha: float = 0.5, sym: bool = True, *, xp: _Any = None, device: _Any = None) -> _Array:
    """Ones, of which the fraction `alpha` is tapered by a raised cosine."""
    return _window("tukey", [alpha], M, sym, device)


__getattr__, __dir__ = _from_scipy(globals())
