"""Cross-validation."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from .._smelta import LightGBMError, _read_text, _save_text
from . import _folds, _params, _training
from ._booster import Booster, Metrics, check_dataset
from ._dataset import Dataset
from ._results import EvalResult
from ._trained import Importance
from .callback import Callback

Preprocessor = Callable[[Dataset, Dataset, dict[str, Any]], tuple[Dataset, Dataset, dict[str, Any]]]


class CVBooster:
    """The `boosters` of the folds. Any other method of `Booster` is called on each, and gives a list."""

    def __init__(self, model_file: str | os.PathLike[str] | None = None) -> None:
        self.boosters: list[Booster] = []
        self.best_iteration = -1
        if model_file is not None:
            self.model_from_string(_read_text(model_file))

    def __getattr__(self, name: str) -> Callable[..., list[Any]]:
        if name.startswith("_") or not callable(getattr(Booster, name, None)):
            raise AttributeError(f"boost: a CVBooster has no attribute {name!r}")
        return lambda *arguments, **options: [getattr(each, name)(*arguments, **options) for each in self.boosters]

    def model_from_string(self, model_str: str) -> CVBooster:
        """Replaces the models by those of `model_to_string`."""
        try:
            saved = json.loads(model_str)
            texts, best = list(saved["boosters"]), int(saved["best_iteration"])
        except (KeyError, TypeError, ValueError) as cause:
            raise LightGBMError(f"boost: this isn't a saved CVBooster: {cause}") from None
        self.boosters, self.best_iteration = [Booster(model_str=text) for text in texts], best
        return self

    def model_to_string(
        self, num_iteration: int | None = None, start_iteration: int = 0, importance_type: Importance = "split"
    ) -> str:
        """The models as JSON, in LightGBM's form."""
        texts = [each.model_to_string(num_iteration, start_iteration, importance_type) for each in self.boosters]
        return json.dumps({"boosters": texts, "best_iteration": self.best_iteration})

    def save_model(
        self,
        filename: str | os.PathLike[str],
        num_iteration: int | None = None,
        start_iteration: int = 0,
        importance_type: Importance = "split",
    ) -> CVBooster:
        """Writes that text to a file, whole or not at all."""
        _save_text(filename, self.model_to_string(num_iteration, start_iteration, importance_type))
        return self


def cv(
    params: Mapping[str, Any],
    train_set: Dataset,
    num_boost_round: int = 100,
    folds: Any = None,
    nfold: int = 5,
    stratified: bool = True,
    shuffle: bool = True,
    metrics: str | Sequence[str] | None = None,
    feval: Metrics = None,
    init_model: _training.InitModel = None,
    fpreproc: Preprocessor | None = None,
    seed: int = 0,
    callbacks: Sequence[Callback] | None = None,
    eval_train_metric: bool = False,
    return_cvbooster: bool = False,
) -> dict[str, Any]:
    """Trains on each fold in step, as LightGBM's `cv` does, and gives lists such as "valid l2-mean" and "-stdv".

    `folds` is a scikit-learn splitter, or pairs of the rows to train on and to validate on. Otherwise there are
    `nfold`, which keep queries whole, or with `stratified` the classes' shares. `fpreproc` may replace a fold's two
    datasets and its parameters. After early stopping, the lists end at the best round.
    """
    check_dataset(train_set)
    params, objective = _training.settle(params, num_boost_round)
    if metrics is not None:
        params = _params.merged(params, {"metric": metrics})
    base = _training.base_of(init_model)
    told = train_set._prepare(params, base).notices()

    model = CVBooster()
    for rows in _folds.split(train_set, _params.lookup(params, "objective"), folds, nfold, stratified, shuffle, seed):
        (training, held), own = map(train_set.subset, rows), params
        if fpreproc is not None:
            training, held, own = fpreproc(training, held, dict(params))
        booster = Booster._training(own, training, [(held, "valid")], base, told)
        model.boosters.append(booster.set_train_data_name("train"))
        told = list(booster._told)
    if not model.boosters:
        raise ValueError("boost: folds is empty")

    history: dict[str, Any] = {}

    def advance(_iteration: int, _needs_results: bool) -> list[EvalResult]:
        model.update(fobj=objective)
        by_fold = [
            (each.eval_train(feval) if eval_train_metric else []) + each.eval_valid(feval) for each in model.boosters
        ]
        results = _summed_up(by_fold)
        for result in results:
            for name, value in result._series().items():
                history.setdefault(f"{result.dataset_name} {name}", []).append(value)
        return results

    best, _ = _training.run(model, model.boosters[0], params, callbacks, 0, advance)
    if best is not None:
        model.best_iteration = best
        history = {name: values[:best] for name, values in history.items()}
        for booster in model.boosters:
            # A booster counts the rounds of the model that it continues.
            booster.best_iteration = best + (0 if base is None else base.rounds())
    return {**history, "cvbooster": model} if return_cvbooster else history


def _summed_up(by_fold: list[list[EvalResult]]) -> list[EvalResult]:
    values: dict[tuple[str, str, bool], list[float]] = {}
    for results in by_fold:
        for result in results:
            values.setdefault((result.dataset_name, result.metric_name, result.maximize), []).append(
                result.metric_value
            )
    return [
        EvalResult(data, metric, float(np.mean(each)), maximize, float(np.std(each)))
        for (data, metric, maximize), each in values.items()
    ]
