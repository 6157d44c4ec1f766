"""`.npy` files, against NumPy's."""

import gzip
import io
import os
import pickle
import stat
import subprocess
import sys

import numpy as np
import pytest

import smelta as sm
from support import DTYPES, assert_matches, random, require, run_python

SHAPES = [(), (0,), (5,), (3, 0, 2), (2, 3, 4), (1,) * 32]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links, pipes and modes")


def numpy_bytes(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, np.asarray(array), version)
    return file.getvalue()


def with_header(text, elements=b""):
    return b"\x93NUMPY\x01\x00" + len(text).to_bytes(2, "little") + text.encode() + elements


def with_shape(shape):
    return with_header(f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}", bytes(8))


def written_by(write, *arguments):
    file = io.BytesIO()
    write(file, *arguments)
    return file.getvalue()


@pytest.mark.parametrize("dtype", DTYPES)
def test_files_are_numpys(device, dtype, tmp_path):
    require(device, dtype)
    for shape in SHAPES:
        expected = random(shape, dtype)
        sm.save(tmp_path / "x", sm.asarray(expected, device=device))
        assert (tmp_path / "x.npy").read_bytes() == numpy_bytes(expected)
        loaded = sm.load(tmp_path / "x.npy", device=device)
        assert loaded.device == device
        assert_matches(loaded, expected)
    assert os.listdir(tmp_path) == ["x.npy"]


def test_headers_of_every_length_are_padded_as_numpys():
    for rank in range(1, 33):
        for last in (1, 10, 100):
            zeros = np.zeros((*[1] * (rank - 1), last), "int8")
            assert written_by(sm.save, zeros) == numpy_bytes(zeros)


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_version_and_order_loads(dtype):
    for shape in SHAPES:
        expected = random(shape, dtype)
        for version in [(1, 0), (2, 0), (3, 0)]:
            for byte_order, axis_order in ["<C", "<F", ">C", ">F"]:
                stored = expected.astype(expected.dtype.newbyteorder(byte_order), order=axis_order)
                assert_matches(sm.load(io.BytesIO(numpy_bytes(stored, version)), device="cpu"), expected)


def test_pending_views_are_saved_and_loaded_arrays_are_writable(device):
    values = random((4, 6), "int32")
    saved = written_by(sm.save, (sm.asarray(values, device=device) + 1)[::-1, ::2])
    assert saved == numpy_bytes((values + 1)[::-1, ::2])
    loaded = sm.load(io.BytesIO(numpy_bytes(values.T)), device=device)
    loaded[1] = values.T[1] = 7
    assert_matches(loaded, values.T)


