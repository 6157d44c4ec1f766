"""The ufuncs that have a `reduceat` on every device."""

from functools import partial

from .._smelta import _reduceat

_NAMES = "add multiply maximum minimum fmax fmin logaddexp logical_or logical_and logical_xor"

REDUCEAT = {name: partial(_reduceat, name) for name in _NAMES.split()}
