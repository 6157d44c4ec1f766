"""Random numbers that fuse.

>>> import smelta as sm
>>> rng = sm.random.default_rng(7)
>>> x, y = rng.random(10**6), rng.random(10**6)
>>> round(4 * (x * x + y * y < 1).mean().item(), 1)  # no sample is stored
3.1

The generator is Philox4x32-10, which isn't for cryptography. What a seed gives is the same on every device, up to the
rounding of functions such as the logarithm. It isn't what NumPy gives.
"""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, ParamSpec, TypeVar

import numpy as np

from ._bits import MT19937, PCG64, PCG64DXSM, SFC64, BitGenerator, Philox, Seed
from ._generator import Generator, default_rng
from ._legacy import RandomState

__all__ = [
    "BitGenerator", "Generator", "MT19937", "PCG64", "PCG64DXSM", "Philox", "RandomState", "SFC64", "SeedSequence",
    "beta", "binomial", "bytes", "chisquare", "choice", "default_rng", "dirichlet", "exponential", "f", "gamma",
    "geometric", "get_bit_generator", "get_state", "gumbel", "hypergeometric", "laplace", "logistic", "lognormal",
    "logseries", "multinomial", "multivariate_normal", "negative_binomial", "noncentral_chisquare", "noncentral_f",
    "normal", "pareto", "permutation", "poisson", "power", "rand", "randint", "randn", "random", "random_integers",
    "random_sample", "ranf", "rayleigh", "sample", "seed", "set_bit_generator", "set_state", "shuffle",
    "standard_cauchy", "standard_exponential", "standard_gamma", "standard_normal", "standard_t", "triangular",
    "uniform", "vonmises", "wald", "weibull", "zipf",
]  # fmt: skip

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

# Pickles hold these names, so they mustn't depend on how this package is divided.
for _public in (BitGenerator, Generator, MT19937, PCG64, PCG64DXSM, Philox, RandomState, SFC64):
    _public.__module__ = __name__

# The module's functions are its methods. It has no device, so each call is on the default one.
_shared = object.__new__(RandomState)
_shared._start(None, None)


def seed(seed: Seed = None) -> None:
    """Starts the module's functions again from a seed. It seeds NumPy's too, from which SciPy and pandas draw."""
    _shared.seed(seed)
    key = _shared._draws.state[0]
    np.random.seed(key if key < 2**32 else divmod(key, 2**32))


def get_bit_generator() -> BitGenerator:
    """What holds the state of the module's functions, such as `rand`."""
    return _shared.bit_generator


def set_bit_generator(bitgen: BitGenerator) -> None:
    """Makes the module's functions draw from a bit generator."""
    _shared._start(bitgen if isinstance(bitgen, BitGenerator) else Philox(bitgen), None)


def _as_function(method: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """A function is pickled by its name. A method would take the state along, and repeat it in each process."""

    @functools.wraps(method)
    def function(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
        return method(*arguments, **options)

    function.__module__, function.__qualname__ = __name__, function.__name__
    return function


beta = _as_function(_shared.beta)
binomial = _as_function(_shared.binomial)
bytes = _as_function(_shared.bytes)
chisquare = _as_function(_shared.chisquare)
choice = _as_function(_shared.choice)
dirichlet = _as_function(_shared.dirichlet)
exponential = _as_function(_shared.exponential)
f = _as_function(_shared.f)
gamma = _as_function(_shared.gamma)
geometric = _as_function(_shared.geometric)
get_state = _as_function(_shared.get_state)
gumbel = _as_function(_shared.gumbel)
hypergeometric = _as_function(_shared.hypergeometric)
laplace = _as_function(_shared.laplace)
logistic = _as_function(_shared.logistic)
lognormal = _as_function(_shared.lognormal)
logseries = _as_function(_shared.logseries)
multinomial = _as_function(_shared.multinomial)
multivariate_normal = _as_function(_shared.multivariate_normal)
negative_binomial = _as_function(_shared.negative_binomial)
noncentral_chisquare = _as_function(_shared.noncentral_chisquare)
noncentral_f = _as_function(_shared.noncentral_f)
normal = _as_function(_shared.normal)
pareto = _as_function(_shared.pareto)
permutation = _as_function(_shared.permutation)
poisson = _as_function(_shared.poisson)
power = _as_function(_shared.power)
rand = _as_function(_shared.rand)
randint = _as_function(_shared.randint)
randn = _as_function(_shared.randn)
random = _as_function(_shared.random)
random_integers = _as_function(_shared.random_integers)
random_sample = _as_function(_shared.random_sample)
rayleigh = _as_function(_shared.rayleigh)
set_state = _as_function(_shared.set_state)
shuffle = _as_function(_shared.shuffle)
standard_cauchy = _as_function(_shared.standard_cauchy)
standard_exponential = _as_function(_shared.standard_exponential)
standard_gamma = _as_function(_shared.standard_gamma)
standard_normal = _as_function(_shared.standard_normal)
standard_t = _as_function(_shared.standard_t)
triangular = _as_function(_shared.triangular)
uniform = _as_function(_shared.uniform)
vonmises = _as_function(_shared.vonmises)
wald = _as_function(_shared.wald)
weibull = _as_function(_shared.weibull)
zipf = _as_function(_shared.zipf)
ranf = sample = random_sample

if TYPE_CHECKING:
    from numpy.random import SeedSequence
else:
    # NumPy's `random` is slow to import.
    def __getattr__(name: str) -> object:
        if name in ("SeedSequence", "bit_generator", "mtrand"):
            return getattr(np.random, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
