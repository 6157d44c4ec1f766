"""Memory that is shared with NumPy through DLPack. test_exchange_cuda.py has the libraries for GPUs."""

import ctypes
import gc
import mmap
import operator
import weakref

import numpy as np
import pytest

import smelta as sm
from support import DTYPES, random, run_python

VIEWS = {
    "whole": lambda x: x,
    "transposed": lambda x: x.T,
    "rows": lambda x: x[1:-1],
    "strided": lambda x: x[1::2, 2::3],
    "reversed": lambda x: x[::-1, ::-2],
    "a column": lambda x: x[:, 5],
    "no axes": lambda x: x[2, 3, ...],
}


def imported(host):
    """Each side of some shared memory that is NumPy's, as (Smelta's, NumPy's)."""
    return sm.from_dlpack(host), host


def exported(host):
    x = sm.asarray(host, device="cpu")
    return x, np.from_dlpack(x)


both_ways = pytest.mark.parametrize("share", [imported, exported])


class Legacy:
    """A producer from before version 1."""

    def __init__(self, array):
        self.__dlpack_device__ = array.__dlpack_device__
        self.__dlpack__ = lambda stream=None: array.__dlpack__(stream=stream)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_every_type_and_layout_is_shared(view, dtype):
    host = random((6, 9), dtype)
    x = sm.from_dlpack(view(host))
    np.testing.assert_array_equal(np.asarray(x), view(host), strict=True)
    expected = host.copy()
    view(expected)[...] = x[...] = 1
    np.testing.assert_array_equal(host, expected)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", sorted(VIEWS.keys() - {"reversed"}))
def test_every_type_and_forward_layout_is_lent(name, dtype):
    host, view = random((6, 9), dtype), VIEWS[name]
    back = np.from_dlpack(sm.from_dlpack(view(host)), copy=False)
    assert back.ctypes.data == view(host).ctypes.data
    np.testing.assert_array_equal(back, view(host), strict=True)

    expected = host.copy()
    view(expected)[...] = 1
    own = sm.asarray(random((6, 9), dtype), device="cpu")
    np.from_dlpack(view(own))[...] = 1
    np.testing.assert_array_equal(np.asarray(own), expected)


READS = """
    x + 1; 2 * x; -x; xp.where(x > 3, x, 0); x.clip(2, 9); x.copy(); x.astype("float32"); x.sum(axis=0)
    x.var(); x @ x.T; x.cumsum(); x[:, None] - x
    x[1, 2]; x[[0, 2]]; x[x > 3]; x.flatten(); x.T.reshape(-1); xp.concat([x, x]); xp.sort(-x)
    xp.tril(x); xp.roll(x, 1); xp.tile(x, 2); xp.tensordot(x, x); xp.full((2, 3, 4), x); xp.linalg.svdvals(x); x**1
    xp.take(x, xp.asarray([1]), axis=0); xp.asarray(x, copy=True); xp.diff(x); xp.fft.fft(x); x.sum(axis=())
""".replace("\n", ";").split(";")


@both_ways
@pytest.mark.parametrize("formula", [formula.strip() for formula in READS if formula.strip()])
def test_shared_memory_is_never_read_late(share, formula):
    x, host = share(np.arange(12.0).reshape(3, 4))
    expected = np.array(eval(formula, {"xp": np, "x": host}))
    with sm.Device("cpu"):
        result = eval(formula, {"xp": sm, "x": x})
    host[...] = -7
    np.testing.assert_allclose(np.asarray(result), expected, atol=1e-12)
    assert x.tolist() == host.tolist()


WRITES = """
    x += 1; x[...] = x[::-1]; x[1] = 9; x[x > 5] = 0; x[[0, 0], [1, 2]] = -1; x[:, 1:] *= 2; x[::-1].sort(axis=0)
    x @= xp.ones((4, 4)); x[:] = xp.arange(4.0); x[0, 0], x[1, 1] = x[1, 1], x[0, 0]
    xp.put_along_axis(x, xp.asarray([[1]]), 5.0, 1)
""".replace("\n", ";").split(";")


@pytest.mark.parametrize("statement", [statement.strip() for statement in WRITES if statement.strip()])
def test_a_write_shows_on_the_other_side_and_nowhere_else(statement):
    frame = np.arange(80.0).reshape(8, 10)
    expected = frame.copy()
    inner = np.s_[2:8:2, 7:3:-1]
    exec(statement, {"xp": np, "x": expected[inner]})
    x, own = sm.from_dlpack(frame[inner]), sm.asarray(frame[inner], device="cpu")
    lent, before = np.from_dlpack(own), x + 0
    with sm.Device("cpu"):
        exec(statement, {"xp": sm, "x": x})
        exec(statement, {"xp": sm, "x": own})
    np.testing.assert_array_equal(frame, expected)
    np.testing.assert_array_equal(lent, expected[inner])
    assert before.tolist() == np.arange(80.0).reshape(8, 10)[inner].tolist()


