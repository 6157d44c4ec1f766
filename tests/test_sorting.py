"""Sorts, and what is built on them."""

import numpy as np
import pytest

import smelta as sm
from support import REALS, assert_matches, nearest, random, require, run_python, stable_order

METHODS = """linear lower higher nearest midpoint inverted_cdf averaged_inverted_cdf closest_observation
interpolated_inverted_cdf hazen weibull median_unbiased normal_unbiased""".split()


def with_ties(shape, dtype, seed=0):
    """Few distinct values, with every special one among them."""
    pool = random(12, dtype, seed)
    if pool.dtype.kind == "f":
        pool[:6] = [np.nan, -np.nan, 0.0, -0.0, np.inf, -np.inf]
    return np.random.default_rng(seed).choice(pool, shape)


def order_along(a, axis=-1, descending=False):
    return np.moveaxis(stable_order(np.moveaxis(a, axis, -1), descending), -1, axis)


@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.many_kernels
def test_every_real_type_sorts_stably(device, dtype):
    require(device, dtype)
    a = with_ties((3, 29), dtype)
    for descending in (False, True):
        order = order_along(a, descending=descending)
        values, indices = sm.sort_by_key(
            sm.asarray(a, device=device), sm.arange(29, device=device), descending=descending
        )
        assert_matches(values, np.take_along_axis(a, order, -1))
        assert_matches(indices, order)


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.many_kernels
def test_sorts_run_along_any_axis_of_a_view(device, descending):
    whole = with_ties((6, 20, 19), "float32")
    a, x = whole[1:, ::-1], sm.asarray(whole, device=device)[1:, ::-1]
    for axis in (0, 1, -1):
        order = order_along(a, axis, descending)
        assert_matches(sm.argsort(x, axis=axis, descending=descending), order)
        assert_matches(sm.sort(x, axis=axis, descending=descending), np.take_along_axis(a, order, axis))


def test_nan_comes_last_whatever_its_sign(device):
    for nan in (np.nan, -np.nan):
        x = sm.asarray([3, nan, 1, -np.inf, 2], dtype=sm.float32, device=device)
        assert_matches(sm.sort(x), np.float32([-np.inf, 1, 2, 3, np.nan]))
        assert sm.argsort(x).tolist() == [3, 2, 4, 0, 1]


@pytest.mark.parametrize("n", [1025, 8193, 32000])
@pytest.mark.many_kernels
def test_argsort_has_no_size_limit(device, n):
    backwards = np.arange(n)[::-1]
    assert_matches(sm.argsort(sm.asarray(backwards, dtype=sm.float32, device=device)), backwards)


@pytest.mark.many_kernels
def test_values_of_any_type_move_with_their_keys(device):
    keys = with_ties((9, 4), "float32")
    for values in (random((9, 4), "complex64"), random((9, 1), "int8")):
        _, moved = sm.sort_by_key(sm.asarray(keys, device=device), sm.asarray(values, device=device), axis=0)
        assert_matches(moved, np.take_along_axis(values, order_along(keys, 0), 0))


@pytest.mark.many_kernels
def test_the_sort_method_works_in_place_and_through_a_view(device):
    a = random((4, 6), "float32")
    x = sm.asarray(a, device=device)
    before = x.copy()
    assert_matches(np.argsort(x, axis=None), np.argsort(a, axis=None))
    assert x[1:3].sort() is None
    assert_matches(before, a)
    a[1:3].sort()
    assert_matches(x, a)


@pytest.mark.parametrize("shape", [(0,), (3, 0), (0, 3), (3, 1)])
def test_nothing_to_sort(device, shape):
    a, x = np.ones(shape, "float32"), sm.ones(shape, dtype=sm.float32, device=device)
    assert_matches(sm.sort(x), a)
    assert_matches(sm.argsort(x), np.argsort(a))
    assert_matches(sm.top_k(x, 0).indices, np.argsort(a)[..., :0])


@pytest.mark.parametrize(("shape", "k", "axis"), [((3, 29), 29, -1), ((2, 1003), 3, 1), ((70_001, 2), 2, 0)])
@pytest.mark.many_kernels
def test_top_k_is_the_start_of_a_stable_descending_sort(device, shape, k, axis):
    distinct, late = random(shape, "float32"), np.zeros(shape, "float32")
    np.moveaxis(late, axis, 0)[-1] = np.nan
    for a in (distinct, with_ties(shape, "float32"), distinct.round().clip(max=9), late):
        order = np.take(order_along(a, axis, descending=True), range(k), axis)
        values, indices = sm.top_k(sm.asarray(a, device=device), k, axis)
        assert_matches(indices, order)
        assert_matches(values, np.take_along_axis(a, order, axis))


@pytest.mark.many_kernels
def test_top_k_has_no_size_limit(device):
    assert sm.top_k(sm.arange(1000, dtype=sm.float32, device=device), 257).indices.tolist() == [*range(999, 742, -1)]


