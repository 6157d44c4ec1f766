"""The functions of `linalg` against NumPy's: shapes, types, errors, and what runs on the host."""

import numpy as np
import pytest

import smelta as sm
from smelta._smelta import _device_info
from support import counting, start_python

RNG = np.random.default_rng(5)
SQUARE = (RNG.standard_normal((2, 3, 4, 4)) + 3 * np.eye(4)).astype("float32")
TALL = RNG.standard_normal((2, 7, 4)).astype("float32")
DEFICIENT = TALL[..., :2] @ TALL[:, :2]


def compare(device, name, *arrays, **options):
    given = [sm.asarray(x, device=device) if isinstance(x, np.ndarray) else x for x in arrays]
    actual, expected = getattr(sm.linalg, name)(*given, **options), getattr(np.linalg, name)(*arrays, **options)
    for ours, theirs in zip(*(x if isinstance(x, tuple) else (x,) for x in (actual, expected)), strict=True):
        ours, theirs = np.asarray(ours), np.asarray(theirs)
        assert ours.shape == theirs.shape and (
            ours.dtype == theirs.dtype or ours.dtype.kind == theirs.dtype.kind == "i"
        )
        np.testing.assert_allclose(ours, theirs, rtol=2e-3, atol=2e-4, err_msg=f"{name} {options}")


def test_solve_broadcasts(device):
    for a, b in [(SQUARE, TALL[0, 0]), (SQUARE, SQUARE[0]), (SQUARE[0, 0], SQUARE), (SQUARE[:, :1].mT, SQUARE[1])]:
        compare(device, "solve", a, b)
    compare(device, "solve", SQUARE[:1, :1], SQUARE[0])


@pytest.mark.kernels
def test_functions_of_square_matrices(device):
    for name in ("inv", "det", "slogdet", "diagonal", "trace"):
        compare(device, name, SQUARE[..., ::-1, :])
    for power in (0, 1, 5, -2):
        compare(device, "matrix_power", SQUARE / 3, power)
    compare(device, "cholesky", np.triu(SQUARE @ SQUARE.mT), upper=True)
    compare(device, "eigvalsh", SQUARE, UPLO="U")
    singular = np.ones((4, 4), "float32")
    assert float(sm.linalg.det(sm.asarray(singular, device=device))) == 0
    compare(device, "slogdet", singular)
    rows, lower, upper = sm.linalg.lu(sm.asarray(TALL[0], device=device), p_indices=True)
    np.testing.assert_allclose((lower @ upper)[rows], TALL[0], atol=1e-5)


def test_rank_and_least_squares(device):
    for a in (TALL, TALL.mT, DEFICIENT):
        compare(device, "matrix_rank", a)
        compare(device, "pinv", a, rtol=1e-5)
        compare(device, "lstsq", a[0], a[1], rcond=1e-5)
        compare(device, "lstsq", a[0], a[1, :, 0], rcond=1e-5)
    compare(device, "matrix_rank", TALL, rtol=np.array([0.6, 0.01], "float32"))
    compare(device, "qr", TALL, mode="r")


def test_a_very_tall_matrix_is_factored_in_blocks(device):
    a = RNG.standard_normal((33_000, 4)).astype("float32")
    q, r = map(np.asarray, sm.linalg.qr(sm.asarray(a, device=device)))
    np.testing.assert_allclose(q @ r, a, atol=1e-4)
    np.testing.assert_allclose(q.T @ q, np.eye(4), atol=1e-4)
    compare(device, "lstsq", a[:, :3], a[:, 3], rcond=1e-5)


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_eig(device, dtype):
    for size in (1, 2, 9, 80):
        parts = RNG.standard_normal((2, 3, size, size))
        a = (parts[0] + 1j * parts[1] if dtype == "complex64" else parts[0]).astype(dtype)
        values, vectors = map(np.asarray, sm.linalg.eig(sm.asarray(a, device=device)))
        assert values.dtype == vectors.dtype == "complex64"
        np.testing.assert_allclose(a @ vectors, vectors * values[:, None], atol=1e-4)
        np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
        alone = np.asarray(sm.linalg.eigvals(sm.asarray(a, device=device)))
        assert np.abs(alone[:, None] - np.linalg.eigvals(a)[..., None]).min(-1).max() < 1e-4


