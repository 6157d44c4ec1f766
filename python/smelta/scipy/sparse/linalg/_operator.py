"""`LinearOperator`, and the operators that are made of others."""

from __future__ import annotations

import contextlib
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ...._smelta import Array, Device, _operand, _Sparse, stack, zeros

Product = Callable[[Array], Any]


def device_of(*operands: Any) -> Device | None:
    """The device of the first operand that has one."""
    for operand in operands:
        device = operand._device if isinstance(operand, LinearOperator) else getattr(operand, "device", None)
        if isinstance(device, Device):
            return device
    return None


def _conjugated(x: Array) -> Array:
    return x.conj() if x.dtype.kind == "c" else x


def _is_number(x: Any) -> bool:
    return not isinstance(x, LinearOperator | _Sparse) and np.ndim(x) == 0 and np.asarray(x).dtype.kind in "biufc"


class LinearOperator:
    """A matrix that is known by its products. Give it functions, or subclass it and define `_matvec` or `_matmat`.

    The functions get Smelta's arrays, and their work fuses with a solver's. One that refuses those with a
    `TypeError` gets NumPy's from then on, so on a GPU each of its products copies twice. With no `dtype`, it is
    found by a product with zeros on the default device.

    >>> from smelta.scipy.sparse.linalg import LinearOperator
    >>> shift = LinearOperator((3, 3), matvec=lambda x: sm.roll(x, 1), dtype=float)
    >>> ((2 * shift + shift**2) @ [1.0, 0.0, 0.0]).tolist()
    [0.0, 2.0, 1.0]
    """

    ndim = 2
    shape: tuple[int, int]
    dtype: np.dtype[Any] | None
    # The operands that it was made from.
    args: tuple[Any, ...]
    # Where vectors from the host should go, if it knows.
    _device: Device | None = None
    # The names of the products that take only NumPy's arrays.
    _host_products: frozenset[str] = frozenset()
    # Arrays then leave `x @ operator` to this class.
    __array_ufunc__ = None

    def __new__(cls, *args: Any, **options: Any) -> Any:
        return super().__new__(_Custom if cls is LinearOperator else cls)

    def __class_getitem__(cls, _: Any) -> type[LinearOperator]:
        return cls

    def __init__(self, dtype: DTypeLike | None, shape: Sequence[int]) -> None:
        if len(shape) != 2 or min(shape) < 0:
            raise ValueError(f"invalid shape {shape!r} (must be 2-d)")
        self.shape = (operator.index(shape[0]), operator.index(shape[1]))
        self.dtype = None if dtype is None else np.dtype(dtype)

    def _init_dtype(self) -> None:
        if self.dtype is None:
            try:
                self.dtype = self.matvec(zeros(self.shape[1], dtype=np.int8, device=self._device)).dtype
            except OverflowError:
                self.dtype = np.dtype(int)

    def _defines(self, *names: str) -> bool:
        return any(getattr(type(self), name) is not getattr(LinearOperator, name) for name in names)

    def _matvec(self, x: Array) -> Any:
        if not self._defines("_matmat"):
            raise NotImplementedError(f"{type(self).__name__} must define _matvec or _matmat")
        return self.matmat(x.reshape(-1, 1))

    def _rmatvec(self, x: Array) -> Any:
        if self._defines("_adjoint"):
            return self.H.matvec(x)
        if self._defines("_rmatmat"):
            return self.rmatmat(x.reshape(-1, 1))
        raise NotImplementedError("rmatvec is not defined")

    def _matmat(self, x: Array) -> Any:
        return self._by_columns(self.matvec, x, self.shape[0])

    def _rmatmat(self, x: Array) -> Any:
        return self.H.matmat(x) if self._defines("_adjoint") else self._by_columns(self.rmatvec, x, self.shape[1])

    def _by_columns(self, product: Product, x: Array, rows: int) -> Array:
        columns = [product(x[:, nth]) for nth in range(x.shape[1])]
        return stack(columns, axis=1) if columns else zeros((rows, 0), dtype=self.dtype, device=x.device)

    def _adjoint(self) -> LinearOperator:
        return _made(self.shape[::-1], self.dtype, (self,), self.rmatvec, self.matvec, self.rmatmat, self.matmat)

    def _transpose(self) -> LinearOperator:
        def conjugate(product: Product) -> Product:
            return lambda x: _conjugated(product(_conjugated(x)))

        products = map(conjugate, (self.rmatvec, self.matvec, self.rmatmat, self.matmat))
        return _made(self.shape[::-1], self.dtype, (self,), *products)

    def _apply(self, name: str, x: Array) -> Array:
        product = getattr(self, name)
        if name not in self._host_products:
            with contextlib.suppress(TypeError):
                return _operand(product(x), x.device)
        on_host: Any = np.array(x)
        result = _operand(product(on_host), x.device)
        self._host_products |= {name}
        return result

    def _with_vector(self, name: str, x: Any, rows: int, columns: int) -> Array:
        vector = _operand(_unless_sparse(x), self._device)
        if vector.shape not in ((columns,), (columns, 1)):
            raise ValueError(f"dimension mismatch: the operator takes {columns} elements, not the shape {vector.shape}")
        result, shape = self._apply(name, vector), (rows, *vector.shape[1:])
        if result.size != rows:
            raise ValueError(f"an operator with {rows} rows gave a product of the shape {result.shape}")
        return result if result.shape == shape else result.reshape(shape)

    def _with_matrix(self, name: str, x: Any, columns: int) -> Array:
        matrix = _operand(_unless_sparse(x), self._device)
        if matrix.ndim != 2 or matrix.shape[0] != columns:
            raise ValueError(f"dimension mismatch: the operator takes {columns} rows, not the shape {matrix.shape}")
        return self._apply(name, matrix)

    def matvec(self, x: Any) -> Array:
        """The product with a vector, or with one column."""
        return self._with_vector("_matvec", x, *self.shape)

    def rmatvec(self, x: Any) -> Array:
        """The same for its conjugate transpose."""
        return self._with_vector("_rmatvec", x, *self.shape[::-1])

    def matmat(self, X: Any) -> Array:
        """The product with a dense matrix."""
        return self._with_matrix("_matmat", X, self.shape[1])

    def rmatmat(self, X: Any) -> Array:
        """The same for its conjugate transpose."""
        return self._with_matrix("_rmatmat", X, self.shape[0])

    def adjoint(self) -> LinearOperator:
        """Its conjugate transpose."""
        return self._adjoint()

    def transpose(self) -> LinearOperator:
        """Its transpose."""
        return self._transpose()

    H = property(adjoint)
    T = property(transpose)

    def dot(self, x: Any) -> Any:
        """The product with an array, or the operator that is its product with a number or another operator."""
        if isinstance(x, LinearOperator):
            if self.shape[1] != x.shape[0]:
                raise ValueError(f"cannot multiply {self} and {x}: shape mismatch")
            return _chain((self.shape[0], x.shape[1]), _common_type(self, x), [self, x], (self, x))
        if _is_number(_unless_sparse(x)):
            return _sum([(x, self)], (self, x))
        is_vector = np.ndim(x) == 1 or np.shape(x)[1:] == (1,)
        return self.matvec(x) if is_vector else self.matmat(x)

    def __call__(self, x: Any) -> Any:
        return self @ x

    def __mul__(self, x: Any) -> Any:
        return self.dot(x)

    def __rmul__(self, x: Any) -> Any:
        return self.dot(x) if _is_number(x) else self.T.dot(_operand(_unless_sparse(x), self._device).T).T

    def __matmul__(self, x: Any) -> Any:
        return self.dot(_unless_number(x))

    def __rmatmul__(self, x: Any) -> Any:
        return self.__rmul__(_unless_number(x))

    def __truediv__(self, x: Any) -> Any:
        if not _is_number(x):
            raise ValueError("a linear operator can be divided only by a number")
        return self.dot(1 / x)

    def __neg__(self) -> Any:
        return self.dot(-1)

    def __add__(self, other: Any) -> Any:
        return _sum([(1, self), (1, other)], (self, other)) if isinstance(other, LinearOperator) else NotImplemented

    def __sub__(self, other: Any) -> Any:
        return _sum([(1, self), (-1, other)], (self, other)) if isinstance(other, LinearOperator) else NotImplemented

    def __pow__(self, power: int) -> LinearOperator:
        if self.shape[0] != self.shape[1] or not _is_number(power) or power < 0 or power != int(power):
            raise ValueError(f"a power needs a square operator and a whole number from 0, not {self} and {power!r}")
        return _chain(self.shape, self.dtype, [self] * int(power), (self, power))

    def __repr__(self) -> str:
        dtype = "unspecified dtype" if self.dtype is None else f"dtype={self.dtype}"
        return f"<{self.shape[0]}x{self.shape[1]} {type(self).__name__} with {dtype}>"


