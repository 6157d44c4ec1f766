// Keeps what a mask marks, given the bits of mark.cl and the running totals of its counts.
typedef struct { u64 skipped, value_offset, room; } Parameters;

#define TILE (16 * GROUP_SIZE)

KERNEL void compact(GLOBAL const u16* bits, GLOBAL const u64* ends, GLOBAL const Value* values, GLOBAL Value* results,
                    const Parameters p) {
    LOCAL u32 totals[GROUP_SIZE];
    const u32 marks = bits[GLOBAL_ID];
    u32 place = fold_scan(popcount(marks), LOCAL_ID, totals) - popcount(marks);
    const u32 count = totals[GROUP_SIZE - 1];
    // Listing the marks first lets neighbouring work-items write neighbouring results.
    LOCAL u16 marked[TILE];
    UNROLL for (u32 i = 0; i < 16; i++) {
        if (marks >> i & 1) marked[place++] = (u16)(16 * LOCAL_ID + i);
    }
    BARRIER();
    const u64 first = ends[GROUP_ID] - count;
    results += first;
    // The room may come from an earlier count, and another library may have written to the mask since.
    for (u32 at = LOCAL_ID; at < count && first + at < p.room; at += GROUP_SIZE) {
        const u64 position = (u64)GROUP_ID * TILE + marked[at] - p.skipped;
#if HAS_VALUES
        results[at] = values[p.value_offset + position];
#else
        results[at] = position;
#endif
    }
}
