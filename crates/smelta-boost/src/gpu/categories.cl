// A group finds one child's best set of one categorical feature's bins, as `cpu/search/categories.rs` does.

typedef struct { Rules rules; u64 features, cells, categorical, longest; } Parameters;

// What the bins are ordered by. Those that are too rare to take part get NaN.
INLINE f64 ratio_of(const Search* search, GLOBAL const Sums* bins, u32 bin, u32 count) {
    const f64 smoothing = search->rules.category_smoothing;
    if (bin == 0 || bin >= count || rows_in(search, bins[bin]) < smoothing) return as_double((i64)-1);
    return bins[bin].gradient * search->rules.gradient_unit / fmax(hessian_of(search, bins[bin]) + smoothing, EPSILON);
}

KERNEL void categories(GLOBAL u8* is_open, GLOBAL Candidate* candidates, GLOBAL u32* lists, GLOBAL const Sums* histograms, GLOBAL const Task* tasks,
                       GLOBAL const Place* places, GLOBAL const Habit* habits, GLOBAL const u32* categorical, Parameters p) {
    LOCAL f64 ratios[GROUP_SIZE];
    const u32 child = GROUP_ID / (u32)p.categorical, side = child % 2, feature = categorical[GROUP_ID % (u32)p.categorical];
    GLOBAL const Task* task = tasks + child / 2;
    const u32 slot = side == smaller_side(task) ? task->new_slot : task->slot;
    if (!task->is_searched || (task->feature == NONE && side) || !is_open[slot * p.features + feature]) return;
    Search search;
    start_search(&search, p.rules, task, side, habits[feature]);
    GLOBAL const Sums* bins = histograms + slot * p.cells + places[feature].offset;
    const u32 count = places[feature].bins, ranked = search.habit.method == SORTED_CATEGORIES ? count : 0;

    // A bin's rank is the number of those before it. The list gets the lowest bins, and from `longest` on the highest.
    GLOBAL u32* list = lists + GROUP_ID * 2 * p.longest;
    u32 common = 0;
    for (u32 start = 0; start < ranked; start += GROUP_SIZE) {
        const u32 bin = start + LOCAL_ID;
        const f64 ratio = ratio_of(&search, bins, bin, count);
        u32 rank = 0;
        common = 0;
        for (u32 first = 0; first < ranked; first += GROUP_SIZE) {
            BARRIER();
            ratios[LOCAL_ID] = ratio_of(&search, bins, first + LOCAL_ID, count);
            BARRIER();
            for (u32 other = 0; other < GROUP_SIZE && first + other < count; other++) {
                rank += ratios[other] < ratio || (ratios[other] == ratio && first + other < bin);
                common += ratios[other] == ratios[other];
            }
        }
        if (ratio == ratio && rank < p.longest) list[rank] = bin;
        if (ratio == ratio && common - 1 - rank < p.longest) list[p.longest + common - 1 - rank] = bin;
    }
    GLOBAL_BARRIER();
    if (LOCAL_ID != 0) return;

    Best best = no_split(&search);
    for (u32 bin = 1; bin < count && !ranked; bin++) consider(&best, &search, bins[bin], rows_in(&search, bins[bin]), bin, false);
    const u32 most = min((common + 1) / 2, p.rules.max_categories);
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
