"""Printing under the options of `set_printoptions`, which are NumPy's own."""

import numpy as np

from .._smelta import Array

_DEFAULTS = {
    "edgeitems": 3, "threshold": 1000, "floatmode": "maxprec", "precision": 8, "suppress": False, "linewidth": 75,
    "nanstr": "nan", "infstr": "inf", "sign": "-", "formatter": None, "legacy": False,
}  # fmt: skip


def custom_text(x: Array, is_repr: bool) -> str | None:
    """NumPy's `str` or `repr` of a copy, unless the options are the default ones, for which less need be read."""
    options: dict[str, object] = dict(np.get_printoptions())
    if all(options[name] == value for name, value in _DEFAULTS.items()):
        return None
    host = np.asarray(x)
    if not is_repr:
        return str(host)
    device = "" if x.device == "cpu" else f", device='{x.device}'"
    return f"Array({np.array2string(host, separator=', ', prefix='Array(', suffix=',')}, dtype={x.dtype}{device})"
