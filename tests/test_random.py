"""Random numbers. What a seed gives is a promise, so these follow the documented recipes, in Python's own integers."""

import copy
import hashlib
import itertools
import pickle

import numpy as np
import pytest
from scipy import stats

import smelta as sm
from support import assert_matches, nearest, require, run_python

SEED = 0x299F31D0_A4093822


def philox(counter, key):
    a, b, c, d = (counter >> shift & 0xFFFFFFFF for shift in (0, 32, 64, 96))
    for turn in range(10):
        key0, key1 = (key + turn * 0x9E3779B9) % 2**32, ((key >> 32) + turn * 0xBB67AE85) % 2**32
        (high0, low0), (high1, low1) = divmod(a * 0xD2511F53, 2**32), divmod(c * 0xCD9E8D57, 2**32)
        a, b, c, d = high1 ^ b ^ key0, low1, high0 ^ d ^ key1, low0
    return a | b << 32 | c << 64 | d << 96


def words(count, bits, call=0, seed=SEED, start=0):
    places = (divmod(position * bits, 128) for position in range(start, start + count))
    return [philox(call << 64 | block, seed) >> shift & (2**bits - 1) for block, shift in places]


def test_the_reference_gives_the_published_answers():
    """From Random123's kat_vectors, each with its last word first."""
    assert philox(0, 0) == 0x9B00DBD8_BC57AC4C_E169C58D_6627E8D5
    assert philox(2**128 - 1, 2**64 - 1) == 0x6D5451FD_A20BC7C6_41C83B0E_408F276D
    assert philox(0x03707344_13198A2E_85A308D3_243F6A88, SEED) == 0x24126EA1_5001E420_94FDCCEB_D16CFE09


def test_a_device_gives_the_published_answer(device):
    found = sm.random.default_rng(0, device=device).integers(2**64, size=2, dtype=sm.uint64)
    assert found.tolist()[0] == 0xE169C58D_6627E8D5


@pytest.mark.parametrize(("dtype", "bits", "digits"), [("float16", 32, 11), ("float32", 32, 24), ("float64", 64, 53)])
def test_uniform_floats_are_the_top_bits_of_each_word(device, dtype, bits, digits):
    require(device, dtype)
    rng = sm.random.default_rng(SEED, device=device)

    def expected(call, start=0):
        return np.array([(word >> bits - digits) / 2**digits for word in words(35, bits, call, start=start)], dtype)

    assert_matches(rng.random((5, 7), dtype), expected(0).reshape(5, 7))
    assert_matches(rng.random(2**40, dtype)[-35:], expected(1, 2**40 - 35))
    assert_matches(rng.uniform(-1, 2, 35, dtype=dtype), expected(2) * 3 - 1)


@pytest.mark.parametrize(
    ("dtype", "low", "high"),
    [
        ("bool", 0, 1),
        ("int8", -128, 127),
        ("int64", -3, 2**32 - 4),
        ("int64", -(2**62), 2**63 - 1),
        ("int64", 0, 2**32),
    ],
)
def test_integers_scale_a_fraction_exactly(device, dtype, low, high):
    count, stream = high - low + 1, words(400, 64)
    if count <= 2**32:
        expected = [word * count >> 64 for word in stream[:200]]
    else:
        expected = [
            (upper << 64 | lower) * count >> 128 for upper, lower in zip(stream[::2], stream[1::2], strict=True)
        ]
    found = sm.random.default_rng(SEED, device=device).integers(low, high, 200, dtype, endpoint=True)
    assert_matches(found, np.array([low + value for value in expected], dtype))
    assert_matches(sm.random.default_rng(SEED, device=device).integers(low, high + 1, 200, dtype), np.asarray(found))


