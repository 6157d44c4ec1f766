// Joins the runs of each word to the earlier ones that they touch. The geometry has the lengths, from the last
// axis's on, and then two words for each neighbour. One is its distance. The other has a bit for each axis along which
// it lies before, and 32 bits higher, for each along which it lies after.
typedef struct { u64 words, size, width, joins_along_rows, rank, count; } Parameters;

INLINE void join(GLOBAL Index* parents, const Forest p, Index a, Index b) {
    a = root_of(parents, p, a);
    b = root_of(parents, p, b);
    while (a != b) {
        const Index later = max(a, b);
        b = min(a, b);
        const Index parent = SWAP_IF(PARENT(later), later, b);
        if (parent == later) return;
        a = root_of(parents, p, parent);
    }
}

KERNEL void join_runs(GLOBAL const Word* words, GLOBAL Index* parents, GLOBAL const u64* geometry, const Parameters p) {
    if (GLOBAL_ID >= p.words) return;
    const Index own = GLOBAL_ID, first = 32 * own, end = min(first + 32, (Index)p.size), width = p.width;
    const u32 rank = p.rank, count = p.count;
    const Forest forest = {p.words};
    const Word word = words[own];
    if (word.bits == 0) return;
    Index row = first / width;
    if (p.joins_along_rows && (word.bits & 1) && row * width != first) {
        const Word previous = words[own - 1];
        if (previous.bits >> 31) join(parents, forest, first, node_at(previous, first - 1));
    }
    for (; row * width < end; row++) {
        u32 at_start = 0, at_end = 0;
        Index rest = row;
        for (u32 axis = 1; axis < rank; axis++) {
            const Index length = geometry[axis], index = rest % length;
            at_start |= (u32)(index == 0) << axis;
            at_end |= (u32)(index == length - 1) << axis;
            rest /= length;
        }
        DONT_UNROLL for (u32 nth = 0; nth < count; nth++) {
            const u64 distance = geometry[rank + 2 * nth], steps = geometry[rank + 2 * nth + 1];
            const u32 before = (u32)steps, after = (u32)(steps >> 32);
            const Index from = max(first, row * width + (before & 1)), to = min(end, (row + 1) * width - (after & 1));
            if ((before & at_start) || (after & at_end) || from >= to) continue;
            const Index other = from - (Index)distance;
            const Word low = words[other >> 5], high = words[min((other >> 5) + 1, own)];
            const u32 theirs = (u32)(((u64)high.bits << 32 | low.bits) >> (u32)(other & 31));
            const u32 both = theirs & word.bits >> (u32)(from & 31) & ~0u >> (32 - (u32)(to - from));
            // Only the first of the elements along which two runs touch joins them.
            for (u32 contacts = p.joins_along_rows ? both & ~(both << 1) : both; contacts; contacts &= contacts - 1) {
                const u32 bit = LOG2(contacts & (0 - contacts));
                Word touched = low;
                if ((other & 31) + bit >= 32) touched = high;
                join(parents, forest, node_at(word, from + bit), node_at(touched, other + bit));
            }
        }
    }
}
