"""NumPy's routines for bits, choices, sets, edits and sequences, and the order of complex numbers."""

import inspect
import itertools

import numpy as np
import pytest

import smelta as sm
from support import FLOATS, Checks, assert_matches, calls, counting, device_info, random, require

PARTS = [-np.inf, -1, 0, 2, np.inf, np.nan]


def inputs():
    rng = np.random.default_rng(0)
    special = np.array([complex(*pair) for pair in itertools.product(PARTS, PARTS)] * 2, "complex64")
    plain = (rng.integers(-2, 3, (4, 9)) + 1j * rng.integers(-9, 9, (4, 9))).astype("complex64")
    return {
        "x": rng.standard_normal(12).astype("float32"), "a": rng.standard_normal((3, 4)).astype("float32"),
        "i": rng.integers(0, 9, 12), "k": rng.integers(4, 14, (2, 5)), "m": rng.random(12) < 0.5,
        "flags": rng.random((3, 19)) < 0.5, "octets": random((3, 5), "uint8"), "z": rng.permutation(special),
        "c": plain, "odd": np.array([np.nan, np.inf, -np.inf, -0.0, 1.5], "float32"),
        "cube": np.arange(24).reshape(2, 3, 4), "empty": np.zeros(0, "int64"),
        "square": (rng.standard_normal((6, 6)) + 4 * np.eye(6)).astype("float32"),
    }  # fmt: skip


def assert_same(found, expected, call):
    if isinstance(expected, tuple | list):
        assert isinstance(found, tuple | list) and len(found) == len(expected), call
        for pair in zip(found, expected, strict=True):
            assert_same(*pair, call)
    elif isinstance(expected, np.ndarray | np.generic):
        # A view of NumPy's array is NumPy's own.
        assert isinstance(found, sm.Array) or found.base is not None, call
        found = np.asarray(found)
        assert (found.dtype, found.shape) == (expected.dtype, expected.shape), call
        for part in (np.real, np.imag):
            np.testing.assert_allclose(part(found), part(expected), 2e-5, 2e-6, err_msg=call)
    else:
        assert found == expected, call


def assert_like_numpy(text, device, are_uploaded=True):
    """Each call's result, and what it leaves in `w`."""
    for call in calls(text):
        theirs = inputs() | {"w": np.arange(12).reshape(3, 4)}
        with device:
            own = {name: sm.array(a) if are_uploaded or name == "w" else a for name, a in theirs.items()}
            found = eval(call, own | {"np": sm})
        with np.errstate(all="ignore"):
            assert_same([found, own["w"]], [eval(call, theirs | {"np": np}), theirs["w"]], call)


