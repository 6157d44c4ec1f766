// Picks elements by index. The walk's layouts are the source's and the indices'.
typedef struct { u64 length, stride, reports; Walk walk; } Parameters;

KERNEL void gather(GLOBAL const Value* source, GLOBAL const Given* indices, GLOBAL Value* results, GLOBAL u32* fault,
                   const Parameters p) {
    const Index first = (Index)GROUP_ID * (ITEMS * GROUP_SIZE) + LOCAL_ID, size = (Index)p.walk.size;
    Index picked[ITEMS];
    bool is_faulty = false;
    UNROLL for (u32 i = 0; i < ITEMS; i++) {
        WALK(p.walk, min(first + i * GROUP_SIZE, size - 1), positions, unused)
        const i64 given = indices[positions[1]];
        const u64 index = (u64)given + (given < 0 ? p.length : 0);
        is_faulty |= index >= p.length;
        picked[i] = positions[0] + (Index)index * (Index)p.stride;
    }
    if (is_faulty) {
        if (p.reports) *fault = 1;
        return;
    }
    Value values[ITEMS];
    UNROLL for (u32 i = 0; i < ITEMS; i++) values[i] = source[picked[i]];
    UNROLL for (u32 i = 0; i < ITEMS; i++) {
        if (first + i * GROUP_SIZE < size) results[first + i * GROUP_SIZE] = values[i];
    }
}
