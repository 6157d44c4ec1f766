// Adds the loose entries of each task's smaller child to its histogram. Groups share out the rows as they do for
// `histogram.cl`, with SHARES of them for each part, and TEAM work-items take each row.

typedef struct { u64 rows, first_slope; Scale scale; u64 tasks, shares, part_rows, cells; } Parameters;

#define TEAM (GROUP_SIZE < 8 ? GROUP_SIZE : 8)

KERNEL void loose(GLOBAL Sums* histograms, GLOBAL Task* tasks, GLOBAL const Slope* slopes, GLOBAL const u32* order,
                  GLOBAL const u32* bag, GLOBAL const u64* starts, GLOBAL const u32* entries, Parameters p) {
    FIND_TASK(first_part, GROUP_ID / (u32)p.shares, p.tasks);
    const u32 side = smaller_side(task), start = task->start + (side ? task->counts[0] : 0);
    const u64 first = (GROUP_ID / (u32)p.shares - task->first_part) * p.part_rows;
    const u64 end = min(first + p.part_rows, (u64)task->counts[side]);
    GLOBAL Sums* sums = histograms + task->new_slot * p.cells;
    for (u64 nth = first + (GROUP_ID % (u32)p.shares * GROUP_SIZE + LOCAL_ID) / TEAM; nth < end; nth += p.shares * (GROUP_SIZE / TEAM)) {
        const u32 row = ROW_AT(task->to, start + (u32)nth);
        const Slope floats = slopes[p.first_slope + row];
        const Sums slope = quantise(floats.gradient, HESSIAN(floats), p.scale);
        for (u64 entry = starts[row] + LOCAL_ID % TEAM; entry < starts[row + 1]; entry += TEAM) {
            add_atomically(&sums[entries[entry]].gradient, slope.gradient);
            add_atomically(&sums[entries[entry]].hessian, slope.hessian);
        }
    }
}
