"""Parameters as the trainer reads them, and what it has to say."""

import json
import os
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from .._smelta import _keys_for, _main_name
from . import _log

Params = dict[str, Any]

# Those that only the reader has a use for.
OF_FILES = """
    decimal_mark delimiter encoding group_column header ignore_column label_column missing_values skip_lines
    weight_column
""".split()
# A model file writes a flag as 0 or 1, and a list of one as a number.
_FLAGS = """
    bagging_by_query boost_from_average deterministic enable_bundle extra_trees feature_pre_filter first_metric_only
    force_col_wise force_row_wise gpu_use_dp header is_enable_sparse is_unbalance lambdarank_norm linear_tree
    pre_partition precise_float_parser quant_train_renew_leaf reg_sqrt stochastic_rounding two_round uniform_drop
    use_missing use_quantized_grad xgboost_dart_mode zero_as_missing
""".split()
_LISTS = """
    auc_mu_weights categorical_feature cegb_penalty_feature_coupled cegb_penalty_feature_lazy eval_at feature_contri
    interaction_constraints label_gain max_bin_by_feature monotone_constraints
""".split()


def text(value: object, *, is_nested: bool = False) -> str:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple | set | frozenset | range):
        items = sorted(value) if isinstance(value, set | frozenset) else value
        listed = ",".join(text(item, is_nested=True) for item in items)
        return f"[{listed}]" if is_nested else listed
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def pairs(params: Mapping[str, Any]) -> list[tuple[str, str]]:
    return [(key, text(value)) for key, value in params.items()]


def given(params: Mapping[str, Any] | None) -> Params:
    """A copy, without those that are None or empty text, which leave the default."""
    if params is not None and not isinstance(params, Mapping):
        raise TypeError(f"boost: params must be a dict, not {type(params).__name__}")
    pairs = (params or {}).items()
    return {str(key): value for key, value in pairs if value is not None and (not isinstance(value, str) or value)}


def lookup(params: Mapping[str, Any], name: str, default: Any = None) -> Any:
    """A parameter's value, under whichever of its keys wins."""
    return next((params[key] for key in _keys_for(name, list(params))), default)


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> Params:
    """`base`, with each of `changes` in place of that parameter under any key."""
    changed = {_main_name(key) or key for key in changes}
    return {**{key: value for key, value in base.items() if (_main_name(key) or key) not in changed}, **changes}


def only(params: Mapping[str, Any], names: Collection[str]) -> Params:
    return {key: value for key, value in params.items() if _main_name(key) in names}


def without(params: Mapping[str, Any], names: Collection[str]) -> Params:
    return {key: value for key, value in params.items() if _main_name(key) not in names}


def recorded(texts: Iterable[tuple[str, str]]) -> Params:
    """The parameters of a model file, as Python's values."""
    return {name: _parsed(name, value) for name, value in texts if value}


def _parsed(name: str, value: str) -> Any:
    if name in _FLAGS:
        return value in ("1", "true")
    if name == "metric":
        return value.split(",")
    try:
        return json.loads(f"[{value}]" if name in _LISTS else value)
    except ValueError:
        return value


def is_set(flag: object) -> bool:
    return flag.lower() in ("true", "+", "1") if isinstance(flag, str) else bool(flag)


def verbosity(params: Mapping[str, Any]) -> float:
    return float(lookup(params, "verbosity", 1))


def tell(params: Mapping[str, Any], notices: Iterable[tuple[bool, str]]) -> None:
    """Warnings are given whatever the verbosity, and other news from a verbosity of 1."""
    for is_warning, message in notices:
        if is_warning:
            _log.warn(message)
        elif verbosity(params) >= 1:
            _log.info(f"[Smelta] {message}")
