// Factors matrices of up to SIZE rows. A team of SIZE work-items takes one, and each keeps a row in its registers.
// A pivot that isn't positive leaves 0 or NaN on the diagonal.
typedef struct { View source, target; u64 batch, size; } Parameters;

KERNEL void small_cholesky(GLOBAL const T* source, GLOBAL T* target, const Parameters p) {
    LOCAL T column[GROUP_SIZE];
    LOCAL R roots[GROUP_SIZE / SIZE];
    const u32 row = LOCAL_ID % SIZE, team = LOCAL_ID - row, size = p.size;
    const u64 matrix = GLOBAL_ID / SIZE;
    const bool exists = matrix < p.batch && row < size;

    T line[SIZE];
    UNROLL for (u32 k = 0; k < SIZE; k++) line[k] = exists && k <= row ? source[AT(p.source, matrix, row, k)] : of_real(k == row);
    UNROLL for (u32 k = 0; k < SIZE; k++) {
        if (row == k) roots[team / SIZE] = sqrt(real_part(line[k]));
        SUB_GROUP_BARRIER();
        const R root = roots[team / SIZE];
        column[LOCAL_ID] = line[k] = row > k ? over_real(line[k], root) : of_real(row == k ? root : 0);
        SUB_GROUP_BARRIER();
        UNROLL for (u32 j = k + 1; j < SIZE; j++) line[j] = less_product(line[j], line[k], conjugate(column[team + j]));
    }
    UNROLL for (u32 k = 0; k < SIZE; k++) {
        if (exists && k < size) target[AT(p.target, matrix, row, k)] = line[k];
    }
}
