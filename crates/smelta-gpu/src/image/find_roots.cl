// Points each run at its root. For each word it gives a bit for each of its runs that is a root, and their count.
KERNEL void find_roots(GLOBAL const Word* words, GLOBAL Index* parents, GLOBAL u32* roots, GLOBAL Index* counts, const Forest p) {
    if (GLOBAL_ID >= p.words) return;
    const Index own = GLOBAL_ID;
    const u32 runs = popcount(words[own].starts);
    u32 found = 0;
    for (u32 nth = 0; nth < runs; nth++) {
        const Index node = 32 * own + nth, root = root_of(parents, p, node);
        if (root == node) found |= 1u << nth;
        else LOWER(PARENT(node), root);
    }
    roots[own] = found;
    counts[own] = popcount(found);
}
