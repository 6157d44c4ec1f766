//! Differences of neighbours.

use smelta_core::{DType, Result, Shape, ShapeText, bail};

use super::axes::resolve_axis;
use super::promote::common_runtime;
use crate::operand::Input;
use crate::{Array, concat};

impl Array {
    /// The differences of neighbours along an axis, taken `n` times. For bools, a difference is whether the two differ.
    ///
    /// `prepend` and `append` are joined on first, unless `n` is 0. One with no axes stands for a whole slice.
    ///
    /// ```
    /// # use smelta::{Array, Device, s};
    /// let x = Array::from_slice(&[1, 4, 9], [3], &Device::cpu())?;
    /// assert_eq!(x.diff(1, 0, None, None)?.to_vec::<i32>()?, [3, 5]);
    /// assert_eq!(x.diff(1, 0, None, Some(&x.slice(s![0])?))?.to_vec::<i32>()?, [3, 5, -8]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn diff(&self, n: usize, axis: isize, prepend: Option<&Self>, append: Option<&Self>) -> Result<Self> {
        let place = resolve_axis("diff", axis, self.ndim())?;
        if n == 0 {
            return Ok(self.clone());
        }
        let pieces = [prepend, Some(self), append].into_iter().flatten().map(|piece| self.fit_end(piece, place));
        let joined = concat(pieces.collect::<Result<Vec<_>>>()?, axis)?;
        (0..n.min(joined.shape()[place])).try_fold(joined, |x, _| {
            let [earlier, later] = [0, 1].map(|start| x.narrowed(place, start, x.shape()[place] - 1, 1));
            if x.dtype() == DType::Bool { later.try_not_equal(earlier) } else { later.try_subtract(earlier) }
        })
    }

    fn fit_end(&self, end: &Self, axis: usize) -> Result<Self> {
        common_runtime("diff", &[Input::Array(self), Input::Array(end)])?;
        let mut shape = Shape::from_slice(self.shape());
        shape[axis] = end.shape().get(axis).copied().unwrap_or(1);
        if end.ndim() > 0 && end.shape() != &shape[..] {
            let (own, other) = (ShapeText(end.shape()), ShapeText(self.shape()));
            bail!(Shape, "diff: an end of shape {own} doesn't match the shape {other} outside axis {axis}");
        }
        end.broadcast_to(shape)
    }
}
