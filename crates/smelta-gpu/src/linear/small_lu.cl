// Factors square matrices of up to SIZE rows by partial pivoting. A team of SIZE work-items takes one. Each keeps a row in
// its registers, and rows never move: a swap only changes their `place`. Smaller matrices are padded with the identity.
//
// If SIDES isn't 0 it solves for that many columns, and stores just the solution and the failure. For more columns,
// `teams` of them factor the same matrix: Intel's compiler loses `line` in a loop around the substitution.
typedef struct { View matrices, sides, results; u64 batch, size, columns, teams; } Parameters;

#define EACH_SIDE(c) UNROLL for (i32 c = 0; c < SIDES; c++)

#if SIDES
KERNEL void small_lu(GLOBAL const T* matrices, GLOBAL const T* sides, GLOBAL T* results, GLOBAL i32* failures, const Parameters p) {
#else
KERNEL void small_lu(GLOBAL const T* matrices, GLOBAL T* results, GLOBAL i64* order, GLOBAL boolean* is_odd, const Parameters p) {
#endif
    LOCAL R sizes[GROUP_SIZE];
    LOCAL T pivot_line[GROUP_SIZE], solved[2][GROUP_SIZE / SIZE][SIDES + 1];
    const u32 row = LOCAL_ID % SIZE, team = LOCAL_ID - row, size = p.size;
    const u64 matrix = p.teams > 1 ? GLOBAL_ID / SIZE / p.teams : GLOBAL_ID / SIZE;
    const u32 first = (GLOBAL_ID / SIZE - matrix * p.teams) * SIDES;
    const bool exists = matrix < p.batch && row < size;

    T line[SIZE];
    UNROLL for (u32 k = 0; k < SIZE; k++) line[k] = exists && k < size ? matrices[AT(p.matrices, matrix, row, k)] : of_real(k == row);
    T x[SIDES + 1];
#if SIDES
    EACH_SIDE(c) x[c] = exists && first + c < p.columns ? sides[AT(p.sides, matrix, row, first + c)] : of_real(0);
#endif
    u32 place = row, swaps = 0, failure = 0;
    UNROLL for (u32 k = 0; k < SIZE; k++) {
        // Padding is never chosen before its turn, even if NaN reaches it.
        sizes[team + place] = row < size ? pivot_size(line[k]) : -1;
        SUB_GROUP_BARRIER();
        u32 chosen = k;
        R largest = sizes[team + k];
        UNROLL for (u32 other = k + 1; other < SIZE; other++) {
            if (sizes[team + other] > largest) largest = sizes[team + other], chosen = other;
        }
        swaps += chosen != k;
        place = place == chosen ? k : place == k ? chosen : place;
        if (place == k) {
            EACH_SIDE(c) solved[0][team / SIZE][c] = x[c];
            UNROLL for (u32 j = k; j < SIZE; j++) pivot_line[team + j] = line[j];
        }
        SUB_GROUP_BARRIER();
        const T pivot = pivot_line[team + k];
        if (is_zero(pivot)) {
            failure = failure ? failure : k + 1;
        } else if (place > k && row < size) {
            line[k] = over(line[k], pivot);
            UNROLL for (u32 j = k + 1; j < SIZE; j++) line[j] = less_product(line[j], line[k], pivot_line[team + j]);
            EACH_SIDE(c) x[c] = less_product(x[c], line[k], solved[0][team / SIZE][c]);
        }
    }

#if SIDES
    UNROLL for (u32 step = 1; step <= SIZE; step++) {
        const u32 k = SIZE - step;
        if (place == k) EACH_SIDE(c) solved[step % 2][team / SIZE][c] = x[c] = over(x[c], line[k]);
        SUB_GROUP_BARRIER();
        if (place < k && k < size) EACH_SIDE(c) x[c] = less_product(x[c], line[k], solved[step % 2][team / SIZE][c]);
    }
    EACH_SIDE(c) {
        if (exists && first + c < p.columns) results[AT(p.results, matrix, place, first + c)] = x[c];
    }
    if (exists && row == 0 && first == 0) failures[matrix] = failure;
#else
    if (!exists) return;
    UNROLL for (u32 k = 0; k < SIZE; k++) {
        if (k < size) results[AT(p.results, matrix, place, k)] = line[k];
    }
    order[matrix * size + place] = row;
    if (row == 0) is_odd[matrix] = swaps % 2;
#endif
}
