"""A write lands or is refused: through every view that NumPy has, and by every function that writes."""

import io
import threading

import numpy as np
import pytest
import scipy.linalg
import scipy.ndimage

import smelta as sm
from support import assert_matches, calls, counting, random, run_python

# Each takes a namespace, a 4 × 4 matrix of float32, and one of complex64.
CALLS = calls("""
    x[1:]; x[..., None]; x.T; x.mT; x.reshape(-1); x.T.reshape(-1); x.ravel(); x.T.ravel(); x.flatten()
    x[None].squeeze(); xp.ravel(x.T, order="F"); xp.reshape(x.T, -1, order="F"); xp.transpose(x); xp.swapaxes(x, 0, 1)
    xp.moveaxis(x, 0, 1); xp.expand_dims(x, 0); xp.atleast_3d(x); xp.flip(x); xp.fliplr(x); xp.rot90(x); xp.rot90(x, 0)
    xp.trim_zeros(x[0]); xp.split(x, 2)[1]; xp.array_split(x, 3, 1)[1]; xp.hsplit(x, [1])[1]; xp.unstack(x)[1]
    list(x)[2]; xp.roll(x, 0); x.diagonal(); xp.diagonal(x, 1); xp.diag(x); xp.diag(x[0])
    xp.linalg.diagonal(x, offset=-1); xp.linalg.matrix_transpose(x); xp.einsum("ii->i", x); xp.einsum("ij->ji", x)
    xp.einsum("...", x); xp.einsum("ij->i", x); xp.einsum("ij,ij->ij", x, x); xp.einsum("iij->ji", x.reshape(2, 2, 4))
    xp.einsum(x, [0, 0], [0]); xp.linalg.matrix_power(x, 1); xp.diff(x, 0); x.real; xp.real(x); x.imag; xp.imag(x)
    x.conj(); x.conjugate(); xp.conj(x); +x; x.copy(); xp.copy(x); xp.tile(x, 1); z.real; z.imag; xp.real(z)
    xp.imag(z); z.conj(); z.T[1:].imag; z.real[::-1, 1]; z.imag.T.real; xp.einsum("ii->i", z).imag; xp.asarray(x)
    xp.array(x); xp.array(x, copy=False, ndmin=3); xp.ascontiguousarray(x[1:]); xp.ascontiguousarray(x.T)
    x.astype("float32"); x.astype("float32", copy=False); xp.nan_to_num(x); xp.nan_to_num(x, copy=False)
    xp.asarray(x.T, order="F"); xp.broadcast_to(x, (2, 4, 4)); xp.broadcast_arrays(x, x[0])[0]
    xp.meshgrid(x[0], x[1])[0]; xp.meshgrid(x[0], x[1], sparse=True, copy=False)[1]; x[[0, 1]]; x[x.argmax() // 4]
    x[xp.asarray(1)]; x[x > 5]
""")
WRITES = {
    "all": lambda xp, v: v.__setitem__(..., -1),
    "one": lambda xp, v: v.__setitem__((0,) * v.ndim, -2),
    "update": lambda xp, v: v.__imul__(3),
    "indices": lambda xp, v: v.__setitem__([-1, 0], -3),
    "mask": lambda xp, v: v.__setitem__(v.real > 6, -4),
    "at": lambda xp, v: xp.subtract.at(v, [0, 0], 5),
    "put": lambda xp, v: xp.put(v, [-1, 1], [-6, -7]),
    "where": lambda xp, v: xp.add(v, 20, out=v, where=v.real < 9),
}


@pytest.mark.many_kernels
@pytest.mark.parametrize("call", CALLS)
def test_a_write_shows_wherever_it_does_in_numpy(device, call):
    host = np.arange(1, 17, dtype="float32").reshape(4, 4)
    with device:
        sides = [{"xp": xp, "x": xp.array(host), "z": xp.array(host + 1j * host.T)} for xp in (np, sm)]
        for side in sides:
            side["v"] = eval(call, side)
    theirs, ours = sides

    def compare(step):
        for name in "xzv":
            assert_matches(ours[name], theirs[name], label=f"{name} after {step}")

    for side in sides:
        side["x"] += 1
        side["z"][1:] *= 2
    compare("a write to the base")
    for name, write in WRITES.items():
        if theirs["v"].flags.writeable:
            for side in sides:
                write(side["xp"], side["v"])
        else:
            with pytest.raises(ValueError, match="read-only"):
                write(sm, ours["v"])
        compare(name)


