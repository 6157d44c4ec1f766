"""The names and modules of NumPy's that Smelta doesn't define. They are NumPy's own, with functions on the host."""

import functools
import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import numpy as np


def _theirs(module: str) -> Any:
    """NumPy's module for one of the package's. Some, such as `emath`, can't be imported by that name."""
    parent, _, last = module.rpartition(".")
    if not parent:
        return np
    return getattr(_theirs(parent), last, None) or importlib.import_module(f"{_theirs(parent).__name__}.{last}")


@functools.cache
def attribute(module: str, name: str) -> Any:
    """What one of the package's modules has under a name that it doesn't define."""
    if name.startswith("_") and name != "__all__":
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    value = getattr(_theirs(module), name)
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
    return sorted({*vars(sys.modules[module]), *getattr(_theirs(module), "__all__", ())})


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
