"""NumPy's further names for reductions and running folds."""

from numpy.typing import DTypeLike

from .. import _smelta as native
from .._smelta import Array
from .arguments import operand

__all__ = ["amax", "amin", "cumprod", "cumsum"]

amax = native.max
amin = native.min


def cumsum(x: Array, /, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
    """The running sum along an axis, or along the flattened array.

    >>> sm.cumsum(sm.asarray([[1, 2], [3, 4]])).tolist()
    [1, 3, 6, 10]
    """
    return operand("cumsum", x).cumsum(axis, dtype)


def cumprod(x: Array, /, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
    """The running product along an axis, or along the flattened array."""
    return operand("cumprod", x).cumprod(axis, dtype)
