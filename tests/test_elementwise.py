"""Every element-wise function against NumPy and SciPy."""

import math
import operator

import numpy as np
import pytest
from scipy import special

import smelta as sm
from support import FLOATS, INTEGERS, REALS, Checks, device_info, division_ulps, nearest, random, require, supports

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

EXACT_UNARY = """negative positive abs sign square ceil floor trunc round isnan isinf isfinite signbit logical_not
    bitwise_invert""".split()
EXACT_BINARY = """add subtract multiply floor_divide remainder maximum minimum equal not_equal less less_equal greater
    greater_equal logical_and logical_or logical_xor bitwise_and bitwise_or bitwise_xor bitwise_left_shift
    bitwise_right_shift fmax fmin""".split()
# The limits of the OpenCL standard, which are the loosest of any device's, plus one for the oracle.
ULPS = {
    **dict(exp=4, expm1=4, log=4, log1p=3, log2=4, log10=4, cbrt=3, hypot=5, pow=17, logaddexp=8, sigmoid=8),
    **dict(sin=5, cos=5, tan=6, asin=5, acos=5, atan=6, atan2=7, sinh=5, cosh=5, tanh=6, asinh=5, acosh=5, atanh=6),
    **dict(exp2=4, erf=17, erfc=17, lgamma=32),
}
BINARY = {*EXACT_BINARY, "divide", "copysign", "nextafter", "hypot", "pow", "logaddexp", "atan2", "heaviside"}
ORACLES = {
    "erf": special.erf,
    # SciPy's own erfc loses the last digits of x * x.
    "erfc": np.vectorize(math.erfc, otypes=[float]),
    "lgamma": lambda x: special.gammaln(np.where(np.isinf(x), np.inf, x)),
    "sigmoid": lambda x: np.exp(np.minimum(x, 0)) / (1 + np.exp(-abs(x))),
}
# These have zeros away from the origin, where only the absolute error can be small.
CANCELLING = {"lgamma", "logaddexp"}


def operands(dtype):
    """Two vectors of one length for every type: all pairs of its special values, then random ones."""
    dtype = np.dtype(dtype)
    if dtype.kind == "f":
        edges = [0.0, -0.0, 0.5, -0.5, 1, -1, 1.5, 2, -2, 2.5, 3, -3, np.inf, -np.inf, np.nan]
    elif dtype.kind == "b":
        edges = [False, True]
    else:
        info = np.iinfo(dtype)
        edges = [0, 1, 2, 3, 7, info.bits - 1, info.bits, info.max, info.min, *([-1, -2, -7] if info.min else [])]
    pairs = np.meshgrid(np.array(edges, dtype), np.array(edges, dtype))
    return [np.concatenate([grid.ravel(), random(1000 - grid.size, dtype, seed)]) for seed, grid in enumerate(pairs)]


def arguments(name, pair):
    return pair if name in BINARY else pair[:1]


def test_every_function_has_a_test():
    functions = {name: getattr(sm._smelta, name) for name in dir(sm._smelta) if name[0].islower()}
    functions = {name: function for name, function in functions.items() if not isinstance(function, type)}
    signatures = ("(x, /)", "(x1, x2, /)")
    table = {name for name, function in functions.items() if function.__text_signature__ in signatures}
    others = {"divide", "sqrt", "reciprocal", "copysign", "nextafter", "conj", "matrix_transpose"}
    # These are among NumPy's further functions, which have their own tests.
    formulas = "bitwise_count deg2rad fabs float_power fmod frexp gcd lcm ldexp logaddexp2 modf rad2deg rint spacing"
    assert table - {*formulas.split(), "nonzero", "matmul", "outer"} == {
        *EXACT_UNARY,
        *EXACT_BINARY,
        *ULPS,
        *others,
        "heaviside",
    }


@pytest.mark.parametrize("dtype", REALS)
def test_exact_functions_give_numpys_bits(device, dtype):
    require(device, dtype)
    host = operands(dtype)
    pair = [sm.asarray(values, device=device) for values in host]
    names = EXACT_UNARY + EXACT_BINARY + (["copysign", "nextafter", "heaviside"] if dtype in FLOATS else [])
    if dtype == "bool":
        # NumPy takes these through int8 or float16; the standard leaves them out.
        detours = {"square", "floor_divide", "remainder", "bitwise_left_shift", "bitwise_right_shift", "round"}
        names = [name for name in names if name not in detours]
    with Checks() as check:
        for name in names:
            try:
                expected = getattr(np, name)(*arguments(name, host))
            except TypeError:
                with pytest.raises(TypeError, match=name):
                    getattr(sm, name)(*arguments(name, pair))
                continue
            if name == "floor_divide" and dtype in FLOATS:
                # The standard departs from NumPy here.
                expected = np.where(np.isinf(host).any(axis=0), host[0] / host[1], expected)
            options = dict(
                signed_zeros=name not in ("maximum", "minimum", "fmax", "fmin")
                and (name, dtype) != ("nextafter", "float16")
            )
            if (name, dtype) == ("nextafter", "float32") and not device_info(device)["exact_division"]:
                # Such a device needn't have subnormals either, and may step from zero to the least normal number.
                options.update(ulps=np.where(host[0] == 0, 2**23, 0))
            check(getattr(sm, name)(*arguments(name, pair)), expected, **options, label=name)


