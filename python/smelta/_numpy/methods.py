"""The array's methods that only call functions, or that work on a copy on the host. They join its class on import."""

import builtins
import operator
import pickle
import types
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

import smelta

from .. import _smelta as native
from .._creation import asarray
from .._smelta import Array, _HostOnly, _operand
from .arguments import Values, scalar_if_bare
from .iterators import flatiter

_Values = Array | ArrayLike


class Flags:
    """What `x.flags` tells of an array's layout. Only `writeable` can be set."""

    aligned, writebackifcopy = True, False
    __slots__ = ("_array", "c_contiguous", "contiguous", "f_contiguous", "fortran", "owndata")

    def __init__(self, x: Array) -> None:
        self._array, self.owndata = x, x.base is None
        self.c_contiguous, self.f_contiguous, _ = native._flags(x)
        self.contiguous, self.fortran = self.c_contiguous, self.f_contiguous

    @property
    def writeable(self) -> bool:
        return native._flags(self._array)[2]

    @writeable.setter
    def writeable(self, value: bool) -> None:
        native._set_writable(self._array, bool(value))

    def __getitem__(self, key: str) -> Any:
        return getattr(self, _LETTERS.get(key, key.lower()))

    def __setitem__(self, key: str, value: bool) -> None:
        setattr(self, _LETTERS.get(key, key.lower()), value)

    def __repr__(self) -> str:
        return "".join(f"  {name.upper()} : {self[name]}\n" for name in _LETTERS.values())


_LETTERS = {"C": "c_contiguous", "F": "f_contiguous", "O": "owndata", "W": "writeable", "A": "aligned"}


def compare_with_object(x: Array, other: Any, method: str) -> Any:
    """`==` or `!=`, element by element as in NumPy, with something that isn't an operand of arithmetic."""
    if hasattr(other, "__array_ufunc__") or hasattr(other, "__array_priority__"):
        # Another library's object is asked first.
        answer = getattr(other, method)(x)
        if answer is not NotImplemented or getattr(other, "__array_ufunc__", True) is None:
            return answer
    if other is None or isinstance(other, str):
        return scalar_if_bare(native.full(x.shape, method == "__ne__", device=x.device))
    host = np.asarray(other)
    if host.dtype.kind in "biufc":
        return getattr(x, method)(host)
    return scalar_if_bare(asarray(getattr(np.asarray(x), method)(host), device=x.device))


def _on_host(name: str, *arguments: Any, **options: Any) -> Any:
    from .host import hand_over

    return hand_over(getattr(np.ndarray, name), arguments, options)


def __round__(self: Array, ndigits: int | None = None, /) -> Any:
    """Rounds an array with no axes to a Python number."""
    if self.ndim:
        raise TypeError(f"round: only an array with no axes becomes a number; use smelta.round for {self.shape}")
    if (
        ndigits is not None
        and self.dtype.kind == "f"
        and abs(operator.index(ndigits)) <= np.finfo(self.dtype).precision
    ):
        # NumPy rounds a scaled number, where Python rounds the exact one. Its shortest text has no stray digits.
        with np.errstate(over="ignore"):
            rounded = np.round(np.asarray(self), ndigits)
        if np.isfinite(rounded):
            return float(str(rounded))
    # Python would compute 10 ** -ndigits in full, though every number is zero by then.
    return builtins.round(self.item(), None if ndigits is None else max(ndigits, -400))


def argpartition(self: Array, kth: int | Sequence[int], axis: int = -1, kind: str = "introselect") -> Array:
    """The positions along an axis that would partition it, as `smelta.argpartition` gives them."""
    return smelta.argpartition(self, kth, axis)


def byteswap(self: Array, inplace: bool = False) -> Array:
    """The elements with their bytes in reverse order."""
    size = self.itemsize // (2 if self.dtype.kind == "c" else 1)
    reverse = self.flatten().view(np.uint8).reshape(-1, size)[:, ::-1]
    swapped = reverse.flatten().view(self.dtype).reshape(self.shape).copy()
    if inplace:
        self[...] = swapped
    return self if inplace else swapped


def choose(self: Array, choices: Any, out: Any = None, mode: Any = "raise") -> Any:
    """At each position, the element of the choice that this array names there."""
    return smelta.choose(self, choices, out, mode)


def compress(self: Array, condition: _Values, axis: int | None = None, out: Any = None) -> Any:
    """The slices along an axis, or the elements of the flattened array, at which a vector is true."""
    return smelta.compress(condition, self, axis, out)


