"""Model problems for the tests of solvers."""

import numpy as np
import scipy.sparse as sp


def poisson(side, axes=2, wind=0.0):
    """Diffusion on a grid, which `wind` makes nonsymmetric."""
    line = sp.diags_array([-1 - wind, 2.0 + wind, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    total = line
    for _ in range(axes - 1):
        total = sp.kronsum(total, line)
    return sp.csr_array(total)


def typed(matrix, dtype):
    """For a complex type, a unitary similarity gives the entries phases, and keeps the spectrum."""
    if np.dtype(dtype).kind == "c":
        left, right = (sp.diags_array(np.exp(1j * np.arange(length) ** 2)) for length in matrix.shape)
        matrix = left @ matrix @ right.conj()
    return sp.csr_array(matrix).astype(dtype)


def normal(shape, dtype="float64", seed=0):
    real, imaginary = np.random.default_rng(seed).standard_normal((2, *np.atleast_1d(shape)))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def scattered(rows, columns, dtype="float64", seed=0):
    """A random matrix of full rank."""
    return typed(sp.random_array((rows, columns), density=0.1, rng=seed) + sp.eye_array(rows, columns), dtype)


def residual(matrix, x, b):
    """The true one, relative to `b`, in double precision."""
    x, b = (np.asarray(vector).astype(complex) for vector in (x, b))
    return np.linalg.norm(b - matrix @ x) / np.linalg.norm(b)
