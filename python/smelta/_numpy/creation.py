"""NumPy's further ways to make arrays."""

import operator
from collections.abc import Iterable
from typing import Any, Literal, overload

from numpy.typing import DTypeLike

from .. import _smelta as native
from .._creation import asarray
from .._smelta import Array, Device, _operand
from .arguments import Values, spread

__all__ = ["copy", "geomspace", "indices", "linspace", "logspace"]

_NUMBERS = (int, float, complex)


def copy(a: Values, order: Any = "K", subok: bool = False) -> Array:
    """An array with the same elements, which shares no writes with `a`."""
    return asarray(_operand(a), order=order, copy=True)


def _spaced(
    name: str,
    ends: tuple[Values, Values],
    num: int,
    endpoint: bool,
    base: Values | None,
    dtype: DTypeLike | None,
    axis: int,
    device: Device | str | None,
) -> Array:
    if device is None:
        points = native._spaced(name, ends, num, bool(endpoint), base, dtype)
    else:
        with Device(device):
            moved = [end if type(end) in _NUMBERS else asarray(end, device=device) for end in ends]
            points = native._spaced(name, moved, num, bool(endpoint), base, dtype)
    return native.moveaxis(points, 0, axis) if axis else points


@overload
def linspace(
    start: Values,
    stop: Values,
    num: int = 50,
    endpoint: bool = True,
    retstep: Literal[False] = False,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: Device | str | None = None,
) -> Array: ...
@overload
def linspace(
    start: Values,
    stop: Values,
    num: int = 50,
    endpoint: bool = True,
    *,
    retstep: Literal[True],
    dtype: DTypeLike | None = None,
    axis: int = 0,
    device: Device | str | None = None,
) -> tuple[Array, Array]: ...
def linspace(
    start: Values,
    stop: Values,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: Device | str | None = None,
) -> Array | tuple[Array, Array]:
    """`num` evenly spaced numbers from `start` to `stop`, which is the last of them if `endpoint` is true.

    Ends that are arrays broadcast, and the numbers run along a new `axis`. With `retstep`, their spacing follows.

    >>> sm.linspace(0, 1, 5).tolist()
    [0.0, 0.25, 0.5, 0.75, 1.0]
    """
    points = _spaced("linspace", (start, stop), num, endpoint, None, dtype, axis, device)
    if not retstep:
        return points
    first, last = _spaced("linspace", (start, stop), 2, True, None, None, 0, device)
    steps = operator.index(num) - bool(endpoint)
    return points, (last - first) / steps if steps > 0 else (last - first) * float("nan")


def logspace(
    start: Values,
    stop: Values,
    num: int = 50,
    endpoint: bool = True,
    base: Values = 10.0,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: Device | str | None = None,
) -> Array:
    """`base` to the power of each number of `linspace`. The base broadcasts with the ends."""
    return _spaced("logspace", (start, stop), num, endpoint, base, dtype, axis, device)


def geomspace(
    start: Values,
    stop: Values,
    num: int = 50,
    endpoint: bool = True,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: Device | str | None = None,
) -> Array:
    """`num` numbers from `start` to `stop`, each a constant multiple of the one before. Neither end may be zero."""
    return _spaced("geomspace", (start, stop), num, endpoint, None, dtype, axis, device)


def indices(
    dimensions: Iterable[int], dtype: DTypeLike = int, sparse: bool = False, *, device: Device | str | None = None
) -> Any:
    """The index along each axis of every position in a grid, stacked along a new first axis.

    With `sparse` they come in a tuple, and each has length 1 along the other axes.
    """
    shape = tuple(dimensions)
    if not sparse:
        return native._indices(shape, dtype, device)
    return tuple(spread(native._indices(length, dtype, device), axis, len(shape)) for axis, length in enumerate(shape))
