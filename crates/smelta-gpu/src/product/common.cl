// What the parts of the tiled product share. A group makes a tile of ROWS by COLUMNS sums, DEPTH terms at
// a time, and each work-item keeps ITEM_ROWS by ITEM_COLUMNS of them in its registers.

#define LEAST(x, y) ((x) < (y) ? (x) : (y))
#define MOST(x, y) ((x) > (y) ? (x) : (y))
// The innermost loops, which pay for unrolling on a CPU too.
#define ALWAYS_UNROLL _Pragma("unroll")

#define ITEMS_DOWN (ROWS / ITEM_ROWS)
#define ITEMS_ACROSS (COLUMNS / ITEM_COLUMNS)

typedef struct { i64 offset, batch_strides[BATCH_RANK]; step_t side_stride, depth_stride; } Factor;

// If the depth is split, the first batch axis counts its parts, of which the last may be shorter.
typedef struct {
    Factor left, right;
    u32 tiles_down, tiles_across, depth, last_depth;
} Factors;

// A row of the left factor's panel or a column of the right one's, and a depth.
typedef struct { u32 side, depth; } Place;

typedef VECTOR(Sum, ROW_RUN, RawRowRun) RowRun;
typedef VECTOR(Sum, COLUMN_RUN, RawColumnRun) ColumnRun;

