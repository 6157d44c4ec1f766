// Counts a span of values by bin. If the bins fit, it counts in local memory first, where neighbouring work-items have
// their own copies in different banks. `edges` ends with the scale and the margin of smelta_core::Edges.
typedef struct { u64 offset, count, span, bins, log_copies; } Parameters;

#define BATCH 8
#define NO_BIN (~0u)

// Adds to a 64-bit count by halves, as a device may have only 32-bit atomics.
INLINE void add_to(GLOBAL u32* count, u32 more) {
    if (atomic_add(count, more) + more < more) atomic_add(count + 1, 1u);
}

#if HAS_EDGES
typedef struct { Value first, last, scale, margin; } Range;

INLINE u32 bin_of(Value x, u32 bins, Range range, GLOBAL const Value* edges) {
    const bool is_inside = x >= range.first && x <= range.last;
#if IS_EVEN
    const Value guess = ((is_inside ? x : range.first) - range.first) * range.scale, nearest = rint(guess);
    const u32 edge = (u32)nearest;
    bool is_below = guess < nearest;
    if (fabs(guess - nearest) <= range.margin) is_below = x < edges[edge];
    return is_inside ? min(edge - is_below, bins - 1) : NO_BIN;
#else
    u32 bin = 0;
    for (u32 choices = bins; choices > 1; choices -= choices / 2) bin += edges[bin + choices / 2] <= x ? choices / 2 : 0;
    return is_inside ? bin : NO_BIN;
#endif
}
#endif

KERNEL void histogram(GLOBAL const Value* values, GLOBAL const Value* edges, GLOBAL u32* counts, const Parameters p) {
    const u32 bins = (u32)p.bins, count = (u32)min(p.span, p.count - GROUP_ID * p.span);
    values += p.offset + GROUP_ID * p.span;
#if HAS_EDGES
    const Range range = {edges[0], edges[bins], edges[bins + 1], edges[bins + 2]};
#endif
#if TALLIES
    LOCAL u32 tallies[TALLIES];
    const u32 copies = 1u << (u32)p.log_copies, copy = LOCAL_ID & (copies - 1);
    for (u32 at = LOCAL_ID; at < bins * copies; at += GROUP_SIZE) tallies[at] = 0;
    BARRIER();
#endif

    for (u32 first = LOCAL_ID; first < count; first += BATCH * GROUP_SIZE) {
        Value batch[BATCH];
        UNROLL for (u32 i = 0; i < BATCH; i++) batch[i] = first + i * GROUP_SIZE < count ? values[first + i * GROUP_SIZE] : 0;
        UNROLL for (u32 i = 0; i < BATCH; i++) {
#if HAS_EDGES
            const u32 bin = bin_of(batch[i], bins, range, edges);
#else
            const u32 bin = (u64)(i64)batch[i] < bins ? (u32)batch[i] : NO_BIN;
#endif
            if (bin != NO_BIN && first + i * GROUP_SIZE < count) {
#if TALLIES
                atomic_add(tallies + bin * copies + copy, 1u);
#else
                add_to(counts + 2 * (u64)bin, 1);
#endif
            }
        }
    }

#if TALLIES
    BARRIER();
    for (u32 bin = LOCAL_ID; bin < bins; bin += GROUP_SIZE) {
        u32 tally = 0;
        for (u32 nth = 0; nth < copies; nth++) tally += tallies[bin * copies + ((nth + bin) & (copies - 1))];
        if (tally > 0) add_to(counts + 2 * bin, tally);
    }
#endif
}
