"""NumPy-style arrays that fuse into kernels at run time, on CUDA, OpenCL or the CPU.

>>> import smelta as sm
>>> x = sm.arange(6, dtype=sm.float32).reshape(2, 3)
>>> sm.sum(x * 2 + 1, axis=0).tolist()  # one kernel, when it is needed
[8.0, 12.0, 16.0]

The module follows the Python Array API standard, and has every name of NumPy's. What no device can do runs in NumPy.
"""

import os as _os
import site as _site
import sys as _sys
from importlib import import_module as _import_module
from math import e as e
from math import inf as inf
from math import nan as nan
from math import pi as pi
from typing import TYPE_CHECKING as _TYPE_CHECKING
from typing import Any as _Any

from . import _smelta
from . import fft as fft
from . import group as group
from . import lib as lib
from . import linalg as linalg
from . import random as random
from ._creation import *
from ._dtypes import *
from ._exchange import *
from ._info import __array_namespace_info__ as __array_namespace_info__
from ._io import *
from ._manipulation import *
from ._numpy import borrowed as _borrowed
from ._numpy import methods as _methods  # noqa: F401
from ._numpy.applying import *
from ._numpy.creation import *
from ._numpy.elementwise import *
from ._numpy.grids import *
from ._numpy.iterators import *
from ._numpy.joining import *
from ._numpy.scalars import *
from ._numpy.searching import *
from ._numpy.shapes import *
from ._numpy.ufuncs import *
from ._numpy.wrapping import wrap_all as _wrap_all
from ._smelta import *
from ._smelta import __version__ as __version__
from ._sorting import *
from ._tuning import *

__array_api_version__ = "2025.12"

newaxis = None
ndarray = Array

amax, amin = max, min

_wrap_all(globals(), "numpy")
_wrap_all(vars(fft), "numpy.fft")
_wrap_all(vars(linalg), "numpy.linalg")
_wrap_all(vars(lib.stride_tricks), "numpy.lib.stride_tricks")
_sys.meta_path.append(_borrowed.Finder())

if _TYPE_CHECKING:
    from . import boost as boost
    from . import scipy as scipy


def __getattr__(name: str) -> _Any:
    # Each of these takes as long to import as all the rest.
    if name in ("boost", "scipy"):
        return _import_module(f".{name}", __name__)
    if name == "__all__":
        # A program for NumPy that imports everything still expects Python's `eval`.
        return [name for name in __dir__() if name[0] != "_" and name not in ("boost", "eval", "scipy")]
    return _borrowed.attribute(__name__, name)


def __dir__() -> list[str]:
    return sorted({*_borrowed.names(__name__), "boost", "scipy"})


# pip puts NVRTC in a site-packages folder, which may also be the one that holds this package.
for _folder in (_os.path.dirname(__path__[0]), *_site.getsitepackages(), _site.getusersitepackages()):
    _smelta._add_library_root(_folder)
