"""Users' tables and columns, as the trainer takes them."""

from __future__ import annotations

import os
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._smelta import Array
from . import _columns

Features: TypeAlias = Array | NDArray[Any] | tuple[NDArray[Any], NDArray[np.uint32], NDArray[np.uintp], int]


def is_path(data: object) -> bool:
    return isinstance(data, str | os.PathLike)


def is_sparse(data: object) -> bool:
    return hasattr(data, "tocsr")


def is_blank(data: object) -> bool:
    """Whether it has no rows, and doesn't say how many columns."""
    return not data if isinstance(data, list | tuple) else getattr(data, "shape", None) in ((0,), (0, 0))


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


def joined(data: Any) -> Any:
    """A list of tables, as one."""
    if not isinstance(data, list | tuple) or not data or any(getattr(part, "ndim", 0) != 2 for part in data):
        return data
    if len(widths := {part.shape[1] for part in data}) > 1:
        raise ValueError(f"boost: the arrays of a list must have as many columns, and have {sorted(widths)}")
    return np.concatenate([_floats(part) for part in data])


def features(data: Any) -> Features:
    if isinstance(data, Array):
        return data
    if _columns.is_a(data, "polars", "LazyFrame"):
        raise TypeError("boost: the data is a LazyFrame: collect it first")
    table = data.tocsr() if is_sparse(data) else _floats(joined(data))
    if table.ndim != 2:
        raise ValueError(f"boost: the data needs an axis of rows and one of columns, and has the shape {table.shape}")
    if isinstance(table, np.ndarray):
        return table
    if not table.has_canonical_format:
        table = table.copy()
        table.sum_duplicates()
    indices, starts = np.ascontiguousarray(table.indices), np.asarray(table.indptr)
    indices = indices.view(np.uint32) if indices.dtype == np.int32 else indices.astype(np.uint32)
    return _floats(table.data), indices, starts.astype(np.uintp), table.shape[1]


def row_count(table: Features) -> int:
    return len(table[2]) - 1 if isinstance(table, tuple) else len(table)


def rows_of(table: Features, start: int, end: int) -> Features:
    if not isinstance(table, tuple):
        return features(table[start:end])
    values, indices, starts, columns = table
    starts = starts[start : end + 1]
    return values[starts[0] : starts[-1]], indices[starts[0] : starts[-1]], starts - starts[0], columns


def take_rows(data: Any, rows: NDArray[np.uintp]) -> Any:
    """Those rows of the user's data, in the same form."""
    if _columns.is_frame(data):
        return _columns.take_rows(data, rows)
    if is_path(data):
        raise TypeError("boost: a subset of a file has no raw data of its own")
    table = data.tocsr() if is_sparse(data) else data if isinstance(data, Array) else np.asarray(joined(data))
    return table[rows.astype(np.intp)]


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
        return values.reshape(-1, rows).T.ravel() if values.size and rows and values.size % rows == 0 else values
    if values.ndim != 2 or len(values) != rows:
        raise ValueError(f"boost: the {what} have the shape {values.shape}, and the data has {rows} rows")
    return values.ravel()