@pytest.mark.many_kernels
def test_results_do_not_keep_the_sorted_rows(device):
    x = sm.asarray(random((200, 500), "float32"), device=device)
    before = sm.stats(device).bytes_in_use
    results = [*sm.top_k(x, 2), sm.median(x, axis=1), sm.quantile(x, 0.3, axis=1, method="lower")]
    assert sm.stats(device).bytes_in_use - before < x.nbytes / 10, results


@pytest.mark.many_kernels
def test_medians(device):
    a = random((3, 4, 5), "float32")
    a[1, 2, 3] = np.nan
    x = sm.asarray(a, device=device)
    for axis, keepdims in [(None, False), (1, True), ((2, 0), False)]:
        assert_matches(sm.median(x, axis, keepdims=keepdims), np.median(a, axis, keepdims=keepdims))
    assert_matches(sm.median(x[:, :0], axis=1), np.full((3, 5), np.nan, "float32"))
    assert_matches(sm.median(sm.asarray([127, 126], dtype=sm.int8, device=device)), nearest(device, "f8").type(126.5))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.many_kernels
def test_quantiles_have_numpys_bits(device, method):
    a, q = random((3, 20), "float32"), np.linspace(0, 1, 41)
    a[1, 7] = np.nan
    x = sm.asarray(a, device=device)
    assert_matches(sm.quantile(x, 0.33, 1, method=method), np.quantile(a, 0.33, 1, method=method))
    require(device, "float64")
    assert_matches(sm.quantile(x, q, 1, method=method), np.quantile(a, q, 1, method=method))


@pytest.mark.many_kernels
def test_the_axes_of_q_come_first(device):
    a, q = random((3, 4, 5), "float32"), np.float32([[0.25], [0.5]])
    found = sm.quantile(sm.asarray(a, device=device), sm.asarray(q, device=device), (0, 2), keepdims=True)
    assert_matches(found, np.quantile(a, q, (0, 2), keepdims=True))
    assert sm.quantile(sm.asarray([-100, 100], dtype=sm.int8, device=device), 0.75).item() == 50


@pytest.mark.parametrize("side", ["left", "right"])
def test_searchsorted_agrees_with_sort(device, side):
    a, needles = with_ties(50, "float32"), with_ties((4, 9), "float32")
    x, order = sm.asarray(a, device=device), order_along(a)
    found = sm.searchsorted(x, sm.asarray(needles, device=device), side=side, sorter=sm.asarray(order, device=device))
    assert_matches(found, np.searchsorted(a[order], needles, side))
    assert_matches(x[order].searchsorted(0, side), np.searchsorted(a[order], 0, side))
    assert_matches(sm.searchsorted(x[:0], x, side=side), np.zeros(50, int))


@pytest.mark.many_kernels
def test_searchsorted_compares_mixed_types_exactly(device):
    x = sm.asarray([-5, 2**62, 2**62 + 1, 2**63 - 1], device=device)
    needles = sm.asarray([0, 2**62 + 1, 2**63, 2**64 - 1], dtype=sm.uint64, device=device)
    assert sm.searchsorted(x, needles).tolist() == [1, 2, 4, 4]
    assert [sm.searchsorted(x, needle).item() for needle in (-(2**70), -4.5, 2**70)] == [0, 1, 4]


@pytest.mark.parametrize(("dtype", "count"), [("float32", 0), ("float32", 3), ("float32", 40), ("complex64", 40)])
@pytest.mark.many_kernels
def test_isin(device, dtype, count):
    a = with_ties((5, 8), dtype)
    values = np.resize(a.flat[:5], count)
    x, among = sm.asarray(a, device=device), sm.asarray(values, device=device)
    assert_matches(sm.isin(x, among), np.isin(a, values))
    assert_matches(sm.isin(x, among, invert=True), ~np.isin(a, values))


def test_isin_takes_a_number_on_either_side(device):
    x = sm.asarray([1, 2], dtype=sm.int8, device=device)
    assert [sm.isin(x, 2).tolist(), sm.isin(2, x).tolist(), sm.isin(258, x).tolist()] == [[False, True], True, False]


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
@pytest.mark.parametrize("shape", [(6, 7), (), (2, 0)])
@pytest.mark.many_kernels
def test_the_unique_functions(device, dtype, shape):
    a = np.array(with_ties(shape, "float32"), dtype)
    if dtype == "complex64":
        a.imag = np.where(np.isnan(a), 0, random(shape, "bool"))
    x, expected = sm.asarray(a, device=device), np.unique_all(a)
    for found in (sm.unique_all(x), sm.unique_counts(x), sm.unique_inverse(x)):
        for name, part in found._asdict().items():
            assert_matches(part, getattr(expected, name), label=name)
    assert_matches(sm.unique_values(x), expected.values)
    for part, wanted in zip(sm.unique(x, True, True, True), np.unique(a, True, True, True), strict=True):
        assert_matches(part, wanted)


