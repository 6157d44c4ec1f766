"""Histograms and counts of integers."""

import numpy as np
import pytest

import smelta as sm
from support import assert_matches, nearest, random, require


def around(edges, dtype):
    """Each edge in a type, and its neighbours."""
    if np.dtype(dtype).kind != "f":
        return np.concatenate([np.floor(edges) + step for step in (-1, 0, 1)]).astype(int).astype(dtype)
    edges = np.asarray(edges, dtype)
    return np.concatenate([edges, np.nextafter(edges, -np.inf), np.nextafter(edges, np.inf), edges[:1] * np.nan])


def check(device, a, bins=10, range=None, **options):
    counts, edges = np.histogram(a, bins, range, **options)
    if "weights" in options:
        options["weights"] = sm.asarray(options["weights"], device=device)
    found = sm.histogram(sm.asarray(a, device=device), bins, range, **options)
    assert_matches(found[0], counts, label=f"{bins} {range}")
    assert_matches(found[1], edges.astype(nearest(device, edges.dtype)))


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int8", "int64"])
@pytest.mark.many_kernels
def test_even_bins_have_numpys_edges_and_counts(device, dtype):
    require(device, dtype)
    for bins, limits in [(7, (-0.3, 9.1)), (256, (0, 1)), (1, (5, 5)), (30, (np.float64(-1.1), np.float32(70.7)))]:
        a = np.concatenate([random(200, dtype), around(np.linspace(*limits, bins + 1), dtype)])
        check(device, a, bins, limits)
        check(device, a[~np.isnan(a)].astype("int32" if dtype == "int8" else dtype), 13)


@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_given_edges_are_met_exactly(device, dtype):
    for edges in ([-7, 0, 0, 3, 90], [-0.1, 0.1, 0.7], [0.1, 0.1 + 1e-12], [0, 0.7, 0.7 + 1e-12], [-np.inf, 1, np.inf]):
        check(device, around([-7, -0.1, 0, 0.1, 0.7, 3, 90], dtype), edges)


@pytest.mark.many_kernels
def test_integers_beyond_a_floats_digits(device):
    a = 2**60 + np.arange(2000)
    check(device, a, 2**60 + np.array([1, 2, 5, 1999]))
    check(device, a, 2)


def test_a_constant_and_an_empty_array(device):
    check(device, np.full(3, 2.5, "float32"))
    check(device, np.zeros((2, 0), "float32"))


def test_a_histogram_with_a_range_is_one_pass(device):
    a = random((300, 300), "float32")
    x = sm.asarray(a, device=device)
    before = sm.stats(device)
    counts, _ = sm.histogram(x, 256, (-3, np.float64(3)))
    # A device may take one launch to clear the counts, or to add up the groups' own.
    assert sm.stats(device).launches - before.launches <= (1 if device == "cpu" else 2)
    assert_matches(counts, np.histogram(a, 256, (-3, np.float64(3)))[0])


@pytest.mark.many_kernels
def test_weights_and_density(device):
    a = np.concatenate([random(500, "float32"), around(np.linspace(-2, 2, 9), "float32")])
    weights = (random(a.shape, "uint8") % 16).astype("float32")
    check(device, a, 8, (-2, 2), weights=weights)
    check(device, a, [-1, 0.1, 2], weights=weights.astype("int32"))
    require(device, "float64")
    check(device, a, 7, (-2, 2), density=True)
    check(device, a, 7, (-2, 2), weights=weights, density=True)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64"])
@pytest.mark.many_kernels
def test_bincount(device, dtype):
    a, weights = (random(900, "uint8") % 50).astype(dtype), random(900, "int8")
    x = sm.asarray(a, device=device)
    assert_matches(sm.bincount(x), np.bincount(a))
    assert_matches(sm.bincount(x[:0], minlength=3), np.zeros(3, int))
    expected = np.bincount(a, weights, 60).astype(nearest(device, "float64"))
    assert_matches(sm.bincount(x, sm.asarray(weights, device=device), 60), expected)


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (ValueError, "from 1 to 16777216 bins, not 0", lambda x: sm.histogram(x, 0)),
        (ValueError, "from 1 to 16777216 bins", lambda x: sm.histogram(x, 10**12)),
        (ValueError, "finite and ascending", lambda x: sm.histogram(x, 2, (1, 0))),
        (ValueError, "finite and ascending", lambda x: sm.histogram(x.astype(sm.float32) * np.nan)),
        (ValueError, "can't divide the range", lambda x: sm.histogram(x.astype(sm.float32), 99, (1, 1 + 1e-6))),
        (ValueError, "1 follows 2", lambda x: sm.histogram(x, [0, 2, 1])),
        (TypeError, "integer", lambda x: sm.histogram(x, 2.5)),
        (ValueError, r"weights of shape \(1,\)", lambda x: sm.histogram(x, weights=x[:1])),
        (TypeError, "no order", lambda x: sm.histogram(x * 1j)),
        (ValueError, "an element is -2", lambda x: sm.bincount(x - 3)),
        (ValueError, "more than the limit", lambda x: sm.bincount(x << 61)),
        (ValueError, "must be a vector", lambda x: sm.bincount(x[None])),
        (TypeError, "must be integers", lambda x: sm.bincount(x / 2)),
    ],
)
def test_mistakes_are_named(device, error, message, call):
    with pytest.raises(error, match=message):
        call(sm.asarray([1, 2], device=device))
