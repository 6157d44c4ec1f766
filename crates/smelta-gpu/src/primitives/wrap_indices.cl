// Turns indices, which may count from the end, into the narrowest keys to sort them by.
typedef struct { u64 offset, count, length; } Parameters;

KERNEL void wrap_indices(GLOBAL const Given* indices, GLOBAL Key* keys, const Parameters p) {
    if (GLOBAL_ID >= p.count) return;
    const i64 given = indices[p.offset + GLOBAL_ID];
    keys[GLOBAL_ID] = (Key)((u64)given + (given < 0 ? p.length : 0));
}
