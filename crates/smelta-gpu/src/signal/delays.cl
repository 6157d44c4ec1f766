// What the kernels of recursive filters share. A `Wide` is a real number with double precision, or nearly that, and a
// `Value` is PARTS of them. Samples come as parts of the type `In`, and go as parts of the type `Out`.

#if HAS_FLOAT64
typedef f64 Wide;
INLINE Wide widened(f64 x) { return x; }
INLINE Out narrowed(Wide x) { return x; }
INLINE Wide plus_product(Wide sum, Wide x, Wide y) { return fma(x, y, sum); }
#else
// The sum of two floats. In one alone, rounding the coefficients can make a narrow filter unstable.
typedef float2 Wide;
INLINE Wide widened(f32 x) { return (Wide)(x, 0); }
INLINE Out narrowed(Wide x) { return x.x; }
INLINE Wide exact_sum(f32 a, f32 b) {
    const f32 sum = a + b, share = sum - a;
    return (Wide)(sum, (a - (sum - share)) + (b - share));
}
INLINE Wide plus_product(Wide sum, Wide x, Wide y) {
    const f32 product = x.x * y.x, error = fma(x.x, y.x, -product) + (x.x * y.y + x.y * y.x);
    const Wide high = exact_sum(sum.x, product);
    return isfinite(high.x) ? exact_sum(high.x, high.y + (sum.y + error)) : widened(high.x);
}
#endif

typedef struct { Wide parts[PARTS]; } Value;

#define EACH_PART UNROLL for (u32 part = 0; part < PARTS; part++)

INLINE Value zero(void) {
    Value value;
    EACH_PART value.parts[part] = widened(0);
    return value;
}

// A kernel's table has the denominators negated, so that it only adds.
INLINE Value plus_term(Value sum, Value factor, Value x) {
    EACH_PART sum.parts[part] = plus_product(sum.parts[part], factor.parts[0], x.parts[part]);
#if PARTS == 2
    sum.parts[0] = plus_product(sum.parts[0], -factor.parts[1], x.parts[1]);
    sum.parts[1] = plus_product(sum.parts[1], factor.parts[1], x.parts[0]);
#endif
    return sum;
}

#define READ_VALUE(value, source, at) EACH_PART (value).parts[part] = widened((source)[(at) * PARTS + part])
#define WRITE_VALUE(target, at, value) EACH_PART (target)[(at) * PARTS + part] = narrowed((value).parts[part])

