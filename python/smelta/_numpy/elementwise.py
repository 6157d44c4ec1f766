"""NumPy's names for the standard's element-wise functions, and its further ones. All are formulas, so they fuse."""

import math
import operator
from collections.abc import Sequence

from .. import _smelta as native
from .._dtypes import finfo
from .._smelta import Array, isnan
from .arguments import (
    Operand,
    Values,
    inexact,
    operand,
    operands,
    parameters,
    promoted,
    scalar_if_bare,
    where,
)
from .scalars import isscalar

__all__ = [
    "absolute", "allclose", "angle", "arccos", "arccosh", "arcsin", "arcsinh", "arctan", "arctan2", "arctanh", "around",
    "array_equal", "bitwise_not", "conjugate", "degrees", "divmod", "fix", "invert", "isclose", "iscomplexobj",
    "isrealobj", "left_shift", "mod", "nan_to_num", "power", "radians", "right_shift", "round", "select", "true_divide",
]  # fmt: skip

absolute = native.abs
arccos = native.acos
arccosh = native.acosh
arcsin = native.asin
arcsinh = native.asinh
arctan = native.atan
arctan2 = native.atan2
arctanh = native.atanh
bitwise_not = native.bitwise_invert
conjugate = native.conj
degrees = native.rad2deg
fix = native.trunc
invert = native.bitwise_invert
left_shift = native.bitwise_left_shift
mod = native.remainder
power = native.pow
radians = native.deg2rad
right_shift = native.bitwise_right_shift
true_divide = native.divide


def round(x: Array, /, decimals: int = 0) -> Array:
    """Rounds to a number of decimal places, with halves going to the even neighbour. A negative one rounds to tens.

    >>> sm.round(sm.asarray([0.5, 1.5, 2.25]), 1).tolist()
    [0.5, 1.5, 2.2]
    """
    if (decimals := operator.index(decimals)) == 0:
        return native.round(x)
    x = operand("round", x)
    if decimals > 0 and x.dtype.kind in "biu":
        return x.copy()
    if x.dtype.kind == "c":
        return native._complex(round(x.real, decimals), round(x.imag, decimals))
    scale = 10.0 ** abs(decimals) if abs(decimals) <= 308 else math.inf
    rounded = native.round(x * scale) / scale if decimals > 0 else native.round(x / scale) * scale
    return rounded.astype(x.dtype, copy=False)


around = round


def divmod(x1: Operand, x2: Operand, /) -> tuple[Array, Array]:
    """`x1 // x2` and `x1 % x2`."""
    return native.floor_divide(x1, x2), native.remainder(x1, x2)


def angle(z: Operand, /, deg: bool = False) -> Array:
    """The argument of a complex number, in radians or in degrees."""
    z = inexact(operand("angle", z))
    turn = native.atan2(z.imag, z.real)
    return native.rad2deg(turn) if deg else turn


def iscomplexobj(x: Operand, /) -> bool:
    """Whether the type is complex."""
    return operand("iscomplexobj", x).dtype.kind == "c"


def isrealobj(x: Operand, /) -> bool:
    """Whether the type isn't complex."""
    return operand("isrealobj", x).dtype.kind != "c"


def nan_to_num(
    x: Operand, /, copy: bool = True, nan: Operand = 0.0, posinf: Operand | None = None, neginf: Operand | None = None
) -> Array:
    """Replaces NaN by `nan`, and infinities by default by the greatest and least floats. Without `copy`, in place."""
    x = operand("nan_to_num", x)

    def cleaned(part: Array) -> Array:
        greatest = finfo(part).max
        result = where(part == math.inf, greatest if posinf is None else posinf, part)
        result = where(part == -math.inf, -greatest if neginf is None else neginf, result)
        return where(isnan(part), nan, result).astype(part.dtype)

    kind = x.dtype.kind
    result = (
        native._complex(cleaned(x.real), cleaned(x.imag)) if kind == "c" else cleaned(x) if kind == "f" else x.copy()
    )
    if copy or isscalar(x):
        return scalar_if_bare(result)
    native._assign_where(x, ~native.isfinite(x), result)
    return scalar_if_bare(x)


def isclose(a: Values, b: Values, /, rtol: Operand = 1e-5, atol: Operand = 1e-8, equal_nan: bool = False) -> Array:
    """Whether `abs(a - b) <= atol + rtol * abs(b)`. An infinity is close only to itself."""
    listed = parameters("isclose", a, b)
    x, y = map(
        inexact,
        promoted("isclose", *(x if isinstance(v, Sequence) else v for x, v in zip(listed, (a, b), strict=True))),
    )
    close = (abs(x - y) <= atol + rtol * abs(y)) & native.isfinite(y) | (x == y)
    return close | isnan(x) & isnan(y) if equal_nan else close


def allclose(a: Values, b: Values, /, rtol: Operand = 1e-5, atol: Operand = 1e-8, equal_nan: bool = False) -> bool:
    """Whether `isclose` holds everywhere. It waits for the device.

    >>> sm.allclose(sm.asarray([0.1, 0.2]) * 3, [0.3, 0.6])
    True
    """
    return bool(isclose(a, b, rtol, atol, equal_nan).all())


def array_equal(a1: Values, a2: Values, /, equal_nan: bool = False) -> bool:
    """Whether the two have one shape and equal elements. It waits for the device."""
    a, b = parameters("array_equal", a1, a2)
    return a.shape == b.shape and bool(((a == b) | isnan(a) & isnan(b) if equal_nan else a == b).all())


def select(condlist: Sequence[Array], choicelist: Sequence[Operand], default: Operand = 0) -> Array:
    """At each position, the choice for the first condition that is true there, or else `default`."""
    if len(condlist) != len(choicelist) or not len(condlist):
        raise ValueError(f"select: there are {len(condlist)} conditions and {len(choicelist)} choices")
    conditions = operands("select", *condlist)
    if any(condition.dtype.kind != "b" for condition in conditions):
        raise TypeError("select: the conditions must be arrays of bools")
    with conditions[0].device:
        *choices, result = promoted("select", *choicelist, default)
    for condition, choice in zip(reversed(conditions), reversed(choices), strict=True):
        result = native.where(condition, choice, result)
    return result
