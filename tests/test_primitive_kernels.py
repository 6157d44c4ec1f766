"""Sorts, scans and their kin on both sides of each change of algorithm, at sizes that a simulator can run."""

import numpy as np
import pytest

import smelta as sm
from support import assert_same_bits, device_info, keys_with_ties, marked, random, require, stable_order

pytestmark = pytest.mark.kernels


def group_size(device):
    """That of the kernels for long rows."""
    return min(256, device_info(device)["max_group_size"])


def on(device, array):
    """A copy that starts one element into its buffer, so that nothing is aligned."""
    padded = np.concatenate([np.zeros(1, array.dtype), array.reshape(-1)])
    return sm.asarray(padded, device=device)[1:].reshape(array.shape)


def check_sorts(device, shape, dtype, descending, forms):
    require(device, dtype)
    keys = keys_with_ties(shape, dtype, seed=shape[-1])
    x, order = on(device, keys), stable_order(keys, descending)
    if "keys" in forms:
        assert_same_bits(sm.sort(x, descending=descending), np.take_along_axis(keys, order, -1))
    if "positions" in forms:
        assert_same_bits(sm.argsort(x, descending=descending), order)
    for value in set(forms) - {"keys", "positions"}:
        values = random(shape, value)
        got = sm.sort_by_key(x, on(device, values), descending=descending)
        assert_same_bits(got[0], np.take_along_axis(keys, order, -1))
        assert_same_bits(got[1], np.take_along_axis(values, order, -1))


@pytest.mark.parametrize("length", [2, 3, 16, 17, 32, 33, 64, 1024, 1025])
def test_short_rows(device, length):
    rows = 32 * group_size(device) // length + 1
    check_sorts(device, (rows, length), "float32", False, ["keys", "positions"] if length > 8 else ["keys"])


@pytest.mark.parametrize("past", [0, 1])
@pytest.mark.parametrize(
    ("dtype", "items", "descending", "form"),
    [
        ("float32", 16, True, "positions"),
        ("int32", 16, False, "complex64"),
        *marked(
            "slow_to_simulate",
            ("float32", 32, False, "keys"),
            ("float32", 32, True, "keys"),
            ("float16", 32, False, "keys"),
            ("float64", 16, True, "keys"),
            ("int64", 8, False, "positions"),
            ("uint8", 32, True, "positions"),
            ("int16", 32, False, "uint8"),
        ),
    ],
)
def test_the_longest_rows_of_a_group_and_the_shortest_of_the_device(device, dtype, items, descending, form, past):
    check_sorts(device, (2, items * group_size(device) + past), dtype, descending, [form])


@pytest.mark.parametrize("past", [-1, 0, 1])
def test_rows_of_several_tiles(device, past):
    items = 36 if str(device).startswith("cuda") else 32
    check_sorts(device, (3 * items * group_size(device) + past,), "float32", False, ["keys"])


@pytest.mark.parametrize("length", [1, 2, 43, 44, 100, "tile", "tile + 1", "3 * tile + 5"])
def test_scans_along_rows(device, length):
    tile = 43 * group_size(device)
    length = {"tile": tile, "tile + 1": tile + 1, "3 * tile + 5": 3 * tile + 5}.get(length, length)
    shape = (tile // length + 2, length)
    integers = random(shape, "int32")
    assert_same_bits(sm.cumulative_sum(on(device, integers), axis=1, dtype=sm.int32), integers.cumsum(1, dtype="int32"))
    narrow = random(shape, "int8")
    assert_same_bits(sm.cumulative_min(on(device, narrow), axis=1), np.minimum.accumulate(narrow, 1))
    floats = random(shape, "float32")
    floats[-1, length // 2] = np.nan
    np.testing.assert_array_equal(sm.cumulative_max(on(device, floats), axis=1), np.maximum.accumulate(floats, 1))


@pytest.mark.parametrize("shape", [(3, 5, 70), (2, 33, 3), (1, 1100, 2)])
def test_scans_down_columns(device, shape):
    values = random(shape, "int64")
    assert_same_bits(sm.cumulative_sum(on(device, values), axis=1), values.cumsum(1))


@pytest.mark.parametrize("past", [-2, -1, 0, 40])
def test_masks_across_tiles(device, past):
    mask, values = random(16 * group_size(device) + past, "bool"), random(16 * group_size(device) + past, "int16")
    mask[-1] = True
    assert_same_bits(sm.nonzero(on(device, mask))[0], np.flatnonzero(mask))
    assert_same_bits(on(device, values)[on(device, mask)], values[mask])


@pytest.mark.parametrize("width", [1, 3, 4, 6])
def test_picking_and_writing_rows_of_each_alignment(device, width):
    table, rows = random((300, width), "int32"), random((700, width), "int32", seed=1)
    indices = np.random.default_rng(width).integers(-300, 300, 700)
    x, at = sm.asarray(table, device=device), on(device, indices)
    assert_same_bits(x[at], table[indices])
    x[at] = sm.asarray(rows, device=device)
    table[indices] = rows
    assert_same_bits(x, table)


@pytest.mark.parametrize("index", [5, -6, 1 << 40, -(1 << 63)])
def test_an_index_out_of_range_reaches_nothing(device, index):
    x, at = sm.arange(5, device=device), sm.asarray([0, index, 1], device=device)
    with pytest.raises(IndexError):
        np.asarray(x[at])
    with pytest.raises(IndexError):
        x[at] = 9
    assert x.tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("count", [32, 33, 1024, 1025, 2500])
def test_adding_runs_of_every_length(device, count):
    indices = np.random.default_rng(count).geometric(0.6, count) - 1
    indices[: count // 2] = 0 if count == 1025 else indices[: count // 2]
    weights = random(count, "int8").astype("float32")
    got = sm.bincount(on(device, indices), weights=on(device, weights))
    np.testing.assert_array_equal(got, np.bincount(indices, weights))


@pytest.mark.parametrize("bins", [1, 256, 257, 9000, np.array([-3, -1, -1, 0, 0.1, 3], "float32")], ids=np.size)
def test_histograms_in_local_and_global_memory(device, bins):
    edges = np.histogram_bin_edges(np.zeros(1, "float32"), bins, range=(-3, 3))
    near = np.concatenate([edges, np.nextafter(edges, np.float32(9)), np.nextafter(edges, np.float32(-9))])
    values = np.concatenate([near[:: len(near) // 3000 + 1], random(17000, "float32"), [np.nan]], dtype="float32")
    values = values[~(abs(values) < 1e-30) | (values == 0)]
    given = bins if np.ndim(bins) == 0 else sm.asarray(bins, device=device)
    assert_same_bits(sm.histogram(on(device, values), given, range=(-3, 3))[0], np.histogram(values, bins, (-3, 3))[0])


@pytest.mark.parametrize("length", [1, 2, 7, 8, 1000])
def test_searches(device, length):
    keys, needles = np.sort(keys_with_ties(length, "float32")), keys_with_ties(300, "float32", seed=1)
    for side in ("left", "right"):
        assert_same_bits(
            sm.searchsorted(on(device, keys), on(device, needles), side=side), keys.searchsorted(needles, side)
        )
