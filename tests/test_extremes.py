"""Special values, the ends of a type's range, and arguments of narrow types give what NumPy gives."""

import numpy as np
import pytest

import smelta as sm
from support import assert_matches, calls, nearest, require

nan, inf = np.nan, np.inf
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def assert_close(found, expected, rtol=1e-5):
    """Each part of a complex number counts by itself."""
    found, expected = np.asarray(found), np.asarray(expected)
    assert found.shape == expected.shape
    for part in (np.real, np.imag):
        np.testing.assert_allclose(part(found), part(expected), rtol, 1e-6)


# `n` is 4, 0, 100 and so on, as that type of integer.
TYPED = calls("""
    xp.hanning(n(4)); xp.hamming(n(100)); xp.blackman(n(5)); xp.bartlett(n(0))
    xp.linspace(n(5), n(1), n(3), retstep=True)[1]; xp.linspace(xp.zeros(2), 1, n(0)); xp.triu_indices(n(3), n(0))[1]
    xp.tri(n(3), n(2), n(0)); xp.indices((n(2), n(100))); xp.round(xp.arange(3.0) / 3, n(2))
    xp.polyfit(xp.arange(4.0), xp.arange(4.0), n(1)); xp.roll(xp.arange(3), n(100))
    xp.cov(xp.arange(300.0), ddof=n(1)); xp.gradient(xp.arange(3.0), n(100)); xp.pad(xp.arange(3), n(100), "wrap")
""")


@pytest.mark.many_kernels
@pytest.mark.parametrize("call", TYPED)
def test_an_integer_argument_never_wraps_in_its_own_type(device, call):
    expected = eval(call, {"xp": np, "n": int})
    with device:
        for n in (np.uint8, np.int8, np.uint32, np.uint64, lambda value: sm.asarray([value], "uint8")[0]):
            assert_close(eval(call, {"xp": sm, "n": n}), expected, 1e-4)


@pytest.mark.parametrize("edge_order", [1, 2])
@pytest.mark.parametrize("spacing", [2, [0, 2, 4, 6, 8], [0, 1, 4, 6, 9], [9, 7, 4, 1, 0]], ids=str)
def test_a_gradient_spreads_no_further_than_numpys(device, spacing, edge_order):
    rows = np.float32([[1, 2, nan, 5, 7], [inf, 2, 3, 5, 7], [1, 2, 3, -inf, 7], [1, 2, inf, 5, 7]])
    found = sm.gradient(sm.asarray(rows, device=device), spacing, axis=1, edge_order=edge_order)
    assert_close(found, np.gradient(rows, spacing, axis=1, edge_order=edge_order))


def test_a_gradient_over_time_stamps(device):
    stamps, values = 1_700_000_000_000_000_000 + np.array([0, 1, 3, 4]), np.float32([0, 2, 6, 8])
    assert_close(sm.gradient(sm.asarray(values, device=device), stamps), [2, 2, 2, 2])


def test_one_part_of_a_complex_number_never_spoils_the_other(device):
    a = np.array([complex(1.25, inf), complex(nan, 1.25), complex(-inf, 0.5), 1 + 2j], "complex64")
    z = sm.asarray(a, device=device)
    assert_close(sm.round(z, 1), np.round(a, 1))
    assert_close(sm.nan_to_num(z, nan=inf, posinf=nan), np.nan_to_num(a, nan=inf, posinf=nan))
    assert_close(sm.vander(z, 2), np.vander(a, 2))
    assert_close(sm.cumprod(z[::-1])[:2], np.cumprod(a[::-1])[:2])


