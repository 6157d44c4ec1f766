// A work-item's sums, made by ordinary arithmetic. Its rows and columns come in runs that are spread
// over the tile, so that neighbouring work-items read neighbouring runs of local memory.

#define TERMS_AT_ONCE 1
#define COLUMN_RUNS (ITEM_COLUMNS / COLUMN_RUN)
#define ROW_RUN_SPACING (ITEMS_DOWN * ROW_RUN)
#define COLUMN_RUN_SPACING (ITEMS_ACROSS * COLUMN_RUN)

// 32 work-items form a patch up to 8 wide, in pairs one above the other. Each then shares both of its runs
// with a close neighbour, which lets a GPU serve twice as many of them at once.
#define PAIR (IS_GPU ? LEAST(ITEMS_DOWN, 2) : 1)
#define PATCH_WIDTH (IS_GPU ? LEAST(ITEMS_ACROSS, 8) : ITEMS_ACROSS)
#define PATCH_PAIRS LEAST(ITEMS_DOWN / PAIR, MOST(16 / PATCH_WIDTH, 1))
#define PATCH (LOCAL_ID / (PAIR * PATCH_WIDTH * PATCH_PAIRS))
#define PATCHES_ACROSS (ITEMS_ACROSS / PATCH_WIDTH)

#define FIRST_ROW \
    (ROW_RUN * (LOCAL_ID % PAIR + PAIR * (LOCAL_ID / (PAIR * PATCH_WIDTH) % PATCH_PAIRS + PATCH / PATCHES_ACROSS * PATCH_PAIRS)))
#define FIRST_COLUMN (COLUMN_RUN * (LOCAL_ID / PAIR % PATCH_WIDTH + PATCH % PATCHES_ACROSS * PATCH_WIDTH))
#define FIRST_TERM 0

// The column of the tile at which a work-item's nth run of sums starts.
#define SUM_COLUMN(nth) (FIRST_COLUMN + (nth) * COLUMN_RUN_SPACING)

typedef struct { RowRun rows[ITEM_ROWS / ROW_RUN]; ColumnRun columns[COLUMN_RUNS]; } Terms;

INLINE void add_products(Sum sums[ITEM_ROWS][ITEM_COLUMNS], const Terms* terms) {
    ALWAYS_UNROLL for (u32 row = 0; row < ITEM_ROWS; row++) {
        ALWAYS_UNROLL for (u32 step = 0; step < ITEM_COLUMNS; step++) {
            // To and fro, so that each operation shares an operand with the one before.
            const u32 column = IS_GPU && row % 2 ? ITEM_COLUMNS - 1 - step : step;
            const Sum x = terms->rows[row / ROW_RUN].at[row % ROW_RUN];
            const Sum y = terms->columns[column / COLUMN_RUN].at[column % COLUMN_RUN];
            sums[row][column] = multiply_add(x, y, sums[row][column]);
        }
    }
}

