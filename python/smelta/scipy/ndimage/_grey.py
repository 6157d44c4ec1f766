"""Grey morphology."""

from typing import Any

from ._settings import with_window

__all__ = [
    "black_tophat",
    "grey_closing",
    "grey_dilation",
    "grey_erosion",
    "grey_opening",
    "morphological_gradient",
    "morphological_laplace",
    "white_tophat",
]


def _grey(
    name: str, input: Any, window: tuple[Any, Any, Any], output: Any, boundary: tuple[Any, Any, Any], axes: Any
) -> Any:
    if all(each is None for each in window):
        raise ValueError("size, footprint, or structure must be specified")
    return with_window(name, input, window, output, boundary, axes)


def grey_erosion(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """The least element under the structure at each place."""
    return _grey("erosion", input, (size, footprint, structure), output, (mode, cval, origin), axes)


def grey_dilation(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """The greatest element under the structure's mirror image at each place."""
    return _grey("dilation", input, (size, footprint, structure), output, (mode, cval, origin), axes)


def grey_opening(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """An erosion and then a dilation, which remove the peaks that the structure doesn't fit in."""
    return _grey("opening", input, (size, footprint, structure), output, (mode, cval, origin), axes)


def grey_closing(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """A dilation and then an erosion, which fill the pits that the structure doesn't fit in."""
    return _grey("closing", input, (size, footprint, structure), output, (mode, cval, origin), axes)


def morphological_gradient(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """The dilation less the erosion."""
    return _grey("gradient", input, (size, footprint, structure), output, (mode, cval, origin), axes)


def morphological_laplace(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """The dilation and the erosion, less twice the input."""
    return _grey("laplace", input, (size, footprint, structure), output, (mode, cval, origin), axes)


def white_tophat(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """The input less its opening."""
    return _grey("white_tophat", input, (size, footprint, structure), output, (mode, cval, origin), axes)


def black_tophat(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """The input's closing less the input."""
    return _grey("black_tophat", input, (size, footprint, structure), output, (mode, cval, origin), axes)
