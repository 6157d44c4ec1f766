"""Scans, sorts, selections and histograms compute a pending input as they read it."""

import numpy as np
import pytest

import smelta as sm
from support import (
    DTYPES,
    REALS,
    assert_matches,
    assert_same_bits,
    counting,
    keys_with_ties,
    marked,
    random,
    require,
    run_python,
    whole,
)

# Just enough elements for a producer, in lengths that fill no tile.
SHAPE = (131, 253)

# Each takes NumPy or Smelta, and a matrix.
PRIMITIVES = {
    "scan": lambda xp, x: xp.cumulative_sum(x.reshape(-1)),
    "scan of rows": lambda xp, x: xp.cumulative_sum(x, axis=1),
    "scan of columns": lambda xp, x: xp.cumulative_sum(x, axis=0),
    "sort of rows": lambda xp, x: xp.sort(x, stable=True),
    "argsort of rows": lambda xp, x: xp.argsort(x, stable=True),
    "sort": lambda xp, x: xp.sort(x.reshape(-1), stable=True),
    "argsort": lambda xp, x: xp.argsort(x.reshape(-1), stable=True),
    "nonzero": lambda xp, x: xp.nonzero(x.reshape(-1))[0],
    "histogram": lambda xp, x: xp.histogram(x, 7, (-3, 4))[0],
}
SORTS = [name for name in PRIMITIVES if "sort" in name]


def launches(device, compute):
    with counting(device) as counts:
        sm.eval(compute())
    return counts.launches


def stored(x):
    sm.eval(x)
    return x


@pytest.mark.kernels
@pytest.mark.parametrize(
    "name", [*(name for name in PRIMITIVES if name not in SORTS), *marked("slow_to_simulate", *SORTS)]
)
def test_a_formula_takes_no_launch_of_its_own(device, name):
    a, row, primitive = whole(SHAPE, "float32"), whole(SHAPE[1], "float32", 1), PRIMITIVES[name]
    x, on_device = (sm.asarray(array, device=device) for array in (a, row))
    formula = (lambda x, row: x > row) if name == "nonzero" else (lambda x, row: x * 2 + row)
    with counting(device) as counts:
        result = stored(primitive(sm, formula(x, on_device)))
    assert_matches(result, primitive(np, formula(a, row)))
    given = stored(formula(x, on_device))
    assert counts.launches == launches(device, lambda: primitive(sm, given))


@pytest.mark.parametrize(
    "expression, bytes_per_element",
    [
        ("sm.cumsum(x > 0.5)", 8),
        ("sm.cumsum((x > 0.5).reshape(2048, -1), axis=0)", 8),
        ("sm.cumsum(x[::2])", 2),
        ("sm.nonzero(x > 0.999)[0]", 0),
        ("sm.histogram(x * x, 10, (0, 1))[0]", 0),
        ("sm.argsort(-x.reshape(-1, 64))", 8),
        ("sm.sort(x * x)", {"cpu": 4, "gpu": 8.4}),
    ],
)
def test_nothing_extra_is_stored(device, expression, bytes_per_element):
    if isinstance(bytes_per_element, dict):
        bytes_per_element = bytes_per_element["cpu" if str(device) == "cpu" else "gpu"]
    code = f"""
        x = sm.random.default_rng(0).random(1 << 22, dtype="float32")
        sm.eval(x)
        sm.eval({expression})
        print((sm.stats().peak_bytes - x.nbytes) / x.size)
    """
    # Even a stored mask would take a byte for each element.
    assert float(run_python(code, SMELTA_DEVICE=device, SMELTA_NUM_THREADS=2)) < bytes_per_element + 0.5


def test_a_value_that_is_read_again_is_stored_then(device):
    x = sm.asarray(whole(SHAPE, "float32"), device=device)
    plain, y = launches(device, lambda: sm.sort(x)), x * 2
    assert [launches(device, lambda: sm.sort(y)) - plain for _ in range(3)] == [0, 1, 0]


