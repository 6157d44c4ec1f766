"""`LinearOperator`, direct solves and norms."""

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as theirs

import smelta as sm
from smelta.scipy.sparse import csc_array, csr_array, linalg
from smelta.scipy.sparse.linalg import LinearOperator, aslinearoperator
from sparse_problems import normal, poisson, residual, scattered

DENSE = normal((5, 4), "complex128")


@pytest.fixture(autouse=True)
def on_the_cpu():
    with sm.Device("cpu"):
        yield


class ByVectors(LinearOperator):
    def __init__(self, matrix):
        self.matrix, self.shape, self.dtype = sm.asarray(matrix), matrix.shape, matrix.dtype

    def _matvec(self, x):
        return self.matrix @ x

    def _rmatvec(self, x):
        return self.matrix.conj().T @ x


class ByMatrices(LinearOperator):
    def __init__(self, matrix):
        super().__init__(matrix.dtype, matrix.shape)
        self.matrix = matrix

    def _matmat(self, x):
        return self.matrix @ x

    def _adjoint(self):
        return ByMatrices(self.matrix.conj().T)


def by_functions(matrix):
    return LinearOperator(matrix.shape, lambda x: matrix @ x, lambda x: matrix.conj().T @ x)


FORMS = [np.asarray, sm.asarray, sp.coo_matrix, csc_array, theirs.aslinearoperator, ByVectors, ByMatrices, by_functions]


def assert_acts_as(operator, matrix):
    assert (operator.shape, operator.dtype) == (matrix.shape, matrix.dtype)
    for shape in ((), (1,), (3,)):
        x, y = (normal((length, *shape), "complex128") for length in matrix.shape[::-1])
        np.testing.assert_allclose(operator @ x, matrix @ x, strict=True)
        np.testing.assert_allclose(operator.H * sm.asarray(y), matrix.conj().T @ y, strict=True)
        np.testing.assert_allclose(operator.T(y), matrix.T @ y, strict=True)
        np.testing.assert_allclose(y.T @ operator, y.T @ matrix, strict=True)
        np.testing.assert_allclose(sm.asarray(y.T) @ operator, y.T @ matrix, strict=True)


@pytest.mark.parametrize("form", FORMS)
def test_the_algebra_of_operators(form):
    a, gram = aslinearoperator(form(DENSE)), DENSE.conj().T @ DENSE
    assert_acts_as(a, DENSE)
    assert_acts_as(2j * a - a / 4 + -a * np.float64(3), (2j - 3.25) * DENSE)
    assert_acts_as((a.H @ a) ** 2 + (a.T * a) ** 0, gram @ gram + np.eye(4))


@pytest.mark.parametrize("form", FORMS)
def test_solvers_take_each_form(form):
    a, b = poisson(5).toarray(), normal(25)
    x, info = linalg.cg(form(a), b, M=form(np.eye(25) / 4), rtol=1e-9)
    assert info == 0 and residual(a, x, b) <= 1e-9
    np.testing.assert_allclose(linalg.lsqr(form(DENSE), b[:5])[0], np.linalg.lstsq(DENSE, b[:5])[0])


def test_misuse_is_an_error():
    a = by_functions(DENSE)
    for misuse in (lambda: a @ np.ones(5), lambda: a @ a, lambda: a + a.T, lambda: a**2, lambda: a @ 2, lambda: a / a):
        with pytest.raises(ValueError):
            misuse()
    with pytest.raises(ValueError, match="4 rows gave"):
        linalg.cg(LinearOperator((4, 4), lambda x: x[1:], dtype=float), np.ones(4))
    with pytest.raises(KeyError, match="mine"):
        linalg.eigsh(LinearOperator((9, 9), lambda x: {}["mine"], dtype=float))
    with pytest.raises(TypeError, match="str"):
        linalg.cg("matrix", np.ones(4))


def test_a_function_may_keep_or_change_its_vector():
    kept, a, b = [], poisson(5), normal(25)

    def matvec(x):
        kept.append(x[:])
        x *= 2
        return a @ np.asarray(x) / 2

    for solve in (linalg.cg, linalg.gmres):
        assert residual(a, solve(LinearOperator(a.shape, matvec, dtype=float), b)[0], b) <= 1e-5


