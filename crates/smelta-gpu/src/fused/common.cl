// What both kinds of fused kernel share. Names that start with a dollar are filled in.

// Positions are unsigned and wrap, so a negative stride needs nothing special.
#if $wide
typedef u64 index_t;
typedef struct { index_t value; } Divisor;
INLINE index_t divide(index_t number, Divisor divisor) { return number / divisor.value; }
#else
typedef u32 index_t;
typedef struct { index_t value, multiplier, shift; } Divisor;
INLINE index_t divide(index_t number, Divisor divisor) {
    return (mul_hi(number, divisor.multiplier) + number) >> divisor.shift;
}
#endif

// Declares `digit`, the last digit of `number` in the divisor's base, and removes it from `number`.
#define TAKE_DIGIT(digit, number, divisor) \
    index_t digit = number;                \
    number = divide(number, divisor);      \
    digit -= number * (divisor).value

// An index before the start wraps, and so is past the length too.
typedef struct { index_t start, length; } Range;
#define WITHIN(index, range) ((index) - (range).start < (range).length)

// The place in a table of an index, which counts from the end if it is negative.
INLINE index_t place_in_table(i64 index, index_t length) {
    const index_t place = (index_t)index + (index < 0 ? length : 0);
    return place < length ? place : 0;
}

// Adjacent elements that are loaded or stored as one `raw` value.
#define VECTOR(type, length, raw_type) union { raw_type raw; type at[length]; }

typedef struct {
    $parameters
} Parameters;

$functions

