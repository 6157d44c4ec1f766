"""Every public name of NumPy's exists, with NumPy's arguments. What no device can do runs in NumPy."""

import inspect
import io

import numpy as np
import pandas as pd
import pytest
import scipy.special

import smelta as sm
from support import assert_matches, calls, nearest, run_python

SPACES = [(np, sm), (np.linalg, sm.linalg), (np.fft, sm.fft), (np.random, sm.random)]


def test_every_name_exists():
    for theirs, ours in SPACES:
        assert [name for name in theirs.__all__ if not hasattr(ours, name)] == []
    for theirs, ours in [(np.ndarray, sm.Array), (np.random.Generator, sm.random.Generator)]:
        assert [name for name in dir(theirs) if name[0] != "_" and not hasattr(ours, name)] == []


def keywords(function):
    parameters = inspect.signature(function).parameters.values()
    return [each.name for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)]


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.4.0", reason="its C functions have no signatures")
def test_each_function_takes_numpys_keywords():
    # They choose among NumPy's inner loops, or make another library's arrays.
    idle = {"signature", "axes", "like"}
    missing = {}
    for theirs, ours in SPACES[:3]:
        for name, own in vars(ours).items():
            if isinstance(own, sm._smelta._Function) and name not in (
                "errstate",
                "matmul",
                "matvec",
                "vecmat",
                "vecdot",
            ):
                missing[name] = set(keywords(getattr(theirs, name))) - set(keywords(own)) - idle
    assert len(missing) > 300 and {name: lacking for name, lacking in missing.items() if lacking} == {}


def test_modules_can_be_imported_as_numpys_are():
    code = """
        import smelta.testing, smelta.lib.recfunctions, smelta.typing as typing
        from smelta.polynomial.legendre import leggauss
        from smelta.lib.stride_tricks import as_strided
        from smelta import *
        smelta.testing.assert_allclose(leggauss(2)[1], ones(2))
        print(type(leggauss(2)[0]).__name__, typing.NDArray[float64] is not None, emath.sqrt(-1), eval("1 + 1"))
        try:
            import smelta.nothing
        except ModuleNotFoundError as error:
            print(error.name)
    """
    assert run_python(code, SMELTA_DEVICE="cpu").splitlines() == ["Array True 1j 2", "smelta.nothing"]


HOSTS = [[3, 1, 2], (3, 1, 2), range(1, 4), np.array([3, 1, 2])]
ON_ONE_ARRAY = """sum mean max argmin any std median sort argsort cumsum nonzero bincount unique count_nonzero sin diff
    zeros_like tril cumulative_sum ptp round copy diag flatnonzero nansum gradient isnan linalg.norm fft.fft
    add.reduce maximum.accumulate""".split()


@pytest.mark.parametrize("host", HOSTS, ids=str)
def test_data_on_the_host_alone_goes_to_the_default_device(host):
    for name in ON_ONE_ARRAY:
        with sm.Device("cpu"):
            found, expected = (eval(f"xp.{name}(host)", {"xp": xp, "host": host}) for xp in (sm, np))
        found, expected = (found[0], expected[0]) if name == "nonzero" else (found, expected)
        assert isinstance(found, sm.Array), name
        assert_matches(found, expected, ulps=4, floor=1, signed_zeros=False, label=name)


def test_numpys_array_takes_a_result(device):
    x, host = sm.asarray([1, 2, 3], "float32", device=device), np.ones(3)
    same = host
    host += x
    np.multiply(x, 10, out=host, where=x > 2)
    assert host is same and host.tolist() == [2, 3, 30]
    assert sm.cumsum(x, out=host) is same and host.tolist() == [1, 3, 6]
    sm.add.at(host, [0, 0], x[1])
    sm.copyto(host, x, where=x > 2)
    assert host.tolist() == [5, 3, 3]


def test_a_view_of_numpys_array_is_numpys():
    host = np.zeros((2, 2))
    sm.transpose(host)[0, 1] = 1
    sm.reshape(host, -1)[1] = 2
    sm.frombuffer(memory := bytearray(2), sm.uint8)[0] = 3
    assert (host.tolist(), memory) == ([[0, 2], [1, 0]], b"\3\0")


HANDED_OVER = calls("""
    xp.roots(x); xp.polyder(x); xp.subtract.reduce(x); xp.subtract.accumulate(x); xp.divide.reduceat(x, [0])
    xp.polynomial.polynomial.polyval(x, x); xp.vectorize(lambda v: v if v > 1 else -v)(x); xp.emath.sqrt(-x)
    xp.pad(x, 1, lambda *_: None); xp.matmul(x, x, axes=[0, 0, ()]); xp.array(["1.5", "2"], xp.float32) + x[0]
""")


@pytest.mark.parametrize("call", HANDED_OVER)
def test_what_no_device_can_do_runs_in_numpy_and_comes_back(device, call):
    host = np.float32([1, 5, 6])
    x, expected = sm.asarray(host, device=device), eval(call, {"xp": np, "x": host})
    before = sm.stats(device).offloads
    with device:
        found = eval(call, {"xp": sm, "x": x})
    assert sm.stats(device).offloads == before + 1
    assert found.ndim == 0 or (found.device, found.dtype) == (device, nearest(device, expected.dtype))
    np.testing.assert_allclose(np.asarray(found), expected, 1e-6)


