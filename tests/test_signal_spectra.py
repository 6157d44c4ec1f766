"""Windows, and the spectra of segments, against SciPy."""

import itertools

import numpy as np
import pytest
import scipy.signal

import smelta as sm
from signal_support import assert_close, check, noise
from smelta.scipy import signal

WINDOWS = [
    *"barthann bartlett blackman blackmanharris bohman boxcar cosine exponential flattop hamming hann".split(),
    *"lanczos nuttall parzen triang tukey".split(),
    *[("exponential", None, 3.0), ("gaussian", 2.0), ("general_gaussian", 1.5, 3.0), ("general_hamming", 0.7)],
    *[("general_cosine", [1.0, 0.5, 0.2]), ("kaiser", 30.0), ("tukey", 0.0), ("tukey", 0.3), ("tukey", 2.0)],
]


@pytest.mark.parametrize("window", WINDOWS, ids=str)
def test_windows(window):
    name, *parameters = [window] if isinstance(window, str) else window
    for count, sym in itertools.product([0, 1, 2, 3, 8, 11], [True, False]):
        expected = getattr(scipy.signal.windows, name)(count, *parameters, sym=sym)
        actual = getattr(signal.windows, name)(count, *parameters, sym=sym, device="cpu")
        assert actual.dtype == expected.dtype
        np.testing.assert_allclose(actual, expected, atol=1e-14)


def test_names_of_windows(device):
    for window in ["han", "hann_symmetric", 4, ("general gauss", 1, 2), ("dpss", 2)]:
        assert_close(signal.get_window(window, 9, device=device), scipy.signal.get_window(window, 9), device)
    for window in ["unknown", "kaiser", ("hann", 1), None]:
        with pytest.raises(ValueError, match="window"):
            signal.get_window(window, 9)


@pytest.mark.kernels
@pytest.mark.parametrize(("dtype", "detrend"), [("float32", "constant"), ("complex64", False)])
def test_powers_are_summed_in_one_kernel(device, dtype, detrend):
    x = noise((2, 1500), dtype) + 3
    check(device, "welch", x, window=np.hanning(50), nfft=64, detrend=detrend, return_onesided=False)


def test_many_segments_with_a_large_offset(device):
    x = noise(3_000_000, "float32") + 10_000
    frequencies, powers = scipy.signal.welch(x.astype("float64"), nperseg=1024)
    actual = signal.welch(sm.asarray(x, device=device), nperseg=1024)
    assert_close(actual, (frequencies, powers.astype("float32")), device, slack=10)


def test_a_nan_stays_in_its_row(device):
    x = noise((3, 1500), "float32")
    x[1, 700] = np.nan
    check(device, "welch", x, window=np.hanning(50), nfft=64, return_onesided=False)


@pytest.mark.parametrize("dtype", ["int16", "float32", "float64", "complex128"])
def test_welch_in_every_way(dtype):
    rng = np.random.default_rng(0)
    for width, count in itertools.product([1, 8, 15, 16, 33, 256], [0, 1, 2, 3, 70]):
        overlap = rng.integers(width)
        x = noise((width + count * (width - overlap) + rng.integers(2), 2), "c16" if "complex" in dtype else "f8")
        options = {
            "nfft": rng.choice([width, width + 3, 2 * width]),
            "detrend": [False, "constant", "linear"][rng.integers(3) * (width > 1)],
            "return_onesided": rng.random() < 0.7,
            "scaling": rng.choice(["density", "spectrum"]),
            "average": rng.choice(["mean", "mean", "median"]),
        }
        x = (x * 100).astype(dtype)
        check("cpu", "welch", x, 10.0, "hamming", width, overlap, axis=0, **options)
        check("cpu", "csd", x, x[::-1, :1], 10.0, "hamming", width, overlap, axis=0, **options)


def test_periodograms_and_signals_of_unequal_lengths():
    for nfft, window in itertools.product([None, 16, 40, 64], ["boxcar", "hann"]):
        check("cpu", "periodogram", noise((2, 40)), 3.0, window, nfft)
    check("cpu", "csd", noise(100), noise(80, seed=1), nperseg=32)
    with pytest.warns(UserWarning, match="nperseg"):
        check("cpu", "welch", noise(100))
    assert signal.welch(np.ones((3, 0)))[1].shape == (3, 0)


def test_there_and_back(device):
    x = noise((2, 300), "float32")
    check(device, "stft", x, nperseg=32)
    check(device, "istft", scipy.signal.stft(x, nperseg=32)[2])


@pytest.mark.parametrize("mode", ["psd", "complex", "magnitude", "angle", "phase"])
def test_spectrogram(mode):
    check(
        "cpu",
        "spectrogram",
        noise((2, 200, 3), "complex128"),
        5.0,
        nperseg=31,
        return_onesided=False,
        axis=1,
        mode=mode,
    )
    if mode not in ("angle", "phase"):
        check("cpu", "spectrogram", noise(2000, "float32"), mode=mode, scaling="spectrum")


@pytest.mark.parametrize("boundary", ["zeros", "even", "odd", "constant", None])
def test_stft_and_istft(boundary):
    shapes = [(16, None, None), (15, 4, 20), (9, 8, 9), (8, 0, 8)]
    for (width, overlap, nfft), padded, is_one_sided in itertools.product(shapes, [True, False], [True, False]):
        x, common = noise((50, 2)), (2.0, "hamming", width, overlap, nfft)
        options = {"return_onesided": is_one_sided, "boundary": boundary, "padded": padded, "axis": 0, "scaling": "psd"}
        check("cpu", "stft", x, *common, **options)
        z = scipy.signal.stft(x, *common, **options)[2]
        check("cpu", "istft", z, *common, is_one_sided, boundary is not None, -1, 0, "psd")
        check("cpu", "istft", z.T, *common, is_one_sided, boundary is not None, 0, 2)


def test_bad_arguments():
    with pytest.warns(UserWarning, match="NOLA"):
        signal.istft(np.ones((5, 4), "complex64"), noverlap=0)
    for options, text in [
        ({"nperseg": 8, "noverlap": 8}, "noverlap"),
        ({"nperseg": 8, "nfft": 4}, "nfft"),
        ({"window": np.ones(99)}, "no longer than"),
        ({"nperseg": 8, "scaling": "loud"}, "scaling"),
        ({"nperseg": 8, "average": "mode"}, "average"),
    ]:
        with pytest.raises(ValueError, match=text):
            signal.welch(np.ones(50), **options)
