"""Sparse matrices."""

from typing import Any

from ... import _smelta, asarray


class csr_array(_smelta._Sparse):
    def __init__(self, matrix: Any, *, device: Any = None) -> None:
        if isinstance(matrix, _smelta._Matrix):
            self._set_matrix("csr", matrix, False)
        else:
            rows = matrix.tocsr()
            arrays = [asarray(array, device=device) for array in (rows.data, rows.indptr, rows.indices)]
            self._set_arrays("csr", rows.shape, arrays)

    shape = property(lambda self: self._shape)
    dtype = property(lambda self: self._array(0).dtype)
    device = property(lambda self: self._array(0).device)