class _Custom(LinearOperator):
    """What calling `LinearOperator` itself gives."""

    def __init__(
        self,
        shape: Sequence[int],
        matvec: Product,
        rmatvec: Product | None = None,
        matmat: Product | None = None,
        dtype: DTypeLike | None = None,
        rmatmat: Product | None = None,
    ) -> None:
        super().__init__(dtype, shape)
        self.args, self._products = (), (matvec, rmatvec, matmat, rmatmat)
        self._init_dtype()

    def _matvec(self, x: Array) -> Any:
        return self._products[0](x)

    def _rmatvec(self, x: Array) -> Any:
        _, rmatvec, _, rmatmat = self._products
        if rmatvec is not None:
            return rmatvec(x)
        if rmatmat is not None:
            return rmatmat(x.reshape(-1, 1))
        raise NotImplementedError("rmatvec is not defined")

    def _matmat(self, x: Array) -> Any:
        return (self._products[2] or super()._matmat)(x)

    def _rmatmat(self, x: Array) -> Any:
        return (self._products[3] or super()._rmatmat)(x)


def _made(shape: Sequence[int], dtype: np.dtype[Any] | None, args: tuple[Any, ...], *products: Product) -> _Custom:
    """An operator of some operands, from its `matvec`, `rmatvec`, `matmat` and `rmatmat`."""
    matvec, rmatvec, matmat, rmatmat = products
    made = _Custom(shape, matvec, rmatvec, matmat, dtype, rmatmat)
    made.args, made._device = args, device_of(*args)
    return made


