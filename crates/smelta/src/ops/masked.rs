//! Means and variances of the elements that a mask keeps.

use smelta_core::{DType, Result, bail};

use super::promote::common_runtime;
use crate::operand::Input;
use crate::{Array, Axes, try_where};

impl Array {
    /// The mean of the elements at which `mask`, which broadcasts to them, is true. It is NaN if there are none.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[-9, 1, 2], [3], &Device::cpu())?;
    /// assert_eq!(x.mean_where(&x.greater(0), ..)?.item::<f64>()?, 1.5);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn mean_where(&self, mask: &Self, axes: impl Into<Axes>) -> Result<Self> {
        let ((values, dtype), mask, axes) = (self.as_inexact()?, fit_mask("mean", self, mask)?, axes.into());
        mean(&values, &mask, &mask.sum(axes.clone())?, axes)?.astype(dtype)
    }

    /// [`Array::var`] of those elements. It is NaN where the correction leaves no degree of freedom.
    ///
    /// ```
    /// # use smelta::{Array, Device};
    /// let x = Array::from_slice(&[-9, 1, 3], [3], &Device::cpu())?;
    /// assert_eq!(x.var_where(&x.greater(0), .., 1.0)?.item::<f64>()?, 2.0);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn var_where(&self, mask: &Self, axes: impl Into<Axes>, correction: f64) -> Result<Self> {
        masked_variance(self, mask, None, axes.into(), correction)
    }
}

/// NumPy's `where` argument, in the shape of `x`.
pub fn fit_mask(name: &str, x: &Array, mask: &Array) -> Result<Array> {
    common_runtime(name, &[Input::Array(x), Input::Array(mask)])?;
    if mask.dtype() != DType::Bool {
        bail!(DType, "{name}: the mask must have bools, not {}", mask.dtype());
    }
    if mask.shape() == x.shape() { Ok(mask.clone()) } else { mask.broadcast_to(x.shape()) }
}

/// [`Array::var_where`], about the given means if there are any.
pub fn masked_variance(x: &Array, mask: &Array, means: Option<&Array>, axes: Axes, correction: f64) -> Result<Array> {
    let ((values, dtype), mask, kept) = (x.as_inexact()?, fit_mask("var", x, mask)?, Axes::keep(axes.clone()));
    let counts = mask.sum(kept.clone())?;
    let means = match means {
        Some(means) => means.convert("var", values.dtype())?.broadcast_to(x.shape())?,
        None => mean(&values, &mask, &counts, kept)?,
    };
    let gaps = try_where(&mask, values.try_subtract(means)?, 0)?;
    let squares = if dtype.is_complex() { gaps.real().square() + gaps.imag().square() } else { gaps.square() };
    let sums = squares.sum(axes)?;
    let freedom = counts.reshaped(sums.shape()).astype(sums.dtype())? - correction;
    try_where(freedom.greater(0), sums / &freedom, f64::NAN)?.astype(dtype.real())
}

fn mean(values: &Array, mask: &Array, counts: &Array, axes: Axes) -> Result<Array> {
    Ok(try_where(mask, values, 0)?.sum(axes)?.over_reals(&counts.astype(values.dtype().real())?))
}
