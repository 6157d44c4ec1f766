"""Gives Smelta's functions the further arguments of NumPy's, such as `out`, and the methods of its ufuncs.

A call that suits the function's own signature goes straight to it, and only one that fails is looked at.
"""

from collections.abc import Callable
from functools import partial, update_wrapper
from importlib import import_module
from typing import Any

import numpy as np

from .._smelta import Array, _Widened

_Function = Callable[..., Any]
_UFUNC_METHODS = ("accumulate", "at", "reduce", "reduceat")
# NumPy dispatches these too, but only by `like`.
_CREATORS = ("array", "asarray", "empty", "eye", "full", "ones", "zeros")


def widen(namespace: dict[str, Any], module: str) -> None:
    """Replaces each of a module's functions that NumPy's of the same name would dispatch to."""
    numpys = vars(import_module(module))
    for name in namespace.keys() & numpys.keys():
        theirs = numpys[name]
        if isinstance(theirs, np.ufunc | type(np.sum)) or name in _CREATORS:
            function = namespace[name] = _widened(namespace[name], theirs)
            # A pickle finds a function by these.
            function.__module__, function.__name__, function.__qualname__ = namespace["__name__"], name, name


def _widened(own: _Function, theirs: _Function) -> _Function:
    widened = _Widened(own, partial(_second_try, own, theirs))
    if isinstance(theirs, np.ufunc) and theirs.nin == 2 and theirs.nout == 1 and theirs.signature is None:
        vars(widened).update({method: partial(_call_method, theirs, method) for method in _UFUNC_METHODS})
        vars(widened)["outer"] = partial(_outer, own, theirs)
    return update_wrapper(widened, own)


def _second_try(
    own: _Function, theirs: _Function, error: TypeError, arguments: tuple[Any, ...], options: dict[str, Any] | None
) -> Callable[[], Any] | None:
    from .retrying import second_try

    return second_try(own, theirs, error, arguments, options or {})


def _call_method(ufunc: np.ufunc, method: str, /, *arguments: Any, **options: Any) -> Any:
    from .retrying import call_ufunc

    return call_ufunc(ufunc, method, arguments, options)


def _outer(own: _Function, ufunc: np.ufunc, /, *arguments: Any, **options: Any) -> Any:
    match arguments:
        case Array() as first, Array() as second if not options:
            return own(first[(..., *[None] * second.ndim)], second)
    return _call_method(ufunc, "outer", *arguments, **options)
