// Gives each element the label of its run, which has replaced the run's parent.
typedef struct { u64 words, vectors; } Parameters;
typedef struct { Label lanes[4]; } __attribute__((aligned(16))) Vector;

KERNEL void paint_runs(GLOBAL const Word* words, GLOBAL const Index* parents, GLOBAL Vector* labels, const Parameters p) {
    const Index first = (Index)GROUP_ID * (ITEMS * GROUP_SIZE) + LOCAL_ID, last = (Index)p.vectors - 1;
    Vector vectors[ITEMS];
    UNROLL for (int item = 0; item < ITEMS; item++) {
        const Index at = 4 * min(first + item * GROUP_SIZE, last);
        const Word word = words[at >> 5];
        UNROLL for (int lane = 0; lane < 4; lane++) {
            const Index node = node_at(word, at + lane);
            vectors[item].lanes[lane] = word.bits >> ((u32)(at & 31) + lane) & 1 ? *PARENT(node) : 0;
        }
    }
    UNROLL for (int item = 0; item < ITEMS; item++)
        if (first + item * GROUP_SIZE <= last) labels[first + item * GROUP_SIZE] = vectors[item];
}
