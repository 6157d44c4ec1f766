// The coefficients of a spline that a point needs, their weights, and their sum.

// The values of MODE, in the order of `Extrapolation`.
enum { CONSTANT, GRID_CONSTANT, NEAREST, REFLECT, MIRROR, WRAP, GRID_WRAP };

#define TAPS (ORDER + 1)
// No coefficient within the array counts at this distance from it.
#define BEYOND ((Real)8)

// Each axis's follow one another, since Mesa gives an array of arrays too little room.
typedef struct { Offset offsets[RANK * TAPS]; T weights[RANK * TAPS]; } Taps;

// Replaces a coordinate outside the array by one near it, and says whether the value there is the fill.
// Which way a half rounds depends on the image that is picked, and these are SciPy's.
INLINE bool fold_coordinate(Real* coordinate, Real length) {
    const Real at = *coordinate, last = length - 1;
    if (at >= 0 && at <= last) return false;
    if (MODE == NEAREST || MODE == GRID_CONSTANT) {
        *coordinate = at < -BEYOND ? -BEYOND : at > last + BEYOND ? last + BEYOND : at;
        return false;
    }
    *coordinate = 0;
    if (MODE == CONSTANT || !isfinite(at)) return true;
    if (last == 0) return false;
    const Real period = MODE == REFLECT ? 2 * length : MODE == MIRROR ? 2 * last : MODE == WRAP ? last : length;
    const Real rest = fabs(at) < period ? fabs(at) : fmod(fabs(at), period);
    if (MODE == WRAP || MODE == GRID_WRAP) *coordinate = at < 0 ? period - rest : rest;
    else if (MODE == MIRROR) *coordinate = rest >= (at < 0 ? last : length) ? period - rest : rest;
    else if (at < 0) *coordinate = rest > length ? period - rest : rest - 1;
    else *coordinate = rest >= length ? period - rest - 1 : rest;
    return false;
}

// The coefficient that stands at an index near the array.
INLINE Offset fold_index(Offset index, Offset length) {
    if (MODE == NEAREST || length == 1) return min(max(index, (Offset)0), length - 1);
    while (index < 0 || index >= length) {
        if (MODE == GRID_WRAP) index += index < 0 ? length : -length;
        else if (MODE == REFLECT) index = index < 0 ? -1 - index : 2 * length - 1 - index;
        else index = index < 0 ? -index : 2 * length - 2 - index;
    }
    return index;
}

// Gives the index of the first tap at a coordinate. The weights come from the recurrence of Cox and de Boor.
INLINE Offset weigh(Real coordinate, T* weights) {
    const Real shifted = ORDER % 2 ? coordinate : coordinate + (Real)0.5f, knot = floor(shifted);
    const T fraction = (T)(shifted - knot);
    weights[0] = ORDER ? 1 - fraction : 1;
#if ORDER
    // SciPy's float64 weights add up to 1 in this way, which decides how some integers round.
    weights[1] = ORDER == 1 && sizeof(T) == 8 ? 1 - weights[0] : fraction;
    T factorial = 1;
    UNROLL for (int degree = 2; degree <= ORDER; degree++) {
        factorial *= degree;
        weights[degree] = fraction * weights[degree - 1];
        UNROLL for (int tap = degree - 1; tap > 0; tap--)
            weights[tap] = fma(fraction + (degree - tap), weights[tap - 1], (tap + 1 - fraction) * weights[tap]);
        weights[0] *= 1 - fraction;
    }
    if (ORDER > 1) UNROLL for (int tap = 0; tap < TAPS; tap++) weights[tap] *= 1 / factorial;
#endif
    return (Offset)((MODE == NEAREST || MODE == GRID_CONSTANT) && knot != knot ? -BEYOND : knot) - ORDER / 2;
}

#if TERMS <= 64
#define UNROLL_LINES UNROLL
#else
#define UNROLL_LINES DONT_UNROLL
#endif

// The sum of a point's terms, a line along the last axis at a time. If it `may_fill`, a negative offset stands for the fill.
INLINE T blend(GLOBAL const Coefficient* coefficients, const Taps* taps, bool may_fill, T fill) {
    T sum = 0;
    UNROLL_LINES for (u32 line = 0; line < TERMS / TAPS; line++) {
        Offset start = 0;
        T weights[RANK], weight = 1, along = 0;
        u32 period = TERMS / TAPS;
        UNROLL for (int axis = 0; axis < RANK - 1; axis++) {
            period /= TAPS;
            start += taps->offsets[axis * TAPS + line / period % TAPS];
            weights[axis] = taps->weights[axis * TAPS + line / period % TAPS];
            weight *= weights[axis];
        }
        UNROLL for (int tap = 0; tap < TAPS; tap++) {
            const Offset offset = start + taps->offsets[(RANK - 1) * TAPS + tap];
            T value = may_fill && offset < 0 ? fill : (T)coefficients[offset];
            if (ORDER == 0) return value;
            // Linear interpolation of integers often gives halves, so it rounds each step as SciPy does.
            if (ORDER == 1 && sizeof(T) == 8) {
                UNROLL for (int axis = 0; axis < RANK - 1; axis++) value *= weights[axis];
                sum += value * taps->weights[(RANK - 1) * TAPS + tap];
            } else {
                along = fma(value, taps->weights[(RANK - 1) * TAPS + tap], along);
            }
        }
        if (ORDER > 1 || sizeof(T) < 8) sum = fma(along, weight, sum);
    }
    return sum;
}
