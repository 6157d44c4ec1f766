"""The further distributions, beside SciPy's laws and NumPy's checks."""

import numpy as np
import pytest
from scipy import stats

import smelta as sm
from support import calls, counting, nearest, require

SEED = 0x299F31D0_A4093822

# One of each of the back ends' loops, and of each way through it.
LOOPS = [
    ("gamma", [1, 3], stats.gamma(1, 0, 3)),
    ("gamma", [400, 1], stats.gamma(400)),
    *(("poisson", [mean], stats.poisson(mean)) for mean in (0.3, 9.9, 10, 3000)),
    *(("binomial", pair, stats.binom(*pair)) for pair in [(19, 0.5), (20, 0.5), (900, 0.01), (5000, 0.2)]),
    *(
        ("hypergeometric", [good, bad, taken], stats.hypergeom(good + bad, good, taken))
        for good, bad, taken in [(1, 1, 1), (2, 50, 3), (7, 5, 10), (1, 900, 40), (3000, 2000, 700)]
    ),
    *(("vonmises", [0, kappa], stats.vonmises(kappa)) for kappa in (1e-9, 2, 1e7)),
    *(("zipf", [a], stats.zipf(a)) for a in (2, 6)),
]
FORMULAS = [
    ("exponential", [2.5], stats.expon(0, 2.5)),
    ("laplace", [1, 2], stats.laplace(1, 2)),
    ("lognormal", [1, 0.5], stats.lognorm(0.5, 0, np.e)),
    ("standard_gamma", [0.2], stats.gamma(0.2)),
    ("chisquare", [7], stats.chi2(7)),
    ("standard_t", [2.5], stats.t(2.5)),
    ("beta", [0.5, 4], stats.beta(0.5, 4)),
    ("beta", [3, 2], stats.beta(3, 2)),
    ("f", [1, 9], stats.f(1, 9)),
    ("noncentral_chisquare", [0.5, 3], stats.ncx2(0.5, 3)),
    ("noncentral_f", [4, 9, 50], stats.ncf(4, 9, 50)),
    ("gumbel", [1, 2], stats.gumbel_r(1, 2)),
    ("logistic", [1, 2], stats.logistic(1, 2)),
    ("pareto", [3], stats.lomax(3)),
    ("power", [0.7], stats.powerlaw(0.7)),
    ("rayleigh", [2], stats.rayleigh(0, 2)),
    ("standard_cauchy", [], stats.cauchy()),
    ("triangular", [1, 2, 5], stats.triang(0.25, 1, 4)),
    ("wald", [3, 2], stats.invgauss(1.5, 0, 2)),
    ("weibull", [1.5], stats.weibull_min(1.5)),
    ("binomial", [1, 0.9], stats.binom(1, 0.9)),
    ("negative_binomial", [2.5, 0.2], stats.nbinom(2.5, 0.2)),
    ("geometric", [0.1], stats.geom(0.1)),
    ("logseries", [0.95], stats.logser(0.95)),
]


@pytest.fixture
def quick_device(device):
    """For what is composed of the loops in the same way everywhere."""
    if device != "cpu" and not device.is_gpu:
        pytest.skip("OpenCL for a CPU would take a minute to build their kernels")
    return device


def assert_follows(found, law, label):
    edges = np.unique(law.ppf([0.001, *np.linspace(0.02, 0.98, 25), 0.999]))
    edges = edges[law.cdf(edges) < 1 - 1e-9]
    counts = np.bincount(np.searchsorted(edges, np.asarray(found)), minlength=edges.size + 1)
    assert stats.chisquare(counts, np.diff([0, *law.cdf(edges), 1]) * found.size).pvalue > 1e-4, label


def assert_all_follow(device, distributions):
    rng = sm.random.default_rng(SEED, device=device)
    for name, parameters, law in distributions:
        found = getattr(rng, name)(*parameters, size=40_000)
        expected = getattr(np.random.default_rng(0), name)(*parameters, size=1)
        assert (found.device, found.dtype) == (device, nearest(device, expected.dtype))
        assert_follows(found, law, (name, parameters))


def test_the_loops_follow_their_laws(device):
    assert_all_follow(device, LOOPS)


def test_the_formulas_follow_their_laws(quick_device):
    assert_all_follow(quick_device, FORMULAS)


