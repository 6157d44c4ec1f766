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

// Adjacent elements that are loaded or stored as one `raw` value.
#define VECTOR(type, length, raw_type) union { raw_type raw; type at[length]; }

typedef struct {
    $parameters
} Parameters;

$functions

