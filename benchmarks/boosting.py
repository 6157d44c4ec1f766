"""Time and peak memory of boosted trees on several kinds of data, each trainer in a process of its own.

    python benchmarks/boosting.py smelta.boost:cpu lightgbm:cpu --rows 1000000 --only dense,sparse

A trainer is MODULE:DEVICE, called through LightGBM's `Dataset` and `train`. Host memory is the growth of the peak
over that with the table alone, and needs Linux. Device memory is Smelta's own count.
"""

import argparse
import importlib
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse

KINDS: dict[str, dict[str, Any]] = {
    "dense": {},
    "31 leaves": {"num_leaves": 31},
    "63 bins": {"max_bin": 63},
    "1023 bins": {"max_bin": 1023},
    "regression": {"objective": "regression"},
    "l1": {"objective": "l1"},
    "5 classes": {"objective": "multiclass", "num_class": 5},
    "lambdarank": {"objective": "lambdarank", "min_sum_hessian_in_leaf": 1},
    "bagging": {"bagging_fraction": 0.5, "bagging_freq": 1, "feature_fraction": 0.7},
    "goss": {"data_sample_strategy": "goss", "learning_rate": 0.5},
    "categories": {},
    "sparse": {},
}


def problem(kind: str, rows: int) -> tuple[Any, dict[str, Any]]:
    """28 columns or, if sparse, 28 one-hot codes of 4 to 2048 values."""
    rng = np.random.default_rng(7)
    x: Any = rng.standard_normal((rows, 28), dtype=np.float32)
    signal = x @ rng.standard_normal(28, dtype=np.float32) / 5 + np.sin(2 * x[:, 0]) * x[:, 1]
    signal += rng.logistic(size=rows)
    objective = KINDS[kind].get("objective", "binary")
    edges = [0] if objective == "binary" else [-2, -0.5, 0.5, 2]
    fields = {"label": signal if objective in ("regression", "l1") else np.digitize(signal, edges)}
    if kind == "lambdarank":
        fields["group"] = np.diff([*range(0, rows, 100), rows])
    if kind == "categories":
        x[:, :8] = np.floor(np.clip(x[:, :8] + 3, 0, 6) * 16) * 37 % 97
        fields["categorical_feature"] = list(range(8))
    if kind == "sparse":
        sizes = 4 << np.arange(28) % 10
        codes = ((np.tanh(x) * 0.499 + 0.5) * sizes).astype(np.int32) + (np.cumsum(sizes) - sizes).astype(np.int32)
        x = scipy.sparse.csr_matrix((np.ones(codes.size, np.float32), codes.ravel(), np.arange(rows + 1) * 28))
    return x, fields


def memory(field: str) -> int:
    found = re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(found[1]) * 1024 if found else 0


def measure(trainer: str, kind: str, rows: int, trees: int) -> None:
    module, device = trainer.split(":", 1)
    library = importlib.import_module(module)
    params = {"objective": "binary", "num_leaves": 255, "min_data_in_leaf": 1, "min_sum_hessian_in_leaf": 100}
    params |= {"device_type": device, "verbosity": -1, **KINDS[kind]}
    x, fields = problem(kind, rows)
    if device != "cpu":
        library.train(params, library.Dataset(x, **fields), 1)  # Kernels are built outside the timing.
    Path("/proc/self/clear_refs").write_text("5")
    held, start = memory("VmRSS"), time.perf_counter()
    data = library.Dataset(x, **fields, params=params).construct()
    binned = time.perf_counter()
    model = library.train(params, data, trees)
    trained, host = time.perf_counter(), memory("VmHWM") - held
    model.predict(x[:100_000])
    predicting = time.perf_counter() - trained
    on_device = (
        ""
        if device == "cpu" or module == "lightgbm"
        else f"  device {sys.modules['smelta'].stats(device).peak_bytes / 1e6:5.0f} MB"
    )
    times = f"bin {binned - start:6.2f} s  boost {trained - binned:7.2f} s  predict {predicting:6.3f} s"
    print(f"{kind:11}{trainer:22}{times}  host {host / 1e6:5.0f} MB{on_device}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trainers", nargs="+")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--trees", type=int, default=100, help="rounds")
    parser.add_argument("--only", default=",".join(KINDS), help="comma-separated kinds")
    args = parser.parse_args()
    runs = [(trainer, kind) for kind in args.only.split(",") for trainer in args.trainers]
    if len(runs) == 1:
        return measure(*runs[0], args.rows, args.trees)
    for trainer, kind in runs:
        sizes = [f"--rows={args.rows}", f"--trees={args.trees}"]
        subprocess.run([sys.executable, __file__, trainer, f"--only={kind}", *sizes], check=True)


if __name__ == "__main__":
    main()
