"""Padding, tiling and sliding windows, against NumPy."""

import itertools

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import smelta as sm
import smelta.lib.stride_tricks
from support import DTYPES, Checks, assert_matches, assert_same_bits, counting, random, require, whole

INDEX_MAPS = ["constant", "edge", "reflect", "symmetric", "wrap"]


@pytest.mark.parametrize("mode", INDEX_MAPS)
def test_every_small_width(mode):
    kinds = [{}, {"reflect_type": "odd"}] if mode in ("reflect", "symmetric") else [{}]
    for length, before, after, options in itertools.product(range(1, 6), range(13), [0, 1, 3, 4, 9, 30], kinds):
        host = np.arange(length) ** 2 + 1
        padded = sm.pad(sm.asarray(host, device="cpu"), (before, after), mode, **options)
        assert padded.tolist() == np.pad(host, (before, after), mode, **options).tolist()


@pytest.mark.parametrize("mode", INDEX_MAPS)
def test_several_axes_of_a_view(device, mode):
    host = whole((5, 1, 7, 3), "int32")
    x, widths = sm.asarray(host, device=device), [(2, 1), (0, 3), (1, 0), (4, 20)]
    assert_matches(sm.pad((x + 1)[::-1].T, widths, mode), np.pad((host + 1)[::-1].T, widths, mode))


@pytest.mark.parametrize("dtype", DTYPES)
def test_elements_keep_their_bits(dtype):
    host = random((3, 4), dtype)
    for mode, width in itertools.product(INDEX_MAPS, [2, 17]):
        assert_same_bits(sm.pad(sm.asarray(host, device="cpu"), width, mode), np.pad(host, width, mode))


def test_constants(device):
    host = whole((2, 3), "uint8")
    x = sm.asarray(host, device=device)
    assert_matches(sm.pad(x, 2, constant_values=((1, 2), (3, 4))), np.pad(host, 2, constant_values=((1, 2), (3, 4))))
    assert_matches(sm.pad(x, 1, constant_values=x.max() + 0.5), np.pad(host, 1, constant_values=host.max() + 0.5))
    assert_matches(sm.pad(x[:0], 1, constant_values=7), np.pad(host[:0], 1, constant_values=7))
    assert_matches(sm.pad(x[:0], ((0, 0), (9, 30)), "wrap"), np.pad(host[:0], ((0, 0), (9, 30)), "wrap"))
    assert_matches(sm.pad(x, 1, "empty")[1:-1, 1:-1], host)


def test_the_results_are_arrays_of_their_own(device):
    x = sm.asarray([[1, 2]], device=device)
    for result in (sm.pad(x, 0), sm.pad(x, ((2, 0), (0, 0)), "edge"), sm.tile(x, (3, 1)), sm.tile(x, 1)):
        result[0, 0] = 9
        assert (x.tolist(), result[:, 0].tolist()) == ([[1, 2]], [9] + [1] * (len(result) - 1))


@pytest.mark.lazy
def test_few_pieces_start_no_work(device):
    x = sm.asarray(whole((30, 40), "int32"), device=device) * 2
    with counting(device) as counts:
        held = [sm.pad(x, (3, 29), mode) for mode in INDEX_MAPS]
        held += [sm.tile(x, (4, 2, 3)), sm.diff(x, 2, append=x), sm.sliding_window_view(x, 3, 0), sm.fft.fftshift(x)]
    assert (counts.launches, counts.bytes) == (0, 0)


@pytest.mark.parametrize(
    "formula",
    [
        *(lambda xp, x, mode=mode: xp.pad(x * 2, (1, 2), mode) + 1 for mode in INDEX_MAPS),
        lambda xp, x: xp.tile(x[:2, :3], (150, 100)) + x,
        lambda xp, x: xp.diff(x + 1, append=x[:, :1]) * x,
        lambda xp, x: xp.triu(xp.fft.fftshift(x)) + x,
        lambda xp, x: sliding_window_view(xp.pad(x, 1, "reflect"), (3, 3)).max((2, 3)),
    ],
)
def test_one_launch(device, formula):
    host = whole((300, 300), "int32")
    x = sm.asarray(host, device=device)
    with counting(device) as counts:
        result = formula(sm, x)
        sm.eval(result)
    assert counts.launches == 1
    assert_matches(result, formula(np, host))


