//! The inverse trigonometric and hyperbolic functions.
//!
//! The sine and cosine use Kahan's products of `√(1 − z)` and `√(1 + z)`, in which nothing cancels and
//! the sign of a zero picks the side of a cut.

use std::f64::consts::{FRAC_PI_2, LN_2};

use super::arithmetic::sqrt;
use super::logarithm::log_abs;
use super::parts::{Parts, pick};
use crate::Array;

/// Where 1 is lost beside `z`, so that each function is its limit at infinity.
fn is_far(z: &Parts) -> Array {
    z.extent().greater(z.limits().epsilon.recip()) | z.is_infinite()
}

/// `√(1 − z)` and `√(1 + z)`.
fn roots(z: &Parts) -> (Parts, Parts) {
    (sqrt(&Parts::new(1.0 - &z.re, -&z.im)), sqrt(&Parts::new(1.0 + &z.re, z.im.clone())))
}

/// The imaginary part of the inverse sine, which is minus that of the inverse cosine.
fn height(z: &Parts, minus: &Parts, plus: &Parts, is_far: &Array) -> Array {
    let near = (&minus.re * &plus.im - &minus.im * &plus.re).asinh();
    pick(is_far, log_abs(z) + LN_2, near).copysign(&z.im)
}

pub(super) fn asin(z: &Parts) -> Parts {
    let ((minus, plus), is_far) = (roots(z), is_far(z));
    let adjacent = pick(&is_far, z.im.abs(), &minus.re * &plus.re - &minus.im * &plus.im);
    Parts::new(pick(&z.re.equal(0), &z.re, z.re.atan2(adjacent)), height(z, &minus, &plus, &is_far))
}

pub(super) fn acos(z: &Parts) -> Parts {
    let ((minus, plus), is_far) = (roots(z), is_far(z));
    let angle = pick(&is_far, z.im.abs(), &minus.re).atan2(pick(&is_far, &z.re, &plus.re));
    let re = pick(&z.re.equal(0), FRAC_PI_2, pick(&is_far, &angle, &angle * 2.0));
    Parts::new(re, -height(z, &minus, &plus, &is_far))
}

pub(super) fn acosh(z: &Parts) -> Parts {
    let Parts { re, im } = acos(z);
    Parts::new(im.abs(), re.copysign(&z.im))
}

/// `(log(1 + z) − log(1 − z)) / 2`, computed for the right half-plane and mirrored.
pub(super) fn atanh(z: &Parts) -> Parts {
    let (x, y, is_far) = (z.re.abs(), &z.im, is_far(z));
    let (gap, y_squared) = (1.0 - &x, y.square());
    let near = (&x * 4.0 / (gap.square() + &y_squared)).log1p() * 0.25;
    // Just beside the pole the square underflows.
    let is_beside_pole = gap.equal(0) & y.abs().less(z.limits().epsilon);
    let near = pick(&is_beside_pole, (LN_2 - y.abs().log()) * 0.5, near);
    let half_length = z.scaled(0.5).abs();
    let re = pick(&is_far, &x * 0.25 / &half_length / &half_length, near);
    let re = pick(&(z.is_infinite() | x.equal(0)), 0.0, re);

    let angle = (y * 2.0).atan2(gap * (x + 1.0) - y_squared) * 0.5;
    Parts::new(re.copysign(&z.re), pick(&(is_far & !y.isnan()), FRAC_PI_2, angle).copysign(y))
}
