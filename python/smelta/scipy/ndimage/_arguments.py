"""SciPy's conventions for the arguments that most of these functions share."""

import operator
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..._smelta import Array


def for_each_axis(value: Any, count: int) -> list[Any]:
    """One value for all the axes, or a sequence with one for each."""
    if isinstance(value, Array | np.ndarray):
        value = value.tolist()
    if isinstance(value, str) or not isinstance(value, Iterable):
        return [value] * count
    values = list(value)
    if len(values) != count:
        raise RuntimeError("sequence argument must have length equal to input rank")
    return values


def chosen_axes(axes: Any, ndim: int) -> list[int]:
    """The `axes` argument, counted from the first."""
    if axes is None:
        return list(range(ndim))
    if not isinstance(axes, Iterable) or getattr(axes, "ndim", 1) == 0:
        axes = [axes]
    axes = [operator.index(axis) for axis in axes]
    for axis in axes:
        if not -ndim <= axis < ndim:
            raise ValueError(f"specified axis: {axis} is out of range")
    if len({axis % ndim for axis in axes}) != len(axes):
        raise ValueError("axes must be unique")
    return [axis % ndim for axis in axes]


def output_dtype(output: Any) -> np.dtype[Any] | None:
    """The type that `output` asks for, whether it is a type or an array."""
    if output is None:
        return None
    return np.dtype(output.dtype if isinstance(output, Array | np.ndarray) else output)


def deliver(result: Array, output: Any) -> Any:
    """The result, or `output` with that assigned to it if it is an array."""
    if not isinstance(output, Array | np.ndarray):
        return result
    if output.shape != result.shape:
        raise RuntimeError("output shape not correct")
    output[...] = result
    return output
