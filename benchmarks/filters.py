"""Times filters of images and signals against SciPy, CuPy or OpenCV.

    python benchmarks/filters.py cuda:0 opencl:1 --peer cupy --side 6000
    python benchmarks/filters.py cpu --peer scipy --side 1500
    python benchmarks/filters.py cpu --peer opencv --side 1500

A picture has `side` × `side` pixels, and a volume or a signal about as many elements. They are float32 unless the row
says otherwise. A figure is the median ms of one call and its wait, with the inputs on the device. Results are checked
against the peer's.
"""

import argparse
import importlib
import statistics
import types
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.ndimage
import scipy.signal
from libraries import CuPy, NumPy, Smelta

RANDOM = np.random.default_rng(0)
DISK = np.hypot(*np.ogrid[-4:5, -4:5]) <= 4
WEIGHTS = RANDOM.random((9, 9), np.float32)
SECTIONS = scipy.signal.butter(8, 0.2, output="sos")


def inputs(side: int) -> dict[str, Any]:
    picture = RANDOM.random((side, side), np.float32)
    coarse = scipy.ndimage.uniform_filter(picture[::4, ::4], 5) > 0.5
    return {
        "picture": picture,
        "bytes": (picture * 256).astype(np.uint8),
        "colours": RANDOM.random((side, side // 3, 3), np.float32),
        "volume": RANDOM.random((round(side ** (2 / 3)),) * 3, np.float32),
        "blobs": coarse.repeat(4, 0).repeat(4, 1),
        "signal": picture.ravel(),
    }


def corners(lib: Any, x: Any) -> Any:
    """Harris's measure."""
    down, across = lib.ndimage.sobel(x, 0), lib.ndimage.sobel(x, 1)
    a, b, c = (lib.ndimage.gaussian_filter(each, 1.0) for each in (down * down, down * across, across * across))
    return a * c - b * b - 0.05 * (a + c) ** 2


def count_objects(lib: Any, x: Any) -> Any:
    solid = lib.ndimage.binary_opening(lib.ndimage.gaussian_filter(x, 3.0) > 0.51, iterations=2, brute_force=True)
    return lib.ndimage.label(solid)[0].max()


def diffusion(lib: Any, x: Any) -> Any:
    laplacian = 4 * x[1:-1, 1:-1] - (x[2:, 1:-1] + x[:-2, 1:-1] + x[1:-1, 2:] + x[1:-1, :-2])
    down, across = laplacian[1:, 1:-1] - laplacian[:-1, 1:-1], laplacian[1:-1, 1:] - laplacian[1:-1, :-1]
    down = lib.xp.where(down * (x[2:-1, 2:-2] - x[1:-2, 2:-2]) > 0, 0, down)
    across = lib.xp.where(across * (x[2:-2, 2:-1] - x[2:-2, 1:-2]) > 0, 0, across)
    return x[2:-2, 2:-2] - 0.1 * (down[1:] - down[:-1] + across[:, 1:] - across[:, :-1])


WORK: dict[str, tuple[str, Callable[[Any, Any], Any]]] = {
    "Gaussian, σ = 3": ("picture", lambda lib, x: lib.ndimage.gaussian_filter(x, 3.0)),
    "Gaussian, σ = 20": ("picture", lambda lib, x: lib.ndimage.gaussian_filter(x, 20.0)),
    "Gaussian of uint8, σ = 3": ("bytes", lambda lib, x: lib.ndimage.gaussian_filter(x, 3.0)),
    "Gaussian of colours, σ = 3": ("colours", lambda lib, x: lib.ndimage.gaussian_filter(x, (3, 3, 0))),
    "Gaussian of a volume, σ = 1": ("volume", lambda lib, x: lib.ndimage.gaussian_filter(x, 1.0)),
    "correlation, 9 × 9": ("picture", lambda lib, x: lib.ndimage.correlate(x, lib.xp.asarray(WEIGHTS))),
    "median, 5 × 5": ("picture", lambda lib, x: lib.ndimage.median_filter(x, 5)),
    "median of uint8, 11 × 11": ("bytes", lambda lib, x: lib.ndimage.median_filter(x, 11)),
    "maximum, 15 × 15": ("picture", lambda lib, x: lib.ndimage.maximum_filter(x, 15)),
    "opening of uint8 by a disk": ("bytes", lambda lib, x: lib.ndimage.grey_opening(x, footprint=lib.xp.asarray(DISK))),
    "Harris's corners": ("picture", corners),
    "diffusion by slices": ("picture", diffusion),
    "count objects": ("picture", count_objects),
    "fill holes": ("blobs", lambda lib, x: lib.ndimage.binary_fill_holes(x)),
    "distance transform": ("blobs", lambda lib, x: lib.ndimage.distance_transform_edt(x)),
    "cubic rotation": ("picture", lambda lib, x: lib.ndimage.rotate(x, 31, reshape=False)),
    "FFT convolution, 301 taps": ("signal", lambda lib, x: lib.signal.fftconvolve(x, x[:301], "same")),
    "sosfiltfilt, order 8": ("signal", lambda lib, x: lib.signal.sosfiltfilt(lib.xp.asarray(SECTIONS), x)),
    "resample_poly, 2/3": ("signal", lambda lib, x: lib.signal.resample_poly(x, 2, 3)),
    "spectrogram": ("signal", lambda lib, x: lib.signal.spectrogram(x, nperseg=512)[2]),
}


def opencv_work() -> dict[str, Callable[[Any], Any]]:
    """Its medians take the nearest element for the border, so only the interiors are compared."""
    cv = importlib.import_module("cv2")
    border = {"borderType": cv.BORDER_REFLECT}
    return {
        "Gaussian, σ = 3": lambda x: cv.GaussianBlur(x, (25, 25), 3, **border),
        "Gaussian of uint8, σ = 3": lambda x: cv.GaussianBlur(x, (25, 25), 3, **border),
        "correlation, 9 × 9": lambda x: cv.filter2D(x, -1, WEIGHTS, **border),
        "median, 5 × 5": lambda x: cv.medianBlur(x, 5),
        "median of uint8, 11 × 11": lambda x: cv.medianBlur(x, 11),
        "maximum, 15 × 15": lambda x: cv.dilate(x, np.ones((15, 15), np.uint8), **border),
        "opening of uint8 by a disk": lambda x: cv.morphologyEx(x, cv.MORPH_OPEN, DISK.astype(np.uint8), **border),
    }


def timed(library: NumPy, package: str, function: Callable[[Any, Any], Any], x: Any) -> tuple[float, Any]:
    modules = {name: importlib.import_module(f"{package}.{name}") for name in ("ndimage", "signal")}
    time, [result] = library.time(lambda xp, x: function(types.SimpleNamespace(xp=xp, **modules), x), [x])
    library.free_spare_memory()
    return time, np.asarray(result[(slice(8, -8),) * min(result.ndim, 2)], float)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("devices", nargs="+")
    parser.add_argument("--peer", choices=["scipy", "cupy", "opencv"], default="scipy")
    parser.add_argument("--side", type=int, default=1500)
    parser.add_argument("--only", default="", help="a part of the rows' names")
    arguments = parser.parse_args()
    peer, package = (CuPy(), "cupyx.scipy") if arguments.peer == "cupy" else (NumPy(), "scipy")
    theirs = {name: function for name, (_, function) in WORK.items()}
    if arguments.peer == "opencv":
        theirs = {name: lambda _, x, call=call: call(x) for name, call in opencv_work().items()}
    arrays, ratios = inputs(arguments.side), []
    print(f"| ms | {arguments.peer} | {' | '.join(arguments.devices)} | Speed-up |")
    for name in (name for name in theirs if arguments.only in name):
        kind, function = WORK[name]
        their_time, expected = timed(peer, package, theirs[name], arrays[kind])
        times = []
        for device in arguments.devices:
            with importlib.import_module("smelta").Device(device):
                time, result = timed(Smelta(device), "smelta.scipy", function, arrays[kind])
            # Peers round the bytes of a blur in their own ways.
            if np.linalg.norm(result - expected) > (2e-2 if kind == "bytes" else 1e-3) * np.linalg.norm(expected):
                raise SystemExit(f"{name}: the result on {device} differs")
            times.append(time)
        ratios.append(their_time / times[0])
        print(
            f"| {name} | {' | '.join(f'{time:.3g}' for time in (their_time, *times))} | {ratios[-1]:.1f}× |", flush=True
        )
    print(f"geometric mean: {statistics.geometric_mean(ratios):.1f}×")


if __name__ == "__main__":
    main()
