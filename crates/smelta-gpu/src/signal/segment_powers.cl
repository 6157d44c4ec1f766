// Sums of the squared magnitudes of segments' transforms. A line is a segment of a complex row or, if IS_PAIRED, two
// neighbouring segments of a real one. Each row has `runs` groups, and each group fills its lines `turns` times.
typedef struct { u64 offset, length, window_offset, width, hop, segments, runs, turns; } Parameters;

// A line's sum is gathered by up to 8 of its team.
#define GATHERERS (TEAM < 8 ? TEAM : 8)

INLINE T point(GLOBAL const Sample* early, GLOBAL const Sample* late, u32 i) {
#if IS_PAIRED
    return number(early[i], late[i]);
#else
    return early[i];
#endif
}

KERNEL void segment_powers(GLOBAL const Sample* samples, GLOBAL const R* window, GLOBAL const T* twiddles, GLOBAL R* results,
                           const Parameters p) {
    LOCAL T memory[LINES * PITCH], shares[GROUP_SIZE];
    const u32 line = ITEM / TEAM, width = p.width, run = (u32)GROUP_ID % (u32)p.runs;
    const Index last = p.segments - 1;
    samples += p.offset + (u32)GROUP_ID / (u32)p.runs * p.length;
    window += p.window_offset;
    R sums[(LENGTH + GROUP_SIZE - 1) / GROUP_SIZE];
    FOR_EACH_POINT(k, LENGTH) sums[turn] = 0;

    DONT_UNROLL for (u32 filling = 0; filling < (u32)p.turns; filling++) {
        const Index segment = (((Index)run * (Index)p.turns + filling) * LINES + line) << IS_PAIRED;
        GLOBAL const Sample *early = samples + min(segment, last) * p.hop, *late = samples + min(segment + 1, last) * p.hop;
        T points[LENGTH / TEAM], centre = of_real(0);
        // The mean is taken about the first point, so that a large offset costs it no digits.
        const T origin = IS_CENTRED ? negative(point(early, late, 0)) : of_real(0);
        FOR_EACH_OF_LINE(i) points[turn] = i < width ? plus(point(early, late, i), origin) : of_real(0);
#if IS_CENTRED
        FOR_EACH_OF_LINE(i) centre = plus(centre, points[turn]);
        shares[ITEM] = centre;
        BARRIER();
        if (ITEM % TEAM < GATHERERS) {
            UNROLL for (u32 k = GATHERERS; k < TEAM; k += GATHERERS) centre = plus(centre, shares[ITEM + k]);
            shares[ITEM] = centre;
        }
        BARRIER();
        centre = of_real(0);
        UNROLL for (u32 k = 0; k < GATHERERS; k++) centre = plus(centre, shares[line * TEAM + k]);
        centre = over_real(centre, -(R)width);
#else
        BARRIER();
#endif
        FOR_EACH_OF_LINE(i) {
            const T z = i < width ? scaled(plus(points[turn], centre), window[i]) : of_real(0);
            POINT(line, i) = number(segment <= last ? z.re : 0, segment + IS_PAIRED <= last ? z.im : 0);
        }
        BARRIER();
        STAGES

        FOR_EACH_POINT(k, LENGTH) {
            if (k >= LENGTH) continue;
            R sum = 0;
            UNROLL_BY_8 for (u32 nth = 0; nth < LINES; nth++) sum += squared_magnitude(POINT(nth, k));
            sums[turn] += sum;
        }
    }
    FOR_EACH_POINT(k, LENGTH) {
        if (k < LENGTH) results[(u64)GROUP_ID * LENGTH + k] = sums[turn];
    }
}
