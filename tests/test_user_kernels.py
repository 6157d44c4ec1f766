"""`Kernel`: what it checks before a launch, and how it meets arrays."""

import numpy as np
import pytest

import smelta as sm
from support import device_info, run_python, supports

pytestmark = pytest.mark.kernels

AXPY = """
// KERNEL void axpy(a comment is no declaration)
KERNEL void axpy(u32 n, T a, GLOBAL const T* x, /* the result */ GLOBAL T* y) {
    if (GLOBAL_ID < n) y[GLOBAL_ID] += a * x[GLOBAL_ID] + SHIFT;
}
"""
axpy = sm.Kernel(AXPY, "axpy", group_size=32, defines={"T": sm.float32, "SHIFT": 0})


@pytest.fixture
def gpu(device):
    if str(device) == "cpu":
        pytest.skip("the cpu runs no kernels")
    return device


def test_the_cpu_refuses():
    x = sm.zeros(3, dtype=sm.float32, device="cpu")
    for use in (
        lambda: axpy(3, 1.0, x, x, groups=1),
        lambda: sm.Kernel.build_all([axpy], device="cpu"),
        lambda: sm.group.sort(sm.int32).scratch(32, device="cpu"),
    ):
        with pytest.raises(ValueError, match="cpu has no compiler"):
            use()


def test_it_takes_pending_arrays_and_views(gpu):
    base = np.arange(120, dtype="float32").reshape(10, 12)
    x, y = sm.asarray(base, device=gpu) * 2, sm.ones((12, 10), dtype=sm.float32, device=gpu)
    earlier = y + 0
    axpy(120, 0.5, x.T, y, work_items=120)
    np.testing.assert_array_equal(y, base.T + 1)
    np.testing.assert_array_equal(earlier, np.ones((12, 10)))

    expected = np.array(y)
    expected[1::2, 3] += base[1, :6] * 2
    axpy(6, 1, x[1], y[1::2, 3], groups=1)
    np.testing.assert_array_equal(y, expected)


def test_an_array_may_be_read_and_written_or_be_empty(gpu):
    x = sm.arange(40, dtype=sm.float32, device=gpu)
    axpy(40, 1.0, x[::-1], x, work_items=40)
    axpy(0, 1.0, x[:0], sm.zeros(0, dtype=sm.float32, device=gpu), groups=1)
    axpy(40, 1.0, x, x, groups=0)
    assert x.tolist() == [39] * 40


def test_views_that_are_written_may_interleave_but_not_overlap(gpu):
    both = sm.Kernel("KERNEL void k(GLOBAL f32* a, GLOBAL f32* b) { a[0] = 1; b[1] = 2; }", "k", group_size=1)
    x = sm.zeros((3, 2), dtype=sm.float32, device=gpu)
    both(x[:, 0], x[:, 1], groups=1)
    for first, second in [(x[:], x[:]), (x, x[1]), (x[2], x[::-1, 1])]:
        with pytest.raises(ValueError, match="same elements through two parameters"):
            both(first, second, groups=1)
    assert x.tolist() == [[1, 0], [0, 2], [0, 0]]


def test_a_complex_define_is_refused():
    with pytest.raises(TypeError, match="SHIFT is complex"):
        axpy.variant(defines={"SHIFT": 1j})


def test_a_loop_of_launches_copies_and_builds_nothing(gpu):
    x, y = (sm.asarray(np.ones(100, "float32"), device=gpu) for _ in range(2))
    axpy(100, 0.0, x, y, work_items=100)
    before = sm.stats(gpu)
    for factor in range(10):
        axpy.variant(defines={"SHIFT": 0})(100, factor, x, y, work_items=100)
    after = sm.stats(gpu)
    assert (after.launches - before.launches, after.compiles - before.compiles) == (10, 0)
    assert y.tolist() == [46] * 100


def test_variants_are_built_ahead_and_cached_on_disk(gpu, tmp_path):
    code = f"""
        kernels = [sm.Kernel({AXPY!r}, "axpy", group_size=8, defines={{"T": "int", "SHIFT": n}}) for n in range(3)]
        sm.Kernel.build_all(kernels)
        built = sm.stats().compiles
        y = sm.asarray([0], dtype=sm.int32)
        x = sm.asarray([10], dtype=sm.int32)
        for kernel in kernels:
            kernel(1, 2, x, y, work_items=1)
        print(built, sm.stats().compiles, y.item())
    """
    assert run_python(code, SMELTA_DEVICE=gpu, SMELTA_CACHE_DIR=tmp_path) == "3 3 63"
    assert run_python(code, SMELTA_DEVICE=gpu, SMELTA_CACHE_DIR=tmp_path) == "0 0 63"


def test_numbers_of_every_size_arrive(gpu):
    source = """KERNEL void sizes(u8 a, i64 b, f16 c, c64 d, boolean e, i16 f, GLOBAL f32* out) {
        out[0] = a, out[1] = b >> 32, out[2] = widen_half(c), out[3] = d.y, out[4] = e, out[5] = f, out[6] = HALF;
    }"""
    out = sm.zeros(7, dtype=sm.float32, device=gpu)
    sm.Kernel(source, "sizes", group_size=1, defines={"HALF": 0.5})(200, -3 << 32, 1.5, 2j, True, -7, out, groups=1)
    assert out.tolist() == [200, -3, 1.5, 2, 1, -7, 0.5]


