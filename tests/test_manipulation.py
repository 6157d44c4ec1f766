"""Rearranging and joining, against NumPy."""

import numpy as np
import pytest

import smelta as sm
from support import assert_matches

CASES = {
    "broadcast_to": lambda xp, x: xp.broadcast_to(x[:, :1], (2, 2, 5, 4)),
    "broadcast_arrays": lambda xp, x: xp.stack(xp.broadcast_arrays(x[0, 0], x[:, :, :1])),
    "concat": lambda xp, x: xp.concat((x, x[:, :0], x[:, ::-2]), axis=-2),
    "concat flat": lambda xp, x: xp.concat([x.T, x[0, 0, 0]], axis=None),
    "concat promotes": lambda xp, x: xp.concat([x, x.astype(xp.uint32)]),
    "stack": lambda xp, x: xp.stack([x, x + 1], axis=-1),
    "unstack": lambda xp, x: xp.unstack(x, axis=1)[2],
    "expand_dims": lambda xp, x: xp.expand_dims(x, axis=(0, -1)),
    "squeeze": lambda xp, x: xp.squeeze(x[:1, :, :1], axis=-1),
    "squeeze all": lambda xp, x: x[:1, :, :1].squeeze(),
    "flip": lambda xp, x: xp.flip(x, axis=(0, 2)),
    "flip all": lambda xp, x: xp.flip(x),
    "moveaxis": lambda xp, x: xp.moveaxis(x, (0, 1), (-1, 0)),
    "permute_dims": lambda xp, x: xp.permute_dims(x, (1, -1, 0)),
    "matrix_transpose": lambda xp, x: xp.matrix_transpose(x) + x.mT,
    "transpose": lambda xp, x: x.transpose(1, 0, 2).transpose((0, 2, 1)).transpose().swapaxes(0, 1),
    "reshape": lambda xp, x: xp.reshape(x.T, (-1, 8)),
    "reshape method": lambda xp, x: x.reshape(4, 6).reshape([3, -1]).reshape(-1),
    "reshape empty": lambda xp, x: x[:0].reshape(5, 0),
    "flatten": lambda xp, x: x.mT.flatten() - x[::-1].ravel(),
    "roll flat": lambda xp, x: xp.roll(x, 5),
    "roll": lambda xp, x: xp.roll(x, (1, -7), axis=(0, 2)),
    "roll one shift": lambda xp, x: xp.roll(x, 2, axis=(1, 2)),
    "roll empty": lambda xp, x: xp.roll(x[:0], 2, axis=0),
    "tile": lambda xp, x: xp.tile(x, (2, 1)),
    "tile wider": lambda xp, x: xp.tile(x[0], (2, 1, 3)),
    "tile none": lambda xp, x: xp.tile(x, (0, 2)),
    "tile scalar": lambda xp, x: xp.tile(x[1, 1, 1], 3),
    "diff": lambda xp, x: xp.diff(x * x, n=2),
    "diff edges": lambda xp, x: xp.diff(x, axis=1, prepend=x[:, 2:], append=0),
    "diff bools": lambda xp, x: xp.diff(x % 3 == 0),
    "diff too often": lambda xp, x: xp.diff(x, axis=0, n=5),
}


@pytest.mark.parametrize("case", CASES)
def test_against_numpy(device, case):
    host = np.arange(24, dtype=np.int32).reshape(2, 3, 4)
    assert_matches(CASES[case](sm, sm.asarray(host, device=device)), CASES[case](np, host))


def test_broadcast_shapes():
    for shapes in [(), ((), (3,)), ((2, 1), (3,), (4, 1, 1)), ((0,), (1,))]:
        assert sm.broadcast_shapes(*shapes) == np.broadcast_shapes(*shapes)