@pytest.mark.many_kernels
@pytest.mark.parametrize(("low", "high", "dtype"), [(-128, 128, "int8"), (-5, 2**40, "int64"), (0, 2**64, "uint64")])
def test_bounds_in_arrays_give_what_single_ones_do(device, low, high, dtype):
    first, second = (sm.random.default_rng(SEED, device=device) for _ in "12")
    assert_matches(first.integers([low] * 50, high, dtype=dtype), np.asarray(second.integers(low, high, 50, dtype)))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_normal_numbers(device, dtype):
    require(device, dtype)
    bits, digits = (32, 24) if dtype == "float32" else (64, 53)
    first, second = np.array(words(200, bits), "uint64").reshape(-1, 2).T
    radial, angular = (second, first) if dtype == "float32" else (first, second)
    expected = np.sqrt(-2 * np.log((radial + 0.5) / 2**bits)) * np.cos(
        2 * np.pi * (angular >> bits - digits) / 2**digits
    )
    found = np.asarray(sm.random.default_rng(SEED, device=device).normal(3, 2, 100_000, dtype=dtype))
    np.testing.assert_allclose(found[:100], 3 + 2 * expected, atol=100 * np.finfo(dtype).eps)
    assert stats.kstest(found, stats.norm(3, 2).cdf).pvalue > 0.01


def test_shapes_and_default_types(device):
    rng, means = sm.random.default_rng(1, device=device), sm.asarray([0, 100], device=device)
    for x, shape in [(rng.random(), ()), (rng.standard_normal((0, 2)), (0, 2)), (rng.uniform(means, 200), (2,))]:
        assert (x.shape, x.dtype, x.device) == (shape, nearest(device, "float64"), device)
    assert rng.normal(means, 0, (2, 2)).tolist() == [[0, 100], [0, 100]]
    assert rng.integers(0, size=0).dtype == sm.int64


@pytest.mark.many_kernels
def test_permutations_sort_the_words(device):
    order, a = np.argsort(np.array(words(20, 64), "uint64")), np.arange(40).reshape(2, 20)
    x, (first, second, third) = (
        sm.asarray(a, device=device),
        (sm.random.default_rng(SEED, device=device) for _ in "123"),
    )
    assert_matches(first.permutation(20), order)
    assert_matches(second.permutation(x, axis=1), a[:, order])
    third.shuffle(x[1])
    assert_matches(x, [a[0], a[1, order]])


@pytest.mark.many_kernels
def test_choices(device):
    rng, p = sm.random.default_rng(SEED, device=device), [0, 0.5, 0, 0.125, 0.375, 0]
    assert rng.choice([10, 20, 30], 50).tolist() == [10 + 10 * (word * 3 >> 64) for word in words(50, 64)]
    assert_matches(rng.choice(20, (2, 3), replace=False).ravel(), np.argsort(np.uint64(words(20, 64, 1)))[:-7:-1])
    counts = np.bincount(np.asarray(rng.choice(6, 20_000, p=p)), minlength=6)
    assert stats.chisquare(counts[[1, 3, 4]], 20_000 * np.array(p)[[1, 3, 4]]).pvalue > 0.01
    assert sorted(rng.choice(6, 3, replace=False, p=p).tolist()) == [1, 3, 4]
    # A tenth of the items are each nine times as likely as the rest, so about half of a few choices are among them.
    skewed = np.where(np.arange(20_000) % 10 == 0, 9, 1) / 36_000
    assert 0.4 < np.mean(np.asarray(rng.choice(20_000, 400, replace=False, p=skewed.tolist())) % 10 == 0) < 0.56


@pytest.mark.many_kernels
def test_a_few_of_many_are_the_first_different_integers(device):
    rng, repeats = sm.random.default_rng(SEED, device=device), 0
    for call, (count, size) in enumerate([(2**62, 3), (2**62, 0), (1600, 100), *[(112, 7)] * 20]):
        drawn = [word * count >> 64 for word in words(2 * size, 64, call)]
        if count > 2**32:
            drawn = [
                (high << 64 | low) * count >> 128
                for high, low in np.reshape(np.array(words(2 * size, 64, call), object), (-1, 2))
            ]
        repeats += size == 7 and len(set(drawn[:size])) < size
        assert rng.choice(count, size, replace=False).tolist() == list(dict.fromkeys(drawn))[:size]
    assert repeats > 0


