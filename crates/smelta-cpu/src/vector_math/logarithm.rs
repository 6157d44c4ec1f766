//! Logarithms, from `x = 2ᵉ (1 + f)` and `log(1 + f) = 2 atanh(f / (2 + f))`.

use std::f64::consts::{self, FRAC_1_SQRT_2};

use super::coefficients::LOG;
use super::float::{Extended, Float, LN_2, decline_unless, select};

const LOG2_E: Extended = Extended(consts::LOG2_E, 2.0355273740931033e-17);
const LOG10_E: Extended = Extended(consts::LOG10_E, 1.098319650216765e-17);
const LOG10_2: Extended = Extended(consts::LOG10_2, -2.8037281277851704e-18);

/// `(e, f)` such that a positive normal `x` is exactly `2ᵉ (1 + f)`, with `1 + f` between `√½` and `√2`.
#[inline(always)]
pub fn decompose<F: Float>(x: F) -> (F, F) {
    let one = F::of(1.0);
    // The offset carries into the exponent field just when the significand reaches √2.
    let biased = (x.bits() + (one.bits() - F::of(FRAC_1_SQRT_2).bits())) >> F::FRACTION_BITS;
    let significand = F::with_bits(x.bits() + one.bits() - (biased << F::FRACTION_BITS));
    let exponent = F::with_bits(F::of(F::UNIT_SPACING).bits() + biased) - F::of(F::UNIT_SPACING + F::BIAS);
    (exponent, significand - one)
}

/// As [`decompose`], for subnormal numbers too.
#[inline(always)]
fn decompose_any<F: Float>(x: F) -> (F, F) {
    let subnormal = x < F::MIN_NORMAL;
    let (exponent, f) = decompose(select(subnormal, x * F::of(F::UNIT_SPACING), x));
    (exponent - select(subnormal, F::of(F::FRACTION_BITS as f64), F::of(0.0)), f)
}

/// `log(1 + f) − f`. Leaving out the exact leading term makes the division's error matter little.
#[inline(always)]
fn tail<F: Float>(f: F) -> F {
    let s = f / (F::of(2.0) + f);
    let square = s * s;
    s * square.mul_add(LOG.at(square), -f)
}

/// `result` if `x` is positive and finite, else the logarithm of `x` in any base.
#[inline(always)]
fn with_special_values<F: Float>(x: F, result: F) -> F {
    let (zero, infinity) = (F::of(0.0), F::of(f64::INFINITY));
    let special = select(x == zero, -infinity, decline_unless(x > zero, x));
    select((x > zero) & (x < infinity), result, special)
}

/// `exponent ln(2) + f + rest`, smallest terms first.
#[inline(always)]
fn natural<F: Float>(exponent: F, f: F, rest: F) -> F {
    let (ln_2, ln_2_low) = LN_2.parts();
    exponent.mul_add(ln_2, f + exponent.mul_add(ln_2_low, rest))
}

/// The natural logarithm.
#[inline(always)]
pub fn log<F: Float>(x: F) -> F {
    let (exponent, f) = decompose_any(x);
    with_special_values(x, natural(exponent, f, tail(f)))
}

/// The logarithm to base 2.
#[inline(always)]
pub fn log2<F: Float>(x: F) -> F {
    let (exponent, f) = decompose_any(x);
    with_special_values(x, exponent + LOG2_E.mul_add(f, tail(f) * F::of(LOG2_E.0)))
}

/// The logarithm to base 10.
#[inline(always)]
pub fn log10<F: Float>(x: F) -> F {
    let (exponent, f) = decompose_any(x);
    with_special_values(x, LOG10_2.mul_add(exponent, LOG10_E.mul_add(f, tail(f) * F::of(LOG10_E.0))))
}

/// `log(1 + x)`.
#[inline(always)]
pub fn log1p<F: Float>(x: F) -> F {
    let sum = F::of(1.0) + x;
    let (exponent, f) = decompose(sum);
    // What the sum rounded away, times the logarithm's slope.
    let correction = (x - (sum - F::of(1.0))) / sum;
    let result = natural(exponent, f, tail(f) + correction);
    with_special_values(sum, select(x == F::of(0.0), x, result))
}
