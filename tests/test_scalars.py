"""What NumPy gives as a scalar is a value here too: lazy and on its device, but a number that never changes."""

import collections.abc
import copy
import fractions
import io
import json
import math
import numbers
import operator
import pickle

import numpy as np
import pytest

import smelta as sm
from support import DTYPES, assert_matches, calls, counting, require

# Each takes a namespace and a 3 × 3 matrix of float32.
SCALARS = calls("""
    x[0, 1]; x[0][1]; x[1, 1][()]; x[1, 1, ...][()]; x[x.argmax() // 3, 0]; next(iter(x[0])); next(reversed(x[0]))
    x.sum(); x.max(); x.argmin(); x.any(); x.mean(); x.std(); x.trace(); xp.median(x); xp.percentile(x, 30); xp.ptp(x)
    xp.count_nonzero(x); xp.nanmean(x); xp.nanmax(x); xp.nanvar(x); xp.nanmedian(x); xp.nanquantile(x, 0.5)
    xp.average(x, weights=x, returned=True)[1]; xp.max(x[:0], initial=1); xp.logaddexp.reduce(x[0]); xp.trapezoid(x[0])
    x[0] @ x[1]; xp.dot(x[0], x[1]); xp.vdot(x, x); xp.inner(x[0], x[1]); xp.einsum("ij,ij", x, x); xp.einsum("ii", x)
    xp.linalg.norm(x); xp.linalg.norm(x, 1); xp.linalg.det(x); xp.linalg.cond(x); xp.linalg.matrix_rank(x); x.take(4)
    xp.searchsorted(x[0], 1); xp.interp(1, x[0], x[1]); xp.polyval(x[0], x[0, 0]); xp.unravel_index(4, (3, 3))[0]
    -x[0, 0, ...]; x[0, 0, ...] + 1; xp.fmax(x[0, 0], 1); xp.sinc(x[0, 0]); xp.clip(x[0, 0], 0, 1)
    xp.round(x[0, 0], 1); x[0, 0].copy(); x[0, 0].astype("int32"); x[0, 0].T; x[0, 0].reshape(()); x[0, 0].real
    (x[0, 0] * 1j).imag; xp.nan_to_num(x[0, 0]); xp.isclose(x[0, 0], 1); copy.deepcopy(x[0, 0])
    pickle.loads(pickle.dumps(x[0, 0]))
""")
ARRAYS = calls("""
    xp.zeros((), "float32"); xp.full((), x[0, 0]); xp.ones_like(x[0, 0]); xp.asarray(x[0, 0]); xp.array(x.sum())
    xp.copy(x[0, 0]); x[0, 0, ...]; x[0, 0][...]; x[0, 0][None]; x[0, 0].reshape(1); x[:1, :1].squeeze()
    x[:1, 0].reshape(()); x[0, 0, ...].copy(); x[0, 0, ...].astype("int32"); xp.where(x[0, 0] > 0, x[0, 0], 0)
    xp.tensordot(x, x); xp.atleast_1d(x[0, 0]); pickle.loads(pickle.dumps(x[0, 0, ...]))
""")


@pytest.mark.many_kernels
@pytest.mark.parametrize("call", SCALARS + ARRAYS)
def test_adding_in_place_reaches_other_names_just_where_it_does_in_numpy(device, call):
    host, outcomes = np.float32([[1, 2, 4], [3, 1, 2], [2, 5, 1]]), []
    with device:
        for xp in (np, sm):
            first = second = eval(call, {"xp": xp, "x": xp.array(host), "copy": copy, "pickle": pickle})
            second += True
            outcomes.append((isinstance(first, np.generic), first.shape))
    assert outcomes[0] == outcomes[1] and (first is second) == (call in ARRAYS) != outcomes[0][0]
    assert isinstance(second, sm.Array) and second.device == device


def test_running_totals_keep_their_history(device):
    total, history = 0.0, []
    for value in sm.asarray([1.0, 2, 3], device=device):
        total += value
        history.append(total)
    assert history == [1, 3, 6]


@pytest.mark.parametrize("name", "add sub mul truediv floordiv mod pow and or xor lshift rshift".split())
def test_augmented_assignment_makes_a_new_value_of_the_promoted_type(device, name):
    update, host = getattr(operator, f"i{name}"), np.arange(4, dtype="int16")
    x = sm.asarray(host, device=device)
    s = x[3]
    assert_matches(update(s, x[2]), update(host[3], host[2]).astype(update(s, x[2]).dtype))
    assert update(s, 2).item() == update(host[3], 2) and update(s, x[1:]).shape == (3,)
    assert s.item() == 3 and x.tolist() == [0, 1, 2, 3]


def test_an_integer_total_divides_in_place(device):
    s = sm.arange(4, device=device).sum()
    s /= 4
    counts = sm.arange(3, device=device)
    counts[2] *= 1.75
    assert (s.item(), counts.tolist()) == (1.5, [0, 1, 3])


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_scalar_is_the_kind_of_number_that_numpys_is(device, dtype):
    require(device, dtype)
    ours, theirs = sm.ones(2, dtype, device=device)[0], np.ones(2, dtype)[0]
    abstract = [numbers.Number, numbers.Complex, numbers.Real, numbers.Integral, bool, int, float, complex]
    kinds = [sm.generic, sm.number, sm.integer, sm.signedinteger, sm.unsignedinteger, sm.floating, sm.complexfloating]
    containers = [collections.abc.Iterable, collections.abc.Sized, collections.abc.Hashable]
    with counting(device) as counts:
        for kind in abstract + kinds + containers:
            assert isinstance(ours, kind) == isinstance(theirs, kind), kind
        for name in ("__len__", "__iter__", "is_integer", "numerator"):
            assert hasattr(theirs, name) or not hasattr(ours, name), name
    assert counts.launches == 0 and sm.isscalar(ours) and not np.iterable(ours) and isinstance(ours, sm.Array)
    array = sm.ones((), dtype, device=device)
    assert not (isinstance(array, numbers.Number | collections.abc.Hashable) or sm.isscalar(array))


