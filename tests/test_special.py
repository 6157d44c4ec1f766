"""The special functions, against SciPy and the bounds of docs/special.md."""

import numpy as np
import pytest
import scipy
import scipy.special as theirs

import smelta as sm
from smelta.scipy import special
from support import counting, marked, nearest, require, supports

RNG = np.random.default_rng(0)


def even(low, high):
    return RNG.uniform(low, high, 1500)


def powers(low, high):
    return 10 ** even(low, high)


POSITIVE = np.concatenate([powers(-30, 0), even(0, 2), even(0, 12), even(0, 40), powers(1, 2.8)])
REAL = np.concatenate([POSITIVE, -POSITIVE])
UNIT = np.concatenate([powers(-300, 0), powers(-37, 0), even(0, 1), 1 - powers(-16, 0)])
SHAPES = np.concatenate([powers(-8, 0), powers(-1, 2), powers(2, 5)])
NEAR_SHAPES = np.concatenate([powers(-8, 1.5), powers(-2, 2.5), SHAPES[3000:] + np.sqrt(SHAPES[3000:]) * even(-4, 4)])

OPERANDS = {
    **dict.fromkeys(["gamma", "gammaln", "digamma", "erf", "erfc", "erfcx", "ndtr", "log_ndtr"], (REAL,)),
    **dict.fromkeys(["j0", "j1", "i0", "i1", "i0e", "i1e", "expit", "log_expit"], (REAL,)),
    **dict.fromkeys(["y0", "y1", "k0", "k1", "k0e", "k1e"], (POSITIVE,)),
    **dict.fromkeys(["erfinv", "erfcinv", "ndtri", "logit"], (UNIT,)),
    **dict.fromkeys(["xlogy", "xlog1py"], (REAL[::2], POSITIVE)),
    **dict.fromkeys(
        ["beta", "betaln"], (np.append(powers(-5, 1), even(-9, 9)), np.append(powers(-2, 1.3), even(-9, 9)))
    ),
    **dict.fromkeys(["gammainc", "gammaincc"], (SHAPES, NEAR_SHAPES)),
    "betainc": (np.append(powers(-1, 1), powers(0, 3)), np.append(powers(-1, 3), powers(0, 3)), UNIT[3000:]),
}
# Their error is relative to 1 where they are smaller.
WITH_ROOTS = {"gammaln", "digamma", "betaln", "j0", "j1", "y0", "y1"}
# Theirs grows with the logarithm of the result.
EXPONENTIALS = {"beta", "gammainc", "gammaincc", "betainc"}


def scipys_own_error(name, x):
    """In float64's epsilons, where it is more than a few."""
    if name in ("erfc", "erfcx", "ndtr", "log_ndtr"):
        return np.minimum(x * x, 1500)
    if name == "digamma":
        return 10 * np.maximum(-x, 0) / np.maximum(abs(x - x.round()), 1e-300)
    return 100 if name in {*EXPONENTIALS, "betaln"} else 10


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        *marked("kernels", ("gammainc", "float32"), ("betainc", "float32")),
        ("gamma", "float32"),
        ("ndtri", "float64"),
        *marked("breadth", *((name, dtype) for name in OPERANDS for dtype in ("float32", "float64"))),
    ],
)
def test_error_bounds(request, device, name, dtype):
    require(device, dtype)
    step = 1 if request.node.get_closest_marker("breadth") else 20
    operands = [operand[::step].astype(dtype) for operand in OPERANDS[name]]
    actual = getattr(special, name)(*(sm.asarray(operand, device=device) for operand in operands))
    assert actual.dtype == dtype
    limits, wide = np.finfo(dtype), [operand.astype(float) for operand in operands]
    with np.errstate(all="ignore"):
        expected = getattr(theirs, name)(*wide)
        unit = np.maximum(abs(expected), name in WITH_ROOTS) * (1 + abs(np.log(abs(expected))) * (name in EXPONENTIALS))
        errors = abs(np.asarray(actual) - expected) / unit / limits.eps
    bound = 100 if name in {*EXPONENTIALS, "betaln"} else 16
    if name in {"gammainc", "gammaincc", "betainc"} and not supports(device, "float64"):
        bound = 1000
    errors -= scipys_own_error(name, wide[0]) * (dtype == "float64")
    is_normal = (abs(expected) > 100 * limits.tiny) & (abs(expected) < limits.max)
    assert is_normal.mean() > 0.4
    wrong = np.flatnonzero(is_normal & ~(errors <= bound))[:5]
    assert wrong.size == 0, f"{errors[wrong]} epsilons at {[operand[wrong] for operand in operands]}"


