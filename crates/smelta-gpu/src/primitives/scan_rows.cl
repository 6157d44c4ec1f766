// Scans a tile: some whole rows, or else a part of one. A part then needs the total of all before it, by one of three
// modes.
#define WHOLE_ROWS 0
#define GIVES_TOTALS 1  // only writes the tile's total
#define TAKES_TOTALS 2  // reads the running totals of the tiles
#define LOOKS_BACK 3    // waits for the totals of earlier tiles, in the same launch

typedef struct { u64 offset, size, length, tiles, tile_size; } Parameters;

// ITEMS is odd, which puts the nth elements of neighbouring work-items in different banks.
#define TILE (ITEMS * GROUP_SIZE)

#if MODE == LOOKS_BACK
// Each 32 bits of a total share a word with a flag, so no fence is needed between them.
#define WORDS ((sizeof(Value) + 3) / 4)
typedef union { u32 words[WORDS]; Value whole; } Parts;

INLINE void publish(volatile GLOBAL u64* words, Value total) {
    Parts parts = {{0}};
    parts.whole = total;
    UNROLL for (u32 i = 0; i < WORDS; i++) words[i] = (u64)1 << 32 | parts.words[i];
}

INLINE Value wait_for(volatile GLOBAL const u64* words) {
    Parts parts;
    for (bool is_ready = false; !is_ready;) {
        is_ready = true;
        UNROLL for (u32 i = 0; i < WORDS; i++) {
            const u64 word = words[i];
            is_ready &= word != 0;
            parts.words[i] = (u32)word;
        }
    }
    return parts.whole;
}
#endif

KERNEL void scan_rows(INPUT_BUFFERS GLOBAL Value* results, GLOBAL Total* shared, const Parameters p INPUT_PARAMETERS) {
    LOCAL Value tile[TILE], totals[GROUP_SIZE];
#if MODE == LOOKS_BACK
    // Tiles are taken in the order in which groups start, so none waits for one that hasn't.
    LOCAL u32 ticket;
    if (LOCAL_ID == 0) ticket = atomic_add((GLOBAL u32*)shared, 1u);
    BARRIER();
    const u32 number = ticket;
#else
    const u32 number = (u32)GROUP_ID;
#endif
#if MODE == WHOLE_ROWS
    const u64 first = number * p.tile_size;
    const u32 count = (u32)min(p.tile_size, p.size - first), length = (u32)p.length;
#else
    const u32 nth = number % (u32)p.tiles;
    const u64 first = number / (u32)p.tiles * p.length + (u64)nth * TILE;
    const u32 count = (u32)min((u64)TILE, p.length - (u64)nth * TILE), length = TILE;
#endif

    SEEK(p.offset + first + LOCAL_ID);
    IN_LOCAL Value* striped = tile + LOCAL_ID;
    IN_LOCAL Value* own = tile + LOCAL_ID * ITEMS;
    // A second copy of a producer would only slow the build.
    if (!IS_PRODUCED && count == TILE) {
        READ_EACH(ITEMS, striped[i * GROUP_SIZE], 0, i * GROUP_SIZE)
    } else {
        // What lies past the end changes only results past the end.
        const i32 last = (i32)(count - 1 - LOCAL_ID);
        READ_EACH(ITEMS, striped[i * GROUP_SIZE], 0, min((i32)(i * GROUP_SIZE), last))
    }
    // The results may replace the values.
    GLOBAL_BARRIER();

    // Each work-item scans its own elements where they lie, which leaves room in the registers for more groups.
    const u32 first_column = MODE == WHOLE_ROWS ? LOCAL_ID * ITEMS % length : LOCAL_ID * ITEMS;
    u32 column = first_column;
    Value running = own[0];
    UNROLL for (u32 i = 1; i < ITEMS; i++) {
        column = MODE == WHOLE_ROWS && column + 1 == length ? 0 : column + 1;
        running = MODE == WHOLE_ROWS && column == 0 ? own[i] : fold_combine(running, own[i]);
        if (MODE != GIVES_TOTALS) own[i] = running;
    }
    fold_scan(running, column / ITEMS, totals);
    const Value total = totals[GROUP_SIZE - 1];

#if MODE == GIVES_TOTALS
    if (LOCAL_ID == 0) shared[number] = total;
#else
#if MODE == LOOKS_BACK
    // A tile adds up the earlier totals of its block of GROUP_SIZE tiles, and the running total that ended the block
    // before. Which finish first makes no difference to the order of the sum, so floats get the same bits each time.
    volatile GLOBAL u64* words = shared + (1 + (u64)number) * STATUS_WORDS;
    const u32 in_block = nth % GROUP_SIZE, is_first_block = nth < GROUP_SIZE;
    if (LOCAL_ID == 0 && (in_block < GROUP_SIZE - 1 || nth == 0)) publish(words, total);
#endif
    const Value before = totals[LOCAL_ID - (LOCAL_ID > 0)];
    const u32 continuing = first_column == 0 ? 0 : MODE == WHOLE_ROWS ? length - first_column : ITEMS;
    UNROLL for (u32 i = 0; i < ITEMS; i++) if (i < continuing) own[i] = fold_combine(before, own[i]);
    BARRIER();

#if MODE == LOOKS_BACK
    Value earlier = total;
    if (LOCAL_ID >= is_first_block && LOCAL_ID <= in_block) {
        earlier = wait_for(words - (in_block + 1 - LOCAL_ID) * STATUS_WORDS);
    }
    fold_scan(earlier, LOCAL_ID - (LOCAL_ID > 0 && is_first_block), totals);
    const Value carry = totals[in_block];
    if (LOCAL_ID == 0 && in_block == GROUP_SIZE - 1 && nth > 0) publish(words, fold_combine(carry, total));
#elif MODE == TAKES_TOTALS
    const Value carry = shared[number - (nth > 0)];
#endif
#if MODE == WHOLE_ROWS
#define RESULT(i) striped[i * GROUP_SIZE]
#else
#define RESULT(i) (nth > 0 ? fold_combine(carry, striped[i * GROUP_SIZE]) : striped[i * GROUP_SIZE])
#endif
    ADVANCE(results, first + LOCAL_ID);
    UNROLL for (u32 i = 0; i < ITEMS; i++) {
        const Value result = RESULT(i);
        if (i * GROUP_SIZE + LOCAL_ID < count) results[i * GROUP_SIZE] = result;
    }
#endif
}
