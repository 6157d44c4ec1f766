"""Products of matrices, vectors and tensors against NumPy: types, shapes, views, what fuses, and mistakes.

Most values are small whole numbers, so every order of summation gives the same bits.
`test_product_kernels.py` has the sizes and layouts at which the kernels change their ways.
"""

import operator
import os

import numpy as np
import pytest
from numpy.exceptions import AxisError

import smelta as sm
from support import (
    DTYPES,
    Checks,
    assert_matches,
    counting,
    nearest,
    random,
    require,
    run_python,
    start_python,
    supports,
    whole,
)


def operands(device, *shapes, dtype="float32"):
    """Whole numbers on the host, and the same on the device."""
    hosts = [whole(shape, dtype, seed) for seed, shape in enumerate(shapes)]
    return hosts, [sm.asarray(x, device=device) for x in hosts]


def assert_same(actual, expected, label=""):
    assert_matches(actual, expected, signed_zeros=False, label=label)


def check(device, formula, *shapes, dtype="float32"):
    hosts, arrays = operands(device, *shapes, dtype=dtype)
    assert_same(formula(sm, *arrays), formula(np, *hosts), f"{shapes}")


def matmul(xp, a, b):
    return xp.matmul(a, b)


@pytest.mark.many_kernels
@pytest.mark.parametrize("dtype", DTYPES)
def test_every_type(device, dtype):
    """Integers span their whole range, so their sums wrap. Few bools are true, or else every result would be."""
    require(device, dtype)
    make = random if np.dtype(dtype).kind in "iu" else whole
    for shapes in [((37, 70), (70, 45)), ((37, 70), (70,))]:
        hosts = [make(shape, dtype, seed) for seed, shape in enumerate(shapes)]
        a, b = (sm.asarray(x, device=device) for x in hosts)
        assert_same(a @ b, np.matmul(*hosts))


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
def test_no_precision_is_lost(device, dtype):
    require(device, dtype)
    a, b = random((37, 70), dtype, 0), random((70, 45), dtype, 1)
    exact = a.astype(np.clongdouble) @ b.astype(np.clongdouble)
    error = abs(np.asarray(sm.asarray(a, device=device) @ sm.asarray(b, device=device)) - exact)
    assert np.all(error <= 8 * np.finfo(dtype).eps * (abs(a) @ abs(b)))


def test_float16_is_summed_in_float32(device):
    """In float16, the first row's total would overflow on the way, and the second's would stop at 2048."""
    a = np.array([[300] * 1500 + [-300] * 1499 + [1], [1] * 3000] * 10, "float16")
    x, ones = sm.asarray(a, device=device), sm.asarray(np.ones((3000, 20), "float16"), device=device)
    totals = np.array([301, 3000] * 10, "float16")
    assert_same(x @ ones, np.broadcast_to(totals[:, None], (20, 20)))
    assert_same(sm.vecdot(x, ones[:, 0]), totals)
    # The rounding to float16 happens even where the next step is fused in.
    assert_same((x[1::2, :2049] @ ones[:2049]).astype(sm.float32), np.full((10, 20), 2048, "float32"))


def test_many_true_terms_stay_true(device):
    """A count of 256 would wrap to zero in a byte."""
    x = sm.asarray(np.ones((20, 256), bool), device=device)
    assert_same((x @ x.T).astype(sm.uint8), np.ones((20, 20), "uint8"))
    assert_same(sm.vecdot(x, x), np.ones(20, bool))


def test_result_types_are_numpys(device):
    types = [dtype for dtype in DTYPES if supports(device, dtype)]
    for first in types:
        for second in types:
            a, b = (sm.ones((2, 2), dtype=dtype, device=device) for dtype in (first, second))
            found = {product(a, b).dtype for product in (sm.matmul, sm.vecdot, sm.tensordot, sm.outer)}
            assert found == {nearest(device, np.promote_types(first, second))}, (first, second)


@pytest.mark.many_kernels
@pytest.mark.parametrize("types", [("int8", "uint8"), ("bool", "float32"), ("float16", "complex64")], ids="-".join)
def test_operands_are_promoted_before_they_are_multiplied(device, types):
    hosts = whole((37, 70), types[0], 0), whole((70, 45), types[1], 1)
    a, b = (sm.asarray(x, device=device) for x in hosts)
    assert_same(a @ b, np.matmul(*hosts))


