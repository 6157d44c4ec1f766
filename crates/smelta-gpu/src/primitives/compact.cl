// Keeps what a mask marks. One launch COUNTS each tile's marks, and the next takes the running totals of those counts.
// A work-item reads 16 marks at once, so tiles are counted from the multiple of 16 that is `skipped` before the mask's
// start.
typedef struct { u64 first_vector, skipped, length, value_offset; } Parameters;

#define TILE (16 * GROUP_SIZE)

// The four marks in a word, as bits. A byte outside the mask may hold anything.
INLINE u32 bits_of(u32 word) { return ((word & 0x01010101u) * 0x00204081u) >> 21 & 15; }

KERNEL void compact(GLOBAL const uint4* mask, GLOBAL u64* ends, GLOBAL const Value* values, GLOBAL Value* results,
                    const Parameters p) {
    LOCAL u32 totals[GROUP_SIZE];
    const u64 first = 16 * GLOBAL_ID, end = p.skipped + p.length;
    u32 marks = 0;
    if (first < end) {
        const uint4 words = mask[p.first_vector + GLOBAL_ID];
        marks = bits_of(words.x) | bits_of(words.y) << 4 | bits_of(words.z) << 8 | bits_of(words.w) << 12;
        if (end - first < 16) marks &= (1u << (u32)(end - first)) - 1;
        if (first == 0) marks &= ~0u << (u32)p.skipped;
    }
    u32 place = fold_scan(popcount(marks), LOCAL_ID, totals) - popcount(marks);
    const u32 count = totals[GROUP_SIZE - 1];
#if COUNTS
    if (LOCAL_ID == 0) ends[GROUP_ID] = count;
#else
    // Listing the marks first lets neighbouring work-items write neighbouring results.
    LOCAL u16 marked[TILE];
    UNROLL for (u32 i = 0; i < 16; i++) {
        if (marks >> i & 1) marked[place++] = (u16)(16 * LOCAL_ID + i);
    }
    BARRIER();
    results += ends[GROUP_ID] - count;
    for (u32 at = LOCAL_ID; at < count; at += GROUP_SIZE) {
        const u64 position = (u64)GROUP_ID * TILE + marked[at] - p.skipped;
#if HAS_VALUES
        results[at] = values[p.value_offset + position];
#else
        results[at] = position;
#endif
    }
#endif
}
