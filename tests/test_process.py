"""Ctrl-C, fork, and what an import starts."""

import importlib.metadata
import os
import subprocess
import sys
import textwrap

import pytest

from support import run_python

ENDLESS = {
    "a reduction": "sm.sin(line[:, None] - line).sum()",
    "a product": "(square := sm.broadcast_to(line[:4096], (1000, 4096, 4096))).mT[:, :64] @ square",
}
CTRL_C = """
    import os, signal, threading
    def press_soon():
        threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
"""


@pytest.mark.parametrize("formula", ENDLESS.values(), ids=ENDLESS)
def test_ctrl_c_stops_work_on_the_cpu(formula):
    code = f"""
    line = sm.asarray(np.arange(1 << 22, dtype="float32"))
    result = {formula}
    for _ in range(2):
        press_soon()
        try:
            sm.eval(result)
        except KeyboardInterrupt:
            print("stopped")
    print(float(line[:5].sum()))
    """
    assert run_python(CTRL_C + code, SMELTA_DEVICE="cpu").split() == ["stopped", "stopped", "10.0"]


def test_ctrl_c_ends_a_wait_and_the_work_goes_on(device):
    if device == "cpu":
        pytest.skip("the CPU works on the calling thread")
    code = """
    import time
    spin = sm.Kernel('''KERNEL void spin(GLOBAL u32* x, u32 turns) {
        u32 state = 1;
        for (u32 turn = 0; turn < turns; turn++) state = state * state + turn;
        if (GLOBAL_ID == 0) { x[0] += 1; x[1] = state; }
    }''', "spin", group_size=1)
    x = sm.zeros(2, dtype="uint32")
    def seconds(launches):
        start = time.perf_counter()
        for _ in range(launches):
            spin(x, 1 << 24, groups=1)
        sm.synchronize()
        return time.perf_counter() - start
    seconds(1)
    launches = int(2 / min(seconds(1), seconds(1))) + 1
    for _ in range(launches):
        spin(x, 1 << 24, groups=1)
    for wait in (sm.synchronize, x.tolist):
        press_soon()
        try:
            wait()
        except KeyboardInterrupt:
            print("stopped")
    print(x.tolist()[0] == launches + 3)
    """
    assert run_python(CTRL_C + code, SMELTA_DEVICE=str(device)).split() == ["stopped", "stopped", "True"]


def test_a_handler_of_ones_own_loses_no_work():
    code = """
    signal.signal(signal.SIGINT, lambda *_: print("heard", float(total) > 0))
    line = sm.arange(1 << 15, dtype="float32")
    total = sm.abs(sm.sin(line[:, None] - line)).sum()
    timer = threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    mean = float(total) / line.size**2
    timer.join()
    print(round(mean, 2))
    """
    assert run_python(CTRL_C + code, SMELTA_DEVICE="cpu").split() == ["heard", "True", "0.64"]


FORK = """
    import os, signal, threading, warnings
    warnings.simplefilter("ignore", DeprecationWarning)
    def in_child(work):
        if (child := os.fork()) == 0:
            signal.alarm(60)
            try:
                print(work(), flush=True)
            except RuntimeError as error:
                print(error, flush=True)
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0
"""


def test_the_cpu_works_after_a_fork_even_beside_busy_threads():
    code = """
    from smelta import boost
    host = np.random.default_rng(0).random((300, 300))
    x = sm.asarray(host)
    def work():
        model = boost.train({"verbosity": -1}, boost.Dataset(host, host[:, 0]), 1)
        results = [x @ x, sm.sort(x.reshape(-1)), sm.linalg.inv(x), sm.fft.fft(x), sm.exp(x).sum()]
        return hash((*(np.asarray(each).round(3).tobytes() for each in results), model.model_to_string()))
    print(work(), flush=True)
    def churn():
        while True:
            x[0] += 0
            sm.eval(sm.exp(x) @ x)
    for _ in range(2):
        threading.Thread(target=churn, daemon=True).start()
    for _ in range(5):
        in_child(work)
    os._exit(0)
    """
    results = run_python(FORK + code, SMELTA_DEVICE="cpu").split()
    assert len(results) == 6 and len(set(results)) == 1


