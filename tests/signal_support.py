"""Comparing `smelta.scipy.signal` with SciPy's."""

import numpy as np
import scipy.signal

import smelta as sm
from smelta.scipy import signal
from support import nearest


def noise(shape, dtype=np.float64, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.standard_normal(shape)
    return np.asarray(values + 1j * rng.standard_normal(shape) if np.dtype(dtype).kind == "c" else values, dtype)


def assert_close(actual, expected, device="cpu", slack=1.0):
    """Errors are measured against the greatest finite value, and the rest must be in the same places."""
    if isinstance(expected, tuple):
        for ours, theirs in zip(actual, expected, strict=True):
            assert_close(ours, theirs, device, slack)
        return
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert (actual.shape, actual.dtype) == (expected.shape, nearest(device, expected.dtype))
    if expected.dtype.kind not in "fc":
        return np.testing.assert_array_equal(actual, expected)
    is_finite = np.isfinite(expected)
    np.testing.assert_array_equal(np.isfinite(actual), is_finite)
    bound = slack * (1e-12 if np.finfo(actual.dtype).bits == 64 else 2e-5) * np.abs(expected[is_finite]).max(initial=0)
    assert np.abs(actual[is_finite] - expected[is_finite]).max(initial=0) <= bound


def check(device, name, *arguments, slack=1.0, **options):
    """Calls both functions. Smelta's has the device as its default, so host data goes there."""
    offloads = sm.stats(device).offloads
    with sm.Device(device):
        actual = getattr(signal, name)(*arguments, **options)
    first = actual[0] if isinstance(actual, tuple) else actual
    assert first.device == device and sm.stats(device).offloads == offloads
    assert_close(actual, getattr(scipy.signal, name)(*arguments, **options), device, slack)
