//! Ranges, weighted means and covariances.

use smelta_core::{Class, DType, Result, Shape, ShapeText, bail};

use super::promote::{common_runtime, common_type};
use crate::operand::Input;
use crate::{Array, Axes, linalg, stack};

impl Array {
    /// The greatest element less the least.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[3, 1, 7], [3], &Device::cpu())?;
    /// assert_eq!(x.ptp(..)?.item::<i32>()?, 6);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn ptp(&self, axes: impl Into<Axes>) -> Result<Self> {
        let axes = axes.into();
        self.max(axes.clone())?.try_subtract(self.min(axes)?)
    }

    /// The weighted mean, and the sum of the weights for each result. The weights have the shape of the array, or of
    /// the axes in their given order. Where they sum to zero, the mean isn't finite.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[1.0, 3.0], [2], &Device::cpu())?;
    /// let (mean, total) = x.average(&x, ..)?;
    /// assert_eq!((mean.item::<f64>()?, total.item::<f64>()?), (2.5, 4.0));
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn average(&self, weights: &Self, axes: impl Into<Axes>) -> Result<(Self, Self)> {
        let (axes, device) = (axes.into(), self.device());
        let weights = self.aligned_weights("average", weights, &axes)?;
        let float = (self.dtype().class() < Class::Float).then(|| device.default_float());
        let weights =
            weights.astype(common_type([self.dtype(), weights.dtype()].into_iter().chain(float), [], device))?;
        let total = weights.sum(axes.clone())?;
        let mean = (self * weights).sum(axes)? / &total;
        let total = total.broadcast_to(mean.shape())?;
        Ok((mean, total))
    }

    /// The covariances of a matrix's rows, in each of which are the observations of one variable.
    ///
    /// The divisor is the number of observations less `correction`. `frequencies` says how often each occurs, and
    /// `importances` how much it matters. Checking those waits for the device. Bools and integers give the default float.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[0, 1, 2, 4, 2, 0], [2, 3], &Device::cpu())?;
    /// assert_eq!(x.cov(1.0, None, None)?.to_vec::<f64>()?, [1.0, -2.0, -2.0, 4.0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn cov(&self, correction: f64, frequencies: Option<&Self>, importances: Option<&Self>) -> Result<Self> {
        let &[_, count] = self.shape() else {
            bail!(Shape, "cov: the array must be a matrix, and has the shape {}", ShapeText(self.shape()));
        };
        let samples = self.or_default_float()?;
        let adjoint = |x: &Self| x.transpose().conjugated();
        let frequencies = frequencies.map(|weights| samples.observation_weights(weights)).transpose()?;
        let importances = importances.map(|weights| samples.observation_weights(weights)).transpose()?;
        let Some(weights) = frequencies.iter().chain(&importances).cloned().reduce(|one, other| one * other) else {
            let centred = &samples - samples.mean(Axes::keep(1))?;
            return Ok(centred.matmul(&adjoint(&centred))? / (count as f64 - correction).max(0.0));
        };
        let total = weights.sum(..)?;
        check_weights(frequencies.as_ref(), importances.as_ref(), &total)?;
        let centred = &samples - (&samples * &weights).sum(Axes::keep(1))?.over_reals(&total);
        let divisor = match importances {
            Some(importances) => &total - (&weights * importances).sum(..)? * correction / &total,
            None => total - correction,
        };
        centred.matmul(&adjoint(&(&centred * weights)))?.over_reals(&divisor.maximum(0)).astype(samples.dtype())
    }

    /// Pearson's correlations of the variables that [`Array::cov`] takes.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[0, 1, 2, 4, 2, 0], [2, 3], &Device::cpu())?;
    /// assert_eq!(x.corrcoef()?.to_vec::<f64>()?, [1.0, -1.0, -1.0, 1.0]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn corrcoef(&self) -> Result<Self> {
        let covariances = self.cov(1.0, None, None)?;
        if covariances.size() == 1 {
            // Exactly 1, unless the variance is 0 or isn't finite.
            return covariances.try_divide(&covariances);
        }
        let deviations = linalg::diagonal(&covariances, 0)?.real().sqrt();
        let rows = deviations.expand_dims(1)?;
        // Rounding can take them just past 1.
        Ok(covariances.by_parts(|part| (part / &rows / &deviations).clip(-1, 1)))
    }

    /// Weights that have this array's shape, or that of the axes, in a form that broadcasts to it.
    pub(super) fn aligned_weights(&self, name: &str, weights: &Self, axes: &Axes) -> Result<Self> {
        common_runtime(name, &[Input::Array(self), Input::Array(weights)])?;
        let folded = axes.resolve_folded(name, self.ndim())?;
        if weights.shape() == self.shape() {
            return Ok(weights.clone());
        }
        let (own, other) = (ShapeText(weights.shape()), ShapeText(self.shape()));
        if axes.is_all() {
            bail!(DType, "{name}: weights of shape {own} need an axis of the shape {other}");
        }
        if !folded.iter().map(|&axis| &self.shape()[axis]).eq(weights.shape()) {
            bail!(Shape, "{name}: weights of shape {own} don't match the axes {} of {other}", ShapeText(&folded));
        }
        let mut layout = weights.layout().clone();
        (layout.shape, layout.strides) = (Shape::from_elem(1, self.ndim()), (0..self.ndim()).map(|_| 0).collect());
        for (&axis, (length, stride)) in folded.iter().zip(weights.layout().axes()) {
            (layout.shape[axis], layout.strides[axis]) = (length, stride);
        }
        Ok(weights.with_layout(layout))
    }

    fn observation_weights(&self, weights: &Self) -> Result<Self> {
        common_runtime("cov", &[Input::Array(self), Input::Array(weights)])?;
        if weights.shape() != &self.shape()[1..] {
            let (shape, count) = (ShapeText(weights.shape()), self.shape()[1]);
            bail!(Shape, "cov: weights of shape {shape} don't match {count} observations");
        }
        weights.convert("cov", self.device().default_float())
    }
}

/// With one wait for all the checks.
fn check_weights(frequencies: Option<&Array>, importances: Option<&Array>, total: &Array) -> Result<()> {
    let none = Array::full([], false, DType::Bool, total.device())?;
    let any = |weights: Option<&Array>, is_wrong: fn(&Array) -> Array| {
        weights.map_or(Ok(none.clone()), |weights| is_wrong(weights).any(..))
    };
    let has_fraction = any(frequencies, |weights| weights.not_equal(weights.round()))?;
    let is_negative = any(frequencies, |weights| weights.less(0))? | any(importances, |weights| weights.less(0))?;
    match stack([has_fraction, is_negative, total.equal(0)], 0)?.to_vec::<bool>()?[..] {
        [true, ..] => bail!(DType, "cov: the frequencies must be whole numbers"),
        [_, true, _] => bail!(InvalidArgument, "cov: the weights can't be negative"),
        [.., true] => bail!(InvalidArgument, "cov: the weights sum to zero"),
        _ => Ok(()),
    }
}