@pytest.mark.parametrize("dtype", FLOATS)
def test_quotients_and_roots_are_correctly_rounded(device, dtype):
    require(device, dtype)
    a, b = operands(dtype)
    x, y = sm.asarray(a, device=device), sm.asarray(b, device=device)
    with Checks() as check:
        for actual, expected in [(x / y, a / b), (sm.sqrt(x), np.sqrt(a)), (sm.reciprocal(x), 1 / a), (x**-1, 1 / a)]:
            check(actual, expected, ulps=division_ulps(device, dtype))


@pytest.mark.parametrize("dtype", FLOATS)
def test_a_fused_formula_rounds_after_each_operation(device, dtype):
    require(device, dtype)
    a, b, c = (random(1000, dtype, seed) for seed in range(3))
    x, y, z = (sm.asarray(values, device=device) for values in (a, b, c))
    with Checks() as check:
        check(x * y + z, a * b + c)
        check((x + y) - x * 0.1 - y, (a + b) - a * 0.1 - b)


@pytest.mark.parametrize("dtype", REALS)
def test_transcendental_functions_are_within_their_bounds(device, dtype):
    require(device, dtype)
    result = nearest(device, np.sin(np.ones(1, dtype)).dtype)
    host = operands(dtype)
    if dtype not in FLOATS:
        host = [np.where(abs(values.astype(float)) < 1000, values, values % 23).astype(dtype) for values in host]
    pair = [sm.asarray(values, device=device) for values in host]
    wide = [values.astype(np.float64) for values in host]
    with Checks() as check:
        for name, ulps in ULPS.items():
            if name != "pow" or dtype in FLOATS:
                expected = (ORACLES.get(name) or getattr(np, name))(*arguments(name, wide)).astype(result)
                # Some devices flush what is too small to be normal.
                floor = 1 if name in CANCELLING else np.finfo(result).smallest_normal / np.finfo(result).eps
                options = dict(ulps=1, floor=0) if result == np.float16 else dict(ulps=ulps, floor=floor)
                check(getattr(sm, name)(*arguments(name, pair)), expected, **options, label=name)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_powers_and_quotients(device, dtype):
    a, b = operands(dtype)
    x, y = sm.asarray(a, device=device), sm.asarray(b, device=device)
    float_type = nearest(device, "float64")
    with Checks() as check:
        check(x ** (y & 63), a ** (b & 63))
        check(x / y, a.astype(float_type) / b.astype(float_type), ulps=division_ulps(device, float_type))
        check(sm.reciprocal(x), np.where(a == 0, 0, np.reciprocal(a)))
        for power in (0, 1, 2, 3, 5):
            check(x**power, a**power)


inf, nan, pi = np.inf, np.nan, np.pi
SPECIAL_VALUES = {
    "floor_divide": [
        (inf, 2, inf),
        (-inf, 2, -inf),
        (1, -inf, -0.0),
        (-1, inf, -0.0),
        (inf, inf, nan),
        (1, -0.0, -inf),
    ],
    "remainder": [(1, -inf, -inf), (-1, inf, inf), (1, inf, 1), (-0.0, 2, 0.0), (0.0, -2, -0.0), (inf, 2, nan)],
    "pow": [
        (nan, 0.0, 1),
        (1, nan, 1),
        (-1, inf, 1),
        (-inf, 3, -inf),
        (-inf, -3, -0.0),
        (-0.0, -1, -inf),
        (-2, 0.5, nan),
    ],
    "atan2": [(0.0, -0.0, pi), (-0.0, 0.0, -0.0), (-0.0, -1, -pi), (1, inf, 0.0), (-1, inf, -0.0)],
    "hypot": [(inf, nan, inf), (nan, -inf, inf), (-3, 0.0, 3)],
    "logaddexp": [(inf, inf, inf), (-inf, -inf, -inf), (inf, -inf, inf), (nan, inf, nan)],
    "nextafter": [(-0.0, 0.0, 0.0), (0.0, -0.0, -0.0), (1, nan, nan)],
    "maximum": [(nan, 1, nan), (1, nan, nan)],
    "minimum": [(nan, 1, nan), (1, nan, nan)],
    "exp": [(0.0, 1), (-0.0, 1), (-inf, 0.0), (inf, inf)],
    "expm1": [(-0.0, -0.0), (-inf, -1)],
    "log": [(1, 0.0), (-0.0, -inf), (-1, nan)],
    "log1p": [(-1, -inf), (-0.0, -0.0), (-2, nan)],
    "cos": [(-0.0, 1), (inf, nan)],
    "cosh": [(0.0, 1), (-inf, inf)],
    "acos": [(1, 0.0), (2, nan)],
    "acosh": [(1, 0.0), (0.5, nan)],
    "tanh": [(inf, 1), (-inf, -1), (-0.0, -0.0)],
    "atanh": [(1, inf), (-1, -inf)],
    "round": [(-0.5, -0.0), (2.5, 2), (3.5, 4)],
}


