"""Small work is done at the call, or put on a GPU's tape: with NumPy's results, a kernel's bits, and few launches."""

import itertools
import operator
import os

import numpy as np
import pytest

import smelta as sm
from support import DTYPES, assert_matches, assert_same_bits, counting, nearest, random, run_python, whole

pytestmark = pytest.mark.skipif(os.environ.get("SMELTA_EAGER") == "0", reason="it is turned off")

# So many elements of any type are left to a kernel.
LARGE = 1 << 16
OPERATORS = "add sub mul truediv floordiv mod pow and_ or_ xor lshift rshift lt le eq ne".split()
UFUNCS = sorted(name for name in dir(sm._smelta) if isinstance(getattr(np, name, None), np.ufunc))
assert len(UFUNCS) > 70


def on_cpu(host):
    return sm.asarray(host, device="cpu")


def outcome(function, *operands):
    """The result on the host, or the type of the error."""
    try:
        return np.asarray(function(*operands))
    except (TypeError, ValueError, OverflowError) as error:
        return type(error)


def assert_same_outcome(actual, expected):
    if isinstance(actual, type) or isinstance(expected, type):
        assert actual is expected
    else:
        assert actual.dtype == expected.dtype
        assert_matches(actual, expected.reshape(actual.shape))


def with_extremes(dtype, seed):
    values = random(40, dtype, seed)
    if values.dtype.kind in "fc":
        values[seed::7][:5] = [np.nan, np.inf, -0.0, -np.inf, 0.0]
    elif values.dtype.kind in "iu":
        values[seed::7][:4] = [np.iinfo(dtype).min, np.iinfo(dtype).max, 0, 1]
    return values


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_function_gives_what_its_kernel_does(dtype):
    for name in set(UFUNCS) - {"frexp", "matmul", "modf", "vecdot"}:
        function = getattr(sm, name)
        hosts = [with_extremes(dtype, seed) for seed in range(getattr(np, name).nin)]
        small, large = ([on_cpu(np.resize(host, size)) for host in hosts] for size in (40, LARGE))
        expected = outcome(lambda function=function, large=large: function(*large)[:40])
        assert_same_outcome(outcome(function, *small), expected)
        for at in range(0, 40, 3):
            one = expected if isinstance(expected, type) else expected[at]
            assert_same_outcome(outcome(function, *[x[at] for x in small]), one)


@pytest.mark.parametrize("dtype", DTYPES)
def test_scalars_of_any_two_types_combine_as_arrays_do(dtype):
    x = on_cpu(with_extremes(dtype, 0))
    for name, at in itertools.product(OPERATORS, (0, 7, 9)):
        function, one = getattr(operator, name), x[at : at + 1]
        for other in (on_cpu(with_extremes(each, 0)) for each in DTYPES):
            assert_same_outcome(outcome(function, x[at], other[7]), outcome(function, one, other[7:8]))
        for number in (0, 3, -1, 200, 1 << 40, 1 << 63, 0.5, 1e300, True):
            assert_same_outcome(outcome(function, x[at], number), outcome(function, one, number))
            assert_same_outcome(outcome(function, number, x[at]), outcome(function, number, one))


@pytest.mark.parametrize("dtype", DTYPES)
def test_an_element_is_assigned_as_a_slice_is(dtype):
    def assigned(key, value):
        x = on_cpu(np.zeros((2, 3), dtype))
        x.T[key] = value
        return x

    scalars = [on_cpu(with_extremes(each, 0))[at] for each in DTYPES for at in (0, 7, 9)]
    for value in [*scalars, 0, -1, 300, 1 << 70, 2.5, np.nan, 1j, True]:
        assert_same_outcome(outcome(assigned, (-1, 0), value), outcome(assigned, (slice(2, 3), 0), value))


def test_an_element_out_of_range_or_read_only_is_refused():
    x = on_cpu(np.zeros((2, 3)))
    for array, key in [(x, (2, 0)), (x, (0, -4)), (x, (0, 0, 0)), (x[:, :2], (0, 2)), (x[0], 3), (x[0], 1 << 70)]:
        with pytest.raises(IndexError):
            array[key]
        with pytest.raises(IndexError):
            array[key] = 1
    with pytest.raises(ValueError, match="read-only"):
        sm.broadcast_to(x, (2, 3))[0, 0] = 1
    assert not x.any()


