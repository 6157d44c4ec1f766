"""Promotion, weak scalars, casts and the functions on types."""

import itertools

import numpy as np
import pytest

import smelta as sm
from support import DTYPES, FLOATS, INTEGERS, REALS, Checks, assert_matches, nearest, random, require, supports

NUMBERS = [True, 3, 2.5, 1j]


def available(device, dtypes=DTYPES):
    return [dtype for dtype in dtypes if supports(device, dtype)]


def test_arrays_and_numpy_scalars_promote_as_in_numpy(device):
    for first, second in itertools.product(available(device), repeat=2):
        x, y = sm.ones(2, dtype=first, device=device), sm.ones((), dtype=second, device=device)
        scalar = np.ones(1, second)[0]
        expected = nearest(device, np.result_type(first, second))
        results = [x + y, x * scalar, scalar * x, x + np.asarray(scalar), sm.where(x, x, y), sm.concat([x, y[None]])]
        assert {result.dtype for result in results} == {expected}, (first, second)
        assert sm.result_type(x, y) == sm.result_type(x, scalar) == expected


def test_python_numbers_are_weak(device):
    for dtype, number in itertools.product(available(device), NUMBERS):
        x, expected = sm.ones(2, dtype=dtype, device=device), nearest(device, (np.ones(2, dtype) * number).dtype)
        assert (x * number).dtype == (number + x).dtype == sm.result_type(x, number) == expected, (dtype, number)


def test_result_type_and_can_cast_agree_with_numpy():
    for dtypes in itertools.product(DTYPES, repeat=3):
        assert sm.result_type(*dtypes) == np.result_type(*dtypes), dtypes
    for source, target in itertools.product(DTYPES, repeat=2):
        assert sm.can_cast(source, target) is np.can_cast(source, target), (source, target)
    assert sm.result_type(1, 2.0) == np.result_type(1, 2.0)


def test_numbers_out_of_range(device):
    small, floats = sm.asarray([1, 200], dtype=sm.uint8, device=device), sm.ones(2, dtype=sm.float32, device=device)
    for number in (256, -1, 2**64, 10**50):
        with pytest.raises(OverflowError, match="out of range for uint8"):
            small + number
    with pytest.raises(OverflowError):
        floats + 10**400
    with Checks() as check:
        check(small < 1000, [True, True])
        check(small == -1, [False, False])
        check(floats * 2**100, np.full(2, 2.0**100, np.float32))
        check(floats * 10**50, np.full(2, np.inf, np.float32))


def test_mixed_integers_compare_exactly(device):
    a, b = np.array([-1, 2**63 - 1, 5, 2**53 + 1]), np.array([2**64 - 1, 2**63, 5, 2**53], np.uint64)
    x, y = sm.asarray(a, device=device), sm.asarray(b, device=device)
    with Checks() as check:
        for name in ("equal", "less", "greater_equal"):
            check(getattr(sm, name)(x, y), getattr(np, name)(a, b))
            check(getattr(sm, name)(y, x), getattr(np, name)(b, a))


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("source", REALS)
def test_casts_agree_with_numpy(device, source):
    require(device, source)
    values = random(500, source)
    x = sm.asarray(values, device=device)
    with Checks() as check:
        for target in available(device):
            # NumPy doesn't say what a negative float becomes in an unsigned type.
            fold = abs if source in FLOATS and target.startswith("u") else lambda same: same
            check(sm.astype(fold(x), target), fold(values).astype(target), label=target)


def test_floats_saturate_as_integers(device):
    x = sm.asarray([np.nan, np.inf, -np.inf, 1e30, -1e30, -0.9], dtype=sm.float32, device=device)
    with Checks() as check:
        for dtype in INTEGERS:
            low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
            check(x.astype(dtype), np.array([0, high, low, high, low, 0], dtype))


def test_astype_copies_unless_told_not_to(device):
    x = sm.ones(2, dtype=sm.int32, device=device)
    assert x.astype(sm.int32, copy=False) is x
    assert sm.astype(x, np.int32, copy=False, device=device) is x
    assert x.to_device(device) is x
    y = x.astype("int32")
    y += 1
    assert x.tolist() == [1, 1]
    assert_matches(x.astype(sm.float64, device="cpu").astype(sm.int8, device=device), np.ones(2, np.int8))


def test_limits():
    single = sm.finfo(sm.complex64)
    assert (single.bits, single.eps, single.smallest_normal, single.dtype) == (32, 2.0**-23, 2.0**-126, sm.float32)
    assert type(single.max) is float and single.max == -single.min == (2 - 2.0**-23) * 2.0**127
    short = sm.iinfo(sm.zeros(1, dtype=sm.int16, device="cpu"))
    assert (short.bits, short.min, short.max, short.dtype) == (16, -32768, 32767, sm.int16)
    for function, dtype in [(sm.finfo, sm.int8), (sm.iinfo, sm.float32)]:
        with pytest.raises(ValueError):
            function(dtype)


def test_isdtype_agrees_with_numpy():
    kinds = ["bool", "signed integer", "unsigned integer", "integral", "real floating", "complex floating", "numeric"]
    for dtype, kind in itertools.product(map(np.dtype, DTYPES), [*kinds, np.int8, ("bool", np.float32)]):
        assert sm.isdtype(dtype, kind) is np.isdtype(dtype, kind)
    with pytest.raises(ValueError, match="whole"):
        sm.isdtype(sm.int8, "whole")
