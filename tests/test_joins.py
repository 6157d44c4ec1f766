"""Rolled and joined arrays, which a kernel reads from their pieces under guards."""

import random

import numpy as np
import pytest

import smelta as sm
from support import counting, device_info


@pytest.fixture
def side(device):
    """Of a square that the CPU cuts into boxes, and whose interior has a path of its own on other devices."""
    return 1500 if device_info(device)["is_gpu"] else 300


def whole_numbers(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 100, shape, "int32")


def laplacian(xp, u):
    return sum((xp.roll(u, shift, axis) for axis in range(u.ndim) for shift in (1, -1)), -2 * u.ndim * u)


def test_a_periodic_stencil_stores_only_its_result(device, side):
    host = whole_numbers(side, side + 1)
    u = sm.asarray(host, device=device)
    result = laplacian(sm, u)
    plan = sm.explain(result)
    assert plan.startswith("1 kernel") and f"writes {host.nbytes} bytes" in plan
    np.testing.assert_array_equal(result, laplacian(np, host))


def test_a_loop_stores_each_state_and_builds_once(device, side):
    def advance(xp, u):
        for _ in range(4):
            u = (u + laplacian(xp, u)) & 63
        return u

    host = whole_numbers(side, side + 1)
    u = advance(sm, sm.asarray(host, device=device))
    assert sm.explain(u).startswith("4 kernels")
    sm.eval(u)
    with counting(device) as counts:
        np.testing.assert_array_equal(advance(sm, u), advance(np, advance(np, host)))
    assert counts.compiles == 0


def test_a_join_that_is_asked_for_again_is_stored(device, side):
    host = whole_numbers(side, side)
    rolled = sm.roll(sm.asarray(host, device=device), 5, 0)
    assert "second time" not in sm.explain(rolled + 1)
    sm.eval(rolled + 1)
    assert "second time" in sm.explain(rolled + 1)


@pytest.mark.lazy
def test_a_few_pieces_are_chosen_among_and_many_are_put_together(device, side):
    rows = [sm.asarray(row, device=device) for row in whole_numbers(9, side)]
    for axis in (0, 1):
        assert sm.explain(sm.stack(rows[:8], axis).T * 2).startswith("1 kernel")
        assert "joined from pieces" in sm.explain(sm.stack(rows, axis) * 2)


JOINS = [
    lambda xp, x, y, axis, k: xp.roll(x, k, axis),
    lambda xp, x, y, axis, k: xp.roll(x.T, -k, axis),
    lambda xp, x, y, axis, k: xp.roll(x, (k, 1), (0, 1)),
    lambda xp, x, y, axis, k: xp.roll(x, k),
    lambda xp, x, y, axis, k: xp.concat([x[:k], y[k:][::-1]]),
    lambda xp, x, y, axis, k: xp.concat([y[:, :1] + 1, x[:, 2:], xp.zeros_like(x[:, :1])], axis=1),
    lambda xp, x, y, axis, k: xp.concat([xp.broadcast_to(y[0], (k, len(y))), x[k:]]),
    lambda xp, x, y, axis, k: xp.pad(x, ((k, 2), (0, 0)), "wrap")[1 : len(x) + 1],
    lambda xp, x, y, axis, k: xp.stack([x, y])[axis],
]
USES = [
    lambda xp, j, x, axis: j + x,
    lambda xp, j, x, axis: j.T - j,
    lambda xp, j, x, axis: j[::-1] + x,
    lambda xp, j, x, axis: x + j[3] + j[:, 4:5],
    lambda xp, j, x, axis: j + x.sum(axis, keepdims=True, dtype=x.dtype),
    lambda xp, j, x, axis: j - j.max(axis, keepdims=True),
    lambda xp, j, x, axis: x + (j * x).min(axis),
    lambda xp, j, x, axis: j + xp.arange(len(x), dtype=x.dtype, device=x.device),
    lambda xp, j, x, axis: (j.reshape(-1) + 1).reshape(x.shape) + x,
]


def test_random_joins_and_uses(device, side):
    host = [whole_numbers(side, side, seed=seed) for seed in (1, 2)]
    stored = [sm.asarray(array, device=device) for array in host]

    def program(xp, arrays, seed):
        choose, arrays = random.Random(seed), list(arrays)
        for _ in range(choose.randint(1, 3)):
            x, y, other = choose.choices(arrays, k=3)
            joined = choose.choice(JOINS)(xp, x, y, choose.randint(0, 1), choose.choice([1, 2, 7, side // 2]))
            arrays.append(choose.choice(USES)(xp, joined, other, choose.randint(0, 1)))
        return arrays[-1], arrays[-1][2:-1, 1:] + arrays[-2][3:, :-1]

    in_pieces = 0
    for seed in range(600 if device == "cpu" else 12):
        results = program(sm, stored, seed)
        in_pieces += "with guards" in sm.explain(*results)
        sm.eval(*results)
        for result, expected in zip(results, program(np, host, seed), strict=True):
            np.testing.assert_array_equal(result, expected, err_msg=f"seed {seed}")
    assert in_pieces > seed // 5


def test_assigning_a_roll_to_its_own_source(device, side):
    host = whole_numbers(side, side)
    u = sm.asarray(host, device=device)
    for xp, x in ((sm, u), (np, host)):
        x[1:9] += xp.roll(x, 3, 0)[1:9]
        x[1:] = xp.roll(x, 1, 1)[1:] + 1
        x += xp.roll(x, -1, 0)
    np.testing.assert_array_equal(u, host)
