"""Every way in which a kernel can be laid over a device, against NumPy.

The values are small whole numbers, so every order of summation gives the same bits.
The sizes are small enough for an emulator, and sit on both sides of each change of strategy.
"""

import numpy as np
import pytest

import smelta as sm
from support import marked

pytestmark = pytest.mark.kernels


def check(device, formula, *shapes, dtype="float32"):
    rng = np.random.default_rng(0)
    inputs = [rng.integers(-8, 9, shape).astype(dtype) for shape in shapes]
    expected = formula(np, *inputs)
    results = formula(sm, *(sm.asarray(x, device=device) for x in inputs))
    expected, results = (value if isinstance(value, tuple) else (value,) for value in (expected, results))
    sm.eval(*results)
    for result, wanted in zip(results, expected, strict=True):
        np.testing.assert_array_equal(np.asarray(result), wanted, strict=True)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float16", "float32", "int64", "complex64"])
def test_vectors_with_a_tail(device, dtype):
    for size in (1, 2, 15, 16, 17, 1027):
        check(device, lambda xp, x, y: x * y + x, size, size, dtype=dtype)


def test_mixed_widths_and_several_results(device):
    check(device, lambda xp, x, y: (x > y, xp.astype(x, xp.int8), xp.astype(y, xp.int64) * 3), 1001, 1001)


@pytest.mark.parametrize("size", [5, 130, 1500])
def test_unaligned_and_strided_vectors(device, size):
    check(device, lambda xp, x: x[1:] - x[:-1], size)
    check(device, lambda xp, x: x[::-2] + x[::2], size)


@pytest.mark.parametrize("shape", [(64, 128), (68, 36), (67, 35), (3, 200), (200, 3), (2, 2)])
def test_transposes(device, shape):
    check(device, lambda xp, a, b: a + b.T, shape, shape[::-1])


@pytest.mark.parametrize("dtype", ["int8", "int64"])
def test_permuted_axes(device, dtype):
    check(device, lambda xp, x: xp.permute_dims(x, (2, 1, 0)) + 1, (20, 3, 32), dtype=dtype)


@pytest.mark.parametrize("shape", [(20, 264), (19, 301), (9, 9)])
def test_stencils(device, shape):
    check(device, lambda xp, u: u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] - u[1:-1, 2:], shape)
    check(device, lambda xp, u: u[1:] - u[:-1] + u[0], shape)


@pytest.mark.parametrize("shape", [(50, 3), (33, 8), (7, 131), (4, 5, 6)])
def test_broadcasts(device, shape):
    check(device, lambda xp, x, row, column: x * row + column, shape, shape[-1], (*shape[:-1], 1))


def test_a_table_of_distances(device):
    check(device, lambda xp, a, b: xp.sum(abs(a[:, None] - b), axis=2), (251, 8), (263, 8))


def test_counters_and_constants(device):
    def formula(xp, x):
        i = xp.arange(37, device=x.device)
        return (i[:, None] * 100 + i[::-1]) * xp.ones(37, dtype=xp.int64, device=x.device) + x

    check(device, formula, 37, dtype="int64")


@pytest.mark.parametrize(
    ("shape", "axis"),
    [
        *((size, 0) for size in (2, 255, 4099)),
        *(((rows, length), 1) for rows, length in [(300, 3), (70, 8), (33, 100), (5, 1025)]),
        *(((length, columns), 0) for length, columns in [(3, 300), (100, 33), (3000, 3)]),
        ((6, 50, 12), 1),
        ((6, 50, 12), (0, 2)),
        ((40, 3, 601), (0, 2)),
        *marked("slow_to_simulate", (70_001, 0), ((2, 70_000), 1), ((9000, 16), 0), ((40, 4100), 0)),
    ],
)
def test_sibling_reductions(device, shape, axis):
    def formula(xp, x):
        positions = () if isinstance(axis, tuple) else (xp.argmin(x, axis=axis), xp.argmax(x, axis=axis))
        return xp.sum(x * 2, axis=axis) + 1, xp.min(x, axis=axis), xp.any(x > 7, axis=axis), *positions

    check(device, formula, shape)


