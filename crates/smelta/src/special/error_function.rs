//! The error function, the normal distribution, and their inverses.

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};

use smelta_core::Result;

use super::coefficients::{ERFCX, ERFINV_FAR, ERFINV_NEAR};
use super::{Except, map};
use crate::{Array, where_};

/// The error function.
pub fn erf(x: &Array) -> Result<Array> {
    map("erf", x, Array::erf)
}

/// `1 - erf(x)`, accurate where it is small.
pub fn erfc(x: &Array) -> Result<Array> {
    map("erfc", x, |x| {
        let tail = times_gaussian(scaled_erfc(&x.abs()), x, -1.0);
        where_(x.less(0), 2.0 - &tail, &tail)
    })
}

/// `exp(x²) erfc(x)`, which doesn't underflow.
pub fn erfcx(x: &Array) -> Result<Array> {
    map("erfcx", x, |x| {
        let positive = scaled_erfc(&x.abs());
        where_(x.less(0), times_gaussian(x.zeros_like() + 2, x, 1.0) - &positive, &positive)
    })
}

/// The probability that the standard normal distribution is below `x`.
pub fn ndtr(x: &Array) -> Result<Array> {
    map("ndtr", x, |x| {
        let tail = times_gaussian(scaled_normal_tail(x), x, -0.5);
        where_(x.greater(0), 1.0 - &tail, &tail)
    })
}

/// The logarithm of [`ndtr`], accurate in both tails.
pub fn log_ndtr(x: &Array) -> Result<Array> {
    map("log_ndtr", x, |x| {
        let scaled = scaled_normal_tail(x);
        (scaled.log() - x * 0.5 * x).except(x.greater(0), (-times_gaussian(scaled, x, -0.5)).log1p())
    })
}

/// The inverse of [`erf`].
pub fn erfinv(y: &Array) -> Result<Array> {
    map("erfinv", y, |y| inverse(y, &(1.0 - y.abs())))
}

/// The inverse of [`erfc`].
pub fn erfcinv(y: &Array) -> Result<Array> {
    map("erfcinv", y, |y| inverse(&(1.0 - y), &y.minimum(2.0 - y)))
}

/// The inverse of [`ndtr`].
pub fn ndtri(p: &Array) -> Result<Array> {
    map("ndtri", p, |p| inverse(&(p * 2 - 1), &(p.minimum(1.0 - p) * 2)) * SQRT_2)
}

/// [`erfcx`], where `x` isn't negative.
pub(super) fn scaled_erfc(x: &Array) -> Array {
    let bounded = x.minimum(1e30);
    (ERFCX.at(&((&bounded - 3.75) / (bounded + 3.75))) * 0.5 / (x + 0.5)).except(x.equal(0), 1)
}

fn scaled_normal_tail(x: &Array) -> Array {
    scaled_erfc(&(x.abs() * FRAC_1_SQRT_2)) * 0.5
}

/// `factor × exp(scale × x²)`, for a power of two. The exponential would magnify the rounding of a whole square.
fn times_gaussian(factor: Array, x: &Array, scale: f64) -> Array {
    let x = x.abs().minimum(50);
    let head = (&x * 64).floor() * (1.0 / 64.0);
    factor * ((&x - &head) * (x + &head) * scale).exp() * (head.square() * scale).exp()
}

/// [`erfinv`], given `1 − |y|` too. The variable of the first series is Giles's.
fn inverse(y: &Array, rest: &Array) -> Array {
    let w = -(rest * (2.0 - rest)).log();
    let root = (-rest.log()).sqrt();
    let far = ERFINV_FAR.at(&root.sqrt().reciprocal()) * root;
    (ERFINV_NEAR.at(&w) * y).except(w.greater(ERFINV_NEAR.interval[1]), far.copysign(y))
}