@pytest.mark.parametrize(
    "make, extra_launches",
    [
        (lambda xp, x: x[::-1, 1:] - x[:, :-1], 0),
        (lambda xp, x: xp.ones_like(x), 0),
        (lambda xp, x: x[:, :1] * x[0], 0),
        (lambda xp, x: x.T + 1, 1),
        (lambda xp, x: xp.roll(x, 3, axis=1), 1),
        (lambda xp, x: sum((x + nth) * nth for nth in range(30)), 1),
        (lambda xp, x: x - x.max(axis=1, keepdims=True), 1),
    ],
    ids=["views", "a constant", "a broadcast", "a transpose", "a guard", "a long formula", "a reduction"],
)
def test_only_plain_short_formulas_are_producers(device, make, extra_launches):
    a = whole(SHAPE, "float32")
    x = sm.asarray(a, device=device)
    with counting(device) as counts:
        result = sm.cumulative_sum(make(sm, x), axis=1)
    assert counts.launches == 1 + extra_launches
    assert_matches(result, np.cumsum(make(np, a), axis=1))


def test_what_a_producer_needs_is_computed_first(device):
    a = whole(SHAPE, "float32")
    x = sm.asarray(a, device=device)
    assert_matches(sm.cumsum(x > x.max() - 2), np.cumsum(a > a.max() - 2))
    assert_matches(sm.sort(x @ x[0, :, None] + x), np.sort(a @ a[0, :, None] + a), signed_zeros=False)


def test_a_write_after_the_call_changes_neither_the_result_nor_the_input(device):
    a = whole(SHAPE, "int32")
    x = sm.asarray(a, device=device, copy=True)
    y = x + 1
    result = sm.sort(y)
    x[...] = 0
    assert_matches(result, np.sort(a + 1))
    assert_matches(y, a + 1)


def test_positions_and_random_numbers(device):
    positions = sm.arange(40_000, device=device)
    assert_matches(sm.cumsum(positions % 7), np.cumsum(np.arange(40_000) % 7))
    first, second = (sm.random.default_rng(0, device=device).random(SHAPE, dtype="float32") for _ in range(2))
    assert_same_bits(sm.sort(first), np.sort(np.asarray(second)))


@pytest.mark.parametrize("name", ["scan", "scan of rows", "scan of columns"])
def test_float_sums_round_as_if_the_input_were_stored(device, name):
    x = sm.asarray(random((700, 301), "float32"), device=device)
    assert_same_bits(PRIMITIVES[name](sm, x * 1.1), np.asarray(PRIMITIVES[name](sm, stored(x * 1.1))))


@pytest.mark.many_kernels
@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.parametrize("name", ["sort of rows", "sort", "argsort"])
def test_keys_of_each_type_keep_their_bits(device, name, dtype):
    require(device, dtype)
    a = keys_with_ties(SHAPE, dtype)
    assert_same_bits(PRIMITIVES[name](sm, sm.asarray(a, device=device)[::-1]), PRIMITIVES[name](np, a[::-1]))


@pytest.mark.many_kernels
@pytest.mark.parametrize("dtype", [dtype for dtype in DTYPES if dtype != "float16"])
def test_sums_of_each_type(device, dtype):
    require(device, dtype)
    a = whole(SHAPE, dtype)
    x = sm.asarray(a, device=device)
    assert_matches(sm.cumsum(x * x), np.cumsum(a * a), signed_zeros=False)


@pytest.mark.parametrize("seed", [0, 1, 2, *marked("many_kernels", *range(3, 40))])
def test_random_views_and_shapes(device, seed):
    rng = np.random.default_rng(seed)
    shape = [int(extent) for extent in rng.integers(2, 40, rng.integers(0, 3))]
    shape.insert(rng.integers(len(shape) + 1), int(rng.integers(33_000, 300_000) / np.prod(shape)) + 1)
    steps = rng.choice([1, 1, -1, 2], len(shape))
    window = tuple(slice(None, None, int(step)) for step in steps)
    a = whole(shape * abs(steps), "int32", seed)
    b = whole([extent if rng.random() < 0.5 else 1 for extent in shape], "int8", seed + 1)
    x, y, axis = sm.asarray(a, device=device), sm.asarray(b, device=device), int(rng.integers(len(shape)))
    assert_matches(sm.cumsum(x[window] > y, axis=axis), np.cumsum(a[window] > b, axis=axis))
    assert_matches(sm.argsort(x[window] * y, axis=axis), np.argsort(a[window] * b, axis=axis, stable=True))
    assert_matches(sm.flatnonzero(x[window] == y), np.flatnonzero(a[window] == b))
