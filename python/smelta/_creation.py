"""Making arrays from host data and from other arrays."""

import sys
import warnings
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _exchange
from ._dtypes import DType, result_type
from ._info import Info
from ._manipulation import broadcast_arrays
from ._smelta import (
    _MAX_RANK,
    Array,
    Device,
    _device_info,
    _dtype,
    _from_bytes,
    _HostOnly,
    _operands,
    asarray,
    reshape,
    zeros,
)

__all__ = ["asarray", "meshgrid"]


def from_foreign(obj: object, wanted: DType | None, device: Device | None, copy: bool | None) -> Array:
    """What `asarray` makes of anything but a Smelta array."""
    if copy is False:
        return _exchange.alias(obj, wanted, device)
    if _exchange.is_elsewhere(obj):
        return asarray(_exchange.from_dlpack(obj, device=device), dtype=wanted, copy=True)
    device = Device(device)
    host = _host_array(obj, wanted, device)
    return _from_bytes(host.reshape(-1).view(np.uint8), host.dtype, host.shape, device)


def _leading_array(nested: object) -> Array | None:
    """The first item of nested lists, if it is a Smelta array."""
    for _ in range(_MAX_RANK):
        if not (isinstance(nested, list | tuple) and nested):
            break
        nested = nested[0]
    return nested if isinstance(nested, Array) else None


def _host_array(obj: object, dtype: DType | None, device: Device) -> NDArray[Any]:
    """The elements in row-major order, in the machine's byte order and their final type."""
    is_untyped = isinstance(obj, list | tuple | range | int | float | complex) and not isinstance(obj, np.generic)
    try:
        host = np.asarray(memoryview(obj) if isinstance(obj, bytes) else obj)
    except ValueError:
        # NumPy makes text only of its own scalars, which the hand-over gives it.
        if is_untyped and any(isinstance(item, str) for item in np.asarray(obj, object).flat):
            raise _HostOnly("asarray: the elements must be numbers, not text") from None
        raise
    if host.dtype.kind == "O" and is_untyped and all(isinstance(item, int | float | complex) for item in host.flat):
        # Only integers of over 64 bits make NumPy keep numbers as objects.
        if dtype is None and all(isinstance(item, int) for item in host.flat):
            raise _HostOnly("asarray: no device has integers of over 64 bits")
        dtype = result_type(zeros((), dtype=bool, device=device), *host.flat) if dtype is None else dtype
    elif host.dtype.kind not in "biufc":
        raise _HostOnly(
            f"asarray: the elements must be numbers, and NumPy reads this {type(obj).__name__} as {host.dtype}"
        )

    if dtype is None:
        dtype = _dtype(host.dtype.newbyteorder("="))
        if is_untyped and dtype in (np.float64, np.complex128):
            dtype = Info().default_dtypes(device=device)["real floating" if dtype.kind == "f" else "complex floating"]
    elif is_untyped and host.dtype.kind == "c" and dtype.kind not in "bc":
        raise TypeError(f"asarray: {host.dtype} can't become {dtype} without losing its imaginary part")
    if dtype == host.dtype:
        return np.asarray(host, order="C")
    with np.errstate(all="ignore"):
        # From Python's own integers, NumPy refuses those that don't fit.
        return np.asarray(obj if is_untyped and dtype.kind in "iu" else host, dtype=dtype, order="C")


def upload_operand(obj: object, device: Device) -> Array:
    """An operand that isn't a Smelta array, on `device`. As in NumPy, a number is a scalar."""
    if is_foreign(obj):
        raise _HostOnly(f"a {type(obj).__name__} has rules of its own; to take just its elements, use smelta.asarray")
    x = on_device(obj, device) if isinstance(obj, np.ndarray) else asarray(obj, device=device)
    return x if x.ndim else x[()]


def is_foreign(obj: object) -> bool:
    """Whether NumPy would leave a call to the object, which may have labels, a mask or a unit to keep."""
    return hasattr(type(obj), "__array_ufunc__") and type(obj) not in (np.ndarray, np.memmap)


def upload_index(obj: object, device: Device) -> Array:
    """Indices that are on the host, as an array."""
    if isinstance(obj, list | tuple) and _leading_array(obj) is not None:
        return asarray(obj, device=device)
    host = np.asarray(obj)
    if host.size == 0 and isinstance(obj, list | tuple | range):
        host = host.astype(np.int64)
    if host.dtype.kind not in "biu":
        found = f"{type(obj).__name__} of {host.dtype}" if host.ndim else type(obj).__name__
        raise IndexError(
            f"an index must be an integer, a slice, None, ..., or integers or bools in an array, not {found}"
        )
    return asarray(host, device=device)


def unpickle(host: NDArray[Any] | np.generic, device: Device | str) -> Array:
    """Restores a pickled array. Pickles hold this function's module and name, so both have to stay."""
    if isinstance(host, np.generic):
        return unpickle(np.asarray(host), device)[()]
    if _is_dask_worker():
        from ._dask.cluster import _receive

        return _receive(host)  # type: ignore[return-value]
    try:
        return asarray(host, device=device)
    except (ValueError, TypeError) as error:
        # The pickle may come from another machine, where the name meant another device or none.
        x = on_default_device(host)
        warnings.warn(f"an array pickled on {device} is loaded on {x.device}: {error}", RuntimeWarning, stacklevel=2)
        return x


def on_device(host: NDArray[Any], device: Device) -> Array:
    """In single precision, if the device has no other."""
    is_double = host.dtype in (np.float64, np.complex128) and not _device_info(device)["float64"]
    return asarray(host, f"{host.dtype.kind}{host.itemsize // 2}" if is_double else None, device=device)


def on_default_device(host: NDArray[Any]) -> Array:
    """Or on the CPU, if that one lacks the type."""
    fits = host.dtype not in (np.float64, np.complex128) or "float64" in Info().dtypes()
    return asarray(host, device=None if fits else "cpu")


def _is_dask_worker() -> bool:
    """A worker has a device of its own. It unpickles graphs outside any task, where `get_worker` fails."""
    worker = getattr(sys.modules.get("distributed.worker"), "Worker", None)
    return any(each.status.name != "closed" for each in list(getattr(worker, "_instances", ())))


def meshgrid(
    *xi: Array | ArrayLike, indexing: Literal["xy", "ij"] = "xy", sparse: bool = False, copy: bool = True
) -> tuple[Array, ...]:
    """Coordinate arrays from vectors, each of which runs along its own axis. With "xy", the first two are swapped.

    With `sparse`, their other axes have length 1. Without `copy` they are views, which are read-only if they repeat.
    """
    if indexing not in ("xy", "ij"):
        raise ValueError(f"meshgrid: indexing must be 'xy' or 'ij', not {indexing!r}")
    arrays = _operands(*xi)
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = reversed(axes[:2])
    lines = [
        reshape(x, [-1 if axis == own else 1 for axis in range(len(axes))]) for x, own in zip(arrays, axes, strict=True)
    ]
    return tuple(grid.copy() if copy else grid for grid in (lines if sparse else broadcast_arrays(*lines)))
