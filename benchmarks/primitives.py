"""Times sorts, scans, indexing, counting and random numbers beside CuPy or NumPy.

    python benchmarks/primitives.py cuda:0 opencl:1 --peer cupy
    python benchmarks/primitives.py cpu --peer numpy --elements 4194304

A figure is the median time of a call and its wait, in ms.
`x` has `--elements` standard normal float32, and `long` four times as many.
"""

import argparse
import importlib
import statistics
import time
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

import smelta as sm


def top_k(xp: Any, x: Any, k: int) -> Any:
    return sm.top_k(x, k)[1] if xp is sm else xp.argpartition(x, -k)[-k:]


def added(xp: Any, x: Any, indices: Any) -> Any:
    totals = xp.zeros_like(x)
    (sm.scatter_add if xp is sm else xp.add.at)(totals, indices, x)
    return totals


def assigned(x: Any, indices: Any) -> Any:
    target = x.copy()
    target[indices] = x
    return target


WORKLOADS: dict[str, Callable[[Any, SimpleNamespace], Any]] = {
    "long * 1 (a copy)": lambda xp, a: a.long * 1,
    "histogram(long, 256, range)": lambda xp, a: xp.histogram(a.long, 256, range=(-4, 4))[0],
    "bincount(bytes)": lambda xp, a: xp.bincount(a.bytes),
    "bincount(bytes, weights=x)": lambda xp, a: xp.bincount(a.bytes, weights=a.x),
    "sort(float64)": lambda xp, a: xp.sort(a.doubles),
    "argsort, rows of 1024": lambda xp, a: xp.argsort(a.x.reshape(-1, 1024), axis=1),
    "sort, columns of 256": lambda xp, a: xp.sort(a.x.reshape(256, -1), axis=0),
    "top 100 of x": lambda xp, a: top_k(xp, a.x, 100),
    "median(x)": lambda xp, a: xp.median(a.x),
    "unique(indices)": lambda xp, a: xp.unique(a.indices),
    "searchsorted(1000, x)": lambda xp, a: xp.searchsorted(a.edges, a.x),
    "cumsum, rows of 100": lambda xp, a: a.x[: a.x.size // 100 * 100].reshape(-1, 100).cumsum(axis=1),
    "cumsum, columns of 8192": lambda xp, a: a.x.reshape(8192, -1).cumsum(axis=0),
    "cumsum, 4 columns": lambda xp, a: a.x.reshape(-1, 4).cumsum(axis=0),
    "x[x > 0]": lambda xp, a: a.x[a.x > 0],
    "x[indices]": lambda xp, a: a.x[a.indices],
    "rows of 64 by index": lambda xp, a: a.x.reshape(-1, 64)[a.rows],
    "copy[indices] = x": lambda xp, a: assigned(a.x, a.indices),
    "x added at indices": lambda xp, a: added(xp, a.x, a.indices),
    "random float32": lambda xp, a: a.rng.random(a.x.size, dtype="float32"),
    "normal float32": lambda xp, a: a.rng.standard_normal(a.x.size, dtype="float32"),
}


def inputs(xp: Any, host: dict[str, Any], **device: str) -> SimpleNamespace:
    arrays = {name: xp.asarray(array, **device) for name, array in host.items()}
    x, indices = arrays["x"], arrays["indices"]
    arrays |= {"long": xp.tile(x, (4,)), "doubles": x.astype("float64"), "bytes": (indices % 256).astype("uint8")}
    if xp is sm:
        sm.eval(*arrays.values())
    return SimpleNamespace(**arrays, rng=xp.random.default_rng(0, **device))


def milliseconds(xp: Any, work: Callable[[Any, SimpleNamespace], Any], arrays: SimpleNamespace) -> float:
    def once() -> float:
        start = time.perf_counter()
        result = work(xp, arrays)
        if xp is sm:
            sm.eval(result)
            sm.synchronize()
        elif xp is not np:
            xp.cuda.Device().synchronize()
        return 1e3 * (time.perf_counter() - start)

    once()
    first = once()
    return statistics.median([first, *(once() for _ in range(4 if first < 100 else 0))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("devices", nargs="*")
    parser.add_argument("--peer", choices=["numpy", "cupy"])
    parser.add_argument("--elements", type=int, default=1 << 26)
    options = parser.parse_args()

    rng, count = np.random.default_rng(0), options.elements
    host = {
        "x": rng.standard_normal(count, "float32"),
        "indices": rng.integers(0, count, count),
        "rows": rng.integers(0, count // 64, count // 64),
        "edges": np.linspace(-4, 4, 1000, dtype="float32"),
    }
    peers = [importlib.import_module(options.peer)] if options.peer else []
    columns = [(xp, inputs(xp, host)) for xp in peers] + [
        (sm, inputs(sm, host, device=name)) for name in options.devices
    ]
    print(f"{'':28}" + "".join(f"{name:>10}" for name in [*(xp.__name__ for xp in peers), *options.devices]))
    for title, work in WORKLOADS.items():
        print(f"{title:28}" + "".join(f"{milliseconds(xp, work, arrays):10.3f}" for xp, arrays in columns), flush=True)


if __name__ == "__main__":
    main()
