//! The gamma function and its relatives.

use std::f64::consts::{PI, TAU};

use smelta_core::Result;

use super::coefficients::{DIGAMMA_FAR, DIGAMMA_NEAR, DIGAMMA_ROOT, RECIPROCAL_GAMMA, STIRLING};
use super::{Except, Precision, evaluate, map};
use crate::ops::polynomial::epsilon;
use crate::{Array, Operand, where_};

/// Where the asymptotic series take over.
const LARGE: f64 = 10.0;

/// The gamma function. The factorials that a type holds exactly are exact.
pub fn gamma(x: &Array) -> Result<Array> {
    map("gamma", x, |x| {
        let (last_exact, overflowing) = if x.dtype().is_double() { (23, 200) } else { (14, 40) };
        let z = x.abs().minimum(overflowing);
        let near = by_recurrence(&z, last_exact);
        let root = z.pow(&z * 0.5 - 0.25);
        let far = &root * (-&z).exp() * (stirling_series(&z).exp() * TAU.sqrt()) * root;
        let (value, is_small) = (near.except(z.greater(last_exact), far), z.less(1));
        let reflected = PI / (sin_pi(x) * where_(&is_small, 1, &z)) / &value;
        let direct = value / where_(is_small, x, 1);
        direct.except(x.less(0), reflected.except(is_whole(x), f64::NAN))
    })
}

/// The logarithm of the gamma function's magnitude.
pub fn gammaln(x: &Array) -> Result<Array> {
    map("gammaln", x, |x| log_gamma(x).except(x.isinf(), x))
}

/// The derivative of the gamma function's logarithm.
pub fn digamma(x: &Array) -> Result<Array> {
    map("digamma", x, |x| {
        let (is_negative, rest) = (x.less(0), x - x.round());
        let z = where_(&is_negative, 1.0 - x, x);
        // The recurrence leads to the interval from 1 to 2, which has the root.
        let (base, lack) = (&z - z.floor() + 1, DIGAMMA_ROOT[if x.dtype().is_double() { 2 } else { 1 }]);
        let first = ((&base - DIGAMMA_ROOT[0]) - lack) * DIGAMMA_NEAR.at(&base);
        let step = |sum: Array, step: i32| sum + (&z - step).reciprocal().except(z.less(step + 1), 0);
        let near = (1..LARGE as i32 - 1).fold(first, step) - z.reciprocal().except(z.greater_equal(1), 0);
        let inverse = z.reciprocal();
        let far = z.log() - (DIGAMMA_FAR.at(&inverse.square()) * &inverse + 0.5) * inverse;
        let value = near.except(z.greater_equal(LARGE), far);
        // The cosine is the sine of the distance from ½, which is exact where the cosine is small.
        let cotangent = ((0.5 - rest.abs()) * PI).sin() / (rest * PI).sin();
        let reflected = (&value - cotangent * PI).except(is_whole(x), f64::NAN);
        value.except(is_negative, reflected)
    })
}

/// `Γ(a) Γ(b) / Γ(a + b)`.
pub fn beta(a: impl Operand, b: impl Operand) -> Result<Array> {
    evaluate("beta", [a.as_input(), b.as_input()], Precision::Widest, |[a, b]| {
        let (logarithm, is_negative) = log_beta(a, b);
        logarithm.exp().except(is_negative, -logarithm.exp())
    })
}

/// The logarithm of the magnitude of [`beta`].
pub fn betaln(a: impl Operand, b: impl Operand) -> Result<Array> {
    evaluate("betaln", [a.as_input(), b.as_input()], Precision::Widest, |[a, b]| log_beta(a, b).0)
}

/// The logarithm of the beta function's magnitude, and whether the function is negative.
fn log_beta(a: &Array, b: &Array) -> (Array, Array) {
    let is_pole = |x: &Array| x.less_equal(0) & is_whole(x);
    let (low, high) = (a.minimum(b), a.maximum(b));
    // A pole of the denominator cancels that of one factor, which leaves ±B(1 − a − b, b).
    let cancels = is_pole(&low) & high.greater(0) & is_pole(&(a + b)) & low.isfinite();
    let other = low.except(&cancels, 1.0 - a - b);
    let (p, q) = (other.minimum(&high), other.maximum(&high));
    let sum = &p + &q;
    // With Stirling's formula for the two large ones, their leading terms cancel exactly.
    let ratio = stirling_series(&q) - stirling_series(&sum) - (&q - 0.5) * (&p / &q).log1p() + &p * (1.0 - sum.log());
    let ratio = (log_gamma(&q) - log_gamma(&sum)).except(q.minimum(&sum).greater_equal(LARGE), ratio);
    let limit = where_(p.greater(0), -&q, &q).except(p.isinf(), f64::NAN);
    let logarithm =
        (log_gamma(&p) + ratio).except(q.isinf(), limit).except((is_pole(a) | is_pole(b)) & !&cancels, f64::INFINITY);
    let is_odd = |whole: Array| !is_whole(&(whole * 0.5));
    let is_below = |x: &Array| x.less(0) & is_odd(x.floor());
    let is_negative = (is_below(&p) ^ is_below(&q) ^ is_below(&sum)) & !(is_pole(&p) | is_pole(&q));
    (logarithm, is_negative.except(cancels, is_odd(high)))
}

/// `Γ(x)` from 1 up to `most`, and `Γ(1 + x)` from 0 to 1.
fn by_recurrence(x: &Array, most: i32) -> Array {
    let product = (2..most).fold((x - 1).maximum(1), |product, step| product * (x - step).maximum(1));
    product / (reciprocal_gamma_1pm1(&(x - x.floor())) + 1)
}

/// `1 / Γ(1 + x) − 1`, for `x` from 0 to 1.
pub(super) fn reciprocal_gamma_1pm1(x: &Array) -> Array {
    RECIPROCAL_GAMMA.at(x) * x
}

/// What Stirling's formula lacks of `ln Γ(x)`, for a positive `x`.
pub(super) fn stirling_error(x: &Array) -> Array {
    let power = where_(x.less(1), x + 0.5, x - 0.5);
    let near = by_recurrence(x, LARGE as i32).log() - power * x.log() + (x - TAU.ln() / 2.0);
    near.except(x.greater_equal(LARGE), stirling_series(x))
}

/// The same, from [`LARGE`] on.
fn stirling_series(x: &Array) -> Array {
    let inverse = x.reciprocal();
    STIRLING.at(&inverse.square()) * inverse
}

/// Mesa's own overflows just below 0.
fn log_gamma(x: &Array) -> Array {
    x.lgamma().except(x.abs().less(epsilon(x.dtype())), -x.abs().log())
}

fn is_whole(x: &Array) -> Array {
    x.equal(x.floor())
}

/// `sin(πx)`, which is accurate near each of its roots.
fn sin_pi(x: &Array) -> Array {
    let sine = ((x - x.round()) * PI).sin();
    where_(is_whole(&(x.round() * 0.5)), &sine, -&sine)
}
