"""Filters that pick an element by its order."""

import operator
from collections.abc import Sequence
from typing import Any

from ._settings import along_line, with_window

__all__ = [
    "maximum_filter",
    "maximum_filter1d",
    "median_filter",
    "minimum_filter",
    "minimum_filter1d",
    "percentile_filter",
    "rank_filter",
]


def minimum_filter(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: str | Sequence[str] = "reflect",
    cval: float = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """The least element in each window, or NaN if it holds one."""
    return with_window("minimum", input, (size, footprint, None), output, (mode, cval, origin), axes)


def minimum_filter1d(
    input: Any, size: int, axis: int = -1, output: Any = None, mode: str = "reflect", cval: float = 0.0, origin: int = 0
) -> Any:
    """The moving minimum along one axis."""
    return along_line("minimum", input, size, axis, output, (mode, cval, origin))


def maximum_filter(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: str | Sequence[str] = "reflect",
    cval: float = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """The greatest element in each window, or NaN if it holds one."""
    return with_window("maximum", input, (size, footprint, None), output, (mode, cval, origin), axes)


def maximum_filter1d(
    input: Any, size: int, axis: int = -1, output: Any = None, mode: str = "reflect", cval: float = 0.0, origin: int = 0
) -> Any:
    """The moving maximum along one axis."""
    return along_line("maximum", input, size, axis, output, (mode, cval, origin))


def median_filter(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """The middle element in each window, or the greater of the two. NaN comes last, as in a sort.

    >>> from smelta.scipy import ndimage
    >>> ndimage.median_filter([1, 2, 255, 4, 5], 3).tolist()
    [1, 2, 4, 5, 5]
    """
    return with_window("median", input, (size, footprint, None), output, (mode, cval, origin), axes)


def rank_filter(
    input: Any,
    rank: int,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """The element in each window that `rank` others come before. NaN comes last."""
    return with_window("rank", input, (size, footprint, None), output, (mode, cval, origin), axes, operator.index(rank))


def percentile_filter(
    input: Any,
    percentile: float,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """The element in each window that a percentage of them come before. NaN comes last."""
    return with_window("percentile", input, (size, footprint, None), output, (mode, cval, origin), axes, percentile)
