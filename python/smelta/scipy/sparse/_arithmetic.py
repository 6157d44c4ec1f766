"""Operators and element-wise functions."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

import smelta

from ..._smelta import Array, _Matrix
from . import _arguments
from ._arguments import dense, is_dense, is_scalar, issparse
from ._conversions import Conversions

# Each gives zero for zero.
_FUNCTIONS = (
    "arcsin arcsinh arctan arctanh ceil deg2rad expm1 floor log1p rad2deg rint sign sin sinh sqrt tan tanh trunc"
)


class SparseWarning(Warning):
    """The base of the warnings about sparse matrices."""


class SparseEfficiencyWarning(SparseWarning):
    """An operation has a result that is mostly not zeros."""


class Arithmetic(Conversions):
    __hash__ = None  # type: ignore[assignment]

    def _mapped(self, function: Callable[[Array], Any]) -> Any:
        summed = self._without_duplicates()
        return summed._with_data(function(summed._data))

    def _combined(self, name: str, other: Any) -> Any:
        other = self._as_sparse(other)
        if name != "multiply" and self.shape != other.shape:
            raise ValueError(f"{name}: the shapes {self.shape} and {other.shape} differ")
        result = self._matrix().combine(name, other._matrix())
        return self._like(result, is_vector=self._is_vector and other._is_vector)

    def _with_dense(self, name: str, other: Any, is_reversed: bool = False) -> Any:
        operands = [self.toarray(), dense(other, self.device)]
        return self._as_dense_result(getattr(smelta, name)(*operands[:: -1 if is_reversed else 1]))

    def _sum(self, name: str, other: Any, is_reversed: bool = False) -> Any:
        if is_scalar(other):
            if other != 0:
                raise NotImplementedError(f"{name}: a number other than 0 would fill a sparse matrix; use toarray()")
            return -self if is_reversed and name == "subtract" else self.copy()
        if issparse(other):
            return self._on_left(other)._combined(name, self) if is_reversed else self._combined(name, other)
        return self._with_dense(name, other, is_reversed) if is_dense(other) else NotImplemented

    def _on_left(self, other: Any) -> Any:
        """A sparse operand whose class decides the result's."""
        return self._classes[(own := self._as_sparse(other)).format, _arguments.is_array_class(other)](own)

    def __add__(self, other: Any) -> Any:
        return self._sum("add", other)

    def __radd__(self, other: Any) -> Any:
        return self._sum("add", other, True)

    def __sub__(self, other: Any) -> Any:
        return self._sum("subtract", other)

    def __rsub__(self, other: Any) -> Any:
        return self._sum("subtract", other, True)

    def multiply(self, other: Any) -> Any:
        """The element-wise product with a number, a sparse matrix or a dense one. Rows and columns broadcast."""
        if is_scalar(other):
            return self._with_data(self._data * other)
        if issparse(other):
            return self._combined("multiply", other)
        factors = dense(other, self.device)
        if factors.size == 1 and factors.ndim <= self.ndim:
            return (self.tocsr() if self.format == "coo" else self).multiply(factors.reshape(())[()])
        is_vector = self._is_vector and factors.ndim < 2
        product = self._matrix().multiply_dense(factors)
        if self.format == "csc":
            return self._like(product.transpose(), "coo").T
        return self._like(product, "coo", is_vector)

    def __mul__(self, other: Any) -> Any:
        if not (is_scalar(other) or issparse(other) or is_dense(other)):
            return NotImplemented
        return self.multiply(other) if self._is_array or is_scalar(other) else self @ other

    def __rmul__(self, other: Any) -> Any:
        if issparse(other):
            return self._on_left(other) * self
        return self.__mul__(other) if self._is_array or is_scalar(other) else self.__rmatmul__(other)

    def __imul__(self, other: Any) -> Any:
        if not is_scalar(other):
            return NotImplemented
        self._data *= other
        return self

    def __truediv__(self, other: Any) -> Any:
        if is_scalar(other):
            floats = _arguments.dtype_on(None, self.device)
            return self._with_data((self._data if self.dtype.kind == "c" else self._data.astype(floats)) / other)
        if issparse(other):
            if (other := self._as_sparse(other)).shape != self.shape:
                raise ValueError(f"divide: the shapes {self.shape} and {other.shape} differ")
            return self._with_dense("divide", other.toarray())
        return self.multiply(1 / dense(other, self.device)) if is_dense(other) else NotImplemented

    def __itruediv__(self, other: Any) -> Any:
        if not is_scalar(other):
            return NotImplemented
        self._data /= other
        return self

    def power(self, n: Any, dtype: Any = None) -> Any:
        """Each stored value to the power of a number other than 0."""
        if not is_scalar(n):
            raise NotImplementedError("power: the exponent must be a single number")
        if not n:
            raise NotImplementedError("power: the power 0 would fill a sparse matrix; use smelta.ones")
        return self._mapped(lambda data: (data if dtype is None else data.astype(dtype)) ** n)

    def __pow__(self, n: Any) -> Any:
        if self._is_array:
            return self.power(n)
        if self.shape[0] != self.shape[1]:
            raise TypeError(f"pow: a matrix of shape {self.shape} isn't square")
        if not is_scalar(n) or n != int(n) or n < 0:
            raise ValueError(f"pow: the power of a matrix must be a whole number from 0 up, not {n!r}")
        if n < 2:
            return self.copy() if n else self._like(_Matrix.eye(self._shape, 0, self.dtype, self.device))
        half = self ** (int(n) // 2)
        return self @ half @ half if n % 2 else half @ half

    def _product(self, other: Any, is_reversed: bool) -> Any:
        """`@` with anything but a plain array beside two axes, which the native base takes itself."""
        if is_scalar(other):
            raise ValueError("matmul: an operand is a single number; to scale a matrix, use *")
        if issparse(other):
            return self._on_left(other) @ self if is_reversed else self._sparse_product(self._as_sparse(other))
        if not is_dense(other):
            return NotImplemented
        if (x := dense(other, self.device)).ndim not in (1, 2):
            raise ValueError(f"matmul: the dense operand must have one or two axes, and has the shape {x.shape}")
        if self._is_vector:
            row = self._like(self._matrix(), "csr", False)
            return (x @ row.T).T[0] if is_reversed else (row @ x)[0]
        result = x @ self if is_reversed else self @ x
        return _arguments.as_matrix(result) if isinstance(other, np.matrix) and not self._is_array else result

    def _sparse_product(self, other: Any) -> Any:
        left, right = self._matrix(), other._matrix().transpose() if other._is_vector else other._matrix()
        if left.shape[1] != right.shape[0]:
            raise ValueError(f"matmul: the shapes {self.shape} and {other.shape} don't fit")
        if self._is_vector and other._is_vector:
            return left.combine("matmul", right).element(0, 0)
        if self._is_vector or other._is_vector:
            line = left.combine("matmul", right)
            return self._like(line if self._is_vector else line.transpose(), "coo", True)
        if self.format == "csc":
            return self._like(right.transpose().combine("matmul", left.transpose()).transpose())
        return self._like(left.combine("matmul", right))

    def dot(self, other: Any) -> Any:
        """The product that `@` gives. A number scales."""
        return self * other if is_scalar(other) else self @ other

    def _compared(self, name: str, other: Any) -> Any:
        """A comparison, `maximum` or `minimum`."""
        function = getattr(smelta, name)
        if is_scalar(other) and not function(smelta.zeros((), self.dtype, device=self.device), other):
            return self._like(self._mapped(lambda data: function(data, other))._matrix().without_zeros())
        if issparse(other):
            if name in ("equal", "not_equal") and self.shape != other.shape:
                return name == "not_equal"
            if name not in ("equal", "less_equal", "greater_equal"):
                return self._combined(name, other)
            if self.shape != other.shape:
                raise ValueError(f"{name}: the shapes {self.shape} and {other.shape} differ")
            other = self._as_sparse(other).toarray()
        elif not is_scalar(other):
            return self._with_dense(name, other) if is_dense(other) else NotImplemented
        format = self.format if name in ("maximum", "minimum") else None
        warnings.warn(f"{name} isn't zero for absent elements, so its result is full", SparseEfficiencyWarning, 3)
        return self._like(_Matrix.from_dense(function(self._matrix().to_dense(), other)), format)

    def __eq__(self, other: Any) -> Any:
        return self._compared("equal", other)

    def __ne__(self, other: Any) -> Any:
        return self._compared("not_equal", other)

    def __lt__(self, other: Any) -> Any:
        return self._compared("less", other)

    def __le__(self, other: Any) -> Any:
        return self._compared("less_equal", other)

    def __gt__(self, other: Any) -> Any:
        return self._compared("greater", other)

    def __ge__(self, other: Any) -> Any:
        return self._compared("greater_equal", other)

    def maximum(self, other: Any) -> Any:
        """The greater of each pair of elements."""
        return self._compared("maximum", other)

    def minimum(self, other: Any) -> Any:
        """The lesser of each pair of elements."""
        return self._compared("minimum", other)

    def __neg__(self) -> Any:
        return self._with_data(-self._data)

    def __abs__(self) -> Any:
        return self._mapped(abs)

    def __round__(self, ndigits: int = 0) -> Any:
        return self._mapped(lambda data: smelta.round(data, ndigits))

    def conjugate(self, copy: bool = True) -> Any:
        """Its complex conjugate."""
        return self._with_data(self._data.conj()) if self.dtype.kind == "c" else self.copy() if copy else self

    conj = conjugate

    @property
    def real(self) -> Any:
        """The real parts."""
        return self._with_data(self._data.real)

    @property
    def imag(self) -> Any:
        """The imaginary parts."""
        return self._with_data(self._data.imag if self.dtype.kind == "c" else smelta.zeros_like(self._data))


def _method(name: str) -> Callable[[Arithmetic], Any]:
    def method(self: Arithmetic) -> Any:
        return self._mapped(getattr(smelta, name))

    method.__name__, method.__doc__ = name, f"The {name} of each element."
    return method


for _name in _FUNCTIONS.split():
    setattr(Arithmetic, _name, _method(_name))
