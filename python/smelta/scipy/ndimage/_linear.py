"""Linear filters."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from ..._smelta import Array, _ndimage_correlate, _ndimage_difference, _ndimage_gaussian, _operand
from ._arguments import chosen_axes, deliver, for_each_axis
from ._settings import along_line, one_axis, settings, with_window

__all__ = [
    "convolve",
    "convolve1d",
    "correlate",
    "correlate1d",
    "gaussian_filter",
    "gaussian_filter1d",
    "gaussian_gradient_magnitude",
    "gaussian_laplace",
    "laplace",
    "prewitt",
    "sobel",
    "uniform_filter",
    "uniform_filter1d",
]


def _correlate(name: str, x: Array, weights: Any, output: Any, boundary: tuple[Any, Any, Any], axes: list[int]) -> Any:
    weights = weights if isinstance(weights, Array) else np.asarray(weights)
    given = settings(x, output, *boundary, axes, np.dtype(weights.dtype).kind == "c")
    return deliver(_ndimage_correlate(name, x, weights, given), output)


def _gaussian(
    name: str,
    input: Any,
    sigma: Any,
    output: Any,
    mode: Any,
    cval: Any,
    axes: Any,
    *,
    order: Any = 0,
    truncate: float = 4.0,
    radius: Any = None,
) -> Any:
    x = _operand(input)
    axes = chosen_axes(axes, x.ndim)
    sigmas, orders, radii = (for_each_axis(each, len(axes)) for each in (sigma, order, radius))
    if any(each < 0 for each in orders):
        raise ValueError("order must be non-negative")
    if any(each is not None and (not isinstance(each, Integral) or each < 0) for each in radii):
        raise ValueError("Radius must be a nonnegative integer.")
    kernels = [(sigma, order, truncate, radius) for sigma, order, radius in zip(sigmas, orders, radii, strict=True)]
    return deliver(_ndimage_gaussian(name, x, kernels, settings(x, output, mode, cval, 0, axes)), output)


def _difference(name: str, x: Array, axis: int, output: Any, mode: Any, cval: Any, axes: Any) -> Any:
    given = settings(x, output, mode, cval, 0, chosen_axes(axes, x.ndim))
    return deliver(_ndimage_difference(name, x, axis, given), output)


def correlate(
    input: Any,
    weights: Any,
    output: Any = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """The correlation with an array of weights. Those of up to 2.2e-16 are left out.

    >>> from smelta.scipy import ndimage
    >>> ndimage.correlate([[1, 2], [4, 8]], [[-1, 1]]).tolist()
    [[0, 1], [0, 4]]
    """
    x = _operand(input)
    return _correlate("correlate", x, weights, output, (mode, cval, origin), chosen_axes(axes, x.ndim))


def convolve(
    input: Any,
    weights: Any,
    output: Any = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """The convolution with an array of weights. Those of up to 2.2e-16 are left out."""
    x = _operand(input)
    return _correlate("convolve", x, weights, output, (mode, cval, origin), chosen_axes(axes, x.ndim))


def correlate1d(
    input: Any,
    weights: Any,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Any:
    """The correlation with some weights along one axis."""
    x = _operand(input)
    return _correlate("correlate1d", x, weights, output, (mode, cval, origin), one_axis(axis, x.ndim))


def convolve1d(
    input: Any,
    weights: Any,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Any:
    """The convolution with some weights along one axis."""
    x = _operand(input)
    return _correlate("convolve1d", x, weights, output, (mode, cval, origin), one_axis(axis, x.ndim))


def gaussian_filter(
    input: Any,
    sigma: Any,
    order: Any = 0,
    output: Any = None,
    mode: str | Sequence[str] = "reflect",
    cval: complex = 0.0,
    truncate: float = 4.0,
    *,
    radius: Any = None,
    axes: Any = None,
) -> Any:
    """A Gaussian blur, or its derivative of some `order` along each axis.

    >>> from smelta.scipy import ndimage
    >>> ndimage.gaussian_filter([0, 0, 100, 0, 0], 1.0).tolist()
    [5, 24, 39, 24, 5]
    """
    return _gaussian("filter", input, sigma, output, mode, cval, axes, order=order, truncate=truncate, radius=radius)


def gaussian_filter1d(
    input: Any,
    sigma: float,
    axis: int = -1,
    order: int = 0,
    output: Any = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | None = None,
) -> Any:
    """A Gaussian blur or derivative along one axis."""
    x = _operand(input)
    if sigma < 0:
        raise ValueError("sigma must not be negative")
    axes = one_axis(axis, x.ndim)
    return _gaussian("filter", x, sigma, output, mode, cval, axes, order=order, truncate=truncate, radius=radius)


def gaussian_laplace(
    input: Any,
    sigma: Any,
    output: Any = None,
    mode: str | Sequence[str] = "reflect",
    cval: complex = 0.0,
    *,
    axes: Any = None,
    **kwargs: Any,
) -> Any:
    """The sum of a Gaussian's second derivatives. It takes `truncate` and `radius` too."""
    return _gaussian("laplace", input, sigma, output, mode, cval, axes, **kwargs)


def gaussian_gradient_magnitude(
    input: Any,
    sigma: Any,
    output: Any = None,
    mode: str | Sequence[str] = "reflect",
    cval: complex = 0.0,
    *,
    axes: Any = None,
    **kwargs: Any,
) -> Any:
    """The length of the vector of a Gaussian's first derivatives. It takes `truncate` and `radius` too."""
    return _gaussian("gradient_magnitude", input, sigma, output, mode, cval, axes, **kwargs)


def sobel(
    input: Any, axis: int = -1, output: Any = None, mode: str | Sequence[str] = "reflect", cval: complex = 0.0
) -> Any:
    """The central difference along an axis, smoothed by `1 2 1` along the others."""
    return _difference("sobel", _operand(input), axis, output, mode, cval, None)


def prewitt(
    input: Any, axis: int = -1, output: Any = None, mode: str | Sequence[str] = "reflect", cval: complex = 0.0
) -> Any:
    """The central difference along an axis, smoothed by `1 1 1` along the others."""
    return _difference("prewitt", _operand(input), axis, output, mode, cval, None)


def laplace(
    input: Any, output: Any = None, mode: str | Sequence[str] = "reflect", cval: complex = 0.0, *, axes: Any = None
) -> Any:
    """The sum of the second differences along each axis."""
    return _difference("laplace", _operand(input), 0, output, mode, cval, axes)


def uniform_filter(
    input: Any,
    size: Any = 3,
    output: Any = None,
    mode: str | Sequence[str] = "reflect",
    cval: complex = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """The mean over a box. A NaN or a huge number spoils only the boxes that hold it."""
    return with_window("uniform", input, (size, None, None), output, (mode, cval, origin), axes)


def uniform_filter1d(
    input: Any,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Any:
    """The moving mean along one axis."""
    return along_line("uniform", input, size, axis, output, (mode, cval, origin))
