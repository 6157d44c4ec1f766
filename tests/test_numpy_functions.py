"""NumPy's functions, and Smelta's of the same names, give on Smelta's arrays what NumPy gives on its own."""

import itertools
import warnings

import numpy as np
import pytest

import smelta as sm
from support import counting, nearest, require, supports, whole

rng = np.random.default_rng(0)
HOST = {
    "v": rng.normal(size=7),
    "w": rng.random(7) + 0.5,
    "m": rng.normal(size=(4, 7)),
    "t": rng.normal(size=(3, 4, 5)),
    "s": rng.normal(size=(4, 4)),
    "f": rng.normal(size=(4, 7)).astype("float32"),
    "h": rng.normal(size=7).astype("float16"),
    "z": rng.normal(size=(4, 7)) + 1j * rng.normal(size=(4, 7)),
    "i": np.array([3, -1, 0, 6, 3, -4, 2]),
    "k": rng.integers(-90, 90, (4, 7), "int8"),
    "u": rng.integers(0, 256, 7, "uint8"),
    "b": rng.random((4, 7)) < 0.5,
    "n": np.where([[0, 1, 0, 0, 1, 0], [0] * 6, [1] * 6, [1, 0, 0, 0, 0, 0]], np.nan, rng.normal(size=(4, 6))),
    "odd": np.array([np.nan, np.inf, -np.inf, 0.0, -0.0, 2.5, -1.5]),
    "none": np.zeros((0, 3)),
    "one": np.array(1.5),
}