def test_numpys_and_scipys_own_functions_are_handed_over_too(device):
    x = sm.asarray([1, 5, 6], "float32", device=device)
    for function in (np.polyder, np.subtract.accumulate, scipy.special.j0):
        assert function(x).device == device
        np.testing.assert_allclose(np.asarray(function(x)), function(np.asarray(x)), 1e-6)


def test_what_numpy_writes_lands_or_is_refused(device):
    x = sm.asarray([1, 5, 6], "float32", device=device)
    assert scipy.special.cbrt(x * x * x, out=x) is x
    sm.negative.at(x, [0])
    assert sm.subtract.accumulate(x, out=x) is x and x.tolist() == [-1, -6, -12]
    with pytest.raises(ValueError, match="read-only"):
        x.view([("a", "f4")])["a"] = 0


def test_a_large_trip_warns_once():
    code = """
        import warnings
        warnings.simplefilter("always")
        warnings.showwarning = lambda message, *_: print(message)
        for size in (10, 2**21, 2**21):
            sm.polyder(sm.ones(size))
    """
    assert run_python(code, SMELTA_DEVICE="cpu") == "polyder has no version for cpu, so NumPy ran it on copies of 34 MB"


NOT_NUMBERS = calls("""
    xp.array(["b", "a"]); xp.unique(["b", "a", "b"]); xp.where(x > 1, "a", "b"); xp.zeros(2, object); x.astype(str)
    xp.full(2, "a"); xp.full(2, None); xp.concatenate([["a"], x]); xp.array([(1, 2)], "i4,f4"); xp.where(x > 1, x, None)
    xp.arange("2020-01-30", "2020-02-02", dtype="datetime64[D]"); x * xp.timedelta64(1, "D"); xp.array([2**70])
    xp.datetime64("2020-01-01") + x; xp.ones(1, xp.longdouble); xp.ma.masked_greater(x, 1); xp.strings.upper(["a"])
    xp.genfromtxt(["a,b", "1,x"], delimiter=",", names=True, dtype=None); xp.sqrt(pd.Series([4.0]))
    xp.matrix([[1]]) * 2; x.astype(">u2").tobytes(); xp.array(x, ">f4")
""")


@pytest.mark.parametrize("call", NOT_NUMBERS)
def test_other_kinds_of_arrays_are_numpys(call):
    with sm.Device("cpu"):
        found, expected = (eval(call, {"xp": xp, "x": xp.arange(3), "pd": pd}) for xp in (sm, np))
    assert (type(found), repr(found)) == (type(expected), repr(expected))


def test_an_array_of_objects_holds_the_programs_own_arrays():
    layers = sm.array([first := sm.zeros(1, device="cpu"), sm.zeros(2, device="cpu")], dtype=object)
    layers[0] += 1
    assert first.tolist() == [1]


def test_files_of_text_and_objects(tmp_path):
    sm.save(tmp_path / "words", ["a", "b"])
    sm.save(tmp_path / "settings", {"a": 1})
    sm.savez(archive := io.BytesIO(), words=["c"], numbers=sm.arange(2, device="cpu"))
    assert sm.load(tmp_path / "words.npy").tolist() == ["a", "b"]
    assert sm.load(tmp_path / "settings.npy", allow_pickle=True).item() == {"a": 1}
    with pytest.raises(ValueError, match="allow_pickle"):
        sm.load(tmp_path / "settings.npy")
    with sm.load(io.BytesIO(archive.getvalue()), device="cpu") as loaded:
        assert (loaded["words"].tolist(), type(loaded["numbers"])) == (["c"], sm.Array)


FOLDED = calls("""
    bitwise_or.reduce(k); bitwise_and.reduce(k, (0, 1)); bitwise_xor.accumulate(k, 1); gcd.reduce(k, 1, keepdims=True)
    hypot.reduce(x, 1); fmax.accumulate(x); logaddexp.accumulate(x, 1); add.reduce(x, None, where=x > 0, initial=2)
    multiply.outer(k, [1, 2]); maximum.reduce(x, where=x < 0, initial=-9); logical_xor.reduce(x > 0, 1)
""")


def test_ufuncs_fold_on_the_device(device):
    k = np.random.default_rng(0).integers(-30, 30, (3, 5), "int32")
    hosts, before = {"k": k, "x": k.astype("float32") / 8}, sm.stats(device).offloads
    arrays = {name: sm.asarray(host, device=device) for name, host in hosts.items()}
    for call in FOLDED:
        expected = eval(f"np.{call}", {"np": np, **hosts})
        assert_matches(eval(f"sm.{call}", {"sm": sm, **arrays}), expected, ulps=16, floor=1, label=call)
    assert sm.stats(device).offloads == before
    assert (isinstance(sm.add, sm.ufunc), sm.add.nin, sm.multiply.identity) == (True, 2, 1)
