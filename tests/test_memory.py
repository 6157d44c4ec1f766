"""Programs that NumPy runs in little memory do so here too, however their work is put off."""

import numpy as np
import pytest

import smelta as sm
from support import counting, run_python

# Each makes 100 arrays in all, and needs a few at a time. `new()` is one of `n` ones.
PROGRAMS = {
    "two sums of each input": """
        s = q = 0
        for _ in range(100):
            x = new()
            s, q = s + x, q + x * x
        assert float(sm.max(s + q)) == 200
    """,
    "several reductions of each input": """
        results = [(x.min(), x.std()) for x in (new() for _ in range(100))]
        assert all((float(low), float(spread)) == (1, 0) for low, spread in results)
    """,
    "small parts of each input": """
        parts = [new()[:10] * 2 for _ in range(100)]
        assert float(sm.sum(sm.stack(parts))) == 2000
    """,
    "elements and copies of parts": """
        takers = [lambda x: x[3], lambda x: x[:10].copy(), lambda x: x[::999].flatten(), lambda x: sm.array(x[5:9])]
        parts = [take(new()) for take in takers for _ in range(25)]
        assert all(float(part.max()) == 1 for part in parts)
    """,
    "small broadcasts of each input": """
        takers = [lambda x: sm.zeros(10) + x.max(), lambda x: x[:5, None] * x[:5]]
        takers += [lambda x: sm.concat([sm.zeros(8), x[:2]]), lambda x: sm.pad(x[:2], 9)]
        parts = [take(new()) for take in takers for _ in range(25)]
        assert all(float(part.max()) == 1 for part in parts)
    """,
    "small arrays assigned from each input": """
        parts = []
        for region, take in [(2, sm.max), (slice(2, 4), lambda x: x[:2]), (slice(None), lambda x: x[:10])]:
            for _ in range(33):
                parts.append(sm.zeros(10, dtype=sm.float32))
                parts[-1][region] = take(new())
        assert all(float(part.max()) == 1 for part in parts)
    """,
    "a sum beside a held broadcast": """
        total = 0
        for _ in range(100):
            outer = new()[:, None] * sm.ones(64, dtype=sm.float32)
            total = total + outer[:, 0].sum()
        assert float(total) == 100 * n
    """,
    "a chain of temporaries": """
        x = new()
        assert float(sm.max(sum(sm.roll(x, i) for i in range(1, 101)))) == 100
    """,
    "a chain of shared temporaries": """
        x, s = new(), 0
        for i in range(100):
            y = sm.cos(x * 0) * i
            y = sm.cos((y[1:] - y[:-1])) * i
            s = (y[1:] + y[:-1]) + s
        assert float(sm.max(s)) == 9900
    """,
    "temporaries side by side": """
        x = new()
        assert float(sm.stack([(x * sm.roll(x, i)).sum() for i in range(1, 101)]).mean()) == n
    """,
    "small parts of temporaries": """
        x = new()
        assert float(sm.concat([sm.roll(x, i)[:5] for i in range(1, 101)]).sum()) == 500
    """,
    "a loop whose state is half the memory": """
        x = sm.zeros(9 * n, dtype=sm.float32)
        sm.eval(x)
        for step in range(1, 6):
            x = x + 1
            assert float(x.max()) == step
    """,
}

PRELUDE = """
        n = 1 << 18
        new = lambda: sm.asarray(np.ones(n, "float32"))"""


@pytest.mark.parametrize("name", PROGRAMS)
def test_under_a_limit(device, name):
    n = 1 << (18 if device == "cpu" or device.is_gpu else 15)
    run_python(f"{PRELUDE}; n = {n}{PROGRAMS[name]}", SMELTA_DEVICE=device, SMELTA_MEMORY_LIMIT=16 * 4 * n)


def test_temporaries_are_bounded_without_a_limit(device):
    code = PRELUDE + PROGRAMS["a chain of temporaries"] + "    print(sm.stats().peak_bytes >> 20)"
    assert int(run_python(code, SMELTA_DEVICE=device)) <= 40


def test_a_large_state_is_not_recomputed(device):
    code = """
        x = sm.asarray(np.zeros(5 * n, "float32"))
        for _ in range(10):
            x = -x
            float(x.sum())
        print(sm.explain(x))
    """
    text = run_python(PRELUDE + code, SMELTA_DEVICE=device, SMELTA_MEMORY_LIMIT="16M")
    assert text.startswith("0 kernels") or "1: negative over" in text


def test_a_write_computes_a_pending_sum_and_copies_nothing(device):
    code = """
        x, total = new(), 0
        for i in range(20):
            total = total + (x * x).sum()
            x[i] = 0
        assert float(total) == 20 * n - 190
        print(sm.stats().peak_bytes / x.nbytes)
    """
    assert float(run_python(PRELUDE + code, SMELTA_DEVICE=device)) < 1.1