# Each runs with `xp` as NumPy and as Smelta. Those with `np` run only through NumPy. A `!` marks a mistake.
CASES = {
    "elementwise": """
        xp.arcsin(w / 2); xp.arccos(w / 2); xp.arctan(v); xp.arctan2(v, w); xp.arcsinh(v); xp.arccosh(w + 1)
        xp.arctanh(w / 2); xp.power(w, v); xp.absolute(z); xp.mod(i, 3); xp.true_divide(i, 2); xp.conjugate(z)
        xp.invert(k); xp.bitwise_not(b); xp.left_shift(i, 2); xp.right_shift(u, 1); xp.fix(v * 3); xp.rint(odd)
        xp.rint(i); xp.fabs(i); xp.exp2(f); xp.exp2(i); xp.float_power(f, 2); xp.float_power(i, -1)
        xp.logaddexp2(odd, odd[:, None]); xp.fmax(odd, odd[:, None]); xp.fmin(odd, 1); xp.fmax(f, 0.5); xp.fmin(k, 3)
        xp.fmod(odd, odd[:, None]); xp.fmod(i, i[:, None]); xp.fmod(u, 7); xp.divmod(i, 4); xp.modf(odd)
        xp.heaviside(odd, 0.5); xp.deg2rad(i); xp.rad2deg(f); xp.radians(v); xp.degrees(v); xp.angle(z, deg=True)
        xp.angle(i); xp.sinc(i / 2); xp.isposinf(odd); xp.isneginf(odd); xp.isposinf(i); xp.isreal(z); xp.iscomplex(v)
        xp.iscomplexobj(z); xp.isrealobj(z); xp.nan_to_num(odd); xp.nan_to_num(odd, nan=7, neginf=-9); xp.nan_to_num(i)
        xp.nan_to_num(z / b); (xp.nan_to_num(odd, copy=False), odd); xp.round(v, 2); xp.round(f, decimals=1)
        xp.round(k, -1); xp.round(i, 1); xp.around(z, 1); xp.round(odd); xp.isclose(odd, odd[:, None])
        xp.isclose(odd, odd, equal_nan=True); xp.isclose(f, 0.1, atol=0.5); xp.isclose(u, 100, 0.5); xp.allclose(v, w)
        xp.allclose(v, v + 1e-9); xp.allclose(i[:2], [3, -1]); xp.array_equal(v, m); xp.array_equal(odd, odd)
        xp.array_equal(odd, odd, equal_nan=True); xp.select([v < 0, v > 1], [i, 2], -1); xp.select([b], [f], 0.5)
        xp.clip(v, -1, 0.5); np.clip(i, a_min=0.5, a_max=None); np.clip(v, min=0); np.clip(u, -1, 300)
        np.clip(0.7, v, w); xp.where(b, m, 0); xp.where(b); xp.where(b, 1, 2.0); xp.real(z); xp.imag(z); m.round(1)
        z.conjugate(); round(v.sum(), 2); round(w.sum())
        xp.heaviside(i, w); xp.fmax(1, 2.5); xp.fmin(b, b[0]); xp.fmod(h, 0.3); xp.modf(2.5); xp.isreal(b); xp.sinc(z)
        xp.float_power(z, k); xp.fmax(v, np.float32(0)); xp.fmin(i, [1]); xp.rint(z); xp.logaddexp2(f, 1)
        !xp.fmax(v, s); !xp.heaviside(v, s); !xp.fmod(z, 2); !xp.modf(z); !xp.isposinf(z)
        !xp.fabs(z); !xp.select([v], [v]); !xp.select([b], []); !round(v)
    """,
    "creation": """
        xp.zeros(3, float); xp.ones((2, 3), "int8"); xp.full(2, 7, np.float32); xp.arange(1, 7, 2, np.uint8)
        xp.eye(3, 4, 1, int); xp.linspace(0, 1); xp.linspace(0, 1, 5, False); xp.linspace(0, 1, 5, retstep=True)
        xp.linspace(v, w, 4, axis=1); xp.linspace(f[0], 2, 3, False, retstep=True); xp.linspace(i, 9, 4, dtype=int)
        xp.linspace(v, w, 1); xp.linspace(v, w, 0); xp.linspace(v.min(), v.max(), 3); xp.logspace(0, 2, 3)
        xp.logspace(v, 2, 3, base=2); xp.geomspace(1, 1000, 4); xp.geomspace(-w, -8, 3, False); xp.identity(3)
        xp.tri(3, 4, -1); xp.indices((2, 3)); xp.diag_indices(3); xp.copy(m.T); xp.tril_indices(3, 0, 4)
        xp.triu_indices(4, 1); xp.zeros_like(m, int); xp.ones_like(k); xp.full_like(f, 2); np.zeros_like(k, shape=(2,))
        np.full_like(i, fill_value=2.7); np.empty_like(f).dtype; xp.tril(m, 1); np.triu(v); xp.meshgrid(v, i)
        xp.meshgrid(v, i, indexing="ij", sparse=True); xp.vander(i, 3); xp.vander(f[0], increasing=True)
        xp.vander(u, 0); xp.array([[1, 2]], float, ndmin=3); xp.asarray([1], np.int8); xp.ascontiguousarray([1.0])
        np.zeros(3, like=v); np.arange(4, like=v); np.array([1, 2], like=v); np.eye(2, M=3, like=v); np.eye(2, like=v)
        np.full((2,), 3, like=v); np.ones(2, dtype=int, like=v); np.asarray([1.5], like=v); np.identity(2, like=v)
        np.arange(0, 3, 1, "f4", like=v)
        xp.array([[1, 2.5]]); xp.array((True, False)); xp.array([1, 2**63]); xp.array([1, 1j]); xp.array(2**63)
        xp.array(3, "f2"); xp.array(2.7, int); xp.array(5, bool); xp.array(np.arange(6).reshape(2, 3).T); xp.array([])
        xp.array(np.arange(3, dtype=">i4")).tolist(); xp.array(1, ndmin=2); xp.vander(v, 1); xp.indices(()).size
        xp.eye(3, 2, -2); xp.triu(t, -9); xp.tril(t, 4)
        !xp.array([[1], [1, 2]]); !xp.vander(v, -1)
        !xp.linspace(v, w, -1); !xp.geomspace(0, 1)
    """,
    "shapes": """
        xp.shape(t); xp.ndim(t); xp.size(t); xp.size(t, -1); xp.transpose(t); xp.transpose(t, (1, 0, 2))
        xp.swapaxes(t, 0, 2); xp.ravel(m.T); xp.ravel(t, order="F"); xp.atleast_1d(one); xp.atleast_2d(v, one, t)
        xp.atleast_3d(one, v, m); xp.flipud(m); xp.fliplr(t); xp.rot90(m); xp.rot90(t, -1, (2, 0)); xp.rot90(m, 2)
        xp.flip(t, 1); xp.reshape(m, (7, -1)); np.reshape(t, (6, 10), order="F")
        np.moveaxis(t, source=0, destination=-1); xp.squeeze(m[:1]); xp.expand_dims(v, axis=0); xp.roll(m, 2, 1)
        xp.broadcast_to(v, (2, 7)); xp.broadcast_arrays(v, m); np.tile(v, reps=(2, 1)); xp.repeat(m, 2, 0)
        xp.matrix_transpose(t); xp.permute_dims(t, (2, 0, 1)); xp.unstack(m); xp.astype(v, np.float32)
        np.result_type(k, u, 1.0); np.can_cast(f, np.float64); np.shares_memory(m, m[1]); np.may_share_memory(m, v)
        xp.unstack(t, axis=-1); xp.unstack(i); xp.unstack(none.T); xp.unstack(m.T[::-2]); xp.roll(t, (2, -70))
        xp.atleast_1d(1, v); xp.result_type(f, np.int32(1), 1j)
        !xp.unstack(one); !xp.result_type()
        !xp.fliplr(v); !xp.rot90(v)
    """,
    "joins": """
        xp.concatenate([v, i]); xp.concatenate((m, k), 1); xp.concatenate([m, v], axis=None); xp.concatenate([[0], i])
        xp.concatenate([i, u], dtype=np.float32); xp.concatenate(t); xp.stack([v, w], 1); np.stack([i, i], dtype=float)
        xp.hstack([v, 1.0, i]); xp.hstack([m, k]); xp.vstack([m, v]); xp.dstack([v, w]); xp.column_stack([v, m.T])
        xp.block([[s, m], [m.T[:1], v]]); xp.block([1, i]); xp.split(m, 2); xp.split(m, [1, 5, 9], axis=1)
        xp.array_split(v, 3); xp.hsplit(m, [2]); xp.vsplit(m, 4); xp.dsplit(t, 5); xp.append(v, 1)
        xp.append(i, [1.5, 2]); xp.append(m, k, axis=0); xp.append(f, 1.0); xp.delete(v, -1); xp.delete(m, [0, 2], 1)
        xp.delete(m, slice(None, None, 3)); xp.delete(m, b[0], 1); xp.insert(v, 2, 9); xp.insert(m, 1, v, 0)
        xp.insert(m, -1, [1, 2, 3, 4], 1); xp.insert(m, [1], s, 1); xp.insert(i, [5, 1, 1, 7], [10, 20, 30, 40])
        xp.insert(i, slice(1, 4), 2.7); xp.insert(m, i[:3], 0, axis=1); xp.insert(v, 7, w); xp.insert(m, -4, 1, 0)
        !xp.concatenate([v], dtype=int); !xp.concatenate([m, v]); !xp.block([v, [v]]); !xp.split(v, 2)
        !xp.array_split(v, 0); !xp.vsplit(v, 1); !xp.delete(v, 7); !xp.insert(i, 8, 0)
    """,
    "padding": """
        xp.trim_zeros(xp.pad(i, 2)); xp.trim_zeros(xp.pad(v, (1, 2)), "f"); xp.trim_zeros(i * 0, trim="b")
        xp.pad(m, 1); xp.pad(k, ((0, 2), (1, 0)), constant_values=(5, -3)); xp.pad(i, 2, constant_values=2.7)
        xp.pad(f, 1, constant_values=np.nan); xp.pad(b, 1, "edge"); xp.pad(t, (1, 2), mode="wrap"); xp.pad(none, 1)
        xp.pad(m, 2, "reflect"); xp.pad(m, 2, "symmetric", reflect_type="odd")
        xp.pad(m, 3, "linear_ramp", end_values=(1, 2)); xp.pad(k, 3, "linear_ramp"); xp.pad(k, 1, "mean")
        xp.pad(m, 2, "median", stat_length=3); xp.pad(m, 1, "maximum"); xp.pad(m, 1, "minimum", stat_length=(2, 9))
        xp.pad(m, 1, "empty").shape; xp.pad(one, 1)
        !xp.pad(none, 1, "edge"); !xp.pad(v, -1); !xp.pad(v, 1.5); !xp.pad(v, 1, "nearest")
        !xp.pad(v, 1, "edge", constant_values=1); !xp.pad(v, (1, 2, 3))
    """,
    "matrices": """
        xp.dot(v, w); xp.dot(m, v); xp.dot(s, m); xp.dot(t, t.mT); xp.dot(2, f); xp.dot(t, t[0].T); m.dot(v)
        xp.dot(s[0], t); xp.inner(m, z); xp.vdot(z, m); xp.outer(m, v); xp.kron(s, k); xp.kron(v, s); xp.matmul(s, m)
        xp.tensordot(t, m, (1, 0)); xp.tensordot(s, m, axes=1); xp.vecdot(z, m, axis=0); xp.cross(m[:, :3], v[:3])
        xp.cross(m[:3], m[1:], axis=0); xp.diag(v); xp.diag(i, 2); xp.diag(odd, -1); xp.diag(m, 1); xp.diag(b[0])
        xp.diagflat(s[:2]); xp.diagonal(t, 1, 2, 0); xp.trace(t); xp.trace(k, 1); xp.trace(m, dtype=np.float32)
        s.trace(); t.diagonal(axis1=1, axis2=2); (xp.fill_diagonal(m, 0), m); (xp.fill_diagonal(k, [1, 2, 3]), k)
        xp.inner(m, v); xp.inner(v, i); xp.inner(2, v); xp.vdot(v, w); xp.vdot(z[0], v); xp.diag(z[0], -2)
        (xp.fill_diagonal(t[:, :3, :3], 2.5), t); (xp.fill_diagonal(k.T, 2.7), k); (xp.fill_diagonal(z, 1j), z)
        !xp.diagonal(t, 0, 1, -2); !xp.inner(m, v[:3])
        !xp.dot(m, m); !xp.inner(m, s); !xp.vdot(v, m); !xp.diag(t); !xp.diagonal(v); !xp.fill_diagonal(t, 0)
    """,
    "einsum": """
        xp.einsum("...j,...j", m[:1], t[:, :, :1]); xp.einsum(m, [0, 1], v, [1]); xp.einsum(t, [..., 0], [0, ...])
        xp.einsum(" i j , j -> i", k, v, optimize=True); xp.einsum("ij->", f, dtype=float); xp.einsum("i,->i", v, 2)
        (np.einsum("ij->j", m, out=v), v); xp.einsum("i->...i", v); xp.einsum("ij,ij->ij", m[:, :1], m[:1])
        xp.einsum("ij,j", m, v); xp.einsum("ij,j", s, k[:, 0]); xp.einsum("ij,j", m[:1], i); xp.einsum("ij,j", m, v[:1])
        !xp.einsum("ij", v); !xp.einsum("i", m); !xp.einsum("ii", m); !xp.einsum("i,i", v, s[0]); !xp.einsum("i->j", v)
        !xp.einsum("i->ii", v); !xp.einsum("i,j", v); !xp.einsum("i.", m); !xp.einsum("...i->i", m)
    """,
    "reductions": """
        xp.sum(m, 0); xp.sum(k, 1, np.float32); xp.prod(m, axis=(0, 1), keepdims=True); xp.max(t, 1); xp.amin(m, 0)
        xp.amax(k); xp.argmax(m, 1); xp.argmin(m); xp.any(b, 0); xp.all(b, 1); xp.mean(k, 0); xp.var(m, 1, ddof=1)
        xp.std(z, 0); np.sum(m, where=b); np.sum(k, 0, initial=5); np.max(m, 1, where=b, initial=-9)
        np.min(none, 0, initial=2); np.mean(m, 0, where=b); np.std(m, 1, where=b, ddof=1); np.var(f, dtype=np.float64)
        np.all(m > 0, 0, where=b); np.prod(a=v); np.sum(m, 0, None, None, True); (np.sum(m, 0, out=v) is v, v)
        xp.count_nonzero(k, 0); xp.ptp(m, 1); xp.cumsum(k); xp.cumprod(m, 1); xp.cumsum(b, 0, float)
        xp.cumulative_sum(m, axis=1, include_initial=True); xp.diff(m, 2, 0); np.diff(v, prepend=[0, 1])
        xp.median(m, 1); np.median(m, overwrite_input=True); xp.quantile(m, [0.2, 0.5], 0); xp.percentile(f, 30)
        xp.percentile(m, [5, 50], 1, keepdims=True); xp.percentile(i, 50, method="lower"); xp.percentile(i, 100)
        xp.average(k); xp.average(m, 1, w); xp.average(m, 0, returned=True)
        xp.average(i, weights=range(7), returned=True); xp.average(t, (2, 1), t[0].T ** 2, keepdims=True); xp.cov(m)
        xp.cov(v); xp.cov(f, rowvar=False, bias=True); xp.cov(v, i, ddof=2); xp.cov(z)
        xp.cov(m, fweights=abs(i), aweights=w); xp.cov(m, aweights=w); xp.corrcoef(m); xp.corrcoef(v, w)
        xp.corrcoef(z, rowvar=False); xp.corrcoef(v); xp.histogram(m, 4); xp.bincount(abs(i), minlength=9)
        xp.histogram(v, bins=[-1, 0, 2], weights=w); np.bincount(u, w)
        !np.max(m, where=b); !np.max(none); !np.sum(m, 1, out=v); !np.sum(m, 2); !xp.percentile(v, 101)
        !xp.average(m, weights=w); !xp.average(m, 0, w); !xp.average(v, weights=v * 0); !xp.cov(m, fweights=w)
        !xp.cov(t)
    """,
    "nan": """
        xp.nansum(n, 1); xp.nansum(k); xp.nanprod(n, 0); xp.nancumsum(n); xp.nancumprod(n, 1); xp.nanmax(n, 1)
        xp.nanmin(n); xp.nanmin(k, 0); xp.nanmax(odd); xp.nanargmax(n, 0); xp.nanargmin(n); xp.nanmean(n, 1)
        xp.nanmean(k); xp.nanmean(f, keepdims=True); xp.nanmean(h); xp.nanmean(z / b * b, 1); xp.nanvar(n, 1, ddof=4)
        xp.nanvar(z, 0); xp.nanstd(n); xp.nanstd(f, 0, ddof=1); xp.nanmedian(n, 1); xp.nanmedian(n)
        xp.nanmedian(t, (0, 2), keepdims=True); xp.nanmedian(i); xp.nanmedian(odd); xp.nanmedian(none, 0)
        xp.nanquantile(n, 0.3, 1); xp.nanquantile(f, 0.3); xp.nanquantile(i, 0.5)
        xp.nanpercentile(n, [0, 40, 100], 0, keepdims=True); xp.nanmedian(none, 1); np.nansum(n, where=n > 0)
        np.nanmean(n, 0, where=n > 0); np.nanstd(n, 0, where=n > -1); np.nanmax(n, 1, initial=0)
        !xp.nanmax(none); !xp.nanargmin(n, 1); !xp.nanmean(n, dtype=int); !xp.nanquantile(n, 2)
    """,
    "numerics": """
        xp.interp(m, xp.sort(v), w); xp.interp(odd, [-2, 0, 1], [1, 5, 2], -7, 7); xp.interp(0.5, xp.sort(v), z[0])
        xp.interp(i, [0], [4]); xp.interp(m * 9, v, w, period=2); xp.interp(i, [0, 3, 3, 5], [0, 1, 2, np.inf])
        xp.gradient(m); xp.gradient(u, 2); xp.gradient(f, 0.5, axis=1, edge_order=2); xp.gradient(m, 2.0, w.cumsum())
        xp.gradient(v, w.cumsum(), edge_order=2); xp.trapezoid(m); xp.trapezoid(m, w); xp.trapezoid(i, dx=2)
        xp.trapezoid(m, f, axis=0); xp.unwrap(m * 5); xp.unwrap(i * 3, period=4); xp.convolve(v, w[:3])
        xp.convolve(i[:4], i, "same"); xp.convolve(v, [1, 1], mode="valid"); xp.convolve(w, odd[1:4]); xp.convolve(u, u)
        xp.correlate(z[0], z[1, :4]); xp.correlate(z[0, :4], z[1], "same"); xp.correlate(v[:2], w, "full")
        xp.polyval([1, 0, -2], m); xp.polyval(i, 2); xp.polyfit(v, w, 2); xp.polyfit(i, m.T, 1, w=w)
        xp.convolve(b[0], b[1, :3]); xp.convolve(h, h[:2]); xp.correlate(k[0], k[1, :3], "full"); xp.convolve(2, v)
        !xp.interp(v, v, m); !xp.gradient(v[:1]); !xp.gradient(m, 1, 2, 3); !xp.gradient(v, w[:3]); !xp.convolve(m, v)
        !xp.convolve(v, v[:0]); !xp.convolve(v, w, "half"); !xp.polyfit(v, s, 1)
    """,
    "searching": """
        xp.sort(m, 0); xp.sort(m, axis=None); xp.argsort(i, kind="stable"); xp.argsort(i, stable=True); xp.nonzero(b)
        xp.argwhere(b); xp.argwhere(one); xp.flatnonzero(k > 0); xp.unique(i, return_counts=True)
        np.unique_counts(i).counts; xp.searchsorted(xp.sort(v), m, "right"); np.searchsorted([0, 1], v)
        np.isin(i, [3, 0]); xp.isin(i, k, invert=True); xp.take(m, [0, 2], 1); np.take(m, i)
        np.take(v, i * 3, mode="wrap"); np.take(v, i * 3, mode="clip"); xp.take_along_axis(m, xp.argsort(m), 1)
        (xp.put_along_axis(m, k[:, :1] % 7, values=0, axis=1), m)
        xp.compress(b[0], m, 1); m.compress([True, False, True])
        xp.extract(b, m); xp.unravel_index(m.argmax(), m.shape); xp.unravel_index(abs(i), (2, 4))
        xp.ravel_multi_index((abs(i), i % 2), (7, 2)); xp.ravel_multi_index((i, i), (7, 2), "wrap")
        m[xp.ix_(i[:3], b[0])]; xp.digitize(v, [-1, 0, 1]); xp.digitize(i, [3, 0], True); xp.lexsort((v, i % 2, i > 0))
        xp.lexsort(k % 2); xp.partition(m, 2)[:, 2]; v[xp.argpartition(v, -2)[-2]]; (v.partition(3), v[3])
        v.argpartition(0)[0]; xp.union1d(i, k); xp.intersect1d(i, [3, 2, 9]); xp.setdiff1d(i, [3])
        (xp.put(m, [1, 9, -1], [5, 6]), m); (m.T.put(i * 9, 0, "clip"), m); (m[1].fill(2), m)
        (xp.copyto(m, v, where=b), m); (xp.copyto(u, 3), u); (xp.copyto(i, v, "unsafe"), i)
        !np.take(v, v); !xp.unravel_index(i, (2, 4)); !xp.ravel_multi_index((i, i), (7, 2)); !xp.digitize(v, w)
        xp.unravel_index(u, 256); xp.unravel_index(i[:0], (0, 2)); xp.unravel_index(u, (4, 1, 8, 8))
        xp.ravel_multi_index((u, abs(i)[:, None], 1), (256, 7, 2)); xp.ravel_multi_index((i, k), (3, 5), "clip")
        (xp.put(v, i, w), v); (xp.put(v, [[1], [2]], m), v); (xp.put(v, [1], []), v); (xp.copyto(m, w), m)
        !xp.unravel_index(u, (2, 2)); !xp.unravel_index(v, 9); !xp.ravel_multi_index((u,), (256, 2)); !xp.put(v, u, w)
        !xp.ravel_multi_index((u, u), (2**40, 2**40)); !xp.copyto(v, w, "rough"); !xp.copyto(v, m)
        !xp.partition(v, 7); !xp.copyto(i, v)
    """,
    "linalg": """
        xp.linalg.solve(s, m); xp.linalg.inv(s); xp.linalg.det(s); xp.linalg.slogdet(s); xp.linalg.norm(m, axis=1)
        xp.linalg.norm(s, 1); xp.linalg.cholesky(s @ s.T); abs(xp.linalg.qr(m.T, "r")); xp.linalg.eigh(s, "U")[0]
        xp.linalg.eigvalsh(s); xp.linalg.svd(m, False)[1]; xp.linalg.svd(m, compute_uv=False); xp.linalg.pinv(m, 1e-9)
        xp.linalg.matrix_rank(m); xp.linalg.matrix_rank(m, tol=2); xp.linalg.lstsq(m.T, v, rcond=None)[0]
        xp.linalg.matrix_power(s, 3); xp.linalg.cond(m); xp.linalg.cond(s, 1)
        xp.linalg.multi_dot([s[0], s, m, m.T, m, v]); xp.linalg.multi_dot([m.T, s, m])
        np.sort(np.linalg.eigvals(s + s.T).real); xp.linalg.trace(t); np.sort(np.linalg.eig(s + s.T).eigenvalues.real)
        np.linalg.eigvals(s + s.T).dtype
        np.linalg.eigvals(s - s.T).dtype; xp.linalg.vector_norm(t, ord=1); xp.linalg.outer(v, w); xp.linalg.matmul(s, m)
        xp.fft.fft(v); xp.fft.irfft(z, 12); xp.fft.rfft2(m, norm="ortho"); xp.fft.ifftn(z, (2, 3), (0, 1))
        xp.fft.fftshift(m, axes=1); xp.fft.hfft(z)
        !xp.linalg.inv(m); !xp.linalg.multi_dot([m, m])
    """,
    "ufuncs": """
        np.sin(v); np.add(f, 1); np.add(f, np.float64(1)); np.float32(2) * f; np.int8(3) - k; np.float64(0) < v
        np.True_ & b; np.add(f, f, dtype=np.float64); np.add(k, 100, dtype=int); np.sqrt(u, dtype="float32")
        np.less(v, w, dtype=bool); np.add(v, v, dtype=int, casting="unsafe"); (np.multiply(v, w, out=v) is v, v)
        (np.exp(v, m), m); (np.negative(v, out=f[1]), f); np.divide(1, m, out=np.zeros_like(m), where=b)
        np.add(1, 2, out=v); (np.divmod(v, w, out=(v, w)), v, w); (np.matmul(s, s, out=s), s); np.add.reduce(m)
        np.add.reduce(k, None); np.maximum.reduce(t, (0, 2), keepdims=True); np.multiply.reduce(v, initial=2)
        np.fmin.reduce(n, 1); np.add.reduce(one); np.logical_or.reduce(b, 1); np.logical_and.reduce(k)
        np.logical_xor.reduce(b); np.add.reduce(m, where=b, out=v); np.add.accumulate(k)
        np.maximum.accumulate(m, axis=1); np.minimum.accumulate(i); np.multiply.accumulate(f, dtype=float)
        np.logical_or.accumulate(b); np.logical_and.accumulate(k, 1); np.subtract.outer(v, m); np.equal.outer(i, 3)
        (np.add.at(v, i, w), v); (np.add.at(m, (i % 4, i), 1), m); (np.subtract.at(m.T, [0, 0], s[0]), m)
        (np.maximum.at(v, i, odd), v); (np.minimum.at(w, i, v), w); (np.minimum.at(u, i, u[::-1] // 2), u)
        (np.add.at(m, b, 2), m); (np.add.at(m, (slice(None), [1, 1]), 1), m)
        !np.add(v, v, dtype=int); !np.sin(v, dtype=int, casting="unsafe"); !np.add(v, 1, out=i); !np.add(m, 1, out=v)
        !np.add(v, v, out=v, where=i); !np.add.at(v, [7], 1)
    """,
    "options": """
        (xp.multiply(v, w, out=v) is v, v); (xp.exp(v, m), m); xp.divide(1, m, out=xp.zeros_like(m), where=b)
        xp.add(k, 100, dtype=int); xp.sin(v, out=None); (xp.divmod(v, w, v, w), v, w); (xp.matmul(s, s, out=s), s)
        (xp.clip(v, 0, 1, out=v), v); xp.clip(v, a_min=0, a_max=1); (xp.sum(m, 0, None, v), v); xp.sum(a=m, where=b)
        xp.max(none, 0, initial=1); (xp.dot(s[0], m, out=v), v); (xp.cumsum(w, out=v), v); (xp.round(v, 1, v), v)
        xp.take(v, i * 3, mode="wrap"); xp.zeros_like(k, shape=(2,)); xp.tile(v, reps=2); xp.stack([i, i], dtype=float)
        xp.reshape(t, (6, 10), order="F"); xp.linalg.pinv(s + s.T, hermitian=True); xp.add.reduce(m, 1, float)
        xp.maximum.accumulate(m, axis=1); xp.power.outer(w, i); (xp.add.at(v, i, w), v); xp.add.accumulate(w, out=v)
        xp.logaddexp.reduce(m * 900, 1); xp.logaddexp.reduce(odd[1:, None], 1); xp.logaddexp.reduce(none)
        xp.logaddexp.reduce(m, None, keepdims=True, where=b); xp.add.reduceat(k, [0, 1, 1, 6, 2], 1)
        xp.maximum.reduceat(n, [1, 3]); xp.add.reduceat(b, abs(i) % 4); xp.multiply.reduceat(f, [0], dtype=float)
        xp.logical_or.reduceat(i, [2, 3]); xp.add.reduceat(v, i[:0]); xp.add.reduceat(odd, [0, 3])
        xp.add.reduceat(xp.tile(i, 40), [0, 3, 70, 71, 199, 5]); xp.linalg.matrix_rank(v); xp.linalg.matrix_rank(v * 0)
        xp.zeros(2, order="C"); xp.array([1], order="C"); xp.eye(N=2); xp.clip(3, 0, 1); xp.clip(0.7, v, w); xp.sum(3)
        xp.repeat(2.5, 2); xp.isin(i, [3, 0]); xp.searchsorted(xp.sort(v), (0, 1)); xp.fft.fft(a=v, out=z[0])
        !xp.add(v); !xp.add(v, v, v, v); !xp.sin(v, v, out=v); !xp.sin(v, colour=1); !xp.sum(v, colour=1)
        !xp.add(v, 1, out=i); !xp.add.reduceat(v, [7]); !xp.add.reduceat(v, [-1]); !xp.add.reduce(m, 0, axis=0)
        !xp.sum(v, colour=None); !xp.cumsum(v, 0, None, None, 1); !xp.sum(v, 0, axis=0, where=True)
    """,
    "histograms": """
        xp.histogram2d(v, w); xp.histogram2d(i, v, (3, [-1, 0, 2]), weights=w); xp.histogram2d(i, i, [-1, 0, 3])
        xp.histogram2d(odd, v, 2, [[-2, 2.5], None], True); xp.histogram2d(f[0], i * 0, 3); xp.histogramdd(m.T, 2)
        xp.histogramdd(v, density=True); xp.histogramdd([v, w, i], (1, 2, 3)); xp.histogramdd(none, 2)
        !xp.histogram2d(v, w[:3]); !xp.histogram2d(odd, v); !xp.histogram2d(v, w, 0); !xp.histogramdd(m, (2, 2))
        !xp.histogram2d(v, w, [2, 1, 0])
    """,
    "types": """
        xp.issubdtype(f.dtype, xp.floating); xp.issubdtype(xp.uint8, xp.signedinteger); xp.issubdtype(int, xp.int_)
        xp.isscalar(2.5); xp.isscalar(xp.ones(2)); xp.isscalar(xp.ones(2).sum()); xp.finfo(xp.single).tiny
        xp.ones(2, xp.dtype("i2")); xp.ones(2, xp.bool_); f * xp.dtype(xp.float64).type(2)
        xp.hanning(6); xp.hamming(5); xp.blackman(7); xp.bartlett(4); xp.hanning(1); xp.hamming(0); xp.bartlett(-2)
    """,
}
if hasattr(np, "matvec"):
    CASES["matrices"] += "xp.matvec(t, t[:, 0]); xp.vecmat(z[:, 0], z); !xp.matvec(v, v)"


