// A group takes one feature of one task. It makes the larger child's bins of the parent's, and then a team for each
// child finds its best threshold, as `cpu/search/thresholds.rs` does. Each work-item scans a segment of the bins.

typedef struct { Rules rules; u64 features, cells; } Parameters;

#define TEAM (GROUP_SIZE / 2)

KERNEL void search(GLOBAL Sums* histograms, GLOBAL u8* is_open, GLOBAL Candidate* candidates, GLOBAL const Task* tasks,
                   GLOBAL const Place* places, GLOBAL const Habit* habits, GLOBAL const u8* is_chosen, Parameters p) {
    LOCAL Sums segment_sums[GROUP_SIZE];
    LOCAL u32 segment_rows[GROUP_SIZE];
    LOCAL f64 scores[2][GROUP_SIZE];
    const u32 nth_task = GROUP_ID / (u32)p.features, feature = GROUP_ID % (u32)p.features;
    const u32 side = LOCAL_ID / TEAM, member = LOCAL_ID % TEAM, leader = side * TEAM;
    GLOBAL const Task* task = tasks + nth_task;
    GLOBAL Candidate* result = candidates + (nth_task * 2 + side) * p.features + feature;
    const bool is_root = task->feature == NONE;
    const u32 slot = is_root || side == smaller_side(task) ? task->new_slot : task->slot;
    const bool is_idle = !task->is_searched || !(is_root ? is_chosen[feature] : is_open[task->slot * p.features + feature]);
    if (is_idle) {
        if (member == 0) result->gain = 0;
        if (LOCAL_ID == 0) is_open[task->new_slot * p.features + feature] = 0;
    }
    LEAVE_EARLY_IF(is_idle);

    const Place place = places[feature];
    histograms += place.offset;
    for (u32 bin = LOCAL_ID; bin < place.bins && !is_root && !is_idle; bin += GROUP_SIZE)
        histograms[task->slot * p.cells + bin] = minus(histograms[task->slot * p.cells + bin], histograms[task->new_slot * p.cells + bin]);
    GLOBAL_BARRIER();

    Search search;
    start_search(&search, p.rules, task, side, habits[feature]);
    const u32 method = search.habit.method, last = place.bins - 1, length = last / TEAM + 1;
    const u32 first = member * length, end = is_idle || (is_root && side) ? 0 : min(first + length, place.bins);
    GLOBAL Sums* bins = histograms + slot * p.cells;
    Sums below = sums_of(0, 0);
    u32 rows_below = 0;
    for (u32 bin = first; bin < end; bin++) {
        const Sums sums = bin == place.zero_bin ? sums_of(0, 0) : bins[bin];
        below = plus(below, sums);
        rows_below += rows_in(&search, sums);
    }
    segment_sums[LOCAL_ID] = below;
    segment_rows[LOCAL_ID] = rows_below;
    GLOBAL_BARRIER();

    // The zero bin is what the others leave, since a sparse feature's is never counted.
    Sums others = sums_of(0, 0);
    u32 all_rows = 0;
    for (u32 other = 0; other < TEAM; other++) {
        if (other == member) below = others, rows_below = all_rows;
        others = plus(others, segment_sums[leader + other]);
        all_rows += segment_rows[leader + other];
    }
    const Sums zeros = minus(search.sums, others);
    if (method != AROUND_ZERO) {
        all_rows += rows_in(&search, zeros);
        if (place.zero_bin < first) below = plus(below, zeros), rows_below += rows_in(&search, zeros);
    }
    const u32 missing_bin = !HAS_MISSING ? NONE : method == AROUND_NAN ? last : method == AROUND_ZERO ? place.zero_bin : NONE;
    const Sums missing = missing_bin == NONE ? sums_of(0, 0) : missing_bin == place.zero_bin ? zeros : bins[last];
    const u32 nan_rows = method == AROUND_NAN ? rows_in(&search, missing) : 0;

    Best down = no_split(&search), up = down;
    for (u32 bin = first; bin < end && bin < last && method < ONE_CATEGORY; bin++) {
        if (bin != missing_bin) {
            const Sums sums = bin == place.zero_bin ? zeros : bins[bin];
            below = plus(below, sums);
            rows_below += rows_in(&search, sums);
        }
        const u32 rows_not_above = search.rows - (all_rows - rows_below);
        if (bin + 1 != missing_bin) consider(&down, &search, plus(below, missing), rows_not_above + nan_rows, bin, true);
        if (missing_bin != NONE && bin != missing_bin)
            consider(&up, &search, below, search.habit.counts_from_above ? rows_not_above : rows_below, bin, false);
    }
    scores[0][LOCAL_ID] = down.mark == NONE ? LOWEST : down.score;
    scores[1][LOCAL_ID] = up.mark == NONE ? LOWEST : up.score;
    BARRIER();

    u32 best_down = leader, best_up = leader;
    for (u32 other = leader + 1; other < leader + TEAM; other++) {
        if (scores[0][other] >= scores[0][best_down]) best_down = other;
        if (HAS_MISSING && scores[1][other] > scores[1][best_up]) best_up = other;
    }
    const bool up_wins = scores[1][best_up] > (scores[0][best_down] - search.bar) + search.bar;
    if (!is_idle && LOCAL_ID == (up_wins ? best_up : best_down)) {
        const Best best = up_wins ? up : down;
        *result = candidate_of(&search, best, feature, best.mark, !up_wins && method != ONLY_NAN);
        if (!is_root || !side) {
            // `categories.cl` goes on from here.
            if (method >= ONE_CATEGORY) bins[place.zero_bin] = zeros;
            is_open[slot * p.features + feature] = best.mark != NONE || method >= ONE_CATEGORY;
        }
    }
}
