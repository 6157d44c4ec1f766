// Packs the false elements of each segment of 32 along a line into a word. It also gives two numbers whose running maxima
// find the nearest in other segments: 1 more than the place of its last, and in reverse order, the distance of its
// first from the line's end. Both are 0 if it has none.
typedef struct { u64 count, length, segments, inner, offset; } Parameters;

KERNEL void pack_lines(GLOBAL const u8* mask, GLOBAL u32* words, GLOBAL u32* ends, const Parameters p) {
    if (GLOBAL_ID >= p.count) return;
    const Index own = GLOBAL_ID, inner = p.inner, segments = p.segments, lane = own % inner, block = own / inner / segments;
    const u32 segment = own / inner % segments, start = 32 * segment, length = p.length, last = min(length - start, 32u) - 1;
    mask += p.offset + (block * length + start) * inner + lane;
    u32 word = 0;
    UNROLL for (u32 bit = 0; bit < 32; bit++) word |= (u32)(mask[min(bit, last) * inner] == 0) << bit;
    word &= ~0u >> (31 - last);
    words[own] = word;
    ends[own] = word ? start + LOG2(word) + 1 : 0;
    ends[p.count + (block * segments + segments - 1 - segment) * inner + lane] = word ? length - start - LOG2(word & (0 - word)) : 0;
}