def outcome(code, xp, arrays):
    """The value of some code, or the type of its exception."""
    try:
        return eval(code, {"xp": xp, "np": np, **{name: x.copy() for name, x in arrays.items()}})
    except (TypeError, ValueError, IndexError, ZeroDivisionError) as error:
        return error


def assert_same(actual, expected, device):
    if isinstance(expected, Exception):
        kind = next(kind for kind in type(expected).__mro__ if kind.__module__ == "builtins")
        assert isinstance(actual, kind), f"NumPy raises {expected!r}"
    elif isinstance(actual, Exception):
        raise actual
    elif isinstance(expected, tuple | list):
        assert isinstance(actual, list if isinstance(expected, list) else tuple)
        for pair in zip(actual, expected, strict=True):
            assert_same(*pair, device)
    elif isinstance(actual, sm.Array):
        expected = np.asarray(expected)
        assert (actual.device, actual.dtype, actual.shape) == (device, nearest(device, expected.dtype), expected.shape)
        tolerance = np.finfo(actual.dtype).eps ** 0.7 if actual.dtype.kind in "fc" else 0
        np.testing.assert_allclose(np.asarray(actual), expected, tolerance, tolerance)
    else:
        assert not isinstance(actual, np.ndarray | np.generic), "the result is on the host"
        assert actual == expected


