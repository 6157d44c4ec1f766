//! The one table of element-wise operations.

/// Hands every element-wise operation to the macro `$callback`. From these rows come the `Op` enum,
/// the Rust methods, the Python functions, the GPU source and the CPU loops.
///
/// A row gives the variant, the name, the operands, the [`TypeRule`](crate::TypeRule), the cost, and an example for the
/// docs: three elements, any other operand, and the result's text. Then, for each class of types that it takes, come
/// `"C source" => Rust expression`.
///
/// - The C source is an expression, or a body if it has a `return`. `$T` is the type, `$U` an
///   unsigned type in which arithmetic wraps, and `$BITS` the width.
/// - The Rust expression sees the type as `T` and the vector maths as `M`. It runs in a loop that should
///   vectorise. If it is followed by `else`, the lanes that it declines, as by giving NaN, are done again by the slower one.
///
/// Float16 is computed as float32, and most complex functions are formulas over their parts, so
/// neither needs a line here. Complex numbers are ordered as in NumPy: by their real parts, and then by their imaginary parts.
#[macro_export]
macro_rules! op_table {
    ($callback:ident) => { $callback! {
        /// The sum.
        Add add(x, y) Same cost 1 example("1, 2, 3", "10", "[11 12 13]") {
            Bool: "x | y" => x | y;
            Signed | Unsigned: "($U)x + ($U)y" => x.wrapping_add(y);
            Float: "x + y" => x + y;
            Complex: "x.re += y.re; x.im += y.im; return x;" => x + y;
        }
        /// The difference.
        Subtract subtract(x, y) Same cost 1 example("1, 2, 3", "10", "[-9 -8 -7]") {
            Signed | Unsigned: "($U)x - ($U)y" => x.wrapping_sub(y);
            Float: "x - y" => x - y;
            Complex: "x.re -= y.re; x.im -= y.im; return x;" => x - y;
        }
        /// The product.
        Multiply multiply(x, y) Same cost 1 example("1, 2, 3", "10", "[10 20 30]") {
            Bool: "x & y" => x & y;
            Signed | Unsigned: "($U)x * ($U)y" => x.wrapping_mul(y);
            Float: "x * y" => x * y;
            Complex: "$T z = {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re}; return z;" => x * y;
        }
        /// The quotient, as a float.
        Divide divide(x, y) Quotient cost 8 example("1, 2, 3", "2", "[0.5 1.  1.5]") {
            Float: "x / y" => x / y;
        }
        /// The quotient, rounded down. An integer divided by zero gives 0.
        FloorDivide floor_divide(x, y) Same cost 30 example("-7, 0, 7", "2", "[-4  0  3]") {
            Signed: "if (y == 0 || y == -1) return ($U)x * ($U)y;
                     return x / y - (x % y != 0 && (x < 0) != (y < 0));"
                => x.floor_division(y).0,
                else if y == 0 || y == -1 { x.wrapping_mul(y) } else { x / y - T::from(x % y != 0 && (x < 0) != (y < 0)) };
            Unsigned: "y == 0 ? 0 : x / y" => x.floor_division(y).0, else x.checked_div(y).unwrap_or(0);
            Float: "if (y == 0 || isinf(x) || isinf(y)) return x / y;
                    $T rest = fmod(x, y);
                    $T whole = rint((x - rest) / y - (rest != 0 && (rest < 0) != (y < 0)));
                    return copysign(whole, x / y);"
                => if y == 0.0 || x.is_infinite() || y.is_infinite() {
                    x / y
                } else {
                    let rest = x % y;
                    let whole = (x - rest) / y - T::from(rest != 0.0 && (rest < 0.0) != (y < 0.0));
                    whole.round_ties_even().copysign(x / y)
                };
        }
        /// What `floor_divide` leaves, with the sign of the divisor.
        Remainder remainder(x, y) Same cost 30 example("-7, 0, 7", "3", "[2 0 1]") {
            Signed: "$T rest = y == 0 || y == -1 ? 0 : x % y;
                     return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;"
                => x.floor_division(y).1, else {
                    let rest = x.checked_rem(y).unwrap_or(0);
                    if rest != 0 && (rest < 0) != (y < 0) { rest + y } else { rest }
                };
            Unsigned: "y == 0 ? 0 : x % y" => x.floor_division(y).1, else x.checked_rem(y).unwrap_or(0);
            Float: "$T rest = fmod(x, y);
                    return copysign(rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest, y);"
                => {
                    let rest = x % y;
                    if rest != 0.0 && (rest < 0.0) != (y < 0.0) { rest + y } else { rest }.copysign(y)
                };
        }
        /// The power. An integer to a negative power gives the whole part of the result.
        Pow pow(x, y) Same cost 60 example("1, 2, 3", "3", "[ 1  8 27]") {
            Signed | Unsigned: "if (y < 0 && x != 1 && x != -1) return 0;
                     $U power = 1, base = x;
                     for ($U rest = y; rest != 0; rest >>= 1, base *= base) if (rest & 1) power *= base;
                     return power;"
                => integer_power(x.into(), y.into()) as T;
            Float: "pow(x, y)" => M::pow(x, y), else x.powf(y);
        }
        /// The greatest common divisor of the magnitudes.
        Gcd gcd(x, y) Same cost 60 example("-12, 0, 7", "18", "[ 6 18  1]") {
            Signed | Unsigned: "$U a = x < 0 ? 0 - ($U)x : ($U)x, b = y < 0 ? 0 - ($U)y : ($U)y;
                     while (b != 0) { $U rest = (a | b) >> 31 >> 1 ? a % b : (u32)a % (u32)b; a = b; b = rest; }
                     return a;"
                => common_divisor(x.abs_diff(0).into(), y.abs_diff(0).into()) as T;
        }
        /// The greater of the two, or NaN if either is.
        Maximum maximum(x, y) Same cost 1 example("-7, 0, 7", "1", "[1 1 7]") {
            Bool | Signed | Unsigned: "x > y ? x : y" => x.max(y);
            Float: "x > y || x != x ? x : y" => if x > y || x.is_nan() { x } else { y };
            Complex: "x.re != x.re || x.im != x.im || (y.re == x.re ? y.im <= x.im : y.re < x.re && x.im == x.im && y.im == y.im) ? x : y"
                => if x.is_nan() | ((y.re == x.re) & (y.im <= x.im)) | ((y.re < x.re) & !(x.im.is_nan() | y.im.is_nan())) { x } else { y };
        }
        /// The lesser of the two, or NaN if either is.
        Minimum minimum(x, y) Same cost 1 example("-7, 0, 7", "1", "[-7  0  1]") {
            Bool | Signed | Unsigned: "x < y ? x : y" => x.min(y);
            Float: "x < y || x != x ? x : y" => if x < y || x.is_nan() { x } else { y };
            Complex: "x.re != x.re || x.im != x.im || (x.re == y.re ? x.im <= y.im : x.re < y.re && x.im == x.im && y.im == y.im) ? x : y"
                => if x.is_nan() | ((x.re == y.re) & (x.im <= y.im)) | ((x.re < y.re) & !(x.im.is_nan() | y.im.is_nan())) { x } else { y };
        }
        /// The greater of the two, or the one that isn't NaN.
        FMax fmax(x, y) Same cost 1 example("-7.0, f64::NAN, 7.0", "1.0", "[1. 1. 7.]") {
            Bool | Signed | Unsigned: "x > y ? x : y" => x.max(y);
            Float: "x >= y || y != y ? x : y" => if (x >= y) | y.is_nan() { x } else { y };
            Complex: "y.re != y.re || y.im != y.im || (y.re == x.re ? y.im <= x.im : y.re < x.re && x.im == x.im && y.im == y.im) ? x : y"
                => if y.is_nan() | ((y.re == x.re) & (y.im <= x.im)) | ((y.re < x.re) & !(x.im.is_nan() | y.im.is_nan())) { x } else { y };
        }
        /// The lesser of the two, or the one that isn't NaN.
        FMin fmin(x, y) Same cost 1 example("-7.0, f64::NAN, 7.0", "1.0", "[-7.  1.  1.]") {
            Bool | Signed | Unsigned: "x < y ? x : y" => x.min(y);
            Float: "x <= y || y != y ? x : y" => if (x <= y) | y.is_nan() { x } else { y };
            Complex: "y.re != y.re || y.im != y.im || (x.re == y.re ? x.im <= y.im : x.re < y.re && x.im == x.im && y.im == y.im) ? x : y"
                => if y.is_nan() | ((x.re == y.re) & (x.im <= y.im)) | ((x.re < y.re) & !(x.im.is_nan() | y.im.is_nan())) { x } else { y };
        }

        /// The negation.
        Negative negative(x) Same cost 1 example("-7, 0, 7", "", "[ 7  0 -7]") {
            Signed | Unsigned: "0 - ($U)x" => x.wrapping_neg();
            Float: "-x" => -x;
            Complex: "$T z = {-x.re, -x.im}; return z;" => -x;
        }
        /// The value itself.
        Positive positive(x) Same cost 1 example("-7, 0, 7", "", "[-7  0  7]") {
            Signed | Unsigned | Float | Complex: "x" => x;
        }
        /// The complex conjugate. A real number is its own.
        Conj conj(x) Same cost 1 example("1.0, 2.0, 3.0", "", "[1. 2. 3.]") {
            Bool | Signed | Unsigned | Float: "x" => x;
            Complex: "x.im = -x.im; return x;" => x.conj();
        }
        /// The magnitude.
        Abs abs(x) Same cost 1 example("-7, 0, 7", "", "[7 0 7]") {
            Bool | Unsigned: "x" => x;
            Signed: "x < 0 ? 0 - ($U)x : ($U)x" => x.wrapping_abs();
            Float: "fabs(x)" => x.abs();
        }
        /// −1, 0 or 1 by the sign, or NaN.
        Sign sign(x) Same cost 2 example("-7, 0, 7", "", "[-1  0  1]") {
            Signed: "(x > 0) - (x < 0)" => x.signum();
            Unsigned: "x != 0" => x.min(1);
            Float: "x != x ? x : ($T)((x > 0) - (x < 0))" => if x == 0.0 { 0.0 } else { x.signum() };
        }
        /// 0 where the first is negative, 1 where it is positive, and the second where it is zero.
        Heaviside heaviside(x, y) Float cost 2 example("-7.0, 0.0, 7.0", "0.5", "[0.  0.5 1. ]") {
            Float: "x > 0 ? ($T)1 : x < 0 ? ($T)0 : x == 0 ? y : x" => {
                let rest = if x == 0.0 { y } else { x };
                let rest = if x < 0.0 { 0.0 } else { rest };
                if x > 0.0 { 1.0 } else { rest }
            };
        }
        /// The square.
        Square square(x) Same cost 1 example("-7, 0, 7", "", "[49  0 49]") {
            Signed | Unsigned: "($U)x * ($U)x" => x.wrapping_mul(x);
            Float: "x * x" => x * x;
            Complex: "$T z = {x.re * x.re - x.im * x.im, x.re * x.im + x.im * x.re}; return z;" => x * x;
        }
        /// One divided by the value. An integer gives the whole part of that.
        Reciprocal reciprocal(x) Same cost 8 example("0.5, 1.0, 4.0", "", "[2.   1.   0.25]") {
            Signed: "x == 1 || x == -1 ? x : 0" => if x == 1 || x == -1 { x } else { 0 };
            Unsigned: "x == 1" => T::from(x == 1);
            Float: "1 / x" => 1.0 / x;
        }
        /// The least whole number that isn't below the value.
        Ceil ceil(x) Same cost 1 example("-1.5, 0.5, 2.5", "", "[-1.  1.  3.]") {
            Bool | Signed | Unsigned: "x" => x;
            Float: "ceil(x)" => x.ceil();
        }
        /// The greatest whole number that isn't above the value.
        Floor floor(x) Same cost 1 example("-1.5, 0.5, 2.5", "", "[-2.  0.  2.]") {
            Bool | Signed | Unsigned: "x" => x;
            Float: "floor(x)" => x.floor();
        }
        /// The value without its fraction.
        Trunc trunc(x) Same cost 1 example("-1.5, 0.5, 2.5", "", "[-1.  0.  2.]") {
            Bool | Signed | Unsigned: "x" => x;
            Float: "trunc(x)" => x.trunc();
        }
        /// The nearest whole number, with halves going to the even one.
        Round round(x) Same cost 1 example("-1.5, 0.5, 2.5", "", "[-2.  0.  2.]") {
            Bool | Signed | Unsigned: "x" => x;
            Float: "rint(x)" => x.round_ties_even();
        }
        /// The magnitude of the first with the sign of the second.
        CopySign copysign(x, y) Float cost 1 example("-1.5, 0.5, 2.5", "-1.0", "[-1.5 -0.5 -2.5]") {
            Float: "copysign(x, y)" => x.copysign(y);
        }
        /// The float next to the first, towards the second.
        NextAfter nextafter(x, y) Float cost 10 example("-1.0, 1.0, f64::MAX", "f64::INFINITY", "[-1.  1. inf]") {
            Float: "x == y ? y : nextafter(x, y)" => Libm::<T>::nextafter(x, y);
        }

        /// The square root.
        Sqrt sqrt(x) Float cost 8 example("1.0, 4.0, 9.0", "", "[1. 2. 3.]") { Float: "sqrt(x)" => x.sqrt(); }
        /// The cube root.
        Cbrt cbrt(x) Float cost 20 example("-8.0, 1.0, 27.0", "", "[-2.  1.  3.]") {
            Float: "cbrt(x)" => M::cbrt(x), else Libm::<T>::cbrt(x);
        }
        /// The length of the hypotenuse, without needless overflow.
        Hypot hypot(x, y) Float cost 25 example("0.0, 5.0, 9.0", "12.0", "[12. 13. 15.]") {
            Float: "hypot(x, y)" => M::hypot(x, y), else x.hypot(y);
        }
        /// e to the power of the value.
        Exp exp(x) Float cost 10 example("-1.0, 0.0, 1.0", "", "[0.36787944 1.         2.71828183]") {
            Float: "exp(x)" => M::exp(x);
        }
        /// 2 to the power of the value.
        Exp2 exp2(x) Float cost 10 example("-1.0, 0.0, 3.0", "", "[0.5 1.  8. ]") { Float: "exp2(x)" => M::exp2(x); }
        /// `exp(x) - 1`, accurate near zero.
        Expm1 expm1(x) Float cost 25 example("0.0, 1e-20, 1.0", "", "[0.00000000e+00 1.00000000e-20 1.71828183e+00]") {
            Float: "expm1(x)" => M::expm1(x), else Libm::<T>::expm1(x);
        }
        /// The natural logarithm.
        Log log(x) Float cost 25 example("1.0, 2.0, 10.0", "", "[0.         0.69314718 2.30258509]") {
            Float: "log(x)" => M::log(x);
        }
        /// `log(1 + x)`, accurate near zero.
        Log1p log1p(x) Float cost 25 example("0.0, 1e-20, 1.0", "", "[0.00000000e+00 1.00000000e-20 6.93147181e-01]") {
            Float: "log1p(x)" => M::log1p(x);
        }
        /// The logarithm to base 2.
        Log2 log2(x) Float cost 25 example("0.5, 1.0, 8.0", "", "[-1.  0.  3.]") { Float: "log2(x)" => M::log2(x); }
        /// The logarithm to base 10.
        Log10 log10(x) Float cost 25 example("0.1, 1.0, 1000.0", "", "[-1.  0.  3.]") {
            Float: "log10(x)" => M::log10(x);
        }
        /// `log(exp(x) + exp(y))`, without needless overflow.
        LogAddExp logaddexp(x, y) Float cost 40 example("0.0, 999.0, 1000.0", "1000.0", "[1000.         1000.31326169 1000.69314718]") {
            Float: "fmax(x, y) + log1p(exp(x == y ? ($T)0 : -fabs(x - y)))"
                => x.max(y) + M::log1p(M::exp(if x == y { 0.0 } else { -(x - y).abs() }));
        }
        /// The logistic function, `1 / (1 + exp(-x))`.
        Sigmoid sigmoid(x) Float cost 20 example("-1.0, 0.0, 1.0", "", "[0.26894142 0.5        0.73105858]") {
            Float: "$T small = exp(-fabs(x)); return (x < 0 ? small : 1) / (1 + small);"
                => {
                    let small = M::exp(-x.abs());
                    (if x < 0.0 { small } else { 1.0 }) / (1.0 + small)
                };
        }
        /// The error function.
        Erf erf(x) Float cost 25 example("-1.0, 0.0, 1.0", "", "[-0.84270079  0.          0.84270079]") {
            Float: "erf(x)" => M::erf(x);
        }
        /// `1 - erf(x)`, accurate for large values.
        Erfc erfc(x) Float cost 50 example("-1.0, 0.0, 1.0", "", "[1.84270079 1.         0.15729921]") {
            Float: "erfc(x)" => Libm::<T>::erfc(x);
        }
        /// The logarithm of the magnitude of the gamma function.
        Lgamma lgamma(x) Float cost 200 example("1.0, 3.0, 5.0", "", "[0.         0.69314718 3.17805383]") {
            Float: "isinf(x) ? fabs(x) : lgamma(x)" => Libm::<T>::lgamma(x);
        }

        /// The sine.
        Sin sin(x) Float cost 60 example("-1.0, 0.0, 1.0", "", "[-0.84147098  0.          0.84147098]") {
            Float: "sin(x)" => M::sin(x), else Libm::<T>::sin(x);
        }
        /// The cosine.
        Cos cos(x) Float cost 60 example("-1.0, 0.0, 1.0", "", "[0.54030231 1.         0.54030231]") {
            Float: "cos(x)" => M::cos(x), else Libm::<T>::cos(x);
        }
        /// The tangent.
        Tan tan(x) Float cost 60 example("-1.0, 0.0, 1.0", "", "[-1.55740772  0.          1.55740772]") {
            Float: "tan(x)" => M::tan(x), else Libm::<T>::tan(x);
        }
        /// The inverse sine.
        Asin asin(x) Float cost 25 example("-1.0, 0.0, 1.0", "", "[-1.57079633  0.          1.57079633]") {
            Float: "asin(x)" => M::asin(x);
        }
        /// The inverse cosine.
        Acos acos(x) Float cost 25 example("-1.0, 0.0, 1.0", "", "[3.14159265 1.57079633 0.        ]") {
            Float: "acos(x)" => M::acos(x);
        }
        /// The inverse tangent.
        Atan atan(x) Float cost 25 example("-1.0, 0.0, 1.0", "", "[-0.78539816  0.          0.78539816]") {
            Float: "atan(x)" => M::atan(x);
        }
        /// The angle of the point whose ordinate is the first and whose abscissa is the second.
        Atan2 atan2(x, y) Float cost 50 example("-1.0, 0.0, 1.0", "-1.0", "[-2.35619449  3.14159265  2.35619449]") {
            Float: "atan2(x, y)" => M::atan2(x, y), else Libm::<T>::atan2(x, y);
        }
        /// The hyperbolic sine.
        Sinh sinh(x) Float cost 25 example("-1.0, 0.0, 1.0", "", "[-1.17520119  0.          1.17520119]") {
            Float: "sinh(x)" => M::sinh(x), else Libm::<T>::sinh(x);
        }
        /// The hyperbolic cosine.
        Cosh cosh(x) Float cost 25 example("-1.0, 0.0, 1.0", "", "[1.54308063 1.         1.54308063]") {
            Float: "cosh(x)" => M::cosh(x), else Libm::<T>::cosh(x);
        }
        /// The hyperbolic tangent.
        Tanh tanh(x) Float cost 20 example("-1.0, 0.0, 1.0", "", "[-0.76159416  0.          0.76159416]") {
            Float: "fabs(x) > 20 ? copysign(($T)1, x) : tanh(x)" => M::tanh(x);
        }
        /// The inverse hyperbolic sine.
        Asinh asinh(x) Float cost 50 example("-1.0, 0.0, 1.0", "", "[-0.88137359  0.          0.88137359]") {
            Float: "asinh(x)" => M::asinh(x), else Libm::<T>::asinh(x);
        }
        /// The inverse hyperbolic cosine.
        Acosh acosh(x) Float cost 50 example("1.0, 2.0, 3.0", "", "[0.         1.3169579  1.76274717]") {
            Float: "acosh(x)" => if x < 1.0 { T::NAN } else { M::acosh(x) },
                else if x < 1.0 { T::NAN } else { Libm::<T>::acosh(x) };
        }
        /// The inverse hyperbolic tangent.
        Atanh atanh(x) Float cost 40 example("-0.5, 0.0, 0.5", "", "[-0.54930614  0.          0.54930614]") {
            Float: "atanh(x)" => M::atanh(x);
        }

        /// Whether the two are equal.
        Equal equal(x, y) Test cost 1 example("1, 2, 3", "2", "[False  True False]") {
            Bool | Signed | Unsigned | Float: "x == y" => x == y;
        }
        /// Whether the two differ.
        NotEqual not_equal(x, y) Test cost 1 example("1, 2, 3", "2", "[ True False  True]") {
            Bool | Signed | Unsigned | Float: "x != y" => x != y;
        }
        /// Whether the first is below the second.
        Less less(x, y) Test cost 1 example("1, 2, 3", "2", "[ True False False]") {
            Bool | Signed | Unsigned | Float: "x < y" => x.lt(&y);
            Complex: "x.re == y.re ? x.im < y.im : x.re < y.re && x.im == x.im && y.im == y.im"
                => ((x.re == y.re) & (x.im < y.im)) | ((x.re < y.re) & !(x.im.is_nan() | y.im.is_nan()));
        }
        /// Whether the first is below or equal to the second.
        LessEqual less_equal(x, y) Test cost 1 example("1, 2, 3", "2", "[ True  True False]") {
            Bool | Signed | Unsigned | Float: "x <= y" => x.le(&y);
            Complex: "x.re == y.re ? x.im <= y.im : x.re < y.re && x.im == x.im && y.im == y.im"
                => ((x.re == y.re) & (x.im <= y.im)) | ((x.re < y.re) & !(x.im.is_nan() | y.im.is_nan()));
        }
        /// Whether the first is above the second.
        Greater greater(x, y) Test cost 1 example("1, 2, 3", "2", "[False False  True]") {
            Bool | Signed | Unsigned | Float: "x > y" => x.gt(&y);
            Complex: "y.re == x.re ? y.im < x.im : y.re < x.re && x.im == x.im && y.im == y.im"
                => ((y.re == x.re) & (y.im < x.im)) | ((y.re < x.re) & !(x.im.is_nan() | y.im.is_nan()));
        }
        /// Whether the first is above or equal to the second.
        GreaterEqual greater_equal(x, y) Test cost 1 example("1, 2, 3", "2", "[False  True  True]") {
            Bool | Signed | Unsigned | Float: "x >= y" => x.ge(&y);
            Complex: "y.re == x.re ? y.im <= x.im : y.re < x.re && x.im == x.im && y.im == y.im"
                => ((y.re == x.re) & (y.im <= x.im)) | ((y.re < x.re) & !(x.im.is_nan() | y.im.is_nan()));
        }
        /// Whether the value is NaN.
        IsNan isnan(x) Test cost 1 example("1.0, f64::INFINITY, f64::NAN", "", "[False False  True]") {
            Bool | Signed | Unsigned: "0" => false;
            Float: "x != x" => x.is_nan();
        }
        /// Whether the value is infinite.
        IsInf isinf(x) Test cost 1 example("1.0, f64::INFINITY, f64::NAN", "", "[False  True False]") {
            Bool | Signed | Unsigned: "0" => false;
            Float: "isinf(x) != 0" => x.is_infinite();
        }
        /// Whether the value is neither infinite nor NaN.
        IsFinite isfinite(x) Test cost 1 example("1.0, f64::INFINITY, f64::NAN", "", "[ True False False]") {
            Bool | Signed | Unsigned: "1" => true;
            Float: "isfinite(x) != 0" => x.is_finite();
        }
        /// Whether the sign bit is set.
        SignBit signbit(x) Test cost 1 example("-1.0, -0.0, 0.0", "", "[ True  True False]") {
            Bool | Unsigned: "0" => false;
            Signed: "x < 0" => x < 0;
            Float: "signbit(x) != 0" => x.is_sign_negative();
        }

        /// Whether both are true.
        LogicalAnd logical_and(x, y) Logical cost 1 example("true, false, true", "true", "[ True False  True]") {
            Bool: "x & y" => x & y;
        }
        /// Whether either is true.
        LogicalOr logical_or(x, y) Logical cost 1 example("true, false, true", "false", "[ True False  True]") {
            Bool: "x | y" => x | y;
        }
        /// Whether just one is true.
        LogicalXor logical_xor(x, y) Logical cost 1 example("true, false, true", "true", "[False  True False]") {
            Bool: "x ^ y" => x ^ y;
        }
        /// Whether the value is false.
        LogicalNot logical_not(x) Logical cost 1 example("true, false, true", "", "[False  True False]") {
            Bool: "!x" => !x;
        }
        /// The bits set in both.
        BitwiseAnd bitwise_and(x, y) Same cost 1 example("1, 2, 3", "2", "[0 2 2]") {
            Bool | Signed | Unsigned: "x & y" => x & y;
        }
        /// The bits set in either.
        BitwiseOr bitwise_or(x, y) Same cost 1 example("1, 2, 3", "2", "[3 2 3]") {
            Bool | Signed | Unsigned: "x | y" => x | y;
        }
        /// The bits set in just one.
        BitwiseXor bitwise_xor(x, y) Same cost 1 example("1, 2, 3", "2", "[3 0 1]") {
            Bool | Signed | Unsigned: "x ^ y" => x ^ y;
        }
        /// The bits that aren't set.
        BitwiseInvert bitwise_invert(x) Same cost 1 example("1, 2, 3", "", "[-2 -3 -4]") {
            Bool: "!x" => !x;
            Signed | Unsigned: "~x" => !x;
        }
        /// The first shifted left by the second. A shift by the whole width or more gives 0.
        BitwiseLeftShift bitwise_left_shift(x, y) Same cost 2 example("1, 2, 3", "4", "[16 32 48]") {
            Signed | Unsigned: "($U)y < $BITS ? ($U)x << y : 0" => if (y as u64) < T::BITS.into() { x << y } else { 0 };
        }
        /// The first shifted right by the second. A shift by the whole width or more leaves just the sign.
        BitwiseRightShift bitwise_right_shift(x, y) Same cost 2 example("-7, 0, 7", "1", "[-4  0  3]") {
            Signed: "x >> (($U)y < $BITS ? y : $BITS - 1)" => x >> (y as u64).min(u64::from(T::BITS) - 1);
            Unsigned: "y < $BITS ? x >> y : 0" => if (y as u64) < T::BITS.into() { x >> y } else { 0 };
        }
    }};
}