SHAPES = {
    "vectors": [(5, 5), (5, (5, 3)), ((3, 5), 5), (5, (2, 4, 5, 3)), ((2, 4, 3, 5), 5)],
    "empty": [(0, 0), ((0, 4), (4, 3)), ((3, 0), (0, 4)), ((3, 4), (4, 0)), ((0, 2, 3), (3, 2)), ((2, 3, 0), 0)],
    "length 1": [(1, 1), ((1, 1), (1, 1)), ((20, 1), (1, 30)), ((1, 20), (20, 1)), ((4, 1, 1), (4, 1, 1))],
    "batches": [((3, 20, 9), (3, 9, 17)), ((3, 20, 9), (9, 17)), ((20, 9), (3, 9, 17)), ((1, 20, 9), (3, 9, 17))],
    "high rank": [((2, 1, 3, 1, 2, 1, 9, 10), (3, 1, 2, 1, 2, 10, 11)), ((2, 1) * 4 + (1,) * 22 + (3, 4), (2, 4, 5))],
}


@pytest.mark.many_kernels
@pytest.mark.parametrize("kind", SHAPES)
def test_shapes(device, kind):
    for shapes in SHAPES[kind]:
        check(device, matmul, *shapes)


VIEWS = {
    "transposed": lambda xp, x: x.T,
    "strided": lambda xp, x: x[::2, 1::2],
    "flipped": lambda xp, x: x[::-1, ::-1],
    "offset": lambda xp, x: x[3:, 1:-2],
    "broadcast rows": lambda xp, x: xp.broadcast_to(x[:1], x.shape),
    "broadcast columns": lambda xp, x: xp.broadcast_to(x[:, :1], x.shape),
    "broadcast batch": lambda xp, x: xp.broadcast_to(x.T, (2, *x.shape)),
}


@pytest.mark.parametrize("name", VIEWS)
def test_views_are_read_where_they_are(device, name):
    view = VIEWS[name]
    (host,), (x,) = operands(device, (96, 96))
    with counting(device) as counts:
        product = view(sm, x) @ view(sm, x)
        sm.eval(product)
    assert counts.launches == 1 and counts.bytes <= product.nbytes * 17 / 16
    assert_same(product, view(np, host) @ view(np, host))


def test_large_views_need_no_room_for_a_copy(device):
    code = """
        x = sm.asarray(np.ones((2048, 1536), "float32"))
        for view in (x.T, x[::-1, ::-1], x[1:, ::2], sm.broadcast_to(x[0], (4096, 1536))):
            assert float((view @ sm.ones((view.shape[1], 12), dtype=sm.float32)).min()) == view.shape[1]
    """
    run_python(code, SMELTA_DEVICE=device, SMELTA_MEMORY_LIMIT="17M", SMELTA_NUM_THREADS=2)


def test_pending_operands(device):
    check(device, lambda xp, a, b: (a + 1) @ (b * 2).T @ b, (37, 12), (20, 12))


def test_a_product_depends_on_its_operands_as_they_were(device):
    hosts, (a, b) = operands(device, (37, 70), (70, 45))
    product = a @ b
    a[...], b[0] = 0, 1
    assert_same(product, np.matmul(*hosts))


EPILOGUES = {
    "bias": lambda xp, p, row, full: p + row,
    "bias down the rows": lambda xp, p, row, full: p - full[:, :1],
    "scaled sum": lambda xp, p, row, full: 2 * p + 0.5 * full,
    "activation": lambda xp, p, row, full: xp.maximum(p + row, 0),
    "used twice": lambda xp, p, row, full: xp.where(p > 0, p, p * 0.25),
    "narrower": lambda xp, p, row, full: xp.astype(p, xp.int16),
    "wider": lambda xp, p, row, full: xp.astype(p, xp.int64) * 3,
    "comparison": lambda xp, p, row, full: p > full,
    "several outputs": lambda xp, p, row, full: (p, p + full, p < row),
    "strided input": lambda xp, p, row, full: p * full[::-1, ::-1],
    "transposed": lambda xp, p, row, full: p.T + full.T,
    "reshaped": lambda xp, p, row, full: xp.reshape(p, (-1,)) + 1,
}


