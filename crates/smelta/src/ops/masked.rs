//! Reductions of the elements that a mask keeps, which is NumPy's `where`.

use smelta_core::{DType, Result, bail};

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
            _ => self.reduce_kept(op, axes, mask, initial),
        }
    }

    fn reduce_kept(&self, op: ReduceOp, axes: Axes, mask: Option<&Self>, initial: Option<&Self>) -> Result<Self> {
        if initial.is_some_and(|initial| initial.ndim() > 0) {
            bail!(Shape, "the initial value of a reduction must be one number");
        }
        let is_extreme = matches!(op, ReduceOp::Min | ReduceOp::Max);
        let idle = match initial {
            Some(initial) if is_extreme => initial.astype(self.dtype())?,
            None if is_extreme => bail!(InvalidArgument, "min and max have no identity, so where needs an initial value"),
            _ => Self::full([], matches!(op, ReduceOp::Prod | ReduceOp::All), self.dtype(), self.device())?,
        };
        if is_extreme && self.size() == 0 {
            return Ok(idle.broadcast_to(self.sum(axes)?.shape())?.copied());
        }
        let kept = mask.map_or(Ok(self.clone()), |mask| try_where(mask.broadcast_to(self.shape())?, self, &idle))?;
        let folded = kept.reduce(op, axes, None, None)?;
        let Some(initial) = initial.map(|initial| initial.astype(folded.dtype())).transpose()? else { return Ok(folded) };
        match op {
            ReduceOp::Sum => folded.try_add(initial),
            ReduceOp::Prod => folded.try_multiply(initial),
            ReduceOp::Min | ReduceOp::All => folded.try_minimum(initial),
            ReduceOp::Max | ReduceOp::Any => folded.try_maximum(initial),
        }
    }
}

/// The array in the type of its mean.
fn inexact(x: &Array) -> Result<Array> {
    if x.dtype().is_float() || x.dtype().is_complex() { Ok(x.clone()) } else { x.astype(x.device().default_float()) }
}

/// The sum of what a mask of the same shape keeps, over its count less `correction`.
fn average(x: &Array, mask: &Array, axes: Axes, correction: f64) -> Result<Array> {
    let wide = x.astype(x.dtype().promote(DType::Float32))?;
    let count = mask.sum(axes.clone())?.astype(wide.dtype().real())?;
    try_where(mask, &wide, 0)?.sum(axes)?.try_divide((count - correction).maximum(0))?.astype(x.dtype())
}

/// The mean of what a mask of the same shape keeps.
pub fn masked_mean(x: &Array, mask: &Array, axes: Axes) -> Result<Array> {
    average(&inexact(x)?, mask, axes, 0.0)
}

/// The variance of what any such mask keeps, about its mean or a given one.
pub fn masked_variance(
    x: &Array,
    mask: Option<&Array>,
    mean: Option<&Array>,
    axes: Axes,
    correction: f64,
) -> Result<Array> {
    let (x, all) = (inexact(x)?, Array::ones(x.shape(), DType::Bool, x.device())?);
    let mask = mask.unwrap_or(&all);
    let mean = mean.map_or_else(|| masked_mean(&x, mask, Axes::keep(axes.clone())), |mean| Ok(mean.clone()))?;
    average(&x.try_subtract(mean)?.broadcast_to(x.shape())?.abs().square(), mask, axes, correction)
}
