"""The Euclidean distance transform."""

from typing import Any

import numpy as np

from ..._smelta import Array, _distance_transform, _operand
from ._arguments import for_each_axis

__all__ = ["distance_transform_edt"]


def distance_transform_edt(
    input: Any,
    sampling: Any = None,
    return_distances: bool = True,
    return_indices: bool = False,
    distances: Any = None,
    indices: Any = None,
) -> Any:
    """The exact distance from each element to the nearest one that is zero, and the int32 indices of that one.

    It returns those that are asked for, unless an array is given to hold them.
    """
    x = _operand(input)
    if not (return_distances or return_indices):
        raise RuntimeError("at least one of return_distances and return_indices must be True")
    outputs = [("distances", return_distances, distances), ("indices", return_indices, indices)]
    for name, is_wanted, output in outputs:
        if isinstance(output, Array | np.ndarray) and not is_wanted:
            raise RuntimeError(f"return_{name} must be True if {name} is supplied")
    if sampling is not None:
        sampling = [float(spacing) for spacing in for_each_axis(sampling, max(x.ndim, 1))]
    returned = []
    for (name, is_wanted, output), result in zip(
        outputs, _distance_transform(x, sampling, bool(return_indices)), strict=True
    ):
        if not is_wanted or result is None:
            continue
        if not isinstance(output, Array | np.ndarray):
            returned.append(result)
        elif (output.shape, output.dtype) != (result.shape, result.dtype):
            raise RuntimeError(f"{name} array must be {result.dtype}, with the shape {result.shape}")
        else:
            output[...] = result
    return tuple(returned) if len(returned) == 2 else returned[0] if returned else None