@pytest.mark.many_kernels
@pytest.mark.parametrize("name", EPILOGUES)
def test_an_epilogue_is_part_of_the_launch(device, name):
    def results(xp, a, b, row, full):
        found = EPILOGUES[name](xp, a @ b, row, full)
        return found if isinstance(found, tuple) else (found,)

    for rows, columns in [(37, 45), (517, 1031)] if device == "cpu" or device.is_gpu else [(37, 45)]:
        hosts, arrays = operands(device, (rows, 70), (70, columns), columns, (rows, columns))
        actual = results(sm, *arrays)
        # Any small steps on the other operands are a launch of their own.
        sm.synchronize()
        with counting(device) as counts:
            sm.eval(*actual)
        assert counts.launches == 1
        for result, expected in zip(actual, results(np, *hosts), strict=True):
            assert_same(result, expected)


def test_a_function_in_the_epilogue(device):
    hosts, (a, b) = operands(device, (37, 70), (70, 45))
    assert_matches(sm.tanh(a @ b / 64), np.tanh(np.matmul(*hosts) / 64), ulps=8, signed_zeros=False)


CONSUMERS = {
    "slice": lambda xp, p: p[3:, ::2] + 1,
    "element": lambda xp, p: p[5, 7],
    "its own transpose": lambda xp, p: p + p.T,
    "broadcast": lambda xp, p: p[:, None, :] + p[:3],
    "reduction": lambda xp, p: p - xp.max(p, axis=1, keepdims=True),
    "join": lambda xp, p: xp.concat([p, p * 2], axis=1),
    "sort": lambda xp, p: xp.sort(p, axis=1),
}


@pytest.mark.many_kernels
@pytest.mark.parametrize("name", CONSUMERS)
def test_consumers_that_are_not_element_wise(device, name):
    check(device, lambda xp, a, b: CONSUMERS[name](xp, a @ b), (37, 70), (70, 37))


def test_two_products_in_one_formula(device):
    check(device, lambda xp, a, b: a @ b - b @ a, (37, 37), (37, 37))


def test_a_held_product_is_computed_once(device):
    hosts, (a, b) = operands(device, (37, 70), (70, 45))
    product = a @ b
    assert_same(product + 1, np.matmul(*hosts) + 1)
    with counting(device) as counts:
        assert_same(product, np.matmul(*hosts))
    assert counts.launches == 0


def test_accumulating_in_place(device):
    (*hosts, total), (a, b, c) = operands(device, (37, 70), (70, 45), (37, 45))
    for _ in range(3):
        with counting(device) as counts:
            c += a @ b
            sm.eval(c)
        assert (counts.launches, counts.bytes) == (1, 0)
    assert_same(c, total + 3 * np.matmul(*hosts))


def square_in_place(xp, a):
    a @= a
    return a


def add_own_square(xp, a):
    a += a @ a.T
    return a


def multiply_a_view(xp, a):
    view = a[::2]
    view @= a
    return a


def assign_to_an_operand(xp, a):
    a[1:, 1:] = a[:-1] @ a[:, :-1]
    return a


@pytest.mark.many_kernels
@pytest.mark.parametrize("update", [square_in_place, add_own_square, multiply_a_view, assign_to_an_operand])
def test_an_operand_may_be_the_target(device, update):
    side = 600 if device == "cpu" or device.is_gpu else 150
    check(device, update, (side, side))


def test_in_place_keeps_the_object_and_its_type(device):
    (first, second), (a, b) = operands(device, (37, 45), (45, 45), dtype="float16")
    same, row = a, a[0]
    a @= b.astype(sm.float32)
    assert a is same
    assert_same(row, (first @ second)[0])


def test_a_loop_over_sizes_builds_few_kernels(device):
    with counting(device) as counts:
        for side in range(33, 63):
            check(device, matmul, (side, side + 1), (side + 1, side + 2))
    assert counts.compiles <= 8


