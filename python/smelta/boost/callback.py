"""What `train` calls after each round, as in LightGBM."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ._booster import Booster, EvalResult

__all__ = ["CallbackEnv", "EarlyStopException", "early_stopping", "log_evaluation", "record_evaluation"]


@dataclass
class CallbackEnv:
    """What a callback is given. Rounds count from 0. One whose `before_iteration` is true gets no results."""

    model: Booster
    params: dict[str, Any]
    iteration: int
    begin_iteration: int
    end_iteration: int
    evaluation_result_list: list[EvalResult] | None


Callback = Callable[[CallbackEnv], None]


class EarlyStopException(Exception):
    """A callback raises it to end training, with the best round, from 0, and that round's results."""

    def __init__(self, best_iteration: int, best_score: list[EvalResult]) -> None:
        super().__init__()
        self.best_iteration = best_iteration
        self.best_score = best_score


def _line(iteration: int, results: list[EvalResult]) -> str:
    return "\t".join([f"[{iteration + 1}]", *(f"{data}'s {metric}: {value:g}" for data, metric, value, _ in results)])


@dataclass
class _Log:
    period: int
    order: int = 10

    def __call__(self, env: CallbackEnv) -> None:
        if self.period > 0 and env.evaluation_result_list and (env.iteration + 1) % self.period == 0:
            print(_line(env.iteration, env.evaluation_result_list))


def log_evaluation(period: int = 1, show_stdv: bool = True) -> Callback:
    """Prints the metrics after every `period` rounds. `show_stdv` has no effect on `train`."""
    return _Log(period)


@dataclass
class _Record:
    history: dict[str, dict[str, list[float]]]
    order: int = 20

    def __call__(self, env: CallbackEnv) -> None:
        if env.iteration == env.begin_iteration:
            self.history.clear()
        for data, metric, value, _ in env.evaluation_result_list or []:
            self.history.setdefault(data, {}).setdefault(metric, []).append(value)


def record_evaluation(eval_result: dict[str, dict[str, list[float]]]) -> Callback:
    """Fills a dict with each round's value, by dataset and metric."""
    if not isinstance(eval_result, dict):
        raise TypeError(f"boost: eval_result must be a dict, not {type(eval_result).__name__}")
    return _Record(eval_result)


@dataclass
class _Best:
    score: float
    iteration: int
    results: list[EvalResult]


@dataclass
class _EarlyStopping:
    patience: int
    first_metric_only: bool
    verbose: bool
    min_delta: float | Sequence[float]
    order: int = 30

    def __call__(self, env: CallbackEnv) -> None:
        results = env.evaluation_result_list or []
        if env.iteration == env.begin_iteration:
            self._start(env, results)
        for nth, best in self._watched.items():
            _, metric, value, is_higher_better = results[nth]
            score = value if is_higher_better else -value
            if score > best.score + self._margins[metric]:
                best.score, best.iteration, best.results = score, env.iteration, results
            is_stale = env.iteration - best.iteration >= self.patience
            if is_stale or env.iteration == env.end_iteration - 1:
                if self.verbose:
                    verdict = "Early stopping, best" if is_stale else "Did not meet early stopping. Best"
                    print(f"{verdict} iteration is:\n{_line(best.iteration, best.results)}")
                raise EarlyStopException(best.iteration, best.results)

    def _start(self, env: CallbackEnv, results: list[EvalResult]) -> None:
        if not results:
            raise ValueError("boost: early stopping needs a validation set and a metric")
        metrics = list(dict.fromkeys(metric for _, metric, _, _ in results))
        margins = list(self.min_delta) if isinstance(self.min_delta, Sequence) else [self.min_delta]
        if len(margins) not in (1, len(metrics)) or min(margins) < 0:
            raise ValueError(
                f"boost: min_delta needs one value or {len(metrics)}, none negative, and is {self.min_delta}"
            )
        self._margins = dict(zip(metrics, margins * len(metrics), strict=False))
        # The training set's metrics improve for ever.
        self._watched = {
            nth: _Best(-math.inf, env.iteration, results)
            for nth, (data, metric, _, _) in enumerate(results)
            if data != env.model._sets[0][1] and (metric == metrics[0] or not self.first_metric_only)
        }


def early_stopping(
    stopping_rounds: int,
    first_metric_only: bool = False,
    verbose: bool = True,
    min_delta: float | Sequence[float] = 0.0,
) -> Callback:
    """Ends training once a metric on a validation set hasn't improved by over `min_delta` for so many rounds.

    The model's `best_iteration` is then that metric's best. With 0 rounds it is off.
    """
    if stopping_rounds <= 0:
        return lambda _: None
    return _EarlyStopping(stopping_rounds, first_metric_only, verbose, min_delta)
