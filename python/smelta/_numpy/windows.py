"""Tapers for signals."""

import math
from typing import Any

import numpy as np

from .. import _smelta as native
from .._smelta import Array, Device

__all__ = ["bartlett", "blackman", "hamming", "hanning"]


def _positions(count: Any, device: Device | str | None) -> Array:
    """From -1 to 1, with each the exact negative of its mirror image. A single one is 0."""
    count = count.item() if isinstance(count, np.generic | Array) else count
    return native.arange(1 - count, count, 2, device=device) / max(count - 1, 1)


def bartlett(M: int, *, device: Device | str | None = None) -> Array:
    """A triangle of `M` points, with zeros at its ends."""
    return 1 - abs(_positions(M, device))


def hanning(M: int, *, device: Device | str | None = None) -> Array:
    """A raised cosine of `M` points, with zeros at its ends."""
    return 0.5 + 0.5 * native.cos(math.pi * _positions(M, device))


def hamming(M: int, *, device: Device | str | None = None) -> Array:
    """A raised cosine of `M` points, with 0.08 at its ends."""
    return 0.54 + 0.46 * native.cos(math.pi * _positions(M, device))


def blackman(M: int, *, device: Device | str | None = None) -> Array:
    """Blackman's sum of three cosines, at `M` points."""
    angles = math.pi * _positions(M, device)
    return 0.42 + 0.5 * native.cos(angles) + 0.08 * native.cos(2 * angles)
