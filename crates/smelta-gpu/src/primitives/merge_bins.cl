// Folds what fold_bins.cl left of each bin into the target, where the walk finds it. A group takes COLUMNS bins, and
// deals the spans to its rows of work-items.
typedef struct { u64 nothing[2], spans; Walk walk; } Parameters;

#define ROWS (GROUP_SIZE / COLUMNS)

KERNEL void merge_bins(GLOBAL Value* target, GLOBAL const Value* partial, const Parameters p) {
    LOCAL Value totals[GROUP_SIZE];
    const u32 bins = (u32)p.walk.size, bin = (u32)GROUP_ID * COLUMNS + LOCAL_ID % COLUMNS;
    union { u64 words[2]; Value whole; } bits = {{p.nothing[0], p.nothing[1]}};
    Value total = bits.whole;
    partial += min(bin, bins - 1);
    UNROLL_BY_8 for (u32 span = LOCAL_ID / COLUMNS; span < (u32)p.spans; span += ROWS) {
        total = fold_combine(total, partial[(u64)span * bins]);
    }
    totals[LOCAL_ID] = total;
    BARRIER();
    if (LOCAL_ID >= COLUMNS || bin >= bins) return;

    UNROLL for (u32 row = 1; row < ROWS; row++) total = fold_combine(total, totals[row * COLUMNS + LOCAL_ID]);
    // Even adding nothing would change the bits of some NaNs.
    bits.whole = total;
    if (bits.words[0] == p.nothing[0] && bits.words[1] == p.nothing[1]) return;
    WALK(p.walk, bin, positions, first_index)
    target[positions[0]] = fold_combine(target[positions[0]], total);
}
