// A group takes a query. Each row adds up its own pairs, in the order that `objective/ranking.rs` meets them.

typedef struct { f64 sigmoid, reach, steps_per_unit; u64 steps, truncation, normalises, has_weights; } Parameters;

// An integer that is ordered as the score is, so that the ranks are a permutation whatever the scores.
INLINE i64 order_of(f64 score) {
    const i64 bits = as_ulong(score + 0.0);
    return bits < 0 ? bits ^ 0x7fffffffffffffff : bits;
}

KERNEL void lambdarank(GLOBAL Slope* slopes, GLOBAL u32* order, GLOBAL f64* pulls, GLOBAL const f64* scores, GLOBAL const f32* labels,
                       GLOBAL const f32* weights, GLOBAL const u32* query_starts, GLOBAL const f64* gains, GLOBAL const f64* discounts,
                       GLOBAL const f64* inverse_best, GLOBAL const f64* sigmoids, Parameters p) {
    const u32 start = query_starts[GROUP_ID], count = query_starts[GROUP_ID + 1] - start, top = min(count, (u32)p.truncation);
    order += start;
    pulls += start;
    for (u32 row = start + LOCAL_ID; row < start + count; row += GROUP_SIZE) {
        const i64 own = order_of(scores[row]);
        u32 rank = 0;
        for (u32 other = start; other < start + count; other++) rank += order_of(scores[other]) > own || (order_of(scores[other]) == own && other < row);
        order[rank] = row;
    }
    GLOBAL_BARRIER();

    const bool normalises_pairs = p.normalises && scores[order[0]] != scores[order[count - 1]];
    for (u32 rank = LOCAL_ID; rank < count; rank += GROUP_SIZE) {
        const u32 row = order[rank];
        Slope slope = slope_of(0, 0);
        f64 pull = 0;
        for (u32 other_rank = 0; other_rank < (rank < top ? count : top); other_rank++) {
            const u32 other = order[other_rank];
            if (labels[other] == labels[row]) continue;
            const u32 high = labels[row] > labels[other] ? row : other, low = row + other - high;
            const f64 gap = scores[high] - scores[low], gain = gains[(u32)labels[high]] - gains[(u32)labels[low]];
            f64 change = gain * fabs(discounts[rank] - discounts[other_rank]) * inverse_best[GROUP_ID];
            if (normalises_pairs) change /= 0.01f + fabs(gap);
            const f64 chance = sigmoids[(u32)fmin(fmax((gap + p.reach) * p.steps_per_unit, 0.0), (f64)(p.steps - 1))];
            const f64 lambda = chance * (-p.sigmoid * change);
            slope.gradient += row == high ? (f32)lambda : -(f32)lambda;
            slope.hessian += (f32)(chance * (1.0 - chance) * (p.sigmoid * p.sigmoid * change));
            if (other_rank > rank) pull -= 2.0 * lambda;
        }
        slopes[row] = slope;
        pulls[rank] = pull;
    }
    GLOBAL_BARRIER();

    f64 total = 0;
    for (u32 rank = 0; rank < top; rank++) total += pulls[rank];
    const f64 factor = p.normalises && total > 0 ? exact_log2(1.0 + total) / total : 1.0;
    for (u32 row = start + LOCAL_ID; row < start + count; row += GROUP_SIZE) {
        const f32 weight = p.has_weights ? weights[row] : 1.0f;
        slopes[row] = slope_of((f32)(slopes[row].gradient * factor) * weight, (f32)(slopes[row].hessian * factor) * weight);
    }
}