def test_a_stencil_serves_as_a_matrix(device):
    def stencil(x):
        u = sm.pad(x.reshape(9, 9), 1)
        return 4 * u[1:-1, 1:-1] - u[2:, 1:-1] - u[:-2, 1:-1] - u[1:-1, 2:] - u[1:-1, :-2]

    b = normal(81, "float32")
    x, info = linalg.cg(LinearOperator((81, 81), stencil, dtype="float32"), sm.asarray(b, device=device), rtol=1e-4)
    assert (info, x.device) == (0, device) and residual(poisson(9), x, b) <= 1e-4


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
@pytest.mark.parametrize("size", [1, 30, 300])
def test_factors_solve_each_way(dtype, size):
    a = scattered(size, size, dtype)[::-1]
    factors, noise = linalg.splu(csr_array(a)), 1e4 * np.finfo(dtype).eps
    for b in (normal(size, dtype), normal((size, 3), dtype), normal(size, "complex128")):
        for trans, matrix in (("N", a), ("T", a.T), ("H", a.conj().T)):
            x = factors.solve(b, trans)
            assert (x.shape, x.dtype) == (b.shape, b.dtype) and residual(matrix, x, b) < noise


def test_the_shapes_of_spsolve():
    a = sp.csc_array(poisson(4).astype(int))
    for b in (normal(16), normal((16, 1)), normal((16, 2)), a[:, :1]):
        np.testing.assert_allclose(linalg.spsolve(a, b), theirs.spsolve(a, b), strict=True)
    np.testing.assert_allclose(linalg.spsolve(csc_array(a), csc_array(a)).toarray(), np.eye(16), atol=1e-14)
    assert linalg.spsolve(sp.csr_array((0, 0)), np.zeros(0)).shape == (0,)
    for matrix, b in ((a[:5], np.ones(5)), (a, np.ones(5))):
        with pytest.raises(ValueError, match="shape"):
            linalg.spsolve(matrix, b)


@pytest.mark.parametrize(
    "dense", [np.ones((3, 3)), np.diag([1.0, 0, 2]), np.zeros((2, 2)), np.ones((200, 200)), np.diag([1, np.nan])]
)
def test_singular_matrices_are_reported(dense):
    with pytest.raises(RuntimeError, match=r"singular|NaN"):
        linalg.splu(sp.csc_array(dense))
    with pytest.warns(linalg.MatrixRankWarning):
        assert np.isnan(linalg.spsolve(sp.csc_array(dense), np.ones(len(dense)))).all()


def test_direct_solves_count_as_offloads(device):
    a, b = scattered(30, 30, "float32"), normal(30, "float32")
    before = sm.stats(device).offloads
    x = linalg.factorized(csc_array(a, device=device))(b)
    assert x.device == device and residual(a, x, b) < 1e-5
    assert sm.stats(device).offloads - before == (0 if device == "cpu" else 2)


@pytest.mark.filterwarnings("ignore:divide by zero")
@pytest.mark.parametrize("dtype", ["int32", "float32", "complex128"])
def test_norms(dtype):
    dense = (normal((7, 5), "complex128" if dtype == "complex128" else "float64") * 3).astype(dtype)
    dense[2], dense[4:, 1] = 0, 0
    a = csr_array(dense)
    for axis in (None, (0, 1), (-1, 0), 0, -1):
        for order in (None, 1, -1, 2, np.inf, -np.inf, *((0, 3) if axis in (0, -1) else ("fro",))):
            np.testing.assert_allclose(linalg.norm(a, order, axis), np.linalg.norm(dense, order, axis), rtol=1e-5)
    for arguments in ((3,), ("fro", 0), (None, 2), (None, (0, 0))):
        with pytest.raises(ValueError):
            linalg.norm(a, *arguments)


def test_a_product_with_a_sparse_matrix_says_what_to_write():
    a = poisson(3)
    for operator in (aslinearoperator(a), LinearOperator(a.shape, lambda x: x)):
        for matrix in (a, csr_array(a), csr_array(a[:, :1])):
            with pytest.raises(TypeError, match="aslinearoperator"):
                operator @ matrix


def test_a_function_may_take_only_numpys_arrays():
    a, b = poisson(8), normal(64)
    factors = theirs.spilu(a.tocsc())
    inverse = LinearOperator(a.shape, factors.solve)
    np.testing.assert_allclose(inverse @ np.eye(64), factors.solve(np.eye(64)), atol=1e-12)
    x, info = linalg.gmres(a, b, M=inverse, rtol=1e-10)
    assert info == 0 and np.allclose(a @ np.asarray(x), b)
    with pytest.raises(TypeError, match="len"):
        LinearOperator(a.shape, lambda x: len(1), dtype=float) @ b