def test_the_documented_names_of_the_dialect(gpu):
    source = """
    INLINE u32 first_of(IN_LOCAL const u32* words) { return words[0]; }

    KERNEL void names(GLOBAL i32* extremes, GLOBAL u32* out) {
        LOCAL u32 bits[1];
        if (LOCAL_ID == 0) bits[0] = 0;
        BARRIER();
        atomic_or(bits, 1u << LOCAL_ID);
        atomic_min(extremes, (i32)GLOBAL_ID - 5);
        atomic_max(extremes + 1, (i32)GLOBAL_ID);
        atomic_add(extremes + 2, -1);
        GLOBAL_BARRIER();
        if (GLOBAL_ID > 0) return;
        out[0] = popcount(first_of(bits));
        out[1] = GROUP_COUNT;
        out[2] = mul_hi(out[0], 1u << 31);
        out[3] = round_to_half(as_float(as_uint(1.5f)));
        UNROLL for (int i = 0; i < 2; i++) out[4] += 1;
        DONT_UNROLL for (int i = 0; i < 3; i++) out[4] += 10;
    #if HAS_FLOAT64
        out[5] = (u32)as_double(as_ulong(3.0) + ((u64)1 << 52));
    #endif
    }"""
    extremes, out = sm.zeros(3, dtype=sm.int32, device=gpu), sm.zeros(6, dtype=sm.uint32, device=gpu)
    sm.Kernel(source, "names", group_size=8)(extremes, out, groups=3)
    assert extremes.tolist() == [-5, 23, -24]
    assert out.tolist() == [8, 3, 4, 0x3E00, 32, 6 if supports(gpu, "float64") else 0]


def test_mistakes_are_caught_before_the_launch(gpu):
    x, y = sm.ones(4, dtype=sm.float32, device=gpu), sm.zeros(4, dtype=sm.float32, device=gpu)
    too_large = axpy.variant(group_size=device_info(gpu)["max_group_size"] + 1)
    for kernel, arguments, error, message in [
        (axpy, (4, 1.0, x), TypeError, r"takes 4 arguments \(n, a, x, y\), not 3"),
        (axpy, (4, 1.0, x.astype(sm.int32), y), TypeError, "`x` is an array of float32, and was given one of int32"),
        (axpy, (4, x, x, y), TypeError, "`a` is a number"),
        (axpy, (4, 1.0, x, 0), TypeError, "`y` is an array"),
        (axpy, (4.0, 1.0, x, y), TypeError, "`n` is uint32, and was given 4.0"),
        (axpy, (-1, 1.0, x, y), OverflowError, "-1 is out of range for `n`"),
        (axpy, (4, 1.0, [1.0], y), TypeError, "not list"),
        (axpy, (4, 1.0, x.to_device("cpu"), y), ValueError, "are on cpu and"),
        (axpy, (4, 1.0, x, sm.broadcast_to(y[0], (4,))), ValueError, "read-only"),
        (too_large, (4, 1.0, x, y), ValueError, "work-items"),
        (axpy.variant(primitives={"it": sm.group.rank("int8", scope=4)}), (4, 1.0, x, y), ValueError, "`it`: rank"),
        (axpy.variant(defines={"T": "struct point"}), (4, 1.0, x, y), ValueError, "the parameter `T a`"),
        (sm.Kernel(AXPY, "other"), (x,), ValueError, "has no `KERNEL void other"),
        (sm.Kernel(AXPY * 2, "axpy"), (x,), ValueError, "twice"),
        (sm.Kernel("KERNEL void k(GLOBAL f32* a, GLOBAL f32* b) {}", "k"), (y, y), ValueError, "two parameters"),
        (sm.Kernel("KERNEL void k(u32 a) {}", "k"), (1,), ValueError, "must be an array"),
    ]:
        with pytest.raises(error, match=message):
            kernel(*arguments, groups=1)
    for launch in ({}, {"groups": 1, "work_items": 1}, {"groups": 1 << 31}):
        with pytest.raises((TypeError, ValueError), match="groups"):
            axpy(4, 1.0, x, y, **launch)
    if not supports(gpu, "float64"):
        with pytest.raises(TypeError, match="doesn't have"):
            sm.Kernel.build_all([axpy.variant(defines={"T": sm.float64})], device=gpu)
    assert y.tolist() == [0] * 4


@pytest.mark.parametrize(
    "defines", [{"SHIFT": "0\n#define X"}, {"SHIFT": "0 \\"}, {"SHIFT": "0 /*"}, {"A B": 1}, {"": 1}]
)
def test_a_define_stays_on_its_line(gpu, defines):
    with pytest.raises(ValueError, match=r"within its line|isn't a C identifier"):
        sm.Kernel.build_all([axpy.variant(defines=defines)], device=gpu)


def test_a_build_error_has_the_users_line_number(gpu):
    source = "KERNEL void broken(GLOBAL i32* x) {\n\n    x[0] = no_such_name;\n}"
    kernel = sm.Kernel(source, "broken", group_size=32, primitives={"sort": sm.group.sort(sm.int32)})
    x = sm.ones(1, dtype=sm.int32, device=gpu)
    with pytest.raises(RuntimeError, match=r"broken[:(]3\b.*no_such_name"):
        kernel(x, groups=1)
    assert x.item() == 1
