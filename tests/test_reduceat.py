"""The ufuncs' `reduceat`, against NumPy."""

import numpy as np
import pytest

import smelta as sm
from support import DTYPES, assert_matches, random, require, whole

UFUNCS = ["add", "multiply", "maximum", "minimum", "logical_and", "logical_or", "logical_xor", "fmax", "fmin"]
# They rise, repeat and fall, so segments are single elements, and overlap.
INDICES = [2, 5, 5, 6, 1, 8, 0, 3]


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_type(dtype):
    host = whole((3, 9), dtype)
    for name in UFUNCS if host.dtype.kind != "c" else ["add", "multiply", "logical_or"]:
        with np.errstate(over="ignore"):
            expected = getattr(np, name).reduceat(host, INDICES, 1)
        found = getattr(sm, name).reduceat(sm.asarray(host, device="cpu"), INDICES, 1)
        assert_matches(found, expected, signed_zeros=False, label=name)


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_each_axis_of_a_pending_view(device, axis):
    host = whole((9, 20, 10), "int32")
    x, indices = sm.asarray(host, device=device), sm.asarray(INDICES, "uint8", device=device)
    for ufunc in (np.add, np.maximum):
        expected = ufunc.reduceat((host * 3)[:, ::-2].T, INDICES, axis)
        assert_matches(ufunc.reduceat((x * 3)[:, ::-2].T, indices, axis), expected)


def test_segments_of_very_different_lengths(device):
    host = whole(200_000, "float32")
    indices = np.r_[0:3000, 3000:9000:37, 150_000, 150_001, 7]
    assert_matches(sm.add.reduceat(sm.asarray(host, device=device), indices), np.add.reduceat(host, indices))


@pytest.mark.parametrize("name", ["add", "maximum", "minimum", "fmax", "fmin", "logaddexp"])
def test_values_that_are_not_finite_stay_in_their_segments(device, name):
    require(device, "float64")
    host = random((2, 12), "float64") * 900
    host[0, [0, 3, 4]], host[1, [2, 3, 4, 7]] = np.nan, [np.inf, -np.inf, -np.inf, -np.inf]
    indices = [0, 3, 5, 8, 8, 1, 3, 9]
    with np.errstate(invalid="ignore"):
        expected = getattr(np, name).reduceat(host, indices, 1)
    assert_matches(getattr(sm, name).reduceat(sm.asarray(host, device=device), indices, 1), expected, ulps=8, floor=900)


def test_dtype_and_out(device):
    host = np.arange(100, 118, dtype="int8").reshape(9, 2)
    x, out = sm.asarray(host, device=device), sm.zeros((2, 8), "float32", device=device)
    for dtype in ("int8", "float32", "bool"):
        assert_matches(sm.add.reduceat(x, INDICES, dtype=dtype), np.add.reduceat(host, INDICES, dtype=dtype))
    view = out.T
    assert sm.add.reduceat(x, INDICES, out=view) is view
    assert_matches(out.T, np.add.reduceat(host, INDICES, out=np.zeros((8, 2), "float32")))


def test_no_elements(device):
    x = sm.zeros((0, 4), "int8", device=device)
    assert_matches(sm.maximum.reduceat(x, [3, 1], 1), np.zeros((0, 2), "int8"))
    assert_matches(sm.add.reduceat(x, []), np.zeros((0, 4), "int64"))
    assert sm.logaddexp.reduceat(sm.ones(3, device=device), []).shape == (0,)


@pytest.mark.parametrize(
    "error, message, call",
    [
        (IndexError, "index 4 is out of bounds for axis 1 with size 4", lambda x: sm.add.reduceat(x, [0, 4], 1)),
        (IndexError, "index -1 is out of bounds", lambda x: sm.add.reduceat(x, sm.arange(2, device=x.device) - 1)),
        (IndexError, "index 3 is out of bounds", lambda x: sm.add.reduceat(x[:, :0], [3])),
        (IndexError, "with size 0", lambda x: sm.add.reduceat(x[:0], [0])),
        (ValueError, "must be a vector", lambda x: sm.add.reduceat(x, [[0]])),
        (TypeError, "integers", lambda x: sm.add.reduceat(x, x[0])),
        (TypeError, "complex", lambda x: sm.maximum.reduceat(x * 1j, [0])),
        (np.exceptions.AxisError, "axis 2", lambda x: sm.add.reduceat(x, [0], 2)),
        (ValueError, "can't be stored", lambda x: sm.add.reduceat(x, [0], out=x)),
    ],
)
def test_mistakes(device, error, message, call):
    with pytest.raises(error, match=message):
        call(sm.zeros((3, 4), "float32", device=device))


def test_a_lone_element_is_kept_as_it_is(device):
    found = sm.add.reduceat(sm.asarray([-0.0, 1, 2], "float32", device=device), [0, 1])
    assert np.signbit(found).tolist() == [True, False]
    found = sm.multiply.reduceat(sm.asarray([np.inf, 1j], "complex64", device=device), [0, 1])
    assert found.tolist() == [np.inf, 1j]


def test_the_most_axes(device):
    host = whole((2,) + (1,) * 30 + (500,), "int32")
    assert_matches(sm.add.reduceat(sm.asarray(host, device=device), [0, 9], 31), np.add.reduceat(host, [0, 9], 31))
