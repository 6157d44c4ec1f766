"""NumPy's ways to go through an array's elements, with writes that reach it."""

from typing import Any

import numpy as np

from .. import _smelta as native
from .._smelta import Array

__all__ = ["flatiter", "nditer", "vectorize"]


class flatiter:
    """An array's elements in row-major order, which `x.flat` gives. It can be indexed and assigned to as a vector."""

    def __init__(self, base: Array) -> None:
        self.base, self.index = base, 0

    @property
    def coords(self) -> tuple[int, ...]:
        """The index in the array of the next element."""
        return tuple(map(int, np.unravel_index(self.index, self.base.shape)))

    def copy(self) -> Array:
        """The elements as a vector."""
        return self.base.flatten()

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> "flatiter":
        return self

    def __next__(self) -> Array:
        if self.index >= self.base.size:
            raise StopIteration
        self.index += 1
        return self[self.index - 1]

    def __getitem__(self, key: Any) -> Array:
        return self.base.ravel()[key].copy()

    def __setitem__(self, key: Any, value: Any) -> None:
        x = self.base
        if x.flags.c_contiguous and isinstance(value, int | float | complex | np.generic):
            x.ravel()[key] = value
        else:
            # As in NumPy, too few values are repeated.
            x.put(native.arange(x.size, device=x.device)[key], value)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        return self.base.ravel().__array__(dtype, copy)


def _comparing(method: str) -> Any:
    return lambda self, other: getattr(self.copy(), method)(other.copy() if isinstance(other, flatiter) else other)


for _method in ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"):
    setattr(flatiter, _method, _comparing(_method))


class nditer:
    """NumPy's iterator over several arrays, whose items here are views of Smelta's."""

    def __new__(cls, op: Any, flags: Any = None, *arguments: Any, **options: Any) -> Any:
        given = op if isinstance(op, list | tuple) else [op]
        is_plain = not {"buffered", "external_loop"} & set(flags or ()) and options.keys() <= {"op_flags", "order"}
        if is_plain and len(arguments) <= 1 and all(isinstance(x, Array) for x in given):
            return super().__new__(cls)
        return np.nditer(op, flags, *arguments, **options)

    def __init__(self, op: Any, flags: Any = None, op_flags: Any = None, order: Any = "K") -> None:
        self.operands = tuple(op) if isinstance(op, list | tuple) else (op,)
        self._places: Any = np.nditer(
            list(map(_laid_out_like, self.operands)), [*(flags or ()), "multi_index"], order=order
        )
        shape = native.broadcast_shapes(*(x.shape for x in self.operands))
        self._views = [x if x.shape == shape else native.broadcast_to(x, shape) for x in self.operands]

    def __getattr__(self, name: str) -> Any:
        """NumPy's iterator keeps the place, and so has `multi_index`, `finished`, `iternext` and the like."""
        if name in ("_places", "copy", "itviews", "dtypes"):
            raise AttributeError(name)
        return getattr(self._places, name)

    @property
    def value(self) -> Any:
        """The current element of the one array, or those of each."""
        return self[0] if len(self._views) == 1 else tuple(map(self.__getitem__, range(len(self._views))))

    def __getitem__(self, operand: int) -> Array:
        return self._views[operand][(*self._places.multi_index, ...)]

    def __setitem__(self, operand: int, value: Any) -> None:
        self[operand][...] = value

    def __iter__(self) -> "nditer":
        return self

    def __next__(self) -> Any:
        next(self._places)
        return self.value

    def __enter__(self) -> "nditer":
        return self

    def __exit__(self, *exception: object) -> None:
        self._places.close()


def _laid_out_like(x: Array) -> Any:
    """Bytes whose axes run through memory as those of `x` do."""
    order = sorted(range(x.ndim), key=lambda axis: -abs(x.strides[axis]))
    host: Any = np.empty([x.shape[axis] for axis in order], bool).transpose(np.argsort(order).tolist())
    return host[(*(slice(None, None, -1 if stride < 0 else 1) for stride in x.strides), ...)]


class vectorize(np.vectorize):
    """NumPy's loop over a Python function, which runs on the host. Its results come back to the device."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        from .host import hand_over

        return hand_over(super().__call__, args, kwargs)
