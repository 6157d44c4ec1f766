"""An array's memory, order, flat form and subclasses, and the scalar types, act as NumPy's do."""

import ctypes
import textwrap

import numpy as np
import pytest

import smelta as sm
from support import assert_matches, calls


def run(code, xp):
    """The value of the last statement, and the array `x` after it."""
    names = {"xp": xp, "x": xp.arange(12, dtype=xp.int32).reshape(3, 4).copy()}
    *statements, last = code.split(" ⇒ ")
    exec("\n".join(statements), names)
    return [value.tolist() if hasattr(value, "tolist") else value for value in (eval(last, names), names["x"])]


PROGRAMS = calls("""
    x.strides; x.T[::-2].strides; x[1:].base is x; x.base; x.flags.c_contiguous; x.T.flags["F"]
    x[:, 1].flags.contiguous; xp.sort(x, kind="quick")
    xp.gradient([-(2.0**62), 0], [-1, 2**63 - 1])
    x.ravel("F"); x.T.ravel("K"); x.T.flatten("A"); x.reshape(2, 6, order="F"); xp.reshape(x.T, -1, "F"); x.tobytes("F")
    x.T.ravel("F")[1] = -1 ⇒ 0; x.copy("F").strides; xp.zeros((2, 3), "i1", "F").strides; xp.asfortranarray(x).strides
    x.astype("i2", order="F").strides; xp.isfortran(x.T); xp.ones_like(x, shape=2); xp.full((2, 2), [1, 2]); bytes(x)
    x.view("u1"); x.view("i8"); x.view(xp.float32).dtype; x[1:, 2:].view("i2"); x.T.view("u4"); x[1, 1].view("u4")
    v = x.view("u1") ⇒ v[0, 1] = 1 ⇒ x[1] += 1 ⇒ v; x.view()[0] = 7 ⇒ 0; y = x + 1 ⇒ x.view("u4")[:] = 0 ⇒ y
    z = xp.asarray([1 + 2j], "c8") ⇒ z.view("f4")[1] = 5 ⇒ z; (x > 4).view("u1"); x.byteswap(); x.getfield("i2", 0)
    x.setfield(1, "u1", 1) ⇒ 0; x.flat[5]; x.T.flat[1::5]; [int(v) for v in x.T.flat]; x.flat[::5] = -1 ⇒ len(x.flat)
    x.T.flat[[1, 2, 3]] = [-1, -2] ⇒ 0; x.flat = [1, 2] ⇒ 0; xp.sum(x.flat); x.item(5); x.item(1, 2); x.T.item((1, 2))
    x.resize(2, 7) ⇒ 0; x.resize((2, 2)) ⇒ 0; x.setflags(write=False) ⇒ x[0].flags.writeable; x.data.tolist()
    x.flags.writeable = False ⇒ x.flags.writeable = True ⇒ x[0] = 1 ⇒ 0; x.sum(0, None, x[0]); x.cumsum(1, out=x)
    x.max(initial=20); x.min(1, where=x > 5, initial=9); x.mean(1, xp.float32, where=x > -1); x.clip(2, 5, x)
    xp.add(x, 1, x); xp.take(x, [-1, 20], mode="clip"); x.take([5], 1, mode="wrap"); x.dot(x[0], out=x[0, :3])
    xp.var(x.astype("f4"), 0, mean=xp.zeros(4, "f4"), keepdims=1) // 1; xp.clip(x, a_min=2, a_max=None); x[0, 0].sum(0)
    xp.lib.stride_tricks.as_strided(x, (2, 3), (4, 4)); xp.lib.stride_tricks.as_strided(x, (3,), (20,))[:] = -1 ⇒ 0
    it = xp.nditer(x.T, ["multi_index"], ["readwrite"]) ⇒ [(it.multi_index, int(v)) for v in it]
    for v in xp.nditer(x, op_flags=["readwrite"]): v[...] = 2 * v ⇒ 0; [int(a + b) for a, b in xp.nditer([x, x[0]])]
    xp.float32(0.1); xp.int8(3.9); xp.uint8(x); xp.float32("1.5"); xp.bool(2); xp.int32(x[1, 1]) + 1; xp.float32()
    isinstance(x[0, 0], xp.int32); isinstance(x[0, 0], xp.int8); x.dtype == xp.int32; x.dtype.type == xp.int32
    xp.issubdtype(xp.float32, xp.floating); xp.issubdtype(x.dtype, xp.int32); xp.dtype(xp.half)
    xp.random.randint(2, 3) ** 100; (x.astype("f4") * xp.random.rand()).dtype; (xp.random.rand() < 2) + True
    xp.maximum(x.astype("f2"), -xp.random.randn()).dtype
    x += xp.random.randint(1, 2) ⇒ isinstance(xp.random.choice(1), int)
    (x * xp.random.default_rng().integers(1)).dtype; (xp.matrix([[1, 2, 3]]) * x); (x.T * xp.matrix([[1], [2], [3]]))
    y = xp.zeros_like(x.T) ⇒ y.ravel("F")[1] = 5 ⇒ y; x.T.astype("i1").strides; xp.array(x.T).strides
    xp.copy(x.T).strides
    xp.multiply(x.astype("u1"), 300, dtype="i4"); xp.subtract(x > 1, x > 2, dtype="i1"); xp.less(x, 2.5, dtype=bool)
    xp.require(x.T, None, "CW").strides; xp.require(x, "i4", ["WRITEABLE"]).fill(1); x.flat > 3; next(xp.nditer(x))
    m = xp.ma.masked_greater(x, 3) ⇒ xp.ma.getmask(m)[0] = True ⇒ m; xp.array([["a", x[0, 1]]]); xp.complex64(1, 2)
    import bisect ⇒ bisect.bisect(x[0], 1.5); xp.testing.assert_equal({"a": x}, {"a": x}); xp.ndarray[int] is None
    xp.finfo(xp.float32).nmant
    with xp.printoptions(precision=2, suppress=True): text = str(x.astype("f4") / 7) ⇒ text
""")


