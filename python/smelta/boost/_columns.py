"""The columns of pandas, Polars and Arrow frames, in one form. A library that isn't imported yet has made no frame."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .._smelta import LightGBMError

# A column's kind, its values as JSON can hold them, and the cells that have each.
Summary = tuple[str, list[Any], list[int]]


@dataclass
class Coded:
    """A column as indices into its values, with -1 for a missing one.

    The values of "ordered" and "declared" categories come in the frame's own order. Those of "loose" categories, of
    "text" and of "numbers" come in any, and text may turn out to hold numbers.
    """

    codes: NDArray[Any]
    values: list[Any]
    kind: Literal["ordered", "declared", "loose", "text", "numbers"]

    @classmethod
    def of_numbers(cls, column: NDArray[Any], is_null: NDArray[np.bool] | None = None) -> Coded:
        values, codes = np.unique(column if is_null is None else column[~is_null], return_inverse=True)
        if is_null is not None:
            codes, present = np.full(len(column), -1), codes
            codes[~is_null] = present
        return cls(codes, values.tolist(), "numbers")

    @cached_property
    def summary(self) -> Summary:
        counts = np.bincount(np.add(self.codes, 1, dtype=np.intp), minlength=len(self.values) + 1)[1:]
        return self.kind, [value if type(value) is str else _plain(value) for value in self.values], counts.tolist()


def _plain(value: Any) -> Any:
    """A string, a number, a truth or None. Any other value, such as an interval or a date, is a list of its text."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, float | np.floating):
        return None if np.isnan(value) else float(value)
    if isinstance(value, int | np.integer) and not isinstance(value, np.timedelta64):
        return int(value)
    return value if value is None or isinstance(value, str) else [str(value)]


Column = NDArray[Any] | Coded


def is_a(data: object, library: str, *classes: str) -> bool:
    module = sys.modules.get(library)
    return module is not None and isinstance(data, tuple(getattr(module, name) for name in classes))


def _is_arrow(data: object) -> bool:
    return is_a(data, "pyarrow", "Table", "RecordBatch")


def is_frame(data: object) -> bool:
    return is_a(data, "pandas", "DataFrame") or is_a(data, "polars", "DataFrame") or _is_arrow(data)


def is_dask(data: object) -> bool:
    return is_a(data, "dask.array", "Array") or is_a(data, "dask.dataframe", "DataFrame")


def labels(frame: Any) -> list[Any]:
    """What a frame calls its columns: in pandas, not always strings."""
    return list(frame.schema.names if _is_arrow(frame) else frame.columns)


def take_rows(frame: Any, rows: NDArray[np.uintp]) -> Any:
    return frame[rows] if is_a(frame, "polars", "DataFrame") else frame.take(rows.astype(np.intp))


def as_block(frame: Any) -> NDArray[Any] | None:
    """A pandas frame of one NumPy type of number. It isn't copied if pandas holds it in one piece."""
    if not is_a(frame, "pandas", "DataFrame") or len(dtypes := set(frame.dtypes)) != 1:
        return None
    dtype = dtypes.pop()
    return frame.to_numpy() if isinstance(dtype, np.dtype) and dtype.kind in "biuf" else None


def read(frame: Any, order: list[int | None], are_coded: list[bool]) -> list[Column | None]:
    """Those columns, with None for None. Numbers have NaN for nulls, and are views where they can be.

    Dates are refused unless training had categories there, as it does for a file's dates. There, integers with nulls
    become codes too, since as floats the large ones would merge.
    """
    if is_a(frame, "pandas", "DataFrame"):
        reader, columns = _from_pandas, [column for _, column in frame.items()]
    elif _is_arrow(frame):
        reader, columns = _from_arrow, frame.columns
    else:
        reader, columns = _from_polars, frame.get_columns()
    names = labels(frame)
    return [
        None if nth is None else reader(columns[nth], str(names[nth]), is_coded)
        for nth, is_coded in zip(order, are_coded, strict=True)
    ]


