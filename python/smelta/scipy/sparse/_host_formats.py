"""LIL, DOK and BSR. Each holds SciPy's matrix on the host, and converts what goes to that and comes from it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._smelta import Array, asarray
from ._arguments import OnHost, Where, device_among, is_array_class, is_scipys, scipy_sparse
from ._base import Base
from ._classes import register, sparray, spmatrix
from ._conversions import Conversions

_OPERATORS = """add radd iadd sub rsub isub mul rmul imul truediv rtruediv itruediv matmul rmatmul pow neg abs round
    eq ne lt le gt ge bool len contains delitem repr str""".split()


_NUMBERS = {int, float, np.float64, np.int64}


def _to_host(x: Any) -> Any:
    kind = type(x)
    if kind in _NUMBERS or kind is tuple and len(x) == 2 and type(x[0]) is type(x[1]) is int:
        return x
    if isinstance(x, tuple):
        return tuple(map(_to_host, x))
    if isinstance(x, Array):
        return np.array(x) if x.ndim else x.dtype.type(x.item())
    return x._host if isinstance(x, OnHost) else x.to_scipy() if isinstance(x, Conversions) else x


class _Wrapper(OnHost):
    format: str
    _is_array: bool
    __array_priority__ = 10.1
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, *arguments: Any, device: Where = None, **options: Any) -> None:
        kind = getattr(scipy_sparse(f"the format {self.format}"), f"{self.format}_{_suffix(self._is_array)}")
        host = kind(*map(_to_host, arguments), **options)
        vars(self).update(_host=host, _device=device_among(arguments, device))

    def _from_host(self, x: Any) -> Any:
        if x is self._host:
            return self
        if isinstance(x, tuple):
            return tuple(map(self._from_host, x))
        if is_scipys(x):
            return Base._classes[x.format, is_array_class(x)](x, device=self._device)
        return asarray(x, device=self._device) if type(x) is np.ndarray else x

    def _call(self, method: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        if (out := options.pop("out", None)) is not None:
            out[...] = self._call(method, *arguments, **options)
            return out
        return self._from_host(method(*map(_to_host, arguments), **{name: _to_host(x) for name, x in options.items()}))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        member = getattr(self._host, name)
        if callable(member):
            return lambda *arguments, **options: self._call(member, *arguments, **options)
        # Its own arrays stay NumPy's, so that writes to them land.
        return self._from_host(member) if is_scipys(member) else member

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._host, name, _to_host(value))

    # Programs fill these one element at a time, so the two take the shortest way.
    def __getitem__(self, key: Any) -> Any:
        part = self._host[_to_host(key)]
        return part if type(part) in _NUMBERS else self._from_host(part)

    def __setitem__(self, key: Any, value: Any) -> None:
        self._host[_to_host(key)] = _to_host(value)

    def __iter__(self) -> Any:
        return map(self._from_host, self._host)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._host,)

    def to_scipy(self) -> Any:
        """A copy, of SciPy's class with the same name."""
        return self._host.copy()


def _suffix(is_array: bool) -> str:
    return "array" if is_array else "matrix"


def _operator(name: str) -> Callable[..., Any]:
    def method(self: _Wrapper, *arguments: Any) -> Any:
        own = getattr(self._host, name, None)
        return NotImplemented if own is None else self._call(own, *arguments)

    return method


for _name in _OPERATORS:
    setattr(_Wrapper, f"__{_name}__", _operator(f"__{_name}__"))


def _define(format: str, is_array: bool, meaning: str) -> Any:
    members = {"format": format, "_is_array": is_array, "__doc__": f"{meaning}, kept by SciPy on the host."}
    kind = type(f"{format}_{_suffix(is_array)}", (_Wrapper,), members)
    register(kind)
    return (sparray if is_array else spmatrix).register(kind)


lil_array, lil_matrix = (_define("lil", is_array, "A list of entries for each row") for is_array in (True, False))
dok_array, dok_matrix = (_define("dok", is_array, "A dictionary of entries") for is_array in (True, False))
bsr_array, bsr_matrix = (_define("bsr", is_array, "Compressed rows of dense blocks") for is_array in (True, False))
