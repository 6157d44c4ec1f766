"""The element-wise functions, which take a ufunc's options."""

from collections.abc import Callable
from inspect import Parameter, Signature
from typing import Any

import numpy as np

from ..._numpy.ufunc_methods import call
from ..._smelta import Array, _device_info, _HostOnly, _operands, _special

# In SciPy these promote as NumPy's functions do. The others give float32 only if every operand is that.
_PROMOTING = {"betainc", "erfcinv", "erfinv", "ndtri"}


def _apply(name: str, operands: tuple[Any, ...]) -> Array:
    arrays = _operands(*operands)
    if any(array.dtype.kind == "c" for array in arrays):
        raise _HostOnly(f"{name}: only SciPy takes complex numbers")
    if name in _PROMOTING:
        kinds = [
            given if type(given) in (int, float) else array.dtype for given, array in zip(operands, arrays, strict=True)
        ]
        is_single = np.can_cast(np.result_type(*kinds), np.float32)
    else:
        is_single = all(array.dtype == np.float32 for array in arrays)
    dtype = np.float32 if is_single or not _device_info(arrays[0].device)["float64"] else np.float64
    return _special(name, [array if array.dtype == dtype else array.astype(dtype) for array in arrays])


def elementwise(name: str, parameters: str, doc: str) -> Callable[..., Any]:
    """The function of that name, whose operands are named by single letters."""

    def function(*arguments: Any, out: Any = None, **options: Any) -> Any:
        operands, outs = arguments[: len(parameters)], arguments[len(parameters) :]
        if len(operands) < len(parameters) or len(outs) > (out is None):
            raise TypeError(f"{name}: it takes {len(parameters)} operands and then at most one out")
        if out is None and not outs and not options:
            return _apply(name, operands)
        outs = outs or (out if isinstance(out, tuple) else (out,))
        return call(name, lambda *cast: _apply(name, cast), *operands, out=outs, **options)

    listed = [Parameter(letter, Parameter.POSITIONAL_ONLY) for letter in parameters]
    listed += [
        Parameter("out", Parameter.POSITIONAL_OR_KEYWORD, default=None),
        Parameter("options", Parameter.VAR_KEYWORD),
    ]
    vars(function)["__signature__"] = Signature(listed)
    function.__name__, function.__doc__ = name, doc
    return function