def check(codes, device):
    arrays = {name: sm.asarray(x, device=device) for name, x in HOST.items()}
    failures = []
    for marked in codes:
        code = marked.removeprefix("!")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            expected = outcome(code, np, HOST)
        assert isinstance(expected, Exception) == (code != marked), f"{marked} gives {expected!r} with NumPy"
        # Without an array among its arguments, NumPy's function has nothing to dispatch on.
        has_arrays = HOST.keys() & compile(code, "", "eval").co_names
        for xp in [np] * bool(has_arrays) + [sm] * ("xp." in code):
            try:
                with sm.Device("cpu" if has_arrays else device):
                    assert_same(outcome(code, xp, arrays), expected, device)
            except Exception as error:
                failures.append(f"{code} with {xp.__name__}: {error!r:.400}")
    assert not failures, "\n".join(failures)


def cases(group):
    return [code.strip() for line in CASES[group].strip().splitlines() for code in line.split(";")]


@pytest.mark.parametrize("group", CASES)
def test_agrees_with_numpy(group):
    check(cases(group), sm.Device("cpu"))


@pytest.mark.parametrize("group", CASES)
def test_agrees_with_numpy_on_every_device(device, group):
    """The functions are the same compositions everywhere, so OpenCL for a CPU, which builds slowly, runs only a few."""
    if device == "cpu":
        pytest.skip("the test above covers it")
    require(device, "float64")
    check(cases(group)[:: 1 if device.is_gpu else 45], device)


