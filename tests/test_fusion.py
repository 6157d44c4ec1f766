"""What fuses, where the graph is cut, and what is compiled: by counting launches, builds and bytes."""

import numpy as np
import pytest

import smelta as sm
from support import counting, run_python


def random_inputs(*shapes):
    rng = np.random.default_rng(1)
    return [rng.random(shape, "float32") + 0.5 for shape in shapes]


def softmax(xp, x):
    e = xp.exp(x - xp.max(x, axis=-1, keepdims=True))
    return e / xp.sum(e, axis=-1, keepdims=True)


def layer_norm(xp, x, gain):
    return (x - xp.mean(x, axis=1, keepdims=True)) / xp.sqrt(xp.var(x, axis=1, keepdims=True) + 1e-5) * gain


def nearest(xp, points, centres):
    return xp.min(xp.sum((points[:, None, :] - centres) ** 2, axis=2), axis=1)


def attraction(xp, at):
    gap = at[None, :, :] - at[:, None, :]
    return xp.sum(gap / (xp.sum(gap * gap, axis=2, keepdims=True) + 1) ** 1.5, axis=1)


def chain(xp, x, y):
    for _ in range(25):
        x = xp.cos(x) * 0.5 + y
    return x


ONE_KERNEL = {
    "chain": (chain, [100, 100]),
    "two results": (lambda xp, x, y: (xp.exp(x) + y, xp.exp(x) - y), [1000, 1000]),
    "views": (lambda xp, x: (x * 2)[1:, ::-1].T + x[:-1].T, [(30, 40)]),
    "reshape": (lambda xp, x: xp.reshape(x + 1, (6, 200)) * 2, [(30, 40)]),
    "producer and consumer": (lambda xp, x, y: xp.sqrt(xp.sum((x - y) ** 2, axis=1)) + 1, [(50, 70), 70]),
    "siblings": (lambda xp, x: (xp.min(x, axis=0), xp.mean(x, axis=0) / xp.max(x, axis=0)), [(50, 70)]),
    "softmax": (softmax, [(3, 20, 500)]),
    "layer norm": (layer_norm, [(60, 256), 256]),
    "nested": (nearest, [(2000, 16), (10, 16)]),
    "nested and broadcast": (attraction, [(100, 3)]),
    "stack": (lambda xp, x: xp.stack([xp.sin(x), xp.cos(x)], axis=1), [500]),
}


@pytest.mark.parametrize("name", ONE_KERNEL)
@pytest.mark.lazy
def test_one_launch_that_stores_only_its_results(device, name):
    formula, shapes = ONE_KERNEL[name]
    hosts = random_inputs(*shapes)
    inputs = [sm.asarray(host, device=device) for host in hosts]
    with counting(device) as counts:
        results = formula(sm, *inputs)
        results = results if isinstance(results, tuple) else (results,)
        assert sm.explain(*results).startswith("1 kernel on")
        sm.eval(*results)
    assert counts.launches == 1
    assert counts.bytes <= sum(result.nbytes * 1.07 + 256 for result in results)
    expected = formula(np, *hosts)
    for result, wanted in zip(results, expected if isinstance(expected, tuple) else (expected,), strict=True):
        np.testing.assert_allclose(np.asarray(result), wanted, rtol=1e-4, atol=1e-4)


def test_recording_launches_and_allocates_nothing(device):
    with counting(device) as counts:
        pending = softmax(sm, sm.ones((1000, 1000), device=device) * sm.arange(1000, device=device)).T[::2]
        sm.explain(pending)
    assert (counts.launches, counts.bytes) == (0, 0)


def test_sizes_and_scalars_need_no_new_build(device):
    def run(size, scale):
        return float(sm.max(sm.asarray(np.ones(size, "float32"), device=device) * scale + 0.25))

    run(100, 2.0)
    with counting(device) as counts:
        assert [run(size, size) for size in range(101, 120)] == [size + 0.25 for size in range(101, 120)]
    assert counts.compiles == 0


@pytest.mark.lazy
def test_a_loop_that_reads_a_summary_never_recomputes_its_history(device):
    x = sm.zeros(64, dtype=sm.int32, device=device)
    with counting(device) as counts:
        for step in range(1, 100):
            x = x * 1 + 1
            assert int(sm.sum(x)) == 64 * step
    assert counts.launches <= 100
    assert counts.compiles <= 4
    assert "kernel 1: multiply, add over" in sm.explain(x)


@pytest.mark.lazy
def test_a_held_reduction_is_computed_once(device):
    x = sm.asarray(random_inputs((40, 100))[0], device=device)
    peak = sm.max(x, axis=1, keepdims=True)
    with counting(device) as counts:
        sm.eval(x - peak)
        sm.eval(peak)
    assert counts.launches == 1


