"""`eigsh` and `svds`, beside dense decompositions and SciPy's order."""

import pickle

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
import scipy.sparse.linalg as theirs

import smelta as sm
from smelta.scipy.sparse import csr_array
from smelta.scipy.sparse.linalg import ArpackError, ArpackNoConvergence, LinearOperator, eigsh, svds
from sparse_problems import normal, poisson, scattered, typed
from support import assert_same_bits, run_python

TYPES = ["float32", "float64", "complex64", "complex128"]


@pytest.fixture(autouse=True)
def on_the_cpu():
    with sm.Device("cpu"):
        yield


def indefinite(size=80):
    a = scattered(size, size)
    return sp.csr_array(a + a.T - sp.diags_array(np.linspace(-4, 9, size)))


def assert_pairs(a, pairs, expected, mass=None):
    values, vectors = map(np.asarray, pairs)
    noise = 1000 * np.finfo(values.dtype).eps
    weighed, scale = vectors if mass is None else mass @ vectors, abs(a).sum(1).max()
    np.testing.assert_allclose(values, expected, rtol=0, atol=noise * scale)
    np.testing.assert_allclose(a @ vectors, weighed * values, rtol=0, atol=noise * scale)
    np.testing.assert_allclose(vectors.conj().T @ weighed, np.eye(len(values)), atol=noise)


@pytest.mark.parametrize("which", ["LM", "SM", "LA", "SA", "BE"])
@pytest.mark.parametrize("sigma", [None, 1.3])
def test_each_part_of_the_spectrum_in_scipys_order(which, sigma):
    a, options = indefinite(), {"k": 5, "which": which, "sigma": sigma}
    assert_pairs(a, eigsh(a, **options), theirs.eigsh(a, **options, rng=0)[0])
    ours, scipys = (solve(a, **options, return_eigenvectors=False, rng=0) for solve in (eigsh, theirs.eigsh))
    np.testing.assert_allclose(ours, scipys)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(("side", "axes", "k"), [(14, 2, 6), (6, 3, 7), (7, 3, 17)])
def test_every_copy_of_a_repeated_eigenvalue_is_found(dtype, side, axes, k):
    a = typed(poisson(side, axes), dtype)
    expected = np.linalg.eigvalsh(poisson(side, axes).toarray())
    assert_pairs(a, eigsh(a, k, which="LA"), expected[-k:])
    assert_pairs(a, eigsh(a, k, which="SA", v0=np.ones(side**axes)), expected[:k])
    np.testing.assert_allclose(eigsh(a, k, sigma=0, tol=1e-4)[0], expected[:k], rtol=1e-4)


@pytest.mark.parametrize("diagonal", [[1] * 40, [0] * 40, [3] * 5 + [1] * 40, [5, 4] + [0] * 60, [1, 2, 3, 4, 5]])
def test_invariant_subspaces(diagonal):
    a, start = sp.diags_array(np.array(diagonal, float)), np.eye(len(diagonal))[-1]
    for options in ({}, {"v0": start}, {"ncv": 5}):
        assert_pairs(a, eigsh(a, 4, **options), sorted(diagonal)[-4:])
    assert_pairs(a, eigsh(a, 1, v0=start), [max(diagonal)])


def test_a_zero_eigenvalue_and_extreme_scales():
    a = poisson(12)
    laplacian = a - sp.diags_array(a.sum(1))
    assert_pairs(laplacian, eigsh(laplacian, 3, which="SA"), np.linalg.eigvalsh(laplacian.toarray())[:3])
    np.testing.assert_allclose(eigsh(laplacian, 3, sigma=-1e-9)[0], eigsh(laplacian, 3, which="SM")[0], atol=1e-7)
    for scale in (1e-25, 1e25):
        scaled = (a * scale).astype("float32")
        np.testing.assert_allclose(eigsh(scaled, 2)[0], eigsh(a, 2)[0] * scale, rtol=1e-5)
        np.testing.assert_allclose(svds(scaled, 2)[1], eigsh(a, 2)[0] * scale, rtol=1e-5)


@pytest.mark.parametrize("form", [sp.csr_array, sp.csr_array.toarray, theirs.aslinearoperator])
def test_generalised_problems(form):
    a, mass = poisson(7), sp.csr_array(sp.diags_array(np.linspace(1, 3, 49)) + 0.1 * poisson(7))
    expected = scipy.linalg.eigvalsh(a.toarray(), mass.toarray())
    assert_pairs(a, eigsh(form(a), 3, form(mass)), expected[-3:], mass)
    assert_pairs(a, eigsh(form(a), 3, form(mass), sigma=0.01), expected[:3], mass)


