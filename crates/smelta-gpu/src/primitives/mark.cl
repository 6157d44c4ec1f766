// Packs a mask into bits, and counts those of each tile. A work-item takes 16 marks at once, so tiles are counted from the
// multiple of 16 that is `skipped` before the mask's start.
typedef struct { u64 first_vector, skipped, length; } Parameters;

#define TILE (16 * GROUP_SIZE)

// The four marks in a word, as bits. A byte outside the mask may hold anything.
INLINE u32 bits_of(u32 word) { return ((word & 0x01010101u) * 0x00204081u) >> 21 & 15; }

KERNEL void mark(INPUT_BUFFERS GLOBAL u16* bits, GLOBAL u64* counts, const Parameters p INPUT_PARAMETERS) {
    LOCAL u32 totals[GROUP_SIZE];
    const u64 first = 16 * GLOBAL_ID, end = p.skipped + p.length;
#if IS_PRODUCED
    // Neighbouring work-items compute neighbouring marks, so that their loads coalesce.
    LOCAL_SCRATCH(tile, TILE);
    const u32 last = (u32)min((u64)TILE, end - (u64)GROUP_ID * TILE) - 1;
    SEEK((u64)GROUP_ID * TILE);
    READ_EACH(16, tile[i * GROUP_SIZE + LOCAL_ID], 0, min(i * GROUP_SIZE + LOCAL_ID, last))
    BARRIER();
#define OWN_WORDS ((IN_LOCAL const uint4*)tile)[LOCAL_ID]
#else
#define OWN_WORDS ((GLOBAL const uint4*)input)[p.first_vector + GLOBAL_ID]
#endif
    u32 marks = 0;
    if (first < end) {
        const uint4 words = OWN_WORDS;
        marks = bits_of(words.x) | bits_of(words.y) << 4 | bits_of(words.z) << 8 | bits_of(words.w) << 12;
        if (end - first < 16) marks &= (1u << (u32)(end - first)) - 1;
        if (first == 0) marks &= ~0u << (u32)p.skipped;
    }
    bits[GLOBAL_ID] = (u16)marks;
    fold_scan(popcount(marks), LOCAL_ID, totals);
    if (LOCAL_ID == 0) counts[GROUP_ID] = totals[GROUP_SIZE - 1];
}
