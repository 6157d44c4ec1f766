"""Matrix Market files.

>>> import io
>>> text = "%%MatrixMarket matrix coordinate integer symmetric\\n2 2 2\\n1 1 4\\n2 1 -1\\n"
>>> sm.scipy.io.mmread(io.StringIO(text)).toarray().tolist()
[[4, -1], [-1, 0]]
"""

import contextlib
import io
import os
from collections.abc import Iterator
from typing import Any

import smelta

from .. import _smelta as native
from .._smelta import Array, Device
from .sparse import coo_array, coo_matrix, issparse

__all__ = ["mminfo", "mmread", "mmwrite"]

# By default, as in SciPy, a symmetry is only looked for in a matrix with fewer rows.
_AUTO_ROWS = 100


@contextlib.contextmanager
def _opened(operation: str, source: Any) -> Iterator[tuple[Any, str]]:
    """A path or a binary file, and the words that its errors start with."""
    if isinstance(source, str | bytes | os.PathLike):
        path = os.fsdecode(source)
        if not path.endswith(".bz2"):
            yield path, f"{operation}: {path}"
            return
        import bz2

        with bz2.open(path) as unpacked:
            yield unpacked, f"{operation}: {path}"
    elif hasattr(source, "read"):
        file = io.BytesIO(source.read().encode(errors="replace")) if isinstance(source.read(0), str) else source
        yield file, f"{operation}: {getattr(source, 'name', 'the file')}"
    else:
        raise TypeError(f"{operation}: expected a path or a file object, not {type(source).__name__}")


def mmread(source: Any, *, spmatrix: bool = True, device: Device | str | None = None) -> Any:
    """Reads a file, given by its name or as an object, and compressed by gzip or not.

    The format `coordinate` gives a `coo_matrix`, or without `spmatrix` a `coo_array`, and `array` gives a dense array.
    A damaged file is an error with its line.
    """
    with _opened("mmread", source) as (file, title):
        shape, (values, *coords) = native._read_market(file, title, device)
    return (coo_matrix if spmatrix else coo_array)((values, coords), shape) if coords else values


def mminfo(source: Any) -> tuple[int, int, int, str, str, str]:
    """A file's numbers of rows, columns and entries, and its format, field and symmetry."""
    with _opened("mminfo", source) as (file, title):
        (rows, columns), count, format, field, symmetry = native._market_header(file, title)
    return rows, columns, rows * columns if format == "array" else count, format, field, symmetry


def mmwrite(
    target: Any,
    a: Any,
    comment: str | None = None,
    field: str | None = None,
    precision: int | None = None,
    symmetry: str | None = "AUTO",
) -> None:
    """Writes a sparse or dense matrix to a binary file object, or to a name, whose file is replaced whole.

    A name that ends in `.gz` is compressed, and any other gains `.mtx` if it lacks it. Without a `precision`, floats
    read back to the same numbers. A `symmetry` of None is looked for, as it is by default below 100 rows.
    """
    device = None if isinstance(a, Array | native._Sparse) else "cpu"
    a = coo_array(a, device=device) if issparse(a) else smelta.asarray(a, device=device)
    if a.ndim != 2:
        raise ValueError(f"mmwrite: a matrix has two axes, and this has the shape {a.shape}")
    if symmetry in (None, "AUTO"):
        symmetry = _symmetry_of(a) if symmetry is None or max(a.shape) < _AUTO_ROWS else "general"
        if field is not None and symmetry != "symmetric":
            symmetry = "general"
    if isinstance(target, str | bytes | os.PathLike):
        target = os.fsdecode(target)
        is_stream = os.path.exists(target) and not os.path.isfile(target) and not os.path.isdir(target)
        target += "" if target.endswith((".mtx", ".gz")) or is_stream else ".mtx"
    elif isinstance(target, io.TextIOBase) or not hasattr(target, "write"):
        raise TypeError(f"mmwrite: expected a path or a binary file object, not {type(target).__name__}")
    native._write_market(target, a, comment or "", field, precision, str(symmetry))


def _symmetry_of(a: Any) -> str:
    def equals(image: Any) -> bool:
        return not (a != image).sum()

    if a.shape[0] != a.shape[1]:
        return "general"
    if equals(a.T):
        return "symmetric"
    # The least integer of a type is its own negative.
    if a.dtype.kind in "fc" and equals(-a.T) or a.dtype.kind == "i" and a.min() == -a.max() and equals(-a.T):
        return "skew-symmetric"
    return "hermitian" if a.dtype.kind == "c" and equals(a.T.conj()) else "general"
