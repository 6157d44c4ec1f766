"""`eigsh` and `svds`, beside dense decompositions and SciPy's order."""

import pickle

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
import scipy.sparse.csgraph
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
    if vectors.dtype.kind == "c":
        values, vectors = np.sort(values), vectors[:, np.argsort(values)]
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
    np.testing.assert_allclose(np.sort(eigsh(a, k, sigma=0, tol=1e-4)[0]), expected[:k], rtol=1e-4)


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


def graph_laplacian(*sizes):
    weights = sp.block_diag([sp.random_array((n, n), density=10 / n, rng=seed) for seed, n in enumerate(sizes, 1)])
    return sp.csr_array(scipy.sparse.csgraph.laplacian(weights + weights.T))


@pytest.mark.parametrize("sizes", [(200,), (60, 50, 40), (20,) * 6])
@pytest.mark.parametrize(
    ("dtype", "sigma"), [("float64", 0), ("float64", -1e-10), ("complex128", 1e-14), ("float32", -1e-6)]
)
def test_a_shift_at_a_laplacians_null_space(sizes, dtype, sigma):
    a, k = graph_laplacian(*sizes), len(sizes) + 3
    assert_pairs(a, eigsh(a.astype(dtype), k, sigma=sigma), np.linalg.eigvalsh(a.toarray())[:k])
    mass = sp.diags_array(a.diagonal())
    expected = scipy.linalg.eigvalsh(a.toarray(), mass.toarray())[:k]
    assert_pairs(a, eigsh(a.astype(dtype), k, mass.astype(dtype), sigma=sigma), expected, mass)


@pytest.mark.parametrize("large", [[1e20], [1e30], [-1e20], [1e30, 1e20, -1e10], [1e18, 1e20, 1e20, 1e20]])
@pytest.mark.parametrize("which", ["LM", "LA", "SA", "BE"])
def test_values_beside_far_larger_ones(large, which):
    diagonal = np.sort([*large, *range(1, 200)])
    places = {"LM": np.argsort(abs(diagonal))[-4:], "LA": range(-4, 0), "SA": range(4), "BE": [0, 1, -2, -1]}[which]
    np.testing.assert_allclose(eigsh(sp.diags_array(diagonal), 4, which=which)[0], np.sort(diagonal[places]), 1e-12)


@pytest.mark.parametrize(("dtype", "large"), [("float64", 1e12), ("float32", 1e6)])
def test_singular_values_beside_a_far_larger_one(dtype, large):
    a = sp.diags_array(np.r_[large, np.arange(1, 200) / 20].astype(dtype))
    np.testing.assert_allclose(svds(a, 3)[1], [9.9, 9.95, large], rtol=100 * np.finfo(dtype).eps)
    np.testing.assert_allclose(svds(a, 2, which="SM")[1], [0.05, 0.1], rtol=1000 * np.finfo(dtype).eps)


def test_penalties_are_set_aside_or_reported():
    a = poisson(200, 1).tolil()
    expected = np.linalg.eigvalsh(a.toarray()[1:-1, 1:-1])[:3]
    a[0, 0] = a[-1, -1] = 1e15
    np.testing.assert_allclose(eigsh(a, 3, which="SA")[0], expected, rtol=1e-9)
    with pytest.raises(ArpackNoConvergence):
        eigsh(sp.diags_array(np.r_[np.linspace(1e15, 2e15, 300), 1:100]), 3, which="SA")


def test_a_penalty_on_a_whole_boundary():
    def penalised(side, penalty):
        return poisson(side) + sp.diags_array(np.pad(np.zeros((side - 2,) * 2), 1, constant_values=penalty).ravel())

    expected = np.linalg.eigvalsh(poisson(10).toarray())[:3]
    np.testing.assert_allclose(eigsh(penalised(12, 1e30).astype("float32"), 3, which="SA")[0], expected, rtol=1e-4)
    with pytest.raises(ArpackNoConvergence):
        eigsh(penalised(40, 1e15), 3, which="SA")


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_zeros_need_no_precision_of_their_own(dtype):
    for a in (sp.diags_array(np.r_[[0] * 9, np.linspace(1, 2, 200)]), graph_laplacian(*[20] * 6)):
        assert_pairs(a, eigsh(a.astype(dtype), 3, which="SA"), [0, 0, 0])


def test_both_ends_with_zeros_among_them():
    for seed in range(40):
        diagonal = np.sort(np.random.default_rng(seed).integers(0, 3, 6 + seed // 2)).astype("fd"[seed % 2])
        a = sp.diags_array(diagonal)
        assert_pairs(a, eigsh(a, 4, which="BE"), diagonal[[0, 1, -2, -1]])
    a = graph_laplacian(30, 30, 30)
    expected = np.linalg.eigvalsh(a.toarray())[[0, -2, -1]]
    np.testing.assert_allclose(eigsh(a, 3, which="BE", tol=1e-3)[0], expected, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("options", [{}, {"which": "SA"}, {"sigma": 1.3}])
def test_a_complex_problem_has_the_most_wanted_first(options):
    a = typed(poisson(40, 1), "complex128")
    np.testing.assert_allclose(eigsh(a, 3, **options)[0], theirs.eigsh(a, 3, **options, rng=0)[0])
    ours, scipys = (solve(a, 3, **options, return_eigenvectors=False, rng=0) for solve in (eigsh, theirs.eigsh))
    np.testing.assert_allclose(ours, scipys)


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
    spiked = csr_array(sp.diags_array(np.r_[1:81, 1e12].astype("float32")), device=device)
    np.testing.assert_allclose(eigsh(spiked, 3)[0], [79, 80, 1e12], rtol=1e-5)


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