def diagonal(self: Array, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """A read-only view of the diagonal of two axes, as the last axis."""
    return native.diagonal(self, offset, axis1, axis2)


def dump(self: Array, file: Any) -> None:
    """Pickles the array to a file, which is given by its name or as an object."""
    if hasattr(file, "write"):
        return pickle.dump(self, file)
    with open(file, "wb") as opened:
        pickle.dump(self, opened)


def dumps(self: Array) -> bytes:
    """The array's pickle."""
    return pickle.dumps(self)


def fill(self: Array, value: Values) -> None:
    """Sets every element to a number."""
    if _operand(value, self.device).ndim:
        raise ValueError("fill: the value must be one number; assign an array with x[...] = value")
    self[...] = value


def getfield(self: Array, dtype: DTypeLike, offset: int = 0) -> Array:
    """A view, as `dtype`, of the bytes of each element from `offset` on."""
    size = np.dtype(dtype).itemsize
    if not 0 <= offset <= self.itemsize - size:
        raise ValueError(f"getfield: {size} bytes from {offset} on aren't within an element of {self.itemsize}")
    return self[..., None].view(np.uint8)[..., offset : offset + size].view(dtype)[..., 0]  # type: ignore[no-any-return]


def setfield(self: Array, val: _Values, dtype: DTypeLike, offset: int = 0) -> None:
    """Assigns to what `getfield` gives."""
    self.getfield(dtype, offset)[...] = val


def partition(self: Array, kth: int | Sequence[int], axis: int = -1, kind: str = "introselect") -> None:
    """Partitions the array in place along an axis, as `smelta.partition` does."""
    self[...] = smelta.partition(self, kth, axis)


def put(self: Array, indices: _Values, values: _Values, mode: Any = "raise") -> None:
    """Assigns to some positions of the flattened array."""
    smelta.put(self, indices, values, mode)


def round(self: Array, decimals: int = 0, out: Any = None) -> Any:
    """The elements, rounded to a number of decimal places."""
    return smelta.round(self, decimals, out)


def setflags(self: Array, write: bool | None = None, align: bool | None = None, uic: bool | None = None) -> None:
    """Makes the array read-only, or writable again."""
    if write is not None:
        self.flags.writeable = write


def tobytes(self: Array, order: Any = "C") -> bytes:
    """The elements' bytes, in row-major or column-major order."""
    return np.asarray(self.ravel("C" if order in ("K", None) else order)).tobytes()


def __bytes__(self: Array) -> bytes:
    # Python takes an integer for a number of zeros.
    return bytes(int(self)) if isinstance(self, np.integer) else self.tobytes()


def tofile(self: Array, fid: Any, sep: str = "", format: str = "%s") -> None:
    """Writes the elements to a file, as bytes or with `sep` as text."""
    np.asarray(self).tofile(fid, sep, format)


def trace(
    self: Array, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DTypeLike | None = None, out: Any = None
) -> Any:
    """The sum along the diagonal of two axes."""
    return smelta.trace(self, offset, axis1, axis2, dtype, out)


def view(self: Array, dtype: Any = None, type: Any = None) -> Any:
    """A view of the same bytes, as another data type or as an array of a subclass."""
    if isinstance(dtype, builtins.type) and issubclass(dtype, Array | np.ndarray):
        dtype, type = None, dtype
    try:
        if type is not None and not issubclass(type, Array):
            raise _HostOnly(f"view: {type} is NumPy's")
        is_alike = dtype is None or native._dtype(dtype) == self.dtype
    except _HostOnly:
        return _on_host("view", self, *(given for given in (dtype, type) if given is not None))
    x = Array.reshape(self, self.shape) if is_alike else native._reinterpret(self, dtype)
    if type is None:
        return x
    from .subclasses import view_as

    return view_as(type, x, self)


def to_numpy(self: Array) -> np.ndarray[Any, Any]:
    """`numpy.asarray` of it. Matplotlib asks for this, and would otherwise take a matrix for a list of rows."""
    return np.asarray(self)


# The loans of the arrays whose addresses C code may have, by their `id`.
_lent: dict[int, object] = {}


def _ctypes(self: Array) -> Any:
    if self.device != "cpu":
        raise ValueError(f"ctypes: C code can't reach an array on {self.device}; move it with to_device('cpu')")
    owner = self if self.base is None else self.base
    # An address has to last as long as the array does.
    if id(owner) not in _lent:
        _lent[id(owner)] = np.from_dlpack(owner)
        weakref.finalize(owner, _lent.pop, id(owner))
    return np.from_dlpack(self).ctypes


def _set_flat(self: Array, value: _Values) -> None:
    flatiter(self)[:] = value


def _init_subclass(cls: type[Array]) -> None:
    from .subclasses import prepare

    prepare(cls)


for _method in (
    __bytes__, __round__, argpartition, byteswap, choose, compress, diagonal, dump, dumps, fill, getfield, partition,
    put, round, setfield, setflags, to_numpy, tobytes, tofile, trace, view,
):  # fmt: skip
    _method.__qualname__ = f"Array.{_method.__name__}"
    setattr(Array, _method.__name__, _method)
for _name, _member in {
    "__init_subclass__": classmethod(_init_subclass),
    "__class_getitem__": classmethod(types.GenericAlias),
    "ctypes": property(_ctypes, doc="NumPy's `ctypes` of the elements themselves, which must be on `cpu`."),
    "data": property(lambda x: np.asarray(x).data, doc="A read-only buffer with a copy of the elements."),
    "flags": property(Flags, doc="What there is to know of the layout, and whether it may be written."),
    "flat": property(flatiter, _set_flat, doc="The elements in row-major order, to go through, index or assign to."),
}.items():
    setattr(Array, _name, _member)
