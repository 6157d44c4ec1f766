//! Reductions of the elements that a mask keeps, which is NumPy's `where`.

use smelta_core::{DType, Result, bail};

use super::promote::common_runtime;
use crate::operand::Input;
use crate::{Array, Axes, ReduceOp, try_where};

impl Array {
    /// Folds some axes, starting from any `initial` value, and leaving out the elements where any `mask` is false.
    /// The mask broadcasts. The least and the greatest have no identity, so with a mask they need an initial value.
    ///
    /// ```
    /// # use smelta::{Array, Device, ReduceOp};
    /// let x = Array::from_slice(&[1, -2, 3], [3], &Device::cpu())?;
    /// assert_eq!(x.reduce(ReduceOp::Sum, .., Some(&x.greater(0)), None)?.item::<i64>()?, 4);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    #[inline]
    pub fn reduce(
        &self,
        op: ReduceOp,
        axes: impl Into<Axes>,
        mask: Option<&Self>,
        initial: Option<&Self>,
    ) -> Result<Self> {
        let axes = axes.into();
        match (op, mask.or(initial)) {
            (ReduceOp::Sum, None) => self.sum(axes),
            (ReduceOp::Prod, None) => self.prod(axes),
            (ReduceOp::Min, None) => self.min(axes),
            (ReduceOp::Max, None) => self.max(axes),
            (ReduceOp::Any, None) => self.any(axes),
            (ReduceOp::All, None) => self.all(axes),
            (ReduceOp::NanMin, None) => self.nanmin(axes),
            (ReduceOp::NanMax, None) => self.nanmax(axes),
            (ReduceOp::Parity, None) => Ok((self.astype(DType::Bool)?.sum(axes)? & 1).equal(1)),
            (ReduceOp::LogSumExp, None) => self.log_sum_exp(axes),
            _ => self.reduce_kept(op, axes, mask, initial),
        }
    }

    fn log_sum_exp(&self, axes: Axes) -> Result<Self> {
        let (x, dtype) = self.as_inexact()?;
        let least = Self::full([], f64::NEG_INFINITY, x.dtype(), x.device())?;
        let peaks = x.reduce(ReduceOp::Max, Axes::keep(axes.clone()), None, Some(&least))?;
        let shifts = try_where(peaks.isfinite(), &peaks, 0)?;
        let sums = (&x - &shifts).exp().sum(axes)?;
        (sums.log() + shifts.reshaped(sums.shape())).astype(dtype)
    }

    fn reduce_kept(&self, op: ReduceOp, axes: Axes, mask: Option<&Self>, initial: Option<&Self>) -> Result<Self> {
        if initial.is_some_and(|initial| initial.ndim() > 0) {
            bail!(Shape, "the initial value of a reduction must be one number");
        }
        let is_extreme = matches!(op, ReduceOp::Min | ReduceOp::Max | ReduceOp::NanMin | ReduceOp::NanMax);
        let idle = match initial {
            Some(initial) if is_extreme => initial.astype(self.dtype())?,
            None if is_extreme => {
                bail!(InvalidArgument, "min and max have no identity, so where needs an initial value")
            }
            _ if op == ReduceOp::LogSumExp => Self::full([], f64::NEG_INFINITY, self.as_inexact()?.1, self.device())?,
            _ => Self::full([], matches!(op, ReduceOp::Prod | ReduceOp::All), self.dtype(), self.device())?,
        };
        if is_extreme && self.size() == 0 {
            return Ok(idle.broadcast_to(self.sum(axes)?.shape())?.copied());
        }
        let kept = mask.map_or(Ok(self.clone()), |mask| try_where(fit_mask("reduce", self, mask)?, self, &idle))?;
        let folded = kept.reduce(op, axes, None, None)?;
        let Some(initial) = initial.map(|initial| initial.astype(folded.dtype())).transpose()? else {
            return Ok(folded);
        };
        match op {
            ReduceOp::Sum => folded.try_add(initial),
            ReduceOp::Prod => folded.try_multiply(initial),
            ReduceOp::Min | ReduceOp::All => folded.try_minimum(initial),
            ReduceOp::Max | ReduceOp::Any => folded.try_maximum(initial),
            ReduceOp::NanMin => folded.try_fmin(initial),
            ReduceOp::NanMax => folded.try_fmax(initial),
            ReduceOp::Parity => folded.try_logical_xor(initial),
            ReduceOp::LogSumExp => folded.try_logaddexp(initial),
        }
    }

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
