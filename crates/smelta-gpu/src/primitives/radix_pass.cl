// One pass of a radix sort: moves a tile of one row to where the digit at `shift` puts it.
//
// `ends` has the running totals of count_digits. Without LOOKS_BACK those say where this tile's keys of each digit end.
// With it they say only where the row's do, and each tile learns the rest from those before it (Adinets and Merrill's
// Onesweep).
typedef struct {
    u64 key_offset, value_offset, sorted_offset, payload_offset, length, tiles, pass;
    u64 makes_positions, widens_positions, wants_keys;
} Parameters;

#define TILE (ITEMS * GROUP_SIZE)
#define PASSES sizeof(key_order_bits)

INLINE u32 digit_of(key_order_bits key, u32 shift) { return (u32)(key_order(key) >> shift) & 255; }

#if LOOKS_BACK
// A tile's word for a digit is a state in the top two bits, and a count. Each pass adds 1 to the state when it has the
// tile's own count, and 2 when it has the position after its last key. So the words need no clearing between passes.
#define STATE(step) ((u32)(2 * pass + (step)) << 30)
#define COUNT(word) ((word) & 0x3fffffffu)
// This many earlier tiles' words are fetched at once.
#define WINDOW 4

// Where the keys of a digit start, for the tile whose word this is, which has `earlier` tiles before it in its row.
INLINE u32 look_back(volatile GLOBAL const u32* word, u32 earlier, u32 pass) {
    u32 start = 0;
    for (u32 back = 1;;) {
        u32 words[WINDOW];
        UNROLL for (u32 i = 0; i < WINDOW; i++) words[i] = *(word - 256 * min(back + i, earlier));
        UNROLL for (u32 i = 0; i < WINDOW; i++) {
            const u32 state = words[i] & ~COUNT(~0u);
            if (state == STATE(0)) break;
            start += COUNT(words[i]);
            if (state == STATE(2)) return start;
            back++;
        }
    }
}
#endif

