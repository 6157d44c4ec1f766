// Sorts short rows in one pass. A group pads each of its rows to a power of two, and sorts them by a network.
typedef struct { u64 key_offset, value_offset, rows, length, log_width; } Parameters;

#define TILE (ITEMS * GROUP_SIZE)
// A gap after each 32 elements puts the nth elements of neighbouring work-items in different banks.
#define SPACED(slot) ((slot) + (slot) / 32)

// Floats that tie can differ: zeros in their sign, and NaNs in their bits. Without a tag for every key, those alone
// carry their column, in room that is made for it among the orders. A NaN's order is the first or the last.
#define ROOM 0x10000
#define ZERO (key_order(0))
#define FIRST_NAN (key_order(~(key_order_bits)0) == 0 ? 0 : key_order_LAST - ROOM)

INLINE key_element_t element_of(key_order_bits key, u32 column) {
    const key_order_t order = key_order(key);
#if MAKES_ROOM
    if (key_order_is_nan(key)) return FIRST_NAN + column;
    return order + (order > ZERO ? ROOM : order == ZERO ? column : 0);
#else
    return key_element(order, column);
#endif
}

INLINE key_order_bits key_of(key_element_t element, GLOBAL const key_order_bits* row) {
#if IS_TAGGED
    return row[key_element_origin(element)];
#elif MAKES_ROOM
    const key_order_t column = min(element - ZERO, element - FIRST_NAN);
    if (column < ROOM) return row[column];
    return key_order_key(element > ZERO ? element - ROOM : element);
#else
    return key_order_key(element);
#endif
}

// Runs the statement for each of this work-item's slots. Neighbours reach neighbouring keys.
// Whole tiles without padding, the usual case, need no arithmetic on positions.
#define FOR_EACH_SLOT(statement)                                                            \
    if (is_dense) {                                                                         \
        UNROLL for (u32 i = 0; i < ITEMS; i++) {                                            \
            const u32 slot = i * GROUP_SIZE + LOCAL_ID, at = slot, column = slot & mask;    \
            const bool has_key = true;                                                      \
            statement                                                                       \
        }                                                                                   \
    } else {                                                                                \
        UNROLL for (u32 i = 0; i < ITEMS; i++) {                                            \
            const u32 slot = i * GROUP_SIZE + LOCAL_ID, column = slot & mask;               \
            const u32 at = (slot >> log_width) * length + column;                           \
            const bool has_key = column < length && at < count;                             \
            statement                                                                       \
        }                                                                                   \
    }

KERNEL void sort_rows(GLOBAL const key_order_bits* keys, GLOBAL const Payload* values, GLOBAL key_order_bits* sorted,
                      GLOBAL Payload* payload, const Parameters p) {
    LOCAL key_element_t tile[SPACED(TILE)];
    const u32 length = (u32)p.length, log_width = (u32)p.log_width, mask = (1u << log_width) - 1;
    const u64 first_row = (u64)GROUP_ID * (TILE >> log_width), first = first_row * length;
    const u32 count = (u32)min((u64)(TILE >> log_width), p.rows - first_row) * length;
    const bool is_dense = count == TILE;
    keys += p.key_offset + first;
    values += p.value_offset + first;
    sorted += first;
    payload += first;

    key_order_bits loaded[ITEMS];
    FOR_EACH_SLOT(loaded[i] = has_key ? keys[at] : 0;)
    FOR_EACH_SLOT(tile[SPACED(slot)] = has_key ? element_of(loaded[i], column) : key_element_padding();)
    BARRIER();
    key_element_t elements[ITEMS];
    UNROLL for (u32 i = 0; i < ITEMS; i++) elements[i] = tile[SPACED(LOCAL_ID * ITEMS + i)];
    BARRIER();

    network_runs(elements, LOG_RUN);
    if (1 << LOG_RUN == ITEMS) network_merge(elements, (mask + 1) / ITEMS, tile);

    UNROLL for (u32 i = 0; i < ITEMS; i++) tile[SPACED(LOCAL_ID * ITEMS + i)] = elements[i];
    BARRIER();
#if WANTS_KEYS
    FOR_EACH_SLOT(if (has_key) loaded[i] = key_of(tile[SPACED(slot)], keys + (at - column));)
    FOR_EACH_SLOT(if (has_key) sorted[at] = loaded[i];)
#endif
#if GIVES_POSITIONS
    FOR_EACH_SLOT(if (has_key) payload[at] = key_element_origin(tile[SPACED(slot)]);)
#elif HAS_VALUES
    Payload moved[ITEMS];
    FOR_EACH_SLOT(if (has_key) moved[i] = values[at - column + key_element_origin(tile[SPACED(slot)])];)
    FOR_EACH_SLOT(if (has_key) payload[at] = moved[i];)
#endif
}