@pytest.mark.parametrize("code", PROGRAMS)
def test_agrees_with_numpy(device, code):
    with device:
        assert run(code, sm) == run(code, np)


MISTAKES = calls("""
    x.T.view("i2"); x[:, :3].view("i8"); x.ravel("Z"); y = x[0] ⇒ x.resize(20); x.setflags(write=False) ⇒ x.fill(0)
    xp.broadcast_to(x, (2, 3, 4)).view("u4").fill(0); x.astype("i1", casting="safe"); xp.uint8(-1); x.argmax((0, 1))
""")


@pytest.mark.parametrize("code", MISTAKES)
def test_mistakes_are_numpys(code):
    with pytest.raises((ValueError, TypeError, OverflowError)) as expected:
        run(code, np)
    with sm.Device("cpu"), pytest.raises(expected.type):
        run(code, sm)


def test_strides_stay_within_the_array_and_overlaps_are_read_only():
    x, strided = sm.arange(4, device="cpu"), sm.lib.stride_tricks.as_strided
    for shape, strides in [((5,), (8,)), ((2,), (-8,)), ((2,), (3,)), ((2**40, 2), (2**62, 8))]:
        with pytest.raises(ValueError, match="as_strided"):
            strided(x, shape, strides)
    with pytest.raises(ValueError, match="read-only"):
        strided(x, (2, 2), (8, 8))[0] = 1


def test_complex_values_become_real_with_numpys_warning(device):
    z, x = sm.asarray([1 + 2j], "complex64", device=device), sm.zeros(1, "float32", device=device)
    for convert in (lambda: z.astype("float32")[0], lambda: float(z[0]), lambda: x.__setitem__(..., z) or x[0]):
        with pytest.warns(np.exceptions.ComplexWarning):
            assert convert() == 1


NESTS = calls("""
    [1, 2.5]; [[s, 1], [2, 3]]; [s, s]; (i, 300); [i, s]; [True, 2]; [[1], [2**63]]; [1, np.float32(2)]
    [np.int32(1), i]
    [s, 1j]; [[], []]; [x[0], x[1]]; [[s, s, s], x[0]]; [0.5, x[0, 0]]; [x[0, 0] > 0, False]
""")


@pytest.mark.parametrize("dtype", [None, "complex64"])
def test_nested_lists_promote_as_in_numpy(dtype):
    def made(xp, nest):
        x = xp.ones((2, 3), "int16")
        return xp.array(eval(nest, {"np": np, "x": x, "s": xp.float32(0.5), "i": xp.int8(3)}), dtype)

    for nest in NESTS:
        with sm.Device("cpu"):
            assert_matches(made(sm, nest), made(np, nest), label=nest)


def test_a_power_of_a_scalar_has_the_bits_of_an_arrays():
    for dtype, values in [("float64", [0.3, -0.0, 7.7, -np.inf]), ("float32", [1.1, -2.3]), ("int16", [-3, 200])]:
        x = sm.asarray(values * 9000, dtype, device="cpu")
        for exponent in (0, 1, 2, 3, 5, 2.0, 0.5, -1.0, 1.5, x[1]):
            for nth in range(len(values)):
                assert_matches(x[nth] ** exponent, (x**exponent)[nth], label=f"{x[nth]} ** {exponent}")


def test_c_code_writes_through_an_address():
    x = sm.zeros(1000, "uint8", device="cpu")
    before, address = x + 1, x[1:].ctypes.data
    x += 2
    ctypes.memset(address, 7, 999)
    assert (x[:2].tolist(), x.sum().item(), before.max().item()) == ([2, 7], 2 + 7 * 999, 1)


def test_a_type_still_stands_for_its_dtype():
    assert (sm.float32.type(0.5), sm.float32.itemsize, sm.int8.kind, str(sm.bool)) == (0.5, 4, "i", "bool")
    assert {sm.float32: 1}[np.dtype("float32")] == 1 and sm.float64 == "float64" and sm.float64 != None  # noqa: E711
    assert np.zeros(1, sm.int16).dtype.type is np.int16


SUBCLASS = """
    class Tagged(xp.ndarray):
        def __new__(cls, values, tag):
            self = xp.asarray(values).view(cls)
            self.tag = tag
            return self

        def __array_finalize__(self, model):
            self.tag = getattr(model, "tag", None)

    t = Tagged(x, "metres")
    t[0] += 1
    made = [t, t[1:], t.T, 2 * t, x - t, xp.sqrt(t), t.sum(0), xp.reshape(t, -1), t.copy(), t > 3, xp.asanyarray(t)]
    made += [xp.asarray(t), t.view(xp.ndarray), xp.concatenate([t, t]), xp.array(t), x[t % 2]]
"""


def test_subclasses(device):
    code = textwrap.dedent(SUBCLASS) + " ⇒ [(type(y) is Tagged, getattr(y, 'tag', 0), int(y.max())) for y in made]"
    with device:
        assert run(code, sm) == run(code, np)
    with pytest.raises(TypeError, match="__array_ufunc__"):
        type("Unit", (sm.ndarray,), {"__array_ufunc__": None})
