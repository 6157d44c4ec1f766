"""Views whose elements may overlap, under NumPy's name for the module."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._manipulation import sliding_window_view
from .._smelta import Array, _as_strided

__all__ = ["as_strided", "sliding_window_view"]


def as_strided(
    x: Any,
    shape: Sequence[int] | None = None,
    strides: Sequence[int] | None = None,
    subok: bool = False,
    writeable: bool = True,
) -> Any:
    """A view with any strides, in bytes, within the array that `x` is a view of. It is read-only if elements overlap.

    >>> x = sm.arange(4)
    >>> sm.lib.stride_tricks.as_strided(x, (2, 3), x.strides * 2).tolist()
    [[0, 1, 2], [1, 2, 3]]
    """
    if not isinstance(x, Array):
        return np.lib.stride_tricks.as_strided(x, shape, strides, subok, writeable)
    return _as_strided(x, x.shape if shape is None else shape, x.strides if strides is None else strides, writeable)
