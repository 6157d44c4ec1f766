"""Products of sparse matrices in each of their storages, and triangular solves."""

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg

import smelta as sm
from smelta.scipy import sparse
from smelta.scipy.sparse.linalg import spsolve_triangular
from sparse_structures import assert_same_matrix, diffusion, scattered, with_values
from support import assert_matches, assert_same_bits, counting, marked, nearest, random, run_python, whole

LENGTHS = np.random.default_rng(0)
# The third product is the first to read a packed matrix.
PRODUCTS = 3

STRUCTURES = {
    "symmetric diagonals": diffusion(13, 11, 7),
    "diagonals": sp.diags_array([1.0, 2.0, 3.0], offsets=[-40, 1, 70], shape=(700, 900)).tocsr(),
    "band": scattered(np.full(701, 8), 701, reach=200),
    "far columns": scattered(np.full(701, 8), 100_000),
    "uneven rows": scattered(LENGTHS.choice([0, 0, 1, 2, 3, 40], 2100), 3000),
    "one huge row": scattered([0, 2, 5000, 0, *[3] * 100, 70, 0], 200_000),
    "few long rows": scattered(np.full(40, 7000), 1_000_000),
    "one entry": scattered([0, 1, 0], 1),
    "no entries": sp.csr_array((5, 7)),
}


def filled(name, dtype):
    """Small whole numbers other than zero, so that any order of the sums gives the same."""
    matrix = STRUCTURES[name]
    values = matrix.data.astype(dtype) if "symmetric" in name else whole(matrix.nnz, dtype)
    return with_values(matrix, np.where(values == 0, np.ones((), dtype), values))


def check_products(device, name, dtype, columns):
    host = filled(name, dtype)
    a = sparse.csr_array(host, device=device)
    for seed in range(PRODUCTS):
        x = whole((host.shape[1], *columns), dtype, seed)
        assert_matches(a @ sm.asarray(x, device=device), host @ x, signed_zeros=False)


@pytest.mark.kernels
@pytest.mark.parametrize("name", [*list(STRUCTURES)[:3], *marked("slow_to_simulate", *list(STRUCTURES)[3:])])
def test_products_with_a_vector(device, name):
    check_products(device, name, "float32", ())


@pytest.mark.parametrize(
    ("name", "dtype", "columns"),
    [("diagonals", "complex64", 3), ("band", "int32", 47), ("one huge row", "float32", 2), ("band", "complex64", 1)],
)
def test_products_with_a_matrix(device, name, dtype, columns):
    check_products(device, name, dtype, (columns,))


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float32", "float64", "complex64", "complex128"])
def test_every_type_and_storage_on_the_cpu(dtype):
    for name in STRUCTURES:
        for columns in [(), (0,), (1,), (47 if STRUCTURES[name].shape[1] < 9999 else 2,)]:
            check_products("cpu", name, dtype, columns)


@pytest.mark.parametrize("host", [diffusion(200, 200), STRUCTURES["band"], STRUCTURES["one huge row"]])
def test_every_product_has_the_same_bits_and_so_have_the_sums_around_it(device, host):
    a = sparse.csr_array(with_values(host, random(host.nnz, "float32")), device=device)
    x = sm.asarray(random(host.shape[1], "float32"), device=device)
    first = None
    for _ in range(PRODUCTS):
        product = a @ x
        total = (product * x[: host.shape[0]]).sum()
        sm.eval(product, total)
        first = np.append(product, total) if first is None else first
        assert_same_bits(np.append(product, total), np.asarray(first))


@pytest.mark.parametrize("name", ["diagonals", "band"])
@pytest.mark.parametrize("stores_a_zero", [False, True])
def test_a_nan_reaches_just_the_rows_that_store_its_column(device, name, stores_a_zero):
    host = filled(name, "float32")
    if name == "diagonals":
        host.data[::9] = 0
        host.eliminate_zeros()
    host.data[::50] *= not stores_a_zero
    x = np.where(np.arange(host.shape[1]) % 11 == 0, np.nan, 1).astype("float32")
    a = sparse.csr_array(host, device=device)
    for _ in range(PRODUCTS):
        assert_matches(a @ sm.asarray(x, device=device), host @ x, signed_zeros=False)