@pytest.mark.breadth
@pytest.mark.parametrize("name", OPERANDS)
def test_special_values(device, name):
    values = [-np.inf, -2, -1, -0.5, -0.0, 0, 0.5, 1, 2, 3, np.inf, np.nan]
    values += [-200.5, -60, 200, 800] if len(OPERANDS[name]) == 1 else []
    operands = [grid.ravel() for grid in np.meshgrid(*[np.float32(values)] * len(OPERANDS[name]))]
    actual = np.asarray(getattr(special, name)(*(sm.asarray(operand, device=device) for operand in operands)))
    with np.errstate(all="ignore"):
        expected = getattr(theirs, name)(*operands)
    # At two poles, the sign of SciPy's infinity follows no limit.
    if name == "beta":
        expected[(operands[0] <= 0) & (operands[1] == -1)] = np.inf
    np.testing.assert_allclose(actual, expected, rtol=2e-5, atol=1e-6 if name in WITH_ROOTS else 1e-37)


@pytest.mark.breadth
def test_values_that_scipy_has_less_exactly(device):
    """The expected ones are mpmath's."""
    require(device, "float64")
    for name, operands, expected in [
        ("erfc", (25.3,), 2.293036860845902e-280),
        ("erfcx", (-24.7,), 1.8186555824086082e265),
        ("ndtr", (-36.9,), 2.3105244811406173e-298),
        ("digamma", (1.4616321449683622,), -9.241265521729427e-17),
        ("digamma", (-32.0001,), 10003.48095328843),
        ("betaln", (10000000000.0, 3.5), -79.38950465288202),
        ("j0", (1000000000000000.0,), 6.156638646885021e-09),
        ("gammainc", (100000000.0, 99950000), 2.854642139958626e-07),
        ("gammaincc", (100000000.0, 100030000), 0.0013510801016019577),
        ("gammaincc", (1e-12, 0.3), 9.056766516760087e-13),
        ("betainc", (1000000.0, 1000000.0, 0.4990234375), 0.0028712087203686316),
        ("betainc", (2.5, 1000000000.0, 4e-09), 0.8437643736347409),
    ]:
        actual = getattr(special, name)(*(sm.asarray(float(operand), device=device) for operand in operands))
        growth = 100 * (1 + abs(np.log(abs(expected)))) if name in EXPONENTIALS else 16
        assert float(actual) == pytest.approx(expected, rel=growth * np.finfo(float).eps, abs=0), name
    factorials = special.gamma(sm.arange(1, 24, device=device))
    assert factorials.tolist() == np.cumprod([1.0, *range(1, 23)]).tolist()


@pytest.mark.breadth
@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "float16", "float32"])
@pytest.mark.skipif(np.lib.NumpyVersion(scipy.__version__) >= "1.18.0", reason="the types are those of SciPy 1.17")
def test_result_types(device, dtype):
    host = np.ones(3, dtype)
    x = sm.asarray(host, device=device)
    for name, others in [("gamma", ()), ("erfinv", ()), ("beta", (0.5,)), ("betainc", (2, 0.5)), ("logsumexp", ())]:
        expected = getattr(theirs, name)(host, *others).dtype
        assert getattr(special, name)(x, *others).dtype == nearest(device, expected), name


def test_out_fusion_and_hand_over(device):
    host = np.linspace(0.5, 3, 100_000, dtype="float32")
    x, out = sm.asarray(host, device=device), sm.zeros(100_000, "float32", device=device)
    with counting(device) as counts:
        sm.eval(special.k0(x * 2) + special.erfcx(x))
    assert counts.launches == 1
    assert special.expit(x, out, where=x > 1) is out
    np.testing.assert_allclose(np.asarray(out), theirs.expit(host) * (host > 1), rtol=1e-6)
    np.testing.assert_equal(np.asarray(special.gamma(x[:3] * 1j)), theirs.gamma(host[:3] * 1j))
    with pytest.raises(TypeError, match="2 operands"):
        special.beta(x)
    with pytest.raises(ValueError, match="broadcast"):
        special.gammainc(x, x[:2])


@pytest.mark.parametrize("axis", [1, *marked("breadth", None, 0, ((0, 1),))])
def test_sums_of_exponentials(device, axis):
    host = np.float32([[0, -40, -50], [1000, 1001, 1001], [-np.inf] * 3, [1, np.inf, 2], [1, np.nan, 2], [3, 3, -1]])
    weights = np.float32([[1, 1, 0], [1, -1, -2], [1, 1, 1], [1, 0, 1], [1, 0, -1], [1, -1, 2]])
    for rows in (slice(None), [0, 1, 5]):
        a, b = host[rows], weights[rows]
        for name, options in [
            ("logsumexp", {"keepdims": True}),
            ("logsumexp", {"b": b}),
            ("logsumexp", {"b": b, "return_sign": True}),
            ("softmax", {}),
            ("log_softmax", {}),
        ]:
            actual = getattr(special, name)(sm.asarray(a, device=device), axis, **options)
            with np.errstate(all="ignore"):
                expected = getattr(theirs, name)(a, axis, **options)
            actual = [np.asarray(each) for each in actual] if isinstance(actual, tuple) else np.asarray(actual)
            np.testing.assert_allclose(
                actual, expected, rtol=2e-6, atol=1e-37, strict=True, err_msg=f"{name} {options}"
            )
    assert float(special.logsumexp(sm.zeros(0, "float32", device=device))) == -np.inf
