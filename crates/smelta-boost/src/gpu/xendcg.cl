// A work-item takes a query, as `objective/ranking.rs` does.

typedef struct { u64 queries, seed, round, has_weights; } Parameters;

KERNEL void xendcg(GLOBAL Slope* slopes, GLOBAL f64* terms, GLOBAL const f64* scores, GLOBAL const f32* labels,
                   GLOBAL const f32* weights, GLOBAL const u32* query_starts, Parameters p) {
    if (GLOBAL_ID >= p.queries) return;
    const u32 start = query_starts[GLOBAL_ID], end = query_starts[GLOBAL_ID + 1];
    u32 state = skip_draws((u32)(p.seed + GLOBAL_ID), (u32)p.round * (end - start));
    f64 most = LOWEST, powers = 0, total = 0;
    for (u32 row = start; row < end; row++) most = fmax(most, scores[row]);
    for (u32 row = start; row < end; row++) {
        state = next_state(state);
        powers += exact_exp(scores[row] - most);
        total += terms[row] = power_of_two((u32)labels[row]) - (f64)short_of(state) / SHORTS;
        slopes[row] = slope_of(0, 0);
    }
    const f64 inverse = 1.0 / fmax(total, EPSILON);
    for (u32 order = 0; order < 3 && end - start > 1; order++) {
        f64 next_total = 0;
        for (u32 row = start; row < end; row++) {
            const f64 share = exact_exp(scores[row] - most) / powers;
            const f64 step = order == 0 ? share - terms[row] * inverse : share * (total - terms[row]);
            const f32 weight = order == 2 && p.has_weights ? weights[row] : 1.0f;
            slopes[row] = slope_of((slopes[row].gradient + (f32)step) * weight, (f32)(share * (1.0 - share)) * weight);
            next_total += terms[row] = step / fmax(1.0 - share, EPSILON);
        }
        total = next_total;
    }
}
