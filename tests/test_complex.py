"""Complex functions against NumPy's, which are the C library's, in a wider type where there is one."""

import numpy as np
import pytest

import smelta as sm
from support import Checks, assert_matches, random, require

TRANSCENDENTAL = "sqrt exp expm1 log log1p log2 log10 sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh"
FUNCTIONS = [*TRANSCENDENTAL.split(), "sign", "reciprocal"]
ULPS = 6

pytestmark = [
    pytest.mark.parametrize("dtype", ["complex64", "complex128"]),
    pytest.mark.filterwarnings("ignore::RuntimeWarning"),
]


def from_parts(re, im, dtype):
    z = np.empty(np.broadcast(re, im).shape, dtype)
    z.real, z.imag = re, im
    return z.ravel()


def grid(values, dtype):
    values = np.concatenate([values, np.negative(values)])
    return from_parts(values[:, None], values, dtype)


def hard_points(dtype, seed=0):
    """Finite numbers of every size, and near the axes, the branch points, the poles and the unit circles."""
    info, rng, count = np.finfo(dtype), np.random.default_rng(seed), 1500

    def sizes(low, high):
        return rng.choice([-1, 1], count) * 2.0 ** rng.uniform(low, high, count)

    anything = [sizes(info.minexp - info.nmant, info.maxexp - 0.01) for _ in range(2)]
    small = [sizes(-info.nmant - 4, 0) for _ in range(2)]
    circle, limit = np.exp(1j * sizes(-8, 2)) * (1 + small[0]), np.log(info.max)
    edges = [0, info.smallest_subnormal, info.tiny, info.eps, 0.5, 1, 2, np.pi / 2, np.pi, 1 / info.eps, info.max]
    pairs = [
        anything,
        small,
        (sizes(-3, 5), sizes(-3, 5)),
        (sizes(-3, 3), anything[0]),
        (anything[0], anything[0] * rng.uniform(-1, 1, count)),
        (rng.choice([-1, 1, np.pi / 2], count) + small[0], small[1]),
        (circle.real, circle.imag),
        (circle.real - 1, circle.imag),
        (limit + rng.uniform(-2, 1, count), sizes(-3, 3)),
    ]
    points = [from_parts(*parts, dtype) for re, im in pairs for parts in [(re, im), (im, re)]]
    return np.concatenate([*points, grid(np.array(edges, float), dtype)])


def widened(z):
    if z.dtype == "complex128" and np.finfo(np.longdouble).nmant < 63:
        pytest.skip("the oracle needs a long double")
    return z.astype("complex128" if z.dtype == "complex64" else np.clongdouble)


def reference(name, z):
    """NumPy's function, except where that is less accurate than the standard asks, or lacks its special values."""
    x, y, is_small = z.real, z.imag, abs(z) < 0.5
    if name == "log1p":
        result = np.log(from_parts(1 + x, y, z.dtype))
        result.real[is_small] = np.log1p(x * (2 + x) + y * y)[is_small] / 2
    elif name == "expm1":
        result = np.exp(z)
        result.real = np.where((abs(x) < 1) & np.isfinite(y), np.expm1(z).real, result.real - 1)
    else:
        result = getattr(np, name)(z)
    return result


def assert_close(actual, exact, inputs, label, ulps=ULPS):
    """The error is measured in units of the last place of the magnitude. Parts that overflow must match."""
    assert actual.dtype == inputs.dtype, label
    actual, info = np.asarray(actual), np.finfo(inputs.dtype)
    unit = np.maximum(np.minimum(abs(exact), info.max) * info.eps, info.smallest_subnormal)
    for part in (np.real, np.imag):
        error = abs(np.clip(part(actual), -info.max, info.max) - np.clip(part(exact), -info.max, info.max)) / unit
        # Beside a part that overflows, the other is only as good as the true magnitude allows.
        is_lost = (abs(exact) > 4 * abs(exact.dtype.type(info.max))) & (abs(part(exact)) < abs(exact) / 2)
        wrong = np.flatnonzero(~(error <= ulps) & ~np.isnan(exact) & ~(is_lost & ~np.isnan(actual)))[:4]
        assert wrong.size == 0, f"{label}({inputs[wrong]}) is {actual[wrong]}, not {exact[wrong]}: {error[wrong]} ULP"


@pytest.mark.parametrize("name", FUNCTIONS)
def test_accuracy_cuts_and_special_values(device, dtype, name):
    require(device, dtype)
    hard, special = hard_points(dtype), grid([0, 0.5, 1, 2, 1e4, np.inf, np.nan], dtype)
    if name == "exp" and device != "cpu":
        # OpenCL's real exponential may flush a subnormal result.
        hard = hard[~((np.exp(hard.real) < np.finfo(dtype).tiny) & (hard.real > -1000))]
    # One array holds both, so that one kernel is built.
    result = np.asarray(getattr(sm, name)(sm.asarray(np.concatenate([hard, special]), device=device)))
    assert_close(result[: hard.size], reference(name, widened(hard)), hard, name)

    actual, expected = result[hard.size :], reference(name, widened(special)).astype(dtype)
    if name == "sign":
        expected[np.isnan(special)] = complex(np.nan, np.nan)
    if name == "reciprocal":
        expected = 1 / special
    along, across = (special.imag, special.real) if name in ("sin", "cos", "tan") else (special.real, special.imag)
    if name in ("tan", "tanh", "acosh"):
        # The standard follows C23 here, and older C libraries don't.
        on_axis = (along == 0) & (np.isnan(across) if name == "acosh" else ~np.isfinite(across))
        known = {"tan": actual.imag, "tanh": actual.real, "acosh": abs(actual.imag) - np.pi / 2}[name]
        assert (known[on_axis] == 0).all()
        expected[on_axis] = actual[on_axis]
    for part in (np.real, np.imag):
        assert_matches(abs(part(actual)), abs(part(expected)), ulps=2 * ULPS, floor=float(name == "expm1"), label=name)

    # The standard leaves signs open beside NaN, and for infinite angles.
    is_signed = ~np.isnan(special) & ~np.isnan(expected) & (name != "reciprocal")
    if name in ("exp", "expm1", "tan", "tanh"):
        is_signed &= np.isfinite(across) & (np.isfinite(along) | name.startswith("exp"))
    if name == "sign":
        is_signed &= np.isfinite(special)
    if name in ("expm1", "log1p"):
        is_signed &= special != 0
    for part in (np.real, np.imag):
        wrong = is_signed & (np.signbit(part(actual)) != np.signbit(part(expected)))
        assert not wrong.any(), f"{name}({special[wrong]}) is {actual[wrong]}, not {expected[wrong]}"


