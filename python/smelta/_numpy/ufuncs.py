"""The ufuncs, under the standard's names and NumPy's."""

import numpy as np

from .. import _smelta as native
from . import elementwise, matrices
from .ufunc import ufunc

__all__ = [
    "abs", "absolute", "acos", "acosh", "add", "arccos", "arccosh", "arcsin", "arcsinh", "arctan", "arctan2", "arctanh",
    "asin", "asinh", "atan", "atan2", "atanh", "bitwise_and", "bitwise_invert", "bitwise_left_shift", "bitwise_not",
    "bitwise_or", "bitwise_right_shift", "bitwise_xor", "cbrt", "ceil", "conj", "conjugate", "copysign", "cos", "cosh",
    "deg2rad", "degrees", "divide", "divmod", "equal", "exp", "exp2", "expm1", "fabs", "float_power", "floor",
    "floor_divide", "fmax", "fmin", "fmod", "greater", "greater_equal", "heaviside", "hypot", "invert", "isfinite",
    "isinf", "isnan", "left_shift", "less", "less_equal", "log", "log10", "log1p", "log2", "logaddexp", "logaddexp2",
    "logical_and", "logical_not", "logical_or", "logical_xor", "matmul", "matvec", "maximum", "minimum", "mod", "modf",
    "multiply", "negative", "nextafter", "not_equal", "positive", "pow", "power", "rad2deg", "radians", "reciprocal",
    "remainder", "right_shift", "rint", "sign", "signbit", "sin", "sinh", "sqrt", "square", "subtract", "tan", "tanh",
    "true_divide", "trunc", "ufunc", "vecdot", "vecmat",
]  # fmt: skip

abs = absolute = ufunc(native.abs)
acos = arccos = ufunc(native.acos)
acosh = arccosh = ufunc(native.acosh)
add = ufunc(native.add)
asin = arcsin = ufunc(native.asin)
asinh = arcsinh = ufunc(native.asinh)
atan = arctan = ufunc(native.atan)
atan2 = arctan2 = ufunc(native.atan2)
atanh = arctanh = ufunc(native.atanh)
bitwise_and = ufunc(native.bitwise_and)
bitwise_invert = bitwise_not = invert = ufunc(native.bitwise_invert)
bitwise_left_shift = left_shift = ufunc(native.bitwise_left_shift)
bitwise_or = ufunc(native.bitwise_or)
bitwise_right_shift = right_shift = ufunc(native.bitwise_right_shift)
bitwise_xor = ufunc(native.bitwise_xor)
cbrt = ufunc(native.cbrt)
ceil = ufunc(native.ceil)
conj = conjugate = ufunc(native.conj)
copysign = ufunc(native.copysign)
cos = ufunc(native.cos)
cosh = ufunc(native.cosh)
deg2rad = ufunc(native.deg2rad)
divide = true_divide = ufunc(native.divide)
equal = ufunc(native.equal)
exp = ufunc(native.exp)
exp2 = ufunc(native.exp2)
expm1 = ufunc(native.expm1)
fabs = ufunc(native.fabs)
float_power = ufunc(native.float_power)
floor = ufunc(native.floor)
floor_divide = ufunc(native.floor_divide)
fmax = ufunc(native.fmax)
fmin = ufunc(native.fmin)
fmod = ufunc(native.fmod)
greater = ufunc(native.greater)
greater_equal = ufunc(native.greater_equal)
heaviside = ufunc(native.heaviside)
hypot = ufunc(native.hypot)
isfinite = ufunc(native.isfinite)
isinf = ufunc(native.isinf)
isnan = ufunc(native.isnan)
less = ufunc(native.less)
less_equal = ufunc(native.less_equal)
log = ufunc(native.log)
log10 = ufunc(native.log10)
log1p = ufunc(native.log1p)
log2 = ufunc(native.log2)
logaddexp = ufunc(native.logaddexp)
logaddexp2 = ufunc(native.logaddexp2)
logical_and = ufunc(native.logical_and)
logical_not = ufunc(native.logical_not)
logical_or = ufunc(native.logical_or)
logical_xor = ufunc(native.logical_xor)
matmul = ufunc(native.matmul)
maximum = ufunc(native.maximum)
minimum = ufunc(native.minimum)
modf = ufunc(native.modf)
multiply = ufunc(native.multiply)
negative = ufunc(native.negative)
nextafter = ufunc(native.nextafter)
not_equal = ufunc(native.not_equal)
positive = ufunc(native.positive)
pow = power = ufunc(native.pow)
rad2deg = ufunc(native.rad2deg)
reciprocal = ufunc(native.reciprocal)
remainder = mod = ufunc(native.remainder)
rint = ufunc(native.rint)
sign = ufunc(native.sign)
signbit = ufunc(native.signbit)
sin = ufunc(native.sin)
sinh = ufunc(native.sinh)
sqrt = ufunc(native.sqrt)
square = ufunc(native.square)
subtract = ufunc(native.subtract)
tan = ufunc(native.tan)
tanh = ufunc(native.tanh)
trunc = ufunc(native.trunc)
vecdot = ufunc(native.vecdot)
degrees = ufunc(native.rad2deg, np.degrees)
radians = ufunc(native.deg2rad, np.radians)
divmod = ufunc(elementwise.divmod)
matvec = ufunc(matrices.matvec)
vecmat = ufunc(matrices.vecmat)
