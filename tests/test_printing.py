"""`str` and `repr`, against NumPy's."""

import numpy as np
import pytest

import smelta as sm
from support import DTYPES, FLOATS, random, require, run_python

INEXACT = [*FLOATS, "complex64", "complex128"]
SHAPES = [(), (0,), (2, 0), (1,), (40,), (3, 17), (2, 3, 4), (2, 1, 2, 9), (1000,), (1001,), (7, 6, 30), (4,) * 5]
SPECIAL = [0.0, -0.0, np.nan, np.inf, -np.inf, 1.0, 0.1, 1e-4, 999.0, 1e3, 1e6, 1e8, 1e16, 0.999999999, 1e-100]

pytestmark = pytest.mark.skipif(
    np.lib.NumpyVersion(np.__version__) < "2.3.0", reason="older NumPy switches to scientific notation elsewhere"
)


def expected_repr(values, device):
    body = "Array(" + np.array2string(values, separator=", ", prefix="Array(", suffix=")") + ","
    details = [f"shape={values.shape}"] if "shape=" in repr(values) else []
    details += [f"dtype={values.dtype}"] + ([] if device == "cpu" else [f"device='{device}'"])
    ending = ", ".join(details) + ")"
    return body + (" " if len(body.splitlines()[-1] + ending) < 75 else "\n      ") + ending


def check(values, device="cpu"):
    x = sm.asarray(values, device=device)
    assert str(x) == str(values)
    assert repr(x) == expected_repr(values, device)
    if device == "cpu" and "dtype=" in repr(values):
        assert repr(x) == repr(values).replace("array(", "Array(")


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_type_and_shape(dtype):
    for seed, shape in enumerate([*SHAPES, (1,) * 31 + (2000,), (1,) * 31 + (9,)]):
        check(random(shape, dtype, seed))


@pytest.mark.parametrize("dtype", ["bool", "float32", "complex128"])
def test_every_device(device, dtype):
    require(device, dtype)
    for shape in [(), (2, 0), (3, 5), (50, 40)]:
        check(random(shape, dtype), device)


@pytest.mark.parametrize("dtype", INEXACT)
def test_notation_digits_and_padding(dtype):
    rng = np.random.default_rng(1)

    def draw(shape):
        values = rng.standard_normal(shape) * 10.0 ** rng.uniform(0, rng.choice([0, 2, 5]), shape)
        values = np.round(values, rng.choice([0, 1, 3, 20])) * 10.0 ** rng.choice([0, 0, rng.integers(-12, 18)])
        return np.where(rng.random(shape) < rng.choice([0, 0.3, 1]), rng.choice(SPECIAL, shape), values)

    for _ in range(600):
        values = np.empty(rng.integers(1, 6, rng.integers(0, 3)), dtype)
        with np.errstate(over="ignore"):
            values.real = draw(values.shape)
            if values.dtype.kind == "c":
                values.imag = draw(values.shape)
        check(values)


@pytest.mark.parametrize("dtype", FLOATS)
def test_shortest_digits(dtype):
    info, rng = np.finfo(dtype), np.random.default_rng(2)
    powers = np.ldexp(1.0, np.arange(info.minexp - info.nmant, info.maxexp)).astype(dtype)
    ties = (2.0 ** (info.nmant - 2) + np.arange(8) / 4).astype(dtype)
    any_bits = np.frombuffer(rng.bytes(1000 * info.dtype.itemsize), dtype)
    for value in np.concatenate([powers, ties, any_bits]):
        check(np.array(value))
        check(np.array([value, any_bits[0]]))


@pytest.mark.lazy
def test_a_summary_reads_only_the_edges(device):
    values = random((60, 50, 40), "int32")
    x = sm.asarray(values, device=device)
    for view in (lambda x: x, lambda x: x[::-1, 1:, ::2].mT, lambda x: x + 1):
        before = sm.stats(device).launches
        assert str(view(x)) == str(view(values))
        assert sm.stats(device).launches == before + 1
    assert str(sm.arange(10**14, device=device)[-2000:]) == str(np.arange(10**14 - 2000, 10**14))
    assert str(sm.ones((10**7, 10**7), dtype=sm.int8, device=device)) == str(np.broadcast_to(1, (10**7, 10**7)))


def test_a_device_failure_is_an_exception():
    code = """
        for show in (str, repr):
            try:
                show(sm.arange(1000, device="cpu") * 2)
            except MemoryError:
                print("refused")
    """
    assert run_python(code, SMELTA_MEMORY_LIMIT="4K").split() == ["refused"] * 2