# One for each of the ways in which they use a device.
ON_EVERY_DEVICE = """
    np.packbits(flags, 1); np.unpackbits(octets, 0); np.choose(i, [x, 7, *[-x] * 7]); np.place(w, m, [7, 8])
    np.insert(i, [5, 0, 5, -1], [1, 2, 3, 4]); np.setxor1d(i, k); np.sort(z)
    np.searchsorted(np.sort(z), z); np.max(c, 1)
"""
ELEMENT_WISE = """
    np.packbits(np.tile(np.copy(flags), 999) != 0, 1); np.unpackbits(np.tile(np.copy(octets), 9999), 1, None, "little")
    np.round(a=x, decimals=2); np.round(k * 7, -1); np.round(c / 7, 1); np.round(i, 3)
    np.around(a * 9, 0, out=np.copy(a)); np.fix(x * 3, out=np.copy(x)); np.angle(c); np.angle(z=x, deg=True)
    np.angle(i); np.angle(m); np.nan_to_num(odd); np.nan_to_num(z, nan=5, neginf=-7); np.nan_to_num(odd, posinf=x[:5])
    np.nan_to_num(i); np.isposinf(x=odd); np.isclose(x, x * 1.001, 1e-3 * i); np.isclose(odd, odd, equal_nan=True)
    np.isclose(1, 1 + 1e-9); np.isclose(2, i); np.allclose(x, x + 1e-3); np.allclose(a=[1, 2], b=(1.0, 2.0))
    np.array_equal(odd, odd, True); np.array_equal(x, a); np.array_equiv([1, 2], [[1, 2], [1, 2]]); np.array_equiv(x, a)
    np.array_equiv(i, 3); np.iscomplexobj(c); np.real_if_close(x + 1e-9j); np.real_if_close(c)
    np.real_if_close(x + 1e-3j, 0.01); np.real_if_close(i); np.select([m, i > 4], [x, 2]); np.select([m], [[1]], 0.5)
    np.select([True], [i]); np.select([m], [1j], x); np.piecewise(x, [x < 0, x < -1], [np.abs, 5, lambda v: 2 * v])
    np.piecewise(x, m, [1]); np.piecewise(-2.0, [True], [abs])
    np.piecewise(i, [i > 99], [lambda v, n: 1 / 0, lambda v, n: v + n], 3); np.piecewise(a, [a > 0], [np.sqrt])
    np.packbits(m); np.packbits(flags, 0, "little"); np.packbits(k - 7, -1); np.packbits(flags[1, 3:])
    np.packbits(empty); np.packbits(True); np.unpackbits(octets); np.unpackbits(octets, -1, 43, "little")
    np.unpackbits(octets, 0, -3); np.unpackbits(octets[0, 0], count=0); np.unpackbits(octets[:0], 1)
    np.bitwise_count(m); np.frexp(i); np.spacing(i)
"""
CHOICES = """
    np.choose(m, [x, i]); np.choose(i - 3, [1, 2.5, x], mode="wrap"); np.choose(k, cube[0, :, :1], mode="clip")
    np.choose([[0], [1]], a); np.choose(k[:, :, None], [*cube.reshape(12, 2), 5, 6])
    np.choose(1, [x, -x], out=np.copy(x)); np.choose(empty, [1, 2]); np.place(w, m, i); np.place(w.T, flags[:, :4], -1)
    np.place(w, m & False, []); np.putmask(w, m, -i); np.putmask(w[::2], flags[:2, :4], [7, 8, 9])
    np.putmask(w, i, 2.5); np.putmask(w, m, []); np.put(a=w, ind=[1, 20], v=[9], mode="clip")
    np.copyto(w, k[0, :4], where=m[:4]); np.compress(m, x, out=np.copy(x[m])); np.compress([0, 2], a, 1)
    np.extract(condition=m, arr=a); np.argwhere(a=flags); np.flatnonzero(flags); np.ix_([], m, i)
    np.digitize(i, [2, 4, 4, 7]); np.digitize(i, [7, 4, 2], right=True); np.digitize(3, i[:0]); np.digitize(odd, [0, 1])
    np.lexsort((x, i // 3)); np.lexsort(cube % 5, 0); np.lexsort([c.imag, c]); np.mask_indices(4, np.triu, 1)
    np.unravel_index(i, (2, 5), "F"); np.ravel_multi_index([i, i], (3, 4), ("wrap", "clip"), "F")
    np.partition(a=x, kth=3, kind="introselect")[3]; np.union1d(odd, odd); np.intersect1d(i, k); np.setdiff1d(i, k)
    np.intersect1d(i, k, return_indices=True); np.intersect1d([5, 1, 3], [3, 5], True, True); np.setxor1d(empty, empty)
    np.intersect1d(empty, i, return_indices=True); np.setdiff1d([5, 1, 3], [1], True); np.setxor1d([1], [1])
    np.setxor1d(x, 2)
"""
EDITS = """
    np.insert(np.arange(30_000).reshape(2, -1), [7, -1, 7, 0, 15_000], k, 1)
    np.delete(a, -1, 0); np.delete(a, slice(1, 3), 1); np.delete(x, slice(None, None, -3))
    np.delete(x, slice(5, 2, -1)); np.delete(x, slice(7, 2)); np.delete(a, [0, 0, -1]); np.delete(x, m)
    np.delete(a, [], 1); np.delete(a, m[:4], 1); np.delete(x, i[0]); np.delete(x, slice(None)); np.insert(a, 1, 9, 1)
    np.insert(a, -1, [1, 2, 3], 1); np.insert(i, 12, 2.7); np.insert(a, [1], [[1], [2], [3]], 1)
    np.insert(a, [3, 0], 7, 0); np.insert(x, slice(2, 9, 3), [1, 2, 3]); np.insert(x, [], 1)
    np.insert(empty, [0, 0], [1, 2]); np.insert(x, i, -x); np.insert(cube, 1, a[:2], 1); np.insert(x, i[0], [1, 2])
    np.resize(a, (5, 3)); np.resize(a, 5); np.resize(empty, (2, 2)); np.resize(x, 0); np.resize(7, ())
    np.append(arr=a, values=i); np.rollaxis(cube, 2); np.rollaxis(cube, 0, 3); np.rollaxis(cube, -2, -3)
    np.rollaxis(cube, 1, 2); np.dsplit(ary=cube, indices_or_sections=2); np.trim_zeros(np.pad(np.copy(a), 2), axis=1)
    np.trim_zeros(np.pad(np.copy(a), 2), "f"); np.trim_zeros(0 * a); np.trim_zeros([0, 1, 0])
    np.hstack(tup=[x, 1], dtype=int, casting="unsafe"); np.vstack([i, i], casting="no")
    np.concatenate([i[:2]] * 2, out=w[0]); np.apply_along_axis(np.sort, 0, a); np.apply_along_axis(np.diag, 1, cube)
    np.apply_along_axis(lambda v, n: [v[0], n], -1, k, 3); np.apply_along_axis(np.sum, 0, i)
    np.apply_over_axes(np.sum, cube, [0, -1]); np.apply_over_axes(np.cumsum, cube, 1)
    np.fromfunction(lambda p, q, by: p * by + q, (2, 3), by=5); np.fromfunction(np.equal, (2, 2), dtype=int)
    np.indices((2, 3), sparse=True); np.copy(a=a, order="F"); np.index_exp[1:]
"""
SEQUENCES = """
    np.linspace(start=0, stop=1, num=3); np.linspace(x, 2, 4, axis=1); np.linspace([0, 1], [[5], [9]], 3, False, True)
    np.linspace(i, -3, 5, dtype=int); np.linspace(x[0], x[1], 1); np.linspace(c, 0, 0); np.linspace(0, 1j, 3)
    np.linspace(1, 7, 4, retstep=True, dtype=int); np.logspace(0, 2, 3); np.logspace(x, 1, 3, base=2, axis=-1)
    np.logspace(0, 2, 3, False, [2, 3]); np.logspace(0, 3, 4, dtype=int); np.geomspace(1, 256, 9)
    np.geomspace(-1, -8, 3, False); np.geomspace(1j, 8j, 4); np.geomspace(k, 100, 3, axis=1)
    np.geomspace(-1, 1, 5, dtype=complex); np.geomspace(2, 3, 1); np.geomspace(1, 1000, 4, dtype=int)
    np.geomspace(1, 2, 0)
"""
COMPLEX = """
    np.sort_complex(a + 1j * a[::-1]); np.sort_complex([complex(0, np.nan), 1])
    np.argsort(np.copy(z), stable=True); np.sort(np.copy(c), 0); np.sort_complex(z); np.sort_complex(octets)
    np.sort_complex(x); np.partition(c, 4)[:, 4]; np.take(np.copy(c[0]), np.argpartition(c[0], 2)[2])
    np.unique(np.copy(z), True); np.median(np.copy(z))
    np.unique(np.copy(c), return_index=True, return_inverse=True, return_counts=True)
    np.unique(np.copy(z), equal_nan=False); np.searchsorted(np.sort_complex(z), np.copy(c), "right")
    np.searchsorted(np.sort_complex(c[0]), 1); np.median(np.copy(c), 0); np.max(np.copy(z)); np.argmin(np.copy(z))
    np.min(np.copy(c), (0, 1), keepdims=True); np.argmax(np.copy(c), 0); np.argmax(np.copy([0j, complex(1, -np.inf)]))
    np.clip(np.copy(c), -1 + 2j, 1); np.clip(np.copy(c), None, 1j)
"""
ALGEBRA = """
    np.linalg.tensorinv(square.reshape(6, 2, 3), 1); np.linalg.tensorsolve(square.reshape(2, 3, 3, 2), a[:2, :3])
    np.linalg.tensorsolve(square.reshape(6, 2, 3), a[:2, :3], [0]); np.linalg.solve(a=square, b=x[:6])
    np.linalg.det(a=square); np.linalg.svd(square, compute_uv=False, hermitian=True); np.linalg.pinv(square, None, True)
    np.linalg.inv([[2, 0], [1, 1]]); np.linalg.matrix_rank(A=[[1, 9], [1, 1]], hermitian=True)
    np.linalg.eigvalsh(a=square, UPLO="U"); np.linalg.norm(x=[3, 4])
    np.linalg.multi_dot([k[:1, :3], cube[0], [[1]] * 4], out=np.copy(k[:1, :1])); np.linalg.outer([1, 2], i)
    np.linalg.cond(square); np.linalg.lstsq(square[:, :2], x[:6])[0]; np.linalg.matrix_power(a=[[1, 1], [1, 0]], n=5)
    np.linalg.cross([1, 0, 0], i[:3]); np.fft.fft(a=[1, 2, 3]); np.fft.ifft(c, norm=None, out=np.copy(c))
    np.fft.rfft2(a, out=np.copy(c[:3, :3])); np.fft.hfft(c); np.fft.ihfft(x, out=np.copy(c[0, :7]))
    np.fft.fftshift(x=range(5)); np.fft.fftfreq(n=4, d=2, device="cpu")
"""


