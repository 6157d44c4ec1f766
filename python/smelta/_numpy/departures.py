"""The few of NumPy's functions that aren't just Smelta's, mostly because those follow the Array API standard."""

from collections.abc import Callable
from typing import Any

import numpy as np

import smelta

from .._smelta import Array, empty_like


def _reversed_keys(x: Array) -> Array:
    """Keys in the opposite order, except that NaN stays last, as NumPy has it in both directions."""
    return -x if x.dtype.kind in "fc" else ~x


def _sort(a: Array, *arguments: Any, descending: object = None, **options: Any) -> Array:
    if descending:
        return _reversed_keys(smelta.sort(_reversed_keys(a), *arguments, **options))
    return smelta.sort(a, *arguments, **options)


def _argsort(a: Array, *arguments: Any, descending: object = None, **options: Any) -> Array:
    return smelta.argsort(_reversed_keys(a) if descending else a, *arguments, **options)


def _top_k(a: Array, k: int, axis: int = -1, mode: str = "largest", sorted: bool = True) -> tuple[Array, Array]:
    if mode not in ("largest", "smallest"):
        raise ValueError(f"top_k: the mode must be 'largest' or 'smallest', not {mode!r}")
    positions = smelta.top_k(a if mode == "largest" else _reversed_keys(a), k, axis).indices
    values = smelta.take_along_axis(a, positions, axis)
    # Smelta's own puts NaN first.
    if smelta.isnan(values).any():
        positions = smelta.take(_argsort(a, axis, descending=mode == "largest"), range(k), axis)
        values = smelta.take_along_axis(a, positions, axis)
    return values, positions


def _real_if_possible(solve: Callable[[Array], Any]) -> Callable[..., Any]:
    """Older NumPy's eigenvalues of a real matrix are real if they all can be. The standard's are always complex."""
    if np.iscomplexobj(np.linalg.eigvals([[1.0]])):
        return solve

    def call(a: Array) -> Any:
        found = solve(a)
        values = found if isinstance(found, Array) else found.eigenvalues
        if a.dtype.kind == "c" or values.imag.any():
            return found
        return found.real if isinstance(found, Array) else found._make(part.real for part in found)

    return call


NUMPYS_WAYS: dict[str, Callable[..., Any]] = {
    "numpy.argsort": _argsort,
    # Dask learns from its `TypeError` that there are no records, and then keeps its work on the device.
    "numpy.empty_like": empty_like,
    "numpy.linalg.eig": _real_if_possible(smelta.linalg.eig),
    "numpy.linalg.eigvals": _real_if_possible(smelta.linalg.eigvals),
    "numpy.sort": _sort,
    "numpy.top_k": _top_k,
}
