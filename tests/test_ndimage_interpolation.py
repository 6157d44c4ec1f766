"""Interpolation with splines, against SciPy."""

import numpy as np
import pytest
import scipy.ndimage as theirs

import smelta as sm
from smelta.scipy import ndimage
from support import assert_matches, marked, nearest, require, supports

MODES = ["constant", "grid-constant", "nearest", "reflect", "grid-mirror", "mirror", "wrap", "grid-wrap"]


def image(shape, dtype="float32", seed=0):
    rng = np.random.default_rng(seed)
    values = rng.random(shape) + (1j * rng.random(shape) if np.dtype(dtype).kind == "c" else 0)
    return (values * 255 if np.dtype(dtype).kind in "iu" else values).astype(dtype)


def check(device, name, values, *arguments, **options):
    expected = getattr(theirs, name)(values, *arguments, **options)
    actual = getattr(ndimage, name)(sm.asarray(values, device=device), *arguments, **options)
    assert (actual.dtype, actual.shape) == (nearest(device, expected.dtype), expected.shape)
    if expected.dtype.kind in "iu":
        tolerance = 0 if options.get("order", 3) < 2 and supports(device, "float64") else 1
    else:
        tolerance = 1e-12 if np.finfo(actual.dtype).bits == 64 else 1e-5 if supports(device, "float64") else 2e-4
    np.testing.assert_allclose(
        np.asarray(actual), expected, tolerance * (tolerance < 1), tolerance, err_msg=str(options)
    )


@pytest.mark.parametrize(
    ("name", "shape", "argument", "options"),
    marked(
        "kernels",
        ("rotate", (40, 45), 17, {"order": 1, "reshape": False}),
        ("zoom", (9, 300), (1.5, 0.8), {"prefilter": False, "mode": "reflect"}),
        ("map_coordinates", (5, 6, 7), image((3, 50)) * 12 - 3, {"order": 2, "mode": "wrap"}),
        ("shift", (40,), 2.5, {"order": 5, "mode": "grid-constant", "cval": 2}),
    ),
)
def test_each_kernel(device, name, shape, argument, options):
    check(device, name, image(shape), argument, **options)


@pytest.mark.parametrize(("order", "mode"), list(zip([0, 1, 2, 3, 4, 5, 1, 0], MODES, strict=True)))
def test_far_coordinates_and_halves(device, order, mode):
    coordinates = np.arange(-100, 100, dtype="float32")[None] / 4
    for length in (1, 2, 5):
        check(device, "map_coordinates", image(length), coordinates, order=order, mode=mode, cval=3, prefilter=False)


@pytest.mark.breadth
@pytest.mark.parametrize("order", range(6))
@pytest.mark.parametrize("mode", MODES)
def test_every_order_and_mode(device, order, mode):
    require(device, "float64")
    # SciPy's prefilter for these modes is inexact on short axes.
    shapes = [(21, 24)] if mode in ("reflect", "grid-mirror") and order > 1 else [(21, 24), (2, 5), (1, 3)]
    options = {"order": order, "mode": mode, "cval": -1.5}
    for shape in shapes:
        values = image(shape, "float64")
        check(device, "map_coordinates", values, np.round(image((2, 9, 15), "float64") * 400 - 200) / 4, **options)
        check(device, "shift", values, (0.5, -30.25), **options)
        check(device, "zoom", values, (1.7, 2.1), grid_mode=mode not in ("constant", "wrap"), **options)
        check(device, "rotate", values, 33, **options)
        check(device, "affine_transform", values, [[0.9, 0.2, -3], [-0.3, 1.1, 2]], output_shape=(35, 37), **options)
        check(device, "affine_transform", values, [0.7, -1.3], (1, 2), **options)
        if order > 1:
            check(device, "spline_filter", image((21, 24)), order, mode=mode)
            check(device, "spline_filter1d", image((21, 24), "uint8"), order, 0, mode=mode)


