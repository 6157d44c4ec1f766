"""The one way by which a call that no device can do runs in NumPy or SciPy, on copies of its arrays."""

import functools
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._creation import on_device
from .._smelta import Array, Device, Scalar, _Function, _note_offload, broadcast_to
from .borrowed import Namesake

# Copying so much takes milliseconds, where a call on the device takes microseconds.
_LARGE_BYTES = 8 << 20
# These write to their first argument.
_IN_PLACE = {"at", "copyto", "fill_diagonal", "place", "put", "put_along_axis", "putmask"}
# SciPy's functions write to the arrays that they are given under these names.
_SCIPYS_OUTPUTS = {"distances", "indices", "out", "output"}
# An array of objects that these make holds the program's own arrays.
_COLLECTING = {"array", "asanyarray", "asarray"}

_warned: set[str] = set()


class _Trip:
    """What one call has taken to the host."""

    def __init__(self, device: Device | None, keeps_arrays: bool, is_to_scipy: bool) -> None:
        self.device, self.keeps_arrays, self.is_to_scipy = device, keeps_arrays, is_to_scipy
        self.bytes = 0
        self.has_crossed = False
        self.written: list[tuple[Array, np.ndarray[Any, Any]]] = []
        self.owners: set[int] = set()

    def _cross(self, x: Array) -> None:
        self.device, self.bytes, self.has_crossed = self.device or x.device, self.bytes + x.nbytes, True

    def there(self, value: Any, is_written: bool = False) -> Any:
        if isinstance(value, Array):
            if self.keeps_arrays and value.ndim:
                return value
            self._cross(value)
            if type(value) is Scalar:
                return np.asarray(value)[()]
            if not is_written:
                # Some of SciPy's compiled loops refuse a read-only array, though they only read it.
                return np.array(value) if self.is_to_scipy else np.asarray(value)
            self.written.append((value, np.array(value)))
            return self.written[-1][1]
        if type(value) in (list, tuple):
            return type(value)(self.there(item, is_written) for item in value)
        if type(value) is dict:
            return {key: self.there(item) for key, item in value.items()}
        if isinstance(value, np.ndarray):
            parts = (value, getattr(value, "_mask", None))
            self.owners.update(id(_owner(part)) for part in parts if isinstance(part, np.ndarray))
        return getattr(value, "_theirs", value) if isinstance(value, _Function | type) else value

    def back(self, value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(self.back, value))
        if isinstance(value, tuple) and hasattr(value, "_make"):
            return value._make(map(self.back, value))
        if type(value) is dict and self.is_to_scipy:
            return {key: self.back(item) for key, item in value.items()}
        for x, copy in self.written:
            if value is copy:
                return x
        if type(value) is not np.ndarray or value.dtype.char not in "?bhilqBHILQefdFD" or not value.dtype.isnative:
            return value
        owner = _owner(value)
        # A view of the program's memory stays one, so that writes to it land.
        if id(owner) in self.owners or value.flags.writeable and not owner.flags.owndata:
            return value
        x = on_device(value, Device(self.device))
        self._cross(x)
        return x if value.flags.writeable else broadcast_to(x, x.shape)


def _owner(host: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    while isinstance(host.base, np.ndarray):
        host = host.base
    return host


def _is_scipys(function: Callable[..., Any], name: str) -> bool:
    # A ufunc may not name its module.
    if isinstance(function, np.ufunc):
        return getattr(sys.modules.get("scipy.special"), name, None) is function
    return (getattr(function, "__module__", None) or "").startswith("scipy.")


@functools.cache
def _scipys_outputs(function: Callable[..., Any]) -> list[int]:
    """The positions of the arguments that it writes to."""
    from inspect import signature

    try:
        return [nth for nth, name in enumerate(signature(function).parameters) if name in _SCIPYS_OUTPUTS]
    except ValueError:
        return []


def hand_over(
    function: Callable[..., Any], arguments: Sequence[Any], options: dict[str, Any], comes_back: bool = True
) -> Any:
    """Calls NumPy's or SciPy's function. Its numeric arrays come back to the device, and what it writes is assigned."""
    function = function.find() if isinstance(function, Namesake) else function
    name = getattr(function, "__name__", type(function).__name__)
    given = options.get("device") or getattr(options.get("like"), "device", None)
    is_collecting = name in _COLLECTING and isinstance(next(iter(arguments), None), list | tuple)
    trip = _Trip(None if given is None else Device(given), is_collecting, _is_scipys(function, name))
    if isinstance(function, np.ufunc):
        outputs: Sequence[int] = range(function.nin, len(arguments))
    else:
        outputs = _scipys_outputs(function) if trip.is_to_scipy else [0] if name in _IN_PLACE else []
    keys = _SCIPYS_OUTPUTS if trip.is_to_scipy else {"out"}
    arguments = [trip.there(value, nth in outputs) for nth, value in enumerate(arguments)]
    options = {key: trip.there(value, key in keys) for key, value in options.items() if key not in ("device", "like")}
    result = function(*arguments, **options)
    for x, copy in trip.written:
        x[...] = copy
    # What SciPy makes of host data, such as a filter's coefficients, stays there with all of its precision.
    if not comes_back or trip.is_to_scipy and trip.device is None:
        return result
    result = trip.back(result)
    if trip.has_crossed:
        _note(name, "SciPy" if trip.is_to_scipy else "NumPy", Device(trip.device), trip.bytes)
    return result


def _note(name: str, library: str, device: Device, size: int) -> None:
    _note_offload(name, device, size)
    if size >= _LARGE_BYTES and name not in _warned:
        _warned.add(name)
        message = f"{name} has no version for {device}, so {library} ran it on copies of {size / 1e6:.0f} MB"
        warnings.warn(message, RuntimeWarning, stacklevel=3)


def on_host(function: Callable[..., Any]) -> Callable[..., Any]:
    """NumPy's or SciPy's function, for arrays on any device."""

    @functools.wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        return hand_over(function, arguments, options)

    return call
