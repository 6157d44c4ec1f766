//! Reductions of the runs between indices.

use smelta_core::{Class, DType, Reduction, Result, ShapeText, bail};

use super::axes::resolve_axis;
use super::promote::common_runtime;
use crate::operand::Input;
use crate::{Array, concat, s, try_where};

const NAME: &str = "reduceat";

/// What [`Array::reduceat`] makes of each segment. The result has the type that the method of the same name gives.
///
/// ```
/// # use smelta::{Array, Device, ReduceOp};
/// let x = Array::from_slice(&[0, 0, 3, 0], [4], &Device::cpu())?;
/// let starts = Array::from_slice(&[0, 2], [2], x.device())?;
/// assert_eq!(x.reduceat(ReduceOp::Any, &starts, 0)?.to_vec::<bool>()?, [false, true]);
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ReduceOp {
    /// The sum.
    Sum,
    /// The product.
    Prod,
    /// The least element, or NaN if there is one.
    Min,
    /// The greatest element, or NaN if there is one.
    Max,
    /// Whether any element isn't zero.
    Any,
    /// Whether no element is zero.
    All,
}

impl Array {
    /// Reduces the segment of an axis from each of `indices` up to the next, and from the last to the end.
    ///
    /// As in NumPy, where the next index isn't greater, the segment is the one element at the index. An index that is
    /// negative or past the axis is an error at the call.
    ///
    /// ```
    /// # use smelta::{Array, Device, ReduceOp};
    /// let x = Array::from_slice(&[1, 2, 3, 4, 5], [5], &Device::cpu())?;
    /// let indices = Array::from_slice(&[0, 3, 1], [3], x.device())?;
    /// assert_eq!(x.reduceat(ReduceOp::Sum, &indices, 0)?.to_vec::<i64>()?, [6, 4, 14]);
    /// # Ok::<(), smelta::Error>(())
    /// ```
    pub fn reduceat(&self, op: ReduceOp, indices: &Self, axis: isize) -> Result<Self> {
        common_runtime(NAME, &[Input::Array(self), Input::Array(indices)])?;
        let axis = resolve_axis(NAME, axis, self.ndim())?;
        let (op, dtype) = match op {
            ReduceOp::Sum => (Reduction::Sum, self.total_type()),
            ReduceOp::Prod => (Reduction::Prod, self.total_type()),
            ReduceOp::Min => (Reduction::Min, self.dtype()),
            ReduceOp::Max => (Reduction::Max, self.dtype()),
            ReduceOp::Any => (Reduction::Max, DType::Bool),
            ReduceOp::All => (Reduction::Min, DType::Bool),
        };
        let values = self.astype(dtype)?;
        if matches!(op, Reduction::Min | Reduction::Max) {
            values.require_order(NAME)?;
        }
        let length = self.shape()[axis];
        let starts = checked_starts(indices, axis, length)?;
        let ends = concat([starts.slice(s![1..])?, Self::full([1], length, DType::Int64, self.device())?], 0)?;
        let counts = (ends - &starts).maximum(1);
        let totals = values.reduce_segments(op, axis, &starts, &counts)?;
        if dtype.class() < Class::Float || matches!(op, Reduction::Min | Reduction::Max) || totals.size() == 0 {
            return Ok(totals);
        }
        // Meeting the identity would change a lone −0, or a complex infinity.
        let mut along = vec![1; self.ndim() - axis];
        along[0] = counts.size();
        try_where(counts.equal(1).reshaped(&along), values.take_in_range(&starts, axis)?, totals)
    }
}

/// The indices as int64, if they are a vector within an axis of that length.
fn checked_starts(indices: &Array, axis: usize, length: usize) -> Result<Array> {
    if !indices.dtype().is_integer() {
        bail!(DType, "{NAME}: the indices must be integers, not {}", indices.dtype());
    }
    if indices.ndim() != 1 {
        bail!(Shape, "{NAME}: the indices must be a vector, and have the shape {}", ShapeText(indices.shape()));
    }
    let last = length as i128 - 1;
    if indices.size() > 0
        && let (least, most) = indices.range_within(0..=last)?.into_inner()
        && (least < 0 || most > last)
    {
        let index = if least < 0 { least } else { most };
        bail!(Index, "{NAME}: index {index} is out of bounds for axis {axis} with size {length}");
    }
    indices.astype(DType::Int64)
}
