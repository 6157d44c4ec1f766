"""Linear interpolation, against NumPy."""

import numpy as np
import pytest

import smelta as sm
from support import assert_matches, counting, random, require

SPECIAL = [np.nan, np.inf, -np.inf, 0.0, -0.0]
KNOTS = {
    "many": (np.sort(random(300, "float64")), random(300, "float64", 1)),
    "two": ([-1.0, 2.0], [3.0, -0.5]),
    "a negative zero": ([-1.0, 0.0, 1.0], [-1.0, -0.0, 1.0]),
    "one": ([1.0], [4.0]),
    "repeated": ([-1.0, -1.0, 0.0, 2.0, 2.0, 3.0, 3.0], [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]),
    "values not finite": ([-3.0, -2.0, -1.0, 0.0, 1.0, 2.0, 3.0], [np.inf, np.inf, 1, -np.inf, np.inf, 2, np.nan]),
    "places not finite": ([-np.inf, 0.0, 1.0, np.inf], [1.0, 2.0, 3.0, 3.0]),
    "complex": ([-1.0, 0.0, 1.0, 2.0], [1 + 2j, complex(3, np.inf), complex(np.nan, 1), 5 - 1j]),
}


@pytest.mark.parametrize("knots", KNOTS)
@pytest.mark.parametrize("ends", [{}, {"left": -7.0, "right": np.nan}], ids=["nearest", "given"])
def test_against_numpy(device, knots, ends):
    require(device, "float64")
    xp, fp = map(np.array, KNOTS[knots])
    host = np.concatenate([random(500, "float64", 2), xp, np.nextafter(xp, 9), np.nextafter(xp, -9), SPECIAL])
    found = sm.interp(*(sm.asarray(each, device=device) for each in (host, xp, fp)), **ends)
    # NumPy's build may fuse the multiplication with the addition.
    assert_matches(found, np.interp(host, xp, fp, **ends), ulps=4, floor=8, signed_zeros=False)


def test_the_bits_are_the_same_with_and_without_a_table_of_slopes():
    xp, fp = KNOTS["many"]
    x, knots, values = (sm.asarray(each, device="cpu") for each in (np.r_[random(500, "float64"), xp, SPECIAL], xp, fp))
    assert_matches(sm.interp(x, knots, values), np.asarray(sm.interp(x, knots, values, left=fp[0])))


def test_it_fuses_with_what_comes_before_and_after(device):
    require(device, "float64")
    host, (xp, fp) = random(100_000, "float64", 2), KNOTS["many"]
    x, knots, values = (sm.asarray(each, device=device) for each in (host, xp, fp))
    with counting(device) as counts:
        result = sm.interp(x * 2, knots, values, left=0) + 1
        sm.eval(result)
    assert counts.launches == 1
    assert_matches(result, np.interp(host * 2, xp, fp, left=0) + 1, ulps=4, floor=8)


def test_a_period(device):
    require(device, "float64")
    host, xp, fp = np.r_[random(200, "float64") * 9, SPECIAL], [7.5, -1.0, 2.0, 0.25], [1.0, 5.0, -2.0, 3.0]
    with np.errstate(invalid="ignore"):
        expected = np.interp(host, xp, fp, left=9, period=-4)
    assert_matches(sm.interp(sm.asarray(host, device=device), xp, fp, left=9, period=-4), expected, ulps=4, floor=8)


def test_mistakes():
    x = sm.zeros(3, device="cpu")
    with pytest.raises(ValueError, match="vectors of one length"):
        sm.interp(x, x, x[1:])
    with pytest.raises(ValueError, match="period can't be zero"):
        sm.interp(x, x, x, period=0)
    with pytest.raises(TypeError, match="interp: complex128"):
        sm.interp(x * 1j, x, x)
