"""Convolution, filtering, resampling and spectra on any device, with SciPy's signatures and results."""

from ..._numpy.borrowed import from_scipy as _from_scipy
from . import windows

__all__ = ["windows"]

__getattr__, __dir__ = _from_scipy(globals())
