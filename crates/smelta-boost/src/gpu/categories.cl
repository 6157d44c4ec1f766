// A group finds one child's best set of one categorical feature's bins, as `cpu/search/categories.rs` does.

typedef struct { Rules rules; u64 features, cells, categorical, longest; } Parameters;

typedef struct { f64 ratio; i32 bin; } Rank;

INLINE bool precedes(Rank one, Rank other) { return one.ratio < other.ratio || (one.ratio == other.ratio && one.bin < other.bin); }

INLINE bool is_common(const Search* search, Sums bin) { return rows_in(search, bin) >= search->rules.category_smoothing; }

// The first of this work-item's common bins after `last`, by their ratios. If `sign` is -1, ranks are negated.
INLINE Rank next_rank(const Search* search, GLOBAL const Sums* bins, u32 count, Rank last, i32 sign) {
    Rank next = {-LOWEST, 0};
    for (u32 bin = 1 + LOCAL_ID; bin < count; bin += GROUP_SIZE) {
        const f64 weight = fmax(hessian_of(search, bins[bin]) + search->rules.category_smoothing, EPSILON);
        const Rank rank = {sign * (bins[bin].gradient * search->rules.gradient_unit / weight), sign * (i32)bin};
        if (is_common(search, bins[bin]) && precedes(last, rank) && precedes(rank, next)) next = rank;
    }
    return next;
}

KERNEL void categories(GLOBAL u8* is_open, GLOBAL Candidate* candidates, GLOBAL u32* lists, GLOBAL const Sums* histograms, GLOBAL const Task* tasks,
                       GLOBAL const Place* places, GLOBAL const Habit* habits, GLOBAL const u32* categorical, Parameters p) {
    LOCAL Rank heads[GROUP_SIZE];
    LOCAL u32 commons[GROUP_SIZE];
    const u32 child = GROUP_ID / (u32)p.categorical, side = child % 2, feature = categorical[GROUP_ID % (u32)p.categorical];
    GLOBAL const Task* task = tasks + child / 2;
    const u32 slot = side == smaller_side(task) ? task->new_slot : task->slot;
    const bool is_idle = !task->is_searched || (task->feature == NONE && side) || !is_open[slot * p.features + feature];
    LEAVE_EARLY_IF(is_idle);
    Search search;
    start_search(&search, p.rules, task, side, habits[feature]);
    GLOBAL const Sums* bins = histograms + slot * p.cells + places[feature].offset;
    const u32 count = is_idle ? 0 : places[feature].bins, ranked = search.habit.method == SORTED_CATEGORIES ? count : 0;

    u32 common = 0;
    for (u32 bin = 1 + LOCAL_ID; bin < ranked; bin += GROUP_SIZE) common += is_common(&search, bins[bin]);
    commons[LOCAL_ID] = common;
    BARRIER();
    for (u32 other = 0; other < GROUP_SIZE; other++) common += other == LOCAL_ID ? 0 : commons[other];
    const u32 most = min((common + 1) / 2, p.rules.max_categories);

    // The list gets the lowest bins, and from `longest` on the highest, by merging what each work-item has.
    GLOBAL u32* list = lists + GROUP_ID * 2 * p.longest;
    Rank head = {LOWEST, 0};
    for (u32 step = 0; step < 2 * most; step++) {
        const i32 sign = step < most ? 1 : -1;
        const Rank start = {LOWEST, 0};
        if (step % most == 0) head = next_rank(&search, bins, count, start, sign);
        heads[LOCAL_ID] = head;
        BARRIER();
        bool is_first = head.bin != 0;
        for (u32 other = 0; other < GROUP_SIZE; other++) is_first &= !precedes(heads[other], head);
        BARRIER();
        if (is_first) {
            list[step / most * p.longest + step % most] = sign * head.bin;
            head = next_rank(&search, bins, count, head, sign);
        }
    }
    GLOBAL_BARRIER();
    if (!is_idle && LOCAL_ID == 0) {
        Best best = no_split(&search);
        for (u32 bin = 1; bin < count && !ranked; bin++) consider(&best, &search, bins[bin], rows_in(&search, bins[bin]), bin, false);
        for (u32 start = 0; start <= p.longest; start += p.longest) {
            Sums left = sums_of(0, 0);
            u32 left_rows = 0, unscored_rows = 0;
            for (u32 nth = start; nth < start + most; nth++) {
                const Sums sums = bins[list[nth]];
                left = plus(left, sums);
                left_rows += rows_in(&search, sums);
                unscored_rows += rows_in(&search, sums);
                if (allows(&search, left, left_rows) && min((i32)unscored_rows, (i32)(search.rows - left_rows)) >= p.rules.min_group) {
                    unscored_rows = 0;
                    consider(&best, &search, left, left_rows, nth, false);
                }
            }
        }
        const u32 length = best.mark == NONE ? 0 : ranked ? best.mark % (u32)p.longest + 1 : 1;
        for (u32 nth = 0; nth < length; nth++) list[nth] = ranked ? list[best.mark + 1 - length + nth] : best.mark;
        candidates[child * p.features + feature] = candidate_of(&search, best, feature, length, false);
        is_open[slot * p.features + feature] = best.mark != NONE;
    }
}