def test_the_parts_of_a_complex_array_can_be_set(device):
    z = sm.zeros(3, "complex64", device=device)
    before = z + 0
    z.real, z.imag = [1, 2, 3], np.inf
    z.real += z.real[::-1]
    z[1:].imag = z.real[1:]
    with pytest.raises(IndexError):
        z.real[[7]] = 0
    assert z.tolist() == [complex(4, np.inf), 4 + 4j, 4 + 4j] and before.tolist() == [0, 0, 0]
    assert np.shares_memory(z.real, z) and not np.shares_memory(z.real, z.imag)
    with pytest.raises(TypeError, match="no imaginary part"):
        z.real.imag = 1


def test_a_column_major_array_is_raveled_in_place(device):
    with device:
        arrays = [sm.zeros((2, 3), int, order="F"), sm.array(sm.zeros((2, 3), int), order="F")]
    for x in arrays:
        sm.ravel(x, order="F")[1] = 7
        x.ravel()[0] = 9
        assert x.tolist() == [[0, 0, 0], [7, 0, 0]]


@pytest.mark.parametrize("length", [4, 100_000])
def test_numpys_array_is_a_read_only_snapshot(device, length):
    x = sm.arange(length, dtype="int32", device=device)
    snapshot, copy, converted = np.asarray(x), np.array(x), np.asarray(x, "int64")
    with pytest.raises(ValueError, match="read-only"):
        snapshot[0] = 5
    copy[0] = converted[0] = 5
    x[1] = 9
    x += 1
    assert snapshot[:2].tolist() == [0, 1] and x[:2].tolist() == [1, 10]
    del x
    sm.eval(sm.full(length, 7, "int32", device=device))
    np.testing.assert_array_equal(snapshot, np.arange(length))


def test_a_large_snapshot_on_the_cpu_is_no_copy_and_holds_no_base():
    x = sm.asarray(np.ones(1 << 20), device="cpu")
    assert np.shares_memory(np.asarray(x), np.asarray(x[5:]))
    with counting("cpu") as counts:
        part = np.asarray(x[: 1 << 15])
        del x
    assert counts.bytes == part.nbytes - (8 << 20)


def test_another_library_cannot_write_to_a_copy(device):
    x, out = sm.ones((5, 5), "float32", device=device), sm.zeros((5, 5), "float32", device=device)
    with pytest.raises((ValueError, RuntimeError), match="read-only|writeable"):
        scipy.ndimage.uniform_filter(x, 3, output=out)
    with pytest.raises(TypeError):
        io.BytesIO(bytes(100)).readinto(out)


def test_data_on_the_host_takes_a_write_as_in_numpy(device):
    host = np.zeros(2, int)
    writes = [
        lambda x: np.add.at(host, x, 1),
        lambda x: sm.add.at(host, [0], x[1]),
        lambda x: np.copyto(host, x),
        lambda x: np.put(host, x, 1),
        lambda x: sm.fill_diagonal(host[None], x + 1),
        lambda x: np.add(x, 1, out=host),
        lambda x: host.__iadd__(x),
    ]
    for write in writes:
        results = []
        for x in (np.arange(2), sm.arange(2, device=device)):
            host[...] = 0
            write(x)
            results.append(host.tolist())
        assert results[0] == results[1] != [0, 0]


KEYS = [
    [2, 0, 2, -1, 2],
    ([1, 1, 3], [0, 0, 2]),
    (slice(None, None, -2), [1, 1]),
    ([[0], [0]], None, [1, 1, 2]),
    np.array([True, False, True, True]),
    (1, slice(1, None)),
    (2, 1),
    [],
]
TYPES = [
    ("int32", "int32"),
    ("uint8", "int64"),
    ("int8", "float32"),
    ("float32", "int16"),
    ("float16", "float32"),
    ("bool", "int8"),
]


@pytest.mark.many_kernels
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("target", "source"), TYPES)
@pytest.mark.parametrize("name", ["add", "subtract", "maximum", "minimum"])
def test_at_computes_in_the_common_type_and_converts_the_result(device, name, target, source):
    rng = np.random.default_rng(0)
    for key in KEYS:
        host = rng.integers(0, 9, (3, 4)).astype(target).T
        x = sm.asarray(host.T, device=device).T
        reach = {"uint8": 300, "bool": 2}.get(target, 20)
        values = (rng.integers(-reach, reach, np.shape(host[key])) / (2 if source == "float32" else 1)).astype(source)
        getattr(np, name).at(host, key, values)
        getattr(np, name).at(x, key, sm.asarray(values, device=device))
        assert_matches(x, host, signed_zeros=False, label=str(key))


def test_at_with_values_that_the_target_cannot_hold(device):
    small, half = sm.asarray([5], "uint8", device=device), sm.asarray([-60_000], "float16", device=device)
    sm.minimum.at(small, [0], sm.asarray([256], device=device))
    sm.add.at(half, [0], sm.asarray([70_000], "float32", device=device))
    assert (small.item(), half.item()) == (5, 10_000)
    sm.subtract.at(half, [0], sm.asarray([9999.5], "float32", device=device))
    assert half.item() == 0.5
    with pytest.raises(IndexError, match="index 1 is out of bounds"):
        sm.maximum.at(small, [0, 1], 9)
    assert small.item() == 5


