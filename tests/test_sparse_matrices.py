"""Sparse matrices' operations, each written once and run by both SciPy and Smelta."""

import copy
import pickle
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse

import smelta as sm
from smelta.scipy import sparse

pytestmark = pytest.mark.filterwarnings("ignore::Warning")

CLASSES = [f"{format}_{kind}" for format in ("csr", "csc", "coo") for kind in ("array", "matrix")]

# `a` and `b` have the shape (5, 7), `q` is square, `d` is dense, and `sp` is the module.
OF_ANY_FORMAT = """
    a.T; a.T.T; a.conj(); a.real; a.imag; a.copy(); a.tocsr(); a.tocsc(); a.tocoo(); a.toarray(); a.todense()
    a.astype('c16'); a.reshape(7, 5); a.reshape((-1, 1), order='F'); a.nonzero(); a.nnz; a.shape; a.ndim; a + b
    a + b.tocsc(); a + a; a + 0; sum([a, b]); a + d; d + a; a - b; a - a; a * 2; 3 * a; a * np.float64(2); a / 4
    a.multiply(b); a.multiply(d); a.multiply(d[0]); a.multiply(d[:, :1]); a.multiply([2]); a / (d + 100)
    a.multiply(b.tocsr()[[1]]); a.multiply(b.tocsr()[:, [1]]).tocsr(); b.tocsr()[[1]].multiply(a).tocsr()
    a.tocsr()[[0]].multiply(d); a.tocsr()[:, [2]].multiply(b.tocsr()[[1]]); a.multiply(b.tocsr()[:1, :1]); a.power(2)
    abs(a); abs(a * 1.0).sqrt(); a @ b.T; a.T @ b; a @ d.T; a @ d[0]; d.T @ a; d[:, 0] @ a; a.dot(d[0])
    a @ list(range(7)); q * q; q ** 3; q * q.toarray(); a != b; a == b; a != 0; a == 1; a == d; a.sum(); a.sum(0)
    a.sum(axis=1); a.sum(-1); a.mean(); a.mean(0); a.mean(1); a.count_nonzero(); a.count_nonzero(0); a.count_nonzero(1)
    a.diagonal(); a.diagonal(3); a.diagonal(-2); a.diagonal(9); a.trace(1); sp.tril(a); sp.triu(a, 1)
    sp.tril(a, -1, 'csc'); sp.triu(d); sp.kron(a, b, 'csr'); sp.kron(a, d, 'csc'); sp.kronsum(q, q)
    sp.hstack([a, b, a]); sp.vstack([a, b]); sp.vstack([a, b.tocoo(), d]); sp.block_diag([a, d, q])
    sp.bmat([[a, None], [None, q], [b, b.tocsr()[:, :5]]]); sp.block_array([[q, a]], format='csc'); sp.find(a.tocsr())
"""
OF_REAL_VALUES = """
    a > 0; a < b; a >= b; a > b; a <= 0; a.maximum(b); a.minimum(b); a.maximum(0); a.minimum(1); a.maximum(2)
    a.maximum(d); a.max(); a.min(); a.max(0); a.max(1); a.min(0); a.min(1); a.argmax(); a.argmin(); a.argmax(0)
    a.argmin(1); a.argmax(1)
"""
OF_COMPRESSED = """
    a[1, 2]; a[-1, -1]; a[0, 0]; a[2]; a[:, 3]; a[1:4]; a[:, 2:6]; a[::2, 1::3]; a[::-1, ::-2]; a[3:1]; a[:, 9:]
    a[1, 2:5]; a[[3, 0, 3, -1]]; a[:, [6, 0, 6, 2]]; a[:, [1, 4]]; a[[]]; a[:, []]; a[[0, 1], [2, 3]]; a[1, [0, 2]]
    a[[0, 2], 1]; a[np.ix_([4, 1], [0, 5, 5])]; a[d[:, 0] != 0]; a[:, d[0] != 0]; a[d == d.max()]
    a[sp.csr_array(d == d.max())]; a[..., 1]; a[1:, [2, 0]]; a[np.array([[0, 1], [2, 3]]), np.array([[1, 1], [0, 6]])]
    list(a); a.indices; a.indptr; a.data
"""
OF_VECTORS = """
    v.toarray(); v.T; v + v; v * v; v * 2; v.sum(); v.max(); v.argmax(); v.tocsr(); v.tocsr()[2]; v.tocsr()[1:5]
    v.nonzero(); v @ v; a @ v; v @ a.T; v @ d[0]; v @ d.T; d @ v; d[0] @ v; v.reshape(7, 1); a.reshape(35); v.coords
    a * v; v * d[0]; sp.coo_array(d[0]); sp.csr_array(d[0]); sp.vstack([v, v]); sp.coo_array((3,))
"""
CONSTRUCTIONS = """
    sp.eye(3, format='csr'); sp.eye_array(3, 5, k=1, format='coo'); sp.eye(4, 2, -1, int, 'csc')
    sp.eye(2, k=2, format='csr'); sp.identity(0, format='csr'); sp.diags([1., 2, 3], format='csr')
    sp.diags([1, -2, 1], [-1, 0, 1], (4, 5), 'csr'); sp.diags_array([[1., 0], [3, 4, 5]], offsets=[1, 0], format='csc')
    sp.diags([1j, 2], 2, format='csr'); sp.diags([[1, 2, 3, 4]], [-1], (3, 3), 'csr', 'i2')
    sp.spdiags(d[:3], [0, -1, 2], 6, 8, 'csr'); sp.csr_array((2, 3)); sp.spdiags(d[:1], 1, format='csr')
    sp.coo_matrix((0, 3), dtype='i1'); sp.csc_array(d); sp.csr_matrix([1, 0, 2]); sp.coo_array(d.T)
    sp.csr_array(([1, 2, 3], ([0, 0, 2], [1, 1, 0])))
    sp.csc_matrix(([1, 2], np.array([[0, 1], [2, 0]])), (4, 4), 'f4')
    sp.coo_array(([1, 2, 3], ([2, 2, 0], [1, 1, 0]))).data; sp.csr_array(([], ([], [])), (2, 2))
    sp.csr_array(a, dtype='f4'); sp.csr_array(([1., 2, 3, 4], [2, 0, 2, 1], [0, 3, 3]), (2, 3)).tocoo().col
    sp.csc_array(([1, 2], [1, 0], [0, 2])); sp.csr_array(([1., 2, 3], [2, 0, 2], [0, 3])).sorted_indices().indices
    sp.coo_array(([True, True], ([0, 0], [0, 0]))).tocsr(); sp.csr_matrix(a).getrow(1); sp.csr_matrix(a).getcol(1)
    sp.csr_matrix(a).getnnz(0); sp.coo_matrix(a).getH(); np.sqrt(abs(a))
    sp.csr_array([[np.nan, 1], [np.nan, np.nan], [np.nan, 0]]).nanmax(1)
    sp.csr_array([[np.nan, 1]]) * sp.csr_array([[0., 2]])
    sp.coo_array(([1, 2], ([0, 10**11], [5, 10**7])), (10**12, 10**12)).T.row; a + sp.lil_array(d)
    sp.lil_array(d).tocsr() - a; sp.dok_matrix(d).tocsr() * sp.csr_matrix(a).T; sp.vstack([a, sp.lil_array(d)], 'csr')
    sp.csr_array(sp.dia_array(d))
"""
CHANGES = """
    a[1, 2] = 9; a[0, 0] = 0; a[2] = 1; a[:, 3] = d[:, 0]; a[1:3, ::2] = d[:2, :4]; a[[0, 4, 0], [1, 1, 1]] = [1, 2, 3]
    a[1:3] = b[3:]; a[b != 0] = 5; a.setdiag(7); a.setdiag([1, 2], 2); a.setdiag(d[0], -3); a.resize(3, 9)
    a.resize((8, 2)); a *= 2; a /= 2; a += b; a.data *= 3; a.data[1] = 8; a.data = a.data[::-1] + 1; a.T.data[0] = 4
    a.indices[-1] = 0; a.data[0] = 0, a.eliminate_zeros(); t = a.T, a.data[2] = 6, a = t; c = a.copy(), c.data[0] = 5
    a.tocoo(False).data[0] = 3; a.tocoo().data[1] = 5; c = a.data, a.data[1] = 0, a.eliminate_zeros(), c[0] = 9
    a = type(a)(([1., 2, 3], [1, 0, 1], [0, 2, 3])), c = a.data, a.sort_indices(), c *= 2
"""
OF_DIAGONALS = """
    (e := sp.diags([1., 0, 2])); e.data; e.nnz; e.tocsr().nnz; e.offsets; e.T; e * 2; (e / 4).data; e @ d[:3]
    e.power(2); sp.diags([1., 2], [0, 1], (3, 3)).tocoo().toarray()
    (f := sp.diags_array([d[0, :4], d[1, :5]], offsets=[1, 0])); f.data; f.offsets; f.T.data; f.nnz; f @ a
    f + q; f.sum(0); f.diagonal(1); f.toarray(); sp.eye(3).data; sp.eye_array(3, 4, k=1).data; sp.kron(f, f, 'csr').nnz
    sp.spdiags(d[:2], [2, -1], 7, 7); sp.dia_array(q); q.todia().offsets; sp.dia_matrix((d[:1], [1]), (5, 7)); f.tolil()
    f.toarray('F').flags.f_contiguous; f.sum(out=np.zeros(()))
    sp.identity(2).format == 'dia'; sp.isspmatrix_csr(e); sp.isspmatrix_dia(e); f.astype('f4'); f.copy().offsets
"""
CHANGES_TO_OTHER_FORMATS = """
    a = sp.diags([1., 0, 2]), a.data = 1 / (a.data + 1); a = sp.eye(4), a.data[0] = 2
    a = sp.eye(4), a.data **= 2, a *= 3; a = a.tolil(), a.rows[0] = [1], a.data[0] = [5.]
    a = sp.diags([[1., 2], [3, 4, 5]], [-1, 0]), a.data = a.data[::-1] * 2; a = sp.eye(3), a.setdiag([5, 6], 1)
    a = sp.lil_matrix(a), a[:2, :2] = q[:2, :2]; a = a.tolil(), a[0, :] = b[[0], :], a[1, 2] += 4; a = a.tolil(), a += b
    a = sp.dok_array(a), a[1, 1] = 8, a = a.tocsr(); a = a.tobsr(), a.data[0] = 7; a = sp.lil_array(d).multiply(b)
    a = sp.lil_matrix(d).T; a = a.todok() * 2
"""
ON_LONG_ROWS = """
    a + b; a * b; a.sum(0); abs(a).max(0); abs(b).argmax(1); a[::-3, ::7]; a.diagonal(5); sp.hstack([a, b])
"""
# One case of each path, since each costs some kernels.
ON_EVERY_DEVICE = """
    a + b; a.multiply(d[0]); a.tocsc(); a.toarray(); a.sum(0); a.max(1); a.diagonal(); sp.tril(a); a[[3, 0, 3]]
    a[:, 2:6]; a[:, [6, 0, 6]]; sp.kron(a, b, 'csr'); sp.hstack([a, b]); sp.diags([1, 2], [0, 1], (4, 4), 'csr', 'f4')
"""


