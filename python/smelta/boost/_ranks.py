"""Training on the ranks of an MPI communicator."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from .._smelta import LightGBMError, _Model, _Ranks
from . import _columns, _inputs
from ._frames import Layout, Reading
from ._params import Params


def ranks_of(comm: Any) -> _Ranks | None:
    """None for one process alone."""
    if comm is None:
        return None
    if not hasattr(comm, "Allreduce") or comm.Is_inter():
        raise TypeError(f"boost: comm must be an intracommunicator of mpi4py, not {type(comm).__name__}")
    from mpi4py import MPI

    rank, size = comm.Get_rank(), comm.Get_size()

    def add_up(values: memoryview) -> None:
        comm.Allreduce(MPI.IN_PLACE, [values, MPI.UINT64_T], MPI.SUM)

    def swap(sent: memoryview, received: memoryview) -> None:
        words = len(sent) // 8 // size
        blocks = [0 if other == rank else words for other in range(size)], list(range(0, size * words, words))
        comm.Alltoallv([sent, blocks, MPI.UINT64_T], [received, blocks, MPI.UINT64_T])

    return _Ranks(rank, size, add_up, swap) if size > 1 else None


@contextmanager
def together(ranks: _Ranks | None) -> Iterator[None]:
    """Turns an exception on any rank into the same `LightGBMError` on all."""
    if ranks is None:
        yield
        return
    try:
        yield
        ranks.texts("ending its training", "")
    except BaseException as cause:
        message = ranks.fail(str(cause) if isinstance(cause, LightGBMError) else f"{type(cause).__name__}: {cause}")
        if not isinstance(cause, Exception) or (isinstance(cause, LightGBMError) and str(cause) == message):
            raise
        raise LightGBMError(message) from cause


def on_any(ranks: _Ranks | None, step: str, holds: bool) -> bool:
    return holds if ranks is None else any(ranks.texts(step, "yes" if holds else ""))


def pooled(
    ranks: _Ranks, data: Any, params: Params, categorical: Collection[int | str], base: _Model | None
) -> tuple[_inputs.Features, tuple[Reading, Layout] | None]:
    """A rank's table, and for frames their layout, with the categories of all ranks.

    A rank with no rows takes what its data doesn't say from the others.
    """
    is_blank = _inputs.is_blank(data)
    is_frame = _columns.is_frame(data) and not is_blank
    reading = Reading(data if is_frame else None, params, None, base, True)
    if is_frame:
        rows, width, own = len(data), len(reading.names), reading.summaries()
    else:
        table = _inputs.features(np.empty((0, 0)) if is_blank else data)
        rows, width, own = _inputs.row_count(table), table[3] if isinstance(table, tuple) else table.shape[1], None
    texts = ranks.texts("reading its data", json.dumps([width, reading.is_pandas, own]) if rows else "")
    stated = [json.loads(text) for text in texts if text]
    if is_blank and stated:
        table = np.empty((0, stated[0][0]))

    parts = [[(name, summary and tuple(summary)) for name, summary in part or []] for _, _, part in stated]
    if len({tuple(name for name, _ in part) for part in parts}) == 1 and parts[0]:
        reading.is_pandas = any(is_pandas for _, is_pandas, _ in stated)
    elif own is None:
        return table, None
    else:
        # The trainer refuses ranks with other columns, or with no rows among them.
        parts = [own]
    layout = reading.learn(parts, categorical)
    if is_frame:
        table, layout.names = _inputs.features(reading.table() if rows else np.empty((0, width))), reading.names
    return table, (reading, layout)
