"""The class of the element-wise functions, which have NumPy's options and methods."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .._smelta import Array, _Function, _HostOnly

_Result = TypeVar("_Result", covariant=True)
_Values = Array | ArrayLike


class ufunc(_Function, Generic[_Result]):
    """An element-wise function, such as `add`. It takes NumPy's `out`, `where`, `dtype` and `casting`."""

    __name__: str
    _theirs: np.ufunc
    __wrapped__: Callable[..., _Result]

    def __new__(cls, own: Callable[..., _Result], theirs: np.ufunc | None = None) -> "ufunc[_Result]":
        theirs = theirs or getattr(np, own.__name__)
        self = super().__new__(cls, own, theirs, theirs.nin)
        names = {"__module__": "smelta", "__name__": theirs.__name__, "__qualname__": theirs.__name__}
        vars(self).update(names, __doc__=own.__doc__, __wrapped__=own, _theirs=theirs)
        return self

    if TYPE_CHECKING:

        def __call__(
            self,
            *operands: _Values,
            out: Any = None,
            where: _Values = True,
            casting: str = "same_kind",
            order: str = "K",
            dtype: DTypeLike | None = None,
            subok: bool = True,
            axis: int = -1,
        ) -> _Result: ...

    def __getattr__(self, name: str) -> Any:
        """NumPy's has the facts, such as `nin` and `identity`."""
        if name == "__signature__":
            return _signature(self._theirs)
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._theirs, name)

    def _call(self, *arguments: Any, out: Any = None, **options: Any) -> Any:
        """A call with more than its operands."""
        from .ufunc_methods import call

        inputs, outs = arguments[: self.nin], arguments[self.nin :]
        if len(inputs) < self.nin or len(outs) > (self.nout if out is None else 0):
            raise TypeError(f"{self.__name__}: it takes {self.nin} operands and then at most one out for each result")
        outs = outs or (out if isinstance(out, tuple) else (out,))
        if len(outs) > self.nout:
            raise ValueError(f"{self.__name__}: it has {self.nout} results, and out has {len(outs)} arrays")
        return call(self.__name__, self.__wrapped__, *inputs, out=outs, **options)

    def _method(self, name: str, *arguments: Any, **options: Any) -> Any:
        from . import ufunc_methods

        if isinstance(out := options.get("out"), tuple) and len(out) == 1:
            options["out"] = out[0]
        try:
            if (self.nin, self.nout, self.signature) != (2, 1, None):
                raise _HostOnly(f"{self.__name__}.{name} needs a function of two elements")
            return getattr(ufunc_methods, name)(self, *arguments, **options)
        except _HostOnly:
            from .host import hand_over

        # To NumPy, an initial value of None means that not even the identity is one.
        given = {key: value for key, value in options.items() if value is not None or key == "axis"}
        operands = [argument for argument in arguments if argument is not None or name != "at"]
        return hand_over(getattr(self._theirs, name), operands, given)

    def reduce(
        self,
        array: _Values,
        axis: int | tuple[int, ...] | None = 0,
        dtype: DTypeLike | None = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = None,
        where: _Values = True,
    ) -> Any:
        """Folds some axes by this function."""
        options = {"dtype": dtype, "out": out, "keepdims": keepdims, "initial": initial, "where": where}
        return self._method("reduce", array, axis=axis, **options)

    def accumulate(self, array: _Values, axis: int = 0, dtype: DTypeLike | None = None, out: Any = None) -> Any:
        """The fold so far, at each place along an axis."""
        return self._method("accumulate", array, axis=axis, dtype=dtype, out=out)

    def reduceat(
        self, array: _Values, indices: _Values, axis: int = 0, dtype: DTypeLike | None = None, out: Any = None
    ) -> Any:
        """Folds the segments of an axis that start at `indices`."""
        return self._method("reduceat", array, indices, axis=axis, dtype=dtype, out=out)

    def outer(self, A: _Values, B: _Values, /, **options: Any) -> Any:
        """The function of each element of `A` with each of `B`."""
        return self._method("outer", A, B, **options)

    def at(self, a: Any, indices: Any, b: _Values | None = None, /) -> None:
        """Updates the elements that an index picks, in place, once for each time that it picks them."""
        self._method("at", a, indices, b)


def _signature(theirs: np.ufunc) -> Any:
    from inspect import Parameter, Signature

    options: dict[str, Any] = {"where": True} if theirs.signature is None else {}
    options |= {"axis": -1} if theirs.__name__ == "vecdot" else {}
    options |= {"casting": "same_kind", "order": "K", "dtype": None, "subok": True}
    return Signature(
        [
            *(Parameter(name, Parameter.POSITIONAL_ONLY) for name in (["x"] if theirs.nin == 1 else ["x1", "x2"])),
            Parameter("out", Parameter.POSITIONAL_OR_KEYWORD, default=None),
            *(Parameter(name, Parameter.KEYWORD_ONLY, default=value) for name, value in options.items()),
        ]
    )