def test_eig_of_repeated_eigenvalues_and_bad_scaling():
    graphs = [(np.random.default_rng(seed).random((n, n)) < 2 / n) * 1.0 for n in (8, 30) for seed in range(250, 300)]
    markov = np.tile(np.random.default_rng(13).dirichlet(np.ones(20)), (20, 1))
    checkered, jordan = np.add.outer(np.arange(15), np.arange(15)) % 2 * 1.0, np.eye(24) + np.eye(24, k=1)
    for a in [*graphs, markov, checkered, jordan, np.triu(np.ones((40, 40))) * 1j, np.zeros((3, 3))]:
        values, vectors = map(np.asarray, sm.linalg.eig(sm.asarray(a, device="cpu")))
        np.testing.assert_allclose(a @ vectors, vectors * values, atol=1e-11, equal_nan=False)
        np.testing.assert_allclose(np.linalg.norm(vectors, axis=0), 1)
    assert np.linalg.matrix_rank(np.asarray(sm.linalg.eig(sm.asarray(checkered, device="cpu"))[1])) == 15

    a, scales = RNG.standard_normal((8, 8)), np.geomspace(1e-6, 1e6, 8)
    values = np.asarray(sm.linalg.eigvals(sm.asarray(scales[:, None] * a / scales, device="cpu")))
    assert np.abs(values - np.linalg.eigvals(a)[:, None]).min(-1).max() < 1e-12


def test_extreme_scales():
    for diagonal in ([1e200, 1e200, -1e-200, 1e-200], [1e-200, 1e-200, 1e200, 1e200]):
        compare("cpu", "det", np.diag(diagonal))
    with pytest.raises(np.linalg.LinAlgError, match="overflows"):
        sm.linalg.svdvals(sm.full((40, 30), 1e38, dtype="float32", device="cpu"))
    rank_one = np.outer(TALL[0, 0], TALL[0, 1]).astype("float16")
    assert int(sm.linalg.matrix_rank(sm.asarray(rank_one, device="cpu"))) == 1


