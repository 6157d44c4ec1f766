"""Matrices of several structures, as SciPy's."""

import numpy as np
import scipy.sparse as sp


def diffusion(*sides, weights=None, spread=0.0, seed=0):
    """On a grid with fixed boundaries. Each axis has a weight, and each edge a factor within `spread` powers of ten."""
    rng, total = np.random.default_rng(seed), 0
    for axis, side in enumerate(sides):
        edges = sp.diags_array([-1.0, 1.0], offsets=[-1, 0], shape=(side + 1, side))
        before, after = (sp.eye_array(int(np.prod(part))) for part in (sides[:axis], sides[axis + 1 :]))
        edges = sp.kron(before, sp.kron(edges, after, "csr"), "csr")
        factors = 10 ** (spread * rng.random(edges.shape[0])) * (weights[axis] if weights else 1)
        total = total + edges.T @ sp.diags_array(factors) @ edges
    total = sp.csr_array(total)
    total.sum_duplicates()
    return total


def scattered(lengths, width, reach=None, seed=0):
    """Rows of about these lengths. Their columns are within `reach` of the diagonal, or else anywhere."""
    rng = np.random.default_rng(seed)
    rows = np.repeat(np.arange(len(lengths)), lengths)
    columns = rng.integers(0, width, len(rows)) if reach is None else rows + rng.integers(-reach, reach, len(rows))
    return sp.csr_array((np.ones(len(rows)), (rows, np.clip(columns, 0, width - 1))), shape=(len(lengths), width))


def with_values(matrix, values):
    return sp.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape, copy=True)


def assert_same_matrix(actual, expected):
    expected = sp.csr_array(expected).sorted_indices()
    actual = actual.tocsr()
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    for name in ("indptr", "indices", "data"):
        np.testing.assert_array_equal(np.asarray(getattr(actual, name)), getattr(expected, name), name)
