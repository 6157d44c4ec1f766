// Empties the new histograms that several groups will add to.

typedef struct { u64 cells, groups_per_task, part_rows, is_always; } Parameters;

KERNEL void clear(GLOBAL Sums* histograms, GLOBAL const Task* tasks, Parameters p) {
    GLOBAL const Task* task = tasks + GROUP_ID / (u32)p.groups_per_task;
    if (!task->is_searched || (!p.is_always && task->counts[smaller_side(task)] <= p.part_rows)) return;
    const u64 first = GROUP_ID % (u32)p.groups_per_task * GROUP_SIZE + LOCAL_ID;
    for (u64 cell = first; cell < p.cells; cell += p.groups_per_task * GROUP_SIZE) histograms[task->new_slot * p.cells + cell] = sums_of(0, 0);
}
