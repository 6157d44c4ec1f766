"""Factorisations by LAPACK's scaled residuals, on both sides of each block size."""

import numpy as np
import pytest

import smelta as sm
from smelta._smelta import _device_info
from support import require

# LAPACK's own tests pass a scaled residual below this.
THRESHOLD = 30
KINDS = ["well", "ill", "deficient", "huge", "tiny", "graded"]


@pytest.fixture(params=["float32", "float64", "complex64", "complex128"])
def dtype(request, device):
    require(device, request.param)
    if builds_slowly(device) and request.param in ("float32", "complex128") and _device_info(device)["float64"]:
        pytest.skip("OpenCL for a CPU builds slowly, and two types cover both precisions and both kinds of number")
    return request.param


def builds_slowly(device):
    return device != "cpu" and not _device_info(device)["is_gpu"]


def sizes(device, few, more):
    """The CPU has no block past 128, and the largest sizes are slow to check."""
    more = [size for size in more if device != "cpu" or np.max(size) <= 300]
    return few if builds_slowly(device) else sorted(few + more)


def adjoint(x):
    return x.conj().mT


def gaussian(shape, dtype, seed=0):
    parts = np.random.default_rng([seed, *shape]).standard_normal((2, *shape))
    return parts[0] + 1j * parts[1] if "complex" in dtype else parts[0]


