"""Each preconditioner against its definition, and multigrid's steps against PyAMG's."""

import numpy as np
import pyamg
import pytest
import scipy.linalg
import scipy.sparse as sp

import smelta as sm
from smelta.scipy import sparse
from smelta.scipy.sparse import linalg
from sparse_structures import diffusion, scattered, with_values
from support import assert_same_bits, counting, nearest, random


def steps_of(host, inverse, device="cpu", solver=linalg.cg, rtol=1e-8):
    """The steps of a solve, which must reach its tolerance."""
    b, steps = host @ random(host.shape[0], host.dtype), []
    x, info = solver(sparse.csr_array(host, device=device), b, rtol=rtol, M=inverse, callback=steps.append)
    assert info == 0 and np.linalg.norm(b - host @ np.asarray(x)) <= 1.1 * rtol * np.linalg.norm(b)
    return len(steps)


def dense(inverse):
    return np.stack([np.asarray(inverse @ column) for column in np.eye(inverse.shape[0], dtype=inverse.dtype)], 1)


def unsymmetric(dtype):
    pattern = scattered(np.full(23, 4), 23)
    return sp.csr_array(with_values(pattern, random(pattern.nnz, dtype) / 8) + 2 * sp.eye_array(23, dtype=dtype))


def hermitian(*sides):
    """A diffusion whose unknowns are each turned by a phase, and those phases."""
    real = diffusion(*sides)
    phases = np.exp(1j * np.arange(real.shape[0]) ** 2.0)
    return sp.csr_array(sp.diags_array(phases) @ real @ sp.diags_array(phases.conj())), phases


def incomplete_product(host):
    """L times U, by elimination that drops all fill."""
    factors, pattern = host.toarray(), host.toarray() != 0
    for k in range(len(factors)):
        factors[k + 1 :, k] /= factors[k, k]
        factors[k + 1 :, k + 1 :] -= np.outer(factors[k + 1 :, k], factors[k, k + 1 :]) * pattern[k + 1 :, k + 1 :]
    return (np.tril(factors, -1) + np.eye(len(factors))) @ np.triu(factors)


@pytest.mark.parametrize("size", [1, 5])
def test_jacobi_inverts_the_blocks(device, size):
    host = unsymmetric("complex64")
    a = sparse.csr_array(host, device=device)
    blocks = scipy.linalg.block_diag(*(host[at : at + size, at : at + size].toarray() for at in range(0, 23, size)))
    inverse = linalg.jacobi(a) if size == 1 else linalg.block_jacobi(a, size)
    np.testing.assert_allclose(dense(inverse) @ blocks, np.eye(23), atol=1e-5)


def test_ilu0_is_elimination_without_fill(device):
    host = unsymmetric("float32")
    inverse = dense(linalg.ilu0(sparse.csr_array(host, device=device), solve_sweeps=0))
    np.testing.assert_allclose(inverse @ incomplete_product(host), np.eye(23), atol=1e-3)


def test_ilu0_sweeps_along_a_chain_in_which_errors_last():
    host = sp.diags_array([1.0, -4, 6, -4, 1], offsets=range(-2, 3), shape=(300, 300)).tocsr()
    inverse = linalg.ilu0(sparse.csr_array(host, device="cpu"))
    assert steps_of(host, inverse, solver=linalg.bicgstab, rtol=1e-6) <= 30


def test_ic0_reads_the_lower_triangle_and_sweeps_approach_its_solves():
    host = hermitian(5, 6)[0]
    lower = sparse.csr_array(sp.tril(host), device="cpu")
    inverse = dense(linalg.ic0(lower))
    np.testing.assert_allclose(inverse @ incomplete_product(host), np.eye(30), atol=5e-3)
    np.testing.assert_allclose(dense(linalg.ic0(lower, solve_sweeps=10)), inverse, atol=1e-12)


def test_ic0_survives_a_negative_pivot():
    kershaw = sp.csr_array([[3.0, -2, 0, 2], [-2, 3, -2, 0], [0, -2, 3, -2], [2, 0, -2, 3]])
    assert np.linalg.eigvalsh(incomplete_product(kershaw)).min() < 0
    assert np.linalg.eigvalsh(dense(linalg.ic0(sparse.csr_array(kershaw, device="cpu")))).min() > 0