@pytest.mark.lazy
def test_two_variables_of_one_loop_are_cut_together(device):
    x, v = sm.ones(8, dtype=sm.int32, device=device), sm.zeros(8, dtype=sm.int32, device=device)
    expected_x, expected_v = np.ones(8, "int32"), np.zeros(8, "int32")
    with counting(device) as counts:
        for _ in range(2000):
            v, expected_v = v - x, expected_v - expected_x
            x, expected_x = x + v, expected_x + expected_v
        assert (x.tolist(), v.tolist()) == (expected_x.tolist(), expected_v.tolist())
    assert counts.launches <= 4000 // 256 + 2
    assert counts.compiles <= 5


def test_explain_gives_the_bytes_and_the_reason_for_each_cut(device):
    x = sm.asarray(random_inputs((1000, 64))[0], device=device)
    text = sm.explain(x - sm.mean(x, axis=0))
    assert text.startswith(f"2 kernels on {device}")
    assert "reads 256000 bytes, writes 256 bytes" in text
    assert "broadcast back" in text
    for _ in range(300):
        x = -x
    assert "depth limit" in sm.explain(x)


def test_a_dying_input_gives_its_buffer_to_the_result(device):
    (host,) = random_inputs(100_000)
    x, kept = sm.asarray(host, device=device), sm.asarray(host, device=device)
    x = x * 2 + kept
    sm.eval(x)
    doubled = kept * 2
    sm.eval(doubled)
    np.testing.assert_array_equal(np.asarray(x), host * 2 + host)
    np.testing.assert_array_equal(np.asarray(kept), host)


@pytest.mark.parametrize(
    "formula",
    [
        "sm.exp(x) * x + sm.sqrt(x)",
        "(x - x.mean(axis=0)) / x.std(axis=0)",
        "sm.argmin(sm.sum((x[:, None, :] - x[:50]) ** 2, axis=2), axis=1)",
    ],
)
def test_peak_memory_is_that_of_inputs_and_outputs(device, formula):
    code = f"""
        x = sm.asarray(np.ones((50_000, 16), "float32"))
        result = {formula}
        sm.eval(result)
        print(sm.stats().peak_bytes / (x.nbytes + result.nbytes))
    """
    assert 1 <= float(run_python(code, SMELTA_DEVICE=device)) <= 1.1


def test_a_reduction_under_a_held_broadcast_is_not_repeated(device):
    x = sm.asarray(random_inputs(50)[0], device=device)
    gaps = x[:, None] - x
    gaps = gaps / sm.sum(gaps * gaps)
    assert [float(gaps[nth, nth]) for nth in range(2)] == [0, 0]
    assert "sum" not in sm.explain(gaps[2, 2] + 1)


def test_very_many_results_and_pieces():
    x = sm.asarray([1, 2], device="cpu")
    results = [x + nth for nth in range(70_000)]
    sm.eval(*results)
    np.testing.assert_array_equal(np.asarray(sm.stack(results)), np.arange(70_000)[:, None] + [1, 2])
    assert int(sm.sum(sm.stack([x] * 70_000))) == 210_000


@pytest.mark.parametrize("order", [1, -1])
def test_siblings_share_a_pass_though_one_is_needed_sooner(device, order):
    (host,) = random_inputs((300, 64))
    x = sm.asarray(host, device=device)
    least, scaled = sm.min(x, axis=0), x / sm.max(x, axis=0)
    assert sm.explain(*(least, scaled)[::order]).startswith("2 kernels")
    sm.eval(*(least, scaled)[::order])
    np.testing.assert_array_equal(np.asarray(least), host.min(axis=0))
    np.testing.assert_allclose(np.asarray(scaled), host / host.max(axis=0), rtol=1e-6)


def test_graphs_that_differ_in_one_detail_do_not_share_a_plan():
    host = np.arange(24, dtype="int32").reshape(4, 6)
    formulas = [
        lambda x, y: x[1:3] - y[:2],
        lambda x, y: x[2:4] - y[:2],
        lambda x, y: x[2:4] - x[:2],
        lambda x, y: x[2:4] + x[:2],
        lambda x, y: (x - 1) * 2,
        lambda x, y: (x - 2) * 1,
        lambda x, y: (2 - x) * 1,
        lambda x, y: x[:, :4].max(axis=0),
        lambda x, y: x[:, :4].max(axis=1),
        lambda x, y: x[:, :4].min(axis=1),
        lambda x, y: x.astype("int8") * 50,
        lambda x, y: x.astype("uint8") * 50,
    ]
    for hosts in [(host, host * 7), (host * 3, -host), (host.reshape(6, 4), host.reshape(6, 4))]:
        arrays = [sm.asarray(each, device="cpu") for each in hosts]
        for formula in formulas:
            np.testing.assert_array_equal(np.asarray(formula(*arrays)), formula(*hosts), strict=True)
