"""Scratch memory counts against the limit, and the lack of it is an error, never the end of the process."""

import sys

import pytest

from support import run_python

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads the process's memory from /proc")

# Each takes `x`, 8 MiB of float32, or `a`, the same as a matrix.
OPERATIONS = {
    "fft of a prime": "sm.fft.fft(x, 1_000_003)",
    "fft of a power of two": "sm.fft.ifft(x, 1 << 22)",
    "rfft of an odd length": "sm.fft.rfft(x, 3 * 500_009)",
    "irfft of twice a prime": "sm.fft.irfft(x, 2 * 1_000_003)",
    "solve": "sm.linalg.solve(a, a)",
    "lu of two rows": "sm.linalg.lu(x.reshape(2, -1))[2]",
    "a batch of qr": "sm.linalg.qr(a[:, :1024].reshape(2, -1, 1024)).R",
    "eigh": "sm.linalg.eigh(a[:900, :900]).eigenvectors",
    "svd": "sm.linalg.svd(a[:700, :700]).U",
    "eig": "sm.linalg.eig(a[:500, :500]).eigenvectors",
    "product": "a @ a",
    "argsort": "sm.argsort(x.astype('float64'))",
    "histogram": "sm.histogram(x[:9].astype('float64'), 1 << 20)[0]",
}

PRELUDE = """
        import resource
        def mebibytes(field):
            return next(int(line.split()[1]) >> 10 for line in open("/proc/self/status") if line.startswith(field))
        x = sm.random.default_rng(0).random(1 << 21, dtype="float32")
        a = x[: 1448**2].reshape(1448, 1448)
        sm.eval(x)
        def succeeds(operation):
            try:
                sm.eval(eval(operation))
            except MemoryError:
                return False
            return True"""


@pytest.mark.parametrize("name", OPERATIONS)
def test_the_system_may_refuse_at_any_point(name):
    code = f"""{PRELUDE}
        start, (_, most) = mebibytes("VmData"), resource.getrlimit(resource.RLIMIT_DATA)
        for room in (int(8 * 1.2**step) for step in range(40)):
            resource.setrlimit(resource.RLIMIT_DATA, ((start + room) << 20, most))
            if succeeds({OPERATIONS[name]!r}):
                print(room)
                break
    """
    assert int(run_python(code, SMELTA_DEVICE="cpu", SMELTA_NUM_THREADS=2)) > 8


@pytest.mark.parametrize("name", OPERATIONS)
def test_resident_memory_keeps_to_the_limit(name):
    code = f"""{PRELUDE}
        start = mebibytes("VmRSS")
        print(succeeds({OPERATIONS[name]!r}), mebibytes("VmHWM") - start)
    """
    for limit in (12, 24, 48, 96, 192, 384):
        outcome, growth = run_python(
            code, SMELTA_DEVICE="cpu", SMELTA_NUM_THREADS=2, SMELTA_MEMORY_LIMIT=f"{limit}M"
        ).split()
        # `x` has 8 MiB of the limit. The code that is paged in and faer's buffers for packing aren't counted.
        assert int(growth) <= limit - 8 + 16
        if outcome == "True":
            assert limit > 12
            return
    pytest.fail("no limit was enough")


def test_a_transform_of_a_large_prime_is_refused_under_a_limit(device):
    code = """
        try:
            sm.eval(sm.fft.fft(sm.ones(3, dtype="float32"), 2 * 10_000_019))
        except MemoryError:
            print(sm.fft.fft(sm.ones(3, dtype="float32"))[0].item().real)
    """
    assert run_python(code, SMELTA_DEVICE=device, SMELTA_MEMORY_LIMIT="400M") == "3.0"


def test_the_tables_of_a_transform_give_way_to_an_array(device):
    code = """
        sm.eval(sm.fft.fft(sm.ones(3, dtype="complex64"), 65_539))
        print(sm.asarray(np.ones(31 << 20, "uint8"))[-1].item())
    """
    assert run_python(code, SMELTA_DEVICE=device, SMELTA_MEMORY_LIMIT="32M") == "1"