@pytest.mark.parametrize(
    "text",
    [
        "{'descr': '<i2', 'fortran_order': False, 'shape': (1L, 2L), }\n",
        "{u'descr': u'<i2', u'fortran_order': False, u'shape': (1, 2)}",
        '{"shape":(1,2,),"fortran_order":True,"descr":"=i2"}\r\n',
    ],
)
def test_other_writers_headers_load(text):
    assert sm.load(io.BytesIO(with_header(text, b"\1\0\2\0"))).tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"1,2,3\n4,5,6\n", "isn't a .npy file"),
        (pickle.dumps([1, 2]), "pickle"),
        (gzip.compress(numpy_bytes([1])), "gzip"),
        (b"\x93NUMPY\x04\x00", "version is 4.0"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff", "header claims"),
        (with_header("{'descr': '<f4', 'shape': ()}"), "fortran_order"),
        (with_shape("(" * 50000), "malformed"),
        (with_shape((-1,)), "malformed"),
        (with_shape((10**30,)), "malformed"),
        (with_shape((1,) * 33), "limit of 32"),
        (with_shape((2**40, 2**40, 0)), "limit"),
        (with_shape((2**50,)), "cut short.* 8 follow"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_name_the_file_and_the_cause(content, cause, tmp_path):
    path = tmp_path / "bad.npy"
    path.write_bytes(content)
    with open(path, "rb") as file:
        for source in (path, file):
            with pytest.raises(ValueError, match=f"load: .*bad.npy: .*{cause}"):
                sm.load(source, allow_pickle=True)


def test_a_file_cut_anywhere_is_refused(tmp_path):
    content = numpy_bytes(np.arange(3, dtype="int16"))
    for length in range(len(content)):
        (tmp_path / "x.npy").write_bytes(content[:length])
        with pytest.raises(ValueError, match="cut short" if length else "empty"):
            sm.load(tmp_path / "x.npy")


def test_one_file_object_holds_several_arrays(tmp_path):
    arrays = [random(3, "int8"), random((1500, 1000), "float32"), random((), "bool")]
    with open(tmp_path / "all", "w+b") as file:
        for array in arrays:
            sm.save(file, array)
        file.seek(0)
        for array in arrays:
            assert_matches(sm.load(file), array)
        with pytest.raises(EOFError):
            sm.load(file)


def test_file_objects_may_move_a_few_bytes_at_a_time_or_fail():
    class Trickle(io.BytesIO):
        def read(self, count):
            return super().read(min(count, 3))

        def write(self, data):
            return super().write(data[:3])

    file = Trickle()
    sm.save(file, [1, 2, 3])
    file.seek(0)
    assert sm.load(file).tolist() == [1, 2, 3]
    file.close()
    with pytest.raises(ValueError, match="closed file"):
        sm.save(file, [1])
    with pytest.raises(TypeError, match="'rb'"):
        sm.load(io.StringIO("text"))
    with pytest.raises(TypeError, match="not int"):
        sm.load(3)


def test_missing_paths_are_os_errors(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        sm.load(tmp_path / "absent.npy")
    with pytest.raises(FileNotFoundError, match="absent"):
        sm.save(tmp_path / "absent" / "x", [1])


@posix_only
def test_links_and_permissions_are_kept(tmp_path):
    link, target, plain = tmp_path / "link.npy", tmp_path / "target", tmp_path / "plain"
    link.symlink_to("target")
    plain.touch()
    sm.save(link, [1])
    assert target.stat().st_mode == plain.stat().st_mode
    target.chmod(0o640)
    with open(target, "rb") as earlier_reader:
        sm.save(link, [2])
        assert np.load(earlier_reader).tolist() == [1]
    assert (link.is_symlink(), stat.S_IMODE(target.stat().st_mode), np.load(target).tolist()) == (True, 0o640, [2])


@posix_only
def test_standard_streams_are_used_directly(tmp_path):
    command = [sys.executable, "-c", "import smelta as sm; sm.save('/dev/stdout', sm.load('/dev/stdin', device='cpu'))"]
    content = numpy_bytes([1, 2])
    assert subprocess.run(command, input=content, stdout=subprocess.PIPE, check=True).stdout == content
    with open(tmp_path / "log", "ab") as log:
        for _ in range(2):
            subprocess.run(command, input=content, stdout=log, check=True)
    assert (tmp_path / "log").read_bytes() == 2 * content


@posix_only
@pytest.mark.parametrize("name", ["save", "savez", "savez_compressed"])
def test_a_read_only_file_is_not_replaced(name):
    code = f"""
        import os, tempfile, smelta._archives
        x = sm.arange(3, device="cpu")
        # The superuser may write any file.
        if os.getuid() == 0:
            os.setuid(65534)
        with tempfile.TemporaryDirectory() as folder:
            path = os.path.join(folder, "kept.npy" if "{name}" == "save" else "kept.npz")
            with open(path, "w") as file:
                file.write("old")
            os.chmod(path, 0o444)
            try:
                sm.{name}(path, x)
            except PermissionError as error:
                print("kept" in str(error), open(path).read(), len(os.listdir(folder)))
    """
    assert run_python(code) == "True old 1"


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak of resident memory from /proc")
@pytest.mark.parametrize("opener", ["sm.load(path + '.npz')['x']", "sm.load(gzip.open(path + '.gz'))"])
def test_an_archive_is_judged_before_it_is_inflated_and_held_once(device, opener, tmp_path):
    host = np.zeros(256 << 20, "uint8")
    if "npz" in opener:
        np.savez_compressed(tmp_path / "x.npz", x=host)
    else:
        with gzip.open(tmp_path / "x.gz", "wb", 1) as file:
            np.save(file, host)
    code = f"""
        import gzip
        path = {str(tmp_path / "x")!r}
        peak = lambda: int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
        sm.eval(sm.asarray([1]))
        before = peak()
        try:
            print({opener}.size >> 20)
        except MemoryError:
            print("refused")
        print((peak() - before) >> 10)
    """
    outcome, growth = run_python(code, SMELTA_DEVICE=device, SMELTA_MEMORY_LIMIT="100M").split()
    assert outcome == "refused" and int(growth) < 32
    outcome, growth = run_python(code, SMELTA_DEVICE=device).split()
    # OpenCL for a CPU has its own copy in the same memory.
    assert outcome == "256" and int(growth) < (1.3 if device == "cpu" else 2.5) * 256
