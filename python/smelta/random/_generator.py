"""NumPy's `Generator`. The distributions are the crate's, and this converts their arguments."""

import functools
import operator
import warnings
from collections.abc import MutableSequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .._smelta import Array, Device, _Draws, _HostOnly, _resolve_axis, _with_weakness, arange, asarray, take
from ._bits import ALGORITHM, BitGenerator, Philox, Seed, Size, key_of

if TYPE_CHECKING:
    from typing_extensions import Self

Values: TypeAlias = Array | ArrayLike
_Out: TypeAlias = Array | np.ndarray[Any, Any] | None


def _require_one_of(name: str, what: str, given: str, *options: str) -> None:
    if given not in options:
        raise ValueError(f"{name}: {what} must be one of {', '.join(map(repr, options))}, not {given!r}")


def _size_for(name: str, out: object, size: Size, dtype: DTypeLike | None) -> tuple[Size, DTypeLike]:
    """The size and the type of a draw that fills `out`."""
    if not isinstance(out, Array | np.ndarray):
        raise TypeError(f"{name}: out must be an array, not {type(out).__name__}")
    if dtype is not None and np.dtype(dtype) != out.dtype:
        raise TypeError(f"{name}: out has the type {out.dtype}, not {np.dtype(dtype)}")
    if size is not None and tuple(np.atleast_1d(size).tolist()) != out.shape:  # type: ignore[arg-type]
        raise ValueError(f"{name}: the size {size} doesn't match out, of shape {out.shape}")
    return out.shape, out.dtype


def _filled(out: Any, values: object) -> Array:
    out[...] = values
    return out  # type: ignore[no-any-return]


