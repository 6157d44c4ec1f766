"""Data to train or validate on."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .._smelta import LightGBMError
from . import _frames, _inputs, _params
from ._binning import OF_BINS, Binning, column_number

_FIELDS = ("label", "weight", "group", "init_score")


class Dataset(Binning):
    """Features and labels, as LightGBM's `Dataset`. They are binned when they are first needed, or by `construct`.

    `data` is a NumPy array or a list of them, a pandas, Polars or Arrow frame, a sparse matrix, a Smelta array
    on any device, or the path of a file. It is dropped once it has been binned, unless `free_raw_data` is False.
    A validation set takes its bins from its `reference`, or from the training set that it is used with.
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
        _check_list("categorical_feature", categorical_feature)
        super().__init__(data, reference, None, categorical_feature, _params.given(params), free_raw_data)
        # It counts the changes to what a trainer has copied.
        self._version = 0
        self.set_feature_name(feature_name)
        self.set_label(label).set_weight(weight).set_group(group).set_init_score(init_score)

    @property
    def feature_name(self) -> list[str] | Literal["auto"]:
        """The columns' names, once they are known."""
        return self.get_feature_name() if self._bins else self._given_names or "auto"

    @feature_name.setter
    def feature_name(self, names: Sequence[str] | Literal["auto"]) -> None:
        self.set_feature_name(names)

    @property
    def pandas_categorical(self) -> list[list[Any]] | None:
        """The values of each column of categories, in the order of their codes, once the data is binned."""
        return None if self._origin is None else _frames.category_lists(self._origin)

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

    def subset(self, used_indices: Iterable[int], params: Mapping[str, Any] | None = None) -> Dataset:
        """Those rows, in rising order, with this one's bins."""
        rows = np.sort(used_indices if isinstance(used_indices, np.ndarray) else np.array(list(used_indices)))
        if rows.ndim != 1 or not rows.size or rows.dtype.kind not in "iu" or rows[0] < 0:
            raise LightGBMError("boost: a subset needs a list of rows: whole numbers from 0, and one at least")
        part = self.create_valid(None, params=self.params if params is None else params)
        part.used_indices, part.categorical_feature = rows.astype(np.uintp), self.categorical_feature
        return part

    def set_reference(self, reference: Dataset) -> Dataset:
        """Takes the bins from another dataset."""
        if not isinstance(reference, Dataset):
            raise TypeError(f"boost: a reference must be a Dataset, not {type(reference).__name__}")
        if self.get_ref_chain().isdisjoint(reference.get_ref_chain()):
            self._unbin("for another reference")
            self.reference = reference
        return self

    def get_ref_chain(self, ref_limit: int = 100) -> set[Dataset]:
        """This dataset, its reference, that one's, and so on."""
        chain = [self]
        while len(chain) < ref_limit and isinstance(chain[-1].reference, Dataset):
            chain.append(chain[-1].reference)
        return set(chain)

    def set_categorical_feature(self, categorical_feature: Sequence[int | str] | Literal["auto"]) -> Dataset:
        """Sets the categorical columns, by number or by name. "auto" changes nothing."""
        _check_list("categorical_feature", categorical_feature)
        is_automatic = isinstance(self.categorical_feature, str)
        if not isinstance(categorical_feature, str) and (is_automatic or list(categorical_feature) != self._listed({})):
            self._unbin("for other categorical columns")
            self.categorical_feature = categorical_feature
        return self

    def _unbin(self, purpose: str) -> None:
        self._raw(purpose)
        self._bins = self._origin = self._continuing = None
        self._version += 1

    def set_feature_name(self, feature_name: Sequence[str] | Literal["auto"] | None) -> Dataset:
        """Names the columns. "auto" changes nothing."""
        _check_list("feature_name", feature_name)
        if feature_name is not None and not isinstance(feature_name, str):
            names = [str(name) for name in feature_name]
            if self._bins is not None:
                self._bins = self._bins.with_names(names)
                # Categorical columns may have been listed under the old names.
                if (old := self._given_names or self._layout.names) and not isinstance(self.categorical_feature, str):
                    self.categorical_feature = [column_number(each, old) for each in self._listed({})]
            self._given_names = names
        return self

    def set_field(self, field_name: str, data: Any) -> Dataset:
        """Sets "label", "weight", "group" or "init_score"."""
        getattr(self, f"set_{_field(field_name)}")(data)
        return self

    def get_field(self, field_name: str) -> NDArray[Any] | None:
        """One of those fields. As in LightGBM, "group" gives the queries' bounds here, and not their sizes."""
        values: NDArray[Any] | None = getattr(self, f"get_{_field(field_name)}")()
        if field_name == "group" and values is not None:
            return np.concatenate([[0], np.cumsum(values)]).astype(np.int32)
        return values

    def set_label(self, label: Any) -> Dataset:
        """Sets a label for each row."""
        return self._set("label", None if label is None else _inputs.column(label, np.float32, "labels"))

    def set_weight(self, weight: Any) -> Dataset:
        """Sets a weight for each row."""
        return self._set("weight", None if weight is None else _inputs.column(weight, np.float32, "weights"))

    def set_group(self, group: Any) -> Dataset:
        """Sets the number of rows in each query."""
        return self._set("group", None if group is None else _inputs.group_sizes(group))

    def set_init_score(self, init_score: Any) -> Dataset:
        """Sets the raw scores that training starts from: one for each row, or an array of rows by classes."""
        scores = None if init_score is None else _inputs.numbers(init_score, np.float64, "initial scores")
        return self._set("init_score", scores)

    def _set(self, field_name: str, values: NDArray[Any] | None) -> Dataset:
        vars(self)[field_name] = values
        self._version += 1
        return self

    def __setattr__(self, name: str, value: Any) -> None:
        # Scripts also write `data.label = series`.
        if name in _FIELDS:
            self.set_field(name, value)
        else:
            super().__setattr__(name, value)

    def get_label(self) -> NDArray[np.float32] | None:
        """The labels."""
        return self._with_fields().label

    def get_weight(self) -> NDArray[np.float32] | None:
        """The weights."""
        return self._with_fields().weight

    def get_group(self) -> NDArray[np.int32] | None:
        """The number of rows in each query."""
        return self._with_fields().group

    def get_init_score(self) -> NDArray[np.float64] | None:
        """The initial scores."""
        return self._with_fields().init_score

    def _with_fields(self) -> Dataset:
        if self.used_indices is not None or _inputs.is_path(self.data):
            self._constructed()
        return self

    def get_data(self) -> Any:
        """The raw data, if it hasn't been dropped."""
        if self.used_indices is not None and isinstance(self.reference, Dataset):
            return _inputs.take_rows(self.reference.get_data(), self.used_indices)
        return self._raw("to give")

    def get_params(self) -> dict[str, Any]:
        """Those of its parameters that bear on reading and binning."""
        return _params.only(self.params, [*OF_BINS, *_params.OF_FILES, "enable_bundle", "is_enable_sparse"])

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
        column = column_number(feature, self.get_feature_name())
        if not 0 <= column < self.num_feature():
            raise IndexError(f"boost: there is no column {column}, among {self.num_feature()}")
        return self._constructed().bins_of(column)


def _check_list(name: str, value: object) -> None:
    if isinstance(value, str) and value != "auto":
        raise TypeError(f"boost: {name} must be a list or 'auto', not {value!r}")


def _field(name: str) -> str:
    if name not in _FIELDS:
        raise LightGBMError(f"boost: a Dataset has no field {name!r}, only {', '.join(_FIELDS)}")
    return name
