// A binary search for each needle. Every work-item takes the same number of steps.
typedef struct { u64 sorted_offset, length, needle_offset, count, after_ties; } Parameters;

KERNEL void search(GLOBAL const key_order_bits* sorted, GLOBAL const key_order_bits* needles, GLOBAL u64* results,
                   const Parameters p) {
    if (GLOBAL_ID >= p.count) return;
    sorted += p.sorted_offset;
    const key_order_t needle = key_order(needles[p.needle_offset + GLOBAL_ID]);
    Index before = 0;
    for (Index places = (Index)p.length + 1; places > 1; places -= places / 2) {
        const key_order_t there = key_order(sorted[before + places / 2 - 1]);
        if (there < needle || (p.after_ties && there == needle)) before += places / 2;
    }
    results[GLOBAL_ID] = before;
}