@pytest.mark.many_kernels
def test_unique_slices(device):
    a = random((2, 40, 3), "bool").astype("float32")
    a[0, :4, 0], a[1, :4] = np.nan, 0
    found = sm.unique(sm.asarray(a, device=device), True, True, True, axis=1)
    for part, wanted in zip(found, np.unique(a, True, True, True, axis=1), strict=True):
        assert_matches(part, wanted)
    assert sm.unique(sm.zeros((4, 0), device=device), axis=0).shape == (1, 0)


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (TypeError, "top_k isn't defined for complex64", lambda x: sm.top_k(x * 1j, 1)),
        (ValueError, r"values of shape \(3, 2\)", lambda x: sm.sort_by_key(x, x.T)),
        (np.exceptions.AxisError, "argsort: axis 2", lambda x: sm.argsort(x, axis=2)),
        (ValueError, "read-only", lambda x: sm.broadcast_to(x, (2, 2, 3)).sort()),
        (ValueError, "k is 4", lambda x: sm.top_k(x, 4)),
        (ValueError, "can't be negative", lambda x: sm.top_k(x, -1)),
        (ValueError, "from 0 to 1, not NaN", lambda x: sm.quantile(x, [0.5, np.nan])),
        (ValueError, "isn't one of linear", lambda x: sm.quantile(x, 0.5, method="best")),
        (ValueError, "no elements", lambda x: sm.quantile(x[:0], 0.5)),
        (ValueError, "must be a vector", lambda x: sm.searchsorted(x, 1)),
        (ValueError, "side must be", lambda x: sm.searchsorted(x[0], 1, side="middle")),
        (ValueError, "a sorter of shape", lambda x: sm.searchsorted(x[0], 1, sorter=[0])),
    ],
)
def test_mistakes_are_named(device, error, message, call):
    with pytest.raises(error, match=message):
        call(sm.ones((2, 3), dtype=sm.float32, device=device))


def test_a_large_sort_along_a_middle_axis(device):
    keys = np.random.default_rng(0).standard_normal((3, 30, 11_651), "float32")
    values = np.arange(30 * 11_651, dtype="float32").reshape(30, -1)
    got = sm.sort_by_key(sm.asarray(keys, device=device), sm.asarray(values, device=device), axis=-2)
    order = np.argsort(keys, axis=1, kind="stable")
    np.testing.assert_array_equal(got[0], np.take_along_axis(keys, order, 1))
    np.testing.assert_array_equal(got[1], np.take_along_axis(values[None], order, 1))


def assert_partitioned(actual, a, kth):
    np.testing.assert_array_equal(np.sort(actual), np.sort(a))
    for place in kth:
        np.testing.assert_array_equal(np.sort(actual[:, :place]), np.sort(a)[:, :place])
        np.testing.assert_array_equal(actual[:, place], np.sort(a)[:, place])


@pytest.mark.parametrize("dtype", ["int16", "int32", "uint64", "float32", "float64"])
@pytest.mark.parametrize("shape", [(3, 1500), (1, 270_000)])
def test_long_rows_are_partitioned(dtype, shape):
    # The last differ only in bits that a position displaces.
    close = random(shape, "uint8") + (random(shape, "bool", 1).astype("uint64") << 62)
    close = close.view(dtype) if np.dtype(dtype).itemsize == 8 else random(shape, "uint8").astype(dtype)
    for a, kth in [(random(shape, dtype), [9]), (with_ties(shape, dtype), [700, -2]), (close, [-1, 0, 600, 601])]:
        x = sm.asarray(a, device="cpu")
        assert_partitioned(np.asarray(sm.partition(x, kth)), a, kth)
        positions = np.asarray(sm.argpartition(x, kth))
        assert_partitioned(np.take_along_axis(a, positions, 1), a, kth)
        assert (np.sort(positions) == np.arange(shape[1])).all()


def test_the_threads_change_no_partition():
    code = """
        x = sm.asarray(np.random.default_rng(0).random(400_000))
        rows = [x, x.reshape(-1, 1000), x.reshape(-1, 2000)]
        for results in [f(each, 900) for each in rows for f in (sm.partition, sm.argpartition)]:
            print(hash(tuple(results.reshape(-1)[::7].tolist())))
    """
    assert len({run_python(code, SMELTA_DEVICE="cpu", SMELTA_NUM_THREADS=threads) for threads in (1, 5)}) == 1


@pytest.mark.parametrize("length", [2000, 2001])
def test_quantiles_of_long_rows(device, length):
    a = random((3, length), "float32")
    a[1, 77] = np.nan
    x, q = sm.asarray(a, device=device), np.float32([0, 0.125, 0.5, 0.875, 1])
    assert_matches(sm.median(x, 1), np.median(a, 1))
    assert_matches(sm.quantile(x, sm.asarray(q, device=device), 1), np.quantile(a, q, 1), ulps=4, floor=1)


@pytest.mark.parametrize("least", [-(2**63), -20, 2**63 - 50])
def test_isin_among_integers_that_lie_close(device, least):
    values = least + np.random.default_rng(0).integers(0, 50, 30)
    a = np.concatenate([least + np.arange(50), np.arange(-25, 35), [-(2**63), 2**63 - 1]]).reshape(2, -1)
    for tested in (a, a.astype("int8")):
        assert_matches(sm.isin(*(sm.asarray(x, device=device) for x in (tested, values))), np.isin(tested, values))
