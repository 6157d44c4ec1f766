"""Random numbers that fuse.

>>> import smelta as sm
>>> rng = sm.random.default_rng(7)
>>> x, y = rng.random(10**6), rng.random(10**6)
>>> round(4 * (x * x + y * y < 1).mean().item(), 1)  # no sample is stored
3.1

The generator is Philox4x32-10, which isn't for cryptography. What a seed gives is the same on every device, up to the
rounding of functions such as the logarithm. It isn't what NumPy gives.
"""

from typing import TYPE_CHECKING

import numpy as np

from ._bits import MT19937, PCG64, PCG64DXSM, SFC64, BitGenerator, Philox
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

# Pickles hold these names, so they mustn't depend on how this package is divided.
for _public in (BitGenerator, Generator, MT19937, PCG64, PCG64DXSM, Philox, RandomState, SFC64):
    _public.__module__ = __name__

# The module's functions are its methods. It has no device, so each call is on the default one.
_shared = object.__new__(RandomState)
_shared._start(None, None)


def get_bit_generator() -> BitGenerator:
    """What holds the state of the module's functions, such as `rand`."""
    return _shared.bit_generator


def set_bit_generator(bitgen: BitGenerator) -> None:
    """Makes the module's functions draw from a bit generator."""
    _shared._start(bitgen if isinstance(bitgen, BitGenerator) else Philox(bitgen), None)


beta = _shared.beta
binomial = _shared.binomial
bytes = _shared.bytes
chisquare = _shared.chisquare
choice = _shared.choice
dirichlet = _shared.dirichlet
exponential = _shared.exponential
f = _shared.f
gamma = _shared.gamma
geometric = _shared.geometric
get_state = _shared.get_state
gumbel = _shared.gumbel
hypergeometric = _shared.hypergeometric
laplace = _shared.laplace
logistic = _shared.logistic
lognormal = _shared.lognormal
logseries = _shared.logseries
multinomial = _shared.multinomial
multivariate_normal = _shared.multivariate_normal
negative_binomial = _shared.negative_binomial
noncentral_chisquare = _shared.noncentral_chisquare
noncentral_f = _shared.noncentral_f
normal = _shared.normal
pareto = _shared.pareto
permutation = _shared.permutation
poisson = _shared.poisson
power = _shared.power
rand = _shared.rand
randint = _shared.randint
randn = _shared.randn
random = _shared.random
random_integers = _shared.random_integers
random_sample = _shared.random_sample
rayleigh = _shared.rayleigh
seed = _shared.seed
set_state = _shared.set_state
shuffle = _shared.shuffle
standard_cauchy = _shared.standard_cauchy
standard_exponential = _shared.standard_exponential
standard_gamma = _shared.standard_gamma
standard_normal = _shared.standard_normal
standard_t = _shared.standard_t
triangular = _shared.triangular
uniform = _shared.uniform
vonmises = _shared.vonmises
wald = _shared.wald
weibull = _shared.weibull
zipf = _shared.zipf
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
