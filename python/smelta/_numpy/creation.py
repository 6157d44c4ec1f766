"""NumPy's further ways to make arrays."""

import operator
from collections.abc import Iterable, Sequence
from typing import Literal, overload

from numpy.typing import DTypeLike

from .. import _smelta as native
from .._creation import asarray
from .._dtypes import result_type
from .._smelta import Array, Device
from .arguments import Operand, Values, default_float, device_of, inexact, operand, parameter, spread

__all__ = ["copy", "geomspace", "indices", "linspace", "logspace"]


def copy(x: Operand, /) -> Array:
    """An array with the same elements, which shares no writes with `x`."""
    return asarray(operand("copy", x), copy=True)


def _ends(name: str, start: Values, stop: Values, device: Device | str | None) -> list[Array]:
    """The two as arrays, which move only to a device that is asked for."""
    home = device_of(start, stop) if device is None else Device(device)
    return [asarray(parameter(name, end, home), device=device) for end in (start, stop)]


@overload
def linspace(
    start: Values,
    stop: Values,
    /,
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
    /,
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
    /,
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
    num = operator.index(num)
    steps = num - bool(endpoint)
    if isinstance(start, Sequence | Array) or isinstance(stop, Sequence | Array):
        first, last = _ends("linspace", start, stop, device)
        wide = result_type(*(x if isinstance(end, Sequence) else end for x, end in ((first, start), (last, stop))), 0.0)
        first, last, device = first.astype(wide), last.astype(wide), first.device
        gap = last - first
        counts = native.linspace(0, num - 1, num, dtype=wide, device=device).reshape(num, *(1,) * gap.ndim)
        points = counts * (gap / max(steps, 1)) + first
        if endpoint and num > 1:
            points = native.where(counts == steps, last, points)
        if dtype is not None:
            points = (native.floor(points) if result_type(dtype).kind in "iu" else points).astype(dtype)
        points = native.moveaxis(points, 0, axis)
    else:
        points = native.linspace(start, stop, num, dtype=dtype, device=device, endpoint=bool(endpoint))
        if not retstep:
            return points
        gap = inexact(operand("linspace", stop, points.device)) - start
    return (points, gap / steps if steps > 0 else gap * float("nan")) if retstep else points


def logspace(
    start: Values,
    stop: Values,
    /,
    num: int = 50,
    endpoint: bool = True,
    base: float = 10.0,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: Device | str | None = None,
) -> Array:
    """`base` to the power of each number of `linspace`."""
    powers = native.pow(base, linspace(start, stop, num, endpoint, axis=axis, device=device))
    return powers if dtype is None else powers.astype(dtype)


def geomspace(
    start: Values,
    stop: Values,
    /,
    num: int = 50,
    endpoint: bool = True,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: Device | str | None = None,
) -> Array:
    """`num` numbers from `start` to `stop`, each a constant multiple of the one before. Neither end may be zero."""
    first, last = _ends("geomspace", start, stop, device)
    if ((first == 0) | (last == 0)).any():
        raise ValueError("geomspace: a geometric sequence can't include zero")
    wide = result_type(first, last, default_float(first))
    first, last = first.astype(wide), last.astype(wide)
    sign = native.sign(first)
    points = sign * logspace(native.log10(first / sign), native.log10(last / sign), num, endpoint)
    points[:1] = first
    if endpoint and num > 1:
        points[-1] = last
    return native.moveaxis(points if dtype is None else points.astype(dtype), 0, axis)


def indices(dimensions: Iterable[int], /, dtype: DTypeLike = int, *, device: Device | str | None = None) -> Array:
    """The index along each axis of every position in a grid, stacked along a new first axis."""
    dimensions = [operator.index(length) for length in dimensions]
    if any(length < 0 for length in dimensions):
        raise ValueError(f"indices: the shape {tuple(dimensions)} has a negative length")
    lines = [native.arange(length, dtype=dtype, device=device) for length in dimensions]
    grids = [native.broadcast_to(spread(line, axis, len(lines)), dimensions) for axis, line in enumerate(lines)]
    return native.stack(grids) if grids else native.zeros(0, dtype, device=device)