def cases(text):
    return [case.strip() for line in text.splitlines() for case in line.split(";") if case.strip()]


def operands(sp, kind="csr_array", dtype="f8", seed=0, density=0.4):
    rng = np.random.default_rng(seed)

    def table(*shape):
        values = rng.integers(-4, 5, shape) + (1j * rng.integers(0, 3, shape) if np.dtype(dtype).kind == "c" else 0)
        return (values * (rng.random(shape) < density)).astype(dtype)

    make = getattr(sp, kind)
    return {
        "sp": sp,
        "np": np,
        "a": make(table(5, 7)),
        "b": make(table(5, 7)),
        "q": make(table(5, 5)),
        "d": table(5, 7),
    }


def assert_same(own, theirs, case):
    if isinstance(theirs, tuple | list):
        assert len(own) == len(theirs), case
        for pair in zip(own, theirs, strict=True):
            assert_same(*pair, case)
        return
    if scipy.sparse.issparse(theirs):
        assert (type(own).__name__, own.shape) == (type(theirs).__name__, theirs.shape), case
        own, theirs = own.to_scipy().toarray(), theirs.toarray()
    assert isinstance(own, np.matrix) == isinstance(theirs, np.matrix), case
    own, theirs = np.asarray(own), np.asarray(theirs)
    assert own.shape == theirs.shape, case
    assert own.dtype == theirs.dtype or own.dtype.kind == theirs.dtype.kind == "i", case
    np.testing.assert_allclose(own, theirs, rtol=1e-6, atol=1e-12, err_msg=case)