@pytest.mark.parametrize(
    ("make", "share"),
    [
        (linalg.jacobi, 0.8),
        (lambda a: linalg.block_jacobi(a, 20), 0.6),
        (linalg.chebyshev, 0.25),
        (linalg.ic0, 0.25),
        (lambda a: linalg.ic0(a, 2), 0.35),
        (linalg.amg, 0.1),
    ],
)
def test_each_is_positive_definite_and_saves_steps(make, share):
    host = diffusion(24, 20, spread=3)
    inverse = make(sparse.csr_array(host, device="cpu"))
    matrix = dense(inverse)
    np.testing.assert_allclose(matrix, matrix.T, atol=1e-9 * abs(matrix).max())
    assert np.linalg.eigvalsh(matrix).min() > 0
    assert steps_of(host, inverse) <= share * steps_of(host, None)


@pytest.mark.parametrize(
    "problem",
    [(150, 150), (28, 28, 28), (150, 150, {"spread": 2}), (150, 150, {"weights": [1, 1e-3]})],
    ids=str,
)
def test_multigrid_takes_about_as_many_steps_as_pyamg(problem):
    options = problem[-1] if isinstance(problem[-1], dict) else {}
    host = diffusion(*problem[: len(problem) - bool(options)], **options)
    narrow = sp.csr_array((host.data, host.indices.astype("int32"), host.indptr.astype("int32")))
    theirs = pyamg.smoothed_aggregation_solver(narrow).aspreconditioner()
    assert steps_of(host, linalg.amg(sparse.csr_array(host, device="cpu"))) <= 1.3 * steps_of(host, theirs)


@pytest.mark.many_kernels
def test_multigrid_stays_on_the_device_and_repeats(device):
    host = diffusion(70, 60, spread=1).astype(nearest(device, "float64"))
    x, offloads = random(4200, host.dtype), sm.stats(device).offloads
    first, second = (linalg.amg(sparse.csr_array(host, device=device)) for _ in range(2))
    assert_same_bits(first @ x, np.asarray(second @ x))
    assert steps_of(host, first, device, rtol=1e-5) <= 9
    with counting(device) as counts:
        sm.eval(first @ x)
    assert counts.launches <= 40 and sm.stats(device).offloads == offloads


def test_multigrid_on_awkward_matrices():
    grid = diffusion(60, 60)
    floating = sp.csr_array(grid - sp.diags_array(grid.sum(axis=1)))
    with_fixed_rows = sp.block_diag([grid, sp.eye_array(500)], "csr")
    for host in (
        floating,
        with_fixed_rows,
        sp.diags_array(np.arange(1.0, 999)).tocsr(),
        grid * 1e-30,
        -grid,
        grid[:1, :1],
    ):
        assert steps_of(host, linalg.amg(sparse.csr_array(host, device="cpu"))) <= 15
    windy = sp.csr_array(grid + 0.5 * (sp.eye_array(3600) - sp.eye_array(3600, k=-60)))
    assert steps_of(windy, linalg.amg(sparse.csr_array(windy, device="cpu")), solver=linalg.bicgstab) <= 15
    turned, phases = hermitian(60, 60)
    assert steps_of(turned, linalg.amg(sparse.csr_array(turned, device="cpu"), phases)) <= 15


@pytest.mark.parametrize(
    ("make", "matrix", "error", "message"),
    [
        (linalg.jacobi, [[1, 0], [1, 0]], np.linalg.LinAlgError, "row 1"),
        (linalg.amg, [[1, 0, 0], [0, 1, 0]], ValueError, "square"),
        (linalg.amg, [[1, np.nan], [0, 1]], ValueError, "NaN"),
        (lambda a: linalg.amg(a, [1, 1, 1]), [[1, 0], [0, 1]], ValueError, "length 2"),
        (lambda a: linalg.block_jacobi(a, 2), [[1, 1], [1, 1]], np.linalg.LinAlgError, "singular"),
        (lambda a: linalg.block_jacobi(a, 0), [[1]], ValueError, "at least one row"),
        (lambda a: linalg.chebyshev(a, 0), [[1]], ValueError, "at least one step"),
        (linalg.ilu0, [[0, 1], [1, 0]], np.linalg.LinAlgError, "pivot in row 0"),
        (linalg.ic0, [[1, 0], [0, -1]], np.linalg.LinAlgError, "row 1"),
    ],
)
def test_a_matrix_that_does_not_suit_is_refused(make, matrix, error, message):
    with pytest.raises(error, match=message):
        make(sparse.csr_array(matrix, device="cpu"))
