// Replaces each run's root by its label, given the running count of roots at the end of each word.
KERNEL void number_runs(GLOBAL const Word* words, GLOBAL Index* parents, GLOBAL const u32* roots, GLOBAL const Index* counts,
                        GLOBAL u64* total, const Forest p) {
    if (GLOBAL_ID >= p.words) return;
    const Index own = GLOBAL_ID, end = 32 * own + popcount(words[own].starts);
    if (own == 0) *total = counts[p.words - 1];
    for (Index node = 32 * own; node < end; node++) {
        const Index root = *PARENT(node);
        *PARENT(node) = counts[root >> 5] - popcount(roots[root >> 5] >> (u32)(root & 31)) + 1;
    }
}
