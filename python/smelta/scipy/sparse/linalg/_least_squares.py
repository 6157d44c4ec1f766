"""Iterative least squares."""

import math
from typing import Any

from .... import _smelta
from ...._smelta import Array, zeros
from ._operands import count, device_for, vector


def _fit(
    method: str, A: Any, b: Any, x0: Any, limits: list[float], steps: int | None, show: bool, calc_var: bool = False
) -> tuple[Array, int, int, list[float], Array | None]:
    with device_for(A, b, x0) as device:
        # SciPy's results are in double precision whatever the operands.
        b = vector(b.squeeze() if getattr(b, "ndim", 0) > 1 else b, device)
        b = b + zeros((), device=device)
        start = None if x0 is None else vector(x0, device)
        x, stop, taken, estimates, variances = _smelta._fit(method, A, b, start, limits, steps, calc_var)
    if show:
        print(
            f"{method}: istop {stop} after {taken} steps, with norm(r) {estimates[0]:g} and norm(A'r) {estimates[1]:g}"
        )
    # SciPy has no number for NaN, and runs to its limit.
    return x, min(stop, 7), taken, estimates, variances


def lsqr(
    A: Any,
    b: Any,
    damp: float = 0.0,
    atol: float = 1e-6,
    btol: float = 1e-6,
    conlim: float = 1e8,
    iter_lim: int | None = None,
    show: bool = False,
    calc_var: bool = False,
    x0: Any = None,
) -> tuple[Array, int, int, float, float, float, float, float, float, Array]:
    """Minimises `norm(b - A @ x)**2 + damp**2 * norm(x - x0)**2` by LSQR.

    It gives `x, istop, itn, r1norm, r2norm, anorm, acond, arnorm, xnorm, var`. `istop` is 0 if the start is a solution,
    1 or 4 if the system is solved, 2 or 5 for a least-squares solution, 3 or 6 if the matrix is too ill-conditioned,
    and 7 if the steps ran out or met NaN.
    """
    limits = [damp, atol, btol, max(conlim, 0)]
    x, stop, steps, estimates, var = _fit("lsqr", A, b, x0, limits, count("iter_lim", iter_lim), show, calc_var)
    residual, gradient, a_norm, condition, x_norm = estimates
    squared = (residual - damp * x_norm) * (residual + damp * x_norm)
    undamped = math.copysign(math.sqrt(abs(squared)), squared) if damp else residual
    var = zeros(x.size, dtype=x.real.dtype, device=x.device) if var is None else var
    return x, stop, steps, undamped, residual, a_norm, condition, gradient, x_norm, var


def lsmr(
    A: Any,
    b: Any,
    damp: float = 0.0,
    atol: float = 1e-6,
    btol: float = 1e-6,
    conlim: float = 1e8,
    maxiter: int | None = None,
    show: bool = False,
    x0: Any = None,
) -> tuple[Array, int, int, float, float, float, float, float]:
    """As `lsqr`, by LSMR, which may stop sooner. It gives `x, istop, itn, normr, normar, norma, conda, normx`."""
    limits = [abs(damp), atol, btol, max(conlim, 0)]
    x, stop, steps, estimates, _ = _fit("lsmr", A, b, x0, limits, count("maxiter", maxiter), show)
    residual, gradient, a_norm, condition, x_norm = estimates
    return x, stop, steps, residual, gradient, a_norm, condition, x_norm
