"""The end of a task, which is where fusion stops.

Dask takes a task's result for finished work that holds only its own bytes. A pending array holds its inputs, and a view
all of its base. So each array of a result is computed into a buffer of its own, as part of the task.
"""

from collections.abc import Callable, Mapping
from typing import Any
from weakref import WeakValueDictionary

from .. import _smelta as native
from .._smelta import Array

Task = Callable[[Mapping[Any, Any]], Any]

# Reductions pass on a few arrays in a dict or a tuple. A bag's partition may have millions of items and no array.
_FEW_ITEMS = 16
_DEPTH = 2

# Arrays that are known to be no views, by `id`, which saves copying them.
_whole: WeakValueDictionary[int, Array] = WeakValueDictionary()


def mark_whole(x: Array) -> Array:
    _whole[id(x)] = x
    return x


def finishing(task: Task) -> Task:
    """The task, followed by the pending work of its result."""
    # Otherwise it is an alias or data, which the graph holds anyway.
    return _Finishing(task) if hasattr(task, "func") else task


class _Finishing:
    def __init__(self, task: Task) -> None:
        self._task = task

    def __getattr__(self, name: str) -> Any:
        return getattr(self._task, name)

    def __call__(self, inputs: Mapping[Any, Any]) -> Any:
        arrays: list[Array] = []
        result = _detached(self._task(inputs), arrays, _DEPTH)
        if arrays:
            native.eval(*arrays)
            native.synchronize()
        return result


def _detached(value: Any, arrays: list[Array], depth: int) -> Any:
    """The value with its arrays replaced by ones that are no views, which are added to `arrays`."""
    kind = type(value)
    if issubclass(kind, Array):
        arrays.append(value if id(value) in _whole else mark_whole(_copy(value)))
        return arrays[-1]
    if kind not in (dict, list, tuple) or depth == 0:
        return value
    items, before = value.values() if kind is dict else value, len(arrays)
    if len(items) > _FEW_ITEMS and not isinstance(next(iter(items)), Array):
        return value
    # All at once, since another task may be adding to it.
    items = [_detached(item, arrays, depth - 1) for item in tuple(items)]
    if len(arrays) == before:
        return value
    return dict(zip(value, items, strict=True)) if kind is dict else kind(items)


def _copy(x: Array) -> Array:
    """Unlike `x.copy()`, it never shares a buffer. It fuses with the pending work of `x`."""
    return x | x if x.dtype.kind == "b" else +x
