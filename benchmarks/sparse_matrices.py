"""Times sparse products, solvers and operations against SciPy or CuPy.

    python benchmarks/sparse_matrices.py cuda:0 opencl:1 --peer cupy --unknowns 2000000
    python benchmarks/sparse_matrices.py cpu --peer scipy --unknowns 100000

A figure is the median ms of one call and its wait, in float64, with the inputs on the device. A solve goes to a
relative residual of 1e-8, which is checked, and includes its preconditioner's set-up. A peer that lacks the
preconditioner goes without. Other results are checked against the peer's.
"""

import argparse
import functools
import importlib
import statistics
import time
import types
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp
from libraries import CuPy, NumPy, Smelta

RANDOM = np.random.default_rng(0)


def grid(unknowns: int, axes: int, drift: float = 0.0) -> Any:
    """Diffusion through cells whose conductances vary tenfold, with a drift along the first axis."""
    side = round(unknowns ** (1 / axes))
    cells = np.pad(np.arange(side**axes).reshape((side,) * axes), 1, constant_values=side**axes)
    lines = np.concatenate([np.moveaxis(cells, axis, -1)[(slice(1, -1),) * (axes - 1)] for axis in range(axes)])
    near, far = lines[..., :-1].ravel(), lines[..., 1:].ravel()
    flow = 10 ** RANDOM.random(len(near))
    wind = flow + drift * (np.arange(len(near)) < len(near) // axes)
    places = np.concatenate([near, far, near, far]), np.concatenate([near, far, far, near])
    return sp.csr_array((np.concatenate([wind, flow, -flow, -wind]), places))[:-1, :-1]


def mesh(unknowns: int) -> Any:
    """10 to 40 entries in a row, near the diagonal but on no pattern, as finite elements give."""
    rows = np.repeat(np.arange(unknowns), RANDOM.integers(10, 41, unknowns))
    columns = (rows + RANDOM.integers(-1000, 1000, len(rows))).clip(0, unknowns - 1)
    return sp.csr_array((RANDOM.random(len(rows)), (rows, columns)), shape=(unknowns, unknowns))


def web(unknowns: int) -> Any:
    """Rows whose lengths follow a power law, with columns anywhere."""
    rows = np.repeat(np.arange(unknowns), RANDOM.zipf(1.9, unknowns).clip(0, unknowns // 8))
    return sp.csr_array(
        (RANDOM.random(len(rows)), (rows, RANDOM.integers(0, unknowns, len(rows)))), (unknowns, unknowns)
    )


def solve(method: str, preconditioner: str = "", *arguments: int) -> Callable[..., Any]:
    def run(lib: Any, a: Any, b: Any) -> Any:
        make = getattr(lib.linalg, preconditioner, None)
        return getattr(lib.linalg, method)(a, b, rtol=1e-8, M=make and make(a, *arguments))[0]

    return run


def workloads(n: int) -> dict[str, tuple[Callable[[], Any], Callable[..., Any]]]:
    """Each has a matrix, and a function of a library, that matrix and a vector."""
    cube, square, irregular, links = (
        functools.cache(make) for make in (lambda: grid(n, 3), lambda: grid(n, 2), lambda: mesh(n // 2), lambda: web(n))
    )
    windy, smaller = functools.cache(lambda: grid(n // 4, 3, drift=2)), functools.cache(lambda: mesh(n // 32))
    return {
        "product, grid": (cube, lambda lib, a, x: a @ x),
        "product, mesh": (irregular, lambda lib, a, x: a @ x),
        "product, web": (links, lambda lib, a, x: a @ x),
        "product, web transposed": (links, lambda lib, a, x: a.T @ x),
        "product with 8 vectors, mesh": (irregular, lambda lib, a, x: a @ lib.xp.outer(x, x[:8])),
        "norm of a residual, mesh": (irregular, lambda lib, a, x: lib.xp.linalg.norm(x - a @ x)),
        "matrix squared, grid": (square, lambda lib, a, x: (a @ a).data.sum()),
        "matrix squared, mesh": (smaller, lambda lib, a, x: (a @ a).data.sum()),
        "plus its transpose, mesh": (irregular, lambda lib, a, x: (a + a.T).data.sum()),
        "sums of rows, web": (links, lambda lib, a, x: a.sum(axis=1)),
        "triangular solve, grid": (
            windy,
            lambda lib, a, x: lib.linalg.spsolve_triangular(lib.sparse.tril(a, format="csr"), x),
        ),
        "solve by cg, 10,000 unknowns": (lambda: grid(10_000, 2), solve("cg")),
        "solve by cg, 3 axes": (cube, solve("cg")),
        "solve by cg with ic0 and exact solves, 3 axes": (cube, solve("cg", "ic0", 0)),
        "solve by cg with ic0 and 2 sweeps, 3 axes": (cube, solve("cg", "ic0", 2)),
        "solve by cg with amg, 3 axes": (cube, solve("cg", "amg")),
        "solve by cg with amg, 2 axes": (square, solve("cg", "amg")),
        "solve by bicgstab": (windy, solve("bicgstab")),
        "solve by gmres": (windy, solve("gmres")),
        "eigsh, 4 largest": (lambda: grid(n // 4, 3), lambda lib, a, x: lib.xp.sort(lib.linalg.eigsh(a, 4)[0])),
    }


def timed(library: NumPy, run: Callable[..., Any], matrix: Any, x: Any) -> tuple[float, Any]:
    package = {"NumPy": "scipy", "CuPy": "cupyx.scipy"}.get(library.name, "smelta.scipy")
    sparse, linalg = (importlib.import_module(f"{package}.{name}") for name in ("sparse", "sparse.linalg"))
    lib = types.SimpleNamespace(xp=library.xp, sparse=sparse, linalg=linalg)
    arrays = (matrix.data, matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32))
    kind = sparse.csr_matrix if library.name == "CuPy" else sparse.csr_array
    a, x = kind(tuple(map(library.put, arrays)), shape=matrix.shape), library.put(x)
    times: list[float] = []
    while len(times) < 3 or (len(times) < 100 and sum(times[1:]) < 0.3):
        start = time.perf_counter()
        result = run(lib, a, x)
        library.wait([result])
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times[1:]), library.get(result).ravel()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("devices", nargs="+")
    parser.add_argument("--peer", choices=["scipy", "cupy"], default="scipy")
    parser.add_argument("--unknowns", type=int, default=100_000)
    parser.add_argument("--only", default="", help="a part of the names of the workloads to run")
    options = parser.parse_args()
    libraries = [CuPy() if options.peer == "cupy" else NumPy(), *map(Smelta, options.devices)]
    print(f"| Workload | {options.peer} | {' | '.join(options.devices)} | Speed-up |")
    print("|---|" + "--:|" * (len(libraries) + 1))
    for name, (make, run) in workloads(options.unknowns).items():
        if options.only in name:
            matrix = make()
            x = RANDOM.standard_normal(matrix.shape[0])
            times, results = zip(*(timed(library, run, matrix, x) for library in libraries), strict=True)
            for result in results:
                got, wanted = (matrix @ result, x) if name.startswith("solve") else (result, results[0])
                assert np.linalg.norm(got - wanted) <= 1e-7 * np.linalg.norm(wanted), name
            print(f"| {name} | {' | '.join(f'{ms:.4g}' for ms in times)} | {times[0] / times[1]:.2f} |", flush=True)


if __name__ == "__main__":
    main()