def test_the_threads_change_no_bit():
    code = """
        import hashlib
        rng, digest = np.random.default_rng(0), hashlib.sha256()
        for first, second in [((700, 600), (600, 650)), ((9, 90000), (90000, 7)), (10**6, 10**6), ((3000, 700), 700),
                              (3000, (3000, 700)), ((5000, 5, 6), (5000, 6, 7))]:
            a, b = (sm.asarray(rng.standard_normal(shape, "float32")) for shape in (first, second))
            digest.update(np.asarray(a @ b).tobytes())
        a = sm.asarray(rng.standard_normal((600, 600), "float32"))
        digest.update(np.asarray(a @ a.T).tobytes())
        print(digest.hexdigest())
    """
    assert len({run_python(code, SMELTA_DEVICE="cpu", SMELTA_NUM_THREADS=threads) for threads in (1, 2, 7)}) == 1


def test_long_float32_sums_do_not_stall(device):
    """Adding ones in turn would stop at 2²⁴."""
    depth = 2**25
    a = sm.broadcast_to(sm.asarray(np.ones(1, "float32"), device=device), (2, depth))
    assert (a[0] @ a[1]).item() == depth
    assert (a @ a.T).tolist() == [[depth] * 2] * 2


def random_view(rng, device, shape, dtype):
    """Whole numbers with their axes in any order in memory, and with steps, flips, offsets and repeats."""
    steps, order = rng.choice([1, 1, 1, -1, 2, 0], len(shape)), rng.permutation(len(shape))
    starts = rng.choice([0, 0, 1, 4], len(shape))
    stored = [start + (length * abs(step) or 1) for start, length, step in zip(starts, shape, steps, strict=True)]
    host = whole([stored[axis] for axis in order], dtype, rng.integers(1000))

    def view(xp, x):
        x = xp.permute_dims(x, np.argsort(order).tolist())[tuple(slice(start, None) for start in starts)]
        return xp.broadcast_to(x[tuple(slice(None, None, step or 1) for step in steps)], shape)

    return view(np, host), view(sm, sm.asarray(host, device=device))


@pytest.mark.many_kernels
def test_random_products(device):
    count = int(os.environ.get("SMELTA_TEST_PROGRAMS", 400 if device == "cpu" else 60 if device.is_gpu else 6))
    types = [dtype for dtype in [*DTYPES, *["float32"] * 8] if supports(device, dtype)]
    for seed in range(count):
        rng = np.random.default_rng(seed)
        rows, depth, columns = (int(2 ** rng.uniform(0, 7.5)) for _ in range(3))
        batch, dtype = rng.integers(1, 4, rng.integers(3)).tolist(), rng.choice(types)
        first, second = ([n if rng.random() < 0.7 else 1 for n in batch[rng.integers(2) :]] for _ in range(2))
        shapes = [[*first, rows, depth], [*second, depth, columns]]
        shapes = [[depth] if rng.random() < 0.15 else shape for shape in shapes]
        (host_a, a), (host_b, b) = (random_view(rng, device, shape, dtype) for shape in shapes)
        actual, expected = a @ b, np.asarray(host_a @ host_b)
        if rng.random() < 0.5:
            host_c, c = random_view(rng, device, expected.shape, dtype)
            actual, expected = actual + c, expected + host_c
        assert_same(actual, expected, f"seed {seed}: {dtype} {shapes}")


@pytest.mark.many_kernels
@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float16", "float32", "complex64"])
def test_vecdot_and_outer_keep_the_type(device, dtype):
    make = random if np.dtype(dtype).kind in "iu" else whole
    hosts = make((6, 70), dtype, 0), make(70, dtype, 1)
    a, b = (sm.asarray(x, device=device) for x in hosts)
    assert_same(sm.vecdot(a, b), np.vecdot(*hosts))
    assert_same(sm.outer(a, b), np.outer(*hosts))


def test_vecdot_along_any_axis(device):
    with Checks() as later:
        for shapes, axis in [(((4, 1, 3), (4, 5, 3)), -3), (((2, 5, 3), (5, 1)), -2), (((5, 3), 5), 0), ((0, 0), -1)]:
            hosts, arrays = operands(device, *shapes)
            later(sm.vecdot(*arrays, axis=axis), np.vecdot(*hosts, axis=axis), signed_zeros=False)


