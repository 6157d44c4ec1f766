"""Times each call of `calls.py` beside NumPy or CuPy, and lists the worst first.

    python benchmarks/breadth.py cpu
    python benchmarks/breadth.py cuda:0 --peer cupy --elements 16777216
    python benchmarks/breadth.py cpu --elements 100 --only syntax sort    # groups, or parts of calls

A time is that of a call with its result computed, in µs. Calls are made in batches, and the best batch counts.
At each size, all of the peer's calls come before any of Smelta's.
"""

import argparse
import ast
import importlib
import os
import statistics
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from calls import GROUPS, inputs

import smelta as sm

BATCH_SECONDS = 0.002
BATCHES = 5
# OpenBLAS's threads spin for a while after a call, and would take a core from Smelta.
PAUSE_SECONDS = 0.5


def arrays_in(result: Any) -> list[sm.Array]:
    if isinstance(result, sm.Array):
        return [result]
    is_nest = isinstance(result, tuple | list) and result and isinstance(result[0], sm.Array)
    return [array for part in result for array in arrays_in(part)] if is_nest else []


def as_function(call: str, names: dict[str, Any]) -> Callable[[], None]:
    """The peers compute at the call, so only Smelta is also asked for the result."""
    result = eval(call, names) if isinstance(ast.parse(call).body[0], ast.Expr) else None
    if isinstance(result, sm.Array):
        call = f"evaluate({call})"
    elif arrays_in(result) and all(isinstance(part, sm.Array) for part in result):
        call = f"evaluate(*{call})"
    elif arrays_in(result):
        call = f"evaluate(*arrays_in({call}))"
    elif result is None and names["np"] is sm:
        call = f"{call}; evaluate(w, c)"
    scope = {**names, "evaluate": sm.eval, "arrays_in": arrays_in}
    exec(f"def work():\n global w, c; {call}", scope)
    return scope["work"]


def microseconds(call: str, names: dict[str, Any], wait: Callable[[], None]) -> float:
    work = as_function(call, names)

    def batch(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            work()
        wait()
        return (time.perf_counter() - start) / count

    batch(1)
    once = batch(1)
    count = max(int(BATCH_SECONDS / once), 1)
    return 1e6 * (once if once > 0.2 else min(batch(count) for _ in range(BATCHES)))


def namespace(xp: Any, host: dict[str, Any]) -> dict[str, Any]:
    arrays = {name: xp.array(value) if isinstance(value, np.ndarray) else value for name, value in host.items()}
    return {**arrays, "np": xp, "rng": xp.random.default_rng(0)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("device")
    parser.add_argument("--peer", choices=["numpy", "cupy"], default="numpy")
    parser.add_argument("--elements", type=int, nargs="+", default=[100, 10_000, 1_000_000])
    parser.add_argument("--only", nargs="+", default=[""], metavar="PART")
    parser.add_argument("--worst", type=int, default=25, help="how many calls to list")
    options = parser.parse_args()
    os.environ["SMELTA_DEVICE"] = options.device
    warnings.simplefilter("ignore")
    peer = importlib.import_module(options.peer)
    wait_for_peer = (lambda: None) if peer is np else peer.cuda.Device().synchronize
    calls = [(group, call) for group, members in GROUPS.items() for call in members]
    chosen = [(group, call) for group, call in calls if any(part == group or part in call for part in options.only)]

    for elements in options.elements:
        host, timed_peers, rows = inputs(elements), [], []
        theirs, ours = namespace(peer, host), namespace(sm, host)
        for group, call in chosen:
            try:
                timed_peers.append((microseconds(call, theirs, wait_for_peer), group, call))
            except Exception as error:
                print(f"skipped {call}, on which {options.peer} fails: {error!r}")
        time.sleep(PAUSE_SECONDS)
        for peers, group, call in timed_peers:
            own = microseconds(call, ours, sm.synchronize)
            rows.append((peers / own, peers, own, group, call))
        if not rows:
            continue
        print(f"\n{elements} elements\n{'speed-up':>9}{options.peer:>12}{'smelta':>12}")
        for speed_up, peers, own, _, call in sorted(rows)[: options.worst]:
            print(f"{speed_up:9.2f}{peers:12.2f}{own:12.2f}  {call}")
        for group in [*dict.fromkeys(row[3] for row in rows), "all"]:
            speed_ups = [row[0] for row in rows if group in (row[3], "all")]
            print(f"{statistics.geometric_mean(speed_ups):9.2f}  geometric mean of {len(speed_ups)}: {group}")


if __name__ == "__main__":
    main()
