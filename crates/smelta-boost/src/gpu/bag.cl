// Marks the rows that bagging draws, as `sampling.rs` does. A work-item skips ahead to a run of its block's draws.

typedef struct { u64 rows, seed, draw, negative_limit, positive_limit; } Parameters;

KERNEL void bag(GLOBAL u8* marks, GLOBAL const f32* labels, Parameters p) {
    const u64 first = GLOBAL_ID * RUN, block = first / BLOCK;
    if (first >= p.rows) return;
    u32 state = skip_draws((u32)(p.seed + block), (u32)(p.draw * min(p.rows - block * BLOCK, (u64)BLOCK) + first % BLOCK));
    for (u64 row = first; row < first + RUN && row < p.rows; row++) {
        state = next_state(state);
        marks[row] = short_of(state) < (p.positive_limit != p.negative_limit && labels[row] > 0 ? p.positive_limit : p.negative_limit);
    }
}
