"""Other formats, types, shapes and devices."""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np

from ... import _smelta as native
from ..._smelta import Array, Device
from . import _arguments
from ._arguments import Where, as_pair, shape_of
from ._base import Base


class Conversions(Base):
    def asformat(self, format: str | None, copy: bool = False) -> Any:
        """It in that format. LIL, DOK and BSR are kept by SciPy, on the host."""
        if format is None or format == self.format:
            return self.copy() if copy else self
        if format in ("bsr", "dia", "dok", "lil"):
            return self._classes[format, self._is_array](self)
        if format in ("array", "dense"):
            return getattr(self, f"to{format}")()
        if format not in ("csr", "csc", "coo"):
            raise ValueError(f"sparse: there is no format {format!r}")
        if format == "csc":
            if self._is_vector:
                raise ValueError("sparse: CSC needs two axes; use CSR or COO for one")
            return self._transposed().asformat("csr", copy)._transposed()
        if format == "csr":
            return self._like(self._matrix(), "csr")
        if self.format == "csc":
            return self._transposed().asformat("coo", copy)._transposed()
        if self._check():
            new = self._like(self._matrix(), "coo")
        else:
            new, count, starts = self._blank("coo"), self.nnz, self._array(1)
            rows = native.repeat(native.arange(starts.size - 1, device=self.device), native.diff(starts))
            coords = [rows.astype(starts.dtype), self._array(2)[:count].copy()]
            new._from_triplets(self._data[:count].copy(), coords[-self.ndim :], self.shape)
        if not copy and new.nnz == self._data.size:
            new._data = self._data
        return new

    def tocsr(self, copy: bool = False) -> Any:
        """As compressed rows. A conversion adds duplicates."""
        return self.asformat("csr", copy)

    def tocsc(self, copy: bool = False) -> Any:
        """As compressed columns. A conversion adds duplicates."""
        return self.asformat("csc", copy)

    def tocoo(self, copy: bool | None = None) -> Any:
        """As a list of entries. Without `copy`, the two share their values."""
        return self.asformat("coo", self.format == "csc" if copy is None else copy)

    def tolil(self, copy: bool = False) -> Any:
        """As SciPy's lists of lists, on the host."""
        return self.asformat("lil")

    def todok(self, copy: bool = False) -> Any:
        """As SciPy's dictionary of keys, on the host."""
        return self.asformat("dok")

    def todia(self, copy: bool = False) -> Any:
        """As diagonals."""
        return self.asformat("dia")

    def tobsr(self, blocksize: tuple[int, int] | None = None, copy: bool = False) -> Any:
        """As SciPy's compressed rows of blocks, on the host."""
        return self._classes["bsr", self._is_array](self, blocksize=blocksize)

    def to_scipy(self) -> Any:
        """A copy on the host, of SciPy's class with the same name."""
        return self._on_host("to_scipy")

    get = to_scipy

    def _on_host(self, purpose: str) -> Any:
        kind = getattr(_arguments.scipy_sparse(purpose), f"{self.format}_{'array' if self._is_array else 'matrix'}")
        return kind(self._parts_as(np.array), shape=self.shape)

    def _parts_as(self, convert: Any) -> tuple[Any, ...]:
        self._check()
        return tuple(tuple(map(convert, part)) if isinstance(part, tuple) else convert(part) for part in self._parts())

    def to_device(self, device: Where, /) -> Any:
        """A copy on that device, or itself if it is there."""
        if (device := Device(device)) == self.device:
            return self
        return type(self)(self._parts_as(lambda part: part.to_device(device)), self.shape)

    def toarray(self, order: str | None = None, out: Any = None) -> Any:
        """As a dense array on its device."""
        result = self._matrix().transpose().to_dense().T if order == "F" else self._matrix().to_dense()
        return delivered(result[0].copy() if self._is_vector else result, out)

    def todense(self, order: str | None = None, out: Any = None) -> Any:
        """The same for a sparse array. A sparse matrix gives NumPy's `matrix`, on the host."""
        return self._as_dense_result(self.toarray(order, out))

    def astype(self, dtype: Any, casting: Any = "unsafe", copy: bool = True) -> Any:
        """With its values converted, once duplicates are added."""
        if (dtype := _arguments.dtype_on(dtype, self.device)) == self.dtype:
            return self.copy() if copy else self
        if dtype == np.float16:
            raise TypeError("sparse: a matrix can't hold float16; convert its values to float32")
        summed = self._without_duplicates()
        return summed._with_data(summed._data.astype(dtype, casting=casting))

    def transpose(self, axes: Any = None, copy: bool = False) -> Any:
        """Its transpose, which shares its arrays."""
        if axes is not None and tuple(axes) != (1, 0)[-self.ndim :]:
            raise ValueError(f"transpose: a sparse matrix can only exchange its axes, and they are given as {axes}")
        new = self if self._is_vector else self._transposed()
        return new.copy() if copy else new

    @property
    def T(self) -> Any:
        """Its transpose, which shares its arrays."""
        return self if self._is_vector else self._transposed()

    def reshape(self, *shape: Any, order: str = "C", copy: bool = False) -> Any:
        """Its elements in another shape, as COO. One length may be -1."""
        if order not in ("C", "F"):
            raise ValueError(f"reshape: order must be 'C' or 'F', not {order!r}")
        wanted = [*map(operator.index, shape[0] if len(shape) == 1 and np.iterable(shape[0]) else shape)]
        if wanted.count(-1) == 1 and (known := -math.prod(wanted)) > 0:
            wanted[wanted.index(-1)] = math.prod(self.shape) // known
        if (lengths := shape_of(wanted, self._is_array)) == self.shape:
            return self.copy() if copy else self
        if order == "F":
            return self.T.reshape(lengths[::-1], copy=copy).T
        entries = self.asformat("coo", copy)
        _, *coords = entries._reshaped(as_pair(lengths))
        new = self._blank("coo")
        new._from_triplets(entries._data, coords[-len(lengths) :], lengths)
        return new

    def resize(self, *shape: Any) -> None:
        """Changes its shape in place, and drops the entries that don't fit."""
        lengths = shape_of(shape[0] if len(shape) == 1 and np.iterable(shape[0]) else shape, self._is_vector)
        if len(lengths) != self.ndim:
            raise ValueError(f"resize: the shape {lengths} has another number of axes than {self.shape}")
        self._set_matrix(self.format, self._matrix().resize(as_pair(lengths)), self._is_wide)

    def sum_duplicates(self) -> None:
        """Sorts its entries, and adds those at one place."""
        if not self._check():
            self._compact(self._matrix())

    @property
    def has_canonical_format(self) -> bool:
        """Whether its entries are known to be sorted, with no place twice. Setting it does nothing."""
        return self._check()

    @has_canonical_format.setter
    def has_canonical_format(self, _: bool) -> None:
        pass

    def eliminate_zeros(self) -> None:
        """Drops its stored zeros."""
        if self.format == "coo" and not self._check():
            keeps, is_wide = self._data != 0, self._array(2).dtype == np.int64
            self._set_arrays("coo", self._shape, [self._array(nth)[keeps] for nth in range(3)], is_wide)
        elif (kept := self._matrix().without_zeros()).nnz < self.nnz:
            self._compact(kept)

    def nonzero(self) -> tuple[Array, ...]:
        """The indices along each axis of the entries that aren't zero."""
        entries = self.asformat("coo") if self.format != "csc" else self._like(self._matrix(), "coo")
        keeps = entries._data != 0
        return tuple(indices[keeps] for indices in entries.coords)

    def __bool__(self) -> bool:
        if self._shape != (1, 1):
            raise ValueError("sparse: the truth of more than one element is ambiguous; use nnz or count_nonzero()")
        return self.nnz != 0

    def __str__(self) -> str:
        entries = self.asformat("coo")

        def lines(part: slice) -> list[str]:
            places = zip(*(indices[part].tolist() for indices in entries.coords), strict=True)
            return [f"  {place}\t{value}" for place, value in zip(places, np.asarray(entries._data[part]), strict=True)]

        if (count := entries.nnz) <= self.maxprint:
            shown = lines(slice(None))
        else:
            half = self.maxprint // 2
            shown = [*lines(slice(half)), "  :\t:", *lines(slice(count - self.maxprint + half, None))]
        return "\n".join([repr(self), "  Coords\tValues", *shown]) if count else repr(self)


def delivered(result: Any, out: Any) -> Any:
    """The result, or `out` once it holds that."""
    if out is None:
        return result
    if out.shape != result.shape and (result.ndim or out.shape != (1, 1)):
        raise ValueError(f"sparse: out has the shape {out.shape}, and the result {result.shape}")
    out[...] = result
    return out