@pytest.mark.lazy
def test_vecdot_and_outer_fuse(device):
    def formula(xp, x, y):
        return xp.vecdot(xp.outer(x + 1, y) - 2, y * 3) + x

    hosts, arrays = operands(device, 50, 70)
    with counting(device) as counts:
        assert_same(formula(sm, *arrays), formula(np, *hosts))
    assert counts.launches == 1


@pytest.mark.many_kernels
@pytest.mark.parametrize(
    ("first", "second", "axes"),
    [
        ((3, 4, 5), (4, 5, 6), 2),
        ((3, 4, 5), (5, 6), 1),
        ((3, 4), (2, 5), 0),
        ((), (3,), 0),
        ((3, 4), (3, 4), 2),
        ((3, 4, 5), (4, 3, 2), ([1, 0], [0, 1])),
        ((3, 4, 5), (6, 4, 2), (-2, 1)),
        ((2, 5, 33), (3, 5, 34), [[1], [1]]),
        ((3, 0, 5), (0, 5, 2), 2),
        ((0, 4), (4, 2), 1),
    ],
)
def test_tensordot(device, first, second, axes):
    check(device, lambda xp, a, b: xp.tensordot(a, b, axes=axes), first, second)


@pytest.mark.parametrize(
    ("first", "second", "axes"), [((40, 6, 7), (6, 7, 40), ([2, 1], [1, 0])), ((3, 42, 40), (2, 42, 40), (1, 1))]
)
def test_tensordot_copies_nothing_where_strides_allow(device, first, second, axes):
    hosts, arrays = operands(device, first, second)
    with counting(device) as counts:
        product = sm.tensordot(*arrays, axes=axes)
        sm.eval(product)
    assert counts.launches == 1
    assert_same(product, np.tensordot(*hosts, axes))


MISTAKES = [
    (ValueError, r"matmul: .*\(2, 3\).*\(2, 3\)", lambda x: x @ x),
    (ValueError, r"matmul: .*\(3,\).*\(2,\)", lambda x: x[0] @ x[:, 0]),
    (ValueError, r"matmul: .*\(2, 3\).*\(1, 3\)", lambda x: x @ x[:1]),
    (ValueError, r"matmul: .*\(2, 3, 1\).*\(3, 1, 2\)", lambda x: x[..., None] @ x.T[:, None]),
    (ValueError, r"matmul: .*\(2, 3\).*\(\)", lambda x: x @ x[0, 0]),
    (ValueError, "matmul: .*not a number", lambda x: 2 @ x),
    (TypeError, "unsupported operand", lambda x: x @ "text"),
    (ValueError, r"matmul: .*\(2, 2\).*in place.*\(2, 3\)", lambda x: operator.imatmul(x, x.T)),
    (TypeError, "matmul: .*in place", lambda x: operator.imatmul(x, x.T @ x * 0.5)),
    (ValueError, "matmul: .*limit", lambda x: (wide := sm.broadcast_to(x[0], (2**40, 3))) @ wide.T),
    (ValueError, r"vecdot: .*\(2, 3\).*\(2, 1\)", lambda x: sm.vecdot(x, x[:, :1])),
    (ValueError, r"vecdot: .*\(2, 2\).*\(3, 2\).*broadcast", lambda x: sm.vecdot(x[:, :2], x.T)),
    (AxisError, "vecdot: axis -2", lambda x: sm.vecdot(x, x[0], axis=-2)),
    (ValueError, r"tensordot: .*\(2, 3\).*\(3, 2\)", lambda x: sm.tensordot(x, x.T)),
    (ValueError, r"tensordot: .*\(2, 3\).*\(1, 3\)", lambda x: sm.tensordot(x, x[:1], axes=(0, 0))),
    (ValueError, r"tensordot: .*\(2, 3\).*\(3,\)", lambda x: sm.tensordot(x, x[0])),
    (ValueError, "tensordot: .*match", lambda x: sm.tensordot(x, x, axes=([0, 1], [0]))),
    (ValueError, "tensordot: .*repeated", lambda x: sm.tensordot(x, x, axes=([0, 0], [0, 0]))),
    (ValueError, "tensordot: .*negative", lambda x: sm.tensordot(x, x, axes=-1)),
    (ValueError, "tensordot: .*pair", lambda x: sm.tensordot(x, x, axes=(0, 0, 0))),
    (AxisError, "tensordot: axis 2", lambda x: sm.tensordot(x, x, axes=(2, 0))),
    (ValueError, "outer: .*limit", lambda x: sm.outer(*[sm.broadcast_to(x[0, 0], 2**40)] * 2)),
]


