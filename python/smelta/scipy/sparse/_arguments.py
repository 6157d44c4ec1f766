"""Converting the arguments of sparse matrices' functions."""

import operator
import sys
from typing import Any, TypeAlias

import numpy as np

from ... import _smelta as native
from ..._smelta import Array, Device

Where: TypeAlias = Device | str | None
Shape: TypeAlias = tuple[int, ...]

INT32_MAX = 2**31 - 1


class OnHost:
    """The base of the formats that SciPy keeps for us."""

    _host: Any
    _device: Device


def is_scipys(x: object) -> bool:
    return (module := sys.modules.get("scipy.sparse")) is not None and bool(module.issparse(x))


def issparse(x: object) -> bool:
    """Whether it is a sparse array or matrix, of Smelta's or of SciPy's."""
    return isinstance(x, native._Sparse | OnHost) or is_scipys(x)


def is_array_class(x: object) -> bool:
    """Whether it is a sparse array, as opposed to a sparse matrix or anything dense."""
    return isinstance(x, sys.modules["scipy.sparse"].sparray) if is_scipys(x) else getattr(x, "_is_array", False)


def is_scalar(x: object) -> bool:
    return isinstance(x, int | float | complex | np.generic) or isinstance(x, Array | np.ndarray) and x.ndim == 0


def is_dense(x: object) -> bool:
    return isinstance(x, Array | np.ndarray | list | tuple | range) or hasattr(x, "__array__")


def scipy_sparse(purpose: str) -> Any:
    try:
        import scipy.sparse
    except ImportError:
        raise ImportError(f"{purpose} needs SciPy, which isn't installed; Smelta has CSR, CSC, COO and DIA") from None
    return scipy.sparse


def device_among(values: Any, device: Where = None) -> Device:
    """The one that is given, or that of the first value that has one of ours, or the default."""
    if device is not None:
        return Device(device)
    return next((x.device for x in values if isinstance(x, Array | native._Sparse)), None) or Device()  # type: ignore[union-attr]


def dense(x: Any, device: Device) -> Array:
    """An operand. Host data goes to the device, and an array that is on another one stays there, to be refused."""
    return x if isinstance(x, Array) else native.asarray(x, device=device)


def dtype_on(dtype: Any, device: Device) -> np.dtype[Any]:
    """None and `float` stand for the device's default floats."""
    return native.zeros(0, dtype=None if dtype is float else dtype, device=device).dtype


def shape_of(shape: Any, is_array: bool = False) -> Shape:
    lengths = tuple(map(operator.index, shape))
    if len(lengths) not in ((1, 2) if is_array else (2,)):
        raise ValueError(f"sparse: the shape must have {'one or ' * is_array}two axes, and is {lengths}")
    if not all(0 <= length < 2**63 - 1 for length in lengths):
        raise ValueError(f"sparse: the shape {lengths} has a length that is negative or too large")
    return lengths


def as_pair(shape: Shape) -> tuple[int, int]:
    """One axis is held as a single row."""
    return (1, shape[0]) if len(shape) == 1 else (shape[0], shape[1])


def index_array(indices: Any, device: Device) -> Array:
    """Floats pass if they are whole numbers."""
    given = native.asarray(indices, device=device)
    if given.dtype.kind == "f" and (given.size == 0 or ((whole := given.astype(np.int64)) == given).all()):
        return whole if given.size else given.astype(np.int32)
    return given


def as_matrix(x: Array) -> Any:
    """NumPy's `matrix`, on the host, whose `*` is a product."""
    return np.array(x, ndmin=2).view(np.matrix)
