"""Random numbers that fuse.

>>> import smelta as sm
>>> rng = sm.random.default_rng(7)
>>> x, y = rng.random(10**6), rng.random(10**6)
>>> round(4 * (x * x + y * y < 1).mean().item(), 1)  # no sample is stored
3.1

The generator is Philox4x32-10, which isn't for cryptography. What a seed gives never changes, and is the same on every
device, up to the rounding of normal numbers and of weighted choices. It isn't what NumPy gives.
"""

import functools
import itertools
import operator
import os
import warnings
from collections.abc import Callable, Sequence
from typing import Any, Concatenate, ParamSpec, SupportsIndex, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _smelta as native
from . import linalg
from ._arguments import array
from ._creation import asarray
from ._dtypes import finfo
from ._manipulation import integers
from ._numpy.arguments import parameter
from ._smelta import Array, Device, _Draws, _resolve_axis, take

__all__ = [
    "Generator", "RandomState", "beta", "binomial", "chisquare", "choice", "default_rng", "dirichlet", "exponential",
    "gamma", "laplace", "lognormal", "multivariate_normal", "normal", "permutation", "poisson", "rand", "randint",
    "randn", "random", "random_sample", "seed", "shuffle", "standard_exponential", "standard_gamma", "standard_normal",
    "standard_t", "uniform",
]  # fmt: skip

_Seed: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | None
_Size: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | None
_Values: TypeAlias = Array | float | Sequence[Any]
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def _key(seed: _Seed) -> int:
    if seed is None:
        return int.from_bytes(os.urandom(8), "little")
    is_sequence = isinstance(seed, Sequence) or np.ndim(seed) > 0  # type: ignore[arg-type]
    parts = [operator.index(part) for part in (seed if is_sequence else [seed])]  # type: ignore[arg-type, union-attr]
    if any(part < 0 for part in parts):
        raise ValueError("default_rng: a seed can't be negative")
    if len(parts) == 1 and parts[0] < 2**64:
        return parts[0]
    # It loads OpenSSL, which is too slow for every `import smelta`.
    import hashlib

    digest = hashlib.sha256(",".join(f"{part:x}" for part in parts).encode()).digest()
    return int.from_bytes(digest[:8], "little")


def _require(is_valid: bool, message: str) -> None:
    if not is_valid:
        raise ValueError(message)