@pytest.mark.many_kernels
def test_on_every_device(device):
    assert_like_numpy(ON_EVERY_DEVICE, device)


@pytest.mark.parametrize("are_uploaded", [True, False], ids=["device", "host"])
@pytest.mark.parametrize("group", ["ELEMENT_WISE", "CHOICES", "EDITS", "SEQUENCES", "COMPLEX", "ALGEBRA"])
def test_calls_give_numpys_results(group, are_uploaded):
    assert_like_numpy(globals()[group], sm.Device("cpu"), are_uploaded)


def test_calls_are_refused_as_numpy_refuses_them():
    for call in calls("""
        np.choose(i, [1, 2]); np.choose(-m.astype(int), [1, 2]); np.choose(x, [1]); np.choose(m, [x, a])
        np.select([i], [x]); np.select([m], []); np.select([], []); np.place(i, m, []); np.place(i, m[1:], 1)
        np.putmask(i, m[1:], 1); np.putmask([1], [True], 1); np.packbits(x); np.unpackbits(i); np.packbits(m, 1)
        np.packbits(m, bitorder="middle"); np.unpackbits(octets, 0, -25); np.gcd(x, i); np.lcm(m, m); np.ldexp(x, x)
        np.frexp(c); np.bitwise_count(x); np.spacing(c); np.delete(x, 12); np.delete(x, [12]); np.delete(x, m[1:])
        np.insert(x, 13, 0); np.insert(x, [0, 14], 0); np.insert(x, k, 0); np.insert(x, [1, 2], i); np.resize(x, -1)
        np.rollaxis(a, 0, 3); np.digitize(c, i); np.digitize(x, i); np.lexsort([]); np.lexsort([x, a])
        np.geomspace(0, 1); np.linspace(x, a); np.linspace(0, 1, -1); np.block([(1, 2)])
        np.piecewise(x, [m], [1, 2, 3]); np.apply_along_axis(np.sum, 0, a[:, :0])
        np.apply_over_axes(lambda v, n: v.sum(), a, 0); np.hstack([x, i], casting="no"); np.dsplit(a, 1)
        np.linalg.tensorinv(a, 0); np.linalg.tensorsolve(a, x[:3]); np.partition(x, 1, kind="quick")
        np.unravel_index(1, 2, "K"); np.quantile(c, 0.5); np.unravel_index([1.5], 3)
    """):
        with pytest.raises((ValueError, TypeError, IndexError)) as expected:
            eval(call, inputs() | {"np": np})
        kind = next(kind for kind in (ValueError, TypeError, IndexError) if issubclass(expected.type, kind))
        with sm.Device("cpu"), pytest.raises(kind):
            eval(call, {name: sm.asarray(a) for name, a in inputs().items()} | {"np": sm})


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int64", "uint64"])
def test_divisors_and_bits_of_integers(device, dtype):
    limits = np.iinfo(dtype)
    a = np.concatenate(
        [random(20, dtype), random(20, dtype, 1) // 6 * 6, np.array([limits.min, limits.max, 0, 12], dtype)]
    )
    x = sm.asarray(a, device=device)
    with Checks() as check:
        check(sm.gcd(x[:, None], x), np.gcd(a[:, None], a))
        check(sm.lcm(x[:, None], x), np.lcm(a[:, None], a))
        check(sm.bitwise_count(x), np.bitwise_count(a))


@pytest.mark.parametrize("dtype", FLOATS)
def test_powers_of_two_of_floats(device, dtype):
    require(device, dtype)
    limits = np.finfo(dtype)
    ends = [0, np.inf, np.nan, 1, limits.max, limits.tiny, limits.smallest_subnormal, 3 * limits.smallest_subnormal]
    a = np.concatenate([random(8, dtype), np.array(ends, dtype), -np.array(ends, dtype)])
    reach = limits.maxexp + limits.nmant
    powers = np.array(
        [0, 1, reach - 4, reach - 3, reach - 2, limits.maxexp, 2 * reach - 60, 2 * reach, 2**31 - 1], "int32"
    )
    powers = np.concatenate([powers, -powers])
    if dtype == "float32" and not device_info(device)["exact_division"]:
        # Such a device needn't have subnormals either.
        a, powers = a[~(abs(a) < 1e-9)], powers[(powers >= -1) | (powers < -300)]
    x = sm.asarray(a, device=device)
    with Checks() as check, np.errstate(all="ignore"):
        check(sm.ldexp(x[:, None], sm.asarray(powers, device=device)), np.ldexp(a[:, None], powers))
        check(sm.spacing(x), np.spacing(a))
        for pair in zip(sm.frexp(x), np.frexp(a), strict=True):
            check(*pair)


def test_complex_numbers_compare_by_their_parts(device):
    a = inputs()["z"][:40]
    z = sm.asarray(a, device=device)
    with Checks() as check, np.errstate(all="ignore"):
        for name in ("less", "less_equal", "greater", "greater_equal", "maximum", "minimum", "fmax", "fmin"):
            check(getattr(sm, name)(z[:, None], z), getattr(np, name)(a[:, None], a))


def test_complex_numbers_sort_in_either_direction():
    a = inputs()["z"]
    assert_matches(sm.sort(sm.asarray(a, device="cpu"), descending=True), np.sort(a)[::-1])


def test_complex_numbers_are_folded_at_positions():
    a, positions = inputs()["c"], [0, 2, 0, 0, 8, 2, 1, 1, 0]
    z = sm.asarray(a, device="cpu")
    sm.maximum.at(z[0], positions, z[1])
    np.maximum.at(a[0], positions, a[1])
    assert_matches(z, a)


def test_formulas_fuse(device):
    a = random(50_000, "float32")
    x = sm.asarray(a, device=device)
    with counting(device) as counts:
        chosen = sm.choose(x > 0, [sm.round(x, 1), sm.ldexp(*sm.frexp(x))])
        sm.eval(result := sm.select([sm.isclose(x, 1, 0.5)], [0], sm.nan_to_num(chosen)))
    assert counts.launches == 1
    assert_matches(result, np.where(np.isclose(a, 1, 0.5), 0, np.where(a > 0, a, a.round(1))), ulps=3)


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.4.0", reason="its C functions have no signatures")
def test_the_signatures_start_as_numpys_do():
    from smelta._numpy import applying, creation, elementwise, joining, searching

    own = [(sm, np, module.__all__) for module in (applying, creation, elementwise, joining, searching)]
    for ours, theirs, names in [*own, (sm.linalg, np.linalg, np.linalg.__all__), (sm.fft, np.fft, np.fft.__all__)]:
        for name in names:
            if not isinstance(function := getattr(theirs, name, np.add), np.ufunc | type):
                expected, found = (inspect.signature(each).parameters for each in (function, getattr(ours, name)))
                assert list(found)[: len(expected)] == list(expected), name
