"""The loop over rounds."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from .._smelta import _Model, _Ranks
from . import _params, _ranks, _snapshots
from ._booster import Booster, Metrics, Objective
from ._dataset import Dataset
from ._results import EvalResult
from .callback import Callback, CallbackEnv, EarlyStopException, early_stopping

if TYPE_CHECKING:
    from ._cv import CVBooster

InitModel = Booster | str | os.PathLike[str] | None


def train(
    params: Mapping[str, Any],
    train_set: Dataset,
    num_boost_round: int = 100,
    valid_sets: Sequence[Dataset] | Dataset | None = None,
    valid_names: Sequence[str] | str | None = None,
    feval: Metrics = None,
    init_model: InitModel = None,
    keep_training_booster: bool = False,
    callbacks: Sequence[Callback] | None = None,
    *,
    comm: Any = None,
) -> Booster:
    """Trains a model, as LightGBM's `train` does.

    `num_iterations` in `params` wins over `num_boost_round`. The objective may be a function of the raw scores and
    the dataset that gives gradients and hessians, and `feval` one of the predictions and a dataset that gives a name,
    a value and whether higher is better. Training adds to a copy of `init_model`.

    With an mpi4py communicator as `comm`, every rank calls this with its own rows, and gets the model that one machine
    would train on all of them, in the ranks' order. The parameters `snapshot_freq`, `output_model` and `resume` save
    a run and go on with it, as on the command line.
    """
    ranks = _ranks.ranks_of(comm)
    with _ranks.together(ranks):
        params, objective = settle(params, num_boost_round)
        snapshots = _snapshots.Snapshots(params, ranks)
        params = _params.without(params, _snapshots.KEYS) if snapshots.are_wanted else params
        booster, has_train_results = _start(params, train_set, valid_sets, valid_names, init_model, ranks)
        booster._check_metrics(feval)
        first, has_stalled = booster.current_iteration(), False

        def advance(iteration: int, needs_results: bool) -> list[EvalResult]:
            nonlocal has_stalled
            if not snapshots.replay(booster):
                if not booster.update(fobj=objective):
                    snapshots.note_round(booster, iteration + 1 - first)
                elif not has_stalled:
                    has_stalled = True
                    _params.tell(params, [(False, f"round {iteration + 1} found no split that meets the limits")])
            if not needs_results and not feval:
                return []
            return (booster.eval_train(feval) if has_train_results else []) + booster.eval_valid(feval)

        best, results = run(booster, booster, params, callbacks, first, advance)
    if best is not None:
        booster.best_iteration = best
    for result in results:
        booster.best_score.setdefault(result.dataset_name, {})[result.metric_name] = result.metric_value
    if not keep_training_booster:
        booster.free_dataset()._source = booster._rounds(0, None)
    return booster


def _start(
    params: _params.Params,
    train_set: Dataset,
    valid_sets: Sequence[Dataset] | Dataset | None,
    valid_names: Sequence[str] | str | None,
    init_model: InitModel,
    ranks: _Ranks | None,
) -> tuple[Booster, bool]:
    """A booster with its sets named, and whether the training set is among those to evaluate."""
    sets = [valid_sets] if isinstance(valid_sets, Dataset) else list(valid_sets or [])
    names = [valid_names] if isinstance(valid_names, str) else list(valid_names or [])
    names += ["training" if sets[nth] is train_set else f"valid_{nth}" for nth in range(len(names), len(sets))]
    named = list(zip(sets, names, strict=False))
    train_name = next((name for data, name in named if data is train_set), None)
    validation = [(data, name) for data, name in named if data is not train_set]
    booster = Booster._training(params, train_set, validation, base_of(init_model), ranks=ranks)
    booster.set_train_data_name(train_name or "training").best_iteration = 0
    return booster, train_name is not None


def settle(params: Mapping[str, Any], rounds: int) -> tuple[_params.Params, Objective | None]:
    """The parameters for a trainer, and the objective if it is a function."""
    params = _params.given(params)
    objective = _params.lookup(params, "objective")
    if callable(objective):
        params = _params.merged(params, {"objective": "custom"})
    params = _params.merged(params, {"num_iterations": _params.lookup(params, "num_iterations", rounds)})
    return params, objective if callable(objective) else None


def base_of(init_model: InitModel) -> _Model | None:
    # A fitted estimator stands for its model.
    init_model = getattr(init_model, "booster_", init_model)
    if init_model is not None and not isinstance(init_model, Booster):
        # LightGBM's own Booster will do too.
        as_text = getattr(init_model, "model_to_string", None)
        init_model = Booster(model_str=as_text()) if as_text else Booster(model_file=init_model)
    return None if init_model is None else init_model._rounds(0, None)


def run(
    model: "Booster | CVBooster",
    checker: Booster,
    params: _params.Params,
    callbacks: Sequence[Callback] | None,
    first: int,
    advance: Callable[[int, bool], list[EvalResult]],
) -> tuple[int | None, list[EvalResult]]:
    """Calls `advance` for each round, between the callbacks.

    It gives the rounds to keep and their results if a callback has stopped it, and otherwise None and the last ones.
    """
    # The trainer has checked these, and has their values in one form.
    checked = dict(checker._model.parameters())
    callbacks = list(callbacks or [])
    if (patience := int(checked["early_stopping_round"])) > 0:
        is_first_only, margin = checked["first_metric_only"] == "1", float(checked["early_stopping_min_delta"])
        callbacks.append(early_stopping(patience, is_first_only, _params.verbosity(params) >= 1, margin))
    callbacks.sort(key=lambda callback: getattr(callback, "order", -1))
    before = [callback for callback in callbacks if getattr(callback, "before_iteration", False)]
    after = [callback for callback in callbacks if not getattr(callback, "before_iteration", False)]

    # Every rank has a part in the results, even if only one logs them.
    needs_results = _ranks.on_any(checker._ranks, "starting its rounds", bool(after))
    end = first + int(checked["num_iterations"])
    results: list[EvalResult] = []
    for iteration in range(first, end):
        for callback in before:
            callback(CallbackEnv(model, params, iteration, first, end, None))
        results = advance(iteration, needs_results or iteration == end - 1)
        try:
            for callback in after:
                callback(CallbackEnv(model, params, iteration, first, end, results))
        except EarlyStopException as stop:
            return stop.best_iteration + 1, stop.best_score
    return None, results