def _refusal(name: str, dtype: object) -> LightGBMError:
    return LightGBMError(f"boost: column {name!r} has the type {dtype}, and must hold numbers, categories or text")


def _from_pandas(column: Any, name: str, is_coded: bool) -> Column:
    import pandas as pd

    if is_coded and column.dtype.kind == "M":
        column = column.astype("category")
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return Coded(column.array.codes, dtype.categories.tolist(), "ordered" if dtype.ordered else "declared")
    if isinstance(dtype, pd.ArrowDtype):
        return _from_arrow(column.array.__arrow_array__(), name, is_coded)
    if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        return np.asarray(column)
    if is_coded and pd.api.types.infer_dtype(column) == "integer":
        codes, values = pd.factorize(column)
        return Coded(codes, values.tolist(), "numbers")
    if dtype.kind in "biuf":
        lossless = np.result_type(getattr(dtype, "numpy_dtype", np.float64), np.float32)
        return np.asarray(column.to_numpy(lossless, na_value=np.nan))
    if not pd.api.types.is_string_dtype(dtype):
        raise _refusal(name, dtype)
    if pd.api.types.infer_dtype(column) in ("integer", "floating", "mixed-integer-float", "boolean", "decimal"):
        return np.asarray(column.to_numpy(np.float64, na_value=np.nan))
    try:
        codes, values = pd.factorize(column)
    except TypeError as cause:
        raise _refusal(name, f"object ({cause})") from None
    return Coded(codes, values.tolist(), "text")


def _from_polars(column: Any, name: str, is_coded: bool) -> Column:
    import polars as pl

    if is_coded and column.dtype in (pl.Date, pl.Datetime, pl.Time):
        column = column.cast(pl.String)
    dtype = column.dtype
    if dtype in (pl.Enum, pl.Categorical, pl.String):
        if dtype != pl.Enum:
            # A Categorical's own codes depend on what else the process has seen.
            column = column.cast(pl.String)
            column = column.cast(pl.Enum(column.drop_nulls().unique(maintain_order=True)))
        codes = column.to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
        values = column.dtype.categories.to_list()
        return Coded(codes, values, "declared" if dtype == pl.Enum else "text" if dtype == pl.String else "loose")
    if is_coded and dtype.is_integer() and column.null_count() and not str(dtype).endswith("128"):
        return Coded.of_numbers(column.fill_null(0).to_numpy(), column.is_null().to_numpy())
    if dtype in (pl.Boolean, pl.Null):
        column = column.cast(pl.Float32)
    elif not dtype.is_numeric():
        raise _refusal(name, dtype)
    elif dtype.is_decimal() or str(dtype).endswith("128"):
        column = column.cast(pl.Float64)
    return np.asarray(column.to_numpy())


def _from_arrow(column: Any, name: str, is_coded: bool) -> Column:
    import pyarrow as pa

    if is_coded and pa.types.is_temporal(column.type):
        column = column.dictionary_encode()
    dtype = column.type
    is_text = str(dtype) in ("string", "large_string", "string_view")
    if is_text or pa.types.is_dictionary(dtype):
        coded = column.cast(pa.large_string()).dictionary_encode() if is_text else column
        # This gives the chunks one dictionary.
        coded = coded.combine_chunks() if isinstance(coded, pa.ChunkedArray) else coded
        codes, values = coded.indices.cast(pa.int32()).fill_null(-1).to_numpy(), coded.dictionary.to_pylist()
        return Coded(codes, values, "text" if is_text else "ordered" if dtype.ordered else "declared")
    if is_coded and pa.types.is_integer(dtype) and column.null_count:
        return Coded.of_numbers(np.asarray(column.fill_null(0)), np.asarray(column.is_null()))
    if pa.types.is_boolean(dtype) or pa.types.is_null(dtype):
        column = column.cast(pa.float32())
    elif pa.types.is_decimal(dtype):
        column = column.cast(pa.float64())
    elif not (pa.types.is_integer(dtype) or pa.types.is_floating(dtype)):
        raise _refusal(name, dtype)
    return np.asarray(column)
