"""The modules that NumPy keeps under `numpy.lib`."""

from typing import Any

from .._numpy.borrowed import attribute
from . import stride_tricks

__all__ = ["stride_tricks"]


def __getattr__(name: str) -> Any:
    return attribute(__name__, name)
