"""Sparse matrices on any device, with SciPy's names.

>>> from smelta.scipy import sparse
>>> a = sparse.diags_array([-1, 2, -1], offsets=[-1, 0, 1], shape=(3, 3))
>>> (a @ sm.ones(3)).tolist()
[1.0, 0.0, 1.0]

The formats are CSR, CSC, COO and DIA. LIL, DOK and BSR work too if SciPy is installed, which keeps them on the host.
"""

from collections.abc import Callable as _Callable
from importlib import import_module as _import_module
from typing import Any as _Any

from . import _arguments
from ._arguments import issparse
from ._arithmetic import SparseEfficiencyWarning, SparseWarning
from ._classes import coo_array, coo_matrix, csc_array, csc_matrix, csr_array, csr_matrix, sparray, spmatrix
from ._construct import (
    block_array,
    block_diag,
    bmat,
    diags,
    diags_array,
    eye,
    eye_array,
    find,
    hstack,
    identity,
    kron,
    kronsum,
    rand,
    random,
    random_array,
    spdiags,
    tril,
    triu,
    vstack,
)
from ._diagonals import dia_array, dia_matrix
from ._host_formats import bsr_array, bsr_matrix, dok_array, dok_matrix, lil_array, lil_matrix
from ._npz import load_npz, save_npz

__all__ = [
    "SparseEfficiencyWarning", "SparseWarning", "block_array", "block_diag", "bmat", "bsr_array", "bsr_matrix",
    "coo_array", "coo_matrix", "csc_array", "csc_matrix", "csr_array", "csr_matrix", "dia_array", "dia_matrix", "diags",
    "diags_array", "dok_array", "dok_matrix", "eye", "eye_array", "find", "hstack", "identity", "issparse",
    "isspmatrix", "isspmatrix_bsr", "isspmatrix_coo", "isspmatrix_csc", "isspmatrix_csr", "isspmatrix_dia",
    "isspmatrix_dok", "isspmatrix_lil", "kron", "kronsum", "lil_array", "lil_matrix", "load_npz", "rand", "random",
    "random_array", "save_npz", "sparray", "spdiags", "spmatrix", "tril", "triu", "vstack",
]  # fmt: skip


def isspmatrix(x: object) -> bool:
    """Whether it is a sparse matrix, as opposed to a sparse array or anything dense."""
    return issparse(x) and not _arguments.is_array_class(x)


def _test_of(format: str) -> _Callable[[_Any], bool]:
    def test(x: _Any) -> bool:
        return isspmatrix(x) and x.format == format

    test.__name__, test.__doc__ = f"isspmatrix_{format}", f"Whether it is a `{format}_matrix`."
    return test


isspmatrix_csr, isspmatrix_csc, isspmatrix_coo, isspmatrix_dia = map(_test_of, ("csr", "csc", "coo", "dia"))
isspmatrix_lil, isspmatrix_dok, isspmatrix_bsr = map(_test_of, ("lil", "dok", "bsr"))


def __getattr__(name: str) -> _Any:
    if name == "linalg":
        return _import_module(".linalg", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