def test_a_loan_reaches_nothing_that_came_before_it():
    x = sm.asarray(np.ones(10_000), device="cpu")
    pending, copy = x + 1, x.copy()
    np.from_dlpack(x)[:] = 5
    assert (float(pending.max()), float(copy.max()), float(x.min())) == (2, 1, 5)


@both_ways
def test_shared_memory_is_never_reused(share):
    x, host = share(np.ones(100_000))
    y = x * 2
    del x
    sm.eval(y := y + 1)
    others = [sm.asarray(np.zeros(100_000), device="cpu") for _ in range(3)]
    assert (host == 1).all() and float(y.min()) == 3 and len(others) == 3


def test_memory_lasts_as_long_as_either_side():
    host = np.arange(5.0)
    alive, view = weakref.ref(host), sm.from_dlpack(host)[1:]
    result = view + 1
    del host
    assert alive() is not None and view.tolist() == [1, 2, 3, 4]
    del view
    assert alive() is None and result.tolist() == [2, 3, 4, 5]

    gc.collect()
    start = sm.stats("cpu").bytes_in_use
    for take in (np.from_dlpack, sm.Array.__dlpack__, lambda x: x.__dlpack__(max_version=(1, 0))):
        holder = take(sm.ones(1024, device="cpu"))
        assert sm.stats("cpu").bytes_in_use == start + 8192
        del holder
        assert sm.stats("cpu").bytes_in_use == start


def test_reading_takes_no_copy():
    code = """
    x = sm.from_dlpack(np.ones((1024, 1024)))
    print(float(x.sum()), np.asarray(x).size, float((x @ x[0])[0]), int((x > 0)[0, 0]))
    print(sm.stats("cpu").peak_bytes < 2 << 20)
    """
    assert run_python(code).split() == ["1048576.0", "1048576", "1024.0", "1", "True"]


@pytest.mark.lazy
def test_an_array_fuses_again_once_it_is_given_back():
    x = sm.asarray(np.ones(100), device="cpu")
    np.from_dlpack(x)
    start = sm.stats("cpu").launches
    assert float(sm.sum(sm.exp(x * 0) + x)) == 200 and sm.stats("cpu").launches == start + 1


