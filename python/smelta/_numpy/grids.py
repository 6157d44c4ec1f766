"""NumPy's objects that make arrays by being indexed."""

import math
from typing import Any

import numpy as np

from .. import _smelta as native
from .._creation import asarray, is_foreign, meshgrid
from .._dtypes import result_type
from .._smelta import Array, Device, _operand
from .arguments import device_of

__all__ = ["c_", "index_exp", "mgrid", "ogrid", "r_", "s_"]

s_, index_exp = np.s_, np.index_exp


def _bounds(name: str, span: object) -> tuple[Any, Any, Any]:
    """A slice's start, stop and step, as numbers."""
    if not isinstance(span, slice) or span.stop is None:
        raise TypeError(f"{name}: a range must be a slice with a stop, not {span!r}")
    start, step = 0 if span.start is None else span.start, 1 if span.step is None else span.step
    start, stop, step = (end.item() if isinstance(end, Array | np.generic) else end for end in (start, span.stop, step))
    return start, stop, step


def _range(start: Any, stop: Any, step: Any, device: Device | None) -> Array:
    if isinstance(step, complex):
        return native.linspace(start, stop, int(abs(step)), device=device)
    return native.arange(start, stop, step, device=device)


def _device(key: tuple[Any, ...]) -> Device | None:
    return device_of(*key, *(end for span in key if isinstance(span, slice) for end in (span.start, span.stop)))


class _Grid:
    """Coordinate arrays from slices. An imaginary step is a number of points, of which the stop is the last.

    `mgrid` stacks them. Those of `ogrid` have length 1 along the other axes, and come in a tuple.

    >>> sm.mgrid[:2, 0:1:3j].tolist()
    [[[0.0, 0.0, 0.0], [1.0, 1.0, 1.0]], [[0.0, 0.5, 1.0], [0.0, 0.5, 1.0]]]
    """

    def __init__(self, name: str) -> None:
        self._name = name

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Any:
        if not isinstance(key, tuple):
            return _range(*_bounds(self._name, key), _device((key,)))
        lines = [self._line(*_bounds(self._name, span), _device(key)) for span in key]
        dtype = result_type(*lines)
        grids = meshgrid(*(line.astype(dtype) for line in lines), indexing="ij", sparse=self._name == "ogrid")
        return grids if self._name == "ogrid" else native.stack(grids)

    @staticmethod
    def _line(start: Any, stop: Any, step: Any, device: Device | None) -> Array:
        """With several axes NumPy multiplies by the step, which rounds otherwise than `arange` and `linspace`."""
        if isinstance(step, complex):
            count = int(abs(step))
            step = (stop - start) / max(count - 1, 1)
        else:
            count = math.ceil((stop - start) / step)
        line: Array = native.arange(count, dtype=int, device=device) * step + start
        return line.astype(result_type(line, stop))


class _Join:
    """Joins arrays, lists, numbers, and slices as in `mgrid`: `r_` along the first axis, and `c_` as columns.

    A first item such as "0,2,-1" gives the axis, the least rank, and where an item of a lower rank has its own axes.

    >>> sm.r_[0, sm.ones(2, int), 5:8].tolist()
    [0, 1, 1, 5, 6, 7]
    """

    def __init__(self, name: str, *layout: int) -> None:
        self._name, self._layout = name, layout

    def __getitem__(self, key: Any) -> Array:
        items, layout = key if isinstance(key, tuple) else (key,), self._layout
        if items and isinstance(items[0], str):
            given = items[0].split(",")
            if len(given) > 3 or not all(part.strip().removeprefix("-").isdecimal() for part in given):
                raise ValueError(f"{self._name}: the directive must be up to three integers, not {items[0]!r}")
            items, layout = items[1:], (*map(int, given), *layout[len(given) :])
        axis, rank, place = layout
        device = _device(items)
        pieces = [item if type(item) in (bool, int, float, complex) else self._array(item, device) for item in items]
        # Python's numbers are weak, unless there is nothing else.
        dtype = result_type(*pieces, native.zeros((), bool, device=device))
        arrays = [asarray(piece, dtype, device=device_of(piece) or device) for piece in pieces]
        return native.concat([self._raised(x, rank, place) for x in arrays], axis)

    def _array(self, item: object, device: Device | None) -> Array:
        if isinstance(item, slice):
            return _range(*_bounds(self._name, item), device)
        return asarray(item, device=device) if is_foreign(item) else _operand(item, device)

    def _raised(self, x: Array, rank: int, place: int) -> Array:
        shape = x.shape or (1,)
        extra = max(rank - len(shape), 0)
        before = min(place, extra) if place >= 0 else max(place + extra + 1, 0)
        return x.reshape((1,) * before + shape + (1,) * (extra - before))


mgrid, ogrid = _Grid("mgrid"), _Grid("ogrid")
r_, c_ = _Join("r_", 0, 1, -1), _Join("c_", -1, 2, 0)
