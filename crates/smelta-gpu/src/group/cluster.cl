// A stable sort of one key in each of $width work-items in a row, or the rank of each among them.

#if $stays_in_warp
#define $name_FETCH(type, variable, source) SHUFFLE(type, variable, shuffle_from, source)
#else
#define $name_FETCH(type, variable, source)             \
    ((IN_LOCAL type*)scratch)[LOCAL_ID] = variable;     \
    BARRIER();                                          \
    variable = ((IN_LOCAL type*)scratch)[source];       \
    BARRIER()
#endif

INLINE $name_element_t $name_sorted($K key, IN_LOCAL u8* scratch) {
    $name_element_t element = $name_element($name_order($to_bits(key)), LOCAL_ID);
    $name_network_merge(&element, $width, (IN_LOCAL $name_element_t*)scratch);
    return element;
}

#if $gives_rank
INLINE u32 $name($K key, IN_LOCAL u8* scratch) {
    // Sorting the ranks by where their keys came from sends each of them home.
    u32 rank = $name_element_origin($name_sorted(key, scratch)) * $width + LOCAL_ID % $width;
    $name_home_merge(&rank, $width, (IN_LOCAL u32*)scratch);
    return rank % $width;
}
#elif $has_values
INLINE void $name($K* key, $V* value, IN_LOCAL u8* scratch) {
    const u32 origin = $name_element_origin($name_sorted(*key, scratch));
    $name_FETCH($K, *key, origin);
    $name_FETCH($V, *value, origin);
}
#else
INLINE void $name($K* key, IN_LOCAL u8* scratch) {
    const $name_element_t element = $name_sorted(*key, scratch);
#if $is_tagged
    $name_FETCH($K, *key, $name_element_origin(element));
#else
    *key = ($K)$name_order_key($name_element_order(element));
#endif
}
#endif

