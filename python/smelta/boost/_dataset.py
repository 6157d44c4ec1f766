"""Data to train or validate on."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .._smelta import _Bins, _main_name, _Model
from . import _inputs, _params

_OF_BINS = """
    bin_construct_sample_cnt categorical_feature data_random_seed feature_pre_filter max_bin max_bin_by_feature
    min_data_in_bin use_missing zero_as_missing
""".split()
# What training takes from a dataset's parameters, unless it has its own.
_INHERITED = [*_OF_BINS, "device_type", "gpu_device_id", "gpu_platform_id", "num_threads", "verbosity"]


class Dataset:
    """Features and labels, as LightGBM's `Dataset`. They are binned when they are first needed, or by `construct`.

    `data` is a NumPy array, a SciPy sparse matrix, or a Smelta array on any device. It is dropped once it has been
    binned, unless `free_raw_data` is False. A validation set takes its bins from its `reference`, or from the
    training set that it is used with.
    """

    def __init__(
        self,
        data: Any,
        label: Any = None,
        reference: Dataset | None = None,
        weight: Any = None,
        group: Any = None,
        init_score: Any = None,
        feature_name: Sequence[str] | Literal["auto"] = "auto",
        categorical_feature: Sequence[int | str] | Literal["auto"] = "auto",
        params: Mapping[str, Any] | None = None,
        free_raw_data: bool = True,
    ) -> None:
        if reference is not None and not isinstance(reference, Dataset):
            raise TypeError(f"boost: a reference must be a Dataset, not {type(reference).__name__}")
        for name, value in (("feature_name", feature_name), ("categorical_feature", categorical_feature)):
            if isinstance(value, str) and value != "auto":
                raise TypeError(f"boost: {name} must be a list or 'auto', not {value!r}")
        self.data = data
        self.reference = reference
        self.feature_name = feature_name
        self.categorical_feature = categorical_feature
        self.params = _params.given(params)
        self.free_raw_data = free_raw_data
        # It counts the changes to what a trainer has copied.
        self._version = 0
        self.set_label(label).set_weight(weight).set_group(group).set_init_score(init_score)
        self._bins: _Bins | None = None
        # The bins that were found from the data itself, which this and its validation sets share.
        self._origin: _Bins | None = None
        self._given_names: list[str] | None = None
        self._base: _Model | None = None
        self._continuing: _Bins | None = None

    def construct(self) -> Dataset:
        """Bins the data now."""
        self._prepare({}, self._base)
        return self

    def create_valid(
        self,
        data: Any,
        label: Any = None,
        weight: Any = None,
        group: Any = None,
        init_score: Any = None,
        params: Mapping[str, Any] | None = None,
    ) -> Dataset:
        """A validation set with this one's bins."""
        return Dataset(data, label, self, weight, group, init_score, params=params, free_raw_data=self.free_raw_data)

    def set_label(self, label: Any) -> Dataset:
        """Sets a label for each row."""
        self.label = None if label is None else _inputs.column(label, np.float32, "labels")
        self._version += 1
        return self

    def set_weight(self, weight: Any) -> Dataset:
        """Sets a weight for each row."""
        self.weight = None if weight is None else _inputs.column(weight, np.float32, "weights")
        self._version += 1
        return self

    def set_group(self, group: Any) -> Dataset:
        """Sets the number of rows in each query."""
        self.group = None if group is None else _inputs.group_sizes(group)
        self._version += 1
        return self

    def set_init_score(self, init_score: Any) -> Dataset:
        """Sets the raw scores that training starts from: one for each row, or an array of rows by classes."""
        self.init_score = None if init_score is None else _inputs.numbers(init_score, np.float64, "initial scores")
        self._version += 1
        return self

    def get_label(self) -> NDArray[np.float32] | None:
        """The labels."""
        return self.label

    def get_weight(self) -> NDArray[np.float32] | None:
        """The weights."""
        return self.weight

    def get_group(self) -> NDArray[np.int32] | None:
        """The number of rows in each query."""
        return self.group

    def get_init_score(self) -> NDArray[np.float64] | None:
        """The initial scores."""
        return self.init_score

    def get_feature_name(self) -> list[str]:
        """The columns' names."""
        return self._constructed().names()

    def num_data(self) -> int:
        """The number of rows."""
        return self._constructed().shape()[0]

    def num_feature(self) -> int:
        """The number of columns."""
        return self._constructed().shape()[1]

    def feature_num_bin(self, feature: int | str) -> int:
        """The bins of a column, or 0 if it can't be split."""
        column = _column_number(feature, self.get_feature_name())
        if not 0 <= column < self.num_feature():
            raise IndexError(f"boost: there is no column {column}, among {self.num_feature()}")
        return self._constructed().bins_of(column)

    def _constructed(self) -> _Bins:
        return self._bins or self._prepare({}, self._base)

    def _names(self) -> list[str] | None:
        names = getattr(self.data, "columns", None) if isinstance(self.feature_name, str) else self.feature_name
        if names is not None:
            self._given_names = [str(name) for name in names]
        return self._given_names

    def _raw(self, purpose: str) -> Any:
        if self.data is None:
            raise ValueError(
                f"boost: the Dataset has no raw data {purpose}: make it again, or with free_raw_data=False"
            )
        return _inputs.features(self.data)

    def _with_categories(self, params: _params.Params) -> _params.Params:
        """Those parameters, with the categorical columns as numbers."""
        is_automatic = isinstance(self.categorical_feature, str)
        listed = _params.lookup(params, "categorical_feature") if is_automatic else self.categorical_feature
        if isinstance(listed, str) or not isinstance(listed, Iterable):
            return params
        names = self._names() or []
        return _params.merged(params, {"categorical_feature": [_column_number(each, names) for each in listed]})

    def _training_params(self, params: _params.Params) -> _params.Params:
        inherited = {key: value for key, value in self.params.items() if _main_name(key) in _INHERITED}
        return self._with_categories(_params.merged(inherited, params))

    def _bin_own(self, changes: _params.Params) -> None:
        # Without the raw data, the trainer refuses parameters that the bins don't suit.
        if self._bins and (self.data is None or self._bins.suits(_params.pairs(self._with_categories(changes)))):
            return
        params = self._with_categories(_params.merged(self.params, changes))
        bins = _Bins(self._raw("to bin"), _params.pairs(params))
        self._bins = self._origin = bins if (names := self._names()) is None else bins.with_names(names)
        self._base = None
        self.params = _params.merged(self.params, {key: changes[key] for key in changes if _main_name(key) in _OF_BINS})
        _params.tell(params, bins.notices())

    def _bin_like(self, reference: Dataset) -> None:
        bins = reference._constructed()
        if self._origin is not reference._origin:
            self._bins = bins.like(self._raw("to bin as its reference is"))
            self._origin, self._base = reference._origin, None

    def _prepare(self, changes: _params.Params, base: _Model | None, reference: Dataset | None = None) -> _Bins:
        """The bins with all else that is known, for training with those parameters that adds to `base`."""
        if (reference := reference or self.reference) is None:
            self._bin_own(changes)
        else:
            self._bin_like(reference)
        assert self._bins is not None
        bins = self._bins
        if base is not None:
            if base is not self._base or self._continuing is None:
                self._continuing = bins.continuing(base, self._raw("for the model that training continues"))
            bins = self._continuing
        elif self.init_score is not None:
            bins = bins.with_init_score(_inputs.by_row(self.init_score, bins.shape()[0], "initial scores"))
        self._base = base
        if self.label is not None:
            bins = bins.with_label(self.label)
        if self.weight is not None:
            bins = bins.with_weight(self.weight)
        if self.group is not None:
            bins = bins.with_group(self.group.astype(np.uintp))
        if self.free_raw_data:
            self.data = None
        return bins


def _column_number(column: int | str, names: list[str]) -> int:
    if not isinstance(column, str):
        return operator.index(column)
    if column not in names:
        raise ValueError(f"boost: no column is named {column!r}")
    return names.index(column)
