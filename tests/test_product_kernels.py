"""Every way in which a matrix product can be laid over a device, against NumPy.

The values are small whole numbers, so every order of summation gives the same bits. Tests that aren't marked
`many_kernels` build few, and are small enough for an emulator.
"""

import itertools

import numpy as np
import pytest

import smelta as sm
from smelta._smelta import _device_info
from support import assert_matches, require, whole

pytestmark = pytest.mark.kernels

LAYOUTS = ["nn", "nt", "tn", "tt"]


def check(device, rows, depth, columns, layout="nn", *, batch=(), dtype="float32", biased=False, margin=0):
    """Multiplies operands that lie in memory as `layout` says, within a `margin` of NaN and infinities."""
    hosts, arrays = [], []
    for seed, (shape, letter) in enumerate(zip([(rows, depth), (depth, columns)], layout, strict=True)):
        height, width = shape[::-1] if letter == "t" else shape
        inside = np.s_[..., margin : margin + height, margin : margin + width]
        # Rows start as aligned as the margin is, so that a vector load may straddle their end.
        padded = (*batch, height + 2 * margin, (width + 2 * margin + 3) // 4 * 4 if margin else width)
        stored = np.resize(np.array([np.nan, np.inf, -np.inf], dtype), padded) if margin else np.empty(padded, dtype)
        stored[inside] = whole((*batch, height, width), dtype, seed)
        for views, x in ((hosts, stored), (arrays, sm.asarray(stored, device=device))):
            views.append(x[inside].mT if letter == "t" else x[inside])
    actual, expected = sm.matmul(*arrays), np.matmul(*hosts)
    if biased:
        bias = whole(columns, dtype, 2)
        actual, expected = sm.maximum(actual + sm.asarray(bias, device=device), 0), np.maximum(expected + bias, 0)
    assert_matches(actual, expected, signed_zeros=False, label=f"{batch} {rows}×{depth}×{columns} {layout}")


def require_speed(device):
    if device != "cpu" and not device.is_gpu:
        pytest.skip("too many kernels and too much arithmetic for OpenCL on a CPU")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_ragged_tiles(device, layout):
    check(device, 67, 19, 35, layout)


def test_whole_tiles_with_an_epilogue(device):
    check(device, 64, 32, 64, biased=True)


@pytest.mark.parametrize("layout", ["nt", "tn"])
def test_what_lies_beside_a_slice_stays_out(device, layout):
    check(device, 33, 18, 35, layout, margin=4)


def test_a_split_depth(device):
    check(device, 12, 2051, 10, biased=True)


@pytest.mark.parametrize("layout", ["nn", "tn"])
def test_a_matrix_and_a_vector(device, layout):
    check(device, 70, 133, 1, layout, margin=4)


def test_a_batch_of_small_matrices(device):
    check(device, 3, 4, 5, batch=(70,))
    check(device, 17, 16, 18, batch=(2, 3))


@pytest.mark.parametrize("dtype", ["int8", "float16", "float64", "complex64"])
def test_other_widths(device, dtype):
    require(device, dtype)
    check(device, 35, 19, 33, dtype=dtype)


def test_nan_and_infinity_reach_just_their_rows_and_columns(device):
    a, b = whole((67, 19), "float32", 0), whole((19, 35), "float32", 1)
    a[66, 18], a[0, 0], b[18, 34], b[7, 3] = np.inf, np.nan, -np.inf, np.nan
    with np.errstate(invalid="ignore"):
        expected = (a[:, :, None] * b).sum(axis=1)
    assert_matches(sm.asarray(a, device=device) @ sm.asarray(b, device=device), expected, signed_zeros=False)


@pytest.mark.many_kernels
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_both_sides_of_every_tile_edge(device, layout, dtype):
    require_speed(device)
    require(device, dtype)
    for edge in (8, 16, 32, 64, 128, 256):
        for rows, columns in [(edge - 1, edge + 1), (edge, edge), (edge + 1, edge - 1)]:
            for depth in (3, edge - 1, edge, edge + 2):
                check(device, rows, depth, columns, layout, dtype=dtype)


@pytest.mark.many_kernels
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_large_products(device, layout, dtype):
    """They take the tiles that fill a whole GPU."""
    require_speed(device)
    require(device, dtype)
    check(device, 2048, 64, 2304, layout, dtype=dtype)
    check(device, 2049, 67, 2175, layout, dtype=dtype, biased=True, margin=4)
    check(device, 515, 1101, 530, layout, dtype=dtype, margin=1)


@pytest.mark.many_kernels
@pytest.mark.parametrize("dtype", ["bool", "int16", "int64", "float16", "complex64", "complex128"])
def test_large_products_of_other_types(device, dtype):
    require_speed(device)
    require(device, dtype)
    check(device, 1030, 21, 1101, "nt", dtype=dtype)
    check(device, 70, 1101, 90, "tn", dtype=dtype)
    check(device, 5, 40_001, 3, dtype=dtype)


@pytest.mark.many_kernels
@pytest.mark.parametrize("layout", LAYOUTS)
def test_skinny_products(device, layout):
    require_speed(device)
    for shape in [(1, 100_003, 1), (3, 100_003, 2), (33, 20_001, 17), (64, 8192, 64), (1, 1001, 3001), (5, 301, 3001)]:
        for rows, depth, columns in sorted(set(itertools.permutations(shape))):
            check(device, rows, depth, columns, layout, biased=depth > 5000, margin=4 * (rows % 2))


@pytest.mark.many_kernels
@pytest.mark.parametrize("layout", ["nn", "tt"])
def test_long_batches(device, layout):
    """One is longer than the 65,535 groups that CUDA allows along a grid's later axes."""
    require_speed(device)
    for batch, shape in [(70_001, (2, 2, 2)), (70_001, (9, 3, 10)), (300, (32, 32, 32)), (300, (33, 70, 1))]:
        check(device, *shape, layout, batch=(batch,), biased=batch == 300)
    check(device, 9, 30_000, 10, layout, batch=(3,))


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
def test_a_large_matrix_times_its_own_transpose(device, dtype):
    if not _device_info(device)["is_gpu"]:
        pytest.skip("only a vendor's library has a way of its own for these")
    require(device, dtype)
    host = whole((1030, 2051), dtype, 0)
    wide, tall = sm.asarray(host, device=device)[:, 1:], sm.asarray(host[:, 1:].T.copy(), device=device)
    expected = host[:, 1:].T @ host[:, 1:]
    for result in (wide.T @ wide, tall @ tall.T, (tall @ tall.T * 2 + wide[0]) - wide[0] - tall @ wide):
        np.testing.assert_array_equal(result, expected)
