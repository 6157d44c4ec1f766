// Notes each matrix's first bad element on the diagonal, unless an earlier one has been noted. 0 stands for none.
typedef struct { View view; u64 count, size, must_be_positive; } Parameters;

INLINE bool is_bad(T x, const Parameters p) { return p.must_be_positive ? !(real_part(x) > 0) || isinf(real_part(x)) : is_zero(x); }

KERNEL void first_failure(GLOBAL const T* matrices, GLOBAL i32* failures, const Parameters p) {
    if (GLOBAL_ID >= p.count) return;
    const u64 matrix = GLOBAL_ID / p.size;
    const i32 pivot = GLOBAL_ID % p.size;
    if (!is_bad(matrices[AT(p.view, matrix, pivot, pivot)], p)) return;
    for (i32 earlier = pivot - 1; earlier >= 0; earlier--) {
        if (is_bad(matrices[AT(p.view, matrix, earlier, earlier)], p)) return;
    }
    if (failures[matrix] == 0 || failures[matrix] > pivot) failures[matrix] = pivot + 1;
}
