//! Powers.

use std::convert::identity;

use smelta_core::Result;

use super::arithmetic::reciprocal;
use super::exponential::exp;
use super::logarithm::log;
use super::parts::{Parts, pick};
use crate::Array;

/// Repeated squaring. The reciprocal comes first, so that a result too small to hold is zero and not 1/∞.
pub(super) fn integer_power(z: Array, power: i32) -> Result<Array> {
    match power {
        ..0 => integer_power(reciprocal(&z)?, -power),
        0 => Array::full(z.shape(), 1, z.dtype(), z.device()),
        1 => Ok(z),
        _ if power % 2 == 0 => integer_power(z.square(), power / 2),
        _ => Ok(integer_power(z.clone(), power - 1)? * z),
    }
}

/// `exp(w log z)`, whose error grows with that exponent's magnitude.
pub(super) fn complex_power(z: &Parts, w: &Parts) -> Parts {
    with_zeros_settled(z, w, exp(&w.times(&log(z))))
}

/// The polar form, whose error grows with `w` alone. Near the unit circle, rounding `|z|` would
/// lose more than its logarithm does.
pub(super) fn real_power(z: &Parts, w: &Parts) -> Parts {
    let (log, power) = (log(z), &w.re);
    let far = z.scaled(z.safe_scale(identity)).abs().pow(power) * z.safe_scale(f64::recip).pow(power);
    let length = pick(&log.re.abs().less(1), (log.re * power).exp(), far);
    let angle = log.im * power;
    let im = pick(&angle.equal(0), &angle, &length * angle.sin());
    with_zeros_settled(z, w, Parts::new(length * angle.cos(), im))
}

/// Anything to the power zero is 1, and zero to a power with a positive real part is 0.
fn with_zeros_settled(z: &Parts, w: &Parts, Parts { re, im }: Parts) -> Parts {
    let (is_one, is_zero) = (w.is_zero(), z.is_zero() & w.re.greater(0));
    Parts::new(pick(&is_one, 1.0, pick(&is_zero, 0.0, re)), pick(&(is_one | is_zero), 0.0, im))
}
