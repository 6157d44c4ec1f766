// The tiled matrix product.

#define LEFT_PITCH (ROWS + PADDING)
#define RIGHT_PITCH (COLUMNS + PADDING)
#define PANELS (DEPTH * (LEFT_PITCH + RIGHT_PITCH))
// Tiles are taken down bands of this many, so that groups which run together share their panels in the cache.
#define BAND 8u

INLINE void read_terms(Terms* terms, IN_LOCAL const Sum* panels, u32 term) {
    IN_LOCAL const Sum* rows = panels + (FIRST_TERM + term) * LEFT_PITCH + FIRST_ROW;
    IN_LOCAL const Sum* columns = panels + DEPTH * LEFT_PITCH + (FIRST_TERM + term) * RIGHT_PITCH + FIRST_COLUMN;
    ALWAYS_UNROLL for (u32 run = 0; run < ITEM_ROWS / ROW_RUN; run++)
        terms->rows[run].raw = *(IN_LOCAL const RawRowRun*)(rows + run * ROW_RUN_SPACING);
    ALWAYS_UNROLL for (u32 run = 0; run < COLUMN_RUNS; run++)
        terms->columns[run].raw = *(IN_LOCAL const RawColumnRun*)(columns + run * COLUMN_RUN_SPACING);
}

// Mesa 22 loses an assignment of the whole struct.
INLINE void copy_terms(Terms* to, const Terms* from) {
    ALWAYS_UNROLL for (u32 run = 0; run < ITEM_ROWS / ROW_RUN; run++) to->rows[run].raw = from->rows[run].raw;
    ALWAYS_UNROLL for (u32 run = 0; run < COLUMN_RUNS; run++) to->columns[run].raw = from->columns[run].raw;
}

// Writes those of a work-item's sums that are in the slab of rows that starts at `first_row`.
INLINE void write_slab(IN_LOCAL Sum* slab, Sum sums[ITEM_ROWS][ITEM_COLUMNS], u32 first_row) {
    ALWAYS_UNROLL for (u32 nth = 0; nth < ITEM_ROWS; nth++) {
        const u32 row = FIRST_ROW + nth / ROW_RUN * ROW_RUN_SPACING + nth % ROW_RUN - first_row;
        if (row >= SLAB_ROWS) continue;
        ALWAYS_UNROLL for (u32 run = 0; run < ITEM_COLUMNS / COLUMN_RUN; run++) {
            ColumnRun some;
            ALWAYS_UNROLL for (u32 each = 0; each < COLUMN_RUN; each++) some.at[each] = sums[nth][run * COLUMN_RUN + each];
            *(IN_LOCAL RawColumnRun*)(slab + row * RIGHT_PITCH + SUM_COLUMN(run)) = some.raw;
        }
    }
}

