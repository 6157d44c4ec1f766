"""Runs NumPy's functions on Smelta's arrays, by Smelta's of the same names or else on the host."""

import functools
import sys
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

import smelta

from .. import _smelta as native
from .._smelta import Array, Device
from .departures import NUMPYS_WAYS
from .host import hand_over

_Function = Callable[..., Any]

_MODULES = {
    "numpy": smelta,
    "numpy.fft": smelta.fft,
    "numpy.lib.stride_tricks": smelta.lib.stride_tricks,
    "numpy.linalg": smelta.linalg,
}
# These call `atleast_1d`, `ravel` and the like to get NumPy's array, which they then pass to compiled code.
_EXPECT_NUMPYS_ARRAYS = {"matplotlib", "mpl_toolkits", "numpy", "pandas", "scipy", "skimage", "sklearn"}
_UFUNCS = {own._theirs: own for own in vars(smelta).values() if isinstance(own, smelta.ufunc)}
# By name, since SciPy is optional and slow to import.
_SCIPY_SPECIAL = {"erf": native.erf, "erfc": native.erfc, "expit": native.sigmoid, "gammaln": native.lgamma}


def call_function(
    device: Device, function: _Function, types: Collection[type], arguments: Sequence[Any], options: dict[str, Any]
) -> Any:
    """What `__array_function__` does."""
    if not all(issubclass(kind, Array | np.ndarray) for kind in types):
        return NotImplemented
    theirs = getattr(function, "_implementation", function)
    caller = sys._getframe(1).f_globals.get("__name__", "").partition(".")[0]
    # A function that was given `like` has no `_implementation`, and NumPy itself is its caller.
    if caller in _EXPECT_NUMPYS_ARRAYS and theirs is not function and function is not np.may_share_memory:
        return hand_over(theirs, arguments, options, comes_back=False)
    # Numbers and lists become arrays on this device, as does what is made with `like=x`.
    with device:
        if (own := _own(function)) is not None:
            return own(*arguments, **options)
        return hand_over(theirs, arguments, options)


@functools.cache
def _own(function: _Function) -> _Function | None:
    name = function.__name__
    if (way := NUMPYS_WAYS.get(f"{function.__module__}.{name}")) is not None:
        return way
    own = getattr(_MODULES.get(function.__module__), name, None)
    return own if isinstance(own, native._Function) else None


def call_ufunc(ufunc: np.ufunc, method: str, /, *inputs: Any, **options: Any) -> Any:
    """What `__array_ufunc__` does."""
    if any(map(_has_own_ufuncs, (*inputs, *options.get("out", ())))):
        return NotImplemented
    own = _UFUNCS.get(ufunc) or _from_scipy(ufunc)
    if own is None:
        return hand_over(ufunc if method == "__call__" else getattr(ufunc, method), inputs, options)
    return getattr(own, method)(*inputs, **options)


def _has_own_ufuncs(value: object) -> bool:
    """Whether it is of another library, such as pandas, which NumPy should ask next."""
    return hasattr(value, "__array_ufunc__") and not isinstance(value, Array | np.ndarray)


def _from_scipy(ufunc: np.ufunc) -> Any:
    name = ufunc.__name__
    if name in _SCIPY_SPECIAL and getattr(sys.modules.get("scipy.special"), name, None) is ufunc:
        return _UFUNCS.setdefault(ufunc, smelta.ufunc(_SCIPY_SPECIAL[name], ufunc))
    return None
