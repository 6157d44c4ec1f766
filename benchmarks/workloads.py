"""Times ordinary array code on Smelta and its peers, and prints a table in Markdown.

    python benchmarks/workloads.py cuda:0 opencl:1 --peers cupy torch torch.compile jax --elements 268435456
    python benchmarks/workloads.py cpu --peers numpy jax
    python benchmarks/workloads.py cpu --peers numpy --awkward    # other shapes and types, to show any cliff
    python benchmarks/workloads.py cuda:0 --peers cupy --indexed  # padding, look-ups and scatters

A time is the median of a call and its wait, in ms. Results are checked against the first peer's. The share of the limit
is of the peaks that `smelta bench` measures: the arithmetic rate for products and solves, and else a copy's bandwidth.
"""

import argparse
import json
import math
import statistics
import subprocess
import sys
from typing import Any, NamedTuple

import numpy as np
from formulas import (
    added_at,
    black_scholes,
    distances,
    nearest_centre,
    periodic_stencil,
    small_chain,
    softmax,
    standardize,
    stencil,
)
from libraries import PEERS, Function, NumPy, Smelta


class Workload(NamedTuple):
    function: Function
    shapes: list[tuple[int, ...]]
    dtype: str = "float32"
    # Whether it is one call of a library, which a compiler can't better.
    is_one_call: bool = False
    operations: float = 0
    # Turns the random floats into its inputs, on the host and before the timing.
    prepare: Function = lambda *arrays: arrays


def one_call(function: Function, *shapes: tuple[int, ...], dtype: str = "float32", operations: float = 0) -> Workload:
    return Workload(function, list(shapes), dtype, True, operations)


def product(rows: int, depth: int, columns: int, dtype: str = "float32") -> Workload:
    operations = 2 * rows * depth * columns
    return one_call(lambda xp, a, b: a @ b, (rows, depth), (depth, columns), dtype=dtype, operations=operations)


