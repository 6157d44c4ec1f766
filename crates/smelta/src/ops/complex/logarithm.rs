//! Logarithms, whose real part stays accurate where it nearly vanishes.

use std::convert::identity;

use super::parts::{Parts, pick};
use crate::Array;

pub(super) fn log(z: &Parts) -> Parts {
    log_with(z, &squared_length_plus(z, &z.constant(-1.0)))
}

pub(super) fn log1p(z: &Parts) -> Parts {
    log_with(&Parts::new(&z.re + 1.0, z.im.clone()), &squared_length_plus(z, &(&z.re * 2.0)))
}

/// The logarithm of `z`, given `|z|² − 1`, which is used near the unit circle.
fn log_with(z: &Parts, excess: &Array) -> Parts {
    let is_near_circle = excess.greater(-0.5) & excess.less(1);
    Parts::new(pick(&is_near_circle, excess.log1p() * 0.5, log_abs(z)), z.im.atan2(&z.re))
}

/// `log |z|`, even where `|z|` overflows or is subnormal.
pub(super) fn log_abs(z: &Parts) -> Array {
    z.scaled(z.safe_scale(identity)).abs().log() - z.safe_scale(f64::ln)
}

/// `|z|² + term` in about twice the working precision, so that it survives cancellation.
fn squared_length_plus(z: &Parts, term: &Array) -> Array {
    let splitter = (z.limits().epsilon.log2() / -2.0 + 0.5).ceil().exp2() + 1.0;
    let ((re, re_error), (im, im_error)) = (exact_square(&z.re, splitter), exact_square(&z.im, splitter));
    let (sum, sum_error) = exact_sum(term, &re);
    sum + im + sum_error + re_error + im_error
}

/// The rounded square and its error, by Dekker's split into halves whose products are exact.
fn exact_square(x: &Array, splitter: f64) -> (Array, Array) {
    let (square, spread) = (x.square(), x * splitter);
    let high = &spread - (&spread - x);
    let low = x - &high;
    let error = high.square() - &square + high * &low * 2.0 + low.square();
    (square, error)
}

/// The rounded sum and its error, by Knuth's method.
fn exact_sum(a: &Array, b: &Array) -> (Array, Array) {
    let sum = a + b;
    let from_b = &sum - a;
    let error = (a - (&sum - &from_b)) + (b - from_b);
    (sum, error)
}