def matrices(rows, columns, dtype, kinds=KINDS, hermitian=False):
    """One of each kind, in a batch."""
    info, side = np.finfo(dtype), min(rows, columns)
    u = np.linalg.qr(gaussian((rows, side), dtype))[0]
    v = u if hermitian else np.linalg.qr(gaussian((columns, side), dtype, 1))[0]
    spectra = {"ill": np.geomspace(1, 100 * side * info.eps, side), "deficient": np.arange(side) < (side + 1) // 2}

    def matrix(kind):
        a = u * spectra.get(kind, np.linspace(1, 2, side)) @ adjoint(v)
        if kind == "graded":
            scales = np.geomspace(1, float(info.eps), columns)
            return a * scales * (scales[:, None] if hermitian else 1)
        # Their squares are out of range.
        return a * {"huge": float(info.max) ** 0.75, "tiny": float(info.tiny) ** 0.75}.get(kind, 1)

    return np.stack([matrix(kind) for kind in kinds]).astype(dtype)


def on(device, function, *arrays, **options):
    """The results in double precision."""
    results = function(*(sm.asarray(array, device=device) for array in arrays), **options)
    results = [np.asarray(result) for result in (results if isinstance(results, tuple) else [results])]
    assert all(np.finfo(result.dtype).eps == np.finfo(arrays[0].dtype).eps for result in results)
    return [result.astype(np.result_type(result, "float64")) for result in results]


def norm(x):
    return np.abs(x).astype("float64").sum(-2).max(-1)


def assert_small(residual, scale, dtype, label):
    scaled = norm(residual) / scale / max(residual.shape[-2:]) / float(np.finfo(dtype).eps)
    assert (scaled < THRESHOLD).all(), f"{label} {residual.shape}: {scaled}"


def assert_orthonormal(q, dtype, label):
    assert_small(adjoint(q) @ q - np.eye(q.shape[-1]), q.shape[-2] / q.shape[-1], dtype, f"{label}'s columns")


def test_lu(device, dtype):
    squares = sizes(device, [3, 32, 33, 65], [1, 2, 8, 16, 17, 24, 25, 48, 64, 128, 129, 257, 600])
    for rows, columns in [(n, n) for n in squares] + [(70, 17), (16, 50)]:
        a = matrices(rows, columns, dtype)
        p, lower, upper = on(device, sm.linalg.lu, a)
        assert_small(p @ lower @ upper - a, norm(a), dtype, "lu")
        assert (np.triu(lower) == np.eye(*lower.shape[1:])).all() and (np.tril(upper, -1) == 0).all()
        assert np.abs(lower).max() <= 1.42 and (p.sum(-1) == 1).all() and (p.sum(-2) == 1).all()


def test_lu_goes_past_zero_columns(device, dtype):
    for size in (4, 40):
        a = gaussian((size, size), dtype).astype(dtype)
        a[:, [0, 2]] = 0
        p, lower, upper = on(device, sm.linalg.lu, a)
        assert_small(p @ lower @ upper - a, norm(a), dtype, "lu")
        assert upper[0, 0] == upper[2, 2] == 0


def test_solve(device, dtype):
    more = [(n, k) for n in (1, 2, 8, 9, 16, 24, 25, 32) for k in (1, 4, 17)] + [(64, 1), (129, 40), (600, 3)]
    for size, sides in sizes(device, [(3, 1), (13, 17), (32, 33), (33, 5), (70, 2)], more):
        a, b = (
            matrices(size, size, dtype, [kind for kind in KINDS if kind != "deficient"]),
            gaussian((size, sides), dtype),
        )
        (x,) = on(device, sm.linalg.solve, a, b.astype(dtype))
        assert_small((a @ x - b) / size, norm(a) * norm(x) / min(size, sides), dtype, "solve")


@pytest.mark.parametrize("lower", [True, False])
def test_triangular_solve_reads_one_triangle(device, dtype, lower):
    for size in sizes(device, [32, 33, 70], [1, 5, 24, 25, 64, 65, 300]):
        for unit in (False, True):
            a, b = (gaussian((2, size, size), dtype) / size + np.eye(size)).astype(dtype), gaussian((size, 3), dtype)
            is_read = np.tri(size, k=-unit, dtype=bool) if lower else np.tri(size, k=-unit, dtype=bool).T
            given = np.where(is_read, a, np.nan)
            (x,) = on(device, sm.linalg.solve_triangular, given, b.astype(dtype), lower=lower, unit_diagonal=unit)
            assert_small((a * is_read + unit * np.eye(size)) @ x - b, norm(x), dtype, "solve_triangular")


def test_cholesky_reads_one_triangle(device, dtype):
    for size in sizes(device, [3, 32, 33, 70], [1, 2, 16, 17, 64, 65, 129, 300, 1100]):
        a = matrices(size, size, dtype, [kind for kind in KINDS if kind != "deficient"], hermitian=True)
        (lower,) = on(device, sm.linalg.cholesky, np.where(np.tri(size, dtype=bool), a, np.nan))
        assert_small(lower @ adjoint(lower) - a, norm(a), dtype, "cholesky")
        assert (np.triu(lower, 1) == 0).all()


def test_qr(device, dtype):
    more = [(n, n) for n in (1, 2, 16, 32, 33, 64, 65, 128, 129, 300)] + [(1, 5), (5, 1), (1000, 40), (130, 290)]
    for rows, columns in sizes(device, [(3, 3), (40, 17), (16, 33), (135, 131)], more):
        a = matrices(rows, columns, dtype)
        for mode in ("reduced", "complete"):
            q, r = on(device, sm.linalg.qr, a, mode=mode)
            assert_small(q @ r - a, norm(a), dtype, "qr")
            assert_orthonormal(q, dtype, "Q")
            # The signs are LAPACK's too.
            assert_small(r[0] - np.linalg.qr(a[0], mode=mode).R, norm(a[0]), dtype, "R")
            assert (np.tril(r, -1) == 0).all()


def test_eigh_reads_one_triangle(device, dtype):
    for size in sizes(device, [3, 8], [1, 2, 17, 32, 33, 50, 130]):
        a = matrices(size, size, dtype, hermitian=True)
        a[0] -= 1.5 * np.eye(size)
        given = np.where(np.tri(size, dtype=bool), a, np.nan)
        (values, vectors), (alone,) = on(device, sm.linalg.eigh, given), on(device, sm.linalg.eigvalsh, given)
        assert_small(vectors * values[:, None] @ adjoint(vectors) - a, norm(a), dtype, "eigh")
        assert_orthonormal(vectors, dtype, "V")
        assert_small((alone - np.linalg.eigvalsh(a))[:, None], norm(a), dtype, "eigvalsh")
        assert (np.diff(values) >= 0).all()


def test_svd(device, dtype):
    more = [(n, n) for n in (1, 2, 17, 32, 33, 50, 130)] + [(1, 4), (100, 33)]
    for rows, columns in sizes(device, [(3, 3), (20, 8), (8, 9)], more):
        a, side = matrices(rows, columns, dtype), min(rows, columns)
        for full in (False, True):
            u, values, vh = on(device, sm.linalg.svd, a, full_matrices=full)
            assert (u.shape[1:], vh.shape[1:]) == ((rows, rows if full else side), (columns if full else side, columns))
            assert_small(u[..., :side] * values[:, None] @ vh[:, :side] - a, norm(a), dtype, "svd")
            assert_orthonormal(u, dtype, "U")
            assert_orthonormal(adjoint(vh), dtype, "V")
            assert (np.diff(values) <= 0).all() and (values >= 0).all()
        assert_small((on(device, sm.linalg.svdvals, a)[0] - np.linalg.svdvals(a))[:, None], norm(a), dtype, "svdvals")


def test_a_spectrum_past_local_memory_with_equal_values(device):
    size = 66
    a = np.linalg.qr(gaussian((size, size), "float32"))[0].astype("float32")
    u, values, vh = on(device, sm.linalg.svd, a)
    assert_small(u * values @ vh - a, norm(a), "float32", "svd")
    assert_small(values[None] - 1, 1, "float32", "values")


def test_nan_and_infinity_stay_in_their_own_matrix(device, dtype):
    for size in (3, 33):
        for poison in (np.nan, np.inf):
            a = matrices(size, size, dtype, ["well"] * 3)
            a[1, :, 1] = poison
            p, lower, upper = on(device, sm.linalg.lu, a)
            q, r = on(device, sm.linalg.qr, a)
            for product in ((p[::2] @ lower[::2] @ upper[::2]), q[::2] @ r[::2]):
                assert_small(product - a[::2], norm(a[::2]), dtype, "a neighbour")
            assert (p.sum(-1) == 1).all() and not np.isfinite(upper[1]).all() and not np.isfinite(r[1]).all()
