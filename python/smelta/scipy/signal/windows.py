"""Tapers for signals, with SciPy's signatures and results."""

from ..._numpy.borrowed import from_scipy as _from_scipy

__all__: list[str] = []

__getattr__, __dir__ = _from_scipy(globals())