def test_arrays_made_by_indexing():
    """NumPy's own objects don't dispatch, so only Smelta's get its arrays."""
    codes = """r_[v, 0, i]; r_[f[0], 1.5]; r_[1, 2]; r_[u, 1]; r_[:4, [7], 0:1:3j]; r_[m, m]; r_[1.5]; r_["-1", m, k]
        r_["0,2", v, w]; r_["1,2,0", v, 1:8]; r_["0,3,1", v]; r_[b[0], True]; r_[np.float32(1), u]; c_[v, i]; c_[m, s]
        c_[m.T, 1:8]; c_[1, 2]; c_[t, t]; mgrid[:3]; mgrid[-1:1:5j]; mgrid[:2, 1:7:2]; mgrid[0:1:0.3, 0:1:3j]
        mgrid[:2.5, :2]; mgrid[:2,]; mgrid[3:0:-1, 0:1:1j]; mgrid[v.min():v.max():4j, :i[0]]; ogrid[:2, 0:1:3j, :1]
        ogrid[2:5]; r_[m[xp.s_[1:, 0]]]"""
    arrays = {name: sm.asarray(x, device="cpu") for name, x in HOST.items()}
    for code in [f"xp.{code.strip()}" for code in codes.replace("\n", ";").split(";")] + [
        "xp.r_[m, v]",
        "xp.r_['x', v]",
    ]:
        with sm.Device("cpu"):
            assert_same(outcome(code, sm, arrays), outcome(code, np, HOST), "cpu")


