"""What every sparse class has: its arrays, and the ways to make one."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ... import _smelta as native
from ..._smelta import Array, Device, _Matrix
from . import _arguments
from ._arguments import INT32_MAX, Shape, Where, as_pair, index_array, shape_of

if TYPE_CHECKING:
    from typing_extensions import Self

_NAMES = {"csr": "Compressed Sparse Row", "csc": "Compressed Sparse Column", "coo": "COOrdinate", "dia": "DIAgonal"}


class Base(native._Sparse):
    format: ClassVar[str]
    _is_array: ClassVar[bool]
    # By format, and by whether they are arrays.
    _classes: ClassVar[dict[tuple[str, bool], Any]] = {}
    # With this NumPy's operators leave the work to ours.
    __array_priority__ = 10.1
    maxprint = 50

    def __init__(
        self,
        arg1: Any,
        shape: Any = None,
        dtype: Any = None,
        copy: bool = False,
        *,
        maxprint: int | None = None,
        device: Where = None,
    ) -> None:
        if maxprint is not None:
            self.maxprint = maxprint
        shape = None if shape is None else shape_of(shape, self._is_array)
        if isinstance(arg1, _Matrix):
            self._set_matrix(self.format, arg1, False)
        elif _arguments.issparse(arg1):
            self._from_sparse(arg1, dtype, device)
        elif not isinstance(arg1, tuple):
            self._from_dense(native.asarray(arg1, dtype=dtype, device=device))
        elif len(arg1) in (1, 2) and all(map(_arguments.is_scalar, arg1)):
            lengths, device = shape_of(arg1, self._is_array), Device(device)
            none, data = (native.zeros(0, dtype=each, device=device) for each in (np.int32, dtype))
            self._from_triplets(data, [none] * len(lengths), lengths)
        elif len(arg1) == 2:
            coords = list(arg1[1])
            device = _arguments.device_among([arg1[0], *coords], device)
            self._from_triplets(native.asarray(arg1[0], dtype=dtype, device=device), coords, shape)
        elif len(arg1) == 3 and self.format != "coo":
            data = native.asarray(arg1[0], dtype=dtype, device=_arguments.device_among(arg1, device))
            self._from_compressed(data, arg1[1], arg1[2], shape)
        else:
            raise ValueError(f"{type(self).__name__}: a tuple of {len(arg1)} items is no form that it takes")
        if shape is not None and shape != self.shape:
            raise ValueError(f"{type(self).__name__}: the shape is given as {shape}, and the data has {self.shape}")
        if copy:
            self._unshare()

    def _from_dense(self, x: Array) -> None:
        if x.ndim < 2 and not self._is_array:
            x = x.reshape(1, x.size)
        self._take_rank(shape_of(x.shape, self._is_array))
        x = x.reshape(as_pair(x.shape))
        matrix = _Matrix.from_dense(x.T).transpose() if self.format == "csc" else _Matrix.from_dense(x)
        self._set_matrix(self.format, matrix, False)

    def _from_sparse(self, other: Any, dtype: Any, device: Where) -> None:
        if isinstance(other, _arguments.OnHost):
            other, device = other._host, device or other._device
        if _arguments.is_scipys(other):
            other = other if other.format in ("csr", "csc", "coo") else other.asformat(self.format)
            arrays = other.coords if other.format == "coo" else (other.indices, other.indptr)
            parts = (other.data, arrays) if other.format == "coo" else (other.data, *arrays)
            other = self._classes[other.format, self._is_array](parts, other.shape, dtype, device=device)
        if dtype is not None:
            other = other.astype(dtype, copy=False)
        self._take_rank(shape_of(other.shape, self._is_array))
        self._share((other if device is None else other.to_device(device)).asformat(self.format), False)

    def _from_triplets(self, data: Array, coords: list[Any], shape: Shape | None) -> None:
        coords = [index_array(indices, data.device) for indices in coords]
        if shape is None:
            if any(indices.size == 0 for indices in coords):
                raise ValueError("sparse: a matrix with no entries needs its shape")
            shape = shape_of([max(int(indices.max()) + 1, 0) for indices in coords], self._is_array)
        if len(coords) != len(shape):
            raise ValueError(f"sparse: the shape {shape} needs {len(shape)} arrays of indices, not {len(coords)}")
        self._take_rank(shape)
        is_wide = self._needs_width(shape, data, coords)
        rows = coords[0] if len(coords) == 2 else native.zeros(data.shape, dtype=np.int32, device=data.device)
        self._set_arrays("coo", as_pair(shape), (data, rows, coords[-1]), is_wide)
        if self.format == "csc":
            self._share(self, True)
            self._set_matrix("csc", self._matrix().transpose(), is_wide)
        elif self.format == "csr":
            self._set_matrix("csr", self._matrix(), is_wide)

    def _from_compressed(self, data: Array, indices: Any, indptr: Any, shape: Shape | None) -> None:
        indices, indptr = index_array(indices, data.device), index_array(indptr, data.device)
        if shape is None:
            if indices.size == 0:
                raise ValueError("sparse: a matrix with no entries needs its shape")
            shape = shape_of((indptr.size - 1, max(int(indices.max()) + 1, 0))[:: -1 if self.format == "csc" else 1])
        self._take_rank(shape)
        is_wide = self._needs_width(shape, data, [indices, indptr])
        self._set_arrays(self.format, as_pair(shape), (data, indptr, indices), is_wide)
        self._prune()

    def _take_rank(self, shape: Shape) -> None:
        if len(shape) == 1 and self.format == "csc":
            raise ValueError("sparse: CSC needs two axes; use CSR or COO for one")
        self._is_vector = len(shape) == 1

    def _needs_width(self, shape: Shape, data: Array, indices: list[Array]) -> bool:
        """Whether indices are int64. As in SciPy, arrays keep those that they are given, and matrices narrow them."""
        are_wide = any(not np.can_cast(each.dtype, np.int32) for each in indices)
        return max(*shape, data.size) > INT32_MAX or self._is_array and are_wide

    def _prune(self) -> None:
        if (count := self.nnz) < self._data.size:
            for nth in (0, 2):
                self._set_array(nth, self._array(nth)[:count])

    def _compact(self, matrix: _Matrix) -> None:
        """Takes a value with no more entries. As in SciPy, compressed formats write it into their own arrays."""
        arrays, new = [self._array(nth) for nth in range(3)], self._like(matrix, self.format)
        if self.format == "coo" or not all(array.flags.writeable for array in arrays):
            return self._share(new, False)
        for nth, array in enumerate(arrays):
            array[: new._array(nth).size] = new._array(nth)
        self._prune()

    def _blank(self, format: str) -> Any:
        kind: Any = type(self) if format == self.format else self._classes[format, self._is_array]
        return kind.__new__(kind)

    def _like(self, matrix: _Matrix, format: str | None = None, is_vector: bool | None = None) -> Any:
        """A result of its kind. As in SciPy, those of COO are CSR unless a format is given."""
        new = self._blank(format or ("csc" if self.format == "csc" else "csr"))
        new._set_matrix(new.format, matrix, self._is_wide)
        new._is_vector = self._is_vector if is_vector is None else is_vector
        return new

    def _with_data(self, data: Array) -> Self:
        new = self.copy()
        new._set_array(0, data.astype(np.float32) if data.dtype == np.float16 else data)
        return new

    def _without_duplicates(self) -> Any:
        is_known = self._check() or self.format == "coo" and self._transposed()._check()
        return self if is_known else self._like(self._matrix(), self.format)

    def _transposed(self) -> Any:
        new = self._blank({"csr": "csc", "coo": "coo"}.get(self.format, "csr"))
        new._share(self, True)
        return new

    def _as_sparse(self, other: Any) -> Any:
        """An operand as one of ours. What is on the host goes to this one's device."""
        if isinstance(other, Base):
            return other
        format = "csc" if getattr(other, "format", None) == "csc" else "csr"
        return self._classes[format, True](other, device=None if isinstance(other, Array) else self.device)

    def _as_dense_result(self, x: Array) -> Any:
        return x if self._is_array else _arguments.as_matrix(x)

    @property
    def _is_wide(self) -> bool:
        return self._is_array and self._array(2).dtype == np.int64

    @property
    def _data(self) -> Array:
        return self._array(0)

    @_data.setter
    def _data(self, values: Any) -> None:
        self._set_array(0, _arguments.dense(values, self.device))

    @property
    def data(self) -> Array:
        """The stored values, which may be written or replaced."""
        return self._data

    @data.setter
    def data(self, values: Any) -> None:
        self._data = values

    @property
    def shape(self) -> Shape:
        """The length of each axis."""
        return self._shape[1:] if self._is_vector else self._shape

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return 1 if self._is_vector else 2

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the values."""
        return self._array(0).dtype

    @property
    def device(self) -> Device:
        """Where it lives."""
        return self._array(0).device

    @property
    def nnz(self) -> int:
        """The number of stored entries, zeros and duplicates included."""
        return self._data.size if self._check() or self.format == "coo" else int(self._array(1)[-1])

    size = nnz

    def copy(self) -> Self:
        """One with arrays of its own."""
        new: Self = self._blank(self.format)
        new._share(self, False)
        new._unshare()
        return new

    def _parts(self) -> tuple[Any, ...]:
        """Its arrays, as the class takes them."""
        data, major, minor = map(self._array, range(3))
        return (data, (major, minor)[-self.ndim :]) if self.format == "coo" else (data, minor, major)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._parts(), self.shape), vars(self) or None

    def __len__(self) -> int:
        raise TypeError("sparse: the length is ambiguous; use nnz or shape[0]")

    def __repr__(self) -> str:
        return (
            f"<{_NAMES[self.format]} sparse {'array' if self._is_array else 'matrix'} of dtype '{self.dtype}'\n"
            f"\twith {self.nnz} stored elements and shape {self.shape} on {self.device}>"
        )
