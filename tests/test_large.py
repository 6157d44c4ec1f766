"""Buffers of over 2³² elements, and launches that fill a GPU, on those that have room."""

import numpy as np
import pytest

import smelta as sm
from support import assert_same_bits, device_info, keys_with_ties

SIDE = 66_000


@pytest.fixture
def square(device):
    """A stored matrix of bytes, in which each is its row plus three times its column."""
    info = device_info(device)
    if not info["is_gpu"] or info["max_buffer"] < 2 * SIDE**2 or info["memory"] < 8 * SIDE**2:
        pytest.skip(f"{device} isn't a GPU with room")
    line = sm.astype(sm.arange(SIDE, device=device), sm.uint8)
    square = line[:, None] + 3 * line
    sm.eval(square)
    return square


def test_positions_of_64_bits(square):
    line = np.arange(SIDE).astype("uint8")
    mixed = square + square.T
    sm.eval(mixed)
    np.testing.assert_array_equal(np.asarray(mixed[-1]), (line + line[-1:]) * 4)
    del mixed
    np.testing.assert_array_equal(np.asarray(square.sum(axis=1)[-1]), (line[-1] + 3 * line).sum())
    np.testing.assert_array_equal(np.asarray(square.sum(axis=0))[-1], (line + line[-1:] * 3).sum())

    flat = (square // 2).reshape(-1)
    flat[-5] = 200
    assert int(sm.argmax(flat)) == SIDE**2 - 5
    assert int(sm.argmax(flat[::-1])) == 4


def test_a_scan_past_32_bits(square):
    flat, line = square.reshape(-1), np.arange(SIDE).astype("uint8")
    row_sums = np.array([(first + 3 * line).sum() for first in line[:256]])[line]
    sums = sm.cumulative_sum(flat, dtype=sm.uint32)
    np.testing.assert_array_equal(sums[SIDE - 1 :: SIDE], row_sums.cumsum().astype("uint32"))
    np.testing.assert_array_equal(sm.diff(sums[-SIDE - 1 :]), line[-1] + 3 * line)


def test_sorting_counting_and_picking_past_32_bits(square):
    flat, line = square.reshape(-1), np.arange(SIDE).astype("uint8")
    counts = sum(np.bincount(first + 3 * line) * (line == first).sum() for first in line[:256])
    np.testing.assert_array_equal(sm.bincount(flat), counts)
    ordered = sm.sort(flat)
    assert bool(sm.all(ordered[1:] >= ordered[:-1]))
    every_byte = sm.arange(256, dtype=sm.uint8, device=square.device)
    np.testing.assert_array_equal(sm.searchsorted(ordered, every_byte, side="right"), counts.cumsum())
    ends = sm.nonzero(ordered[1:] != ordered[:-1])[0]
    np.testing.assert_array_equal(ends, counts.cumsum()[:-1] - 1)
    np.testing.assert_array_equal(ordered[ends], np.arange(255))


def test_thousands_of_groups_that_wait_for_each_other(device):
    if not device_info(device)["is_gpu"]:
        pytest.skip(f"{device} runs few groups at once")
    keys = keys_with_ties(10_000_019, "float32")
    x, order = sm.asarray(keys, device=device), np.argsort(keys, kind="stable")
    terms = sm.where(sm.isfinite(x), x, 1)
    first = np.asarray(sm.cumulative_sum(terms))
    np.testing.assert_allclose(first, np.asarray(terms).cumsum(dtype=float), rtol=1e-5, atol=1e-3)
    for _ in range(3):
        assert_same_bits(sm.sort(x), keys[order])
        assert_same_bits(sm.argsort(x), order)
        assert_same_bits(sm.cumulative_sum(terms), first)
