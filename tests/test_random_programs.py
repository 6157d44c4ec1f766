"""Runs the random programs fused, unfused and short of memory.

SMELTA_TEST_PROGRAMS sets how many are run. As a script, this file takes a device, and runs the seeds from its second
argument up to its third.
"""

import os
import subprocess
import sys

import pytest

from random_programs import run_programs
from support import run_python


def program_count(device):
    """A device that compiles each program gets fewer."""
    return int(os.environ.get("SMELTA_TEST_PROGRAMS", 2400 if device == "cpu" else 200 if device.is_gpu else 32))


@pytest.mark.parametrize("share", range(4))
def test_fused(device, share):
    run_programs(device, range(share, program_count(device), 4))


def test_under_memory_pressure(device):
    """Most of the limit is taken before the programs start."""
    code = f"""
        import sys; sys.path.insert(0, {os.path.dirname(__file__)!r})
        from random_programs import run_programs
        ballast = sm.asarray(np.zeros(9 << 20, "uint8"), device="{device}")
        run_programs("{device}", range({program_count(device) // 5}))
    """
    run_python(code, SMELTA_MEMORY_LIMIT="16M")


def test_unfused(device):
    command = [sys.executable, __file__, str(device), "0", str(program_count(device) // 5)]
    subprocess.run(command, env={**os.environ, "SMELTA_FUSE": "0"}, check=True)


if __name__ == "__main__":
    run_programs(sys.argv[1], range(int(sys.argv[2]), int(sys.argv[3])))
