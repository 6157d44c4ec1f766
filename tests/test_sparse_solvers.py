"""The iterative solvers, by their true residuals and beside SciPy's."""

import os

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as theirs

import smelta as sm
from smelta.scipy.sparse import csr_array, linalg
from sparse_problems import normal, poisson, residual, scattered, typed
from support import assert_same_bits, counting, nearest, run_python

SOLVERS = ["cg", "bicgstab", "gmres", "minres"]
TYPES = ["float32", "float64", "complex64", "complex128"]
each_solver = pytest.mark.parametrize("name", SOLVERS)
each_fitter = pytest.mark.parametrize("name", ["lsqr", "lsmr"])


@pytest.fixture(autouse=True)
def on_the_cpu():
    with sm.Device("cpu"):
        yield


def problem(name, dtype="float64", side=14):
    matrix = typed(poisson(side, wind=0.5 * (name in ("bicgstab", "gmres"))), dtype)
    return matrix, normal(side**2, dtype)


def counted(library, name, *arguments, **options):
    calls = []
    if name == "gmres":
        options["callback_type"] = "pr_norm"
    return *getattr(library, name)(*arguments, callback=calls.append, **options), len(calls)


@each_solver
@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("is_preconditioned", [False, True])
def test_residuals_and_steps(name, dtype, is_preconditioned):
    a, b = problem(name, dtype)
    a = (a + sp.diags_array(np.arange(len(b)) % 7 * 1.0)).astype(dtype)
    options = {"rtol": 1e-4 if dtype in ("float32", "complex64") else 1e-10}
    options["M"] = sp.diags_array(1 / a.diagonal().real) if is_preconditioned else None
    x, info, steps = counted(linalg, name, csr_array(a), sm.asarray(b), **options)
    assert (info, x.dtype, x.shape) == (0, dtype, b.shape)
    assert residual(a, x, b) <= options["rtol"] * (100 if name == "minres" else 1.01)
    if name != "minres" or b.dtype.kind == "f":
        assert abs(steps - counted(theirs, name, a, b, **options)[2]) <= 2 + steps // 8


@pytest.mark.parametrize("side", [pytest.param(7, marks=pytest.mark.kernels), 35])
def test_cg_on_a_small_matrix(device, side):
    a, b = problem("cg", "float32", side=side)
    operands = csr_array(a, device=device), sm.asarray(b, device=device)
    steps = counted(theirs, "cg", a, b, rtol=1e-4)[2]
    x, info = linalg.cg(*operands, rtol=1e-4, maxiter=steps + 2)
    assert info == 0 and residual(a, x, b) <= 1e-4
    assert_same_bits(operands[1], b)
    with counting(device) as counts:
        assert linalg.cg(*operands, rtol=1e-4, maxiter=steps - 3)[1] == steps - 3
    assert device == "cpu" or counts.launches < 25
    assert linalg.cg(operands[0] * np.float32("nan"), operands[1])[1] < 0
    assert linalg.cg(operands[0] * np.float32(0), operands[1])[1] < 0


@pytest.mark.kernels
@pytest.mark.slow_to_simulate
@each_solver
def test_the_result_is_the_same_however_seldom_the_host_looks(device, name):
    a, b = problem(name, "float32", side=9)
    # A small sparse matrix would take the way of one launch, which rounds differently.
    operands = 1 * linalg.aslinearoperator(csr_array(a, device=device)), sm.asarray(b, device=device)
    x, info = getattr(linalg, name)(*operands, rtol=1e-4)
    watched, _, steps = counted(linalg, name, *operands, rtol=1e-4)
    assert (info, x.device) == (0, device) and residual(a, x, b) < (3e-3 if name == "minres" else 1e-4)
    assert_same_bits(x, np.asarray(watched))
    if name != "gmres":
        assert [getattr(linalg, name)(*operands, rtol=1e-4, maxiter=n)[1] for n in (steps, steps - 1)] == [0, steps - 1]


