"""What shares a launch with a filter, and stencils of slices that stay in tiles."""

import numpy as np
import pytest
import scipy.ndimage

import smelta as sm
from smelta._smelta import _device_info
from smelta.scipy import ndimage
from support import assert_same_bits, counting, random


def stored(x, device):
    x = sm.asarray(x, device=device)
    sm.eval(x)
    sm.synchronize()
    return x


def edges(xp, ndi, x):
    smooth = ndi.gaussian_filter(x, 1.0)
    return xp.hypot(ndi.sobel(smooth, 0), ndi.sobel(smooth, 1))


def unsharp_mask(xp, ndi, x):
    scaled = xp.abs(x) * 0.5 + xp.arange(x.shape[1], dtype="float32")
    return xp.clip(2 * scaled - ndi.uniform_filter(scaled, 3), 0, 100)


def corners(xp, ndi, x):
    down, across = ndi.correlate1d(x, [-1.0, 0.0, 1.0], 0), ndi.correlate1d(x, [-1.0, 0.0, 1.0], 1)
    return ndi.uniform_filter1d(down * across, 3) - ndi.uniform_filter1d(down * down, 3, 0)


def padded_and_cropped(xp, ndi, x):
    return ndi.maximum_filter(xp.pad(x, 2, constant_values=7), 3)[1:-3, 2:] * 2


@pytest.mark.parametrize(
    "program",
    [edges, corners, *(pytest.param(each, marks=pytest.mark.kernels) for each in (unsharp_mask, padded_and_cropped))],
)
def test_a_chain_of_filters_and_formulas_is_one_launch(device, program):
    x = random((70, 131), "float32")
    on_device = stored(x, device)
    with device, counting(device) as counts:
        result = program(sm, ndimage, on_device)
        sm.eval(result)
    np.testing.assert_allclose(result, program(np, scipy.ndimage, x), rtol=1e-5, atol=1e-3)
    assert counts.launches == 1


def test_a_filtered_array_that_is_held_is_computed_once(device):
    x = stored(random((70, 131), "float32"), device)
    smooth = ndimage.uniform_filter1d(x, 9)
    doubled = np.asarray(smooth * 2)
    with counting(device) as counts:
        assert_same_bits(np.asarray(smooth) * 2, doubled)
    assert counts.launches == 0


def test_new_weights_and_scalars_build_no_kernel(device):
    x = random((70, 131), "float32")
    on_device = stored(x, device)
    sm.eval(ndimage.gaussian_filter(on_device + 1, 2.0, mode="constant") * 3)
    with counting(device) as counts:
        result = np.asarray(ndimage.gaussian_filter(on_device + 2, 2.1, mode="constant", cval=5) * 4)
    np.testing.assert_allclose(
        result, scipy.ndimage.gaussian_filter(x + 2, 2.1, mode="constant", cval=5) * 4, atol=1e-4
    )
    assert counts.compiles == 0


def test_a_structure_of_ones_takes_no_launch(device):
    x = stored(random((70, 131), "bool"), device)
    with counting(device) as counts:
        ndimage.binary_opening(x, sm.ones((5, 5), "bool", device=device))
    assert counts.launches == 0


def test_a_filter_may_be_assigned_to_its_own_input():
    x = random((700, 600), "float32")
    on_cpu = stored(x, "cpu")
    for _ in range(3):
        on_cpu[5:-5] += ndimage.minimum_filter(on_cpu, 5)[10:]
        x[5:-5] += scipy.ndimage.minimum_filter(x, 5)[10:]
    assert_same_bits(np.asarray(on_cpu), x)


def test_a_long_loop_of_filters():
    x = random((200, 200), "uint8")
    on_cpu = stored(x, "cpu")
    for _ in range(150):
        on_cpu, x = ndimage.median_filter(on_cpu, 3) + 1, scipy.ndimage.median_filter(x, 3) + 1
    assert_same_bits(np.asarray(on_cpu), x)


def diffusion(xp, x):
    """A fourth-order step with a limited flux, of which each part is needed at several places."""
    laplacian = 4 * x[1:-1, 1:-1] - (x[2:, 1:-1] + x[:-2, 1:-1] + x[1:-1, 2:] + x[1:-1, :-2])
    flux = laplacian[1:, 1:-1] - laplacian[:-1, 1:-1]
    flux = xp.where(flux * (x[2:-1, 2:-2] - x[1:-2, 2:-2]) > 0, 0, flux)
    return x[2:-2, 2:-2] - (flux[1:] - flux[:-1]) + laplacian[1:-1, 2:] - laplacian[1:-1, :-2]


def periodic(xp, x):
    slope = xp.sqrt(abs(x)) * x - x * x * x + xp.sqrt(x * x + 1)
    return xp.roll(slope, 1, 0) + xp.roll(slope, -1, 1) + xp.pad(slope, 1)[2:, :-2] - slope


@pytest.mark.parametrize("program", [diffusion, pytest.param(periodic, marks=pytest.mark.breadth)])
def test_what_slices_share_gives_numpys_bits(device, program):
    x = random((8500, 1010), "float32")
    result = program(sm, stored(x, device))
    assert program is periodic or sm.explain(result).startswith("1 kernel")
    np.testing.assert_allclose(
        result, program(np, x), rtol=0, atol=0 if _device_info(device)["exact_division"] else 0.1
    )
