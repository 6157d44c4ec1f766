"""What drivers have got wrong, with their default settings."""

import json
import sys

import pytest

import smelta as sm
from support import assert_same_bits, keys_with_ties, nearest, run_python, stable_order

# The reduced form of what PoCL's optimiser did to the tiled product before version 7. The loop runs at most once, so it
# becomes a condition around the barriers, and every work-item then took the first one's way past `continue`.
BRANCH_AFTER_A_BARRIER = """
KERNEL void guarded(GLOBAL i32* out, u32 rows, u32 columns) {
    LOCAL i32 tile[GROUP_SIZE];
    rows = min(rows, 16u);
    DONT_UNROLL for (u32 first = 0; first < rows; first += 16) {
        BARRIER();
        tile[LOCAL_ID] = LOCAL_ID + 1;
        BARRIER();
        if (LOCAL_ID / 4 >= rows || LOCAL_ID % 4 >= columns) continue;
        if (LOCAL_ID % 4 == 0) {
            out[LOCAL_ID] = tile[31 - LOCAL_ID];
        } else {
            out[32 + LOCAL_ID] = 1;
            if (LOCAL_ID < 30) out[LOCAL_ID] = tile[31 - LOCAL_ID];
        }
    }
}"""


@pytest.mark.kernels
def test_each_work_item_takes_its_own_branch_after_a_barrier(device):
    if device == "cpu":
        pytest.skip("the cpu runs no kernels")
    out = sm.zeros(64, dtype=sm.int32, device=device)
    sm.Kernel(BRANCH_AFTER_A_BARRIER, "guarded", group_size=32)(out, 5, 3, groups=1)
    assert out[:32].tolist() == [32 - item if item // 4 < 5 and item % 4 < 3 else 0 for item in range(32)]


@pytest.mark.kernels
@pytest.mark.parametrize("rows", [12, 3])
def test_a_product_that_fills_part_of_a_tile(device, rows):
    left, right = sm.ones((rows, 12), device=device), sm.ones((12, 12 if rows == 12 else 10), device=device)
    assert (left @ right).tolist() == [[12] * right.shape[1]] * rows


@pytest.mark.kernels
def test_a_stable_order_of_padded_rows_with_ties(device):
    keys = keys_with_ties((3, 257), nearest(device, "float64"))
    assert_same_bits(sm.argsort(sm.asarray(keys, device=device), stable=True), stable_order(keys))


def test_the_list_of_devices_explains_a_workaround(device):
    def listing(*options):
        return run_python(f"import sys, smelta.__main__ as m; sys.argv[1:] = {['devices', *options]}; m.main()")

    (entry,) = (entry for entry in json.loads(listing("--json"))["devices"] if entry["device"] == device)
    is_faulty = not entry["gpu"] and entry["driver"].startswith(("Portable Computing Language", "Oclgrind"))
    assert (entry["workaround"] is not None) == is_faulty
    assert not is_faulty or ("-cl-opt-disable" in entry["workaround"] and entry["workaround"] in listing())


@pytest.mark.skipif(sys.platform != "linux", reason="it calls glibc")
def test_a_program_may_end_with_kernels_queued(device, tmp_path):
    """PoCL compiles at a kernel's first launch, on a thread that crashes if the process ends meanwhile."""
    code = """
        import ctypes
        # The process lingers after the driver's libraries have been torn down.
        libc = ctypes.CDLL(None)
        libc["__cxa_atexit"](libc.usleep, ctypes.c_void_p(500_000), None)
        x = sm.asarray(np.ones((5000, 16), "float32"))
        sm.eval(sm.exp(x) * x, sm.sum(x, axis=0), sm.max(x, axis=1))
        print("queued")
    """
    assert run_python(code, SMELTA_DEVICE=device, SMELTA_CACHE_DIR=tmp_path, POCL_CACHE_DIR=tmp_path) == "queued"
