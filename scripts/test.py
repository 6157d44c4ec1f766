#!/usr/bin/env python3
"""Builds Smelta, and runs the Rust and Python tests on every device that it finds.

    python3 scripts/test.py [pytest's arguments]

It needs only Rust and Python, and installs the rest into target/venv. With arguments, only pytest runs.
SMELTA_TEST_DEVICES=cpu,cuda:0 chooses the devices, and makes a missing one a failure.
A test that runs for ten minutes is cut off and named.
"""

import os
import queue
import re
import shlex
import signal
import subprocess
import sys
import threading
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET = ROOT / "target"
VENV = TARGET / "venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(PROGRAMS / "python")
# For Rust's tests. Python's have `faulthandler_timeout` in pyproject.toml.
TIMEOUT_SECONDS = 600
# Tests whose arrays are large, or whose kernels aren't fused ones, so that running them once is enough.
REACH_THEIR_KERNELS = [
    "boost",
    "dask",
    "endurance",
    "fft",
    "large",
    "memory",
    "ndimage",
    "signal",
    "stencils",
    "tuning",
]


def succeeds(*command: str, **variables: str) -> bool:
    print("$", *(f"{name}={value}" for name, value in variables.items()), shlex.join(command), flush=True)
    return subprocess.run(command, cwd=ROOT, env=os.environ | variables).returncode == 0


def succeeds_unless_silent(command: list[str], seconds: float) -> bool:
    """Runs Rust's tests, whose harness has no time limit, and ends them if their output stops for that long."""
    print("$", shlex.join(command), flush=True)
    # With one thread, the harness wouldn't report a slow test.
    variables = {"RUST_TEST_THREADS": str(max(os.cpu_count() or 1, 2)), **os.environ}
    process = subprocess.Popen(command, cwd=ROOT, env=variables, stdout=subprocess.PIPE, start_new_session=True)
    lines: queue.SimpleQueue[str] = queue.SimpleQueue()

    def forward() -> None:
        for line in process.stdout or []:
            lines.put(line.decode(errors="replace"))
        lines.put("")

    threading.Thread(target=forward, daemon=True).start()
    slow: set[str] = set()
    try:
        # The clock starts with the first test, since a build may be silent for longer.
        line = lines.get()
        while line:
            print(line, end="", flush=True)
            slow.update(re.findall(r"^test (.+) has been running for over", line))
            slow.difference_update(re.findall(r"^test (.+) \.\.\. ", line))
            line = lines.get(timeout=seconds)
        return process.wait() == 0
    except queue.Empty:
        print(f"No test ended for {seconds} s, so the Rust tests were cut off: {', '.join(sorted(slow))}", flush=True)
        return False
    finally:
        if process.poll() is None:
            end_with_its_children(process.pid)
            process.wait()


def end_with_its_children(pid: int) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/f", "/t", "/pid", str(pid)])
    else:
        os.killpg(pid, signal.SIGKILL)


def enter_venv() -> None:
    if not any(PROGRAMS.glob("pip*")):
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    os.environ["VIRTUAL_ENV"] = str(VENV)
    os.environ["PATH"] = os.pathsep.join([str(PROGRAMS), os.environ["PATH"]])
    # Another copy of the module would be tested in place of this one.
    os.environ.pop("PYTHONPATH", None)
    os.environ.setdefault("SMELTA_CACHE_DIR", str(TARGET / "kernels"))


def install() -> bool:
    """Builds the wheel and installs it, so that the tests see what a user gets."""
    pip = (PYTHON, "-m", "pip", "install")
    # The release profile differs from the wheel's only in linking, and Rust's tests can reuse its crates.
    profile = "--config-settings=build-args=--profile=release"
    # The first build takes minutes, and without --verbose pip would hide its progress.
    build = (*pip, "--verbose", "--no-build-isolation", profile, ".[test]")
    return succeeds(*pip, "--quiet", "maturin>=1.9.4,<2") and succeeds(*build)


def rust_tests_pass() -> bool:
    # With the same profile, and the features that the whole workspace asks for, cargo reuses the wheel's crates.
    return succeeds_unless_silent(["cargo", "test", "--release", "--workspace", "--no-fail-fast"], TIMEOUT_SECONDS)


def python_tests_pass(arguments: list[str], **variables: str) -> bool:
    # Each process opens every device, so more of them would only crowd a GPU.
    workers = ("--numprocesses=auto", "--maxprocesses=4", "--dist=worksteal")
    return succeeds(PYTHON, "-m", "pytest", *workers, *arguments, **variables)


def main(arguments: list[str]) -> int:
    enter_venv()
    if not install():
        return 1
    if arguments:
        results = {"Python": python_tests_pass(arguments)}
    else:
        results = {"Rust": rust_tests_pass(), "Python": python_tests_pass(["-m", "not cluster"])}
        # Most tests have small arrays, which would otherwise never reach a fused kernel.
        lazy = ["-m", "on_device or lazy", *(f"--ignore-glob=tests/*{name}*" for name in REACH_THEIR_KERNELS)]
        results["fused kernels'"] = python_tests_pass(lazy, SMELTA_EAGER="0")
        # By themselves, since a rank that waits gives its whole turn to any busy process.
        results["Dask and MPI"] = python_tests_pass(["-m", "cluster", "--numprocesses=0"])
    for part, passed in results.items():
        print(f"The {part} tests {'passed' if passed else 'FAILED'}.")
    return 0 if all(results.values()) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
