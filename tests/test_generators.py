"""The names, seeds and states of NumPy's `random`, and its functions on data that stays on the host."""

import collections
import copy
import inspect
import pickle

import numpy as np
import pytest

import smelta as sm


@pytest.fixture(autouse=True)
def on_the_cpu():
    with sm.Device("cpu"):
        yield


def test_numpys_names_and_parameters_exist():
    assert set(np.random.__all__) <= set(sm.random.__all__)
    for theirs, own in [(np.random.Generator, sm.random.Generator), (np.random.RandomState, sm.random.RandomState)]:
        for name in (name for name in dir(theirs) if not name.startswith("_")):
            method = getattr(own, name)
            if callable(method) and getattr(getattr(theirs, name), "__code__", None):
                expected = list(inspect.signature(getattr(theirs, name)).parameters)
                assert list(inspect.signature(method).parameters)[: len(expected)] == expected, name


def test_the_modules_functions_share_a_seed_on_the_default_device(device):
    calls = [("rand", 2, 3), ("randn", 4), ("randint", 1, 7, 5), ("random_sample",), ("choice", 9)]
    state = sm.random.RandomState(5, device=device)
    sm.random.seed(5)
    with device:
        for name, *arguments in calls:
            found = getattr(sm.random, name)(*arguments)
            assert (found.device, found.shape) == (device, np.shape(getattr(np.random, name)(*arguments)))
            assert found.tolist() == getattr(state, name)(*arguments).tolist()


def test_the_older_generator_has_its_own_ranges():
    state = sm.random.RandomState(0)
    assert set(state.random_integers(3, size=99).tolist()) == {1, 2, 3}
    assert set(state.randint(0, 5 / 2, 99).tolist()) == {0, 1}
    assert state.randint([0, 10], [1, 11]).tolist() == [0, 10]
    descending = state.uniform(2, 1, 999)
    assert 1 <= descending.min() < 1.1 and 1.9 < descending.max() <= 2
    assert 0 <= state.tomaxint(99).min() and state.tomaxint(99).max() > 2**62


@pytest.mark.parametrize("name", ["MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64"])
def test_generators_share_their_bit_generators_stream(name):
    plain, bits = sm.random.default_rng(7), getattr(sm.random, name)(7)
    first, second = sm.random.Generator(bits), sm.random.default_rng(bits)
    assert first.bit_generator is bits
    assert [first.random(), second.random(), first.random()] == [plain.random() for _ in "123"]


def test_a_state_brings_the_same_numbers_again():
    rng = sm.random.default_rng(7)
    rng.random()
    state, expected = rng.bit_generator.state, rng.random()
    for same in (pickle.loads(pickle.dumps(rng)), copy.deepcopy(rng), rng, sm.random.default_rng()):
        same.bit_generator.state = state
        assert same.random() == expected
    assert sm.random.Generator(sm.random.PCG64(7).advance(1)).random() == expected
    assert sm.random.Generator(sm.random.PCG64(7).jumped()).random() != sm.random.default_rng(7).random()
    for legacy in (True, False):
        state, expected = sm.random.get_state(legacy), sm.random.rand()
        sm.random.set_state(state)
        assert sm.random.rand() == expected
    with pytest.raises(ValueError, match="not of MT19937"):
        sm.random.set_state(np.random.RandomState(0).get_state())
    sm.random.set_bit_generator(bits := sm.random.PCG64(7))
    assert sm.random.get_bit_generator() is bits and sm.random.ranf() == sm.random.default_rng(7).random()


def test_children_are_independent_and_repeatable():
    def draws():
        rng, sequence = sm.random.default_rng(7), sm.random.SeedSequence(7)
        seeds = [*sequence.spawn(2), *rng.bit_generator.spawn(2), *rng.bit_generator.seed_seq.spawn(3)[2:]]
        family = [*rng.spawn(2), *rng.spawn(2), rng, *map(sm.random.default_rng, [*seeds, np.random.PCG64(7)])]
        return np.array([member.random(2000) for member in family])

    np.testing.assert_array_equal(draws(), draws())
    assert abs(np.corrcoef(draws()) - np.eye(11)).max() < 0.1


def test_bytes_are_the_streams_words():
    words = sm.random.default_rng(7).integers(2**64, size=2, dtype=np.uint64)
    assert sm.random.default_rng(7).bytes(20)[:8] == words[0].item().to_bytes(8, "little")
    assert [len(sm.random.bytes(length)) for length in (0, 3, 50_001)] == [0, 3, 50_001]


@pytest.mark.parametrize("library", [np, sm])
def test_a_draw_fills_out(library):
    for name, *parameters in [["random"], ["standard_normal"], ["standard_exponential"], ["standard_gamma", 2]]:
        out = library.zeros((2, 3), "float32")
        draw, same = (getattr(sm.random.default_rng(7), name) for _ in "12")
        assert draw(*parameters, dtype="float32", out=out) is out
        assert out.tolist() == same(*parameters, (2, 3), "float32").tolist()


def test_host_data_is_taken_by_the_positions_that_a_count_gives():
    def rng():
        return sm.random.default_rng(7)

    order, chosen = rng().permutation(8).tolist(), rng().choice(8, 5).tolist()
    for items in (list("abcdefgh"), [{"name": nth} for nth in range(8)], [nth / 2 for nth in range(8)]):
        for kind in (list, tuple, np.array):
            assert rng().choice(kind(items), 5).tolist() == [items[place] for place in chosen]
            assert rng().choice(kind(items)) == items[chosen[0]]
            assert rng().permutation(kind(items)).tolist() == [items[place] for place in order]
            assert rng().permuted(kind(items)).tolist() == [items[place] for place in order]
        for kind in (list, collections.deque, np.array):
            rng().shuffle(shuffled := kind(items))
            assert list(shuffled) == [items[place] for place in order]
    rng().shuffle(columns := np.arange(16).reshape(2, 8), axis=1)
    assert columns[0].tolist() == order
    assert rng().choice(["a", "b"], 3, p=[0, 1]).tolist() == ["b"] * 3


@pytest.mark.many_kernels
def test_each_line_is_permuted_apart(device):
    a = np.arange(60).reshape(3, 20)
    x, rng = sm.asarray(a, device=device), sm.random.default_rng(7, device=device)
    assert rng.permuted(x, axis=1, out=x) is x
    np.testing.assert_array_equal(np.sort(np.asarray(x), 1), a)
    assert len({tuple(row) for row in (np.asarray(x) % 20).tolist()}) == 3
