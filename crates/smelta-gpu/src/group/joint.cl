// A stable sort, in place, of up to $capacity keys in memory. Tiles are sorted in registers, and then merged in pairs.

#if $has_values
#define $name_VALUES(statement) statement
#else
#define $name_VALUES(statement)
#endif

// How many of the sorted keys from `low` up to `high` come before one of that order, plus `low`.
INLINE u32 $name_count_before($SPACE const $K* keys, u32 low, u32 high, $name_tile_order_t order, bool after_ties) {
    while (low < high) {
        const u32 middle = low + (high - low) / 2;
        const $name_tile_order_t there = $name_tile_order($to_bits(keys[middle]));
        if (there < order || (after_ties && there == order)) low = middle + 1; else high = middle;
    }
    return low;
}

#if $is_local && $has_values
INLINE void $name(IN_LOCAL $K* keys, IN_LOCAL $V* values, u32 count, IN_LOCAL u8* scratch) {
#elif $is_local
INLINE void $name(IN_LOCAL $K* keys, u32 count, IN_LOCAL u8* scratch) {
#elif $has_values
INLINE void $name(GLOBAL $K* keys, GLOBAL $V* values, u32 count, IN_LOCAL u8* scratch, GLOBAL u8* spill) {
#else
INLINE void $name(GLOBAL $K* keys, u32 count, IN_LOCAL u8* scratch, GLOBAL u8* spill) {
#endif
    count = min(count, (u32)$capacity);
    GLOBAL_BARRIER();
    DONT_UNROLL for (u32 first = 0; first < count; first += $items * GROUP_SIZE) {
        $K own_keys[$items];
        $name_VALUES($V own_values[$items];)
        UNROLL for (u32 i = 0; i < $items; i++) {
            const u32 at = first + LOCAL_ID * $items + i;
            own_keys[i] = at < count ? keys[at] : $from_bits($name_tile_order_last_key());
            $name_VALUES(own_values[i] = values[min(at, count - 1)];)
        }
        GLOBAL_BARRIER();
#if $has_values
        $name_tile(own_keys, own_values, scratch);
#else
        $name_tile(own_keys, scratch);
#endif
        UNROLL for (u32 i = 0; i < $items; i++) {
            const u32 at = first + i * GROUP_SIZE + LOCAL_ID;
            if (at < count) {
                keys[at] = own_keys[i];
                $name_VALUES(values[at] = own_values[i];)
            }
        }
    }
    GLOBAL_BARRIER();

#if $capacity > $items * GROUP_SIZE
#if $is_local
    IN_LOCAL u8* spill = scratch;
#endif
    $SPACE $K* merged_keys = ($SPACE $K*)spill;
    $name_VALUES($SPACE $V* merged_values = ($SPACE $V*)(spill + $key_bytes);)
    DONT_UNROLL for (u32 run = $items * GROUP_SIZE; run < count; run *= 2) {
        for (u32 at = LOCAL_ID; at < count; at += GROUP_SIZE) {
            const u32 left = at - at % (2 * run), right = min(left + run, count), end = min(right + run, count);
            const bool is_right = at >= right;
            const $name_tile_order_t order = $name_tile_order($to_bits(keys[at]));
            const u32 other = is_right ? left : right, other_end = is_right ? right : end;
            const u32 place = at - right + $name_count_before(keys, other, other_end, order, is_right);
            merged_keys[place] = keys[at];
            $name_VALUES(merged_values[place] = values[at];)
        }
        GLOBAL_BARRIER();
        for (u32 at = LOCAL_ID; at < count; at += GROUP_SIZE) {
            keys[at] = merged_keys[at];
            $name_VALUES(values[at] = merged_values[at];)
        }
        GLOBAL_BARRIER();
    }
#endif
}

