"""Scatters that fold: into few bins, into several ranges of them, and into so many that the indices are sorted."""

import numpy as np
import pytest

import smelta as sm
from support import DTYPES, REALS, assert_matches, assert_same_bits, counting, marked, random, require, whole

# One bin; copies for each work-item, and for some; one table; several ranges; more than any device's tables hold.
BINS = [1, 10, 100, 1000, 4500, *marked("slow_to_simulate", 50_000)]


def at(name, target, key, values, device):
    """The results of `ufunc.at` on a device and in NumPy."""
    x, expected = sm.asarray(target, device=device, copy=True), target.copy()
    getattr(sm, name).at(x, key, sm.asarray(values, device=device))
    with np.errstate(invalid="ignore"):
        getattr(np, name).at(expected, key, values)
    return x, expected


def indices(bins, count, dtype="int64"):
    return np.random.default_rng(bins).integers(-bins, bins, count, dtype)


@pytest.mark.kernels
@pytest.mark.parametrize("bins", BINS)
@pytest.mark.parametrize("name", ["add", "maximum"])
def test_any_number_of_bins(device, name, bins):
    assert_matches(*at(name, whole(bins, "float32"), indices(bins, 1301), whole(1301, "float32", 1), device))


@pytest.mark.many_kernels
@pytest.mark.parametrize("dtype", DTYPES)
def test_sums_of_each_type(device, dtype):
    require(device, dtype)
    make = random if np.dtype(dtype).kind in "iu" else whole
    assert_matches(*at("add", make(700, dtype), indices(700, 3000, "int32"), make(3000, dtype, 1), device))


@pytest.mark.many_kernels
@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.parametrize("name", ["minimum", "maximum"])
def test_extremes_of_each_type(device, name, dtype):
    require(device, dtype)
    assert_matches(*at(name, random(700, dtype), indices(700, 1500), random(1500, dtype, 1), device))


@pytest.mark.parametrize("bins", [300, 50_000])
@pytest.mark.parametrize("count", [2000, 300_000])
@pytest.mark.parametrize("name", ["minimum", "maximum"])
def test_nan_wins_from_either_side(device, name, count, bins):
    target, values = random(bins, "float32"), random(count, "float32", 1)
    target[::7], values[:: count // 50] = np.nan, np.nan
    assert_matches(*at(name, target, indices(bins, count), values, device))


@pytest.mark.kernels
@pytest.mark.parametrize("name", ["add", "minimum"])
def test_slices_views_and_several_indices(device, name):
    a, picks = whole((6, 9, 5), "float32"), indices(5, 40)
    for key, shape in [
        (picks, (40, 9, 5)),
        ((slice(None, None, -2), picks), (3, 40, 5)),
        ((picks, slice(1, 4), picks[::-1]), (40, 3)),
        ((picks, picks, 2), ()),
    ]:
        assert_matches(*at(name, a, key, whole(shape, "float32", 1), device))


@pytest.mark.parametrize("count", [50, 300_000])
@pytest.mark.parametrize("name", ["add", "minimum", "maximum"])
def test_elements_that_are_not_picked_keep_their_bits(device, name, count):
    target = np.array([0x80000000, 0x7F800001, 0xFFC00005, 0, 0x3F800000], "uint32").view("float32")
    assert_same_bits(*at(name, target, np.full(count, 4), np.full(count, 2, "float32"), device))


def test_negative_zeros_sum_to_negative_zero(device):
    target, values = np.array([-0.0, -0.0, 0.0], "float32"), np.array([-0.0, 0.0, -0.0, -0.0], "float32")
    assert_same_bits(*at("add", target, [0, 1, 1, 2], values, device))


@pytest.mark.parametrize("bins", [2, 3000])
def test_a_long_float32_sum_neither_stalls_nor_swamps_a_small_one(device, bins):
    picks, values = np.zeros(1 << 20, "int32"), np.full(1 << 20, 0.1, "float32")
    picks[::1024], values[::1024] = 1, 1e-30
    target = np.zeros(bins, "float32")
    target[0] = 1 << 24
    x = sm.asarray(target, device=device, copy=True)
    sm.add.at(x, picks, sm.asarray(values, device=device))
    np.testing.assert_allclose(x, target + np.bincount(picks, values, bins), rtol=2e-6)


@pytest.mark.parametrize("bins", [10, 1000, 6000])
def test_sums_have_the_same_bits_each_time(device, bins):
    picks, weights = np.random.default_rng(0).zipf(1.3, 400_000) % bins, random(400_000, "float32")
    on_device = [sm.asarray(array, device=device) for array in (picks, weights)]
    first, *later = (np.asarray(sm.bincount(*on_device)) for _ in range(4))
    np.testing.assert_allclose(first, np.bincount(picks, weights), atol=0.01)
    for again in later:
        assert_same_bits(again, first)


@pytest.mark.parametrize("name", ["add", "minimum", "maximum"])
def test_few_bins_take_no_sort(device, name):
    picks, values = indices(500, 100_000), whole(100_000, "float32")
    expected = np.zeros(500, "float32")
    x, on_device, terms = (sm.asarray(array, device=device, copy=True) for array in (expected, picks, values))
    for _ in range(2):
        with counting(device) as counts:
            getattr(sm, name).at(x, on_device, terms)
        getattr(np, name).at(expected, picks, values)
    # Two check the indices, and two fold.
    assert counts.launches <= 4
    assert_matches(x, expected)


def test_a_weighted_histogram(device):
    a, weights = random(20_000, "float32"), whole(20_000, "float32")
    got, _ = sm.histogram(sm.asarray(a, device=device), 40, (-3, 3), weights=sm.asarray(weights, device=device))
    assert_matches(got, np.histogram(a, 40, (-3, 3), weights=weights)[0], signed_zeros=False)
