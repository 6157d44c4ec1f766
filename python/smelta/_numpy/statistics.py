"""NumPy's further reductions, running folds and covariances."""

from typing import Any

from numpy.typing import ArrayLike, DTypeLike

from .. import _smelta as native
from .._creation import asarray
from .._dtypes import result_type
from .._smelta import Array, atleast_2d, diagonal
from .._statistics import quantile
from .arguments import Axes, Values, default_float, operand, parameter, resolve_axes, scalar_if_bare

__all__ = ["average", "corrcoef", "cov", "percentile", "ptp"]



def cumsum(x: Array, /, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
    """The running sum along an axis, or along the flattened array.

    >>> sm.cumsum(sm.asarray([[1, 2], [3, 4]])).tolist()
    [1, 3, 6, 10]
    """
    return operand("cumsum", x).cumsum(axis, dtype)


def cumprod(x: Array, /, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
    """The running product along an axis, or along the flattened array."""
    return operand("cumprod", x).cumprod(axis, dtype)


def ptp(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The greatest element along some axes less the least."""
    x = operand("ptp", x)
    return x.max(axis, keepdims=keepdims) - x.min(axis, keepdims=keepdims)


def as_fractions(name: str, q: Array | ArrayLike) -> Array | float:
    """Percentages as quantiles, which are only read on the host."""
    fractions = q / 100 if isinstance(q, int | float) else asarray(q, device="cpu") / 100
    if not asarray((fractions >= 0) & (fractions <= 1), device="cpu").all():
        raise ValueError(f"{name}: q must be from 0 to 100, not {q!r}")
    return fractions


def percentile(
    x: Array, /, q: Array | ArrayLike, axis: Axes = None, *, method: str = "linear", keepdims: bool = False
) -> Array:
    """As `quantile`, with `q` from 0 to 100."""
    return quantile(operand("percentile", x), as_fractions("percentile", q), axis, method=method, keepdims=keepdims)


def average(
    x: Array, /, axis: Axes = None, weights: Values | None = None, returned: bool = False, *, keepdims: bool = False
) -> Any:
    """The mean along some axes, with weights that have the shape of `x` or of those axes.

    With `returned`, the sum of the weights follows. Checking that it isn't zero waits for the device.
    """
    x = operand("average", x)
    if weights is None:
        mean = x.mean(axis, keepdims=keepdims)
        total = native.full((), x.size / max(mean.size, 1), mean.dtype, device=x.device)
    else:
        shares, axes = parameter("average", weights, x.device), resolve_axes("average", axis, x.ndim)
        if shares.shape != x.shape:
            if axis is None:
                raise TypeError(f"average: weights of shape {shares.shape} need an axis of the shape {x.shape}")
            if shares.shape != tuple(x.shape[one] for one in axes):
                raise ValueError(f"average: weights of shape {shares.shape} don't match the axes {axes} of {x.shape}")
            shares = native.moveaxis(shares.reshape(shares.shape + (1,) * (x.ndim - len(axes))), range(len(axes)), axes)
        shares = shares.astype(result_type(x, shares, *([default_float(x)] if x.dtype.kind in "biu" else [])))
        total = shares.sum(axes, keepdims=keepdims)
        if (total == 0).any():
            raise ZeroDivisionError("average: the weights sum to zero")
        mean = (x * shares).sum(axes, keepdims=keepdims) / total
    return (mean, scalar_if_bare(native.full(mean.shape, total))) if returned else mean


def _weights(name: str, weights: Values, samples: Array) -> Array:
    vector = parameter("cov", weights, samples.device).astype(default_float(samples))
    if vector.shape != samples.shape[1:]:
        raise ValueError(f"cov: {name} of shape {vector.shape} don't match {samples.shape[1]} observations")
    if (vector < 0).any():
        raise ValueError(f"cov: {name} can't be negative")
    if name == "fweights" and (vector != native.round(vector)).any():
        raise TypeError("cov: fweights must be whole numbers")
    return vector


def cov(
    m: Array,
    /,
    y: Array | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: Values | None = None,
    aweights: Values | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Array:
    """The covariances of the rows of `m` and then of `y`, or without `rowvar`, of their columns.

    The divisor is the number of observations less `ddof`, which is 1, or 0 with `bias`. `fweights` says how often each
    observation occurs, and `aweights` how much it matters. By default the type is at least the default float.

    >>> sm.cov(sm.asarray([[0, 1, 2], [4, 2, 0]])).tolist()
    [[1.0, -2.0], [-2.0, 4.0]]
    """
    given = [operand("cov", x) for x in ([m] if y is None else [m, y])]
    if any(x.ndim > 2 for x in given):
        raise ValueError(f"cov: the arrays can have at most 2 axes, not the shapes {[x.shape for x in given]}")
    if ddof is None:
        ddof = 0 if bias else 1
    elif ddof != int(ddof):
        raise ValueError(f"cov: ddof must be a whole number, not {ddof}")
    ddof = int(ddof)
    dtype = result_type(*given, default_float(given[0])) if dtype is None else dtype
    samples = native.concat([(atleast_2d(x) if rowvar or x.ndim < 2 else x.T).astype(dtype) for x in given])
    if fweights is None and aweights is None:
        centred = samples - samples.mean(1, keepdims=True)
        return native.squeeze(centred @ centred.T.conj() / max(samples.shape[1] - ddof, 0))
    importance = 1 if aweights is None else _weights("aweights", aweights, samples)
    weights = native.multiply(1 if fweights is None else _weights("fweights", fweights, samples), importance)
    mean, total = average(samples, 1, weights, True, keepdims=True)
    centred, divisor = samples - mean, total.real - ddof * (weights * importance).sum() / total.real
    return native.squeeze(centred @ (centred * weights).T.conj() / native.maximum(divisor, 0)).astype(dtype)


def corrcoef(x: Array, /, y: Array | None = None, rowvar: bool = True, *, dtype: DTypeLike | None = None) -> Array:
    """Pearson's correlations of the variables that `cov` takes."""
    covariances = cov(operand("corrcoef", x), y, rowvar, dtype=dtype)
    if covariances.ndim == 0:
        return covariances / covariances
    deviations = native.sqrt(diagonal(covariances).real)
    ratios = covariances / deviations[:, None] / deviations
    # Rounding can take them just past 1.
    if ratios.dtype.kind == "c":
        return native._complex(ratios.real.clip(-1, 1), ratios.imag.clip(-1, 1))
    return ratios.clip(-1, 1)
