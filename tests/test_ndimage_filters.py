"""The results of ndimage's filters and morphology."""

import numpy as np
import pytest
import scipy.ndimage

import smelta as sm
from filter_cases import MODES, boxes, random_call
from smelta._smelta import _device_info
from smelta.scipy import ndimage
from support import counting, marked, random, require, supports, whole


def assert_close(actual, expected, label=""):
    """Integers are SciPy's exactly, and floats up to the rounding of their sums."""
    actual = np.asarray(actual)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), label
    if expected.dtype.kind in "fc":
        error = 200 * np.finfo(expected.dtype).eps * np.abs(expected[np.isfinite(expected)]).max(initial=100)
        np.testing.assert_allclose(actual, expected, rtol=0, atol=error, err_msg=label)
    else:
        np.testing.assert_array_equal(actual, expected, err_msg=label)


def compare(call, x, device="cpu", label=""):
    with sm.Device(device):
        assert_close(call(ndimage, sm.asarray(x)), call(scipy.ndimage, x), label)


@pytest.mark.parametrize("size", [6, 3000, *marked("many_kernels", 200_000)])
def test_random_calls_give_scipys_results(device, size):
    dtypes = ["float32", "float64", "uint8", "int8", "int16", "uint16", "int32", "int64"]
    count = 1500 // len(str(size)) ** 2 if device == "cpu" else 20 if _device_info(device)["is_gpu"] else 3
    for seed in range(size, size + count):
        label, x, call = random_call(seed, size, dtypes if supports(device, "float64") else ["float32"])
        compare(call, x, device, label)


DISK = np.hypot(*np.ogrid[-7:8, -7:8]) <= 7

# One for each way through a kernel: its name, the array's shape and type, and the call.
PATHS = [
    ("symmetric", (37, 70), "float32", lambda ndi, x: ndi.gaussian_filter(x, 1.0, (0, 1), mode=["mirror", "nearest"])),
    ("weights in a box", (37, 70), "float32", lambda ndi, x: ndi.convolve(x, random((2, 5), "f8"), mode="wrap")),
    ("looped pairs", (700,), "float32", lambda ndi, x: ndi.gaussian_filter(x, 33.0, mode="constant", cval=2)),
    ("integers", (9, 40, 3), "uint8", lambda ndi, x: ndi.sobel(x, 1)),
    ("running mean", (37, 70), "float32", lambda ndi, x: ndi.uniform_filter(x, (4, 11), origin=(1, -5))),
    ("running extreme", (37, 70), "int16", lambda ndi, x: ndi.minimum_filter(x, (10, 3), mode="constant", cval=-9)),
    ("bools", (37, 70), "bool", lambda ndi, x: ndi.binary_closing(x, iterations=2)),
    ("network", (37, 70), "float32", lambda ndi, x: ndi.median_filter(x, 3)),
    ("bisection", (11, 20), "uint8", lambda ndi, x: ndi.percentile_filter(x, 30, (2, 11))),
]
SLOW_PATHS = [
    ("looped strips", (37, 70), "uint16", lambda ndi, x: ndi.maximum_filter(x, footprint=DISK)),
    ("many weights", (37, 70), "float32", lambda ndi, x: ndi.correlate(x, random((15, 15), "f8") * DISK)),
    ("wide rank", (37, 70), "float32", lambda ndi, x: ndi.rank_filter(x, -9, footprint=DISK)),
    ("heights", (37, 70), "float32", lambda ndi, x: ndi.grey_closing(x, structure=whole((3, 2), "f8"))),
]


@pytest.mark.kernels
@pytest.mark.parametrize(
    ("name", "shape", "dtype", "call"),
    PATHS + marked("slow_to_simulate", *SLOW_PATHS),
    ids=lambda case: case if isinstance(case, str) else "",
)
def test_each_method(device, name, shape, dtype, call):
    compare(call, random(shape, dtype), device)


