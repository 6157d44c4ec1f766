"""Reductions, in which absent elements count as zeros."""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np

import smelta

from ..._smelta import Array, _Matrix
from . import _arguments
from ._arithmetic import Arithmetic
from ._conversions import delivered


class Reductions(Arithmetic):
    def _axis(self, axis: Any) -> int | None:
        """The one axis to reduce, or None for all."""
        axes = range(self.ndim) if axis is None else axis if isinstance(axis, tuple) else (axis,)
        if not all(-self.ndim <= operator.index(each) < self.ndim for each in axes):
            raise np.exceptions.AxisError(f"sparse: the axis {axis} is out of range for the shape {self.shape}")
        if not axes or len(distinct := {operator.index(each) % self.ndim for each in axes}) < len(axes):
            raise ValueError(f"sparse: the axes {axis} must be distinct, and at least one")
        return None if len(distinct) == self.ndim else distinct.pop()

    def _along(self, results: Array, axis: int) -> Any:
        return results if self._is_array else _arguments.as_matrix(smelta.expand_dims(results, axis))

    def sum(self, axis: Any = None, dtype: Any = None, out: Any = None) -> Any:
        """The sum of all elements, or along an axis."""
        own = self if dtype is None else self.astype(dtype, copy=False)
        if (axis := self._axis(axis)) is None:
            are_summed = own.dtype.kind in "fc" and own.nnz == own._data.size
            return delivered((own if are_summed else own._without_duplicates())._data.sum(dtype=dtype), out)
        sums = own._matrix().reduce("sum", axis)
        return delivered(self._along(sums if dtype is None else sums.astype(dtype), axis), out)

    def mean(self, axis: Any = None, dtype: Any = None, out: Any = None) -> Any:
        """The mean of all elements, or along an axis."""
        if (axis := self._axis(axis)) is None:
            own = self if self.dtype.kind in "fc" else self.astype(float)
            means = own.sum() / float(math.prod(self.shape))
        else:
            means = self._matrix().reduce("mean", axis)
        means = means if dtype is None else means.astype(dtype)
        return delivered(means if axis is None else self._along(means, axis), out)

    def _extreme(self, name: str, axis: Any, out: Any, explicit: bool) -> Any:
        """`name` is max, min, nanmax or nanmin."""
        if out is not None or explicit:
            raise NotImplementedError(f"{name}: a sparse matrix takes neither out nor explicit")
        if (axis := self._axis(axis)) is None:
            data = self._without_duplicates()._data
            zeros = smelta.zeros(int(data.size < math.prod(self.shape)), self.dtype, device=self.device)
            return getattr(smelta, name)(smelta.concat([data, zeros]))
        if name.startswith("nan") and self.dtype.kind == "f":
            worst = -math.inf if name == "nanmax" else math.inf
            numbers = self._mapped(lambda data: smelta.where(smelta.isnan(data), worst, data))
            nans = self._mapped(smelta.isnan)._matrix().reduce("sum", axis)
            results = smelta.where(nans == self.shape[axis], math.nan, numbers._matrix().reduce(name[3:], axis))
        else:
            results = self._matrix().reduce(name[-3:], axis)
        line = _Matrix.from_dense(smelta.expand_dims(results, 0 if self._is_array else axis))
        return self._like(line, "coo", self._is_array)

    def max(self, axis: Any = None, out: Any = None, *, explicit: bool = False) -> Any:
        """The greatest element, or as COO the greatest along an axis."""
        return self._extreme("max", axis, out, explicit)

    def min(self, axis: Any = None, out: Any = None, *, explicit: bool = False) -> Any:
        """The least element, or as COO the least along an axis."""
        return self._extreme("min", axis, out, explicit)

    def nanmax(self, axis: Any = None, out: Any = None, *, explicit: bool = False) -> Any:
        """As `max`, but passing over NaNs."""
        return self._extreme("nanmax", axis, out, explicit)

    def nanmin(self, axis: Any = None, out: Any = None, *, explicit: bool = False) -> Any:
        """As `min`, but passing over NaNs."""
        return self._extreme("nanmin", axis, out, explicit)

    def _place(self, name: str, axis: Any, out: Any, explicit: bool) -> Any:
        if out is not None or explicit:
            raise NotImplementedError(f"{name}: a sparse matrix takes neither out nor explicit")
        matrix = self._matrix()
        if (axis := self._axis(axis)) is not None:
            return self._along(matrix.reduce(name, axis), axis)
        row = getattr(smelta, name)(matrix.reduce(name[3:], 1))
        return row * self.shape[-1] + matrix.reduce(name, 1)[row]

    def argmax(self, axis: Any = None, out: Any = None, *, explicit: bool = False) -> Any:
        """The row-major position of the first greatest element, or its index along an axis."""
        return self._place("argmax", axis, out, explicit)

    def argmin(self, axis: Any = None, out: Any = None, *, explicit: bool = False) -> Any:
        """The row-major position of the first least element, or its index along an axis."""
        return self._place("argmin", axis, out, explicit)

    def count_nonzero(self, axis: Any = None) -> Any:
        """The number of elements that aren't zero, in all or along an axis."""
        if (axis := self._axis(axis)) is None:
            return smelta.count_nonzero(self._without_duplicates()._data)
        return self._mapped(lambda data: data != 0)._matrix().reduce("sum", axis)

    def getnnz(self, axis: Any = None) -> Any:
        """The number of stored entries, in all or along an axis."""
        if (axis := self._axis(axis)) is None:
            return self.nnz
        return self._with_data(smelta.ones_like(self._data, np.int64))._matrix().reduce("sum", axis)

    def diagonal(self, k: int = 0) -> Array:
        """The elements on the diagonal that is `k` above the main one."""
        if self._is_vector:
            raise ValueError("diagonal: it needs two axes")
        return self._matrix().diagonal(k)

    def trace(self, offset: int = 0) -> Array:
        """The sum of a diagonal."""
        return self.diagonal(offset).sum()
