typedef struct { u64 vectors; } Parameters;

KERNEL void clear(GLOBAL uint4* vectors, const Parameters p) {
    const uint4 zeros = {0, 0, 0, 0};
    if (GLOBAL_ID < p.vectors) vectors[GLOBAL_ID] = zeros;
}