def test_scalars_serve_as_keys_and_as_pythons_numbers(device):
    labels, values = sm.asarray([2, 0, 2], device=device), sm.asarray([2.5, sm.nan], sm.float32, device=device)
    assert collections.Counter(labels) == {2: 2, 0: 1} and {2.5: "found"}[values[0]] == "found"
    missing = values[1]
    assert missing in {missing} and labels[0] not in {"2", None}
    assert [0] * labels[0] == labels[0] * [0] == [0, 0] and "abc"[labels[0]] == "c"
    assert (math.trunc(values[0]), math.ceil(values[0]), values[0].is_integer()) == (2, 3, False)
    assert fractions.Fraction(labels[0]) == 2


def test_a_scalar_takes_no_write(device):
    s = sm.arange(4, device=device).sum()
    writes = [
        *(lambda key=key: operator.setitem(s, key, 1) for key in (..., (), None, True)),
        lambda: s.fill(1),
        lambda: sm.add(s, 1, out=s),
        lambda: sm.copyto(s, 1),
        lambda: sm.put(s, 0, 1),
        lambda: sm.add.at(s, (), 1),
        lambda: setattr(s, "real", 1),
    ]
    for write in writes:
        with pytest.raises(TypeError, match="scalar never changes"):
            write()
    for array in (s[None], s[...], s.reshape(1), sm.asarray(s), np.asarray(s), sm.from_dlpack(s)):
        array[...] = 1
    assert s.item() == 6


def test_the_standards_masked_assignment_lands_until_a_scalar_is_hashed(device):
    """SciPy does this to its results."""
    s = sm.arange(4, device=device).sum()
    duplicate = s.copy()
    s[s > 9] = 1
    s[s > 5] = 2
    assert (hash(s), duplicate.item()) == (hash(2), 6)
    with pytest.raises(TypeError, match="hashed"):
        s[s > 0] = 3


def test_an_integer_from_an_array_indexes_as_an_int_does(device):
    a = sm.zeros((3, 3), int, device=device)
    for i in sm.arange(3, device=device):
        a[i][i] = 1
    assert a.tolist() == np.eye(3).tolist()
    row, column, picked = a[a[1].argmax()], a[:, a[2].argmax()], a[sm.asarray(0, device=device)]
    row += 2
    column *= 10
    picked += 100
    assert a.tolist() == [[1, 0, 0], [2, 3, 20], [0, 0, 10]]


@pytest.mark.lazy
def test_a_scalar_is_lazy_and_once_read_holds_nothing(device):
    with counting(device) as before:
        s = (sm.asarray(np.ones(5000, "float32"), device=device) * 2).sum()
        t = s + 1
    assert before.launches == 0 and before.bytes >= 20_000
    with counting(device) as reading:
        assert (t.item(), s.item()) == (10_001, 10_000)
    with counting(device) as again:
        assert (float(s), int(t), hash(s), f"{s:.0f}") == (10_000, 10_001, 10_000, "10000")
    assert reading.bytes == -before.bytes and again.launches == 0


@pytest.mark.lazy
def test_known_scalars_are_arguments_of_one_kernel(device):
    x, factors = sm.arange(100, dtype="int32", device=device), list(sm.arange(2, 9, dtype="int32", device=device))
    assert [int(factor) for factor in factors] == list(range(2, 9))
    sm.eval(x, x * factors[0] + x)
    sm.eval(x * factors[0] + x)
    with counting(device) as counts:
        assert [(x * factor + x).tolist()[1] for factor in factors] == list(range(3, 10))
    assert (counts.launches, counts.compiles) == (7, 0)


@pytest.mark.parametrize("dtype", DTYPES)
def test_arithmetic_on_known_scalars(device, dtype):
    require(device, dtype)
    host = np.array([3, 2]).astype(dtype)
    a, b = sm.asarray(host, device=device)
    assert (a.item(), b.item()) == tuple(host.tolist())
    assert_matches(a * b + a, host[0] * host[1] + host[0])
    assert_matches((a == b).astype(dtype), (host[0] == host[1]).astype(dtype))
    assert_matches(sm.stack([a, b]), host)


def test_one_random_number_and_a_function_of_a_number_are_scalars(device):
    with device:
        rng = sm.random.default_rng(0)
        reals = [sm.sqrt(2), rng.random(), rng.normal(), rng.gamma(2), rng.exponential(), sm.random.rand(), sm.sum(1.5)]
        integers = [rng.integers(9), rng.choice(9), rng.choice([4, 5]), sm.random.randint(9), sm.abs(-1)]
    assert all(isinstance(x, sm.floating) for x in reals) and all(isinstance(x, sm.integer) for x in integers)


def test_json_hands_a_scalar_to_the_programs_default(device):
    metrics = {"loss": sm.arange(4.0, device=device).sum(), "steps": sm.arange(4, device=device).sum()}
    for indent in (None, 2):
        file = io.StringIO()
        json.dump(metrics, file, indent=indent, default=lambda x: x.item())
        assert json.loads(file.getvalue()) == {"loss": 6, "steps": 6}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_round_agrees_with_numpys_scalars(device, dtype):
    require(device, dtype)
    host = np.array([2.675, 0.15, 1250, np.finfo(dtype).max], dtype)
    for ours, theirs, digits in zip(sm.asarray(host, device=device), host, [2, 1, -2, 0], strict=True):
        assert np.array(round(ours, digits), dtype) == round(theirs, digits)
