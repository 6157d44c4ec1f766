// Counts the digits of a span of one row, for PASSES passes of a radix sort from `shift` on.
// With LOOKS_BACK they are added to counts[row][pass][digit]; without, they are counts[row][digit][span].
typedef struct { u64 key_offset, length, span, spans, shift; } Parameters;

#define BATCH 8

INLINE void tally(IN_LOCAL u32* tallies, key_order_t order) {
    UNROLL for (u32 pass = 0; pass < PASSES; pass++) {
        atomic_add(tallies + pass * 256 + ((u32)(order >> 8 * pass) & 255), 1u);
    }
}

KERNEL void count_digits(INPUT_BUFFERS GLOBAL Index* counts, const Parameters p INPUT_PARAMETERS) {
    LOCAL u32 tallies[PASSES * 256];
    for (u32 at = LOCAL_ID; at < PASSES * 256; at += GROUP_SIZE) tallies[at] = 0;
    BARRIER();

    const u32 row = (u32)GROUP_ID / (u32)p.spans, nth = (u32)GROUP_ID % (u32)p.spans;
    const u32 count = (u32)min(p.span, p.length - nth * p.span), shift = LOOKS_BACK ? 0 : (u32)p.shift;
    SEEK(p.key_offset + row * p.length + nth * p.span);
    u32 first = LOCAL_ID;
    for (; first + (BATCH - 1) * GROUP_SIZE < count; first += BATCH * GROUP_SIZE) {
        key_order_bits batch[BATCH];
        READ_EACH(BATCH, batch[i], first, i * GROUP_SIZE)
        UNROLL for (u32 i = 0; i < BATCH; i++) tally(tallies, key_order(batch[i]) >> shift);
    }
    DONT_UNROLL for (; first < count; first += GROUP_SIZE) tally(tallies, key_order(READ(first)) >> shift);
    BARRIER();

    for (u32 at = LOCAL_ID; at < PASSES * 256; at += GROUP_SIZE) {
#if LOOKS_BACK
        if (tallies[at] > 0) atomic_add(counts + (u64)row * (PASSES * 256) + at, tallies[at]);
#else
        counts[((u64)row * 256 + at) * p.spans + nth] = tallies[at];
#endif
    }
}
