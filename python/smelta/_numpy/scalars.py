"""NumPy's ways to ask about types and numbers, and to silence warnings. None of them touches an array's elements."""

from typing import Any

import numpy as np
from numpy import (
    complexfloating,
    dtype,
    floating,
    generic,
    inexact,
    integer,
    isscalar,
    issubdtype,
    number,
    signedinteger,
    unsignedinteger,
)

from .. import _dtypes

__all__ = [
    "bool_", "byte", "cdouble", "complexfloating", "csingle", "double", "dtype", "errstate", "floating", "generic",
    "half", "inexact", "int_", "intc", "integer", "intp", "isscalar", "issubdtype", "longlong", "number", "seterr",
    "short", "signedinteger", "single", "ubyte", "uint", "uintc", "uintp", "ulonglong", "unsignedinteger", "ushort",
]  # fmt: skip

bool_ = _dtypes.bool
byte, short, intc = _dtypes.int8, _dtypes.int16, _dtypes.int32
ubyte, ushort, uintc = _dtypes.uint8, _dtypes.uint16, _dtypes.uint32
int_ = intp = longlong = _dtypes.int64
uint = uintp = ulonglong = _dtypes.uint64
half, single, double = _dtypes.float16, _dtypes.float32, _dtypes.float64
csingle, cdouble = _dtypes.complex64, _dtypes.complex128


def _require_quiet(name: str, actions: dict[str, Any]) -> None:
    for fault, action in actions.items():
        if action not in (None, "ignore", "warn"):
            raise ValueError(
                f"{name}: kernels don't report floating-point faults, so {fault}={action!r} can't be honoured; "
                "test the result with isfinite"
            )


def errstate(**actions: Any) -> np.errstate:
    """NumPy's context, for its own scalars and arrays. Smelta's never warn, so only "ignore" and "warn" are taken."""
    _require_quiet("errstate", actions)
    return np.errstate(**actions)


def seterr(all: Any = None, divide: Any = None, over: Any = None, under: Any = None, invalid: Any = None) -> Any:
    """As `errstate`, until it is called again. It returns the former settings."""
    actions = {"all": all, "divide": divide, "over": over, "under": under, "invalid": invalid}
    _require_quiet("seterr", actions)
    return np.seterr(**actions)
