"""Frames as tables of numbers. The native reader says what their values mean, as it does for a file's cells."""

from __future__ import annotations

import json
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._smelta import LightGBMError, _Bins, _FrameReader, _Model
from . import _columns, _params
from ._columns import Coded, Column, Summary

_SEPARATOR = re.compile(r"[\s\x00-\x1f\x7f-\x9f]")
# The parameters for files that bear on a frame's cells too.
OF_CELLS = ["decimal_mark", "missing_values"]


@dataclass
class Layout:
    """What training found in a frame."""

    names: list[str] = field(default_factory=list)
    # The columns that are categorical by default, and those that always are. Ordered categories count as numbers.
    unordered: list[int] = field(default_factory=list)
    text: list[int] = field(default_factory=list)


def category_lists(source: _Bins | _Model) -> list[list[Any]] | None:
    lists: list[list[Any]] | None = json.loads(source.categories())
    return lists


def names_of(frame: Any) -> list[str]:
    return [str(label) for label in _columns.labels(frame)]


def stored_name(name: str) -> str:
    """As a model file holds it."""
    return _SEPARATOR.sub("_", name)


def check_names(frame: Any, expected: list[str]) -> None:
    names = names_of(frame)
    if len(names) != len(expected):
        raise LightGBMError(f"boost: the frame has {len(names)} columns, and training had {len(expected)}")
    for nth, (name, wanted) in enumerate(zip(names, expected, strict=True)):
        if stored_name(name) != stored_name(wanted):
            raise LightGBMError(f"boost: column {nth} is named {name!r}, and was {wanted!r} in training")


class Reading:
    """A frame to train on, or one like a `reference`, or else one for a `model`. A rank with no rows may have none."""

    def __init__(
        self, frame: Any, params: _params.Params, reference: _Bins | None, model: _Model | None, is_training: bool
    ) -> None:
        self._reader = _FrameReader(_params.pairs(_params.only(params, OF_CELLS)), reference, model, is_training)
        self._params, self._rows = params, 0 if frame is None else len(frame)
        # As in LightGBM, a model records a pandas frame's categories even if there are none.
        self.is_pandas = _columns.is_a(frame, "pandas", "DataFrame")
        features = [] if frame is None else self._reader.places(names_of(frame))
        self.names = [name for name, _, _ in features]
        self._block, self._columns = None, list[Column | None]()
        if frame is None:
            return
        is_coded = [self._reader.may_be_coded(nth) for nth in range(len(features))]
        is_in_order = [place for _, place, _ in features] == list(range(len(_columns.labels(frame))))
        if is_in_order and not any(is_coded) and not self._reader.missing_numbers():
            self._block = _columns.as_block(frame)
        if self._block is None:
            needed = [place if is_needed else None for _, place, is_needed in features]
            self._columns = _columns.read(frame, needed, is_coded)

    def summaries(self) -> list[tuple[str, Summary | None]]:
        """What the reader must see of each column."""
        for nth, column in enumerate(self._columns):
            if isinstance(column, np.ndarray) and self._reader.may_be_coded(nth):
                self._columns[nth] = Coded.of_numbers(column)
        columns = self._columns or [None] * len(self.names)
        summaries = [column.summary if isinstance(column, Coded) else None for column in columns]
        return list(zip(self.names, summaries, strict=True))

    def learn(self, parts: list[list[tuple[str, Summary | None]]], categorical: Collection[int | str]) -> Layout:
        """Finds the categories from each rank's summaries. Text that is `categorical` is never taken for numbers."""
        names, wanted = (
            [name for name, _ in parts[0]],
            {stored_name(each) for each in categorical if isinstance(each, str)},
        )
        listed = [nth for nth, name in enumerate(names) if nth in categorical or stored_name(name) in wanted]
        unordered, text = self._reader.learn(parts, listed)
        return Layout(names, unordered, text)

    def with_categories(self, bins: _Bins) -> _Bins:
        return bins.with_categories(self._reader, self.is_pandas)

    def table(self) -> NDArray[Any]:
        table = self._block if self._block is not None else self._stacked(self._reader.numbers(self.summaries()))
        _params.tell(self._params, self._reader.notices())
        return table

    def _stacked(self, meanings: list[NDArray[np.float64] | None]) -> NDArray[Any]:
        """`meanings` has a number for each value of each coded column."""
        is_narrow = all(np.can_cast(each.dtype, np.float32) for each in self._columns if isinstance(each, np.ndarray))
        with np.errstate(over="ignore"):
            is_narrow &= all(np.array_equal(each.astype("f"), each, True) for each in meanings if each is not None)
        table = np.zeros((self._rows, len(self._columns)), np.float32 if is_narrow else np.float64, order="F")
        missing = self._reader.missing_numbers()
        for nth, (column, numbers) in enumerate(zip(self._columns, meanings, strict=True)):
            if isinstance(column, Coded) and numbers is not None:
                # The code -1 finds the NaN at the end.
                table[:, nth] = np.take(np.append(numbers, np.nan).astype(table.dtype), column.codes)
            elif isinstance(column, np.ndarray):
                table[:, nth] = np.where(np.isin(column, missing), np.nan, column) if missing else column
        return table


def like(frame: Any, params: _params.Params, reference: _Bins | None, model: _Model | None) -> NDArray[Any]:
    """A frame to validate or predict on."""
    return Reading(frame, params, reference, model, False).table()