def random_view(rng, shape):
    """The shape of an array, and a function that takes a view of `shape` from it, with any steps and order of axes."""
    order, steps = rng.permutation(len(shape)), rng.choice([1, 1, -1, 2, -3], len(shape))
    lengths = [shape[axis] * abs(step) + 2 for axis, step in zip(order, steps, strict=True)]
    key = tuple(slice(1, -1, step) if step > 0 else slice(-2, 0, step) for step in map(int, steps))
    return lengths, lambda x: x[key].transpose(*map(int, np.argsort(order)))


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "int64", "complex128"])
def test_views_of_any_shape(device, dtype):
    rng, dtype = np.random.default_rng(0), nearest(device, dtype)

    def operand(shape):
        lengths, view = random_view(rng, shape)
        host = whole(lengths, dtype, rng.integers(1 << 30))
        return host, sm.asarray(host, device=device), view

    def program(xp, x, y, row, matrix, places, axes, target):
        results = [x + y, x * row, xp.where(x == y, row, x), x.sum(axes, dtype=dtype), xp.concat([x, y], axis=-1)]
        results += [
            x[places],
            x[..., places % x.shape[-1]],
            x.reshape(-1, x.shape[-1]) @ matrix,
            row @ matrix,
            row @ row,
        ]
        if dtype.kind != "c":
            results += [x.max(axes), x.argmin(axes[0]), x.argmax()]
        target += row
        target[0] = xp.multiply(target[-1], 2)
        target[..., ::-1] = target
        return results

    # Larger ones meet kernels, which a GPU would have to build.
    lengths, count = ([1, 2, 3, 5, 17, 33], 60) if device == "cpu" else ([1, 2, 3, 5], 12)
    for _ in range(count):
        shape = tuple(map(int, rng.choice(lengths, rng.integers(1, 4))))
        *operands, target = map(operand, [shape, shape, shape[-1:], (shape[-1], int(rng.integers(1, 7))), shape])
        places = rng.integers(-shape[0], shape[0], rng.integers(1, 5, rng.integers(1, 3)))
        axes = tuple(map(int, rng.permutation(len(shape))[: rng.integers(1, len(shape) + 1)]))
        expected = program(np, *[view(host) for host, _, view in operands], places, axes, target[2](target[0]))
        places = sm.asarray(places, device=device)
        actual = program(sm, *[view(x) for _, x, view in operands], places, axes, target[2](target[1]))
        for result, wanted in zip([*actual, target[1]], [*expected, target[0]], strict=True):
            np.testing.assert_array_equal(np.asarray(result), wanted, strict=True)


def eliminate(xp, a):
    for i in range(12):
        for j in range(i):
            a[i, j] -= a[i, :j] @ a[:j, j] if j else 0
            a[i, j] /= a[j, j] + 40


def sweep_columns(xp, a):
    for j in range(1, 12):
        a[1:-1, j] += xp.sqrt(abs(a[2:, j - 1])) * a[j, j] - a[:-2, j + 1].mean()


def branch_on_elements(xp, a):
    for i in range(12):
        a[i, 0] = max(a[i, 1], a[i + 1, 0] + 1) if a[i, i] > 0 else xp.dot(a[i], xp.flip(a[0]))


@pytest.mark.parametrize("side", [14, 300])
@pytest.mark.parametrize("loop", [eliminate, sweep_columns, branch_on_elements])
def test_a_loop_over_small_parts_launches_nothing_and_copies_nothing(loop, side):
    host = np.random.default_rng(0).standard_normal((side, side))
    a = on_cpu(host)
    with counting("cpu") as counts:
        loop(sm, a)
        sm.eval(a)
    loop(np, host)
    assert (counts.launches, counts.bytes) == (0, 0)
    np.testing.assert_allclose(np.asarray(a), host, rtol=1e-12)


def test_a_loop_stops_launching_soon_after_a_write_that_had_to_wait():
    a = sm.zeros((300, 300), device="cpu")
    with counting("cpu") as counts:
        for i in range(1, 300):
            a[i] = a[i - 1] + 1
    assert counts.launches <= 3
    np.testing.assert_array_equal(np.asarray(a), np.broadcast_to(np.arange(300.0)[:, None], (300, 300)))


@pytest.mark.parametrize("side", [4, 300])
def test_a_write_reaches_no_earlier_result(device, side):
    a = sm.asarray(random((side, side), "float32"), device=device)
    large = sm.zeros((LARGE // side, side), "float32", device=device) + 1
    takers = [sm.copy, np.asarray, lambda a: a * 2, lambda a: a[0] * large, lambda a: a[0] ** 1, lambda a: a[0, 0]]
    for take in takers:
        held, expected = take(a), np.array(take(sm.asarray(np.array(a), device=device)))
        a[0, 0] += 1
        a[0] *= 2
        assert_same_bits(np.asarray(held), expected)


def test_a_write_makes_what_was_known_of_an_array_stale(device):
    x, places, mask = (sm.asarray(host, device=device) for host in ([0, 1, 2, 3], [0, 1], [False] * 4))
    assert (x[places].tolist(), x[mask].tolist()) == ([0, 1], [])
    places[0], mask[2] = 4, True
    assert x[mask].tolist() == [2]
    with pytest.raises(IndexError):
        x[places]


def test_a_write_to_an_element_reaches_a_library_that_shares_it():
    x = on_cpu(np.zeros(4))
    shared = np.from_dlpack(x)
    x[1], x[2:] = 1, 2
    shared[0] = 5
    assert (shared.tolist(), x[0], (x[:2] + 1).tolist()) == ([5, 1, 2, 2], 5, [6, 2])


def test_a_thread_stores_a_value_while_a_kernel_stores_it_and_its_source():
    code = """
        import faulthandler, threading, time
        faulthandler.dump_traceback_later(200, exit=True)
        latest, is_done = [], threading.Event()

        def store_each():
            while not is_done.is_set():
                for y in latest[::-1]:
                    sm.eval(y)
                time.sleep(0)

        threading.Thread(target=store_each).start()
        for _ in range(20_000):
            x = sm.arange(64)
            latest[:] = [x + k for k in range(8)]
            sm.eval(x, *latest)
        is_done.set()
        print(sum(int(y.sum()) for y in latest))
    """
    assert int(run_python(code, SMELTA_DEVICE="cpu")) == 8 * 2016 + 64 * 28


def test_a_known_scalar_stays_on_its_device(device):
    if device == "cpu":
        pytest.skip("it takes a second device")
    theirs, x = sm.ones(3, device=device).sum(), on_cpu(np.ones(3, "float32"))
    assert theirs == 3
    assert (theirs + 1).device == device
    with pytest.raises(ValueError, match="to_device"):
        x[0] + theirs
    with pytest.raises(ValueError, match="to_device"):
        x[0] = theirs
