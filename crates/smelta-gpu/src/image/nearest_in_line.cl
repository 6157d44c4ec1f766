// The square of the distance to the nearest false element of a line, from what `pack_lines` and a scan have made.
// A work-item takes a piece of ITEMS elements.
typedef struct { u64 total, pieces, count, length, segments, inner, spacing; } Parameters;

#define NONE 0x80000000u

KERNEL void nearest_in_line(GLOBAL const u32* words, GLOBAL const u32* ends, GLOBAL Square* squares, GLOBAL u32* places,
                            const Parameters p) {
    if (GLOBAL_ID >= p.total) return;
    const Index own = GLOBAL_ID, inner = p.inner, lane = own % inner, block = own / inner / (Index)p.pieces;
    const u32 first = ITEMS * (u32)(own / inner % (Index)p.pieces), segment = first / 32, segments = p.segments, length = p.length;
    const Index line = block * segments * inner + lane;
    const u32 word = words[line + segment * inner];
    const u32 earlier = segment > 0 ? ends[line + (segment - 1) * inner] : 0;
    const u32 later = segment + 1 < segments ? ends[p.count + line + (segments - 2 - segment) * inner] : 0;
    Index at = (block * length + first) * inner + lane;
    UNROLL_BY_8 for (u32 item = 0; item < ITEMS; item++, at += inner) {
        const u32 place = first + item, below = word << (31 - place % 32), above = word >> place % 32;
        if (place >= length) break;
        const u32 back = below ? 31 - LOG2(below) : earlier ? place + 1 - earlier : NONE;
        const u32 ahead = above ? LOG2(above & (0 - above)) : later ? length - later - place : NONE;
        const u32 steps = min(back, ahead);
#if IS_WHOLE
        squares[at] = steps == NONE ? NONE : steps * steps;
#else
        const Real distance = steps * REAL(p.spacing);
        squares[at] = steps == NONE ? as_float(0x7f800000u) : distance * distance;
#endif
        if (WANTS_PLACES) places[at] = ahead < back ? place + ahead : place - min(back, place);
    }
}
