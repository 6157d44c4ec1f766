"""Parameters as the trainer reads them, and what it has to say."""

import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from .._smelta import _keys_for, _main_name

Params = dict[str, Any]


def text(value: object, *, is_nested: bool = False) -> str:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple | set | frozenset | range):
        items = sorted(value) if isinstance(value, set | frozenset) else value
        listed = ",".join(text(item, is_nested=True) for item in items)
        return f"[{listed}]" if is_nested else listed
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def pairs(params: Mapping[str, Any]) -> list[tuple[str, str]]:
    return [(key, text(value)) for key, value in params.items()]


def given(params: Mapping[str, Any] | None) -> Params:
    """A copy, without those that are None."""
    if params is not None and not isinstance(params, Mapping):
        raise TypeError(f"boost: params must be a dict, not {type(params).__name__}")
    return {str(key): value for key, value in (params or {}).items() if value is not None}


def lookup(params: Mapping[str, Any], name: str, default: Any = None) -> Any:
    """A parameter's value, under whichever of its keys wins."""
    return next((params[key] for key in _keys_for(name, list(params))), default)


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> Params:
    """`base`, with each of `changes` in place of that parameter under any key."""
    changed = {_main_name(key) or key for key in changes}
    return {**{key: value for key, value in base.items() if (_main_name(key) or key) not in changed}, **changes}


def verbosity(params: Mapping[str, Any]) -> float:
    return float(lookup(params, "verbosity", 1))


def tell(params: Mapping[str, Any], notices: Iterable[tuple[bool, str]]) -> None:
    """Warnings are Python's, whatever the verbosity. Other news is printed from a verbosity of 1."""
    for is_warning, message in notices:
        if is_warning:
            warnings.warn(f"boost: {message}", stacklevel=2)
        elif verbosity(params) >= 1:
            print(f"[Smelta] {message}")
