// A kernel without reductions. Each work-item finds its block of indices, loads all that it needs,
// computes, and stores. A lane past the end of an axis repeats the first lane, and stores nothing.
KERNEL void fused($buffers const Parameters p) {
    index_t item = (index_t)GROUP_ID * GROUP_SIZE + LOCAL_ID;
    if (item >= p.items) return;
$body
}
