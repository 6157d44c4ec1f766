"""Kernels with guards and look-ups, on arrays that are small enough for an emulator."""

import numpy as np
import pytest

import smelta as sm
from support import counting, whole

pytestmark = pytest.mark.kernels


def borders(xp, u, i):
    u[0], u[-1] = u[1], 7
    u[1:-1, 0] = u[1:-1, -2]
    u[1:-1, 2:5] += u[1:-1, 2:5] * 2
    return u


def shifted(xp, u, i):
    u[1:4] = u[:3] + 1
    u[1:-1, 1:-1] = u[2:, 1:-1] - u[1:-1, :-2]
    return u


def masked(xp, u, i):
    u[u > 1] = u[u > 1] * 3
    return u + u[u < 0].sum(dtype=u.dtype) + u[u < 0][0]


FORMULAS = {
    "pad": lambda xp, u, i: xp.pad(u, ((1, 2), (3, 0)), constant_values=5),
    "reflect": lambda xp, u, i: xp.diff(xp.pad(u, 2, "reflect"), axis=1),
    "rolls": lambda xp, u, i: xp.roll(u, (1, -1), (0, 1)) - xp.roll(u, -2, 0),
    "folded join": lambda xp, u, i: xp.concatenate([u, -u[:, :3]], axis=1).max(axis=1),
    "stack": lambda xp, u, i: xp.stack([u, u + 1, u * u], axis=-1),
    "window": lambda xp, u, i: xp.lib.stride_tricks.sliding_window_view(xp.pad(u, 1), (3, 3)).max(axis=(2, 3)),
    "borders": borders,
    "shifted": shifted,
    "rows": lambda xp, u, i: u[i - 9] * 2,
    "elements": lambda xp, u, i: u[i, i[::-1]] + xp.take(u, i, axis=1).min(axis=0),
    "search": lambda xp, u, i: xp.searchsorted(xp.arange(-3, 4, 2, dtype=u.dtype, device=u.device), u, side="right"),
    "segments": lambda xp, u, i: xp.maximum.reduceat(u.ravel(), i * i * 3),
    "masked": masked,
}


# Only the larger has a path for its interior.
@pytest.mark.parametrize("shape", [(9, 28), (259, 260)])
@pytest.mark.parametrize("name", FORMULAS)
def test_against_numpy(device, name, shape):
    host = whole(shape, "int32"), np.array([0, 8, 3, 3, 5, 1])
    result = FORMULAS[name](sm, *(sm.asarray(array, device=device, copy=True) for array in host))
    np.testing.assert_array_equal(result, FORMULAS[name](np, *host), strict=True)


@pytest.mark.parametrize("size", [50, 5000])
def test_a_repeated_kernel_takes_each_turns_scalars(device, size):
    host = whole(size, "int32")
    x = sm.asarray(host, device=device)
    for turn in [1, 2, 2, 3, 4, 2]:
        with counting(device) as counts:
            results = [(x * turn + 5).tolist(), int(((x - turn) * x).max() + turn)]
        assert results == [(host * turn + 5).tolist(), ((host - turn) * host).max() + turn]
        assert counts.compiles == 0 or turn == 1
