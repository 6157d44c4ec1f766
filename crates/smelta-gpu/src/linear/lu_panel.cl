// Factors a column-major panel of up to WIDTH columns by partial pivoting, with one group for each matrix.
// A column is brought up to date only at its turn (Crout's order), so each turn reads the panel and writes two columns.
// Pivots count from 1, and from the top of the whole matrix, as LAPACK's do.
typedef struct { View panel; u64 rows, width, first, pivot_count; } Parameters;

// Rows whose loads are in flight together.
#define ROWS_AT_ONCE (sizeof(T) > 8 ? 1 : 2)

// Keeps the larger candidate, and of two that tie, the one in the earlier row.
#define KEEP_BEST(size, row) \
    if ((size) > best_size || ((size) == best_size && (row) < best_row)) best_size = (size), best_row = (row)

KERNEL void lu_panel(GLOBAL T* panel, GLOBAL i32* pivots, const Parameters p) {
    LOCAL T upper[WIDTH][WIDTH], pivot_line[WIDTH];
    LOCAL R sizes[GROUP_SIZE + WIDTH];
    LOCAL u32 places[GROUP_SIZE + WIDTH];
    panel += AT(p.panel, GROUP_ID, 0, 0);
    const u32 rows = p.rows, width = p.width;
    const i64 pitch = p.panel.column;

    T pivot = of_real(0);
    for (u32 j = 0; j < width; j++) {
        // Divide the last column by its pivot, finish this one, and look for the next pivot.
        R best_size = -1;
        u32 best_row = j;
        for (u32 top = j + LOCAL_ID; top < rows; top += ROWS_AT_ONCE * GROUP_SIZE) {
            T earlier[ROWS_AT_ONCE][WIDTH], last[ROWS_AT_ONCE], value[ROWS_AT_ONCE];
            UNROLL for (u32 nth = 0; nth < ROWS_AT_ONCE; nth++) {
                GLOBAL const T* line = panel + (top + nth * GROUP_SIZE < rows ? top + nth * GROUP_SIZE : top);
                UNROLL for (u32 c = 0; c + 2 < WIDTH; c++) earlier[nth][c] = c + 1 < j ? line[c * pitch] : of_real(0);
                last[nth] = j > 0 ? line[(j - 1) * pitch] : of_real(0);
                value[nth] = line[j * pitch];
            }
            UNROLL for (u32 nth = 0; nth < ROWS_AT_ONCE; nth++) {
                const u32 row = top + nth * GROUP_SIZE;
                UNROLL for (u32 c = 0; c + 2 < WIDTH; c++) {
                    if (c + 1 < j) value[nth] = less_product(value[nth], earlier[nth][c], upper[c][j]);
                }
                if (row >= rows) continue;
                if (!is_zero(pivot)) {
                    last[nth] = over(last[nth], pivot);
                    panel[row + (j - 1) * pitch] = last[nth];
                    value[nth] = less_product(value[nth], last[nth], upper[j - 1][j]);
                }
                panel[row + j * pitch] = value[nth];
                KEEP_BEST(pivot_size(value[nth]), row);
            }
        }
        sizes[LOCAL_ID] = best_size;
        places[LOCAL_ID] = best_row;
        GLOBAL_BARRIER();

        // From here a work-item has a column. It helps to find the pivot, swaps the two rows, and finishes the top one.
        const u32 column = LOCAL_ID;
        if (column < WIDTH) {
            UNROLL for (u32 nth = WIDTH; nth < GROUP_SIZE; nth += WIDTH) KEEP_BEST(sizes[nth + column], places[nth + column]);
            sizes[GROUP_SIZE + column] = best_size;
            places[GROUP_SIZE + column] = best_row;
        }
        BARRIER();
        if (column < width) {
            UNROLL for (u32 nth = GROUP_SIZE; nth < GROUP_SIZE + WIDTH; nth++) KEEP_BEST(sizes[nth], places[nth]);
            const T top = panel[j + column * pitch];
            pivot_line[column] = panel[best_row + column * pitch];
            panel[best_row + column * pitch] = top;
            if (column == 0) pivots[GROUP_ID * p.pivot_count + p.first + j] = p.first + best_row + 1;
        }
        BARRIER();
        if (column < width) {
            T value = pivot_line[column];
            for (u32 c = 0; c < (column > j ? j : 0); c++) value = less_product(value, pivot_line[c], upper[c][column]);
            panel[j + column * pitch] = upper[j][column] = value;
        }
        GLOBAL_BARRIER();
        pivot = upper[j][j];
    }
    if (is_zero(pivot)) return;
    panel += (width - 1) * pitch;
    for (u32 row = width + LOCAL_ID; row < rows; row += GROUP_SIZE) panel[row] = over(panel[row], pivot);
}