KERNEL void radix_pass(INPUT_BUFFERS GLOBAL const Payload* values, GLOBAL key_order_bits* sorted, GLOBAL Payload* payload,
                       GLOBAL const Index* ends, GLOBAL u32* progress, const Parameters p INPUT_PARAMETERS) {
    LOCAL union { key_order_bits keys[TILE]; Payload values[HAS_PAYLOAD ? TILE : 1]; } tile;
    LOCAL ranking_scratch ranking;
    // What to add to a key's place in the tile, by its digit.
    LOCAL Index shifts[256];
    const u32 pass = (u32)p.pass, shift = 8 * pass;

#if LOOKS_BACK
    // Tiles are taken in the order in which groups start, so none waits for one that hasn't.
    if (LOCAL_ID == 0) shifts[0] = atomic_add(progress + pass, 1u);
    ranking_clear(&ranking);
    BARRIER();
    const u32 number = shifts[0];
    volatile GLOBAL u32* words = progress + 256 * (1 + (u64)number);
#else
    ranking_clear(&ranking);
    BARRIER();
    const u32 number = (u32)GROUP_ID;
#endif
    const u32 row = number / (u32)p.tiles, nth = number % (u32)p.tiles;
    const u64 row_start = row * p.length, first = (u64)nth * TILE;
    const u32 count = (u32)min((u64)TILE, p.length - first);

    // A short tile is padded with keys that rank last, and so move no other.
    key_order_bits own[ITEMS];
    u32 digits[ITEMS];
    const u32 own_start = ranking_position(0), own_count = count - min(own_start, count);
#define OWN(i) (ranking_position(i) - own_start)
#if IS_PRODUCED
    // A branch around each key would keep their loads apart.
    SEEK(p.key_offset + row_start + first);
    READ_EACH(ITEMS, own[i], 0, min(ranking_position(i), count - 1))
#else
    SEEK(p.key_offset + row_start + first + own_start);
    UNROLL for (u32 i = 0; i < ITEMS; i++) own[i] = OWN(i) < own_count ? READ(OWN(i)) : 0;
#endif
    UNROLL for (u32 i = 0; i < ITEMS; i++) digits[i] = digit_of(own[i], shift);
    if (count < TILE) {
        UNROLL for (u32 i = 0; i < ITEMS; i++) digits[i] = OWN(i) < own_count ? digits[i] : 255;
    }

    u32 counts[ranking_DIGITS], starts[ranking_DIGITS];
    Index positions[ranking_DIGITS];
    ranking_count(digits, counts, &ranking);
    UNROLL for (u32 i = 0; i < ranking_DIGITS; i++) {
        const u32 digit = ranking_DIGITS * LOCAL_ID + i;
        if (digit == 255) counts[i] -= TILE - count;
#if LOOKS_BACK
        positions[i] = nth == 0 && digit > 0 && digit < 256 ? ends[((u64)row * PASSES + pass) * 256 + digit - 1] : 0;
        if (digit < 256) words[digit] = STATE(nth == 0 ? 2 : 1) | (positions[i] + counts[i]);
#else
        if (digit < 256) positions[i] = ends[((u64)row * 256 + digit) * p.tiles + nth] - counts[i];
#endif
    }
    ranking_start(counts, starts, &ranking);

    u32 places[ITEMS];
    UNROLL for (u32 i = 0; i < ITEMS; i++) {
        places[i] = ranking_place(digits[i], &ranking);
        tile.keys[places[i]] = own[i];
    }

#if HAS_PAYLOAD
    Payload carried[ITEMS];
    ADVANCE(values, p.value_offset + row_start + first + own_start);
#if GIVES_POSITIONS
    UNROLL for (u32 i = 0; i < ITEMS; i++) carried[i] = (Payload)first + ranking_position(i);
#endif
    const u32 given_count = GIVES_POSITIONS && p.makes_positions ? 0 : own_count;
    UNROLL for (u32 i = 0; i < ITEMS; i++) if (OWN(i) < given_count) carried[i] = values[OWN(i)];
#endif
    UNROLL for (u32 i = 0; i < ranking_DIGITS; i++) {
        const u32 digit = ranking_DIGITS * LOCAL_ID + i;
        if (digit >= 256) break;
#if LOOKS_BACK
        if (nth > 0) {
            positions[i] = look_back(words + digit, nth, pass);
            words[digit] = STATE(2) | (positions[i] + counts[i]);
        }
#endif
        shifts[digit] = positions[i] - starts[i];
    }
    BARRIER();

    // Past the end, the last key is written again, which costs less than a branch.
#define PLACE(i) min(i * GROUP_SIZE + LOCAL_ID, count - 1)
    Index targets[ITEMS];
    UNROLL for (u32 i = 0; i < ITEMS; i++) {
        own[i] = tile.keys[PLACE(i)];
        targets[i] = shifts[digit_of(own[i], shift)] + PLACE(i);
    }
    if (!HAS_PAYLOAD || p.wants_keys) {
        ADVANCE(sorted, p.sorted_offset + row_start);
        UNROLL for (u32 i = 0; i < ITEMS; i++) sorted[targets[i]] = own[i];
    }

#if HAS_PAYLOAD
    BARRIER();
    UNROLL for (u32 i = 0; i < ITEMS; i++) tile.values[places[i]] = carried[i];
    BARRIER();
    UNROLL for (u32 i = 0; i < ITEMS; i++) carried[i] = tile.values[PLACE(i)];
#if GIVES_POSITIONS
    if (p.widens_positions) {
        GLOBAL u64* wide = (GLOBAL u64*)payload;
        ADVANCE(wide, p.payload_offset + row_start);
        UNROLL for (u32 i = 0; i < ITEMS; i++) wide[targets[i]] = carried[i];
        return;
    }
#endif
    ADVANCE(payload, p.payload_offset + row_start);
    UNROLL for (u32 i = 0; i < ITEMS; i++) payload[targets[i]] = carried[i];
#endif
}
