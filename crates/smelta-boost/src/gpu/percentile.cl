// A group takes a leaf, whose rows are in the order of their residuals, as `objective/percentile.rs` does.

typedef struct { f64 alpha; Scale scale; u64 has_weights; } Parameters;

#define VALUE(nth) residuals[order[nth]]
#define WEIGHT(nth) quantise(0.0f, weights[order[nth]], p.scale).hessian

KERNEL void percentile(GLOBAL f64* results, GLOBAL const f64* residuals, GLOBAL const i64* order, GLOBAL const u32* starts,
                       GLOBAL const f32* weights, Parameters p) {
    LOCAL i64 segments[GROUP_SIZE];
    const u32 last = starts[GROUP_ID + 1] - starts[GROUP_ID] - 1;
    order += starts[GROUP_ID];
    if (!p.has_weights) {
        const f64 from_top = last * (1.0 - p.alpha);
        const u32 nth = last - (u32)from_top;
        if (LOCAL_ID == 0) results[GROUP_ID] = nth == 0 ? VALUE(0) : VALUE(nth) - (VALUE(nth) - VALUE(nth - 1)) * (from_top - (u32)from_top);
    }
    LEAVE_EARLY_IF(!p.has_weights);

    const u32 length = last / GROUP_SIZE + 1, first = LOCAL_ID * length, end = p.has_weights ? min(first + length, last + 1) : 0;
    i64 own = 0, before = 0, total = 0;
    for (u32 nth = first; nth < end; nth++) own += WEIGHT(nth);
    segments[LOCAL_ID] = own;
    BARRIER();
    for (u32 other = 0; other < GROUP_SIZE; other++) {
        if (other == LOCAL_ID) before = total;
        total += segments[other];
    }
    // Only the work-item whose segment passes the threshold goes on.
    const f64 threshold = total * p.alpha;
    if (first < end && (f64)before <= threshold && (end > last || (f64)(before + own) > threshold)) {
        u32 nth = first;
        for (; nth < last && (f64)(before + WEIGHT(nth)) <= threshold; nth++) before += WEIGHT(nth);
        if (nth == 0 || nth == last) results[GROUP_ID] = VALUE(nth);
        else if (weights[order[nth]] < 1.0f) results[GROUP_ID] = VALUE(nth - 1);
        else results[GROUP_ID] = (threshold - before) / WEIGHT(nth) * (VALUE(nth) - VALUE(nth - 1)) + VALUE(nth - 1);
    }
}