@pytest.mark.parametrize("dtype", FLOATS)
def test_the_standards_special_values_are_exact(device, dtype):
    require(device, dtype)
    with Checks() as check:
        for name, rows in SPECIAL_VALUES.items():
            *inputs, expected = np.resize(np.array(rows, dtype), (8, len(rows[0]))).T
            check(getattr(sm, name)(*(sm.asarray(values, device=device) for values in inputs)), expected, label=name)
        bases = sm.asarray([-inf, -0.0, -1, inf, nan, 0, 0, 0], dtype=dtype, device=device)
        check(bases**0.5, np.array([inf, 0.0, nan, inf, nan, 0, 0, 0], dtype))


BINARY_OPERATORS = "add sub mul floordiv mod pow and_ or_ xor lshift rshift lt le eq ne gt ge".split()


def test_operators_in_every_form(device):
    a, b = np.arange(1, 9, dtype=np.int32), np.arange(8, 0, -1, dtype=np.int32)
    x, y = sm.asarray(a, device=device), sm.asarray(b, device=device)
    with Checks() as check:
        for name in BINARY_OPERATORS:
            apply = getattr(operator, name)
            check(apply(x, y), apply(a, b), label=name)
            check(apply(x, 5), apply(a, 5), label=name)
            check(apply(5, x), apply(5, a), label=name)
            check(apply(np.int16(5), x), apply(np.int16(5), a), label=name)
            if in_place := getattr(operator, "i" + name.rstrip("_"), None):
                target = x.copy()
                assert in_place(target, y) is target
                check(target, apply(a, b), label=name)
        for apply in (operator.neg, operator.pos, operator.invert, abs):
            check(apply(x - 4), apply(a - 4))
        for actual, expected in zip((*divmod(x, 3), *divmod(20, x)), (*divmod(a, 3), *divmod(20, a)), strict=True):
            check(actual, expected)
        quotient = x.astype(sm.float32)
        quotient /= 4
        check(1 / quotient, 4 / a.astype(np.float32), ulps=2 * division_ulps(device, "float32"))


def test_where_and_clip(device):
    a, b = operands("float32")
    small = random(1000, "int8")
    x, y, z = (sm.asarray(values, device=device) for values in (a, b, small))
    with Checks() as check:
        check(sm.where(x > y, x, y), np.where(a > b, a, b))
        check(sm.where(x > 0, 1.5, z.astype(sm.float16)), np.where(a > 0, 1.5, small.astype(np.float16)))
        check(sm.where(z, 1, 0), np.where(small, 1, 0))
        for bounds in [(-1, 1), (None, 0.25), (0.25, None), (None, None), (nan, 1)]:
            check(sm.clip(x, *bounds), np.clip(a, *bounds))
        check(x.clip(max=y), a.clip(max=b), signed_zeros=False)
        for bounds in [(-1000, 5), (None, 5), (0, None), (np.int16(0), None)]:
            check(z.clip(*bounds), small.clip(*bounds))
        check(sm.clip(z > 0, max=False), np.zeros(1000, bool))


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_parts_and_arithmetic(device, dtype):
    if not supports(device, dtype):
        with pytest.raises(TypeError, match="has no complex128"):
            sm.zeros(1, dtype=dtype, device=device)
        return
    a, b = random(100, dtype, 0), random(100, dtype, 1)
    x, y = sm.asarray(a, device=device), sm.asarray(b, device=device)
    with Checks() as check:
        for name in ("real", "imag", "conj", "negative", "positive"):
            check(getattr(sm, name)(x), getattr(np, name)(a))
        check(x.real - x.imag, a.real - a.imag)
        check(x + y.conj() - 2j, a + b.conj() - 2j)
        check(x * y, a * b, ulps=4, floor=abs(a * b).max())
        check(abs(x), abs(a), ulps=5)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_quotients_at_every_magnitude(dtype):
    """The CPU divides as floats where those are exact, which is nearest to failing just beside a multiple."""
    x, y = (random(20_000, dtype, seed) >> (random(20_000, "uint8", seed + 2) % 64).astype(dtype) for seed in (0, 1))
    with np.errstate(all="ignore"):
        x[::2] = (x // y * y - random(20_000, "bool"))[::2]
        for divisor in (y, 7):
            operands = [sm.asarray(a, dtype, device="cpu") for a in (x, divisor)]
            np.testing.assert_array_equal(sm.floor_divide(*operands), x // divisor)
            np.testing.assert_array_equal(sm.remainder(*operands), x % divisor)
