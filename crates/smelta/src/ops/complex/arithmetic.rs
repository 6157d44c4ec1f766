//! Quotients, directions and square roots.

use std::convert::identity;

use smelta_core::{Op, Result};

use super::parts::{Parts, pick};
use crate::Array;
use crate::graph::{Action, Recipe, Source};
use crate::ops::layouts::broadcast_shapes;

/// The quotient of two arrays of one complex type. The CPU would take a pass for each of the formula's fifty steps,
/// so it has a loop that does them all.
pub(super) fn divide(z: &Array, w: &Array) -> Result<Array> {
    if !z.is_on_host() {
        return Ok(divide_parts(&Parts::of(z), &Parts::of(w)).join());
    }
    let shape = broadcast_shapes("divide", &[z.shape(), w.shape()])?;
    let recipe = Recipe::new(Action::Apply(Op::ComplexDivide), [z, w].map(Source::from));
    Ok(Array::pending(z.runtime(), z.dtype(), &shape, recipe))
}

/// Smith's method, which never squares the divisor, on operands scaled to a safe range.
fn divide_parts(z: &Parts, w: &Parts) -> Parts {
    let (z_scale, w_scale) = (z.safe_scale(identity), w.safe_scale(identity));
    let (z, w) = (z.scaled(&z_scale), w.scaled(&w_scale));
    // Multiplying both by i, where need be, makes the divisor's real part the larger.
    let is_steep = w.im.abs().greater(w.re.abs());
    let turn = |z: &Parts| (pick(&is_steep, -&z.im, &z.re), pick(&is_steep, &z.re, &z.im));
    let ((a, b), (c, d)) = (turn(&z), turn(&w));
    // Dividing by zero divides each part by +0.
    let slope = pick(&c.equal(0), &d, &d / &c);
    let divisor = &c + d * &slope;
    Parts::new((&a + &b * &slope) / &divisor, (b - a * slope) / divisor).scaled(w_scale / z_scale)
}

pub(super) fn reciprocal(z: &Array) -> Result<Array> {
    divide(&Array::full([], 1, z.dtype(), z.device())?, z)
}

/// `z / |z|`, or zero.
pub(super) fn sign(z: &Parts) -> Parts {
    let z = z.scaled(z.safe_scale(identity));
    let (length, is_zero) = (z.abs(), z.is_zero());
    let has_no_direction = z.is_nan() | z.re.isinf() & z.im.isinf();
    let unit = |part: &Array| {
        let cosine = pick(&part.isinf(), part.sign(), part / &length);
        pick(&is_zero, 0.0, pick(&has_no_direction, f64::NAN, cosine))
    };
    Parts::new(unit(&z.re), unit(&z.im))
}

/// The larger part of the root is `√((|x| + |z|) / 2)`, which has no cancellation, and the smaller follows from it.
pub(super) fn sqrt(z: &Parts) -> Parts {
    let (scaled, height, is_left) = (z.scaled(z.safe_scale(identity)), z.im.abs(), z.re.less(0));
    let larger = ((scaled.re.abs() + scaled.abs()) * 0.5).sqrt() * z.safe_scale(|scale| scale.sqrt().recip());
    let larger = pick(&height.isinf(), &height, larger);
    let smaller = pick(&(larger.equal(0) | height.isinf()), &height, &height / (&larger * 2.0));
    Parts::new(pick(&is_left, &smaller, &larger), pick(&is_left, larger, smaller).copysign(&z.im))
}
