"""Calls for which the CPU has a quicker way at middle sizes, against NumPy."""

import numpy as np
import pytest

import smelta as sm
from support import Checks, assert_matches, random, require, whole


@pytest.mark.parametrize("dtype", ["bool", "int16", "float32", "complex64"])
@pytest.mark.parametrize(("rows", "columns"), [(3, 8), (9, 7), (70, 21), (101, 130)])
def test_products_with_vectors_in_any_layout(dtype, rows, columns):
    host = whole((rows, columns), dtype), whole(2 * rows, dtype, 1), whole(columns, dtype, 2)
    products = [
        lambda a, u, v: a @ v,
        lambda a, u, v: v[::-1] @ a.T,
        lambda a, u, v: u[::2] @ a,
        lambda a, u, v: u[:rows] @ a[::-1, 1:],
        lambda a, u, v: a.T @ u[rows:],
        lambda a, u, v: a.ravel() @ a.ravel()[::-1],
    ]
    with Checks() as check:
        for product in products:
            check(product(*(sm.asarray(x, device="cpu") for x in host)), product(*host), signed_zeros=False)


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
def test_a_convolution_with_few_taps(device, mode):
    signal, taps = whole(9001, "float32"), whole(6, "float32", 1)
    signal[[1, 5000]] = np.inf, np.nan
    found = sm.convolve(sm.asarray(signal, device=device), sm.asarray(taps, device=device), mode)
    assert_matches(found, np.convolve(signal, taps, mode), signed_zeros=False)


def test_counts_of_bools(device):
    for mask in (np.ones(1000, bool), random(40_001, "bool"), random((30, 50), "bool")):
        x = sm.asarray(mask, device=device)
        for part in (slice(None), slice(3, None), slice(None, None, 2)):
            assert_matches(sm.count_nonzero(x[part]), mask[part].sum())


def test_a_norm(device):
    host = whole((90, 100), "float32")
    assert_matches(sm.linalg.norm(sm.asarray(host, device=device)[1:]), np.linalg.norm(host[1:]), ulps=4)


@pytest.mark.parametrize("k", [-99, -40, -39, -1, 0, 7, 32, 33])
def test_a_wide_eye(device, k):
    for dtype in ("bool", "complex64"):
        assert_matches(sm.eye(40, 33, k, dtype, device=device), np.eye(40, 33, k, dtype))


@pytest.mark.filterwarnings("ignore:All-NaN")
@pytest.mark.parametrize("dtype", ["float16", "float64"])
def test_extremes_tell_infinities_from_rows_of_nan(device, dtype):
    require(device, dtype)
    host = np.array([[np.nan, np.nan], [np.nan, -np.inf], [np.inf, np.nan], [np.nan, 2]], dtype)
    for name in ("nanmin", "nanmax"):
        for rows, axis in ((host, 1), (host[3:], 1), (host[:1], None), (host[1:3], None)):
            assert_matches(getattr(sm, name)(sm.asarray(rows, device=device), axis), getattr(np, name)(rows, axis))
