// Factors a column-major panel of up to WIDTH columns by partial pivoting, with each row in one work-item's registers.
// Rows stay where they are, to be swapped afterwards. Pivots count from 1, and from the top of the whole matrix.
//
// It needs warps. Several groups may share a matrix if they are sure to run together. Each then posts its best
// row for every column, in words that carry the column's number beside their data, so that no fence is needed.
typedef struct { View panel; u64 rows, width, first, pivot_count, groups; } Parameters;

#define WORDS (WIDTH * sizeof(T) / 4)
#define POST_WORDS (3 + WORDS)

// The bits of a row's pivot size, which order as it does, and its place among the rows as they would be after the swaps.
typedef struct { u32 high, low, place; } Bid;

INLINE Bid better(Bid x, Bid y) {
    return (x.high != y.high ? x.high > y.high : x.low != y.low ? x.low > y.low : x.place < y.place) ? x : y;
}

INLINE Bid best_in_warp(Bid bid) {
    UNROLL for (u32 mask = 1; mask < 32; mask *= 2) {
        const Bid other = {shuffle_xor(bid.high, mask), shuffle_xor(bid.low, mask), shuffle_xor(bid.place, mask)};
        bid = better(bid, other);
    }
    return bid;
}

KERNEL void lu_rows(GLOBAL T* panel, GLOBAL i32* pivots, GLOBAL volatile u64* posts, const Parameters p) {
    LOCAL Bid bids[GROUP_SIZE / 32];
    LOCAL union { T line[WIDTH]; u32 words[WORDS]; } chosen;
    const u32 groups = p.groups, matrix = (u32)GROUP_ID / groups, group = (u32)GROUP_ID % groups;
    const u32 row = group * GROUP_SIZE + LOCAL_ID, width = p.width;
    const bool exists = row < p.rows;
    const Bid no_bid = {0, 0, ~0u};
    panel += AT(p.panel, matrix, row, 0);

    // Each turn drops the first element, so that the loop needn't be unrolled to index registers.
    T line[WIDTH];
    UNROLL for (u32 j = 0; j < WIDTH; j++) line[j] = exists && j < width ? panel[j * p.panel.column] : of_real(0);
    u32 place = row;
    DONT_UNROLL for (u32 k = 0; k < width; k++) {
        union { R size; u32 words[2]; } bits;
        bits.words[1] = 0;
        bits.size = pivot_size(line[0]);
        const Bid own = {bits.words[1], bits.words[0], place};
        Bid best = best_in_warp(exists && place >= k ? own : no_bid);
        if (LOCAL_ID % 32 == 0) bids[LOCAL_ID / 32] = best;
        BARRIER();
        UNROLL for (u32 warp = 0; warp < GROUP_SIZE / 32; warp++) best = better(best, bids[warp]);
        if (place == best.place) UNROLL for (u32 j = 0; j < WIDTH; j++) chosen.line[j] = line[j];
        BARRIER();

        if (groups > 1) {
            // No group gets two columns ahead of another, so two sets of posts are enough.
            const u64 tag = p.first + k + 1;
            GLOBAL volatile u64* board = posts + (2 * matrix + tag % 2) * groups * POST_WORDS;
            if (LOCAL_ID < POST_WORDS) {
                const u32 nth = LOCAL_ID - WORDS;
                const u32 word = LOCAL_ID < WORDS ? chosen.words[LOCAL_ID] : nth == 0 ? best.high : nth == 1 ? best.low : best.place;
                board[group * POST_WORDS + LOCAL_ID] = tag << 32 | word;
            }
            // Only the warps that fetch the winning row look for it.
            if (LOCAL_ID / 32 * 32 < WORDS) {
                Bid found = no_bid;
                u32 owner = 0;
                for (u32 other = LOCAL_ID % 32; other < groups; other += 32) {
                    GLOBAL volatile u64* post = board + other * POST_WORDS + WORDS;
                    u64 high, low, where;
                    do high = post[0], low = post[1], where = post[2];
                    while (high >> 32 != tag || low >> 32 != tag || where >> 32 != tag);
                    const Bid bid = {(u32)high, (u32)low, (u32)where};
                    found = better(found, bid);
                    if (found.place == bid.place) owner = other;
                }
                best = best_in_warp(found);
                owner = found.place == best.place ? owner : 0;
                UNROLL for (u32 mask = 1; mask < 32; mask *= 2) owner |= shuffle_xor(owner, mask);
                if (LOCAL_ID < WORDS) {
                    u64 word;
                    do word = board[owner * POST_WORDS + LOCAL_ID];
                    while (word >> 32 != tag);
                    chosen.words[LOCAL_ID] = (u32)word;
                }
                if (LOCAL_ID == 0) bids[0] = best;
            }
            BARRIER();
            best = bids[0];
            BARRIER();
        }

        if (row == 0) pivots[matrix * p.pivot_count + p.first + k] = p.first + best.place + 1;
        place = place == best.place ? k : place == k ? best.place : place;
        const bool is_below = place > k && !is_zero(chosen.line[0]);
        const T head = is_below ? over(line[0], chosen.line[0]) : line[0];
        if (exists) panel[k * p.panel.column] = head;
        UNROLL for (u32 j = 1; j < WIDTH; j++) line[j - 1] = is_below ? less_product(line[j], head, chosen.line[j]) : line[j];
    }
}
