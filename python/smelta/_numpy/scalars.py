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

from .._dtypes import bool as bool_
from .._dtypes import complex128, float32, float64, int64

__all__ = [
    "bool_", "cdouble", "complexfloating", "double", "dtype", "errstate", "floating", "generic", "inexact", "int_",
    "integer", "intp", "isscalar", "issubdtype", "number", "seterr", "signedinteger", "single", "unsignedinteger",
]  # fmt: skip

int_ = intp = int64
single, double, cdouble = float32, float64, complex128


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
