"""Picking elements by masks and by arrays of integers."""

import numpy as np
import pytest

import smelta as sm
from support import INTEGERS, assert_matches, random, require, run_python

s = np.s_
ROWS, MASK = np.array([[2], [-3]]), np.array([True, False, True, True])


def pair(device, shape, dtype="int32"):
    a = np.arange(np.prod(shape, dtype=int)).reshape(shape).astype(dtype)
    return a, sm.asarray(a, device=device)


def on(device, key):
    return tuple(sm.asarray(entry, device=device) if isinstance(entry, np.ndarray) else entry for entry in key)


def random_key(rng, shape):
    """Entries of every kind, whose arrays broadcast together."""
    key, axis, count = [], 0, int(rng.integers(0, 4))
    while axis < len(shape) and rng.random() < 0.9:
        length, kind = shape[axis], rng.choice(["at", "slice", "new", "integers", "mask", "bool", "rest"])
        if kind == "at":
            key.append(int(rng.integers(-length, length)))
        elif kind == "slice":
            key.append(slice(rng.choice([None, 1, -2]), None, rng.choice([1, 1, -1, 2])))
        elif kind == "integers":
            key.append(rng.integers(-length, length, [(count,), (1,), (2, 1), (2, count), ()][rng.integers(5)]))
        elif kind == "mask":
            covered = shape[axis : axis + rng.integers(1, 4)]
            size = np.prod(covered)
            key.append((rng.permutation(size) < (count if count <= size else 1)).reshape(covered))
            axis += len(covered) - 1
        elif kind == "rest":
            if not any(entry is ... for entry in key):
                # What follows counts from the end, so it has to reach there.
                skipped = int(rng.integers(len(shape) - axis + 1))
                tail = [rng.integers(length, size=count) for length in shape[axis + skipped :]]
                return (*key, ..., *tail)
        else:
            key.append(None if kind == "new" else True)
            continue
        axis += 1
    return tuple(key)


@pytest.mark.many_kernels
def test_random_indices_read_and_write_as_numpys_do(device):
    rng = np.random.default_rng(3)
    for _ in range(2000 if device == "cpu" else 20):
        a, x = pair(device, tuple(rng.integers(1, 5, rng.integers(1, 5))))
        order, steps = rng.permutation(a.ndim), tuple(slice(None, None, rng.choice([1, 1, -1, 2])) for _ in a.shape)
        host, view = (a.transpose(order)[steps], x.transpose(*order)[steps]) if rng.random() < 0.6 else (a, x)
        key = random_key(rng, host.shape)
        given, picked = on(device, key) if rng.random() < 0.7 else key, host[key]
        assert_matches(view[given], picked, label=f"{host.shape} {key}")
        shape = [rng.choice([1, length, length]) for length in picked.shape[rng.integers(picked.ndim + 1) :]]
        values = rng.integers(-99, 0, shape, "int32")
        # NumPy leaves open which of several values wins.
        for position, value in zip(np.ravel(picked), np.broadcast_to(values, picked.shape).flat, strict=True):
            a.flat[position] = value
        view[given] = sm.asarray(values, device=device)
        assert_matches(x, a, label=f"{host.shape} {key} = {values}")


@pytest.mark.parametrize(
    "key",
    [s[ROWS, :, [0, 4]], s[1, :, [0, 4]], s[:, 1, [0, 4]], s[:, MASK, ..., [0]], s[False, 1], s[[], 2], s[:, range(2)]],
)
@pytest.mark.many_kernels
def test_picked_axes_go_where_numpy_puts_them(device, key):
    a, x = pair(device, (3, 4, 5))
    assert_matches(x[key], a[key])
    x[key] += 100
    a[key] += 100
    assert_matches(x, a)


@pytest.mark.parametrize("dtype", ["bool", "float16", "complex64", "complex128"])
@pytest.mark.many_kernels
def test_elements_of_every_size_are_moved(device, dtype):
    require(device, dtype)
    a = random(4, dtype)
    x = sm.asarray(a, device=device)
    assert_matches(x[MASK], a[MASK])
    x[[3, 0]] = x[[1, 2]]
    assert_matches(x, a[[2, 1, 2, 1]])


