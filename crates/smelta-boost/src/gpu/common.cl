// What `exact.rs` and `random.rs` do on the host, step for step.

// Where each hessian is 1, only the gradients are kept.
#if HAS_UNIT_HESSIANS
typedef struct { f32 gradient; } Slope;
#define HESSIAN(slope) 1.0f
INLINE Slope slope_of(f32 gradient, f32 hessian) { Slope slope = {gradient}; return slope; }
#else
typedef struct __attribute__((aligned(8))) { f32 gradient, hessian; } Slope;
#define HESSIAN(slope) (slope).hessian
INLINE Slope slope_of(f32 gradient, f32 hessian) { Slope slope = {gradient, hessian}; return slope; }
#endif

// The whole units of 2^exponent in a number. It takes integers, since a device may lack float64 or flush tiny floats.
INLINE i64 whole_units(f32 value, i32 exponent) {
    const u32 bits = as_uint(value), biased = bits >> 23 & 255;
    const u32 mantissa = (bits & 0x7fffff) | (biased ? 0x800000 : 0);
    const i32 shift = (i32)(biased ? biased : 1) - 150 - exponent;
    const i64 size = shift >= 0 ? (u64)mantissa << shift : mantissa >> (shift < -31 ? 31 : -shift);
    return bits >> 31 ? -size : size;
}

INLINE Sums quantise(f32 gradient, f32 hessian, Scale scale) {
    const i64 units = whole_units(hessian, scale.hessian);
    return sums_of(whole_units(gradient, scale.gradient), units == 0 && (i32)as_uint(hessian) > 0 ? 1 : units);
}

#define SHORTS 32768

INLINE u32 next_state(u32 state) { return state * 214013u + 2531011u; }
INLINE u32 short_of(u32 state) { return (state >> 16) % SHORTS; }

INLINE u32 skip_draws(u32 state, u32 draws) {
    for (u32 multiplier = 214013u, increment = 2531011u; draws > 0; draws >>= 1) {
        if (draws & 1) state = state * multiplier + increment;
        increment *= multiplier + 1;
        multiplier *= multiplier;
    }
    return state;
}

#if HAS_FLOAT64
#define EPSILON 1.0000000036274937e-15
#define LOG2_E 1.4426950408889634
#define LOWEST as_double((i64)0xfff0000000000000u)

INLINE f64 limited(f64 x, f64 least, f64 most) { return x < least ? least : x > most ? most : x; }
INLINE f64 sign_of(f64 x) { return x > 0 ? 1.0 : x < 0 ? -1.0 : 0.0; }
INLINE f64 power_of_two(u64 exponent) { return as_double((i64)((exponent + 1023) << 52)); }

INLINE f64 exact_exp(f64 x) {
    const f64 rounder = 6755399441055744.0;
    x = limited(x, -746.0, 710.0);
    const f64 k = (x * LOG2_E + rounder) - rounder;
    const f64 r = (x - k * 6.931471803691238e-1) - k * 1.9082149292705877e-10, r2 = r * r;
    const f64 even = ((((1.0 / 479001600 * r2 + 1.0 / 3628800) * r2 + 1.0 / 40320) * r2 + 1.0 / 720) * r2 + 1.0 / 24) * r2 + 1.0 / 2;
    const f64 odd = ((((1.0 / 6227020800.0 * r2 + 1.0 / 39916800) * r2 + 1.0 / 362880) * r2 + 1.0 / 5040) * r2 + 1.0 / 120) * r2 + 1.0 / 6;
    const f64 first = k * 0.5 + rounder, rest = (k - (first - rounder)) + rounder;
    return (1.0 + (r + r2 * (even + r * odd))) * power_of_two(as_ulong(first)) * power_of_two(as_ulong(rest));
}

INLINE f64 exact_log2(f64 x) {
    i32 exponent = (i32)(as_ulong(x) >> 52) - 1023;
    f64 mantissa = as_double((i64)((as_ulong(x) & 0xfffffffffffffu) | (u64)1023 << 52)), series = 0;
    if (mantissa > 1.4142135623730951) mantissa *= 0.5, exponent++;
    const f64 s = (mantissa - 1.0) / (mantissa + 1.0);
    for (i32 term = 11; term >= 0; term--) series = series * (s * s) + 1.0 / (2 * term + 1);
    return exponent + 2.0 * s * series * LOG2_E;
}
#endif
