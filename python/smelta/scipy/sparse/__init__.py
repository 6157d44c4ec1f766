"""Sparse matrices on any device, with SciPy's names.

>>> from smelta.scipy import sparse
>>> a = sparse.diags_array([-1, 2, -1], offsets=[-1, 0, 1], shape=(3, 3))
>>> (a @ sm.ones(3)).tolist()
[1.0, 0.0, 1.0]

The formats are CSR, CSC and COO. If SciPy is installed, the classes of the other formats are its own, on the host, and
mix with these.
"""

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
from ._npz import load_npz, save_npz

__all__ = [
    "SparseEfficiencyWarning", "SparseWarning", "block_array", "block_diag", "bmat", "coo_array", "coo_matrix",
    "csc_array", "csc_matrix", "csr_array", "csr_matrix", "diags", "diags_array", "eye", "eye_array", "find", "hstack",
    "identity", "issparse", "isspmatrix", "isspmatrix_coo", "isspmatrix_csc", "isspmatrix_csr", "kron", "kronsum",
    "load_npz", "rand", "random", "random_array", "save_npz", "sparray", "spdiags", "spmatrix", "tril", "triu",
    "vstack",
]  # fmt: skip

_ON_HOST = {
    name.format(format)
    for format in ("bsr", "dia", "dok", "lil")
    for name in ("{}_array", "{}_matrix", "isspmatrix_{}")
}


def isspmatrix(x: object) -> bool:
    """Whether it is a sparse matrix, as opposed to a sparse array or anything dense."""
    return issparse(x) and not _arguments.is_array_class(x)


def isspmatrix_csr(x: _Any) -> bool:
    """Whether it is a `csr_matrix`."""
    return isspmatrix(x) and x.format == "csr"


def isspmatrix_csc(x: _Any) -> bool:
    """Whether it is a `csc_matrix`."""
    return isspmatrix(x) and x.format == "csc"


def isspmatrix_coo(x: _Any) -> bool:
    """Whether it is a `coo_matrix`."""
    return isspmatrix(x) and x.format == "coo"


def __getattr__(name: str) -> _Any:
    if name == "linalg":
        return _import_module(".linalg", __name__)
    if name in _ON_HOST:
        return getattr(_arguments.scipy_sparse(name), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
