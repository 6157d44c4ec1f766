"""Functions that make sparse matrices."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

import smelta

from ..._smelta import Array, Device, _Matrix
from ._arguments import Where, dense, device_among, dtype_on, is_array_class, is_scalar, issparse, shape_of
from ._base import Base
from ._diagonals import from_lines


def _made(matrix: _Matrix, format: str | None, is_array: bool, dtype: Any = None) -> Any:
    own = Base._classes[format if format in ("csc", "coo", "dia") else "csr", is_array](matrix)
    return (own if dtype is None else own.astype(dtype, copy=False)).asformat(format)


def _value(block: Any, device: Device) -> _Matrix:
    """That of a sparse or dense operand. One axis stands for a row."""
    if not isinstance(block, Base):
        where = None if isinstance(block, Array) else device
        block = Base._classes["csc" if getattr(block, "format", None) == "csc" else "csr", issparse(block)](
            block if issparse(block) else smelta.asarray(block, device=where), device=where
        )
    matrix: _Matrix = (block.tocsr() if block.format == "dia" else block)._matrix()
    return matrix


def _as_diagonals(matrix: _Matrix, offsets: list[int], format: str | None, is_array: bool) -> Any:
    own = _made(matrix, "dia", is_array)
    own._listed_offsets = offsets
    return own.asformat(format)


def eye_array(
    m: int, n: int | None = None, *, k: int = 0, dtype: Any = float, format: str | None = None, device: Where = None
) -> Any:
    """Ones on the diagonal that is `k` above the main one."""
    height, width = shape_of((int(m), int(m if n is None else n)))
    return _as_diagonals(_Matrix.eye((height, width), k, dtype_on(dtype, Device(device)), device), [k], format, True)


def eye(
    m: int, n: int | None = None, k: int = 0, dtype: Any = float, format: str | None = None, *, device: Where = None
) -> Any:
    """As `eye_array`, but a sparse matrix."""
    return _as_diagonals(eye_array(m, n, k=k, dtype=dtype, device=device)._matrix(), [k], format, False)


def identity(n: int, dtype: Any = float, format: str | None = None, *, device: Where = None) -> Any:
    """A square sparse matrix with ones on its diagonal."""
    return eye(n, dtype=dtype, format=format, device=device)


def diags_array(
    diagonals: Any,
    /,
    *,
    offsets: Any = 0,
    shape: Any = None,
    format: str | None = None,
    dtype: Any = ...,
    device: Where = None,
) -> Any:
    """From diagonals and their offsets above the main one.

    A single number fills its diagonal. Integers become floats, unless `dtype` is given or is None.

    >>> sm.scipy.sparse.diags_array([-1, 2, -1], offsets=[-1, 0, 1], shape=(2, 2)).toarray().tolist()
    [[2.0, -1.0], [-1.0, 2.0]]
    """
    if is_scalar(offsets):
        offsets = [offsets]
        if is_scalar(diagonals) or len(diagonals) == 0 or is_scalar(diagonals[0]):
            diagonals = [diagonals]
    offsets, diagonals = [int(offset) for offset in offsets], list(diagonals)
    if len(diagonals) != len(offsets):
        raise ValueError(f"diags: {len(diagonals)} diagonals have {len(offsets)} offsets")
    device = device_among(diagonals, device)
    lines = [smelta.asarray(line, None if dtype is ... else dtype, device=device) for line in diagonals]
    if dtype is ...:
        dtype = None
        lines = [line if line.dtype.kind in "fc" else line.astype(dtype_on(None, device)) for line in lines]
    height, width = shape_of((lines[0].size + abs(offsets[0]),) * 2 if shape is None else shape)
    if outside := [offset for offset in offsets if not -height <= offset <= width]:
        raise ValueError(f"diags: the offset {outside[0]} is outside the shape {(height, width)}")
    matrix = from_lines((height, width), list(zip(offsets, lines, strict=True)), dtype, device)
    return _as_diagonals(matrix, offsets, format, True)


def diags(
    diagonals: Any,
    offsets: Any = 0,
    shape: Any = None,
    format: str | None = None,
    dtype: Any = ...,
    *,
    device: Where = None,
) -> Any:
    """As `diags_array`, but a sparse matrix."""
    rows = diags_array(diagonals, offsets=offsets, shape=shape, dtype=dtype, device=device)
    return _as_diagonals(rows._matrix(), rows._listed_offsets, format, False)


def spdiags(
    data: Any, diags: Any, m: Any = None, n: int | None = None, format: str | None = None, *, device: Where = None
) -> Any:
    """A sparse matrix from a row of `data` for each offset, whose elements stay in their columns."""
    table = smelta.atleast_2d(smelta.asarray(data, device=device))
    shape = (table.shape[1],) * 2 if m is None else m if n is None else (m, n)
    return Base._classes["dia", False]((table, diags), shape).asformat(format)


def _of_two(name: str, a: Any, b: Any, format: str) -> Any:
    device = device_among([a, b])
    return _made(_value(a, device).combine(name, _value(b, device)), format, is_array_class(a) or is_array_class(b))


def kron(A: Any, B: Any, format: str | None = None) -> Any:
    """The Kronecker product, as COO unless a format is given."""
    product = _of_two("kron", A, B, format or "coo")
    return product.reshape(-1).asformat(format) if is_array_class(product) and _ndim(A) == _ndim(B) == 1 else product


def _ndim(x: Any) -> int:
    return int(x.ndim if hasattr(x, "ndim") else np.ndim(x))


def kronsum(A: Any, B: Any, format: str | None = None) -> Any:
    """`kron(I, A) + kron(B, I)`, of two square matrices."""
    return _of_two("kronsum", A, B, format or "csr")


def _joined(blocks: Any, format: str | None, dtype: Any, is_array: bool) -> Any:
    if issparse(blocks) or any(issparse(line) or not np.iterable(line) for line in blocks):
        raise ValueError("sparse: the blocks must be given as rows of blocks")
    given = [block for line in blocks for block in line]
    device, formats = device_among(given), {getattr(block, "format", None) for block in given}
    values = [[None if block is None else _value(block, device) for block in line] for line in blocks]
    format = format or (formats.pop() if formats in ({"csr"}, {"csc"}) else "coo")
    return _made(_Matrix.from_blocks(values), format, is_array or any(map(is_array_class, given)), dtype)


def block_array(blocks: Any, *, format: str | None = None, dtype: Any = None) -> Any:
    """Joins rows of blocks into a sparse array. None stands for zeros."""
    return _joined(blocks, format, dtype, True)


def bmat(blocks: Any, format: str | None = None, dtype: Any = None) -> Any:
    """As `block_array`, but a sparse matrix unless a block is a sparse array."""
    return _joined(blocks, format, dtype, False)


def hstack(blocks: Any, format: str | None = None, dtype: Any = None) -> Any:
    """Joins blocks side by side."""
    return bmat([list(blocks)], format, dtype)


def vstack(blocks: Any, format: str | None = None, dtype: Any = None) -> Any:
    """Joins blocks one below another."""
    return bmat([[block] for block in blocks], format, dtype)


def block_diag(mats: Any, format: str | None = None, dtype: Any = None) -> Any:
    """Joins blocks along the diagonal."""
    device = device_among(blocks := list(mats))
    joined = _Matrix.block_diag([_value(block, device) for block in blocks])
    return _made(joined, format or "coo", any(map(is_array_class, blocks)), dtype)


def tril(A: Any, k: int = 0, format: str | None = None) -> Any:
    """The entries on and below the diagonal that is `k` above the main one."""
    return _made(_value(A, device_among([A])).tril(k), format or "coo", is_array_class(A))


def triu(A: Any, k: int = 0, format: str | None = None) -> Any:
    """The entries on and above the diagonal that is `k` above the main one."""
    return _made(_value(A, device_among([A])).triu(k), format or "coo", is_array_class(A))


def find(A: Any) -> tuple[Array, Array, Array]:
    """The rows, columns and values of the elements that aren't zero, row by row."""
    entries = _made(_value(A, device_among([A])).without_zeros(), "coo", True)
    return entries.row, entries.col, entries.data


