"""Inputs, comparisons with NumPy, and fresh interpreters."""

import contextlib
import os
import subprocess
import sys
import textwrap
import types

import numpy as np
import pytest

import smelta as sm
from smelta._smelta import _device_info as device_info

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "float32", "float64"]
REALS = ["bool", *INTEGERS, *FLOATS]
DTYPES = [*REALS, "complex64", "complex128"]


def marked(marker, *cases):
    """Cases for `parametrize` that carry a marker. A tuple is a case with several arguments."""
    rows = (case if isinstance(case, tuple) else (case,) for case in cases)
    return [pytest.param(*row, marks=getattr(pytest.mark, marker)) for row in rows]


def supports(device, dtype):
    return device_info(device)["float64"] or np.dtype(dtype) not in (np.float64, np.complex128)


def require(device, dtype):
    if not supports(device, dtype):
        pytest.skip(f"{device} has no {dtype}")


def nearest(device, dtype):
    """The type that stands in for NumPy's on a device without float64."""
    dtype = np.dtype(dtype)
    return dtype if supports(device, dtype) else np.dtype("complex64" if dtype.kind == "c" else "float32")


def division_ulps(device, dtype):
    """The error allowed in a quotient or a square root. float64's are exact everywhere."""
    return 0 if device_info(device)["exact_division"] else {2: 1, 4: 3, 8: 0}[np.dtype(dtype).itemsize]


def random(shape, dtype, seed=0):
    """Integers over their whole range, or floats of both signs over a few orders of magnitude."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    if dtype.kind in "iu":
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    values = rng.standard_normal(shape) * 2.0 ** rng.integers(-4, 4, shape)
    return np.asarray(values + 1j * rng.standard_normal(shape) if dtype.kind == "c" else values).astype(dtype)


def whole(shape, dtype, seed=0):
    """Small whole numbers, whose sums of products are exact. One bool in ten is true."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.1)
    real, imaginary = rng.integers(-4, 5, shape, "int8"), rng.integers(-4, 5, shape, "int8")
    return np.asarray(real + 1j * imaginary if dtype.kind == "c" else real).astype(dtype)


def keys_with_ties(shape, dtype, seed=0):
    """Half of them from a few values: a type's extremes, and both zeros and several NaNs of each sign."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "f":
        few = np.array(
            [0.0, -0.0, np.inf, -np.inf, 1, np.finfo(dtype).smallest_subnormal, *[np.nan, -np.nan] * 2], dtype
        )
        few.view(f"u{dtype.itemsize}")[-2:] |= 5
    else:
        few = np.array([0, 1] if dtype.kind == "b" else [0, 1, np.iinfo(dtype).min, np.iinfo(dtype).max], dtype)
    return np.where(rng.random(shape) < 0.5, rng.choice(few, shape), random(shape, dtype, seed + 1))


def stable_order(keys, descending=False):
    """The order along the last axis, in which ties keep theirs either way."""
    if not descending:
        return np.argsort(keys, kind="stable")
    return keys.shape[-1] - 1 - np.argsort(keys[..., ::-1], kind="stable")[..., ::-1]


def assert_same_bits(actual, expected):
    actual = np.asarray(actual)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(*(np.ascontiguousarray(x).view("u1") for x in (actual, expected)))


def assert_matches(actual, expected, *, ulps=0, floor=0.0, signed_zeros=True, label=""):
    """Checks the type, the shape and the elements, which may be off by `ulps` units in the last place.

    Where the expected value is smaller than `floor`, the unit is that of `floor`.
    """
    expected = np.asarray(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), label
    actual = np.asarray(actual)
    if expected.dtype.kind == "c":
        for part in (np.real, np.imag):
            assert_matches(part(actual), part(expected), ulps=ulps, floor=floor, signed_zeros=signed_zeros, label=label)
        return
    is_right = actual == expected
    if expected.dtype.kind == "f":
        with np.errstate(all="ignore"):
            unit = np.spacing(np.clip(abs(expected), float(floor), np.finfo(expected.dtype).max / 2)).astype(float)
            is_right |= abs(actual.astype(float) - expected.astype(float)) <= ulps * unit
        is_right |= np.isnan(actual) & np.isnan(expected)
        if signed_zeros:
            is_right &= (actual != 0) | (expected != 0) | (np.signbit(actual) == np.signbit(expected))
    wrong = np.flatnonzero(~is_right)[:8]
    assert wrong.size == 0, f"{label} at {wrong}: got {actual.flat[wrong]}, expected {expected.flat[wrong]}"


def calls(text):
    """The expressions in some lines, on each of which they are separated by semicolons."""
    return [call.strip() for line in text.strip().splitlines() for call in line.split(";")]


class Checks:
    """Collects results and computes them together at the end, so that few kernels are built."""

    def __init__(self):
        self.pending = []

    def __call__(self, actual, expected, **options):
        self.pending.append((actual.copy(), np.array(expected), options))

    def __enter__(self):
        return self

    def __exit__(self, error_type, *_):
        if error_type is None:
            assert self.pending
            sm.eval(*(actual for actual, _, _ in self.pending))
            for nth, (actual, expected, options) in enumerate(self.pending):
                assert_matches(actual, expected, **{"label": f"check {nth}", **options})


@contextlib.contextmanager
def counting(device):
    before, counts = sm.stats(device), types.SimpleNamespace()
    yield counts
    after = sm.stats(device)
    counts.launches = after.launches - before.launches
    counts.compiles = after.compiles - before.compiles
    counts.bytes = after.bytes_in_use - before.bytes_in_use


def start_python(code, **variables):
    """Starts a fresh interpreter, with `np` and `sm` imported and some environment variables set."""
    return subprocess.Popen(
        [sys.executable, "-c", "import numpy as np, smelta as sm\n" + textwrap.dedent(code)],
        env={**os.environ, **{name: str(value) for name, value in variables.items()}},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def output_of(process):
    """What a process that must succeed prints."""
    try:
        output, errors = process.communicate(timeout=300)
    finally:
        process.kill()
    assert process.returncode == 0, errors
    return output.strip()


def run_python(code, **variables):
    return output_of(start_python(code, **variables))
