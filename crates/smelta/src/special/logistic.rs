//! Logarithms and exponentials, combined so that they neither overflow nor cancel.

use smelta_core::{Result, bail};

use super::{Except, Precision, evaluate, map};
use crate::operand::Input;
use crate::ops::formulas::floats;
use crate::ops::layouts::broadcast_shapes;
use crate::{Array, Axes, Operand, where_};

/// `ln(p / (1 - p))`.
pub fn logit(p: &Array) -> Result<Array> {
    map("logit", p, |p| {
        // Near ½ the quotient's distance from 1 is exact.
        let (least, excess) = (p.minimum(1.0 - p), p * 2 - 1);
        (excess.abs() / &least).log1p().except(least.less(1e-30), -least.log()).copysign(excess)
    })
}

/// The logistic function, which is the inverse of [`logit`].
pub fn expit(x: &Array) -> Result<Array> {
    map("expit", x, Array::sigmoid)
}

/// The logarithm of [`expit`].
pub fn log_expit(x: &Array) -> Result<Array> {
    map("log_expit", x, |x| x.minimum(0) - (-x.abs()).exp().log1p())
}

/// `x ln(y)`, or 0 where `x` is 0 and `y` isn't NaN.
pub fn xlogy(x: impl Operand, y: impl Operand) -> Result<Array> {
    evaluate("xlogy", [x.as_input(), y.as_input()], Precision::Single, |[x, y]| {
        (x * y.log()).except(x.equal(0) & !y.isnan(), 0)
    })
}

/// `x ln(1 + y)`, or 0 where `x` is 0 and `y` isn't NaN.
pub fn xlog1py(x: impl Operand, y: impl Operand) -> Result<Array> {
    evaluate("xlog1py", [x.as_input(), y.as_input()], Precision::Single, |[x, y]| {
        (x * y.log1p()).except(x.equal(0) & !y.isnan(), 0)
    })
}

/// The logarithm of the sum of the exponentials along some axes.
///
/// ```
/// # use smelta::{Array, Device, special};
/// let x = Array::from_slice(&[1000.0, 1000.0], [2], &Device::cpu())?;
/// assert_eq!(special::logsumexp(&x, ..)?.item::<f64>()?, 1000.0 + 2f64.ln());
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn logsumexp(x: &Array, axes: impl Into<Axes>) -> Result<Array> {
    Ok(logsumexp_weighted(x, None, axes)?.0)
}

/// The same for exponentials that may have `weights` of either sign: the logarithm of the sum's magnitude, and its sign.
/// An element whose weight is 0 is left out, whatever it is.
pub fn logsumexp_weighted(x: &Array, weights: Option<&Array>, axes: impl Into<Axes>) -> Result<(Array, Array)> {
    let [x, all_weights] = floats("logsumexp", [x, weights.unwrap_or(x)].map(Input::Array))?;
    let (shape, axes) = (broadcast_shapes("logsumexp", &[x.shape(), all_weights.shape()])?, axes.into());
    let (x, dtype) = x.broadcast_to(&shape)?.as_inexact()?;
    if x.size() == 0 {
        let none = x.sum(axes)?.astype(dtype)?;
        return Ok((&none + f64::NEG_INFINITY, none - 1));
    }
    let weights = weights.map(|_| all_weights.astype(x.dtype())).transpose()?;
    let x = weights.iter().fold(x, |x, weights| x.except(weights.equal(0), f64::NEG_INFINITY));
    let weights = weights.map_or_else(|| Array::ones([], x.dtype(), x.device()), Ok)?;
    // The greatest terms are summed apart, so that the others still count when they are far smaller.
    let greatest = x.max(Axes::keep(axes.clone()))?;
    let is_greatest = x.equal(&greatest);
    let head = where_(&is_greatest, &weights, 0).sum(axes.clone())?;
    let rest = ((x - &greatest).exp() * weights).except(is_greatest, 0).sum(axes)?;
    let (greatest, sum) = (greatest.reshaped(head.shape()), &head + &rest);
    let logarithm = sum.abs().log().except(head.abs().greater(rest.abs()), (rest / &head).log1p() + head.abs().log());
    let sign = sum.sign().except(greatest.equal(f64::NEG_INFINITY), 0);
    Ok(((logarithm + greatest).astype(dtype)?, sign.astype(dtype)?))
}

/// The exponentials, scaled to add up to 1 along some axes.
///
/// ```
/// # use smelta::{Array, Device, special};
/// let x = Array::from_slice(&[1000.0, 1000.0], [2], &Device::cpu())?;
/// assert_eq!(special::softmax(&x, -1)?.to_vec::<f64>()?, [0.5, 0.5]);
/// # Ok::<(), smelta::Error>(())
/// ```
pub fn softmax(x: &Array, axes: impl Into<Axes>) -> Result<Array> {
    normalised("softmax", x, axes.into(), |x, greatest, axes| {
        let terms = (x - greatest).exp();
        Ok(&terms / terms.sum(axes)?)
    })
}

/// The logarithm of [`softmax`], which doesn't underflow.
pub fn log_softmax(x: &Array, axes: impl Into<Axes>) -> Result<Array> {
    normalised("log_softmax", x, axes.into(), |x, greatest, axes| {
        let shifted = x - where_(greatest.isfinite(), greatest, 0);
        Ok(&shifted - shifted.exp().sum(axes)?.log())
    })
}

/// Applies a formula to an array, its greatest elements along some axes, and those axes, which are kept.
fn normalised(name: &str, x: &Array, axes: Axes, formula: fn(&Array, &Array, Axes) -> Result<Array>) -> Result<Array> {
    if x.dtype().is_complex() {
        bail!(DType, "{name}: the array must be real, not {}", x.dtype());
    }
    let ((x, dtype), axes) = (x.as_inexact()?, Axes::keep(axes));
    formula(&x, &x.max(axes.clone())?, axes)?.astype(dtype)
}
