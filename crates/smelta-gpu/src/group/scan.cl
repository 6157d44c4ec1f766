// Folds each work-item's value into those of the `reach` work-items before it, and leaves every result in `totals`. It
// is Sklansky's tree with or without shuffles, so all devices round alike. A barrier must pass before `totals` changes.
INLINE $T $name($T value, u32 reach, IN_LOCAL $T* totals) {
    u32 span = 1;
#ifdef SHUFFLE_WIDTH
    for (; span < SHUFFLE_WIDTH && span < GROUP_SIZE; span *= 2) {
        const u32 source = (LOCAL_ID & ~(2 * span - 1)) + span - 1;
        $T earlier = value;
        SHUFFLE($T, earlier, shuffle_from, source);
        if ((LOCAL_ID & span) && LOCAL_ID - source <= reach) value = $combine(earlier, value);
    }
#endif
    for (; span < GROUP_SIZE; span *= 2) {
        const u32 source = (LOCAL_ID & ~(2 * span - 1)) + span - 1;
        if (LOCAL_ID == source) totals[source] = value;
        BARRIER();
        if ((LOCAL_ID & span) && LOCAL_ID - source <= reach) value = $combine(totals[source], value);
    }
    BARRIER();
    totals[LOCAL_ID] = value;
    BARRIER();
    return value;
}