def test_tile(device):
    host = whole((2, 1, 3), "int16")
    x = sm.asarray(host, device=device)
    with Checks() as check:
        for counts in [(), 1, 2, 11, (7, 3, 2), (2, 1, 1, 9), (0, 2)]:
            check(sm.tile(x.T, counts), np.tile(host.T, counts))
        check(sm.tile(x[0, 0, 0], (2, 3)), np.tile(host[0, 0, 0], (2, 3)))


@pytest.mark.parametrize(
    "window, axis", [((2, 3, 4), None), (3, -1), ((2, 2), (0, 2)), ((3, 2), (2, 2)), (0, 1), (5, 1), ((), ())]
)
def test_windows(device, window, axis):
    host = whole((4, 5, 6), "int32")
    x, expected = sm.asarray(host, device=device), sliding_window_view(host, window, axis)
    for function in (sm.sliding_window_view, smelta.lib.stride_tricks.sliding_window_view, sliding_window_view):
        windows = function(x, window, axis)
        assert isinstance(windows, sm.Array)
        assert_matches(windows, expected)


def test_windows_show_later_writes_and_take_none(device):
    x = sm.arange(5, device=device)
    windows = sm.sliding_window_view(x[::-1], 2)
    sums = windows.sum(1)
    x[3] = 10
    assert (windows.tolist(), sums.tolist()) == ([[4, 10], [10, 2], [2, 1], [1, 0]], [7, 5, 3, 1])
    with pytest.raises(ValueError, match="read-only"):
        windows[0, 0] = 1
    copy = windows.copy()
    copy[0, 1] = -1
    assert copy[:2].tolist() == [[4, -1], [10, 2]]


def test_windows_take_no_memory(device):
    host = whole((200, 300), "int32")
    x = sm.asarray(host, device=device)
    pooled = sm.sliding_window_view(x, (3, 3))[::2, ::2].max((2, 3))
    with counting(device) as counts:
        sm.eval(pooled)
    assert counts.launches == 1 and counts.bytes < host.nbytes
    assert_matches(pooled, sliding_window_view(host, (3, 3))[::2, ::2].max((2, 3)))


def test_windows_as_many_as_a_pending_array_has_elements(device):
    """A kernel that reads those doesn't meet every element, so it can't store the array in passing."""
    host = whole(9000, "int32")
    pending = sm.asarray(host, device=device) ** 2 // 3
    for _ in range(2):
        assert_matches(sm.sliding_window_view(pending, 3)[:3000] + 1, sliding_window_view(host**2 // 3, 3)[:3000] + 1)
    assert_matches(pending, host**2 // 3)


@pytest.mark.many_kernels
def test_windows_as_operands_of_primitives(device):
    require(device, "float64")
    host = whole(300, "float64")
    x = sm.asarray(host, device=device)
    uses = [
        lambda xp, w: w @ w.T,
        lambda xp, w: w.T @ w[::-1],
        lambda xp, w: xp.sort(w, axis=1),
        lambda xp, w: xp.median(w, axis=1),
        lambda xp, w: xp.cumsum(w, axis=0),
        lambda xp, w: w[w > 0],
        lambda xp, w: w[xp.argmax(w[:5], axis=1)],
        lambda xp, w: w.reshape(-1)[7:],
    ]
    for use in uses:
        expected = use(np, sliding_window_view(host, 70))
        assert_matches(use(sm, sm.sliding_window_view(x, 70)), expected, signed_zeros=False)


@pytest.mark.parametrize(
    "error, message, call",
    [
        (ValueError, "axis 0 is empty", lambda x: sm.pad(x[:0], 1, "reflect")),
        (ValueError, "more than the limit", lambda x: sm.pad(x, 2**62, "wrap")),
        (ValueError, "more than the limit", lambda x: sm.tile(x, (2**40, 2**40))),
        (ValueError, "an end of shape", lambda x: sm.diff(x, prepend=x[0])),
        (ValueError, "can't be negative", lambda x: sm.diff(x, -1)),
        (ValueError, "window of 4 doesn't fit in axis 1", lambda x: sm.sliding_window_view(x, (1, 4))),
        (ValueError, "doesn't match 2 axes", lambda x: sm.sliding_window_view(x, 2)),
        (ValueError, "negative", lambda x: sm.sliding_window_view(x, -1, 0)),
        (ValueError, "can't be writeable", lambda x: sliding_window_view(x, 1, 0, writeable=True)),
        (np.exceptions.AxisError, "out of bounds", lambda x: sm.sliding_window_view(x, 1, 2)),
    ],
)
def test_mistakes(error, message, call):
    with pytest.raises(error, match=message):
        call(sm.zeros((2, 3), device="cpu"))
