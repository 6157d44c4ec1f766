// A work-item's float64 sums, made by NVIDIA's matrix units, which round as fma does.
//
// One instruction multiplies a warp's 16 by 4 terms with its 4 by 8. Lane 4g + t gives term t of the rows g
// and g + 8 and of the column g, and holds the columns 2t and 2t + 1 of those rows. Which rows and columns
// those are is ours to say: two instructions share 16 columns, so that all that a lane needs comes in pairs.

#define TERMS_AT_ONCE 4
#define COLUMN_RUNS (ITEM_COLUMNS / 4)
#define ROW_RUN_SPACING 16
#define COLUMN_RUN_SPACING 16

#define WARPS_ACROSS (ITEMS_ACROSS / 4)
#define WARP_COLUMN (LOCAL_ID / 32 % WARPS_ACROSS * 4 * ITEM_COLUMNS)
#define FIRST_ROW (LOCAL_ID / 32 / WARPS_ACROSS * 8 * ITEM_ROWS + LOCAL_ID % 32 / 4 * 2)
#define FIRST_COLUMN (WARP_COLUMN + LOCAL_ID % 32 / 4 * 2)
#define FIRST_TERM (LOCAL_ID % 4)

#define SUM_COLUMN(nth) (WARP_COLUMN + LOCAL_ID % 4 * 4 + (nth) / 2 * 16 + (nth) % 2 * 2)

typedef struct { RowRun rows[ITEM_ROWS / 2]; ColumnRun columns[COLUMN_RUNS]; } Terms;

INLINE void add_products(Sum sums[ITEM_ROWS][ITEM_COLUMNS], const Terms* terms) {
    UNROLL for (u32 row = 0; row < ITEM_ROWS; row += 2) {
        UNROLL for (u32 nth = 0; nth < 2 * COLUMN_RUNS; nth++) {
            const u32 column = nth / 2 * 4 + nth % 2;
            asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
                : "+d"(sums[row][column]), "+d"(sums[row][column + 2]),
                  "+d"(sums[row + 1][column]), "+d"(sums[row + 1][column + 2])
                : "d"(terms->rows[row / 2].at[0]), "d"(terms->rows[row / 2].at[1]),
                  "d"(terms->columns[nth / 2].at[nth % 2]));
        }
    }
}