def test_a_stored_zero_isnt_the_mirror_image_of_no_entry():
    host = diffusion(100)
    host[5, 6] = host[6, 5] = 0
    host = sp.coo_array(host)
    host = sp.csr_array((np.delete(host.data, 16), np.delete(host.coords, 16, axis=1)))
    a, x = sparse.csr_array(host, device="cpu"), np.where(np.isin(np.arange(100), [5, 6]), np.inf, 1)
    for _ in range(PRODUCTS):
        assert_matches(a @ x, host @ x, signed_zeros=False)


def test_products_from_the_left_transposed_and_of_views(device):
    host = filled("band", "float32")[:600]
    a, x = sparse.csr_array(host, device=device), whole((3, 1300), "float32")
    on_device = sm.asarray(x, device=device)
    assert_matches(on_device[:, :600] @ a, x[:, :600] @ host, signed_zeros=False)
    assert_matches(a.T @ on_device[1, :99:-2], host.T @ x[1, :99:-2], signed_zeros=False)
    assert_matches(a @ (on_device[2, 5:706] * 1j), host @ (x[2, 5:706] * 1j), signed_zeros=False)


@pytest.mark.parametrize(
    "formula",
    [
        "(a @ m).sum(axis=0)",
        "(a @ m).max(axis=1)",
        "(a @ m).T * 2",
        "(a @ x)[::-3] + 1",
        "(a @ x)[5] * x",
        "(a @ x)[:, None] + m",
        "(a @ x)[:1000].reshape(-1, 8).sum(axis=1)",
        "np.concatenate([a @ x, x])",
        "np.roll(a @ x, 3) - a @ (a @ x)",
        "np.cumsum(a @ x)",
        "m @ m[:5] + a @ m",
        "(x.__setitem__(slice(None), a @ x), x)[1]",
    ],
)
@pytest.mark.many_kernels
def test_a_product_within_other_work(device, formula):
    host = diffusion(101, 100).astype("float32")
    operands = {"x": whole(host.shape[0], "float32"), "m": whole((host.shape[0], 5), "float32")}
    a = sparse.csr_array(host, device=device)
    expected = eval(formula, {"np": np, "a": host, **{name: array.copy() for name, array in operands.items()}})
    for _ in range(PRODUCTS):
        on_device = {name: sm.asarray(array, device=device) for name, array in operands.items()}
        assert_matches(eval(formula, {"np": sm, "a": a, **on_device}), expected, signed_zeros=False)


@pytest.mark.parametrize(
    ("make", "storage"),
    [(lambda: diffusion(300, 300), "diagonals"), (lambda: scattered(np.full(90_000, 12), 90_000, reach=900), "")],
)
def test_a_residuals_norm_stores_no_vector(device, make, storage):
    host = make().astype("float32")
    b = whole(host.shape[0], "float32")
    a, x = sparse.csr_array(host, device=device), sm.asarray(b, device=device)
    for _ in range(PRODUCTS):
        assert_matches(a @ x, host @ b, signed_zeros=False)
    norm = sm.linalg.norm(x - a @ x)
    plan = sm.explain(norm)
    assert "1 kernel" in plan and f"sparse_{storage}" in plan, plan
    with counting(device) as counts:
        assert float(norm) == pytest.approx(np.linalg.norm((b - host @ b).astype(float)), rel=1e-5)
    assert counts.launches <= 2 and counts.bytes < b.nbytes / 8


def test_columns_past_32_bits(device):
    width = 2**40
    a = sparse.csr_array(([1.0, 2.0, 4.0], [5, width - 1, 2**33], [0, 2, 3]), (2, width), "float32", device=device)
    ones = sm.broadcast_to(sm.asarray([3.0], dtype="float32", device=device), (width,))
    assert (a @ ones).tolist() == [9, 12]
    product = sparse.csr_array(np.float32([[2, 1]]), device=device) @ a
    assert (product.indices.tolist(), product.data.tolist()) == ([5, 2**33, width - 1], [2, 4, 4])


