"""NumPy's names for the standard's element-wise functions, and its further ones. All are formulas, so they fuse."""

import math
import operator
from collections.abc import Sequence

from .. import _smelta as native
from .._dtypes import finfo, result_type
from .._smelta import Array, isinf, isnan
from .arguments import (
    Operand,
    Values,
    default_float,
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
    "array_equal", "bitwise_not", "conjugate", "deg2rad", "degrees", "divmod", "exp2", "fabs", "fix", "float_power",
    "fmax", "fmin", "fmod", "heaviside", "invert", "isclose", "iscomplex", "iscomplexobj", "isneginf", "isposinf",
    "isreal", "isrealobj", "left_shift", "logaddexp2", "mod", "modf", "nan_to_num", "power", "rad2deg", "radians",
    "right_shift", "rint", "round", "select", "sinc", "true_divide",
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
fix = native.trunc
invert = native.bitwise_invert
left_shift = native.bitwise_left_shift
mod = native.remainder
power = native.pow
right_shift = native.bitwise_right_shift
true_divide = native.divide


def _real(name: str, *values: Operand) -> list[Array]:
    """The operands in their common type, which mustn't be complex."""
    arrays = promoted(name, *values)
    if arrays[0].dtype.kind == "c":
        raise TypeError(f"{name}: the operands must be real, not {arrays[0].dtype}")
    return arrays


def _floats(name: str, *values: Operand) -> list[Array]:
    return [inexact(x) for x in _real(name, *values)]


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


def rint(x: Operand, /) -> Array:
    """The nearest whole number, as a float, with halves going to the even neighbour."""
    return native.round(inexact(operand("rint", x)))


def fabs(x: Operand, /) -> Array:
    """The absolute value of a real number, as a float."""
    return abs(*_floats("fabs", x))


def exp2(x: Operand, /) -> Array:
    """2 to the power of `x`."""
    return native.pow(2.0, operand("exp2", x))


def float_power(x1: Operand, x2: Operand, /) -> Array:
    """`pow` in the default float, or in the default complex type."""
    base, exponent = operands("float_power", x1, x2)
    dtype = result_type(base, exponent, default_float(base))
    return native.pow(base.astype(dtype), exponent.astype(dtype))


def logaddexp2(x1: Operand, x2: Operand, /) -> Array:
    """`log2(2**x1 + 2**x2)`, without overflow."""
    a, b = _floats("logaddexp2", x1, x2)
    return where(a == b, a + 1, native.maximum(a, b) + native.log1p(exp2(-abs(a - b))) / math.log(2))


def fmax(x1: Operand, x2: Operand, /) -> Array:
    """The greater of the two, or the one that isn't NaN."""
    a, b = promoted("fmax", x1, x2)
    return where((a >= b) | isnan(b), a, b)


def fmin(x1: Operand, x2: Operand, /) -> Array:
    """The lesser of the two, or the one that isn't NaN."""
    a, b = promoted("fmin", x1, x2)
    return where((a <= b) | isnan(b), a, b)


def fmod(x1: Operand, x2: Operand, /) -> Array:
    """The remainder with the sign of `x1`, as in C."""
    a, b = _real("fmod", x1, x2)
    if a.dtype.kind == "f":
        return native.copysign(abs(a) % abs(b), a)
    floored = a % b
    return where((floored != 0) & ((a < 0) != (b < 0)), floored - b, floored)


def divmod(x1: Operand, x2: Operand, /) -> tuple[Array, Array]:
    """`x1 // x2` and `x1 % x2`."""
    return native.floor_divide(x1, x2), native.remainder(x1, x2)


def modf(x: Operand, /) -> tuple[Array, Array]:
    """The fraction and the whole part, both with the sign of `x`."""
    [x] = _floats("modf", x)
    whole = native.trunc(x)
    return native.copysign(where(isinf(x), 0, x - whole), x), whole


def heaviside(x1: Operand, x2: Operand, /) -> Array:
    """0 where `x1` is negative, 1 where it is positive, and `x2` where it is zero."""
    x, at_zero = _floats("heaviside", x1, x2)
    return where(x == 0, at_zero, where(x < 0, 0, native.sign(x)))


def deg2rad(x: Operand, /) -> Array:
    """Degrees as radians."""
    return _floats("deg2rad", x)[0] * (math.pi / 180)


def rad2deg(x: Operand, /) -> Array:
    """Radians as degrees."""
    return _floats("rad2deg", x)[0] * (180 / math.pi)


radians = deg2rad
degrees = rad2deg


def angle(z: Operand, /, deg: bool = False) -> Array:
    """The argument of a complex number, in radians or in degrees."""
    z = inexact(operand("angle", z))
    turn = native.atan2(z.imag, z.real)
    return rad2deg(turn) if deg else turn


def sinc(x: Operand, /) -> Array:
    """`sin(pi * x) / (pi * x)`, and 1 at zero."""
    turn = math.pi * operand("sinc", x)
    return where(turn == 0, 1, native.sin(turn) / turn)


def isposinf(x: Operand, /) -> Array:
    """Whether each element is positive infinity."""
    return _real("isposinf", x)[0] == math.inf


def isneginf(x: Operand, /) -> Array:
    """Whether each element is negative infinity."""
    return _real("isneginf", x)[0] == -math.inf


def isreal(x: Operand, /) -> Array:
    """Whether each element's imaginary part is zero."""
    return operand("isreal", x).imag == 0


def iscomplex(x: Operand, /) -> Array:
    """Whether each element's imaginary part isn't zero."""
    return operand("iscomplex", x).imag != 0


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
