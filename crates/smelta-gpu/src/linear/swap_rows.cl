// Makes a panel's swaps, in all but the `swapped` columns from its first on. They touch at most 2 × WIDTH rows, so a team of
// that many work-items takes a column. Each follows the swaps back to what ends in its row, and all move at once.
typedef struct { View matrices; u64 count, columns, first, width, pivot_count, swapped; } Parameters;

KERNEL void swap_rows(GLOBAL T* matrices, GLOBAL const i32* pivots, const Parameters p) {
    const u64 team = GLOBAL_ID / (2 * WIDTH), matrix = team / p.columns;
    const u64 column = team % p.columns + (team % p.columns < p.first ? 0 : p.swapped);
    const i32 first = p.first, width = p.width, nth = LOCAL_ID % WIDTH;
    i32 target = 0, source = 0;
    if (team < p.count && nth < width) {
        pivots += matrix * p.pivot_count + first;
        source = target = LOCAL_ID % (2 * WIDTH) < WIDTH ? first + nth : pivots[nth] - 1;
        UNROLL for (i32 k = WIDTH - 1; k >= 0; k--) {
            const i32 other = k < width ? pivots[k] - 1 : first + k;
            source = source == first + k ? other : source == other ? first + k : source;
        }
    }
    const T value = source != target ? matrices[AT(p.matrices, matrix, source, column)] : of_real(0);
    GLOBAL_BARRIER();
    if (source != target) matrices[AT(p.matrices, matrix, target, column)] = value;
}
