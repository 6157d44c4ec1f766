// Finds the element of a line whose square, with that of the distance to it, is least. It does so for `count` places that
// are `step` apart. The search before found it for every REFINEMENT-th of those, unless `coarse_count` is 0.
typedef struct { u64 total, count, coarse_count, step, length, inner, offset, spacing; } Parameters;

KERNEL void search_line(GLOBAL const Square* squares, GLOBAL const u32* coarse, GLOBAL Result* results, GLOBAL u32* places,
                        const Parameters p) {
    if (GLOBAL_ID >= p.total) return;
    const Index own = GLOBAL_ID, inner = HAS_INNER ? p.inner : 1, lane = own % inner, block = own / inner / (Index)p.count;
    const u32 nth = own / inner % (Index)p.count, left = nth / REFINEMENT, known = p.coarse_count;
    const i32 place = IS_LAST ? nth : nth * (u32)p.step, length = p.length;
    squares += p.offset + (block * length * inner + lane);
    coarse += (block * known + left) * inner + lane;
    const i32 one = left < known ? coarse[0] : 0, other = left + 1 < known ? coarse[inner] : length - 1;
    // Rounding can swap two that nearly tie.
    i32 from = min(one, other), to = max(one, other);
#if !IS_LAST
    // Nothing can win from farther away than the place's own square allows.
    const Square square = squares[place * inner];
    const f32 steps = sqrt(IS_WHOLE ? (f32)square : (f32)(square / (REAL(p.spacing) * REAL(p.spacing))));
    const i32 reach = steps < 1e9f ? (i32)(steps * 1.00001f) : length;
    const i32 lowest = min(max(place - reach, from), to);
    to = max(min(place + min(reach, length - place), to), lowest);
    from = lowest;
#endif

    Square least = IS_WHOLE ? (Square)~0u : (Square)as_float(0x7f800000u);
    i32 best = from;
    squares += from * inner;
    for (i32 site = from; site <= to; site++, squares += inner) {
#if IS_WHOLE
        const Square distance = site - place;
#else
        const Square distance = (site - place) * REAL(p.spacing);
#endif
        const Square sum = *squares + distance * distance;
        best = sum < least ? site : best;
        least = sum < least ? sum : least;
    }
#if TAKES_ROOTS
    results[own] = sqrt((Real)least);
#elif IS_LAST
    results[own] = least;
#endif
    if (WANTS_PLACES) places[own] = best;
}
