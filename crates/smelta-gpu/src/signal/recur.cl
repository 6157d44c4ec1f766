// A cascade of SECTIONS recursive filters of one ORDER. Each work-item takes a chunk of a row, and a team of neighbours a tile.
//
// SURVEY filters each chunk from zero, or a row's first from its own delays. It keeps the state that each leaves, and
// each tile's. CARRY turns the tiles' into the state at the end of each. FILTER finds from both where each chunk
// starts, and filters it again. Between them states are in the balanced basis. If a row is one chunk, WHOLE is all it takes.
// Each launch of that takes the samples from `first` to `end`, and leaves its states to the next.
//
// The table has the coefficients, the matrices into and out of the basis, and the powers that carry over 1, 2, 4, … chunks.
typedef struct { u64 offset, initial_offset, has_initial, rows, length, chunk, team_bits, tiles, first, end; } Parameters;

// As in `Stage`.
#define SURVEY 0
#define CARRY 1
#define FILTER 2
#define WHOLE 3

#define DELAYS (SECTIONS * ORDER)
#define STATES (DELAYS * PARTS)
#define COEFFICIENTS (SECTIONS * 2 * (ORDER + 1))
#define MATRIX(nth) (table + COEFFICIENTS * PARTS + (nth) * STATES * STATES)
#define EACH_STATE(k) UNROLL for (u32 k = 0; k < STATES; k++)
#define STATE(z, k) z[(k) / PARTS].parts[(k) % PARTS]

INLINE void clear(Value* z) { UNROLL for (u32 k = 0; k < DELAYS; k++) z[k] = zero(); }

INLINE void add_product(Value* sums, GLOBAL const Wide* matrix, const Value* z) {
    EACH_STATE(i) EACH_STATE(j) {
        // No section depends on a later one.
        if (j / (ORDER * PARTS) <= i / (ORDER * PARTS)) STATE(sums, i) = plus_product(STATE(sums, i), matrix[i * STATES + j], STATE(z, j));
    }
}

// Gives each work-item that `wants` it the state of the one `distance` before it.
INLINE void pass_on(IN_LOCAL Wide* memory, Value* to, const Value* from, u32 distance, bool wants) {
    BARRIER();
    EACH_STATE(k) memory[k * GROUP_SIZE + LOCAL_ID] = STATE(from, k);
    BARRIER();
    if (wants) EACH_STATE(k) STATE(to, k) = memory[k * GROUP_SIZE + LOCAL_ID - distance];
}

// The running totals of `count` members' states. Nothing of a later member, not even a NaN, reaches an earlier one.
INLINE void scan(IN_LOCAL Wide* memory, Value* z, GLOBAL const Wide* powers, u32 member, u32 count) {
    DONT_UNROLL for (u32 distance = 1; distance < count; distance *= 2, powers += STATES * STATES) {
        Value earlier[DELAYS];
        pass_on(memory, earlier, z, distance, member >= distance);
        if (member >= distance) add_product(z, powers, earlier);
    }
}

INLINE Value filtered(Value x, Value* z, const Value* coefficients) {
    UNROLL for (u32 section = 0; section < SECTIONS; section++, z += ORDER, coefficients += 2 * (ORDER + 1)) {
        const Value y = plus_term(z[0], coefficients[0], x);
        UNROLL for (u32 k = 1; k <= ORDER; k++) {
            z[k - 1] = plus_term(plus_term(k < ORDER ? z[k] : zero(), coefficients[k], x), coefficients[ORDER + 1 + k], y);
        }
        x = y;
    }
    return x;
}

// Samples pass through local memory, STEP parts of each chunk at a time, so that neighbours read neighbours.
#define SLOT(item, nth) memory[(item) * (STEP + 1) + (nth)]
#define EACH_SLOT                                                                          \
    UNROLL for (u32 turn = 0, item = LOCAL_ID / STEP, nth = LOCAL_ID % STEP; turn < STEP; \
                turn++, item += (nth + GROUP_SIZE) / STEP, nth = (nth + GROUP_SIZE) % STEP)

