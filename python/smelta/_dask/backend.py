"""What `dask.config.set({"array.backend": "smelta"})` selects, through an entry point."""

from collections.abc import Callable
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask.array.backends import ArrayBackendEntrypoint, array_creation_dispatch
from dask.core import flatten
from dask.task_spec import Task
from dask.tokenize import tokenize
from dask.utils import key_split

from .. import _smelta as native
from .._creation import asarray
from .._smelta import Array
from ..random import RandomState
from .wrapping import wraps_in


class Philox:
    """A seed that Dask can split among chunks. Dask hands it to `smelta.random.default_rng`, which reads a number."""

    def __init__(self, seed: Any = None) -> None:
        self._seed_seq = seed if isinstance(seed, np.random.SeedSequence) else np.random.SeedSequence(seed)

    def __index__(self) -> int:
        return int(self._seed_seq.generate_state(1, np.uint64)[0])


def _remade(made: Any) -> Any:
    """For an array whose name and tasks ignore its `meta`. Dask would take it for NumPy's array of that name."""
    # With more layers, it was computed from such arrays.
    if not isinstance(made._meta, Array) or len(made.dask.layers) > 1:
        return made
    name, tasks = f"{key_split(made.name)}-{tokenize(made.name, made._meta)}", dict(made.dask)
    for old in flatten(made.__dask_keys__()):
        key, task = (name, *old[1:]), tasks.pop(old)
        tasks[key] = Task(key, _chunk_like, made._meta, task.func, *task.args, **task.kwargs)
    return da.Array(tasks, name, made.chunks, meta=made._meta)


def _chunk_like(meta: Array, make: Callable[..., Array], /, *arguments: Any, **options: Any) -> Array:
    """On a worker, `meta` has landed on that worker's device."""
    with meta.device:
        return make(*arguments, **options).astype(meta.dtype, copy=False)


@wraps_in("dask.array.random", "_wrap_func")
def _draw(
    own: Any,
    rng: Any,
    funcname: str,
    *args: Any,
    size: Any = None,
    chunks: Any = "auto",
    extra_chunks: Any = (),
    **kwargs: Any,
) -> Any:
    return _remade(own(rng, funcname, *args, size=size, chunks=chunks, extra_chunks=extra_chunks, **kwargs))


def _with_example(name: str, keyword: str) -> Callable[..., Any]:
    """Dask's own function, told to make its chunks like a Smelta array."""

    def create(*arguments: Any, **options: Any) -> Any:
        if options.get(keyword) is None:
            options[keyword] = native.zeros(0, bool)
        return getattr(array_creation_dispatch.dispatch("numpy"), name)(*arguments, **options)

    create.__name__ = name
    return create


class Backend(ArrayBackendEntrypoint):
    RandomState = RandomState
    default_bit_generator = Philox

    empty = staticmethod(_with_example("empty", "meta"))
    full = staticmethod(_with_example("full", "meta"))
    ones = staticmethod(_with_example("ones", "meta"))
    zeros = staticmethod(_with_example("zeros", "meta"))

    @staticmethod
    def arange(*arguments: Any, **options: Any) -> Any:
        return _remade(_with_example("arange", "like")(*arguments, **options))

    @classmethod
    def to_backend_dispatch(cls) -> Callable[..., Array]:
        return asarray

    @classmethod
    def to_backend(cls, data: Any, **options: Any) -> Any:
        if isinstance(data._meta, Array) and not options:
            return data
        # `map_blocks` would keep `dtype` for itself.
        return data.map_blocks(partial(asarray, **options))
