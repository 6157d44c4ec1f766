"""The group primitives, called from kernels as a user's would, with guard bytes after their scratch."""

import numpy as np
import pytest

import smelta as sm
from support import FLOATS, INTEGERS, assert_same_bits, device_info, keys_with_ties, require, stable_order, supports

pytestmark = pytest.mark.kernels

GUARD = 64

# Each kernel fills GUARD bytes after its local scratch, and counts those that changed.
FRAME = """
KERNEL void test(GLOBAL K* keys, GLOBAL V* values, GLOBAL u8* spill, GLOBAL u32* damage, u32 count) {
    LOCAL_SCRATCH(scratch, it_LOCAL_BYTES + GUARD);
    for (u32 i = LOCAL_ID; i < GUARD; i += GROUP_SIZE) scratch[it_LOCAL_BYTES + i] = 0xa5;
    BARRIER();
    %s
    BARRIER();
    for (u32 i = LOCAL_ID; i < GUARD; i += GROUP_SIZE) if (scratch[it_LOCAL_BYTES + i] != 0xa5) atomic_add(damage, 1u);
}
"""

FOLD = "keys[GLOBAL_ID] = it(keys[GLOBAL_ID], scratch);"
RANK = "values[GLOBAL_ID] = it(keys[GLOBAL_ID], scratch);"
SORT = """
    K own[ITEMS];
    V carried[ITEMS];
    for (u32 i = 0; i < ITEMS; i++) own[i] = keys[GLOBAL_ID * ITEMS + i], carried[i] = values[GLOBAL_ID * ITEMS + i];
    it(own, WITH(carried) scratch);
    for (u32 i = 0; i < ITEMS; i++) keys[GLOBAL_ID * ITEMS + i] = own[i], values[GLOBAL_ID * ITEMS + i] = carried[i];
"""
JOINT = """
    keys += GROUP_ID * count, values += GROUP_ID * count;
    it(keys, WITH(values) count, scratch, spill + GROUP_ID * (it_GLOBAL_BYTES + GUARD));
"""
JOINT_LOCAL = """
    LOCAL K range[ITEMS];
    LOCAL V carried[ITEMS];
    keys += GROUP_ID * count, values += GROUP_ID * count;
    for (u32 i = LOCAL_ID; i < count; i += GROUP_SIZE) range[i] = keys[i], carried[i] = values[i];
    it(range, WITH(carried) count, scratch);
    for (u32 i = LOCAL_ID; i < count; i += GROUP_SIZE) keys[i] = range[i], values[i] = carried[i];
"""


@pytest.fixture(autouse=True)
def has_compiler(device):
    if str(device) == "cpu":
        pytest.skip("the cpu runs no kernels")


def largest_group(device):
    """Mesa's runtime for the CPU claims large groups, and then builds each kernel for 32."""
    return 32 if "llvmpipe" in device_info(device)["name"] else device_info(device)["max_group_size"]


def run(device, primitive, body, group_size, keys, values, *, items=1, has_values=False):
    """Runs two groups, checks the guards, and gives the keys and the values."""
    if group_size > largest_group(device):
        pytest.skip(f"{device} has no groups of {group_size}")
    source = f"#define WITH(values) {'values,' if has_values else ''}\n" + FRAME % body
    defines = {"K": keys.dtype, "V": values.dtype, "GUARD": GUARD, "ITEMS": items}
    kernel = sm.Kernel(source, "test", group_size=group_size, defines=defines, primitives={"it": primitive})
    spill_bytes = primitive.scratch(group_size, device=device).global_bytes
    spill = sm.full((2, spill_bytes + GUARD), 0xA5, dtype=sm.uint8, device=device)
    damage = sm.zeros(1, dtype=sm.uint32, device=device)
    keys, values = sm.asarray(keys, device=device), sm.asarray(values, device=device)
    kernel(keys, values, spill, damage, keys.shape[-1], groups=2)
    assert damage.item() == 0
    assert (np.asarray(spill)[:, spill_bytes:] == 0xA5).all()
    return np.asarray(keys), np.asarray(values)


def check_sort(device, primitive, body, group_size, shape, key, value, descending, items=1, arrange=lambda x: x):
    require(device, key)
    require(device, value or key)
    keys = keys_with_ties(shape, key)
    values = np.arange(keys.size).reshape(shape).astype(value or "int8")
    got = run(device, primitive, body, group_size, keys, values, items=items, has_values=value is not None)
    order = arrange(stable_order(keys, descending))
    assert_same_bits(got[0], np.take_along_axis(keys, order, -1))
    assert_same_bits(got[1], np.take_along_axis(values, order, -1) if value else values)


