"""Parts of SciPy, with its signatures and results, on any device. SciPy itself isn't needed."""

from importlib import import_module as _import_module
from types import ModuleType as _ModuleType
from typing import TYPE_CHECKING as _TYPE_CHECKING

if _TYPE_CHECKING:
    from . import io, ndimage, signal, sparse, special

__all__ = ["io", "ndimage", "signal", "sparse", "special"]


def __getattr__(name: str) -> _ModuleType:
    if name in __all__:
        return _import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
