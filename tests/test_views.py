"""Indexing, assignment, and which arrays share writes."""

import numpy as np
import pytest

import smelta as sm
from support import assert_matches

VIEWS = {
    "slice": lambda xp, x: x[1:, ::-2],
    "row": lambda xp, x: x[-1],
    "ellipsis": lambda xp, x: x[..., None, 1],
    "element view": lambda xp, x: x[1, 2, ...],
    "nested": lambda xp, x: x[::-1][1:][:, 2:].T,
    "reshape": lambda xp, x: x.reshape(2, 2, 6)[1],
    "reshape of a slice": lambda xp, x: x[:, ::2].reshape(-1),
    "reshape that copies": lambda xp, x: x.T.reshape(-1),
    "reshape told to copy": lambda xp, x: xp.reshape(x, (6, 4), copy=True),
    "ravel": lambda xp, x: x[1:].ravel(),
    "ravel that copies": lambda xp, x: x[:, ::2].ravel(),
    "flatten": lambda xp, x: x.flatten(),
    "flip": lambda xp, x: xp.flip(x),
    "expand and squeeze": lambda xp, x: xp.squeeze(xp.expand_dims(x, axis=0)[:, :1], axis=1),
    "unstack": lambda xp, x: xp.unstack(x, axis=1)[1],
    "real": lambda xp, x: x.real,
    "copy": lambda xp, x: x.copy(),
    "positive": lambda xp, x: +x,
    "first power": lambda xp, x: x**1,
    "concat of one": lambda xp, x: xp.concat([x]),
    "sum of nothing": lambda xp, x: xp.max(x, axis=()),
    "roll": lambda xp, x: xp.roll(x, 0, axis=0),
    "tile": lambda xp, x: xp.tile(x, 1),
}


def pair(device, shape=(4, 6)):
    host = np.arange(np.prod(shape), dtype=np.int32).reshape(shape)
    return sm.asarray(host, device=device), host


@pytest.mark.parametrize("name", VIEWS)
def test_writes_are_shared_just_where_numpy_shares_them(device, name):
    def story(xp, x):
        view = VIEWS[name](xp, x)
        view += 100
        seen = x.copy()
        x[...] = x * 2
        return seen, view, x

    x, host = pair(device)
    for actual, expected in zip(story(sm, x), story(np, host), strict=True):
        assert_matches(actual, expected)


def random_key(rng, shape):
    def bound(length):
        return None if rng.random() < 0.5 else int(rng.integers(-length - 2, length + 3))

    def entry(length):
        if length and rng.random() < 0.25:
            return int(rng.integers(-length, length))
        return slice(bound(length), bound(length), int(rng.choice([1, 1, 2, -1, -3])))

    key = [entry(length) for length in shape]
    key.insert(rng.integers(len(key) + 1), None if rng.random() < 0.3 else ...)
    return tuple(key)


def test_random_slices_and_assignments(device):
    rng = np.random.default_rng(0)
    x, host = pair(device, (7, 9))
    for step in range(200):
        outer = random_key(rng, host.shape)
        inner = random_key(rng, host[outer].shape)
        assert_matches(x[outer][inner], host[outer][inner])
        x[outer][inner] = host[outer][inner] = step
        assert_matches(x, host)


def test_one_element_is_a_snapshot(device):
    x = sm.asarray([1, 2, 3], device=device)
    x[0], x[2] = x[2], x[0]
    first, items = x[0], list(x)
    first += 10
    x[1] += 5
    assert (x.tolist(), first.item(), [item.item() for item in items]) == ([3, 7, 1], 13, [3, 2, 1])


def test_iterating_gives_views_of_rows(device):
    x, host = pair(device)
    for row in x:
        row += 1
    assert_matches(x, host + 1)
    assert [row.tolist() for row in reversed(x)] == (host + 1)[::-1].tolist()


def test_pending_results_see_their_inputs_as_they_were(device):
    x, host = pair(device)
    total, doubled = x.sum(), x[1] * 2
    x[1] = 0
    x *= 3
    assert (total.item(), doubled.tolist()) == (host.sum(), (host[1] * 2).tolist())


def test_overlapping_assignments_read_before_they_write(device):
    x, host = pair(device, (10,))
    for array in (x, host):
        array[1:] = array[:-1]
        array[::-1] = array
        array[2:] += array[:-2]
    assert_matches(x, host)


def test_assigned_values_broadcast_and_convert(device):
    x, host = pair(device)
    for array, xp in [(x, sm), (host, np)]:
        array[0] = 2.9
        array[1] = [1, 2, 3, 4, 5, 6]
        array[2:, :2] = np.array([[7.5], [8.5]])
        array[3, 3:] = xp.full((1, 1, 3), -1.5, dtype=xp.float32, device=array.device)
        array[np.int8(2), xp.asarray(5, device=array.device)] = np.float64(9)
        array[10**30 :] = True
    assert_matches(x, host)


