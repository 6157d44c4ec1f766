"""NumPy's element-wise functions that aren't ufuncs."""

import functools
import operator
from collections.abc import Callable, Iterable
from typing import Any

from .. import _smelta as native
from .._dtypes import finfo
from .._smelta import Array, _HostOnly, _operand, _operands
from .arguments import Values, along, scalar_if_bare
from .out import store, store_whole
from .scalars import isscalar

__all__ = [
    "allclose", "angle", "around", "array_equal", "array_equiv", "fix", "isclose", "iscomplexobj", "isrealobj",
    "nan_to_num", "packbits", "piecewise", "real_if_close", "round", "select", "unpackbits",
]  # fmt: skip


def round(a: Values, decimals: int = 0, out: Array | None = None) -> Array:
    """Rounds to a number of decimal places, with halves going to the even neighbour. A negative one rounds to tens.

    >>> sm.round(sm.asarray([0.5, 1.5, 2.25]), 1).tolist()
    [0.5, 1.5, 2.2]
    """
    rounded = native._round(a, decimals)
    return rounded if out is None else store_whole("round", rounded, out)


around = round


def fix(x: Values, out: Array | None = None) -> Array:
    """`trunc`."""
    whole = native.trunc(_operand(x))
    return whole if out is None else store("fix", whole, out)


def divmod(x1: Values, x2: Values, /) -> tuple[Array, Array]:
    """`x1 // x2` and `x1 % x2`."""
    return native.floor_divide(x1, x2), native.remainder(x1, x2)


def angle(z: Values, deg: bool = False) -> Array:
    """The argument of a complex number, in radians or in degrees."""
    return native._angle(z, bool(deg))


def iscomplexobj(x: Values) -> bool:
    """Whether the type is complex."""
    return _operand(x, None if isinstance(x, Array) else "cpu").dtype.kind == "c"


def isrealobj(x: Values) -> bool:
    """Whether the type isn't complex."""
    return not iscomplexobj(x)


def real_if_close(a: Values, tol: float = 100) -> Array:
    """The real parts, if each imaginary part is within `tol`, which above 1 counts epsilons. It may wait."""
    z = _operand(a)
    if z.dtype.kind != "c":
        return z
    return z.real if (abs(z.imag) < (tol * finfo(z).eps if tol > 1 else tol)).all() else z


def nan_to_num(
    x: Values, copy: bool = True, nan: Values = 0.0, posinf: Values | None = None, neginf: Values | None = None
) -> Array:
    """Replaces NaN by `nan`, and infinities by default by the greatest and least floats. Without `copy`, in place."""
    values = _operand(x)
    result = native._nan_to_num(values, nan, posinf, neginf)
    if copy or isscalar(values):
        return result
    if values is not x:
        raise _HostOnly("nan_to_num: data on the host is changed there")
    native._assign_where(values, ~native.isfinite(values), result)
    return scalar_if_bare(values)


def isclose(a: Values, b: Values, rtol: Values = 1e-5, atol: Values = 1e-8, equal_nan: bool = False) -> Array:
    """Whether `abs(a - b) <= atol + rtol * abs(b)`. An infinity is close only to itself."""
    return native._isclose(a, b, rtol, atol, bool(equal_nan))


def allclose(a: Values, b: Values, rtol: Values = 1e-5, atol: Values = 1e-8, equal_nan: bool = False) -> bool:
    """Whether `isclose` holds everywhere. It waits for the device.

    >>> sm.allclose(sm.asarray([0.1, 0.2]) * 3, [0.3, 0.6])
    True
    """
    return bool(native._isclose(a, b, rtol, atol, bool(equal_nan)).all())


def array_equal(a1: Values, a2: Values, equal_nan: bool = False) -> bool:
    """Whether the two have one shape and equal elements. It waits for the device."""
    return native._array_equal(a1, a2, bool(equal_nan))


def array_equiv(a1: Values, a2: Values) -> bool:
    """Whether the two broadcast, and then have equal elements. It waits for the device."""
    a, b = _operands(a1, a2)
    if a.shape != b.shape and any(
        m != n and 1 not in (m, n) for m, n in zip(a.shape[::-1], b.shape[::-1], strict=False)
    ):
        return False
    return bool((a == b).all())


def select(condlist: Iterable[Values], choicelist: Iterable[Values], default: Values = 0) -> Array:
    """At each position, the choice for the first condition that is true there, or else `default`."""
    return native._select(list(condlist), list(choicelist), default)


def piecewise(
    x: Values, condlist: Any, funclist: Iterable[Callable[..., Any] | Values], *args: Any, **kw: Any
) -> Array:
    """Applies each function to the elements at which its condition holds. Where several do, the last wins.

    A value stands for a constant function. One more function serves where no condition holds, and otherwise 0 does.

    >>> x = sm.asarray([-4.0, 9.0])
    >>> sm.piecewise(x, [x >= 0], [sm.sqrt, -1]).tolist()
    [-1.0, 3.0]
    """
    x, pieces = _operand(x), list(funclist)
    is_single = isscalar(condlist) or (x.ndim > 0 and _operand(condlist[0], x.device).ndim == 0)
    masks = [_operand(mask, x.device).astype(bool, copy=False) for mask in ([condlist] if is_single else condlist)]
    if len(pieces) == len(masks) + 1:
        masks.append(~functools.reduce(operator.or_, masks))
    if len(pieces) != len(masks):
        raise ValueError(f"piecewise: {len(masks)} conditions need as many functions or one more, not {len(pieces)}")
    result = native.zeros(x.shape, x.dtype, device=x.device)
    for mask, piece in zip(masks, pieces, strict=True):
        if not callable(piece):
            result[mask] = piece
        elif (chosen := x[mask]).size:
            result[mask] = piece(chosen, *args, **kw)
    return result


def packbits(a: Values, /, axis: int | None = None, bitorder: str = "big") -> Array:
    """A uint8 for each 8 bools or integers along an axis, or of the flattened array. Zeros fill up the last.

    >>> sm.packbits([1, 0, 1], bitorder="little").tolist()
    [5]
    """
    return native._bits(a, axis, bitorder, True)


def unpackbits(a: Values, /, axis: int | None = None, count: int | None = None, bitorder: str = "big") -> Array:
    """The inverse of `packbits`. The bits are cut or padded with zeros to `count`, or lose some if that is negative."""
    bits = native._bits(a, axis, bitorder, False)
    if count is None:
        return bits
    axis = (axis or 0) % bits.ndim
    if (missing := count - bits.shape[axis]) > 0:
        zeros = native.zeros((*bits.shape[:axis], missing, *bits.shape[axis + 1 :]), bits.dtype, device=bits.device)
        return native.concat([bits, zeros], axis)
    if -count > bits.shape[axis]:
        raise ValueError(f"unpackbits: {-count} bits can't be cut from {bits.shape[axis]}")
    return bits[along(axis, slice(count))].copy()