@each_solver
def test_steps_after_the_end_spoil_nothing(device, name):
    """The first step is exact, so the next divides zero by zero."""
    a, b = csr_array(2 * sp.eye_array(81, dtype="float32"), device=device), np.eye(81, dtype="float32")[3]
    x, info = getattr(linalg, name)(a, b)
    assert info == 0 and x.tolist() == (b / 2).tolist()
    x, info = getattr(linalg, name)(a * float("nan"), b)
    assert info < 0 and not x.any()


@each_solver
def test_a_preconditioned_complex_system_on_each_device(device, name):
    a, b = problem(name, nearest(device, "complex128"), side=6)
    x, info = getattr(linalg, name)(
        csr_array(a, device=device), b, rtol=1e-5, M=np.linalg.inv((a + sp.eye(36)).toarray())
    )
    assert info == 0 and residual(a, x, b) < 1e-4


@each_solver
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_scale_of_b_does_not_matter(name, dtype):
    a, b = problem(name, dtype)
    plain = np.asarray(getattr(linalg, name)(a, b)[0])
    for scale in [2.0**-70, 2.0**70] + [2.0**-600, 2.0**600] * (dtype == "float64"):
        x, info = getattr(linalg, name)(a, b * scale)
        assert info == 0
        assert_same_bits(x, plain * scale)


@each_solver
def test_starts_and_limits(name):
    solve, (a, b) = getattr(linalg, name), problem(name)
    exact = np.arange(len(b)) * 1.0
    x, info, steps = counted(linalg, name, a, a @ exact, exact, maxiter=0)
    assert (x.tolist(), info, steps) == (exact.tolist(), 0, 0)
    x, info = solve(a, 0 * b, exact)
    assert info == 0 and not x.any()
    assert solve(a, b, maxiter=0)[1] > 0
    x, info = solve(a, b[:, None], b[:, None], rtol=1e-14, maxiter=3)
    assert info == 3
    np.testing.assert_allclose(x, getattr(theirs, name)(a, b, b, rtol=1e-14, maxiter=3)[0], atol=1e-9)
    assert residual(a, solve(a, b, "Mb", M=np.linalg.inv(a.toarray()))[0], b) < 1e-12
    assert solve(np.zeros((0, 0)), np.zeros(0))[1] == 0
    assert solve(a.astype(int), [1] * len(b))[0].dtype == "float64"


@each_solver
def test_failure_is_never_success(name):
    solve, (a, b) = getattr(linalg, name), problem(name, "float32")
    for bad in (np.nan, np.inf):
        assert solve(a, np.where(np.arange(len(b)) == 5, bad, b))[1] < 0
    # The solutions are beyond float32.
    assert solve(a * 1e-15, b * 1e30)[1] != 0 and solve(a * 1e18, b * 1e-30)[1] != 0
    if name == "minres":
        assert solve(poisson(14, wind=3), b, rtol=1e-8)[1] != 0
    else:
        x, info = solve(a, b, rtol=1e-10)
        assert info > 0 and residual(a, x, b) < 1e-5
        assert solve(sp.diags_array([1.0, 2.0, 0.0]), [1.0, 1.0, 1.0])[1] != 0


def test_breakdowns_and_indefinite_matrices():
    swap, turn, b = np.array([[0, 1.0], [1, 0]]), np.array([[0, 1.0], [-1, 0]]), np.array([1.0, 0])
    assert linalg.cg(swap, b)[1] < 0
    assert linalg.bicgstab(turn, b)[1] == theirs.bicgstab(turn, b)[1] == -11
    assert linalg.gmres(turn, b, restart=1)[1] == theirs.gmres(turn, b, restart=1)[1] == 20
    assert linalg.gmres(turn, b)[0].tolist() == [0, 1] == linalg.minres(swap, b)[0].tolist()
    a, b = problem("cg")
    for matrix in (-a, a - 0.7 * sp.eye_array(len(b))):
        x, info = linalg.cg(matrix, b, rtol=1e-9)
        assert info == 0 and residual(matrix, x, b) <= 1e-9


