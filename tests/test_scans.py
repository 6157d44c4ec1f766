"""Running folds."""

import numpy as np
import pytest

import smelta as sm
from support import assert_matches, random, require


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint32", "float16", "float64", "complex64"])
@pytest.mark.many_kernels
def test_sums_and_products_have_numpys_types(device, dtype):
    require(device, dtype)
    a = random((2, 9), dtype)
    if a.dtype.kind in "fc":
        # Every order of rounding gives these the same result.
        a = (np.sign(a.real) + (1j if a.dtype.kind == "c" else 0)).astype(dtype)
    x = sm.asarray(a, device=device)
    assert_matches(sm.cumulative_sum(x, axis=1), np.cumsum(a, 1), signed_zeros=False)
    assert_matches(sm.cumulative_prod(x, axis=1), np.cumprod(a, 1), signed_zeros=False)


@pytest.mark.parametrize("dtype", ["bool", "uint8"])
@pytest.mark.many_kernels
def test_a_narrow_dtype_wraps(device, dtype):
    a = random(40, "int16") | 1
    a[20] = 0
    x = sm.asarray(a, device=device)
    assert_matches(sm.cumulative_sum(x, dtype=dtype), np.cumsum(a, dtype=dtype))
    assert_matches(sm.cumulative_prod(x, dtype=dtype), np.cumprod(a, dtype=dtype))


def test_scans_run_along_any_axis_of_a_view(device):
    whole = random((4, 6, 5), "int64")
    a, x = whole[1:, ::-2], sm.asarray(whole, device=device)[1:, ::-2]
    for axis in (0, 1, -1):
        assert_matches(
            sm.cumulative_sum(x, axis=axis, include_initial=True), np.cumulative_sum(a, axis=axis, include_initial=True)
        )
    assert_matches(np.cumsum(x), a.cumsum())
    assert_matches(x.cumprod(-1), a.cumprod(-1))


@pytest.mark.parametrize("dtype", ["int8", "float16"])
def test_running_extremes_keep_nan(device, dtype):
    a = random((2, 50), dtype)
    if dtype == "float16":
        a[0, 30] = np.nan
    x = sm.asarray(a, device=device)
    assert_matches(sm.cumulative_min(x, axis=1), np.minimum.accumulate(a, 1))
    assert_matches(sm.cumulative_max(x, axis=1), np.maximum.accumulate(a, 1))


def test_a_product_that_has_reached_zero_or_infinity_stays_there(device):
    a = np.tile(np.float32([[-4], [-4], [0.25], [4], [4]]), 600)
    a[0, 2], a[1, 3:6], a[2, :3], a[3, 0], a[4, 550] = 0, 2.0**-70, -(2.0**70), 0, 0
    a[3, 500] = np.inf
    with np.errstate(all="ignore"):
        assert_matches(sm.cumulative_prod(sm.asarray(a, device=device), axis=1), a.cumprod(1))


def test_a_float16_sum_does_not_stall(device):
    assert sm.cumulative_sum(sm.ones(4096, dtype=sm.float16, device=device))[-1].item() == 4096


@pytest.mark.parametrize("shape", [(), (0,), (1,), (2, 0), (0, 2)])
def test_few_elements(device, shape):
    a, axis = np.full(shape, 3), -1 if shape else None
    found = sm.cumulative_prod(sm.asarray(a, device=device), axis=axis, include_initial=True)
    assert_matches(found, np.cumulative_prod(a, axis=axis, include_initial=True))


def test_mistakes_are_named(device):
    x = sm.ones((2, 3), dtype=sm.complex64, device=device)
    with pytest.raises(ValueError, match="cumulative_sum: an array of dimension 2 needs an axis"):
        sm.cumulative_sum(x)
    with pytest.raises(TypeError, match="cumulative_max isn't defined for complex64"):
        sm.cumulative_max(x, axis=0)
    with pytest.raises(np.exceptions.AxisError, match="cumulative_prod: axis -3"):
        sm.cumulative_prod(x, axis=-3)
