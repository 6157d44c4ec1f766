"""When a dataset's raw data is binned, and how: from a table, a frame, a file or another dataset's rows."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .._smelta import LightGBMError, _Bins, _Model, _Ranks, _read_bins
from . import _columns, _frames, _inputs, _log, _params, _ranks
from ._params import Params

OF_BINS = """
    bin_construct_sample_cnt categorical_feature data_random_seed feature_pre_filter max_bin max_bin_by_feature
    min_data_in_bin use_missing zero_as_missing
""".split()
# What training takes from a dataset's parameters, unless it has its own.
_INHERITED = [*OF_BINS, "device_type", "gpu_device_id", "gpu_platform_id", "num_threads", "verbosity"]


class Binning:
    """The part of `Dataset` that keeps its bins in step with its parameters, its reference and a continued model."""

    label: NDArray[np.float32] | None
    weight: NDArray[np.float32] | None
    group: NDArray[np.int32] | None
    init_score: NDArray[np.float64] | None

    def __init__(
        self,
        data: Any,
        reference: Binning | None,
        names: list[str] | None,
        categorical_feature: Sequence[int | str] | Literal["auto"] | None,
        params: Params,
        free_raw_data: bool,
    ) -> None:
        self.data = data
        self.reference = reference
        self.categorical_feature = categorical_feature
        self.params = params
        self.free_raw_data = free_raw_data
        # The reference's rows that a subset has.
        self.used_indices: NDArray[np.uintp] | None = None
        self._given_names = names
        self._layout = _frames.Layout()
        self._bins: _Bins | None = None
        # The bins that were found from the data itself, which this and its validation sets share.
        self._origin: _Bins | None = None
        # A model that training adds to, and the bins with its scores.
        self._base: _Model | None = None
        self._continuing: _Bins | None = None
        # The ranks that are starting to train on it, and those with which it was binned.
        self._ranks: _Ranks | None = None
        self._binned_among: _Ranks | None = None
        self._is_starting = False
        # The fields that came with a file or from a subset's whole, and so give way to those of a later reading.
        self._adopted: dict[str, Any] = {}

    @contextmanager
    def _among(self, ranks: _Ranks | None) -> Iterator[None]:
        """Only within this is it binned together with other ranks: at any other time, they may not come."""
        self._ranks, self._is_starting = ranks, True
        try:
            yield
        finally:
            self._ranks, self._is_starting = None, False

    def _prepare(self, changes: Params, base: _Model | None, reference: Binning | None = None) -> _Bins:
        """The bins with all else that is known, for training with those parameters that adds to `base`."""
        bins = self._bin(changes, base, reference)
        if self._given_names is not None:
            bins = bins.with_names(self._given_names)
        if base is None and self.init_score is not None:
            bins = bins.with_init_score(_inputs.by_row(self.init_score, bins.shape()[0], "initial scores"))
        if self.label is not None:
            bins = bins.with_label(self.label)
        if self.weight is not None:
            bins = bins.with_weight(self.weight)
        if self.group is not None:
            bins = bins.with_group(self.group.astype(np.uintp))
        return bins

    def _constructed(self) -> _Bins:
        if self._bins is None:
            self._prepare({}, self._base)
        assert self._bins is not None
        return self._bins

    def _training_params(self, params: Params) -> Params:
        params = _params.merged(_params.only(self.params, _INHERITED), params)
        if self.reference is not None:
            return self.reference._training_params(params)
        if _inputs.is_path(self.data):
            # The reader has added the text columns, and the bins remember them all.
            return _params.without(params, ["categorical_feature"])
        return self._with_categories(params)

    def _reads_a_file(self) -> bool:
        return _inputs.is_path(self.data) or (self.reference is not None and self.reference._reads_a_file())

    def _bin(self, changes: Params, base: _Model | None, reference: Binning | None) -> _Bins:
        """The bins, with the scores of any `base`."""
        if self.used_indices is not None:
            self._bin_subset(self.used_indices, changes, base, reference)
        elif (reference := reference or self.reference) is not None:
            changes = _params.merged(_params.only(reference.params, _params.OF_FILES), changes)
            self._bin_like(reference, changes, base)
        elif not self._suits(changes, base):
            self._bin_own(changes, base)
        assert self._bins is not None
        if base is not None and (base is not self._base or self._continuing is None):
            table = self._table(self._origin, base, changes, "for the model that training continues")
            self._continuing = self._bins.continuing(base, table)
        self._base = base
        # A path takes no room, and lets the file be read again.
        if self.free_raw_data and not _inputs.is_path(self.data):
            self.data = None
        return self._bins if base is None or self._continuing is None else self._continuing

    def _suits(self, changes: Params, base: _Model | None) -> bool:
        if self._bins is None:
            return False
        if self.data is None:
            # The trainer refuses parameters that the bins don't suit.
            return True
        if self._is_starting and self._ranks is not self._binned_among:
            return False
        if _inputs.is_path(self.data):
            watched = [*_params.OF_FILES, "categorical_feature"]
            if base is not self._base or self._would_change(changes, watched):
                return False
            return self._bins.suits(_params.pairs(_params.without(changes, watched)))
        # A frame's codes must be those of the model that is continued.
        if _columns.is_frame(self.data):
            if (base is not None and base is not self._base) or self._would_change(changes, _frames.OF_CELLS):
                return False
        return self._bins.suits(_params.pairs(self._with_categories(_params.without(changes, _params.OF_FILES))))

    def _would_change(self, changes: Params, names: list[str]) -> bool:
        own = _params.only(self.params, names)
        return _params.merged(own, _params.only(changes, names)) != own

    def _bin_own(self, changes: Params, base: _Model | None) -> None:
        params = _params.merged(self.params, changes)
        if _inputs.is_path(self.data):
            if self._ranks is not None:
                raise LightGBMError(
                    "boost: with comm, the training data can't be a path: read it into a frame or an array"
                )
            bins = self._read(self._with_listed(params), None, base)
        else:
            table, learnt = self._learn(params, base)
            reading, self._layout = learnt or (None, self._layout)
            asked = _params.lookup(params, "categorical_feature", [])
            # Training's parameters may be meant for a validation set that is a file.
            params = self._with_categories(_params.merged(self.params, _params.without(changes, _params.OF_FILES)))
            self._warn_of_ignored(asked, _params.lookup(params, "categorical_feature", []))
            bins = _Bins(
                table, _params.pairs(_params.without(params, _frames.OF_CELLS if reading else [])), self._ranks
            )
            if reading is not None:
                bins = reading.with_categories(bins.with_names(self._given_names or self._layout.names))
            self._base, self._continuing = base, None if base is None else bins.continuing(base, table)
            _params.tell(params, bins.notices())
        self._binned_among = self._ranks
        self._bins = self._origin = bins if self._given_names is None else bins.with_names(self._given_names)
        self.params = _params.merged(self.params, _params.only(changes, [*OF_BINS, *_params.OF_FILES]))

    def _learn(
        self, params: Params, base: _Model | None
    ) -> tuple[_inputs.Features, tuple[_frames.Reading, _frames.Layout] | None]:
        """The raw data as a table, and what was found in it if it is a frame."""
        data = self._raw("to bin")
        if self._ranks is not None:
            return _ranks.pooled(self._ranks, data, params, self._listed_in_frame(params), base)
        if not _columns.is_frame(data):
            return _inputs.features(data), None
        reading = _frames.Reading(data, params, None, base, True)
        layout = reading.learn([reading.summaries()], self._listed_in_frame(params))
        return _inputs.features(reading.table()), (reading, layout)

    def _warn_of_ignored(self, asked: Any, used: Any) -> None:
        names, taken = (
            [_frames.stored_name(name) for name in self._given_names or self._layout.names],
            _columns_in(used),
        )
        for each in [] if _params.text(asked) == "auto" else _columns_in(asked):
            key = _frames.stored_name(each) if isinstance(each, str) else each
            if (names.index(key) if isinstance(key, str) and key in names else key) not in taken:
                _log.warn(
                    f"column {each!r} isn't categorical, since the Dataset's own list or its frame's categories win "
                    "over the parameter categorical_feature: list every such column in the Dataset, or in fit"
                )
                return

    def _bin_like(self, reference: Binning, changes: Params, base: _Model | None) -> None:
        if reference._bins is None:
            reference._bin(changes, base, None)
        bins, is_stale = reference._constructed(), self._origin is not reference._origin
        shared = _params.only(changes, _params.OF_FILES)
        if _inputs.is_path(self.data):
            if is_stale or base is not self._base:
                self._bins = self._read(_params.merged(shared, self.params), bins, base)
        elif is_stale:
            self._bins = bins.like(self._table(reference._origin, None, shared, "to bin as its reference is"))
            self._continuing = None
        self._origin = reference._origin

    def _bin_subset(self, rows: NDArray[np.uintp], changes: Params, base: _Model | None, like: Binning | None) -> None:
        whole = self.reference
        assert whole is not None
        bins = whole._bin(changes, base, like)
        if self._origin is whole._origin and base is self._base:
            return
        count = bins.shape()[0]
        if len(rows) and rows[-1] >= count:
            raise LightGBMError(f"boost: the subset has row {rows[-1]}, and the data has {count} rows")
        # This checks the whole's fields against its rows.
        whole._prepare(changes, base, like)
        self._bins = self._continuing = bins.subset(rows)
        self._origin, self._base, self._given_names = whole._origin, base, self._given_names or whole._given_names
        scores, group = whole.init_score, whole.group
        if scores is not None and scores.size > count:
            scores = _inputs.by_row(scores, count, "initial scores").reshape(count, -1)
        if group is not None:
            group = np.unique(np.repeat(np.arange(len(group)), group)[rows], return_counts=True)[1].astype(np.int32)
        fields = {"label": whole.label, "weight": whole.weight, "init_score": scores}
        self._adopt(group=group, **{name: None if each is None else each[rows] for name, each in fields.items()})

    def _read(self, params: Params, reference: _Bins | None, base: _Model | None) -> _Bins:
        has_labels = self.label is not self._adopted.get("label")
        bins, label, weight, group, scores = _read_bins(self.data, _params.pairs(params), reference, base, has_labels)
        self._adopt(label=label, weight=weight, group=group, init_score=scores)
        self._base, self._continuing = base, bins
        _params.tell(params, bins.notices())
        return bins

    def _adopt(self, **fields: Any) -> None:
        for name, values in fields.items():
            if getattr(self, name) is self._adopted.get(name):
                vars(self)[name] = values
        self._adopted = fields

    def _raw(self, purpose: str) -> Any:
        if self.data is None:
            raise LightGBMError(
                f"boost: the Dataset has no raw data {purpose}: make it again, or with free_raw_data=False"
            )
        return self.data

    def _table(self, origin: _Bins | None, base: _Model | None, shared: Params, purpose: str) -> _inputs.Features:
        data = self._raw(purpose)
        if origin and _inputs.is_blank(data):
            return np.empty((0, origin.shape()[1]))
        if origin and _columns.is_frame(data):
            data = _frames.like(data, _params.merged(shared, self.params), origin, base)
        return _inputs.features(data)

    def _listed(self, params: Params) -> list[int | str]:
        """The categorical columns that the user has named."""
        listed = self.categorical_feature
        if listed is None or isinstance(listed, str):
            listed = _params.lookup(params, "categorical_feature", [])
        return _columns_in(listed)

    def _listed_in_frame(self, params: Params) -> list[int | str]:
        names = self._given_names or []
        return [names.index(each) if isinstance(each, str) and each in names else each for each in self._listed(params)]

    def _with_listed(self, params: Params) -> Params:
        """Those parameters, with the categorical columns as a file's reader takes them."""
        listed = self._listed_in_frame(params)
        prefix = "name:" if any(isinstance(each, str) for each in listed) else ""
        return _params.merged(params, {"categorical_feature": prefix + _params.text(listed)}) if listed else params

    def _with_categories(self, params: Params) -> Params:
        """Those parameters, with the categorical columns as numbers."""
        layout, is_automatic = self._layout, isinstance(self.categorical_feature, str)
        listed = layout.unordered if is_automatic and layout.unordered != layout.text else self._listed(params)
        if not listed and not layout.text and is_automatic:
            return params
        columns = {column_number(each, self._given_names or layout.names) for each in listed}
        return _params.merged(params, {"categorical_feature": sorted(columns.union(layout.text))})


def _columns_in(listed: Any) -> list[int | str]:
    if not isinstance(listed, str):
        columns = list(listed) if isinstance(listed, Iterable) else [listed]
        if any(isinstance(each, bool | np.bool_) for each in columns):
            raise TypeError("boost: categorical_feature takes columns' numbers or names, not a mask of truths")
        return columns
    words = [word.strip() for word in listed.removeprefix("name:").split(",") if word.strip()]
    return [int(word) if word.isdecimal() and not listed.startswith("name:") else word for word in words]


def column_number(column: int | str, names: list[str]) -> int:
    if not isinstance(column, str):
        return operator.index(column)
    stored = [_frames.stored_name(name) for name in names]
    if _frames.stored_name(column) not in stored:
        raise LightGBMError(f"boost: no column is named {column!r}")
    return stored.index(_frames.stored_name(column))
