"""Arrays on other libraries' memory."""

from typing import Any

import numpy as np

from ._smelta import Array, Device, _adopt, _as_mutable, _device_at, _from_bytes, _stream, astype, broadcast_to

__all__ = ["from_dlpack"]

_VERSION = (1, 0)
_CPU = (1, 0)


class CopyNeededError(BufferError, ValueError):
    """The standard names both of these for a copy that was ruled out."""


def from_dlpack(x: object, /, *, device: Device | str | None = None, copy: bool | None = None) -> Array:
    """An array that shares its memory with one of NumPy, PyTorch, CuPy, JAX or any library that has DLPack.

    A write on either side shows on the other. So an operation reads shared memory at its call, and doesn't fuse with
    the next one. With `copy=True`, or on another `device`, the result is an ordinary array. Memory that its owner
    doesn't declare writable, such as JAX's, is read-only.

    >>> import numpy as np, smelta as sm
    >>> host = np.zeros(3)
    >>> x = sm.from_dlpack(host)
    >>> before = x + 1
    >>> host[0] = 5
    >>> x.tolist(), before.tolist()
    ([5.0, 0.0, 0.0], [1.0, 1.0, 1.0])
    """
    target = None if device is None else Device(device)
    array = _as_mutable(x) if isinstance(x, Array) else _shared(x, target, copy)
    if copy is False and target not in (None, array.device):
        raise CopyNeededError(f"from_dlpack: the array is on {array.device}, not {target}, and copy is False")
    return astype(array, array.dtype, copy=bool(copy), device=target)


def _shared(x: Any, target: Device | None, copy: bool | None) -> Array:
    if not hasattr(x, "__dlpack__"):
        raise AttributeError(f"from_dlpack: {type(x).__name__} has no __dlpack__; convert it with asarray")
    kind, number = map(int, x.__dlpack_device__())
    if (home := _device_at(kind, number)) is not None:
        capsule = _capsule(x, _stream(home), may_copy=copy is not False)
    elif target is None or copy is False:
        raise CopyNeededError(
            f"from_dlpack: Smelta can't use memory on DLPack's device {(kind, number)}; name a device to copy it to"
        )
    else:
        capsule = x.__dlpack__(max_version=_VERSION, dl_device=_CPU, copy=True)
    if (array := _adopt(capsule)) is not None:
        return array
    if copy is False or home != "cpu":
        raise CopyNeededError("from_dlpack: the elements aren't aligned to their size; copy them first")
    host = np.array(np.from_dlpack(x), order="C")
    own = _from_bytes(host.reshape(-1).view(np.uint8), host.dtype, host.shape, "cpu")
    # A write couldn't reach the original, so it is refused, by a broadcast that repeats nothing.
    return broadcast_to(own, own.shape)


def _capsule(x: Any, stream: int | None, may_copy: bool) -> object:
    try:
        return x.__dlpack__(stream=stream, max_version=_VERSION, **({} if may_copy else {"copy": False}))
    except TypeError:
        # Producers from before version 1 don't know these arguments, and never copy.
        return x.__dlpack__(stream=stream)


def is_elsewhere(obj: Any) -> bool:
    """Whether it is another library's array that isn't in the host's memory."""
    is_foreign = not isinstance(obj, np.ndarray) and hasattr(obj, "__dlpack_device__")
    return is_foreign and _device_at(*map(int, obj.__dlpack_device__())) != "cpu"


def alias(obj: object, dtype: np.dtype[Any] | None, device: Device | str | None) -> Array:
    """What `asarray` gives with `copy=False`."""
    try:
        if not hasattr(obj, "__dlpack__"):
            obj = np.asarray(memoryview(obj) if isinstance(obj, bytes) else obj, copy=False)
        array = from_dlpack(obj, device=device, copy=False)
    except (BufferError, ValueError) as cause:
        raise ValueError(f"asarray: this {type(obj).__name__} has to be copied, and copy is False") from cause
    if dtype is not None and dtype != array.dtype:
        raise ValueError(f"asarray: a change from {array.dtype} to {dtype} needs a copy, and copy is False")
    return array


def on_buffer(shape: Any, dtype: Any, buffer: Any, offset: int, strides: Any, is_fortran: bool) -> Array:
    """What `ndarray` makes of a buffer, whose memory it shares."""
    if not isinstance(buffer, Array):
        return from_dlpack(np.ndarray(shape, dtype, buffer, offset, strides, "F" if is_fortran else "C"))
    if (shape, dtype, offset, strides, is_fortran) != (buffer.shape, buffer.dtype, 0, None, False):
        raise TypeError("ndarray: a Smelta array as the buffer must have that shape and type; use its view or reshape")
    return buffer
