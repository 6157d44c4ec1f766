//! The exponential, and the functions made of it.

use super::parts::{Parts, pick};
use crate::Array;

/// From here on `exp` is near overflow, though its product with a sine may not be. It is then applied in two halves.
fn greatest_exponent(z: &Parts) -> f64 {
    z.limits().greatest.ln().floor()
}

/// The cosine of the imaginary part, or 1 where it has none but the result's real part doesn't depend on it.
fn cosine(z: &Parts, is_irrelevant: Array) -> Array {
    pick(&(is_irrelevant & !z.im.isfinite()), 1.0, z.im.cos())
}

pub(super) fn exp(z: &Parts) -> Parts {
    exp_with(z, &cosine(z, z.re.isinf()), &z.im.sin())
}

fn exp_with(z: &Parts, cos: &Array, sin: &Array) -> Parts {
    let Parts { re: x, im: y } = z;
    let is_large = x.greater(greatest_exponent(z));
    let growth = pick(&is_large, x * 0.5, x).exp();
    let rest = pick(&is_large, &growth, 1.0);
    let im = pick(&(x.equal(f64::NEG_INFINITY) & !y.isfinite()), 0.0, &growth * sin * &rest);
    Parts::new(growth * cos * rest, pick(&y.equal(0), y, im))
}

/// Near zero the real part is `expm1(x) cos y − (1 − cos y)`, and `1 − cos y` is `sin² y / (1 + cos y)`.
pub(super) fn expm1(z: &Parts) -> Parts {
    let (cos, sin) = (cosine(z, z.re.isinf()), z.im.sin());
    let Parts { re, im } = exp_with(z, &cos, &sin);
    let near_zero = z.re.expm1() * &cos + (0.0 - sin.square() / (&cos + 1.0));
    Parts::new(pick(&(z.re.abs().less(1) & cos.greater(0)), near_zero, re - 1.0), im)
}

/// The hyperbolic sine and cosine of the real part, each still to be multiplied by the third value.
fn hyperbolic(z: &Parts) -> (Array, Array, Array) {
    let size = z.re.abs();
    let is_large = size.greater(greatest_exponent(z));
    let excess = pick(&is_large, &size * 0.5, &size).expm1();
    let growth = &excess + 1.0;
    let sinh = pick(&is_large, &growth, &excess + &excess / &growth) * 0.5;
    let cosh = (&growth + growth.reciprocal()) * 0.5;
    (sinh.copysign(&z.re), cosh, pick(&is_large, growth, 1.0))
}

pub(super) fn sinh(z: &Parts) -> Parts {
    let (Parts { re: x, im: y }, (sinh, cosh, rest)) = (z, hyperbolic(z));
    Parts::new(sinh * cosine(z, x.isinf() | x.equal(0)) * &rest, pick(&y.equal(0), y, cosh * y.sin() * rest))
}

pub(super) fn cosh(z: &Parts) -> Parts {
    let (Parts { re: x, im: y }, (sinh, cosh, rest)) = (z, hyperbolic(z));
    let im = pick(&(x.equal(0) & !y.isfinite()), 0.0, sinh * y.sin() * &rest);
    Parts::new(cosh * cosine(z, x.isinf()) * rest, pick(&y.equal(0), pick(&x.signbit(), -y, y), im))
}

/// Kahan's formula, which has no cancellation near the poles.
pub(super) fn tanh(z: &Parts) -> Parts {
    let Parts { re: x, im: y } = z;
    let (tan, sinh) = (y.tan(), x.sinh());
    let (secant_squared, sinh_squared) = (tan.square() + 1.0, sinh.square());
    let divisor = &secant_squared * &sinh_squared + 1.0;
    let near = Parts::new(&secant_squared * (sinh_squared + 1.0).sqrt() * sinh / &divisor, &tan / divisor);

    // Here the real part rounds to ±1. Adding `tan × 0` keeps the NaN of an angle that isn't finite.
    let is_far = x.abs().greater(1.0 - z.limits().epsilon.ln() / 2.0);
    let far = Parts::new(x.sign() + &tan * 0.0, tan * 4.0 / secant_squared * (x.abs() * -2.0).exp());
    let re = pick(&x.equal(0), x, pick(&x.isinf(), x.sign(), pick(&is_far, far.re, near.re)));
    let im = pick(&(x.isinf() | y.equal(0)), z.constant(0.0).copysign(y), pick(&is_far, far.im, near.im));
    Parts::new(re, im)
}
