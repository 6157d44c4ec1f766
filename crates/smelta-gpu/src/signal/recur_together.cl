// One recursive filter whose delays are too many for a work-item. A group takes a row, and its work-items share the
// delays, which lie in a ring with a place to spare: the one that all of them read for a sample is not written for it.
// A launch takes the samples from `first` to `end`, and leaves the ring to the next.
typedef struct { u64 offset, initial_offset, has_initial, length, order, first, end; } Parameters;

KERNEL void recur_together(GLOBAL const In* samples, GLOBAL const Out* initial, GLOBAL const Value* table, GLOBAL Value* ring,
                           GLOBAL Out* results, GLOBAL Out* finals, const Parameters p) {
    const u32 order = p.order, places = order + 1;
    const u64 row = GROUP_ID;
    ring += row * places;
    for (u32 k = LOCAL_ID; k < order && p.first == 0; k += GROUP_SIZE) {
        Value z = zero();
        if (p.has_initial) READ_VALUE(z, initial, p.initial_offset + row * order + k);
        ring[k] = z;
    }
    u32 head = p.first % places;
    for (u64 i = row * p.length + p.first; i < row * p.length + p.end; i++, head = head == order ? 0 : head + 1) {
        Value x;
        READ_VALUE(x, samples, p.offset + i);
        GLOBAL_BARRIER();
        const Value y = plus_term(ring[head], table[0], x);
        if (LOCAL_ID == 0) WRITE_VALUE(results, i, y);
        for (u32 k = LOCAL_ID + 1; k <= order; k += GROUP_SIZE) {
            const u32 place = head + k - (head + k > order ? places : 0);
            ring[place] = plus_term(plus_term(k < order ? ring[place] : zero(), table[k], x), table[places + k], y);
        }
    }
    GLOBAL_BARRIER();
    for (u32 k = LOCAL_ID; k < order; k += GROUP_SIZE) {
        const Value z = ring[(head + k) % places];
        WRITE_VALUE(finals, row * order + k, z);
    }
}