def usual(n: int) -> dict[str, Workload]:
    m = n // 4
    side = math.isqrt(m)
    order = side // 2
    return {
        "axpy": Workload(lambda xp, x, y: 2.5 * x + y, [(n,)] * 2),
        "black_scholes": Workload(black_scholes, [(m,)] * 3),
        "squared_distance": Workload(lambda xp, x, y: xp.sum((x - y) * (x - y)), [(n,)] * 2),
        "softmax": Workload(softmax(1), [(m // 4096, 4096)]),
        "standardize": Workload(standardize(0), [(m // 64, 64)]),
        "stencil": Workload(stencil, [(side, side)]),
        "add_transpose": Workload(lambda xp, a, b: a + b.T, [(side, side)] * 2),
        "nearest_centre": Workload(nearest_centre, [(n // 256, 16), (64, 16)]),
        "small_chain": Workload(small_chain, [(1024,)] * 2),
        "sum": one_call(lambda xp, x: xp.sum(x), (n,)),
        "cumulative_sum": one_call(lambda xp, x: xp.cumsum(x, axis=0), (n,)),
        "sort": one_call(lambda xp, x: xp.sort(x, axis=0), (m,)),
        "argsort": one_call(lambda xp, x: xp.argsort(x), (m,)),
        "sort_rows_1024": one_call(lambda xp, x: xp.sort(x, axis=1), (m // 1024, 1024)),
        "sort_rows_32": one_call(lambda xp, x: xp.sort(x, axis=1), (m // 32, 32)),
        "matmul_f32": product(order, order, order),
        "matmul_f64": product(order, order, order, "float64"),
        "solve_f64": one_call(
            lambda xp, a, b: xp.linalg.solve(a, b),
            *[(order, order), (order, 16)],
            dtype="float64",
            operations=2 / 3 * order**3 + 32 * order**2,
        ),
        "rfft": one_call(lambda xp, x: xp.fft.rfft(x, axis=1), (m // 4096, 4096)),
    }


def awkward(n: int) -> dict[str, Workload]:
    """Odd sizes, short rows, middle axes, strides and float64."""
    m = n // 4
    side, edge = math.isqrt(m) - 1, round(m ** (1 / 3)) | 1
    cube, order = (edge,) * 3, side // 2
    rows = {length: (m // length, length) for length in (3, 10, 100, 1001, 100_003)}
    doubles = ["axpy", "black_scholes", "softmax", "standardize", "stencil", "nearest_centre", "cumulative_sum", "rfft"]
    return {
        **{f"{name}, float64": usual(n // 2)[name]._replace(dtype="float64") for name in doubles},
        "axpy, unaligned": Workload(lambda xp, x, y: 2.5 * x[1:] + y[:-1], [(m + 3,)] * 2),
        "axpy, every other": Workload(lambda xp, x, y: 2.5 * x[::2] + y[1::2], [(m,)] * 2),
        "columns of 3": Workload(lambda xp, x: x[:, 0] * x[:, 1] + x[:, 2], [rows[3]]),
        "scaling rows of 3": Workload(lambda xp, x, y, z: x * y + z, [rows[3], (3,), (m // 3, 1)]),
        **{f"softmax, rows of {length}": Workload(softmax(1), [shape]) for length, shape in rows.items()},
        "softmax, middle axis": Workload(softmax(1), [cube]),
        **{f"standardize, {length} columns": Workload(standardize(0), [rows[length]]) for length in (3, 1001)},
        "standardize, middle axis": Workload(standardize(1), [cube]),
        "stencil, odd side": Workload(stencil, [(side, side)]),
        "stencil, rows of 10": Workload(stencil, [rows[10]]),
        "stencil, periodic": Workload(periodic_stencil, [(side + 1, side + 1)]),
        "stacking 3 columns": Workload(lambda xp, x, y: xp.stack([x + y, x - y, x * y], axis=1), [(m // 2,)] * 2),
        "joining short rows": Workload(
            lambda xp, x, y: xp.concatenate([2 * x, y + 1], axis=1), [(m // 20, 7), (m // 20, 13)]
        ),
        "distances, 12 dimensions": Workload(distances, [(order, 12)] * 2),
        "add_transpose, odd side": Workload(lambda xp, a, b: a + b.T, [(side, side)] * 2),
        "add_transpose, 3 rows": Workload(lambda xp, a, b: a + b.T, [rows[3][::-1], rows[3]]),
        "nearest_centre, 3 dimensions": Workload(nearest_centre, [(n // 256, 3), (50, 3)]),
        "nearest_centre, 100 dimensions": Workload(nearest_centre, [(n // 1024, 100), (10, 100)]),
        "sum, rows of 3": one_call(lambda xp, x: xp.sum(x, axis=1), rows[3]),
        "sum, middle axis": one_call(lambda xp, x: xp.sum(x, axis=1), cube),
        "sum, outer axes": one_call(lambda xp, x: xp.sum(x, axis=(0, 2)), cube),
        "std": one_call(lambda xp, x: xp.std(x), (n,)),
        "max": one_call(lambda xp, x: xp.max(x, axis=0), (m + 1,)),
        "argmin": one_call(lambda xp, x: xp.argmin(x), (m + 1,)),
        "argmin, rows of 10": one_call(lambda xp, x: xp.argmin(x, axis=1), rows[10]),
        "argmin, middle axis": one_call(lambda xp, x: xp.argmin(x, axis=1), cube),
        "cumulative_sum, rows of 3": one_call(lambda xp, x: xp.cumsum(x, axis=1), rows[3]),
        "cumulative_sum, middle axis": one_call(lambda xp, x: xp.cumsum(x, axis=1), cube),
        "sort, middle axis": one_call(lambda xp, x: xp.sort(x, axis=1), cube),
        "matmul, odd sides": product(order, order - 2, order + 2),
        "matmul, 3 columns": product(m // 100, 100, 3),
        "matmul, long depth": product(10, m // 10, 10),
        "rfft, rows of 1001": one_call(lambda xp, x: xp.fft.rfft(x, axis=1), rows[1001]),
        "rfft, rows of 10": one_call(lambda xp, x: xp.fft.rfft(x, axis=1), rows[10]),
        "rfft, middle axis": one_call(lambda xp, x: xp.fft.rfft(x, axis=1), cube),
        "rfft, one row": one_call(lambda xp, x: xp.fft.rfft(x, axis=0), (m,)),
    }


def indexed(n: int) -> dict[str, Workload]:
    """Single calls on float64 that pad, look up or scatter."""
    side, bins = math.isqrt(n), 1000

    def call(function: Function, *shapes: tuple[int, ...], **options: Any) -> Workload:
        return Workload(function, list(shapes), "float64", True, **options)

    def with_bins(x: Any) -> tuple[Any, Any]:
        return np.random.default_rng(1).integers(0, bins, x.shape), x

    return {
        "pad": call(lambda xp, x: xp.pad(x, 1), (side, side)),
        "pad, reflect": call(lambda xp, x: xp.pad(x, 3, "reflect"), (side, side)),
        "fftshift": call(lambda xp, x: xp.fft.fftshift(x), (side, side)),
        "interp, 300 knots": call(
            lambda xp, x, knots, values: xp.interp(x, knots, values),
            *[(n,), (300,), (300,)],
            prepare=lambda x, knots, values: (x, np.sort(knots), values),
        ),
        "isin, 1000 values": call(
            lambda xp, x, values: xp.isin(x, values), (n,), (1000,), prepare=lambda *both: [x.round(4) for x in both]
        ),
        f"add.at, {bins} bins": call(added_at(bins), (n,), prepare=with_bins),
        f"bincount, {bins} bins, weighted": call(lambda xp, at, x: xp.bincount(at, x), (n,), prepare=with_bins),
    }


def check(name: str, results: list[Any], expected: list[Any], inputs: list[Any]) -> None:
    for result, other in zip(results, expected, strict=True):
        step = result.size // 50_000 + 1
        result, other = (array.reshape(-1)[::step] for array in (result, other))
        if name == "argsort":
            result, other = inputs[0][result], inputs[0][other]
        if result.dtype == bool:
            result, other = result.astype(int), other.astype(int)
        # Near ties may fall either way, and NumPy's running sum in float32 drifts.
        if not np.linalg.norm(result - other) <= 0.03 * np.linalg.norm(other):
            sys.exit(f"{name}: the results differ")


def least_milliseconds(work: Workload, arrays: list[Any], peaks: dict[str, Any]) -> float:
    moving = sum(array.nbytes for array in arrays) / peaks["bytes_per_second"]
    return 1e3 * max(moving, work.operations / peaks[work.dtype])


def peaks_of(device: str) -> dict[str, Any]:
    command = [sys.executable, "-m", "smelta", "bench", "--device", device, "--family", "scan", "--json"]
    report = json.loads(subprocess.check_output(command))
    return {"bytes_per_second": report["copy_bytes_per_second"], **report["operations_per_second"]}


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("devices", nargs="+")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=["numpy"])
    parser.add_argument("--elements", type=int, default=1 << 24)
    suites = parser.add_mutually_exclusive_group()
    for suite in (awkward, indexed):
        suites.add_argument(f"--{suite.__name__}", dest="suite", action="store_const", const=suite, default=usual)
    parser.add_argument("--only", nargs="+", default=[""], metavar="PART", help="of the workloads' names")
    options = parser.parse_args()
    peaks = peaks_of(options.devices[0])
    peers: list[NumPy] = [PEERS[name]() for name in options.peers]
    devices = [Smelta(name) for name in options.devices]

    speedups: dict[str, list[float]] = {name: [] for name in options.devices}
    titles = [*(library.name for library in peers + devices), *(f"{name}'s speed-up" for name in speedups)]
    print_row("Workload", *titles, "Share of the limit")
    print("|---|" + "--:|" * (len(titles) + 1))
    rng = np.random.default_rng(0)
    for name, work in options.suite(options.elements).items():
        if not any(part in name for part in options.only):
            continue
        draw = rng.standard_normal if work.is_one_call else lambda *form: 0.5 + rng.random(*form)
        inputs, times, expected = list(work.prepare(*(draw(shape, work.dtype) for shape in work.shapes))), {}, None
        for library in peers + devices:
            if not (work.is_one_call and library.name == "torch.compile"):
                times[library.name], results = library.time(work.function, inputs)
                library.free_spare_memory()
                check(name, results, expected := expected or results, inputs)
        fastest = min(time for title, time in times.items() if title not in speedups)
        for device, ratios in speedups.items():
            ratios.append(fastest / times[device])
        share = least_milliseconds(work, inputs + results, peaks) / times[options.devices[0]]
        cells = [f"{float(f'{times[each.name]:.3g}'):g}" if each.name in times else "" for each in peers + devices]
        print_row(name, *cells, *(f"{ratios[-1]:.2f}" for ratios in speedups.values()), f"{share:.0%}")
    means = [f"*{statistics.geometric_mean(ratios):.2f}*" for ratios in speedups.values()]
    print_row("*geometric mean*", *[""] * len(peers + devices), *means, "")


if __name__ == "__main__":
    main()
