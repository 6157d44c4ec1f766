// What the stages of a Fourier transform share. A group has LINES lines of LENGTH points in local memory.

// A gap after every 16 points, and an odd pitch, keep strided accesses off the same banks.
#define PITCH ((LENGTH + LENGTH / 16) | 1)
#define POINT(line, i) memory[(line) * PITCH + (i) + (i) / 16]

// Knowing its range, a compiler drops the checks that can't fail. Each would be a branch between loads.
#define ITEM (LOCAL_ID % GROUP_SIZE)

#define FOR_EACH_POINT(nth, count) \
    UNROLL for (u32 turn = 0, nth = ITEM; turn < ((count) + GROUP_SIZE - 1) / GROUP_SIZE; turn++, nth += GROUP_SIZE)

// Where LENGTH is a power of two, each line may have a team of work-items.
#define TEAM (GROUP_SIZE / LINES)
#define FOR_EACH_OF_LINE(i) UNROLL for (u32 turn = 0, i = ITEM % TEAM; turn < LENGTH / TEAM; turn++, i += TEAM)

INLINE T over_i(T x) { return number(x.im, -x.re); }
INLINE T plus_scaled(T sum, T x, R factor) { return number(fma(x.re, factor, sum.re), fma(x.im, factor, sum.im)); }
INLINE T conjugate_if(T x, bool does) { return number(x.re, does ? -x.im : x.im); }

