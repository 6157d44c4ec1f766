"""Times matrix products of many shapes, to show any cliff.

    SMELTA_VENDOR_LIBS=0 python benchmarks/products.py cuda:0 opencl:1 --peer torch
    python benchmarks/products.py cpu --peer numpy --shrink 4

A figure is the median time of a call among several that are queued together, in ms. Each result is checked against
the peer's. Then come each device's speed-up over the peer, and its bytes per second as a share of a copy's.
"""

import argparse
import importlib
import statistics
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import smelta as sm


class Case(NamedTuple):
    batch: int
    rows: int
    depth: int
    columns: int
    layout: str = "nn"  # which factors are transposed

    def __str__(self) -> str:
        return f"{f'{self.batch} of ' * (self.batch > 1)}{self.rows}x{self.depth}x{self.columns} {self.layout}"

    def shrunk(self, by: int) -> "Case":
        batch = self.batch // by**2 or 1
        sides = [side // by | side % 2 if side >= 1000 else side for side in self[1:4]]
        return Case(batch, *sides, self.layout)


LAYOUTS = ["nn", "nt", "tn", "tt"]
GROUPS = {
    "square": [Case(1, 4096, 4096, 4096, layout) for layout in LAYOUTS]
    + [Case(1, n, n, n) for n in (128, 256, 512, 768, 1024, 1536, 2048)],
    "odd": [Case(1, 4095, 4097, 4093, layout) for layout in LAYOUTS]
    + [Case(1, n, n, n) for n in (129, 257, 513, 1001, 1537, 2049)]
    + [Case(1, 1000, 3001, 777, "nt"), Case(1, 5001, 333, 130, "tn")],
    "skinny": [Case(1, 8192, 8192, n) for n in (2, 8, 24, 64)]
    + [Case(1, n, 8192, 8192, layout) for n in (7, 32, 64) for layout in ("nn", "nt")]
    + [Case(1, n, 2**26 // max(n, 16), n, layout) for n in (3, 16, 32, 64, 200) for layout in ("nn", "tn")]
    + [Case(1, 8192, n, 8192) for n in (2, 8, 32, 100)]
    + [Case(1, 2**26 // max(n, 16), n, n) for n in (3, 8, 16, 50, 128)],
    "batches": [Case(2**24 // max(n * n, 64), n, n, n) for n in (2, 3, 4, 6, 8, 12, 16, 24, 32, 33, 64, 100, 128, 256)]
    + [Case(256, 512, 64, 512, "nt"), Case(256, 512, 512, 64), Case(4096, 64, 64, 1)],
    "vectors": [Case(1, n, n, 1, layout) for n in (16384, 16383) for layout in ("nn", "tn")]
    + [Case(1, rows, 2**28 // rows, 1, layout) for rows in (64, 2**22) for layout in ("nn", "tn")]
    + [Case(1, 1, 2**27, 1)],
}


class Library(NamedTuple):
    upload: Callable[[Any], Any]
    start: Callable[[Any], object]
    wait: Callable[[], object]
    download: Callable[[Any], Any]


def library(name: str) -> Library:
    if name == "numpy":
        return Library(np.asarray, id, lambda: None, np.asarray)
    if name == "torch":
        torch = importlib.import_module(name)
        return Library(lambda x: torch.from_numpy(x).cuda(), id, torch.cuda.synchronize, lambda x: x.cpu().numpy())
    return Library(lambda x: sm.asarray(x, device=name), sm.eval, sm.synchronize, np.asarray)


def milliseconds(library: Library, work: Callable[[], Any]) -> float:
    def each_of(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            library.start(work())
        library.wait()
        return 1e3 * (time.perf_counter() - start) / calls

    each_of(1)
    calls = min(100, 1 + int(5 / each_of(1)))
    return statistics.median(each_of(calls) for _ in range(5))


def factors(case: Case, numbers: Any) -> list[Any]:
    """Views of two parts of `numbers`."""
    shapes = [(case.rows, case.depth), (case.depth, case.columns)]
    views = []
    for start, (down, across), order in zip((0, len(numbers) // 2), shapes, case.layout, strict=True):
        part = numbers[start : start + case.batch * down * across]
        batch = (case.batch,) * (case.batch > 1)
        views.append(part.reshape(*batch, across, down).mT if order == "t" else part.reshape(*batch, down, across))
    return views


def time_case(case: Case, libraries: dict[str, Library], numbers: dict[str, Any]) -> list[float]:
    times, expected = [], None
    for name, each in libraries.items():
        if name == "cpu":
            time.sleep(0.3)  # OpenBLAS's threads spin for a while after their work
        a, b = factors(case, numbers[name])
        times.append(milliseconds(each, lambda a=a, b=b: a @ b))
        flat = (a @ b).reshape(-1)
        sample = each.download(flat[:: len(flat) // 4096 | 1]).astype("float64")
        expected = sample if expected is None else expected
        if not np.abs(sample - expected).max() <= 1e-2 * case.depth**0.5:
            raise SystemExit(f"{name} and the peer disagree on {case}")
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("devices", nargs="+")
    parser.add_argument("--peer", choices=["numpy", "torch"], required=True)
    parser.add_argument("--dtype", choices=["float16", "float32", "float64"], default="float32")
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--shrink", type=int, default=1, help="divide the long sides by this")
    options = parser.parse_args()

    cases = {group: [case.shrunk(options.shrink) for case in GROUPS[group]] for group in options.groups}
    longest = max(c.batch * c.depth * max(c.rows, c.columns) for group in cases.values() for c in group)
    # A pattern whose length is prime repeats out of step with every row.
    pattern = np.random.default_rng(0).standard_normal(1_000_003).astype(options.dtype)
    host = np.resize(pattern, 2 * (longest + -longest % 64))
    libraries = {name: library(name) for name in [options.peer, *options.devices]}
    numbers = {name: each.upload(host) for name, each in libraries.items()}
    copy_rates = [2 * host.size / milliseconds(libraries[d], lambda d=d: numbers[d] * 1) for d in options.devices]

    print(f"{'rows x depth x columns':28}" + "".join(f"{name:>10}" for name in [*libraries, *options.devices * 2]))
    for group, members in cases.items():
        speedups = []
        for case in members:
            peer, *own = time_case(case, libraries, numbers)
            elements = case.batch * (case.rows * case.columns + case.depth * (case.rows + case.columns))
            speedups.append([peer / each for each in own])
            shares = [elements / each / rate for each, rate in zip(own, copy_rates, strict=True)]
            columns = [(".3f", [peer, *own]), (".2f", speedups[-1]), (".0%", shares)]
            print(f"{case!s:28}" + "".join(f"{x:10{form}}" for form, figures in columns for x in figures), flush=True)
        for device, figures in zip(options.devices, zip(*speedups, strict=True), strict=True):
            mean = statistics.geometric_mean(figures)
            print(f"= {group} on {device}: geometric mean {mean:.2f}, worst {min(figures):.2f}")


if __name__ == "__main__":
    main()