@pytest.mark.parametrize(("count", "dtype"), [(48, "float32"), (129, "complex64"), (500, "float32")])
def test_convolution_with_many_taps(device, count, dtype):
    if device != "cpu" and not device.is_gpu:
        pytest.skip("it is the same composition as on cpu")
    signal, taps = whole(17001, dtype), whole(count, dtype, 1)
    for mode, name in itertools.product(["full", "same", "valid"], ["convolve", "correlate"]):
        found = getattr(sm, name)(sm.asarray(signal, device=device), sm.asarray(taps, device=device), mode)
        np.testing.assert_array_equal(found, getattr(np, name)(signal, taps, mode), strict=True)
    signal[900] = np.nan
    assert sm.isnan(sm.convolve(sm.asarray(signal, device=device), taps.tolist())).sum() == count


def test_padding_by_axis():
    assert sm.pad(sm.ones((1, 2), int, device="cpu"), {-1: (1, 2)}).tolist() == [[0, 1, 1, 0, 0]]


def test_every_method_of_nanquantile():
    methods = """linear lower higher nearest midpoint inverted_cdf averaged_inverted_cdf closest_observation
        interpolated_inverted_cdf hazen weibull median_unbiased normal_unbiased"""
    fractions = "[0, 0.1, 0.25, 0.3, 0.5, 0.625, 0.9, 1]"
    check([f"xp.nanquantile(n, {fractions}, 1, method={method!r})" for method in methods.split()], sm.Device("cpu"))


