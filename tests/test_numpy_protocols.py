"""NumPy's protocols, pickles and files."""

import copy
import io
import pickle
import zipfile

import numpy as np
import pytest
import scipy.special

import smelta as sm
from support import assert_matches, nearest, run_python


@pytest.fixture
def x():
    return sm.asarray([1.0, 2.0, 3.0], device="cpu")


def test_smeltas_functions_pickle():
    for function in (sm.float32, sm.roots, sm.add, sm.absolute, sm.sum, sm.dot, sm.linalg.matmul, sm.random.rand):
        assert pickle.loads(pickle.dumps(function)) is function


def test_floating_point_faults_can_only_be_silenced():
    with sm.errstate(divide="ignore"):
        assert np.geterr()["divide"] == "ignore"
        assert sm.seterr(divide="warn")["divide"] == "ignore"
    for call in (sm.errstate, sm.seterr):
        with pytest.raises(ValueError, match="over='raise' can't be honoured"):
            call(over="raise")


def test_devices_never_mix(device):
    if device == "cpu":
        pytest.skip("needs a second device")
    here, there = sm.ones(2, "float32", device="cpu"), sm.ones(2, "float32", device=device)
    for mix in (np.fmax, np.isclose, np.append, np.copyto, np.convolve, np.linspace, lambda a, b: np.sin(a, out=b)):
        with pytest.raises(ValueError, match="cpu"):
            mix(here, there)


def test_other_libraries_are_asked_next(x):
    class Other:
        def __array_ufunc__(self, *arguments, **options):
            return "ufunc"

        def __array_function__(self, *arguments):
            return "function"

    assert (np.add(x, Other()), np.gcd(x, Other()), np.dot(x, Other())) == ("ufunc", "ufunc", "function")


def test_scipys_ufuncs_stay_on_the_device(x):
    for ufunc in (scipy.special.erf, scipy.special.erfc, scipy.special.expit, scipy.special.gammaln):
        assert isinstance(ufunc(x), sm.Array)
        assert_matches(ufunc(x), ufunc(np.asarray(x)), ulps=16, floor=1)


def test_copies_and_pickles_keep_the_device_and_share_no_writes(device):
    x = sm.arange(6, dtype=sm.int8, device=device).reshape(2, 3)
    for duplicate in (copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))):
        first, again, view, element = duplicate([x, x, x.T[::2], x[1, 1]])
        assert first is again
        assert (view.device, view.dtype, view.tolist(), element.shape) == (device, sm.int8, [[0, 3], [2, 5]], ())
        first[...] = view[...] = 9
        assert x.tolist() == [[0, 1, 2], [3, 4, 5]]


def test_a_pickle_from_a_missing_device_loads_on_the_default_one(device):
    pickled = pickle.dumps(sm.arange(3, device="cpu"), 0).replace(b"Vcpu\n", b"Vcuda:99\n")
    with device, pytest.warns(RuntimeWarning, match=f"pickled on cuda:99 is loaded on {device}"):
        loaded = pickle.loads(pickled)
    assert (loaded.device, loaded.tolist()) == (device, [0, 1, 2])


@pytest.mark.parametrize("name", ["savez", "savez_compressed"])
def test_archives_go_both_ways(device, tmp_path, name):
    hosts = {"arr_0": np.zeros((300, 2), "float32").T, "flag": np.array(True), "é/z": np.array([1j], "complex64")}
    arrays = {key: sm.asarray(host, device=device) for key, host in hosts.items()}
    getattr(sm, name)(tmp_path / "own", arrays.pop("arr_0"), **arrays)
    getattr(np, name)(tmp_path / "numpys.npz", **hosts)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["numpys.npz", "own.npz"]
    assert ((tmp_path / "own.npz").stat().st_size < 2400) == (name == "savez_compressed")
    with np.load(tmp_path / "own.npz") as theirs, sm.load(tmp_path / "numpys.npz", device=device) as ours:
        assert sorted(theirs.files) == sorted(ours.files) == sorted(hosts)
        for key, host in hosts.items():
            assert ours[key].device == device
            assert_matches(ours[key], host)
            assert_matches(theirs[key], host)
        with pytest.raises(KeyError, match="no array 'other'"):
            ours["other"]


def test_numpy_saves_smeltas_arrays(x, tmp_path):
    np.save(tmp_path / "x", x)
    np.savez(tmp_path / "x", x, host=np.arange(2))
    with np.load(tmp_path / "x.npz") as archive:
        assert np.load(tmp_path / "x.npy").tolist() == archive["arr_0"].tolist() == [1, 2, 3]
        assert archive["host"].tolist() == [0, 1]


def test_tables_of_text(x, tmp_path):
    sm.savetxt(tmp_path / "own", x[:, None] * x[:2], "%.1f", ",", header="a,b")
    assert (tmp_path / "own").read_text() == "# a,b\n1.0,2.0\n2.0,4.0\n3.0,6.0\n"
    assert_matches(
        sm.loadtxt(tmp_path / "own", delimiter=",", unpack=True, device="cpu"), np.outer([1, 2.0], [1, 2, 3])
    )
    np.savetxt(tmp_path / "numpys", x, fmt="%d")
    assert_matches(sm.loadtxt(tmp_path / "numpys", sm.int8, device="cpu"), np.int8([1, 2, 3]))


def test_bad_archives(x, tmp_path):
    whole, objects, other = io.BytesIO(), io.BytesIO(), io.BytesIO()
    sm.savez(whole, a=x)
    np.savez(objects, a=np.array([{}]))
    with zipfile.ZipFile(other, "w") as archive:
        archive.writestr("a.npy", "not an array")
    flipped = whole.getvalue().replace(np.float64(3).tobytes(), bytes(8))
    for data in (whole.getvalue()[:-30], flipped, objects.getvalue(), other.getvalue()):
        with pytest.raises(ValueError, match="load: |allow_pickle"):
            sm.load(io.BytesIO(data), device="cpu")["a"]
    with pytest.raises(ValueError, match="arr_0"):
        sm.savez(tmp_path / "a", x, arr_0=x)
    with pytest.raises(FileNotFoundError, match="a.npz"):
        sm.savez(tmp_path / "missing" / "a", x)
    assert not list(tmp_path.iterdir())


def test_importing_leaves_what_is_slow_for_later():
    code = """
        import sys
        print([name for name in ("smelta.boost", "smelta._archives", "smelta._numpy.dispatch") if name in sys.modules])
        print("boost" in dir(sm), sm.boost.train.__name__, hasattr(sm, "no_such_name"))
    """
    assert run_python(code).splitlines() == ["[]", "True train False"]


def test_numbers_alone_go_to_the_default_device(device):
    cases = ["sqrt(4.0)", "abs(-3)", "maximum(1, 2.5)", "where(True, 1, 2)", "add(1, np.int8(2))", "isnan(1j)"]
    for case in [*cases, "multiply(np.float32(3), 0.5)", "sqrt(2**200)"][: None if device == "cpu" else 2]:
        with device:
            found, expected = eval(f"sm.{case}"), eval(f"np.{case.replace('2**', '2.0**')}")
        assert (found.device, found.item()) == (device, expected)
        assert found.dtype == nearest(device, expected.dtype)
