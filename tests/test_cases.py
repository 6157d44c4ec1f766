"""Kinds of fault that users of other lazy array libraries have met."""

import functools
import operator
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import smelta as sm
from support import assert_matches, nearest, run_python


def test_a_pending_value_and_its_transpose(device):
    c = sm.arange(3, device=device) - 1
    assert (c[None, :] ** 2 + c[:, None] ** 2).tolist() == [[2, 1, 2], [1, 0, 1], [2, 1, 2]]


def test_nested_reshapes(device):
    b = (sm.arange(6, device=device) + 1).reshape(2, 3).reshape(3, 2)
    assert (b + b).reshape(-1).tolist() == [2, 4, 6, 8, 10, 12]


def test_a_reduction_after_an_axis_swap(device):
    x = sm.asarray([[1, 2, 3, 4], [3, 6, 9, 12]], device=device)
    assert sm.var(x.T, axis=1).tolist() == [1, 4, 9, 16]


def test_scalars_on_both_sides_of_a_reduction(device):
    x = sm.asarray([1, 2, 3], device=device)
    assert (sm.sum(x * 2 + 1) * 10 + 5).item() == 155
    compiles = sm.stats(device).compiles
    assert (sm.sum(x * 3 + 0) * 2 + 1).item() == 37
    assert sm.stats(device).compiles == compiles


def test_adding_an_arrays_own_transpose(device):
    host = np.arange(10_000).reshape(100, 100)
    for x in (sm.arange(10_000, device=device).reshape(100, 100), sm.asarray(host, device=device)):
        x += x.T
        assert_matches(x, host + host.T)
        assert x.sum().item() == 99_990_000


def test_more_buffers_than_a_kernel_takes(device):
    def tree(terms):
        return terms[0] if len(terms) == 1 else tree(terms[: len(terms) // 2]) + tree(terms[len(terms) // 2 :])

    terms = [sm.asarray(np.full((8, 8), value, np.int32), device=device) for value in range(1, 301)]
    terms.append(sm.asarray(np.ones((8, 8), np.int32), device=device).T)
    for total in (functools.reduce(operator.add, terms), tree(terms)):
        assert_matches(total, np.full((8, 8), 45_151, np.int32))


def test_a_loop_compiles_once(device):
    x, compiles = sm.zeros(4, dtype=sm.int32, device=device), sm.stats(device).compiles
    for i in range(1, 1001):
        x += i
        values = x.tolist()
    assert values == [500_500] * 4
    assert sm.stats(device).compiles - compiles <= 2


def test_a_deep_graph_on_a_small_stack(device):
    code = """
        import threading

        def count():
            x = sm.zeros(2, dtype=sm.int32)
            for _ in range(1_000_000):
                x = x + 1
            print(x.tolist())

        threading.stack_size(256 << 10)
        threading.Thread(target=count).start()
    """
    assert run_python(code, SMELTA_DEVICE=device) == "[1000000, 1000000]"


def test_repeated_doubling(device):
    x = sm.ones(4, dtype=sm.int64, device=device)
    for _ in range(50):
        x = x + x
    assert x.reshape(2, 2).tolist() == [[2**50] * 2] * 2


def test_more_than_two_billion_elements(device):
    code = """
        x = sm.broadcast_to(sm.asarray(1, dtype=sm.uint8), (2**31 + 5,))
        print(x.sum().item(), sm.stats().peak_bytes < 2**26)
    """
    assert run_python(code, SMELTA_DEVICE=device) == "2147483653 True"


def test_float32_sums_do_not_stall(device):
    assert sm.ones(2**25, dtype=sm.float32, device=device).sum().item() == 33_554_432


def test_writes_stop_at_the_end_of_a_slice(device):
    y = sm.asarray(np.full(64, 9, np.float32), device=device)
    y[:7] += 2
    assert y.tolist() == [11] * 7 + [9] * 57


def test_threads_read_one_pending_array(device, tmp_path):
    code = """
        import threading
        from concurrent.futures import ThreadPoolExecutor

        x, gate = sm.arange(1000) * 3 + 1, threading.Barrier({threads})

        def read(_):
            gate.wait()
            return x.tolist() == list(range(1, 3000, 3)) and (x * 2).sum().item() == 2_999_000

        print(all(ThreadPoolExecutor({threads}).map(read, range({threads}))), sm.stats().compiles)
    """
    alone, together = (
        run_python(code.format(threads=threads), SMELTA_DEVICE=device, SMELTA_CACHE_DIR=tmp_path / str(threads))
        for threads in (1, 8)
    )
    assert alone.startswith("True") and together == alone


def test_threads_write_their_own_parts_of_one_array(device):
    x, gate = sm.zeros((8, 16), dtype=sm.int32, device=device), threading.Barrier(8)

    def work(row):
        gate.wait()
        for _ in range(50):
            x[row] += row
        return x[row].tolist()

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(8))) == x.tolist() == [[50 * row] * 16 for row in range(8)]


# Each takes a way to make an input of a shape. The kernel that folds a part of one isn't that which folds it all.
SUMS = {
    "short columns": lambda new: new(8, 3).sum(0),
    "long columns": lambda new: new(3000, 40).mean(0),
    "rows": lambda new: new(50, 13).sum(1),
    "products": lambda new: (new(9, 11) + 0.5).prod(1),
    "beneath a formula": lambda new: sm.sqrt(new(40, 7).sum(1)) * 3,
    "variances": lambda new: new(12, 9).var(0),
    "distances": lambda new: sm.square(new(9, 1, 12) - new(7, 12)).sum(-1).reshape(-1),
    "a matrix product": lambda new: new(9, 30) @ new(30) + 1,
}


@pytest.mark.many_kernels
@pytest.mark.parametrize("name", SUMS)
def test_a_value_is_the_same_however_it_is_read(device, name):
    rng = np.random.default_rng(0)
    reads = [
        lambda s: [s[0].item(), s[-1].item()],
        lambda s: (s[::-1] * 1).tolist()[::-1],
        lambda s: s.max().item(),
        lambda s: (s[:, None] * sm.ones(12, "float32", device=device)).max(1).tolist(),
        lambda s: (s[1:] - s[:-1]).tolist(),
    ]
    for read in reads:
        for _ in range(5):
            s = SUMS[name](lambda *shape: sm.asarray(rng.random(shape, "float32"), device=device))
            first = read(s)
            assert first == read(sm.asarray(np.asarray(s), device=device))


def test_a_sum_of_tenths_is_read_the_same_twice(device):
    s = sm.asarray(np.full((8, 3), 0.1, nearest(device, "float64")), device=device).sum(0)
    first = float(s[0])
    assert s.tolist() == [first] * 3 and float(s[0]) == first


def test_the_sign_of_a_greatest_zero_is_read_the_same_twice(device):
    host = np.zeros((100, 7), "float32")
    host[-1] = -0.0
    s = sm.asarray(host, device=device).max(0)
    assert np.signbit(s[0].item()) == np.signbit(s.tolist()[0])
