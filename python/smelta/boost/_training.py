"""The loop over rounds."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from . import _params
from ._booster import Booster, EvalResult, Metrics
from ._dataset import Dataset
from .callback import Callback, CallbackEnv, EarlyStopException, early_stopping


def train(
    params: Mapping[str, Any],
    train_set: Dataset,
    num_boost_round: int = 100,
    valid_sets: Sequence[Dataset] | Dataset | None = None,
    valid_names: Sequence[str] | str | None = None,
    feval: Metrics = None,
    init_model: Booster | str | os.PathLike[str] | None = None,
    keep_training_booster: bool = False,
    callbacks: Sequence[Callback] | None = None,
) -> Booster:
    """Trains a model, as LightGBM's `train` does.

    `num_iterations` in `params` wins over `num_boost_round`. The objective may be a function of the raw scores and
    the dataset that gives gradients and hessians, and `feval` one of the predictions and a dataset that gives a name,
    a value and whether higher is better. Training adds to a copy of `init_model`.
    """
    params = _params.given(params)
    objective = _params.lookup(params, "objective")
    if callable(objective):
        params = _params.merged(params, {"objective": "custom"})
    params = _params.merged(params, {"num_iterations": _params.lookup(params, "num_iterations", num_boost_round)})
    if init_model is not None and not isinstance(init_model, Booster):
        # LightGBM's own Booster will do too.
        as_text = getattr(init_model, "model_to_string", None)
        init_model = Booster(model_str=as_text()) if as_text else Booster(model_file=init_model)
    base = None if init_model is None else init_model._rounds(0, None)

    sets = [valid_sets] if isinstance(valid_sets, Dataset) else list(valid_sets or [])
    names = [valid_names] if isinstance(valid_names, str) else list(valid_names or [])
    names += ["training" if sets[nth] is train_set else f"valid_{nth}" for nth in range(len(names), len(sets))]
    named = list(zip(sets, names, strict=False))
    train_name = next((name for data, name in named if data is train_set), None)
    booster = Booster.__new__(Booster)
    booster._reset(params)
    booster._start(
        train_set, [(data, name) for data, name in named if data is not train_set], base, train_name or "training"
    )
    booster.best_iteration = 0

    # The trainer has checked these, and has their values in one form.
    checked = dict(booster._model.parameters())
    callbacks = list(callbacks or [])
    if (patience := int(checked["early_stopping_round"])) > 0:
        is_first_only, margin = checked["first_metric_only"] == "1", float(checked["early_stopping_min_delta"])
        callbacks.append(early_stopping(patience, is_first_only, _params.verbosity(params) >= 1, margin))
    callbacks.sort(key=lambda callback: getattr(callback, "order", -1))
    before = [callback for callback in callbacks if getattr(callback, "before_iteration", False)]
    after = [callback for callback in callbacks if not getattr(callback, "before_iteration", False)]

    first = booster.current_iteration()
    end = first + int(checked["num_iterations"])
    results: list[EvalResult] = []
    has_stalled = False
    for iteration in range(first, end):
        for callback in before:
            callback(CallbackEnv(booster, params, iteration, first, end, None))
        if booster.update(fobj=objective if callable(objective) else None) and not has_stalled:
            has_stalled = True
            _params.tell(params, [(False, f"round {iteration + 1} found no split that meets the limits")])
        if after or iteration == end - 1:
            results = ([] if train_name is None else booster.eval_train(feval)) + booster.eval_valid(feval)
        try:
            for callback in after:
                callback(CallbackEnv(booster, params, iteration, first, end, results))
        except EarlyStopException as stop:
            booster.best_iteration, results = stop.best_iteration + 1, stop.best_score
            break

    for data, metric, value, _ in results:
        booster.best_score.setdefault(data, {})[metric] = value
    if not keep_training_booster:
        booster.free_dataset()._source = booster._rounds(0, None)
    return booster