def test_minres_with_a_shift_or_a_singular_matrix():
    a, b = problem("minres")
    x, info = linalg.minres(a, b, shift=0.7, rtol=1e-12, check=True)
    assert info == 0 and residual(a - 0.7 * sp.eye_array(len(b)), x, b) < 1e-8
    x, info = linalg.minres(sp.diags_array([1.0, -2.0, 0.0]), [1.0, 1.0, 1.0])
    assert info == 0 and np.allclose(x[:2], [1, -0.5]) and abs(x[2]) < 10
    with pytest.raises(ValueError, match="non-symmetric matrix"):
        linalg.minres(poisson(14, wind=1), b, check=True)
    with pytest.raises(ValueError, match="positive definite"):
        linalg.minres(a, b, M=-a)


def test_gmres_calls_back_as_scipys_does():
    a, b = problem("gmres")
    for kind in ("x", "pr_norm", "legacy"):
        seen = [], []
        infos = [
            library.gmres(a, b, restart=7, maxiter=4, M=a.T, callback=calls.append, callback_type=kind)[1]
            for library, calls in zip((linalg, theirs), seen, strict=True)
        ]
        assert infos == [4, 4] and len(seen[0]) == len(seen[1])
        np.testing.assert_allclose(seen[0][-1], seen[1][-1], rtol=1e-7)


@pytest.mark.parametrize("restart", [10, 60, 400])
def test_gmres_keeps_its_basis_orthogonal_enough(restart):
    scales = sp.diags_array(np.logspace(0, 2, 400))
    a, b = scales @ poisson(20, wind=0.2), normal(400)
    ours, scipys = (counted(library, "gmres", a, b, rtol=1e-12, restart=restart) for library in (linalg, theirs))
    assert ours[1] == 0 and ours[2] <= 1.2 * scipys[2]


@pytest.mark.parametrize("seed", range(20))
def test_info_is_zero_just_if_the_true_residual_is_small(seed):
    rng = np.random.default_rng(seed)
    size, rtol = rng.integers(1, 30), 10 ** rng.uniform(-11, -2)
    a, b = scattered(size, size, TYPES[1 + seed % 2 * 2], seed) * 10 ** rng.uniform(-9, 9), normal(size, seed=seed)
    for name in SOLVERS[:3]:
        x, info = getattr(linalg, name)(a, b, rtol=rtol, maxiter=rng.integers(1, 40))
        assert (info == 0) == (residual(a, x, b) <= rtol) and np.isfinite(x).all()


@each_solver
def test_bad_arguments_are_named(name):
    solve, (a, b) = getattr(linalg, name), problem(name)
    for arguments, options, message in [
        ((a[:5], b), {}, "square"),
        ((a, b[1:]), {}, "b must have the shape"),
        ((a, b, b[1:]), {}, "x0 must have the shape"),
        ((a, b), {"M": np.eye(3)}, "preconditioner"),
        ((a, b), {"rtol": np.nan}, "rtol"),
        ((a, b), {"maxiter": -1}, "maxiter"),
    ]:
        with pytest.raises(ValueError, match=message):
            solve(*arguments, **options)
    with pytest.raises(TypeError, match="complex"):
        solve(a, b, M=a * 1j)
    with pytest.raises(ZeroDivisionError):
        solve(a, b, callback=lambda _: 1 / 0, **({"callback_type": "x"} if name == "gmres" else {}))


@each_fitter
@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("shape", [(90, 40), (40, 90)])
@pytest.mark.parametrize("damp", [0.0, 0.5])
def test_least_squares_gives_scipys_results(name, dtype, shape, damp):
    a, b = scattered(*shape, dtype), normal(shape[0], dtype)
    limit = "iter_lim" if name == "lsqr" else "maxiter"
    for options in ({limit: 8}, {limit: 8, "x0": normal(shape[1], dtype, 1)}, {"conlim": 2}):
        ours, scipys = (getattr(library, name)(a, b, damp, **options) for library in (linalg, theirs))
        assert ours[1:3] == scipys[1:3]
        np.testing.assert_allclose(ours[0], scipys[0], atol=1e-9)
        # SciPy's estimate of r1norm lags a step behind.
        first = 4 if name == "lsqr" and damp else 3
        np.testing.assert_allclose(ours[first:9], scipys[first:9], rtol=1e-6)
    ours, scipys = (getattr(library, name)(a, b, damp, 1e-9, 1e-9, **{limit: 200}) for library in (linalg, theirs))
    assert ours[1] == scipys[1] and abs(ours[2] - scipys[2]) <= 2
    np.testing.assert_allclose(ours[0], scipys[0], atol=1e-6)
    np.testing.assert_allclose(ours[3], scipys[3], rtol=1e-5, atol=1e-6)


