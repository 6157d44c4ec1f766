"""Runs NumPy's functions on Smelta's arrays, by Smelta's of the same names."""

import functools
import inspect
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

import smelta

from .._smelta import Array, Device
from .adapters import ADAPTERS
from .arguments import in_order
from .out import accumulator, missing, refuse_host_arrays, store_whole

_Function = Callable[..., Any]

_MODULES = {
    "numpy": smelta,
    "numpy.fft": smelta.fft,
    "numpy.lib.stride_tricks": smelta.lib.stride_tricks,
    "numpy.linalg": smelta.linalg,
}
# Options that only concern memory, or the choice among algorithms with one result.
_HINTS = {"assume_unique", "copy", "hermitian", "kind", "overwrite_input", "sorted", "subok"}
# NumPy's names for parameters that are named otherwise here.
_RENAMED = {"a_min": "min", "a_max": "max", "newshape": "shape"}
# These add or multiply in the type of `out`, as do their forms that skip NaN.
_ACCUMULATING = {"sum", "prod", "mean", "var", "std", "trace", "cumsum", "cumprod", "cumulative_sum", "cumulative_prod"}
# NumPy's `order` changes the elements of their results, not just their layout.
_ORDERED = {"ravel_multi_index", "unravel_index"}


def __array_function__(
    x: Array, function: _Function, types: Collection[type], arguments: Sequence[Any], options: dict[str, Any], /
) -> Any:
    if not all(issubclass(kind, Array | np.ndarray) for kind in types):
        return NotImplemented
    return call_on(x.device, function, arguments, options)


def call_on(device: Device, function: _Function, arguments: Sequence[Any], options: dict[str, Any]) -> Any:
    call = _call_for(function)
    try:
        # Numbers and lists become arrays on this device, as does what is made with `like=x`.
        with device:
            return call(arguments, options)
    except TypeError as error:
        if "asarray" not in str(error):
            refuse_host_arrays(function.__name__, [*arguments, *options.values()])
        raise


@functools.cache
def _call_for(function: _Function) -> "_Call":
    name = f"{function.__module__}.{function.__name__}"
    module = _MODULES.get(function.__module__)
    own = ADAPTERS.get(name.removeprefix("numpy.")) or getattr(module, function.__name__, None)
    if own is None:
        raise missing(name)
    return _Call(name, function, inspect.unwrap(own))


class _Call:
    """Passes the arguments of a call to NumPy's function on to Smelta's, which may take fewer."""

    def __init__(self, name: str, theirs: _Function, own: _Function) -> None:
        self.name, self.own = name, own
        try:
            parameters = list(inspect.signature(theirs).parameters.values())
        except ValueError:
            # Before NumPy 2.4, its C functions have no signatures. Smelta's take those arguments in the same order.
            parameters = []
        is_variadic = any(one.kind == one.VAR_POSITIONAL for one in parameters)
        self.positional = (
            [] if is_variadic else [one.name for one in parameters if one.kind <= one.POSITIONAL_OR_KEYWORD]
        )
        self.defaults = {one.name: one.default for one in parameters}
        taken = inspect.signature(own).parameters.values()
        self.leading = self.positional[: sum(one.kind == one.POSITIONAL_ONLY for one in taken)]
        self.keywords = {one.name for one in taken if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)}
        self.takes_any = any(one.kind == one.VAR_KEYWORD for one in taken)

    def __call__(self, arguments: Sequence[Any], options: dict[str, Any]) -> Any:
        if self.positional:
            # Some of NumPy's C functions take by position what their signatures say is a keyword.
            options = dict(zip(self.defaults, arguments, strict=False)) | options
            arguments = [options.pop(key) for key in self.leading if key in options]
        passed, out = {}, options.get("out")
        for key, value in options.items():
            if key == "out" or value is vars(np)["_NoValue"]:
                continue
            if key in self.keywords or self.takes_any:
                passed[key] = value
            elif _RENAMED.get(key) in self.keywords:
                passed[_RENAMED[key]] = value
            elif not self._is_idle(key, value):
                raise missing(f"{self.name} with {key}")
        if out is not None and self.name.removeprefix("numpy.").removeprefix("nan") in _ACCUMULATING:
            passed["dtype"] = accumulator(next(iter(arguments), None), passed.get("dtype"), out)
        result = self.own(*arguments, **passed)
        if "order" not in passed and isinstance(result, Array):
            result = in_order(result, options.get("order"))
        return result if out is None else store_whole(self.name, result, out)

    def _is_idle(self, key: str, value: object) -> bool:
        """Whether an option that Smelta's function lacks makes no difference."""
        if key == "order" and isinstance(value, str) and value in "CFAK":
            return value == "C" or self.own.__name__ not in _ORDERED
        default = self.defaults.get(key)
        return key in _HINTS or value is default or (isinstance(value, str | int) and value == default)