def test_a_stencil_updates_between_two_buffers(device):
    code = """
        def diffuse(u):
            for _ in range(60):
                u[1:-1, 1:-1] += 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * u[1:-1, 1:-1])
            return u

        host = np.random.default_rng(0).random((256, 256), "float32")
        assert np.array_equal(np.asarray(diffuse(sm.asarray(host))), diffuse(host))
        print(sm.stats().peak_bytes / host.nbytes)
    """
    assert float(run_python(code, SMELTA_DEVICE=device)) <= 2.1


@pytest.mark.parametrize(("call", "axis"), [("sort", 1), ("sort", 0), ("argsort", 0)])
def test_a_sort_needs_little_more_scratch_than_its_keys_and_values(device, call, axis):
    code = f"""
        host = np.random.default_rng(0).standard_normal((1 << 18, 4) if {axis} == 0 else (4, 1 << 18), "float32")
        x = sm.asarray(host)
        result = sm.{call}(x, axis={axis})
        assert np.array_equal(np.asarray(result), np.{call}(host, axis={axis}, kind="stable"))
        keys_and_values = x.nbytes + (result.nbytes if "{call}" == "argsort" else 0)
        print((sm.stats().peak_bytes - x.nbytes - result.nbytes) / keys_and_values)
    """
    assert float(run_python(code, SMELTA_DEVICE=device)) <= 1.1


# Each is a turn of a loop that logs a small result, and never reads it. `x` and `v` start as ones.
TURNS = {
    "a loss": "x = x * 0.99 + 0.01; log.append((x**2).mean())",
    "of a stored state": "x = x * 0.99 + 0.01; sm.eval(x); log.append((x**2).mean())",
    "of a state updated in place": "x *= 0.5; x += 0.5; log.append(abs(x).max())",
    "of a stencil": "x[1:-1] = (x[2:] + x[:-2]) / 2; log.append(x.mean())",
    "of each new input": "log.append(new().mean())",
    "an element": "x = x * x; log.append(x[3])",
    "a copied part": "x = x * x; log.append(x[::999].copy())",
    "several of two states": "v = v * x; x = x / v; log += [(x * v).min(), x.max(), v.mean()]",
    "a product": "x = x * x; log.append(x[None] @ v / n)",
    "beside one that is read": "y = x * x; log.append((y * x).min()); x = y; float(x.max())",
}


@pytest.mark.parametrize("name", TURNS)
def test_unread_results_hold_a_small_multiple_of_the_state(device, name):
    n, turns = (1 << 21, 400) if device == "cpu" or device.is_gpu else (1 << 19, 60)
    code = f"""
        n = {n}; x, v, log = new(), new(), []
        for _ in range({turns}):
            {TURNS[name]}
        assert np.allclose(sm.array(log), 1)
        print(sm.stats().peak_bytes / x.nbytes)
    """
    assert float(run_python(PRELUDE + code, SMELTA_DEVICE=device)) < 18


def test_a_list_of_losses_is_read_under_a_limit(device):
    code = f"""
        x, log = sm.ones(1 << 21, "float32"), []
        for _ in range({400 if device == "cpu" or device.is_gpu else 40}):
            {TURNS["a loss"]}
        print(np.allclose(np.array(log), 1), sm.stats().launches < len(log))
    """
    assert run_python(code, SMELTA_DEVICE=device, SMELTA_MEMORY_LIMIT="200M") == "True True"


def test_unread_results_of_small_arrays_are_bounded_too():
    code = f"""
        n = 2000; x, log = new(), []
        for _ in range(20_000):
            {TURNS["of a stored state"]}
        print(sm.stats().peak_bytes >> 20)
    """
    assert int(run_python(PRELUDE + code, SMELTA_DEVICE="cpu")) < 32


def test_a_step_with_many_results_stays_one_kernel(device):
    x = sm.asarray(np.ones(1 << 21, "float32"), device=device)

    def step(y):
        return [(y * k).sum() for k in range(12)]

    # A device that takes few arguments splits the kernel whatever the input.
    with counting(device) as of_stored:
        sm.eval(*step(x))
    for _ in range(5):
        with counting(device) as counts:
            sm.eval(*step(x * 2 + 1))
        assert counts.launches == of_stored.launches and counts.bytes < x.nbytes


def test_snapshots_for_numpy_leave_room_under_a_limit(device):
    code = """
        kept = [np.asarray(new() * k) for k in range(100)]
        print(sum(int(host[-1]) for host in kept))
    """
    assert run_python(PRELUDE + code, SMELTA_DEVICE=device, SMELTA_MEMORY_LIMIT="16M") == "4950"
