"""The breadth benchmark keeps up with the public functions."""

import re
import runpy
from pathlib import Path

import numpy as np

import smelta as sm

# They touch no elements, or take their time in files.
UNTIMED = set(
    """broadcast_shapes can_cast errstate finfo iinfo isdtype isfortran issubdtype may_share_memory require seterr
    shares_memory load loadtxt save savetxt savez savez_compressed""".split()
)


def test_it_calls_every_function_that_numpy_has_too():
    groups = runpy.run_path(str(Path(__file__).parent.parent / "benchmarks" / "calls.py"))["GROUPS"]
    called = set(re.findall(r"([\w.]+)\(", " ".join(call for calls in groups.values() for call in calls)))
    spaces = {"np": (sm, np), "np.fft": (sm.fft, np.fft), "np.linalg": (sm.linalg, np.linalg)}
    for prefix, (ours, theirs) in (spaces | {"rng": (sm.random.Generator, np.random.Generator)}).items():
        shared = {
            name: getattr(ours, name) for name in vars(ours).keys() & set(dir(theirs)) - UNTIMED if name[0] != "_"
        }
        functions = {name for name, value in shared.items() if callable(value) and not isinstance(value, type)}
        assert functions and not {name for name in functions if f"{prefix}.{name}" not in called}
