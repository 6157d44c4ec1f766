"""Labels, measurements and distances, against SciPy."""

import numpy as np
import pytest
import scipy.ndimage as theirs

import smelta as sm
from smelta.scipy import ndimage
from support import assert_matches, marked, nearest, supports


def noise(shape, density=0.55, seed=0):
    return np.asarray(np.random.default_rng(seed).random(shape) < density)


def symmetric_structure(ndim, seed):
    marks = noise((3,) * ndim, 0.25, seed)
    return marks | np.flip(marks)


def check_labels(device, mask, structure=None):
    labels, count = ndimage.label(sm.asarray(mask, device=device), structure)
    expected, expected_count = theirs.label(mask, structure)
    assert_matches(labels, expected, label=f"{mask.shape} {structure}")
    assert count == expected_count


@pytest.mark.parametrize("shape", [*marked("kernels", ((37, 45),)), (9, 8, 35), (1000,), (3, 2, 3, 2, 3)])
def test_labels_with_any_structure(device, shape):
    ndim = len(shape)
    for structure in [None, np.ones((3,) * ndim), np.zeros((3,) * ndim), symmetric_structure(ndim, 1)]:
        check_labels(device, noise(shape, 0.8 / ndim), structure)


def test_labels_of_rows_around_the_size_of_a_word(device):
    for seed, width in enumerate([1, 2, 3, 31, 32, 33, 63, 64, 65, 128, 200]):
        for height in (1, 2, 19):
            for density in (0.0, 0.5, 0.9, 1.0):
                for structure in (None, symmetric_structure(2, seed + height)):
                    check_labels(device, noise((height, width), density, seed), structure)


def test_labels_that_wind_across_threads_and_groups(device):
    comb = np.zeros((601, 700), bool)
    comb[:, ::2] = comb[-1, 1::4] = comb[0, 3::4] = True
    for mask in (comb, comb.T, noise((700, 601), 0.6)):
        check_labels(device, mask)
    check_labels(device, noise((5, 300, 301), 0.12), np.ones((3, 3, 3)))


def test_labels_of_views_formulas_and_odd_shapes(device):
    values = np.random.default_rng(0).random((20, 30), np.float32)
    x = sm.asarray(values, device=device)
    stored = sm.asarray(values > 0.5, device=device)
    for own, host in [(x > 0.5, values > 0.5), (stored[1:], values[1:] > 0.5), (stored.T[::-2], values.T[::-2] > 0.5)]:
        assert_matches(ndimage.label(own)[0], theirs.label(host)[0])
    for mask in [np.ones(()), np.zeros(()), np.ones((0, 3)), np.array([np.nan, 0, -1]), noise((4, 1, 9, 1))]:
        check_labels(device, mask.astype("float32"))


def test_label_outputs_and_errors(device):
    x, output = sm.asarray(np.arange(600) % 2, device=device), np.zeros(600, "uint16")
    assert ndimage.label(x, output=output) == 300 == output.max()
    assert ndimage.label(x, output="int64")[0].dtype == np.int64
    for error, arguments in [
        (RuntimeError, {"output": np.uint8}),
        (RuntimeError, {"structure": np.ones((3, 3))}),
        (ValueError, {"structure": [1, 1, 0]}),
        (ValueError, {"structure": [1] * 5}),
        (ValueError, {"output": output[1:]}),
    ]:
        with pytest.raises(error):
            ndimage.label(x, **arguments)


def check_distances(device, mask, sampling=None, with_indices=False):
    x, dtype = sm.asarray(mask, device=device), nearest(device, "float64")
    expected, expected_indices = theirs.distance_transform_edt(mask, sampling, return_indices=True)
    distances = ndimage.distance_transform_edt(x, sampling, return_indices=with_indices)
    if with_indices:
        distances, indices = distances
        assert_matches(indices, expected_indices, label=str(mask.shape))
    assert_matches(distances, expected.astype(dtype), ulps=4, label=str(mask.shape))


@pytest.mark.parametrize(
    ("shape", "sampling", "with_indices"),
    [*marked("kernels", ((40, 70), None, False), ((35, 2, 3), (0.5, 2, 1.25), True)), ((67, 75), None, True)],
)
def test_distances(device, shape, sampling, with_indices):
    for density in (0.5, 0.9, 0.99):
        check_distances(device, noise(shape, density), sampling, with_indices)


def test_distances_around_each_step_of_the_search(device):
    for seed, width in enumerate([1, 2, 8, 9, 31, 32, 33, 64, 65, 66, 129, 513, 600]):
        for shape in [(width, 9), (9, width)]:
            lone = np.ones(shape, bool)
            lone.flat[-1 if seed % 2 else 0] = False
            for mask in (lone, noise(shape, 0.97, seed)):
                check_distances(device, mask)
                check_distances(device, mask, with_indices=True)


@pytest.mark.breadth
@pytest.mark.parametrize("shape", [(), (1,), (100,), (3, 70_000), (50_000, 2), (300, 310), (20, 1, 30, 25), (0, 4)])
def test_distances_in_any_shape(device, shape):
    for density in (0.0, 0.7, 0.9995, 1.0):
        check_distances(device, noise(shape, density))
        check_distances(device, noise(shape, density), np.linspace(0.3, 1.7, max(len(shape), 1)))