def test_in_place_operators_keep_type_and_shape(device):
    x = sm.ones(3, dtype=sm.float16, device=device)
    x += sm.full(3, 0.1, dtype=sm.float32, device=device)
    counts = sm.ones(3, dtype=sm.int8, device=device)
    counts += np.int64(255)
    with pytest.raises(TypeError, match="in place"):
        counts /= 2
    with pytest.raises(TypeError, match="in place"):
        counts[:1] += 0.5
    with pytest.raises(ValueError, match="in place"):
        x += x[None]
    assert_matches(x, np.full(3, 1.1, np.float16))
    assert_matches(counts, np.zeros(3, np.int8))


def test_read_only_arrays(device):
    x = sm.zeros(3, dtype=sm.int32, device=device)
    wide, z = sm.broadcast_to(x, (2, 3)), sm.broadcast_to(x.astype(sm.complex64), (3,))
    for array in (wide, wide[0], sm.broadcast_to(x, (3,)), z.real, z.imag, x.imag, sm.diagonal(x[None])):
        with pytest.raises(ValueError, match="read-only"):
            array[...] = 1
        with pytest.raises(ValueError, match="read-only"):
            array += 1
    x += 2
    assert wide.tolist() == [[2, 2, 2]] * 2


def test_updating_a_slice_writes_once(device):
    def launches(update):
        x, _ = pair(device, (100,))
        x[0] = 0
        sm.eval(x)
        before = sm.stats(device).launches
        update(x)
        sm.eval(x)
        return sm.stats(device).launches - before

    def through_the_index(x):
        x[10:20] += 1

    assert launches(through_the_index) == launches(lambda x: x[10:20].__iadd__(1))
    assert launches(lambda x: x.__setitem__(slice(10, 20), x[10:20])) == 0


@pytest.mark.filterwarnings("ignore:Setting the shape:DeprecationWarning")
def test_assigning_a_shape_changes_only_that_array(device):
    def story(x):
        row, alias, pending = x[1], x, x + 1
        x.shape = (2, -1, 3)
        row += 100
        x[0, 2] = -1
        row.shape = 3, 2
        row[2] *= 2
        strided = x.reshape(4, 6)[::2]
        strided.shape = (2, 2, 3)
        strided[1, 1] = 7
        x.shape = x.size
        return x, alias, row, strided, pending

    x, host = pair(device)
    for actual, expected in zip(story(x), story(host), strict=True):
        assert_matches(actual, expected)


def test_a_shape_that_needs_a_copy_is_refused(device):
    x, host = pair(device)
    for view in (x.T, x[:, :4], sm.broadcast_to(x[0], (2, 6)), x.sum()):
        shape = view.shape
        with pytest.raises(AttributeError, match="use reshape"):
            view.shape = -1
        assert view.shape == shape
    with pytest.raises(ValueError, match=r"can't become \(5, 5\)"):
        x.shape = 5, 5
    wide = sm.broadcast_to(x, (2, 4, 6))
    wide.shape = 2, 24
    with pytest.raises(ValueError, match="read-only"):
        wide[0] = 1
    assert_matches(wide, np.tile(host.ravel(), (2, 1)))


def test_assigning_a_shape_keeps_memory_shared():
    host = np.arange(12).reshape(3, 4)
    x, columns = sm.from_dlpack(host), sm.from_dlpack(host.T)
    x.shape = 2, 6
    x[1, 0], host[0, 0] = -1, -2
    assert x.tolist() == host.reshape(2, 6).tolist() and host[1, 2] == -1
    with pytest.raises(AttributeError, match="without a copy"):
        columns.shape = 12


def test_calling_the_class_makes_an_array(device):
    with device:
        x, columns = sm.ndarray((2, 3), np.int16), sm.ndarray([2, 3], dtype="int8", order="F")
        assert (sm.ndarray(4).shape, sm.ndarray(()).dtype) == ((4,), sm.zeros(1).dtype)
    assert (x.shape, x.dtype, x.device, type(x)) == ((2, 3), np.int16, device, sm.Array)
    x[...] = 5
    columns.T.reshape(-1)[:] = range(6)
    assert (x + columns).tolist() == [[5, 7, 9], [6, 8, 10]]
    sm.ndarray(2, "uint8", memory := bytearray(2))[1] = 7
    assert memory == b"\0\7" and type("Derived", (sm.ndarray,), {})(2).shape == (2,)
    with pytest.raises(ValueError, match="negative"):
        sm.ndarray(-1)