def compare(text, device="cpu", **options):
    with sm.Device(device):
        own, theirs = operands(sparse, **options), operands(scipy.sparse, **options)
        for case in cases(text):
            assert_same(eval(case, own), eval(case, theirs), case)


@pytest.mark.parametrize("kind", CLASSES)
def test_each_class(kind):
    compare(OF_ANY_FORMAT + OF_REAL_VALUES + ("" if "coo" in kind else OF_COMPRESSED), kind=kind)


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i8", "f4", "c8"])
def test_each_type(dtype):
    compare(OF_ANY_FORMAT + OF_COMPRESSED + ("" if dtype == "c8" else OF_REAL_VALUES), dtype=dtype)


@pytest.mark.parametrize("seed, density", list(enumerate([0, 0.05, 0.15, 0.7, 1, 1])))
def test_any_pattern(seed, density):
    compare(OF_ANY_FORMAT + OF_REAL_VALUES + OF_COMPRESSED, kind=CLASSES[seed % 4], seed=seed, density=density)


def test_smelta_arrays_as_operands():
    with sm.Device("cpu"):
        own, theirs = operands(sparse), operands(scipy.sparse)
        own["d"] = sm.asarray(own["d"])
        for case in cases("d + a; d - a; d * a; d == a; d < a; d.T @ a; d[0, 0] * a; a / d.max(); a[:, d[0] != 0]"):
            assert_same(eval(case, own), eval(case, theirs), case)


