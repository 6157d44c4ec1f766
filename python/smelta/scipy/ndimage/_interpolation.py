"""Interpolation with splines, and the geometric transforms that are built on it."""

import operator
import warnings
from typing import Any

import numpy as np

from ... import _smelta
from ..._smelta import Array, _device_info, _operand, _operands
from ._arguments import deliver, for_each_axis, output_dtype

__all__ = ["affine_transform", "map_coordinates", "rotate", "shift", "spline_filter", "spline_filter1d", "zoom"]


def _check_order(order: int, least: int = 0) -> None:
    if not least <= order <= 5:
        raise RuntimeError(f"spline order not supported: it must be from {least} to 5, not {order}")


def _result_type(x: Array, output: Any) -> np.dtype[Any]:
    dtype = np.dtype(x.dtype) if output is None else output_dtype(output)
    assert dtype is not None
    if x.dtype.kind == "c" and dtype.kind != "c":
        if isinstance(output, Array | np.ndarray | str):
            raise RuntimeError("output must have complex dtype")
        warnings.warn("promoting specified output dtype to complex", stacklevel=4)
        dtype = np.promote_types(dtype, np.complex64)
    return dtype.newbyteorder("=")


def _settings(x: Array, output: Any, order: int, mode: str, cval: Any, prefilter: bool) -> Any:
    _check_order(order)
    if x.ndim < 1:
        raise RuntimeError("input and output rank must be > 0")
    fill = complex(cval) if x.dtype.kind == "c" else float(cval)
    return order, mode, fill.real, fill.imag, bool(prefilter), _result_type(x, output)


def _floats(value: Any, count: int) -> list[float]:
    return [float(number) for number in for_each_axis(value, count)]


def _coefficients(x: Array, order: int, axis: int | None, output: Any, mode: str) -> Any:
    has_float64, dtype = _device_info(x.device)["float64"], _result_type(x, output)
    if output is np.float64 and not has_float64:
        dtype = np.dtype(np.complex64 if dtype.kind == "c" else np.float32)
    if order < 2:
        return deliver(x.astype(dtype), output)
    wide = np.result_type(x.dtype, dtype, np.float32 if dtype.kind in "fc" else np.float64)
    wide = wide if has_float64 else np.dtype(np.complex64 if wide.kind == "c" else np.float32)
    # Integers are truncated after each axis.
    for each in range(x.ndim) if axis is None and dtype.kind not in "fc" and x.ndim else [axis]:
        x = _smelta._spline_filter(x.astype(wide, copy=False), order, each, mode).astype(dtype, copy=False)
    return deliver(x, output)


def spline_filter1d(input: Any, order: int = 3, axis: int = -1, output: Any = np.float64, mode: str = "mirror") -> Any:
    """The coefficients, along one axis, of the B-spline that passes through the elements."""
    _check_order(order)
    return _coefficients(_operand(input), order, axis, output, mode)


def spline_filter(input: Any, order: int = 3, output: Any = np.float64, mode: str = "mirror") -> Any:
    """The coefficients of the B-spline that passes through the elements."""
    _check_order(order, least=2)
    return _coefficients(_operand(input), order, None, output, mode)


def map_coordinates(
    input: Any,
    coordinates: Any,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
) -> Any:
    """The array's values at any coordinates, whose first axis runs over the array's axes."""
    x, points = _operands(input, coordinates)
    settings = _settings(x, output, order, mode, cval, prefilter)
    if points.ndim < 2:
        raise RuntimeError("input and output rank must be > 0")
    if points.shape[0] != x.ndim:
        raise RuntimeError(f"invalid shape for coordinate array: {points.shape}, for an input with {x.ndim} axes")
    return deliver(_smelta._map_coordinates(x, points, settings), output)


def affine_transform(
    input: Any,
    matrix: Any,
    offset: Any = 0.0,
    output_shape: Any = None,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
) -> Any:
    """An array whose element at each index is the input's value at `matrix @ index + offset`.

    The matrix may also be just its diagonal, or have the offset as a last column, or be homogeneous.
    """
    x, matrix = _operand(input), np.asarray(matrix, np.float64)
    settings, rank = _settings(x, output, order, mode, cval, prefilter), x.ndim
    if output_shape is None:
        output_shape = output.shape if isinstance(output, Array | np.ndarray) else x.shape
    shape = [operator.index(length) for length in output_shape]
    if not shape:
        raise RuntimeError("input and output rank must be > 0")
    if min(shape) < 0:
        raise ValueError("negative dimensions are not allowed")
    if matrix.shape in [(rank, rank + 1), (rank + 1, rank + 1)]:
        if len(matrix) > rank and matrix[rank].tolist() != [0] * rank + [1]:
            raise ValueError(
                f"a homogeneous matrix must end with the row {[0] * rank + [1]}, not {matrix[rank].tolist()}"
            )
        matrix, offset = matrix[:rank, :rank], matrix[:rank, rank]
    if matrix.ndim not in (1, 2) or (matrix.shape[0], matrix.shape[-1]) != (rank, len(shape)):
        raise RuntimeError(
            f"the affine matrix must have {rank} rows and {len(shape)} columns, not the shape {matrix.shape}"
        )
    return deliver(
        _smelta._affine_transform(x, matrix.ravel().tolist(), _floats(offset, rank), shape, settings), output
    )


def shift(
    input: Any,
    shift: Any,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
) -> Any:
    """The array moved towards higher indices, by one distance or by one for each axis."""
    x = _operand(input)
    settings = _settings(x, output, order, mode, cval, prefilter)
    return deliver(_smelta._shift(x, _floats(shift, x.ndim), settings), output)


def zoom(
    input: Any,
    zoom: Any,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
    *,
    grid_mode: bool = False,
) -> Any:
    """The array stretched by one factor, or by one for each axis.

    The centres of the outermost elements stay in place, or with `grid_mode` their outer edges.
    """
    x = _operand(input)
    settings, factors = _settings(x, output, order, mode, cval, prefilter), _floats(zoom, x.ndim)
    if prefilter and all(factor == 1 for factor in factors):
        return deliver(x.astype(settings[-1]), output)
    if grid_mode and mode in ("constant", "wrap"):
        warnings.warn(f"It is recommended to use mode = grid-{mode} with grid_mode, rather than {mode}", stacklevel=2)
    return deliver(_smelta._zoom(x, factors, bool(grid_mode), settings), output)


def rotate(
    input: Any,
    angle: float,
    axes: Any = (1, 0),
    reshape: bool = True,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
) -> Any:
    """The array turned about its centre by some degrees, in the plane of two axes.

    With `reshape`, the result is as large as it takes to hold all of the input.
    """
    x, plane = _operand(input), [float(axis) for axis in axes]
    if x.ndim < 2:
        raise ValueError("input array should be at least 2D")
    if len(plane) != 2 or not all(axis.is_integer() and -x.ndim <= axis < x.ndim for axis in plane):
        raise ValueError(f"invalid rotation plane specified: it must be two of the input's axes, not {axes}")
    settings = _settings(x, output, order, mode, cval, prefilter)
    return deliver(_smelta._rotate(x, float(angle), [int(axis) for axis in plane], bool(reshape), settings), output)
