"""The arguments of `fit` and `predict`, checked as scikit-learn expects and turned into those of `train`."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import assert_all_finite, check_array, column_or_1d
from sklearn.utils.class_weight import compute_sample_weight

from ..._smelta import Array, _Sparse
from .. import _columns, _inputs
from .._dataset import Dataset

EvalSets = Sequence[tuple[Any, Any]] | tuple[Any, Any] | None
EvalMetrics = str | Callable[..., Any] | Sequence[str | Callable[..., Any]] | None
# Something for each validation set, in a list or by its number.
PerSet = Sequence[Any] | Mapping[int, Any] | None
Names = Sequence[str] | Literal["auto"]
Columns = Sequence[int | str] | Literal["auto"]


def table(data: Any, estimator: object, least_rows: int) -> Any:
    if _columns.is_frame(data) or isinstance(data, _Sparse) or (isinstance(data, Array) and data.ndim == 2):
        return data
    options = {"accept_sparse": ["csr", "csc"], "ensure_all_finite": False, "ensure_min_samples": least_rows}
    return check_array(data, estimator=estimator, input_name="X", **options)


def targets(values: Any, estimator: object) -> NDArray[Any]:
    if values is None:
        raise ValueError(f"boost: {type(estimator).__name__} requires y to be passed, but the target y is None")
    labels: NDArray[Any] = column_or_1d(values if _inputs.is_sparse(values) else np.asarray(values), warn=True)
    assert_all_finite(labels, input_name="y")
    return labels


def with_classes_of(classifier: Any, labels: NDArray[Any]) -> NDArray[Any]:
    """The labels, and one of each class of a classifier that training continues."""
    if unseen := set(labels.tolist()) - set(classifier.classes_.tolist()):
        raise ValueError(f"boost: y has the label {min(unseen)!r}, which is none of init_model's classes")
    return np.concatenate([labels, classifier.classes_])


def weights(given: Any, class_weight: Any, labels: NDArray[Any]) -> NDArray[np.float64] | None:
    """Each row's own weight, times its class's."""
    own = None
    if given is not None:
        own = _inputs.column(np.full(len(labels), given) if np.isscalar(given) else given, np.float64, "weights")
        if len(own) != len(labels):
            raise ValueError(f"boost: there are {len(own)} weights for {len(labels)} labels")
    if class_weight is None:
        return own
    if isinstance(class_weight, Mapping):
        # A fold may lack a class.
        classes, codes = np.unique(labels, return_inverse=True)
        by_class = np.array([class_weight.get(label, 1.0) for label in classes.tolist()], np.float64)[codes]
    else:
        by_class = compute_sample_weight(class_weight, labels)
    return by_class if own is None else own * by_class


def eval_pairs(eval_set: EvalSets, tables: Any, labels: Any) -> list[tuple[Any, Any]]:
    if tables is None and labels is None:
        is_one_pair = isinstance(eval_set, tuple) and len(eval_set) == 2 and not isinstance(eval_set[0], tuple)
        listed: Any = [eval_set] if is_one_pair else eval_set or []
        return [(data, values) for data, values in listed]
    if eval_set is not None:
        raise ValueError("boost: give eval_set, or eval_X and eval_y, but not both")
    if tables is None or labels is None:
        raise ValueError("boost: eval_X and eval_y must be given together")
    if isinstance(tables, tuple) != isinstance(labels, tuple) or (
        isinstance(tables, tuple) and len(tables) != len(labels)
    ):
        raise ValueError("boost: if one of eval_X and eval_y is a tuple, the other must be one of the same length")
    return list(zip(tables, labels, strict=True)) if isinstance(tables, tuple) else [(tables, labels)]


def of_set(values: PerSet, nth: int, name: str) -> Any:
    if values is None:
        return None
    if isinstance(values, Mapping):
        return values.get(nth)
    if not isinstance(values, list | tuple):
        raise TypeError(f"boost: {name} must be a list or a dict, with an entry for each validation set")
    return values[nth] if nth < len(values) else None


@dataclass
class OnDataset:
    """A function of the labels, the predictions, and maybe the weights and the groups, as `train` calls it."""

    function: Callable[..., Any]

    def __post_init__(self) -> None:
        parameters = inspect.signature(self.function).parameters.values()
        self._count = sum(each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD) for each in parameters)
        if not 2 <= self._count <= 4:
            raise TypeError(f"boost: an objective or a metric takes 2, 3 or 4 arguments, not {self._count}")

    def __call__(self, predictions: NDArray[np.float64], data: Dataset) -> Any:
        return self.function(*(data.get_label(), predictions, data.get_weight(), data.get_group())[: self._count])