def test_given_inverses_and_other_modes():
    a, mass = poisson(7), sp.diags_array(np.linspace(1, 3, 49))
    for options in (
        {"Minv": np.linalg.inv(mass.toarray())},
        {"sigma": 0.9, "OPinv": np.linalg.inv((a - 0.9 * mass).toarray())},
        {"sigma": 0.9, "mode": "buckling"},
        {"sigma": 0.9, "mode": "cayley"},
    ):
        (values, vectors), scipys = eigsh(a, 3, mass, **options), theirs.eigsh(a, 3, mass, **options, rng=0)
        np.testing.assert_allclose(values, scipys[0])
        np.testing.assert_allclose(abs(vectors), abs(scipys[1]), atol=1e-9)


def test_no_convergence_raises_with_what_there_is():
    a = sp.diags_array([*np.linspace(0, 1, 500), 100])
    for solve, value in ((eigsh, 100), (svds, 100**2)):
        with pytest.raises(ArpackNoConvergence, match="1 of 4") as caught:
            solve(a, 4, maxiter=2)
        error = pickle.loads(pickle.dumps(caught.value))
        assert np.allclose(error.eigenvalues, [value]) and error.eigenvectors.shape == (501, 1)
        with pytest.raises(ArpackNoConvergence, match="0 of 4"):
            solve(a, 4, which="SM", maxiter=1)
        with pytest.raises(ArpackError, match="NaN"):
            solve(a * np.nan, 4)


def test_bad_arguments_are_named():
    a = poisson(5)
    for options, kind, message in [
        ({"k": 0}, ValueError, "k is 0"),
        ({"k": 25}, TypeError, "k is 25"),
        ({"ncv": 6}, ValueError, "ncv"),
        ({"which": "LR"}, ValueError, "which"),
        ({"maxiter": 0}, ValueError, "maxiter"),
        ({"v0": np.ones(3)}, ValueError, "v0"),
        ({"v0": np.zeros(25)}, ArpackError, "first vector"),
        ({"M": np.eye(3)}, ValueError, "shape"),
        ({"OPinv": a}, ValueError, "sigma"),
    ]:
        with pytest.raises(kind, match=message):
            eigsh(a, **options)
    with pytest.raises(RuntimeError, match="singular"):
        eigsh(sp.diags_array(np.arange(9.0)), 2, sigma=3)
    with pytest.raises(ValueError, match="k is 25"):
        svds(a, 25)
    with pytest.warns(RuntimeWarning):
        assert_pairs(a, eigsh(a.toarray(), 30), np.linalg.eigvalsh(a.toarray()))


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(70, 40), (40, 70)])
@pytest.mark.parametrize("which", ["LM", "SM"])
def test_singular_triplets(dtype, shape, which):
    a = scattered(*shape, dtype)
    u, s, vh = map(np.asarray, svds(a, 4, which=which))
    expected, noise = np.linalg.svdvals(a.toarray())[::-1], 2000 * np.finfo(dtype).eps
    assert (u.dtype, vh.dtype, s.dtype) == (dtype, dtype, np.finfo(dtype).dtype)
    np.testing.assert_allclose(s, expected[-4:] if which == "LM" else expected[:4], atol=noise)
    np.testing.assert_allclose(a @ vh.conj().T, u * s, atol=noise)
    np.testing.assert_allclose(u.conj().T @ a, s[:, None] * vh, atol=noise)


def test_svds_of_low_rank_and_its_forms_of_result():
    a = normal((30, 2)) @ normal((2, 20), seed=1)
    u, s, vh = svds(a, 4)
    np.testing.assert_allclose((u * s) @ vh, a, atol=1e-12)
    np.testing.assert_allclose(u.T @ u, np.eye(4), atol=1e-12)
    assert_same_bits(svds(a, 4, return_singular_vectors=False), np.asarray(s))
    assert svds(a, 1, return_singular_vectors="u")[2] is svds(a, 1, return_singular_vectors="vh")[0] is None


def test_on_each_device(device):
    a = typed(poisson(9), "float32")
    matrix, expected = csr_array(a, device=device), np.linalg.eigvalsh(a.toarray())
    values, vectors = eigsh(matrix, 3)
    assert vectors.device == device
    assert_pairs(a, (values, vectors), expected[-3:])
    assert_same_bits(eigsh(matrix, 3)[1], np.asarray(vectors))
    with device:
        assert eigsh(LinearOperator((81, 81), lambda x: x, dtype="float32"), 3)[0].round(4).tolist() == [1, 1, 1]
    np.testing.assert_allclose(svds(matrix, 3)[1], expected[-3:], rtol=1e-5)


@pytest.mark.parametrize("solve", ["eigsh(a, 2, ncv=30, tol=0.01)", "gmres(a, np.ones(50_000), restart=30, maxiter=2)"])
def test_the_basis_is_never_copied(solve):
    code = f"""
        from smelta.scipy.sparse import diags_array, linalg
        with sm.Device("cpu"):
            a = diags_array(np.arange(1.0, 50_001), format="csr")
            linalg.{solve}
            print(sm.stats().peak_bytes / (8 * 50_000))
    """
    assert 30 < float(run_python(code)) < 58
