"""Users' tables and columns, as the trainer takes them."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._smelta import Array

if TYPE_CHECKING:
    from .._smelta import _Features


def _real(values: Any, what: str) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(np.float64), np.nan)
    array = np.asarray(values)
    if array.dtype.kind == "O" and hasattr(values, "notna"):
        array = np.where(values.notna(), array, np.nan)
    if array.dtype.kind not in "biufO":
        raise TypeError(f"boost: the {what} must be real numbers, not {array.dtype}")
    try:
        return array.astype(np.float64) if array.dtype.kind == "O" else array
    except (TypeError, ValueError) as cause:
        raise TypeError(f"boost: the {what} must be real numbers: {cause}") from None


def _floats(values: Any) -> NDArray[Any]:
    """As float32 if that loses nothing, contiguous in either order, and with no copy if they are so already."""
    array = _real(values, "features")
    is_narrow = array.dtype.itemsize <= (4 if array.dtype.kind == "f" else 2)
    return np.require(array, np.float32 if is_narrow else np.float64, ["A", "F" if array.flags.f_contiguous else "C"])


def features(data: Any) -> _Features:
    if isinstance(data, Array):
        return data
    if isinstance(data, str | os.PathLike):
        raise TypeError("boost: the data must be an array or a sparse matrix, not a path")
    if hasattr(data, "columns") and any(
        str(dtype).lower().startswith("categor") for dtype in getattr(data, "dtypes", ())
    ):
        raise TypeError(
            "boost: give a frame's categories as their codes, and list those columns in categorical_feature"
        )
    table = data.tocsr() if hasattr(data, "tocsr") else _floats(data)
    if table.ndim != 2:
        raise ValueError(f"boost: the data needs an axis of rows and one of columns, and has the shape {table.shape}")
    if isinstance(table, np.ndarray):
        return table
    if not table.has_canonical_format:
        table = table.copy()
        table.sum_duplicates()
    indices = np.ascontiguousarray(table.indices)
    indices = indices.view(np.uint32) if indices.dtype == np.int32 else indices.astype(np.uint32)
    return _floats(table.data), indices, table.indptr.astype(np.uintp), table.shape[1]


def row_count(table: _Features) -> int:
    return len(table[2]) - 1 if isinstance(table, tuple) else len(table)


def rows_of(table: _Features, start: int, end: int) -> _Features:
    if not isinstance(table, tuple):
        return features(table[start:end])
    values, indices, starts, columns = table
    starts = starts[start : end + 1]
    return values[starts[0] : starts[-1]], indices[starts[0] : starts[-1]], starts - starts[0], columns


def numbers(values: Any, dtype: DTypeLike, what: str) -> NDArray[Any]:
    """A copy in that type."""
    with np.errstate(over="ignore"):
        return np.array(_real(values, what), dtype, order="C")


def column(values: Any, dtype: DTypeLike, what: str) -> NDArray[Any]:
    array = numbers(values, dtype, what)
    if array.ndim != 1 and array.shape[1:] != (1,):
        raise ValueError(f"boost: the {what} must have one axis, and have the shape {array.shape}")
    return array.reshape(-1)


def group_sizes(values: Any) -> NDArray[np.int32]:
    sizes = column(values, np.float64, "group sizes")
    if (wrong := np.flatnonzero(~((sizes >= 1) & (sizes < 2**31) & (sizes == np.floor(sizes))))).size:
        raise ValueError(
            f"boost: the size of group {wrong[0]} is {sizes[wrong[0]]:g}, and must be a whole number above 0"
        )
    return sizes.astype(np.int32)


def by_row(values: NDArray[Any], rows: int, what: str) -> NDArray[Any]:
    """A number for each row and class, row after row. Flat input has all of one class, then all of the next."""
    if values.ndim == 1:
        return values.reshape(-1, rows).T.ravel() if values.size and values.size % rows == 0 else values
    if values.ndim != 2 or len(values) != rows:
        raise ValueError(f"boost: the {what} have the shape {values.shape}, and the data has {rows} rows")
    return values.ravel()
