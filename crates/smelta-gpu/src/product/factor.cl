// Moves one factor's panels from global to local memory, through registers, so that the next panel is in
// flight while the last is multiplied. A panel is $side rows or columns by DEPTH, and in local memory the
// rows or columns are adjacent, whichever way they lie in the buffer.

// The panel in runs of adjacent elements: so many along the way that memory runs, by so many across it.
#define $name_ALONG (($runs_along_depth ? DEPTH : $side) / $run)
#define $name_ACROSS ($runs_along_depth ? $side : DEPTH)
// Neighbouring work-items take neighbouring runs, and the group takes the panel in turns.
#define $name_ITEMS_ALONG LEAST($name_ALONG, GROUP_SIZE)
#define $name_ITEMS_ACROSS (GROUP_SIZE / $name_ITEMS_ALONG)
#define $name_TURNS_ALONG ($name_ALONG / $name_ITEMS_ALONG)
#define $name_TURNS ($name_TURNS_ALONG * MOST($name_ACROSS / $name_ITEMS_ACROSS, 1))
#define $name_TAKES_PART ($name_ACROSS >= $name_ITEMS_ACROSS || LOCAL_ID / $name_ITEMS_ALONG < $name_ACROSS)

typedef VECTOR(Element, $run, $raw) $name_run;

INLINE Place $name_place(u32 along, u32 across) {
    const Place place = {$runs_along_depth ? across : along * $run, $runs_along_depth ? along * $run : across};
    return place;
}

// Where a work-item's first run is in the panel, and how much further on it is in each turn.
INLINE Place $name_first(void) { return $name_place(LOCAL_ID % $name_ITEMS_ALONG, LOCAL_ID / $name_ITEMS_ALONG); }
INLINE Place $name_further(u32 turn) {
    return $name_place(turn % $name_TURNS_ALONG * $name_ITEMS_ALONG, turn / $name_TURNS_ALONG * $name_ITEMS_ACROSS);
}

INLINE step_t $name_distance(Place place, const Factor factor) {
    const bool is_adjacent = $run > 1;
    return (step_t)place.side * (is_adjacent && !$runs_along_depth ? 1 : factor.side_stride)
        + (step_t)place.depth * (is_adjacent && $runs_along_depth ? 1 : factor.depth_stride);
}

// `source` is at the work-item's first run. Runs past the matrix's `side` are left as they were: they
// reach only sums that aren't stored. Buffers are padded, so a run may be read if its first element exists.
INLINE void $name_fetch($name_run* runs, GLOBAL const Element* source, const Factor factor, u32 side, u32 depth) {
    const Place first = $name_first();
    UNROLL for (u32 turn = 0; turn < $name_TURNS; turn++) {
        const Place further = $name_further(turn);
        if ($name_TAKES_PART && first.side + further.side < side && (depth == DEPTH || first.depth + further.depth < depth))
            runs[turn].raw = *(GLOBAL const $raw*)(source + $name_distance(further, factor));
    }
}

// Elements past `depth` become zeros.
INLINE void $name_put(IN_LOCAL Sum* panel, const $name_run* runs, u32 depth) {
    if (!$name_TAKES_PART) return;
    const Place first = $name_first();
    const Sum zero = ZERO;
    UNROLL for (u32 turn = 0; turn < $name_TURNS; turn++) {
        const Place further = $name_further(turn);
        const u32 start = first.depth + further.depth;
        IN_LOCAL Sum* target = panel + start * ($side + PADDING) + first.side + further.side;
#if $runs_along_depth
        UNROLL for (u32 nth = 0; nth < $run; nth++)
            target[nth * ($side + PADDING)] = depth == DEPTH || start + nth < depth ? WIDEN(runs[turn].at[nth]) : zero;
#else
        VECTOR(Sum, $run, $wide_raw) sums;
        UNROLL for (u32 nth = 0; nth < $run; nth++) sums.at[nth] = WIDEN(runs[turn].at[nth]);
        *(IN_LOCAL $wide_raw*)target = sums.raw;
#endif
    }
}

