// A row of the product of two sparse matrices for each work-item. It merges the rows of the right one that its row of
// the left one names, so the result is in order and needs no scratch. Unless it FILLS, it only counts.

typedef struct { u64 height; } Parameters;

#if IS_COMPLEX
#define ZERO {0, 0}
#define ADD_PRODUCT(sum, a, b) sum.re += a.re * b.re - a.im * b.im, sum.im += a.re * b.im + a.im * b.re
#else
#define ZERO 0
#define ADD_PRODUCT(sum, x, y) sum += x * y
#endif

// A few rows are followed in registers. More are in memory, where only those in use cost time.
#if MERGED <= 16
#define FOR_EACH_MERGED(nth) UNROLL for (u32 nth = 0; nth < MERGED; nth++)
#else
#define FOR_EACH_MERGED(nth) for (u32 nth = 0; nth < merged; nth++)
#endif
#define SPENT 0xffffffffu

KERNEL void merge_rows(GLOBAL const u32* left_starts, GLOBAL const u32* left_columns, GLOBAL const T* left_values,
                       GLOBAL const u32* right_starts, GLOBAL const u32* right_columns, GLOBAL const T* right_values,
#if FILLS
                       GLOBAL const i64* starts, GLOBAL u32* columns, GLOBAL T* values,
#else
                       GLOBAL i64* counts,
#endif
                       const Parameters p) {
    const u64 row = GLOBAL_ID;
    if (row >= p.height) return;
    const u32 first = left_starts[row], merged = left_starts[row + 1] - first;
    u32 entries[MERGED], ends[MERGED], heads[MERGED], least = SPENT;
    T scales[MERGED];
    FOR_EACH_MERGED(nth) {
        const bool exists = nth < merged;
        const u32 middle = exists ? left_columns[first + nth] : 0;
        entries[nth] = right_starts[middle];
#if FILLS
        scales[nth] = left_values[exists ? first + nth : 0];
#endif
        ends[nth] = exists ? right_starts[middle + 1] : 0;
        heads[nth] = entries[nth] < ends[nth] ? right_columns[entries[nth]] : SPENT;
        least = min(least, heads[nth]);
    }
#if FILLS
    i64 place = starts[row];
#else
    i64 place = 0;
#endif
    for (; least != SPENT; place++) {
        const u32 column = least;
        least = SPENT;
        T sum = ZERO;
        FOR_EACH_MERGED(nth) {
            if (heads[nth] == column) {
#if FILLS
                const T scale = scales[nth], value = right_values[entries[nth]];
                ADD_PRODUCT(sum, scale, value);
#endif
                heads[nth] = ++entries[nth] < ends[nth] ? right_columns[entries[nth]] : SPENT;
            }
            least = min(least, heads[nth]);
        }
#if FILLS
        columns[place] = column;
        values[place] = sum;
#endif
    }
#if !FILLS
    counts[row + 1] = place;
    if (row == 0) counts[0] = 0;
#endif
}
