"""Views whose elements overlap, under NumPy's name for the module."""

from .._manipulation import sliding_window_view

__all__ = ["sliding_window_view"]
