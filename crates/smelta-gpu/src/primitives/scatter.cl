// Writes values by index. The walk's layouts are the target's and the values', and its first axis, which neither moves
// along, runs over the indices. If IS_SORTED, those are in order, with `origins` saying where each was, and the last of
// equals wins.
typedef struct { u64 offset, count, length, stride, value_stride; Walk walk; } Parameters;

KERNEL void scatter(GLOBAL Value* target, GLOBAL const Value* values, GLOBAL const Key* indices,
                    GLOBAL const u64* origins, const Parameters p) {
    if (GLOBAL_ID >= p.walk.size) return;
    WALK(p.walk, (Index)GLOBAL_ID, positions, nth)
    indices += p.offset;
    const Key key = indices[nth];
#if IS_SORTED
    if (nth + 1 < p.count && indices[nth + 1] == key) return;
    nth = (Index)origins[nth];
#endif
    const Index index = (Index)key + (key < 0 ? (Index)p.length : 0);
    target[positions[0] + index * (Index)p.stride] = values[positions[1] + nth * (Index)p.value_stride];
}