# Each adds 2 to, or at least counts in, element 0 of row `k`.
PARTIAL_WRITES = {
    "add.at": lambda x, k, turn: np.add.at(x, ([k, k], [0, 0]), 1),
    "maximum.at": lambda x, k, turn: np.maximum.at(x, ([k, k], [0, 0]), [2 * turn, 1]),
    "put": lambda x, k, turn: np.put(x.T, k, x[k, 0] + 2),
    "copyto": lambda x, k, turn: np.copyto(x[:, 0], x[k, 0] + 2, where=np.arange(len(x)) == k),
    "where": lambda x, k, turn: np.add(x[:, 0], 2, out=x[:, 0], where=np.arange(len(x)) == k),
    "indices": lambda x, k, turn: x.__setitem__(([k], [0]), x[[k], [0]] + 2),
}


@pytest.mark.parametrize("name", PARTIAL_WRITES)
@pytest.mark.parametrize("dtype", ["float32", "float16", "complex64"])
def test_threads_that_write_their_own_elements_lose_nothing(device, name, dtype):
    if dtype != "float32" and not (device == "cpu" or device.is_gpu):
        pytest.skip("OpenCL for a CPU takes seconds for each sort")
    x, turns = sm.zeros((8, 50), dtype, device=device).real, 500 if device == "cpu" else 40

    def work(k):
        for turn in range(1, turns + 1):
            PARTIAL_WRITES[name](x, k, turn)

    threads = [threading.Thread(target=work, args=(k,)) for k in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert x[:, 0].tolist() == [2 * turns] * 8 and not x[:, 1:].any()


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_a_write_by_indices_takes_no_pass_over_the_array(device, dtype):
    """Such a pass would need a second buffer, for which there is no room."""
    code = f"""
        x = sm.zeros((1000, 4000), "{dtype}")
        sm.eval(x)
        for _ in range(3):
            np.add.at(x, ([1, 1], [0, 0]), 1)
            np.subtract.at(x, (slice(2), [3]), 1)
            np.maximum.at(x.T, ([1], [2]), 4)
            np.put(x.T, [1000], 5)
        print(x[:3, :4].tolist(), sm.stats().peak_bytes < 1.1 * x.nbytes)
    """
    expected = "[[0.0, 5.0, 0.0, -3.0], [6.0, 0.0, 0.0, -3.0], [0.0, 4.0, 0.0, 0.0]] True"
    assert run_python(code, SMELTA_DEVICE=device) == expected


def test_masked_writes_broadcast_and_convert(device):
    host = random((3, 4), "int16")
    x, mask = sm.asarray(host, device=device), np.array([True, False, True, False])
    for target in (host, x):
        np.copyto(target[::-1], target[0] // 2, where=mask)
        np.multiply(target[:, :1], 3, out=target, where=mask[:3, None])
    assert_matches(x, host)


def test_a_library_that_ignores_the_read_only_flag_changes_no_other_value(device):
    x = sm.asarray(np.ones(50_000, "float32"), device=device)
    duplicate, doubled = x.copy(), x * 2
    scipy.linalg.blas.sscal(3, np.asarray(x))
    assert (duplicate[5].item(), doubled[5].item()) == (1, 2)


def test_asking_for_row_major_order_copies_a_transpose(device):
    x = sm.zeros((2, 3), int, device=device)
    copied, same = sm.asarray(x.T, order="C"), sm.asarray(x, order="C")
    copied += 1
    same += 2
    assert x.tolist() == [[2] * 3] * 2


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    "call",
    calls("""
        xp.prod(k, 1, out=o[:1]); xp.sum(h, 1, out=o[:1]); xp.nansum(h, 1, out=o[:1]); xp.var(h * (k - 9), 1, out=o[:1])
        xp.cumsum(h, out=o); xp.cumprod(k, out=o); xp.add.reduce(h, 1, out=o[:1]); xp.multiply.accumulate(k[0], out=o)
        xp.add.reduceat(h[0], [0, 9], out=o[:2])
    """),
)
def test_a_total_is_kept_in_the_type_of_out(device, call):
    hosts = {"k": np.full((1, 30), 10, "int16"), "h": np.full((1, 30), 6e4, "float16"), "o": np.zeros(30, "float32")}
    arrays = {name: sm.asarray(host, device=device) for name, host in hosts.items()}
    eval(call, {"xp": np, **hosts})
    eval(call, {"xp": sm, **arrays})
    np.testing.assert_allclose(arrays["o"], hosts["o"], 1e-5)
