"""NumPy's functions that differ from Smelta's of the same names, or that Smelta has only through NumPy."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .. import _smelta as native
from .. import linalg
from .._creation import asarray
from .._dtypes import result_type
from .._manipulation import broadcast_arrays
from .._smelta import Array
from .._sorting import top_k
from .arguments import Operand, Values, device_of, is_host_data, operand, operands, or_flattened, parameters
from .folds import FOLDS
from .joining import cast_all
from .searching import within


def _reshape(x: Array, /, shape: Any = None, order: str = "C", copy: bool | None = None, newshape: Any = None) -> Array:
    shape = newshape if shape is None else shape
    if order not in ("C", "F"):
        raise ValueError(f"reshape: the order must be 'C' or 'F', not {order!r}")
    if order == "C":
        return native.reshape(x, shape, copy=copy)
    return native.reshape(x.T, np.atleast_1d(shape).tolist()[::-1], copy=copy).T


def _stack(arrays: Iterable[Values], /, axis: int = 0, dtype: DTypeLike | None = None) -> Array:
    return native.stack(cast_all("stack", parameters("stack", *arrays), dtype), axis)


def _take(x: Array, indices: Any, /, axis: int | None = None, mode: str = "raise") -> Array:
    x, axis = or_flattened("take", operand("take", x), axis)
    return native.take(x, within("take", indices, x.shape[axis], mode, x.device), axis)


def _isin(elements: Values, tested: Values, /, invert: bool = False) -> Array:
    return native.isin(*parameters("isin", elements, tested), invert=invert)


def _searchsorted(x: Values, values: Values, /, side: Any = "left", sorter: Any = None) -> Array:
    x, values = parameters("searchsorted", x, values)
    return native.searchsorted(x, values, side, sorter)


def _clip(x: Operand, /, min: Operand | None = None, max: Operand | None = None) -> Array:
    """Unlike the standard's, it promotes the array with its bounds."""
    x = operand("clip", x, device_of(min, max))
    min, max = (operand("clip", bound, x.device) if is_host_data(bound) else bound for bound in (min, max))
    bounds = [bound for bound in (min, max) if bound is not None]
    operands("clip", *(bound for bound in bounds if not isinstance(bound, int)))
    return native.clip(x.astype(result_type(x, *bounds), copy=False), min, max)


def _reversed_keys(x: Array) -> Array:
    """Keys in the opposite order, except that NaN stays last, as NumPy has it in both directions."""
    return -x if x.dtype.kind == "f" else ~x


def _sort(x: Array, /, axis: int | None = -1, kind: Any = None, stable: object = None, descending: Any = None) -> Array:
    return _reversed_keys(native.sort(_reversed_keys(x), axis, kind)) if descending else native.sort(x, axis, kind)


def _argsort(
    x: Array, /, axis: int | None = -1, kind: Any = None, stable: object = None, descending: Any = None
) -> Array:
    return native.argsort(_reversed_keys(x) if descending else x, axis, kind)


def _top_k(x: Array, k: int, /, axis: int = -1, mode: str = "largest") -> tuple[Array, Array]:
    if mode not in ("largest", "smallest"):
        raise ValueError(f"top_k: the mode must be 'largest' or 'smallest', not {mode!r}")
    positions = top_k(x if mode == "largest" else _reversed_keys(x), k, axis).indices
    values = native.take_along_axis(x, positions, axis)
    # Smelta's own puts NaN first.
    if native.isnan(values).any():
        positions = native.take(_argsort(x, axis, descending=mode == "largest"), range(k), axis)
        values = native.take_along_axis(x, positions, axis)
    return values, positions


def _triangle(keep: Callable[..., Array]) -> Callable[..., Array]:
    def call(x: Array, /, k: int = 0) -> Array:
        return keep(native.broadcast_to(x, x.shape * 2) if x.ndim == 1 else x, k)

    return call


def _filled_like(value: int | None) -> Callable[..., Array]:
    def call(
        x: Array, fill_value: Any = value, /, dtype: DTypeLike | None = None, shape: Any = None, device: Any = None
    ) -> Array:
        shape, dtype = x.shape if shape is None else shape, x.dtype if dtype is None else dtype
        return native.full(shape, fill_value, dtype, device=x.device if device is None else device)

    def without_value(x: Array, /, dtype: DTypeLike | None = None, shape: Any = None, device: Any = None) -> Array:
        return call(x, value, dtype, shape, device)

    return call if value is None else without_value


def _eye(rows: int, columns: int | None = None, /, k: int = 0, dtype: DTypeLike | None = None, M: Any = None) -> Array:
    return native.eye(rows, M if columns is None else columns, k, dtype)


def _may_share_memory(a: object, b: object, /, max_work: object = None) -> bool:
    return isinstance(a, Array) and isinstance(b, Array) and native._may_share_elements(a, b)


def _on_dtypes(function: Callable[..., Any]) -> Callable[..., Any]:
    """NumPy's own function, with each array's type in its place."""

    def typed(value: object) -> object:
        return value.dtype if isinstance(value, Array) else value

    def call(*arguments: Any, **options: Any) -> Any:
        return function(*map(typed, arguments), **{key: typed(value) for key, value in options.items()})

    return call


def _real_if_possible(solve: Callable[[Array], Any]) -> Callable[..., Any]:
    """Older NumPy's eigenvalues of a real matrix are real if they all can be. The standard's are always complex."""
    if np.iscomplexobj(np.linalg.eigvals([[1.0]])):
        return solve

    def call(x: Array, /) -> Any:
        found = solve(x)
        values = found if isinstance(found, Array) else found.eigenvalues
        if x.dtype.kind == "c" or values.imag.any():
            return found
        return native.real(found) if isinstance(found, Array) else linalg.EigResult(*map(native.real, found))

    return call


def _broadcast_arrays(*arrays: Values) -> Sequence[Array]:
    return broadcast_arrays(*parameters("broadcast_arrays", *arrays))


ADAPTERS: dict[str, Callable[..., Any]] = {
    **FOLDS,
    "amax": FOLDS["max"],
    "amin": FOLDS["min"],
    "argsort": _argsort,
    "asanyarray": asarray,
    "broadcast_arrays": _broadcast_arrays,
    "can_cast": _on_dtypes(np.can_cast),
    "clip": _clip,
    "empty_like": _filled_like(0),
    "eye": _eye,
    "full_like": _filled_like(None),
    "isin": _isin,
    "linalg.eig": _real_if_possible(linalg.eig),
    "linalg.eigvals": _real_if_possible(linalg.eigvals),
    "may_share_memory": _may_share_memory,
    "ones_like": _filled_like(1),
    "reshape": _reshape,
    "result_type": _on_dtypes(np.result_type),
    "searchsorted": _searchsorted,
    "shares_memory": _may_share_memory,
    "sort": _sort,
    "stack": _stack,
    "take": _take,
    "top_k": _top_k,
    "tril": _triangle(native.tril),
    "triu": _triangle(native.triu),
    "zeros_like": _filled_like(0),
}