EINSUMS = """ij,jk->ik ij,jk ji ii ii->i iji->j iij,jkk i,i i,j ij,ij->i ij->  ,ij bij,bjk->bik bij,bkj->kbi ij,kl,jk,li
    ...ij,...jk ...ii->...i i...,i...->... ij...,jk->k...i Ba,ab ijk,jil->kl i,ij,j ab,bc,cd,de,ef,fg,gh->ah io,oj
    iz,ij->jzi ij,jz->i z,z ij,ij,ij->j iii ijk->kji"""


@pytest.mark.parametrize("dtype", ["bool", "int8", "float32", "complex128"])
def test_einsum(dtype):
    for subscripts in EINSUMS.split():
        # The subscript o has the length 0, and z the length 1.
        terms = subscripts.partition("->")[0].replace("...", "XY").split(",")
        shapes = [[{"o": 0, "z": 1}.get(letter, ord(letter) % 3 + 2) for letter in term] for term in terms]
        hosts = [whole(shape, dtype, seed) for seed, shape in enumerate(shapes)]
        arrays = [sm.asarray(x, device="cpu") for x in hosts]
        assert_same(np.einsum(subscripts, *arrays), np.einsum(subscripts, *hosts), "cpu")


@pytest.mark.parametrize("length", [3, 9])
def test_einsum_never_makes_the_large_product(length):
    """From the left, the first product would take 8 TB."""
    tall = sm.ones((10**6, 2), device="cpu")
    chain = [tall.T if nth % 2 else tall for nth in range(length)]
    result = sm.einsum(*itertools.chain(*((x, [nth, nth + 1]) for nth, x in enumerate(chain))))
    assert result[0, 0].item() == pytest.approx((2 * 10**6) ** (len(chain) // 2))


@pytest.mark.lazy
def test_numpys_functions_fuse(device):
    x = sm.asarray(HOST["f"], device=device)
    with counting(device) as counts:
        result = np.sum(np.where(x > 0, np.sin(x), np.float32(2) * np.nan_to_num(x)) ** 2, axis=1)
        sm.eval(result)
    assert counts.launches == 1
    assert_same(result, np.sum(np.where(HOST["f"] > 0, np.sin(HOST["f"]), 2 * HOST["f"]) ** 2, axis=1), device)


def test_the_default_float_stands_in_for_float64(device):
    if device != "cpu" and supports(device, "float64"):
        pytest.skip("it is the same as on cpu")
    host = whole((4, 8), "float32")
    x = sm.asarray(host, device=device)
    for function in (np.cov, lambda x: np.interp(x, [0, 1], [2.0, 5.0]), lambda x: np.nanpercentile(x, [30])):
        assert_same(function(x), function(host), device)
