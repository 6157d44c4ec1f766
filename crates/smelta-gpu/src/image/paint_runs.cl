// Gives each element the label of its run, which has replaced the run's parent.
typedef struct { u64 words, vectors; } Parameters;

#define LANES (16 / (u32)sizeof(Label))

KERNEL void paint_runs(GLOBAL const Word* words, GLOBAL const Index* parents, GLOBAL uint4* labels, const Parameters p) {
    const Index first = (Index)GROUP_ID * (ITEMS * GROUP_SIZE) + LOCAL_ID, last = (Index)p.vectors - 1;
    uint4 vectors[ITEMS];
    UNROLL for (int item = 0; item < ITEMS; item++) {
        const Index at = LANES * min(first + item * GROUP_SIZE, last);
        const Word word = words[at >> 5];
        union { Label lanes[LANES]; uint4 whole; } vector;
        UNROLL for (u32 lane = 0; lane < LANES; lane++) {
            const Index node = node_at(word, at + lane);
            vector.lanes[lane] = word.bits >> ((u32)(at & 31) + lane) & 1 ? *PARENT(node) : 0;
        }
        vectors[item] = vector.whole;
    }
    UNROLL for (int item = 0; item < ITEMS; item++)
        if (first + item * GROUP_SIZE <= last) labels[first + item * GROUP_SIZE] = vectors[item];
}