def test_every_device_takes_the_same_steps(device):
    require(device, "float64")
    own, cpu = (sm.random.default_rng(SEED, device=each) for each in (device, "cpu"))
    for name, parameters, _ in LOOPS:
        found, expected = (np.asarray(getattr(rng, name)(*parameters, size=40_000)) for rng in (own, cpu))
        np.testing.assert_allclose(found, expected, 1e-9, 1e-12, err_msg=name)


def test_a_loop_runs_only_once_it_is_needed_and_in_one_launch(device):
    rng = sm.random.default_rng(SEED, device=device)
    with counting(device) as recorded:
        draws = [rng.gamma(3, 2, 40_000), rng.poisson(50, 40_000)]
    with counting(device) as computed:
        for draw in draws:
            sm.eval(draw)
    assert (recorded.launches, computed.launches) == (0, 2)


def test_a_draw_is_one_call_whatever_its_size_and_the_form_of_its_parameters():
    """Small draws are made on the host, and large ones by kernels."""
    plain = sm.random.default_rng(SEED, device="cpu")
    second = [plain.random(), plain.random()][1]
    for name, parameters, _ in [*LOOPS, *FORMULAS, ("random", [], None), ("normal", [1, 2], None)]:
        large = np.asarray(getattr(sm.random.default_rng(SEED, device="cpu"), name)(*parameters, size=5000))
        for size, length in [(None, 0), (2, 0), (77, 0), (77, 77), (5000, 5000)]:
            rng = sm.random.default_rng(SEED, device="cpu")
            found = getattr(rng, name)(*([value] * length or value for value in parameters), size=size)
            np.testing.assert_array_equal(np.ravel(found), large[: size or 1], f"{name} {size} {length}")
            assert rng.random() == second


def test_parameters_broadcast_across_methods_and_extremes(quick_device):
    rng = sm.random.default_rng(SEED, device=quick_device)
    for found, means in [
        (rng.poisson([0, 2, 50], (9000, 3)), [0, 2, 50]),
        (rng.binomial([0, 7, 7, 7, 400], np.float32([0.5, 0, 1, 0.3, 0.9]), (9000, 5)), [0, 0, 7, 2.1, 360]),
        (rng.gamma([0, 0.5, 9], 2, (9000, 3)), [0, 1, 18]),
        (rng.beta(1e-4, [1e-4], (9000, 1)), [0.5]),
        (rng.dirichlet([0, 1, 3], 9000), [0, 0.25, 0.75]),
        (rng.dirichlet((1, 3), 9000), [0.25, 0.75]),
        (rng.normal([1, 9], 0.1, (9000, 2)), [1, 9]),
        (rng.hypergeometric([0, 5, 5, 5], [5, 0, 5, 5], [3, 3, 0, 10], (9000, 4)), [0, 3, 0, 5]),
        (rng.geometric([1, 0.5], (9000, 2)), [1, 2]),
        (rng.logseries([0], (9000, 1)), [1]),
        (rng.negative_binomial(2, [1, 0.5], (9000, 2)), [0, 2]),
        (rng.weibull([0, 1], (9000, 2)), [0, 1]),
        (rng.zipf([2000, np.inf], (9000, 2)), [1, 1]),
        (rng.vonmises([7, -4], 500, (9000, 2)), [7 - 2 * np.pi, 2 * np.pi - 4]),
    ]:
        np.testing.assert_allclose(found.mean(0), means, 0.05)
    assert [rng.poisson().shape, rng.gamma([1, 2]).shape, rng.binomial(50, 0.5, (0, 2)).shape] == [(), (2,), (0, 2)]


def test_multivariate_normal(quick_device):
    rng, full, singular = sm.random.default_rng(SEED, device=quick_device), [[2, -1], [-1, 3]], [[1, 2], [2, 4]]
    for cov, method in [(full, "svd"), (full, "cholesky"), (singular, "eigh")]:
        found = np.asarray(rng.multivariate_normal([5, -5], cov, 40_000, "raise", method=method))
        np.testing.assert_allclose(np.vstack([found.mean(0), np.cov(found.T)]), [[5, -5], *cov], 0.05)
    with pytest.warns(RuntimeWarning, match="positive semidefinite"):
        assert rng.multivariate_normal([0, 0], [[1, 2], [2, 1]]).shape == (2,)


