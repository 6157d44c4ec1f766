// What `grow/rules.rs` does on the host, step for step. With IS_PLAIN, nothing but L1 and L2 alters an output.

enum { DOWN, ONLY_NAN, AROUND_NAN, AROUND_ZERO, ONE_CATEGORY, SORTED_CATEGORIES };

typedef struct {
    Rules rules;
    Child leaf;
    Habit habit;
    Sums sums;
    i32 rows;
    f64 bar, rows_per_hessian, l2;
} Search;

typedef struct { Sums left; f64 score; u32 left_rows, mark; } Best;

INLINE f64 gradient_of(const Search* search, Sums sums) {
    const f64 gradient = sums.gradient * search->rules.gradient_unit, l1 = search->rules.l1;
    return l1 > 0 ? gradient - limited(gradient, -l1, l1) : gradient;
}

INLINE f64 hessian_of(const Search* search, Sums sums) { return sums.hessian * search->rules.hessian_unit; }

INLINE f64 free_output(const Search* search, f64 gradient, f64 curvature, i32 rows) {
    f64 step = -gradient / curvature;
    if (search->rules.max_step > 0 && fabs(step) > search->rules.max_step) step = sign_of(step) * search->rules.max_step;
    if (search->rules.smoothing == 0) return step;
    const f64 weight = rows / search->rules.smoothing;
    return step * weight / (weight + 1.0) + search->leaf.output / (weight + 1.0);
}

INLINE f64 score_at(f64 gradient, f64 curvature, f64 output) { return -(2.0 * gradient * output + curvature * output * output); }

INLINE void start_search(Search* search, Rules rules, GLOBAL const Task* task, u32 side, Habit habit) {
    search->rules = rules;
    search->leaf = task->children[side];
    search->habit = habit;
    search->sums = sums_of(search->leaf.sums.gradient, search->leaf.sums.hessian);
    search->rows = task->counts[side];
    const f64 gradient = gradient_of(search, search->sums), hessian = hessian_of(search, search->sums) + 2.0 * EPSILON;
    const f64 curvature = hessian + rules.l2;
    f64 score = gradient * gradient / curvature;
    if (!IS_PLAIN && (rules.max_step > 0 || rules.smoothing > 0)) {
        const bool keeps_output = rules.smoothing > 0 && habit.method >= ONE_CATEGORY;
        score = score_at(gradient, curvature, keeps_output ? search->leaf.output : free_output(search, gradient, curvature, search->rows));
    }
    search->bar = score + rules.min_gain;
    search->rows_per_hessian = search->rows / hessian;
    search->l2 = habit.method == SORTED_CATEGORIES ? rules.l2 + rules.category_l2 : rules.l2;
}

INLINE u32 rows_in(const Search* search, Sums bin) {
    return (i32)limited(hessian_of(search, bin) * search->rows_per_hessian + 0.5, 0.0, 2e9);
}

INLINE bool allows(const Search* search, Sums side, i32 rows) {
    return rows >= search->rules.min_rows && hessian_of(search, side) + EPSILON >= search->rules.min_hessian && (side.gradient | side.hessian) != 0;
}

INLINE f64 score_of(const Search* search, Sums left, u32 left_rows) {
    const Sums right = minus(search->sums, left);
    const i32 right_rows = search->rows - left_rows;
    if (!allows(search, left, left_rows) || !allows(search, right, right_rows)) return LOWEST;
    const f64 first = gradient_of(search, left), first_curvature = hessian_of(search, left) + EPSILON + search->l2;
    const f64 second = gradient_of(search, right), second_curvature = hessian_of(search, right) + EPSILON + search->l2;
    if (IS_PLAIN) return first * first / first_curvature + second * second / second_curvature;
    const f64 first_output = limited(free_output(search, first, first_curvature, left_rows), search->leaf.least, search->leaf.most);
    const f64 second_output = limited(free_output(search, second, second_curvature, right_rows), search->leaf.least, search->leaf.most);
    if (search->habit.monotone * (first_output - second_output) > 0) return LOWEST;
    return score_at(first, first_curvature, first_output) + score_at(second, second_curvature, second_output);
}

INLINE Best no_split(const Search* search) { Best best = {{0, 0}, search->bar, 0, NONE}; return best; }

// Of equal splits, the last stays if `takes_ties`, and else the first.
INLINE void consider(Best* best, const Search* search, Sums left, u32 left_rows, u32 mark, bool takes_ties) {
    const f64 score = score_of(search, left, left_rows);
    if (score > best->score || (takes_ties && score == best->score && best->mark != NONE)) {
        const Best better = {left, score, left_rows, mark};
        *best = better;
    }
}

INLINE Candidate candidate_of(const Search* search, Best best, u32 feature, u32 threshold, bool missing_goes_left) {
    f64 gain = best.mark == NONE ? 0.0 : (best.score - search->bar) * search->habit.factor;
    if (search->habit.monotone != 0) gain *= search->leaf.monotone_factor;
    const Candidate candidate = {{best.left.gradient, best.left.hessian}, gain, (i32)best.left_rows, feature, threshold, missing_goes_left};
    return candidate;
}
