// Turns LAPACK's pivots into the order of the rows and its parity. Each row follows the swaps back to where it was.
typedef struct { u64 count, rows, pivot_count; } Parameters;

KERNEL void row_order(GLOBAL const i32* pivots, GLOBAL i64* order, GLOBAL boolean* is_odd, const Parameters p) {
    if (GLOBAL_ID >= p.count) return;
    const u64 matrix = GLOBAL_ID / p.rows;
    pivots += matrix * p.pivot_count;
    i32 source = GLOBAL_ID % p.rows, swaps = 0;
    for (i32 k = p.pivot_count - 1; k >= 0; k--) {
        const i32 other = pivots[k] - 1;
        source = source == k ? other : source == other ? k : source;
        swaps += other != k;
    }
    order[GLOBAL_ID] = source;
    if (GLOBAL_ID % p.rows == 0) is_odd[matrix] = swaps % 2;
}