def test_counts_are_shared_among_outcomes(quick_device):
    rng = sm.random.default_rng(SEED, device=quick_device)
    chances, items = [0.1, 0.4, 0, 0.3, 0.2], [5, 30, 0, 9, 16]
    for found, law, part in [
        (rng.multinomial(40, chances, 20_000), stats.multinomial(40, chances), stats.binom(40, 0.2)),
        (
            rng.multivariate_hypergeometric(items, 40, 20_000),
            stats.multivariate_hypergeom(items, 40),
            stats.hypergeom(60, 16, 40),
        ),
    ]:
        found = np.asarray(found)
        assert found.dtype == np.int64 and (found.sum(1) == 40).all() and not found[:, 2].any()
        np.testing.assert_allclose(np.vstack([found.mean(0), np.cov(found.T)]), [law.mean(), *law.cov()], 0.05, 0.1)
        assert_follows(found[:, 4], part, law)


def test_shared_counts_have_numpys_shapes_and_totals():
    for call in calls("""
        multinomial(7, [1.0]); multinomial(7, [0.2, 0.3, 0]); multinomial([3, 9], [0.5, 0.5])
        multinomial(0, [0.5] * 2, 3); multinomial([[3], [9]], [[0.1, 0.2, 0.7]] * 4)
        multinomial([3, 9], [0.25] * 4, (2000, 2)); multinomial(5, [[0.5, 0.5]] * 3, (2, 3))
        multinomial(5, [0.5, 0.5], 0); multinomial(1, [1 / 999] * 999); multivariate_hypergeometric([4], 3)
        multivariate_hypergeometric([4, 2, 1], 7, (2, 3)); multivariate_hypergeometric([0, 0], 0, 2)
        multinomial(7, [1.0], 5000); multinomial([1, 2], [1.0])
    """):
        rngs = np.random.default_rng(0), sm.random.default_rng(0, device="cpu")
        expected, found = (np.asarray(eval(f"rng.{call}", {"rng": rng})) for rng in rngs)
        assert found.shape == expected.shape and (found >= 0).all(), call
        np.testing.assert_array_equal(found.sum(-1), expected.sum(-1), call, strict=True)
    few, many = (sm.random.default_rng(0, device="cpu").multinomial(90, [0.1, 0.6, 0.3], size) for size in (9, 9000))
    assert few.tolist() == many[:9].tolist()


def test_a_distribution_refuses_what_numpy_does():
    for call in calls("""
        exponential(-1); laplace(0, [-1]); gamma(-1); gamma(1, -1); chisquare(0); standard_t(0); beta(1, 0)
        dirichlet([1, -1]); poisson(-1); poisson(np.nan); poisson(1e30); binomial(-1, 0.5); binomial(3, 1.5)
        poisson([1, 2], 3); gamma([1, 2], size=1); poisson(1, -1); gamma(1, size=(-1, -1)); dirichlet([[1]])
        multivariate_normal([0], [[1, 0]]); multivariate_normal([0], [[-1]], check_valid="raise")
        f(0, 1); f(1, [0]); geometric(0); geometric(1.5); gumbel(0, -1); logistic(0, -1); logseries(1); logseries(-1)
        hypergeometric(-1, 5, 1); hypergeometric(2, 2, 5); hypergeometric(2, 2, -1); negative_binomial(0, 0.5)
        negative_binomial(1, 0); negative_binomial(2**62, 0.1); noncentral_chisquare(1, -1); noncentral_f(1, 0, 1)
        pareto(0); power(0); rayleigh(-1); triangular(1, 0, 2); triangular(0, 3, 2); triangular(1, 1, 1)
        vonmises(0, -1); wald(0, 1); wald(1, 0); weibull(-1); zipf(1); zipf(np.nan); multinomial(-1, [1.0])
        multinomial(1, [0.7, 0.7, 0]); multinomial(1, [-0.1, 1]); multinomial(1, [np.nan, 1]); multinomial(1, [])
        multinomial([1, 2], [1.0], 3); multivariate_hypergeometric([1, -1], 0); multivariate_hypergeometric([1], 2)
        multivariate_hypergeometric([[1]], 1); multivariate_hypergeometric([1.5], 1); bytes(-9)
        multivariate_hypergeometric([1], 1, method="other"); random(3, out=np.empty(2))
    """):
        for rng in (np.random.default_rng(0), sm.random.default_rng(0, device="cpu")):
            with pytest.raises(ValueError):
                eval(f"rng.{call}", {"rng": rng, "np": np})
