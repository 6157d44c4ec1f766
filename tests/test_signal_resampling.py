"""Changing a signal's rate, against SciPy."""

import itertools

import numpy as np
import pytest
import scipy.signal

import smelta as sm
from signal_support import assert_close, check, noise
from smelta.scipy import signal
from support import counting

MODES = ["constant", "wrap", "edge", "smooth", "symmetric", "reflect", "antisymmetric", "antireflect", "line"]


@pytest.mark.kernels
@pytest.mark.parametrize(("up", "down"), [(3, 2), (1, 1), (200, 3), (1, 8), (2, 131)])
def test_polyphase(device, up, down):
    length = 3000 * down // up // (1 + down // 8)
    check(device, "upfirdn", noise(70, "float32"), noise((2, length), "float32", 1), up, down)


def test_a_signal_takes_one_launch(device):
    x = sm.asarray(noise(20_000, "float32"), device=device)
    expected = scipy.signal.resample_poly(np.asarray(x), 160, 147)
    for _ in ("designed", "remembered"):
        with counting(device) as counts:
            assert_close(signal.resample_poly(x, 160, 147), expected, device)
    # The taps are scaled on the CPU.
    assert counts.launches <= 1 + (device == "cpu")


def test_any_lengths_and_rates(device):
    rng = np.random.default_rng(0)
    for seed in range(300 if device == "cpu" else 40):
        taps, up, down, length = (int(2 ** rng.uniform(0, bits)) for bits in (9, 6, 6, 13))
        rows = rng.choice([1, 3, 17, 70]) if length < 300 else 1
        check(device, "upfirdn", noise(taps, "float32"), noise((rows, length), "float32", seed), up, down)


@pytest.mark.parametrize("mode", MODES)
def test_extensions(mode):
    for length, taps, (up, down) in itertools.product([2, 3, 20], [1, 4, 31], [(1, 1), (3, 2), (2, 5)]):
        check("cpu", "upfirdn", noise(taps), noise((length, 2), seed=1), up, down, 0, mode, 1.5)
    assert signal.upfirdn([1.0, 1.0], [2.0], mode=mode).shape == (2,)


@pytest.mark.parametrize("padtype", [*MODES, "mean", "median", "minimum", "maximum"])
def test_resample_poly(padtype):
    for (up, down), dtype in itertools.product([(1, 3), (6, 4), (5, 5), (7, 1)], ["float32", "float64"]):
        check("cpu", "resample_poly", noise((33, 2), dtype) + 3, up, down, padtype=padtype)


def test_types_and_windows():
    for taps, samples in itertools.product(["int8", "float32", "complex64"], ["int16", "int64", "complex128"]):
        check("cpu", "upfirdn", np.array([1, 2, 3], taps), np.arange(9).astype(samples), 2, 3)
    check("cpu", "upfirdn", noise(5, "complex128"), noise(9, "complex128", 1), 2, 3)
    for window in ["hann", "hann_periodic", 8.0, noise(8), [0.25, 0.5, 0.25]]:
        check("cpu", "resample_poly", noise((2, 30), "complex128"), 3, 2, -1, window)
    check("cpu", "resample_poly", np.arange(30), 3, 2, cval=4)
    arguments = noise(30), 3, 2, 0, ("chebwin", 70)
    assert_close(
        signal.resample_poly(sm.asarray(noise(30), device="cpu"), *arguments[1:]),
        scipy.signal.resample_poly(*arguments),
    )


def test_a_nan_stays_within_its_windows(device):
    x = noise(3000, "float32")
    x[1234] = np.nan
    check(device, "upfirdn", noise(70, "float32"), x, 2, 3)


def test_decimate_and_resample(device):
    check(device, "decimate", noise(400, "float32"), 3, slack=5)
    check(device, "resample", noise(40, "float32"), 50)


def test_decimate_in_every_way():
    for q, n, ftype, zero_phase in itertools.product([2, 7], [None, 3], ["iir", "fir"], [True, False]):
        check("cpu", "decimate", noise((100, 2)), q, n, ftype, 0, zero_phase, slack=100)
    check("cpu", "decimate", np.arange(100), 3, slack=100)


def test_resample_in_every_way():
    for length, count, dtype in itertools.product([1, 3, 4, 9], [1, 3, 4, 6, 9], ["float64", "complex128"]):
        for options in [{}, {"domain": "freq"} if "complex" in dtype else {"axis": -2}]:
            check("cpu", "resample", noise((length, 2), dtype), count, **options)
    for window, dtype in itertools.product(["hann", noise(10), lambda f: np.abs(f) < 0.3], ["float32", "complex64"]):
        weights = (lambda f, window=window: 1.0 * window(f)) if callable(window) else window
        ours = signal.resample(sm.asarray(noise(10, dtype), device="cpu"), 7, np.arange(10.0), window=weights)
        theirs = scipy.signal.resample(noise(10, dtype), 7, np.arange(10.0), window=weights)
        assert_close(ours, (theirs[0].astype(dtype), theirs[1]))


@pytest.mark.parametrize(
    ("call", "text"),
    [
        (lambda: signal.upfirdn([1.0], [1.0], 0), "at least 1"),
        (lambda: signal.upfirdn([1.0], [1.0, 2.0], 2**40), "from 1 to"),
        (lambda: signal.upfirdn([[1.0]], [1.0]), "1-D"),
        (lambda: signal.upfirdn([1.0], [1.0], mode="far"), "unknown mode"),
        (lambda: signal.resample_poly([1.0], 10**9, 7), "limit"),
        (lambda: signal.resample_poly([1.0], 2.5, 1), "integer"),
        (lambda: signal.resample_poly([1.0], 2, 1, padtype="mean", cval=1), "no effect"),
        (lambda: signal.resample([1.0, 2.0], 3, window=np.ones(3)), "doesn't fit"),
        (lambda: signal.decimate(np.ones(99), 2, ftype="any"), "ftype"),
    ],
)
def test_bad_arguments(call, text):
    with pytest.raises(ValueError, match=text):
        call()