def test_seeds_and_copies(device):
    def first_word(rng):
        return rng.integers(2**64, size=2, dtype=sm.uint64).tolist()[0]

    hashed = int.from_bytes(hashlib.sha256(b"1,ff").digest()[:8], "little")
    assert first_word(sm.random.default_rng([1, 255], device=device)) == words(1, 64, seed=hashed)[0]
    assert len({first_word(sm.random.default_rng(seed, device=device)) for seed in (None, None, 0, 2**64)}) == 4
    rng = sm.random.default_rng(np.uint64(SEED), device=device)
    assert sm.random.default_rng(rng) is rng
    rng.random()
    with pytest.raises(ValueError, match="there are none"):
        rng.integers(0)
    for same in (copy.deepcopy(rng), pickle.loads(pickle.dumps(rng)), rng):
        assert first_word(same) == words(1, 64, call=1)[0]


def test_exponential_and_laplace_numbers_invert_uniform_ones():
    uniform, exponential, laplace = (
        np.asarray(getattr(sm.random.default_rng(SEED, device="cpu"), name)(*parameters, size=5))
        for name, *parameters in (["random"], ["exponential", 3], ["laplace"])
    )
    np.testing.assert_allclose(exponential, stats.expon.ppf(uniform, 0, 3))
    np.testing.assert_allclose(laplace, np.where(uniform < 0.5, 1, -1) * np.log1p(-(2 * uniform % 1)))


def test_gamma_numbers_reject_with_a_key_for_each(device):
    """Marsaglia and Tsang's method as they give it, with none of its short cuts."""
    require(device, "float64")
    expected, repeats, d = [], 0, 1 - 1 / 3
    for key in words(200, 64, seed=words(1, 64)[0]):
        for attempt in itertools.count():
            rest, radial = divmod(philox(attempt, key), 2**64)
            x = np.sqrt(-2 * np.log((radial + 0.5) / 2**64)) * np.cos(2 * np.pi * (rest >> 32) / 2**32)
            v, u = (1 + x / np.sqrt(9 * d)) ** 3, (rest % 2**32 + 0.5) / 2**32
            if v > 0 and np.log(u) < x * x / 2 + d * (1 - v + np.log(v)):
                break
        expected.append(d * v)
        repeats += attempt
    assert repeats > 0
    np.testing.assert_allclose(sm.random.default_rng(SEED, device=device).standard_gamma(1, 200), expected, 1e-9)


DRAWS = """random(S); uniform([0, 1], 3, (3, 2)); normal(1, 2, S); standard_normal(S, "float32"); exponential(2.5, S)
    laplace(1, 2, S); gamma(0.2, 3, S); gamma([0, 0.5, 9], 2, (40, 3)); chisquare(7, S); standard_t(2.5, S)
    beta(0.5, 4, S); dirichlet([0, 1, 3], S); poisson(9.9, S); poisson(30, S); poisson([0, 2, 50], (40, 3))
    binomial(19, 0.5, S); binomial(5000, 0.8, S); binomial([0, 7, 400], [0.5, 1, 0.9], (40, 3)); integers(10, size=S)
    integers(-5, 2**40, S); integers(-128, 127, S, "int8"); permutation(33); choice(1000, 5, False)"""
CHECKSUMS = [
    -15.1878161, -0.614067778, -62.094794, 49.7986335, -126.088388, -24.5400209, 124.582191, 8.24877341, 205.530171,
    22.3587657, -0.757666798, 2.14074175, 5.56220857, 392.654597, 69.0889214, 10.2624945, 1510.00541, -57.8786458,
    -151.165807, 1.1612501e+13, -3981.54708, -10.6525956, -138.977535,
]  # fmt: skip


def test_a_seed_keeps_giving_the_same_numbers():
    """Small draws are made on the host, and large ones by kernels."""
    found = []
    for call in DRAWS.replace("\n", ";").split(";"):
        rng = sm.random.default_rng(SEED, device="cpu")
        draws = [np.ravel(eval(f"rng.{call.strip()}", {"rng": rng, "S": size})) for size in [None, 1, 99, 4097]]
        found.append(np.cos(np.arange(sum(map(np.size, draws)))) @ np.concatenate(draws))
    np.testing.assert_allclose(found, CHECKSUMS, 1e-6, 1e-4)


