//! What the functions need of `f32` and `f64`, and the small steps that they share.

use std::num::Wrapping;
use std::ops::{Add, BitAnd, BitXor, Div, Mul, Neg, Shl, Shr, Sub};

/// `f32` or `f64`.
pub trait Float:
    Copy
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// The unsigned integer of the same width, with wrapping arithmetic.
    type Bits: Copy
        + PartialEq
        + Add<Output = Self::Bits>
        + Sub<Output = Self::Bits>
        + BitAnd<Output = Self::Bits>
        + BitXor<Output = Self::Bits>
        + Shl<usize, Output = Self::Bits>
        + Shr<usize, Output = Self::Bits>;

    /// The width in bits.
    const WIDTH: usize;
    /// The number of stored bits after the binary point.
    const FRACTION_BITS: usize;
    /// What the exponent field holds for 1.
    const BIAS: f64;
    /// The smallest positive normal number.
    const MIN_NORMAL: Self;
    /// Whether this is `f32`.
    const IS_SINGLE: bool = Self::WIDTH == 32;
    /// The power of two from which floats are one apart.
    const UNIT_SPACING: f64 = (1u64 << Self::FRACTION_BITS) as f64;

    /// The nearest value to `value`.
    fn of(value: f64) -> Self;
    /// The same value as an `f64`.
    fn widen(self) -> f64;
    /// The encoding.
    fn bits(self) -> Self::Bits;
    /// The value that `bits` encode.
    fn with_bits(bits: Self::Bits) -> Self;
    /// `self * factor + addend`, rounded once.
    fn mul_add(self, factor: Self, addend: Self) -> Self;
    /// The magnitude.
    fn abs(self) -> Self;
    /// The square root.
    fn sqrt(self) -> Self;
}

macro_rules! impl_float {
    ($float:ty, $bits:ty) => {
        impl Float for $float {
            type Bits = Wrapping<$bits>;

            const WIDTH: usize = <$bits>::BITS as usize;
            const FRACTION_BITS: usize = <$float>::MANTISSA_DIGITS as usize - 1;
            const BIAS: f64 = (<$float>::MAX_EXP - 1) as f64;
            const MIN_NORMAL: Self = <$float>::MIN_POSITIVE;

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as $float
            }
            #[inline(always)]
            fn widen(self) -> f64 {
                self.into()
            }
            #[inline(always)]
            fn bits(self) -> Self::Bits {
                Wrapping(self.to_bits())
            }
            #[inline(always)]
            fn with_bits(bits: Self::Bits) -> Self {
                <$float>::from_bits(bits.0)
            }
            #[inline(always)]
            fn mul_add(self, factor: Self, addend: Self) -> Self {
                <$float>::mul_add(self, factor, addend)
            }
            #[inline(always)]
            fn abs(self) -> Self {
                <$float>::abs(self)
            }
            #[inline(always)]
            fn sqrt(self) -> Self {
                <$float>::sqrt(self)
            }
        }
    };
}

impl_float!(f32, u32);
impl_float!(f64, u64);

/// A constant that depends on the precision.
#[inline(always)]
pub fn by_precision<F: Float>(single: f32, double: f64) -> F {
    F::of(if F::IS_SINGLE { single.into() } else { double })
}

/// Takes both values already computed, so that it compiles to a blend.
#[inline(always)]
pub fn select<F: Float>(condition: bool, if_true: F, if_false: F) -> F {
    if condition { if_true } else { if_false }
}

/// `min(x, limit)`, keeping NaN.
#[inline(always)]
pub fn at_most<F: Float>(x: F, limit: F) -> F {
    select(x > limit, limit, x)
}

/// `max(x, limit)`, keeping NaN.
#[inline(always)]
pub fn at_least<F: Float>(x: F, limit: F) -> F {
    select(x < limit, limit, x)
}

/// `result`, or the NaN that asks the caller to redo the lane.
#[inline(always)]
pub fn decline_unless<F: Float>(accepted: bool, result: F) -> F {
    select(accepted, result, F::of(f64::NAN))
}

/// `value`, negated if the sign bit of `sign` is set.
#[inline(always)]
pub fn times_sign<F: Float>(value: F, sign: F) -> F {
    F::with_bits(value.bits() ^ (sign.bits() & F::of(-0.0).bits()))
}

/// The integer `n` nearest to `x * factor`, and bits whose low half holds `n + offset`.
///
/// Adding a number whose neighbours are one apart does the rounding, and leaves the integer in the fraction field.
#[inline(always)]
pub fn round_product<F: Float>(x: F, factor: f64, offset: f64) -> (F, F::Bits) {
    let shift = F::of(1.5 * F::UNIT_SPACING + offset);
    let shifted = x.mul_add(F::of(factor), shift);
    (shifted - shift, shifted.bits())
}

/// `a + b` and its rounding error. `a` must be zero, or a multiple of the last place of `b`, as any larger number is.
#[inline(always)]
pub fn exact_sum<F: Float>(a: F, b: F) -> (F, F) {
    let sum = a + b;
    (sum, (a - sum) + b)
}

/// `a * b` and its rounding error.
#[inline(always)]
pub fn exact_product<F: Float>(a: F, b: F) -> (F, F) {
    let product = a * b;
    (product, a.mul_add(b, -product))
}

/// A real constant as its nearest `f64` and the remainder.
#[derive(Clone, Copy)]
pub struct Extended(pub f64, pub f64);

impl Extended {
    /// The nearest `F` and the remainder.
    #[inline(always)]
    pub fn parts<F: Float>(self) -> (F, F) {
        let high = F::of(self.0);
        (high, F::of((self.0 - high.widen()) + self.1))
    }

    /// `self * x + addend`.
    #[inline(always)]
    pub fn mul_add<F: Float>(self, x: F, addend: F) -> F {
        let (high, low) = self.parts();
        x.mul_add(high, x.mul_add(low, addend))
    }
}

/// The natural logarithm of 2.
pub const LN_2: Extended = Extended(std::f64::consts::LN_2, 2.3190468138462996e-17);

/// One approximation, with as many terms as each precision needs.
pub struct Polynomial {
    pub single: &'static [f32],
    pub double: &'static [f64],
}

impl Polynomial {
    /// The value at `x`.
    #[inline(always)]
    pub fn at<F: Float>(&self, x: F) -> F {
        if F::IS_SINGLE { evaluate(self.single, x) } else { evaluate(self.double, x) }
    }
}

/// `x + x³ P(x²)`.
#[inline(always)]
pub fn odd_series<F: Float>(polynomial: &Polynomial, x: F) -> F {
    let square = x * x;
    x.mul_add(square * polynomial.at(square), x)
}

/// A polynomial of three or more terms at `x`.
///
/// Odd and even powers form two Horner chains, which halves the latency. The constant comes last, so that only one
/// rounding happens at the result's own size.
#[inline(always)]
pub fn evaluate<F: Float, C: Float>(coefficients: &[C], x: F) -> F {
    let square = x * x;
    let (odd, even) = (alternate_terms(&coefficients[1..], square), alternate_terms(&coefficients[2..], square));
    even.mul_add(x, odd).mul_add(x, F::of(coefficients[0].widen()))
}

/// `c[0] + c[2] x + c[4] x² + …`
#[inline(always)]
fn alternate_terms<F: Float, C: Float>(c: &[C], x: F) -> F {
    let mut power = (c.len() - 1) / 2;
    let mut sum = F::of(c[2 * power].widen());
    while power > 0 {
        power -= 1;
        sum = sum.mul_add(x, F::of(c[2 * power].widen()));
    }
    sum
}
