"""Discrete Fourier transforms of any length, over any axes.

>>> import smelta as sm
>>> sm.real(sm.fft.rfft(sm.asarray([1.0, 0.0, -1.0, 0.0]))).tolist()
[0.0, 2.0, 0.0]

`n` or `s` is the number of points along each axis, to which the input is cut or padded with zeros. A real transform
halves the last of its axes. `norm` names the direction that is divided by the number of points, by default
"backward", or is "ortho".
"""

from collections.abc import Iterable, Sequence
from typing import Literal

from numpy.typing import DTypeLike

from . import _smelta
from ._numpy.arguments import Values
from ._numpy.out import store_whole
from ._smelta import Array, Device, _operand

__all__ = [
    "fft", "fft2", "fftfreq", "fftn", "fftshift", "hfft", "ifft", "ifft2", "ifftn", "ifftshift", "ihfft", "irfft",
    "irfft2", "irfftn", "rfft", "rfft2", "rfftfreq", "rfftn",
]  # fmt: skip

_Norm = Literal["backward", "ortho", "forward"] | None
_OPPOSITE = {"backward": "forward", "forward": "backward"}


def fft(a: Values, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Array | None = None) -> Array:
    """The forward transform, along an axis."""
    return _along("fft", a, n, axis, norm, out)


def fft2(
    a: Values,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: _Norm = None,
    out: Array | None = None,
) -> Array:
    """`fft` over two axes."""
    return _over("fft", a, s, axes, norm, out)


def fftn(
    a: Values,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: _Norm = None,
    out: Array | None = None,
) -> Array:
    """`fft` over some axes, or all."""
    return _over("fft", a, s, axes, norm, out)


def ifft(a: Values, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Array | None = None) -> Array:
    """The inverse transform, along an axis."""
    return _along("ifft", a, n, axis, norm, out)


def ifft2(
    a: Values,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: _Norm = None,
    out: Array | None = None,
) -> Array:
    """`ifft` over two axes."""
    return _over("ifft", a, s, axes, norm, out)


def ifftn(
    a: Values,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: _Norm = None,
    out: Array | None = None,
) -> Array:
    """`ifft` over some axes, or all."""
    return _over("ifft", a, s, axes, norm, out)


def rfft(a: Values, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Array | None = None) -> Array:
    """The first `n // 2 + 1` frequencies of the forward transform of real numbers, along an axis."""
    return _along("rfft", a, n, axis, norm, out)


def rfft2(
    a: Values,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: _Norm = None,
    out: Array | None = None,
) -> Array:
    """`rfft` over two axes."""
    return _over("rfft", a, s, axes, norm, out)


def rfftn(
    a: Values,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: _Norm = None,
    out: Array | None = None,
) -> Array:
    """`rfft` over some axes, or all."""
    return _over("rfft", a, s, axes, norm, out)


def irfft(a: Values, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Array | None = None) -> Array:
    """The real numbers with these first frequencies, along an axis."""
    return _along("irfft", a, n, axis, norm, out)


def irfft2(
    a: Values,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: _Norm = None,
    out: Array | None = None,
) -> Array:
    """`irfft` over two axes."""
    return _over("irfft", a, s, axes, norm, out)


def irfftn(
    a: Values,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: _Norm = None,
    out: Array | None = None,
) -> Array:
    """`irfft` over some axes, or all."""
    return _over("irfft", a, s, axes, norm, out)


def hfft(a: Values, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Array | None = None) -> Array:
    """The real forward transform of a Hermitian signal, from its first half."""
    return _along("irfft", _smelta.conj(_operand(a)), n, axis, _OPPOSITE.get(norm or "backward", norm), out)


def ihfft(a: Values, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Array | None = None) -> Array:
    """The inverse of `hfft`."""
    result = _smelta.conj(_along("rfft", a, n, axis, _OPPOSITE.get(norm or "backward", norm), None))
    return result if out is None else store_whole("ihfft", result, out)


def fftfreq(n: int, d: float = 1.0, device: Device | str | None = None, *, dtype: DTypeLike | None = None) -> Array:
    """The frequencies of `fft` for `n` points that are `d` apart, in cycles for each unit."""
    return _smelta._frequencies(_count("fftfreq", n), d, _smelta.zeros((), dtype=dtype, device=device), False)


def rfftfreq(n: int, d: float = 1.0, device: Device | str | None = None, *, dtype: DTypeLike | None = None) -> Array:
    """The same for `rfft`."""
    return _smelta._frequencies(_count("rfftfreq", n), d, _smelta.zeros((), dtype=dtype, device=device), True)


def fftshift(x: Values, axes: int | Sequence[int] | None = None) -> Array:
    """Moves the frequency zero to the middle of some axes, or all."""
    x = _operand(x)
    return _smelta._fftshift(x, _listed(axes, x.ndim), False)


def ifftshift(x: Values, axes: int | Sequence[int] | None = None) -> Array:
    """The inverse of `fftshift`."""
    x = _operand(x)
    return _smelta._fftshift(x, _listed(axes, x.ndim), True)


def _listed(axes: int | Sequence[int] | None, count: int) -> list[int]:
    return list(range(-count, 0) if axes is None else axes if isinstance(axes, Iterable) else [axes])


def _count(name: str, n: int) -> int:
    if n < 1:
        raise ValueError(f"{name}: there must be at least one point, not {n}")
    return n


def _along(name: str, a: Values, n: int | None, axis: int, norm: str | None, out: Array | None) -> Array:
    result = _smelta._fourier(name, _operand(a), [axis], None if n is None else [_count(name, n)], norm or "backward")
    return result if out is None else store_whole(name, result, out)


def _over(
    name: str, a: Values, s: Sequence[int] | None, axes: Sequence[int] | None, norm: str | None, out: Array | None
) -> Array:
    x = _operand(a)
    axes, lengths = _listed(axes, x.ndim if s is None else len(s)), None
    if s is not None:
        if len(s) != len(axes):
            raise ValueError(f"{name}: s has {len(s)} lengths for {len(axes)} axes")
        # -1 stands for the input's own length.
        lengths = [x.shape[axis] if n == -1 else _count(name, n) for n, axis in zip(s, axes, strict=True)]
    result = _smelta._fourier(name, x, axes, lengths, norm or "backward")
    return result if out is None else store_whole(name, result, out)


def __dir__() -> list[str]:
    return __all__
