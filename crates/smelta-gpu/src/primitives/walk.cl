// Two strided layouts of one shape, with RANK axes. Positions are unsigned and wrap, so a negative stride needs nothing
// special.
typedef struct {
    u64 size, offsets[2];
    // The reciprocal is a multiplier, and a shift above it, that divide a 31-bit number by the extent.
    struct { u64 extent, reciprocal, strides[2]; } axes[RANK];
} Walk;

// The positions in both layouts of the row-major element `number`, and its index along the first axis.
#define WALK(walk, number, positions, first_index)                                                                   \
    Index positions[2] = {(Index)walk.offsets[0], (Index)walk.offsets[1]}, first_index = number;                     \
    UNROLL for (int axis = RANK - 1; axis >= 0; axis--) {                                                            \
        const u64 reciprocal = walk.axes[axis].reciprocal;                                                           \
        const Index extent = (Index)walk.axes[axis].extent;                                                          \
        const Index rest = axis == 0 ? 0 : sizeof(Index) == 8 ? first_index / extent                                 \
                         : (mul_hi((u32)first_index, (u32)reciprocal) + (u32)first_index) >> (u32)(reciprocal >> 32); \
        positions[0] += (first_index - rest * extent) * (Index)walk.axes[axis].strides[0];                           \
        positions[1] += (first_index - rest * extent) * (Index)walk.axes[axis].strides[1];                           \
        if (axis > 0) first_index = rest;                                                                            \
    }

