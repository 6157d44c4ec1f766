"""The arguments that filters and grey morphology share, in the form that the native functions take."""

import operator
import warnings
from typing import Any

import numpy as np

from ..._smelta import Array, _HostOnly, _ndimage_window, _operand
from ._arguments import chosen_axes, deliver, for_each_axis, output_dtype

Settings = tuple[list[str], tuple[float, float], list[int], list[int], np.dtype[Any] | None]


def origins_for(origin: Any, count: int) -> list[int]:
    return [operator.index(each) for each in for_each_axis(origin, count)]


def settings(
    x: Array, output: Any, mode: Any, cval: Any, origin: Any, axes: list[int], is_complex: bool = False
) -> Settings:
    """The result is complex if `x` is, or else if `is_complex`."""
    dtype, number = output_dtype(output), complex(cval)
    if dtype is not None and dtype.kind not in "biufc":
        raise RuntimeError("output must have numeric dtype")
    if dtype is not None and dtype.kind != "c" and (is_complex or np.dtype(x.dtype).kind == "c"):
        if not isinstance(output, type | np.dtype):
            raise RuntimeError("output must have complex dtype")
        warnings.warn("promoting specified output dtype to complex", stacklevel=3)
    native = None if dtype is None else dtype.newbyteorder("=")
    modes = [mode] if isinstance(mode, str) else for_each_axis(mode, len(axes))
    return modes, (number.real, number.imag), origins_for(origin, len(axes)), axes, native


def one_axis(axis: int, ndim: int) -> list[int]:
    return [np.lib.array_utils.normalize_axis_index(axis, ndim)]


def with_window(
    name: str,
    input: Any,
    window: tuple[Any, Any, Any],
    output: Any,
    boundary: tuple[Any, Any, Any],
    axes: Any,
    number: float = 0.0,
) -> Any:
    """A filter whose `window` is a size, a footprint and a structure, and whose `boundary` a mode, cval and origin."""
    x, (size, footprint, structure) = _operand(input), window
    if size is None and footprint is None and structure is None:
        raise RuntimeError("no footprint or filter size provided")
    if size is not None and footprint is not None:
        warnings.warn("ignoring size because footprint is set", stacklevel=3)
    if np.dtype(x.dtype).kind == "c" and name != "uniform":
        raise TypeError("Complex type not supported")
    if structure is not None and np.dtype(x.dtype).kind == "b":
        raise _HostOnly("bools can't take a structure's heights; give it as a footprint")
    axes = chosen_axes(axes, x.ndim)
    is_given = footprint is not None or structure is not None
    sizes = [] if is_given else [int(each) for each in for_each_axis(size, len(axes))]
    # SciPy leaves an axis alone if a separable filter's size there is under 2.
    least = 0 if name in ("median", "rank", "percentile") else 1
    sizes = [max(each, least) for each in sizes]
    given = settings(x, output, *boundary, axes)
    return deliver(_ndimage_window(name, x, sizes, footprint, structure, number, given), output)


def along_line(name: str, input: Any, size: int, axis: int, output: Any, boundary: tuple[Any, Any, Any]) -> Any:
    x = _operand(input)
    axes = one_axis(axis, x.ndim)
    if size < 1:
        raise RuntimeError("incorrect filter size")
    return with_window(name, x, (size, None, None), output, boundary, axes)