@pytest.mark.parametrize("values", [lambda n: np.linspace(0, 2.5e16, n), lambda n: (np.arange(n) >= n // 16) * 3e16])
def test_a_variance_overflows_no_sooner_than_numpys(device, values):
    host = values(2**22).astype("float32")
    x = sm.asarray(host, device=device)
    assert_close(x.var(), host.var(dtype="float64"), 1e-4)
    assert (x * 4).var().item() == (host * 4).var() == inf


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_a_product_overflows_only_if_a_running_product_does(device, dtype):
    for pair, repeats in [((2, -0.5), 50_001), ((2.0**100, 2.0**-100), 9), ((2.0**-60, 2.0**60), 600)]:
        host = np.tile(np.array(pair, dtype), repeats)
        x = sm.asarray(host, device=device)
        assert_close(x.prod(), host.prod())
        assert_close(sm.stack([x, x], 1).prod(0), [host.prod()] * 2)


def test_a_short_product_leaves_the_range_where_numpys_does(device):
    host = np.float32([[1e30, 1e30, 1e-30], [1e-30, 1e-30, 1e30], [1e30, 1e-30, 3]])
    assert_matches(sm.asarray(host, device=device).prod(1), host.prod(1))


@pytest.mark.parametrize("axis", [0, 1])
def test_running_products_may_cross_the_whole_range(device, axis):
    row = np.ones(6000, "float32")
    row[0], row[3001:3005], row[5001:5005] = 2.0**-120, -1.5 * 2.0**59, 2.0**-59
    host = np.moveaxis(np.stack([row, 1 / row]), 1, axis)
    np.testing.assert_allclose(sm.cumprod(sm.asarray(host, device=device), axis), np.cumprod(host, axis), 1e-5)


@pytest.mark.many_kernels
@pytest.mark.parametrize("p", [1, -1, inf, "fro", 2, None])
def test_a_singular_matrix_has_an_infinite_condition_number(device, p):
    host = np.float32([[[1, 0], [2, 0]], [[2, 1], [1, 3]], [[0, 0], [0, 0]]])
    assert_close(sm.linalg.cond(sm.asarray(host, device=device), p), np.linalg.cond(host, p))
    assert sm.linalg.cond(sm.asarray(host[0], device=device), p).item() == inf


@pytest.mark.parametrize("mask", [True, np.True_, [True], [[True, False, True]]], ids=str)
def test_a_mask_that_deletes_must_match_the_axis(device, mask):
    for x in (np.arange(3), sm.arange(3, device=device)):
        with pytest.raises(ValueError):
            np.delete(x, mask)


def line(dtype, count=10**6):
    t = np.linspace(0, 10, count)
    return np.stack([np.ones(count), t], 1).astype(dtype), (2 * t + 5).astype(dtype)


@pytest.mark.many_kernels
@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64"])
def test_a_long_straight_line_is_fitted(device, dtype):
    require(device, dtype)
    a, b = (sm.asarray(host, device=device) for host in line(dtype))
    fit = sm.linalg.lstsq(a, b)
    assert (fit.solution.dtype, fit.rank.item(), fit.residuals.dtype) == (dtype, 2, np.finfo(dtype).dtype)
    assert_close(fit.solution, [5, 2], 1e-3)
    assert_close(sm.linalg.pinv(a) @ b, [5, 2], 1e-3)


@pytest.mark.many_kernels
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("scale", [1e-4, 1e-9, 1e-13, 0])
def test_tolerances_are_numpys(device, dtype, scale):
    require(device, "float64")
    host, b = line(dtype, 20_000)
    host[:, 1] *= scale
    a = sm.asarray(host, device=device)
    assert sm.linalg.matrix_rank(a).item() == np.linalg.matrix_rank(host)
    for options in ({}, {"rtol": None}, {"rcond": 1e-6}):
        found, expected = np.asarray(sm.linalg.pinv(a, **options)), np.linalg.pinv(host, **options)
        np.testing.assert_allclose(found, expected, atol=1e-2 * abs(expected).max(), strict=True)
    for rcond in (None, -1, 1, 1e-6):
        assert sm.linalg.lstsq(a, sm.asarray(b, device=device), rcond).rank.item() == np.linalg.lstsq(host, b, rcond)[2]


@pytest.mark.many_kernels
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("rows", "columns", "rank"), [(20_000, 10, 4), (50, 300, 5), (100, 100, 1), (3, 3, 2)])
def test_rounding_never_passes_for_a_singular_value(device, dtype, rows, columns, rank):
    rng = np.random.default_rng(0)
    host = (rng.integers(-5, 6, (rows, rank)) @ rng.integers(-5, 6, (rank, columns))).astype(nearest(device, dtype))
    a, expected = sm.asarray(host, device=device), np.linalg.pinv(host.astype(float), 1e-10)
    np.testing.assert_allclose(sm.linalg.pinv(a), expected, atol=1e-4 * abs(expected).max())
    assert sm.linalg.lstsq(a, a[:, 0]).rank.item() == sm.linalg.matrix_rank(a).item() == rank


def test_numpys_descending_sort_puts_nan_last(device):
    """The option is as in NumPy 2.6. The protocol is called directly, since older ones refuse it themselves."""
    x = sm.asarray([1, nan, 3, 1], "float32", device=device)

    def descending(function, x):
        return x.__array_function__(function, [sm.Array], [x], {"descending": True})

    assert_matches(descending(np.sort, x), np.float32([3, 1, 1, nan]))
    assert descending(np.argsort, x).tolist() == [2, 0, 3, 1]
    assert descending(np.sort, sm.asarray([0, 255, 7], "uint8", device=device)).tolist() == [255, 7, 0]
    if hasattr(np, "top_k"):
        for mode in ("largest", "smallest"):
            assert_matches(np.top_k(x, 2, mode=mode)[0], np.top_k(np.asarray(x), 2, mode=mode)[0])
