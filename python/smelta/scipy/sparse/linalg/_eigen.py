"""A few eigenvalues or singular values."""

import warnings
from typing import Any

import numpy as np

from .... import _smelta
from ...._smelta import Array, Device, zeros
from ....linalg import LinAlgError
from ....random import Generator
from .. import csr_array
from ._operands import MatrixLinearOperator, aslinearoperator, count, device_for, is_sparse, vector


class ArpackError(RuntimeError):
    """An eigensolver couldn't go on. It has SciPy's name, though ARPACK isn't used."""


class ArpackNoConvergence(ArpackError):
    """An eigensolver ran out of cycles or precision. `eigenvalues` and `eigenvectors` are those that converged."""

    def __init__(self, msg: str, eigenvalues: Array, eigenvectors: Array) -> None:
        super().__init__(msg)
        self.eigenvalues, self.eigenvectors = eigenvalues, eigenvectors

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.eigenvalues, self.eigenvectors)


def _run(method: str, A: Any, k: int, device: Device, rng: Any, **options: Any) -> tuple[list[Array], bool]:
    if k != int(k) or k < 1:
        raise ValueError(f"{method}: k is {k}, and must be a whole number from 1")
    if rng is not None and not isinstance(rng, Generator):
        rng = np.random.default_rng(rng.randint(2**31) if isinstance(rng, np.random.RandomState) else rng)
    options |= {name: count(name, options[name]) for name in ("ncv", "maxiter")}
    options["v0"] = None if options["v0"] is None else vector(options["v0"], device)
    try:
        with device:
            seed = 0 if rng is None else int(rng.integers(2**31))
            return _smelta._spectrum(method, A, int(k), device, seed=seed, **options)
    except LinAlgError as error:
        raise ArpackError(str(error)) from None


def _factorable(operand: Any, device: Device) -> Any:
    """A dense matrix as a sparse one, since that is inverted by its factors."""
    if operand is None or not isinstance(wrapped := aslinearoperator(operand), MatrixLinearOperator):
        return operand
    return wrapped if is_sparse(wrapped.A) else csr_array(wrapped._on(device))


def eigsh(
    A: Any,
    k: int = 6,
    M: Any = None,
    sigma: float | None = None,
    which: str = "LM",
    v0: Any = None,
    ncv: int | None = None,
    maxiter: int | None = None,
    tol: float = 0,
    return_eigenvectors: bool = True,
    Minv: Any = None,
    OPinv: Any = None,
    mode: str = "normal",
    rng: Any = None,
) -> Any:
    """Finds `k` eigenvalues of a Hermitian `A`, and their vectors as columns, by Lanczos's method with thick restarts.

    `which` is "LM" or "SM" for the largest or smallest magnitudes, "LA" or "SA" for the highest or lowest, or "BE" for
    both ends. With `sigma` it applies to `1 / (w - sigma)`, so the default finds those nearest `sigma`. With `M` it
    solves `A @ x = w * M @ x`. Those two need an inverse, which is by `splu` on the host unless `OPinv` or `Minv` gives
    one.

    A `tol` of 0 is the type's precision. After `maxiter` cycles of `ncv` vectors it raises `ArpackNoConvergence`. So
    it does if the wanted values are lost in the rounding of far larger ones, and those are too many to set aside.
    Without `rng`, each run gives the same result.
    """
    if sigma is None and (OPinv is not None or Minv is not None and M is None):
        raise ValueError("eigsh: OPinv needs sigma, and Minv needs M")
    if sigma is not None and Minv is not None:
        raise ValueError("eigsh: with sigma, give OPinv and not Minv")
    rows, columns = aslinearoperator(A).shape
    if k >= rows == columns:
        if is_sparse(A) or not isinstance(A, Array | np.ndarray):
            raise TypeError(f"eigsh: k is {k}, and must be under the {rows} rows; use linalg.eigh for all of them")
        warnings.warn("eigsh: k isn't under the number of rows, so it finds all eigenvalues", RuntimeWarning, 2)
        k, which, ncv = rows, "LA", None
    device, inverse = device_for(A, M, v0, OPinv, Minv), Minv if sigma is None else OPinv
    if inverse is None:
        A, M = A if sigma is None else _factorable(A, device), _factorable(M, device)
    options = {"which": which, "v0": v0, "ncv": ncv, "maxiter": maxiter, "tol": max(tol, 0), "mass": M, "mode": mode}
    arrays, has_converged = _run(
        "eigsh", A, k, device, rng, wants_vectors=bool(return_eigenvectors), sigma=sigma, inverse=inverse, **options
    )
    if not has_converged:
        vectors = arrays[1] if return_eigenvectors else zeros((rows, 0), dtype=arrays[0].dtype, device=device)
        raise ArpackNoConvergence(
            f"eigsh: no convergence ({arrays[0].size} of {k} pairs converged)", arrays[0], vectors
        )
    return tuple(arrays) if return_eigenvectors else arrays[0]


def svds(
    A: Any,
    k: int = 6,
    ncv: int | None = None,
    tol: float = 0,
    which: str = "LM",
    v0: Any = None,
    maxiter: int | None = None,
    return_singular_vectors: bool | str = True,
    solver: str = "arpack",
    rng: Any = None,
    options: dict[str, Any] | None = None,
    *,
    random_state: Any = None,
) -> Any:
    """Finds the `k` largest singular values, or with `which="SM"` the smallest. It gives `u, s, vh`, with `s` rising.

    `return_singular_vectors` may be False for `s` alone, or "u" or "vh" for `None` in place of the other. Each `solver`
    stands for `eigsh` on the smaller of `A.H @ A` and `A @ A.H`, whose other arguments these are.
    """
    for name, value, choices in (
        ("which", which, ("LM", "SM")),
        ("solver", solver, ("arpack", "lobpcg", "propack")),
        ("return_singular_vectors", return_singular_vectors, (True, False, "u", "vh")),
    ):
        if value not in choices:
            raise ValueError(f"svds: {name} is {value!r}, and must be one of {choices}")
    if not tol >= 0:
        raise ValueError(f"svds: tol is {tol}, and must be at least 0")
    A = aslinearoperator(np.asarray(A) if isinstance(A, list | tuple) else A)
    if k >= min(A.shape) + (solver == "propack"):
        raise ValueError(f"svds: k is {k}, and must be under the shorter side of the shape {A.shape}")
    rng = random_state if rng is None else rng
    (u, s, vh), has_converged = _run(
        "svds", A, k, device_for(A, v0), rng, which=which, v0=v0, ncv=ncv, maxiter=maxiter, tol=tol
    )
    if not has_converged:
        vectors = vh.conj().T if A.shape[0] >= A.shape[1] else u
        raise ArpackNoConvergence(f"svds: no convergence ({s.size} of {k} values converged)", s**2, vectors)
    if not return_singular_vectors:
        return s
    return None if return_singular_vectors == "vh" else u, s, None if return_singular_vectors == "u" else vh
