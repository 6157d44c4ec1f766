// A group marks the rows that GOSS keeps of one part, and weighs up those that it draws, as `sampling.rs` does.

typedef struct { u32 top, others; f32 factor; u32 unused; } Quotas;
typedef struct { u64 rows, classes, part; Quotas usual, last; } Parameters;
enum { DROPPED, DRAWN, LARGE };

KERNEL void goss(GLOBAL u8* marks, GLOBAL Slope* slopes, GLOBAL u32* sizes, GLOBAL u32* generators, Parameters p) {
    LOCAL u32 counts[256];
    LOCAL u8 fates[BLOCK];
    const u32 start = GROUP_ID * p.part, end = min(start + p.part, p.rows);
    const Quotas quotas = end == p.rows ? p.last : p.usual;
    for (u32 row = start + LOCAL_ID; row < end; row += GROUP_SIZE) {
        f32 size = 0;
        for (u32 nth = 0; nth < p.classes; nth++) size += fabs(slopes[nth * p.rows + row].gradient * slopes[nth * p.rows + row].hessian);
        sizes[row] = as_uint(size);
    }

    // The least of the large sizes, a byte at a time.
    u32 least = 0, rank = quotas.top;
    for (i32 shift = 24; shift >= 0; shift -= 8) {
        for (u32 digit = LOCAL_ID; digit < 256; digit += GROUP_SIZE) counts[digit] = 0;
        BARRIER();
        for (u32 row = start + LOCAL_ID; row < end; row += GROUP_SIZE)
            if (sizes[row] >> shift >> 8 == least) atomic_add(&counts[sizes[row] >> shift & 255], 1u);
        BARRIER();
        u32 digit = 255;
        while (counts[digit] < rank) rank -= counts[digit--];
        least = least << 8 | digit;
        BARRIER();
    }

    // Each draw's chance depends on those before it, so one work-item makes them all.
    i64 wanted = (i64)quotas.others * SHORTS, candidates = end - start - quotas.top;
    for (u32 first = start; first < end; first += BLOCK) {
        const u32 count = min(end - first, (u32)BLOCK);
        for (u32 nth = LOCAL_ID; nth < count; nth += GROUP_SIZE) fates[nth] = sizes[first + nth] >= least ? LARGE : DROPPED;
        BARRIER();
        if (LOCAL_ID == 0) {
            u32 state = generators[first / BLOCK];
            UNROLL_BY_8 for (u32 nth = 0; nth < count; nth++) {
                const bool is_candidate = fates[nth] != LARGE;
                state = is_candidate ? next_state(state) : state;
                const bool is_drawn = is_candidate & (short_of(state) * candidates < wanted);
                wanted -= is_drawn ? SHORTS : 0;
                candidates -= is_candidate;
                if (is_drawn) fates[nth] = DRAWN;
            }
            generators[first / BLOCK] = state;
        }
        BARRIER();
        for (u32 row = first + LOCAL_ID; row < first + count; row += GROUP_SIZE) {
            marks[row] = fates[row - first] != DROPPED;
            for (u32 nth = 0; nth < p.classes && fates[row - first] == DRAWN; nth++) {
                GLOBAL Slope* slope = slopes + nth * p.rows + row;
                *slope = slope_of(slope->gradient * quotas.factor, slope->hessian * quotas.factor);
            }
        }
    }
}
