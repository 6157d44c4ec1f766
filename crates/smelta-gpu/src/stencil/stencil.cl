// A group takes one tile through all the stages of a stencil. Names that start with a dollar are filled in.

// The index within an axis whose element stands at another.
INLINE Signed source_nearest(Signed index, Signed length) { return index < 0 ? 0 : length - 1; }

INLINE Signed source_reflect(Signed index, Signed length) {
    const Index period = 2 * (Index)length, phase = (Index)(index < 0 ? -1 - index : index) % period;
    return min(phase, period - 1 - phase);
}

INLINE Signed source_mirror(Signed index, Signed length) {
    const Index period = max(2 * (Index)length - 2, (Index)1), phase = (Index)(index < 0 ? -index : index) % period;
    return min(phase, period - phase);
}

// A work-item makes RUN results that are STEP apart, so it loads most cells once for several of them.
// TAKE combines one cell, and perhaps its mirror image, into one result.
#define STRIP(LENGTH, first, image, tap)                                           \
    UNROLL for (int nth = 0; nth < LENGTH; nth++)                                  \
        UNROLL for (int result = 0; result < RUN; result++)                        \
            TAKE(at[first + (result + nth) * STEP], at[image + (result - nth) * STEP], tap + nth)

// Folds LENGTH cells for each result, of which there are no more. The cells that all share are folded once.
#define RUNNING_FOLD(FOLD, LENGTH, first)                                                                         \
    totals[RUN - 1] = at[first + (RUN - 1) * STEP];                                                               \
    UNROLL_BY_8 for (int nth = RUN; nth < LENGTH; nth++) totals[RUN - 1] = FOLD(totals[RUN - 1], (Total)at[first + nth * STEP]); \
    UNROLL for (int result = RUN - 2; result >= 0; result--) totals[result] = FOLD((Total)at[first + result * STEP], totals[result + 1]); \
    Total tail = 0;                                                                                               \
    UNROLL for (int result = 1; result < RUN; result++) {                                                         \
        const Total cell = at[first + (LENGTH - 1 + result) * STEP];                                              \
        tail = result == 1 ? cell : FOLD(tail, cell);                                                             \
        totals[result] = FOLD(totals[result], tail);                                                              \
    }

#define ADD(x, y) ((x) + (y))

typedef struct {
$parameters
} Parameters;

$functions

KERNEL void stencil($buffers const Parameters p) {
    LOCAL_SCRATCH(slots, $bytes);
$body
}
