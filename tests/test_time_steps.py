"""Whole steps of simulations: how many launches they take, and that a loop soon builds nothing more."""

import numpy as np
import pytest

import smelta as sm
from support import counting

SIDE = 288


def grid(device):
    host = np.random.default_rng(0).random((SIDE, SIDE), "float32")
    return sm.asarray(host, device=device), host


def five_points(u):
    return u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1]


def life(xp, cells):
    shifts = [(down, across) for down in (-1, 0, 1) for across in (-1, 0, 1) if down or across]
    neighbours = sum(xp.roll(cells, shift, (0, 1)) for shift in shifts)
    return ((neighbours == 3) | (cells == 1) & (neighbours == 2)).astype(cells.dtype)


def blur(xp, u):
    return xp.lib.stride_tricks.sliding_window_view(xp.pad(u, 1), (3, 3)).sum(axis=(2, 3), dtype=u.dtype)


STEPS = {
    **{
        f"pad, {mode}": lambda xp, u, mode=mode: five_points(xp.pad(u, 1, mode))
        for mode in ("constant", "edge", "reflect", "wrap")
    },
    "life": life,
    "blur": blur,
}


@pytest.mark.parametrize("name", STEPS)
def test_a_step_is_one_launch(device, name):
    host = (grid(device)[1] > 0.6).astype("int32")
    cells = sm.asarray(host, device=device)
    with counting(device) as counts:
        sm.eval(result := STEPS[name](sm, cells))
    assert counts.launches == 1
    np.testing.assert_array_equal(result, STEPS[name](np, host))


def shallow_water(xp, state):
    """A finite-volume step on a periodic grid, with reconstructed faces, Rusanov's fluxes and an adaptive time step."""
    depth, *momenta = state
    fields = [depth, *(momentum / depth for momentum in momenta)]
    dt = 0.2 / xp.max(xp.sqrt(depth) + xp.sqrt(fields[1] ** 2 + fields[2] ** 2))
    for axis in (0, 1):
        slopes = [(xp.roll(field, -1, axis) - xp.roll(field, 1, axis)) / 2 for field in fields]
        left = [field + slope / 2 for field, slope in zip(fields, slopes, strict=True)]
        right = [xp.roll(field - slope / 2, -1, axis) for field, slope in zip(fields, slopes, strict=True)]
        speed = xp.maximum(*(xp.sqrt(side[0]) + xp.abs(side[1 + axis]) for side in (left, right)))
        for nth, conserved in enumerate(state):
            amounts = [side[0] * side[nth] if nth else side[0] for side in (left, right)]
            flux = amounts[0] * left[1 + axis] + amounts[1] * right[1 + axis] - speed * (amounts[1] - amounts[0])
            if nth == 1 + axis:
                flux += (left[0] ** 2 + right[0] ** 2) / 2
            conserved -= dt * flux / 2
            conserved += dt * xp.roll(flux, 1, axis) / 2
    return float(dt)


def wave(xp, state):
    now, before, _ = state
    after = xp.zeros_like(now)
    after[1:-1, 1:-1] = 2 * now[1:-1, 1:-1] - before[1:-1, 1:-1] + five_points(now) / 4
    after[0], after[-1] = after[1], after[-2]
    after[:, 0], after[:, -1] = after[:, 1], after[:, -2]
    state[:2] = after, now
    return float(after.max())


@pytest.mark.parametrize("step", [shallow_water, wave])
def test_builds_stop_by_the_third_turn(device, step):
    array, host = grid(device)
    state, expected = ([1 + start / 10, start / 20, start.T / 30] for start in (array, host))
    launches = []
    for turn in range(20):
        with counting(device) as counts:
            step(sm, state)
        step(np, expected)
        launches.append(counts.launches)
        assert counts.compiles == 0 or turn < 3
    assert len(set(launches[3:])) == 1
    np.testing.assert_allclose(state[0], expected[0], rtol=1e-4)


@pytest.mark.lazy
@pytest.mark.parametrize("operations", [6, 23, 45])
def test_a_loop_that_reads_nothing_is_cut_at_one_place(device, operations):
    def advance(xp, state, turns):
        for _ in range(turns):
            for nth in range(operations):
                state[0] = [xp.add, xp.multiply, xp.bitwise_xor, xp.subtract][nth * nth % 7 % 4](state[0], 3)
            state[0] = ~state[0]

    state, expected = [sm.arange(100, dtype="int32", device=device)], [np.arange(100, dtype="int32")]
    advance(sm, state, 1100 // operations)
    with counting(device) as counts:
        advance(sm, state, 3000 // operations)
    assert counts.launches >= 10 and counts.compiles == 0
    advance(np, expected, 1100 // operations + 3000 // operations)
    np.testing.assert_array_equal(state[0], expected[0])


def test_a_repeated_kernel_takes_its_new_offsets_and_scalars():
    a = np.random.default_rng(0).integers(0, 99, (6, 300, 300))
    x = sm.asarray(a, device="cpu")
    formulas = [lambda xp, v: v, lambda xp, v: v.sum(), lambda xp, v: xp.pad(v, 1)]
    for row, scale in [(0, 2), (0, 2), (0, 2), (1, 2), (1, 2), (1, 3), (5, 3)]:
        for formula in formulas:
            np.testing.assert_array_equal(formula(sm, x[row] * scale), formula(np, a[row] * scale))
