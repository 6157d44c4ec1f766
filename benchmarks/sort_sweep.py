"""Times sorts of float32 rows of many lengths, to show any cliff between two algorithms.

    python benchmarks/sort_sweep.py cuda:0 opencl:1 --peers torch jax cupy
    python benchmarks/sort_sweep.py cpu --peers numpy --elements 16777216

A figure is the median time of a call and its wait, in ms.
The last columns are each device's speed-up over the fastest peer.
"""

import argparse
import importlib
import os
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import smelta as sm

LENGTHS = [2, 3, 5, 8, 17, 32, 33, 100, 129, 513, 1024, 1025, 4096, 4097, 8192, 8193, 16385, 50000, 262144, 1000000]

# How to put an array on the device, and how to sort its rows and wait.
Library = tuple[Callable[[Any], Any], Callable[[Any], object]]


def smelta_on(device: str) -> Library:
    return lambda x: sm.asarray(x, device=device), lambda x: (sm.eval(sm.sort(x, axis=1)), sm.synchronize())


def peer(name: str) -> Library:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    module = importlib.import_module(name)
    if name == "torch":
        return lambda x: module.from_numpy(x).cuda(), lambda x: (module.sort(x, dim=1), module.cuda.synchronize())
    if name == "cupy":
        return module.asarray, lambda x: (module.sort(x, axis=1), module.cuda.Device().synchronize())
    if name == "jax":
        sort = module.jit(lambda x: module.numpy.sort(x, axis=1))
        return module.numpy.asarray, lambda x: sort(x).block_until_ready()
    return np.asarray, lambda x: np.sort(x, axis=1)


def milliseconds(sort: Callable[[Any], object], rows: object) -> float:
    def once() -> float:
        start = time.perf_counter()
        sort(rows)
        return 1e3 * (time.perf_counter() - start)

    once()
    return statistics.median(once() for _ in range(5))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("devices", nargs="+")
    parser.add_argument("--peers", nargs="+", choices=["numpy", "torch", "jax", "cupy"], required=True)
    parser.add_argument("--elements", type=int, default=1 << 26)
    parser.add_argument("--lengths", type=int, nargs="+", default=LENGTHS)
    options = parser.parse_args()

    libraries = {name: peer(name) for name in options.peers} | {name: smelta_on(name) for name in options.devices}
    keys = np.random.default_rng(0).standard_normal(options.elements, "float32")
    on_device = {name: upload(keys) for name, (upload, _) in libraries.items()}
    print(f"{'length':>8}" + "".join(f"{name:>10}" for name in [*libraries, *options.devices]))
    for length in options.lengths:
        count = options.elements // length * length
        times = {
            name: milliseconds(sort, on_device[name][:count].reshape(-1, length))
            for name, (_, sort) in libraries.items()
        }
        fastest = min(times[name] for name in options.peers)
        figures = [*times.values(), *(fastest / times[name] for name in options.devices)]
        print(f"{length:8}" + "".join(f"{figure:10.2f}" for figure in figures), flush=True)


if __name__ == "__main__":
    main()