# These are formulas of operations that other tests run on every device.
def test_norms_and_small_functions():
    for x in (TALL, TALL + 1j * TALL[::-1], (9 * TALL).astype("int32")):
        for order in ("fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf):
            compare("cpu", "matrix_norm", x, ord=order, keepdims=order == 1)
            compare("cpu", "norm", x, order, (1, 0), True)
        for order in (2, 1, 0, 0.5, 3, np.inf, -np.inf):
            compare("cpu", "vector_norm", x, ord=order, axis=(0, 2), keepdims=order == 1)
        compare("cpu", "norm", x)
        compare("cpu", "cross", x[..., :3], x[0, 0, 1:])
        compare("cpu", "cross", x[:, :3], x[0, 3:6], axis=-2)
        compare("cpu", "outer", x[0, 0], x[1, :, 0])
        for offset in (-9, -2, 0, 3, 4):
            compare("cpu", "diagonal", x, offset=offset)


def test_types():
    for given, expected in [("bool", "float64"), ("int8", "float64"), ("float16", "float16")]:
        a = sm.eye(3, dtype=given, device="cpu")
        assert [x.dtype for x in (sm.linalg.inv(a), *sm.linalg.svd(a), sm.linalg.det(a))] == [expected] * 5
    assert sm.linalg.solve(a, sm.ones(3, dtype="complex64", device="cpu")).dtype == "complex64"


def test_empty_matrices_and_batches(device):
    for shape in [(0, 0), (2, 0, 0), (0, 3, 3)]:
        for name in ("inv", "det", "slogdet", "cholesky", "eigh", "svd", "qr", "pinv"):
            compare(device, name, np.zeros(shape, "float32"))
    for shape in [(3, 0), (0, 3)]:
        a = np.zeros(shape, "float32")
        compare(device, "svd", a)
        compare(device, "qr", a, mode="complete")
        compare(device, "lstsq", a, np.ones((shape[0], 2), "float32"))
        assert int(sm.linalg.matrix_rank(sm.asarray(a, device=device))) == 0
    compare(device, "solve", SQUARE, np.zeros((4, 0), "float32"))


@pytest.mark.kernels
@pytest.mark.parametrize("size", [4, pytest.param(40, marks=pytest.mark.slow_to_simulate)])
def test_a_failure_names_the_matrix_and_the_pivot(device, size):
    a = np.tile(np.eye(size, dtype="float32"), (2, 3, 1, 1))
    a[1, 1:, size - 2 :, size - 2 :] = 0
    x, pivot = sm.asarray(a, device=device), f"pivot {size - 2} "
    calls = [sm.linalg.inv, sm.linalg.cholesky, lambda x: sm.linalg.solve_triangular(x, x)]
    for call, fault in zip(calls, ["singular", "not positive definite", "singular"], strict=True):
        with pytest.raises(np.linalg.LinAlgError, match=rf"matrix \(1, 1\) of the batch is {fault}: {pivot}"):
            call(x)
        with pytest.raises(sm.linalg.LinAlgError, match=f"the matrix is {fault}: {pivot}"):
            call(x[1, 2])
    a[0, 2, 1, 1] = np.nan
    with pytest.raises(np.linalg.LinAlgError, match="matrix 2 of the batch is not positive definite: pivot 1 "):
        sm.linalg.cholesky(sm.asarray(a[0], device=device))
    for call in (sm.linalg.svd, sm.linalg.eigh, sm.linalg.eig, sm.linalg.pinv):
        with pytest.raises(np.linalg.LinAlgError, match="matrix 2 of the batch holds NaN"):
            call(sm.asarray(a[0], device=device))


def test_mistakes_name_the_shapes():
    a = sm.ones((2, 3), device="cpu")
    with pytest.raises(np.linalg.LinAlgError, match=r"inv: .* square.*\(2, 3\)"):
        sm.linalg.inv(a)
    with pytest.raises(ValueError, match=r"solve: .*\(2, 2\).*\(3,\).*2 rows"):
        sm.linalg.solve(a[:, :2], a[0])
    with pytest.raises(ValueError, match=r"qr: .*two axes.*\(3,\)"):
        sm.linalg.qr(a[0])
    with pytest.raises(ValueError, match="ord is 3"):
        sm.linalg.matrix_norm(a, ord=3)


def test_a_batch_of_small_systems_takes_one_launch(device):
    a = sm.asarray(np.tile(SQUARE[0], (100, 1, 1)), device=device)
    with counting(device) as counts:
        sm.linalg.solve(a, a)
    assert counts.launches == 1


@pytest.mark.parametrize("mode", ["always", "auto"])
def test_offloads_are_counted_and_logged(device, mode):
    code = f"""
import numpy as np, smelta as sm
a = np.random.default_rng(0).standard_normal((2, 40, 40)).astype("float32")
x = sm.asarray(a, device="{device}")
solution = sm.linalg.solve(x[1], x[1])
np.testing.assert_allclose(solution, np.eye(40), atol=1e-3)
offloads, host_bytes = sm.stats("{device}").offloads, sm.stats("cpu").peak_bytes
x[0, :, 1:] = x[0] @ x[1, :, 1:] + 1
a[0, :, 1:] = a[0] @ a[1, :, 1:] + 1
np.testing.assert_allclose(x, a, atol=1e-3)
assert sm.stats("{device}").offloads == 2 * offloads
print(offloads, host_bytes)
"""
    output, log = start_python(code, SMELTA_OFFLOAD=mode, SMELTA_LOG="offloads").communicate(timeout=120)
    (offloads, host_bytes), info = map(int, output.split()), _device_info(device)
    if device == "cpu" or (mode == "auto" and not info["unified_memory"]):
        assert offloads == 0 and "on the host" not in log
    elif mode == "always" or not info["is_gpu"]:
        is_mapped = info["unified_memory"] and str(device).startswith("opencl")
        assert offloads == 1 and (host_bytes == 0) == is_mapped
        assert f"solve of 1 float32 40x40 runs on the host, {'in place' if is_mapped else 'on copies'}: " in log


@pytest.mark.many_kernels
def test_the_tuner_measures_where_a_routine_runs(device, tmp_path):
    if device == "cpu":
        pytest.skip("the host has nowhere to offload to")
    code = f"""
import json
report = json.loads(sm.tune("{device}", budget=8, families="offload", dtypes="float32", progress=False).to_json())
print(json.dumps(report["outcomes"][0]))
"""
    output, log = start_python(code, SMELTA_CACHE_DIR=tmp_path).communicate(timeout=200)
    assert '"family": "offload"' in output and '"on_host": true' in output and '"wrong"' not in output, log


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_many_right_hand_sides_are_shared_among_threads(dtype):
    rng = np.random.default_rng(0)
    a, b = (rng.standard_normal((110, 110)) + 30 * np.eye(110)).astype(dtype), rng.random((110, 555)).astype(dtype)
    x = sm.linalg.solve(sm.asarray(a, device="cpu"), sm.asarray(b, device="cpu"))
    np.testing.assert_allclose(x, np.linalg.solve(a, b), atol=10 * np.finfo(dtype).eps)