class Generator:
    """A source of random arrays on one device, with NumPy's names. `default_rng` makes one.

    Without a `size`, a result has no axes, or else the shape of its parameters. Without a `dtype`, floats are the
    device's default ones. A pickle or a deep copy gives the same numbers again.
    """

    def __init__(self, seed: _Seed = None, *, device: Device | str | None = None) -> None:
        self._draws = _Draws(_key(seed), 0, Device(device))

    def __repr__(self) -> str:
        return f"Generator(Philox4x32-10) on {self.device}"

    @property
    def device(self) -> Device:
        """Where its arrays live."""
        return self._draws.device

    def random(self, size: _Size = None, dtype: DTypeLike | None = None, out: None = None) -> Array:
        """Floats from 0 up to but not including 1."""
        # Dask always passes it.
        if out is not None:
            raise TypeError("random: out must be None; assign the result with out[...] = ...")
        return self._draws.random(size, dtype)

    def uniform(
        self, low: _Values = 0.0, high: _Values = 1.0, size: _Size = None, *, dtype: DTypeLike | None = None
    ) -> Array:
        """`low + (high - low) * random()`, which may round to `high`."""
        return self._draws.uniform(low, high, size, dtype)

    def standard_normal(self, size: _Size = None, dtype: DTypeLike | None = None) -> Array:
        """Normal numbers with a mean of 0 and a standard deviation of 1."""
        return self._draws.standard_normal(size, dtype)

    def normal(
        self,
        loc: _Values = 0.0,
        scale: _Values = 1.0,
        size: _Size = None,
        *,
        dtype: DTypeLike | None = None,
    ) -> Array:
        """`loc + scale * standard_normal()`."""
        return self._draws.normal(loc, scale, size, dtype)

    def lognormal(self, mean: _Values = 0.0, sigma: _Values = 1.0, size: _Size = None) -> Array:
        """`exp(normal(mean, sigma))`."""
        return native.exp(self._draws.normal(mean, sigma, size, None))

    def multivariate_normal(
        self,
        mean: _Values,
        cov: _Values,
        size: _Size = None,
        check_valid: str = "warn",
        tol: float = 1e-8,
        *,
        method: str = "svd",
    ) -> Array:
        """Normal vectors with a mean and a covariance matrix, along a last axis that follows `size`.

        `check_valid` is "warn", "raise" or "ignore", for a matrix that isn't symmetric and positive semidefinite
        within `tol`. The `method` "cholesky" is the fastest, and needs a definite one. "svd" and "eigh" are the same.
        """
        name = "multivariate_normal"
        _require(method in ("svd", "eigh", "cholesky"), f"{name}: the method must be 'svd', 'eigh' or 'cholesky'")
        _require(check_valid in ("warn", "raise", "ignore"), f"{name}: check_valid must be 'warn', 'raise' or 'ignore'")
        mean, cov = self._floats(name, mean), self._floats(name, cov)
        if mean.ndim != 1 or cov.shape != mean.shape * 2:
            raise ValueError(f"{name}: a mean of shape {mean.shape} doesn't match a covariance of shape {cov.shape}")
        if method == "cholesky":
            root = linalg.cholesky(cov).T
        else:
            # The symmetric root doesn't depend on which eigenvectors a device finds.
            values, vectors = linalg.eigh(cov)
            root = vectors * native.sqrt(abs(values)) @ vectors.T
            slack = tol * (1 + abs(cov)) + 8 * mean.size * finfo(cov).eps * abs(values).sum()
            if check_valid != "ignore" and not (abs(root @ root - cov) <= slack).all():
                message = f"{name}: the covariance isn't symmetric and positive semidefinite"
                _require(check_valid == "warn", message)
                warnings.warn(message, RuntimeWarning, stacklevel=2)
        return mean + self.standard_normal([*integers(() if size is None else size), mean.size]) @ root

    def standard_exponential(self, size: _Size = None, dtype: DTypeLike | None = None) -> Array:
        """Exponential numbers with a mean of 1."""
        return self._draws.exponential(1.0, size, dtype)

    def exponential(self, scale: _Values = 1.0, size: _Size = None) -> Array:
        """Exponential numbers with the mean `scale`."""
        return self._draws.exponential(scale, size, None)

    def laplace(self, loc: _Values = 0.0, scale: _Values = 1.0, size: _Size = None) -> Array:
        """`loc`, plus or minus an exponential number with the mean `scale`."""
        return self._draws.laplace(loc, scale, size)

    def standard_gamma(self, shape: _Values, size: _Size = None, dtype: DTypeLike | None = None) -> Array:
        """Gamma numbers with the mean and the variance `shape`."""
        if dtype is not None and np.dtype(dtype).kind != "f":
            raise TypeError(f"standard_gamma: the type must be a real float, not {np.dtype(dtype)}")
        numbers = self._draws.gamma(shape, 1.0, size)
        return numbers if dtype is None else numbers.astype(dtype)

    def gamma(self, shape: _Values, scale: _Values = 1.0, size: _Size = None) -> Array:
        """`scale * standard_gamma(shape)`."""
        return self._draws.gamma(shape, scale, size)

    def chisquare(self, df: _Values, size: _Size = None) -> Array:
        """Sums of the squares of `df` normal numbers, which needn't be a whole number of them."""
        return self._draws.chisquare(df, size)

    def standard_t(self, df: _Values, size: _Size = None) -> Array:
        """Student's t, with `df` degrees of freedom."""
        return self._draws.standard_t(df, size)

    def beta(self, a: _Values, b: _Values, size: _Size = None) -> Array:
        """Beta numbers, from 0 to 1, with the mean `a / (a + b)`."""
        return self._draws.beta(a, b, size)

    def dirichlet(self, alpha: _Values, size: _Size = None) -> Array:
        """Shares that add up to 1, with means in the proportions of `alpha`, along a last axis that follows `size`."""
        return self._draws.dirichlet(parameter("dirichlet", alpha, self.device), size)

    def poisson(self, lam: _Values = 1.0, size: _Size = None) -> Array:
        """Poisson counts with the mean `lam`."""
        return self._draws.poisson(lam, size)

    def binomial(self, n: _Values, p: _Values, size: _Size = None) -> Array:
        """The numbers of successes in `n` trials with the chance `p`."""
        return self._draws.binomial(n, p, size)

    def integers(
        self,
        low: SupportsIndex,
        high: SupportsIndex | None = None,
        size: _Size = None,
        dtype: DTypeLike = np.int64,
        endpoint: bool = False,
    ) -> Array:
        """Integers from `low` up to `high`, which is among them if `endpoint` is true. One bound is `high`, from 0."""
        low, high = (0, low) if high is None else (low, high)
        return self._draws.integers(low, high, size, dtype, endpoint)

    def permutation(self, x: Array | ArrayLike, axis: int = 0) -> Array:
        """A copy of an array with the slices along an axis in a random order. A number stands for `arange` of it."""
        items = self._items(x)
        if isinstance(items, int):
            return self._draws.permutation(items)
        shuffled = items.copy()
        self.shuffle(shuffled, axis)
        return shuffled

    def shuffle(self, x: Array | list[Any], axis: int = 0) -> None:
        """Puts the slices along an axis, or the items of a list, in a random order, in place."""
        if isinstance(x, list):
            _resolve_axis("shuffle", axis, 1)
            x[:] = [x[position] for position in self.permutation(len(x)).tolist()]
        else:
            self._draws.shuffle(array(x), axis)

    def choice(
        self,
        a: Array | ArrayLike,
        size: _Size = None,
        replace: bool = True,
        p: Array | ArrayLike | None = None,
        axis: int = 0,
    ) -> Array:
        """Slices along an axis of `a`, chosen with equal chances or with the probabilities `p`.

        A number stands for `arange` of it. Without `replace`, each is chosen from those that are left.
        """
        items = self._items(a)
        count = items if isinstance(items, int) else items.shape[_resolve_axis("choice", axis, items.ndim)]
        chosen = self._draws.choice(count, size, replace, None if p is None else self._array(p))
        return chosen if isinstance(items, int) else take(items, chosen, axis=axis)

    def _floats(self, name: str, values: _Values) -> Array:
        x = parameter(name, values, self.device)
        if x.device != self.device:
            raise ValueError(f"{name}: a parameter is on {x.device}, and the generator on {self.device}")
        return x.astype(native._default_float(x))

    def _array(self, values: Array | ArrayLike) -> Array:
        return values if isinstance(values, Array) else asarray(values, device=self.device)

    def _items(self, items: Array | ArrayLike) -> Array | int:
        array = items if isinstance(items, int) else self._array(items)
        return array if isinstance(array, Array) and array.ndim else operator.index(array)