def test_distance_outputs_and_errors(device):
    mask = noise((40, 70))
    x = sm.asarray(mask, device=device)
    distances, indices = sm.zeros_like(x, nearest(device, "float64")), np.zeros((2, 40, 70), "int32")
    assert ndimage.distance_transform_edt(x, return_indices=True, distances=distances, indices=indices) is None
    np.testing.assert_allclose(np.asarray(distances), np.hypot(*(indices - np.indices(mask.shape))), rtol=1e-6)
    for arguments in [{"return_distances": False}, {"indices": indices}, {"distances": indices}, {"sampling": [1] * 3}]:
        with pytest.raises(RuntimeError):
            ndimage.distance_transform_edt(x, **arguments)
    with pytest.raises(ValueError, match="finite"):
        ndimage.distance_transform_edt(x, np.nan)


STATISTICS = ["sum_labels", "mean", "variance", "standard_deviation", "minimum", "maximum", "median"]
POINTS = ["minimum_position", "maximum_position", "center_of_mass"]


def check_measurements(device, values, labels, index, names=STATISTICS + POINTS):
    own = [None if array is None else sm.asarray(array, device=device) for array in (values, labels)]
    for name in names:
        with np.errstate(all="ignore"):
            expected = getattr(theirs, name)(values, labels, index)
        actual = getattr(ndimage, name)(*own, index)
        if name in POINTS:
            assert type(actual) is type(expected), name
        else:
            assert actual.dtype == nearest(device, expected.dtype), name
        tolerance = 1e-12 if supports(device, "float64") and values.dtype != "float32" else 1e-5
        np.testing.assert_allclose(np.asarray(actual), expected, rtol=tolerance, strict=False, err_msg=name)
        assert np.shape(actual) == np.shape(expected)


def regions(dtype):
    """Distinct values, so that each extreme has one position, and labels from 0 to 6."""
    rng = np.random.default_rng(0)
    return rng.permutation(252).reshape(12, 21).astype(dtype), rng.integers(0, 7, (12, 21), "int32")


def test_measurements(device):
    check_measurements(device, *regions("float32"), [3, 1, 6, 1])


@pytest.mark.breadth
@pytest.mark.parametrize("dtype", ["uint8", "int64", "float32"])
def test_measurements_of_every_kind_of_region(device, dtype):
    values, labels = regions(dtype)
    half = np.float32(0.5)
    for own_labels, index in [
        (None, None),
        (labels, None),
        (labels > 2, None),
        (labels, 4),
        (labels[0], [int(labels[0, 0])]),
        (labels - 3, [-3, 2]),
        (labels * 10**6, [10**6, 0]),
        (labels.astype("float32") * half, np.arange(3, dtype="float32") + half),
        (labels.astype("uint8"), np.arange(7)),
    ]:
        check_measurements(device, values, own_labels, index)
    check_measurements(device, values, labels, [[1, 2], [3, 4]], STATISTICS)
    for scale in (1, 1000):
        check_measurements(device, values, labels * scale, [-1, 2 * scale, 9], STATISTICS[:-1] + POINTS)


@pytest.mark.breadth
def test_measurements_of_nan_and_of_nothing(device):
    values, labels = regions("float32")
    values[labels == 2] = values[0, 0] = np.nan
    check_measurements(device, values, labels, np.arange(7), STATISTICS)
    x, own_labels = sm.asarray(values, device=device), sm.asarray(labels, device=device)
    assert ndimage.mean(x, own_labels, []).shape == (0,)
    assert np.isnan(np.asarray(ndimage.median(x, own_labels, [9]))).all()
    with pytest.raises(ValueError, match="no elements"):
        ndimage.minimum(x, own_labels, 9)


def test_histograms_and_boxes(device):
    values, labels = regions("uint8")
    x, own_labels = sm.asarray(values, device=device), sm.asarray(labels, device=device)
    assert_matches(ndimage.histogram(x, 10, 200, 5, own_labels), theirs.histogram(values, 10, 200, 5, labels))
    actual = ndimage.histogram(x, 10, 200, 5, own_labels, [2, 9, 1])
    np.testing.assert_equal(list(actual), list(theirs.histogram(values, 10, 200, 5, labels, [2, 9, 1])))
    objects = theirs.label(noise((6, 7, 20), 0.3))[0]
    objects[objects == 2] = -1
    for most in (0, 3, 500):
        assert ndimage.find_objects(sm.asarray(objects, device=device), most) == theirs.find_objects(objects, most)


@pytest.mark.parametrize(
    "options",
    [
        {},
        *marked("breadth", {"structure": np.ones((3, 3))}, {"axes": [0]}, {"structure": [[1, 1, 1]]}),
        *marked("breadth", {"structure": [[0, 1], [1, 1]]}, {"structure": np.ones((3, 3)), "origin": (0, 1)}),
    ],
)
def test_propagation_and_holes(device, options):
    for seed, density in enumerate([0.3, 0.6, 1.0]):
        mask, seeds = noise((37, 45), density, seed), noise((37, 45), 0.01, seed + 5)
        own_mask, own_seeds = sm.asarray(mask, device=device), sm.asarray(seeds, device=device)
        assert_matches(ndimage.binary_fill_holes(own_mask, **options), theirs.binary_fill_holes(mask, **options))
        actual = ndimage.binary_propagation(own_seeds, mask=own_mask, border_value=seed % 2, **options)
        assert_matches(actual, theirs.binary_propagation(seeds, mask=mask, border_value=seed % 2, **options))
