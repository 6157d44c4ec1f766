"""What solvers take: matrices and operators of any library, vectors, and counts."""

import operator
from typing import Any

import numpy as np

from ...._smelta import Array, Device, _operand, _Operator, _Sparse, zeros
from .. import csr_array
from ._operator import LinearOperator, _conjugated, device_of


class MatrixLinearOperator(LinearOperator):
    """A dense or sparse matrix as an operator.

    One from the host is copied to each device at its first product there.
    """

    def __init__(self, A: Any) -> None:
        super().__init__(A.dtype, A.shape)
        self.A, self.args, self._device = A, (A,), device_of(A)
        self._copies: dict[Device, Any] = {}

    def _on(self, device: Device) -> Any:
        if self._device is not None:
            return self.A
        if device not in self._copies:
            upload = csr_array(self.A, device=device) if is_sparse(self.A) else _operand(np.asarray(self.A), device)
            self._copies[device] = upload
        return self._copies[device]

    def _matmat(self, x: Array) -> Any:
        return self._on(x.device) @ x

    def _rmatmat(self, x: Array) -> Any:
        return _conjugated(self._on(x.device).T @ _conjugated(x))

    _matvec, _rmatvec = _matmat, _rmatmat


class NativeOperator(LinearOperator):
    """An operator of Rust's, such as a preconditioner, which solvers apply without Python."""

    def __init__(self, native: _Operator, device: Device) -> None:
        super().__init__(native.dtype, native.shape)
        self._native, self._device = native, device

    def _matvec(self, x: Array) -> Array:
        return self._native.apply(x.reshape(-1), False)

    def _rmatvec(self, x: Array) -> Array:
        return self._native.apply(x.reshape(-1), True)


def is_sparse(x: Any) -> bool:
    return isinstance(x, _Sparse) or hasattr(x, "tocsr")


def aslinearoperator(A: Any) -> LinearOperator:
    """A dense or sparse matrix, or anything with a `shape` and a `matvec`, as a `LinearOperator`.

    The operators of other libraries, such as SciPy's, are given NumPy's arrays. So on a GPU each product copies twice.
    """
    if isinstance(A, LinearOperator):
        return A
    if isinstance(A, Array | np.ndarray) or is_sparse(A):
        if len(A.shape) > 2:
            raise ValueError(f"an operator has two axes, and this array has the shape {A.shape}")
        return MatrixLinearOperator(A if len(A.shape) == 2 else A.reshape(1, -1))
    if not (hasattr(A, "shape") and hasattr(A, "matvec")):
        raise TypeError(f"an operator must be a matrix, or have a shape and a matvec, and this is a {type(A).__name__}")

    def on_host(name: str) -> Any:
        product = getattr(A, name, None)
        return product and (lambda x: product(np.array(x)))

    products = {name: on_host(name) for name in ("matvec", "rmatvec", "matmat", "rmatmat")}
    return LinearOperator(shape=A.shape, dtype=getattr(A, "dtype", None), **products)


def plain(A: Any, device: Device) -> Any:
    """An operand in a form that Rust takes: a sparse matrix, an array with two axes, or its own operator."""
    A = aslinearoperator(A)
    if type(A) is MatrixLinearOperator:
        return A._on(device)
    if isinstance(A, NativeOperator):
        return A._native
    dtype = getattr(A, "dtype", None)
    if dtype is None:
        dtype = A.matvec(zeros(A.shape[1], dtype=np.float32, device=device)).dtype
    return _Operator(A.shape, dtype, A.matvec, A.rmatvec)


def device_for(*operands: Any) -> Device:
    """Where a call with these operands runs."""
    return device_of(*operands) or Device()


def sparse_on(A: Any, device: Device) -> Any:
    """One of the package's sparse matrices, which goes to the device unless it is one already."""
    return A if isinstance(A, _Sparse) else csr_array(A, device=device)


def vector(x: Any, device: Device) -> Array:
    """A vector, which may have come as a column."""
    array = _operand(np.asarray(x) if isinstance(x, np.matrix) else x, device)
    return array.reshape(-1) if array.ndim == 0 or array.shape[1:] == (1,) else array


def count(name: str, value: Any) -> int | None:
    """A limit, which may be absent."""
    if value is not None and operator.index(value) < 0:
        raise ValueError(f"{name} is {value}, and can't be negative")
    return None if value is None else operator.index(value)
