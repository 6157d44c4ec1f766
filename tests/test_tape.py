"""A GPU takes small steps in batches, builds nothing for them, and doesn't wait for what the host knows."""

import os
import threading

import numpy as np
import pytest

import smelta as sm
from support import (
    DTYPES,
    REALS,
    assert_matches,
    assert_same_bits,
    counting,
    device_info,
    nearest,
    random,
    require,
    run_python,
    whole,
)
from test_eager import LARGE, UFUNCS, eliminate, sweep_columns, with_extremes

pytestmark = pytest.mark.skipif(os.environ.get("SMELTA_EAGER") == "0", reason="it is turned off")


@pytest.fixture
def gpu(device):
    if device == "cpu":
        pytest.skip("the CPU has no tape")
    assert sm.asarray([1], device=device).sum() == 1
    return device


@pytest.mark.slow_to_simulate
@pytest.mark.parametrize(
    "dtype",
    ["bool", "int8", "uint8", "int16", "uint16", "int32", "uint64", "float16", "float32", "float64", "complex64"],
)
def test_a_step_has_the_bits_of_its_kernel(gpu, dtype):
    require(gpu, dtype)
    names = set(UFUNCS) - {"frexp", "matmul", "modf", "vecdot"}
    if dtype == "int8" and "llvmpipe" in device_info(gpu)["name"]:
        # Mesa 22 crashes on its fused kernel.
        names.remove("bitwise_right_shift")
    hosts, results = [with_extremes(dtype, seed) for seed in range(2)], {}
    for size in (LARGE // np.dtype(dtype).itemsize, 40):
        operands, results[size] = [sm.asarray(np.resize(host, size), device=gpu) for host in hosts], {}
        for name in sorted(names):
            # The other complex functions are formulas of real ones, and take long to build.
            if dtype != "complex64" or name in ("add", "multiply", "divide", "conj", "abs", "equal"):
                try:
                    results[size][name] = getattr(sm, name)(*operands[: getattr(np, name).nin])
                except TypeError:
                    pass
        sm.eval(*results[size].values())
    large, small = results.values()
    assert small.keys() == large.keys()
    for name, result in small.items():
        assert_matches(result, np.asarray(large[name])[:40], label=name)


@pytest.mark.parametrize("dtype", REALS)
def test_conversions_and_folds_are_those_of_the_cpu(gpu, dtype):
    require(gpu, dtype)

    def program(device):
        x = sm.asarray(with_extremes(dtype, 0), device=device)
        y = sm.asarray(whole((3, 50), dtype), device=device)
        results = [x.astype(nearest(gpu, to)) for to in DTYPES] + [x[3].astype("int8"), y.sum(1, dtype=dtype), y @ y.T]
        for array, axis in [(x, None), (x.reshape(5, 8), 0), (x[::-1].reshape(4, 10), 1), (y, None), (y[:, :3].T, 1)]:
            results += [array.min(axis), array.max(axis), array.argmin(axis), array.argmax(axis), array.any(axis)]
        return results

    for nth, (actual, expected) in enumerate(zip(program(gpu), program("cpu"), strict=True)):
        assert_matches(actual, np.asarray(expected), signed_zeros=nth < len(DTYPES), label=nth)


@pytest.mark.slow_to_simulate
@pytest.mark.parametrize("shape", [(8192,), (2, 4096), (4096, 2), (1000, 7), (3, 700, 3), (33, 65)])
def test_the_largest_steps(gpu, shape):
    host = whole(shape, "float32")
    x = sm.asarray(host, device=gpu)
    with counting(gpu) as counts:
        for axis in (None, 0, -1):
            assert_same_bits((x.T + 1).sum(axis), np.asarray((host.T + 1).sum(axis)))
            assert_same_bits(x.argmax(axis), np.asarray(host.argmax(axis)))
    assert counts.compiles == 0


@pytest.mark.slow_to_simulate
def test_many_of_the_largest_steps_in_a_row(gpu):
    host = random((128, 256), "uint8")
    x = sm.asarray(host, device=gpu)
    for _ in range(40):
        x, host = x[::-1] + 3, host[::-1] + 3
    assert_same_bits(x, host)


@pytest.mark.parametrize("loop", [eliminate, sweep_columns])
def test_a_loop_over_small_parts_builds_nothing_and_launches_seldom(gpu, loop):
    host = np.random.default_rng(0).standard_normal((14, 14)).astype("float32")
    a = sm.asarray(host, device=gpu)
    with counting(gpu) as counts:
        loop(sm, a)
        sm.eval(a)
    loop(np, host)
    assert (counts.compiles, counts.bytes) == (0, 0)
    assert 1 <= counts.launches <= 45
    np.testing.assert_allclose(np.asarray(a), host, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(("turns", "kernels"), [(10, 0), (40, 1)])
def test_only_a_long_formula_is_worth_a_kernel(gpu, turns, kernels):
    host = random(1000, "float32")
    x = y = sm.asarray(host, device=gpu)
    for _ in range(turns):
        x, host = x * 0.5 + y, host * 0.5 + random(1000, "float32")
    with counting(gpu) as counts:
        assert_same_bits(x, host)
    assert counts.compiles <= kernels and counts.launches <= 2


def test_counters_gathers_and_joins_build_nothing(gpu):
    def program(xp, x, places):
        x[2:7] = xp.arange(5, **({"device": gpu} if xp is sm else {}))
        return xp.concat([x[(places * 3 + 1) % 9], xp.where(x > 2, x, -x)[::-2], x[places - 9]])

    hosts = np.arange(9, dtype="int16"), np.array([8, 0, 3])
    arrays = [sm.asarray(host, device=gpu) for host in hosts]
    with counting(gpu) as counts:
        assert_same_bits(program(sm, *arrays), program(np, *hosts))
    assert counts.compiles == 0
    with pytest.raises(IndexError):
        arrays[0][arrays[1] + 1]


def longest_rise(lengths, x):
    for i in range(len(x)):
        for j in range(i):
            if x[j] < x[i]:
                lengths[i] = max(lengths[i], lengths[j] + 1)


def test_branching_on_elements_soon_stops_waiting(gpu):
    hosts = np.ones(40, "int32"), random(40, "int16")
    lengths, x = (sm.asarray(host, device=gpu) for host in hosts)
    with counting(gpu) as counts:
        longest_rise(lengths, x)
    longest_rise(*hosts)
    # Each wait for one of the 1100 comparisons would take a launch.
    assert counts.launches < 40
    assert_same_bits(lengths, hosts[0])


def assign_one(x):
    x[3] = x[0] * 0 + 70


def assign_computed(x):
    x[3] = x[:2].sum()


def assign_slice(x):
    x[2:5] = 70


def scatter(x):
    x[[3, 4]] = 70


def add_in_place(x):
    x += 70


def assign_masked(x):
    x[x == 3] = 70


def assign_most(x):
    x[1:] = x[:-1] * 2


@pytest.mark.parametrize("size", [8, pytest.param(20_000, marks=pytest.mark.slow_to_simulate)])
@pytest.mark.parametrize(
    "write", [assign_one, assign_computed, assign_slice, scatter, add_in_place, assign_masked, assign_most]
)
def test_elements_that_the_host_has_follow_every_write(gpu, write, size):
    host = np.arange(size, dtype="int32")
    x = sm.asarray(host, device=gpu)
    for _ in range(3):
        assert [int(x[at]) for at in (-1, -2, -3, 0, 1, 2, 3, 4)] == [host[at] for at in (-1, -2, -3, 0, 1, 2, 3, 4)]
        before, expected = x[3], host[3]
        write(x)
        write(host)
        assert (x[3], before) == (host[3], expected)
    assert_same_bits(x, host)


@pytest.mark.slow_to_simulate
def test_threads_share_the_tape(gpu):
    def count(nth):
        x = sm.asarray(np.zeros(5, "int32"), device=gpu)
        for turn in range(300):
            x[turn % 5] += nth
            if turn % 50 == 0:
                x = sm.sort(x)[::-1].copy() * 0 + x
        totals[nth] = x.tolist()

    totals, threads = {}, [threading.Thread(target=count, args=(nth,)) for nth in range(4)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert totals == {nth: [60 * nth] * 5 for nth in range(4)}


@pytest.mark.slow_to_simulate
def test_memory_that_the_pool_gives_up_outlives_its_steps(gpu):
    code = """
        parts = []
        for size in range(100_000, 200_000, 10_000):
            parts.append(sm.asarray(np.full(size, size, "int32"))[5:9] + 1)
        print(sum(int(part[0]) for part in parts))
    """
    assert int(run_python(code, SMELTA_DEVICE=gpu, SMELTA_MEMORY_LIMIT="1M")) == 1_450_010
