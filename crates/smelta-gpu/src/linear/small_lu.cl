// Factors square matrices of up to SIZE rows by partial pivoting. A team of SIZE work-items takes one. Each keeps a row in
// its registers, and rows never move: a swap only changes their `place`. Smaller matrices are padded with the identity.
//
// If SIDES isn't 0 it solves, that many columns at a time, and stores just the solution and the failure.
typedef struct { View matrices, sides, results; u64 batch, size, columns; } Parameters;

#if SIDES
KERNEL void small_lu(GLOBAL const T* matrices, GLOBAL const T* sides, GLOBAL T* results, GLOBAL i32* failures, const Parameters p) {
#else
KERNEL void small_lu(GLOBAL const T* matrices, GLOBAL T* results, GLOBAL i64* order, GLOBAL boolean* is_odd, const Parameters p) {
#endif
    LOCAL R sizes[GROUP_SIZE];
    LOCAL T shared[(SIDES + !SIDES) * GROUP_SIZE];
    const u32 row = LOCAL_ID % SIZE, team = LOCAL_ID - row, size = p.size;
    const u64 matrix = GLOBAL_ID / SIZE;
    const bool exists = matrix < p.batch && row < size;

    T line[SIZE];
    UNROLL for (u32 k = 0; k < SIZE; k++) line[k] = exists && k < size ? matrices[AT(p.matrices, matrix, row, k)] : of_real(k == row);
    u32 place = row, swaps = 0, failure = 0;
    T diagonal = of_real(1);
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
            diagonal = line[k];
            UNROLL for (u32 j = k; j < SIZE; j++) shared[team + j] = line[j];
        }
        SUB_GROUP_BARRIER();
        const T pivot = shared[team + k];
        if (is_zero(pivot)) {
            failure = failure ? failure : k + 1;
        } else if (place > k && row < size) {
            line[k] = over(line[k], pivot);
            UNROLL for (u32 j = k + 1; j < SIZE; j++) line[j] = less_product(line[j], line[k], shared[team + j]);
        }
    }

#if SIDES
    if (exists && row == 0) failures[matrix] = failure;
    IN_LOCAL T* solved = shared + SIDES * team;
    DONT_UNROLL for (u32 first = 0; first < p.columns; first += SIDES) {
        T x[SIDES];
        UNROLL for (u32 c = 0; c < SIDES; c++)
            x[c] = exists && first + c < p.columns ? sides[AT(p.sides, matrix, row, first + c)] : of_real(0);
        SUB_GROUP_BARRIER();
        UNROLL for (u32 k = 0; k < SIZE; k++) {
            if (place == k) UNROLL for (u32 c = 0; c < SIDES; c++) solved[SIDES * k + c] = x[c];
            SUB_GROUP_BARRIER();
            if (place > k) UNROLL for (u32 c = 0; c < SIDES; c++) x[c] = less_product(x[c], line[k], solved[SIDES * k + c]);
        }
        SUB_GROUP_BARRIER();
        UNROLL for (i32 k = SIZE - 1; k >= 0; k--) {
            if (place == k) UNROLL for (u32 c = 0; c < SIDES; c++) solved[SIDES * k + c] = x[c] = over(x[c], diagonal);
            SUB_GROUP_BARRIER();
            if (place < k && k < size) UNROLL for (u32 c = 0; c < SIDES; c++) x[c] = less_product(x[c], line[k], solved[SIDES * k + c]);
        }
        UNROLL for (u32 c = 0; c < SIDES; c++) {
            if (exists && first + c < p.columns) results[AT(p.results, matrix, place, first + c)] = x[c];
        }
    }
#else
    if (!exists) return;
    UNROLL for (u32 k = 0; k < SIZE; k++) {
        if (k < size) results[AT(p.results, matrix, place, k)] = line[k];
    }
    order[matrix * size + place] = row;
    if (row == 0) is_odd[matrix] = swaps % 2;
#endif
}
