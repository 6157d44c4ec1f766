"""Computations that give the same on Dask's arrays of NumPy's chunks and of Smelta's."""

import warnings

import dask.array as da
import numpy as np

import smelta as sm

CHUNKS = (6, 5)


def with_nans(x):
    return da.where(x > 1, np.nan, x)


def assigned(x):
    y = x.copy()
    y[2:7, ::3] = 5
    y[y < 0] = 0
    y[x[:, :2].argmax(axis=0)] = 9
    return y


# These run on the cluster too.
MAIN = {
    "element-wise": lambda x: da.where(x > 0, da.exp(x) * 2, -x) + x[0],
    "mean": lambda x: x.mean(axis=0),
    "var": lambda x: x.var(),
    "argmax": lambda x: x.argmax(axis=1),
    "cumsum": lambda x: x.cumsum(axis=0),
    "fancy": lambda x: x[[7, 0, 11, 3, 3]],
    "mask": lambda x: x[x[:, 0] > 0],
    "rechunk": lambda x: x.rechunk((3, 10)),
    "concatenate": lambda x: da.concatenate([x, x[::-2]]),
    "matmul": lambda x: x @ x.T,
    "map_overlap": lambda x: x.map_overlap(lambda b: b + np.roll(b, 1, 0), depth=1, boundary="reflect"),
}

REDUCTIONS = ["sum", "prod", "mean", "var", "std", "min", "max", "argmin", "argmax"]

OTHERS = {
    **{
        f"{name} along {axis}": lambda x, name=name, axis=axis: getattr(da, name)(x, axis=axis, split_every=2)
        for name in [*REDUCTIONS, "any", "all"]
        for axis in (None, 0)
    },
    **{
        f"nan{name} along {axis}": lambda x, name=name, axis=axis: getattr(da, f"nan{name}")(with_nans(x), axis=axis)
        for name in REDUCTIONS
        for axis in (None, 1)
    },
    **{
        f"boundary {kind}": lambda x, kind=kind: x.map_overlap(lambda b: np.roll(b, 1, 1), depth=1, boundary=kind)
        for kind in ("periodic", "nearest", "none", 7)
    },
    "integer mean": lambda x: (x * 9).astype("int32").mean(axis=1, keepdims=True),
    "integer var": lambda x: (x * 9).astype("int16").var(ddof=1),
    "moment": lambda x: da.moment(x, 3, axis=0),
    "average": lambda x: da.average(x, axis=0, weights=abs(x)),
    "count_nonzero": lambda x: da.count_nonzero(x > 0),
    "centred": lambda x: (x - x.mean(axis=0)) / x.std(),
    "cumprod": lambda x: da.cumprod(x, axis=1, method="blelloch"),
    "nancumsum": lambda x: da.nancumsum(with_nans(x), axis=1),
    "median": lambda x: da.median(x, axis=0),
    "quantile": lambda x: da.quantile(x, 0.3, axis=0),
    "nanquantile": lambda x: da.nanquantile(with_nans(x), [0.3, 0.6], axis=1),
    "argtopk": lambda x: da.argtopk(x, 3, axis=0),
    "topk": lambda x: da.topk(x, 3, axis=0),
    "slice": lambda x: x[1:11:3, None, ::-1],
    "element": lambda x: x[7, 3],
    "nothing": lambda x: x[:0],
    "fancy columns": lambda x: x[:, np.array([9, 1, 4])],
    "host mask": lambda x: x[np.arange(12) % 3 == 0],
    "whole mask": lambda x: x[x > 0],
    "min of a mask": lambda x: x[x > 2].min(),
    "lazy indices": lambda x: x[x.argmax(axis=0)],
    "vindex": lambda x: x.vindex[[1, 9, 4], [0, 8, 8]],
    "assignment": assigned,
    "reshape": lambda x: x.reshape(3, 4, 10).transpose(2, 0, 1).ravel(),
    "stack": lambda x: da.stack([x, -x], axis=1),
    "block": lambda x: da.block([[x, x], [x, x]]),
    "broadcast": lambda x: da.broadcast_to(x, (2, 12, 10)),
    "roll": lambda x: da.roll(x, 3, 0),
    "repeat": lambda x: da.repeat(x, 2, axis=0),
    "pad": lambda x: da.pad(x, 2),
    "tril": lambda x: da.tril(x),
    "diagonal": lambda x: da.diagonal(x),
    "diff": lambda x: da.diff(x, axis=0),
    "clip": lambda x: x.clip(-1, 1).round(1),
    "like": lambda x: da.ones_like(x) + da.full_like(x, 2),
    "isin": lambda x: da.isin(x, x[0]),
    "unique": lambda x: da.unique(x.round()),
    "bincount": lambda x: da.bincount(abs(x[0] * 3).astype(int), minlength=12),
    "histogram": lambda x: da.histogram(x, bins=4, range=(-2, 2))[0],
    "dot": lambda x: x.dot(x[0]),
    "tensordot": lambda x: da.tensordot(x, x, axes=(0, 0)),
    "einsum": lambda x: da.einsum("ij,kj->ik", x, x),
    "outer": lambda x: da.outer(x[0], x[1]),
    "cov": lambda x: da.cov(x),
    "norm": lambda x: da.linalg.norm(x, axis=0),
    "qr": lambda x: abs(da.linalg.qr(x[:, :2].rechunk((6, 2)))[1]),
    "svd": lambda x: da.linalg.svd(x[:, :2].rechunk((6, 2)))[1],
    "fft": lambda x: da.fft.rfft(x.rechunk((5, 10))),
    "map_blocks": lambda x: x.map_blocks(lambda b: np.sort(b, axis=1)),
}


def sample(dtype):
    return np.random.default_rng(0).standard_normal((12, 10)).astype(dtype)


def check(case, x, **options):
    """`x` is the sample in Smelta's chunks. It is computed by the default scheduler."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        expected = case(da.from_array(sample(x.dtype), CHUNKS)).compute(scheduler="sync")
    found = case(x).compute(**options)
    assert isinstance(found, sm.Array)
    tolerance = 1000 * np.finfo(x.dtype).eps
    np.testing.assert_allclose(np.asarray(found), expected, tolerance, tolerance, strict=True)
