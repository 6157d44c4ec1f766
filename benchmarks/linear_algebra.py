"""Times factorisations, of large matrices and of batches of small ones.

    python benchmarks/linear_algebra.py cuda:0 opencl:1 --peer torch
    python benchmarks/linear_algebra.py cpu --peer numpy --only large

A figure is the median time of a call and its wait, in ms. The last columns are each device's speed-up over the peer.
"""

import argparse
import importlib
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import smelta as sm

# The function, the batch, the rows and the columns.
GROUPS = {
    "batches": [("solve", 100_000, 16, 16), ("eigh", 100_000, 3, 3), ("svd", 100_000, 3, 3)]
    + [(name, 10_000, 32, 32) for name in ("solve", "inv", "cholesky", "eigh")]
    + [("qr", 1000, 32, 32), ("solve", 500, 128, 128), ("cholesky", 500, 128, 128)],
    "large": [(name, 1, n, n) for name in ("solve", "cholesky", "qr") for n in (64, 256, 1024, 4096)]
    + [("inv", 1, 2048, 2048), ("qr", 1, 1_000_000, 16)]
    + [(name, 1, n, n) for name in ("eigh", "svd") for n in (32, 64, 128, 256, 1024)],
}


def library(name: str) -> tuple[Any, Callable[[Any], Any], Callable[[Any], object]]:
    """Its linear algebra, how to put an array on the device, and how to wait for results."""
    if name == "numpy":
        return np.linalg, np.asarray, id
    if name == "torch":
        torch = importlib.import_module(name)
        return torch.linalg, lambda x: torch.from_numpy(x).cuda(), lambda _: torch.cuda.synchronize()
    return sm.linalg, lambda x: sm.asarray(x, device=name), lambda results: (sm.eval(*results), sm.synchronize())


def operands(name: str, batch: int, rows: int, columns: int, dtype: str) -> list[Any]:
    rng, leading = np.random.default_rng(0), (batch,) * (batch > 1)
    a = rng.standard_normal((*leading, rows, columns), dtype)
    if name in ("cholesky", "eigh"):
        a = a + a.mT + 4 * rows * np.eye(rows, dtype=dtype)
    return [a, rng.standard_normal((*leading, rows, 1), dtype)] if name == "solve" else [a]


def milliseconds(where: str, name: str, host: list[Any]) -> float:
    linalg, upload, wait = library(where)
    arrays = [upload(array) for array in host]
    # torch's eigh fails on a batch of 100,000, so it gets four of a quarter.
    is_split = where == "torch" and name == "eigh" and len(host[0]) >= 100_000
    calls = [[part] for part in arrays[0].chunk(4)] if is_split else [arrays]

    def once() -> float:
        start = time.perf_counter()
        for arguments in calls:
            results = getattr(linalg, name)(*arguments)
        wait(results if isinstance(results, tuple) else (results,))
        return 1e3 * (time.perf_counter() - start)

    once()
    first = once()
    return statistics.median([first] + [once() for _ in range(min(20, int(300 / first)))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("devices", nargs="+")
    parser.add_argument("--peer", choices=["numpy", "torch"], required=True)
    parser.add_argument("--dtype", choices=["float32", "float64"], default="float64")
    parser.add_argument("--only", choices=GROUPS)
    parser.add_argument("--largest", type=int, default=4096, help="leave out matrices with more columns")
    options = parser.parse_args()

    print(" " * 28 + "".join(f"{name:>10}" for name in [options.peer, *options.devices * 2]))
    for name, batch, rows, columns in GROUPS[options.only] if options.only else sum(GROUPS.values(), []):
        if columns <= options.largest:
            host = operands(name, batch, rows, columns, options.dtype)
            peer, *own = (milliseconds(where, name, host) for where in [options.peer, *options.devices])
            figures = "".join(f"{x:10.3f}" for x in [peer, *own]) + "".join(f"{peer / x:10.2f}" for x in own)
            print(f"{name} {f'{batch} of ' * (batch > 1)}{rows}x{columns}".ljust(28) + figures, flush=True)


if __name__ == "__main__":
    main()