def _sum(terms: list[tuple[Any, LinearOperator]], args: tuple[Any, ...]) -> LinearOperator:
    """The sum of some operators, each with a factor."""
    factors, parts = zip(*terms, strict=True)
    if parts[0].shape != parts[-1].shape:
        raise ValueError(f"cannot add {parts[0]} and {parts[-1]}: shape mismatch")

    def product(name: str) -> Product:
        weights = [factor.conjugate() for factor in factors] if name.startswith("r") else factors

        def apply(x: Array) -> Any:
            first, *rest = (weight * getattr(part, name)(x) for weight, part in zip(weights, parts, strict=True))
            return sum(rest, first)

        return apply

    return _made(parts[0].shape, _common_type(*parts, *factors), args, *map(product, _PRODUCTS))


def _chain(
    shape: Sequence[int], dtype: np.dtype[Any] | None, parts: list[LinearOperator], args: tuple[Any, ...]
) -> LinearOperator:
    """The product of some operators."""

    def product(name: str) -> Product:
        def apply(x: Array) -> Array:
            for part in parts if name.startswith("r") else reversed(parts):
                x = getattr(part, name)(x)
            return x if parts else x.copy()

        return apply

    return _made(shape, dtype, args, *map(product, _PRODUCTS))


_PRODUCTS = ("matvec", "rmatvec", "matmat", "rmatmat")


def _common_type(*operands: Any) -> np.dtype[Any] | None:
    types = [getattr(operand, "dtype", operand) for operand in operands]
    return None if any(each is None for each in types) else np.result_type(*types)


def _unless_sparse(x: Any) -> Any:
    if isinstance(x, _Sparse) or hasattr(x, "tocsr"):
        raise TypeError("a LinearOperator can't multiply a sparse matrix; use its toarray(), or aslinearoperator of it")
    return x


def _unless_number(x: Any) -> Any:
    if _is_number(x):
        raise ValueError("@ doesn't take a number; use *")
    return x
