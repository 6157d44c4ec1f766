"""Subclasses of the array. As in NumPy, what is made from one is of its class, and `__array_finalize__` hears of it."""

import functools
from collections.abc import Callable
from typing import Any

from .._smelta import Array, _note_subclass

_OPERATORS = "add and divmod floordiv lshift matmul mod mul or pow rshift sub truediv xor".split()
_METHODS = [
    *(f"__{side}{name}__" for name in _OPERATORS for side in ("", "r")),
    *(f"__{name}__" for name in "abs copy deepcopy eq ge getitem gt invert le lt ne neg pos".split()),
    *"""all any argsort astype choose clip compress conj conjugate copy cumprod cumsum diagonal dot flatten max mean min
    prod ravel repeat reshape round squeeze std sum swapaxes take trace transpose var view""".split(),
]
# NumPy's functions that give its plain array for any subclass.
_PLAIN = {
    "append", "array", "asarray", "ascontiguousarray", "asfortranarray", "broadcast_arrays", "broadcast_to", "concat",
    "concatenate", "copy", "hstack", "outer", "pad", "stack", "vstack", "where",
}  # fmt: skip


def view_as(cls: type[Array], x: Array, model: Array) -> Array:
    """A view of that class, which takes any attributes from `model`."""
    view = Array.__new__(cls, x.shape, x.dtype, x)
    if (finalize := getattr(view, "__array_finalize__", None)) is not None:
        finalize(model)
    return view


def _like(result: Any, model: Array) -> Any:
    if type(result) in (list, tuple):
        return type(result)(_like(item, model) for item in result)
    return view_as(type(model), result, model) if type(result) is Array else result


def after(function: Any, result: Any, model: Array, options: dict[str, Any] | None) -> Any:
    """The result of one of the package's functions, which was given an array of a subclass."""
    options = options or {}
    if options.get("subok", function.__name__ not in _PLAIN):
        return result if options.get("out") is not None else _like(result, model)
    return view_as(Array, result, model) if result is model else result


def _keeping_class(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def call(self: Array, *arguments: Any, **options: Any) -> Any:
        is_cast = method.__name__ == "view" and any(given is Array for given in (*arguments, *options.values()))
        result = method(self, *arguments, **options)
        return result if is_cast else _like(result, self)

    return call


def prepare(cls: type[Array]) -> None:
    """Gives a new subclass the methods that keep its class."""
    for hook in ("__array_ufunc__", "__array_function__", "__array_wrap__"):
        if hook in vars(cls):
            raise TypeError(f"{cls.__name__}: Smelta's operations would never call {hook}; derive from numpy.ndarray")
    _note_subclass()
    for name in _METHODS:
        if getattr(cls, name) is getattr(Array, name):
            setattr(cls, name, _keeping_class(getattr(Array, name)))
    for name in ("T", "mT", "real", "imag"):
        if (plain := getattr(cls, name)) is getattr(Array, name):
            setattr(cls, name, property(_keeping_class(plain.__get__), plain.__set__))
