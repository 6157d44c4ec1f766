"""Boosting on real MPI ranks, on this machine alone. on_ranks.py has the cases."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from smelta import boost

pytestmark = pytest.mark.cluster

# Open MPI's settings for shared memory and the loopback interface, more ranks than cores, and CI's root user.
SETTINGS = {
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    # If mpirun looks for OpenCL devices, some loaders cut their list of drivers short in the ranks' environment.
    "HWLOC_COMPONENTS": "-opencl",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
}


def mpirun(ranks, *calls):
    if not shutil.which("mpirun") and "SMELTA_TEST_ALL" not in os.environ:
        pytest.skip("it needs mpirun")
    # With `-m mpi4py`, a failed assertion on one rank ends them all.
    script = [sys.executable, "-m", "mpi4py", Path(__file__).with_name("on_ranks.py"), *calls]
    command = ["mpirun", "-host", f"127.0.0.1:{ranks}", "-n", str(ranks), *script]
    return subprocess.run(command, env={**os.environ, **SETTINGS}, capture_output=True, text=True, timeout=300)


def succeeds(ranks, *calls):
    run = mpirun(ranks, *calls)
    assert (run.returncode, run.stdout.strip()) == (0, "done"), run.stderr


def test_one_rank_is_one_machine():
    succeeds(1, "frames")


@pytest.mark.parametrize("ranks", [2, 3])
def test_every_division_gives_one_machines_trees_and_every_error_reaches_all(ranks):
    succeeds(ranks, "same_trees", "errors")


def test_ranks_on_unlike_devices(device):
    if device == "cpu":
        pytest.skip("the other tests have it")
    succeeds(2, f"on_devices,{device}")


def test_a_killed_job_resumes_on_any_number_of_ranks(tmp_path):
    assert mpirun(3, f"with_snapshots,{tmp_path},killed").returncode != 0
    assert list(tmp_path.glob("0/model.txt.snapshot_iter_*")) and not list(tmp_path.glob("[12]/*"))
    succeeds(2, f"with_snapshots,{tmp_path},resumed")


def test_a_snapshot_of_another_run_is_refused(tmp_path):
    x = np.random.default_rng(0).random((200, 3))
    params = {"verbosity": -1, "output_model": tmp_path / "model.txt", "snapshot_freq": 2, "resume": True}
    boost.train(params, boost.Dataset(x, x[:, 0]), 3)
    with pytest.raises(boost.LightGBMError, match="snapshot doesn't belong"):
        boost.train(params, boost.Dataset(x, x[:, 1]), 3)
    with pytest.raises(boost.LightGBMError, match="has max_depth=-1, and this run has 20"):
        boost.train({**params, "max_depth": 20}, boost.Dataset(x, x[:, 0]), 3)
    with pytest.raises(TypeError, match="communicator"):
        boost.train({}, boost.Dataset(x, x[:, 0]), comm="world")