@pytest.mark.parametrize(("error", "message", "mistake"), MISTAKES)
def test_mistakes(device, error, message, mistake):
    x = sm.asarray([[1, 2, 3], [4, 5, 6]], dtype=sm.int32, device=device)
    with pytest.raises(error, match=message):
        mistake(x)
    assert x.tolist() == [[1, 2, 3], [4, 5, 6]]


@pytest.mark.parametrize("product", [sm.matmul, sm.vecdot, sm.tensordot, sm.outer])
def test_devices_never_mix(device, product):
    if device == "cpu":
        pytest.skip("needs a second device")
    with pytest.raises(ValueError, match=f"{product.__name__}: .*cpu and {device}"):
        product(sm.ones((2, 2), device="cpu"), sm.ones((2, 2), device=device))


def test_another_type_may_take_the_operator():
    class Identity:
        def __rmatmul__(self, other):
            return other

    x = sm.ones(2, device="cpu")
    assert x @ Identity() is x
    assert x.__rmatmul__(sm.ones((3, 2), device="cpu")).shape == (3,)


def test_a_sum_of_one_term_is_never_negative_zero(device):
    product = sm.asarray([[-1.0]], device=device) @ sm.asarray([[0.0]], device=device)
    assert not np.signbit(np.asarray(product)).any()


def test_a_held_product_is_left_unjoined_if_memory_is_short():
    code = """
    x, a, b = (sm.asarray(np.ones(shape), device="cpu") for shape in [(131072, 16), (131072, 2), (2, 16)])
    product = a @ b
    x += product
    sm.eval(x)
    print(float(x.max()), float(product.min()))
    """
    output, errors = start_python(code, SMELTA_MEMORY_LIMIT="42M").communicate(timeout=60)
    assert output.split() == ["3.0", "2.0"], errors


@pytest.mark.parametrize("dtype", ["int32", "float32", "complex64"])
@pytest.mark.parametrize(
    "formula", ["2 * a @ v[:40]", "v[:30] @ (a + a)", "(v + 1) @ v", "(a * v[:2, None, None]) @ v[:40]"]
)
@pytest.mark.lazy
def test_a_formula_times_a_vector_is_not_stored(device, formula, dtype):
    host = {"a": (np.arange(1200).reshape(30, 40) % 7).astype(dtype), "v": (np.arange(50) % 5).astype(dtype)}
    arrays = {name: sm.asarray(array, device=device) for name, array in host.items()}
    with counting(device) as counts:
        sm.eval(result := eval(formula, arrays))
    assert counts.launches == 1
    np.testing.assert_array_equal(result, eval(formula, host), strict=True)


@pytest.mark.lazy
def test_a_formula_is_stored_for_several_vectors(device):
    hosts, (a, vectors) = operands(device, (40, 50), (30, 50, 1))
    assert "matmul" in sm.explain((a * 2) @ vectors)
    held = a * 2
    first, second = held @ vectors[0], held @ vectors[1]
    assert "matmul" not in sm.explain(first) and "matmul" in sm.explain(second)
    assert_same(first + second, hosts[0] * 2 @ (hosts[1][0] + hosts[1][1]))


@pytest.mark.parametrize(
    ("shape", "dtype"), [((401, 230), "float64"), ((530, 9), "float16"), ((390, 1100), "complex64")]
)
def test_a_matrix_times_its_transpose(shape, dtype):
    a = whole(shape, dtype)
    x, exact = sm.asarray(a, device="cpu"), a.astype(np.result_type(dtype, "float32"))
    expected = (exact @ exact.T).astype(dtype)
    assert_matches(x @ x.T, expected, signed_zeros=False)
    assert_matches(x @ x.T - x[:, 0], expected - a[:, 0], signed_zeros=False)
    assert_matches(x[1:] @ x[:-1].T, expected[1:, :-1], signed_zeros=False)
