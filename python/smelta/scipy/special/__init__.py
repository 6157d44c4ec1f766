"""Special functions that fuse, on any device, with SciPy's signatures and results."""

from ..._numpy.borrowed import from_scipy as _from_scipy
from ._elementwise import elementwise as _elementwise
from ._sums import log_softmax, logsumexp, softmax

__all__ = [
    "beta", "betainc", "betaln", "digamma", "erf", "erfc", "erfcinv", "erfcx", "erfinv", "expit", "gamma", "gammainc",
    "gammaincc", "gammaln", "i0", "i0e", "i1", "i1e", "j0", "j1", "k0", "k0e", "k1", "k1e", "log_expit", "log_ndtr",
    "log_softmax", "logit", "logsumexp", "ndtr", "ndtri", "psi", "softmax", "xlog1py", "xlogy", "y0", "y1",
]  # fmt: skip

gamma = _elementwise("gamma", "x", "The gamma function.")
gammaln = _elementwise("gammaln", "x", "The logarithm of the gamma function's magnitude.")
digamma = psi = _elementwise("digamma", "x", "The derivative of the gamma function's logarithm.")
beta = _elementwise("beta", "ab", "`gamma(a) * gamma(b) / gamma(a + b)`.")
betaln = _elementwise("betaln", "ab", "The logarithm of the magnitude of `beta`.")
gammainc = _elementwise("gammainc", "ax", "The probability that the gamma distribution of shape `a` is below `x`.")
gammaincc = _elementwise("gammaincc", "ax", "`1 - gammainc(a, x)`, accurate where it is small.")
betainc = _elementwise(
    "betainc", "abx", "The probability that the beta distribution of shapes `a` and `b` is below `x`."
)
erf = _elementwise("erf", "x", "The error function.")
erfc = _elementwise("erfc", "x", "`1 - erf(x)`, accurate where it is small.")
erfcx = _elementwise("erfcx", "x", "`exp(x**2) * erfc(x)`, which doesn't underflow.")
erfinv = _elementwise("erfinv", "y", "The inverse of `erf`.")
erfcinv = _elementwise("erfcinv", "y", "The inverse of `erfc`.")
ndtr = _elementwise("ndtr", "x", "The probability that the standard normal distribution is below `x`.")
ndtri = _elementwise("ndtri", "p", "The inverse of `ndtr`.")
log_ndtr = _elementwise("log_ndtr", "x", "The logarithm of `ndtr`, accurate in both tails.")
j0 = _elementwise("j0", "x", "The Bessel function of the first kind and order 0.")
j1 = _elementwise("j1", "x", "The Bessel function of the first kind and order 1.")
y0 = _elementwise("y0", "x", "The Bessel function of the second kind and order 0.")
y1 = _elementwise("y1", "x", "The Bessel function of the second kind and order 1.")
i0 = _elementwise("i0", "x", "The modified Bessel function of the first kind and order 0.")
i1 = _elementwise("i1", "x", "The modified Bessel function of the first kind and order 1.")
i0e = _elementwise("i0e", "x", "`exp(-abs(x)) * i0(x)`.")
i1e = _elementwise("i1e", "x", "`exp(-abs(x)) * i1(x)`.")
k0 = _elementwise("k0", "x", "The modified Bessel function of the second kind and order 0.")
k1 = _elementwise("k1", "x", "The modified Bessel function of the second kind and order 1.")
k0e = _elementwise("k0e", "x", "`exp(x) * k0(x)`.")
k1e = _elementwise("k1e", "x", "`exp(x) * k1(x)`.")
logit = _elementwise("logit", "p", "`log(p / (1 - p))`.")
expit = _elementwise("expit", "x", "The logistic function, which is the inverse of `logit`.")
log_expit = _elementwise("log_expit", "x", "The logarithm of `expit`.")
xlogy = _elementwise("xlogy", "xy", "`x * log(y)`, or 0 where `x` is 0 and `y` isn't NaN.")
xlog1py = _elementwise("xlog1py", "xy", "`x * log1p(y)`, or 0 where `x` is 0 and `y` isn't NaN.")

__getattr__, __dir__ = _from_scipy(globals())
