// Packs the mask, and makes a tree of each run.
typedef struct { u64 words, size, width, first_vector, joins_along_rows; } Parameters;

// Sixteen bools as bits. Each product gathers the low bits of four bytes.
INLINE u32 pack(uint4 bools) {
#define FOUR(part) (((part) & 0x01010101u) * 0x01020408u >> 24)
    return FOUR(bools.x) | FOUR(bools.y) << 4 | FOUR(bools.z) << 8 | FOUR(bools.w) << 12;
}

KERNEL void find_runs(GLOBAL const uint4* mask, GLOBAL Word* words, GLOBAL Index* parents, const Parameters p) {
    if (GLOBAL_ID >= p.words) return;
    const Index own = GLOBAL_ID, first = 32 * own, left = (Index)p.size - first, width = p.width;
    mask += p.first_vector + 2 * own;
    Word word;
    word.bits = pack(mask[0]) | pack(mask[left > 16]) << 16;
    if (left < 32) word.bits &= (1u << (u32)left) - 1;
    u32 continued = p.joins_along_rows ? word.bits << 1 : 0;
    for (Index bit = width - first % width; bit < 32; bit += width) continued &= ~(1u << (u32)bit);
    word.starts = word.bits & ~continued;
    words[own] = word;
    for (Index node = first; node < first + popcount(word.starts); node++) *PARENT(node) = node;
}
