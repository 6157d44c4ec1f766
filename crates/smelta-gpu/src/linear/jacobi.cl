// Jacobi's method from both sides, for the eigenvalues of Hermitian matrices or, if IS_SVD, the singular values of
// square ones. A team of TEAM work-items takes a matrix, padded with zeros to an even SIDE. Each round pairs off the
// indices as in a tournament, and makes each pair's 2 by 2 block diagonal. Vectors are products of rotations, so
// they are orthogonal whatever the rank.
//
// If SIDE is a constant the work is in local memory, and otherwise in scratch.
typedef struct { View matrices; u64 batch, size, side; } Parameters;

#ifdef SIDE
#define IN_WORK IN_LOCAL
#define WORK_BARRIER BARRIER
#else
#define SIDE ((u32)p.side)
#define IS_IN_SCRATCH
#define IN_WORK GLOBAL
#define WORK_BARRIER GLOBAL_BARRIER
#endif
#define PAIRS (SIDE / 2)
// An odd pitch spreads a column over the banks.
#define PITCH (SIDE + 1)
// The matrix, its VECTORS matrices of vectors, and a cosine and a sine for each pair on each side.
#define WORK_SIZE ((1 + VECTORS) * SIDE * PITCH + 2 * SIDE + 1)

// Far more than finite input needs.
#define MAX_SWEEPS 64
// What counts as zero beside the largest element, which is from 1 to 2.
#define NEGLIGIBLE (sizeof(R) == 4 ? (R)0x1p-25f : (R)0x1p-54f)

// The unitary matrix with the first column (c, s) and the second (−s*, c).
typedef struct { R c; T s; } Rotation;
typedef struct { T first, second; } Two;

INLINE Two row_times(T x, T y, Rotation r) {
    const Two two = {plus_product(scaled(x, r.c), y, r.s), less_product(scaled(y, r.c), x, conjugate(r.s))};
    return two;
}

INLINE Two adjoint_times(Rotation r, T x, T y) {
    r.s = conjugate(r.s);
    return row_times(x, y, r);
}

INLINE T phase(T x) { return is_zero(x) ? of_real(1) : over_real(x, magnitude(x)); }

// The least rotation that makes a Hermitian block diagonal.
INLINE Rotation diagonalising(R top, T corner, R bottom) {
    const R gap = bottom - top, divisor = fabs(gap) + sqrt(fma(gap, gap, 4 * squared_magnitude(corner)));
    const T tangent = scaled(conjugate(corner), divisor > 0 ? copysign((R)2, -gap) / divisor : 0);
    const R c = 1 / sqrt(1 + squared_magnitude(tangent));
    const Rotation r = {c, scaled(tangent, c)};
    return r;
}

// The rotation whose first column is a multiple of (x, y).
INLINE Rotation along(T x, T y) {
    const R length = sqrt(squared_magnitude(x) + squared_magnitude(y));
    const Rotation r = {magnitude(x) / length, over_real(times(y, conjugate(phase(x))), length)};
    return r;
}

typedef struct { u32 first, second; } Pair;

INLINE Pair pair_in(u32 round, u32 nth, u32 side) {
    const u32 ring = side - 1, ahead = round + nth, behind = round + ring - nth;
    const Pair pair = {ahead - (ahead >= ring ? ring : 0), nth == 0 ? ring : behind - (behind >= ring ? ring : 0)};
    return pair;
}

#define A(i, j) work[(i) * PITCH + (j)]
// The right vectors are the first of these, and the left ones the second.
#define VECTORS_OF(which, i, j) work[((1 + (which)) * SIDE + (i)) * PITCH + (j)]
#define TURNS(which, nth) (work + (1 + VECTORS) * SIDE * PITCH + (which) * SIDE + 2 * (nth))
#define IS_OFF(pair) (fmax(largest_part(A(pair.first, pair.second)), largest_part(A(pair.second, pair.first))) > NEGLIGIBLE)
#define FOR_TEAM(index, count) for (u32 index = LOCAL_ID % TEAM; index < (count); index += TEAM)

INLINE Rotation rotation_at(IN_WORK const T* turn) {
    const Rotation r = {real_part(turn[0]), turn[1]};
    return r;
}

INLINE T element(GLOBAL const T* matrices, u64 matrix, u32 i, u32 j, const Parameters p) {
    if (matrix >= p.batch || i >= p.size || j >= p.size) return of_real(0);
    if (IS_SVD || i > j) return matrices[AT(p.matrices, matrix, i, j)];
    const T mirrored = matrices[AT(p.matrices, matrix, j, i)];
    return i == j ? of_real(real_part(mirrored)) : conjugate(mirrored);
}

