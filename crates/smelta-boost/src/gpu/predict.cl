// A work-item takes a row down every tree, as `model/tree.rs` does, and then applies the link of `objective/loss.rs`.
// With GIVES_LEAVES it writes the leaves' numbers, which takes no float64.

typedef struct { u64 rows, offset, columns, trees, classes, link; Real slope, divisor; } Parameters;
typedef struct { u32 first_fork, forks, first_leaf; } Tree;
// A categorical split has the first of its words and their number in place of a threshold.
typedef struct __attribute__((aligned(8))) {
    union { Value threshold; u32 words[2]; } test;
    u32 column;
    u16 kind, nan_side;
    i32 children[2];
} Split;
enum { IDENTITY, SQUARE, EXP, SIGMOID, SOFTMAX, SOFTPLUS };
// A leaf of a model with linear trees has `count` terms, from the `first` on.
typedef struct { Real intercept; u32 first, count; } Formula;
typedef struct { Real coefficient; u64 column; } Term;

// Each of a set's words comes after its place, and the places ascend. Only from this one on are some left out.
#define DENSE_WORDS 1024
INLINE bool has_category(GLOBAL const u32* words, u32 first, u32 count, u32 category) {
    if (category / 32 < DENSE_WORDS) return category / 32 < count && (words[2 * (first + category / 32) + 1] >> category % 32 & 1);
    u32 low = first;
    for (u32 high = first + count; low < high;) {
        const u32 middle = (low + high) / 2;
        if (words[2 * middle] < category / 32) low = middle + 1; else high = middle;
    }
    return low < first + count && words[2 * low] == category / 32 && (words[2 * low + 1] >> category % 32 & 1);
}

INLINE u32 leaf_of(GLOBAL const Value* row, Tree tree, GLOBAL const Split* splits, GLOBAL const u32* words) {
    i32 place = tree.forks ? 0 : ~0;
    while (place >= 0) {
        const Split split = splits[tree.first_fork + place];
        const Value value = row[split.column];
        bool goes_right = value > split.test.threshold;
        if (split.kind & 1) {
            const u32 category = value > -1 && value < 4294967296.0f ? (u32)value : NONE;
            goes_right = !has_category(words, split.test.words[0], split.test.words[1], category);
        } else if (value != value || (split.kind & 4 && fabs(value) <= 1e-35f)) {
            goes_right = split.nan_side;
        }
        place = goes_right ? split.children[1] : split.children[0];
    }
    return ~place;
}

#if !GIVES_LEAVES
INLINE f64 linear_output(GLOBAL const Value* row, f64 fallback, Formula formula, GLOBAL const Term* terms) {
    f64 sum = formula.intercept;
    bool has_nan = false;
    for (u32 nth = formula.first; nth < formula.first + formula.count; nth++) {
        const f64 value = row[terms[nth].column];
        has_nan |= value != value;
        sum += terms[nth].coefficient * value;
    }
    return has_nan ? fallback : sum;
}

INLINE f64 softplus(f64 score) {
    const f64 power = exact_exp(score);
    if (!(fabs(score) <= 36.0)) return score < 0 ? power : score;
    return exact_log2(1.0 + power) * 0.6931471805599453 * (power / ((1.0 + power) - 1.0));
}
#endif

KERNEL void predict(GLOBAL Result* results, GLOBAL const Value* values, GLOBAL const Tree* trees, GLOBAL const Split* splits,
                    GLOBAL const u32* words, GLOBAL const Real* leaves, GLOBAL const Formula* formulas, GLOBAL const Term* terms,
                    Parameters p) {
    if (GLOBAL_ID >= p.rows) return;
    GLOBAL const Value* row = values + p.offset + GLOBAL_ID * p.columns;
#if GIVES_LEAVES
    for (u32 tree = 0; tree < p.trees; tree++) results[GLOBAL_ID * p.trees + tree] = leaf_of(row, trees[tree], splits, words);
#else
    results += GLOBAL_ID * p.classes;
    f64 most = LOWEST, total = 0;
    for (u32 nth = 0; nth < p.classes; nth++) {
        f64 score = 0;
        for (u32 tree = nth; tree < p.trees; tree += p.classes) {
            const u32 leaf = trees[tree].first_leaf + leaf_of(row, trees[tree], splits, words);
            score += IS_LINEAR ? linear_output(row, leaves[leaf], formulas[leaf], terms) : leaves[leaf];
        }
        score /= p.divisor;
        if (p.link == SOFTPLUS) score = softplus(score);
        if (p.link == SQUARE) score = sign_of(score) * score * score;
        if (p.link == EXP) score = exact_exp(score);
        if (p.link == SIGMOID) score = 1.0 / (1.0 + exact_exp(-p.slope * score));
        most = fmax(most, results[nth] = score);
    }
    if (p.link != SOFTMAX) return;
    for (u32 nth = 0; nth < p.classes; nth++) total += results[nth] = exact_exp(results[nth] - most);
    for (u32 nth = 0; nth < p.classes; nth++) results[nth] /= total;
#endif
}