KERNEL void recur(GLOBAL const In* samples, GLOBAL const Out* initial, GLOBAL const Wide* table, GLOBAL Wide* of_chunks,
                  GLOBAL Wide* of_tiles, GLOBAL Out* results, GLOBAL Out* finals, const Parameters p) {
    LOCAL Wide memory[GROUP_SIZE * (STATES > STEP ? STATES : STEP + 1)];
    const Index tiles = p.tiles;
    Value z[DELAYS], other[DELAYS];
#if STAGE == CARRY
    // A group takes a row.
    GLOBAL const Wide* powers = MATRIX(2 + (u32)p.team_bits);
    of_tiles += (u64)GROUP_ID * tiles * STATES;
    for (Index first = 0; first < tiles; first += GROUP_SIZE) {
        const Index tile = first + LOCAL_ID;
        EACH_STATE(k) STATE(z, k) = tile < tiles ? of_tiles[(u64)tile * STATES + k] : widened(0);
        if (first > 0 && LOCAL_ID == 0) add_product(z, powers, other);
        scan(memory, z, powers, LOCAL_ID, min(tiles - first, (Index)GROUP_SIZE));
        if (tile < tiles) EACH_STATE(k) of_tiles[(u64)tile * STATES + k] = STATE(z, k);
        pass_on(memory, other, z, 1 - GROUP_SIZE, LOCAL_ID == 0);
    }
#else
    LOCAL Index starts[GROUP_SIZE], counts[GROUP_SIZE];
    const u32 team = 1u << p.team_bits, member = LOCAL_ID & (team - 1);
    const Index tile = GLOBAL_ID >> p.team_bits, row = tile / tiles, chunk = p.chunk, length = p.length;
    const Index start = (tile % tiles * team + member) * chunk;
    const Index count = row < p.rows && start < length ? min(chunk, length - start) : 0;
    starts[LOCAL_ID] = (row * length + start) * PARTS;
    counts[LOCAL_ID] = count * PARTS;
    const u64 items = (u64)GROUP_COUNT * GROUP_SIZE;

    clear(z);
#if STAGE == FILTER
    Value before[DELAYS];
    clear(before);
    EACH_STATE(k) STATE(other, k) = of_chunks[k * items + GLOBAL_ID];
    if (member == 0 && start > 0 && count > 0) {
        EACH_STATE(k) STATE(before, k) = of_tiles[(u64)(tile - 1) * STATES + k];
        add_product(other, MATRIX(2), before);
    }
    scan(memory, other, MATRIX(2), member, team);
    pass_on(memory, before, other, 1, member > 0);
    add_product(z, MATRIX(1), before);
#endif
    if (p.has_initial && start == 0 && count > 0) {
        UNROLL for (u32 k = 0; k < DELAYS; k++) READ_VALUE(z[k], initial, p.initial_offset + (u64)row * DELAYS + k);
    }
    if (STAGE == WHOLE && p.first > 0) EACH_STATE(k) STATE(z, k) = of_chunks[k * items + GLOBAL_ID];

    Value coefficients[COEFFICIENTS];
    UNROLL for (u32 k = 0; k < COEFFICIENTS * PARTS; k++) STATE(coefficients, k) = table[k];
    samples += p.offset * PARTS;
    BARRIER();
    DONT_UNROLL for (Index done = p.first * PARTS; done < (Index)p.end * PARTS; done += STEP) {
        In loaded[STEP];
        EACH_SLOT loaded[turn] = done + nth < counts[item] ? samples[starts[item] + done + nth] : 0;
        // Until the next barrier a work-item touches only the slots that it has just emptied.
        EACH_SLOT SLOT(item, nth) = widened(loaded[turn]);
        BARRIER();
        UNROLL_BY_8 for (u32 nth = 0; nth < STEP; nth += PARTS) {
            if (done + nth >= count * PARTS) break;
            Value x;
            EACH_PART x.parts[part] = SLOT(LOCAL_ID, nth + part);
            const Value y = filtered(x, z, coefficients);
            if (STAGE != SURVEY) EACH_PART SLOT(LOCAL_ID, nth + part) = y.parts[part];
        }
        BARRIER();
        if (STAGE != SURVEY) EACH_SLOT {
            if (done + nth < counts[item]) results[starts[item] + done + nth] = narrowed(SLOT(item, nth));
        }
    }

#if STAGE == SURVEY
    clear(other);
    add_product(other, MATRIX(0), z);
    EACH_STATE(k) of_chunks[k * items + GLOBAL_ID] = STATE(other, k);
    scan(memory, other, MATRIX(2), member, tiles > 1 ? team : 1);
    if (member == team - 1 && row < p.rows) EACH_STATE(k) of_tiles[(u64)tile * STATES + k] = STATE(other, k);
#else
    if (STAGE == WHOLE && p.end < chunk) EACH_STATE(k) of_chunks[k * items + GLOBAL_ID] = STATE(z, k);
    if (count > 0 && start + count == length) {
        UNROLL for (u32 k = 0; k < DELAYS; k++) WRITE_VALUE(finals, (u64)row * DELAYS + k, z[k]);
    }
#endif
#endif
}
