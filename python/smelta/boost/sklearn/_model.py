"""What the estimators share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import NotFittedError

from ..._smelta import Array
from .. import _columns, _frames, _params
from .._booster import Booster
from .._dataset import Dataset
from .._training import InitModel, train
from ..callback import Callback, record_evaluation
from . import _arguments
from ._arguments import Columns, EvalMetrics, EvalSets, Names, OnDataset, PerSet
from ._settings import Settings, with_threads


# Stored pickles name this class and its fields, so they have to stay.
@dataclass
class Task:
    """What a kind of estimator makes of its labels: the default objective, and the metric for a custom one."""

    objective: str | None = None
    metric: str | None = None
    params: _params.Params = field(default_factory=dict)
    # Other names for metrics.
    synonyms: dict[str, str] = field(default_factory=dict)
    classes: NDArray[Any] | None = None

    def encode(self, labels: NDArray[Any]) -> NDArray[Any]:
        if self.classes is None:
            return labels
        places = {label: place for place, label in enumerate(self.classes.tolist())}
        found, codes = np.unique(labels, return_inverse=True)
        if unseen := [label for label in found.tolist() if label not in places]:
            raise ValueError(f"boost: a validation set has the label {unseen[0]!r}, and the training set doesn't")
        return np.array([places[label] for label in found.tolist()])[codes]


class LGBMModel(Settings):
    """Boosted trees for scikit-learn, as LightGBM's `LGBMModel`. Any of LightGBM's parameters may be a keyword.

    `objective` may be a function of the labels and the raw scores, and maybe the weights and the groups, that gives
    gradients and hessians. `class_weight` is a dict by label, or "balanced".
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.target_tags.required = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "fitted_")

    def _task_for(self, labels: NDArray[Any], objective: object) -> Task:
        return Task()

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        init_score: Any = None,
        group: Any = None,
        eval_set: EvalSets = None,
        eval_names: Sequence[str] | None = None,
        eval_sample_weight: PerSet = None,
        eval_class_weight: PerSet = None,
        eval_init_score: PerSet = None,
        eval_group: PerSet = None,
        eval_metric: EvalMetrics = None,
        feature_name: Names = "auto",
        categorical_feature: Columns = "auto",
        callbacks: Sequence[Callback] | None = None,
        init_model: InitModel | LGBMModel = None,
        *,
        eval_X: Any = None,
        eval_y: Any = None,
    ) -> LGBMModel:
        """Trains the model.

        Validation sets are pairs in `eval_set`, or `eval_X` and `eval_y`, which are tuples if there are several.
        `eval_metric` adds metrics: names, or functions that take what an objective does, with predictions for the raw
        scores, and give a name, a value and whether higher is better.
        """
        data, labels, params = _arguments.table(X, self, 2), _arguments.targets(y, self), self._training_params()
        task = self._task_for(labels, _params.lookup(params, "objective"))
        if task.classes is not None and hasattr(type(init_model), "classes_"):
            # A later batch may lack a class, and the others must keep their places.
            task = self._task_for(_arguments.with_classes_of(init_model, labels), _params.lookup(params, "objective"))
        if (objective := _params.lookup(params, "objective", task.objective)) is None:
            raise ValueError("boost: an LGBMModel needs an objective")
        listed = [eval_metric] if isinstance(eval_metric, str) or callable(eval_metric) else list(eval_metric or [])
        own = _params.lookup(params, "metric", task.metric if callable(objective) else objective)
        own = [own] if isinstance(own, str) else list(own or [])
        added = [task.synonyms.get(name, name) for name in listed if isinstance(name, str)]
        metrics = [name for name in added if name not in own] + own
        chosen = {"objective": OnDataset(objective) if callable(objective) else objective, "metric": metrics or None}
        params = _params.merged(params, {**task.params, **chosen})

        weight = _arguments.weights(sample_weight, self.class_weight, labels)
        training = Dataset(
            data, task.encode(labels), None, weight, group, init_score, feature_name, categorical_feature
        )
        pairs, validation = _arguments.eval_pairs(eval_set, eval_X, eval_y), []
        if eval_group is not None and len(eval_group) != len(pairs):
            raise ValueError(f"boost: eval_group has {len(eval_group)} entries for {len(pairs)} validation sets")
        for nth, (table, values) in enumerate(pairs):
            # LightGBM's classifier knows its training set only in eval_set, and that decides the set's name.
            if table is X and values is y and (eval_set is not None or task.classes is None):
                validation.append(training)
                continue
            values = _arguments.targets(values, self)
            weight = _arguments.weights(
                _arguments.of_set(eval_sample_weight, nth, "eval_sample_weight"),
                _arguments.of_set(eval_class_weight, nth, "eval_class_weight"),
                values,
            )
            sizes = _arguments.of_set(eval_group, nth, "eval_group")
            scores = _arguments.of_set(eval_init_score, nth, "eval_init_score")
            validation.append(training.create_valid(table, task.encode(values), weight, sizes, scores))

        history: dict[str, dict[str, list[float]]] = {}
        self._Booster = train(
            params,
            training,
            self.n_estimators,
            validation,
            eval_names,
            feval=[OnDataset(metric) for metric in listed if callable(metric)],
            init_model=init_model.booster_ if isinstance(init_model, LGBMModel) else init_model,
            callbacks=[*(callbacks or []), record_evaluation(history)],
        )
        self._task, self._objective, self._history = task, objective, history
        self._note_columns(data, feature_name)
        self.fitted_ = True
        return self

    def _note_columns(self, data: Any, names: Names | None) -> None:
        self.n_features_in_: int = data.shape[1]
        if names is None or isinstance(names, str):
            names = _columns.labels(data) if _columns.is_frame(data) else []
        if len(names) and all(isinstance(name, str) for name in names):
            self.feature_names_in_ = np.array(names, object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def predict(
        self,
        X: Any,
        raw_score: bool = False,
        start_iteration: int = 0,
        num_iteration: int | None = None,
        pred_leaf: bool = False,
        pred_contrib: bool = False,
        validate_features: bool = False,
        **kwargs: Any,
    ) -> Any:
        """What `Booster.predict` gives, but always on the host."""
        booster, is_lazy = self.booster_, _columns.is_dask(X)
        data = X if is_lazy else _arguments.table(X, self, 1)
        names = ["num_threads", "pred_early_stop", "predict_disable_shape_check", *_frames.OF_CELLS]
        known = _params.only(self._known(), names)
        params = with_threads(_params.merged(_params.given(known), _params.given(kwargs)))
        is_checked = not _columns.is_frame(data) and not _params.lookup(params, "predict_disable_shape_check")
        if is_checked and not is_lazy and data.shape[1] != self.n_features_in_:
            raise ValueError(
                f"boost: X has {data.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        results = booster.predict(
            data, start_iteration, num_iteration, raw_score, pred_leaf, pred_contrib, False, validate_features, **params
        )
        if is_lazy:
            return results.map_blocks(np.asarray, dtype=results.dtype, meta=np.asarray(results._meta))
        return np.array(results) if isinstance(results, Array) else results

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"boost: this {type(self).__name__} is not fitted yet: call fit first")

    @property
    def booster_(self) -> Booster:
        """The model."""
        self._check_fitted()
        return self._Booster

    @property
    def objective_(self) -> str | Callable[..., Any]:
        """The objective that was used."""
        self._check_fitted()
        objective: str | Callable[..., Any] = self._objective
        return objective

    @property
    def evals_result_(self) -> dict[str, dict[str, list[float]]]:
        """Each round's value, by validation set and metric."""
        self._check_fitted()
        return self._history

    @property
    def best_score_(self) -> dict[str, dict[str, float]]:
        """The best round's values, or without early stopping the last one's."""
        return self.booster_.best_score

    @property
    def best_iteration_(self) -> int:
        """The best round, from 1, or 0 without early stopping."""
        return self.booster_.best_iteration

    @property
    def n_estimators_(self) -> int:
        """The rounds that the model has."""
        return self.booster_.current_iteration()

    @property
    def n_iter_(self) -> int:
        """The same."""
        return self.n_estimators_

    @property
    def n_features_(self) -> int:
        """The number of columns."""
        return self.booster_.num_feature()

    @property
    def feature_name_(self) -> list[str]:
        """The columns' names, as the model has them."""
        return self.booster_.feature_name()

    @property
    def feature_importances_(self) -> NDArray[Any]:
        """Each column's, by `importance_type`."""
        return self.booster_.feature_importance(self.importance_type)
