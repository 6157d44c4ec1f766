"""Filters, morphology, measurements and interpolation on any device, with SciPy's signatures and results."""

__all__: list[str] = []
