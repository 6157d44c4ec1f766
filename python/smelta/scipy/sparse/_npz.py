"""SciPy's `.npz` files of sparse matrices."""

from __future__ import annotations

import os
import zipfile
from typing import IO, Any

import numpy as np

from ... import _smelta as native
from ..._archives import Archive
from ._arguments import Where, is_array_class, issparse, shape_of
from ._base import Base


def save_npz(file: Any, matrix: Any, compressed: bool = True) -> None:
    """Writes a sparse matrix as SciPy does. A name gains `.npz` if it lacks it, and its file is replaced whole."""
    if not issparse(matrix) or matrix.format in ("lil", "dok"):
        raise NotImplementedError(f"save_npz: it takes CSR, CSC, COO, DIA or BSR, not a {type(matrix).__name__}")
    if isinstance(matrix, Base):
        matrix._check()
    coordinates = ("row", "col") if matrix.ndim == 2 else ("coords",)
    names = {"coo": coordinates, "dia": ("offsets",)}.get(matrix.format, ("indices", "indptr"))
    members = {name: getattr(matrix, name) for name in (*names, "data")}
    members |= {"format": matrix.format.encode(), "shape": matrix.shape}
    if is_array_class(matrix):
        members["_is_array"] = True

    def fill(target: IO[bytes]) -> None:
        with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED if compressed else zipfile.ZIP_STORED) as archive:
            for name, value in members.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, np.asarray(value), allow_pickle=False)

    if isinstance(file, str | bytes | os.PathLike):
        native._save_archive("save_npz", os.fsdecode(file), fill)
    else:
        fill(file)


def load_npz(file: Any, *, device: Where = None) -> Any:
    """Reads what `save_npz` or SciPy's wrote. Nothing is unpickled."""
    source = os.fsdecode(file) if isinstance(file, str | bytes | os.PathLike) else file
    name = source if isinstance(source, str) else str(getattr(file, "name", "the file"))
    with Archive(source, name, native.Device(device), {"allow_pickle": False}) as archive:
        try:
            return _loaded(archive, native.Device(device))
        except (KeyError, TypeError, ValueError) as cause:
            raise ValueError(f"load_npz: {name} holds no sound sparse matrix: {cause.args[0]}") from None


def _loaded(archive: Archive, device: native.Device) -> Any:
    format = archive["format"].item()
    format = format.decode("latin-1") if isinstance(format, bytes) else format
    is_array = "_is_array" in archive and bool(archive["_is_array"])
    shape, data = shape_of(archive["shape"].tolist(), is_array), archive["data"]
    if format in ("csr", "csc", "bsr"):
        matrix = Base._classes[format, is_array]((data, archive["indices"], archive["indptr"]), shape, device=device)
        # SciPy doesn't check the indices of blocks unless it is asked to.
        matrix.check_format(full_check=True)
        return matrix
    if format == "coo":
        coords = archive["coords"] if "coords" in archive else (archive["row"], archive["col"])
        return Base._classes[format, is_array]((data, coords), shape, device=device)
    if format != "dia":
        raise ValueError(f"its format is {format!r}")
    return Base._classes[format, is_array]((data, archive["offsets"]), shape, device=device)
