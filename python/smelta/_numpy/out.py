"""What the two protocols share: their errors, and `out`."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .. import _smelta as native
from .._dtypes import result_type
from .._smelta import Array
from .arguments import mask_of, not_an_operand


def missing(what: str) -> TypeError:
    return TypeError(
        f"Smelta doesn't implement {what}; to run it on the host, copy the arrays there with numpy.asarray"
    )


def refuse_host_arrays(name: str, values: Iterable[object]) -> None:
    """Raises the error that names the remedy, if one of the values or of their items is a NumPy array."""
    for value in values:
        for item in value if isinstance(value, list | tuple) else [value]:
            if isinstance(item, np.ndarray) and item.ndim:
                raise not_an_operand(name, item) from None


def accumulator(x: object, dtype: DTypeLike | None, out: object) -> DTypeLike | None:
    """The type in which a reduction or a scan adds up. As in NumPy, an `out` of wider floats counts."""
    if dtype is None and isinstance(x, Array) and isinstance(out, Array) and out.dtype.kind in "fc":
        return result_type(x, out)
    return dtype


def store(name: str, result: Array, out: object, where: object = True, casting: Any = "same_kind") -> Array:
    """Assigns a result, which broadcasts, to NumPy's `out` argument."""
    if not isinstance(out, Array):
        raise TypeError(
            f"{name}: out must be a Smelta array, not {type(out).__name__}; "
            "copy it to the device with smelta.asarray, or the operands to the host with numpy.asarray"
        )
    if not np.can_cast(result.dtype, out.dtype, casting):
        raise TypeError(f"{name}: a result of {result.dtype} can't be stored in {out.dtype} under the rule {casting!r}")
    if native.broadcast_shapes(result.shape, out.shape) != out.shape:
        raise ValueError(f"{name}: a result of shape {result.shape} can't be stored in an array of shape {out.shape}")
    result = result.astype(out.dtype, copy=False)
    if where is True:
        out[...] = result
    else:
        native._assign_where(out, mask_of(name, where, out), result)
    return out


def store_whole(name: str, result: Array, out: object) -> Array:
    """As `store`, for a function whose result must have the shape of `out`."""
    if isinstance(out, Array) and out.shape != result.shape:
        raise ValueError(f"{name}: a result of shape {result.shape} can't be stored in an array of shape {out.shape}")
    return store(name, result, out)
