"""Arrays in NumPy's `.npy` and `.npz` files, and in tables of text."""

import contextlib
import io
import os
from collections.abc import Callable
from functools import partial
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike

from . import _smelta
from ._creation import asarray
from ._smelta import Array, Device, _HostOnly

__all__ = ["load", "loadtxt", "save", "savetxt", "savez", "savez_compressed"]

_File = str | bytes | os.PathLike[str] | os.PathLike[bytes] | IO[bytes] | io.IOBase


def load(
    file: _File,
    mmap_mode: str | None = None,
    allow_pickle: bool = False,
    fix_imports: bool = True,
    encoding: Any = "ASCII",
    *,
    max_header_size: int = 10000,
    device: Device | str | None = None,
) -> Any:
    """Reads a `.npy` file, given by its name or as a binary file object, which is left just past the array.

    A `.npz` archive gives a mapping that reads each array when it is asked for, and is closed by `close` or `with`.
    Text, records and mapped files are NumPy's arrays. So are objects, which need `allow_pickle`: trust the file.

    >>> import io
    >>> file = io.BytesIO()
    >>> sm.savez(file, counts=sm.arange(3))
    >>> _ = file.seek(0)
    >>> sm.load(file)["counts"].tolist()
    [0, 1, 2]
    """
    source: Any = os.fsdecode(file) if isinstance(file, str | bytes | os.PathLike) else file
    name = source if isinstance(source, str) else _name_of_binary("load", file, "read")
    if mmap_mode is not None:
        raise _HostOnly("load: only NumPy maps files")
    options = {"allow_pickle": allow_pickle, "pickle_kwargs": {"fix_imports": fix_imports, "encoding": encoding}}
    if _is_archive(source):
        from ._archives import Archive

        return Archive(source, name, Device(device), options)
    if isinstance(source, str):
        reopen = (lambda: open(source, "rb")) if os.path.isfile(source) else None
        return or_numpys(lambda: _smelta._load(name, device), reopen, options)
    rewind = partial(_rewound, source, source.tell()) if hasattr(source, "seekable") and source.seekable() else None
    return or_numpys(lambda: _smelta._load_from(source, _bytes_left(source), name, device), rewind, options)


def or_numpys(read: Callable[[], Array], reopen: Callable[[], Any] | None, options: dict[str, Any]) -> Any:
    """The array that `read` gives, or NumPy's if it is of a type that no device has and can be read again."""
    try:
        return read()
    except ValueError:
        if reopen is None or not _has_other_type(reopen):
            raise
    with reopen() as file:
        return np.lib.format.read_array(file, **options)


def _has_other_type(reopen: Callable[[], Any]) -> bool:
    formats = np.lib.format
    with contextlib.suppress(Exception), reopen() as file:
        read_header = (
            formats.read_array_header_1_0 if formats.read_magic(file) == (1, 0) else formats.read_array_header_2_0
        )
        return read_header(file)[2].char not in "?bhilqBHILQefdFD"
    return False


def _rewound(file: Any, start: int) -> Any:
    file.seek(start)
    return contextlib.nullcontext(file)


def _bytes_left(file: Any) -> int | None:
    """Only of a plain file. A compressed one would be inflated to find its end."""
    if not (isinstance(getattr(file, "raw", file), io.FileIO | io.BytesIO) and file.seekable()):
        return None
    start, end = file.tell(), file.seek(0, io.SEEK_END)
    file.seek(start)
    # At the end, the first read must still be made, for its `EOFError`.
    return int(end - start) if end > start else None


def _is_archive(source: Any) -> bool:
    """Whether it starts as a zip file does. A pipe isn't looked at, as that would use up its bytes."""
    if isinstance(source, str):
        if not os.path.isfile(source):
            return False
        with open(source, "rb") as file:
            return file.read(2) == b"PK"
    if not (hasattr(source, "seekable") and source.seekable()):
        return False
    start, magic = source.tell(), source.read(2)
    source.seek(start)
    return bool(magic == b"PK")