def random_array(
    shape: Any,
    *,
    density: float = 0.01,
    format: str | None = "coo",
    dtype: Any = None,
    rng: Any = None,
    data_sampler: Callable[..., Any] | None = None,
    random_state: Any = None,
    device: Where = None,
) -> Any:
    """Random values at a share of the places. The stream is Smelta's, whichever generator or seed `rng` is.

    `data_sampler(size=count)` may give the values, which are otherwise uniform.
    """
    if not 0 <= density <= 1:
        raise ValueError(f"random: the density must be from 0 to 1, not {density}")
    lengths, source = shape_of(shape, True), random_state if rng is None else rng
    device = Device(device or (source.device if isinstance(source, smelta.random.Generator) else None))
    source = (
        smelta.random if source is None else source if hasattr(source, "bytes") else smelta.random.Generator(source)
    )
    count, seed = round(density * math.prod(lengths)), int.from_bytes(source.bytes(8), "little")
    data, *coords = _Matrix.random((math.prod(lengths[:-1]), lengths[-1]), count, dtype_on(dtype, device), seed, device)
    if data_sampler is not None:
        data = dense(data_sampler(size=count), device).astype(data.dtype)
    return Base._classes["coo", True]((data, coords[-len(lengths) :]), lengths).asformat(format)


def random(
    m: int,
    n: int | None,
    density: float = 0.01,
    format: str | None = "coo",
    dtype: Any = None,
    rng: Any = None,
    data_rvs: Callable[[int], Any] | None = None,
    *,
    random_state: Any = None,
    device: Where = None,
) -> Any:
    """As `random_array`, but a sparse matrix. `data_rvs(count)` may give the values."""
    sampler = None if data_rvs is None else lambda size: data_rvs(size)
    options = {"dtype": dtype, "rng": rng, "data_sampler": sampler, "random_state": random_state, "device": device}
    entries = random_array((int(m), int(m if n is None else n)), density=density, **options)
    return Base._classes["coo", False](entries).asformat(format)


def rand(
    m: int,
    n: int,
    density: float = 0.01,
    format: str | None = "coo",
    dtype: Any = None,
    rng: Any = None,
    *,
    random_state: Any = None,
    device: Where = None,
) -> Any:
    """As `random`, with uniform values."""
    return random(m, n, density, format, dtype, rng, random_state=random_state, device=device)
