// Counts a span of values by bin. If the bins fit, it counts in local memory first, where neighbouring work-items have
// their own copies in different banks. `edges` ends with the scale and the margin of smelta_core::Edges.
typedef struct { u64 offset, count, span, bins, log_copies; } Parameters;

#define BATCH 8

// Adds to a 64-bit count by halves, as a device may have only 32-bit atomics.
INLINE void add_to(GLOBAL u32* count, u32 more) {
    if (atomic_add(count, more) + more < more) atomic_add(count + 1, 1u);
}

// A guess is sure within that distance from the middle of a bin.
typedef struct { Value first, last, scale, sure; } Extent;

// A value's bin, or `bins` if it has none. With IS_EVEN it is only a guess, which may come with a doubt.
INLINE u32 bin_of(Value x, u32 bins, Extent range, GLOBAL const Value* edges, bool* has_doubt) {
#if !HAS_EDGES
    return (u32)min((u64)(i64)x, (u64)bins);
#elif IS_EVEN
    // Beyond the ends, NaN included, a guess stops half a bin out.
    const Value guess = fmin(fmax((x - range.first) * range.scale, (Value)-0.5f), bins + (Value)0.5f);
    const Value whole = floor(guess);
    *has_doubt |= fabs(guess - whole - (Value)0.5f) >= range.sure;
    return min((u32)(i32)whole, bins);
#else
    u32 bin = 0;
    for (u32 choices = bins; choices > 1; choices -= choices / 2) {
        if (edges[bin + choices / 2] <= x) bin += choices / 2;
    }
    return x >= range.first && x <= range.last ? bin : bins;
#endif
}

#if IS_EVEN
INLINE u32 settled_bin_of(Value x, u32 bins, Extent range, GLOBAL const Value* edges) {
    const bool is_inside = x >= range.first && x <= range.last;
    const u32 nearest = is_inside ? (u32)rint((x - range.first) * range.scale) : 0;
    return is_inside ? min(nearest - (x < edges[nearest]), bins - 1) : bins;
}
#endif

KERNEL void histogram(INPUT_BUFFERS GLOBAL const Value* edges, GLOBAL u32* counts, const Parameters p INPUT_PARAMETERS) {
    const u32 bins = (u32)p.bins, count = (u32)min(p.span, p.count - GROUP_ID * p.span);
    SEEK(p.offset + GROUP_ID * p.span);
#if HAS_EDGES
    const Extent range = {edges[0], edges[bins], edges[bins + 1], (Value)0.5f - edges[bins + 2]};
#else
    const Extent range = {0, 0, 0, 0};
#endif
#if TALLIES
    // The bin past the last takes what has none, which costs less than a branch.
    LOCAL u32 tallies[TALLIES];
    const u32 copies = 1u << (u32)p.log_copies;
    IN_LOCAL u32* own = tallies + (LOCAL_ID & (copies - 1));
    for (u32 at = LOCAL_ID; at < bins * copies + copies; at += GROUP_SIZE) tallies[at] = 0;
    BARRIER();
#define COUNT(bin) atomic_add(own + bin * copies, 1u)
#else
#define COUNT(bin) if (bin < bins) add_to(counts + 2 * (u64)bin, 1)
#endif

    u32 first = LOCAL_ID;
    for (; first + (BATCH - 1) * GROUP_SIZE < count; first += BATCH * GROUP_SIZE) {
        Value batch[BATCH];
        u32 found[BATCH];
        bool has_doubt = false;
        READ_EACH(BATCH, batch[i], first, i * GROUP_SIZE)
        UNROLL for (u32 i = 0; i < BATCH; i++) found[i] = bin_of(batch[i], bins, range, edges, &has_doubt);
#if IS_EVEN
        if (has_doubt) {
            UNROLL for (u32 i = 0; i < BATCH; i++) found[i] = settled_bin_of(batch[i], bins, range, edges);
        }
#endif
        UNROLL for (u32 i = 0; i < BATCH; i++) COUNT(found[i]);
    }
    DONT_UNROLL for (; first < count; first += GROUP_SIZE) {
#if IS_EVEN
        const u32 bin = settled_bin_of(READ(first), bins, range, edges);
#else
        const u32 bin = bin_of(READ(first), bins, range, edges, 0);
#endif
        COUNT(bin);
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