def test_no_read_passes_the_last_page():
    pages = mmap.mmap(-1, 3 * mmap.PAGESIZE)
    whole = np.frombuffer(pages, np.uint8)
    for page in (0, 2):
        address = ctypes.c_void_p(whole.ctypes.data + page * mmap.PAGESIZE)
        assert ctypes.CDLL(None).mprotect(address, ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
    for dtype in ("uint8", "float32", "complex128"):
        page = whole[mmap.PAGESIZE : 2 * mmap.PAGESIZE].view(dtype)
        page[:] = 1
        for host in (page[:3], page[-1:], page[-37:], page[::-5]):
            x = sm.from_dlpack(host)
            assert (x + x).tolist() == (host + host).tolist()
            assert (x.sum().item(), (x @ x).item()) == (host.sum(), host @ host)


def test_foreign_truth_may_be_any_byte():
    x = sm.from_dlpack(np.array([0, 1, 2, 255], np.uint8).view(bool))
    assert int(x.sum()) == 3 and x.nonzero()[0].tolist() == [1, 2, 3] and (x == True).tolist() == [0, 1, 1, 1]  # noqa: E712


def test_what_is_read_only_stays_so():
    frozen = np.arange(4.0)
    frozen.flags.writeable = False
    overlapping = np.lib.stride_tricks.as_strided(np.arange(4.0), (3, 2), (8, 8))
    for host in (frozen, overlapping, np.broadcast_to(frozen, (2, 4))):
        x = sm.from_dlpack(host)
        assert (x + 0).tolist() == host.tolist() and not np.from_dlpack(x).flags.writeable
        with pytest.raises(ValueError, match="read-only"):
            x[0] = 1
    x = sm.from_dlpack(frozen)
    assert not np.shares_memory(np.from_dlpack(Legacy(x)), frozen)
    with pytest.raises(BufferError, match="read-only"):
        x.__dlpack__(copy=False)


def test_copies_and_refusals():
    host = np.arange(4.0)
    shared, old, plain = sm.asarray(host, copy=False), sm.from_dlpack(Legacy(host)), sm.from_dlpack(host, copy=True)
    lent = np.from_dlpack(shared, copy=True)
    host[0] = 9
    assert [float(each[0]) for each in (shared, old, plain, lent)] == [9, 9, 0, 0]
    assert sm.from_dlpack(np.zeros((0, 3))).shape == np.from_dlpack(sm.zeros((0, 3), device="cpu")).shape == (0, 3)

    data = bytearray(b"\1\2")
    on_buffer = sm.asarray(data, copy=False)
    data[0] = 7
    assert on_buffer.tolist() == [7, 2]

    askew = np.zeros(33, np.uint8)[1:].view(np.float64)
    assert sm.from_dlpack(askew).tolist() == [0] * 4
    with pytest.raises(BufferError, match="aligned"):
        sm.from_dlpack(askew, copy=False)
    for source, dtype in ((askew, None), ([1.0], None), (host, "float32"), (host.astype(">f8"), None)):
        with pytest.raises(ValueError, match="copy is False"):
            sm.asarray(source, dtype=dtype, copy=False)
    with pytest.raises(AttributeError, match="asarray"):
        sm.from_dlpack([1.0])
    with pytest.raises(ValueError, match="stream"):
        plain.__dlpack__(stream=5)
    with pytest.raises(BufferError, match="no device"):
        plain.__dlpack__(dl_device=(10, 0))


def test_every_device_can_give_and_take(device):
    host = np.arange(6, dtype="float32")
    x = sm.from_dlpack(host, device=device)
    assert (
        x.device == device and x.__dlpack_device__()[0] == {"cpu": 1, "cuda": 2, "opencl": 4}[str(device).split(":")[0]]
    )
    np.testing.assert_array_equal(np.from_dlpack(x * 2, device="cpu"), host * 2, strict=True)
    sm.from_dlpack(x)[0] = 4
    capsule = x.__dlpack__(max_version=(1, 0))
    x[1:] += 1
    assert "dltensor_versioned" in repr(capsule) and x.tolist() == [4, 2, 3, 4, 5, 6]
    if device != "cpu":
        with pytest.raises(BufferError, match="copy is False"):
            x.__dlpack__(dl_device=(1, 0), copy=False)
        with pytest.raises(BufferError, match="copy is False"):
            sm.from_dlpack(host, device=device, copy=False)


def test_memory_from_before_version_1_is_never_written():
    """That form can't say that it is immutable, as JAX's is."""
    host = np.arange(4.0)
    for x in (sm.from_dlpack(Legacy(host)), sm.asarray(Legacy(host), copy=False)):
        for write in (operator.iadd, lambda x, value: x[1:].fill(value), lambda x, value: sm.add.at(x, [0], value)):
            with pytest.raises(ValueError, match="read-only"):
                write(x, 1)
    assert np.shares_memory(np.from_dlpack(Legacy(x)), host) and not np.from_dlpack(x).flags.writeable
    mine = sm.from_dlpack(Legacy(host), copy=True)
    mine += 1
    assert (host.tolist(), mine.tolist()) == ([0, 1, 2, 3], [1, 2, 3, 4])


@pytest.mark.parametrize("view", [VIEWS["reversed"], lambda x: x[2, 3]], ids=["reversed", "scalar"])
def test_what_cannot_be_lent_is_a_read_only_copy(device, view):
    """PyTorch ends the process on a negative stride."""
    host = random((6, 9), "float32")
    x = view(sm.asarray(host, device=device))
    with pytest.raises(BufferError, match="needs a copy"):
        x.__dlpack__(max_version=(1, 0), copy=False)
    copy = np.from_dlpack(x, device="cpu")
    np.testing.assert_array_equal(copy, view(host))
    assert all(stride > 0 for stride in copy.strides)
    assert device != "cpu" or not copy.flags.writeable and np.from_dlpack(x, copy=True).flags.writeable


def test_a_producer_is_told_not_to_copy():
    class Copying:
        __dlpack_device__ = np.zeros(1).__dlpack_device__

        def __dlpack__(self, copy=None, **options):
            if copy is False:
                raise BufferError("it has to copy")
            return np.zeros(3).__dlpack__(**options)

    assert sm.from_dlpack(Copying()).tolist() == [0, 0, 0]
    with pytest.raises(BufferError, match="has to copy"):
        sm.from_dlpack(Copying(), copy=False)
    with pytest.raises(ValueError, match="copy is False"):
        sm.asarray(Copying(), copy=False)


def test_the_parts_of_complex_numbers_are_shared():
    for share in (imported, exported):
        x, host = share(np.zeros(4, complex))
        x.real[1] = 2
        x.imag[[0, 3]] = 5
        np.from_dlpack(x.imag[::2])[1] = 7
        assert host.tolist() == x.tolist() == [5j, 2, 7j, 5j]


@pytest.mark.parametrize("dtype", ["float16", "float64"])
def test_a_partial_write_leaves_the_other_elements_untouched(dtype):
    """The other library may be writing them. Here, touching them would end the process."""
    code = f"""
        import ctypes, mmap
        host = np.frombuffer(mmap.mmap(-1, 4 * mmap.PAGESIZE), "{dtype}")
        x, mask = sm.from_dlpack(host), sm.arange(host.size, device="cpu") == 1
        start, size = ctypes.c_void_p(host.ctypes.data + mmap.PAGESIZE), ctypes.c_size_t(3 * mmap.PAGESIZE)
        assert ctypes.CDLL(None).mprotect(start, size, mmap.PROT_READ) == 0
        x[[0]] = 1
        x[mask] = 2
        np.copyto(x, x + 1, where=mask)
        np.add.at(x, [2, 2], 2)
        np.maximum.at(x, [3], 5)
        np.put(x.reshape(4, -1).T, 16, 6)
        print(host[:6].tolist())
    """
    assert run_python(code) == "[1.0, 3.0, 4.0, 5.0, 6.0, 0.0]"
