"""Ties each of Smelta's functions to its namesake in NumPy or SciPy, which does the calls that raise `_HostOnly`."""

from functools import update_wrapper
from importlib import import_module
from types import BuiltinFunctionType, FunctionType
from typing import Any

from .._smelta import _Function

_GIVE_VIEWS = {
    "array_split", "atleast_1d", "atleast_2d", "atleast_3d", "dsplit", "expand_dims", "flip", "fliplr", "flipud",
    "hsplit", "imag", "matrix_transpose", "moveaxis", "permute_dims", "ravel", "real", "reshape", "rollaxis", "rot90",
    "split", "squeeze", "swapaxes", "transpose", "trim_zeros", "unstack", "vsplit",
}  # fmt: skip


def wrap_all(namespace: dict[str, Any], module: str) -> None:
    """Replaces the functions in a module's namespace."""
    numpys = vars(import_module(module))
    for name in namespace.keys() & numpys.keys():
        wrap(namespace, name, numpys[name], name in _GIVE_VIEWS)


def wrap(namespace: dict[str, Any], name: str, theirs: Any, gives_views: bool = False) -> None:
    """Replaces one name, if it is a function of Smelta's."""
    own = namespace[name]
    if name[0] != "_" and isinstance(own, FunctionType | BuiltinFunctionType) and own is not theirs:
        function = namespace[name] = update_wrapper(_Function(own, theirs, None, gives_views), own)
        # A pickle finds a function by the first three.
        vars(function).update(__module__=namespace["__name__"], __name__=name, __qualname__=name, _theirs=theirs)
