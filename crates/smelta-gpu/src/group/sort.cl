// A stable sort of the $items keys in each work-item of a group.

// A gap after each 32 elements puts the nth elements of neighbouring work-items in different banks.
#define $name_SPACED(at) ((at) + (at) / 32)

#define $name_PERMUTE(type, array)                                                                               \
    UNROLL for (u32 i = 0; i < $items; i++) ((IN_LOCAL type*)scratch)[$name_SPACED(LOCAL_ID * $items + i)] = array[i]; \
    BARRIER();                                                                                                   \
    UNROLL for (u32 i = 0; i < $items; i++) {                                                                    \
        array[i] = ((IN_LOCAL type*)scratch)[$name_SPACED($name_element_origin(elements[i]))];                   \
    }                                                                                                            \
    BARRIER()

#if $has_values
INLINE void $name($K* keys, $V* values, IN_LOCAL u8* scratch) {
#else
INLINE void $name($K* keys, IN_LOCAL u8* scratch) {
#endif
    IN_LOCAL $name_element_t* tile = (IN_LOCAL $name_element_t*)scratch;
    $name_element_t elements[$slots];
    UNROLL for (u32 i = 0; i < $items; i++) {
        elements[i] = $name_element($name_order($to_bits(keys[i])), LOCAL_ID * $items + i);
    }

#if $is_radix
    IN_LOCAL $name_rank_scratch* ranking = (IN_LOCAL $name_rank_scratch*)(scratch + $tile_bytes);
    UNROLL for (u32 i = 0; i < $items; i++) tile[$name_SPACED(LOCAL_ID * $items + i)] = elements[i];
    DONT_UNROLL for (u32 shift = 0; shift < 8 * sizeof($K); shift += 8) {
        u32 digits[$items], counts[$name_rank_DIGITS], starts[$name_rank_DIGITS];
        BARRIER();
        $name_rank_clear(ranking);
        UNROLL for (u32 i = 0; i < $items; i++) {
            elements[i] = tile[$name_SPACED($name_rank_position(i))];
            digits[i] = (u32)($name_element_order(elements[i]) >> shift) & 255;
        }
        BARRIER();
        $name_rank_count(digits, counts, ranking);
        $name_rank_start(counts, starts, ranking);
        UNROLL for (u32 i = 0; i < $items; i++) {
            const u32 place = $name_rank_place(digits[i], ranking);
            tile[$name_SPACED(place)] = elements[i];
        }
    }
#else
    UNROLL for (u32 i = $items; i < $slots; i++) elements[i] = $name_element_padding();
    $name_network_runs(elements, $log_slots);
    $name_network_merge(elements, GROUP_SIZE, tile);
#endif

#if $is_radix || $is_striped || $slots != $items
#if !$is_radix
    UNROLL for (u32 i = 0; i < $slots; i++) tile[$name_SPACED(LOCAL_ID * $slots + i)] = elements[i];
#endif
    BARRIER();
    UNROLL for (u32 i = 0; i < $items; i++) {
        const u32 place = $is_striped ? i * GROUP_SIZE + LOCAL_ID : LOCAL_ID * $items + i;
        elements[i] = tile[$name_SPACED(place)];
    }
    BARRIER();
#endif

#if $is_tagged
    $name_PERMUTE($K, keys);
#else
    UNROLL for (u32 i = 0; i < $items; i++) keys[i] = ($K)$name_order_key($name_element_order(elements[i]));
#endif
#if $has_values
    $name_PERMUTE($V, values);
#endif
}

