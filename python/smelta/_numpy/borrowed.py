"""The names and modules that Smelta borrows from NumPy and SciPy. Their functions run on the host."""

import functools
import importlib
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import numpy as np

from .wrapping import wrap

# The modules under `smelta.scipy` that have the rest of SciPy's names.
_OF_SCIPY: set[str] = set()


def _theirs(module: str) -> Any:
    """NumPy's or SciPy's module for one of the package's. Some, such as `emath`, can't be imported by that name."""
    if module in _OF_SCIPY:
        return importlib.import_module(module.removeprefix("smelta."))
    parent, _, last = module.rpartition(".")
    if not parent:
        return np
    return getattr(_theirs(parent), last, None) or importlib.import_module(f"{_theirs(parent).__name__}.{last}")


@functools.cache
def attribute(module: str, name: str) -> Any:
    """What one of the package's modules has under a name that it doesn't define."""
    if name.startswith("_") and name != "__all__":
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    try:
        value = getattr(_theirs(module), name)
    except ImportError as error:
        message = f"module {module!r} has no attribute {name!r}, and SciPy, which has those it lacks, isn't installed"
        raise AttributeError(message) from error
    if isinstance(value, ModuleType):
        value = importlib.import_module(f"{module}.{name}")
    elif _is_function(value):
        from .host import on_host

        value = on_host(value)
        value.__module__, value.__qualname__ = module, name
    return value


def _is_function(value: Any) -> bool:
    """Classes and aliases of types can be called too."""
    return callable(value) and not isinstance(value, type) and type(value).__module__ not in ("typing", "types")


def names(module: str) -> list[str]:
    """Those that `dir` lists for one of the package's modules."""
    return sorted({*vars(sys.modules[module]), *_their_names(module)})


def _their_names(module: str) -> list[str]:
    try:
        return list(getattr(_theirs(module), "__all__", ()))
    except ImportError:
        return []


class Namesake:
    """SciPy's function with the name of one of Smelta's. SciPy is imported only once a call needs it."""

    def __init__(self, module: str, name: str) -> None:
        self.module, self.name = module, name

    def find(self) -> Any:
        try:
            return getattr(_theirs(self.module), self.name)
        except ImportError as error:
            raise TypeError(f"{self.name}: no device can take these arguments, and SciPy isn't installed") from error

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self.find()(*arguments, **options)


def from_scipy(namespace: dict[str, Any]) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """The `__getattr__` and `__dir__` of a module that leaves other names, and calls that raise `_HostOnly`, to SciPy.

    It takes over the module's `__all__`, so that `import *` gets SciPy's names too.
    """
    module, own = namespace["__name__"], namespace.pop("__all__")
    _OF_SCIPY.add(module)
    for name in own:
        wrap(namespace, name, Namesake(module, name))

    def find(name: str) -> Any:
        return sorted({*own, *_their_names(module)}) if name == "__all__" else attribute(module, name)

    return find, lambda: names(module)


class Finder:
    """Lets `import smelta.testing` and the like work. It comes after the finders of real files."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if not name.startswith("smelta.") or "._" in name:
            return None
        try:
            is_there = isinstance(_theirs(name), ModuleType)
        except ImportError:
            is_there = False
        return ModuleSpec(name, self, is_package=True) if is_there else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        vars(module).update(__getattr__=lambda key: attribute(name, key), __dir__=lambda: names(name))