KERNEL void product(GLOBAL const Element* left, GLOBAL const Element* right, $buffers const Factors f, const Parameters p) {
    LOCAL __attribute__((aligned(16))) Sum memory[MOST(BUFFERS * PANELS, SLAB_ROWS * RIGHT_PITCH)];

    const u32 tile = (u32)GROUP_ID % (f.tiles_down * f.tiles_across);
    const u32 band = tile / (BAND * f.tiles_across), in_band = tile % (BAND * f.tiles_across);
    const u32 band_height = min(BAND, f.tiles_down - band * BAND);
    const index_t tile_row = (index_t)(band * BAND + in_band % band_height) * ROWS;
    const index_t tile_column = (index_t)(in_band / band_height) * COLUMNS;
    const u32 rows = min($rows - tile_row, (index_t)ROWS), columns = min($columns - tile_column, (index_t)COLUMNS);

    index_t item = (u32)GROUP_ID / (f.tiles_down * f.tiles_across);
$batch
    i64 left_start = f.left.offset + (i64)tile_row * f.left.side_stride + left_distance(left_first(), f.left);
    i64 right_start = f.right.offset + (i64)tile_column * f.right.side_stride + right_distance(right_first(), f.right);
    UNROLL for (u32 axis = 0; axis < BATCH_RANK; axis++) {
        left_start += batch[axis] * f.left.batch_strides[axis];
        right_start += batch[axis] * f.right.batch_strides[axis];
    }
    left += left_start;
    right += right_start;

    // The last panels, which may be short, go first. The loop then has no depth to check.
    const u32 depth = batch[0] + 1 == p.extent0 ? f.last_depth : f.depth;
    const u32 whole_panels = (depth - 1) / DEPTH, rest = depth - whole_panels * DEPTH;
    left_run left_runs[left_TURNS] = {0};
    right_run right_runs[right_TURNS] = {0};
    left_fetch(left_runs, left + (i64)(depth - rest) * f.left.depth_stride, f.left, rows, rest);
    right_fetch(right_runs, right + (i64)(depth - rest) * f.right.depth_stride, f.right, columns, rest);
    left_put(memory, left_runs, rest);
    right_put(memory + DEPTH * LEFT_PITCH, right_runs, rest);
    if (whole_panels > 0) {
        left_fetch(left_runs, left, f.left, rows, DEPTH);
        right_fetch(right_runs, right, f.right, columns, DEPTH);
    }
    BARRIER();

    const Sum zero = ZERO;
    Sum sums[ITEM_ROWS][ITEM_COLUMNS];
    ALWAYS_UNROLL for (u32 nth = 0; nth < ITEM_ROWS * ITEM_COLUMNS; nth++) sums[nth / ITEM_COLUMNS][nth % ITEM_COLUMNS] = zero;

    // Each step's terms are read during the step before, even across the barrier.
    u32 panels = 0;
    Terms terms, next;
    read_terms(&terms, memory, 0);
    DONT_UNROLL for (u32 panel = 0; panel <= whole_panels; panel++) {
        UNROLL for (u32 term = TERMS_AT_ONCE; term < DEPTH; term += TERMS_AT_ONCE) {
            read_terms(&next, memory + panels, term);
            add_products(sums, &terms);
            copy_terms(&terms, &next);
        }
#if BUFFERS == 1
        BARRIER();
#else
        panels = PANELS - panels;
#endif
        left_put(memory + panels, left_runs, DEPTH);
        right_put(memory + panels + DEPTH * LEFT_PITCH, right_runs, DEPTH);
        // After the barrier, a compiler short of registers would put these loads off until just before their use.
        left += DEPTH * (i64)f.left.depth_stride;
        right += DEPTH * (i64)f.right.depth_stride;
        if (panel + 1 < whole_panels) {
            left_fetch(left_runs, left, f.left, rows, DEPTH);
            right_fetch(right_runs, right, f.right, columns, DEPTH);
        }
        BARRIER();
        read_terms(&next, memory + panels, 0);
        add_products(sums, &terms);
        copy_terms(&terms, &next);
    }

    // The sums go through local memory, a slab of rows at a time. The epilogue is then one short loop
    // whose accesses are coalesced, whatever their alignment and whichever work-item made each sum.
    DONT_UNROLL for (u32 slab_row = 0; slab_row < rows; slab_row += SLAB_ROWS) {
        BARRIER();
        write_slab(memory, sums, slab_row);
        BARRIER();
        DONT_UNROLL for (u32 block = LOCAL_ID; block < ROW_LANE_SPACING * (COLUMNS / COLUMN_LANES); block += GROUP_SIZE) {
            const u32 row_in_slab = block / (COLUMNS / COLUMN_LANES), column_in_tile = block % (COLUMNS / COLUMN_LANES) * COLUMN_LANES;
            if (slab_row + row_in_slab >= rows || column_in_tile >= columns) continue;
            VECTOR(Sum, COLUMN_LANES, RawLanes) given[SLAB_ROWS / ROW_LANE_SPACING];
            ALWAYS_UNROLL for (u32 lane = 0; lane < SLAB_ROWS / ROW_LANE_SPACING; lane++)
                given[lane].raw = *(IN_LOCAL const RawLanes*)&memory[(row_in_slab + lane * ROW_LANE_SPACING) * RIGHT_PITCH + column_in_tile];
            const index_t row = tile_row + slab_row + row_in_slab, column = tile_column + column_in_tile;
$epilogue
        }
    }
}
