"""Filters, morphology, measurements and interpolation on any device, with SciPy's signatures and results."""

from ..._numpy.borrowed import from_scipy as _from_scipy
from . import _binary, _distances, _grey, _interpolation, _linear, _measurements, _order
from ._binary import *  # noqa: F403
from ._distances import *  # noqa: F403
from ._grey import *  # noqa: F403
from ._interpolation import *  # noqa: F403
from ._linear import *  # noqa: F403
from ._measurements import *  # noqa: F403
from ._order import *  # noqa: F403

__all__: list[str] = []
__all__ += _binary.__all__
__all__ += _distances.__all__
__all__ += _grey.__all__
__all__ += _interpolation.__all__
__all__ += _linear.__all__
__all__ += _measurements.__all__
__all__ += _order.__all__

__getattr__, __dir__ = _from_scipy(globals())
