"""Fourier transforms against NumPy's, on both sides of each change of method."""

import numpy as np
import pytest

import smelta as sm
from smelta._smelta import _device_info
from support import counting, require


def signal(shape, dtype):
    parts = np.random.default_rng(shape).standard_normal((2, *shape))
    return (parts[0] + 1j * parts[1] if "complex" in dtype else parts[0]).astype(dtype)


def compare(device, name, x, *arguments, **options):
    actual = np.asarray(getattr(sm.fft, name)(sm.asarray(x, device=device), *arguments, **options))
    expected = getattr(np.fft, name)(x.astype(np.result_type(x, "float64")), *arguments, **options)
    label = f"{name} of {x.dtype} {x.shape} with {arguments} {options}"
    assert (actual.shape, actual.dtype.kind) == (expected.shape, expected.dtype.kind), label
    assert np.finfo(actual.dtype).eps == np.finfo(x.dtype).eps, label
    bound = (4 + np.log2(max(*expected.shape, 1))) * np.finfo(x.dtype).eps
    assert np.linalg.norm(actual - expected) <= bound * np.linalg.norm(expected), label


@pytest.mark.parametrize(("real", "complex_"), [("float32", "complex64"), ("float64", "complex128")])
def test_lengths(device, real, complex_):
    require(device, real)
    # Each radix, a prime, and several passes with and without a convolution.
    lengths = [1, 2 * 8 * 3 * 5, 7 * 11 * 13, 17, 8232] if real == "float32" else [512, 2053]
    if device == "cpu" or _device_info(device)["is_gpu"]:
        lengths += [2, 3, 4, 6, 16, 34, 100, 2048, 2049, 4096, 4100, 8192, 16384, 65537, 10**6, 2**21]
    for n in lengths:
        rows = 1 if n > 10**5 else 3 if n > 500 else 67
        compare(device, "fft", signal((rows, n), complex_))
        compare(device, "ifft", signal((rows, n), complex_))
        compare(device, "rfft", signal((rows, n), real))
        compare(device, "irfft", signal((rows, n // 2 + 1), complex_), n)


def test_axes_lengths_and_norms(device):
    x, z = signal((6, 5, 12), "float32"), signal((6, 5, 12), "complex64")
    for norm in ("backward", "ortho", "forward"):
        for name, values in [("fft", z), ("ifft", x), ("rfft", x), ("irfft", z), ("hfft", z), ("ihfft", x)]:
            compare(device, name, values, 12, 0, norm)
    for name, values in [("fft", z), ("ifft", z), ("rfft", x), ("irfft", z)]:
        compare(device, f"{name}n", values, s=(5, 12), axes=(2, 1))
        compare(device, f"{name}2", values[..., :7] if name == "irfft" else values)
    compare(device, "fftn", z)
    # A row that starts on an odd element can't be read in pairs.
    flat = sm.asarray(x.ravel(), device=device)
    np.testing.assert_allclose(sm.fft.rfft(flat[1:13]), np.fft.rfft(x.ravel()[1:13]), atol=1e-5)


def test_a_plan_is_made_once_and_a_short_transform_is_one_launch(device):
    x = sm.asarray(signal((50, 240), "float32"), device=device)
    sm.fft.rfft(x)
    with counting(device) as counts:
        sm.fft.rfft(x[:37], norm="ortho")
    assert (counts.launches, counts.bytes) == (1, 0)


@pytest.mark.kernels
def test_nan_stays_in_its_row_and_a_batch_may_be_empty(device):
    z = signal((3, 17), "complex64")
    z[1, 2] = np.nan
    assert np.isnan(sm.fft.fft(sm.asarray(z, device=device)).tolist()).all(1).tolist() == [False, True, False]
    assert np.isfinite(np.asarray(sm.fft.fft(sm.asarray(z, device=device)))[::2]).all()
    assert sm.fft.rfft(sm.zeros((0, 8), dtype="float32", device=device)).shape == (0, 5)


def test_frequencies_and_shifts():
    for n in (1, 2, 7, 8):
        for name in ("fftfreq", "rfftfreq"):
            np.testing.assert_allclose(getattr(sm.fft, name)(n, d=0.3, device="cpu"), getattr(np.fft, name)(n, 0.3))
    x = np.arange(20).reshape(4, 5)
    for name in ("fftshift", "ifftshift"):
        for axes in (None, 1, (0,)):
            actual = getattr(sm.fft, name)(sm.asarray(x, device="cpu"), axes=axes)
            np.testing.assert_array_equal(actual, getattr(np.fft, name)(x, axes))


def test_types_and_mistakes():
    x = sm.ones((2, 4), dtype="int8", device="cpu")
    assert (sm.fft.fft(x).dtype, sm.fft.irfft(x.astype("float16")).dtype) == ("complex128", "float32")
    for call, error, words in [
        (lambda: sm.fft.rfft(x * 1j), TypeError, "rfft takes real"),
        (lambda: sm.fft.fft(x, n=0), ValueError, "at least one point"),
        (lambda: sm.fft.irfft(x[:, :1]), ValueError, "at least one point"),
        (lambda: sm.fft.fft(x, axis=2), IndexError, "axis 2"),
        (lambda: sm.fft.fft(x, norm="none"), ValueError, "norm is"),
        (lambda: sm.fft.fftn(x, s=(2,), axes=(0, 1)), ValueError, "1 lengths for 2 axes"),
        (lambda: sm.fft.fft(x, n=2**62), ValueError, "fft"),
    ]:
        with pytest.raises(error, match=words):
            call()
