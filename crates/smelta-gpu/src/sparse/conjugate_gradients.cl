// Many steps of conjugate gradients in one launch. Several groups meet three times in each step, so all must be running.
// `outcome` gets the steps that were taken, and 1 if they converged or 2 if they broke down.

typedef struct { u64 height, most_steps, target_bits; } Parameters;

// The sum of every work-item's term, with the same bits in each. Calls of this and of `meet` are numbered from 1.
INLINE T total(T term, IN_LOCAL T* totals, volatile GLOBAL u64* posts, u32 meeting) {
    fold_scan(term, LOCAL_ID, totals);
    T sum = totals[GROUP_SIZE - 1];
    // The reads of the direction come before the writes that follow a sum.
    GLOBAL_BARRIER();
#if WAITS
    // Each 32 bits of a group's sum share a word with the meeting's number. No group is ever two meetings ahead.
    union { u32 words[2]; T whole; } parts = {{0, 0}};
    posts += meeting % 2 * 2 * GROUP_COUNT;
    parts.whole = sum;
    if (LOCAL_ID < 2) posts[2 * GROUP_ID + LOCAL_ID] = (u64)meeting << 32 | (LOCAL_ID ? parts.words[1] : parts.words[0]);
    parts.whole = 0;
    for (bool is_posted = LOCAL_ID >= GROUP_COUNT; !is_posted;) {
        const u64 low = posts[2 * LOCAL_ID], high = posts[2 * LOCAL_ID + 1];
        is_posted = low >> 32 == meeting && high >> 32 == meeting;
        parts.words[0] = (u32)low, parts.words[1] = (u32)high;
    }
    fold_scan(parts.whole, LOCAL_ID, totals);
    sum = totals[GROUP_SIZE - 1];
    BARRIER();
#endif
    return sum;
}

// Waits until every work-item's writes can be read.
INLINE void meet(volatile GLOBAL u64* posts, u32 meeting) {
    GLOBAL_BARRIER();
#if WAITS
    posts += meeting % 2 * 2 * GROUP_COUNT;
    if (LOCAL_ID == 0) {
        asm volatile("membar.gl;" ::: "memory");
        posts[2 * GROUP_ID] = (u64)meeting << 32;
    }
    if (LOCAL_ID < GROUP_COUNT) {
        while (posts[2 * LOCAL_ID] >> 32 != meeting) {}
        asm volatile("membar.gl;" ::: "memory");
    }
    GLOBAL_BARRIER();
#endif
}

#define FOR_EACH_ROW for (u32 row = (u32)GLOBAL_ID; row < height; row += GROUP_COUNT * GROUP_SIZE)

KERNEL void conjugate_gradients(TABLE_PARAMETERS, GLOBAL T* x, GLOBAL T* r, GLOBAL T* direction, GLOBAL T* product,
                                volatile GLOBAL u64* posts, GLOBAL u32* outcome, const Parameters p) {
    LOCAL T totals[GROUP_SIZE];
    const u32 height = (u32)p.height;
    const union { u64 bits; T value; } target = {p.target_bits};
    u32 meetings = 0, steps = 0, ending = 0;
    T term = 0;
    FOR_EACH_ROW term += r[row] * r[row];
    T rho = total(term, totals, posts, ++meetings);
    while (steps < (u32)p.most_steps && !ending) {
        steps++;
        term = 0;
        FOR_EACH_ROW {
            const T sum = DOT(direction, 0, 1, height, row, TABLES);
            product[row] = sum;
            term += sum * direction[row];
        }
        const T ratio = rho / total(term, totals, posts, ++meetings);
        const bool moves = isfinite(ratio) && ratio != 0;
        term = 0;
        if (moves) FOR_EACH_ROW {
            const T rest = r[row] - ratio * product[row];
            r[row] = rest;
            term += rest * rest;
        }
        const T squares = total(term, totals, posts, ++meetings), turn = squares / rho;
        ending = !moves || !isfinite(squares) ? 2 : sqrt(squares) <= target.value;
        if (moves) FOR_EACH_ROW {
            const T earlier = direction[row];
            x[row] += ratio * earlier;
            direction[row] = r[row] + turn * earlier;
        }
        rho = squares;
        meet(posts, ++meetings);
    }
    if (GLOBAL_ID == 0) outcome[0] = steps, outcome[1] = ending;
}
