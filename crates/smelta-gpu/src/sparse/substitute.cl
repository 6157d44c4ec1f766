// Substitution in a triangular system, with a row for each work-item. A group goes in rounds, in each of which a row
// takes the terms that are known by then. `stamps` has the number of the launch that solved each element, or 0.
//
// If it WAITS, a group goes on until other groups have given it all that it needs. Otherwise it trusts only earlier
// launches, and leaves when it is stuck. `state` has the groups that have started, and then those that have left so.

typedef struct { u64 height, count, is_lower, launch; } Parameters;

#if WAITS
#define SHARED volatile
#define FENCE() asm volatile("membar.gl;" ::: "memory")
#define IS_SOLVED(place) (stamps[place] != 0)
#else
#define SHARED
#define FENCE()
#define IS_SOLVED(place) ((u32)(atomic_or(stamps + (place), 0u) - 1) < (u32)p.launch - 1)
#endif

KERNEL void substitute(GLOBAL const u32* starts, GLOBAL const u32* columns, GLOBAL const T* values,
                       GLOBAL const T* diagonal, GLOBAL const T* right_sides, SHARED GLOBAL R* x,
                       SHARED GLOBAL u32* stamps, GLOBAL u32* state, const Parameters p) {
    LOCAL T own[GROUP_SIZE];
    LOCAL u32 is_own_solved[GROUP_SIZE], ticket, votes[2];
    // Rows are taken in the order in which groups start, so none waits for one that hasn't.
    if (LOCAL_ID == 0) ticket = WAITS ? atomic_add(state, 1u) : (u32)GROUP_ID, votes[0] = votes[1] = 0;
    BARRIER();
    const u32 height = (u32)p.height, side = ticket % (u32)p.count, first_turn = ticket / (u32)p.count * GROUP_SIZE;
    const u32 turn = first_turn + LOCAL_ID, parts = sizeof(T) / sizeof(R);
    const u32 row = turn >= height ? 0 : p.is_lower ? turn : height - 1 - turn;
    const u64 place = row * p.count + side;
    bool is_solved = turn >= height || IS_SOLVED(place);
    const u32 start = starts[row], end = starts[row + 1];
    const T divisor = diagonal[row];
    T rest = right_sides[place];
    if (turn < height && is_solved) own[LOCAL_ID] = number(x[place * parts], x[place * parts + parts - 1]);
    is_own_solved[LOCAL_ID] = is_solved;

    for (u32 taken = 0, round = 0;; round++) {
        BARRIER();
        bool is_ready = !is_solved;
        for (; is_ready && taken < end - start; taken++) {
            const u32 entry = p.is_lower ? start + taken : end - 1 - taken, column = columns[entry];
            const u32 its_turn = p.is_lower ? column : height - 1 - column;
            if (its_turn >= turn) break;
            const u64 its_place = column * p.count + side;
            const bool is_own = its_turn >= first_turn;
            is_ready = is_own ? is_own_solved[its_turn - first_turn] != 0 : IS_SOLVED(its_place);
            if (!is_ready) break;
            if (is_own) {
                rest = less_product(rest, values[entry], own[its_turn - first_turn]);
            } else {
                FENCE();
                rest = less_product(rest, values[entry], number(x[its_place * parts], x[its_place * parts + parts - 1]));
            }
        }
        // A round goes on if some row is solved in it or, if it waits, if some is left.
        if (WAITS ? !is_solved : is_ready) atomic_or(&votes[round % 2], 1u);
        BARRIER();
        if (!votes[round % 2]) break;
        if (LOCAL_ID == 0) votes[(round + 1) % 2] = 0;
        if (is_ready) {
            const T solution = over(rest, divisor);
            own[LOCAL_ID] = solution;
            is_own_solved[LOCAL_ID] = is_solved = true;
            x[place * parts + parts - 1] = imaginary_part(solution);
            x[place * parts] = real_part(solution);
            FENCE();
            atomic_max((GLOBAL u32*)stamps + place, (u32)p.launch);
        }
    }
    if (!is_solved) atomic_max(state + 1, (u32)p.launch);
}