@pytest.mark.many_kernels
@pytest.mark.parametrize(("dtype", "bits"), [("float32", 32), ("float64", 64)])
def test_neighbours_share_a_block_only_if_they_are_in_one(device, dtype, bits):
    require(device, dtype)
    digits = np.finfo(dtype).nmant + 1
    expected = np.array([(word >> bits - digits) / 2**digits for word in words(1030, bits)], dtype)
    x = sm.random.default_rng(SEED, device=device).random(2**20, dtype)
    for start in (0, 2, 3):
        assert_matches(x[start : start + 1024] + 0, expected[start : start + 1024])
    assert x[2:1026].max().item() == expected[2:1026].max()


def test_a_loop_compiles_once_and_stores_no_sample(device):
    code = """
        def mean(seed):
            rng = sm.random.default_rng(seed)
            return [rng.random(2**20, sm.float32).mean().item() for _ in range(2)]

        means, compiles = mean(0), sm.stats().compiles
        means += mean(1) + mean(2**63)
        print(len(set(means)), np.allclose(means, 0.5, atol=2e-3), sm.stats().compiles - compiles)
        print(sm.stats().peak_bytes < 2**18)
    """
    assert run_python(code, SMELTA_DEVICE=device).split() == ["6", "True", "0", "True"]


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (ValueError, "seed can't be negative", lambda _: sm.random.default_rng(-1)),
        (TypeError, "integer", lambda _: sm.random.default_rng(0.5)),
        (TypeError, "must be a real float, not int8", lambda rng: rng.random(2, sm.int8)),
        (ValueError, "negative length", lambda rng: rng.random(-1)),
        (ValueError, "more than the limit", lambda rng: rng.random((2**40, 2**40))),
        (ValueError, "must ascend", lambda rng: rng.uniform(1, 0)),
        (ValueError, "finite in float16", lambda rng: rng.uniform(0, 1e5, dtype=sm.float16)),
        (ValueError, "can't be negative", lambda rng: rng.normal(0, -1)),
        (ValueError, "can't be negative", lambda rng: rng.normal(0, [1, -1])),
        (ValueError, "can't be negative", lambda rng: rng.exponential(-sm.ones(2, device=rng.device))),
        (ValueError, "must ascend", lambda rng: rng.uniform([0, 2], 1)),
        (ValueError, r"shape \(3,\) doesn't broadcast", lambda rng: rng.normal(rng.random(3), 1, 2)),
        (ValueError, "aren't all within uint8", lambda rng: rng.integers(257, dtype=sm.uint8)),
        (TypeError, "must be an integer", lambda rng: rng.integers(np.inf)),
        (ValueError, "each range must have an integer", lambda rng: rng.integers([1, 5], 5)),
        (ValueError, "be within uint8", lambda rng: rng.integers([-1, 0], 5, dtype=sm.uint8)),
        (ValueError, "nothing to choose from", lambda rng: rng.choice(0)),
        (ValueError, "2 can't be chosen from 1", lambda rng: rng.choice(2, 2, replace=False, p=[0, 1.0])),
        (ValueError, "add up to 1", lambda rng: rng.choice(2, p=[0.5, 0.6])),
        (ValueError, "can't be negative", lambda rng: rng.choice(2, p=[-0.5, 1.5])),
    ],
)
def test_mistakes_are_named(device, error, message, call):
    with pytest.raises(error, match=message):
        call(sm.random.default_rng(0, device=device))


def test_a_long_permutation_is_the_same_on_every_device(device):
    """A GPU sorts by half of each key, in which some hundreds of these tie."""
    actual, expected = (sm.random.default_rng(3, device=each).permutation(1_100_001) for each in (device, "cpu"))
    np.testing.assert_array_equal(np.asarray(actual), np.asarray(expected), strict=True)
