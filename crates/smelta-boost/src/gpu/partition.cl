// Divides the rows of each task, a chunk for each group. A chunk's left rows go after those that other groups have
// placed at the start of the task's range, and its right rows before those at the end. No sum depends on that order.
// With BY_MARKS it divides all the rows by whether they are drawn.

typedef struct { u64 rows, tasks; } Parameters;

// The rows for each work-item, which `rows.rs` also has.
#define ITEMS 8
#define CHUNK (GROUP_SIZE * ITEMS)

KERNEL void partition(GLOBAL u32* order, GLOBAL Task* tasks, GLOBAL const u32* bag, GLOBAL const u8* marks, ROWS_PARAMETERS, Parameters p) {
    LOCAL u8 goes_left[CHUNK];
    LOCAL u32 runs[GROUP_SIZE], totals[2][GROUP_SIZE], starts[2];
    FIND_TASK(first_chunk, GROUP_ID, p.tasks);
    const u32 skipped = (GROUP_ID - task->first_chunk) * CHUNK, first = task->start + skipped;
    const u32 count = task->rows - skipped < CHUNK ? task->rows - skipped : CHUNK;
    const u32 from = task->from, feature = task->feature;
    GLOBAL const u32* set = (GLOBAL const u32*)(tasks + p.tasks) + task->set;

    // Past the end, the last row is read again, so that no load waits behind a branch.
    u32 rows[ITEMS], bins[ITEMS];
    UNROLL for (u32 item = 0; item < ITEMS; item++) rows[item] = first + min(item * GROUP_SIZE + LOCAL_ID, count - 1);
    if (from != ALL_ROWS) {
        GLOBAL const u32* source = from == IN_BAG ? bag : order + from * p.rows;
        UNROLL for (u32 item = 0; item < ITEMS; item++) rows[item] = source[rows[item]];
    }
    UNROLL for (u32 item = 0; item < ITEMS; item++) bins[item] = BY_MARKS ? marks[rows[item]] : BIN_OF(feature, rows[item], p.rows);
    UNROLL for (u32 item = 0; item < ITEMS; item++) {
        const u32 nth = item * GROUP_SIZE + LOCAL_ID;
        goes_left[nth] = (nth < count) & (BY_MARKS ? bins[item] : has_bit(set, bins[item]));
    }
    BARRIER();

    // Each work-item sums up a run of neighbours: a bit for each, and above those the left rows of earlier runs.
    u32 bits = 0;
    UNROLL for (u32 item = 0; item < ITEMS; item++) bits |= goes_left[LOCAL_ID * ITEMS + item] << item;
    u32 lefts = popcount(bits), turn = 0;
    for (u32 distance = 1; distance < GROUP_SIZE; distance *= 2, turn ^= 1) {
        totals[turn][LOCAL_ID] = lefts;
        BARRIER();
        if (LOCAL_ID >= distance) lefts += totals[turn][LOCAL_ID - distance];
    }
    runs[LOCAL_ID] = (lefts - popcount(bits)) << ITEMS | bits;
    if (LOCAL_ID == GROUP_SIZE - 1) {
        starts[0] = task->start + atomic_add(&task->counts[0], lefts);
        starts[1] = task->start + task->rows - atomic_add(&task->counts[1], count - lefts) - (count - lefts);
    }
    BARRIER();

    GLOBAL u32* target = order + task->to * p.rows;
    UNROLL for (u32 item = 0; item < ITEMS; item++) {
        const u32 nth = item * GROUP_SIZE + LOCAL_ID, run = runs[nth / ITEMS], bit = 1u << nth % ITEMS;
        const u32 lefts_before = (run >> ITEMS) + popcount(run & (bit - 1));
        if (nth < count) target[run & bit ? starts[0] + lefts_before : starts[1] + nth - lefts_before] = rows[item];
    }
}