def test_the_logarithm_of_a_length_near_one_is_accurate_by_itself(device, dtype):
    require(device, dtype)
    z = np.exp(1j * np.linspace(0.01, 7, 2000)).astype(dtype)
    expected = np.log(widened(z)).real.astype(z.real.dtype)
    assert_matches(sm.log(sm.asarray(z, device=device)).real, expected, ulps=ULPS, floor=np.finfo(dtype).eps)


def test_quotients_overflow_only_where_they_must(device, dtype):
    require(device, dtype)
    z, w = hard_points(dtype), hard_points(dtype, seed=1)
    z, w = np.tile(z, 2), np.concatenate([w, np.random.default_rng(2).permutation(w)])
    assert_close(sm.asarray(z, device=device) / sm.asarray(w, device=device), widened(z) / widened(w), z, "divide")


def test_powers(device, dtype):
    require(device, dtype)
    z, w = random(500, dtype), random(500, dtype, seed=1) / 4
    z[:3], w[:4] = 0, [0, 2, 0.5 + 1j, 0]
    x, y = sm.asarray(z, device=device), sm.asarray(w, device=device)
    exponents = [0, 1, 2, 3, 4, 7, -1, -5, 0.5, 1.5, 1j]
    results = [x**y, 2**y, *(x**exponent for exponent in exponents)]
    sm.eval(*results)
    for result, (base, exponent) in zip(results, [(z, w), (2, w), *((z, each) for each in exponents)], strict=True):
        base = widened(np.asarray(base, dtype))
        growth = np.nan_to_num(abs(exponent * np.log(base)), posinf=0)
        assert_close(result, base**exponent, z, f"pow {exponent}", ulps=ULPS + 2 * growth)
    assert (sm.asarray([1j, 1 + 1j], dtype=dtype, device=device) ** 8).tolist() == [1, 16]


def test_real_powers_are_accurate_at_any_size(device, dtype):
    require(device, dtype)
    z, info = hard_points(dtype), np.finfo(dtype)
    for exponent in (0.25, -0.75, 1.5):
        exact = widened(z) ** exponent
        is_normal = (abs(exact) > info.tiny) & (abs(exact) < info.max)
        result = sm.asarray(z[is_normal], device=device) ** exponent
        assert_close(result, exact[is_normal], z[is_normal], f"pow {exponent}")


def test_exact_functions(device, dtype):
    require(device, dtype)
    z = grid([0, 0.5, 1.5, 2.5, np.inf, np.nan], dtype)
    x = sm.asarray(z, device=device)
    with Checks() as check:
        for name in ("isnan", "isinf", "isfinite", "round", "negative"):
            check(getattr(sm, name)(x), getattr(np, name)(z), label=name)
        for name in ("equal", "not_equal", "subtract"):
            check(getattr(sm, name)(x[:, None], x), getattr(np, name)(z[:, None], z), label=name)
        check(x == 0.5, z == 0.5)
        check(x.real != 0j, z.real != 0j)
        check(abs(x), np.hypot(z.real, z.imag), ulps=4)
        check(x / 4, from_parts(z.real / 4, z.imag / 4, dtype), ulps=3)


def test_any_shapes_and_scalars_give_one_kernel_in_the_operands_type(dtype):
    for shape in [(), (0,), (3, 1)]:
        x, row = sm.asarray(random(shape, dtype), device="cpu"), sm.ones(1, dtype=sm.float32, device="cpu")
        for result in [*(getattr(sm, name)(x) for name in FUNCTIONS), 1 / x, x / 2j, row / x, row**x, x**row, x**0]:
            before = sm.stats("cpu").launches
            sm.eval(result)
            assert (result.dtype, result.size) == (x.dtype, x.size)
            assert sm.stats("cpu").launches - before <= 1
    with pytest.raises(TypeError, match="floor isn't defined for complex"):
        sm.floor(x)


def test_the_cpus_own_loops_on_long_arrays(dtype):
    a, b, mask = random(9001, dtype), random(9001, dtype, 1), random(9001, "bool")
    z, w, m = (sm.asarray(each, device="cpu") for each in (a, b, mask))
    # NumPy's own product may fuse a multiplication with an addition.
    times = lambda a, b: (a.real * b.real - a.imag * b.imag) + 1j * (a.real * b.imag + a.imag * b.real)  # noqa: E731
    assert_matches(z * w, times(a, b))
    assert_matches(z**2 - w[0] * z, times(a, a) - times(b[:1], a))
    assert_matches(sm.where(m, -z, w[0]).conj(), np.where(mask, -a, b[0]).conj())
    np.testing.assert_allclose(z / w, a / b, 4 * np.finfo(dtype).eps)