def default_rng(seed: _Seed | Generator = None, *, device: Device | str | None = None) -> Generator:
    """A generator on a device. A seed is an integer that isn't negative, or several; without one, the system gives it.

    Different seeds give independent numbers, however close they are. A generator as the seed is the result itself.
    """
    if not isinstance(seed, Generator):
        return Generator(seed, device=device)
    if device is not None and Device(device) != seed.device:
        raise ValueError(f"default_rng: the generator is on {seed.device}, not {device}")
    return seed


class RandomState(Generator):
    """A generator that also has the names of NumPy's older one."""

    def seed(self, seed: _Seed = None) -> None:
        """Starts again from a seed."""
        self._draws = _Draws(_key(seed), 0, self.device)

    def random_sample(self, size: _Size = None) -> Array:
        """`random`."""
        return self.random(size)

    def rand(self, *shape: SupportsIndex) -> Array:
        """`random`, with each length as an argument."""
        return self.random(shape)

    def randn(self, *shape: SupportsIndex) -> Array:
        """`standard_normal`, with each length as an argument."""
        return self.standard_normal(shape)

    def randint(
        self, low: SupportsIndex, high: SupportsIndex | None = None, size: _Size = None, dtype: DTypeLike = np.int64
    ) -> Array:
        """`integers`, from `low` up to but not including `high`."""
        return self.integers(low, high, size, dtype)


# The key and the calls' numbers for the module's own functions. Taking a number is atomic, so they need no lock.
_shared = _key(None), itertools.count()


def seed(seed: _Seed = None) -> None:
    """Makes the module's functions, such as `rand`, give what the methods of `RandomState(seed)` would."""
    global _shared
    _shared = _key(seed), itertools.count()


def _on_default_device(
    method: Callable[Concatenate[RandomState, _Arguments], _Result],
) -> Callable[_Arguments, _Result]:
    def function(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
        (key, calls), state = _shared, object.__new__(RandomState)
        state._draws = _Draws(key, next(calls), Device())
        return method(state, *arguments, **options)

    # A bound method has the signature without `self`.
    functools.update_wrapper(function, method.__get__(RandomState))
    function.__qualname__ = function.__name__
    return function


beta = _on_default_device(RandomState.beta)
binomial = _on_default_device(RandomState.binomial)
chisquare = _on_default_device(RandomState.chisquare)
choice = _on_default_device(RandomState.choice)
dirichlet = _on_default_device(RandomState.dirichlet)
exponential = _on_default_device(RandomState.exponential)
gamma = _on_default_device(RandomState.gamma)
laplace = _on_default_device(RandomState.laplace)
lognormal = _on_default_device(RandomState.lognormal)
multivariate_normal = _on_default_device(RandomState.multivariate_normal)
normal = _on_default_device(RandomState.normal)
permutation = _on_default_device(RandomState.permutation)
poisson = _on_default_device(RandomState.poisson)
rand = _on_default_device(RandomState.rand)
randint = _on_default_device(RandomState.randint)
randn = _on_default_device(RandomState.randn)
random = _on_default_device(RandomState.random)
random_sample = _on_default_device(RandomState.random_sample)
shuffle = _on_default_device(RandomState.shuffle)
standard_exponential = _on_default_device(RandomState.standard_exponential)
standard_gamma = _on_default_device(RandomState.standard_gamma)
standard_normal = _on_default_device(RandomState.standard_normal)
standard_t = _on_default_device(RandomState.standard_t)
uniform = _on_default_device(RandomState.uniform)


def __dir__() -> list[str]:
    return __all__
