"""Times Fourier transforms of rows of many lengths.

    python benchmarks/fourier.py cuda:0 opencl:1 --peer torch
    python benchmarks/fourier.py cpu --peer numpy --elements 4194304

A figure is the median time of a call and its wait, in ms. The last columns are each device's speed-up over the peer.
"""

import argparse
import importlib
import statistics
import time
from typing import Any

import numpy as np

import smelta as sm

CASES = [("rfft", n) for n in (64, 4096, 2**20)] + [("irfft", 4096)]
CASES += [("fft", n) for n in (16, 256, 1000, 1009, 4096, 2**16, 2**22)]


def milliseconds(where: str, name: str, rows: Any) -> float:
    if where == "numpy":
        module, wait = np, id
    elif where == "torch":
        module = importlib.import_module(where)
        rows, wait = module.from_numpy(rows).cuda(), lambda _: module.cuda.synchronize()
    else:
        module, rows, wait = sm, sm.asarray(rows, device=where), lambda result: (sm.eval(result), sm.synchronize())

    def once() -> float:
        start = time.perf_counter()
        wait(getattr(module.fft, name)(rows))
        return 1e3 * (time.perf_counter() - start)

    once()
    return statistics.median(once() for _ in range(9))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("devices", nargs="+")
    parser.add_argument("--peer", choices=["numpy", "torch"], required=True)
    parser.add_argument("--elements", type=int, default=1 << 26, help="float32 numbers in each input")
    options = parser.parse_args()

    numbers = np.random.default_rng(0).random(options.elements, "float32")
    print(" " * 16 + "".join(f"{name:>10}" for name in [options.peer, *options.devices * 2]))
    for name, length in CASES:
        values, given = numbers if name == "rfft" else numbers.view("complex64"), length
        if name == "irfft":
            given = length // 2 + 1
        if given <= len(values):
            rows = values[: len(values) // given * given].reshape(-1, given)
            peer, *own = (milliseconds(where, name, rows) for where in [options.peer, *options.devices])
            figures = "".join(f"{x:10.3f}" for x in [peer, *own]) + "".join(f"{peer / x:10.2f}" for x in own)
            print(f"{name} {length}".ljust(16) + figures, flush=True)


if __name__ == "__main__":
    main()
