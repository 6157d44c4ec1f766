// Solves with a lower triangle of up to SIZE rows, in place. A team of SIZE work-items takes one column, a row each.
typedef struct { View triangle, sides; u64 count, size, columns, has_unit_diagonal; } Parameters;

KERNEL void substitute(GLOBAL const T* triangles, GLOBAL T* sides, const Parameters p) {
    LOCAL T solved[GROUP_SIZE];
    const u32 row = LOCAL_ID % SIZE, team = LOCAL_ID - row, size = p.size;
    const u64 matrix = GLOBAL_ID / SIZE / p.columns, column = GLOBAL_ID / SIZE % p.columns;
    const bool exists = GLOBAL_ID / SIZE < p.count && row < size;

    T line[SIZE];
    UNROLL for (u32 k = 0; k < SIZE; k++) line[k] = exists && k < row ? triangles[AT(p.triangle, matrix, row, k)] : of_real(0);
    const T diagonal = exists && !p.has_unit_diagonal ? triangles[AT(p.triangle, matrix, row, row)] : of_real(1);
    T x = exists ? sides[AT(p.sides, matrix, row, column)] : of_real(0);
    UNROLL for (u32 k = 0; k < SIZE; k++) {
        if (row == k) solved[LOCAL_ID] = x = p.has_unit_diagonal ? x : over(x, diagonal);
        SUB_GROUP_BARRIER();
        if (row > k) x = less_product(x, line[k], solved[team + k]);
    }
    if (exists) sides[AT(p.sides, matrix, row, column)] = x;
}
