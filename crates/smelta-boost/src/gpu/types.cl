// The structs that the host shares with kernels. `learner.rs`, `grow/rules.rs` and `data/layout.rs` explain their fields.

#define NONE 0xffffffffu

// Lets a whole group go if it has nothing to do. PoCL miscompiles a return in a kernel with barriers, so on a CPU the
// group goes on, and the kernel must then do no harm.
#if IS_GPU
#define LEAVE_EARLY_IF(is_idle) if (is_idle) return
#else
#define LEAVE_EARLY_IF(is_idle)
#endif

// A device without float64 only steps over such fields.
#if HAS_FLOAT64
typedef f64 Real;
#else
typedef u64 Real;
#endif

typedef struct __attribute__((aligned(16))) { i64 gradient, hessian; } Sums;
// The same, where the host aligns it to only 8 bytes.
typedef struct { i64 gradient, hessian; } StoredSums;

typedef struct { u32 lane, shift, offset, bins, zero_bin, is_sparse; } Place;

typedef struct { StoredSums sums; Real output, least, most, monotone_factor; } Child;

typedef struct {
    Child children[2];
    u32 feature, set, start, rows, depth, slot, new_slot, is_searched;
    u32 first_chunk, first_part, from, to, counts[2];
} Task;

typedef struct {
    StoredSums left;
    Real gain;
    i32 left_rows;
    u32 feature, threshold, missing_goes_left;
} Candidate;

typedef struct {
    Real gradient_unit, hessian_unit, l1, l2, max_step, smoothing, min_gain,  min_hessian, category_l2, category_smoothing;
    i32 min_rows, min_group;
    u32 max_categories, is_monotone;
} Rules;

typedef struct { Real factor; u32 method; i32 monotone; u32 counts_from_above, ordinal; } Habit;

typedef struct { u32 feature, set; i32 children[2]; } Fork;

typedef struct { i32 gradient, hessian; } Scale;

INLINE Sums sums_of(i64 gradient, i64 hessian) { Sums sums = {gradient, hessian}; return sums; }
INLINE Sums plus(Sums one, Sums other) { return sums_of((u64)one.gradient + other.gradient, (u64)one.hessian + other.hessian); }
INLINE Sums minus(Sums one, Sums other) { return sums_of((u64)one.gradient - other.gradient, (u64)one.hessian - other.hessian); }

// The child whose histogram is built, once the rows are divided.
INLINE u32 smaller_side(GLOBAL const Task* task) { return task->feature != NONE && task->counts[0] > task->counts[1]; }
