"""`.npz` archives: zip files of `.npy` files."""

import contextlib
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from typing import IO, Any

from . import _smelta
from ._io import or_numpys
from ._smelta import Array, Device


@contextlib.contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise ValueError(f"load: {name} is a damaged .npz archive: {error}") from error


class _Attributes:
    def __init__(self, archive: "Archive") -> None:
        self._archive = archive

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._archive:
            raise AttributeError(f"the archive has no array {name!r}")
        return self._archive[name]


class Archive(Mapping[str, Any]):
    """The arrays of a `.npz` file by name. Each is read whenever it is asked for."""

    def __init__(self, source: str | IO[bytes], name: str, device: Device, options: dict[str, Any]) -> None:
        with _reading(name):
            self._zip = zipfile.ZipFile(source)
        self._name, self._device, self._options = name, device, options
        self._members = {member.removesuffix(".npy"): member for member in self._zip.namelist()}

    @property
    def files(self) -> list[str]:
        """The names."""
        return list(self._members)

    @property
    def f(self) -> Any:
        """The arrays as attributes."""
        return _Attributes(self)

    def __getitem__(self, key: str) -> Any:
        if key not in self._members:
            raise KeyError(f"{self._name} has no array {key!r}, only {', '.join(self._members)}")
        with _reading(self._name), self._zip.open(self._members[key]) as member:
            length = self._zip.getinfo(self._members[key]).file_size
            return or_numpys(
                lambda: _smelta._load_from(member, length, f"{key} in {self._name}", self._device),
                lambda: self._zip.open(self._members[key]),
                self._options,
            )

    def __contains__(self, key: object) -> bool:
        return key in self._members

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def __repr__(self) -> str:
        return f"Archive {self._name!r} with the arrays {', '.join(self._members)}"

    def close(self) -> None:
        """Closes the file, unless it was given as an object."""
        self._zip.close()

    def __enter__(self) -> "Archive":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def write_archive(operation: str, target: str | IO[bytes], arrays: dict[str, Array]) -> None:
    compression = zipfile.ZIP_DEFLATED if operation == "savez_compressed" else zipfile.ZIP_STORED

    def fill(file: IO[bytes]) -> None:
        with zipfile.ZipFile(file, "w", compression) as archive:
            for key, x in arrays.items():
                with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                    _smelta._save_to(member, key, x)

    _smelta.eval(*arrays.values())
    if isinstance(target, str):
        _smelta._save_archive(operation, target, fill)
    else:
        fill(target)
