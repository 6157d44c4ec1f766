"""Buffers of over 2³² elements, on the GPUs that have room for them."""

import numpy as np
import pytest

import smelta as sm
from support import device_info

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