def test_indices_past_32_bits():
    results = []
    for sp in (sparse, scipy.sparse):
        with sm.Device("cpu"):
            a = sp.csr_array(([1, 2, 3], ([0, 2, 2], [2**33, 1, 2**34])), (3, 2**35))
            b = sp.csr_array(([4, 5], ([0, 2], [0, 2**34])), a.shape)
            parts = [
                a + b,
                a * b,
                a[::-1, 2**32 :],
                sp.triu(a),
                sp.hstack([a, b]),
                sp.kron(a, [[1, 2]], "coo"),
                a.reshape(6, -1),
            ]
            results.append([a[2, 2**34], a.diagonal(-1), a.sum(1), *[(x.shape, *sp.find(x)) for x in parts]])
    assert_same(*results, "")


def test_each_device(device):
    compare(ON_EVERY_DEVICE, device, dtype="f4")


def test_constructions():
    compare(CONSTRUCTIONS)


def test_arrays_with_one_axis():
    compare("(v := a[1])\n" + OF_VECTORS)


def test_diagonals():
    compare(OF_DIAGONALS)
    with pytest.raises(ValueError, match="read-only"):
        sparse.diags([1.0, 2], [0, 1], (3, 3), device="cpu").data[1] *= 2


def test_every_format_is_a_sparse_matrix_that_pickles():
    for format in ("dia", "lil", "dok", "bsr"):
        a = pickle.loads(pickle.dumps(sparse.csr_matrix([[1.0, 2], [0, 3]], device="cpu").asformat(format)))
        assert isinstance(a, sparse.spmatrix) and not isinstance(a, sparse.sparray) and a.format == format
        assert type(a.tocsr()) is sparse.csr_matrix and sparse.linalg.spsolve(a, [3, 3]).tolist() == [1, 1]
    x = sparse.linalg.spsolve(scipy.sparse.csc_matrix(np.eye(2)), scipy.sparse.eye(2, format="csc"))
    assert type(x) is sparse.csc_matrix


def test_threads_that_assign_to_different_entries_lose_nothing():
    a = sparse.eye_array(5000, format="csr", device="cpu")
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda row: a.__setitem__((row, row), 7), range(200)))
    assert a.sum() == 5000 + 6 * 200


@pytest.mark.parametrize("kind", ["csr_array", "csc_matrix"])
@pytest.mark.parametrize("case", cases(CHANGES + CHANGES_TO_OTHER_FORMATS))
def test_changes_reach_the_next_product(kind, case):
    results = []
    for sp in (sparse, scipy.sparse):
        with sm.Device("cpu"):
            names = operands(sp, kind)
            names["a"] @ np.ones(7)
            exec(re.sub(r", ([ac]\b)", r"; \1", case), names)
            results.append([a := names["a"], a.nnz, a @ np.arange(a.shape[1])])
    assert_same(*results, case)


@pytest.mark.parametrize("dtype", ["?", "i2", "f4", "f8", "c16"])
def test_long_and_uneven_rows(dtype):
    rng = np.random.default_rng(1)
    places = (np.array([[300], [4000]]) * rng.random((2, 2, 40_000)) ** 3).astype(np.int32)
    theirs = [
        scipy.sparse.csr_array((rng.integers(1, 9, 40_000).astype(dtype), tuple(each)), (300, 4000)) for each in places
    ]
    own = [sparse.csr_array(each, device="cpu") for each in theirs]
    for case in cases(ON_LONG_ROWS):
        results = [eval(case, {"sp": sp, "a": a, "b": b}) for sp, (a, b) in [(sparse, own), (scipy.sparse, theirs)]]
        assert_same(*results, case)