@pytest.mark.parametrize(
    ("op", "dtype", "scope", "group_size"),
    [
        ("sum", "int32", "work_group", 64),
        ("sum", "float16", "work_group", 45),
        ("max", "float32", "sub_group", 64),
        ("prod", "complex64", 8, 24),
        ("min", "int64", 16, 64),
        ("min", "uint8", "work_group", 1),
    ],
)
def test_reductions_and_scans(device, op, dtype, scope, group_size):
    width = {"work_group": group_size, "sub_group": 32}.get(scope, scope)
    values = np.random.default_rng(0).integers(1, 4, (2 * group_size // width, width)).astype(dtype)
    if op == "max":
        values[0, 9] = np.nan
    function = {"sum": np.add, "prod": np.multiply, "min": np.minimum, "max": np.maximum}[op]
    running = function.accumulate(values, axis=1, dtype=dtype)
    identity = np.iinfo(dtype).max if op == "min" else {"sum": 0, "prod": 1, "max": -np.inf}[op]
    for primitive, expected in [
        (sm.group.reduce(op, dtype, scope=scope), np.repeat(running[:, -1:], width, axis=1)),
        (sm.group.scan(op, dtype, scope=scope), running),
        (sm.group.scan(op, dtype, scope=scope, exclusive=True), np.insert(running[:, :-1], 0, identity, axis=1)),
    ]:
        np.testing.assert_array_equal(run(device, primitive, FOLD, group_size, values, values)[0], expected)


@pytest.mark.parametrize("algorithm", ["merge", "radix"])
@pytest.mark.parametrize(("nth", "key"), list(enumerate([*INTEGERS, *FLOATS])))
def test_private_sorts(device, algorithm, nth, key):
    """Each type takes another mix of the options."""
    group_size, items = [(64, 4), (32, 1), (40, 3), (7, 5)][nth % 4]
    value, descending, striped = [None, "int16", "complex64"][nth % 3], nth % 2 == 1, nth % 5 < 2
    primitive = sm.group.sort(
        key, items=items, values=value, descending=descending, striped=striped, algorithm=algorithm
    )
    assert not supports(device, key) or primitive.scratch(group_size, device=device).algorithm == algorithm

    def arrange(order):
        return order.reshape(2, items, group_size).transpose(0, 2, 1).reshape(2, -1) if striped else order

    check_sort(device, primitive, SORT, group_size, (2, group_size * items), key, value, descending, items, arrange)


@pytest.mark.parametrize(("striped", "expected"), [(False, [1, 2, 3, 4, 5, 6]), (True, [1, 3, 5, 2, 4, 6])])
def test_blocked_and_striped(device, striped, expected):
    keys = np.array([[5, 1, 4, 2, 6, 3]] * 2, "int32")
    got, _ = run(device, sm.group.sort("int32", items=3, striped=striped), SORT, 2, keys, keys, items=3)
    assert got.tolist() == [expected] * 2


@pytest.mark.parametrize(("nth", "key"), list(enumerate([*INTEGERS, *FLOATS])))
def test_clustered_sorts_and_ranks(device, nth, key):
    scope, width = [("sub_group", 32), (8, 8), (16, 16), (32, 32)][nth % 4]
    value, descending, shape = [None, "int64", None][nth % 3], nth % 2 == 1, (128 // width, width)
    primitive = sm.group.sort(key, values=value, descending=descending, scope=scope)
    check_sort(device, primitive, SORT, 64, shape, key, value, descending)
    keys = keys_with_ties(shape, key)
    _, ranks = run(
        device, sm.group.rank(key, descending=descending, scope=scope), RANK, 64, keys, np.zeros(shape, "u4")
    )
    np.testing.assert_array_equal(ranks, np.argsort(stable_order(keys, descending)))


@pytest.mark.parametrize(
    ("key", "value", "items", "count", "group_size", "options"),
    [
        ("uint8", None, 2049, 2049, 256, {}),
        ("uint8", None, 513, 513, 64, {}),
        ("float32", "int64", 700, 700, 16, {"descending": True}),
        ("float32", None, 600, 257, 16, {"algorithm": "radix"}),
        ("int16", "uint8", 100, 99, 33, {}),
        ("float16", None, 100, 0, 32, {}),
        ("float64", "int32", 301, 301, 8, {"local": True}),
        ("int32", None, 64, 64, 64, {"local": True, "descending": True}),
    ],
)
def test_joint_sorts(device, key, value, items, count, group_size, options):
    primitive = sm.group.joint_sort(key, items, values=value, **options)
    body = JOINT_LOCAL if options.get("local") else JOINT
    check_sort(device, primitive, body, group_size, (2, count), key, value, options.get("descending", False), items)


def test_the_algorithm_follows_the_items_and_the_key_width(device):
    def algorithm(key, items):
        return sm.group.sort(key, items=items).scratch(32, device=device).algorithm

    assert [algorithm("uint8", 7), algorithm("uint8", 8)] == ["merge", "radix"]
    assert [algorithm("int32", 31), algorithm("int32", 32)] == ["merge", "radix"]


@pytest.mark.parametrize(
    ("primitive", "group_size", "reason"),
    [
        (sm.group.sort("complex64"), 32, "complex64 has no order"),
        (sm.group.reduce("min", "complex64"), 32, "min isn't defined for complex64"),
        (sm.group.sort("int32", scope=4), 32, "8, 16 or 32"),
        (sm.group.sort("int32", scope=16), 40, "doesn't divide"),
        (sm.group.sort("int32", scope=16, items=2), 32, "one key for each work-item"),
        (sm.group.sort("int32", scope=16, algorithm="radix"), 32, "radix is for whole work-groups"),
        (sm.group.rank("int32", scope="work_group"), 32, "sub-group or a cluster"),
        (sm.group.sort("int32", items=0), 32, "1 to 256 items, not 0"),
        (sm.group.sort("int32"), 1 << 20, "work-items, not 1048576"),
        (sm.group.joint_sort("int64", 1 << 29, local=True), 32, "bytes of local memory"),
    ],
)
def test_the_query_gives_the_reason(device, primitive, group_size, reason):
    with pytest.raises((ValueError, TypeError), match=reason):
        primitive.scratch(group_size, device=device)
