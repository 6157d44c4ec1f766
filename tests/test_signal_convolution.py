"""Convolution and correlation, against SciPy."""

import itertools

import numpy as np
import pytest
import scipy.signal

import smelta as sm
from signal_support import assert_close, check, noise
from smelta.scipy import signal
from support import counting, marked, random

MODES = ["full", "same", "valid"]


@pytest.mark.parametrize("dtype", [*marked("kernels", "float32"), "complex64"])
def test_overlap_save(device, dtype):
    check(device, "fftconvolve", noise((2, 1500), dtype), noise((2, 30), dtype, 1), "same", axes=1)


def test_blocks_of_every_kind(device):
    """The longest that a GPU's group holds, ones that go through memory, and none."""
    for length, taps in [(40_000, 1001), (100_000, 4100), (3000, 2990)]:
        check(device, "oaconvolve", noise(length, "float32"), noise(taps, "float32", 1))


def test_a_long_signal_takes_one_pass(device):
    x, taps = (sm.asarray(noise(length, "float32"), device=device) for length in (40_000, 1001))
    with counting(device) as counts:
        sm.eval(signal.fftconvolve(x, taps, "same"))
    assert counts.launches <= 4


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
def test_lengths_around_a_block(dtype):
    for length, taps, mode in itertools.product([1, 2, 15, 16, 17, 226, 452, 453, 5000], [1, 2, 31, 256, 257], MODES):
        check("cpu", "fftconvolve", noise(length, dtype), noise(taps, dtype, 1), mode)
    check("cpu", "fftconvolve", noise(1_500_000, dtype), noise(33_000, dtype, 1), "same")


def test_any_shapes_and_axes():
    rng = np.random.default_rng(0)
    for seed in range(200):
        rank = rng.integers(1, 4)
        axes = [axis for axis in range(rank) if rng.random() < 0.6] or [rank - 1]
        first, second = rng.integers(1, 9, (2, rank))
        for axis in set(range(rank)) - set(axes):
            first[axis], second[axis] = rng.choice([1, first[axis]], 2)
        a, b = noise(first, rng.choice(["f8", "c16"]), seed), noise(second, "f8", seed + 1)
        check("cpu", "fftconvolve", a, b, MODES[seed % 2], axes=axes)


@pytest.mark.parametrize("name", ["convolve", "correlate"])
@pytest.mark.parametrize("method", ["direct", "fft", "auto"])
def test_methods_agree(name, method):
    shapes = [((), ()), (1, 1), (9, 4), (4, 9), (300, 300), ((5, 6), (2, 3)), ((2, 3), (5, 6)), ((4, 1, 5), (2, 1, 4))]
    for (first, second), mode, dtype in itertools.product(shapes, MODES, ["float32", "complex128"]):
        check("cpu", name, noise(first, dtype), noise(second, dtype, 1), mode, method)
    for first, second in [
        ((7, 2), (3, 8)),
        ((1, 300), (3, 2)),
        ((3, 1), (1, 70)),
        ((90, 3), (70, 1)),
        ((2, 2), (9, 9)),
    ]:
        check("cpu", name, noise(first), noise(second, seed=1), "same", method)
    check("cpu", name, noise((12, 11)), noise((10, 10), seed=1), "valid", method)


def test_direct_sums(device):
    check(device, "correlate", noise((20, 30), "float32"), noise((4, 3), "float32", 1), "full", "direct")
    check(device, "convolve", random(50, "int32"), random(4, "int32", 1), "same")


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16", "int64", "uint64"])
def test_integers_are_exact_and_wrap(dtype):
    for lengths in [(30, 4), (6000, 5000)]:
        a, b = (random(length, dtype, length) for length in lengths)
        assert_close(signal.convolve(sm.asarray(a, device="cpu"), b), np.convolve(a, b))


def test_the_method_follows_the_costs():
    def method(length, taps, dtype="float32", value=1):
        return signal.choose_conv_method(*(sm.full(n, value, dtype=dtype, device="cpu") for n in (length, taps)))

    assert [method(10**6, 3), method(20, 20), method(10**6, 1000)] == ["direct", "direct", "fft"]
    assert [method(10**5, 5000, "int64", value) for value in (100, 2**30)] == ["fft", "direct"]


def test_a_nan_stays_within_its_windows():
    x, taps = noise(20_000), noise(500, seed=1)
    x[7000] = np.nan
    assert_close(signal.convolve(sm.asarray(x, device="cpu"), taps), np.convolve(x, taps))


@pytest.mark.parametrize("name", ["convolve2d", "correlate2d"])
def test_matrices_with_boundaries(name):
    shapes = [
        ((1, 1), (1, 1)),
        ((6, 7), (3, 2)),
        ((4, 5), (4, 4)),
        ((3, 4), (5, 6)),
        ((4, 3), (9, 9)),
        ((2, 90), (1, 70)),
    ]
    for (first, second), mode, boundary in itertools.product(shapes, MODES, ["fill", "wrap", "symm"]):
        check("cpu", name, noise(first), noise(second, seed=1), mode, boundary, 2)
    check("cpu", name, noise((6, 7), "complex64"), noise((2, 3), "complex64", 1), "same", fillvalue=1.5)
    check("cpu", name, random((6, 7), "uint8"), random((3, 3), "uint8", 1))


def test_lags():
    for first, second, mode in itertools.product(range(1, 6), range(1, 6), MODES):
        # The peak of two impulses is at the lag between them.
        lags = signal.correlation_lags(first, second, mode).tolist()
        expected = [float(lag == first - 1) for lag in lags]
        assert scipy.signal.correlate(np.eye(first)[-1], np.eye(second)[0], mode, "direct").tolist() == expected


def test_bad_operands():
    for arguments, text in [
        (([1.0], [[1.0]]), "dimensionality"),
        ((np.ones((2, 3)), np.ones((3, 2)), "valid"), "at least as large"),
        (([1.0], [1.0], "most"), "mode"),
        (([1.0], [1.0], "full", "quick"), "method"),
        (([], [1.0]), "must have elements"),
    ]:
        with pytest.raises(ValueError, match=text):
            signal.convolve(*arguments)
    with pytest.raises(ValueError, match="incompatible shapes"):
        signal.fftconvolve(np.ones((2, 3)), np.ones((3, 3)), axes=1)
    assert signal.fftconvolve([], [1.0]).shape == (0,)
