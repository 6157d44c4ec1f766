//! `pow` as `exp(y log(x))`.
//!
//! The exponential magnifies the logarithm's error up to 700 times, so the logarithm needs extra precision: an `f32`
//! power is computed in `f64`, and an `f64` power in pairs of them.

use std::f64::consts::LOG2_E;

use super::coefficients::{POW_DOUBLE_LOG, POW_SINGLE_EXP, POW_SINGLE_LOG};
use super::exponential::{ExpParts, power_of_two};
use super::float::{Extended, Float, LN_2, decline_unless, evaluate, exact_product, exact_sum, round_product};
use super::logarithm::decompose;

const TWO_THIRDS: Extended = Extended(2.0 / 3.0, 3.700743415417188e-17);

/// `xʸ`. Declines unless `x` is positive, finite and normal, and the result is well within the range of `f64`.
#[inline(always)]
pub fn pow<F: Float>(x: F, y: F) -> F {
    let (exponent, f) = decompose(x);
    let (exponent, f, y) = (exponent.widen(), f.widen(), y.widen());
    let power = if F::IS_SINGLE { single_power(exponent, f, y) } else { double_power(exponent, f, y) };
    decline_unless((x >= F::MIN_NORMAL) & (x < F::of(f64::INFINITY)), F::of(power))
}

/// `(2ᵉ (1 + f))ʸ`, to a little more than the precision of `f32`.
#[inline(always)]
fn single_power(e: f64, f: f64, y: f64) -> f64 {
    let s = f / (2.0 + f);
    let square = s * s;
    let log = s.mul_add(square.mul_add(evaluate(POW_SINGLE_LOG, square), 2.0), e * LN_2.0);

    let product = y * log;
    let (n, exponent) = round_product(product, LOG2_E, f64::BIAS);
    let r = n.mul_add(-LN_2.0, product);
    let power = (r * r).mul_add(evaluate(POW_SINGLE_EXP, r), 1.0 + r) * power_of_two::<f64>(exponent);
    decline_unless(product.abs() <= ExpParts::limit(), power)
}

/// `(2ᵉ (1 + f))ʸ`, to the precision of `f64`.
#[inline(always)]
fn double_power(e: f64, f: f64, y: f64) -> f64 {
    let (log, log_low) = extended_log(e, f);
    let (product, product_low) = exact_product(y, log);
    let ExpParts { scale, head, tail } = ExpParts::of_sum(product, y.mul_add(log_low, product_low));
    // With only one rounding at full size, a power that an `f64` can hold comes out exact.
    let (sum, sum_low) = exact_sum(1.0, head);
    decline_unless(product.abs() <= ExpParts::limit(), (sum + (sum_low + tail)) * scale)
}

/// `log(2ᵉ (1 + f))` as a sum of two, from `e ln(2) + 2s + s³ (2/3 + s² P(s²))` with `s = f / (2 + f)`.
#[inline(always)]
fn extended_log(e: f64, f: f64) -> (f64, f64) {
    let reciprocal = 1.0 / (2.0 + f);
    let s = f * reciprocal;
    let s_low = s.mul_add(-f, s.mul_add(-2.0, f)) * reciprocal;

    let (square, square_low) = exact_product(s, s);
    let (cube, cube_low) = exact_product(square, s);
    let cube_low = square_low.mul_add(s, cube_low);

    let series = evaluate(POW_DOUBLE_LOG, square);
    let factor = square.mul_add(series, TWO_THIRDS.0);
    let factor_low = square.mul_add(series, TWO_THIRDS.0 - factor) + square_low.mul_add(series, TWO_THIRDS.1);
    let (odd, odd_low) = exact_product(cube, factor);
    let odd_low = cube.mul_add(factor_low, cube_low.mul_add(factor, odd_low));

    // `s_low` enters through the slope of 2 atanh(s), which is 2 (1 + s² + s⁴ + …).
    let slope = square.mul_add(square, square).mul_add(2.0, 2.0);
    let (whole, whole_low) = exact_product(e, LN_2.0);
    let (leading, leading_low) = exact_sum(whole, s + s);
    let (log, log_low) = exact_sum(leading, odd);
    (log, (log_low + leading_low) + s_low.mul_add(slope, e.mul_add(LN_2.1, whole_low) + odd_low))
}
