"""A test that hangs is cut off and named."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.skipif(sys.platform == "win32", reason="it calls the C library's pause")
@pytest.mark.parametrize("workers", [0, 1])
def test_a_python_test_that_hangs_in_native_code_with_the_gil(tmp_path, workers):
    (tmp_path / "test_it.py").write_text("import ctypes\ndef test_stuck():\n    ctypes.PyDLL(None).pause()\n")
    options = ["-c", ROOT / "pyproject.toml", "--rootdir", tmp_path, "-o", "faulthandler_timeout=1", f"-n{workers}"]
    run = subprocess.run([sys.executable, "-m", "pytest", *options, tmp_path], capture_output=True, text=True)
    assert run.returncode == 1 and "test_stuck" in run.stdout + run.stderr


def test_a_rust_test_that_hangs(capfd):
    lines = [f"test {name} has been running for over 60 seconds" for name in ("slow", "stuck")] + ["test slow ... ok"]
    # As cargo does, it leaves the work to a child.
    child = f"import time; print({chr(10).join(lines)!r}, flush=True); time.sleep(10_000)"
    cargo = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {child!r}])"
    succeeds_unless_silent = runpy.run_path(ROOT / "scripts" / "test.py")["succeeds_unless_silent"]
    assert not succeeds_unless_silent([sys.executable, "-c", cargo], seconds=1)
    assert capfd.readouterr().out.splitlines()[-1].endswith("cut off: stuck")
    assert succeeds_unless_silent([sys.executable, "-c", "pass"], seconds=1)
