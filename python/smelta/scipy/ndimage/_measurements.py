"""Connected components, and the statistics of labelled regions.

A statistic covers the whole input if there are no `labels`, and the elements whose label is above 0 if there is no
`index`. Otherwise it has a result for each label in `index`.
"""

import operator
from typing import Any

import numpy as np

from ... import _smelta
from ..._smelta import Array, _operand, _operands
from ._arguments import output_dtype

__all__ = [
    "center_of_mass",
    "extrema",
    "find_objects",
    "histogram",
    "label",
    "maximum",
    "maximum_position",
    "mean",
    "median",
    "minimum",
    "minimum_position",
    "standard_deviation",
    "sum",
    "sum_labels",
    "variance",
]


def label(input: Any, structure: Any = None, output: Any = None) -> Any:
    """Numbers the connected components of the elements that aren't zero, from 1 in row-major order.

    It returns the labels and their count, or just the count if `output` is an array.
    """
    x, is_given = _operand(input), isinstance(output, Array | np.ndarray)
    if structure is not None:
        structure = np.asarray(structure, bool)
        if structure.ndim != x.ndim:
            raise RuntimeError("structure and input must have equal rank")
    if is_given and output.shape != x.shape:
        raise ValueError("output shape not correct")
    labels, count = _smelta._label(x, structure)
    if (dtype := output_dtype(output)) is not None:
        most = 1 if dtype.kind == "b" else np.iinfo(dtype).max if dtype.kind in "iu" else 2 << np.finfo(dtype).nmant
        if count > most:
            raise RuntimeError(f"insufficient bit-depth in requested output type: there are {count} labels")
        labels = labels.astype(dtype.newbyteorder("="), copy=False)
    if not is_given:
        return labels, count
    output[...] = labels
    return count


def find_objects(input: Any, max_label: int = 0) -> list[tuple[slice, ...] | None]:
    """For each label from 1 to `max_label` or the greatest, the slices that hold it, or None if no element has it."""
    boxes = _smelta._find_objects(_operand(input), operator.index(max_label) if max_label >= 1 else None)
    return [None if box is None else tuple(slice(*ends) for ends in box) for box in boxes]


def _arrays(input: Any, labels: Any, index: Any) -> list[Array]:
    if labels is None or index is None:
        return _operands(input) if labels is None else _operands(input, labels)
    return _operands(input, labels, index if isinstance(index, Array) else np.asarray(index))


def _measure(name: str, input: Any, labels: Any, index: Any) -> Array:
    return _smelta._measure_regions(name, _arrays(input, labels, index))


def _points(name: str, input: Any, labels: Any, index: Any) -> Any:
    """A tuple of coordinates on the host, or a list of them."""
    points = np.asarray(_measure(name, input, labels, index))
    return tuple(points) if points.ndim == 1 else [tuple(point) for point in points.reshape(-1, points.shape[-1])]


def sum_labels(input: Any, labels: Any = None, index: Any = None) -> Array:
    """The sum of each region."""
    return _measure("sum_labels", input, labels, index)


def sum(input: Any, labels: Any = None, index: Any = None) -> Array:
    """The older name of `sum_labels`."""
    return sum_labels(input, labels, index)


def mean(input: Any, labels: Any = None, index: Any = None) -> Array:
    """The mean of each region."""
    return _measure("mean", input, labels, index)


def variance(input: Any, labels: Any = None, index: Any = None) -> Array:
    """The mean of the squared distances from each region's mean."""
    return _measure("variance", input, labels, index)


def standard_deviation(input: Any, labels: Any = None, index: Any = None) -> Array:
    """The square root of each region's variance."""
    return _measure("standard_deviation", input, labels, index)


def minimum(input: Any, labels: Any = None, index: Any = None) -> Array:
    """The least value of each region."""
    return _measure("minimum", input, labels, index)


def maximum(input: Any, labels: Any = None, index: Any = None) -> Array:
    """The greatest value of each region."""
    return _measure("maximum", input, labels, index)


def median(input: Any, labels: Any = None, index: Any = None) -> Array:
    """The median of each region."""
    return _measure("median", input, labels, index)


def minimum_position(input: Any, labels: Any = None, index: Any = None) -> Any:
    """The index of each region's least value, as a tuple."""
    return _points("minimum_position", input, labels, index)


def maximum_position(input: Any, labels: Any = None, index: Any = None) -> Any:
    """The index of each region's greatest value, as a tuple."""
    return _points("maximum_position", input, labels, index)


def extrema(input: Any, labels: Any = None, index: Any = None) -> tuple[Any, ...]:
    """The minima, the maxima, and the positions of both."""
    arrays = _arrays(input, labels, index)
    return minimum(*arrays), maximum(*arrays), minimum_position(*arrays), maximum_position(*arrays)


def center_of_mass(input: Any, labels: Any = None, index: Any = None) -> Any:
    """The mean index of each region, weighted by its values, as a tuple."""
    return _points("center_of_mass", input, labels, index)


def histogram(input: Any, min: float, max: float, bins: int, labels: Any = None, index: Any = None) -> Any:
    """The counts of each region's values in even bins from `min` to `max`.

    Several regions give a NumPy array of objects. Each is a NumPy array of counts, or None if the region is empty.
    """
    if labels is None and index is not None:
        raise ValueError("index without defined labels")
    if bins < 1:
        raise ValueError(f"histogram: there must be a bin, and bins is {bins}")
    arrays = _arrays(input, labels, index)
    counts = _smelta._histogram_regions((float(min), float(max)), bins, arrays)
    if index is None:
        return counts
    sizes = np.asarray(sum_labels(np.ones_like(arrays[0], bool), *arrays[1:]))
    if counts.ndim == 1:
        return counts if sizes else None
    rows, histograms = np.asarray(counts), np.full(sizes.shape, None)
    for place in zip(*np.nonzero(sizes), strict=True):
        histograms[place] = rows[place].copy()
    return histograms
