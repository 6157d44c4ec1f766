// A merge sort by a network of comparisons, with each work-item's 2^$log_items elements in registers.

INLINE void $name_order_pair($element_t* low, $element_t* high) {
    const $element_t a = *low, b = *high;
    *low = $element_before(b, a) ? b : a;
    *high = $element_before(b, a) ? a : b;
}

INLINE $element_t $name_pick($element_t mine, $element_t other, bool takes_later) {
    $name_order_pair(&mine, &other);
    return takes_later ? other : mine;
}

// Compares each element with one of the work-item whose id differs in the bits of `mask`: its own
// counterpart, or with `flip` its mirror image. The lower id keeps the earlier ones.
INLINE void $name_exchange($element_t* elements, u32 mask, u32 flip, IN_LOCAL $element_t* scratch) {
    const u32 partner = LOCAL_ID ^ mask;
    const bool takes_later = partner < LOCAL_ID;
    // A missing partner stands for padding, which stays where it is.
    const bool has_partner = (GROUP_SIZE & (GROUP_SIZE - 1)) == 0 || partner < GROUP_SIZE;
#ifdef SHUFFLE_WIDTH
    if (mask < SHUFFLE_WIDTH) {
        $element_t others[$items];
        UNROLL for (u32 i = 0; i < $items; i++) {
            others[i] = elements[i ^ flip];
            SHUFFLE($element_t, others[i], shuffle_xor, mask);
        }
        UNROLL for (u32 i = 0; i < $items; i++) {
            if (has_partner) elements[i] = $name_pick(elements[i], others[i], takes_later);
        }
        return;
    }
#endif
    UNROLL for (u32 i = 0; i < $items; i++) scratch[i * GROUP_SIZE + LOCAL_ID] = elements[i ^ flip];
    BARRIER();
    UNROLL for (u32 i = 0; i < $items; i++) {
        if (has_partner) elements[i] = $name_pick(elements[i], scratch[i * GROUP_SIZE + partner], takes_later);
    }
    BARRIER();
}

// Sorts each run of 2^log_run of a work-item's own elements, by Batcher's odd-even merges.
INLINE void $name_runs($element_t* elements, const u32 log_run) {
    UNROLL for (u32 level = 0; level < log_run; level++) {
        UNROLL for (u32 step = 0; step < log_run; step++) {
            const u32 gap = (1u << level) >> step;
            UNROLL for (u32 i = 0; i < $items; i++) {
                const bool leads = gap != 0 && ((i & gap) == 0) == (step == 0) && (i ^ (i + gap)) < (2u << level);
                if (leads) $name_order_pair(elements + i, elements + i + gap);
            }
        }
    }
}

// Merges the sorted runs of each `lanes` work-items in a row, by bitonic merges. Lower ids end with the earlier
// elements. `lanes` is a power of two, or the whole group.
INLINE void $name_merge($element_t* elements, u32 lanes, IN_LOCAL $element_t* scratch) {
    DONT_UNROLL for (u32 sorted = 1; sorted < lanes; sorted *= 2) {
        $name_exchange(elements, 2 * sorted - 1, $items - 1, scratch);
        DONT_UNROLL for (u32 mask = sorted / 2; mask > 0; mask /= 2) $name_exchange(elements, mask, 0, scratch);
        UNROLL for (u32 step = 0; step < $log_items; step++) {
            const u32 gap = $items / 2 >> step;
            UNROLL for (u32 i = 0; i < $items; i++) {
                if ((i & gap) == 0) $name_order_pair(elements + i, elements + i + gap);
            }
        }
    }
}

