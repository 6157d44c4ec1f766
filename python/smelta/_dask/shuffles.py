"""Lets `distributed` rechunk Smelta's arrays from worker to worker, by being imported. That code expects NumPy's."""

from typing import Any

import numpy as np

from .._smelta import Array
from .wrapping import wraps_in


@wraps_in("distributed.shuffle._core", "_handle_datetime")
def _measurable(own: Any, buf: object) -> object:
    """It learns a piece's size from a `memoryview` of this."""
    return np.broadcast_to(np.uint8(0), buf.nbytes) if isinstance(buf, Array) else own(buf)