KERNEL void jacobi(GLOBAL const T* matrices, GLOBAL T* scratch, GLOBAL R* values, GLOBAL T* left, GLOBAL T* right, const Parameters p) {
    LOCAL R partial[GROUP_SIZE];
    // The last sweep in which any team of the group had work.
    LOCAL u32 busy_sweep;
    const u64 matrix = GLOBAL_ID / TEAM;
#ifdef IS_IN_SCRATCH
    GLOBAL T* work = scratch + matrix * WORK_SIZE;
#else
    LOCAL T memory[GROUP_SIZE / TEAM * WORK_SIZE];
    IN_LOCAL T* work = memory + LOCAL_ID / TEAM * WORK_SIZE;
#endif

    R largest = 0;
    FOR_TEAM(nth, SIDE * SIDE) largest = fmax(largest, largest_part(element(matrices, matrix, nth / SIDE, nth % SIDE, p)));
    partial[LOCAL_ID] = largest;
    if (LOCAL_ID == 0) busy_sweep = 0;
    BARRIER();
    for (u32 nth = 0; nth < TEAM; nth++) largest = fmax(largest, partial[LOCAL_ID / TEAM * TEAM + nth]);
    const i32 exponent = largest > 0 && !isinf(largest) ? ilogb(largest) : 0;
    FOR_TEAM(nth, SIDE * SIDE) {
        const u32 i = nth / SIDE, j = nth % SIDE;
        const T x = element(matrices, matrix, i, j, p);
        A(i, j) = number(ldexp(real_part(x), -exponent), ldexp(imaginary_part(x), -exponent));
        for (u32 which = 0; which < VECTORS; which++) VECTORS_OF(which, i, j) = of_real(i == j);
    }
    WORK_BARRIER();

    // One loop for all the rounds, so that the barriers aren't in nested ones.
    for (u32 round = 0, sweep = 1; sweep <= MAX_SWEEPS;) {
        FOR_TEAM(nth, PAIRS) {
            const Pair pair = pair_in(round, nth, SIDE);
            Rotation on_right = {1, of_real(0)}, on_left = on_right;
            if (IS_OFF(pair)) {
                const T a = A(pair.first, pair.first), b = A(pair.first, pair.second), d = A(pair.second, pair.second);
#if IS_SVD
                // Make the columns orthogonal, and then turn the longer one onto its axis.
                const T c = A(pair.second, pair.first), corner = plus_product(times(conjugate(a), b), conjugate(c), d);
                on_right = diagonalising(squared_magnitude(a) + squared_magnitude(c), corner, squared_magnitude(b) + squared_magnitude(d));
                const Two top = row_times(a, b, on_right), bottom = row_times(c, d, on_right);
                const bool first_is_longer = squared_magnitude(top.first) + squared_magnitude(bottom.first)
                    >= squared_magnitude(top.second) + squared_magnitude(bottom.second);
                on_left = first_is_longer ? along(top.first, bottom.first) : along(conjugate(bottom.second), negative(conjugate(top.second)));
#else
                on_left = on_right = diagonalising(real_part(a), b, real_part(d));
#endif
                busy_sweep = sweep;
            }
            TURNS(0, nth)[0] = of_real(on_right.c), TURNS(0, nth)[1] = on_right.s;
            TURNS(1, nth)[0] = of_real(on_left.c), TURNS(1, nth)[1] = on_left.s;
        }
        WORK_BARRIER();

        const bool is_busy = busy_sweep == sweep;
        FOR_TEAM(nth, PAIRS * PAIRS) {
            const Pair i = pair_in(round, nth / PAIRS, SIDE), j = pair_in(round, nth % PAIRS, SIDE);
            const Rotation on_left = rotation_at(TURNS(1, nth / PAIRS)), on_right = rotation_at(TURNS(0, nth % PAIRS));
            const bool is_cleared = i.first == j.first && IS_OFF(i);
            const Two top = row_times(A(i.first, j.first), A(i.first, j.second), on_right);
            const Two bottom = row_times(A(i.second, j.first), A(i.second, j.second), on_right);
            const Two first = adjoint_times(on_left, top.first, bottom.first), second = adjoint_times(on_left, top.second, bottom.second);
            A(i.first, j.first) = first.first, A(i.first, j.second) = is_cleared ? of_real(0) : second.first;
            A(i.second, j.second) = second.second, A(i.second, j.first) = is_cleared ? of_real(0) : first.second;
        }
        for (u32 which = 0; which < VECTORS; which++) {
            FOR_TEAM(nth, SIDE * PAIRS) {
                const u32 row = nth / PAIRS;
                const Pair j = pair_in(round, nth % PAIRS, SIDE);
                const Two turned = row_times(VECTORS_OF(which, row, j.first), VECTORS_OF(which, row, j.second), rotation_at(TURNS(which, nth % PAIRS)));
                VECTORS_OF(which, row, j.first) = turned.first, VECTORS_OF(which, row, j.second) = turned.second;
            }
        }
        WORK_BARRIER();
        if (++round == SIDE - 1) round = 0, sweep = is_busy ? sweep + 1 : MAX_SWEEPS + 1;
    }

    const u32 size = matrix < p.batch ? p.size : 0;
#define KEY(i) (IS_SVD ? -magnitude(A(i, i)) : real_part(A(i, i)))
    FOR_TEAM(j, size) {
        const R key = KEY(j);
        u32 rank = 0;
        for (u32 other = 0; other < size; other++) rank += KEY(other) < key || (KEY(other) == key && other < j);
        values[matrix * size + rank] = ldexp(IS_SVD ? -key : key, exponent);
        for (u32 i = 0; i < (VECTORS ? size : 0); i++) {
            left[(matrix * size + i) * size + rank] = IS_SVD ? times(VECTORS_OF(1, i, j), phase(A(j, j))) : VECTORS_OF(0, i, j);
            if (IS_SVD) right[(matrix * size + rank) * size + i] = conjugate(VECTORS_OF(0, i, j));
        }
    }
}
