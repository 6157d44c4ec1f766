"""The DIA format. It is held as compressed rows that have every place of its diagonals."""

from __future__ import annotations

from typing import Any

import numpy as np

import smelta

from ..._smelta import Array, Device, _Matrix
from ._arguments import Where, dense, dtype_on, is_scalar, shape_of
from ._classes import register, sparray, spmatrix
from ._indexing import Indexing


def from_lines(shape: tuple[int, int], lines: list[tuple[int, Array]], dtype: Any, device: Device) -> _Matrix:
    """The matrix with these offsets and diagonals."""
    return _Matrix.from_diagonals(shape, lines) if lines else _Matrix.zeros(shape, dtype_on(dtype, device), device)


class _Diagonals(Indexing):
    format = "dia"
    # The order that the offsets were given in.
    _listed_offsets: list[int] = []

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
        if isinstance(arg1, _Matrix):
            self._set_matrix("csr", arg1, False)
        elif isinstance(arg1, tuple) and len(arg1) == 2 and not all(map(is_scalar, arg1)):
            if shape is None:
                raise ValueError(f"{type(self).__name__}: diagonals and their offsets need a shape")
            table = smelta.asarray(arg1[0], dtype, device=device)
            self._fill(table, np.atleast_1d(np.asarray(arg1[1])).tolist(), shape_of(shape))
        else:
            rows = self._classes["csr", False](arg1, shape, dtype, device=device)
            self._listed_offsets = list(arg1._offsets() if isinstance(arg1, _Diagonals) else _offsets_in(rows))
            lines = [(offset, rows.diagonal(offset)) for offset in self._listed_offsets]
            self._set_matrix("csr", from_lines(rows.shape, lines, rows.dtype, rows.device), False)

    def _fill(self, table: Array, offsets: list[int], shape: Any) -> None:
        """The table has a row for each offset, whose elements stay in their columns."""
        if len(table := smelta.atleast_2d(table)) != len(offsets):
            raise ValueError(f"sparse: {len(table)} diagonals have {len(offsets)} offsets")
        table = smelta.pad(table, [(0, 0), (0, max(shape[1] - table.shape[1], 0))])
        self._listed_offsets = [int(offset) for offset in offsets]
        lines = [(offset, table[nth, max(offset, 0) :]) for nth, offset in enumerate(self._listed_offsets)]
        self._set_matrix("csr", from_lines(shape, lines, table.dtype, table.device), False)

    def _offsets(self) -> list[int]:
        return [*self._listed_offsets, *sorted({*_offsets_in(self._rows())} - {*self._listed_offsets})]

    @property
    def offsets(self) -> Array:
        """How far each diagonal is above the main one. It is read-only."""
        return _read_only(smelta.asarray(self._offsets(), self._array(2).dtype, device=self.device))

    @property
    def data(self) -> Array:
        """A row for each offset. It may be replaced, and for the main diagonal alone it may be written too."""
        offsets, width = self._offsets(), self.shape[1]
        if offsets == [0] and self.nnz == min(self.shape):
            return self._data[None]
        table = smelta.zeros((len(offsets), width), self.dtype, device=self.device)
        for nth, offset in enumerate(offsets):
            line = self.diagonal(offset)
            table[nth, max(offset, 0) :][: line.size] = line
        return _read_only(table)

    @data.setter
    def data(self, values: Any) -> None:
        table, offsets = dense(values, self.device), self._offsets()
        if offsets == [0] and table.shape == (1, self.nnz):
            self._data = table[0]
        else:
            self._fill(table, offsets, self.shape)

    def _rows(self) -> Any:
        return self._like(self._matrix(), "csr")

    def asformat(self, format: str | None, copy: bool = False) -> Any:
        """It in that format. Any other drops its zeros."""
        if format in (None, "dia"):
            return self.copy() if copy else self
        return self._like(self._matrix().without_zeros(), "csr").asformat(format)

    def copy(self) -> Any:
        """One with arrays of its own."""
        new = super().copy()
        new._listed_offsets = self._listed_offsets
        return new

    def _transposed(self) -> Any:
        new = self._like(self._matrix().transpose(), "dia")
        new._listed_offsets = [-offset for offset in self._listed_offsets]
        return new

    def _parts(self) -> tuple[Any, ...]:
        return self.data, self.offsets


def _offsets_in(rows: Any) -> list[int]:
    entries = rows.asformat("coo")
    offsets: list[int] = smelta.unique(entries.col - entries.row).tolist()
    return offsets


def _read_only(x: Array) -> Array:
    x.flags.writeable = False
    return x


class dia_array(_Diagonals, sparray):
    """Diagonals, on a device. It is made from `(data, offsets)` and a shape, or as a `csr_array` is."""


class dia_matrix(_Diagonals, spmatrix):
    """A `dia_array` whose `*` is the matrix product."""


register(dia_array, dia_matrix)
