// Builds the histogram of each task's smaller child. A group takes a part of its rows and a tile: 8 lanes, and a window
// of BINS of their cells. It counts in local memory, where a cell has four words: the halves of its two sums.
//
// Each work-item takes whole rows. Of 32 neighbours, each starts at another lane or word and goes round from there, so
// that they never meet in a bank. The carry out of a low word joins the next step.

typedef struct { u64 rows, first_slope; Scale scale; u64 tasks, tiles, part_rows, cells, lanes; } Parameters;
// If `first_cell` is NONE, the lanes have too many cells for windows, and rows are added where the histogram lies.
typedef struct { u32 first_lane, first_cell; } Tile;

#define CARRY(old, term) ((old) + (term) < (term))

KERNEL void histogram(GLOBAL Sums* histograms, GLOBAL Task* tasks, GLOBAL const Tile* tiles, GLOBAL const u32* lane_starts,
                      GLOBAL const Slope* slopes, GLOBAL const u32* order, GLOBAL const u32* bag, GLOBAL const Cell* lanes, Parameters p) {
    // The last cell takes whatever is outside the window.
    LOCAL u32 words[(BINS + 1) * 32];
    const Tile tile = tiles[GROUP_ID % (u32)p.tiles];
    FIND_TASK(first_part, GROUP_ID / (u32)p.tiles, p.tasks);
    const u32 side = smaller_side(task), count = task->counts[side], area = task->to;
    const u32 part = GROUP_ID / (u32)p.tiles - task->first_part, parts = count ? (count - 1) / (u32)p.part_rows + 1 : 1;
    if (part >= parts) return;
    const u32 start = task->start + (side ? task->counts[0] : 0), share = (count + parts - 1) / parts;
    const u32 first = start + part * share + LOCAL_ID, end = start + min(part * share + share, count);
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
        return;
    }
#endif

    for (u32 word = LOCAL_ID; word < (BINS + 1) * 32; word += GROUP_SIZE) words[word] = 0;
    BARRIER();
    const u32 turn = LOCAL_ID % 8, role = LOCAL_ID / 8 % 4;
    // These start with a high word, which is thus added a step late, for the lane before.
    const bool is_late = role % 2;
    u32 late_cell = (turn + 7) % 8, late_term = 0;
    for (u32 position = first; position < end; position += GROUP_SIZE) {
        const u32 row = ROW_AT(area, position);
        GLOBAL const Cell* cells = lanes + (u64)row * WIDTH;
#if CELL_SIZE == 1
        const u64 packed = *(GLOBAL const u64*)cells, turned = packed >> 8 * turn | packed << 1 << (63 - 8 * turn);
#define NTH_CELL(nth) ((u32)(turned >> 8 * (nth)) & 0xff)
#elif CELL_SIZE == 2
        const Sums packed = *(GLOBAL const Sums*)cells;
#define NTH_CELL(nth) ((u32)(((turn + (nth)) & 4 ? packed.hessian : packed.gradient) >> (turn + (nth)) % 4 * 16) & 0xffff)
#else
#define NTH_CELL(nth) cells[(turn + (nth)) % 8]
#endif
        const Slope floats = slopes[row];
        const Sums slope = quantise(floats.gradient, HESSIAN(floats), p.scale);
        const u64 one = role < 2 ? slope.gradient : slope.hessian, other = role < 2 ? slope.hessian : slope.gradient;
        const u64 front = is_late ? one >> 32 | other << 32 : one, back = is_late ? other >> 32 | one << 32 : other;
        const u32 terms[4] = {(u32)front, (u32)(front >> 32), (u32)back, (u32)(back >> 32)};
        const u32 lows[3] = {is_late ? 0 : terms[0], is_late ? terms[1] : 0, is_late ? 0 : terms[2]};
        UNROLL for (u32 nth = 0; nth < 8; nth++) {
            const u32 cell = min((u32)(NTH_CELL(nth) - tile.first_cell), (u32)BINS) * 32 + (turn + nth) % 8;
            u32 old = atomic_add(&words[(is_late ? late_cell : cell) + role * 8], is_late ? late_term : terms[0]);
            UNROLL for (u32 step = 1; step < 4; step++)
                old = atomic_add(&words[cell + (role + step) % 4 * 8], terms[step] + CARRY(old, lows[step - 1]));
            late_cell = cell;
            late_term = terms[0] + CARRY(old, terms[3]);
        }
    }
    if (is_late) atomic_add(&words[late_cell + role * 8], late_term);
    BARRIER();

    for (u32 nth = LOCAL_ID; nth < BINS * 16; nth += GROUP_SIZE) {
        const u32 lane = tile.first_lane + nth % 8, is_hessian = nth / 8 % 2, word = nth / 16 * 32 + is_hessian * 16 + nth % 8;
        if (lane >= p.lanes) continue;
        const u32 cell = lane_starts[lane] + tile.first_cell + nth / 16;
        if (cell >= lane_starts[lane + 1]) continue;
        GLOBAL i64* total = is_hessian ? &sums[cell].hessian : &sums[cell].gradient;
        const u64 sum = (u64)words[word + 8] << 32 | words[word];
        if (parts == 1) *total = sum; else add_atomically(total, sum);
    }
}
