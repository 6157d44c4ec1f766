"""Binary morphology. Any element that isn't zero counts as true."""

import operator
from typing import Any

import numpy as np

from ..._smelta import Array, _ndimage_binary, _ndimage_iterate, _ndimage_structure, _operand
from ._arguments import chosen_axes, deliver
from ._settings import origins_for

__all__ = [
    "binary_closing",
    "binary_dilation",
    "binary_erosion",
    "binary_fill_holes",
    "binary_hit_or_miss",
    "binary_opening",
    "binary_propagation",
    "generate_binary_structure",
    "iterate_structure",
]


def _binary(
    name: str,
    input: Any,
    elements: list[tuple[Any, Any]],
    iterations: int,
    mask: Any,
    output: Any,
    border: Any,
    axes: Any,
) -> Any:
    """Each element is a structure and its origin."""
    x, count = _operand(input), operator.index(iterations)
    if any(np.dtype(each.dtype).kind == "c" for each in (x, output) if isinstance(each, Array | np.ndarray)):
        raise TypeError("Complex type not supported")
    axes = chosen_axes(axes, x.ndim)
    placed = [(structure, origins_for(origin, len(axes))) for structure, origin in elements]
    return deliver(_ndimage_binary(name, x, placed, count if count > 0 else None, mask, bool(border), axes), output)


def generate_binary_structure(rank: int, connectivity: int) -> Any:
    """The centre of a box of 3 × 3 × …, and the places that differ from it along up to `connectivity` axes."""
    return _ndimage_structure(max(rank, 0), max(connectivity, 1))


def iterate_structure(structure: Any, iterations: int, origin: Any = None) -> Any:
    """The structure that does in one step what another does in so many, and with an `origin`, its own origin."""
    iterated = _ndimage_iterate(structure, max(iterations, 0))
    if origin is None or iterations < 2:
        return iterated
    return iterated, [iterations * each for each in origins_for(origin, iterated.ndim)]


def binary_erosion(
    input: Any,
    structure: Any = None,
    iterations: int = 1,
    mask: Any = None,
    output: Any = None,
    border_value: int = 0,
    origin: Any = 0,
    brute_force: bool = False,
    *,
    axes: Any = None,
) -> Any:
    """Whether everything under the structure is true. With `iterations` under 1, it repeats until nothing changes."""
    return _binary("erosion", input, [(structure, origin)], iterations, mask, output, border_value, axes)


def binary_dilation(
    input: Any,
    structure: Any = None,
    iterations: int = 1,
    mask: Any = None,
    output: Any = None,
    border_value: int = 0,
    origin: Any = 0,
    brute_force: bool = False,
    *,
    axes: Any = None,
) -> Any:
    """Whether anything under the structure's mirror image is true."""
    return _binary("dilation", input, [(structure, origin)], iterations, mask, output, border_value, axes)


def binary_opening(
    input: Any,
    structure: Any = None,
    iterations: int = 1,
    output: Any = None,
    origin: Any = 0,
    mask: Any = None,
    border_value: int = 0,
    brute_force: bool = False,
    *,
    axes: Any = None,
) -> Any:
    """An erosion and then a dilation, which remove what the structure doesn't fit in.

    >>> from smelta.scipy import ndimage
    >>> ndimage.binary_opening([0, 1, 0, 1, 1, 1]).astype(int).tolist()
    [0, 0, 0, 1, 1, 1]
    """
    return _binary("opening", input, [(structure, origin)], iterations, mask, output, border_value, axes)


def binary_closing(
    input: Any,
    structure: Any = None,
    iterations: int = 1,
    output: Any = None,
    origin: Any = 0,
    mask: Any = None,
    border_value: int = 0,
    brute_force: bool = False,
    *,
    axes: Any = None,
) -> Any:
    """A dilation and then an erosion, which fill the gaps that the structure doesn't fit in."""
    return _binary("closing", input, [(structure, origin)], iterations, mask, output, border_value, axes)


def binary_hit_or_miss(
    input: Any,
    structure1: Any = None,
    structure2: Any = None,
    output: Any = None,
    origin1: Any = 0,
    origin2: Any = None,
    *,
    axes: Any = None,
) -> Any:
    """Whether everything under the first structure is true, and nothing under the second."""
    elements = [(structure1, origin1), (structure2, origin1 if origin2 is None else origin2)]
    return _binary("hit_or_miss", input, elements, 1, None, output, False, axes)


def binary_propagation(
    input: Any,
    structure: Any = None,
    mask: Any = None,
    output: Any = None,
    border_value: int = 0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """A dilation within the mask, repeated until nothing changes."""
    return _binary("propagation", input, [(structure, origin)], 0, mask, output, border_value, axes)


def binary_fill_holes(
    input: Any, structure: Any = None, output: Any = None, origin: Any = 0, *, axes: Any = None
) -> Any:
    """The input, and the false elements that the structure's steps can't reach from outside it."""
    return _binary("fill_holes", input, [(structure, origin)], 0, None, output, True, axes)
