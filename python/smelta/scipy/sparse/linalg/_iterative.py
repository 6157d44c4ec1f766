"""Iterative solvers of square systems."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from .... import _smelta
from ...._smelta import Array, Device, _operand
from ._operands import aslinearoperator, count, device_for, vector

Callback = Callable[[Any], object] | None

_BREAKDOWNS = {"ShadowBreakdown": -10, "Breakdown": -11}


def _solve(method: str, A: Any, b: Any, x0: Any, M: Any, **options: Any) -> tuple[Array, int]:
    if options.get("atol", 0) is None or isinstance(options.get("atol"), str):
        raise ValueError(f"{method}: atol is {options['atol']!r}, and must be a number")
    with device_for(A, b, M, x0) as device:
        b = vector(b, device)
        if isinstance(x0, str):
            if x0 != "Mb":
                raise ValueError(f"{method}: x0 is {x0!r}, and must be a vector or 'Mb'")
            x0 = b if M is None else aslinearoperator(M).matvec(b)
        x, status, steps = _smelta._iterate(method, A, b, None if x0 is None else vector(x0, device), M, **options)
    return x, 0 if status == "Converged" else _BREAKDOWNS.get(status, max(steps, 1))


def cg(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
) -> tuple[Array, int]:
    """Solves `A @ x = b` by conjugate gradients, for a Hermitian and positive definite `A`. It gives `x` and `info`.

    `info` is 0 only if the true residual has `norm(b - A @ x) <= max(atol, rtol * norm(b))`. It is the number of steps
    if they ran out or the residual stopped falling, and negative after NaN or a breakdown. `M` approximates the inverse
    of `A`. `callback` is given `x` after each step, which makes a GPU wait each time.
    """
    return _solve("cg", A, b, x0, M, rtol=rtol, atol=atol, max_steps=count("maxiter", maxiter), on_iterate=callback)


def bicgstab(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
) -> tuple[Array, int]:
    """Solves `A @ x = b` for any square `A` by BiCGStab. The arguments and results are those of `cg`."""
    steps = count("maxiter", maxiter)
    return _solve("bicgstab", A, b, x0, M, rtol=rtol, atol=atol, max_steps=steps, on_iterate=callback)


def gmres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    restart: int | None = None,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
    callback_type: str | None = None,
) -> tuple[Array, int]:
    """Solves `A @ x = b` for any square `A` by GMRES, in up to `maxiter` cycles of `restart` steps, or 20.

    With the `callback_type` "x", `callback` is given `x` after each cycle. With "pr_norm" it is given the relative norm
    of the preconditioned residual after each step, and "legacy" also makes `maxiter` count steps. The rest is as in
    `cg`.
    """
    if callback_type not in (None, "x", "pr_norm", "legacy"):
        raise ValueError(f"gmres: callback_type is {callback_type!r}, and must be 'x', 'pr_norm' or 'legacy'")
    if callback is not None and callback_type is None:
        warnings.warn("gmres: give a callback_type; without one it is 'legacy'", DeprecationWarning, stacklevel=2)
    counts_steps = callback is not None and callback_type in (None, "legacy")
    options = {
        "restart": 20 if restart is None else count("restart", restart),
        "max_steps" if counts_steps else "max_cycles": count("maxiter", maxiter),
        "on_iterate" if callback_type == "x" else "on_residual": callback,
    }
    x, info = _solve("gmres", A, b, x0, M, rtol=rtol, atol=atol, **options)
    return x, info if info <= 0 else max(10 * x.size if maxiter is None else maxiter, 1)


def minres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    shift: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
    show: bool = False,
    check: bool = False,
) -> tuple[Array, int]:
    """Solves `(A - shift * I) @ x = b` by MINRES, for a Hermitian `A` that may be indefinite or singular.

    Its tests are SciPy's, and looser than those of `cg`: `norm(r) <= rtol * norm(A) * norm(x)`, or for a least-squares
    solution `norm(A @ r) <= rtol * norm(A) * norm(r)`. `check` tests `A` and `M` for symmetry, and `show` prints a
    summary.
    """
    if check:
        for role, operand in (("matrix", A), ("preconditioner", M)):
            if operand is not None and not _seems_hermitian(operand, device_for(A, b, M, x0)):
                raise ValueError(f"minres: non-symmetric {role}")
    steps = count("maxiter", maxiter)
    x, info = _solve("minres", A, b, x0, M, rtol=rtol, shift=shift, max_steps=steps, on_iterate=callback)
    if show:
        print(f"minres: {x.size} unknowns, rtol {rtol:g}, shift {shift:g}: info {info}")
    return x, info


def _seems_hermitian(operand: Any, device: Device) -> bool:
    A = aslinearoperator(operand)
    x = _operand(np.random.default_rng(0).standard_normal(A.shape[1], np.float32), device)
    y = A.matvec(x)
    direct, around = _smelta.vecdot(y, y), _smelta.vecdot(x, A.matvec(y))
    return bool(abs(direct - around) <= abs(direct) * np.finfo(y.dtype).eps ** (1 / 3))
