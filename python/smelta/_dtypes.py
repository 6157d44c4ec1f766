"""The data types, and what can be asked of them."""

import builtins
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from ._smelta import Array, _construct, _dtype, _HostOnly, _register_classes, result_type

__all__ = [
    "bool",
    "can_cast",
    "complex64",
    "complex128",
    "finfo",
    "float16",
    "float32",
    "float64",
    "iinfo",
    "int8",
    "int16",
    "int32",
    "int64",
    "isdtype",
    "result_type",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
]

DType: TypeAlias = np.dtype[Any]
Kind: TypeAlias = DTypeLike | tuple[DTypeLike, ...]


class ScalarType(type):
    """The class of `float32` and its kin. Each converts as NumPy's scalar type does, and stands for its `dtype`."""

    _theirs: type[np.generic]

    @property
    def dtype(cls) -> DType:
        return np.dtype(cls._theirs)

    @property
    def itemsize(cls) -> int:
        return cls.dtype.itemsize

    def __getattr__(cls, name: str) -> Any:
        """What only the `dtype` has, such as `kind` and `type`."""
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(cls.dtype, name)

    def __instancecheck__(cls, value: object) -> builtins.bool:
        return isinstance(value, cls._theirs)

    def __subclasscheck__(cls, other: type) -> builtins.bool:
        return issubclass(other, cls._theirs)

    def __eq__(cls, other: object) -> builtins.bool:
        # To NumPy, None means float64.
        return cls is other or isinstance(other, np.dtype | type | str) and cls.dtype == other

    def __hash__(cls) -> int:
        return hash(cls.dtype)

    def __str__(cls) -> str:
        return cls.__name__

    if TYPE_CHECKING:

        def __call__(cls, value: Any = 0, /) -> Array: ...


# What `isinstance` takes a random integer for, where NumPy's is an `int`.
WeakInteger = type("WeakInteger", (int, np.signedinteger), {})


def _scalar_type(name: str) -> ScalarType:
    theirs = np.dtype(name).type
    members = {"__new__": _construct, "__module__": "smelta", "__doc__": _construct.__doc__, "_theirs": theirs}
    return ScalarType(name, (theirs,), members | {"__slots__": ()})


bool: ScalarType = _scalar_type("bool")
int8: ScalarType = _scalar_type("int8")
int16: ScalarType = _scalar_type("int16")
int32: ScalarType = _scalar_type("int32")
int64: ScalarType = _scalar_type("int64")
uint8: ScalarType = _scalar_type("uint8")
uint16: ScalarType = _scalar_type("uint16")
uint32: ScalarType = _scalar_type("uint32")
uint64: ScalarType = _scalar_type("uint64")
float16: ScalarType = _scalar_type("float16")
float32: ScalarType = _scalar_type("float32")
float64: ScalarType = _scalar_type("float64")
complex64: ScalarType = _scalar_type("complex64")
complex128: ScalarType = _scalar_type("complex128")
_register_classes([value for value in list(globals().values()) if type(value) is ScalarType])

# The standard's names for kinds of types, with NumPy's letters for them.
_KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}


@dataclass(frozen=True)
class FloatInfo:
    """The limits of a floating-point type."""

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType

    def __getattr__(self, name: str) -> Any:
        """NumPy's further facts, such as `tiny` and `resolution`."""
        if name.startswith("_"):
            raise AttributeError(name)
        return self.smallest_normal if name == "tiny" else getattr(np.finfo(self.dtype), name)


@dataclass(frozen=True)
class IntegerInfo:
    """The limits of an integer type."""

    bits: int
    max: int
    min: int
    dtype: DType


def _dtype_of(value: DTypeLike | Array) -> DType:
    if isinstance(value, int | float | complex) and not isinstance(value, np.generic):
        raise _HostOnly("a number isn't a data type")
    return _dtype(value.dtype if isinstance(value, Array | np.generic) else value)


def finfo(dtype: DTypeLike | Array) -> FloatInfo:
    """The limits of a floating-point type, or of a complex type's parts."""
    info = np.finfo(_dtype_of(dtype))
    limits = map(float, (info.eps, info.max, info.min, info.smallest_normal))
    eps, greatest, least, smallest_normal = limits
    return FloatInfo(info.bits, eps, greatest, least, smallest_normal, info.dtype)


def iinfo(int_type: DTypeLike | Array) -> IntegerInfo:
    """The limits of an integer type."""
    dtype = _dtype_of(int_type)
    info = np.iinfo(dtype)
    return IntegerInfo(info.bits, info.max, info.min, dtype)


def isdtype(dtype: DTypeLike, kind: Kind) -> builtins.bool:
    """Whether `dtype` is a given type, is of a kind such as "integral" or "real floating", or is any of a tuple."""
    if isinstance(kind, tuple):
        return any([isdtype(dtype, one) for one in kind])
    if not isinstance(kind, str):
        return _dtype(dtype) == _dtype(kind)
    if kind not in _KINDS:
        raise ValueError(f"isdtype: the kind {kind!r} isn't one of {', '.join(map(repr, _KINDS))}")
    return _dtype(dtype).kind in _KINDS[kind]


def can_cast(from_: DTypeLike | Array, to: DTypeLike, casting: Any = "safe") -> builtins.bool:
    """Whether promotion can take `from_` to the type `to`, on its device if it is an array.

    Any other rule than "safe" is NumPy's.
    """
    if casting != "safe":
        return np.can_cast(_dtype_of(from_), to, casting)
    return result_type(from_, _dtype(to)) == _dtype(to)
