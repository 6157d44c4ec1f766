// Each group's share of the drawn rows' sums, or of the largest magnitudes among all the slopes, as bits.

typedef struct { u64 count, first_slope; Scale scale; u64 finds_largest, uses_bag; } Parameters;

INLINE Sums combine(Sums one, Sums other, bool finds_largest) {
    return finds_largest ? sums_of(max(one.gradient, other.gradient), max(one.hessian, other.hessian)) : plus(one, other);
}

KERNEL void totals(GLOBAL Sums* results, GLOBAL const Slope* slopes, GLOBAL const u32* bag, Parameters p) {
    LOCAL Sums partial[GROUP_SIZE];
    Sums total = sums_of(0, 0);
    for (u64 nth = GLOBAL_ID; nth < p.count; nth += (u64)GROUP_COUNT * GROUP_SIZE) {
        const Slope slope = slopes[p.first_slope + (p.uses_bag ? bag[nth] : nth)];
        const Sums sizes = sums_of(as_uint(slope.gradient) & 0x7fffffff, as_uint(HESSIAN(slope)) & 0x7fffffff);
        total = combine(total, p.finds_largest ? sizes : quantise(slope.gradient, HESSIAN(slope), p.scale), p.finds_largest);
    }
    partial[LOCAL_ID] = total;
    for (u32 distance = GROUP_SIZE / 2; distance > 0; distance /= 2) {
        BARRIER();
        if (LOCAL_ID < distance) partial[LOCAL_ID] = total = combine(total, partial[LOCAL_ID + distance], p.finds_largest);
    }
    if (LOCAL_ID == 0) results[GROUP_ID] = total;
}
