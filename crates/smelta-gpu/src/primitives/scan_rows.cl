// Scans a tile: some whole rows, or else a part of one. A part then needs the total of all before it, by one of three modes.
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

KERNEL void scan_rows(GLOBAL const Value* values, GLOBAL Value* results, GLOBAL Total* shared, const Parameters p) {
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

    // What lies past the end changes only results past the end.
    Value own[ITEMS];
    values += p.offset + first;
    UNROLL for (u32 i = 0; i < ITEMS; i++) own[i] = values[min(i * GROUP_SIZE + LOCAL_ID, count - 1)];
    UNROLL for (u32 i = 0; i < ITEMS; i++) tile[i * GROUP_SIZE + LOCAL_ID] = own[i];
    BARRIER();

    const u32 first_column = MODE == WHOLE_ROWS ? LOCAL_ID * ITEMS % length : LOCAL_ID * ITEMS;
    u32 column = first_column;
    own[0] = tile[LOCAL_ID * ITEMS];
    UNROLL for (u32 i = 1; i < ITEMS; i++) {
        own[i] = tile[LOCAL_ID * ITEMS + i];
        if (++column == length && MODE == WHOLE_ROWS) column = 0; else own[i] = fold_combine(own[i - 1], own[i]);
    }
    fold_scan(own[ITEMS - 1], column / ITEMS, totals);
    const Value total = totals[GROUP_SIZE - 1];

#if MODE == GIVES_TOTALS
    if (LOCAL_ID == 0) shared[number] = total;
#else
#if MODE == LOOKS_BACK
    // A tile adds up the earlier totals of its block of GROUP_SIZE tiles, and the running total that ended the block
    // before. Which finish first makes no difference to the order of the sum, so floats get the same bits each time.
    volatile GLOBAL u64* words = shared + 1 + (u64)number * WORDS;
    const u32 in_block = nth % GROUP_SIZE, is_first_block = nth < GROUP_SIZE;
    if (LOCAL_ID == 0 && (in_block < GROUP_SIZE - 1 || nth == 0)) publish(words, total);
#endif
    const Value before = totals[LOCAL_ID - (LOCAL_ID > 0)];
    UNROLL for (u32 i = 0; i < ITEMS; i++) {
        const bool continues = first_column > 0 && (MODE != WHOLE_ROWS || first_column + i < length);
        tile[LOCAL_ID * ITEMS + i] = continues ? fold_combine(before, own[i]) : own[i];
    }
    BARRIER();

#if MODE == LOOKS_BACK
    Value earlier = total;
    if (LOCAL_ID >= is_first_block && LOCAL_ID <= in_block) earlier = wait_for(words - (in_block + 1 - LOCAL_ID) * WORDS);
    fold_scan(earlier, LOCAL_ID - (LOCAL_ID > 0 && is_first_block), totals);
    const Value carry = totals[in_block];
    if (LOCAL_ID == 0 && in_block == GROUP_SIZE - 1 && nth > 0) publish(words, fold_combine(carry, total));
#elif MODE == TAKES_TOTALS
    const Value carry = shared[number - (nth > 0)];
#endif
    results += first;
    UNROLL for (u32 i = 0; i < ITEMS; i++) {
        const u32 at = i * GROUP_SIZE + LOCAL_ID;
#if MODE == WHOLE_ROWS
        if (at < count) results[at] = tile[at];
#else
        if (at < count) results[at] = nth > 0 ? fold_combine(carry, tile[at]) : tile[at];
#endif
    }
#endif
}
