//! Bessel functions of orders 0 and 1.

use std::f64::consts::{FRAC_2_PI, PI};

use smelta_core::Result;

use super::coefficients::{J0_NEAR, J1_NEAR, K0_FAR, K0_NEAR, K1_FAR, K1_NEAR, P0, P1, Q0, Q1, Y0_NEAR, Y1_NEAR};
use super::{Except, map};
use crate::Array;
use crate::ops::bessel::Series;

/// Where `J` and `Y` change from series in `x²` to Hankel's form.
const WAVES: f64 = 5.0;

/// The Bessel function of the first kind and order 0.
pub fn j0(x: &Array) -> Result<Array> {
    map("j0", x, |x| j0_near(x).except(x.abs().greater(WAVES), waves(0, &x.abs()).0))
}

/// The Bessel function of the first kind and order 1.
pub fn j1(x: &Array) -> Result<Array> {
    map("j1", x, |x| j1_near(x).except(x.abs().greater(WAVES), waves(1, &x.abs()).0 * x.sign()))
}

/// The Bessel function of the second kind and order 0.
pub fn y0(x: &Array) -> Result<Array> {
    map("y0", x, |x| {
        (j0_near(x) * x.log() * FRAC_2_PI + Y0_NEAR.at(&x.square())).except(x.greater(WAVES), waves(0, x).1)
    })
}

/// The Bessel function of the second kind and order 1.
pub fn y1(x: &Array) -> Result<Array> {
    map("y1", x, |x| {
        let near = (j1_near(x) * x.log() - x.reciprocal()) * FRAC_2_PI + Y1_NEAR.at(&x.square()) * x;
        near.except(x.greater(WAVES), waves(1, x).1).except(x.equal(0), f64::NEG_INFINITY)
    })
}

/// The modified Bessel function of the first kind and order 0.
pub fn i0(x: &Array) -> Result<Array> {
    map("i0", x, |x| first_modified(0, x, false))
}

/// The modified Bessel function of the first kind and order 1.
pub fn i1(x: &Array) -> Result<Array> {
    map("i1", x, |x| first_modified(1, x, false))
}

/// `exp(-|x|) i0(x)`.
pub fn i0e(x: &Array) -> Result<Array> {
    map("i0e", x, |x| first_modified(0, x, true))
}

/// `exp(-|x|) i1(x)`.
pub fn i1e(x: &Array) -> Result<Array> {
    map("i1e", x, |x| first_modified(1, x, true))
}

/// The modified Bessel function of the second kind and order 0.
pub fn k0(x: &Array) -> Result<Array> {
    map("k0", x, |x| second_modified(0, x, false))
}

/// The modified Bessel function of the second kind and order 1.
pub fn k1(x: &Array) -> Result<Array> {
    map("k1", x, |x| second_modified(1, x, false))
}

/// `exp(x) k0(x)`.
pub fn k0e(x: &Array) -> Result<Array> {
    map("k0e", x, |x| second_modified(0, x, true))
}

/// `exp(x) k1(x)`.
pub fn k1e(x: &Array) -> Result<Array> {
    map("k1e", x, |x| second_modified(1, x, true))
}

fn j0_near(x: &Array) -> Array {
    let square = x.square();
    J0_NEAR.at(&square) * square + 1
}

fn j1_near(x: &Array) -> Array {
    J1_NEAR.at(&x.square()) * x
}

/// `J` and `Y` at a large `x`. Their phase is turned by sums of its sine and cosine, since subtracting from it would round.
fn waves(order: u8, x: &Array) -> (Array, Array) {
    let ([p, q], inverse) = (if order == 0 { [P0, Q0] } else { [P1, Q1] }, x.reciprocal());
    let (p, q, scale) = (p.at(&inverse.square()), q.at(&inverse.square()) * inverse, x.sqrt() * PI.sqrt());
    let (sine, cosine) = (x.sin(), x.cos());
    let (sum, difference) = (&sine + &cosine, sine - cosine);
    let (cosine, sine) = if order == 0 { (sum, difference) } else { (difference, -sum) };
    ((&p * &cosine - &q * &sine) / &scale, (p * sine + q * cosine) / scale)
}

fn first_modified(order: u8, x: &Array, is_scaled: bool) -> Array {
    let (series, z) = (Series::new(order, x.dtype()), x.abs());
    let (near, far) = (if order == 0 { series.near(&z) } else { series.near(&z) * &z }, series.far(&z) / z.sqrt());
    // The whole exponential would overflow before the result does.
    let half = (&z * 0.5).exp();
    let (near, far) = if is_scaled { (near * (-&z).exp(), far) } else { (near, far * &half * half) };
    let value = near.except(z.greater(series.split), far);
    if order == 0 { value } else { value.copysign(x) }
}

fn second_modified(order: u8, x: &Array, is_scaled: bool) -> Array {
    let (logarithm, root) = (Series::new(order, x.dtype()).near(x) * x.log(), x.sqrt());
    let (near, far) = match order {
        0 => (K0_NEAR.at(&x.square()) - logarithm, K0_FAR),
        _ => ((K1_NEAR.at(&x.square()) + logarithm) * x + x.reciprocal(), K1_FAR),
    };
    let far = far.at(&root.reciprocal()) / root;
    let (near, far) = if is_scaled { (near * x.exp(), far) } else { (near, far * (-x).exp()) };
    near.except(x.greater(1), far).except(x.equal(0), f64::INFINITY)
}
