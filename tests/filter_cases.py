"""Random calls of ndimage's filters, and an oracle for windows that needs no SciPy."""

import numpy as np

MODES = {"reflect": "symmetric", "mirror": "reflect", "nearest": "edge", "wrap": "wrap", "constant": "constant"}


def boxes(x, sizes, mode, origins=None, cval=0):
    """Each window's elements along a last axis."""
    origins = origins or [0] * x.ndim
    widths = [(size // 2 + origin, (size - 1) // 2 - origin) for size, origin in zip(sizes, origins, strict=True)]
    padded = np.pad(x, widths, MODES[mode], **({"constant_values": cval} if mode == "constant" else {}))
    return np.lib.stride_tricks.sliding_window_view(padded, sizes).reshape(*x.shape, -1)


def random_call(seed, size, dtypes):
    """A name, an array of about `size` elements, and a function of an ndimage module and that array."""
    rng = np.random.default_rng(seed)
    ndim, dtype = rng.choice([1, 2, 2, 2, 3, 3, 4]), np.dtype(rng.choice(dtypes))
    lengths = np.maximum(size ** (1 / ndim) * rng.uniform(0.4, 1.7, ndim), 1).astype(int)
    shape = np.where(rng.random(ndim) < 0.15, rng.integers(1, 4, ndim), lengths).tolist()
    x = (rng.standard_normal(shape) * 30 if dtype.kind in "fi" else rng.integers(0, 200, shape)).astype(dtype)
    longest = rng.choice({1: [5, 12, 150, 700], 2: [4, 8, 20], 3: [3, 6], 4: [3]}[ndim])
    sizes = rng.integers(1, np.minimum(longest, shape) + 1).tolist()
    origin = [int(rng.integers(-(size // 2), (size + 1) // 2)) if rng.random() < 0.4 else 0 for size in sizes]
    mode, cval, axis = str(rng.choice(list(MODES))), float(rng.choice([0, 1, 7])), int(rng.integers(ndim))
    modes = rng.choice(list(MODES), ndim).tolist() if rng.random() < 0.3 else mode
    # SciPy's ranks along a lone axis ignore the footprint's holes.
    footprint = rng.random(sizes) < (0.7 if ndim > 1 else 1)
    footprint.flat[rng.integers(footprint.size)] = True
    weights, heights = rng.standard_normal(sizes) * (footprint if rng.random() < 0.3 else 1), rng.integers(0, 4, sizes)
    line, sigma = rng.standard_normal(sizes[0]), rng.choice([0, 0.6, 1, 2.3, longest / 5], ndim).tolist()
    rank, order, steps = (int(rng.integers(*ends)) for ends in [(0, footprint.sum()), (0, 3), (1, 4)])
    mask = rng.random(shape) < 0.8 if rng.random() < 0.3 else None
    whole, apart = {"mode": mode, "cval": cval, "origin": origin}, {"mode": modes, "cval": cval}
    binary = {"origin": origin, "border_value": int(cval > 0), "brute_force": True}

    def chain(ndi, x):
        smooth = ndi.gaussian_filter(x.astype("float32") * 2 + 1, sigma, **apart)
        return abs(ndi.sobel(smooth, 0, mode=mode)) + ndi.maximum_filter(smooth, sizes, **whole) - smooth

    def between_views(ndi, x):
        means = ndi.uniform_filter((x.astype("float32") * 3).T, sizes[::-1], mode=mode)
        return means[1:] - means[:-1]

    calls = {
        "correlate": lambda ndi, x: ndi.correlate(x, weights, **whole),
        "convolve": lambda ndi, x: ndi.convolve(x, weights, **whole),
        "convolve1d": lambda ndi, x: ndi.convolve1d(x, line, axis, mode=mode, cval=cval, origin=origin[0]),
        "gaussian": lambda ndi, x: ndi.gaussian_filter(x, sigma, order, output="float32", **apart),
        "magnitude": lambda ndi, x: ndi.gaussian_gradient_magnitude(x, sigma, output="float32", **apart),
        "sobel": lambda ndi, x: ndi.sobel(x, axis, **apart),
        "laplace": lambda ndi, x: ndi.laplace(x, **apart),
        "uniform": lambda ndi, x: ndi.uniform_filter(x, sizes, origin=origin, **apart),
        "minimum": lambda ndi, x: ndi.minimum_filter(x, sizes, origin=origin, **apart),
        "maximum": lambda ndi, x: ndi.maximum_filter(x, footprint=footprint, **whole),
        "median": lambda ndi, x: ndi.median_filter(x, sizes, **whole),
        "rank": lambda ndi, x: ndi.rank_filter(x, rank, footprint=footprint, **whole),
        "grey_opening": lambda ndi, x: ndi.grey_opening(x, sizes, **whole),
        "heights": lambda ndi, x: ndi.grey_dilation(x, footprint=footprint, structure=heights, **whole),
        "tophat": lambda ndi, x: ndi.white_tophat(x, footprint=footprint, **whole),
        "opening": lambda ndi, x: ndi.binary_opening(x > 0, footprint, steps, mask=mask, **binary),
        "dilation": lambda ndi, x: ndi.binary_dilation(x > 60, np.ones(sizes), steps, **binary),
        "chain": chain,
        "between views": between_views,
    }
    name = str(rng.choice(list(calls)))
    return f"seed {seed}: {name} of {dtype} {shape} by {sizes}", x, calls[name]
