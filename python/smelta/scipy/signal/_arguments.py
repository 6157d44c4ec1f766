"""SciPy's conventions for the arguments that these functions share."""

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np

from ..._smelta import Array, _operand

_T = TypeVar("_T")


def signal_beside(x: Any, *others: Any) -> Array:
    """The signal as an array. From the host it goes to the device of any of the others, or else to the default one."""
    return _operand(x, next((other.device for other in others if isinstance(other, Array)), None))


def coefficients(given: Any) -> Array:
    """An array with at least one axis. From the host it goes to the CPU, which keeps all of its precision."""
    array = _operand(given, "cpu")
    return array if array.ndim else array.reshape(1)


def designed(array: Array) -> np.ndarray[Any, Any]:
    """Coefficients as NumPy's array, which serves SciPy and every device."""
    return np.array(array)


def count(name: str, value: Any, least: int = 0) -> int:
    """A whole number, which may be given as a float."""
    if value != int(value) or value < least:
        raise ValueError(f"{name} must be an integer of at least {least}, not {value!r}")
    return int(value)


def option(name: str, value: Any, meanings: Mapping[Any, _T]) -> _T:
    """The meaning of one of an argument's few values."""
    try:
        return meanings[value]
    except (KeyError, TypeError):
        raise ValueError(f"{name} must be one of {list(meanings)}, not {value!r}") from None
