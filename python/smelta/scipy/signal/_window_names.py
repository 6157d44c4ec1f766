"""The ways in which SciPy names a window."""

from typing import Any

import numpy as np

# Each window's function, and then its other names. A space may stand for an underscore.
_OWN = """
barthann brthan bth, bartlett bart brt, blackman black blk, blackmanharris blackharr bkh, bohman bman bmn,
boxcar box ones rect rectangular, cosine halfcosine, exponential poisson, flattop flat flt, gaussian gauss gss,
general_cosine, general_gaussian general_gauss ggs, general_hamming, hamming hamm ham, hann han, kaiser ksr,
lanczos sinc, nuttall nutl nut, parzen parz par, triang triangle tri, tukey tuk
"""
_FUNCTIONS = {name: names.split()[0] for names in _OWN.split(",") for name in names.split()}
_SCIPYS = {"chebwin", "cheb", "dpss", "kaiser_bessel_derived", "kbd", "taylor", "taylorwin"}


def named_window(window: Any, is_symmetric: bool) -> tuple[tuple[str, list[Any]] | None, bool]:
    """Its function and parameters, unless only SciPy has it, and whether it is symmetric, which a suffix may change."""
    if not isinstance(window, str | tuple):
        try:
            return ("kaiser", [float(window)]), is_symmetric
        except TypeError:
            raise ValueError(f"window={window!r} must be a tuple, a string or a float") from None
    name, *parameters = (window,) if isinstance(window, str) else window
    if not isinstance(name, str):
        raise ValueError(f"the first entry of window={window!r} is not a string")
    stem, _, suffix = name.rpartition("_")
    if suffix in ("symmetric", "periodic"):
        name, is_symmetric = stem, suffix == "symmetric"
    name = name.replace(" ", "_")
    if name in _SCIPYS:
        return None, is_symmetric
    if name not in _FUNCTIONS:
        raise ValueError(f"invalid window name in window={window!r}")
    if name == "general_cosine":
        if len(parameters) != 1:
            raise ValueError(f"'{name}' must have one sequence of weights, but window={window!r}")
        parameters = np.ravel(parameters[0]).tolist()
    return (_FUNCTIONS[name], parameters), is_symmetric