@pytest.mark.parametrize("dtype", ["int8", "uint64", "complex64"])
@pytest.mark.parametrize("axis", [0, 1])
def test_reductions_of_other_widths(device, dtype, axis):
    check(device, lambda xp, x: xp.sum(x, axis=axis), (48, 80), dtype=dtype)


def test_positions_follow_the_view_and_not_memory(device):
    check(device, lambda xp, x: (xp.argmax(x.T), xp.argmin(x[::-1, 1:])), (90, 130))


@pytest.mark.parametrize("size", [100, *marked("slow_to_simulate", 70_000)])
def test_the_first_nan_and_the_first_tie_win(device, size):
    x = np.full((3, size), np.inf, "float32")
    x[1, [size // 3, size - 1]] = np.nan
    x[2, [size // 2, size - 2]] = 1
    for host, axis in ((x, 1), (x.T.copy(), 0)):
        array = sm.asarray(host, device=device)
        assert sm.argmin(array, axis=axis).tolist() == [0, size // 3, size // 2]
        np.testing.assert_array_equal(np.asarray(sm.min(array, axis=axis)), [np.inf, np.nan, 1])


@pytest.mark.parametrize(
    ("shape", "axis"),
    [
        *((shape, 1) for shape in [(100, 3), (9, 64), (5, 333), (3, 4096), (2, 16_001), (3, 21, 37)]),
        *((shape, 0) for shape in [(70, 60), (250, 40), (600, 40)]),
    ],
)
def test_reductions_broadcast_back(device, shape, axis):
    def formula(xp, x):
        gap = x - xp.max(x, axis=axis, keepdims=True)
        total = xp.sum(gap, axis=axis, keepdims=True)
        return gap * 2 - total, total

    check(device, formula, shape)


@pytest.mark.parametrize("dtype", ["int8", "int16", "int32"])
def test_a_lone_row_that_ends_within_a_vector(device, dtype):
    def formula(xp, x, y):
        larger = xp.maximum(x, y)
        return larger - (xp.min(larger) + 1)

    for size in (96, 101):
        check(device, formula, size, size, dtype=dtype)


@pytest.mark.parametrize("dtype", ["int8", "int16"])
def test_extremes_of_narrow_integers(device, dtype):
    check(device, lambda xp, x: (xp.min(x), xp.max(x)), 96, dtype=dtype)


def test_a_reduction_stores_its_operand_in_passing(device):
    def formula(xp, x):
        y = x * x
        return y, xp.sum(y)

    check(device, formula, 70_003)


@pytest.mark.parametrize(("points", "centres", "features"), [(1100, 9, 8), (5000, 5, 3), (20, 70, 6), (30, 5, 70)])
def test_a_reduction_within_a_reduction(device, points, centres, features):
    def formula(xp, points, centres):
        gap = points[:, None, :] - centres[None, :, :]
        return xp.argmin(xp.sum(gap * gap, axis=2), axis=1)

    check(device, formula, (points, features), (centres, features))


def test_assignment_stays_within_its_region(device):
    for region in (np.s_[:7], np.s_[5:64], np.s_[3:50:4], np.s_[63]):
        expected = np.full(64, 9, "float32")
        array = sm.asarray(expected, device=device)
        array[region] += 2
        expected[region] += 2
        np.testing.assert_array_equal(np.asarray(array), expected)


@pytest.mark.parametrize("shape", [(9001,), (100, 131)])
def test_a_result_overwrites_its_dying_input(device, shape):
    def formula(xp, x, row):
        x = x + 1
        if xp is sm:
            sm.eval(x)
        return x * row

    check(device, formula, shape, shape[-1])


def test_many_arguments(device):
    check(device, lambda xp, *arrays: sum(array * nth for nth, array in enumerate(arrays)), *[(5, 7)] * 70)


def test_many_pieces(device):
    check(device, lambda xp, *arrays: xp.concat([xp.stack(arrays[:3], axis=1), *arrays[3:]]), *[9] * 3, *[(2, 3)] * 40)
