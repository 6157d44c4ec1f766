"""Reductions, against NumPy."""

import itertools

import numpy as np
import pytest

import smelta as sm
from support import DTYPES, Checks, assert_matches, nearest, random, require, whole

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

AXIS_SETS = [None, -1, *(axes for count in range(4) for axes in itertools.combinations(range(3), count))]


def check_reductions(check, device, host, axis, names, keepdims=False):
    x = sm.asarray(host, device=device)
    for name in names:
        expected = np.asarray(getattr(np, name)(host, axis=axis, keepdims=keepdims))
        dtype = nearest(device, expected.dtype)
        options = {}
        if name in ("sum", "prod", "mean", "var", "std") and dtype.kind in "fc":
            wide = host.astype(complex if host.dtype.kind == "c" else float)
            expected = getattr(np, name)(wide, axis=axis, keepdims=keepdims)
            scale = getattr(np, name)(abs(wide), axis=axis) if name in ("sum", "mean", "prod") else 0
            options = dict(ulps=16, floor=np.nan_to_num(scale, posinf=0).max(initial=0), signed_zeros=False)
        actual = getattr(sm, name)(x, axis=axis, keepdims=keepdims)
        check(actual, np.asarray(expected).astype(dtype), **options, label=f"{name} over {axis}")


@pytest.mark.parametrize("axis", AXIS_SETS, ids=str)
def test_every_set_of_axes(device, axis):
    floats = random((3, 5, 37), "float32")
    ties = np.random.default_rng(0).integers(0, 3, (3, 5, 37), np.int32)
    holed = np.where(floats > 6, np.nan, floats)
    positions = [] if isinstance(axis, tuple) and len(axis) != 1 else ["argmin", "argmax"]
    single = axis[0] if positions and isinstance(axis, tuple) else axis
    with Checks() as check:
        check_reductions(check, device, floats, axis, ["sum", "mean", "var", "std"], keepdims=True)
        check_reductions(check, device, holed, single, ["min", "max", *positions])
        check_reductions(check, device, ties, single, ["sum", "prod", "any", "all", "count_nonzero", *positions])


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_type(device, dtype):
    require(device, dtype)
    names = ["sum", "prod", "mean", "var", "any", "all"]
    host = random((7, 4), dtype)
    with Checks() as check:
        check_reductions(check, device, host, 1, names + ([] if "complex" in dtype else ["min", "max", "argmax"]))


def test_methods_and_options(device):
    host = np.array([[100, 100, 3], [4, -5, 60]], np.int8)
    x, floats = sm.asarray(host, device=device), host.astype(np.float32)
    y = x.astype(sm.float32)
    with Checks() as check:
        for name in ("sum", "prod", "min", "max", "argmin", "argmax", "any", "all"):
            check(getattr(x, name)(1), getattr(host, name)(1))
            check(getattr(np, name)(x, axis=1, keepdims=True), getattr(host, name)(1, keepdims=True))
        check(sm.sum(x, axis=1, dtype=sm.int8), host.sum(1, np.int8))
        check(x.mean(1, sm.float32), host.mean(1, np.float32), ulps=4)
        check(sm.var(y, axis=1, correction=1), floats.var(1, ddof=1), ulps=16)
        check(y.std(1, ddof=1), floats.std(1, ddof=1), ulps=16)
        check(np.std(y, axis=1), floats.std(1), ulps=16)
        check(y.var(1, correction=3), np.full(2, np.nan, np.float32))


def test_empty_arrays(device):
    x = sm.asarray([], device=device)
    assert [x.sum().item(), x.prod().item(), x.any().item(), x.all().item()] == [0, 1, False, True]
    assert np.isnan(x.mean().item()) and np.isnan(x.var().item())
    for name in ("min", "max", "argmin", "argmax"):
        with pytest.raises(ValueError, match=name):
            getattr(x, name)()
    wide = sm.zeros((3, 0), dtype=sm.float32, device=device)
    assert_matches(wide.sum(1), np.zeros(3, np.float32))
    assert_matches(wide.max(0), np.zeros(0, np.float32))


def test_the_first_of_ties_and_of_nans_wins(device):
    host = np.zeros(100_000, np.float32)
    assert sm.argmin(sm.asarray(host, device=device)).item() == 0
    host[[70_001, 99_999]] = np.nan
    assert sm.argmin(sm.asarray(host, device=device)).item() == 70_001