class Generator:
    """A source of random arrays on one device, with NumPy's names. It is made from a bit generator, or from a seed.

    Without a `size`, a result is a scalar, or else has the shape of its parameters. Without a `dtype`, floats are the
    device's default ones. A pickle or a deep copy gives the same numbers again.
    """

    def __init__(self, bit_generator: "BitGenerator | Seed" = None, *, device: Device | str | None = None) -> None:
        self._start(bit_generator, Device(device))

    def _start(self, source: "BitGenerator | Seed", device: Device | None) -> None:
        if hasattr(source, "generate_state"):
            source = Philox(source)  # type: ignore[arg-type]
        if isinstance(source, BitGenerator):
            vars(self)["bit_generator"], self._draws = source, source._draws.on(device)
        else:
            self._draws = _Draws(key_of(source), 0, device)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        # The two were copied apart, and have to share their state again.
        if "bit_generator" in state:
            self.bit_generator._draws = self._draws.on(None)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({ALGORITHM}) on {self.device}"

    @property
    def device(self) -> Device:
        """Where its arrays live."""
        return self._draws.device

    @functools.cached_property
    def bit_generator(self) -> BitGenerator:
        """What holds its state."""
        return Philox._of(self._draws.on(None))

    def spawn(self, n_children: int) -> list["Self"]:
        """Generators that are independent of this one and of each other. It counts as one call."""
        return [type(self)(key, device=self.device) for key in self._draws.spawn(n_children)]

    def bytes(self, length: int) -> bytes:
        """Random bytes, on the host."""
        return self._draws.bytes(length)

    def random(self, size: Size = None, dtype: DTypeLike | None = None, out: _Out = None) -> Array:
        """Floats from 0 up to but not including 1."""
        if out is None:
            return self._draws.random(size, dtype)
        return _filled(out, self._draws.random(*_size_for("random", out, size, dtype)))

    def uniform(
        self, low: Values = 0.0, high: Values = 1.0, size: Size = None, *, dtype: DTypeLike | None = None
    ) -> Array:
        """`low + (high - low) * random()`, which may round to `high`."""
        return self._draws.uniform(low, high, size, dtype, True)

    def integers(
        self,
        low: Values,
        high: Values | None = None,
        size: Size = None,
        dtype: DTypeLike = np.int64,
        endpoint: bool = False,
    ) -> Array:
        """Integers from `low` up to `high`, which is among them if `endpoint` is true. One bound is `high`, from 0."""
        low, high = (0, low) if high is None else (low, high)
        return _with_weakness(self._draws.integers(low, high, size, dtype, bool(endpoint)), dtype is int)

    def standard_normal(self, size: Size = None, dtype: DTypeLike | None = None, out: _Out = None) -> Array:
        """Normal numbers with a mean of 0 and a standard deviation of 1."""
        if out is None:
            return self._draws.standard_normal(size, dtype)
        return _filled(out, self._draws.standard_normal(*_size_for("standard_normal", out, size, dtype)))

    def normal(
        self, loc: Values = 0.0, scale: Values = 1.0, size: Size = None, *, dtype: DTypeLike | None = None
    ) -> Array:
        """`loc + scale * standard_normal()`."""
        return self._draws.normal(loc, scale, size, dtype)

    def standard_exponential(
        self, size: Size = None, dtype: DTypeLike | None = None, method: str = "zig", out: _Out = None
    ) -> Array:
        """Exponential numbers with a mean of 1. The methods "zig" and "inv" are the same."""
        _require_one_of("standard_exponential", "the method", method, "zig", "inv")
        if out is None:
            return self._draws.exponential(1.0, size, dtype)
        return _filled(out, self._draws.exponential(1.0, *_size_for("standard_exponential", out, size, dtype)))

    def exponential(self, scale: Values = 1.0, size: Size = None) -> Array:
        """Exponential numbers with the mean `scale`."""
        return self._draws.exponential(scale, size, None)

    def standard_gamma(
        self, shape: Values, size: Size = None, dtype: DTypeLike | None = None, out: _Out = None
    ) -> Array:
        """Gamma numbers with the mean and the variance `shape`."""
        if out is not None:
            size, dtype = _size_for("standard_gamma", out, size, dtype)
        if dtype is not None and np.dtype(dtype).kind != "f":
            raise TypeError(f"standard_gamma: the type must be a real float, not {np.dtype(dtype)}")
        numbers = self._draws.gamma(shape, 1.0, size)
        numbers = numbers if dtype is None else numbers.astype(dtype, copy=False)
        return numbers if out is None else _filled(out, numbers)

    def beta(self, a: Values, b: Values, size: Size = None) -> Array:
        """Beta numbers, from 0 to 1, with the mean `a / (a + b)`."""
        return self._draws.beta(a, b, size)

    def binomial(self, n: Values, p: Values, size: Size = None) -> Array:
        """The numbers of successes in `n` trials with the chance `p`."""
        return self._draws.binomial(n, p, size)

    def chisquare(self, df: Values, size: Size = None) -> Array:
        """Sums of the squares of `df` normal numbers, which needn't be a whole number of them."""
        return self._draws.chisquare(df, size)

    def dirichlet(self, alpha: Values, size: Size = None) -> Array:
        """Shares that add up to 1, with means in the proportions of `alpha`, along a last axis that follows `size`."""
        return self._draws.dirichlet(alpha, size)

    def f(self, dfnum: Values, dfden: Values, size: Size = None) -> Array:
        """The ratio of two chi-square numbers, each divided by its degrees of freedom."""
        return self._draws.f(dfnum, dfden, size)

    def gamma(self, shape: Values, scale: Values = 1.0, size: Size = None) -> Array:
        """`scale * standard_gamma(shape)`."""
        return self._draws.gamma(shape, scale, size)

    def geometric(self, p: Values, size: Size = None) -> Array:
        """The numbers of trials up to the first success with the chance `p`, which is among them."""
        return self._draws.geometric(p, size)

    def gumbel(self, loc: Values = 0.0, scale: Values = 1.0, size: Size = None) -> Array:
        """Gumbel numbers with the mode `loc`, as the greatest of many are distributed."""
        return self._draws.gumbel(loc, scale, size)

    def hypergeometric(self, ngood: Values, nbad: Values, nsample: Values, size: Size = None) -> Array:
        """The numbers of good items in a sample that is taken without replacement."""
        return self._draws.hypergeometric(ngood, nbad, nsample, size)

    def laplace(self, loc: Values = 0.0, scale: Values = 1.0, size: Size = None) -> Array:
        """`loc`, plus or minus an exponential number with the mean `scale`."""
        return self._draws.laplace(loc, scale, size)

    def logistic(self, loc: Values = 0.0, scale: Values = 1.0, size: Size = None) -> Array:
        """`loc`, plus `scale` times the logit of a uniform number."""
        return self._draws.logistic(loc, scale, size)

    def lognormal(self, mean: Values = 0.0, sigma: Values = 1.0, size: Size = None) -> Array:
        """`exp(normal(mean, sigma))`."""
        return self._draws.lognormal(mean, sigma, size)

    def logseries(self, p: Values, size: Size = None) -> Array:
        """Counts from 1 on, of which `k` has a chance that is proportional to `p**k / k`."""
        return self._draws.logseries(p, size)

    def multinomial(self, n: Values, pvals: Values, size: Size = None) -> Array:
        """How often each outcome comes up in `n` trials, along a last axis. The last has the chance that is left."""
        return self._draws.multinomial(n, pvals, size)

    def negative_binomial(self, n: Values, p: Values, size: Size = None) -> Array:
        """The numbers of failures before `n` successes with the chance `p`."""
        return self._draws.negative_binomial(n, p, size)

    def noncentral_chisquare(self, df: Values, nonc: Values, size: Size = None) -> Array:
        """`chisquare` of normal numbers the squares of whose means add up to `nonc`."""
        return self._draws.noncentral_chisquare(df, nonc, size)

    def noncentral_f(self, dfnum: Values, dfden: Values, nonc: Values, size: Size = None) -> Array:
        """`f`, with a noncentral numerator."""
        return self._draws.noncentral_f(dfnum, dfden, nonc, size)

    def pareto(self, a: Values, size: Size = None) -> Array:
        """Pareto numbers of the second kind, which start at 0."""
        return self._draws.pareto(a, size)

    def poisson(self, lam: Values = 1.0, size: Size = None) -> Array:
        """Poisson counts with the mean `lam`."""
        return self._draws.poisson(lam, size)

    def power(self, a: Values, size: Size = None) -> Array:
        """Numbers from 0 to 1 whose density is proportional to `x**(a - 1)`."""
        return self._draws.power(a, size)

    def rayleigh(self, scale: Values = 1.0, size: Size = None) -> Array:
        """The lengths of pairs of normal numbers with the standard deviation `scale`."""
        return self._draws.rayleigh(scale, size)

    def standard_cauchy(self, size: Size = None) -> Array:
        """Cauchy numbers, of which half are between -1 and 1."""
        return self._draws.standard_cauchy(size)

    def standard_t(self, df: Values, size: Size = None) -> Array:
        """Student's t, with `df` degrees of freedom."""
        return self._draws.standard_t(df, size)

    def triangular(self, left: Values, mode: Values, right: Values, size: Size = None) -> Array:
        """Numbers whose density rises evenly from `left` to `mode`, and falls to `right`."""
        return self._draws.triangular(left, mode, right, size)

    def vonmises(self, mu: Values, kappa: Values, size: Size = None) -> Array:
        """Angles from -pi to pi about `mu`, the closer the greater `kappa` is."""
        return self._draws.vonmises(mu, kappa, size)

    def wald(self, mean: Values, scale: Values, size: Size = None) -> Array:
        """Inverse Gaussian numbers, whose variance is `mean**3 / scale`."""
        return self._draws.wald(mean, scale, size)

    def weibull(self, a: Values, size: Size = None) -> Array:
        """Exponential numbers to the power `1 / a`."""
        return self._draws.weibull(a, size)

    def zipf(self, a: Values, size: Size = None) -> Array:
        """Counts from 1 on, of which `k` has a chance that is proportional to `k**-a`."""
        return self._draws.zipf(a, size)

    def multivariate_hypergeometric(
        self, colors: Values, nsample: int, size: Size = None, method: str = "marginals"
    ) -> Array:
        """How many of each colour are in a sample that is taken without replacement. The two methods are the same."""
        _require_one_of("multivariate_hypergeometric", "the method", method, "marginals", "count")
        return self._draws.multivariate_hypergeometric(colors, nsample, size)

    def multivariate_normal(
        self,
        mean: Values,
        cov: Values,
        size: Size = None,
        check_valid: str = "warn",
        tol: float = 1e-8,
        *,
        method: str = "svd",
    ) -> Array:
        """Normal vectors with a mean and a covariance matrix, along a last axis that follows `size`.

        `check_valid` is "warn", "raise" or "ignore", for a matrix that isn't symmetric and positive semidefinite
        within `tol`. The `method` "cholesky" is the fastest, and needs a definite one. "svd" and "eigh" are the same.
        """
        name, tolerance = "multivariate_normal", None if check_valid == "ignore" else tol
        _require_one_of(name, "the method", method, "svd", "eigh", "cholesky")
        _require_one_of(name, "check_valid", check_valid, "warn", "raise", "ignore")
        vectors, is_valid = self._draws.multivariate_normal(mean, cov, size, method == "cholesky", tolerance)
        if not is_valid:
            message = f"{name}: the covariance isn't symmetric and positive semidefinite"
            if check_valid == "raise":
                raise ValueError(message)
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        return vectors

    def permutation(self, x: Values, axis: int = 0) -> Any:
        """A copy of an array with the slices along an axis in a random order. A number stands for `arange` of it."""
        items = self._items(x)
        if isinstance(items, int):
            return self._draws.permutation(items)
        shuffled = items.copy()
        self.shuffle(shuffled, axis)
        return shuffled

    def permuted(self, x: Values, *, axis: int | None = None, out: _Out = None) -> Any:
        """A copy in which each line along an axis has a random order of its own, or with no axis, all the elements."""
        items = self._array(x)
        if out is not None and out.shape != items.shape:
            raise ValueError(f"permuted: out has the shape {out.shape}, not {items.shape}")
        lines, axis = (items.reshape(-1), 0) if axis is None else (items, axis)
        if isinstance(lines, Array):
            shuffled: Any = self._draws.permuted(lines, axis)
        else:
            positions = self._draws.permuted(arange(lines.size, device=self.device).reshape(lines.shape), axis)
            shuffled = lines.take(np.asarray(positions))
        return shuffled.reshape(items.shape) if out is None else _filled(out, shuffled.reshape(items.shape))

    def shuffle(self, x: Array | np.ndarray[Any, Any] | MutableSequence[Any], axis: int = 0) -> None:
        """Puts the slices along an axis, or the items of a list, in a random order, in place."""
        if isinstance(x, Array):
            return self._draws.shuffle(x, axis)
        if isinstance(x, np.ndarray):
            order = self._draws.permutation(x.shape[_resolve_axis("shuffle", axis, x.ndim)])
            x[...] = x.take(np.asarray(order), axis)
            return None
        _resolve_axis("shuffle", axis, 1)
        for place, item in enumerate([x[position] for position in self._draws.permutation(len(x)).tolist()]):
            x[place] = item
        return None

    def choice(
        self,
        a: Values,
        size: Size = None,
        replace: bool = True,
        p: Values | None = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Any:
        """Slices along an axis of `a`, chosen with equal chances or with the probabilities `p`.

        A number stands for `arange` of it. Without `replace`, each is chosen from those that are left. Their order is
        random whatever `shuffle` is. Text and objects stay on the host, in NumPy's arrays.
        """
        items = self._items(a)
        count = items if isinstance(items, int) else items.shape[_resolve_axis("choice", axis, items.ndim)]
        chances = p if p is None or isinstance(p, Array) else asarray(p, device=self.device)
        chosen = self._draws.choice(count, size, bool(replace), chances)
        if isinstance(items, int):
            return _with_weakness(chosen, True)
        return take(items, chosen, axis=axis) if isinstance(items, Array) else items.take(np.asarray(chosen), axis)

    def _array(self, values: Values) -> Array | np.ndarray[Any, Any]:
        """An array on the device, or on the host if no device can hold it."""
        try:
            return values if isinstance(values, Array) else asarray(values, device=self.device)
        except _HostOnly:
            return np.asarray(values)

    def _items(self, items: Values) -> Array | np.ndarray[Any, Any] | int:
        if isinstance(items, int | np.integer) and not isinstance(items, Array):
            return int(items)
        array = self._array(items)
        return array if array.ndim else operator.index(array)


def default_rng(seed: "Seed | BitGenerator | Generator" = None, *, device: Device | str | None = None) -> Generator:
    """A generator on a device. A seed is an integer that isn't negative, or several; without one, the system gives it.

    Different seeds give independent numbers, however close they are. A `SeedSequence` or a bit generator also serves,
    and a generator as the seed is the result itself.
    """
    if not isinstance(seed, Generator):
        return Generator(seed, device=device)
    if device is not None and Device(device) != seed.device:
        raise ValueError(f"default_rng: the generator is on {seed.device}, not {device}")
    return seed