@pytest.mark.parametrize("dtype", INTEGERS)
@pytest.mark.many_kernels
def test_an_index_out_of_range_is_named_and_changes_nothing(device, dtype):
    a, x = pair(device, (3, 4))
    limits = np.iinfo(dtype)
    for bad in {4, limits.max, limits.min or 5}:
        message = f"index {bad} is out of bounds for axis 1 with size 4"
        indices = sm.asarray([1, bad, 2], dtype=dtype, device=device)
        with pytest.raises(IndexError, match=message):
            x[:, indices]
        with pytest.raises(IndexError, match=message):
            x[:, indices] = -1
    assert_matches(x, a)


def test_each_index_is_checked_against_its_own_axis(device):
    a, x = pair(device, (3, 4))
    for call in (
        lambda: x[[0, 1], [4, 0]],
        lambda: x[:0, [4]],
        lambda: x.__setitem__(([0, 1], [4, 0]), 7),
        lambda: sm.take_along_axis(x, [[4]]),
        lambda: sm.put_along_axis(x, [[4]], 7),
        lambda: sm.scatter_add(x, [0, 4], 7, axis=1),
    ):
        with pytest.raises(IndexError, match="index 4 is out of bounds for axis 1 with size 4"):
            call()
    with pytest.raises(IndexError, match="index 0 is out of bounds for axis 0 with size 0"):
        x[:0][[0]]
    with pytest.raises(IndexError, match=f"index {2**64 - 1} is out of bounds for axis 0"):
        x[np.uint64(2**64 - 1)]
    assert_matches(x, a)


def test_the_last_of_many_values_wins(device):
    indices, x = random(5000, "uint8") % 7, sm.zeros(7, dtype=sm.int32, device=device)
    x[indices.astype(int) - 7 * random(5000, "bool")] = sm.arange(5000, dtype=sm.int32, device=device)
    assert x.tolist() == [np.flatnonzero(indices == index)[-1] for index in range(7)]


def test_a_pick_is_a_copy_and_a_write_reaches_no_earlier_result(device):
    a, x = pair(device, (3, 4))
    picked, row, pending = x[[0]], x[sm.asarray(0, device=device)], x + 1
    x[[0, 1]] = x[1:]
    assert_matches(picked, a[[0]])
    assert_matches(row, a[0])
    assert_matches(pending, a + 1)
    assert_matches(x, a[[1, 2, 2]])


@pytest.mark.lazy
def test_a_number_under_a_mask_fuses(device):
    a, x = pair(device, (3, 4))
    before = sm.stats(device).launches
    x[x % 3 == 0] = -1
    x[x > 9] = 99
    assert sm.stats(device).launches == before
    assert_matches(x, np.where(a % 3 == 0, -1, np.where(a > 9, 99, a)))
    assert sm.stats(device).launches == before + 1


@pytest.mark.many_kernels
def test_picking_copies_neither_a_source_nor_a_sole_owner(device):
    code = """
        x = sm.asarray(np.zeros((1024, 1024), "int32"))
        x[[1, 5], 3] = 7
        x[[2, 3]] = x[:2]
        sm.scatter_add(x.T, [3, 3], 1)
        print(x.T[::-1][[-4], :4].tolist(), sm.take(x.T, [3], axis=0).sum().item(), end=" ")
        print(sm.stats().peak_bytes < 1.2 * x.nbytes)
    """
    assert run_python(code, SMELTA_DEVICE=device) == "[[2, 9, 2, 9]] 2069 True"


def test_nonzero_and_where(device):
    a = random((3, 4, 5), "float32").round()
    x = sm.asarray(a, device=device)
    for found, wanted in [(sm.nonzero(x), a), (sm.where(x[0, 0] > 99), [0]), (x[:0].nonzero(), a[:0])]:
        for indices, expected in zip(found, np.nonzero(wanted), strict=True):
            assert_matches(indices, expected)