def test_a_fork_in_the_midst_of_long_work_is_an_error_in_the_child():
    code = """
    import time
    line = sm.arange(1 << 22, dtype="float32")
    endless = sm.sin(line[:, None] - line).sum()
    threading.Thread(target=sm.eval, args=[endless], daemon=True).start()
    while not sm.stats().launches:
        time.sleep(0.01)
    in_child(lambda: float(endless))
    os._exit(0)
    """
    assert "forked while another thread" in run_python(FORK + code, SMELTA_DEVICE="cpu", SMELTA_NUM_THREADS="1")


def test_a_fork_that_waits_for_a_thread_is_not_waited_for():
    code = """
    import os, threading
    lock, is_forking = threading.Lock(), threading.Event()
    # Hooks run in reverse, so these come after Smelta's.
    os.register_at_fork(before=lambda: (is_forking.set(), lock.acquire()))
    import smelta as sm
    def work():
        is_forking.wait()
        sm.eval(sm.ones(3, device="cpu") + 1)
        lock.release()
    lock.acquire()
    threading.Thread(target=work).start()
    if os.fork() == 0:
        print(sm.ones(2, device="cpu").tolist(), flush=True)
        os._exit(0)
    os.wait()
    """
    run = subprocess.run([sys.executable, "-c", textwrap.dedent(code)], capture_output=True, text=True, timeout=60)
    assert run.stdout.strip() == "[1.0, 1.0]", run.stderr


def test_a_driver_that_was_started_is_an_error_in_the_child(device):
    if device == "cpu":
        pytest.skip("it has no driver")
    code = """
    in_child(lambda: sm.ones(3, dtype="int8").tolist())
    x = sm.asarray(np.ones(3, "int8"))
    for work in (x.tolist, lambda: sm.eval(x * x), lambda: sm.eval(sm.sort(x)), lambda: sm.asarray([1, 2])):
        in_child(work)
    in_child(lambda: (sm.synchronize(), sm.ones(2, device="cpu").tolist()))
    print(x.tolist())
    """
    fresh, *errors, on_cpu, parent = run_python(FORK + code, SMELTA_DEVICE=str(device)).splitlines()
    assert (fresh, on_cpu, parent) == ("[1, 1, 1]", "(None, [1.0, 1.0])", "[1, 1, 1]")
    assert len(errors) == 4 and all("forked" in error and "spawn" in error for error in errors)


def test_an_import_starts_no_driver_and_no_thread():
    code = """
    import os
    maps = open("/proc/self/maps").read()
    names = [open(f"/proc/self/task/{task}/comm").read() for task in os.listdir("/proc/self/task")]
    print("libcuda" in maps or "libOpenCL" in maps, any(name.startswith("smelta") for name in names))
    """
    assert run_python(code).split() == ["False", "False"]


@pytest.mark.skipif(sys.platform != "linux", reason="the loader is Linux's")
def test_a_child_inherits_the_whole_list_of_opencl_drivers(tmp_path):
    try:
        files = importlib.metadata.files("nvidia-cuda-opencl")
    except importlib.metadata.PackageNotFoundError:
        assert "SMELTA_TEST_NVRTC" not in os.environ, "CI installs it beside NVRTC"
        pytest.skip("it needs CUDA's loader, from the package nvidia-cuda-opencl")
    for name in ("libOpenCL.so", "libOpenCL.so.1"):
        (tmp_path / name).symlink_to(next(file for file in files if file.name == "libOpenCL.so.1").locate())
    code = "import os; sm.devices(); os.system('echo $OCL_ICD_FILENAMES')"
    assert run_python(code, LD_LIBRARY_PATH=tmp_path, OCL_ICD_FILENAMES="one.so:other.so") == "one.so:other.so"