def test_a_product_with_a_zero_ignores_overflow_elsewhere(device):
    rows = np.tile(np.arange(500, dtype="float32"), (5, 1))
    rows[1, 7], rows[2, 7], rows[3, 7], rows[4, 0] = -7, np.inf, np.nan, 1
    assert_matches(sm.prod(sm.asarray(rows, device=device), axis=1), rows.prod(axis=1))


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64"])
def test_a_small_total_that_needs_no_plan_has_a_kernels_bits(dtype):
    for length in (2, 17, 100, 1027, 2048):
        x = sm.asarray(random(length + 1, dtype), device="cpu")[1:]
        # Two results at once go through the planner.
        planned = [x.sum(), x.sum()]
        sm.eval(*planned)
        assert x.sum().item() == planned[0].item()


@pytest.mark.parametrize("axis", [None, 0])
def test_a_large_variance_takes_one_pass_and_keeps_its_digits(device, axis):
    noise = np.random.default_rng(0).standard_normal((1 << 14, 64), "float32")
    step = np.arange(1 << 14)[:, None] < 1 << 10
    # The first rows give the provisional mean, and in the third case they are as far from the true one as can be.
    for host in (noise, noise + 1e5, noise * 1e-3 + step.astype("float32"), noise * 0 + 0.1, noise * 1e-17):
        found = sm.var(sm.asarray(host, device=device), axis=axis, correction=1)
        assert f"reads {host.nbytes // 16} bytes" in sm.explain(found)
        np.testing.assert_allclose(found, host.var(axis, "float64", ddof=1), rtol=2e-5, atol=1e-20 * host.max() ** 2)
    for special, expected in [(1e30, np.inf), (3e38, np.inf), (np.inf, np.nan), (np.nan, np.nan)]:
        for rows in (slice(2), slice(-2, None)):
            host = noise.copy()
            host[rows] = special
            np.testing.assert_array_equal(sm.var(sm.asarray(host, device=device), axis=axis), expected)


@pytest.mark.parametrize("shape", [(150, 131), (3, 70_001)])
def test_sums_of_products_and_counts_along_long_rows(shape):
    a, b, mask = whole(shape, "float32"), whole(shape, "float32", 1), random(shape, "bool")
    mask[0] = True
    x, y, m = (sm.asarray(each, device="cpu") for each in (a, b, mask))
    for axis in (1, None):
        assert_matches((x * y[0]).sum(axis), (a * b[0]).sum(axis))
        assert_matches((x.astype(float) ** 2).sum(axis), (a.astype(float) ** 2).sum(axis))
        assert_matches(m.sum(axis), mask.sum(axis))


@pytest.mark.parametrize("axis", [0, 1, None])
def test_an_extreme_beside_its_position(axis):
    a = random((300, 700), "float64")
    for values in (a, np.where(a > 20, np.nan, a)):
        x = sm.asarray(values, device="cpu")
        results = x.max(axis), x.argmax(axis), x.min(axis)
        sm.eval(*results)
        for actual, expected in zip(results, (values.max(axis), values.argmax(axis), values.min(axis)), strict=True):
            assert_matches(actual, expected)


def test_one_sum_twice_in_a_kernel():
    a = whole((5000, 3), "float64")
    x = sm.asarray(a, device="cpu")
    assert_matches(x.sum(0) + x.sum(0), 2 * a.sum(0))


@pytest.mark.parametrize("factors", [[0.5, -0.25], [2, -4], [2, 0.5], [1, -1]])
def test_a_long_product_overflows_only_as_a_running_one_does(device, factors):
    a = np.tile(np.float32(factors), 9001)
    with np.errstate(all="ignore"):
        assert_matches(sm.asarray(a, device=device).prod(), a.prod(), ulps=2)


@pytest.mark.parametrize("place", [0, 1, 2048, 2049, 39_999])
def test_any_and_all_find_one_element_anywhere(place):
    a = np.arange(40_000) == place
    for values in (a, ~a, a.astype("float32")):
        x = sm.asarray(values, device="cpu")[1:].reshape(3, -1)
        assert (x.any().item(), x.all().item()) == (values[1:].any(), values[1:].all())
