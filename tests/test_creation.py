"""Making arrays, and reading them back."""

import array
import copy
import math
import operator
import pickle

import numpy as np
import pytest

import smelta as sm
from support import DTYPES, Checks, assert_matches, nearest, random, require, supports


@pytest.mark.parametrize("dtype", DTYPES)
def test_numpy_arrays_of_any_layout_round_trip(device, dtype):
    require(device, dtype)
    base = random((4, 6), dtype)
    unaligned = np.frombuffer(b"\0" + base.tobytes(), dtype, offset=1)
    repeated = np.broadcast_to(base[0, 0], (5,))
    for host in (base, base.T, base[::-1, ::2], base[:, 0], base[:0], base[1, 2], base[1, 2, ...], unaligned, repeated):
        assert_matches(sm.asarray(host, device=device), host)
    assert_matches(sm.asarray(base.astype(base.dtype.newbyteorder()), device=device), base)


@pytest.mark.parametrize(
    "value", [True, 7, 2**63, 2.5, 1j, [], [[], []], [True, 2], [[1, 2.5], (3, 4)], [1, 2j], range(3), [2.0, 10**30]]
)
def test_python_values_get_numpys_types(device, value):
    expected = np.asarray(value, float if value == [2.0, 10**30] else None)
    assert_matches(sm.asarray(value, device=device), expected.astype(nearest(device, expected.dtype)))


def test_buffers(device):
    assert_matches(sm.asarray(array.array("h", [1, -2]), device=device), np.array([1, -2], np.int16))
    for buffer in (b"\x01\xff", bytearray(b"\x01\xff"), memoryview(b"\x01\x00\xff")[::2]):
        assert_matches(sm.asarray(buffer, device=device), np.array([1, 255], np.uint8))
    assert np.asarray(sm.asarray(np.frombuffer(b"\x00\x02", bool), device=device)).tobytes() == b"\x00\x01"


def test_asarray_converts(device):
    assert_matches(sm.asarray(np.array([0.1]), dtype=sm.float32, device=device), np.array([0.1], np.float32))
    assert sm.asarray([1, 2**64 - 1], dtype=sm.uint64, device=device).tolist() == [1, 2**64 - 1]
    assert sm.asarray([2**100], dtype=sm.float32, device=device).tolist() == [2.0**100]
    for values, dtype in [([300], sm.int8), (-1, sm.uint8), ([2**70], sm.int64)]:
        with pytest.raises(OverflowError):
            sm.asarray(values, dtype=dtype, device=device)
    for values in ({1}, [1j]):
        with pytest.raises(TypeError):
            sm.asarray(values, dtype=sm.float32, device=device)
    with pytest.raises(ValueError):
        sm.asarray([[1], [2, 3]], device=device)
    if not supports(device, "float64"):
        with pytest.raises(TypeError, match="has no float64"):
            sm.asarray(np.ones(2), device=device)


def test_lists_of_arrays_stay_on_their_device(device):
    x = sm.asarray([1, 2], device=device)
    nested = sm.asarray([[x, x + 2], [x[::-1], [7, 8]]])
    assert nested.device == device
    assert nested.tolist() == [[[1, 2], [3, 4]], [[2, 1], [7, 8]]]


def test_copies(device):
    host = np.arange(3)
    x = sm.asarray(host, device=device)
    host[0] = np.array(x)[1] = 9
    assert sm.asarray(x) is sm.asarray(x, dtype=x.dtype, device=str(device), copy=False) is x
    for duplicate in (sm.asarray(x, copy=True), copy.copy(x), copy.deepcopy(x), pickle.loads(pickle.dumps(x))):
        duplicate += 1
        assert (duplicate.device, duplicate.tolist()) == (device, [1, 2, 3])
    assert x.tolist() == [0, 1, 2]
    for source, dtype in [(host, sm.int8), ([1], None), (x, sm.int8)]:
        with pytest.raises(ValueError, match="copy"):
            sm.asarray(source, dtype=dtype, device=device, copy=False)
    with pytest.raises(ValueError, match="copy"):
        np.asarray(x, copy=False)
    assert_matches(x.__array__(np.float32), np.arange(3, dtype=np.float32))


