"""Memory that is shared with PyTorch, CuPy and JAX. It needs CUDA, and skips a library that is absent."""

import contextlib
import os

import numpy as np
import pytest

import smelta as sm
from conftest import device_names

pytestmark = pytest.mark.skipif("cuda:0" not in device_names(), reason="it needs CUDA")
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

SIZE = 1 << 22


class Torch:
    def __init__(self):
        self.xp = pytest.importorskip("torch")

    def zeros(self):
        return self.xp.zeros(SIZE, device="cuda")

    def address(self, array):
        return array.data_ptr()

    def side_stream(self):
        return self.xp.cuda.stream(self.xp.cuda.Stream())

    def keep_busy(self):
        self.xp.cuda._sleep(200_000_000)


class CuPy:
    def __init__(self):
        self.xp = pytest.importorskip("cupy")
        source = 'extern "C" __global__ void spin() { for (long long t = clock64(); clock64() - t < 200000000;); }'
        self.spin = self.xp.RawKernel(source, "spin")

    def zeros(self):
        return self.xp.zeros(SIZE, "float32")

    def address(self, array):
        return array.data.ptr

    def side_stream(self):
        return self.xp.cuda.Stream(non_blocking=True)

    def keep_busy(self):
        self.spin((1,), (1,), ())


@pytest.fixture(params=[(kind, aside) for kind in (Torch, CuPy) for aside in (False, True)], ids=str)
def peer(request):
    kind, aside = request.param
    peer = kind()
    with peer.side_stream() if aside else contextlib.nullcontext():
        # Their first kernels are loaded or built with a wait, which would hide a race.
        array = peer.zeros()
        array += 1
        peer.keep_busy()
        float(array.sum())
        yield peer


def slow_ones():
    """Ones that are behind a long kernel."""
    line = sm.arange(1 << 18, dtype="float32", device="cuda")
    total = sm.sin(line[:, None] - line).max(axis=1).max()
    return sm.full(SIZE, sm.round(total))


def test_neither_way_copies(peer):
    theirs = peer.zeros()
    start = sm.stats("cuda").bytes_in_use
    x = sm.from_dlpack(theirs)
    assert x.device == "cuda:0" and sm.stats("cuda").bytes_in_use == start
    assert peer.address(peer.xp.from_dlpack(x[3:])) == peer.address(theirs) + 12
    assert sm.asarray(theirs).device == "cuda:0"
    strided = sm.from_dlpack(theirs.reshape(-1, 64)[1:, 3::2].T)
    strided += sm.arange(31, dtype="float32", device="cuda")[:, None]
    expected = np.zeros(SIZE, "float32")
    expected.reshape(-1, 64)[1:, 3::2] = np.arange(31)
    np.testing.assert_array_equal(np.asarray(x), expected)
    assert float(theirs[64 + 63]) == 30


def test_they_wait_for_our_kernels(peer):
    for _ in range(2):
        x = slow_ones()
        assert float(peer.xp.from_dlpack(x).sum()) == SIZE
        x[:] = 0


def test_we_wait_for_theirs_and_never_read_late(peer):
    for theirs in (peer.zeros(), peer.xp.from_dlpack(own := sm.zeros(SIZE, dtype="float32", device="cuda"))):
        for turn in (1, 2):
            peer.keep_busy()
            theirs += 1
            x = sm.from_dlpack(theirs) if turn == 1 else x  # noqa: F821
            assert float(x.min()) == turn
        sm.eval(slow_ones())
        doubled = x * 2
        theirs += 1
        assert (float(doubled.min()), float(doubled.max())) == (4, 4)
        x += slow_ones()
        assert float(theirs.min()) == 4
    assert float(own.min()) == 4


def test_a_buffer_is_not_reused_under_their_kernels(peer):
    for _ in range(2):
        theirs = peer.xp.from_dlpack(sm.ones(SIZE, dtype="float32", device="cuda"))
        peer.keep_busy()
        total = theirs.sum()
        del theirs
        sm.eval(sm.zeros(SIZE, dtype="float32", device="cuda"))
        assert float(total) == SIZE


def test_a_kernel_of_ones_own_writes_their_memory(peer):
    source = "KERNEL void fill(GLOBAL f32* x) { x[GLOBAL_ID] = 3.0f; }"
    theirs = peer.zeros()
    sm.Kernel(source, "fill")(sm.from_dlpack(theirs), work_items=SIZE)
    assert float(theirs.min()) == 3


def test_jax():
    jax = pytest.importorskip("jax")
    for _ in range(2):
        x = slow_ones()
        theirs = jax.numpy.from_dlpack(x)
        assert float(theirs.sum()) == SIZE
        assert sm.from_dlpack(theirs).__dlpack_device__() == (2, 0)
        square = jax.numpy.ones((4096, 4096))
        product = square @ square @ square
        assert float(sm.from_dlpack(product).min()) == 4096**2
    again = jax.numpy.from_dlpack(sm.from_dlpack(product))
    assert again.unsafe_buffer_pointer() == product.unsafe_buffer_pointer()


def test_a_jax_array_is_never_written():
    jax = pytest.importorskip("jax")
    theirs = jax.numpy.zeros(4)
    x = sm.from_dlpack(theirs)
    with pytest.raises(ValueError, match="read-only"):
        x += 1
    assert theirs.tolist() == [0] * 4


@pytest.mark.parametrize("name", ["cpu", "cuda"])
def test_pytorch_takes_a_reversed_view_and_a_scalar(name):
    torch, x = pytest.importorskip("torch"), sm.arange(4, device=name)
    assert (torch.from_dlpack(x[::-1]).tolist(), torch.from_dlpack(x.sum()).item()) == ([3, 2, 1, 0], 6)


def test_partial_writes_reach_a_peers_memory(peer):
    theirs = peer.zeros()
    x = sm.from_dlpack(theirs)
    x[[0]] = 1
    sm.maximum.at(x, [1, 1], [2, 3])
    sm.copyto(x, 5, where=sm.arange(SIZE, device="cuda") == 2)
    assert theirs[:4].tolist() == [1, 3, 5, 0]
