// Builds the histogram of each task's smaller child. A group takes a part of its rows and a tile: 8 lanes, and a window
// of BINS of their cells. It counts in local memory, where a cell has four words: the halves of its two sums.
//
// Each work-item takes whole rows. Of 16 neighbours, each starts at another lane or sum and goes round from there, so
// that they never meet in a bank. The carry out of a low word is added with the high one.

typedef struct { u64 rows, first_slope; Scale scale; u64 tasks, tiles, part_rows, cells, lanes; } Parameters;
// If `first_cell` is NONE, the lanes have too many cells for windows, and rows are added where the histogram lies.
typedef struct { u32 first_lane, first_cell; } Tile;

// A row's cells in a tile. All eight are read at once, if they fit.
#if CELL_SIZE == 1
#define LOAD_CELLS(row) *(GLOBAL const u64*)(lanes + (u64)(row) * WIDTH)
#define NTH_CELL(cells, nth) ((u32)((cells) >> 8 * (nth)) & 0xff)
typedef u64 Cells;
#elif CELL_SIZE == 2
#define LOAD_CELLS(row) *(GLOBAL const Sums*)(lanes + (u64)(row) * WIDTH)
#define NTH_CELL(cells, nth) ((u32)(((nth) & 4 ? (cells).hessian : (cells).gradient) >> (nth) % 4 * 16) & 0xffff)
typedef Sums Cells;
#else
#define LOAD_CELLS(row) (u64)(row) * WIDTH
#define NTH_CELL(cells, nth) lanes[(cells) + (nth)]
typedef u64 Cells;
#endif

KERNEL void histogram(GLOBAL Sums* histograms, GLOBAL Task* tasks, GLOBAL const Tile* tiles, GLOBAL const u32* lane_starts,
                      GLOBAL const Slope* slopes, GLOBAL const u32* order, GLOBAL const u32* bag, GLOBAL const Cell* lanes, Parameters p) {
    // The last cell takes whatever is outside the window.
    LOCAL u32 words[(BINS + 1) * 32];
    const Tile tile = tiles[GROUP_ID % (u32)p.tiles];
    FIND_TASK(first_part, GROUP_ID / (u32)p.tiles, p.tasks);
    const u32 side = smaller_side(task), count = task->counts[side], area = task->to;
    const u32 part = GROUP_ID / (u32)p.tiles - task->first_part, parts = count ? (count - 1) / (u32)p.part_rows + 1 : 1;
    LEAVE_EARLY_IF(part >= parts);
    const u32 start = task->start + (side ? task->counts[0] : 0), share = (count + parts - 1) / parts;
    const u32 first = start + part * share + LOCAL_ID;
    u32 end = part < parts ? start + min(part * share + share, count) : 0;
    GLOBAL Sums* sums = histograms + task->new_slot * p.cells;
    lanes += cell_position(tile.first_lane, 0, p.rows);
    slopes += p.first_slope;

#if HAS_WIDE_LANES
    if (tile.first_cell == NONE) {
        for (u32 position = first; position < end; position += GROUP_SIZE) {
            const u32 row = ROW_AT(area, position);
            const Sums slope = quantise(slopes[row].gradient, HESSIAN(slopes[row]), p.scale);
            for (u32 lane = 0; lane < 8 && tile.first_lane + lane < p.lanes; lane++) {
                GLOBAL Sums* cell = sums + lane_starts[tile.first_lane + lane] + lanes[(u64)row * WIDTH + lane];
                add_atomically(&cell->gradient, slope.gradient);
                add_atomically(&cell->hessian, slope.hessian);
            }
        }
        end = 0;
    }
    LEAVE_EARLY_IF(tile.first_cell == NONE);
#endif

    for (u32 word = LOCAL_ID; word < (BINS + 1) * 32; word += GROUP_SIZE) words[word] = 0;
    BARRIER();
    const u32 turn = LOCAL_ID % 8, first_word = LOCAL_ID / 8 % 2 * 16, second_word = 16 - first_word;
    // Each row is read a step before it is added, and its number a step before that.
    u32 row = first < end ? ROW_AT(area, first) : 0;
    Cells next_cells = LOAD_CELLS(row);
    Slope next_slope = slopes[row];
    row = first + GROUP_SIZE < end ? ROW_AT(area, first + GROUP_SIZE) : 0;
    for (u32 position = first; position < end; position += GROUP_SIZE) {
        const Cells cells = next_cells;
        const Sums slope = quantise(next_slope.gradient, HESSIAN(next_slope), p.scale);
        next_cells = LOAD_CELLS(row);
        next_slope = slopes[row];
        row = position + 2 * GROUP_SIZE < end ? ROW_AT(area, position + 2 * GROUP_SIZE) : 0;

        const u64 one = first_word ? slope.hessian : slope.gradient, other = first_word ? slope.gradient : slope.hessian;
        UNROLL for (u32 step = 0; step < 8; step++) {
            const u32 lane = (turn + step) % 8, cell = min((u32)(NTH_CELL(cells, lane) - tile.first_cell), (u32)BINS) * 32 + lane;
            const u32 old_one = atomic_add(&words[cell + first_word], (u32)one);
            const u32 old_other = atomic_add(&words[cell + second_word], (u32)other);
            atomic_add(&words[cell + first_word + 8], (u32)((one + old_one) >> 32));
            atomic_add(&words[cell + second_word + 8], (u32)((other + old_other) >> 32));
        }
    }
    BARRIER();

    for (u32 nth = LOCAL_ID; nth < (part < parts && tile.first_cell != NONE ? BINS * 16 : 0); nth += GROUP_SIZE) {
        const u32 lane = tile.first_lane + nth % 8, is_hessian = nth / 8 % 2, word = nth / 16 * 32 + is_hessian * 16 + nth % 8;
        if (lane >= p.lanes) continue;
        const u32 cell = lane_starts[lane] + tile.first_cell + nth / 16;
        if (cell >= lane_starts[lane + 1]) continue;
        // Mesa 22 gets a cast from the struct's pointer wrong.
        GLOBAL i64* total = is_hessian ? &sums[cell].hessian : &sums[cell].gradient;
        const u64 sum = (u64)words[word + 8] << 32 | words[word];
        if (parts == 1) *total = sum; else add_atomically(total, sum);
    }
}
