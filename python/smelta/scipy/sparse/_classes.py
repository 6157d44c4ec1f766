"""The three formats, each as an array and as a matrix."""

from __future__ import annotations

from abc import ABCMeta
from typing import Any

import smelta

from ..._smelta import Array
from ._arguments import dense
from ._base import Base
from ._indexing import Indexing


class sparray(Indexing, metaclass=ABCMeta):
    """The base of the sparse arrays, whose `*` and `**` are element-wise, and whose results may have one axis."""

    _is_array = True


class spmatrix(Indexing, metaclass=ABCMeta):
    """The base of the sparse matrices, whose `*` and `**` are products, and whose results have two axes."""

    _is_array = False

    def getrow(self, i: int) -> Any:
        """One row, as CSR."""
        return self[i, :].tocsr()

    def getcol(self, j: int) -> Any:
        """One column."""
        return self[:, j].asformat("csc" if self.format == "csc" else "csr")

    def getH(self) -> Any:
        """Its conjugate transpose."""
        return self.conj().T

    def getformat(self) -> str:
        """The name of its format."""
        return self.format

    def get_shape(self) -> tuple[int, ...]:
        """Its shape."""
        return self.shape

    def asfptype(self) -> Any:
        """Itself if it holds floats or complex numbers, and else a copy with floats."""
        if self.dtype.kind in "fc":
            return self
        return self.astype(smelta.float32 if self.dtype.itemsize < 4 else float)


def _index_array(nth: int, description: str) -> Any:
    def replace(self: Base, indices: Any) -> None:
        self._set_array(nth, dense(indices, self.device))

    return property(lambda self: self._array(nth), replace, doc=description)


class _Compressed(Indexing):
    indptr = _index_array(1, "Where the entries of each row start, or for CSC of each column, and where the last end.")
    indices = _index_array(2, "The column of each entry, or for CSC its row.")

    def _order(self) -> Array:
        entries = (self.T if self.format == "csc" else self).asformat("coo")
        return smelta.lexsort((entries.col, entries.row))

    @property
    def has_sorted_indices(self) -> bool:
        """Whether `indices` never fall within a row, or a column. It is found out, so setting it does nothing."""
        return self._check() or bool((smelta.diff(self._order()) > 0).all())

    @has_sorted_indices.setter
    def has_sorted_indices(self, _: bool) -> None:
        pass

    def sort_indices(self) -> None:
        """Sorts the entries of each row, or column, and keeps duplicates."""
        if self._matrix().nnz == self.nnz:
            self.sum_duplicates()
        else:
            order = self._order()
            self._data[: order.size], self.indices[: order.size] = self._data[order], self.indices[order]

    def sorted_indices(self) -> Any:
        """A copy whose entries are sorted."""
        new = self.copy()
        new.sort_indices()
        return new

    def prune(self) -> None:
        """Drops what its arrays hold past the last entry."""
        self._prune()

    def check_format(self, full_check: bool = True) -> None:
        """Raises an error if its arrays have been changed to wrong ones, as any use of it would."""
        self._check()


class _Coordinates(Indexing):
    row = _index_array(1, "The row of each entry.")
    col = _index_array(2, "The column of each entry.")

    @property
    def coords(self) -> tuple[Array, ...]:
        """The entries' indices along each axis."""
        return (self.row, self.col)[-self.ndim :]

    @coords.setter
    def coords(self, coords: Any) -> None:
        if self._is_vector:
            (self.col,) = coords
            self.row = smelta.zeros_like(self.col)
        else:
            self.row, self.col = coords


class csr_array(_Compressed, sparray):
    """Compressed sparse rows, on a device.

    It is made from a dense array, another sparse one or one of SciPy's, a shape, `(data, (rows, columns))`, whose
    duplicates are added, or `(data, indices, indptr)`. A wrong index is an error at once.

    >>> a = sm.scipy.sparse.csr_array(([1.0, 2.0, 3.0], ([0, 1, 1], [1, 0, 0])), shape=(2, 2))
    >>> (a @ sm.asarray([10.0, 1.0])).tolist()
    [1.0, 50.0]
    """

    format = "csr"


class csc_array(_Compressed, sparray):
    """Compressed sparse columns. It is made as a `csr_array` is."""

    format = "csc"


class coo_array(_Coordinates, sparray):
    """A list of entries in any order, of which those at one place stand for their sum."""

    format = "coo"


class csr_matrix(_Compressed, spmatrix):
    """A `csr_array` whose `*` is the matrix product."""

    format = "csr"


class csc_matrix(_Compressed, spmatrix):
    """A `csc_array` whose `*` is the matrix product."""

    format = "csc"


class coo_matrix(_Coordinates, spmatrix):
    """A `coo_array` whose `*` is the matrix product."""

    format = "coo"


def register(*classes: Any) -> None:
    for kind in classes:
        Base._classes[kind.format, kind._is_array] = kind
        # Pickles hold these names, so they mustn't depend on how this package is divided.
        kind.__module__ = __package__


register(csr_array, csc_array, coo_array, csr_matrix, csc_matrix, coo_matrix)
