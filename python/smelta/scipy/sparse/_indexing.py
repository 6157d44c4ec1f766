"""Reading and assigning by index."""

from __future__ import annotations

import operator
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np

import smelta

from ..._creation import upload_index
from ..._smelta import Array, _Matrix
from ._arguments import dense, issparse
from ._reductions import Reductions

# An assignment writes all the values, so two at once would lose one.
_ASSIGNING = threading.RLock()


class Indexing(Reductions):
    def _key(self, key: Any) -> list[Any]:
        """An integer, a slice or an array of integers for the rows, and one for the columns."""
        entries = [self._entry(entry) for entry in (key if isinstance(key, tuple) else (key,))]
        used = sum(entry.ndim if _is_mask(entry) else entry is not ... for entry in entries)
        if used > self.ndim or sum(entry is ... for entry in entries) > 1:
            raise IndexError(f"index: there are too many indices for the shape {self.shape}")
        axes: list[Any] = []
        for entry in entries:
            if entry is ...:
                axes += [slice(None)] * (self.ndim - used)
            elif _is_mask(entry):
                if entry.shape != (fitting := self.shape[len(axes) :][: entry.ndim]):
                    raise IndexError(f"index: a mask of shape {entry.shape} doesn't fit axes of lengths {fitting}")
                axes += entry.nonzero()
            else:
                axes.append(entry)
        return [0] * self._is_vector + axes + [slice(None)] * (self.ndim - len(axes))

    def _entry(self, entry: Any) -> Any:
        if entry is ... or isinstance(entry, slice) or type(entry) is int:
            return entry
        if entry is None or isinstance(entry, bool):
            raise IndexError("index: a sparse matrix can't gain an axis; use reshape")
        if issparse(entry):
            if entry.dtype != np.bool:
                raise IndexError(f"index: a sparse index must hold bools, not {entry.dtype}")
            return self._as_sparse(entry)
        indices = entry if isinstance(entry, Array) else upload_index(entry, self.device)
        if indices.ndim > 2 or indices.dtype.kind not in ("biu" if indices.ndim else "iu"):
            raise IndexError(f"index: {indices.dtype} of shape {indices.shape} can't index a sparse matrix")
        return indices if indices.ndim else operator.index(indices)

    def __getitem__(self, key: Any) -> Any:
        (rows, columns), matrix = self._key(key), self._matrix()
        if isinstance(rows, int) and isinstance(columns, int):
            return matrix.element(rows, columns)
        if (lines := _as_lines(rows, columns, self._is_array)) is None:
            picked = matrix.elements(*self._pairs(rows, columns))
            if picked.ndim == 2:
                return self._like(_Matrix.from_dense(picked), self.format, False)
            return type(self)(picked) if self.format == "coo" else self._as_dense_result(picked)
        part = matrix.slice(*lines)
        if self._is_array and (isinstance(rows, int) or isinstance(columns, int)):
            line = part if isinstance(rows, int) else part.transpose()
            return self._like(line, self.format if self._is_vector else "coo", True)
        return self._like(part, self.format)

    def _pairs(self, rows: Any, columns: Any) -> list[Array]:
        pairs = [dense(indices, self.device) for indices in (rows, columns)]
        try:
            return list(smelta.broadcast_arrays(*pairs))
        except ValueError:
            raise IndexError(f"index: the shapes {pairs[0].shape} and {pairs[1].shape} don't broadcast") from None

    def __setitem__(self, key: Any, value: Any) -> None:
        with _ASSIGNING:
            self._set_item(key, value)

    def _set_item(self, key: Any, value: Any) -> None:
        (rows, columns), matrix = self._key(key), self._matrix()
        if (lines := _as_lines(rows, columns, self._is_array)) is not None:
            rows, columns = map(self._listed, lines, self._shape)
            if issparse(value) and (value := self._as_sparse(value))._shape == (rows.size, columns.size):
                # Zeros go where the region has entries now, and then the value's entries.
                old, new = self._like(matrix.slice(*lines), "coo"), value._like(value._matrix(), "coo")
                values = smelta.concat([smelta.zeros_like(old._data), new._data.astype(self.dtype)])
                rows, columns = rows[smelta.concat([old.row, new.row])], columns[smelta.concat([old.col, new.col])]
                return self._assign(matrix.with_elements(rows, columns, values))
            rows = rows[:, None]
        rows, columns = self._pairs(rows, columns)
        values = self._as_values(self._as_sparse(value).toarray() if issparse(value) else value)
        if values.squeeze().shape == rows.squeeze().shape:
            values = values.reshape(rows.shape)
        self._assign(matrix.with_elements(rows, columns, values))

    def _listed(self, index: Any, length: int) -> Array:
        if isinstance(index, slice):
            return smelta.arange(*index.indices(length), device=self.device)
        return dense(index, self.device).reshape(-1)

    def _as_values(self, values: Any) -> Array:
        return smelta.asarray(values, self.dtype, device=None if isinstance(values, Array) else self.device)

    def _assign(self, matrix: _Matrix) -> None:
        """Takes a value that has all of its places. If it has no more, whatever shares `data` sees the change."""
        if not matrix.nnz == self._matrix().nnz == self._data.size:
            self._set_matrix(self.format, matrix, self._is_wide)
        elif self._check():
            self._data[...] = self._like(matrix, self.format)._data
        else:
            entries = self.asformat("coo")
            self._data[...] = matrix.elements(entries.row, entries.col)

    def setdiag(self, values: Any, k: int = 0) -> None:
        """Stores a number all along the diagonal that is `k` above the main one, or a vector from its start."""
        if self._is_vector or k > 0 and k >= self.shape[1] or k < 0 and -k >= self.shape[0]:
            raise ValueError(f"setdiag: the shape {self.shape} has no diagonal {k}")
        with _ASSIGNING:
            self._assign(self._matrix().with_diagonal(self._as_values(values), k))

    def __iter__(self) -> Iterator[Any]:
        rows = self.tocsr()
        for row in range(self.shape[0]):
            line = rows[row]
            yield line if self._is_vector else line.tocsr()


def _is_mask(entry: Any) -> bool:
    return hasattr(entry, "dtype") and entry.dtype.kind == "b"


def _as_lines(rows: Any, columns: Any, is_array: bool) -> tuple[Any, Any] | None:
    """The key as whole rows and whole columns, unless its arrays name single places."""
    shapes = [getattr(index, "shape", ()) for index in (rows, columns)]
    if isinstance(rows, slice) or isinstance(columns, slice):
        if any(len(shape) == 2 and (is_array or 1 not in shape) for shape in shapes):
            raise IndexError("index: the result would have more than two axes")
    elif all(shapes):
        if shapes[0][1:] != (1,) or shapes[1][:-1] not in ((), (1,)):
            return None
    elif any(len(shape) == 2 for shape in shapes):
        return None
    rows, columns = (index.reshape(-1) if isinstance(index, Array) else index for index in (rows, columns))
    return rows, columns
