"""A model's results for any kind of input."""

from __future__ import annotations

from collections.abc import Iterator
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._smelta import Array, LightGBMError, _main_name, _Model, _predict_file, _Sparse
from . import _columns, _frames, _inputs, _log, _params
from ._binning import Binning

# The walks of a row down a tree between two looks for Ctrl-C.
_WALKS = 1 << 24
# The contributions that are held densely at one time, on their way to a sparse result.
_CONTRIBUTIONS = 1 << 22


def check_params(params: _params.Params) -> None:
    """Training's parameters pass, since scripts hand the same ones to both."""
    for key, value in params.items():
        if _main_name(key) is None:
            _log.warn(f"unknown parameter {key!r}")
        elif _main_name(key) == "num_iterations":
            _log.warn(f"{key} has no effect on predict: did you mean num_iteration?")
        elif _main_name(key) == "pred_early_stop" and _params.is_set(value):
            raise LightGBMError(f"boost: predict doesn't support {key}={value!r}")


def kind_of(raw_score: bool, pred_leaf: bool, pred_contrib: bool, params: _params.Params) -> str:
    """What is asked for, by an argument or by a parameter."""
    kinds = [
        ("contrib", pred_contrib, "predict_contrib"),
        ("leaf", pred_leaf, "predict_leaf_index"),
        ("raw", raw_score, "predict_raw_score"),
    ]
    return next((kind for kind, flag, name in kinds if flag or _params.is_set(_params.lookup(params, name))), "value")


def predict(model: _Model, data: Any, kind: str, params: _params.Params) -> Any:
    if isinstance(data, Binning):
        raise TypeError("boost: predict takes the raw data, not a Dataset")
    if _columns.is_dask(data):
        from . import _dask

        return _dask.predict(model, data, kind, params)
    if (threads := _params.lookup(params, "num_threads")) is not None:
        model = model.with_threads(max(int(threads), 0))
    width = model.classes() * (model.rounds() if kind == "leaf" else len(model.names()) + 1 if kind == "contrib" else 1)
    is_flat = width == 1 and kind != "leaf"
    if isinstance(data, Array):
        results = model.predict_array(data, kind)
        return results.reshape(len(results)) if is_flat else results
    if _inputs.is_path(data):
        names = [*_params.OF_FILES, "num_threads", "predict_disable_shape_check"]
        values, rows, notices = _predict_file(model, data, kind, _params.pairs(_params.only(params, names)))
        _params.tell(params, notices)
    else:
        table = _table(model, data, params)
        rows, trees = _inputs.row_count(table), max(model.rounds() * model.classes(), 1)
        step = max(_WALKS // trees, 1 << 13) // (32 if kind == "contrib" else 1)
        if kind == "contrib" and _inputs.is_sparse(data):
            pieces = _pieces(model, table, kind, min(step, max(_CONTRIBUTIONS // width, 1)))
            return _sparse(pieces, width, model.classes(), data)
        parts = list(_pieces(model, table, kind, step))
        values = parts[0] if len(parts) == 1 else np.concatenate(parts)
    if is_flat:
        return values
    return (values.astype(np.int32) if kind == "leaf" else values).reshape(rows, width)


def _table(model: _Model, data: Any, params: _params.Params) -> _inputs.Features:
    if _columns.is_frame(data):
        return _inputs.features(_frames.like(data, params, None, model))
    if not _params.is_set(_params.lookup(params, "predict_disable_shape_check")):
        return _inputs.features(data)
    # Columns that are absent are zeros, as in a sparse row.
    columns = len(model.names())
    table = _inputs.features(data.tocsr()[:, :columns] if _inputs.is_sparse(data) else data)
    if isinstance(table, tuple):
        return table[0], table[1], table[2], columns
    return _inputs.features(np.pad(np.asarray(table)[:, :columns], [(0, 0), (0, max(columns - table.shape[1], 0))]))


def _pieces(model: _Model, table: _inputs.Features, kind: str, step: int) -> Iterator[NDArray[np.float64]]:
    rows = _inputs.row_count(table)
    for start in range(0, max(rows, 1), step):
        yield model.predict(table if rows <= step else _inputs.rows_of(table, start, start + step), kind)


def _sparse(pieces: Iterator[NDArray[np.float64]], width: int, classes: int, data: Any) -> Any:
    """A matrix, or one for each class, of the data's library."""
    is_own = isinstance(data, _Sparse)
    sparse, where = (
        import_module("smelta.scipy.sparse" if is_own else "scipy.sparse"),
        {"device": data.device} if is_own else {},
    )
    blocks = [sparse.csr_matrix(piece.reshape(-1, width), **where) for piece in pieces]
    whole = sparse.vstack(blocks, "csc" if data.format == "csc" else "csr")
    each = width // classes
    return whole if classes == 1 else [whole[:, start : start + each] for start in range(0, width, each)]