@pytest.mark.parametrize(
    ("left", "right", "dtype"),
    [
        *marked("kernels", ([5] * 70, [0, 3, 9] * 30, "float32"), ([0, 40] * 9, [2] * 90, "complex64")),
        ([300, 0, 7], [20] * 400, "int32"),
        ([3, 3], [0] * 9, "float32"),
    ],
)
def test_sparse_times_sparse(device, left, right, dtype):
    factors = [scattered(left, len(right)), scattered(right, 5000 if len(right) > 99 else 60, seed=1)]
    left, right = (with_values(factor, whole(factor.nnz, dtype)) for factor in factors)
    product = sparse.csr_array(left, device=device) @ sparse.csr_array(right, device=device)
    assert_same_matrix(product, left @ right)


@pytest.mark.parametrize("seed", range(20))
def test_random_sparse_products_on_the_cpu(seed):
    rng = np.random.default_rng(seed)
    height, depth, width = *rng.integers(1, 60, 2), rng.choice([1, 70, 10_000, 10_000, 10_000_000])
    dtype = rng.choice(["bool", "int8", "int64", "float64", "complex128"])
    factors = [
        scattered(rng.integers(0, 2 + seed, rows), columns, seed=seed)
        for rows, columns in [(height, depth), (depth, width)]
    ]
    left, right = (with_values(factor, whole(factor.nnz, dtype, seed)) for factor in factors)
    ours = [sparse.csr_array(factor, device="cpu") for factor in (left, right)]
    assert_same_matrix(ours[0] @ ours[1], left @ right)
    assert_same_matrix(ours[0].T @ ours[0], left.T @ left)
    if width <= 10_000:
        assert_same_matrix(ours[1].T @ ours[0].T, right.T @ left.T)


def test_a_product_whose_terms_would_not_fit_in_memory(device):
    code = f"""
        import scipy.sparse as sp
        from smelta.scipy import sparse
        rng = np.random.default_rng(0)
        left = sp.csr_array(np.float32(rng.integers(0, 3, (7, 1500))))
        columns = np.sort(rng.permuted(np.tile(np.arange(300) * 100_000, (1500, 1)), axis=1)[:, :200])
        right = sp.csr_array((np.ones(columns.size, "float32"), columns.ravel(), np.arange(1501) * 200))
        product = sparse.csr_array(left, device="{device}") @ sparse.csr_array(right, device="{device}")
        print((product.get() != left @ right).nnz, product.nnz)
    """
    assert run_python(code, SMELTA_MEMORY_LIMIT="24M") == "0 2100"


@pytest.mark.parametrize(
    ("lower", "unit", "dtype", "columns"),
    [
        *marked("kernels", (True, False, "float32", ()), (False, True, "complex64", (3,))),
        (False, False, "float64", (20,)),
    ],
)
def test_triangular_solves(device, lower, unit, dtype, columns):
    dtype = nearest(device, dtype)
    pattern = scattered(np.full(600, 4), 600, reach=300) + diffusion(600)
    whole_matrix = with_values(pattern, random(pattern.nnz, dtype) / 64) + sp.eye_array(600, dtype=dtype) * 3
    triangle = sp.csr_array((sp.tril if lower else sp.triu)(whole_matrix))
    b = random((600, *columns), dtype)
    expected = scipy.sparse.linalg.spsolve_triangular(triangle, b, lower, unit_diagonal=unit)
    x = spsolve_triangular(sparse.csr_array(whole_matrix, device=device), b, lower, unit_diagonal=unit)
    assert_matches(x, expected.astype(dtype), ulps=16, floor=abs(expected).max())


def test_a_singular_triangle_is_refused():
    with pytest.raises(np.linalg.LinAlgError, match="row 1"):
        spsolve_triangular(sparse.csr_array([[1, 0], [2, 0]], device="cpu"), [1, 2])
    assert spsolve_triangular(sparse.csr_array([[2, 0], [2, 1]], device="cpu"), [1, 2]).tolist() == [0.5, 1]
