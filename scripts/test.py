#!/usr/bin/env python3
"""Builds Smelta, and runs the Rust and Python tests on every device that it finds.

    python3 scripts/test.py [pytest's arguments]

It needs only Rust and Python, and installs the rest into target/venv. With arguments, only pytest runs.
SMELTA_TEST_DEVICES=cpu,cuda:0 chooses the devices, and makes a missing one a failure.
"""

import os
import shlex
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET = ROOT / "target"
VENV = TARGET / "venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(PROGRAMS / "python")


def succeeds(*command: str) -> bool:
    print("$", shlex.join(command), flush=True)
    return subprocess.run(command, cwd=ROOT).returncode == 0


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
    return succeeds(*pip, "--quiet", "maturin>=1.9.4,<2") and succeeds(*pip, "--no-build-isolation", ".[test]")


def rust_tests_pass() -> bool:
    # With the wheel's profile, and the features that the whole workspace asks for, cargo reuses the wheel's crates.
    return succeeds("cargo", "test", "--release", "--workspace", "--no-fail-fast")


def python_tests_pass(arguments: list[str]) -> bool:
    # Each process opens every device, so more of them would only crowd a GPU.
    return succeeds(PYTHON, "-m", "pytest", "--numprocesses=auto", "--maxprocesses=4", "--dist=worksteal", *arguments)


def main(arguments: list[str]) -> int:
    enter_venv()
    if not install():
        return 1
    results = {} if arguments else {"Rust": rust_tests_pass()}
    results["Python"] = python_tests_pass(arguments)
    for language, passed in results.items():
        print(f"The {language} tests {'passed' if passed else 'FAILED'}.")
    return 0 if all(results.values()) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
