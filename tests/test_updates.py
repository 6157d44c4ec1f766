"""Assignments to slices, which wait until they are needed, and are then done in place."""

import threading

import numpy as np
import pytest

import smelta as sm
from support import counting, run_python

SIDE = 300


def both(device, *shape, seed=0):
    host = np.random.default_rng(seed).integers(0, 100, shape, "int32")
    array = sm.asarray(host, device=device) + 0
    sm.eval(array)
    return array, host


def launches(device, update, *shape):
    """What an update takes. It is also done on NumPy's arrays, and compared."""
    (x, x_host), (v, v_host) = both(device, *shape), both(device, *shape, seed=1)
    with counting(device) as counts:
        update(x, v)
        sm.eval(x)
    update(x_host, v_host)
    np.testing.assert_array_equal(x, x_host)
    return counts.launches


def add_to_a_slice(y, v):
    y[5:-7] += v[:-12]


def add_to_every_other(y, v):
    y[1::2] += y[::2] * v[::2]


def mirror_one_half(y, v):
    y[: SIDE // 2] = y[: SIDE // 2 - 1 : -1]


def subtract_the_row_above(y, v):
    y[7] -= 3 * y[6]


def fill_by_a_reduction(y, v):
    y[:, 2] = v.max(axis=1)


def fill_by_a_product(y, v):
    y[3:9] = v[:6] @ v


def two_edges(u, v):
    u[0], u[-1] = 1, v[0]


def four_edges_of_two_lengths(u, v):
    u[0] = u[1] * 2
    u[-1] = 5
    u[2:-2, 0] += v[4:, 0]
    u[2:-2, -1] = u[2:-2, -2]


def corners_and_a_block(u, v):
    u[0, 0] = 1
    u[-1, -1:] += v[0, 0]
    u[3:6, 4:9] *= 2
    u[9, :4] = u[10, :4]


def three_columns(x, v):
    for column in range(3):
        x[:, column] += v[:, column] * column


def relax_the_interior(u, v):
    u[1:-1, 1:-1] = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]


@pytest.mark.parametrize(
    "update",
    [
        *(add_to_a_slice, add_to_every_other, mirror_one_half, subtract_the_row_above, fill_by_a_reduction),
        *(two_edges, four_edges_of_two_lengths, corners_and_a_block, three_columns, relax_the_interior),
    ],
)
@pytest.mark.lazy
def test_one_launch(device, update):
    assert launches(device, update, SIDE, SIDE) == 1


def test_a_product_goes_straight_to_its_place(device):
    def only_the_product(y, v):
        if isinstance(v, sm.Array):
            sm.eval(v[:6] @ v)

    assert launches(device, fill_by_a_product, SIDE, SIDE) == launches(device, only_the_product, SIDE, SIDE)


@pytest.mark.lazy
def test_a_stencil_and_its_boundaries(device):
    def step(u, v):
        relax_the_interior(u, v)
        u[0], u[-1] = u[1], u[-2]
        u[:, 0] = u[:, 1]
        u[:, -1] = u[:, -2]

    assert launches(device, step, SIDE, SIDE) == 3


@pytest.mark.lazy
def test_only_a_real_overlap_takes_a_temporary(device):
    def shift(x, v):
        x[1:9] = x[:8]

    def transpose_a_block(x, v):
        x[:8, :8] += x[:8, :8].T

    def gather_from_itself(x, v):
        x[0] = x[0][v[0] % SIDE]

    assert [launches(device, update, SIDE, SIDE) for update in (shift, transpose_a_block, gather_from_itself)] == [
        2
    ] * 3


def test_an_update_fuses_with_a_pending_base(device):
    x, host = both(device, SIDE, SIDE)

    def program(xp, x):
        y, z = x * 2, xp.zeros_like(x)
        y[0] = 0
        y[1:, -1] = 7
        z[1:-1, 1:-1] = x[2:, 2:]
        return y + z

    with counting(device) as counts:
        sm.eval(result := program(sm, x))
    assert counts.launches == 1
    np.testing.assert_array_equal(result, program(np, host))


@pytest.mark.parametrize("update", [add_to_a_slice, four_edges_of_two_lengths, add_to_every_other])
def test_old_values_that_are_held_stay_as_they_were(device, update):
    (x, host), (v, v_host) = both(device, SIDE, SIDE), both(device, SIDE, SIDE, seed=1)
    held, expected = [x.copy(), x * 2, x[7] + 1, x.sum()], [host.copy(), host * 2, host[7] + 1, host.sum()]
    update(x, v)
    update(host, v_host)
    for actual, wanted in zip([x, *held], [host, *expected], strict=True):
        np.testing.assert_array_equal(actual, wanted)


@pytest.mark.parametrize(
    "loop",
    [
        "x[i] += x[i - 1]",
        "row = x[i] * 2; x[i - 1] = row; x[:, i] = row",
        "x[i, ::2] = 1; x[i, 1::2] += x[i, ::2]",
        "kept.append(x[i].sum()); x[i] = 0",
        "x[i] = y[i] + 1; y[i + 1] = x[i] * 2; x[i, 0] = 0",
    ],
)
def test_a_loop_of_small_writes_copies_nothing(device, loop):
    code = f"""
        x, y, kept = sm.asarray(np.ones((1024, 1024), "int32")), sm.asarray(np.ones((64, 1024), "int32")), []
        for i in range(1, 30):
            {loop}
        sm.eval(x, *kept)
        print(sm.stats().peak_bytes / x.nbytes)
    """
    assert float(run_python(code, SMELTA_DEVICE=device)) < 1.2


def test_an_assignment_leaves_other_threads_updates_alone(device):
    (theirs, host), (ours, _) = both(device, SIDE), both(device, SIDE)
    thread = threading.Thread(target=theirs.__setitem__, args=(slice(3, 9), 7))
    thread.start()
    thread.join()
    with counting(device) as counts:
        ours[0] = 1
    assert counts.launches == 0
    host[3:9] = 7
    np.testing.assert_array_equal(theirs, host)
