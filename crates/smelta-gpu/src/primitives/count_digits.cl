// Counts the digits of a span of one row, for PASSES passes of a radix sort from `shift` on.
// With LOOKS_BACK they are added to counts[row][pass][digit]; without, they are counts[row][digit][span].
typedef struct { u64 key_offset, length, span, spans, shift; } Parameters;

#define BATCH 8

KERNEL void count_digits(GLOBAL const key_order_bits* keys, GLOBAL Index* counts, const Parameters p) {
    // Neighbouring work-items count in different copies, which lie in different banks.
    LOCAL u32 tallies[PASSES * 256 * COPIES];
    for (u32 at = LOCAL_ID; at < PASSES * 256 * COPIES; at += GROUP_SIZE) tallies[at] = 0;
    BARRIER();

    const u32 row = (u32)GROUP_ID / (u32)p.spans, nth = (u32)GROUP_ID % (u32)p.spans;
    const u32 count = (u32)min(p.span, p.length - nth * p.span), shift = LOOKS_BACK ? 0 : (u32)p.shift;
    keys += p.key_offset + row * p.length + nth * p.span;
    for (u32 first = LOCAL_ID; first < count; first += BATCH * GROUP_SIZE) {
        key_order_bits batch[BATCH];
        UNROLL for (u32 i = 0; i < BATCH; i++) batch[i] = first + i * GROUP_SIZE < count ? keys[first + i * GROUP_SIZE] : 0;
        UNROLL for (u32 i = 0; i < BATCH; i++) {
            if (first + i * GROUP_SIZE >= count) break;
            const key_order_t order = key_order(batch[i]) >> shift;
            UNROLL for (u32 pass = 0; pass < PASSES; pass++) {
                atomic_add(tallies + (pass * 256 + ((u32)(order >> 8 * pass) & 255)) * COPIES + LOCAL_ID % COPIES, 1u);
            }
        }
    }
    BARRIER();

    for (u32 at = LOCAL_ID; at < PASSES * 256; at += GROUP_SIZE) {
        u32 tally = 0;
        UNROLL for (u32 copy = 0; copy < COPIES; copy++) tally += tallies[at * COPIES + (copy + at * COPIES / 32) % COPIES];
#if LOOKS_BACK
        if (tally > 0) atomic_add(counts + (u64)row * (PASSES * 256) + at, tally);
#else
        counts[((u64)row * 256 + at) * p.spans + nth] = tally;
#endif
    }
}
