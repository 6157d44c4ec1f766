// What the kernels of linear algebra share: arithmetic on `T`, which is the real type `R` or a pair of them, and views.

#if IS_COMPLEX
INLINE T number(R real, R imaginary) { T z = {real, imaginary}; return z; }
INLINE R real_part(T x) { return x.re; }
INLINE R imaginary_part(T x) { return x.im; }
INLINE R magnitude(T x) { return hypot(x.re, x.im); }
#else
INLINE T number(R real, R imaginary) { return real; }
INLINE R real_part(T x) { return x; }
INLINE R imaginary_part(T x) { return 0; }
INLINE R magnitude(T x) { return fabs(x); }
#endif

INLINE T of_real(R x) { return number(x, 0); }
INLINE T conjugate(T x) { return number(real_part(x), -imaginary_part(x)); }
INLINE T negative(T x) { return number(-real_part(x), -imaginary_part(x)); }
INLINE T plus(T x, T y) { return number(real_part(x) + real_part(y), imaginary_part(x) + imaginary_part(y)); }
INLINE T scaled(T x, R factor) { return number(real_part(x) * factor, imaginary_part(x) * factor); }
INLINE T over_real(T x, R divisor) { return number(real_part(x) / divisor, imaginary_part(x) / divisor); }
INLINE bool is_zero(T x) { return real_part(x) == 0 && imaginary_part(x) == 0; }

#if IS_COMPLEX
INLINE R squared_magnitude(T x) { return fma(x.re, x.re, x.im * x.im); }
INLINE R largest_part(T x) { return fmax(fabs(x.re), fabs(x.im)); }
// What LAPACK picks pivots by.
INLINE R pivot_size(T x) { return fabs(x.re) + fabs(x.im); }
INLINE T times(T x, T y) { return number(fma(x.re, y.re, -x.im * y.im), fma(x.re, y.im, x.im * y.re)); }
INLINE T plus_product(T sum, T x, T y) {
    return number(fma(-x.im, y.im, fma(x.re, y.re, sum.re)), fma(x.im, y.re, fma(x.re, y.im, sum.im)));
}
// Scaling first keeps the square in range, and makes a number over itself exactly 1.
INLINE T over(T x, T y) {
    const R size = largest_part(y);
    const T u = over_real(x, size), v = over_real(y, size);
    return over_real(number(u.re * v.re + u.im * v.im, u.im * v.re - u.re * v.im), v.re * v.re + v.im * v.im);
}
#else
INLINE R squared_magnitude(T x) { return x * x; }
#define largest_part magnitude
#define pivot_size magnitude
INLINE T times(T x, T y) { return x * y; }
INLINE T plus_product(T sum, T x, T y) { return fma(x, y, sum); }
#define over over_real
#endif

INLINE T less_product(T sum, T x, T y) { return plus_product(sum, negative(x), y); }

// Where a batch of matrices lies in a buffer.
typedef struct { i64 offset, batch, row, column; } View;

#define AT(view, matrix, i, j) ((view).offset + (i64)(matrix) * (view).batch + (i64)(i) * (view).row + (i64)(j) * (view).column)

