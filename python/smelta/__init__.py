"""NumPy-style arrays that fuse into kernels at run time, on CUDA, OpenCL or the CPU.

>>> import smelta as sm
>>> x = sm.arange(6, dtype=sm.float32).reshape(2, 3)
>>> sm.sum(x * 2 + 1, axis=0).tolist()  # one kernel, when it is needed
[8.0, 12.0, 16.0]

The module follows the Python Array API standard, and NumPy where that is silent.
"""

import os as _os
import site as _site
from importlib import import_module as _import_module
from math import e as e
from math import inf as inf
from math import nan as nan
from math import pi as pi
from typing import TYPE_CHECKING as _TYPE_CHECKING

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
from ._numpy.applying import *
from ._numpy.creation import *
from ._numpy.einsum import *
from ._numpy.elementwise import *
from ._numpy.grids import *
from ._numpy.histograms import *
from ._numpy.joining import *
from ._numpy.matrices import *
from ._numpy.nan import *
from ._numpy.numerics import *
from ._numpy.padding import *
from ._numpy.scalars import *
from ._numpy.searching import *
from ._numpy.shapes import *
from ._numpy.statistics import *
from ._numpy.widening import widen as _widen
from ._numpy.windows import *
from ._smelta import *
from ._smelta import __version__ as __version__
from ._sorting import *
from ._statistics import *
from ._tuning import *

__array_api_version__ = "2025.12"

newaxis = None
ndarray = Array

_widen(globals(), "numpy")
_widen(vars(fft), "numpy.fft")
_widen(vars(linalg), "numpy.linalg")

if _TYPE_CHECKING:
    from . import boost as boost
else:
    # The trainer takes as long to import as all the rest.
    def __getattr__(name: str) -> object:
        if name == "boost":
            return _import_module(".boost", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), "boost"})


# pip puts NVRTC in a site-packages folder, which may also be the one that holds this package.
for _folder in (_os.path.dirname(__path__[0]), *_site.getsitepackages(), _site.getusersitepackages()):
    _smelta._add_library_root(_folder)
