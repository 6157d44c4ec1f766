// One pass of forward transforms of rows of `points`. If that is LENGTH, a line is a row. A longer row is Stockham's
// transform again, with a pass for each stage: `points / LENGTH` lines each join LENGTH transforms of `span` points.
// The first pass reads its points, and the last writes them, in the form that LOAD and STORE name.
//
// An inverse transform is a forward one between conjugations.
typedef struct {
    u64 lines, points, span, root_bits;
    u64 source_offset, source_length, given, conjugates_source;
    u64 target_length, conjugates_result, conjugates_target;
    union { R value; u64 bits; } scale;
} Parameters;

// As in `Form`.
#define COMPLEX 0
#define REAL 1
#define HALF 2
#define FOLDED 3

// Point `i` of a row that has `given` of them, and then zeros.
INLINE T load(GLOBAL const T* source, GLOBAL const T* factors, u64 row, Index i, const Parameters p) {
    const u64 start = p.source_offset + row * p.source_length;
    if (HAS_LOAD_FACTORS && i >= p.given) return of_real(0);
#if LOAD == REAL
    const T x = of_real(((GLOBAL const R*)source)[start + i]);
#elif LOAD == HALF
    const Index opposite = (Index)p.given - i;
    const T held = source[start + min(i, opposite)];
    const T x = i == 0 || i == opposite ? of_real(held.re) : conjugate_if(held, i > opposite);
#elif LOAD == FOLDED
    // The spectrum of a real row, as that of half as many points whose parts are its even and odd ones.
    const T first = source[start + i], second = conjugate(source[start + LENGTH - i]);
    const T a = i == 0 ? of_real(first.re) : first, b = i == 0 ? of_real(second.re) : second;
    const T x = plus(plus(a, b), over_i(times(plus(b, negative(a)), conjugate(factors[i]))));
#else
    const T x = source[start + i];
#endif
    const T turned = conjugate_if(x, p.conjugates_source);
    return HAS_LOAD_FACTORS ? times(turned, factors[i]) : turned;
}

INLINE void store(GLOBAL T* target, GLOBAL const T* factors, u64 row, Index i, T x, const Parameters p) {
    if (STORE != FOLDED && i >= p.target_length) return;
    if (HAS_STORE_FACTORS) x = times(conjugate_if(x, p.conjugates_result), factors[i]);
    x = scaled(conjugate_if(x, p.conjugates_target), p.scale.value);
#if STORE == REAL
    ((GLOBAL R*)target)[row * p.target_length + i] = x.re;
#else
    target[row * p.target_length + i] = x;
#endif
}

KERNEL void fourier(GLOBAL const T* source, GLOBAL T* target, GLOBAL const T* twiddles, GLOBAL const T* roots,
                    GLOBAL const T* load_factors, GLOBAL const T* store_factors, const Parameters p) {
    LOCAL T memory[LINES * PITCH];
    // All of a work-item's loads are in flight before it waits for the first.
    T points[(LINES * LENGTH + GROUP_SIZE - 1) / GROUP_SIZE];
#if IS_LONG
    // A group's lines are neighbours within one row, and so are their points in memory.
    const Index per_row = (Index)p.points / LENGTH, span = p.span, tiles = (per_row + LINES - 1) / LINES;
    const u64 row = (u32)GROUP_ID / (u32)tiles;
    const Index first = (u32)GROUP_ID % (u32)tiles * (Index)LINES;
    const u32 lines = min(per_row - first, (Index)LINES);
    FOR_EACH_POINT(nth, LINES * LENGTH) {
        const u32 line = nth % LINES, i = min(nth / LINES, (u32)LENGTH - 1);
        const Index j = first + min(line, lines - 1);
        T x = load(source, load_factors, row, j + i * per_row, p);
        if (!IS_FIRST) {
            // A root of the whole row is the product of one from each of two short tables.
            const Index power = j % span * (per_row / span) * i, low = (Index)1 << p.root_bits;
            x = times(x, times(roots[power & (low - 1)], roots[low + (power >> p.root_bits)]));
        }
        points[turn] = x;
    }
    FOR_EACH_POINT(nth, LINES * LENGTH) {
        if (nth < LINES * LENGTH) POINT(nth % LINES, nth / LINES) = points[turn];
    }
#else
    const u64 first = (u64)GROUP_ID * LINES;
    const u32 lines = LINES == 1 ? 1 : min(p.lines - first, (u64)LINES);
    FOR_EACH_POINT(nth, LINES * LENGTH) {
        points[turn] = load(source, load_factors, first + min(nth / LENGTH, lines - 1), nth % LENGTH, p);
    }
    FOR_EACH_POINT(nth, LINES * LENGTH) {
        if (nth < LINES * LENGTH) POINT(nth / LENGTH, nth % LENGTH) = points[turn];
    }
#endif
    BARRIER();

    STAGES

#if IS_LONG
    FOR_EACH_POINT(nth, LINES * LENGTH) {
        const u32 line = IS_FIRST ? nth / LENGTH : nth % LINES, i = IS_FIRST ? nth % LENGTH : nth / LINES;
        const Index j = first + line, place = IS_FIRST ? j * LENGTH + i : j / span * span * LENGTH + j % span + i * span;
        if (line < lines && i < LENGTH) store(target, store_factors, row, place, POINT(line, i), p);
    }
#elif STORE == FOLDED
    // Unfolds the spectrum of a real row. Each work-item makes a frequency and its opposite.
    FOR_EACH_POINT(nth, LINES * (LENGTH / 2 + 1)) {
        const u32 line = nth / (LENGTH / 2 + 1), i = nth % (LENGTH / 2 + 1);
        if (line >= lines) continue;
        const T a = scaled(POINT(line, i), (R)0.5f), b = scaled(conjugate(POINT(line, i == 0 ? 0 : LENGTH - i)), (R)0.5f);
        const T even = plus(a, b), odd = times(over_i(plus(a, negative(b))), store_factors[i]);
        store(target, store_factors, first + line, i, plus(even, odd), p);
        if (2 * i < LENGTH) store(target, store_factors, first + line, LENGTH - i, plus(conjugate(even), negative(conjugate(odd))), p);
    }
#else
    FOR_EACH_POINT(nth, LINES * LENGTH) {
        if (nth / LENGTH < lines) store(target, store_factors, first + nth / LENGTH, nth % LENGTH, POINT(nth / LENGTH, nth % LENGTH), p);
    }
#endif
}
