// A reduction or scan over each $width work-items in a row.
INLINE $T $name($T given, IN_LOCAL u8* scratch) {
    const u32 lane = LOCAL_ID % $width;
    const u32 source = $is_reduction ? LOCAL_ID - lane + $width - 1 : LOCAL_ID - ($is_exclusive && lane > 0);
    $Total total = $widen(given);
#if $stays_in_warp
    UNROLL for (u32 span = 1; span < $width; span *= 2) {
        $Total earlier = total;
        SHUFFLE($Total, earlier, shuffle_from, (LOCAL_ID & ~(2 * span - 1)) + span - 1);
        if (lane & span) total = $name_combine(earlier, total);
    }
    if ($is_reduction || $is_exclusive) SHUFFLE($Total, total, shuffle_from, source);
#else
    IN_LOCAL $Total* totals = (IN_LOCAL $Total*)scratch;
    $name_scan(total, lane, totals);
    total = totals[source];
    BARRIER();
#endif
    const $Total identity = $identity;
    return $narrow($is_exclusive && lane == 0 ? identity : total);
}

