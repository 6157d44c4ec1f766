"""The Array API's way to ask what the library and its devices can do."""

from typing import Any

from ._dtypes import DType, Kind, isdtype
from ._smelta import _MAX_RANK, Device, _device_info, _dtype, devices

_STANDARD = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 complex64 complex128".split()


class Info:
    """What the library and its devices can do."""

    def capabilities(self) -> dict[str, Any]:
        """The optional parts of the standard that are there."""
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": _MAX_RANK}

    def default_device(self) -> Device:
        """That of the innermost `with device:`, or of `SMELTA_DEVICE`, or the best GPU with float64, or the CPU."""
        return Device()

    def devices(self) -> tuple[Device, ...]:
        """Every device."""
        return tuple(devices())

    def default_dtypes(self, *, device: Device | str | None = None) -> dict[str, DType]:
        """The types that Python's numbers and indices have on a device."""
        has_double = _device_info(Device(device))["float64"]
        return {
            "real floating": _dtype("float64" if has_double else "float32"),
            "complex floating": _dtype("complex128" if has_double else "complex64"),
            "integral": _dtype("int64"),
            "indexing": _dtype("int64"),
        }

    def dtypes(self, *, device: Device | str | None = None, kind: Kind | None = None) -> dict[str, DType]:
        """The standard's types that a device has, by name. float16 isn't among them, though every device has it."""
        missing = () if _device_info(Device(device))["float64"] else ("float64", "complex128")
        found = {name: _dtype(name) for name in _STANDARD if name not in missing}
        return {name: dtype for name, dtype in found.items() if kind is None or isdtype(dtype, kind)}


def __array_namespace_info__() -> Info:
    """What the library and its devices can do."""
    return Info()