def test_filled_arrays(device):
    default = nearest(device, "float64")
    x = sm.ones((2, 3), dtype=sm.int16, device=device)
    with Checks() as check:
        check(sm.zeros([2, 3], device=device), np.zeros((2, 3), default))
        check(sm.ones(np.int8(6), dtype=bool, device=device), np.ones(6, bool))
        for value in (True, -3, 2.5, 1j, np.float16(2)):
            check(sm.full((2, 3), value, device=device), np.full((2, 3), value, nearest(device, np.array(value).dtype)))
        check(sm.full((2, 3), x[0]), np.ones((2, 3), np.int16))
        check(sm.zeros_like(x), np.zeros((2, 3), np.int16))
        check(sm.ones_like(x, dtype=sm.float32), np.ones((2, 3), np.float32))
        check(sm.full_like(x, 7.9), np.full((2, 3), 7, np.int16))
    for empty in (sm.empty((2, 3), dtype=sm.int16, device=device), sm.empty_like(x)):
        assert (empty.shape, empty.dtype, empty.device) == ((2, 3), sm.int16, device)
    assert sm.zeros_like(x, device="cpu").device == "cpu"


def test_ranges(device):
    default = nearest(device, "float64")
    rough = {} if default == np.float64 else dict(ulps=4, floor=8)
    with Checks() as check:
        for bounds in [(5,), (0,), (2, 7), (7, 2), (10, 0, -2), (2**62, 2**62 + 5), (np.int64(5),)]:
            check(sm.arange(*bounds, device=device), np.arange(*bounds))
        check(sm.arange(0.5, 1, 0.1, device=device), np.arange(0.5, 1, 0.1).astype(default), **rough)
        check(sm.arange(10, step=2, dtype=sm.float32, device=device), np.arange(0, 10, 2, np.float32))
        for num in (0, 1, 5):
            for endpoint in (True, False):
                expected = np.linspace(-1, 7.3, num, endpoint=endpoint).astype(default)
                check(sm.linspace(-1, 7.3, num, endpoint=endpoint, device=device), expected, **rough)
        check(sm.linspace(0, 4j, 5, dtype=sm.complex64, device=device), np.linspace(0, 4j, 5, dtype=np.complex64))
        check(sm.linspace(-5, 5, 5, dtype=sm.int8, device=device), np.linspace(-5, 5, 5, dtype=np.int8))


def test_matrices_and_grids(device):
    host = random((2, 3, 4), "int16")
    x = sm.asarray(host, device=device)
    with Checks() as check:
        check(sm.eye(3, device=device), np.eye(3, dtype=nearest(device, "float64")))
        for k in (-1, 0, 2, 9):
            check(sm.eye(3, 4, k=k, dtype=sm.int8, device=device), np.eye(3, 4, k, np.int8))
            check(sm.tril(x, k=k), np.tril(host, k))
            check(sm.triu(x, k=k), np.triu(host, k))
        for indexing, count in [("xy", 3), ("ij", 3), ("xy", 1)]:
            grids = sm.meshgrid(*[x[:, 0, 0], x[0, :, 0], x[0, 0]][:count], indexing=indexing)
            expected = np.meshgrid(*[host[:, 0, 0], host[0, :, 0], host[0, 0]][:count], indexing=indexing)
            for grid, wanted in zip(grids, expected, strict=True):
                check(grid, wanted)
    assert sm.meshgrid() == ()


def test_python_numbers_from_arrays(device):
    def make(value):
        return sm.asarray(value, device=device)

    for value in (True, -3, 2**64 - 1, 2.5, 1 - 2j):
        for read in (make(value).item(), make([[value]]).item(), make(value).tolist(), type(value)(make(value))):
            assert (type(read), read) == (type(value), value)
    assert (int(make(-2.7)), float(make(True)), complex(make(2)), bool(make(math.nan))) == (-2, 1.0, 2, True)
    assert type(int(make(True))) is int
    assert "abc"[make(1)] == "b"
    assert f"{make(2.5):.2f} {make(255):x} {make(3)}" == "2.50 ff 3"
    assert f"{make([1])}" == str(make([1]))
    assert 2 in make([1, 2]) and 3 not in make([1, 2])
    for error, convert, value in [
        (ValueError, bool, [1, 2]),
        (ValueError, bool, []),
        (ValueError, sm.Array.item, [1, 2]),
        (ValueError, int, math.nan),
        (OverflowError, int, math.inf),
        (TypeError, float, [1, 2]),
        (TypeError, float, 1j),
        (TypeError, operator.index, 1.0),
        (TypeError, operator.index, [1]),
        (TypeError, "{:.1f}".format, [1.0]),
        (TypeError, len, 1),
        (TypeError, iter, 1),
        (TypeError, hash, 1),
    ]:
        with pytest.raises(error):
            convert(make(value))


def test_attributes(device):
    x = sm.zeros((2, 3, 5), dtype=sm.int16, device=str(device))[:, 1]
    assert (x.shape, x.ndim, x.size, x.itemsize, x.nbytes, len(x)) == ((2, 5), 2, 10, 2, 20, 2)
    assert (x.dtype, x.device) == (sm.int16, device)
    assert "int16" in repr(x)