def save(file: _File, arr: Any, allow_pickle: bool = True) -> None:
    """Writes an array to a `.npy` file, given by its name or as a binary file object.

    A name gains `.npy` if it lacks that, unless it is a pipe or a device. A named file is replaced whole or
    not at all. What isn't numbers is saved by NumPy, to which `allow_pickle` applies.
    """
    array = arr if isinstance(arr, Array) else asarray(arr, device="cpu")
    if isinstance(file, str | bytes | os.PathLike):
        _smelta._save(os.fsdecode(file), array)
    else:
        _smelta._save_to(file, _name_of_binary("save", file, "write"), array)


def savez(file: _File, *args: Any, allow_pickle: bool = True, **kwds: Any) -> None:
    """Writes arrays to a `.npz` archive, under their keywords, or else as `arr_0`, `arr_1` and so on.

    A name gains `.npz` if it lacks that. Otherwise the file is treated as by `save`.
    """
    _save_archive("savez", file, args, kwds)


def savez_compressed(file: _File, *args: Any, allow_pickle: bool = True, **kwds: Any) -> None:
    """As `savez`, with each array compressed."""
    _save_archive("savez_compressed", file, args, kwds)


def _save_archive(operation: str, file: Any, unnamed: tuple[Any, ...], named: dict[str, Any]) -> None:
    # zipfile is slow to import.
    from ._archives import write_archive

    numbered = {f"arr_{nth}": value for nth, value in enumerate(unnamed)}
    if taken := numbered.keys() & named.keys():
        raise ValueError(f"{operation}: the keyword {min(taken)} is the name of an array that is given by position")
    arrays = {key: x if isinstance(x, Array) else asarray(x, device="cpu") for key, x in (named | numbered).items()}
    if isinstance(file, str | bytes | os.PathLike):
        file = os.fsdecode(file)
    else:
        _name_of_binary(operation, file, "write")
    write_archive(operation, file, arrays)


def loadtxt(
    fname: Any,
    dtype: DTypeLike = float,
    comments: Any = "#",
    delimiter: str | None = None,
    converters: Any = None,
    skiprows: int = 0,
    usecols: Any = None,
    unpack: bool = False,
    ndmin: Any = 0,
    encoding: str | None = None,
    max_rows: int | None = None,
    *,
    quotechar: str | None = None,
    device: Device | str | None = None,
) -> Array:
    """Reads a table with `numpy.loadtxt`. `float` is the device's default one."""
    wanted = asarray(0.0, device=device).dtype if dtype is float else _smelta._dtype(dtype)
    layout = (comments, delimiter, converters, skiprows, usecols, unpack, ndmin, encoding, max_rows)
    return asarray(np.loadtxt(fname, wanted, *layout, quotechar=quotechar), device=device)


def savetxt(
    fname: Any,
    X: Any,
    fmt: Any = "%.18e",
    delimiter: str = " ",
    newline: str = "\n",
    header: str = "",
    footer: str = "",
    comments: str = "# ",
    encoding: str | None = None,
) -> None:
    """Writes a vector or a matrix as text with `numpy.savetxt`."""
    np.savetxt(fname, np.asarray(X), fmt, delimiter, newline, header, footer, comments, encoding)


def _name_of_binary(operation: str, file: object, method: str) -> str:
    """What errors call a file object, which must be binary and have `method`."""
    if not hasattr(file, method):
        raise TypeError(f"{operation}: the file must be a name or a binary file object, not {type(file).__name__}")
    name = getattr(file, "name", None)
    name = name.encode(errors="replace").decode() if isinstance(name, str) and name else f"<{type(file).__name__}>"
    if isinstance(file, io.TextIOBase):
        raise TypeError(f"{operation}: {name} is open as text; open it with the mode '{method[0]}b'")
    return name