@pytest.mark.parametrize("mode", MODES)
def test_windows_longer_than_the_array(mode):
    for shape, sizes, origins in [
        ((1,), (9,), [2]),
        ((2,), (14,), [-7]),
        ((1, 1), (3, 4), [0, 1]),
        ((3, 2), (7, 5), [-3, 2]),
        ((2, 1, 5), (8, 3, 2), [3, 0, 0]),
    ]:
        x, weights, options = (
            whole(shape, "float64"),
            whole(sizes, "float64", 1),
            {"mode": mode, "origin": origins, "cval": 2},
        )
        each, on_cpu = boxes(x, sizes, mode, origins, 2), sm.asarray(x, device="cpu")
        assert_close(ndimage.correlate(on_cpu, weights, **options), each @ weights.ravel())
        assert_close(ndimage.uniform_filter(on_cpu, sizes, **options), each.mean(-1))
        assert_close(ndimage.maximum_filter(on_cpu, sizes, **options), each.max(-1))
        assert_close(ndimage.median_filter(on_cpu, sizes, **options), np.sort(each)[..., each.shape[-1] // 2])


def test_short_arrays_share_a_kernel(device):
    with counting(device) as counts:
        for length in (2, 3, 4, 5, 31, 32, 33, 127, 128, 129):
            compare(lambda ndi, x: ndi.gaussian_filter(x, 3.0), random((length, 131 - length), "float32"), device)
    assert counts.compiles <= 2


@pytest.mark.many_kernels
def test_both_sides_of_each_tile(device):
    for length in (255, 256, 257, 1023, 1024, 1025):
        compare(
            lambda ndi, x: ndi.sobel(ndi.uniform_filter(x, 6), 0), random((length, 1280 - length), "float32"), device
        )


@pytest.mark.parametrize("size", [(5, 5), (10, 10), (3, 34), (16, 8), (33, 33), (1, 201)])
@pytest.mark.parametrize("dtype", ["uint8", "float32", "int64"])
def test_ranks_on_both_sides_of_each_change_of_method(device, size, dtype):
    if device != "cpu" and not _device_info(device)["is_gpu"]:
        pytest.skip("OpenCL for a CPU has other thresholds, which test_each_method covers")
    x = random((45, 300), dtype)
    expected = np.sort(boxes(x, size, "reflect"))[..., size[0] * size[1] // 3]
    np.testing.assert_array_equal(
        ndimage.rank_filter(sm.asarray(x, device=device), size[0] * size[1] // 3, size), expected
    )


@pytest.mark.many_kernels
def test_a_window_that_no_local_memory_holds(device):
    x, size = random((3, 40), "uint8"), (250, 250)
    on_device, each, weights = sm.asarray(x, device=device), boxes(x, size, "reflect"), whole(size, "float32")
    assert_close(ndimage.correlate(on_device, weights, "float32"), (each @ weights.ravel()).astype("float32"))
    assert_close(ndimage.median_filter(on_device, size), np.sort(each)[..., each.shape[-1] // 2])
    assert_close(ndimage.minimum_filter(on_device, footprint=weights > 3), each[..., weights.ravel() > 3].min(-1))
    for call in (
        lambda ndi, x: ndi.gaussian_filter1d(x, 2000.0, order=1),
        lambda ndi, x: ndi.uniform_filter1d(x, 20_001),
    ):
        compare(call, x.astype("float32"), device)


def test_nan_spoils_only_its_own_windows(device):
    x = np.ones((20, 30), "float32")
    x[5, 5], x[5, 6], x[15, 20], x[0, 29] = np.nan, -np.nan, 1e20, -np.inf
    on_device, each = sm.asarray(x, device=device), boxes(x, (3, 3), "reflect")
    np.testing.assert_allclose(ndimage.uniform_filter(on_device), each.mean(-1), rtol=1e-6)
    np.testing.assert_array_equal(ndimage.minimum_filter(on_device, 3), each.min(-1))
    np.testing.assert_array_equal(ndimage.maximum_filter(on_device, 3), each.max(-1))
    np.testing.assert_array_equal(ndimage.rank_filter(on_device, 7, 3), np.sort(each)[..., 7])


def test_a_zero_weight_hides_nan_only_where_scipys_does():
    x = np.array([1.0, np.nan, 2.0, 3.0])
    compare(lambda ndi, x: ndi.correlate(x, [1, 1e-17, 1]), x)
    compare(lambda ndi, x: ndi.correlate(x, [1, np.nan, 1]), x)
    compare(lambda ndi, x: ndi.correlate1d(x, [1, 0, 1]), x)


def test_integers_are_truncated_and_wrapped_after_each_axis(device):
    require(device, "float64")
    compare(lambda ndi, x: ndi.gaussian_filter(x, 1.3), random((40, 50), "uint8"), device)
    compare(lambda ndi, x: ndi.correlate1d(x, [2.0, -0.5]), random((40, 50), "int16"), device)


@pytest.mark.parametrize(
    "call",
    [
        lambda ndi, x: ndi.correlate(x, random((2, 3), "complex128"), mode="constant", cval=1 + 2j),
        lambda ndi, x: ndi.convolve1d(x.real, random(4, "complex128"), 0),
        lambda ndi, x: ndi.gaussian_laplace(x, 1.5, truncate=2.0),
        lambda ndi, x: ndi.uniform_filter(x, 4, mode="constant", cval=3j),
        lambda ndi, x: ndi.prewitt(x.imag[::-1, ::2], 0),
        lambda ndi, x: ndi.gaussian_filter(x.real, [1, 2], axes=(1, 0), radius=[2, None]),
        lambda ndi, x: ndi.median_filter(x.real, footprint=[1, 0, 1, 1], axes=0, origin=1),
        lambda ndi, x: ndi.morphological_gradient(x.real, (2, 3)) + ndi.morphological_laplace(x.real, 3),
        lambda ndi, x: ndi.black_tophat(x.real > 0, 3),
        lambda ndi, x: ndi.minimum_filter1d(x.real.astype("int8"), 4, output="float64", mode="constant", cval=-0.5),
        lambda ndi, x: ndi.binary_hit_or_miss(x.real > 0, [[1, 0]], origin1=(0, -1)),
        lambda ndi, x: ndi.binary_dilation(x.real > 8, iterations=0, mask=x.imag > -1),
        lambda ndi, x: ndi.binary_dilation(x.real > 8, [[1, 1]], iterations=0),
        lambda ndi, x: ndi.binary_erosion(x.real > 0, np.zeros((2, 2))),
        lambda ndi, x: ndi.iterate_structure(ndi.generate_binary_structure(3, 2)[1:], 3),
        lambda ndi, x: ndi.gaussian_filter(x.real[:0], 1.0),
    ],
)
def test_other_options(call):
    compare(call, random((21, 34), "complex128"))


def test_an_output_array_may_be_the_input_or_numpys():
    x = random((30, 20), "float64")
    expected, on_cpu, on_host = (
        scipy.ndimage.median_filter(x, 3),
        sm.asarray(x, device="cpu"),
        np.zeros((30, 20), "float32"),
    )
    assert ndimage.median_filter(on_cpu, 3, output=on_host) is on_host
    assert ndimage.median_filter(on_cpu, 3, output=on_cpu) is on_cpu
    assert_close(on_host, expected.astype("float32"))
    assert_close(on_cpu, expected)


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (ValueError, "over 16777216", lambda x: ndimage.gaussian_filter(x, 1e12)),
        (ValueError, "over 16777216", lambda x: ndimage.uniform_filter(x, 10**12)),
        (ValueError, "over 16777216", lambda x: ndimage.median_filter(x, 10**5)),
        (ValueError, "over 16777216", lambda x: ndimage.generate_binary_structure(40, 1)),
        (ValueError, "over 16777216", lambda x: ndimage.iterate_structure(x, 10**9)),
        (ValueError, "no Gaussian", lambda x: ndimage.gaussian_filter(x, np.nan)),
        (ValueError, "invalid origin", lambda x: ndimage.correlate(x, np.ones((2, 2)), origin=1)),
        (ValueError, "all-zero", lambda x: ndimage.maximum_filter(x, footprint=[[0]])),
        (RuntimeError, "doesn't match the 2 axes", lambda x: ndimage.convolve(x, [1, 2])),
        (RuntimeError, "sequence of modes", lambda x: ndimage.median_filter(x, 3, mode=["wrap", "mirror"])),
        (RuntimeError, "mode not supported", lambda x: ndimage.sobel(x, mode="edge")),
        (RuntimeError, "rank 9 is not within", lambda x: ndimage.rank_filter(x, 9, 3)),
        (RuntimeError, "a mask of the shape", lambda x: ndimage.binary_erosion(x, mask=[1])),
        (TypeError, "Complex", lambda x: ndimage.minimum_filter(x * 1j, 3)),
    ],
)
def test_bad_arguments_are_refused_before_any_allocation(error, message, call):
    x = sm.ones((4, 5), device="cpu")
    with counting("cpu") as counts, pytest.raises(error, match=message):
        call(x)
    assert counts.bytes < 1 << 16
