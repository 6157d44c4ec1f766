"""The namespace, devices, settings, memory, the disk cache and the GIL."""

import pickle
import sys
import threading

import numpy as np
import pytest

import smelta as sm
from support import nearest, output_of, run_python, start_python, supports


def test_the_namespace(device):
    x, info = sm.zeros(1, device=device), sm.__array_namespace_info__()
    assert x.__array_namespace__() is x.__array_namespace__(api_version=sm.__array_api_version__) is sm
    assert (sm.e, sm.pi, sm.inf, sm.newaxis) == (np.e, np.pi, np.inf, None) and np.isnan(sm.nan)
    assert device in info.devices() and info.default_device() == sm.zeros(1).device
    assert info.default_dtypes(device=device)["real floating"] == x.dtype == nearest(device, "float64")
    assert ("complex128" in info.dtypes(device=device)) == supports(device, "float64")
    assert list(info.dtypes(device=device, kind="unsigned integer")) == ["uint8", "uint16", "uint32", "uint64"]
    assert sm.zeros((1,) * info.capabilities()["max dimensions"], device=device).size == 1


def test_a_device_and_its_name(device):
    name = str(device)
    assert sm.Device(name) == device == name and device != "abacus"
    assert {device: 1}[name] == 1
    assert pickle.loads(pickle.dumps(device)) == device
    assert repr(device) == f"Device('{name}')"


def test_work_waits_for_eval_and_is_counted(device):
    x = sm.asarray(np.ones(1 << 16, np.float32), device=device)
    before = sm.stats(device)
    y = x * 2 + 1
    assert "kernel" in sm.explain(y)
    assert sm.stats(str(device)) == before
    sm.eval(y)
    sm.synchronize()
    after = sm.stats(device)
    assert after.launches == before.launches + 1
    assert after.peak_bytes >= after.bytes_in_use >= before.bytes_in_use + y.nbytes
    assert after.offloads == before.offloads


def test_the_default_device_is_the_one_named(device):
    assert run_python("print(sm.ones(1).device)", SMELTA_DEVICE=device) == str(device)


@pytest.mark.parametrize(
    ("name", "value"), [("SMELTA_DEVICE", "cuda:99"), ("SMELTA_MEMORY_LIMIT", "lots"), ("SMELTA_FUSE", "maybe")]
)
def test_a_bad_setting_is_an_error_that_names_it(name, value):
    code = """
        try:
            sm.ones(1)
        except ValueError as error:
            print(error)
    """
    message = run_python(code, **{name: value})
    assert name in message and value in message


def test_fusion_can_be_turned_off(device):
    code = "print((sm.asarray([1, 2]) * 2 + 1 - 4).tolist(), sm.stats().launches)"
    assert run_python(code, SMELTA_DEVICE=device, SMELTA_EAGER=0, SMELTA_FUSE=1) == "[-1, 1] 1"
    assert run_python(code, SMELTA_DEVICE=device, SMELTA_EAGER=0, SMELTA_FUSE=0) == "[-1, 1] 3"


def test_pending_sums_let_go_of_their_inputs(device):
    code = """
        total = sm.zeros(1 << 18, dtype=sm.float32)
        for _ in range(100):
            total += sm.asarray(np.ones(1 << 18, np.float32))
        print(set(total.tolist()), sm.stats().peak_bytes <= 16 << 20)
    """
    assert run_python(code, SMELTA_DEVICE=device, SMELTA_MEMORY_LIMIT="16M") == "{100.0} True"


def test_a_device_works_after_running_out_of_memory(device):
    code = """
        for too_much in (lambda: np.asarray(sm.arange(4 << 20)), lambda: sm.asarray(np.zeros(4 << 20, np.int64))):
            try:
                too_much()
            except MemoryError:
                print((sm.asarray([1, 2]) + sm.asarray([3, 4])).tolist())
    """
    assert run_python(code, SMELTA_DEVICE=device, SMELTA_MEMORY_LIMIT="16M") == "[4, 6]\n[4, 6]"


def test_small_assignments_do_not_copy_the_array(device):
    """The limit has no room for a second copy."""
    code = """
        x = sm.zeros(10 << 18, dtype=sm.int32)
        x[0] = 1
        head = x[:200]
        for i in range(1, 100):
            x[i] = x[i - 1] + 1
            head[100:104] += 1
            x[i], x[150] = x[150], x[i]
            x[i], x[150] = x[150], x[i]
        print(x[99:105].tolist())
    """
    assert run_python(code, SMELTA_DEVICE=device, SMELTA_MEMORY_LIMIT="16M") == "[100, 99, 99, 99, 99, 0]"


def test_the_disk_cache_survives_races_and_damage(device, tmp_path):
    if device == "cpu":
        pytest.skip("the CPU compiles nothing")

    def start():
        code = "print((sm.arange(5) * 3).sum().item(), sm.stats().compiles)"
        # A fused kernel builds much sooner than the tape's.
        return start_python(code, SMELTA_DEVICE=device, SMELTA_CACHE_DIR=tmp_path, SMELTA_EAGER=0)

    def compiles(process):
        total, count = output_of(process).split()
        assert total == "30"
        return int(count)

    def flip_a_bit(data):
        middle = len(data) // 2
        return data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]

    assert sum(map(compiles, [start() for _ in range(8)])) > 0
    if compiles(start()) > 0:
        pytest.skip("this driver gives no binaries to keep")
    entries = [path for path in tmp_path.rglob("*") if path.is_file() and path.stat().st_size]
    for damage in (lambda data: data[: len(data) // 2], lambda data: bytes(len(data)), flip_a_bit):
        for entry in entries:
            entry.write_bytes(damage(entry.read_bytes()))
        assert compiles(start()) > 0
    assert compiles(start()) == 0

    for entry in entries:
        entry.unlink()
    folders = [tmp_path, *(path for path in tmp_path.rglob("*") if path.is_dir())]
    try:
        for folder in folders:
            folder.chmod(0o555)
        assert compiles(start()) > 0
    finally:
        for folder in folders:
            folder.chmod(0o755)


def lets_other_threads_run(action, attempts):
    """Whether a waiting thread gets the GIL during `action`, when nothing forces this one to give it up."""
    go, has_run = threading.Event(), []
    other = threading.Thread(target=lambda: has_run.append(go.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        for _ in range(attempts):
            action()
            if has_run:
                return True
        return False
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_the_gil_is_released_for_work_but_not_for_recording(device):
    host = np.ones(1 << 16, np.float32)
    x = sm.asarray(host, device=device)
    chain = x.copy()
    waits = {
        "eval": lambda: sm.eval(x + 1),
        "synchronize": sm.synchronize,
        "read": lambda: np.asarray(x),
        "item": lambda: x.sum().item(),
        "upload": lambda: sm.asarray(host, device=device),
        "assignment": lambda: x.__setitem__(slice(1, None), 2),
        "a cut of a long chain": lambda: chain.__iadd__(1),
    }
    if device == "cpu":
        waits["a product, which is checked at the call"] = x.prod
    for name, action in waits.items():
        assert lets_other_threads_run(action, 10_000_000), name
    assert not lets_other_threads_run(lambda: sm.sin(x) * 2 + x[::-1], 10_000)
