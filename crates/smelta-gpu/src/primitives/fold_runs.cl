// One level of folding values by sorted index, with the walk of scatter.cl. Each run of equal indices is folded in a
// tree.
//
// The tree is over blocks of `step` indices, which grow by FAN at each level. A *leader* starts a run or a block. It
// folds the totals of the smaller blocks that follow it within both, and a run that ends within the block then goes to
// the target.
typedef struct { u64 offset, count, length, stride, value_stride, step; Walk walk; } Parameters;

KERNEL void fold_runs(GLOBAL Value* target, GLOBAL const Value* values, GLOBAL const Key* indices,
                      GLOBAL const u64* origins, GLOBAL Value* partial, const Parameters p) {
    if (GLOBAL_ID >= p.walk.size) return;
    WALK(p.walk, (Index)GLOBAL_ID, positions, nth)
    const Key key = indices[nth];
    const u64 step = p.step, block_end = (nth | (FAN * step - 1)) + 1;
    const bool starts_run = nth == 0 || indices[nth - 1] != key;
    if (!starts_run && (nth & (FAN * step - 1)) != 0) return;
#define IS_IN_RUN(at) ((at) < p.count && indices[at] == key)
    u64 next = (nth | (step - 1)) + 1;
    if (step > 1 && !IS_IN_RUN(next)) return;

    // A block of the first level leaves at most two totals: its first leader's and its last one's.
    const Index width = (Index)p.walk.size / (Index)p.count, column = (Index)GLOBAL_ID - nth * width;
#define PARTIAL(at) partial[((at) / FAN * 2 + ((at) % FAN != 0)) * width + column]
#define TERM(at) (step > 1 ? PARTIAL(at) : values[positions[1] + (Index)origins[at] * (Index)p.value_stride])
    Value total = TERM(nth);
    for (; next < block_end && IS_IN_RUN(next); next += step) total = fold_combine(total, TERM(next));

    if (starts_run && !IS_IN_RUN(block_end)) {
        target += positions[0] + (Index)key * (Index)p.stride;
        *target = fold_combine(*target, total);
    } else {
        PARTIAL(nth) = total;
    }
}