@each_fitter
def test_least_squares_at_its_edges(name):
    fit, a, b = getattr(linalg, name), scattered(30, 10), normal(30)
    assert fit(a, 0 * b)[1:3] == (0, 0) and fit(0 * a, b)[1:3] == (0, 0)
    assert fit(a, b * np.nan)[1] == 7
    assert fit(np.eye(3), [1, 2, 3])[1:3] == (1, 1)
    assert fit(a, b, atol=0, btol=0, **{"iter_lim" if name == "lsqr" else "maxiter": 99})[1] == 5
    assert_same_bits(fit(a, b * 2.0**700)[0], np.asarray(fit(a, b)[0]) * 2.0**700)
    with pytest.raises(NotImplementedError, match="rmatvec"):
        fit(linalg.LinearOperator(a.shape, csr_array(a).__matmul__), b)


def test_lsqr_estimates_variances():
    a, b = scattered(30, 10), normal(30)
    np.testing.assert_allclose(*(library.lsqr(a, b, iter_lim=6, calc_var=True)[9] for library in (linalg, theirs)))


@each_fitter
def test_least_squares_on_each_device(device, name):
    a, b = scattered(90, 40, "float32"), normal(90, "float32")
    ours = getattr(linalg, name)(csr_array(a, device=device), b, atol=1e-3)
    scipys = getattr(theirs, name)(a.astype(float), b.astype(float), atol=1e-3)
    # Rounding in float32 may put the last step either side of the tolerance.
    assert ours[0].device == device and ours[1] == scipys[1] and abs(ours[2] - scipys[2]) <= 1
    np.testing.assert_allclose(ours[0], scipys[0], atol=2e-2)


def test_ctrl_c_stops_a_solver():
    code = """
import os, signal, threading, numpy as np, smelta as sm
from smelta.scipy.sparse.linalg import minres
a = sm.asarray(np.diag(np.logspace(0, 12, 500)), device="cpu")
threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    minres(a + sm.roll(a, 1, 0), np.ones(500), rtol=0, maxiter=10**9)
except KeyboardInterrupt:
    print("stopped")
"""
    assert run_python(code).strip() == "stopped"


@pytest.mark.parametrize(
    ("name", "on_cpu", "on_gpu"),
    [("cg", 3, 5), ("bicgstab", 5, 8), ("minres", 3, 9), ("lsqr", 3, 11), ("gmres", 9, 12)],
)
def test_the_launches_of_a_step(device, name, on_cpu, on_gpu):
    """A GPU's long sums take two launches each. GMRES's first cycle makes two passes of Gram-Schmidt in each step."""
    if device == "cpu" or device.is_gpu:
        a = 1 * linalg.aslinearoperator(csr_array(poisson(200).astype("float32"), device=device))
    elif name == "cg":
        a = linalg.LinearOperator((200**2,) * 2, lambda x: 2 * x - sm.roll(x, 1) - sm.roll(x, -1), dtype="float32")
    else:
        pytest.skip("OpenCL for a CPU takes seconds to build these")
    b = sm.asarray(normal(200**2, "float32"), device=device)

    def launches(steps):
        limits = {"lsqr": {"iter_lim": steps}, "gmres": {"restart": steps, "maxiter": 1}}.get(name, {"maxiter": steps})
        with counting(device) as counts:
            getattr(linalg, name)(a, b, **limits)
        return counts.launches

    launches(4)
    each = (launches(20) - launches(10)) / 10
    assert 3 <= each < 1 + (on_cpu if device == "cpu" and os.environ.get("SMELTA_EAGER") != "0" else on_gpu)