@pytest.mark.breadth
@pytest.mark.parametrize("dtype", ["uint8", "int16", "int64", "float32", "complex64"])
@pytest.mark.parametrize("order", [0, 1, 3])
def test_types(device, dtype, order):
    require(device, "float64")
    values = image((20, 26), dtype)
    # SciPy ignores `grid_mode` for complex arrays.
    check(device, "zoom", values, 1.5, order=order, mode="grid-wrap", grid_mode=dtype != "complex64")
    check(device, "rotate", values, -50, order=order, cval=1 + 2j if dtype == "complex64" else 300)
    if dtype != "complex64":
        check(device, "shift", values, 0.5, output="int8", order=order, mode="nearest")
        check(device, "shift", values, 0.3, output="float64", order=order, mode="grid-constant", cval=2.5)


@pytest.mark.many_kernels
def test_many_axes_and_batches(device):
    for shape in [(9, 20, 21), (20, 21, 3), (6, 7, 300), (40, 5, 33), (2, 4, 3, 2100)]:
        for axes in [(0, 1), (-1, 1), (0, 2)]:
            check(device, "rotate", image(shape), 25, axes, order=1, mode="nearest")
        check(device, "zoom", image(shape), [1.3, 1, 0.6, 1][: len(shape)], mode="mirror")
    check(device, "affine_transform", image((9, 10, 11)), image((3, 3)) - 0.2, 2, order=4, mode="mirror")
    check(device, "affine_transform", image(9), [[0.5, 0.25, 1]], output_shape=(4, 5, 6), mode="grid-wrap")
    check(device, "affine_transform", image((2,) * 9), np.eye(9) / 2 + 0.01, order=1)


def test_right_angles_and_the_ends_of_a_zoom_are_exact(device):
    values = image((40, 45))
    assert_matches(ndimage.rotate(sm.asarray(values, device=device), 270, order=1), np.rot90(values, 3))
    for length, factor in [(28, 187 / 28), (4, 47), (14, 5.5), (30, 8 / 30)]:
        stretched = ndimage.zoom(sm.ones(length, "float32", device=device), factor, order=0)
        assert float(stretched.min()) == 1


def test_values_and_coordinates_that_are_not_finite(device):
    values = image(5)
    values[2] = np.nan
    check(device, "map_coordinates", values, np.float32([[0, 1, 1.5, 3, 4]]), order=1, mode="wrap")
    x, points = sm.asarray(image(5), device=device), np.float32([[np.nan, np.inf, -np.inf, 1e30]])
    assert ndimage.map_coordinates(x, points, order=0, cval=7).tolist() == [7] * 4
    assert ndimage.map_coordinates(x, points, order=1, mode="wrap", cval=7).tolist()[:3] == [7] * 3
    nearest_values = ndimage.map_coordinates(x, points, order=2, mode="nearest", prefilter=False)
    np.testing.assert_allclose(np.asarray(nearest_values), [np.nan, *image(5)[[4, 0, 4]]], rtol=1e-6)


def test_outputs_views_and_errors(device):
    values = image((45, 40))
    x, output = sm.asarray(values, device=device), np.zeros((40, 45), "float32")
    assert ndimage.rotate((x * 2).T, 17, reshape=False, output=output, order=1) is output
    np.testing.assert_allclose(output, theirs.rotate(values.T * 2, 17, reshape=False, order=1), atol=1e-4)
    assert ndimage.zoom(x, (0, 1)).shape == (0, 40)
    for error, call in [
        (RuntimeError, lambda: ndimage.zoom(x, 2, order=6)),
        (RuntimeError, lambda: ndimage.zoom(x, 2, mode="edge")),
        (RuntimeError, lambda: ndimage.shift(x, 2, output=output)),
        (RuntimeError, lambda: ndimage.map_coordinates(x, [[1.0]])),
        (RuntimeError, lambda: ndimage.affine_transform(x, np.eye(4))),
        (ValueError, lambda: ndimage.affine_transform(x, np.ones((3, 3)))),
        (ValueError, lambda: ndimage.rotate(x, 2, (0, 2))),
        (ValueError, lambda: ndimage.zoom(x, -1)),
        (ValueError, lambda: ndimage.zoom(x, 1e30)),
        (MemoryError, lambda: ndimage.zoom(x, 1e5)),
    ]:
        with pytest.raises(error):
            call()
