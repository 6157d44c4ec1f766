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
    const key_order_t tied = (key_order_is_nan(key) ? FIRST_NAN : ZERO) + column;
    return key_order_is_nan(key) | (order == ZERO) ? tied : order + (order > ZERO ? ROOM : 0);
#else
    return key_element(order, column);
#endif
}

// The column that an element carries, or ROOM or more if it has none.
INLINE key_order_t column_of(key_element_t element) {
#if MAKES_ROOM
    return min(element - ZERO, element - FIRST_NAN);
#else
    return key_element_origin(element);
#endif
}

// A work-item's nth slot, of which neighbours have neighbouring ones, and the key that belongs there, if any.
#define SLOT(nth) ((nth) * GROUP_SIZE + LOCAL_ID)
#define SPACED_SLOT(nth) (GROUP_SIZE % 32 == 0 ? SPACED(LOCAL_ID) + SPACED((nth) * GROUP_SIZE) : SPACED(SLOT(nth)))
#define COLUMN(nth) (SLOT(nth) & mask)
#define ROW_START(nth) ((SLOT(nth) >> log_width) * length)
#define AT(nth) (IS_PADDED ? ROW_START(nth) + COLUMN(nth) : SLOT(nth))
#define HAS_KEY(nth) ((!IS_PADDED | (COLUMN(nth) < length)) & (AT(nth) < count))
// The key or value that a tagged element came from.
#define ORIGIN(nth) (HAS_KEY(nth) ? ROW_START(nth) + (u32)column_of(elements[nth]) : 0)

KERNEL void sort_rows(INPUT_BUFFERS GLOBAL const Payload* values, GLOBAL key_order_bits* sorted, GLOBAL Payload* payload,
                      const Parameters p INPUT_PARAMETERS) {
    LOCAL key_element_t tile[SPACED(TILE)];
    const u32 length = (u32)p.length, log_width = 1 << LOG_RUN < ITEMS ? LOG_RUN : (u32)p.log_width;
    const u32 mask = (1u << log_width) - 1;
    const u64 first_row = (u64)GROUP_ID * (TILE >> log_width), first = first_row * length;
    const u32 count = (u32)min((u64)(TILE >> log_width), p.rows - first_row) * length;
    SEEK(p.key_offset + first);
    ADVANCE(values, p.value_offset + first);
    ADVANCE(sorted, first);
    ADVANCE(payload, first);

    // Keys pass through local memory untouched, or the compiler would wait for each before it loads the next.
    IN_LOCAL key_order_t* given = (IN_LOCAL key_order_t*)tile;
    key_order_bits own[ITEMS];
    READ_EACH(ITEMS, own[i], 0, min(AT(i), count - 1))
    UNROLL for (u32 i = 0; i < ITEMS; i++) given[SPACED_SLOT(i)] = own[i];
    BARRIER();
    key_element_t elements[ITEMS];
    UNROLL for (u32 i = 0; i < ITEMS; i++) {
        const u32 column = (LOCAL_ID * ITEMS & mask) + (i & ((1 << LOG_RUN) - 1));
        elements[i] = element_of((key_order_bits)given[SPACED(LOCAL_ID * ITEMS) + i], column);
        if (IS_PADDED && column >= length) elements[i] = key_element_padding();
    }
    BARRIER();

    network_runs(elements, LOG_RUN);
    if (1 << LOG_RUN == ITEMS) network_merge(elements, (mask + 1) / ITEMS, tile);

    UNROLL for (u32 i = 0; i < ITEMS; i++) tile[SPACED(LOCAL_ID * ITEMS) + i] = elements[i];
    BARRIER();
    UNROLL for (u32 i = 0; i < ITEMS; i++) elements[i] = tile[SPACED_SLOT(i)];

#if WANTS_KEYS
    bool carries_column = false;
#if IS_TAGGED
    READ_EACH(ITEMS, own[i], 0, ORIGIN(i))
#else
    UNROLL for (u32 i = 0; i < ITEMS; i++) {
        own[i] = key_order_key(elements[i] - (MAKES_ROOM && elements[i] > ZERO ? ROOM : 0));
        carries_column |= MAKES_ROOM && column_of(elements[i]) < ROOM;
    }
#endif
    UNROLL for (u32 i = 0; i < ITEMS; i++) if (HAS_KEY(i)) sorted[AT(i)] = own[i];
    if (carries_column) {
        DONT_UNROLL for (u32 i = 0; i < ITEMS; i++) {
            const key_order_t column = column_of(tile[SPACED_SLOT(i)]);
            if (column < ROOM && HAS_KEY(i)) sorted[AT(i)] = READ(ROW_START(i) + (u32)column);
        }
    }
#endif
#if GIVES_POSITIONS
    UNROLL for (u32 i = 0; i < ITEMS; i++) if (HAS_KEY(i)) payload[AT(i)] = column_of(elements[i]);
#elif HAS_VALUES
    Payload moved[ITEMS];
    UNROLL for (u32 i = 0; i < ITEMS; i++) moved[i] = values[ORIGIN(i)];
    UNROLL for (u32 i = 0; i < ITEMS; i++) if (HAS_KEY(i)) payload[AT(i)] = moved[i];
#endif
}