def test_take(device):
    a, x = pair(device, (3, 4))
    assert_matches(sm.take(x, sm.asarray(ROWS, device=device), axis=1), np.take(a, ROWS, 1))
    assert_matches(np.take(x.T, [1, -2]), a.T.take([1, -2]))
    assert_matches(x.take(2, 0), a[2])


@pytest.mark.parametrize(("shape", "axis"), [((3, 2), 1), ((5, 1), 0), ((0, 4), 0), ((5,), None)])
@pytest.mark.many_kernels
def test_along_an_axis(device, shape, axis):
    (a, x), indices = pair(device, (4, 3)), np.random.default_rng(0).integers(-3, 3, shape)
    values = random(shape, "int32")
    assert_matches(sm.take_along_axis(x.T, indices, axis=axis), np.take_along_axis(a.T, indices, axis))
    sm.put_along_axis(x.T, indices, sm.asarray(values, device=device), axis)
    expected = a.T.copy()
    np.put_along_axis(expected, indices, values, axis)
    assert_matches(x.T, expected)


@pytest.mark.parametrize("dtype", ["bool", "int8", "float16", "complex64"])
@pytest.mark.many_kernels
def test_scatter_add_counts_every_repeat(device, dtype):
    (a, x), indices = pair(device, (2, 5), dtype), np.random.default_rng(0).integers(-4, 4, (3, 10))
    values = (random((3, 10), "uint8") % 9).astype(dtype)
    sm.scatter_add(x[:, 1:], indices, sm.asarray(values, device=device), axis=1)
    np.add.at(a[:, 1:], (slice(None), indices), values)
    assert_matches(x, a)


@pytest.mark.many_kernels
def test_repeat(device):
    a, x = pair(device, (3, 4))
    for repeats, axis in [(2, None), (3, 0), (0, 1), ([2], 1), ([2, 0, 1, 3], 1), ([0, 0, 0], 0)]:
        assert_matches(sm.repeat(x, repeats, axis=axis), np.repeat(a, repeats, axis))
    assert_matches(x[:0].repeat([], 0), a[:0])


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (IndexError, r"mask of shape \(4,\) doesn't match axis 0", lambda x: x[MASK]),
        (IndexError, r"shapes \(2,\) and \(3,\) don't broadcast", lambda x: x[[0, 1], [0, 1, 2]]),
        (IndexError, "too many indices", lambda x: x[0, x > 1]),
        (IndexError, "not list of float64", lambda x: x[[0.5]]),
        (IndexError, "not float32", lambda x: x[x.astype(sm.float32)]),
        (ValueError, r"shape \(3,\) doesn't broadcast", lambda x: x.__setitem__(([0, 1], 0), [1, 2, 3])),
        (ValueError, "read-only", lambda x: sm.broadcast_to(x, (2, 3, 4)).__setitem__([0], 1)),
        (OverflowError, "out of range for int32", lambda x: x.__setitem__(x > 1, 2**40)),
        (ValueError, "don't match the shape", lambda x: sm.take_along_axis(x, [0])),
        (TypeError, "can't be added in place", lambda x: sm.scatter_add(x, [0], 0.5)),
        (ValueError, "at least 1 axis", lambda x: sm.nonzero(x[0, 0])),
        (ValueError, "both x and y", lambda x: sm.where(x, 1)),
        (ValueError, "a count is -1", lambda x: x.repeat([1, -1, 1], 0)),
        (ValueError, "don't match a length of 3", lambda x: x.repeat([1, 1], 0)),
        (ValueError, "more than the limit", lambda x: x.repeat([2**63 - 1, 2**63 - 1, 3], 0)),
        (TypeError, "counts must be integers", lambda x: x.repeat(1.5)),
    ],
)
def test_mistakes_are_named(device, error, message, call):
    with pytest.raises(error, match=message):
        call(pair(device, (3, 4))[1])


def test_an_index_on_another_device_is_refused(device):
    if device == "cpu":
        pytest.skip("the other device is the cpu")
    with pytest.raises(ValueError, match="to_device"):
        sm.ones(3, device=device)[sm.asarray([0], device="cpu")]
