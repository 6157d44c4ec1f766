// Swaps `count` words with the work-item whose local id differs in the bit `mask`.
#define SWAP_THROUGH_MEMORY(words, count, mask)                                         \
    BARRIER();                                                                          \
    for (int w = 0; w < count; w++) scratch[w * MAX_GROUP_SIZE + LOCAL_ID] = words[w];  \
    BARRIER();                                                                          \
    for (int w = 0; w < count; w++) words[w] = scratch[w * MAX_GROUP_SIZE + (LOCAL_ID ^ mask)]

#ifdef SHUFFLE_WIDTH
#define SWAP(words, count, mask)                                                        \
    if (mask < SHUFFLE_WIDTH) {                                                         \
        for (int w = 0; w < count; w++) words[w] = shuffle_xor(words[w], mask);         \
    } else {                                                                            \
        SWAP_THROUGH_MEMORY(words, count, mask);                                        \
    }
#else
#define SWAP SWAP_THROUGH_MEMORY
#endif

// One pass of a work-item over its share of the row, `unroll` blocks at a time.
#define FOR_EACH_STEP(unroll) \
    _Pragma("unroll 1") for (index_t block = first_block; block < end_block; block += unroll * p.row_items)

// A butterfly over the work-items that share a row: each ends with the total of them all.
#define FOR_EACH_PARTNER(mask) \
    _Pragma("unroll 1") for (u32 mask = (u32)p.row_spacing; mask < (u32)(p.row_spacing * p.row_items); mask <<= 1)

// A kernel with reductions. `p.row_items` work-items share a row, their local ids `p.row_spacing`
// apart: adjacent where memory runs along the row, and far apart where it runs across.
// Each pass folds the row into private totals, which the work-items then combine.
KERNEL void fused($buffers const Parameters p) {
    LOCAL u32 scratch[$scratch_words * MAX_GROUP_SIZE];
#if $split
    const u32 part = (u32)GROUP_ID / (u32)p.part_groups;
#else
    const u32 part = 0;
#endif
    const u32 spacing_bits = LOG2(p.row_spacing), row_bits = LOG2(p.row_items);
    const u32 place_in_row = (LOCAL_ID >> spacing_bits) & ((u32)p.row_items - 1);
    const u32 row_in_group = p.row_spacing > 1 ? LOCAL_ID & ((u32)p.row_spacing - 1) : LOCAL_ID >> row_bits;
    index_t item = ((index_t)GROUP_ID - part * p.part_groups) * (GROUP_SIZE >> row_bits) + row_in_group;

    // A work-item past the last row must still reach the barriers. It has no blocks, and stores nothing.
    const bool has_row = item < p.items;
    const bool leads_row = has_row && place_in_row == 0;
    if (!has_row) item = 0;
    const index_t first_block = part * p.part_blocks + place_in_row;
    const index_t end_block = has_row ? min((part + 1) * p.part_blocks, p.row_blocks) : 0;
$body
}
