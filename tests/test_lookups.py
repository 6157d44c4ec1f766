"""Gathers, searches and masks as parts of fused kernels, and the ranges by which indices are checked."""

import numpy as np
import pytest

import smelta as sm
from support import counting

N = 70_000


@pytest.fixture
def host():
    rng = np.random.default_rng(0)
    return rng.integers(0, 1000, N, "int32"), rng.integers(0, N, N), rng.integers(0, 9, N, "int32")


@pytest.fixture
def arrays(device, host):
    return [sm.asarray(array, device=device) for array in host]


def launches(device, formula, arrays, host):
    with counting(device) as counts:
        sm.eval(result := formula(sm, *arrays))
    np.testing.assert_array_equal(result, formula(np, *host), strict=True)
    return counts.launches


def counter(xp, like):
    return xp.arange(len(like), device=like.device)


BOUNDED = {
    "remainder": lambda xp, x, i, v: x[(i + 1) % N] * v,
    "clip": lambda xp, x, i, v: x[xp.clip(i - 5, 0, N - 1)] - v,
    "clipped floats": lambda xp, x, i, v: x[xp.clip(v.astype("float32") * 9999.5, 0, N - 1).astype("int32")],
    "counter": lambda xp, x, i, v: x[counter(xp, x) // 2] + x[-1 - counter(xp, x)],
    "narrow type": lambda xp, x, i, v: xp.take(x, v.astype("uint8")) * v,
    "mask of bits": lambda xp, x, i, v: x[i & 1023] + v,
    "search": lambda xp, x, i, v: x[xp.searchsorted(x[:1], v)] + v,
    "rows": lambda xp, x, i, v: x.reshape(-1, 7)[i & 63] + v[:, None],
    "two axes": lambda xp, x, i, v: x.reshape(-1, 7)[i % 100, v % 7] + v,
    "along an axis": lambda xp, x, i, v: xp.take_along_axis(x.reshape(-1, 7), v.reshape(-1, 7) % 7, 1) * 2,
    "gathered indices": lambda xp, x, i, v: x[i[v % N] % N],
    "repeat": lambda xp, x, i, v: xp.repeat(x[: N // 7] + 1, 7) * v,
    "sum of rows": lambda xp, x, i, v: x[i.reshape(-1, 70) % N].max(axis=1),
}


@pytest.mark.parametrize("name", BOUNDED)
def test_a_gather_by_bounded_indices_is_one_launch(device, arrays, host, name):
    assert launches(device, BOUNDED[name], arrays, host) == 1


def test_stored_indices_are_measured_once(device, arrays, host):
    assert launches(device, lambda xp, x, i, v: x[i] * v, arrays, host) > 1
    assert launches(device, lambda xp, x, i, v: x[i] * v, arrays, host) == 1
    assert launches(device, lambda xp, x, i, v: x[i - 1] + x[i[::2] // 2].repeat(2), arrays, host) == 1


WRITES = {
    "an element": lambda i: i.__setitem__(5, N),
    "a slice": lambda i: i[2:9].__iadd__(N),
    "a scatter": lambda i: i.__setitem__([3, 4], N),
    "a mask": lambda i: i.__setitem__(i == i[0], N),
    "a sum": lambda i: sm.add.at(i, [1], N),
    "in place": lambda i: i.__iadd__(N),
}


@pytest.mark.parametrize("name", WRITES)
def test_a_write_forgets_the_range(arrays, name):
    x, i, _ = arrays
    sm.eval(x[i])
    WRITES[name](i)
    with pytest.raises(IndexError, match=f"out of bounds for axis 0 with size {N}"):
        x[i]


def test_a_write_by_another_library_is_seen():
    x, i = sm.arange(5, device="cpu"), sm.asarray([1, 2], device="cpu")
    mask = sm.asarray([True, False], device="cpu")
    assert (x[i].tolist(), i[mask].tolist()) == ([1, 2], [1])
    np.from_dlpack(i)[0], np.from_dlpack(mask)[1] = 5, True
    assert i[mask].tolist() == [5, 2]
    with pytest.raises(IndexError, match="index 5 is out"):
        x[i]


@pytest.mark.parametrize(
    "indices",
    [
        lambda i: (i % 100).astype("int8") * 2,
        lambda i: i % (N + 1) + 1 + i[:1] * 0,
        lambda i: abs(i - 2 * N),
        lambda i: (i % 3).astype("uint64") - 1,
        lambda i: i % -(2 * N) - 1,
        lambda i: sm.maximum(i.astype("float32") + 9, 0).astype("int64"),
    ],
)
def test_an_estimate_hides_no_index_that_is_out_of_range(arrays, indices):
    i = arrays[1]
    picked = indices(i)
    table = sm.zeros(100 if picked.dtype == "int8" else N - 1, "int8", device=i.device)
    with pytest.raises(IndexError, match="out of bounds"):
        table[picked]


def test_a_loose_estimate_refuses_nothing(device, arrays, host):
    launches(device, lambda xp, x, i, v: x[:9][i - i + v], arrays, host)
    launches(device, lambda xp, x, i, v: x[:9][counter(xp, x)[:9]], arrays, host)


def count_of(device, mask):
    with counting(device) as counts:
        sm.eval(mask.astype("int64").sum())
    return counts.launches


def test_a_masked_update_is_one_launch_and_one_count(device, arrays, host):
    def update(xp, z, c, m):
        z[m] = z[m] ** 2 + c[m]
        z[m] -= c[m].dtype.type(1) if xp is np else 1
        return z

    (z, _, c), (z_host, _, c_host) = arrays, host
    sm.eval(m := c > 3)
    assert launches(device, update, (z, c, m), (z_host, c_host, c_host > 3)) == 1 + count_of(device, m)
    assert launches(device, update, (z, c, m), (z_host, c_host, c_host > 3)) == 1


@pytest.mark.parametrize("reduction", ["sum", "min", "max", "any", "all"])
def test_a_masked_reduction_keeps_nothing(device, arrays, host, reduction):
    def formula(xp, x, i, v):
        return getattr(x[m := v > 3] - 2 * v[m], reduction)()

    assert launches(device, formula, arrays, host) == 2 * count_of(device, arrays[2] > 3)


def test_values_under_another_mask_go_to_their_own_places(device, arrays, host):
    def update(xp, x, i, v):
        m = v > 3
        x[m] = v[::-1][m[::-1]] + x[m]
        x[m[::-1]] += x[m]
        return x

    launches(device, update, arrays, host)


@pytest.mark.parametrize("kept", [1, 1000, 100_000])
def test_a_masked_reduction_is_right_however_few_are_kept(device, kept):
    host = np.random.default_rng(kept).permutation(200_000).astype("int32")
    x = sm.asarray(host, device=device)
    mask = x < kept
    assert (x[mask] * 2).sum() == kept * (kept - 1)
    assert x[mask].tolist() == host[host < kept].tolist()


@pytest.mark.parametrize(
    "mask", [lambda x, v: x > 3, lambda x, v: (abs(x) > 2) & (v != 1)], ids=["comparison", "formula"]
)
def test_a_mask_that_is_written_out_twice_is_recognised(device, arrays, host, mask):
    def update(xp, x, i, v):
        x[mask(x, v)] = x[mask(x, v)] * 2
        return x

    assert launches(device, update, arrays, host) == 1 + count_of(device, arrays[2] > 3)


def test_masks_that_only_look_alike_are_told_apart(device):
    def update(x):
        x[x < 3] = x[x > 6]
        x[x > 8] = x[x[::-1] > 8]
        x[x == 7] = x[x == 4] + 1 if (x == 7).sum() == (x == 4).sum() else -1
        before = x[x > 7]
        x -= 5
        x[x > -2] = before[0]
        return x

    np.testing.assert_array_equal(update(sm.arange(10, device=device)), update(np.arange(10)))


def test_what_a_mask_keeps_has_the_range_of_its_source(device, arrays, host):
    (x, i, v), (x_host, i_host, v_host) = arrays, host
    x[i]
    sm.eval(kept := i[v > 3])
    with counting(device) as counts:
        picked = x[kept]
    assert counts.launches == 0
    np.testing.assert_array_equal(picked, x_host[i_host[v_host > 3]])


def test_what_a_mask_keeps_is_stored_for_a_second_reduction(device, host):
    x = sm.asarray(host[0], device=device)
    kept, before = x[x > 900], sm.stats(device).bytes_in_use
    del x
    assert [int((kept * k).sum()) for k in (1, 2)] == [host[0][host[0] > 900].sum() * k for k in (1, 2)]
    assert sm.stats(device).bytes_in_use < before - host[0].nbytes // 2


def test_the_columns_of_stored_indices_are_measured_once(device, arrays):
    x, corners = arrays[0], arrays[1].reshape(-1, 7)
    x[corners[:, 0]]
    with counting(device) as counts:
        x[corners[:, 0]], x[corners[:, 1]], x[corners[:9]]
    assert counts.launches == 0


@pytest.mark.parametrize("width", [3, 8, 9, 64])
@pytest.mark.parametrize("formula", ["e[i]", "e[i].sum(0)", "e[i].sum(1)", "e[i].sum()", "e.T[:, i].max(1)"])
def test_gathered_rows_of_any_width(device, formula, width):
    rng = np.random.default_rng(width)
    host = {"e": rng.integers(0, 99, (300, width), "int32"), "i": rng.integers(-300, 300, 2500)}
    arrays = {name: sm.asarray(array, device=device) for name, array in host.items()}
    np.testing.assert_array_equal(eval(formula, arrays), eval(formula, host), strict=True)


def test_gathered_rows_are_folded_in_the_order_of_memory(device):
    e, i = sm.asarray(np.ones((50, 64), "float32"), device=device), sm.asarray(np.arange(900) % 50, device=device)
    assert "in rows of (64,)" in sm.explain(e[i].sum(1))
    assert "in rows of (900, 64)" in sm.explain(e[i].sum())


def test_a_loop_that_only_writes_under_its_masks_settles(device, host):
    x, last = sm.asarray(host[0], device=device), sm.zeros(N, "int32", device=device)

    def turns(numbers):
        for turn in numbers:
            is_alive = x > 0
            last[is_alive] = turn
            x[is_alive] = x[is_alive] - 25

    turns(range(1, 4))
    with counting(device) as counts:
        turns(range(4, 41))
        sm.eval(last)
    assert counts.compiles == 0
    np.testing.assert_array_equal(last, -(-host[0] // 25))


def test_assignments_under_stored_masks_share_a_launch(device, arrays, host):
    x, low, high = arrays[0], arrays[2] < 2, arrays[2] > 6
    sm.eval(low, high)
    with counting(device) as counts:
        x[low] = -1
        x[high] = -2
        sm.eval(x)
    assert counts.launches == 1
    np.testing.assert_array_equal(x, np.select([host[2] < 2, host[2] > 6], [-1, -2], host[0]))
