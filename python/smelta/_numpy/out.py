"""NumPy's `out` argument."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .. import _smelta as native
from .._smelta import Array, result_type
from .arguments import mask_of


def accumulator(x: object, dtype: DTypeLike | None, out: Any) -> DTypeLike | None:
    """The type in which a reduction or a scan adds up. As in NumPy, an `out` of wider floats counts."""
    if dtype is None and isinstance(x, Array) and isinstance(out, Array | np.ndarray) and out.dtype.kind in "fc":
        return result_type(x, out.dtype)
    return dtype


def store(name: str, result: Array, out: Any, where: Any = True, casting: Any = "same_kind") -> Any:
    """Assigns a result, which broadcasts, to an array of Smelta's or of NumPy's."""
    if not isinstance(out, Array | np.ndarray):
        raise TypeError(f"{name}: out must be an array, not {type(out).__name__}")
    if not np.can_cast(result.dtype, out.dtype, casting):
        raise TypeError(f"{name}: a result of {result.dtype} can't be stored in {out.dtype} under the rule {casting!r}")
    if native.broadcast_shapes(result.shape, out.shape) != out.shape:
        raise ValueError(f"{name}: a result of shape {result.shape} can't be stored in an array of shape {out.shape}")
    if isinstance(out, np.ndarray):
        np.copyto(out, np.asarray(result), casting, np.asarray(where))
    elif where is True:
        out[...] = result.astype(out.dtype, copy=False)
    else:
        native._assign_where(out, mask_of(name, where, out), result.astype(out.dtype, copy=False))
    return out


def store_whole(name: str, result: Array, out: Any) -> Any:
    """As `store`, for a function whose result must have the shape of `out`."""
    if isinstance(out, Array | np.ndarray) and out.shape != result.shape:
        raise ValueError(f"{name}: a result of shape {result.shape} can't be stored in an array of shape {out.shape}")
    return store(name, result, out)
