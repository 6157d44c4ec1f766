"""Arrays in NumPy's `.npy` files."""

import io
import os
from typing import IO, Any

from . import _smelta
from ._creation import asarray
from ._smelta import Array, Device

__all__ = ["load", "save"]

_File = str | bytes | os.PathLike[str] | os.PathLike[bytes] | IO[bytes] | io.IOBase


def load(file: _File, *, allow_pickle: bool = False, device: Device | str | None = None) -> Array:
    """Reads a `.npy` file, given by its name or as a binary file object, which is left just past the array.

    Pickles are never loaded, whatever `allow_pickle` says. Nor are `.npz` archives, strings or structured types.
    """
    if isinstance(file, str | bytes | os.PathLike):
        return _smelta._load(os.fsdecode(file), device)
    return _smelta._load_from(file, _name_of_binary("load", file, "read"), device)


def save(file: _File, arr: Any, allow_pickle: bool = True) -> None:
    """Writes an array to a `.npy` file, given by its name or as a binary file object.

    A name gains `.npy` if it lacks that, unless it is a pipe or a device. A named file is replaced whole or
    not at all. Nothing is ever pickled, whatever `allow_pickle` says.
    """
    array = arr if isinstance(arr, Array) else asarray(arr, device="cpu")
    if isinstance(file, str | bytes | os.PathLike):
        _smelta._save(os.fsdecode(file), array)
    else:
        _smelta._save_to(file, _name_of_binary("save", file, "write"), array)


def _name_of_binary(operation: str, file: object, method: str) -> str:
    """What errors call a file object, which must be binary and have `method`."""
    if not hasattr(file, method):
        raise TypeError(f"{operation}: the file must be a name or a binary file object, not {type(file).__name__}")
    name = getattr(file, "name", None)
    name = name.encode(errors="replace").decode() if isinstance(name, str) and name else f"<{type(file).__name__}>"
    if isinstance(file, io.TextIOBase):
        raise TypeError(f"{operation}: {name} is open as text; open it with the mode '{method[0]}b'")
    return name
