//! The regularised incomplete gamma and beta functions.
//!
//! Each is a density, computed as Loader does so that nothing large cancels, times an operation that loops.

use std::f64::consts::TAU;

use smelta_core::tails::LARGE_SHAPE;
use smelta_core::{Op, Result};

use super::coefficients::{TEMME_0, TEMME_1, TEMME_2};
use super::error_function::scaled_erfc;
use super::gamma::{reciprocal_gamma_1pm1, stirling_error};
use super::{Except, Precision, evaluate};
use crate::graph::{Action, Recipe, Source};
use crate::ops::bessel::horner;
use crate::ops::layouts::broadcast_shapes;
use crate::{Array, Operand, where_};

/// The probability that the gamma distribution of shape `a` is below `x`.
pub fn gammainc(a: impl Operand, x: impl Operand) -> Result<Array> {
    evaluate("gammainc", [a.as_input(), x.as_input()], Precision::Widest, |[a, x]| {
        let (tail, is_upper) = gamma_tail(a, x);
        where_(is_upper, 1.0 - &tail, &tail)
    })
}

/// `1 - gammainc(a, x)`, accurate where it is small.
pub fn gammaincc(a: impl Operand, x: impl Operand) -> Result<Array> {
    evaluate("gammaincc", [a.as_input(), x.as_input()], Precision::Widest, |[a, x]| {
        let (tail, is_upper) = gamma_tail(a, x);
        // With a small shape the upper tail is small even near 0. The series of the lower then gives it, less its first term.
        let terms = if a.dtype().is_double() { 18 } else { 11 };
        let series = (1..terms)
            .rev()
            .fold((a + terms).reciprocal(), |sum, n| (a + n).reciprocal() - sum * x * (1.0 / f64::from(n + 1)));
        let logarithm = a * x.log() + reciprocal_gamma_1pm1(a).log1p();
        let near = logarithm.exp() * a * x * series - logarithm.expm1();
        let is_near = a.greater(0) & a.less(1) & x.greater(0) & x.less(1);
        where_(is_upper, &tail, 1.0 - &tail).except(is_near, near)
    })
}

/// The probability that the beta distribution of shapes `a` and `b` is below `x`.
pub fn betainc(a: impl Operand, b: impl Operand, x: impl Operand) -> Result<Array> {
    evaluate("betainc", [a.as_input(), b.as_input(), x.as_input()], Precision::Widest, |[a, b, x]| {
        let (sum, y) = (a + b, 1.0 - x);
        let lead = a * &y - b * x;
        let errors = stirling_error(&sum) - stirling_error(a) - stirling_error(b);
        let exponent = errors - deviance(a, &(&sum * x), &-&lead) - deviance(b, &(&sum * y), &lead);
        let tail = (a / sum * (b / TAU)).sqrt() * looped(Op::BetaTail, &[a, b, x]) * exponent.exp();
        let value = where_(tail.signbit(), &tail + 1, &tail).clip(0, 1);
        // In a limit of the shapes, all of the distribution is at one end.
        let (at_start, at_end) = (a.equal(0) | b.isinf(), b.equal(0) | a.isinf());
        let is_valid = a.minimum(b).greater_equal(0) & x.greater_equal(0) & x.less_equal(1) & !(&at_start & &at_end);
        value
            .except(at_start, 1)
            .except(at_end, 0)
            .except(x.equal(0), 0)
            .except(x.equal(1), 1)
            .except(!is_valid, f64::NAN)
    })
}

/// The tail of the gamma distribution that is away from its mean, and whether that is the upper one.
fn gamma_tail(a: &Array, x: &Array) -> (Array, Array) {
    let (ratio, excess) = (looped(Op::GammaTail, &[a, x]), x - a);
    let (deviance, is_upper, width) = (deviance(a, x, &excess), ratio.signbit(), a.sqrt() * TAU.sqrt());
    // Temme's uniform expansion. Beyond the interval of its coefficients, the tail underflows.
    let (eta, inverse) = ((&deviance * 2 / a).sqrt().minimum(TEMME_0.interval[1]).copysign(excess), a.reciprocal());
    let series = (TEMME_0.at(&eta) + (TEMME_1.at(&eta) + TEMME_2.at(&eta) * &inverse) * inverse) / &width;
    let large = scaled_erfc(&deviance.sqrt()) * 0.5 + where_(&is_upper, &series, -&series);
    let factor = (ratio.abs() * (-stirling_error(a)).exp() / width).except(a.greater_equal(LARGE_SHAPE), large.abs());
    let is_valid = a.minimum(x).greater_equal(0) & a.maximum(x).greater(0) & a.minimum(x).isfinite();
    let is_empty = a.equal(0) | x.equal(0) | a.isinf() | x.isinf();
    ((factor * (-deviance).exp()).minimum(1).except(is_empty, 0).except(!is_valid, f64::NAN), is_upper | a.equal(0))
}

/// `x − a − a ln(x / a)`, given `x − a` as the `excess`.
fn deviance(a: &Array, x: &Array, excess: &Array) -> Array {
    let (v, terms) = (excess / (a + x), if a.dtype().is_double() { 17 } else { 8 });
    let coefficients: Vec<_> = (0..terms).map(|nth| 2.0 / f64::from(2 * nth + 3)).collect();
    let near = (excess - a * v.square() * horner(&coefficients, v.square())) * &v;
    let logarithm = (x / a).log();
    let logarithm = where_(logarithm.abs().less(80), logarithm, x.log() - a.log());
    (excess - a * logarithm).except(v.abs().less(1.0 / 3.0), near)
}

fn looped(op: Op, operands: &[&Array]) -> Array {
    let shapes: Vec<_> = operands.iter().map(|operand| operand.shape()).collect();
    let shape = broadcast_shapes(op.name(), &shapes).expect("the operands were checked");
    let recipe = Recipe::new(Action::Apply(op), operands.iter().map(|&operand| Source::from(operand)));
    Array::pending(operands[0].runtime(), operands[0].dtype(), &shape, recipe)
}