@pytest.mark.parametrize(
    "case, error, words",
    [
        ("sp.csr_array(([1, 2], [0, 9], [0, 2]), (1, 3))", ValueError, "entry 1 has the column index 9"),
        ("sp.csc_array(([1, 2], [0, 9], [0, 2]), (3, 1))", ValueError, "entry 1 has the row index 9"),
        ("sp.coo_matrix(([1], ([2**32], [0])), (3, 3))", ValueError, "row index 4294967296"),
        ("sp.coo_array(([1], ([0], [-1])))", ValueError, "column index -1"),
        ("sp.coo_array(([1], ([0.5], [0])), (2, 2))", TypeError, "must be integers"),
        ("sp.csr_array(([1], [0], [0, 1, 0]), (2, 2))", ValueError, "must not fall"),
        ("sp.csr_array(d.astype('f2'))", TypeError, "float16"),
        ("sp.csr_array((-1, 2))", ValueError, "negative"),
        ("a.indices[0] = 7; a @ d[0]", ValueError, "entry 0 has the column index 7"),
        ("a.data = a.data[1:]; a @ d[0]", ValueError, "values have"),
        ("a[5]", IndexError, "5 is out of range for a matrix with 5 rows"),
        ("a[:, [0, -8]]", IndexError, "-8 is out of range"),
        ("a[[0, 9], [0, 0]] = 1", IndexError, "9 is out of range"),
        ("a[[True, False]]", IndexError, "mask"),
        ("a + q", ValueError, "differ"),
        ("a + 1", NotImplementedError, "fill"),
        ("a @ b", ValueError, "don't fit"),
        ("sp.hstack([a, b.T])", ValueError, "has 7 rows"),
        ("sp.diags([[1, 2]], [0], (3, 3))", ValueError, "has 3 elements"),
        ("sp.diags([1, 2], [0, 0], (3, 3))", ValueError, "twice"),
    ],
)
def test_errors_name_their_cause(case, error, words):
    with sm.Device("cpu"), pytest.raises(error, match=words):
        exec(case, operands(sparse))


def test_memory_that_another_library_writes_is_read_anew():
    values = np.ones(2)
    a = sparse.csr_array((sm.from_dlpack(values), [0, 1], [0, 1, 2]))
    before = a @ np.ones(2)
    values[0] = 5
    assert (before.tolist(), (a @ np.ones(2)).tolist()) == ([1, 1], [5, 1])


def test_a_transpose_is_sorted_once():
    device = "cpu"
    a = sparse.random_array((900, 800), density=0.3, format="csr", dtype="f4", rng=1, device=device)
    x, kept = sm.ones(900, sm.float32, device=device), a.T

    def launches(matrix):
        before = sm.stats(device).launches
        sm.eval(matrix @ x)
        sm.synchronize()
        return sm.stats(device).launches - before

    for _ in range(4):
        launches(kept)
    assert launches(a.T) == launches(kept)


def test_random_entries():
    a = sparse.random(40, 50, 0.1, rng=3, device="cpu")
    assert (type(a), a.nnz, a.tocsr().nnz) == (sparse.coo_matrix, 200, 200)
    assert 0 <= a.data.min() and a.data.max() < 1
    assert (a != sparse.random(40, 50, 0.1, random_state=3, device="cpu")).nnz == 0
    assert sparse.random_array((10**9, 10**9), density=1e-17, data_sampler=lambda size: np.ones(size)).sum() == 10


@pytest.mark.parametrize("kind", CLASSES)
def test_copies_keep_the_class_and_the_device(kind, device):
    a = getattr(sparse, kind)(np.eye(2, 3, dtype="f4"), device="cpu").to_device(device)
    for other in (pickle.loads(pickle.dumps(a)), copy.copy(a), copy.deepcopy(a)):
        assert (type(other), other.device) == (type(a), device)
        assert other.get().toarray().tolist() == [[1, 0, 0], [0, 1, 0]]


def test_scipy_is_not_needed():
    program = """if True:
        import sys
        import smelta as sm
        assert "smelta.scipy" not in sys.modules
        sys.modules["scipy"] = None
        assert (sm.scipy.sparse.eye(2, device="cpu") @ [3, 4]).tolist() == [3, 4]
        sm.scipy.sparse.lil_matrix((2, 2))
    """
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "format lil needs SciPy" in result.stderr
